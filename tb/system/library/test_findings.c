/* What the checker says of a user's driver. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "sim/check/scoreboard/faults.h"
#include "tb/system/library/bench.h"
#include "tb/system/play.h"

static void a_fault_names_its_rule_and_its_bit(void **state)
{
	static const struct {
		const char *settings;
		bool tracing;
		uint32_t msr;
		uint64_t value;
		const char *words;
	} cases[] = {
		{ "", false, MSR_RTIT_CTL, MSR_BIT(18), "bit 18 is reserved (MSR-8)" },
		{ "", false, MSR_RTIT_CTL, CTL_PTW_EN, "PTWEn, needs CPUID.(14H,0):EBX[4]" },
		{ "", false, MSR_RTIT_CTL, CTL_MTC_FREQ(1), "MTCFreq is 1" },
		{ "", false, MSR_RTIT_CTL, CTL_ADDR_CFG(1, 3), "ADDR1_CFG is 3" },
		{ "", false, MSR_RTIT_CTL, CTL_ADDR_CFG(2, 1), "skylake has 2 address ranges" },
		{ "", true, MSR_RTIT_CTL, TRACE_TOPA | CTL_OS, "changes OS while TraceEn" },
		{ "", true, MSR_RTIT_STATUS, 0, "MSR-10" },
		{ "", false, MSR_RTIT_STATUS, STATUS_PEND_PMI, "PendToPAPMI" },
		{ "", false, MSR_RTIT_OUTPUT_BASE, MSR_BIT(39), "bit 39 is reserved" },
		{ "", false, MSR_RTIT_CR3_MATCH, 0x1010, "bit 4 is reserved" },
		{ "", false, MSR_RTIT_ADDR0_A, MSR_BIT(47), "not canonical" },
		{ "", false, MSR_RTIT_ADDR0_A + 4, 0, "no such MSR (MSR-7)" },
		{ "", false, MSR_PERF_GLOBAL_STATUS, 0, "read-only" },
		{ "", false, MSR_PERFEVTSEL0, MSR_BIT(19), "bit 19 is reserved (PMC-1)" },
		{ "", false, MSR_PMC0 + 4, 0, "skylake has no such MSR (PMC-2)" },
		{ "", false, MSR_X2APIC_LVT_PMI, MSR_BIT(17), "bit 17 is reserved" },
		{ "profile=broadwell", false, MSR_RTIT_CTL, TRACE_USER, "MSR-12" },
		{ "profile=broadwell", false, MSR_RTIT_CTL, CTL_TRACE_EN | CTL_TOPA, "ERR-1" },
	};

	(void)state;
	for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
		struct bench *bench = bench_open(cases[i / 2].settings);
		uint32_t msr = cases[i / 2].msr;
		bool with_ring = i % 2;

		bench_build_table(bench, 1, PAGE_BYTES);
		if (with_ring)
			bench_declare(bench, 0);
		if (cases[i / 2].tracing)
			bench_start(bench);
		assert_int_equal(topasim_wrmsr_safe(bench->sim, 0, msr, cases[i / 2].value), -EIO);
		assert_contains(topasim_error(), cases[i / 2].words);
		assert_no_findings(bench);
		assert_int_equal(topasim_wrmsr(bench->sim, 0, msr, cases[i / 2].value), -EIO);
		assert_finding(bench, "msr-fault", with_ring, cases[i / 2].words);
		assert_int_equal(topasim_wait(bench->sim, 0, 1), with_ring ? -ECANCELED : 0);
		bench_close(bench);
	}
}

static void compare_write(struct bench *bench, const struct profile *profile, uint32_t msr,
			  uint64_t value, uint64_t ctl)
{
	struct msr_access access = { .msr = msr, .write = true, .value = value };
	struct error why = { "nothing forbids it" };

	bench_wr(bench, MSR_RTIT_CTL, 0);
	bench_wr(bench, MSR_RTIT_CTL, ctl);
	if (topasim_wrmsr_safe(bench->sim, 0, msr, value) !=
	    fault_judge(profile, ctl, &access, &why))
		give_up("%s, %#" PRIx64 " to MSR %#x: the RTL disagrees that %s", profile->name,
			value, msr, why.text);
}

static void compare_every_bit(struct bench *bench, const struct profile *profile, uint32_t msr)
{
	struct msr_access read = { .msr = msr };
	struct error why;
	int verdict = fault_judge(profile, 0, &read, &why);

	assert_int_equal(topasim_rdmsr_safe(bench->sim, 0, msr, &read.value), verdict);
	compare_write(bench, profile, msr, 0, 0);
	for (int bit = 0; !verdict && bit < 64; bit++) {
		compare_write(bench, profile, msr, MSR_BIT(bit), 0);
		compare_write(bench, profile, msr, UINT64_MAX << bit, 0);
		compare_write(bench, profile, msr, TRACE_TOPA ^ MSR_BIT(bit), TRACE_TOPA);
	}
	topasim_wrmsr_safe(bench->sim, 0, msr, 0);
}

static void the_explanations_agree_with_the_rtl_on_every_bit(void **state)
{
	(void)state;
	for (const struct profile *profile = profiles; profile < profiles + PROFILE_COUNT;
	     profile++) {
		struct bench *bench;
		char settings[64];

		snprintf(settings, sizeof(settings), "profile=%s msr.cycles=0", profile->name);
		bench = bench_open(settings);
		for (uint32_t msr = 0; msr < 0x1500; msr++)
			compare_every_bit(bench, profile, msr);
		for (uint64_t i = 0; i < 64 * 16; i++)
			compare_write(bench, profile, MSR_RTIT_CTL, i % 16 << i / 16, 0);
		bench_close(bench);
	}
}

static void a_scenario_is_told_why_its_write_faulted(void **state)
{
	(void)state;
	assert_contains(play_with(NULL, "wrmsr RTIT_CTL 0x40000\n").failure,
			"writing 0x40000 to RTIT_CTL raised #GP: bit 18 is reserved");
}

static struct bench *open_four_pages(bool with_ring)
{
	struct bench *bench = bench_open("source=raw");

	bench_build_table(bench, 4, PAGE_BYTES);
	if (with_ring)
		bench_declare(bench, 0);
	return bench;
}

static void a_bad_entry_is_named_with_its_field(void **state)
{
	static const struct {
		uint64_t entry;
		const char *words;
	} cases[] = {
		{ 0x1000 | MSR_BIT(5), "a reserved bit is set (TOPA-20): bit 5" },
		{ MSR_BIT(45), "bit 45 is set, and addresses have 39 bits" },
		{ 0x1000 | ENTRY_SIZE(2), "Size, bits 9:6, gives 16K" },
		{ 0x1000 | ENTRY_END | ENTRY_STOP, "STOP, bit 4, is set" },
	};

	(void)state;
	for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
		struct bench *bench = open_four_pages(i % 2);

		bench->table[1] = cases[i / 2].entry;
		bench_start(bench);
		assert_int_equal(bench_feed(bench, 5000), i % 2 ? -ECANCELED : 0);
		assert_finding(bench, "operational-error", i % 2, "entry 1 of the table");
		assert_finding(bench, "operational-error", i % 2, cases[i / 2].words);
		bench_close(bench);
	}
}

static void an_edit_is_found_even_if_the_hardware_had_not_read_the_entry(void **state)
{
	(void)state;
	for (int with_ring = 0; with_ring < 2; with_ring++) {
		struct bench *bench = open_four_pages(with_ring);

		bench_start(bench);
		bench_wr(bench, MSR_RTIT_CTL, 0);
		bench->table[2] |= ENTRY_INT;
		bench_start(bench);
		assert_no_findings(bench);
		bench->table[3] |= ENTRY_INT | ENTRY_STOP;
		assert_int_equal(topasim_wrmsr(bench->sim, 0, MSR_RTIT_CTL, 0),
				 with_ring ? -ECANCELED : 0);
		assert_finding(bench, "table-edited", with_ring, "entry 3 of");
		assert_finding(bench, "table-edited", with_ring,
			       "(INT, STOP) while TraceEn was set");
		bench_close(bench);
	}
}

static void a_masked_lvt_entry_is_found_unless_it_was_meant(void **state)
{
	static const struct {
		uint64_t lvt;
		const char *words;
	} cases[] = {
		{ 0, "masked since reset" },
		{ LVT_NMI, "left masked since the last PMI" },
		{ LVT_NMI | LVT_MASKED, NULL },
	};

	(void)state;
	for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
		struct bench *bench = open_four_pages(i % 2);

		bench->table[0] |= ENTRY_INT;
		bench->table[1] |= ENTRY_INT;
		if (cases[i / 2].lvt)
			bench_wr(bench, MSR_X2APIC_LVT_PMI, cases[i / 2].lvt);
		bench_start(bench);
		bench_feed(bench, 9000);
		if (cases[i / 2].words)
			assert_finding(bench, "lvt-masked", i % 2, cases[i / 2].words);
		else
			assert_no_findings(bench);
		bench_close(bench);
	}
}

static void enabling_a_stopped_ring_is_a_note(void **state)
{
	struct bench *bench = open_four_pages(true);

	(void)state;
	bench_wr(bench, MSR_RTIT_STATUS, STATUS_STOPPED);
	bench_start(bench);
	assert_finding(bench, "silent-stall", false, "Stopped still set");
	bench_close(bench);
}

static void notes_are_listed_once_each_in_order_ahead_of_the_failure(void **state)
{
	struct bench *bench = open_four_pages(false);
	const struct topasim_finding *first, *second;

	(void)state;
	for (uint64_t i = 0; i < 40; i++)
		assert_int_equal(topasim_wrmsr(bench->sim, 0, MSR_RTIT_CR3_MATCH, 1 + i / 2), -EIO);
	assert_int_equal(topasim_check(bench->sim), 8);
	bench_declare(bench, 0);
	assert_int_equal(bench_consume(bench, 0, 1), -ECANCELED);
	assert_int_equal(topasim_check(bench->sim), 9);
	assert_finding(bench, "reader-tail", true, "past the head");
	assert_done(topasim_finding(bench->sim, 0, &first));
	assert_done(topasim_finding(bench->sim, 1, &second));
	assert_contains(first->text, "writing 0x1 ");
	assert_contains(second->text, "writing 0x2 ");
	assert_true(first->cycle < second->cycle);
	assert_int_equal(topasim_finding(bench->sim, 9, &first), -ENOENT);
	assert_int_equal(topasim_finding(bench->sim, 10, &first), -ENOENT);
	bench_close(bench);
}

/* Three pages, since a declared ring need not be a power of two. */
static struct bench *fill_three_pages(unsigned flags, size_t bytes)
{
	struct bench *bench = bench_open("source=raw");

