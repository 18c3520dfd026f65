/* What the counters count, and what an overflow does. */
#include "tb/unit/counters/pmc_bench.h"

static void a_counter_needs_every_one_of_its_enables(void **state)
{
	struct pmc_bench bench = pmc_open("profile=alderlake");
	static const uint64_t selects[] = {
		EN | USR, EN | OS, USR | OS, EN, EN | USR | OS, EN | USR
	};
	/* The IRETQ out of the kernel stub is the one instruction at CPL 0. */
	static const uint64_t counts[] = { 100, 1, 0, 0, 101, 0 };

	(void)state;
	for (unsigned n = 0; n < COUNT_OF(selects); n++)
		pmc_write(&bench, MSR_PERFEVTSEL0 + n, INSTRUCTIONS | selects[n]);
	pmc_write(&bench, MSR_PERF_GLOBAL_CTRL, 0x1f);
	pmc_run(&bench, 100);
	pmc_write(&bench, MSR_PERF_GLOBAL_STATUS_SET, CTR_FRZ);
	pmc_run(&bench, 100);
	for (unsigned n = 0; n < COUNT_OF(selects); n++)
		assert_int_equal(pmc_read(&bench, MSR_PMC0 + n), counts[n]);
	pmc_close(&bench);
}

static void fixed_counters_count_their_own_events(void **state)
{
	struct pmc_bench bench = pmc_open("profile=alderlake");
	uint64_t start, cycles;

	(void)state;
	pmc_write(&bench, MSR_FIXED_CTR0, MINUS(10));
	pmc_write(&bench, MSR_FIXED_CTR_CTRL, 0x313a);
	pmc_write(&bench, MSR_PERF_GLOBAL_CTRL, FIXED(4) - FIXED(0));
	start = bench.cpu->pmu.now;
	pmc_run(&bench, 30);
	cpu_enter_kernel(bench.cpu);
	cpu_spend(bench.cpu, 1000);
	pmc_write(&bench, MSR_PERF_GLOBAL_CTRL, 0);
	cycles = bench.cpu->pmu.now - start;

	assert_int_equal(pmc_read(&bench, MSR_FIXED_CTR0), 20);
	assert_int_equal(pmc_read(&bench, MSR_FIXED_CTR0 + 1), cycles);
	/* Four groups and the interrupt were at CPL 3. */
	assert_int_equal(pmc_read(&bench, MSR_FIXED_CTR0 + 2), cycles - 5);
	assert_int_equal(pmc_read(&bench, MSR_FIXED_CTR0 + 3), 0);
	assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS), FIXED(0));
	assert_int_equal(pmc_pmis(&bench), 1);
	pmc_close(&bench);
}

static void events_are_counted_or_marked_missing(void **state)
{
	static const uint64_t codes[] = { CYCLES, INSTRUCTIONS, REF_CYCLES,  0x4f2e,
					  0x412e, BRANCHES,	MISPREDICTS, 0x01a4 };
	/* Twelve groups, then an interrupt. The predictor is cold: a taken branch and three targets
	 * miss. */
	static const uint64_t counts[] = { 13, 36, 13, 0, 0, 8, 4, 0 };
	struct pmc_bench bench = pmc_open("profile=alderlake");
	uint32_t missing = profile_cpuid(bench.machine->sim.profile, 0xa, 0).ebx;

	(void)state;
	for (unsigned n = 0; n < COUNT_OF(codes); n++)
		pmc_count(&bench, n, codes[n] | USR, 0);
	for (enum flow flow = FLOW_NONE; flow < FLOW_MOV_CR3; flow++)
		pmc_group(&bench, 3, flow);
	cpu_enter_kernel(bench.cpu);
	for (unsigned n = 0; n < COUNT_OF(codes); n++) {
		assert_int_equal(pmc_read(&bench, MSR_PMC0 + n), counts[n]);
		assert_int_equal(missing >> n & 1, !counts[n]);
	}
	pmc_close(&bench);
}

/* The weights make each sum of kinds a number of its own. */
enum {
	NOT_TAKEN = 1,
	TAKEN = 2,
	JUMP = 4,
	CALL = 8,
	JUMP_INDIRECT = 16,
	CALL_INDIRECT = 32,
	RETURN = 64,
	FAR = 128,
};

struct listed_event {
	uint64_t umask, count;
};

