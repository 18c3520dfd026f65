/* The event log: a line for each happening. */
#ifndef SIM_TOOLS_VIEW_LOG_H
#define SIM_TOOLS_VIEW_LOG_H

#include <stdio.h>

#include "sim/hw/machine/machine.h"

void log_happening(FILE *stream, const struct cpu *cpu, const struct happening *happening);

#endif
