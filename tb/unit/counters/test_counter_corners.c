/* The counters meeting the trace, or software, in the same few cycles; and long, quiet counts. */
#include "tb/unit/counters/pmc_bench.h"

#define TABLE	     UINT64_C(0x300000000)
#define REGION	     UINT64_C(0x400000000)
#define RECORD_BYTES 32

static void start_trace(struct pmc_bench *bench, uint64_t bytes_to_int)
{
	pmc_poke(bench, TABLE, REGION | ENTRY_INT);
	pmc_poke(bench, TABLE + 8, (REGION + PAGE_BYTES) | ENTRY_STOP);
	pmc_write(bench, MSR_RTIT_OUTPUT_BASE, TABLE);
	pmc_write(bench, MSR_RTIT_OUTPUT_MASK_PTRS, (PAGE_BYTES - bytes_to_int) << 32);
	pmc_write(bench, MSR_RTIT_CTL, CTL_TRACE_EN | CTL_TOPA | CTL_USER | CTL_BRANCH_EN);
}

static void records_trace_and_both_interrupts_survive_sharing_the_bus(void **state)
{
	(void)state;
	for (uint64_t round = 0; round < 16; round++) {
		struct pmc_bench bench = pmc_open("profile=tremont topa.prefetch=0");

		pmc_debug_store(&bench, MIB);
		start_trace(&bench, 48 + round * 16);
		pmc_pebs(&bench, 0, INSTRUCTIONS, 40);
		pmc_count(&bench, 1, INSTRUCTIONS | USR | INT, MINUS(round % 2 ? 2 : 119));
		device_stall_memory(&bench.cpu->pmu, 60);
		while (bench.next < 120) {
			pmc_group(&bench, 1, FLOW_JUMP_INDIRECT);
			if (bench.next % 40 == 10)
				device_stall_memory(&bench.cpu->pmu, 60);
		}
		assert_int_equal(pmc_recorded(&bench), 3 * RECORD_BYTES);
		for (uint64_t n = 0; n < 3; n++)
			assert_int_equal(pmc_peek(&bench, PEBS_BUFFER + n * RECORD_BYTES + 8),
					 pmc_ip(40 * n + 39));
		assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS),
				 GLOBAL_STATUS_TOPA_PMI | 2);
		assert_int_equal(pmc_pmis(&bench), 2);
		pmc_close(&bench);
	}
}

static void an_overflow_during_a_flush_interrupts(void **state)
{
	struct pmc_bench bench = pmc_open("");

	(void)state;
	start_trace(&bench, PAGE_BYTES);
	device_stall_memory(&bench.cpu->pmu, 2000);
	pmc_group(&bench, 1, FLOW_JUMP_INDIRECT);
	pmc_count(&bench, 0, CYCLES | USR | OS | INT, MINUS(1000));
	assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS), 0);
	pmc_write(&bench, MSR_RTIT_CTL, 0);
	assert_int_equal(pmc_pmis(&bench), 1);
	pmc_close(&bench);
}

/* A read in the place of the clearing write tells which came first. */
static void clearing_a_flag_loses_no_overflow_of_that_cycle_or_later(void **state)
{
	struct pmc_bench bench = pmc_open("");
	unsigned ties = 0;

	(void)state;
	pmc_count(&bench, 0, CYCLES | USR | OS, 0);
	for (uint64_t cycles = 1; cycles < 50; cycles++) {
		uint64_t value;

		pmc_write(&bench, MSR_A_PMC0, MINUS(cycles));
		value = pmc_read(&bench, MSR_A_PMC0);
		ties += !value;
		pmc_write(&bench, MSR_A_PMC0, MINUS(cycles));
		pmc_write(&bench, MSR_PERF_GLOBAL_STATUS_RESET, 1);
		cpu_spend(bench.cpu, 50);
		assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS),
				 !value || value >= MINUS(cycles));
	}
	assert_int_equal(ties, 1);
	pmc_close(&bench);
}

static void a_wait_of_any_length_in_user_mode_is_counted_in_full(void **state)
{
	struct pmc_bench bench = pmc_open("msr.cycles=0");

	(void)state;
	pmc_group(&bench, 1, FLOW_NONE);
	pmc_count(&bench, 0, CYCLES | USR, 0);
	for (unsigned bit = 0; bit < 48; bit++) {
		uint64_t before = pmc_read(&bench, MSR_A_PMC0), began = bench.cpu->pmu.now;

		cpu_spend(bench.cpu, MSR_BIT(bit));
		began = bench.cpu->pmu.now - began;
		assert_in_range((pmc_read(&bench, MSR_A_PMC0) - before) & MINUS(1), began,
				began + 8);
	}
	pmc_close(&bench);
}

