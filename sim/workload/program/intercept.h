/* Starting an image with its perf calls intercepted: see struct interception. */
#ifndef SIM_WORKLOAD_PROGRAM_INTERCEPT_H
#define SIM_WORKLOAD_PROGRAM_INTERCEPT_H

#include "sim/workload/program/queue.h"

/* Whether an ELF file that this thread is to run is a debugger, or the subject of one. */
bool intercept_runs_natively(const struct queue *queue, const char *image);

/*
 * Copies @envp, with the library last in LD_PRELOAD. A debugger, and no other, is given the
 * queue's path. Returns one block to free(), or NULL.
 */
char **intercept_environment(const struct interception *interception, char *const *envp,
			     const char *debugger_queue);

/* Keeps this process and its descendants from the host's PMU, where the kernel allows that. */
void intercept_hide_host_pmu(void);

#endif