/* Retires each kind of branch as often as its weight says, and other groups among them. */
static uint64_t count_the_mix(enum profile_id profile, unsigned counter, uint64_t code)
{
	struct pmc_bench bench = pmc_open_profile(profile);
	uint64_t count;

	pmc_count(&bench, counter, code | USR, 0);
	for (enum flow flow = FLOW_NONE; flow < FLOW_COUNT; flow++)
		for (unsigned n = flow_is_branch(flow) ? 1U << (flow - FLOW_NOT_TAKEN) : 3; n; n--)
			pmc_group(&bench, 2, flow);
	count = pmc_read(&bench, MSR_PMC0 + counter);
	pmc_close(&bench);
	return count;
}

static void expect_listed(enum profile_id profile, const struct listed_event *events, size_t count)
{
	for (unsigned i = 0; i < count; i++)
		assert_int_equal(count_the_mix(profile,
					       i % profile_general_counters(&profiles[profile]),
					       BRANCHES | UMASK(events[i].umask)),
				 events[i].count);
}

static void big_cores_add_a_kind_of_branch_for_each_bit(void **state)
{
	static const struct listed_event shared[] = {
		{ 0x00, 255 }, { 0x02, CALL + CALL_INDIRECT }, { 0x08, RETURN }, { 0x10, NOT_TAKEN },
		{ 0x20, 255 - NOT_TAKEN - FAR }, { 0x40, FAR }, { 0x48, FAR + RETURN },
	}, older[] = { { 0x01, TAKEN + NOT_TAKEN }, { 0x04, 255 }, { 0x80, 0 } },
	newer[] = { { 0x01, TAKEN }, { 0x11, TAKEN + NOT_TAKEN }, { 0x80, JUMP_INDIRECT + CALL_INDIRECT }, { 0x04, 0 } };

	(void)state;
	expect_listed(PROFILE_BROADWELL, shared, COUNT_OF(shared));
	expect_listed(PROFILE_BROADWELL, older, COUNT_OF(older));
	expect_listed(PROFILE_SKYLAKE, shared, COUNT_OF(shared));
	expect_listed(PROFILE_SKYLAKE, older, COUNT_OF(older));
	expect_listed(PROFILE_ALDERLAKE, shared, COUNT_OF(shared));
	expect_listed(PROFILE_ALDERLAKE, newer, COUNT_OF(newer));
}

static void tremont_takes_a_kind_of_branch_away_for_each_bit(void **state)
{
	static const struct listed_event events[] = {
		{ 0x00, 255 },
		{ 0x7e, TAKEN + NOT_TAKEN },
		{ 0xfe, TAKEN },
		{ 0xf9, CALL + CALL_INDIRECT },
		{ 0xfd, CALL },
		{ 0xfb, CALL_INDIRECT },
		{ 0xeb, JUMP_INDIRECT + CALL_INDIRECT },
		{ 0xf7, RETURN },
		{ 0xbf, FAR },
		{ 0xdf, JUMP },
		{ 0xff, 0 },
	};

	(void)state;
	expect_listed(PROFILE_TREMONT, events, COUNT_OF(events));
}

/* No branch is met twice, so the cold predictor misses all but those that fall through. */
static void mispredictions_have_the_same_kinds(void **state)
{
	static const struct {
		enum profile_id profile;
		uint64_t umask, count;
	} events[] = {
		{ PROFILE_SKYLAKE, 0x01, TAKEN },
		{ PROFILE_SKYLAKE, 0x02, CALL_INDIRECT },
		{ PROFILE_BROADWELL, 0x08, RETURN },
		{ PROFILE_BROADWELL, 0x40, 0 },
		{ PROFILE_ALDERLAKE, 0x10, 0 },
		{ PROFILE_ALDERLAKE, 0x80, JUMP_INDIRECT + CALL_INDIRECT },
		{ PROFILE_TREMONT, 0x7e, TAKEN },
		{ PROFILE_TREMONT, 0xfd, 0 },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(events); i++)
		assert_int_equal(
			count_the_mix(events[i].profile, 0, MISPREDICTS | UMASK(events[i].umask)),
			events[i].count);
}

static void the_precise_form_of_instructions_counts_as_the_plain_one(void **state)
{
	(void)state;
	for (enum profile_id profile = 0; profile < PROFILE_COUNT; profile++)
		assert_int_equal(count_the_mix(profile, profile, PREC_DIST), 2 * (255 + 5 * 3));
}

