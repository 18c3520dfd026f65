/*
 * retire_limit_o and idle_limit_o: how far a host may go in one step. Too much moves a PMI. Too
 * little splits groups, which changes cycle counts, or runs idle time cycle by cycle.
 */
#include "tb/unit/counters/pmc_bench.h"

/* A counter takes a cycle's events in the next, and requests a PMI in the one after. */
#define PMI_DELAY 2

static const uint64_t modes[] = { USR, OS, USR | OS };
static const uint8_t cpls[] = { CPL_USER, CPL_KERNEL };

static uint64_t mode_of(uint8_t cpl)
{
	return cpl == CPL_KERNEL ? OS : USR;
}

static uint8_t other_cpl(uint8_t cpl)
{
	return cpl == CPL_KERNEL ? CPL_USER : CPL_KERNEL;
}

static struct pmc_bench open_at(uint8_t cpl)
{
	struct pmc_bench bench = pmc_open("profile=alderlake msr.cycles=0");

	pmc_retire(&bench, 1, FLOW_FAR, cpl);
	return bench;
}

static unsigned retire_limit(const struct pmc_bench *bench)
{
	return *bench->cpu->pmu.ports.retire_limit_o;
}

static void expect_pmi_for(struct pmc_bench *bench, uint64_t cycle)
{
	struct device *pmu = &bench->cpu->pmu;
	uint64_t pmis = pmu->pmis_raised;

	device_advance(pmu, cycle + 100);
	assert_int_equal(pmu->pmis_raised, pmis + 1);
	assert_int_equal(pmu->now - 1, cycle + PMI_DELAY);
}

static void expect_retire_limits(struct pmc_bench *bench, uint32_t msr, bool counts)
{
	static const uint64_t distances[] = {
		1, 2, 3, 7, 8, 9, 10, 17, 0x8001, 0x10003, MSR_BIT(47) + 2, MSR_BIT(48)
	};

	for (size_t i = 0; i < COUNT_OF(distances); i++) {
		pmc_write_now(bench, msr, MINUS(distances[i]));
		assert_int_equal(retire_limit(bench),
				 counts ? min_u64(distances[i], RETIRE_WIDTH) : RETIRE_WIDTH);
	}
}

/* A branch ends its group anyway, and the others overflow on a cycle, not on an instruction. */
static void only_instructions_of_the_present_mode_limit_a_group(void **state)
{
	static const uint64_t others[] = { 0, BRANCHES | USR | OS, CYCLES | USR | OS,
					   INSTRUCTIONS | CMASK(1) | USR | OS };

	(void)state;
	for (size_t c = 0; c < COUNT_OF(cpls); c++) {
		struct pmc_bench bench = open_at(cpls[c]);

		assert_int_equal(retire_limit(&bench), RETIRE_WIDTH);
		for (size_t o = 0; o < COUNT_OF(others); o++) {
			pmc_count(&bench, 0, others[o], 0);
			expect_retire_limits(&bench, MSR_A_PMC0, false);
			pmc_write(&bench, MSR_A_PMC0, (others[o] & 0xff) == CYCLES ? 0 : MINUS(1));
			for (size_t m = 0; m < COUNT_OF(modes); m++) {
				pmc_count(&bench, 1, INSTRUCTIONS | modes[m], 0);
				expect_retire_limits(&bench, MSR_A_PMC0 + 1,
						     modes[m] & mode_of(cpls[c]));
			}
		}
		pmc_write(&bench, MSR_PERF_GLOBAL_CTRL, 1);
		expect_retire_limits(&bench, MSR_A_PMC0 + 1, false);
		pmc_close(&bench);
	}
}

static void the_counter_nearest_to_an_overflow_limits_a_group(void **state)
{
	(void)state;
	for (size_t c = 0; c < COUNT_OF(cpls); c++) {
		struct pmc_bench bench = open_at(cpls[c]);

		for (unsigned n = 0; n < 8; n++)
			pmc_count(&bench, n, INSTRUCTIONS | USR | OS, MINUS(6));
		pmc_write(&bench, MSR_FIXED_CTR0, MINUS(6));
		pmc_write(&bench, MSR_FIXED_CTR_CTRL, 3);
		pmc_write(&bench, MSR_PERF_GLOBAL_CTRL, FIXED(0) | 0xff);
		for (unsigned n = 0; n <= 8; n++) {
			uint32_t msr = n < 8 ? MSR_A_PMC0 + n : MSR_FIXED_CTR0;

			pmc_write_now(&bench, msr, MINUS(5));
			assert_int_equal(retire_limit(&bench), 5);
			pmc_write_now(&bench, msr, MINUS(7));
			assert_int_equal(retire_limit(&bench), n < 8 ? 6 : 7);
		}
		pmc_close(&bench);
	}
}

