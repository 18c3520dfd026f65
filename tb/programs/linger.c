/*
 * Leaves a daemon, a grandchild in a session of its own that waits for ever, and has no C library.
 * The first process then exits with 3, or with any argument waits too.
 */
#include "tb/programs/bare.h"

static long call(long number)
{
	return system_call(number, 0, 0, 0, 0);
}

int run(const char *argument)
{
	long child = call(__NR_fork);

	if (!child) {
		call(__NR_setsid);
		return call(__NR_fork) ? 0 : (int)call(__NR_pause);
	}
	system_call(__NR_wait4, child, 0, 0, 0);
	return *argument ? (int)call(__NR_pause) : 3;
}

BARE_PROGRAM