static void the_predictor_learns_a_loop_but_not_noise(void **state)
{
	struct random random = random_stream(1, "branches", 0);
	struct pmc_bench bench = pmc_open("");
	uint64_t learning;

	(void)state;
	pmc_count(&bench, 0, MISPREDICTS | USR, 0);
	for (unsigned i = 0; i < 4000; i++, bench.next = 0)
		pmc_group(&bench, 4, i % 4 ? FLOW_TAKEN : FLOW_NOT_TAKEN);
	learning = pmc_read(&bench, MSR_PMC0);
	assert_in_range(learning, 1, 20);
	for (unsigned i = 0; i < 4000; i++, bench.next = 0)
		pmc_group(&bench, 4, random_below(&random, 2) ? FLOW_TAKEN : FLOW_NOT_TAKEN);
	assert_in_range(pmc_read(&bench, MSR_PMC0) - learning, 1800, 2200);
	pmc_close(&bench);
}

static void cmask_inv_and_edge_shape_the_count(void **state)
{
	/* The interrupt that ends the run adds a cycle with none. */
	static const unsigned groups[] = { 1, 4, 5, 2, 8, 3, 3, 4 };
	static const struct {
		uint64_t select, count;
	} cases[] = {
		{ 0, 30 },
		{ INV, 30 },
		{ CMASK(4), 4 },
		{ CMASK(4) | INV, 5 },
		{ CMASK(4) | EDGE, 3 },
		{ CMASK(4) | INV | EDGE, 4 },
		{ CMASK(9), 0 },
		{ EDGE, 1 },
	};
	struct pmc_bench bench = pmc_open("profile=alderlake");

	(void)state;
	for (unsigned n = 0; n < COUNT_OF(cases); n++)
		pmc_count(&bench, n, INSTRUCTIONS | USR | cases[n].select, 0);
	for (size_t i = 0; i < COUNT_OF(groups); i++)
		pmc_group(&bench, groups[i], FLOW_NONE);
	cpu_enter_kernel(bench.cpu);
	for (unsigned n = 0; n < COUNT_OF(cases); n++)
		assert_int_equal(pmc_read(&bench, MSR_PMC0 + n), cases[n].count);
	pmc_close(&bench);
}

static void minus_n_overflows_on_the_nth_event(void **state)
{
	struct pmc_bench bench = pmc_open("");

	(void)state;
	pmc_count(&bench, 0, INSTRUCTIONS | USR | INT, MINUS(20));
	pmc_count(&bench, 1, INSTRUCTIONS | USR | INT, MINUS(20));
	pmc_count(&bench, 2, INSTRUCTIONS | USR, MINUS(25));
	pmc_run(&bench, 19);
	assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS), 0);
	pmc_run(&bench, 1);
	assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS), 3);
	pmc_run(&bench, 8);
	assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS), 7);
	assert_int_equal(pmc_read(&bench, MSR_PMC0), 8);
	assert_int_equal(pmc_pmis(&bench), 1);
	pmc_write(&bench, MSR_PERF_GLOBAL_STATUS_RESET, 2);
	assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS), 5);
	pmc_close(&bench);
}

static void taking_a_pmi_masks_the_lvt_until_software_clears_it(void **state)
{
	struct pmc_bench bench = pmc_open("");

	(void)state;
	assert_int_equal(pmc_read(&bench, MSR_X2APIC_LVT_PMI), 0x10000);
	for (uint64_t round = 1; round <= 2; round++) {
		pmc_write(&bench, MSR_X2APIC_LVT_PMI, LVT_NMI);
		for (int overflow = 0; overflow < 2; overflow++) {
			pmc_count(&bench, 0, INSTRUCTIONS | USR | INT, MINUS(1));
			pmc_run(&bench, 800);
		}
		assert_int_equal(bench.cpu->counts.pmis, round);
		assert_int_equal(pmc_read(&bench, MSR_X2APIC_LVT_PMI), LVT_NMI | LVT_MASKED);
	}
	pmc_close(&bench);
}

static void overflow_a_counter(struct pmc_bench *bench)
{
	pmc_count(bench, 1, INSTRUCTIONS | USR | INT, MINUS(16));
}

static void reach_the_pebs_threshold(struct pmc_bench *bench)
{
	pmc_debug_store(bench, KIB);
	pmc_poke(bench, DS_THRESHOLD, PEBS_BUFFER);
	pmc_pebs(bench, 1, INSTRUCTIONS, 16);
}

