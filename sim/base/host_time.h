/* The host's clocks, for progress and time limits. Nothing simulated may depend on them. */
#ifndef SIM_BASE_HOST_TIME_H
#define SIM_BASE_HOST_TIME_H

#include <stdint.h>
#include <time.h>

/* 0 if the clock cannot be read. */
static inline double clock_seconds(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline double host_seconds(void)
{
	return clock_seconds(CLOCK_MONOTONIC);
}

static inline uint64_t host_milliseconds(void)
{
	return (uint64_t)(host_seconds() * 1e3);
}

#endif
