/*
 * The process between the simulator and the program. It adopts the program's orphans, so it can
 * tell when all have ended, and it kills them when told to or when the simulator dies.
 */
#ifndef SIM_WORKLOAD_PROGRAM_SUPERVISOR_H
#define SIM_WORKLOAD_PROGRAM_SUPERVISOR_H

#include "sim/workload/program.h"
#include "sim/workload/program/qemu.h"

struct launch {
	const struct program_options *options;
	struct queue *queue;
	const struct qemu_paths *qemu; /* NULL to single-step */
	int qemu_log;		       /* takes qemu's standard error until the plugin has loaded */
};

/* Returns the supervisor's pid, which the caller must reap, or a negative errno. */
pid_t supervisor_start(const struct launch *launch, struct error *error);

/* Makes the supervisor kill what is left of the program, and exit. */
void supervisor_dismiss(struct queue *queue, pid_t supervisor);

#endif
