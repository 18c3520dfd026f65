/* `topasim exec` as a command: statuses, messages, and how it ends. */
#include "tb/interop/executing.h"

static void assert_refused(const char *arguments, int status, const char *message)
{
	struct outcome outcome = shell(EXEC "%s", arguments);

	assert_contains(outcome.err, message);
	assert_int_equal(outcome.status, status);
}

static void statuses_are_those_of_env(void **state)
{
	(void)state;
	write_scratch("plain", "text\n");
	assert_int_equal(shell(EXEC "sh -c 'exit 42'").status, 42);
	assert_int_equal(shell(EXEC "sh -c 'kill -TERM $$'").status, 143);
	assert_refused("no-such-command", 127, "no-such-command");
	assert_refused("./plain", 126, "is not executable");
	assert_refused("", 125, "name a command");
	assert_refused("--nonsense true", 125, "unknown option");
	assert_refused("--set cpus=0 true", 125, "cpus");
	assert_refused("--set program.front_end=step true", 125, "needs qemu");
	assert_refused("--json no/such/folder true", 125, "no/such/folder");
}

static void the_command_keeps_its_streams_and_its_own_preloads(void **state)
{
	(void)state;
	assert_string_equal(shell_ok("echo in | " EXEC "cat"), "in\n");
	assert_string_equal(shell_ok("LD_PRELOAD=libm.so.6 " EXEC
				     "sh -c 'printenv LD_PRELOAD' | sed 's|/.*/||'"),
			    "libm.so.6:topasim-preload.so\n");
}

static void code_that_no_event_follows_does_not_go_through_the_rtl(void **state)
{
	(void)state;
	assert_int_equal(
		json_figure(shell_ok(EXEC "--json - " PROGRAMS "branches"), "instructions"), 0);
}

static void a_static_consumer_is_served_like_any_other(void **state)
{
	(void)state;
	shell_ok(EXEC "sh -ec 'for check in exact_switches harmless_extras time_converts; do "
		      "\"$0\" $check; done' " PROGRAMS "static-consumer");
}

static void what_perf_asks_in_vain_is_explained(void **state)
{
	(void)state;
	assert_refused("perf record -o p -g -e cycles:u true", 255, "samples hold no stacks");
	assert_refused("perf record -o p -e intel_pt/ptw/u true", 255, "this CPU has no ptw");
	assert_refused("perf record -o p -e intel_pt// true", 0, "set exclude_kernel");
	assert_null(
		strstr(past_qemus_warning(shell(EXEC "perf record -o p -e intel_pt//u true").err),
		       "note:"));
}

/*
 * Signals the simulator or perf while perf traces a program that never ends. Every process holds
 * the pipe, so the line ends only once all of them have. The folder goes a moment later.
 */
static const char *signal_in_mid_run(const char *signal, const char *victim)
{
	write_scratch("endless", "echo $PPID >consumer; while :; do :; done\n");
	write_scratch("scene",
		      "topasim exec perf record -N -o perf.data -e intel_pt//u sh endless &\n"
		      "echo $! >simulator\n"
		      "until [ -s consumer ]; do sleep 0.05; done\n"
		      "stat -c %%a tmp/*\n"
		      "kill -%s $(cat %s); wait $!; echo $?\n"
		      "until rmdir tmp; do sleep 0.05; done\n",
		      signal, victim);
	return shell_ok("rm -f consumer perf.data; mkdir tmp && HOME=\"$PWD\" TMPDIR=\"$PWD/tmp\" "
			"timeout -s KILL 60 sh -c 'sh scene | cat'");
}

static void killing_the_simulator_ends_everything_and_leaves_nothing(void **state)
{
	(void)state;
	assert_string_equal(signal_in_mid_run("KILL", "simulator"), "700\n137\n");
}

static void killing_the_consumer_ends_everything_and_leaves_nothing(void **state)
{
	(void)state;
	assert_string_equal(signal_in_mid_run("KILL", "consumer"), "700\n137\n");
}

static void a_signal_is_passed_on_so_that_perf_finishes_its_file(void **state)
{
	(void)state;
	assert_string_equal(signal_in_mid_run("TERM", "simulator"), "700\n143\n");
	assert_contains(shell_ok(PERF "evlist -i perf.data"), "intel_pt//u");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(statuses_are_those_of_env),
		cmocka_unit_test(the_command_keeps_its_streams_and_its_own_preloads),
		cmocka_unit_test(code_that_no_event_follows_does_not_go_through_the_rtl),
		cmocka_unit_test(a_static_consumer_is_served_like_any_other),
		cmocka_unit_test(what_perf_asks_in_vain_is_explained),
		cmocka_unit_test(killing_the_simulator_ends_everything_and_leaves_nothing),
		cmocka_unit_test(killing_the_consumer_ends_everything_and_leaves_nothing),
		cmocka_unit_test(a_signal_is_passed_on_so_that_perf_finishes_its_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
