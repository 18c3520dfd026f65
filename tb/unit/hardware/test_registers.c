/* The trace MSRs and CPUID. Every mask here is worked out from the requirements, part by part. */
#include "tb/unit/hardware/rig.h"

/* Unlike the real parts, the model has no cache or top-down events, and says so (CPU-8). */
#define MISSING_EVENTS(eax) (0x98U & ((1U << ((eax) >> 24)) - 1))

#define ADDR(n) (MSR_RTIT_ADDR0_A + (n))

struct part {
	uint32_t signature, trace[3], trace_1[2], crystal[3], perfmon[3];
	uint64_t ctl_flags; /* the one-bit fields that exist */
	uint64_t status_bits;
	/* One bit for each legal value. */
	uint16_t mtc_freqs, cyc_thresholds, psb_freqs;
	unsigned ranges;
};

static const struct part parts[PROFILE_COUNT] = {
	[PROFILE_BROADWELL] = { 0x306d4,
				{ 0, 1, 1 },
				{ 0 },
				{ 0 },
				{ 0x07300403, 0, 0x603 },
				0x2d8d,
				0x37,
				1,
				1,
				1,
				0 },
	[PROFILE_SKYLAKE] = { 0x506e3,
			      { 1, 0xf, 7 },
			      { 0x02490002, 0x003f3fff },
			      { 2, 0x14e, 0 },
			      { 0x07300404, 0, 0x603 },
			      0x2f8f,
			      0x1ffff00000037,
			      0x249,
			      0x3fff,
			      0x3f,
			      2 },
	[PROFILE_TREMONT] = { 0x906c0,
			      { 1, 0x7f, 0x80000007 },
			      { 0x02490002, 0x003fffff },
			      { 2, 0x68, 0x249f000 },
			      { 0x07300405, 7, 0x8603 },
			      0x100000000003fbf,
			      0x1ffff000000f7,
			      0x249,
			      0xffff,
			      0x3f,
			      2 },
	[PROFILE_ALDERLAKE] = { 0x90672,
				{ 1, 0x5f, 7 },
				{ 0x02490002, 0x003f003f },
				{ 2, 0x82, 0x249f000 },
				{ 0x08300805, 0xf, 0x8604 },
				0x100000000003faf,
				0x1ffff000000f7,
				0x249,
				0x3f,
				0x3f,
				2 },
};

static void expect_leaf(unsigned id, uint32_t leaf, uint32_t subleaf, struct cpuid_regs expected)
{
	struct cpuid_regs found = profile_cpuid(&profiles[id], leaf, subleaf);

	assert_memory_equal(&found, &expected, sizeof(found));
}

static void cpuid_is_that_of_the_real_parts(void **state)
{
	(void)state;
	for (unsigned id = 0; id < PROFILE_COUNT; id++) {
		const struct part *p = &parts[id];
		struct cpuid_regs leaf_1 = profile_cpuid(&profiles[id], 1, 0);

		expect_leaf(id, 0x14, 0,
			    (struct cpuid_regs){ p->trace[0], p->trace[1], p->trace[2], 0 });
		expect_leaf(id, 0x14, 1, (struct cpuid_regs){ p->trace_1[0], p->trace_1[1], 0, 0 });
		expect_leaf(id, 0x15, 0,
			    (struct cpuid_regs){ p->crystal[0], p->crystal[1], p->crystal[2], 0 });
		expect_leaf(id, 0xa, 0,
			    (struct cpuid_regs){ p->perfmon[0], MISSING_EVENTS(p->perfmon[0]),
						 p->perfmon[1], p->perfmon[2] });
		assert_int_equal(leaf_1.eax, p->signature);
		assert_int_equal(leaf_1.ecx & 0x8004, 0x8004);
		assert_true(leaf_1.edx & MSR_BIT(21));
		assert_true(profile_cpuid(&profiles[id], 7, 0).ebx & MSR_BIT(25));
		assert_int_equal(profile_cpuid(&profiles[id], 0x80000008, 0).eax & 0xff, 39);
	}
}

static bool exists(const struct part *part, uint32_t msr)
{
	return msr == 0x560 || msr == 0x561 || (msr >= 0x570 && msr <= 0x572) ||
	       (msr >= ADDR(0) && msr < ADDR(2 * part->ranges));
}

static void expect_reset_values(const struct part *part)
{
	for (uint32_t msr = 0x560; msr < ADDR(8); msr++)
		if (exists(part, msr))
			assert_int_equal(hw_read(msr), msr == 0x561 ? 0x7f : 0);
	assert_int_equal(hw_read(MSR_PERF_GLOBAL_CTRL),
			 MSR_BIT(profile_general_counters(hw.machine->sim.profile)) - 1);
}