static void a_long_run_of_branches_is_counted_in_full_in_either_mode(void **state)
{
	static const uint64_t events[] = { INSTRUCTIONS, BRANCHES, MISPREDICTS };
	struct pmc_bench bench = pmc_open("");
	struct random random = random_stream(1, "targets", 0);

	(void)state;
	pmc_group(&bench, 1, FLOW_NONE); /* leaves the kernel, with an IRETQ that would count */
	for (unsigned n = 0; n < COUNT_OF(events); n++)
		pmc_count(&bench, n, events[n] | USR | OS, 0);
	for (uint64_t run = 0, total = 0; run < 8; run++) {
		const struct core_events *retired = bench.cpu->retired;
		uint8_t cpl = run % 2 ? CPL_USER : CPL_KERNEL;

		for (uint64_t end = total + 1000 + random_below(&random, 20000); total < end;
		     total++) {
			struct retire_group group = {
				.ip = bench.cpu->pmu.ip,
				.next_ip = random_below(&random, MSR_BIT(40)),
				.lengths = 1,
				.count = 1,
				.flow = cpl == bench.cpu->pmu.cpl ? FLOW_JUMP_INDIRECT : FLOW_FAR,
				.cpl = bench.cpu->pmu.cpl,
				.next_cpl = cpl,
			};

			assert_int_equal(cpu_run(bench.cpu, &group, 1, NEVER), 1);
		}
		assert_int_equal(pmc_read(&bench, MSR_A_PMC0), total);
		assert_int_equal(pmc_read(&bench, MSR_A_PMC0 + 1), total);
		assert_int_equal(pmc_read(&bench, MSR_A_PMC0 + 2),
				 retired[0].groups[true][FLOW_JUMP_INDIRECT] +
					 retired[1].groups[true][FLOW_JUMP_INDIRECT]);
	}
	pmc_close(&bench);
}

static void each_fixed_counter_overflows_into_its_own_flag(void **state)
{
	(void)state;
	for (unsigned n = 0; n < 3; n++) {
		struct pmc_bench bench = pmc_open("");

		pmc_write(&bench, MSR_FIXED_CTR0 + n, MINUS(5));
		pmc_write(&bench, MSR_FIXED_CTR_CTRL, 0x222 | UINT64_C(8) << 4 * n);
		pmc_write(&bench, MSR_PERF_GLOBAL_CTRL, FIXED(3) - FIXED(0));
		pmc_run(&bench, 80);
		assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS), FIXED(n));
		assert_int_equal(pmc_pmis(&bench), 1);
		pmc_close(&bench);
	}
}

static void each_counter_has_a_reload_register_of_its_own(void **state)
{
	static const uint32_t msrs[] = { MSR_RELOAD_PMC0,	   MSR_RELOAD_PMC0 + 1,
					 MSR_RELOAD_PMC0 + 2,	   MSR_RELOAD_PMC0 + 3,
					 MSR_RELOAD_FIXED_CTR0,	   MSR_RELOAD_FIXED_CTR0 + 1,
					 MSR_RELOAD_FIXED_CTR0 + 2 };
	struct pmc_bench bench = pmc_open("profile=tremont");

	(void)state;
	for (size_t i = 0; i < COUNT_OF(msrs); i++) {
		assert_int_equal(pmc_read(&bench, msrs[i]), 0);
		pmc_write(&bench, msrs[i], MINUS(i + 1));
	}
	for (size_t i = 0; i < COUNT_OF(msrs); i++)
		assert_int_equal(pmc_read(&bench, msrs[i]), MINUS(i + 1));
	pmc_close(&bench);
}

/* PMC-14 */
static void edge_without_a_threshold_counts_the_starts_of_bursts(void **state)
{
	static const enum flow flows[] = { FLOW_NONE, FLOW_NOT_TAKEN, FLOW_NOT_TAKEN, FLOW_NONE,
					   FLOW_NOT_TAKEN };
	struct pmc_bench bench = pmc_open("");

	(void)state;
	pmc_count(&bench, 0, BRANCHES | USR | EDGE, 0);
	for (size_t i = 0; i < COUNT_OF(flows); i++)
		pmc_group(&bench, 1, flows[i]);
	cpu_enter_kernel(bench.cpu);
	assert_int_equal(pmc_read(&bench, MSR_PMC0), 2);
	pmc_close(&bench);
}

/* Every other counter selects another kind, so that a carry into a neighbour would show. */
static void a_long_run_of_branches_is_counted_exactly_on_each_counter(void **state)
{
	const uint64_t branches = 70001;
	struct pmc_bench bench = pmc_open("profile=alderlake");

	(void)state;
	for (unsigned even = 0; even < 2; even++) {
		for (unsigned n = 0; n < 8; n++)
			pmc_count(&bench, n, BRANCHES | UMASK(n % 2 == even ? 0x01 : 0x10) | USR,
				  n);
		for (uint64_t n = 0; n < branches; n++)
			pmc_group(&bench, 1, FLOW_NOT_TAKEN);
		for (unsigned n = 0; n < 8; n++)
			assert_int_equal(pmc_read(&bench, MSR_PMC0 + n),
					 n + (n % 2 == even ? 0 : branches));
	}
	pmc_close(&bench);
}

