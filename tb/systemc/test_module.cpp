// The module is given what the C harness's RTL was given, at the same cycles. A simulation runs
// only once in a process, so it runs first and the tests look at what it left.
#include <utility>

#include "sim/systemc/pmu.hpp"
#include "tb/systemc/platform/ram.hpp"

extern "C" {
#include "sim/hw/msr.h"
#include "tb/system/testing.h"
#include "tb/systemc/recording.h"
}

using sc_core::sc_time;
using sc_core::sc_time_stamp;

namespace
{
constexpr uint64_t CYCLE_PS = 250, QUANTUM = 1000, SLOW_WRITE = 5, FAR_ADDRESS = 0x7000000000;

static_assert(KERNEL_STUB_IP == topasim_sc::RESET_IP);

struct stimulus {
	uint64_t cycle;
	retire_group group;
	uint32_t msr; // 0 for a group
	uint64_t value;
};

struct written {
	uint64_t cycle, address;
	uint8_t value;
};

struct outputs {
	std::vector<written> bytes;
	std::vector<uint64_t> write_cycles, pmis;
};

struct {
	std::vector<stimulus> stimuli;
	outputs harness, decoupled, in_step, slow, unattended;
	std::vector<tlm::tlm_response_status> responses;
	std::vector<std::string> errors, findings;
	std::vector<tlm::tlm_response_status> ram_responses;
	uint64_t ram_word;
} seen;

sc_time cycles(uint64_t count)
{
	return sc_time::from_value(count * CYCLE_PS);
}

uint64_t cycle_of(const sc_time &time)
{
	return time.value() / CYCLE_PS;
}

// A PMU with its RAM, and a thread that runs a script against them.
struct rig : ram {
	topasim_sc::pmu pmu{ "pmu", cycles(1) };
	tlm_utils::simple_initiator_socket<rig, 64> msr{ "msr" };
	sc_core::sc_signal<bool> pmi{ "pmi" };
	outputs &out;
	void (*const script)(rig &);
	uint64_t write_cycles = 0;

	SC_HAS_PROCESS(rig);
	rig(const sc_core::sc_module_name &name, memory *contents, outputs &results,
	    void (*to_run)(rig &))
	    : ram(name, contents, cycles(RECORDED_LATENCY)), out(results), script(to_run)
	{
		pmu.memory(socket);
		pmu.pmi(pmi);
		msr(pmu.msr);
		SC_THREAD(run);
		SC_METHOD(note_pmi);
		sensitive << pmi.posedge_event();
		dont_initialize();
	}

	void run()
	{
		script(*this);
	}

	void note_pmi()
	{
		out.pmis.push_back(cycle_of(sc_time_stamp()));
	}

	void serve(tlm::tlm_generic_payload &payload, sc_time &delay) override
	{
		const uint64_t cycle = cycle_of(sc_time_stamp() + delay);

		ram::serve(payload, delay);
		if (payload.get_address() == FAR_ADDRESS)
			payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
		if (!payload.is_write())
			return;
		out.write_cycles.push_back(cycle);
		for (unsigned i = 0; i < payload.get_data_length(); i++)
			out.bytes.push_back(
				{ cycle, payload.get_address() + i, payload.get_data_ptr()[i] });
		if (write_cycles)
			sc_core::wait(std::exchange(delay, sc_core::SC_ZERO_TIME) +
				      cycles(write_cycles));
	}

	tlm::tlm_response_status write(uint64_t number, uint64_t value, sc_time delay = {},
				       unsigned size = 8)
	{
		tlm::tlm_generic_payload payload;

		topasim_sc::prepare(payload, tlm::TLM_WRITE_COMMAND, number, &value, size);
		msr->b_transport(payload, delay);
		return payload.get_response_status();
	}

