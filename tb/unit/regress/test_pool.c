/* Trials get their verdicts, in order, whatever becomes of their processes. */
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/base/util.h"
#include "sim/tools/regress/pool.h"
#include "tb/system/testing.h"

struct record {
	struct verdict verdicts[8];
	uint64_t taken, stop_at;
};

static bool take(void *context, uint64_t index, const struct verdict *verdict)
{
	struct record *record = context;

	assert_int_equal(index, record->taken++);
	if (!verdict->report.failed)
		assert_int_equal(verdict->report.seed, index);
	if (index < COUNT_OF(record->verdicts))
		record->verdicts[index] = *verdict;
	return record->taken != record->stop_at;
}

static struct record run(struct pool pool, struct batch batch, uint64_t stop_at)
{
	struct record record = { .stop_at = stop_at };
	struct error error;

	batch.take = take;
	batch.context = &record;
	assert_int_equal(pool_run(&pool, &batch, &error), 0);
	assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
	assert_int_equal(errno, ECHILD);
	return record;
}

static void first_is_slow(void *context, uint64_t index, struct verdict *verdict)
{
	(void)context;
	if (!index)
		usleep(500000);
	verdict->report.seed = index;
}

static void verdicts_come_in_order_however_long_the_first_takes(void **state)
{
	(void)state;
	assert_int_equal(run((struct pool){ 2, 60 },
			     (struct batch){ .count = 300, .work = first_is_slow }, 0)
				 .taken,
			 300);
}

static void die(void *context, uint64_t index, struct verdict *verdict)
{
	(void)context;
	signal(SIGSEGV, SIG_DFL);
	if (index == 1)
		raise(SIGSEGV);
	if (index == 2)
		_exit(0);
	if (index == 3)
		_exit(7);
	verdict->report.seed = index;
}

static void a_trial_that_dies_is_a_crash_and_the_rest_go_on(void **state)
{
	struct record record =
		run((struct pool){ 2, 60 }, (struct batch){ .count = 5, .work = die }, 0);

	(void)state;
	for (size_t i = 1; i <= 3; i++)
		assert_ptr_equal(record.verdicts[i].report.rule, VERDICT_CRASH);
	assert_contains(record.verdicts[1].report.failure, "Segmentation fault");
	assert_contains(record.verdicts[3].report.failure, "status 7");
	assert_int_equal(record.taken, 5);
	assert_false(record.verdicts[4].report.failed);
}

static void never_end(void *context, uint64_t index, struct verdict *verdict)
{
	sigset_t all;

	(void)context;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	verdict->report.seed = index;
	for (volatile bool stuck = index > 0; stuck;)
		if (index == 2)
			pause();
}

static void a_trial_that_spins_or_sleeps_for_ever_is_a_hang(void **state)
{
	struct record record =
		run((struct pool){ 3, 0.1 }, (struct batch){ .count = 3, .work = never_end }, 0);

	(void)state;
	assert_ptr_equal(record.verdicts[1].report.rule, VERDICT_HANG);
	assert_ptr_equal(record.verdicts[2].report.rule, VERDICT_HANG);
}

static void ending_a_batch_ends_the_trials_that_still_run(void **state)
{
	(void)state;
	assert_int_equal(
		run((struct pool){ 3, 3600 }, (struct batch){ .count = 3, .work = never_end }, 1)
			.taken,
		1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(verdicts_come_in_order_however_long_the_first_takes),
		cmocka_unit_test(a_trial_that_dies_is_a_crash_and_the_rest_go_on),
		cmocka_unit_test(a_trial_that_spins_or_sleeps_for_ever_is_a_hang),
		cmocka_unit_test(ending_a_batch_ends_the_trials_that_still_run),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