/* PMC-20, PMC-26. Each code follows one that counts, and differs from it in a bit. */
static void a_code_that_names_no_event_counts_nothing(void **state)
{
	static const uint64_t known[] = { CYCLES,    REF_CYCLES, INSTRUCTIONS,
					  PREC_DIST, BRANCHES,	 MISPREDICTS };
	struct pmc_bench bench = pmc_open("msr.cycles=0");

	(void)state;
	for (unsigned i = 0; i < 16 * COUNT_OF(known); i++) {
		uint64_t code = known[i / 16] ^ MSR_BIT(i % 16);
		bool is_known = (code & 0xff) == BRANCHES || (code & 0xff) == MISPREDICTS;

		for (size_t n = 0; n < COUNT_OF(known); n++)
			is_known |= code == known[n];
		if (is_known)
			continue;
		pmc_write(&bench, MSR_PERFEVTSEL0, known[i / 16] | USR | OS);
		pmc_count(&bench, 0, code | USR | OS, 0);
		pmc_group(&bench, 3, FLOW_RETURN);
		assert_int_equal(pmc_read(&bench, MSR_PMC0), 0);
	}
	pmc_close(&bench);
}

/* PMC-17, PMC-18 */
static void each_freeze_needs_its_own_bit(void **state)
{
	(void)state;
	for (unsigned i = 0; i < 8; i++) {
		bool lbrs = i & 1, counters = i & 2, legacy = i & 4;
		uint64_t freezes = (lbrs ? FREEZE_LBRS : 0) | (counters ? FREEZE_COUNTERS : 0);
		uint64_t flags = (lbrs ? LBR_FRZ : 0) | (counters ? CTR_FRZ : 0);
		struct pmc_bench bench = pmc_open(legacy ? "profile=broadwell" : "profile=skylake");

		pmc_write(&bench, MSR_DEBUGCTL, freezes | DEBUGCTL_LBR);
		pmc_count(&bench, 0, INSTRUCTIONS | USR | INT, MINUS(8));
		pmc_run(&bench, 40);
		assert_int_equal(pmc_read(&bench, MSR_PMC0), counters ? 0 : 32);
		assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_CTRL),
				 legacy && counters ? 0 : 0xf);
		assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS),
				 1 | (legacy ? 0 : flags));
		assert_int_equal(pmc_read(&bench, MSR_DEBUGCTL),
				 freezes | (legacy && lbrs ? 0 : DEBUGCTL_LBR));
		pmc_close(&bench);
	}
}

/* As with an overflow, the last events to count are those of two cycles before the request. */
static void a_freeze_by_the_trace_loses_no_earlier_event(void **state)
{
	struct pmc_bench bench = pmc_open("");
	struct device *pmu = &bench.cpu->pmu;
	uint64_t groups = 0;

	(void)state;
	start_trace(&bench, 128);
	pmc_group(&bench, 1, FLOW_NONE);
	pmc_write(&bench, MSR_DEBUGCTL, FREEZE_COUNTERS);
	pmc_count(&bench, 0, INSTRUCTIONS | USR, 0);
	for (; !*pmu->ports.pmi_o; groups++) {
		assert_true(groups < 1000);
		pmc_retire(&bench, 3, FLOW_JUMP_INDIRECT, CPL_USER);
	}
	assert_int_equal(pmc_read(&bench, MSR_PMC0), 3 * (groups - 1));
	pmc_close(&bench);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_trace_and_both_interrupts_survive_sharing_the_bus),
		cmocka_unit_test(an_overflow_during_a_flush_interrupts),
		cmocka_unit_test(clearing_a_flag_loses_no_overflow_of_that_cycle_or_later),
		cmocka_unit_test(a_wait_of_any_length_in_user_mode_is_counted_in_full),
		cmocka_unit_test(a_long_run_of_branches_is_counted_in_full_in_either_mode),
		cmocka_unit_test(each_fixed_counter_overflows_into_its_own_flag),
		cmocka_unit_test(each_counter_has_a_reload_register_of_its_own),
		cmocka_unit_test(edge_without_a_threshold_counts_the_starts_of_bursts),
		cmocka_unit_test(a_long_run_of_branches_is_counted_exactly_on_each_counter),
		cmocka_unit_test(a_code_that_names_no_event_counts_nothing),
		cmocka_unit_test(each_freeze_needs_its_own_bit),
		cmocka_unit_test(a_freeze_by_the_trace_loses_no_earlier_event),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