static void a_register_that_the_part_lacks_faults(void **state)
{
	uint64_t value;

	(void)state;
	for (unsigned id = 0; id < PROFILE_COUNT; id++) {
		hw_open_raw(id, "");
		for (uint32_t msr = 0x550; msr < 0x5a0; msr++) {
			assert_int_equal(cpu_rdmsr(hw.cpu, msr, &value), exists(&parts[id], msr));
			assert_int_equal(cpu_wrmsr(hw.cpu, msr, 0), exists(&parts[id], msr));
			for (unsigned bit = 13; bit < 32; bit++)
				assert_false(cpu_rdmsr(hw.cpu, msr | 1U << bit, &value));
		}
	}
}

static void a_cold_reset_restores_every_register(void **state)
{
	(void)state;
	for (unsigned id = 0; id < PROFILE_COUNT; id++) {
		hw_open_raw(id, "");
		expect_reset_values(&parts[id]);
		for (uint32_t n = 0; n < 2 * parts[id].ranges; n++)
			hw_write(ADDR(n), USER_IP);
		hw_write(MSR_RTIT_CR3_MATCH, 0x5000);
		hw_table(TABLE, REGION(0) | ENTRY_STOP);
		hw_start(TABLE, 0, 4000);
		hw_feed(100);
		hw_expect_state(STATUS_STOPPED);
		hw_reset(0);
		expect_reset_values(&parts[id]);
		hw_write(MSR_RTIT_OUTPUT_MASK_PTRS, UINT64_MAX);
		if (id != PROFILE_BROADWELL)
			hw_write(MSR_RTIT_STATUS, UINT64_C(0x1ffff) << 32); /* PacketByteCnt */
		hw_reset(0);
		expect_reset_values(&parts[id]);
	}
}

static void each_cpu_has_its_own_registers(void **state)
{
	(void)state;
	hw_open("cpus=2");
	hw_trace(CTL_FLOW);
	hw.cpu = &hw.machine->cpus[1];
	expect_reset_values(&parts[PROFILE_SKYLAKE]);
}

/* Tries each bit alone. Those in @ignored are taken but not kept; those in @ones read as 1. */
static void expect_bits(uint32_t msr, uint64_t legal, uint64_t ignored, uint64_t ones)
{
	for (uint64_t bit = 1; bit; bit <<= 1) {
		hw_expect_write(msr, bit, bit & legal);
		if (bit & legal)
			assert_int_equal(hw_read(msr), (bit & ~ignored) | ones);
	}
}

static void reserved_bits_fault_and_the_rest_read_back(void **state)
{
	(void)state;
	for (unsigned id = 0; id < PROFILE_COUNT; id++) {
		hw_open_raw(id, "");
		expect_bits(MSR_RTIT_OUTPUT_BASE, 0x7fffffff80, 0, 0);
		expect_bits(MSR_RTIT_OUTPUT_MASK_PTRS, UINT64_MAX, 0, 0x7f);
		expect_bits(MSR_RTIT_CR3_MATCH, ~UINT64_C(0x1f), 0, 0);
		expect_bits(MSR_RTIT_STATUS, parts[id].status_bits, STATUS_ENABLES, 0);
	}
}

static void expect_ctl(uint64_t value, bool legal)
{
	hw_expect_write(MSR_RTIT_CTL, value, legal);
	if (legal)
		assert_int_equal(hw_read(MSR_RTIT_CTL), value);
}

static void a_control_flag_is_taken_only_where_it_exists(void **state)
{
	const uint64_t fields = 0xffff0f7bc000;

	(void)state;
	for (unsigned id = 0; id < PROFILE_COUNT; id++) {
		hw_open_raw(id, "");
		for (uint64_t bit = 2; bit; bit <<= 1)
			if (!(bit & fields))
				expect_ctl(bit, bit & parts[id].ctl_flags);
	}
	hw_reset(PT_EBX_EVENT_TRACE);
	expect_ctl(CTL_EVENT_EN, true);
	expect_ctl(CTL_DIS_TNT, false);
	hw_reset(PT_EBX_TNT_DISABLE);
	expect_ctl(CTL_DIS_TNT, true);
}

