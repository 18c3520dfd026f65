/* The cycle in which a counter triggers PEBS, and what becomes of a trigger that has to wait. */
#include "tb/unit/counters/pmc_bench.h"

#define RECORD_BYTES 32
#define RELOAD	     UINT64_C(1000)
/* In the DS area's reset values. */
#define FIXED_SLOT(n) (8 + (n))

static struct pmc_bench open_for_pebs(uint64_t counters)
{
	struct pmc_bench bench = pmc_open("profile=alderlake msr.cycles=0");

	pmc_debug_store(&bench, MIB);
	for (unsigned slot = 0; slot < FIXED_SLOT(4); slot++)
		pmc_poke(&bench, DS_RESET(slot), RELOAD);
	pmc_retire(&bench, 1, FLOW_FAR, CPL_USER);
	pmc_write(&bench, MSR_PEBS_ENABLE, counters);
	pmc_write(&bench, MSR_PERF_GLOBAL_CTRL, counters);
	return bench;
}

static uint64_t recorded_ip(const struct pmc_bench *bench, uint64_t record)
{
	return pmc_peek(bench, PEBS_BUFFER + record * RECORD_BYTES + 8);
}

/* Makes a running counter of cycles overflow in the cycle just past, so that this one triggers. */
static void arm(struct pmc_bench *bench, uint32_t msr)
{
	pmc_write_now(bench, msr, MINUS(2));
}

/* PEBS-3. An interrupt or fault retires nothing, so its handler's address would be wrong. */
static void a_cycle_is_charged_to_its_last_instruction_or_else_to_the_next(void **state)
{
	struct pmc_bench bench = open_for_pebs(1);

	(void)state;
	pmc_count(&bench, 0, CYCLES | USR, 0);
	for (unsigned count = 0; count <= RETIRE_WIDTH; count++) {
		uint64_t ip = bench.cpu->pmu.ip;

		arm(&bench, MSR_A_PMC0);
		pmc_retire(&bench, count, FLOW_EVENT, CPL_USER);
		assert_int_equal(pmc_recorded(&bench), (count + 1) * RECORD_BYTES);
		assert_int_equal(recorded_ip(&bench, count), count ? ip + count - 1 : ip);
	}
	pmc_close(&bench);
}

static void a_trigger_during_an_assist_names_the_end_of_the_next_group(void **state)
{
	struct pmc_bench bench = open_for_pebs(3);
	struct device *pmu = &bench.cpu->pmu;

	(void)state;
	pmc_count(&bench, 0, CYCLES | USR, 0);
	pmc_count(&bench, 1, INSTRUCTIONS | USR, 0);
	for (uint64_t late = 0; late < RETIRE_WIDTH; late++) {
		pmc_write_now(&bench, MSR_A_PMC0 + 1, MINUS(1));
		pmc_write_now(&bench, MSR_A_PMC0, MINUS(5 + late));
		pmc_retire(&bench, 2, FLOW_NONE, CPL_USER);
		pmc_retire(&bench, RETIRE_WIDTH, FLOW_NONE, CPL_USER);
		assert_int_equal(pmc_recorded(&bench), (2 * late + 2) * RECORD_BYTES);
		assert_int_equal(recorded_ip(&bench, 2 * late), pmu->ip - RETIRE_WIDTH - 1);
		assert_int_equal(recorded_ip(&bench, 2 * late + 1), pmu->ip - 1);
	}
	pmc_close(&bench);
}

/* The cycle in which an access starts triggers, and the access stops the counter. */
static void a_stopped_counter_records_only_once_it_runs_again(void **state)
{
	struct pmc_bench bench = open_for_pebs(1);

	(void)state;
	pmc_count(&bench, 0, CYCLES | USR, 0);
	arm(&bench, MSR_A_PMC0);
	pmc_write_now(&bench, MSR_PERF_GLOBAL_CTRL, 0);
	pmc_retire(&bench, 4, FLOW_NONE, CPL_USER);
	assert_int_equal(pmc_recorded(&bench), 0);
	pmc_write_now(&bench, MSR_PERF_GLOBAL_CTRL, 1);
	assert_int_equal(pmc_recorded(&bench), RECORD_BYTES);
	pmc_close(&bench);
}

/* Every cycle after the triggering one belongs to the next period. */
static void a_waiting_trigger_outlasts_a_write_to_the_other_counters_controls(void **state)
{
	const uint64_t control = 0x220, others = 0xff0f | UINT64_C(0x1101) << 32;

	(void)state;
	for (unsigned i = 0; i < 2; i++) {
		struct pmc_bench bench = open_for_pebs(FIXED(1));
		uint64_t trigger, stop;

		pmc_write(&bench, MSR_FIXED_CTR_CTRL, control);
		arm(&bench, MSR_FIXED_CTR0 + 1);
		trigger = pmc_write_now(&bench, MSR_FIXED_CTR_CTRL, control ^ (i ? others : 0));
		assert_int_equal(pmc_recorded(&bench), RECORD_BYTES);
		stop = pmc_write_now(&bench, MSR_PERF_GLOBAL_CTRL, 0);
		assert_int_equal(pmc_read(&bench, MSR_FIXED_CTR0 + 1), RELOAD + stop - trigger);
		pmc_close(&bench);
	}
}

