/* PEBS into the Debug Store. */
#include "tb/unit/counters/pmc_bench.h"

/* PEBS-13, PEBS-14 */
static const struct layout {
	uint64_t size, ip, counters;
} layouts[PROFILE_COUNT] = {
	[PROFILE_BROADWELL] = { 192, 0xb0, 0x90 },
	[PROFILE_SKYLAKE] = { 200, 0xb0, 0x90 },
	[PROFILE_TREMONT] = { 32, 0x08, 0x10 },
	[PROFILE_ALDERLAKE] = { 32, 0x08, 0x10 },
};

static struct pmc_bench open_with_store(const char *settings, uint64_t bytes)
{
	struct pmc_bench bench = pmc_open(settings);

	pmc_debug_store(&bench, bytes);
	return bench;
}

static void expect_record(struct pmc_bench *bench, uint64_t index, uint64_t ip, uint64_t counters)
{
	const struct layout *layout = &layouts[bench->machine->sim.settings.profile];
	uint64_t record = PEBS_BUFFER + index * layout->size;

	assert_true(pmc_recorded(bench) > index * layout->size);
	assert_int_equal(pmc_peek(bench, record + layout->ip), ip);
	assert_int_equal(pmc_peek(bench, record + layout->counters), counters);
}

static void each_record_names_the_event_after_the_overflow(void **state)
{
	static const uint64_t periods[] = { 2, 3, 7, 8, 9, 61 };

	(void)state;
	for (unsigned i = 0; i < PROFILE_COUNT * COUNT_OF(periods); i++) {
		struct pmc_bench bench = pmc_open_profile(i % PROFILE_COUNT);
		struct random random = random_stream(i, "groups", 0);
		uint64_t period = periods[i / PROFILE_COUNT];

		pmc_debug_store(&bench, MIB);
		pmc_pebs(&bench, 2, INSTRUCTIONS, period);
		while (bench.next < 500)
			pmc_group(&bench, 1 + (unsigned)random_below(&random, 8), FLOW_NONE);
		assert_int_equal(pmc_recorded(&bench),
				 bench.next / period * layouts[i % PROFILE_COUNT].size);
		for (uint64_t n = 0; n < bench.next / period; n++)
			expect_record(&bench, n, pmc_ip((n + 1) * period - 1), 4);
		assert_int_equal(pmc_read(&bench, MSR_PMC0 + 2),
				 (MINUS(period - 1) + bench.next % period) & MINUS(1));
		assert_int_equal(pmc_pmis(&bench), 0);
		pmc_close(&bench);
	}
}

static void an_overflow_only_arms_and_a_write_disarms(void **state)
{
	struct pmc_bench bench = open_with_store("", MIB);

	(void)state;
	pmc_pebs(&bench, 0, INSTRUCTIONS, 11);
	pmc_run(&bench, 10);
	assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS), 1);
	pmc_write(&bench, MSR_PMC0, 0);
	pmc_run(&bench, 100);
	assert_int_equal(pmc_recorded(&bench), 0);
	pmc_close(&bench);
}

static void one_record_serves_the_counters_of_one_instruction(void **state)
{
	struct pmc_bench bench = open_with_store("", MIB);

	(void)state;
	pmc_pebs(&bench, 0, BRANCHES, 2);
	pmc_pebs(&bench, 1, INSTRUCTIONS, 16);
	pmc_pebs(&bench, 2, INSTRUCTIONS, 11);
	pmc_count(&bench, 3, INSTRUCTIONS | USR, MINUS(4));
	pmc_group(&bench, 8, FLOW_NOT_TAKEN);
	pmc_group(&bench, 8, FLOW_NOT_TAKEN);
	assert_int_equal(pmc_recorded(&bench), 400);
	expect_record(&bench, 0, pmc_ip(10), 4);
	expect_record(&bench, 1, pmc_ip(15), 3);
	assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS), 8);
	assert_int_equal(pmc_read(&bench, MSR_PMC0), MINUS(1));
	assert_int_equal(pmc_read(&bench, MSR_PMC0 + 1), MINUS(15));
	assert_int_equal(pmc_read(&bench, MSR_PMC0 + 2), MINUS(5));
	assert_int_equal(pmc_read(&bench, MSR_PMC0 + 3), 12);
	pmc_close(&bench);
}

