/* The part of a run that --wave-at names. */
#ifndef SIM_TOOLS_VIEW_MOMENT_H
#define SIM_TOOLS_VIEW_MOMENT_H

#include "sim/base/error.h"
#include "sim/base/random.h"
#include "sim/base/util.h"
#include "sim/hw/observer.h"

/* The cycles that are worth a waveform. */
#define CYCLES_AROUND_MOMENT  UINT64_C(2000)
#define CYCLES_BEFORE_FAILURE UINT64_C(5000)
/* A viewer shows nothing past the end of a file, where a marker would be on the window's edge. */
#define CYCLES_AFTER_FINDING UINT64_C(40)

/* A run that fails before any other moment has its waves there too. */
#define MOMENT_OF_FAILURE EVENT_FINDING

/* The @nth event of a kind, from 1. An nth of 0 is no moment. */
struct moment {
	enum event_kind kind;
	uint64_t nth;
};

/* What came of watching a run. All zero is that of one that was not watched. */
struct view_outcome {
	bool watched;
	bool has_window; /* unless a moment was named, and neither it nor a failure came */
	uint64_t moments_seen;
	struct range wave_cycles;
	struct error trouble; /* with a view that was asked for; empty for none */
};

static inline struct range cycles_around(uint64_t cycle)
{
	return (struct range){ cycle - min_u64(cycle, CYCLES_AROUND_MOMENT),
			       cycle + CYCLES_AROUND_MOMENT };
}

static inline struct range cycles_of_failure(uint64_t cycle, bool is_finding)
{
	return (struct range){ cycle - min_u64(cycle, CYCLES_BEFORE_FAILURE),
			       cycle + (is_finding ? CYCLES_AFTER_FINDING : 0) };
}

/* EVENT or EVENT:N. */
int moment_parse(const char *text, struct moment *moment, struct error *error);

#endif
