/* Waits for SIGUSR1, unless it has an argument, and then calls step() 1000 times and finish() once. */
#include <signal.h>

#include "tb/programs/hosted.h"

static volatile int steps;

static void on_signal(int number)
{
	(void)number;
}

static NOINLINE void step(void)
{
	steps++;
}

static NOINLINE void finish(void)
{
	REQUIRE(steps == 1000);
}

static NOINLINE void work(void)
{
	for (int i = 0; i < 1000; i++)
		step();
	finish();
}

int main(int argc, char **argv)
{
	(void)argv;
	signal(SIGUSR1, on_signal);
	if (argc == 1)
		pause();
	work();
	return 0;
}
