/* Programs that use signals hard give their native results, under `record` and under `exec`. */
#include <signal.h>

#include "tb/interop/executing.h"

/* As the build found by trial. Such a qemu must draw a warning, and can promise no more. */
static bool qemu_is_faulty(void)
{
	return !shell("grep -q misaligns-signal-stack \"$BUILT/topasim-qemu.traits\"").status;
}

static void expect_native_result(const char *runner, const char *check)
{
	bool faulty = qemu_is_faulty();
	struct outcome outcome = shell("ulimit -c 0; %s " PROGRAMS "handlers %s", runner, check);

	if (faulty) {
		assert_contains(outcome.err, QEMUS_WARNING);
		return;
	}
	assert_null(strstr(outcome.err, QEMUS_WARNING));
	if (outcome.status)
		give_up("%s exits with %d: %s", runner, outcome.status, outcome.err);
	assert_contains(outcome.out, check);
}

static void the_result_is_the_native_one(void **state)
{
	assert_contains(shell_ok("ulimit -c 0; " PROGRAMS "handlers %s", (char *)*state), *state);
	expect_native_result("topasim record -q --", *state);
	assert_string_equal(perf_errors(), "");
	expect_native_result(EXEC "--", *state);
}

static void a_faulty_qemu_and_no_other_crashes_a_handler_that_prints_floats(void **state)
{
	int expected = qemu_is_faulty() ? 128 + SIGSEGV : 0;

	(void)state;
	assert_int_equal(shell("ulimit -c 0; " EXEC PROGRAMS "handlers floats").status, expected);
}

static void a_program_with_no_handler_draws_no_warning(void **state)
{
	(void)state;
	assert_string_equal(shell("topasim record -q true").err, "");
}

#define CHECK(name)                                                                            \
	{ "the_result_is_the_native_one (" name ")", the_result_is_the_native_one, NULL, NULL, \
	  name }

int main(void)
{
	const struct CMUnitTest tests[] = {
		CHECK("floats"),
		CHECK("sigaltstack"),
		CHECK("cancel"),
		CHECK("queue"),
		CHECK("registers"),
		CHECK("abort"),
		cmocka_unit_test(a_faulty_qemu_and_no_other_crashes_a_handler_that_prints_floats),
		cmocka_unit_test(a_program_with_no_handler_draws_no_warning),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
