/* The event log: a line for each notable event within wave.cycles. */
#ifndef SIM_TOOLS_VIEW_LOG_H
#define SIM_TOOLS_VIEW_LOG_H

#include <stdio.h>

#include "sim/hw/device.h"

struct event_log {
	struct observer observer;
	FILE *stream;
	unsigned depth[MAX_CPUS]; /* of driver functions */
};

/* It ends when its observer is removed, or with the simulation. */
void log_start(struct event_log *log, struct simulation *sim, FILE *stream);

#endif