	bench_build_table(bench, 3, PAGE_BYTES);
	bench_declare(bench, flags);
	bench_start(bench);
	assert_done(bench_feed(bench, bytes));
	bench_wr(bench, MSR_RTIT_CTL, 0);
	return bench;
}

static void consuming_frees_exactly_that_much_room(void **state)
{
	struct bench *bench = fill_three_pages(0, 12 * KIB);

	(void)state;
	assert_done(bench_consume(bench, 0, 104));
	bench_wr(bench, MSR_RTIT_CTL, TRACE_TOPA);
	assert_done(bench_feed(bench, 104));
	assert_int_equal(bench_figure(bench, "bytes.unread"), 12 * KIB);
	assert_int_equal(bench_feed(bench, 8), -ECANCELED);
	assert_finding(bench, "unread-overwritten", true, "byte 104 ");
	bench_close(bench);
}

static void a_reader_at_the_wrong_place_is_caught(void **state)
{
	struct bench *bench = fill_three_pages(0, 5000);

	(void)state;
	assert_int_equal(bench_consume(bench, 1, 100), -ECANCELED);
	assert_finding(bench, "bytes-differ", true, "received 0x02 as byte 0");
	bench_close(bench);
}

static void pointers_may_move_back_only_with_a_rewind(void **state)
{
	struct bench *bench = fill_three_pages(0, 5000);

	(void)state;
	assert_done(bench_consume(bench, 0, 5000));
	bench_start(bench);
	assert_int_equal(bench_feed(bench, 8), -ECANCELED);
	assert_finding(bench, "ring-order", true, "pointed at offset 0");
	bench_close(bench);
}

