/*
 * Runs that `make test` makes in bulk, as one short test each: the regression's first seeds,
 * and each scenario that traces no real program.
 * A mutant can then meet the quick ones first.
 */
#include <stdio.h>

#include "tb/system/shell.h"

#define RUNS_MAX     1024
#define SEED_BATCHES 8
#define BATCH_SEEDS  8

static void the_run_passes(void **arguments)
{
	shell_ok("topasim %s", (const char *)*arguments);
}

static struct CMUnitTest run_of(char *arguments)
{
	return (struct CMUnitTest){ .name = arguments,
				    .test_func = the_run_passes,
				    .initial_state = arguments };
}

int main(void)
{
	static struct CMUnitTest tests[RUNS_MAX];
	static char arguments[RUNS_MAX][128];
	char *names = strdup(shell_ok("cd \"$TREE\" && grep -rL '^program' tb/scenarios | sort"));
	size_t count = 0;
	char *rest;

	for (int batch = 0; batch < SEED_BATCHES; batch++)
		snprintf(arguments[count++], sizeof(arguments[0]),
			 "regress -j 1 --examples 0 --seeds %d..%d", batch * BATCH_SEEDS + 1,
			 (batch + 1) * BATCH_SEEDS);
	for (char *name = strtok_r(names, "\n", &rest); name; name = strtok_r(NULL, "\n", &rest)) {
		assert_true(count < RUNS_MAX);
		snprintf(arguments[count++], sizeof(arguments[0]), "run \"$TREE\"/%s", name);
	}
	free(names);
	for (size_t i = 0; i < count; i++)
		tests[i] = run_of(arguments[i]);
	return _cmocka_run_group_tests("runs", tests, count, NULL, NULL);
}