/* PEBS-2. The counter is still armed, so the first of the new events triggers it. */
static void a_waiting_trigger_does_not_pass_to_another_event(void **state)
{
	(void)state;
	for (unsigned stopped = 0; stopped < 2; stopped++) {
		struct pmc_bench bench = open_for_pebs(1);
		uint64_t ip = bench.cpu->pmu.ip;

		pmc_count(&bench, 0, CYCLES | USR, 0);
		arm(&bench, MSR_A_PMC0);
		if (stopped)
			pmc_write_now(&bench, MSR_PERF_GLOBAL_CTRL, 0);
		pmc_write_now(&bench, MSR_PERFEVTSEL0, INSTRUCTIONS | USR | EN);
		pmc_write_now(&bench, MSR_PERF_GLOBAL_CTRL, 1);
		pmc_retire(&bench, 5, FLOW_NONE, CPL_USER);
		assert_int_equal(pmc_recorded(&bench), RECORD_BYTES);
		assert_int_equal(recorded_ip(&bench, 0), ip);
		assert_int_equal(pmc_read(&bench, MSR_PMC0), RELOAD + 4);
		pmc_close(&bench);
	}
}

/* PEBS-2 */
static void writing_the_counter_cancels_a_waiting_trigger(void **state)
{
	struct pmc_bench bench = open_for_pebs(1);

	(void)state;
	pmc_count(&bench, 0, CYCLES | USR, 0);
	arm(&bench, MSR_A_PMC0);
	pmc_write_now(&bench, MSR_A_PMC0, 0);
	assert_int_equal(pmc_recorded(&bench), 0);
	pmc_close(&bench);
}

/* PEBS-7, PEBS-14. The memory group adds 32 bytes. */
static void each_fixed_counter_has_its_own_adaptive_and_int_bits(void **state)
{
	const uint64_t all = 0x8888 | UINT64_C(0x1111) << 32;

	(void)state;
	for (unsigned i = 0; i < 6; i++) {
		unsigned n = i / 2;
		bool set = i % 2;
		uint64_t own = (8 | MSR_BIT(32)) << 4 * n;
		struct pmc_bench bench = open_for_pebs(FIXED(n));

		pmc_write(&bench, MSR_PEBS_DATA_CFG, 1);
		pmc_write(&bench, MSR_FIXED_CTR_CTRL, 0x222 | (set ? own : all & ~own));
		arm(&bench, MSR_FIXED_CTR0 + n);
		pmc_retire(&bench, 3, FLOW_NONE, CPL_USER);
		assert_int_equal(pmc_recorded(&bench), RECORD_BYTES + (set ? 32 : 0));
		assert_int_equal(pmc_pmis(&bench), set);
		pmc_close(&bench);
	}
}

static void each_general_counter_has_its_own_adaptive_and_int_bits(void **state)
{
	(void)state;
	for (unsigned i = 0; i < 16; i++) {
		unsigned n = i / 2;
		bool set = i % 2;
		struct pmc_bench bench = open_for_pebs(MSR_BIT(n));

		pmc_write(&bench, MSR_PEBS_DATA_CFG, 1);
		for (unsigned each = 0; each < 8; each++)
			pmc_write(&bench, MSR_PERFEVTSEL0 + each,
				  INSTRUCTIONS | USR | EN |
					  ((each == n) == set ? ADAPTIVE | INT : 0));
		pmc_write(&bench, MSR_A_PMC0 + n, MINUS(2));
		pmc_retire(&bench, 3, FLOW_NONE, CPL_USER);
		assert_int_equal(pmc_recorded(&bench), RECORD_BYTES + (set ? 32 : 0));
		assert_int_equal(pmc_pmis(&bench), set);
		pmc_close(&bench);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cycle_is_charged_to_its_last_instruction_or_else_to_the_next),
		cmocka_unit_test(a_trigger_during_an_assist_names_the_end_of_the_next_group),
		cmocka_unit_test(a_stopped_counter_records_only_once_it_runs_again),
		cmocka_unit_test(a_waiting_trigger_outlasts_a_write_to_the_other_counters_controls),
		cmocka_unit_test(a_waiting_trigger_does_not_pass_to_another_event),
		cmocka_unit_test(writing_the_counter_cancels_a_waiting_trigger),
		cmocka_unit_test(each_fixed_counter_has_its_own_adaptive_and_int_bits),
		cmocka_unit_test(each_general_counter_has_its_own_adaptive_and_int_bits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
