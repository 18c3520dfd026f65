/* Seeing what happened: the plot, the event log, table dumps, and waves around a moment. */

#include "sim/base/util.h"
#include "tb/system/shell.h"

static long number_from(const char *text)
{
	return strtol(text, NULL, 10);
}

static long count_shapes(const char *shape, const char *style)
{
	return number_from(shell_ok(
		"xmllint --xpath 'count(//*[local-name()=\"%s\" and @class=\"%s\"])' plot.svg",
		shape, style));
}

static void a_plot_shows_the_first_wraps_and_every_pmi(void **state)
{
	(void)state;
	shell_ok("topasim run --plot plot.svg wrap");
	assert_int_equal(count_shapes("path", "wrap"), 3);
	assert_int_equal(number_from(shell_ok("grep 'class=\"pmi\"' plot.svg | grep -o M | wc -l")),
			 61);
	assert_contains(shell_ok("cat plot.svg"), "Nothing was lost");
}

static void each_loss_is_drawn_in_its_own_colour(void **state)
{
	static const char *const cases[][2] = {
		{ "slow-reader", "full" },   { "pmi-in-stop", "off" },
		{ "error-offset", "error" }, { "snapshot-wrap", "overwritten" },
		{ "overflow", "overflow" },  { "lost-records", "records" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		shell_ok("topasim run --plot plot.svg %s", cases[i][0]);
		/* The key has one swatch of each. */
		for (size_t other = 0; other < COUNT_OF(cases); other++)
			assert_int_equal(count_shapes("rect", cases[other][1]) > 1, other == i);
	}
}

static void a_plot_stays_small_and_its_title_stays_text(void **state)
{
	(void)state;
	write_scratch(
		"<b>&.scn",
		"set source=raw pmi.skid=0..2000 mem.stall=0..99\nopen pt aux=16K watermark=4K\n"
		"reader auto delay=900\nenable\nfeed 20M\nwait 100G\nfeed 1M\n");
	shell_ok("topasim run --plot plot.svg '<b>&.scn'");
	assert_in_range(number_from(shell_ok("wc -c <plot.svg")), 1000, 200000);
	assert_string_equal(shell_ok("xmllint --xpath 'string(//*[@class=\"title\"])' plot.svg"),
			    "<b>&\n");
}

static void watching_changes_no_figure(void **state)
{
	(void)state;
	shell_ok(
		"for name in kernel-flow migration; do topasim run --json plain.json $name &&"
		"topasim run --json watched.json --plot plot.svg --log log $name && cmp plain.json watched.json || exit; done");
}

static void the_log_tells_a_full_ring_in_order(void **state)
{
	static const char *const story[] = {
		"== line 4: enable",
		"wrmsr RTIT_CTL <- 0x2109",
		": 4K at 0x",
		" INT STOP",
		"== line 5: feed",
		"PMI requested",
		"PMI taken after 20 cycles",
		"intel_pt_interrupt()",
		"wrap 1",
		"STOP: output halts",
		"rdmsr RTIT_STATUS -> 0x20",
		"reader woken",
		" TRUNCATED",
		"reader takes 8192 bytes from 0",
	};
	const char *log = shell_ok("topasim run --log - full-ring");

	(void)state;
	for (size_t i = 0; i < COUNT_OF(story); i++) {
		assert_contains(log, story[i]);
		log = strstr(log, story[i]);
	}
}

static void a_dump_shows_the_tables_their_markers_and_the_position(void **state)
{
	(void)state;
	write_scratch(
		"dump.scn",
		"set source=raw\npoke 0x10000 0x100004 0x11001\npoke 0x11000 0x102054 0x10001\n"
		"wrmsr RTIT_OUTPUT_BASE 0x10000\nwrmsr RTIT_CTL 0x2109\nfeed 5000\ndump\n");
	assert_contains(shell_ok("topasim run dump.scn"),
			"  table 0x11000\n"
			"       0  8K at 0x102000 INT STOP   <- output, at offset 0x388\n"
			"       1  END -> 0x10000\n"
			"  table 0x10000\n"
			"       0  4K at 0x100000 INT\n"
			"       1  END -> 0x11000\n");
	write_scratch("dump.scn", "open pt aux=4M watermark=1M chunks=4K\nenable\ndump\n");
	assert_int_equal(number_from(shell_ok("topasim run dump.scn | grep -c END")), 3);
}

static void assert_waves_span(const char *file, long first, long last)
{
	assert_in_range(number_from(shell_ok("fst2vcd %s | grep -m1 '^#' | cut -c2-", file)) / 10,
			first, first + 50);
	assert_in_range(number_from(shell_ok("fst2vcd %s | grep '^#' | tail -1 | cut -c2-", file)) /
				10,
			last - 50, last);
}

static void waves_can_be_taken_around_the_nth_event(void **state)
{
	long cycle = number_from(shell_ok("topasim run --log - wrap | grep 'wrap 12:'"));
	struct outcome beyond;

	(void)state;
	shell_ok("topasim run --wave w.fst --wave-at wrap:12 wrap");
	assert_waves_span("w.fst", cycle - 2000, cycle + 2000);
	beyond = shell("topasim run --wave w.fst --wave-at wrap:16 wrap");
	assert_int_equal(beyond.status, 2);
	assert_contains(beyond.err, "has 15 such events");
}

static void a_failed_run_leaves_the_waves_that_lead_up_to_it(void **state)
{
	struct outcome outcome;
	long cycles;

	(void)state;
	write_scratch("late.scn", "execute 1M\nexpect pmis 1\n");
	outcome = shell("topasim run --json late.json --out kept late.scn");
	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.out, "see it with: gtkwave kept/late.failure.fst ");
	cycles = (long)json_figure(shell_ok("cat late.json"), "cycles");
	assert_waves_span("kept/late.failure.fst", cycles - 5000, cycles);
}

static void failures_of_one_name_keep_a_waveform_each(void **state)
{
	(void)state;
	shell_ok("mkdir one two");
	write_scratch("one/same.scn", "execute 100K\nexpect pmis 1\n");
	write_scratch("two/same.scn", "execute 200K\nexpect pmis 1\n");
	assert_contains(shell("topasim run --json same.json one/same.scn two/same.scn").out,
			"gtkwave ./same.failure.2.fst ");
	for (int line = 1; line <= 2; line++) {
		long cycles = (long)json_figure(shell_ok("sed -n %dp same.json", line), "cycles");

		assert_waves_span(line == 1 ? "same.failure.fst" : "same.failure.2.fst",
				  cycles - 5000, cycles);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_plot_shows_the_first_wraps_and_every_pmi),
		cmocka_unit_test(each_loss_is_drawn_in_its_own_colour),
		cmocka_unit_test(a_plot_stays_small_and_its_title_stays_text),
		cmocka_unit_test(watching_changes_no_figure),
		cmocka_unit_test(the_log_tells_a_full_ring_in_order),
		cmocka_unit_test(a_dump_shows_the_tables_their_markers_and_the_position),
		cmocka_unit_test(waves_can_be_taken_around_the_nth_event),
		cmocka_unit_test(a_failed_run_leaves_the_waves_that_lead_up_to_it),
		cmocka_unit_test(failures_of_one_name_keep_a_waveform_each),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