static void a_pmi_freezes_in_the_style_of_the_version(void **state)
{
	void (*const causes[])(struct pmc_bench *) = { overflow_a_counter,
						       reach_the_pebs_threshold };

	(void)state;
	for (unsigned i = 0; i < 2 * COUNT_OF(causes); i++) {
		bool legacy = i % 2;
		struct pmc_bench bench = pmc_open(legacy ? "profile=broadwell" : "profile=skylake");

		pmc_write(&bench, MSR_DEBUGCTL, FREEZE_COUNTERS | FREEZE_LBRS | 1);
		pmc_count(&bench, 0, INSTRUCTIONS | USR, MINUS(1));
		causes[i / 2](&bench);
		pmc_run(&bench, 80);
		assert_int_equal(pmc_read(&bench, MSR_PMC0), 15);
		assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_CTRL), legacy ? 0 : 0xf);
		assert_int_equal(pmc_read(&bench, MSR_DEBUGCTL) & 1, !legacy);
		assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS) & (CTR_FRZ | LBR_FRZ),
				 legacy ? 0 : CTR_FRZ | LBR_FRZ);
		pmc_write(&bench, legacy ? MSR_PERF_GLOBAL_CTRL : MSR_PERF_GLOBAL_STATUS_RESET,
			  legacy ? 3 : CTR_FRZ);
		pmc_run(&bench, 5);
		assert_int_equal(pmc_read(&bench, MSR_PMC0), 20);
		pmc_close(&bench);
	}
}

static void a_topa_pmi_freezes_too(void **state)
{
	static const uint8_t bytes[4 * KIB];
	struct pmc_bench bench = pmc_open("source=raw");

	(void)state;
	pmc_poke(&bench, 0x1000, 0x10000 | ENTRY_INT | ENTRY_STOP);
	pmc_write(&bench, MSR_RTIT_OUTPUT_BASE, 0x1000);
	pmc_write(&bench, MSR_RTIT_CTL, CTL_TOPA | CTL_TRACE_EN);
	pmc_write(&bench, MSR_DEBUGCTL, FREEZE_COUNTERS);
	assert_int_equal(cpu_feed(bench.cpu, bytes, sizeof(bytes), NEVER), sizeof(bytes));
	assert_int_equal(pmc_pmis(&bench), 1);
	assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS),
			 GLOBAL_STATUS_TOPA_PMI | CTR_FRZ);
	pmc_close(&bench);
}

static void cycles_pause_while_halted_and_a_fault_is_no_instruction(void **state)
{
	struct pmc_bench bench = pmc_open("");
	uint64_t start, awake;

	(void)state;
	pmc_write(&bench, MSR_PERF_GLOBAL_CTRL, 0);
	pmc_count(&bench, 1, INSTRUCTIONS | USR, 0);
	pmc_count(&bench, 0, CYCLES | USR | OS, 0);
	start = bench.cpu->pmu.now;
	pmc_group(&bench, 0, FLOW_EVENT);
	cpu_halt(bench.cpu, bench.cpu->pmu.now + GIB + 1);
	pmc_write(&bench, MSR_PERF_GLOBAL_CTRL, 0);
	awake = bench.cpu->pmu.now - start - GIB;
	assert_int_equal(pmc_read(&bench, MSR_PMC0), awake);
	assert_int_equal(pmc_read(&bench, MSR_PMC0 + 1), 0);
	pmc_close(&bench);
}

/* When the PMI of a counter that starts at -@distance is taken, if time passes by @stride. */
static uint64_t pmi_delay(uint64_t select, uint64_t distance, uint64_t stride)
{
	struct pmc_bench bench = pmc_open("");
	uint64_t start, delay;

	pmc_write(&bench, MSR_X2APIC_LVT_PMI, LVT_NMI);
	pmc_count(&bench, 3, select | OS | INT, MINUS(distance));
	start = bench.cpu->pmu.now;
	while (!bench.cpu->counts.pmis)
		cpu_wait(bench.cpu, bench.cpu->pmu.now + stride);
	delay = bench.cpu->pmu.now - start;
	pmc_close(&bench);
	return delay;
}

