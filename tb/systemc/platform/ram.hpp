// A TLM-2.0 target over sparse physical memory, which keeps to the base protocol.
#ifndef TB_SYSTEMC_PLATFORM_RAM_HPP
#define TB_SYSTEMC_PLATFORM_RAM_HPP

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
		socket.register_transport_dbg(this, &ram::copy);
	}

	// What it does not support gets the error response that the protocol names for it.
	virtual void serve(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay)
	{
		if (payload.get_byte_enable_ptr())
			payload.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
		else if (payload.get_streaming_width() < payload.get_data_length())
			payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
		else if (copy(payload) < payload.get_data_length())
			payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
		else
			payload.set_response_status(tlm::TLM_OK_RESPONSE);
		if (payload.is_read() && payload.is_response_ok())
			delay += read_latency;
	}

	// Returns the bytes that it has served. TLM_IGNORE_COMMAND touches none of them.
	unsigned copy(tlm::tlm_generic_payload &payload)
	{
		const unsigned size = payload.get_data_length();

		if (payload.is_read())
			memory_read(pages, payload.get_address(), payload.get_data_ptr(), size);
		return !payload.is_write() || memory_write(pages, payload.get_address(),
							   payload.get_data_ptr(), size)
			       ? size
			       : 0;
	}
};

#endif