static void the_retire_limit_counts_down_through_both_modes(void **state)
{
	struct pmc_bench bench = open_at(CPL_USER);
	struct random random = random_stream(1, "groups", 0);
	struct device *pmu = &bench.cpu->pmu;

	(void)state;
	for (uint64_t distance = 1; distance <= 100; distance++) {
		uint64_t width = 1 + distance % RETIRE_WIDTH;

		pmc_count(&bench, 0, INSTRUCTIONS | USR | OS | INT, MINUS(distance));
		for (uint64_t left = distance, count; left; left -= count) {
			assert_int_equal(retire_limit(&bench), min_u64(left, RETIRE_WIDTH));
			count = min_u64(left, 1 + random_below(&random, width));
			pmc_retire(&bench, (unsigned)count, FLOW_FAR,
				   cpls[random_below(&random, 2)]);
		}
		assert_int_equal(retire_limit(&bench), 0);
		expect_pmi_for(&bench, pmu->now - 1);
		assert_int_equal(retire_limit(&bench), RETIRE_WIDTH);
	}
	pmc_close(&bench);
}

/* An overflow may interrupt, or arm PEBS, whose threshold and INT bit each interrupt. */
static void the_retire_limit_is_zero_until_the_last_pmi_is_out(void **state)
{
	(void)state;
	for (unsigned i = 0; i < 8; i++) {
		bool interrupts = i & 1, pebs = i & 2, threshold = i & 4;
		struct pmc_bench bench = open_at(CPL_USER);
		struct device *pmu = &bench.cpu->pmu;

		pmc_debug_store(&bench, KIB);
		pmc_poke(&bench, DS_THRESHOLD, PEBS_BUFFER + (threshold ? 0 : KIB));
		pmc_write(&bench, MSR_PEBS_ENABLE, pebs);
		pmc_count(&bench, 0, INSTRUCTIONS | USR | (interrupts ? INT : 0), MINUS(3));
		pmc_retire(&bench, 3, FLOW_NONE, CPL_USER);
		for (unsigned cycle = 0; pebs && cycle < 4; cycle++) {
			assert_int_equal(retire_limit(&bench), 1);
			pmc_wait_until(&bench, pmu->now + 1);
		}
		if (pebs)
			pmc_retire(&bench, 1, FLOW_NONE, CPL_USER);
		else
			assert_int_equal(!retire_limit(&bench), interrupts);
		for (uint64_t end = pmu->now + 1000; !retire_limit(&bench);) {
			assert_true(pmu->now < end);
			pmc_wait_until(&bench, pmu->now + 1);
		}
		assert_int_equal(pmu->pmis_raised, interrupts + (pebs && threshold));
		pmc_close(&bench);
	}
}

static void expect_idle_limits(struct pmc_bench *bench, uint32_t msr, bool counts)
{
	static const uint64_t distances[] = { MSR_BIT(46), 0x10003, 40, 6, 5, 4 };
	struct device *pmu = &bench->cpu->pmu;

	for (size_t i = 0; i < COUNT_OF(distances); i++) {
		uint64_t overflow = pmc_write_now(bench, msr, MINUS(distances[i])) + distances[i];

		if (!counts) {
			assert_true(*pmu->ports.idle_limit_o > MSR_BIT(46));
			continue;
		}
		assert_in_range(pmu->now + *pmu->ports.idle_limit_o, overflow - 1, overflow);
		if (distances[i] < 100)
			expect_pmi_for(bench, overflow);
	}
}

static void idle_cycles_are_skipped_up_to_the_next_overflow(void **state)
{
	static const struct {
		uint64_t select;
		bool counts_idle_cycles;
	} events[] = {
		{ CYCLES, true },
		{ REF_CYCLES, true },
		{ CYCLES | CMASK(1), true },
		{ INSTRUCTIONS | CMASK(1) | INV, true },
		{ CYCLES | CMASK(2), false },
		{ INSTRUCTIONS | CMASK(1), false },
		{ CYCLES | EDGE, false },
		{ INSTRUCTIONS, false },
		{ BRANCHES, false },
	};

	(void)state;
	for (size_t c = 0; c < COUNT_OF(cpls); c++) {
		struct pmc_bench bench = open_at(cpls[c]);

		for (unsigned i = 0; i < COUNT_OF(events) * COUNT_OF(modes); i++) {
			uint64_t mode = modes[i / COUNT_OF(events)];
			size_t e = i % COUNT_OF(events);

			pmc_count(&bench, i % 8, events[e].select | mode | INT, 0);
			expect_idle_limits(&bench, MSR_A_PMC0 + i % 8,
					   events[e].counts_idle_cycles && mode & mode_of(cpls[c]));
			pmc_write(&bench, MSR_PERF_GLOBAL_CTRL, 0);
			expect_idle_limits(&bench, MSR_A_PMC0 + i % 8, false);
		}
		pmc_close(&bench);
	}
}

