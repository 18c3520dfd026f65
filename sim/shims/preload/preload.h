/*
 * The libraries that `topasim exec` preloads. That of an emulated program is next to nothing. A
 * debugger runs natively, so its library, with debugger/, also stands in front of the C library.
 */
#ifndef SIM_SHIMS_PRELOAD_PRELOAD_H
#define SIM_SHIMS_PRELOAD_PRELOAD_H

#include <dlfcn.h>

#include "sim/shims/syscalls/syscalls.h"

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

#endif
