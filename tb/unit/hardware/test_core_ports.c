/* What topa_pmu promises a core of the MSR port, the reset, the straps and idle cycles. */
#include "tb/unit/hardware/packets.h"

#define PORT(name) (*hw.cpu->pmu.ports.name)

/* As caps_t in rtl/branches/branch_pkg.sv. The depth of the LBR is below it. */
#define STRAP_BTS 0x40
/* DS-1 */
#define BTS_UNAVAILABLE MSR_BIT(11)

enum access_kind {
	READ,
	WRITE,
	RDPMC
};

static void tick(void)
{
	device_advance(&hw.cpu->pmu, hw.cpu->pmu.now + 1);
}

/* Unlike hw_reset(), this does not say afterwards where the core is. */
static void reset(void)
{
	PORT(rst_ni) = 0;
	for (int i = 0; i < MODEL_RESET_CYCLES; i++)
		tick();
	PORT(rst_ni) = 1;
}

/* The request is there for cycle 0 alone. */
static void start_access(enum access_kind kind, uint32_t address, uint64_t value)
{
	PORT(msr_valid_i) = 1;
	PORT(msr_write_i) = kind == WRITE;
	PORT(msr_rdpmc_i) = kind == RDPMC;
	PORT(msr_addr_i) = address;
	PORT(msr_wdata_i) = value;
	tick();
	PORT(msr_valid_i) = PORT(msr_rdpmc_i) = 0;
	PORT(msr_write_i) = kind != WRITE;
	PORT(msr_addr_i) = ~address;
	PORT(msr_wdata_i) = ~value;
}

static void an_answer_holds_from_cycle_two_and_is_done_in_cycle_three(void **state)
{
	static const struct {
		enum access_kind kind;
		uint32_t address;
		uint64_t value, answer;
		bool faults;
	} accesses[] = {
		{ WRITE, MSR_A_PMC0 + 1, 0x123456789a, 0, false },
		{ READ, MSR_A_PMC0 + 1, 0, 0x123456789a, false },
		{ WRITE, MSR_A_PMC0 + 1, MSR_BIT(48), 0, true },
		{ RDPMC, 1, 0, 0x123456789a, false },
		{ WRITE, MSR_RTIT_CR3_MATCH, 0x5000, 0, false },
		{ READ, MSR_RTIT_CR3_MATCH, 0, 0x5000, false },
		{ WRITE, MSR_RTIT_CR3_MATCH, 0x6000, 0, false },
		{ RDPMC, MSR_RTIT_CR3_MATCH, 0, 0, true },
		{ WRITE, MSR_LASTBRANCH_0_TO_IP, USER_IP, 0, false },
		{ READ, MSR_LASTBRANCH_0_TO_IP, 0, USER_IP, false },
		{ RDPMC, MSR_LASTBRANCH_0_TO_IP, 0, 0, true },
		{ READ, 1, 0, 0, true },
		/* These two read as 0. */
		{ READ, MSR_PERF_GLOBAL_STATUS_RESET, 0, 0, false },
		{ READ, MSR_PERF_GLOBAL_STATUS_SET, 0, 0, false },
	};

	(void)state;
	hw_open("profile=skylake");
	for (size_t i = 0; i < COUNT_OF(accesses); i++) {
		start_access(accesses[i].kind, accesses[i].address, accesses[i].value);
		for (unsigned cycle = 1; cycle < 7; cycle++, tick()) {
			assert_int_equal(PORT(msr_done_o), cycle == 3);
			if (cycle >= 2)
				assert_int_equal(PORT(msr_fault_o), accesses[i].faults);
			if (cycle >= 2 && !accesses[i].faults)
				assert_int_equal(PORT(msr_rdata_o), accesses[i].answer);
		}
	}
}

static void a_reset_abandons_an_access_in_any_cycle(void **state)
{
	(void)state;
	hw_open("profile=skylake");
	for (unsigned when = 1; when <= 3; when++) {
		start_access(WRITE, MSR_LBR_SELECT, 0x3ff);
		for (unsigned cycle = 1; cycle < when; cycle++)
			tick();
		reset();
		for (unsigned cycle = 0; cycle < 4; cycle++, tick())
			assert_false(PORT(msr_done_o));
		assert_int_equal(hw_read(MSR_LBR_SELECT), 0);
	}
}

static void a_reset_clears_the_registers_of_pebs_and_the_lbr(void **state)
{
	static const uint32_t msrs[] = {
		MSR_DS_AREA,	    MSR_PEBS_ENABLE,	       MSR_PEBS_DATA_CFG,
		MSR_RELOAD_PMC0,    MSR_RELOAD_FIXED_CTR0 + 2, MSR_LBR_SELECT,
		MSR_LASTBRANCH_TOS, MSR_LASTBRANCH_0_FROM_IP,  MSR_LASTBRANCH_0_TO_IP + 31,
		MSR_LBR_INFO_0 + 7,
	};

	(void)state;
	hw_open("profile=tremont");
	for (size_t i = 0; i < COUNT_OF(msrs); i++)
		hw_write(msrs[i], 0xf);
	reset();
	for (size_t i = 0; i < COUNT_OF(msrs); i++)
		assert_int_equal(hw_read(msrs[i]), 0);
}

