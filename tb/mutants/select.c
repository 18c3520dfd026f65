/*
 * Lets the environment steer a program that holds mutants:
 *
 *   MUTANT          the number of the mutant to switch on; none if unset
 *   MUTANT_REACHED  a file of MUTANTS_MAX bytes, to mark each mutant whose place is reached
 *   MUTANT_TEST     the one test to run; if empty, the tests are listed instead
 */
#include "tb/mutants/select.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tb/system/testing.h"

static unsigned char unrecorded[MUTANTS_MAX];
unsigned char *mutant_reached = unrecorded;
int mutant_chosen;

__attribute__((constructor)) static void read_environment(void)
{
	const char *number = getenv("MUTANT"), *path = getenv("MUTANT_REACHED");
	int file;

	if (number)
		mutant_chosen = (int)strtol(number, NULL, 10);
	if (!path)
		return;
	file = open(path, O_RDWR);
	mutant_reached = mmap(NULL, MUTANTS_MAX, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	if (mutant_reached == MAP_FAILED)
		abort();
	close(file);
}

int mutant_number(void)
{
	return mutant_chosen;
}

/* The linker's --wrap puts the first in the place of cmocka's own, which is the second. */
typedef int group_runner(const char *group, const struct CMUnitTest *tests, size_t count,
			 CMFixtureFunction setup, CMFixtureFunction teardown);
group_runner run_chosen_test __asm__("__wrap__cmocka_run_group_tests");
group_runner run_group __asm__("__real__cmocka_run_group_tests");

int run_chosen_test(const char *group, const struct CMUnitTest *tests, size_t count,
		    CMFixtureFunction setup, CMFixtureFunction teardown)
{
	const char *name = getenv("MUTANT_TEST");

	if (!name)
		return run_group(group, tests, count, setup, teardown);
	for (size_t i = 0; i < count; i++) {
		if (!*name)
			puts(tests[i].name);
		else if (!strcmp(name, tests[i].name))
			return run_group(group, &tests[i], 1, setup, teardown);
	}
	return 0;
}
