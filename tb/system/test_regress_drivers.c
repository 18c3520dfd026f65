/* `topasim regress` on drivers that have faults. */
#include <stdio.h>

#include "sim/base/util.h"
#include "tb/system/shell.h"

#define PLAIN  "--without snapshots,filters,terms,chunks,counters,per-cpu "
#define FAULTY "--set driver=\"$BUILT\"/tb/plugins/faulty.so"

static int run_stock_driver(void **state)
{
	/* Far from the plug-in, whose path is relative and needs quotes. */
	struct outcome outcome =
		shell("mkdir 'a #b' && cd 'a #b' && cp \"$BUILT\"/linux/6.1/driver.so . &&"
		      "topasim regress --seeds 1..700 --set driver=./driver.so --out ../saved/here"
		      " --without aux-pause --json ../all.json --junit ../all.xml >../log");

	(void)state;
	return outcome.status != 1;
}

static void seeds_find_each_known_fault_of_the_stock_driver_in_few_steps(void **state)
{
	static const char *const causes[] = {
		"unread-overwritten: output ran past tail",
		"ring-order: .* The region is the right one",
		"record-size: .* A whole lap is missing",
		"driver-crash: in start",
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(causes); i++) {
		const char *steps =
			shell_ok("file=$(grep -l '^#.* %s' saved/here/*.scn | head -n 1) &&"
				 "grep -vc '^#' \"$file\"",
				 causes[i]);

		assert_in_range(strtoul(steps, NULL, 10), 4, 15);
	}
}

static void a_saved_scenario_fails_as_named_and_passes_with_the_portable_driver(void **state)
{
	(void)state;
	shell_ok(
		"for file in saved/here/*.scn; do rule=${file##*/}; rule=${rule%%-*};"
		" topasim run --json one \"$file\"; test $? = 1 && grep \"rule\\\": \\\"$rule\\\"\" one &&"
		" topasim run --set driver=portable \"$file\" || exit; done");
}

static void a_saved_waveform_reaches_the_cycle_of_the_failure(void **state)
{
	(void)state;
	shell_ok(
		"for file in saved/here/*.scn; do"
		" cycle=$(grep -B3 \"step: ../$file\" log | sed -n 's/.* at cycle \\([0-9]*\\) on CPU 0.*/\\1/p');"
		" fst2vcd \"${file%%.scn}.fst\" | grep '^#' | tr -d '#' >times &&"
		" { test -z \"$cycle\" || { test $(head -n 1 times) -le $((10 * cycle)) &&"
		" test $(tail -n 1 times) -ge $((10 * cycle - 10)) && echo $file >>checked; }; } || exit; done; test -s checked");
}

static void the_groups_and_both_reports_count_the_same_failures(void **state)
{
	unsigned long failed =
		strtoul(shell_ok("grep -c '\"result\": \"fail\"' all.json"), NULL, 10);
	char expected[64];

	(void)state;
	snprintf(expected, sizeof(expected), "700 %lu %lu %lu\n", failed, failed, failed);
	assert_string_equal(
		shell_ok(
			"echo $(xmllint --xpath 'concat(count(//testcase), \" \", count(//failure), \" \","
			" //testsuite/@failures)' all.xml)"
			" $(awk '/^  [0-9]+ seeds?:/ { sum += $1 } END { print sum }' log)"),
		expected);
}

static void a_driver_that_refuses_to_start_fails_every_seed_for_one_cause(void **state)
{
	struct outcome outcome = shell("FAULT=refuse topasim regress --seeds 1..9 " FAULTY);

	(void)state;
	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.out, "not today\n  9 seeds: 1 2 3");
	assert_string_equal(shell_ok("ls failures"), "refused-1.scn\n");
}

static void a_driver_that_ends_its_process_is_shrunk_like_any_other(void **state)
{
	struct outcome outcome =
		shell("FAULT=exit topasim regress --seeds 1..4 --out exits " PLAIN FAULTY);

	(void)state;
	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.out, "crash: the run exited with status N\n  4 seeds: 1 2 3 4\n");
	assert_string_equal(shell_ok("grep -v '^#\\|^set' exits/crash-1.scn"),
			    "open pt aux=4K\nenable\n");
}

static void a_driver_that_spins_costs_only_its_timeout(void **state)
{
	struct outcome outcome = shell(
		"FAULT=spin topasim regress --seeds 1..2 --timeout 1 --examples 0 " PLAIN FAULTY);

	(void)state;
	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.out,
			"hang: the run did not end in the time allowed\n  2 seeds: 1 2\n");
}

static void a_feature_that_the_driver_lacks_is_named(void **state)
{
	struct outcome outcome = shell("topasim regress --seeds 1..60 --examples 0 --set cpus=1"
				       " --set driver=\"$BUILT\"/linux/6.1/driver.so");

	(void)state;
	assert_contains(outcome.out, "this trace driver cannot pause or resume");
}

static void a_driver_that_does_not_load_is_bad_input(void **state)
{
	struct outcome outcome = shell("topasim regress --seeds 1..9 --set driver=./missing.so");

	(void)state;
	assert_int_equal(outcome.status, 2);
	assert_contains(outcome.err, "missing.so");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(seeds_find_each_known_fault_of_the_stock_driver_in_few_steps),
		cmocka_unit_test(
			a_saved_scenario_fails_as_named_and_passes_with_the_portable_driver),
		cmocka_unit_test(a_saved_waveform_reaches_the_cycle_of_the_failure),
		cmocka_unit_test(the_groups_and_both_reports_count_the_same_failures),
		cmocka_unit_test(a_driver_that_refuses_to_start_fails_every_seed_for_one_cause),
		cmocka_unit_test(a_driver_that_ends_its_process_is_shrunk_like_any_other),
		cmocka_unit_test(a_driver_that_spins_costs_only_its_timeout),
		cmocka_unit_test(a_feature_that_the_driver_lacks_is_named),
		cmocka_unit_test(a_driver_that_does_not_load_is_bad_input),
	};

	return cmocka_run_group_tests(tests, run_stock_driver, NULL);
}
