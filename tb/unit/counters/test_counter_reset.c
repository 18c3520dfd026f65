/* What a reset clears in the counters, and the straps that it samples, whatever the profile. */
#include "sim/hw/model/model.h"
#include "tb/unit/counters/pmc_bench.h"

#define STRAP_BTS 0x40 /* of cap_branch_records_i */

static void reset(struct pmc_bench *bench)
{
	struct device *pmu = &bench->cpu->pmu;

	*pmu->ports.rst_ni = 0;
	for (int i = 0; i < MODEL_RESET_CYCLES; i++) {
		*pmu->ports.tsc_i = pmu->now;
		model_clock(pmu->model, pmu->now++);
	}
	*pmu->ports.rst_ni = 1;
	pmu->ip = 0;
	pmu->cpl = CPL_KERNEL;
}

/* The reset comes at each point before and after the overflows. */
static void no_event_from_before_a_reset_is_counted_after_it(void **state)
{
	static const uint64_t events[] = { INSTRUCTIONS, BRANCHES, CYCLES };
	struct pmc_bench bench = pmc_open("msr.cycles=0");

	(void)state;
	for (unsigned groups = 1; groups < 24; groups++) {
		for (unsigned n = 0; n < COUNT_OF(events); n++)
			pmc_count(&bench, n, events[n] | USR | OS | INT, MINUS(40));
		for (unsigned n = 0; n < groups; n++)
			pmc_retire(&bench, 2, FLOW_FAR, n % 2 ? CPL_KERNEL : CPL_USER);
		reset(&bench);
		assert_false(*bench.cpu->pmu.ports.pmi_o);

		pmc_write(&bench, MSR_PERF_GLOBAL_CTRL, 0);
		for (unsigned n = 0; n < COUNT_OF(events); n++)
			pmc_write(&bench, MSR_PERFEVTSEL0 + n, events[n] | USR | OS | EN);
		pmc_write_now(&bench, MSR_PERF_GLOBAL_CTRL, 7);
		pmc_write_now(&bench, MSR_PERF_GLOBAL_CTRL, 0);
		for (unsigned n = 0; n < COUNT_OF(events); n++)
			assert_int_equal(pmc_read(&bench, MSR_PMC0 + n),
					 events[n] == CYCLES ? 3 : 0);
		assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS), 0);
	}
	pmc_close(&bench);
}

static void a_reset_restores_each_register(void **state)
{
	static const struct {
		uint32_t msr;
		uint64_t written, after;
	} cases[] = {
		{ MSR_A_PMC0 + 7, MINUS(1), 0 },
		{ MSR_FIXED_CTR0 + 3, MINUS(1), 0 },
		{ MSR_PERFEVTSEL0 + 7, BRANCHES | USR | EN | ADAPTIVE, 0 },
		{ MSR_FIXED_CTR_CTRL, 0xffff, 0 },
		{ MSR_PERF_GLOBAL_CTRL, MSR_BIT(48) | FIXED(3), 0xff }, /* OPEN-13 */
		{ MSR_DEBUGCTL, FREEZE_COUNTERS | FREEZE_LBRS, 0 },
	};
	struct pmc_bench bench = pmc_open("profile=alderlake");

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		pmc_write(&bench, cases[i].msr, cases[i].written);
	pmc_write(&bench, MSR_PERF_GLOBAL_STATUS_SET, CTR_FRZ | FIXED(0) | 1);
	reset(&bench);
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_int_equal(pmc_read(&bench, cases[i].msr), cases[i].after);
	assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS), 0);
	pmc_close(&bench);
}

/* DS-1 */
static void pebs_has_a_debug_store_without_bts(void **state)
{
	struct pmc_bench bench = pmc_open("");

	(void)state;
	*bench.cpu->pmu.ports.cap_branch_records_i &= (uint8_t)~STRAP_BTS;
	reset(&bench);
	assert_int_equal(pmc_read(&bench, MSR_MISC_ENABLE), MSR_BIT(7) | MSR_BIT(11));
	pmc_write(&bench, MSR_DS_AREA, DS_AREA);
	assert_int_equal(pmc_read(&bench, MSR_DS_AREA), DS_AREA);
	pmc_close(&bench);
}

/* PMC-3, PMC-9, PMC-10 */
static void the_straps_of_the_last_reset_say_which_registers_exist(void **state)
{
	struct pmc_bench bench = pmc_open("msr.cycles=0");
	const struct model_ports *ports = &bench.cpu->pmu.ports;

	(void)state;
	for (uint8_t version = 2; version < 8; version++) {
		uint32_t general = version, fixed = version % 5, full_width = version % 2;

		*ports->cap_perfmon_i = version;
		*ports->cap_general_i = (uint8_t)(MSR_BIT(general) - 1);
		*ports->cap_fixed_i = (uint8_t)(MSR_BIT(fixed) - 1);
		*ports->cap_perf_i = full_width ? PERF_CAP_FULL_WIDTH : 0;
		reset(&bench);
		*ports->cap_perfmon_i = *ports->cap_general_i = *ports->cap_fixed_i = 0;

		assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_CTRL), MSR_BIT(general) - 1);
		assert_int_equal(pmc_has_msr(&bench, MSR_PERF_GLOBAL_STATUS_SET), version >= 4);
		assert_int_equal(pmc_has_msr(&bench, MSR_PERF_GLOBAL_INUSE), version >= 4);
		for (uint32_t n = 0; n < 8; n++) {
			assert_int_equal(pmc_has_msr(&bench, MSR_PMC0 + n), n < general);
			assert_int_equal(pmc_has_msr(&bench, MSR_A_PMC0 + n),
					 full_width && n < general);
			assert_int_equal(pmc_has_msr(&bench, MSR_FIXED_CTR0 + n), n < fixed);
		}
	}
	pmc_close(&bench);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_event_from_before_a_reset_is_counted_after_it),
		cmocka_unit_test(a_reset_restores_each_register),
		cmocka_unit_test(pebs_has_a_debug_store_without_bts),
		cmocka_unit_test(the_straps_of_the_last_reset_say_which_registers_exist),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