static void fixed_counters_record_only_with_adaptive_pebs(void **state)
{
	(void)state;
	for (enum profile_id id = 0; id < PROFILE_COUNT; id++) {
		struct pmc_bench bench = pmc_open_profile(id);

		pmc_debug_store(&bench, MIB);
		pmc_poke(&bench, DS_AREA + 0x80, 0xabcd000000000000 | MINUS(29));
		pmc_write(&bench, MSR_FIXED_CTR0, MINUS(4));
		pmc_write(&bench, MSR_FIXED_CTR_CTRL, 2);
		pmc_write(&bench, MSR_PEBS_ENABLE, FIXED(0));
		pmc_write(&bench, MSR_PERF_GLOBAL_CTRL, FIXED(0));
		pmc_run(&bench, 40);
		if (layouts[id].size == 32)
			expect_record(&bench, 1, pmc_ip(34), FIXED(0));
		else
			assert_int_equal(pmc_recorded(&bench), 0);
		pmc_close(&bench);
	}
}

static void the_threshold_interrupts_and_a_full_buffer_is_silent(void **state)
{
	struct pmc_bench bench = open_with_store("", 3 * 200 + 199);

	(void)state;
	pmc_poke(&bench, DS_THRESHOLD, PEBS_BUFFER + 600);
	pmc_pebs(&bench, 0, INSTRUCTIONS, 10);
	pmc_run(&bench, 29);
	assert_int_equal(pmc_pmis(&bench), 0);
	pmc_run(&bench, 1);
	assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS), DS_BUFFER);

	pmc_run(&bench, 50);
	assert_int_equal(pmc_recorded(&bench), 600);
	assert_int_equal(pmc_peek(&bench, PEBS_BUFFER + 600 + 8), 0);
	assert_int_equal(pmc_pmis(&bench), 1);
	assert_int_equal(pmc_read(&bench, MSR_PMC0), 41);

	pmc_poke(&bench, DS_INDEX, PEBS_BUFFER);
	pmc_run(&bench, 11);
	expect_record(&bench, 0, pmc_ip(80), 1);
	expect_record(&bench, 1, pmc_ip(90), 1);
	pmc_close(&bench);
}

/* PEBS-6, PEBS-8 */
static void the_maximum_and_the_threshold_are_exact_to_the_byte(void **state)
{
	(void)state;
	for (enum profile_id id = 0; id < PROFILE_COUNT; id++) {
		struct pmc_bench bench = pmc_open_profile(id);
		uint64_t size = layouts[id].size;

		pmc_debug_store(&bench, size - 1);
		pmc_poke(&bench, DS_THRESHOLD, PEBS_BUFFER + size + 1);
		pmc_pebs(&bench, 0, INSTRUCTIONS, 5);
		pmc_run(&bench, 5);
		assert_int_equal(pmc_recorded(&bench), 0);
		pmc_poke(&bench, DS_MAXIMUM, PEBS_BUFFER + size);
		pmc_run(&bench, 1);
		assert_int_equal(pmc_recorded(&bench), size);
		assert_int_equal(pmc_pmis(&bench), 0);
		pmc_poke(&bench, DS_MAXIMUM, PEBS_BUFFER + 2 * size);
		pmc_poke(&bench, DS_THRESHOLD, PEBS_BUFFER + 2 * size);
		pmc_run(&bench, 5);
		assert_int_equal(pmc_recorded(&bench), 2 * size);
		assert_int_equal(pmc_pmis(&bench), 1);
		pmc_close(&bench);
	}
}

static void with_int_the_overflow_pmi_follows_the_assist(void **state)
{
	struct pmc_bench bench = open_with_store("", MIB);

	(void)state;
	pmc_poke(&bench, DS_THRESHOLD, PEBS_BUFFER + 400);
	pmc_pebs(&bench, 0, INSTRUCTIONS | INT, 10);
	pmc_run(&bench, 9);
	assert_int_equal(pmc_pmis(&bench), 0);
	pmc_run(&bench, 1);
	assert_int_equal(pmc_pmis(&bench), 1);
	pmc_run(&bench, 10);
	assert_int_equal(pmc_pmis(&bench), 3);
	pmc_poke(&bench, DS_MAXIMUM, PEBS_BUFFER + 400);
	pmc_run(&bench, 30);
	assert_int_equal(pmc_pmis(&bench), 3);
	pmc_close(&bench);
}

