// A TLM-2.0 target over sparse physical memory. An access must stay inside one page.
#ifndef SIM_BINDINGS_SYSTEMC_RAM_HPP
#define SIM_BINDINGS_SYSTEMC_RAM_HPP

#include <cstring>

#include <systemc>
#include <tlm_utils/simple_target_socket.h>

extern "C" {
#include "sim/base/util.h"
#include "sim/hw/machine/memory.h"
}

struct ram : sc_core::sc_module {
	tlm_utils::simple_target_socket<ram, 64> socket{ "socket" };
	memory *const pages;
	const sc_core::sc_time read_latency; // writes are posted

	ram(const sc_core::sc_module_name &name, memory *contents, const sc_core::sc_time &latency)
	    : sc_module(name), pages(contents), read_latency(latency)
	{
		socket.register_b_transport(this, &ram::serve);
	}

	virtual void serve(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay)
	{
		void *place = memory_at(pages, payload.get_address());
		const unsigned size = payload.get_data_length();

		if (!place || payload.get_address() % PAGE_BYTES + size > PAGE_BYTES) {
			payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
			return;
		}
		if (payload.is_write()) {
			std::memcpy(place, payload.get_data_ptr(), size);
		} else if (payload.is_read()) {
			std::memcpy(payload.get_data_ptr(), place, size);
			delay += read_latency;
		}
		payload.set_response_status(tlm::TLM_OK_RESPONSE);
	}
};

#endif
