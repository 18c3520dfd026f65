/* Running a scenario, given as text, inside the test program. */
#ifndef TB_SYSTEM_PLAY_H
#define TB_SYSTEM_PLAY_H

#include "sim/tools/scenario/scenario.h"
#include "tb/system/testing.h"

/* The scenario must load and run, but may fail. @options may be NULL. */
struct report play_with(const struct run_options *options, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* The scenario must pass. */
struct run_stats play(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