/* That is IP 0 and CPL 0, in 64-bit code, outside any transaction, and with CR3 at 0. */
static void after_a_reset_the_core_is_where_it_starts(void **state)
{
	struct device *device;
	const struct seen_packet *seen;
	unsigned found = 0;
	uint64_t value;
	size_t count;

	(void)state;
	hw_open("profile=skylake");
	device = &hw.cpu->pmu;
	hw_do(FLOW_MOV_CR3, 0x5000);
	device_set_mode(device, MODE_32);
	device_set_transaction(device, TX_INSIDE);
	hw_place(USER_IP);
	assert_false(device_rdpmc(device, 0, false, &value));
	reset();
	assert_true(device_rdpmc(device, 0, false, &value));

	hw_trace(CTL_OS | CTL_BRANCH_EN);
	seen = hw_packets(&count);
	for (size_t i = 0; i < count; i++) {
		const struct pt_packet *packet = &seen[i].packet;

		if (packet->type == ppt_mode && packet->payload.mode.leaf == pt_mol_exec) {
			assert_int_equal(pt_get_exec_mode(&packet->payload.mode.bits.exec),
					 ptem_64bit);
			found |= 1;
		} else if (packet->type == ppt_mode) {
			assert_false(packet->payload.mode.bits.tsx.intx ||
				     packet->payload.mode.bits.tsx.abrt);
			found |= 2;
		} else if (packet->type == ppt_pip) {
			assert_int_equal(packet->payload.pip.cr3, 0);
			found |= 4;
		} else if (packet->type == ppt_tip_pge) {
			assert_int_equal(seen[i].ip, 0);
			found |= 8;
		}
	}
	assert_int_equal(found, 0xf);
}

static void straps_count_only_during_reset(void **state)
{
	uint64_t capabilities;

	(void)state;
	hw_open("profile=skylake");
	capabilities = hw_read(MSR_PERF_CAPABILITIES);
	PORT(cap_pt_ebx_i) = PORT(cap_mtc_freqs_i) = 0;
	PORT(cap_ranges_i) = PORT(cap_general_i) = PORT(cap_branch_records_i) = 0;
	PORT(cap_perf_i) = 0;
	PORT(opt_raw_source_i) = 1;
	hw_write(MSR_PMC0, 0);
	assert_int_equal(hw_read(MSR_PERF_CAPABILITIES), capabilities);
	assert_false(hw_read(MSR_MISC_ENABLE) & BTS_UNAVAILABLE);
	assert_true(hw_has_msr(MSR_LASTBRANCH_0_TO_IP + 31));
	assert_true(hw_has_msr(MSR_RTIT_ADDR0_A));
	hw_trace_from_start(CTL_FLOW | CTL_MTC_FREQ(3));
	hw_go(FLOW_JUMP_INDIRECT, USER_IP + 0x100);
	hw_expect("tip:401100");
}

static void the_strap_gives_the_lbr_and_bts_apart_and_no_more_than_is_built(void **state)
{
	static const uint8_t depths[] = { 0, 16, 32, 63 };

	(void)state;
	hw_open("profile=tremont");
	for (size_t i = 0; i < 2 * COUNT_OF(depths); i++) {
		uint32_t depth = (uint32_t)min_u64(depths[i / 2], LBR_DEPTH_MAX);
		bool bts = i % 2;

		PORT(cap_branch_records_i) = (uint8_t)(depths[i / 2] | (bts ? STRAP_BTS : 0));
		hw_reset(0);
		for (uint32_t n = 0; n <= LBR_DEPTH_MAX; n++)
			assert_int_equal(hw_has_msr(MSR_LASTBRANCH_0_FROM_IP + n), n < depth);
		assert_int_equal(hw_has_msr(MSR_LASTBRANCH_TOS), depth != 0);
		assert_int_equal(hw_read(MSR_MISC_ENABLE) & BTS_UNAVAILABLE,
				 bts ? 0 : BTS_UNAVAILABLE);
		hw_write(MSR_DEBUGCTL, DEBUGCTL_TR | DEBUGCTL_BTS);
		hw_place(KERNEL_IP);
		assert_int_equal(PORT(assist_o), bts);
		hw_settle();
	}
}

static void the_cycle_after_a_group_is_never_idle(void **state)
{
	(void)state;
	hw_open("profile=skylake");
	hw_place(KERNEL_IP);
	for (unsigned kind = 0; kind < 3; kind++) {
		if (kind == 0)
			hw_do(FLOW_NONE, 0);
		else
			hw_go(kind == 1 ? FLOW_EVENT : FLOW_JUMP, KERNEL_IP);
		assert_false(PORT(idle_o));
		tick();
		assert_true(PORT(idle_o));
		assert_true(PORT(idle_limit_o) > 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_answer_holds_from_cycle_two_and_is_done_in_cycle_three),
		cmocka_unit_test(a_reset_abandons_an_access_in_any_cycle),
		cmocka_unit_test(a_reset_clears_the_registers_of_pebs_and_the_lbr),
		cmocka_unit_test(after_a_reset_the_core_is_where_it_starts),
		cmocka_unit_test(straps_count_only_during_reset),
		cmocka_unit_test(the_strap_gives_the_lbr_and_bts_apart_and_no_more_than_is_built),
		cmocka_unit_test(the_cycle_after_a_group_is_never_idle),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
