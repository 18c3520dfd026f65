#ifndef SIM_HW_MODEL_EDGE_H
#define SIM_HW_MODEL_EDGE_H

#include "Vtopa_pmu.h"

// steady.awk describes these.
enum cycle_kind {
	UNUSUAL,
	USUAL,
	TRACING,
	MUTED
};

// Both need the model to have been evaluated once already.
void lower_clock(Vtopa_pmu &top);
void raise_clock(Vtopa_pmu &top);
// The same result as those two in turn, as fast as this version of Verilator allows.
// It keeps @kind from one call to the next. Whatever else changes the model resets that to UNUSUAL.
void clock_edge(Vtopa_pmu &top, cycle_kind &kind);
// Brings up to date the signals that clock_edge() does not keep, because only a wave shows them.
void refresh_signals(Vtopa_pmu &top);

#endif
