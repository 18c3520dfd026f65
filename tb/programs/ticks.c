/*
 * ticks N: a fixed loop of assorted branches, with no C library, under a timer that fires every N
 * times 100 microseconds. N is one digit, and 0 means never. Each tick adds three instructions:
 * the handler's return, and two that make the rt_sigreturn system call.
 */
#include "tb/programs/bare.h"

#define LAPS 100000

static volatile uint32_t sink;

static void on_tick(void)
{
}

static NOINLINE void add(uint32_t value)
{
	sink += value;
}

static NOINLINE void mix(uint32_t value)
{
	if (value & 4)
		add(value);
	sink ^= value;
}

static void set_timer(long microseconds)
{
	const long timer[] = { 0, microseconds, 0, microseconds };

	system_call(__NR_setitimer, 0, (long)timer, 0, 0);
}

int run(const char *argument)
{
	static void (*const volatile steps[])(uint32_t) = { add, mix };

	handle(SIGALRM, (uint64_t)on_tick);
	set_timer(100L * (*argument & 15));
	for (uint32_t lap = 0; lap < LAPS; lap++)
		steps[lap % 3 & 1](lap);
	set_timer(0);
	return 0;
}

BARE_PROGRAM
