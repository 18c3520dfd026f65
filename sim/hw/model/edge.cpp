// One clock edge of the model. The build compiles this file with the generated logic in front
// of it, so that a cycle becomes one function.
#include "sim/hw/model/edge.h"

#include "Vpmu_top___024root.h"

void lower_clock(Vpmu_top &top)
{
	top.clk_i = top.writer_clk_i = top.control_clk_i = top.counters_clk_i = 0;
	top.eval();
}

// Without its clock, a block costs no simulation time.
void raise_clock(Vpmu_top &top)
{
	top.clk_i = 1;
	top.writer_clk_i = top.writer_awake_o || !top.rst_ni;
	top.control_clk_i = top.control_awake_o || !top.rst_ni;
	top.counters_clk_i = top.counters_awake_o || !top.rst_ni;
	top.eval();
}

#if VERILATOR_VERSION_INTEGER == 5006000 && !defined(PLAIN_MODEL)

void Vpmu_top___024root___eval_ico(Vpmu_top___024root *vlSelf);
void Vpmu_top___024root___eval_triggers__act(Vpmu_top___024root *vlSelf);
void Vpmu_top___024root___eval_nba(Vpmu_top___024root *vlSelf);

// eval() loops until nothing more is triggered. No clock here is derived from logic, so one pass
// over the inputs and one over the registers is all that it would do. The names are 5.006's own.
__attribute__((flatten)) void clock_edge(Vpmu_top &top)
{
	Vpmu_top___024root *root = top.rootp;

	root->__VicoTriggered.at(0) = true;
	Vpmu_top___024root___eval_ico(root);
	root->__Vtrigrprev__TOP__clk_i = 0;
	root->__Vtrigrprev__TOP__writer_clk_i = 0;
	root->__Vtrigrprev__TOP__control_clk_i = 0;
	root->__Vtrigrprev__TOP__counters_clk_i = 0;
	root->clk_i = 1;
	root->writer_clk_i = root->writer_awake_o;
	root->control_clk_i = root->control_awake_o;
	root->counters_clk_i = root->counters_awake_o;
	Vpmu_top___024root___eval_triggers__act(root);
	root->__VnbaTriggered = root->__VactTriggered;
	Vpmu_top___024root___eval_nba(root);
}

#else

void clock_edge(Vpmu_top &top)
{
	lower_clock(top);
	raise_clock(top);
}

#endif
