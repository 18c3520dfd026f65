/* The checks of heads, tails and records, on the rings of a stock kernel. */
#include "tb/interop/boot/booting.h"

static void assert_caught(const char *command, const char *rule, const char *words)
{
	struct outcome outcome = shell(BOOT "-- %s", command);

	assert_contains(outcome.err, rule);
	assert_contains(outcome.err, words);
	assert_int_equal(outcome.status, 125);
}

static void an_ordinary_consumer_shows_both_defects_of_the_stock_driver(void **state)
{
	(void)state;
	shell_ok("cc -O1 \"$TREE/tb/examples/full_ring.c\" -o full_ring");
	assert_caught("./full_ring unaligned-tail", "unread-overwritten at cycle",
		      "STOP is on the 32K region at offset 0x10000, which ends at position 229376");
	assert_caught("./full_ring whole-lap", "record-size at cycle",
		      "the last access to the PMU was in pt_");
}

static void a_tail_past_the_head_is_caught(void **state)
{
	(void)state;
	bring_program("consumer");
	assert_caught("./consumer wild_tail", "reader-tail at cycle", "past the head");
}

static void unusual_rings_draw_no_alarm_and_what_was_released_is_delivered(void **state)
{
	uint64_t released;
	const char *report;

	(void)state;
	bring_program("odd_rings");
	released = strtoull(
		shell_ok(BOOT "--set check.decode=on --json report.json -- ./odd_rings"), NULL, 10);
	report = shell_ok("cat report.json");
	assert_int_equal(json_figure(report, "bytes.delivered"), released);
	assert_int_equal(json_figure(report, "bytes.written"),
			 released + json_figure(report, "bytes.unread"));
	assert_true(json_figure(report, "records.lost") > 0);
	assert_true(json_figure(report, "bytes.dropped.stop") > 0);
	assert_true(json_figure(report, "aux.wakeups") > 0);
}

/* Without that initcall the kernel does not show its BTF, and warns at each module. */
static void a_kernel_without_btf_runs_with_a_note_and_no_ring_checks(void **state)
{
	struct outcome outcome;

	(void)state;
	bring_program("consumer");
	outcome = shell(
		BOOT
		"--append 'initcall_blacklist=btf_vmlinux_init panic_on_warn=0' -- ./consumer wild_tail");
	assert_contains(outcome.err, "the kernel has no BTF");
	assert_contains(outcome.err, "the checks of heads, tails and records are off");
	assert_int_equal(outcome.status, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_ordinary_consumer_shows_both_defects_of_the_stock_driver),
		cmocka_unit_test(a_kernel_without_btf_runs_with_a_note_and_no_ring_checks),
		cmocka_unit_test(a_tail_past_the_head_is_caught),
		cmocka_unit_test(unusual_rings_draw_no_alarm_and_what_was_released_is_delivered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
