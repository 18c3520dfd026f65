/*
 * Runs numbered trials side by side, each in a process of its own. No trial can disturb
 * another, and one that crashes or hangs still gets a verdict.
 */
#ifndef SIM_TOOLS_REGRESS_POOL_H
#define SIM_TOOLS_REGRESS_POOL_H

#include "sim/tools/regress/verdict.h"

#define POOL_MAX_JOBS 512

/* A trial that sleeps uses no CPU time, so it hangs after this many timeouts by the clock. */
#define POOL_SLEEP_FACTOR 20

struct pool {
	size_t jobs;
	double timeout; /* seconds of CPU time, after which a trial hangs */
};

struct batch {
	uint64_t count;
	/* Runs in the trial's process. */
	void (*work)(void *context, uint64_t index, struct verdict *verdict);
	/* Runs in the caller's, in order of @index. Returning false ends the batch. */
	bool (*take)(void *context, uint64_t index, const struct verdict *verdict);
	void *context;
};

/* Flushes every stream, and ends early at interrupt_signal(). However it ends, it leaves no process
 * behind. */
int pool_run(const struct pool *pool, const struct batch *batch, struct error *error);

#endif