static void cycles_of_both_modes_lead_to_the_same_overflow(void **state)
{
	const uint64_t distance = 40;
	struct pmc_bench bench = open_at(CPL_USER);
	struct device *pmu = &bench.cpu->pmu;

	(void)state;
	pmc_count(&bench, 0, CYCLES | USR | OS | INT, 0);
	for (uint64_t change = 3; change <= distance; change++) {
		for (size_t c = 0; c < COUNT_OF(cpls); c++) {
			uint64_t began = pmc_write_now(&bench, MSR_A_PMC0, MINUS(distance));

			pmc_wait_until(&bench, began + change);
			pmc_retire(&bench, 1, FLOW_FAR, other_cpl(pmu->cpl));
			expect_pmi_for(&bench, began + distance);
		}
	}
	pmc_close(&bench);
}

/* Under a threshold or with a freeze in prospect, the counters take each cycle that is run. */
static void skipped_cycles_count_as_if_they_had_been_run(void **state)
{
	enum {
		IN_USER = 30,
		IN_KERNEL = 70,
		HALTED = 20
	};
	static const struct {
		uint64_t select, count;
	} counters[] = {
		{ CYCLES | USR, IN_USER + 1 },
		/* The two writes add three cycles. */
		{ CYCLES | OS, IN_KERNEL + 1 + 3 },
		{ CYCLES | USR | OS, IN_USER + IN_KERNEL + 2 + 3 },
		{ INSTRUCTIONS | USR | OS, 4 },
		{ INSTRUCTIONS | USR | CMASK(1) | INV, IN_USER },
		{ INSTRUCTIONS | OS | CMASK(1) | INV, IN_KERNEL + 3 },
		{ INSTRUCTIONS | USR | OS | CMASK(1), 2 },
		/* On entry, and again after the halt. */
		{ CYCLES | USR | EDGE, 2 },
	};

	(void)state;
	for (unsigned i = 0; i < 4; i++) {
		unsigned used = i & 1 ? 8 : 4;
		struct pmc_bench bench = open_at(CPL_KERNEL);
		struct device *pmu = &bench.cpu->pmu;

		pmc_write(&bench, MSR_DEBUGCTL, i & 2 ? FREEZE_COUNTERS : 0);
		pmc_write(&bench, MSR_PERF_GLOBAL_CTRL, 0);
		for (unsigned n = 0; n < used; n++)
			pmc_write(&bench, MSR_PERFEVTSEL0 + n, counters[n].select | EN);
		pmc_write_now(&bench, MSR_PERF_GLOBAL_CTRL, 0xff);
		for (unsigned visit = 0; visit < 2; visit++) {
			uint64_t end = pmu->now + (visit ? IN_USER : IN_KERNEL) + HALTED;

			pmc_wait_until(&bench, pmu->now + 10);
			device_set_halted(pmu, true);
			pmc_wait_until(&bench, pmu->now + HALTED - 1);
			device_set_halted(pmu, false);
			pmc_wait_until(&bench, end);
			pmc_retire(&bench, 2, FLOW_FAR, other_cpl(pmu->cpl));
		}
		pmc_write_now(&bench, MSR_PERF_GLOBAL_CTRL, 0);
		for (unsigned n = 0; n < used; n++)
			assert_int_equal(pmc_read(&bench, MSR_PMC0 + n), counters[n].count);
		pmc_close(&bench);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_instructions_of_the_present_mode_limit_a_group),
		cmocka_unit_test(the_counter_nearest_to_an_overflow_limits_a_group),
		cmocka_unit_test(the_retire_limit_counts_down_through_both_modes),
		cmocka_unit_test(the_retire_limit_is_zero_until_the_last_pmi_is_out),
		cmocka_unit_test(idle_cycles_are_skipped_up_to_the_next_overflow),
		cmocka_unit_test(cycles_of_both_modes_lead_to_the_same_overflow),
		cmocka_unit_test(skipped_cycles_count_as_if_they_had_been_run),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
