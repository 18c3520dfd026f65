#ifndef SIM_SHIMS_PRELOAD_DEBUGGER_LINK_H
#define SIM_SHIMS_PRELOAD_DEBUGGER_LINK_H

#include "sim/shims/preload/preload.h"
#include "sim/workload/program/producer.h"

/* Maps the queue when first asked. NULL if there is none. */
struct queue *link_queue(void);

#endif