static void a_rewind_gives_up_what_is_unread(void **state)
{
	struct bench *strict = fill_three_pages(0, 5000);
	struct bench *lax = fill_three_pages(TOPASIM_RING_OVERWRITE, 30000);

	(void)state;
	assert_int_equal(topasim_ring_rewind(strict->ring), -ECANCELED);
	assert_finding(strict, "unread-overwritten", true, "rewound with 5000 bytes unread");
	assert_int_equal(bench_figure(lax, "bytes.overwritten"), 30000 - 12 * KIB);
	assert_done(topasim_ring_rewind(lax->ring));
	assert_int_equal(bench_figure(lax, "bytes.overwritten"), 30000);
	assert_no_findings(lax);
	bench_close(strict);
	bench_close(lax);
}

static void with_check_continue_calls_succeed_and_broken_rules_are_listed_in_order(void **state)
{
	struct bench *bench = bench_open("source=raw check.continue=on");

	(void)state;
	bench_build_table(bench, 2, PAGE_BYTES);
	bench_declare(bench, 0);
	assert_done(bench_consume(bench, 0, 1));
	assert_finding(bench, "reader-tail", true, "past the head");
	bench_start(bench);
	assert_done(bench_feed(bench, 3 * PAGE_BYTES));
	assert_finding(bench, "unread-overwritten", true, "over byte 0");
	assert_int_equal(topasim_check(bench->sim), 2);
	assert_int_equal(bench_figure(bench, "bytes.overwritten"), PAGE_BYTES);
	bench_close(bench);
}