static void a_control_field_takes_only_the_values_that_cpuid_lists(void **state)
{
	(void)state;
	for (unsigned id = 0; id < PROFILE_COUNT; id++) {
		const struct part *part = &parts[id];

		hw_open_raw(id, "");
		for (unsigned value = 0; value < 16; value++) {
			expect_ctl(CTL_MTC_FREQ(value), part->mtc_freqs >> value & 1);
			expect_ctl(CTL_CYC_THRESH(value), part->cyc_thresholds >> value & 1);
			expect_ctl(CTL_PSB_FREQ(value), part->psb_freqs >> value & 1);
			for (unsigned n = 0; n < ADDR_RANGES_MAX; n++)
				expect_ctl(CTL_ADDR_CFG(n, value),
					   value <= (n < part->ranges ? 2U : 0U));
		}
	}
}

static void a_range_bound_must_be_canonical(void **state)
{
	(void)state;
	hw_open("profile=skylake");
	for (uint32_t n = 0; n < 4; n++) {
		expect_bits(ADDR(n), MSR_BIT(47) - 1, 0, 0);
		for (unsigned bit = 47; bit < 64; bit++)
			hw_expect_write(ADDR(n), ~MSR_BIT(bit), false);
		hw_write(ADDR(n), KERNEL_IP + n);
	}
	for (uint32_t n = 0; n < 4; n++)
		assert_int_equal(hw_read(ADDR(n)), KERNEL_IP + n);
}

static void only_control_can_be_written_while_tracing_even_when_halted(void **state)
{
	static const uint64_t states[] = { 0, STATUS_STOPPED, STATUS_ERROR };

	(void)state;
	for (unsigned id = 0; id < PROFILE_COUNT; id++) {
		for (size_t i = 0; i < COUNT_OF(states); i++) {
			hw_open_raw(id, "");
			hw_write(MSR_RTIT_STATUS, states[i]);
			hw_trace(CTL_FLOW);
			for (uint32_t msr = 0x560; msr < ADDR(8); msr++) {
				if (!exists(&parts[id], msr) || msr == MSR_RTIT_CTL)
					continue;
				hw_expect_write(msr, hw_read(msr), false);
				hw_expect_write(msr, MSR_BIT(32), false);
			}
		}
	}
}

static void control_changes_while_tracing_only_along_with_a_disable(void **state)
{
	(void)state;
	hw_open("profile=tremont");
	hw_trace(CTL_FLOW);
	for (uint64_t bit = 2; bit; bit <<= 1)
		expect_ctl((CTL_OUTPUT | CTL_USER) ^ bit, false);
	expect_ctl(CTL_OUTPUT | CTL_USER, true);
	expect_ctl(MSR_BIT(18), false);
	hw_expect_state(STATUS_TRIGGER_EN);
	expect_ctl(CTL_OS | CTL_CYC_EN, true);
	hw_expect_state(0);
}

static void only_broadwell_refuses_a_single_range_or_no_branches(void **state)
{
	(void)state;
	for (unsigned id = 0; id < PROFILE_COUNT; id++) {
		hw_open_raw(id, "");
		expect_ctl(CTL_TRACE_EN | CTL_BRANCH_EN, id != PROFILE_BROADWELL);
		expect_ctl(0, true);
		expect_ctl(CTL_TRACE_EN | CTL_TOPA, id != PROFILE_BROADWELL);
	}
}

static void stopped_and_error_are_sticky_and_keep_an_enable_from_starting(void **state)
{
	(void)state;
	for (uint64_t bit = STATUS_ERROR; bit <= STATUS_STOPPED; bit <<= 1) {
		hw_open("profile=skylake");
		hw_write(MSR_RTIT_STATUS, bit);
		hw_trace_from_start(CTL_FLOW | CTL_TSC_EN | CTL_MTC_EN);
		hw_go(FLOW_JUMP_INDIRECT, USER_IP);
		hw_wait(1000);
		hw_stop();
		assert_int_equal(hw_read(MSR_RTIT_STATUS), bit);
		assert_int_equal(hw.written.count, 0);
		hw_expect_pointers(TABLE, 0, 0);
		hw_write(MSR_RTIT_STATUS, 0);
		hw_trace(CTL_FLOW);
		assert_int_equal(hw_read(MSR_RTIT_STATUS) & 0xff, STATUS_ENABLES);
	}
}

static void the_packet_byte_count_follows_the_packets(void **state)
{
	(void)state;
	for (unsigned id = 0; id < PROFILE_COUNT; id++) {
		hw_open("profile=%s", profiles[id].name);
		hw_trace_from_start(CTL_FLOW);
		hw_stop();
		assert_int_equal(hw_read(MSR_RTIT_STATUS),
				 id == PROFILE_BROADWELL ? 0 : STATUS_BYTES(hw.written.count));
	}
}

