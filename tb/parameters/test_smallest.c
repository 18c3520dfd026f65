/* topa_pmu with no counter, PEBS, LBR or BTS: one range, a 32-byte FIFO, 38-bit addresses. */
#include "tb/unit/hardware/rig.h"

#define SMALL_TABLE  UINT64_C(0x1200000000)
#define SMALL_REGION UINT64_C(0x3ffffff000)

static void what_is_not_built_faults_whatever_the_straps_say(void **state)
{
	static const uint32_t absent[] = {
		MSR_PMC0,	 MSR_PERFEVTSEL0,      MSR_A_PMC0,
		MSR_FIXED_CTR0,	 MSR_DS_AREA,	       MSR_PEBS_DATA_CFG,
		MSR_PEBS_ENABLE, MSR_RTIT_ADDR0_A + 2, MSR_LASTBRANCH_TOS,
	};

	(void)state;
	hw_open("profile=tremont");
	for (size_t i = 0; i < COUNT_OF(absent); i++)
		assert_false(hw_has_msr(absent[i]));
	hw_expect_write(MSR_RTIT_ADDR0_A + 1, USER_IP, true);
	hw_expect_write(MSR_RTIT_CTL, UINT64_C(1) << 36, false);
	hw_expect_write(MSR_PERF_GLOBAL_CTRL, 1, false);
	hw_expect_write(MSR_RTIT_OUTPUT_BASE, MSR_BIT(37), true);
	hw_expect_write(MSR_RTIT_OUTPUT_BASE, MSR_BIT(38), false);
	assert_int_equal(hw_read(MSR_PERF_GLOBAL_INUSE), 0);
	assert_int_equal(hw_read(MSR_PERF_CAPABILITIES), PERF_CAP_FULL_WIDTH);
	assert_int_equal(hw_read(MSR_MISC_ENABLE),
			 MSR_BIT(7) | MSR_BIT(11) | MSR_BIT(12)); /* DS-1 */
}

static void branch_records_that_are_not_built_never_hold_the_core(void **state)
{
	(void)state;
	for (unsigned profile = 0; profile < PROFILE_COUNT; profile++) {
		hw_open_raw(profile, "");
		assert_false(hw_has_msr(MSR_LBR_SELECT) || hw_has_msr(MSR_LASTBRANCH_0_FROM_IP));
		hw_write(MSR_DEBUGCTL, DEBUGCTL_LBR | DEBUGCTL_TR | DEBUGCTL_BTS);
		hw_place(USER_IP);
		assert_false(*hw.cpu->pmu.ports.assist_o);
		hw_settle();
		assert_int_equal(hw.cpu->pmu.pmis_raised, 0);
	}
}

static void trace_still_reaches_memory_and_interrupts(void **state)
{
	(void)state;
	hw_open_raw(PROFILE_SKYLAKE, "mem.stall=1..40 mem.stall_gap=1..9");
	hw_table(SMALL_TABLE, SMALL_REGION | ENTRY_INT | ENTRY_STOP);
	hw_start(SMALL_TABLE, 0, 0);
	hw_feed(5000);
	hw_expect_fed(SMALL_REGION, 0, 4096);
	hw_expect_state(STATUS_STOPPED);
	assert_int_equal(hw_read(MSR_PERF_GLOBAL_STATUS), MSR_BIT(55));
	assert_int_equal(hw.cpu->pmu.pmis_raised, 1);
}

static void an_entry_beyond_the_address_width_is_an_error(void **state)
{
	(void)state;
	hw_open_raw(PROFILE_SKYLAKE, "");
	hw_table(SMALL_TABLE, MSR_BIT(38));
	hw_start(SMALL_TABLE, 0, 0);
	hw_expect_state(STATUS_ERROR);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_is_not_built_faults_whatever_the_straps_say),
		cmocka_unit_test(branch_records_that_are_not_built_never_hold_the_core),
		cmocka_unit_test(trace_still_reaches_memory_and_interrupts),
		cmocka_unit_test(an_entry_beyond_the_address_width_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