/* Running each cycle of the last wait would take years. */
static void leaving_idle_cycles_out_moves_no_overflow(void **state)
{
	static const uint64_t selects[] = { CYCLES, INSTRUCTIONS | CMASK(1) | INV };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(selects); i++) {
		uint64_t cycle_by_cycle = pmi_delay(selects[i], 100, 1);

		for (uint64_t stride = 2; stride < 120; stride += 7)
			assert_int_equal(pmi_delay(selects[i], 100, stride), cycle_by_cycle);
		assert_int_equal(pmi_delay(selects[i], MINUS(1), MSR_BIT(50)),
				 cycle_by_cycle + MINUS(101));
	}
}

/* Runs seeded work, and sums up when each PMI was requested and what the counters came to. */
static uint64_t fingerprint(uint64_t seed, bool batched)
{
	static const uint64_t events[] = { CYCLES, INSTRUCTIONS, BRANCHES, MISPREDICTS };
	struct random random = random_stream(seed, "batches", 0);
	struct pmc_bench bench = pmc_open("profile=alderlake pmi.skid=0");
	uint64_t sum = 0;

	pmc_debug_store(&bench, GIB);
	pmc_pebs(&bench, 4, events[seed % 4], 300 + random_below(&random, 3000));
	/* A threshold makes the counters take each cycle by itself. */
	pmc_count(&bench, 5, batched ? 0 : INSTRUCTIONS | USR | CMASK(9), 0);
	for (unsigned n = 0; n < 4; n++)
		pmc_count(&bench, n, events[n] | INT | USR | (seed >> n & 1 ? OS : 0),
			  MINUS(1 + random_below(&random, n == 1 ? 90000 : 4000)));
	for (unsigned i = 0; i < 20000; i++) {
		pmc_group(&bench, 1 + (unsigned)random_below(&random, 8),
			  (enum flow)random_below(&random, 3));
		if (!random_below(&random, 900)) {
			cpu_enter_kernel(bench.cpu);
			cpu_spend(bench.cpu, random_below(&random, 500));
		}
		sum = sum * 31 + bench.cpu->counts.pmis_masked + bench.cpu->pmu.now;
	}
	assert_true(pmc_pmis(&bench) >= 3);
	for (uint64_t at = pmc_recorded(&bench); at; at -= 8)
		sum = sum * 31 + pmc_peek(&bench, PEBS_BUFFER + at - 8);
	for (unsigned n = 0; n < 5; n++)
		sum = sum * 31 + pmc_read(&bench, MSR_PMC0 + n);
	pmc_close(&bench);
	return sum;
}

static void gathering_events_into_batches_moves_nothing(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 16; seed++)
		assert_int_equal(fingerprint(seed, true), fingerprint(seed, false));
}

/* It would never end if the few cycles to the overflow limited each skip. */
static void a_halt_is_skipped_whole_however_near_an_overflow_is(void **state)
{
	struct pmc_bench bench = pmc_open("");

	(void)state;
	pmc_count(&bench, 0, CYCLES | USR | OS | INT, MINUS(100));
	cpu_halt(bench.cpu, bench.cpu->pmu.now + 1024 * GIB);
	pmc_write(&bench, MSR_PERF_GLOBAL_CTRL, 0);
	assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS), 0);
	pmc_close(&bench);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_counter_needs_every_one_of_its_enables),
		cmocka_unit_test(fixed_counters_count_their_own_events),
		cmocka_unit_test(events_are_counted_or_marked_missing),
		cmocka_unit_test(big_cores_add_a_kind_of_branch_for_each_bit),
		cmocka_unit_test(tremont_takes_a_kind_of_branch_away_for_each_bit),
		cmocka_unit_test(mispredictions_have_the_same_kinds),
		cmocka_unit_test(the_precise_form_of_instructions_counts_as_the_plain_one),
		cmocka_unit_test(the_predictor_learns_a_loop_but_not_noise),
		cmocka_unit_test(cmask_inv_and_edge_shape_the_count),
		cmocka_unit_test(minus_n_overflows_on_the_nth_event),
		cmocka_unit_test(taking_a_pmi_masks_the_lvt_until_software_clears_it),
		cmocka_unit_test(a_pmi_freezes_in_the_style_of_the_version),
		cmocka_unit_test(a_topa_pmi_freezes_too),
		cmocka_unit_test(cycles_pause_while_halted_and_a_fault_is_no_instruction),
		cmocka_unit_test(leaving_idle_cycles_out_moves_no_overflow),
		cmocka_unit_test(gathering_events_into_batches_moves_nothing),
		cmocka_unit_test(a_halt_is_skipped_whole_however_near_an_overflow_is),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
