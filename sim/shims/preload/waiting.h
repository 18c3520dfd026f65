/* What the ways of waiting share. A pipe only ends the wait: the simulator says what is ready. */
#ifndef SIM_SHIMS_PRELOAD_WAITING_H
#define SIM_SHIMS_PRELOAD_WAITING_H

#include <time.h>

#include "sim/shims/preload/preload.h"

#define NS_PER_MS 1000000L
#define NS_PER_S  1000000000L
#define FOREVER	  (-1L)

/* Takes nanoseconds from now, or FOREVER. */
long deadline_after(long timeout);
/* Nanoseconds, at least 0, or FOREVER. */
long deadline_left(long deadline);

static inline long from_milliseconds(int timeout)
{
	return timeout < 0 ? FOREVER : timeout * NS_PER_MS;
}

#endif