static void a_single_entry_driver_may_pad_its_region(void **state)
{
	struct bench *bench = bench_open("source=raw profile=broadwell");

	(void)state;
	bench_build_table(bench, 1, PAGE_BYTES);
	bench_declare(bench, 0);
	bench_start(bench);
	assert_done(bench_feed(bench, 4000));
	bench_wr(bench, MSR_RTIT_CTL, 0);
	assert_done(bench_consume(bench, 0, PAGE_BYTES));
	bench_start(bench);
	assert_done(bench_feed(bench, 1000));
	assert_int_equal(bench_figure(bench, "bytes.padded"), 96);
	assert_int_equal(bench_figure(bench, "bytes.delivered"), 4000);
	bench_close(bench);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_fault_names_its_rule_and_its_bit),
		cmocka_unit_test(the_explanations_agree_with_the_rtl_on_every_bit),
		cmocka_unit_test(a_scenario_is_told_why_its_write_faulted),
		cmocka_unit_test(a_bad_entry_is_named_with_its_field),
		cmocka_unit_test(an_edit_is_found_even_if_the_hardware_had_not_read_the_entry),
		cmocka_unit_test(a_masked_lvt_entry_is_found_unless_it_was_meant),
		cmocka_unit_test(enabling_a_stopped_ring_is_a_note),
		cmocka_unit_test(notes_are_listed_once_each_in_order_ahead_of_the_failure),
		cmocka_unit_test(consuming_frees_exactly_that_much_room),
		cmocka_unit_test(a_reader_at_the_wrong_place_is_caught),
		cmocka_unit_test(pointers_may_move_back_only_with_a_rewind),
		cmocka_unit_test(a_rewind_gives_up_what_is_unread),
		cmocka_unit_test(
			with_check_continue_calls_succeed_and_broken_rules_are_listed_in_order),
		cmocka_unit_test(a_single_entry_driver_may_pad_its_region),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
