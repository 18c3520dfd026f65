// The least platform around the SystemC module. Its driver slips, and the checker says how.
#include <topasim_systemc.hpp>

struct platform : sc_core::sc_module {
	topasim_sc::pmu pmu{ "pmu", sc_core::sc_time(1, sc_core::SC_NS), { "profile=tremont" } };
	tlm_utils::simple_initiator_socket<platform, 64> msr{ "msr" };
	tlm_utils::simple_target_socket<platform, 64> ram{ "ram" };
	sc_core::sc_signal<bool> pmi{ "pmi" };
	uint64_t words[1024] = {};

#if SC_VERSION_MAJOR < 3
	SC_HAS_PROCESS(platform);
#endif
	explicit platform(const sc_core::sc_module_name &name) : sc_module(name)
	{
		msr(pmu.msr);
		pmu.memory(ram);
		pmu.pmi(pmi);
		ram.register_b_transport(this, &platform::serve);
		ram.register_transport_dbg(this, &platform::copy);
		SC_THREAD(drive);
	}

	// The module uses neither byte enables nor streaming.
	void serve(tlm::tlm_generic_payload &payload, sc_core::sc_time &)
	{
		payload.set_response_status(copy(payload) ? tlm::TLM_OK_RESPONSE
							  : tlm::TLM_ADDRESS_ERROR_RESPONSE);
	}

	unsigned copy(tlm::tlm_generic_payload &payload)
	{
		const unsigned size = payload.get_data_length();

		if (payload.get_address() > sizeof(words) - size)
			return 0;

		char *place = reinterpret_cast<char *>(words) + payload.get_address();

		if (payload.is_write())
			std::memcpy(place, payload.get_data_ptr(), size);
		else if (payload.is_read())
			std::memcpy(payload.get_data_ptr(), place, size);
		return size;
	}

	void wrmsr(uint32_t number, uint64_t value)
	{
		tlm::tlm_generic_payload payload;
		sc_core::sc_time delay;

		topasim_sc::prepare(payload, tlm::TLM_WRITE_COMMAND, number, &value, sizeof(value));
		msr->b_transport(payload, delay);
		wait(delay);
	}

	void drive()
	{
		words[0] = 0x1000 | 1 << 6; // an 8 KiB region, which is not aligned to its size
		wrmsr(0x560, 0);	    // RTIT_OUTPUT_BASE
		wrmsr(0x570, 0x2105);	    // RTIT_CTL: TraceEn, OS, ToPA, BranchEn
	}
};

int sc_main(int, char **)
{
	platform top("top");

	sc_core::sc_start();
	return 0;
}
