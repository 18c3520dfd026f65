#ifndef SIM_HW_MODEL_EDGE_H
#define SIM_HW_MODEL_EDGE_H

#include "Vtopa_pmu.h"

// Both need the model to have been evaluated once already.
void lower_clock(Vtopa_pmu &top);
void raise_clock(Vtopa_pmu &top);
// The same result as those two in turn, as fast as this version of Verilator allows.
void clock_edge(Vtopa_pmu &top);

#endif
