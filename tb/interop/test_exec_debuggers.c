/* Stock GDB and LLDB, on the simulated PMU. */
#include <inttypes.h>
#include <stdio.h>

#include "tb/interop/executing.h"

#define GDB  EXEC "gdb -nx -q -batch "
#define LLDB EXEC "lldb-19 --no-lldbinit --batch "
/* Its trace crosses a system call and a breakpoint, and fits LLDB's ring. */
#define TO_SECOND_BREAK 2

static uint64_t address_of(const char *function)
{
	return strtoull(shell_ok("nm " PROGRAMS "branches | grep -w %s", function), NULL, 16);
}

/* What `branches 1` runs from the start of run(), until it gets to enter_kernel() again. */
static struct deque expected_history(void)
{
	struct deque all = branches_addresses(FRONT_END_QEMU, "1", 1);
	uint64_t first = address_of("run"), last = address_of("enter_kernel");
	size_t count = 0;

	while (number_at(&all, 0) != first)
		deque_drop(&all, 1);
	for (unsigned hits = 0; hits < TO_SECOND_BREAK; count++)
		hits += number_at(&all, count) == last;
	all.count = count - 1;
	return all;
}

/* Takes the first address on each line of a log that starts with a number. */
static void assert_history(const char *log, const struct deque *expected)
{
	const char *text =
		shell_ok("sed -nE 's/^ *[0-9]+:?[=>[:space:]]+(0x[0-9a-f]+).*/\\1/p' %s", log);
	struct deque decoded = DEQUE_OF(uint64_t);

	for (char *end; *text; text = end + 1)
		assert_true(deque_append(&decoded, &(uint64_t){ strtoull(text, &end, 16) }, 1));
	assert_same_addresses(&decoded, expected, NO_LIMIT);
}

static void gdb_has_the_exact_history_and_steps_backwards(void **state)
{
	struct deque expected = expected_history();
	char place[64];

	(void)state;
	write_scratch("commands", "break *run\nrun 1\nrecord btrace pt\nbreak *enter_kernel\n"
				  "continue\nstepi 12\ncontinue\ninfo record\n"
				  "set record instruction-history-size unlimited\n"
				  "record instruction-history 1\nreverse-stepi 100\n"
				  "printf \"back at %%#lx\\n\", $pc\n"
				  "record goto end\nrecord stop\ndelete\ncontinue\n");
	shell_ok(GDB "-x commands " PROGRAMS "branches >log");
	assert_history("log", &expected);
	snprintf(place, sizeof(place), "back at %#" PRIx64 "\n",
		 number_at(&expected, expected.count - 100));
	assert_contains(shell_ok("cat log"), place);
	assert_contains(shell_ok("cat log"), "(0 gaps)");
	assert_contains(shell_ok("cat log"), "exited normally");
	deque_free(&expected);
}

static void gdb_records_threads_when_a_script_starts_it(void **state)
{
	const char *log;

	(void)state;
	write_scratch("commands", "break main\nrun 1\nrecord btrace pt\nbreak exit\ncontinue\n"
				  "info record\nset record function-call-history-size unlimited\n"
				  "record function-call-history 1\ncontinue\n");
	log = shell_ok(EXEC "sh -c 'gdb -nx -q -batch -x commands \"$0\"; true' " PROGRAMS
			    "threads");
	assert_contains(log, "(0 gaps)");
	assert_contains(log, "pthread_join");
	assert_contains(log, "exited normally");
}

static void a_watchpoint_stops_a_recorded_program(void **state)
{
	(void)state;
	assert_contains(shell_ok(GDB "-ex 'break run' -ex run -ex 'record btrace pt' "
				     "-ex 'watch state' -ex continue " PROGRAMS "branches"),
			"New value = 1015568748");
}

static void lldb_dumps_the_exact_instructions(void **state)
{
	struct deque expected = expected_history();

	(void)state;
	/*
	 * LLDB leaves one PSB's part of the trace when it first meets the next one's address, and
	 * so loses a turn of a one-instruction loop with a PSB inside. This period leaves only the
	 * first.
	 */
	write_scratch("commands", "settings set plugin.process.gdb-remote.packet-timeout 100\n"
				  "breakpoint set -K false -n run\nrun 1\n"
				  "process trace start --psb-period 2\n"
				  "breakpoint set -K false -n enter_kernel\ncontinue\ncontinue\n"
				  "thread trace dump instructions --raw --forwards --all\n"
				  "process trace stop\nbreakpoint delete -f\ncontinue\n");
	shell_ok(LLDB "-s commands " PROGRAMS "branches >log");
	assert_history("log", &expected);
	assert_contains(shell_ok("cat log"), "exited with status = 0");
	deque_free(&expected);
}

/* LLDB starts at a thread's first PSB, so the run must be long enough to hold one. */
static void lldb_traces_by_cpu(void **state)
{
	const char *log;

	(void)state;
	log = shell_ok(LLDB "-o 'settings set plugin.process.gdb-remote.packet-timeout 100' "
			    "-o 'b work' -o 'b finish' -o 'run 10000' "
			    "-o 'process trace start --per-cpu-tracing' -o continue "
			    "-o 'thread trace dump info' "
			    "-o 'thread trace dump instructions --count 2000' " PROGRAMS
			    "waits 2>&1");
	assert_contains(log, "Number of individual errors: 0");
	assert_true(count_occurrences(log, "waits`step") > 100);
}

static void gdb_is_refused_the_branch_trace_store(void **state)
{
	const char *log =
		shell(GDB
		      "-ex 'break run' -ex run -ex 'record btrace bts' -ex 'info record' " PROGRAMS
		      "branches 2>&1")
			.out;

	(void)state;
	assert_contains(log, "Branch Trace Store, which has no driver here; topasim boot");
	assert_contains(log, "No recording is currently active");
}

static void a_consumer_under_a_debugger_is_refused_with_a_note(void **state)
{
	static const char *const debuggers[] = { "strace -o /dev/null",
						 "gdb -nx -q -batch -ex run --args" };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(debuggers); i++) {
		const char *log =
			shell(EXEC "%s " PROGRAMS "consumer exact_switches 2>&1", debuggers[i]).out;

		assert_contains(log, "cannot observe itself, as it is not emulated; topasim boot");
		assert_contains(log, "PERF_EVENT_IOC_RESET");
	}
}

static void an_event_that_cannot_see_its_program_draws_a_note(void **state)
{
	(void)state;
	assert_contains(shell(EXEC "perf stat -e instructions:u strace -V").err,
			"runs natively and no event sees it; topasim boot");
	assert_contains(
		shell(GDB "-ex 'break run' -ex run -ex 'record btrace pt' " PROGRAMS "branches")
			.err,
		"an event saw no instruction");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gdb_has_the_exact_history_and_steps_backwards),
		cmocka_unit_test(gdb_records_threads_when_a_script_starts_it),
		cmocka_unit_test(a_watchpoint_stops_a_recorded_program),
		cmocka_unit_test(lldb_dumps_the_exact_instructions),
		cmocka_unit_test(lldb_traces_by_cpu),
		cmocka_unit_test(gdb_is_refused_the_branch_trace_store),
		cmocka_unit_test(a_consumer_under_a_debugger_is_refused_with_a_note),
		cmocka_unit_test(an_event_that_cannot_see_its_program_draws_a_note),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