	// Runs ahead of the kernel by up to that many cycles.
	void replay(uint64_t ahead, size_t count = SIZE_MAX)
	{
		for (size_t i = 0; i < std::min(count, seen.stimuli.size()); i++) {
			const stimulus &next = seen.stimuli[i];
			const sc_time time = std::max(cycles(next.cycle), sc_time_stamp());

			if (time - sc_time_stamp() > cycles(ahead))
				sc_core::wait(time - sc_time_stamp());

			sc_time delay = time - sc_time_stamp();

			if (next.msr)
				write(next.msr, next.value, delay);
			while (!next.msr && !pmu.retire_in->retire(&next.group, 1, delay).groups)
				continue;
		}
	}
};

template <typename action> void expect_report(action act)
{
	try {
		act();
		seen.errors.emplace_back();
	} catch (const sc_core::sc_report &report) {
		seen.errors.emplace_back(report.get_msg());
	}
}

void misuse(rig &target)
{
	seen.responses = { target.write(MSR_RTIT_CTL, MSR_BIT(18)),
			   target.write(MSR_X2APIC_LVT_PMI, 0),
			   target.write(MSR_RTIT_CTL, 0, {}, 4),
			   target.write(MSR_BIT(32) | MSR_RTIT_CTL, 0),
			   target.write(MSR_RTIT_OUTPUT_BASE, FAR_ADDRESS) };
	expect_report([&] {
		retire_group group = {};
		sc_time delay;

		group.count = RETIRE_WIDTH + 1;
		target.pmu.retire_in->retire(&group, 1, delay);
	});
	expect_report([&] {
		target.write(MSR_RTIT_CTL, CTL_TRACE_EN | CTL_TOPA);
		target.write(MSR_RTIT_CTL, 0, cycles(100));
	});
}

// The recorded driver sets INT everywhere, answers no PMI, and has no STOP.
void overrun_declared_ring(rig &target)
{
	std::vector<topasim_region> regions;
	topasim_ring *ring;

	for (uint64_t i = 0; i < 4; i++)
		regions.push_back({ 4 * GIB + 3 * i * PAGE_BYTES, PAGE_BYTES });
	topasim_ring_declare(target.pmu.device(), regions.data(), regions.size(), 0, &ring);
	target.replay(5000);
}

void keep_finding(const sc_core::sc_report &report, const sc_core::sc_actions &actions)
{
	if (strcmp(report.get_msg_type(), "/topasim/checker") != 0)
		sc_core::sc_report_handler::default_handler(report, actions);
	else
		seen.findings.push_back(
			(report.get_severity() == sc_core::SC_ERROR ? "error " : "warning ") +
			std::string(report.get_msg()));
}

void try_the_protocol(rig &target)
{
	uint64_t word = 0x1122334455667788;
	unsigned char enables = TLM_BYTE_DISABLED;
	tlm::tlm_generic_payload payload;
	sc_time delay;

	// Across a page, with byte enables, streaming, and to be ignored. Only the first stores.
	for (int kind = 0; kind < 4; kind++, word = 0) {
		topasim_sc::prepare(payload,
				    kind < 3 ? tlm::TLM_WRITE_COMMAND : tlm::TLM_IGNORE_COMMAND,
				    0x20ffc, &word, 8);
		payload.set_byte_enable_ptr(kind == 1 ? &enables : nullptr);
		payload.set_byte_enable_length(kind == 1);
		payload.set_streaming_width(kind == 2 ? 4 : 8);
		target.ram::serve(payload, delay);
		seen.ram_responses.push_back(payload.get_response_status());
	}
	topasim_sc::prepare(payload, tlm::TLM_READ_COMMAND, 0x20ffc, &seen.ram_word, 8);
	target.pmu.memory->transport_dbg(payload);
}

int simulate(void **)
{
	static const recorder hooks = {
		[](uint64_t cycle, const retire_group *group) {
			seen.stimuli.push_back({ cycle, *group, 0, 0 });
		},
		[](uint64_t cycle, uint32_t msr, uint64_t value) {
			seen.stimuli.push_back({ cycle, {}, msr, value });
		},
		[](uint64_t cycle, uint64_t address, uint8_t value) {
			seen.harness.bytes.push_back({ cycle, address, value });
		},
		[](uint64_t cycle) { seen.harness.pmis.push_back(cycle); },
	};
	memory *contents;
	outputs unused;

	recording_make(&hooks);
	if (memory_create(39, 1, &contents))
		return -1;
	recording_store_table(contents);

	rig decoupled("decoupled", contents, seen.decoupled, [](rig &self) { self.replay(5000); });
	rig in_step("in_step", contents, seen.in_step, [](rig &self) { self.replay(0); });
	rig slow("slow", contents, seen.slow, [](rig &self) { self.replay(5000, 5000); });
	rig unattended("unattended", contents, seen.unattended,
		       [](rig &self) { self.replay(0, 2); });
	rig misused("misused", contents, unused, misuse);
	rig declared("declared", contents, unused, overrun_declared_ring);
	rig probed("probed", contents, unused, try_the_protocol);

	slow.write_cycles = SLOW_WRITE;
	sc_core::sc_report_handler::set_handler(keep_finding);
	tlm::tlm_global_quantum::instance().set(cycles(QUANTUM));
	sc_core::sc_start(cycles(seen.stimuli.back().cycle + QUANTUM));
	memory_destroy(contents);
	return 0;
}

// CYC packets put the cycle of each branch into the bytes. A write that the RTL makes while it
// catches up is stamped with the kernel's time.
void the_bytes_are_those_of_the_c_harness_and_at_most_a_quantum_late(void **)
{
	assert_true(seen.harness.bytes.size() > 16 * PAGE_BYTES);
	for (const outputs *module : { &seen.decoupled, &seen.in_step }) {
		assert_int_equal(module->bytes.size(), seen.harness.bytes.size());
		for (size_t i = 0; i < module->bytes.size(); i++) {
			const written &got = module->bytes[i], &expected = seen.harness.bytes[i];

			assert_int_equal(got.address, expected.address);
			assert_int_equal(got.value, expected.value);
			assert_in_range(got.cycle - expected.cycle, 0, QUANTUM);
		}
	}
}

void each_pmi_is_on_time_or_at_most_a_quantum_late(void **)
{
	assert_true(seen.harness.pmis.size() > 16);
	assert_int_equal(seen.in_step.pmis.size(), seen.harness.pmis.size());
	assert_int_equal(seen.decoupled.pmis.size(), seen.harness.pmis.size());
	for (size_t i = 0; i < seen.harness.pmis.size(); i++) {
		assert_in_range(seen.in_step.pmis[i] - seen.harness.pmis[i], 0, QUANTUM);
		assert_in_range(seen.decoupled.pmis[i] - seen.harness.pmis[i], 0, QUANTUM);
	}
	assert_int_equal(seen.decoupled.pmis[0], seen.harness.pmis[0]);
}

void a_target_that_waits_slows_the_writes(void **)
{
	const std::vector<uint64_t> &times = seen.slow.write_cycles;
	uint64_t closest = UINT64_MAX;

	for (size_t i = 1; i < times.size(); i++)
		closest = std::min(closest, times[i] - times[i - 1]);
	assert_true(times.size() > 100);
	assert_in_range(closest, SLOW_WRITE, UINT32_MAX);
}

void timing_packets_go_on_while_nobody_calls(void **)
{
	assert_false(seen.unattended.write_cycles.empty());
	assert_true(seen.unattended.write_cycles.back() > seen.stimuli.back().cycle - 2 * QUANTUM);
}

void misuse_gets_a_response_or_a_report(void **)
{
	const std::vector<tlm::tlm_response_status> expected = {
		tlm::TLM_GENERIC_ERROR_RESPONSE, tlm::TLM_GENERIC_ERROR_RESPONSE,
		tlm::TLM_BURST_ERROR_RESPONSE, tlm::TLM_ADDRESS_ERROR_RESPONSE, tlm::TLM_OK_RESPONSE
	};

	assert_true(seen.responses == expected);
	assert_int_equal(seen.errors.size(), 2);
	assert_contains(seen.errors[0].c_str(), "out of range");
	assert_contains(seen.errors[1].c_str(), "TLM_ADDRESS_ERROR_RESPONSE at 0x7000000000");
}

void a_broken_driver_trips_the_checker(void **)
{
	const auto count = [](const std::string &start, const char *words) {
		return std::count_if(seen.findings.begin(), seen.findings.end(),
				     [&](const std::string &text) {
					     return !text.rfind(start, 0) &&
						    text.find(words) != std::string::npos;
				     });
	};

	// Once in each of the two whole replays that declared nothing, and in the one that did.
	assert_int_equal(count("warning unread-overwritten", "INT, but no STOP"), 2);
	assert_int_equal(count("error unread-overwritten", "no entry has STOP"), 1);
	assert_int_equal(count("error", ""), 1);
}

void the_ram_keeps_to_the_base_protocol(void **)
{
	const std::vector<tlm::tlm_response_status> expected = {
		tlm::TLM_OK_RESPONSE, tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE,
		tlm::TLM_BURST_ERROR_RESPONSE, tlm::TLM_OK_RESPONSE
	};

	assert_true(seen.ram_responses == expected);
	assert_int_equal(seen.ram_word, 0x1122334455667788);
}
} // namespace

int sc_main(int, char **)
{
	const CMUnitTest tests[] = {
		cmocka_unit_test(the_bytes_are_those_of_the_c_harness_and_at_most_a_quantum_late),
		cmocka_unit_test(each_pmi_is_on_time_or_at_most_a_quantum_late),
		cmocka_unit_test(a_target_that_waits_slows_the_writes),
		cmocka_unit_test(timing_packets_go_on_while_nobody_calls),
		cmocka_unit_test(misuse_gets_a_response_or_a_report),
		cmocka_unit_test(a_broken_driver_trips_the_checker),
		cmocka_unit_test(the_ram_keeps_to_the_base_protocol),
	};

	return cmocka_run_group_tests(tests, simulate, nullptr);
}
