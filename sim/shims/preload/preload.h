/*
 * The library that `topasim exec` preloads. It stands in front of the C library, and turns what
 * concerns the PMU into calls to the simulator. Its own code is traced like any other, so a
 * process that holds no event passes through it in a few instructions.
 *
 * It is built twice: with emulated.c for programs under qemu, and with debugger/ for debuggers.
 */
#ifndef SIM_SHIMS_PRELOAD_PRELOAD_H
#define SIM_SHIMS_PRELOAD_PRELOAD_H

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

#include "sim/base/util.h"
#include "sim/workload/call.h"

#define EXPORTED __attribute__((visibility("default")))

/* Defines own_NAME(), which the program gets when it calls NAME(). */
#define INTERPOSE(type, name, ...)                            \
	EXPORTED type own_##name(__VA_ARGS__) __asm__(#name); \
	type own_##name(__VA_ARGS__)
/* It gets the same for another name. */
#define INTERPOSE_TOO(name, other) \
	EXPORTED __typeof__(own_##name) own_##other __asm__(#other) __attribute__((alias(#name)))

/* The function that the program would have got. */
#define NEXT(name)                                                \
	({                                                        \
		static void *_Atomic next;                        \
		(__typeof__(&own_##name))find_next(&next, #name); \
	})

static inline void *find_next(void *_Atomic *known, const char *name)
{
	void *function = *known;

	if (!function)
		*known = function = dlsym(RTLD_NEXT, name);
	return function;
}

/* emulated.c or debugger/link.c */

/* Leaves the result as it was if no simulator answers. */
void link_exchange(struct call *call);
/* Gives a thread that runs natively a channel. Returns false if this process cannot. */
bool link_introduce(pid_t tid);
/* Whether this process is a debugger's subject, and so should be left as it is. */
bool link_is_debugged(void);

/* core.c */

/* Set once the process may have an event's descriptor. */
extern atomic_bool holds_events;

/* Sends @size bytes of the call's data too. Returns its result, and keeps errno. */
long call_simulator(struct call *call, enum call_kind kind, size_t size);
/* For a call with at most two arguments, and no data. */
long tell_simulator(enum call_kind kind, uint64_t first, uint64_t second);
/* All zero if no simulator answers. */
const struct surroundings *surroundings(void);

/* 0 unless @fd is an event's. Keeps errno. */
uint64_t event_key(int fd);

static inline uint64_t held_event_key(int fd)
{
	return holds_events ? event_key(fd) : 0;
}

/* Turns a negative errno into the C library's way of failing. */
static inline long libc_result(long result)
{
	if (result >= 0)
		return result;
	errno = (int)-result;
	return -1;
}

/* processor.c */
void processor_take_over(void);

#endif
