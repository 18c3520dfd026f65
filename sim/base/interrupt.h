/* SIGINT, SIGTERM and SIGHUP as a request to end early, so that a command can finish its files. */
#ifndef SIM_BASE_INTERRUPT_H
#define SIM_BASE_INTERRUPT_H

#include <stdbool.h>

/* Signals that are ignored stay so. One that comes a while after the first ends the process. */
void interrupt_catch(void);
/* The signal that came since then, or 0. */
int interrupt_signal(void);
/* Has such a signal set @flag, at once if it has come. NULL ends that. */
void interrupt_sets(bool *flag);
/* Stops catching. Returns the signal that came, or 0, and forgets it. */
int interrupt_release(void);
/* Unless @signal is 0, ends the process by it, as its parent expects. */
void interrupt_end_by(int signal);

#endif
