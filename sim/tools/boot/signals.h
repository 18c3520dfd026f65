/* The signals that are meant for the guest's command, and the timer of --timeout. */
#ifndef SIM_TOOLS_BOOT_SIGNALS_H
#define SIM_TOOLS_BOOT_SIGNALS_H

#include <stdbool.h>

#include "sim/tools/boot/calls.h"

/* From now on, a system call that blocks is interrupted several times a second. */
void signals_catch(void);
void signals_stop_timer(void);
/* Moves those that have come into @tick. */
void signals_take(struct guest_tick *tick);
/* One that has waited to be taken for @seconds or more, or 0. */
int signals_overdue(unsigned seconds);

#endif
