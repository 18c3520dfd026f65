#ifndef SIM_HW_MODEL_EDGE_H
#define SIM_HW_MODEL_EDGE_H

#include "Vpmu_top.h"

// Both need the model to have been evaluated once already.
void lower_clock(Vpmu_top &top);
void raise_clock(Vpmu_top &top);
// The same result as those two in turn, as fast as this version of Verilator allows.
void clock_edge(Vpmu_top &top);

#endif
