// The PMU as a loosely timed TLM-2.0 module.
//
// It has no clock process. A call first brings the RTL up to the caller's local time, then runs
// the cycles that the call takes and adds them to the delay. While nobody calls, the RTL is brought
// up to date at each global quantum.
#ifndef SIM_BINDINGS_SYSTEMC_PMU_HPP
#define SIM_BINDINGS_SYSTEMC_PMU_HPP

#include <memory>
#include <string>
#include <vector>

#include <systemc>
#include <tlm>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include "sim/bindings/systemc/unit.h"

namespace topasim_sc
{
struct retired {
	size_t groups;
	bool pmi; // was requested: synchronise now to see it on time
};

struct retire_if : virtual sc_core::sc_interface {
	// Retires a group a cycle from sc_time_stamp() + delay, and returns early after a PMI
	// request.
	virtual retired retire(const retire_group *groups, size_t count,
			       sc_core::sc_time &delay) = 0;
};

class pmu : public sc_core::sc_module, private retire_if
{
      public:
	// The address is the MSR's number, and the data is 8 bytes. #GP is
	// TLM_GENERIC_ERROR_RESPONSE.
	tlm_utils::simple_target_socket<pmu, 64> msr{ "msr" };
	tlm_utils::simple_initiator_socket<pmu, 64> memory{ "memory" };
	sc_core::sc_export<retire_if> retire_in{ "retire_in" };
	sc_core::sc_out<bool> pmi{ "pmi" }; // rises for each request, and falls half a cycle later

	// The settings are "KEY=VALUE". A bad one is an SC_ERROR.
	pmu(const sc_core::sc_module_name &name, const sc_core::sc_time &cycle,
	    const std::vector<std::string> &settings = {});

      private:
	SC_HAS_PROCESS(pmu);
	class turn;

	retired retire(const retire_group *groups, size_t count, sc_core::sc_time &delay) override;
	void access_msr(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay);
	void follow_time();
	void drive_pmi();

	uint64_t transport(tlm::tlm_command command, uint64_t address, void *data, unsigned size);
	uint64_t read_word(uint64_t address, uint64_t *latency);
	void write_word(uint64_t address, uint64_t word, uint8_t strobe);
	void request_pmi();

	uint64_t cycles_in(const sc_core::sc_time &time) const;
	sc_core::sc_time lead() const;

	const sc_core::sc_time cycle_;
	std::unique_ptr<unit, void (*)(unit *)> unit_{ nullptr, unit_destroy };
	tlm::tlm_generic_payload bus_payload_;
	sc_core::sc_mutex in_use_; // a memory target may wait, and so let another caller in
	sc_core::sc_event called_, pmi_falls_;
	sc_core::sc_event_queue pmi_rises_{ "pmi_rises" };
	bool pmi_requested_ = false;
	std::string trouble_; // reported once the RTL's C code is off the stack
};

// Fills in a payload for one plain read or write.
void prepare(tlm::tlm_generic_payload &payload, tlm::tlm_command command, uint64_t address,
	     void *data, unsigned size);
} // namespace topasim_sc

#endif
