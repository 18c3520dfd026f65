/*
 * Turns the system calls that concern the PMU into calls to the simulator, for `topasim exec`.
 * It is built into the qemu plugin, which has every system call of an emulated program, and into
 * the library that a native debugger preloads. Each supplies the link_ functions.
 */
#ifndef SIM_SHIMS_SYSCALLS_SYSCALLS_H
#define SIM_SHIMS_SYSCALLS_SYSCALLS_H

#include <sys/syscall.h>

#include "sim/workload/program/code_map.h"

#define NOT_INTERCEPTED LONG_MIN

/* Returns the result as the kernel would, or NOT_INTERCEPTED for the caller to make the call. */
long syscalls_intercept(const struct system_call *call);
/* A new process does not inherit rings. */
void syscalls_begin_child(void);
/* Whether this process image has used an event. */
bool syscalls_used_event(void);

/*
 * Returns @path, which starts at the descriptor @folder, or stores and returns its place in the
 * simulator's folder. With @follow, a link at its end counts too.
 */
const char *syscalls_redirect(int folder, const char *path, bool follow, char moved[PATH_MAX]);

/* Sends @size bytes of the call's data too. Returns its result. */
long call_simulator(struct call *call, enum call_kind kind, size_t size);
/* For a call with at most two arguments, and no data. */
long tell_simulator(enum call_kind kind, uint64_t first, uint64_t second);
/* Puts the profile's answer over EAX, EBX, ECX and EDX. */
void simulate_cpuid(uint32_t leaf, uint32_t subleaf, uint32_t registers[4]);

struct queue *link_queue(void);
/* Leaves the result as it was if no simulator answers. */
void link_exchange(struct call *call);
/* Makes the call as the program would have. Pointers must be to its memory. */
long link_system_call(const struct system_call *call);

#endif
