/* The part of a run that --wave-at names. */
#ifndef SIM_TOOLS_VIEW_MOMENT_H
#define SIM_TOOLS_VIEW_MOMENT_H

#include "sim/base/error.h"
#include "sim/hw/observer.h"

/* The cycles that are worth a waveform. */
#define CYCLES_AROUND_MOMENT  UINT64_C(2000)
#define CYCLES_BEFORE_FAILURE UINT64_C(5000)

/* The @nth event of a kind, from 1. */
struct moment {
	enum event_kind kind;
	uint64_t nth;
};

/* EVENT or EVENT:N. */
int moment_parse(const char *text, struct moment *moment, struct error *error);

#endif