/* @expected gives every word but the TSC, which is at @tsc unless that is 0. */
static void expect_words(struct pmc_bench *bench, const uint64_t *expected, uint64_t bytes,
			 uint64_t tsc)
{
	uint64_t before;

	for (uint64_t at = 0; at <= bytes; at += 8)
		pmc_poke(bench, PEBS_BUFFER + at, UINT64_MAX);
	before = bench->cpu->pmu.now;
	pmc_run(bench, 8);
	assert_int_equal(pmc_recorded(bench), bytes);
	for (uint64_t at = 0; at < bytes; at += 8) {
		if (tsc && at == tsc)
			assert_in_range(pmc_peek(bench, PEBS_BUFFER + at), before, before + 8);
		else
			assert_int_equal(pmc_peek(bench, PEBS_BUFFER + at), expected[at / 8]);
	}
	assert_int_equal(pmc_peek(bench, PEBS_BUFFER + bytes), UINT64_MAX);
}

static void classic_records_have_their_layouts(void **state)
{
	(void)state;
	for (unsigned format = 2; format <= 3; format++) {
		struct pmc_bench bench =
			open_with_store(format == 2 ? "profile=broadwell" : "", MIB);
		uint64_t words[25] = { [1] = pmc_ip(5), [0xb0 / 8] = pmc_ip(4) };

		pmc_pebs(&bench, 1, INSTRUCTIONS, 5);
		pmc_count(&bench, 3, INSTRUCTIONS | USR, MINUS(1));
		words[0x90 / 8] = format == 2 ? 0xa : 0x2;
		expect_words(&bench, words, format == 2 ? 192 : 200, 0xc0);
		pmc_close(&bench);
	}
}

static void adaptive_records_hold_the_chosen_groups(void **state)
{
	(void)state;
	for (uint64_t i = 0; i < 16; i++) {
		struct pmc_bench bench = open_with_store("profile=alderlake", MIB);
		uint64_t groups = i < 8 ? i : 0, memory = groups & 1 ? 32 : 0;
		uint64_t bytes = 32 + memory + (groups & 2 ? 144 : 0) + (groups & 4 ? 256 : 0);
		uint64_t words[58] = { bytes << 48 | groups, pmc_ip(4), 0x80 };

		if (groups & 2)
			words[(32 + memory) / 8 + 1] = pmc_ip(5);
		pmc_write(&bench, MSR_PEBS_DATA_CFG, i % 8);
		pmc_pebs(&bench, 7, INSTRUCTIONS | (i < 8 ? ADAPTIVE : 0), 5);
		expect_words(&bench, words, bytes, 0x18);
		pmc_close(&bench);
	}
}

static void rip_is_the_target_of_a_triggering_branch(void **state)
{
	struct retire_group jump = { pmc_ip(0), pmc_ip(100), 0,	       0x21,
				     2,		FLOW_JUMP,   CPL_USER, CPL_USER };
	struct pmc_bench bench = open_with_store("", MIB);

	(void)state;
	pmc_pebs(&bench, 0, INSTRUCTIONS, 2);
	assert_int_equal(cpu_run(bench.cpu, &jump, 1, NEVER), 1);
	expect_record(&bench, 0, pmc_ip(1), 1);
	assert_int_equal(pmc_peek(&bench, PEBS_BUFFER + 8), pmc_ip(100));
	pmc_close(&bench);
}

static void four_byte_alignment_is_enough(void **state)
{
	struct pmc_bench bench = pmc_open("profile=tremont mem.stall=1..9 mem.stall_gap=1..9");

	(void)state;
	pmc_poke(&bench, PEBS_BUFFER, UINT64_MAX);
	pmc_poke(&bench, PEBS_BUFFER + 64, UINT64_MAX);
	pmc_pebs(&bench, 0, INSTRUCTIONS, 5);
	pmc_poke(&bench, DS_INDEX + 4, PEBS_BUFFER + 4);
	pmc_poke(&bench, DS_MAXIMUM + 4, PEBS_BUFFER + 68);
	pmc_poke(&bench, DS_RESET(0) + 4, MINUS(6));
	pmc_write(&bench, MSR_DS_AREA, DS_AREA + 4);
	pmc_run(&bench, 40);
	assert_true(cpu_settle(bench.cpu));
	assert_int_equal(pmc_peek(&bench, DS_INDEX + 4), PEBS_BUFFER + 68);
	assert_int_equal(pmc_peek(&bench, PEBS_BUFFER), UINT32_MAX);
	assert_int_equal(pmc_peek(&bench, PEBS_BUFFER + 4 + 8), pmc_ip(4));
	assert_int_equal(pmc_peek(&bench, PEBS_BUFFER + 36 + 8), pmc_ip(11));
	assert_int_equal(pmc_peek(&bench, PEBS_BUFFER + 68), UINT32_MAX);
	pmc_close(&bench);
}

