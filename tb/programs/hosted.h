/* For test programs that use the C library. Each checks itself, and exits with 0 if all is well. */
#ifndef TB_PROGRAMS_HOSTED_H
#define TB_PROGRAMS_HOSTED_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)

static inline void require(int holds, const char *text, const char *file, int line)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: %s does not hold\n", file, line, text);
	_exit(1);
}

/* Counts the steps of the Collatz sequence, whose branches follow no pattern. */
static inline unsigned collatz(unsigned long value)
{
	unsigned steps = 0;

	for (; value > 1; steps++)
		value = value % 2 ? 3 * value + 1 : value / 2;
	return steps;
}

#endif