static void nothing_moves_after_a_disable(void **state)
{
	uint64_t status, written;

	(void)state;
	hw_open("mem.stall=300 mem.stall_gap=1..5");
	hw_trace_from_start(CTL_FLOW | CTL_MTC_EN | CTL_CYC_EN);
	hw_do(FLOW_NOT_TAKEN, 0);
	hw_stop();
	written = hw.written.count;
	status = hw_read(MSR_RTIT_STATUS);
	hw_go(FLOW_JUMP_INDIRECT, USER_IP);
	hw_wait(MIB);
	assert_int_equal(hw.written.count, written);
	assert_int_equal(hw_read(MSR_RTIT_STATUS), status);
	hw_expect_pointers(TABLE, 0, written);
}

static void a_read_ignores_the_write_data_and_changes_nothing(void **state)
{
	static const struct {
		uint32_t msr;
		uint64_t value, other;
	} registers[] = {
		{ MSR_RTIT_OUTPUT_BASE, TABLE, OTHER_TABLE },
		{ MSR_RTIT_OUTPUT_MASK_PTRS, 0x1234000000ff, 0x7f },
		{ MSR_RTIT_CTL, CTL_FLOW, CTL_OS },
		{ MSR_RTIT_STATUS, STATUS_STOPPED, STATUS_ERROR },
		{ MSR_RTIT_CR3_MATCH, 0x5000, 0x6000 },
		{ ADDR(1), KERNEL_IP, USER_IP },
	};

	(void)state;
	hw_open("profile=tremont");
	for (size_t i = 0; i < COUNT_OF(registers); i++) {
		const uint64_t on_the_port[] = { registers[i].other, UINT64_MAX, 0, 0 };

		hw_write(registers[i].msr, registers[i].value);
		for (size_t n = 0; n < COUNT_OF(on_the_port); n++) {
			struct msr_access read = { .msr = registers[i].msr,
						   .value = on_the_port[n] };

			assert_true(cpu_access_msr(hw.cpu, &read));
			assert_int_equal(read.value, registers[i].value);
		}
	}
}

/* The registers have a clock only while something changes them, such as a PMI or a STOP. */
static void a_read_in_the_cycle_of_a_stop_changes_nothing_either(void **state)
{
	(void)state;
	for (uint64_t stall = 0; stall < 16; stall++) {
		hw_open("source=raw msr.cycles=0");
		hw_table(TABLE, REGION(0) | ENTRY_STOP);
		hw_start(TABLE, 0, PAGE_BYTES - 8);
		device_stall_memory(&hw.cpu->pmu, stall);
		hw_offer(8);
		for (int reads = 0; reads < 5; reads++)
			assert_int_equal(hw_read(MSR_RTIT_CTL), CTL_OUTPUT);
		hw_expect_state(STATUS_STOPPED);
	}
}

static void a_part_without_the_cr3_filter_refuses_its_flag_and_its_register(void **state)
{
	uint64_t value;

	(void)state;
	hw_open("profile=skylake");
	*hw.cpu->pmu.ports.cap_pt_ebx_i &= (uint16_t)~PT_EBX_CR3_FILTER;
	expect_ctl(CTL_CR3_FILTER, true); /* the capabilities are taken in only at a reset */
	hw_reset(0);
	expect_ctl(CTL_USER, true);
	expect_ctl(CTL_CR3_FILTER, false);
	assert_false(cpu_rdmsr(hw.cpu, MSR_RTIT_CR3_MATCH, &value));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cpuid_is_that_of_the_real_parts),
		cmocka_unit_test(a_register_that_the_part_lacks_faults),
		cmocka_unit_test(a_cold_reset_restores_every_register),
		cmocka_unit_test(each_cpu_has_its_own_registers),
		cmocka_unit_test(reserved_bits_fault_and_the_rest_read_back),
		cmocka_unit_test(a_control_flag_is_taken_only_where_it_exists),
		cmocka_unit_test(a_control_field_takes_only_the_values_that_cpuid_lists),
		cmocka_unit_test(a_range_bound_must_be_canonical),
		cmocka_unit_test(only_control_can_be_written_while_tracing_even_when_halted),
		cmocka_unit_test(control_changes_while_tracing_only_along_with_a_disable),
		cmocka_unit_test(only_broadwell_refuses_a_single_range_or_no_branches),
		cmocka_unit_test(stopped_and_error_are_sticky_and_keep_an_enable_from_starting),
		cmocka_unit_test(the_packet_byte_count_follows_the_packets),
		cmocka_unit_test(nothing_moves_after_a_disable),
		cmocka_unit_test(a_read_ignores_the_write_data_and_changes_nothing),
		cmocka_unit_test(a_read_in_the_cycle_of_a_stop_changes_nothing_either),
		cmocka_unit_test(a_part_without_the_cr3_filter_refuses_its_flag_and_its_register),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