/* DS-4. The port to the Debug Store has no address bits below those. */
static void the_two_lowest_bits_of_the_area_move_no_field(void **state)
{
	struct pmc_bench bench = open_with_store("profile=tremont", MIB);

	(void)state;
	pmc_pebs(&bench, 1, INSTRUCTIONS, 5);
	for (uint64_t low = 0; low < 4; low++) {
		pmc_write(&bench, MSR_DS_AREA, DS_AREA + low);
		pmc_run(&bench, 5);
		expect_record(&bench, low, pmc_ip(5 * low + 4), 2);
		assert_int_equal(pmc_read(&bench, MSR_PMC0 + 1), MINUS(4));
	}
	pmc_close(&bench);
}

/* The shortest of these periods is over many times within one assist. */
static void cycles_record_at_the_first_chance_and_none_is_lost(void **state)
{
	(void)state;
	for (uint64_t period = 2; period < 2000; period *= 5) {
		struct pmc_bench bench = open_with_store("profile=tremont", GIB);
		uint64_t records;

		pmc_pebs(&bench, 0, CYCLES, period);
		pmc_count(&bench, 1, CYCLES | USR, 0);
		pmc_run(&bench, 20000);
		cpu_enter_kernel(bench.cpu);
		records = pmc_recorded(&bench) / 32;
		assert_true(records >= 2);
		assert_int_equal(
			(pmc_read(&bench, MSR_PMC0) + records * period - MINUS(period - 1)) &
				MINUS(1),
			pmc_read(&bench, MSR_PMC0 + 1));
		/* The period-th cycle retires the period-th group. */
		expect_record(&bench, 0, pmc_ip(8 * period - 1), 1);
		/* Each later one also names the end of a group, however many cycles it waited. */
		for (uint64_t n = 1, end = 8; n + 1 < records; n++) {
			while (pmc_ip(end - 1) < pmc_peek(&bench, PEBS_BUFFER + 32 * n + 8))
				end += 8;
			expect_record(&bench, n, pmc_ip(end - 1), 1);
		}
		pmc_close(&bench);
	}
}

static void a_thresholded_event_records_like_cycles(void **state)
{
	struct pmc_bench bench = open_with_store("", MIB);

	(void)state;
	pmc_pebs(&bench, 0, INSTRUCTIONS | CMASK(8), 3);
	pmc_run(&bench, 24);
	expect_record(&bench, 0, pmc_ip(23), 1);
	pmc_close(&bench);
}

static void an_idle_core_records_where_it_waits(void **state)
{
	struct pmc_bench bench = open_with_store("", MIB);

	(void)state;
	pmc_pebs(&bench, 0, CYCLES | OS, MIB);
	cpu_spend(bench.cpu, 10 * MIB + KIB);
	assert_int_equal(pmc_recorded(&bench), 10 * 200);
	expect_record(&bench, 9, KERNEL_STUB_IP, 1);
	assert_int_equal(pmc_peek(&bench, PEBS_BUFFER + 200 + 0xc0) -
				 pmc_peek(&bench, PEBS_BUFFER + 0xc0),
			 MIB);
	pmc_close(&bench);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_record_names_the_event_after_the_overflow),
		cmocka_unit_test(an_overflow_only_arms_and_a_write_disarms),
		cmocka_unit_test(one_record_serves_the_counters_of_one_instruction),
		cmocka_unit_test(fixed_counters_record_only_with_adaptive_pebs),
		cmocka_unit_test(the_threshold_interrupts_and_a_full_buffer_is_silent),
		cmocka_unit_test(the_maximum_and_the_threshold_are_exact_to_the_byte),
		cmocka_unit_test(with_int_the_overflow_pmi_follows_the_assist),
		cmocka_unit_test(classic_records_have_their_layouts),
		cmocka_unit_test(adaptive_records_hold_the_chosen_groups),
		cmocka_unit_test(rip_is_the_target_of_a_triggering_branch),
		cmocka_unit_test(four_byte_alignment_is_enough),
		cmocka_unit_test(the_two_lowest_bits_of_the_area_move_no_field),
		cmocka_unit_test(cycles_record_at_the_first_chance_and_none_is_lost),
		cmocka_unit_test(a_thresholded_event_records_like_cycles),
		cmocka_unit_test(an_idle_core_records_where_it_waits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
