#include "sim/bindings/systemc/pmu.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <sstream>
#include <utility>

using sc_core::sc_time;
using sc_core::sc_time_stamp;

namespace topasim_sc
{
namespace
{
constexpr const char *REPORT_TYPE = "/topasim/pmu";

pmu &self(void *context)
{
	return *static_cast<pmu *>(context);
}

tlm::tlm_response_status judge_shape(const tlm::tlm_generic_payload &payload)
{
	if (!payload.is_read() && !payload.is_write())
		return tlm::TLM_COMMAND_ERROR_RESPONSE;
	if (payload.get_address() > UINT32_MAX)
		return tlm::TLM_ADDRESS_ERROR_RESPONSE;
	if (payload.get_data_length() != 8 || payload.get_streaming_width() < 8)
		return tlm::TLM_BURST_ERROR_RESPONSE;
	return payload.get_byte_enable_ptr() ? tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE
					     : tlm::TLM_OK_RESPONSE;
}
} // namespace

void prepare(tlm::tlm_generic_payload &payload, tlm::tlm_command command, uint64_t address,
	     void *data, unsigned size)
{
	payload.set_command(command);
	payload.set_address(address);
	payload.set_data_ptr(static_cast<unsigned char *>(data));
	payload.set_data_length(size);
	payload.set_streaming_width(size);
	payload.set_dmi_allowed(false);
	payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

// One caller's use of the RTL, which starts at that caller's local time.
class pmu::turn
{
      public:
	turn(pmu &owner, const sc_time &delay)
	    : owner_(owner), start_(owner.cycles_in(sc_time_stamp() + delay)), lock_(owner.in_use_)
	{
		owner.pmi_requested_ = false;
		unit_idle_until(owner.unit_.get(), start_);
	}

	// Returns the caller's new delay.
	sc_time finish()
	{
		owner_.called_.notify();
		if (!owner_.trouble_.empty())
			SC_REPORT_ERROR(REPORT_TYPE, std::exchange(owner_.trouble_, "").c_str());
		return owner_.lead();
	}

      private:
	pmu &owner_;
	const uint64_t start_;
	const std::lock_guard<sc_core::sc_mutex> lock_;
};

pmu::pmu(const sc_core::sc_module_name &name, const sc_time &cycle,
	 const std::vector<std::string> &settings)
    : sc_module(name), cycle_(cycle)
{
	const unit_hooks hooks = {
		this,
		[](void *context, uint64_t address, uint64_t *latency) {
			return self(context).read_word(address, latency);
		},
		[](void *context, uint64_t address, uint64_t word, uint8_t strobe) {
			self(context).write_word(address, word, strobe);
		},
		[](void *context) { self(context).request_pmi(); },
		[](void *context, const char *why) { self(context).trouble_ = why; },
	};
	std::vector<const char *> words(settings.size() + 1);
	error cause = { "a cycle must last at least two units of the time resolution" };

	std::transform(settings.begin(), settings.end(), words.begin(),
		       [](const std::string &setting) { return setting.c_str(); });
	if (cycle.value() >= 2)
		unit_.reset(unit_create(words.data(), &hooks, &cause));
	if (!unit_)
		SC_REPORT_ERROR(REPORT_TYPE, cause.text);

	msr.register_b_transport(this, &pmu::access_msr);
	retire_in.bind(*this);
	SC_THREAD(follow_time);
	SC_METHOD(drive_pmi);
	sensitive << pmi_rises_ << pmi_falls_;
	dont_initialize();
}

// Time

uint64_t pmu::cycles_in(const sc_time &time) const
{
	return (time.value() + cycle_.value() - 1) / cycle_.value();
}

// How far the RTL is ahead of the kernel.
sc_time pmu::lead() const
{
	const uint64_t own = unit_now(unit_.get()) * cycle_.value();

	return sc_time::from_value(own - std::min<uint64_t>(own, sc_time_stamp().value()));
}

void pmu::follow_time()
{
	for (;;) {
		while (!unit_is_active(unit_.get()))
			wait(called_);
		wait(std::max(tlm::tlm_global_quantum::instance().compute_local_quantum(), cycle_));
		turn(*this, sc_core::SC_ZERO_TIME).finish();
	}
}

// Inputs

retired pmu::retire(const retire_group *groups, size_t count, sc_time &delay)
{
	turn current(*this, delay);
	size_t done = 0;

	for (; done < count && !pmi_requested_; done++) {
		if (!unit_retire(unit_.get(), &groups[done])) {
			trouble_ = "a retire group's count, flow or CPL is out of range";
			break;
		}
	}
	delay = current.finish();
	return { done, pmi_requested_ };
}

void pmu::access_msr(tlm::tlm_generic_payload &payload, sc_time &delay)
{
	payload.set_response_status(judge_shape(payload));
	if (!payload.is_response_ok())
		return;

	turn current(*this, delay);
	uint64_t value;

	std::memcpy(&value, payload.get_data_ptr(), sizeof(value));
	if (!unit_access_msr(unit_.get(), payload.is_write(),
			     static_cast<uint32_t>(payload.get_address()), &value))
		payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
	else if (payload.is_read())
		std::memcpy(payload.get_data_ptr(), &value, sizeof(value));
	delay = current.finish();
}

// Outputs

// Returns the cycles that the target took, by annotating or by waiting.
uint64_t pmu::transport(tlm::tlm_command command, uint64_t address, void *data, unsigned size)
{
	sc_time delay = lead();
	const sc_time start = sc_time_stamp() + delay;

	prepare(bus_payload_, command, address, data, size);
	memory->b_transport(bus_payload_, delay);
	if (!bus_payload_.is_response_ok() && trouble_.empty()) {
		std::ostringstream text;

		text << "memory answered " << bus_payload_.get_response_string() << " at 0x"
		     << std::hex << address;
		trouble_ = text.str();
	}
	return cycles_in(std::max(sc_time_stamp() + delay, start) - start);
}

uint64_t pmu::read_word(uint64_t address, uint64_t *latency)
{
	uint64_t word = 0;

	*latency = std::max<uint64_t>(transport(tlm::TLM_READ_COMMAND, address, &word, 8), 1);
	return bus_payload_.is_response_ok() ? word : UINT64_MAX;
}

// The RTL writes one run of bytes at a time, so a target needs no byte enables.
void pmu::write_word(uint64_t address, uint64_t word, uint8_t strobe)
{
	const auto lane = static_cast<unsigned>(__builtin_ctz(strobe));
	const uint64_t cycles = transport(tlm::TLM_WRITE_COMMAND, address + lane,
					  reinterpret_cast<unsigned char *>(&word) + lane,
					  static_cast<unsigned>(__builtin_popcount(strobe)));

	if (cycles > 1)
		unit_stall(unit_.get(), cycles);
}

void pmu::request_pmi()
{
	pmi_requested_ = true;
	pmi_rises_.notify(lead());
}

void pmu::drive_pmi()
{
	const bool rising = pmi_rises_.default_event().triggered();

	pmi.write(rising);
	if (rising)
		pmi_falls_.notify(cycle_ / 2);
}
} // namespace topasim_sc
