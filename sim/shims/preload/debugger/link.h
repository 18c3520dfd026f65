#ifndef SIM_SHIMS_PRELOAD_DEBUGGER_LINK_H
#define SIM_SHIMS_PRELOAD_DEBUGGER_LINK_H

#include "sim/shims/preload/preload.h"

/*
 * Bracket the library's own work, whose calls of the C library must not come back to it. The first
 * returns false if that work is under way, or there is no simulator. The second restores errno.
 */
bool link_enter(void);
void link_leave(void);

/* processor.c */
void processor_take_over(void);

#endif
