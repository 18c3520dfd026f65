/* The SystemC platform against the C harness, whose trace libipt checks. */
#include "tb/system/shell.h"

#define PLATFORM "SYSTEMC_DISABLE_COPYRIGHT_MESSAGE=1 \"$BUILT/systemc/platform\""

static uint64_t figure(const char *printed, const char *key)
{
	const char *line = strstr(printed, key);

	if (!line)
		give_up("no %s in:\n%s", key, printed);
	return strtoull(line + strlen(key), NULL, 10);
}

/* Returns the number of truncations. */
static uint64_t assert_same_bytes(const char *quantum, const char *settings)
{
	const char *printed =
		shell_ok(PLATFORM " --instructions 2000000 --quantum %s --aux systemc.pt %s",
			 quantum, settings);
	uint64_t pmis = figure(printed, "pmis"), truncated = figure(printed, "aux.truncated");
	const char *report;

	assert_true(figure(printed, "aux.wraps") >= 2);
	write_scratch("same.scn",
		      "open pt aux=64K watermark=16K\nreader auto\nenable\nexecute %llu\n"
		      "disable\ndrain\nexpect decode.instructions > 1000000\n",
		      (unsigned long long)figure(printed, "instructions"));
	report = shell_ok("topasim run --json - --aux harness.pt %s same.scn", settings);
	assert_int_equal(json_figure(report, "pmis"), pmis);
	assert_int_equal(json_figure(report, "aux.truncated"), truncated);
	shell_ok("cmp systemc.pt harness.pt");
	return truncated;
}

static void the_bytes_are_the_same_at_any_quantum(void **state)
{
	(void)state;
	assert_int_equal(assert_same_bytes("1000", ""), 0);
	assert_same_bytes("0", "");
	assert_same_bytes("7", "--set seed=2 --set mem.latency=300");
	assert_same_bytes("1M", "--set seed=3 --set profile=tremont --set pmi.skid=0");
}

static void they_are_the_same_when_late_pmis_truncate_the_trace(void **state)
{
	(void)state;
	assert_true(assert_same_bytes("1000", "--set pmi.skid=120000") > 0);
}

static void a_setting_that_the_platform_would_ignore_is_refused(void **state)
{
	struct outcome outcome = shell(PLATFORM " --set cpus=2");

	(void)state;
	assert_int_equal(outcome.status, 2);
	assert_contains(outcome.err, "cannot set cpus=2");
}

static void its_waveform_shows_the_rtl_writing(void **state)
{
	(void)state;
	shell_ok(PLATFORM
		 " --instructions 2000 --wave platform.fst && fst2vcd platform.fst >vcd && "
		 "code=$(awk '$5 == \"mem_write_valid_o\" { print $4; exit }' vcd) && "
		 "test $(grep -cxF \"1$code\" vcd) -gt 10");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_bytes_are_the_same_at_any_quantum),
		cmocka_unit_test(they_are_the_same_when_late_pmis_truncate_the_trace),
		cmocka_unit_test(its_waveform_shows_the_rtl_writing),
		cmocka_unit_test(a_setting_that_the_platform_would_ignore_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
