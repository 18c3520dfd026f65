// One clock edge of the model. The build compiles this file with the generated logic in front
// of it, so that a cycle becomes one function.
#include "sim/hw/model/edge.h"

#include "Vtopa_pmu___024root.h"

void lower_clock(Vtopa_pmu &top)
{
	top.clk_i = 0;
	top.eval();
}

void raise_clock(Vtopa_pmu &top)
{
	top.clk_i = 1;
	top.eval();
}

#if VERILATOR_VERSION_INTEGER == 5006000 && !defined(PLAIN_MODEL)

// These names, and those that steady.awk knows, are 5.006's own.
void Vtopa_pmu___024root___eval_ico(Vtopa_pmu___024root *vlSelf);
void Vtopa_pmu___024root___eval_triggers__act(Vtopa_pmu___024root *vlSelf);
void Vtopa_pmu___024root___eval_nba(Vtopa_pmu___024root *vlSelf);

#include "steady.inc"

// eval() loops until nothing more is triggered. Nothing here acts on a falling edge, and a gated
// clock rises with clk_i, so one pass over the registers is all that it would do.
static __attribute__((noinline)) void edge_of_any_clocks(Vtopa_pmu___024root *root)
{
	Vtopa_pmu___024root___eval_triggers__act(root);
	root->clk_i = 1;
	root->__VicoTriggered.at(0) = true;
	Vtopa_pmu___024root___eval_ico(root);
	Vtopa_pmu___024root___eval_triggers__act(root);
	root->__VnbaTriggered = root->__VactTriggered;
	Vtopa_pmu___024root___eval_nba(root);
}

__attribute__((flatten)) void clock_edge(Vtopa_pmu &top)
{
	Vtopa_pmu___024root *root = top.rootp;

	root->clk_i = 0;
	steady_eval_ico(root, false);
	if (ANOTHER_GATE_IS_OPEN(root))
		edge_of_any_clocks(root);
	else
		steady_eval_nba(root, WRITER_GATE_IS_OPEN(root));
}

#else

void clock_edge(Vtopa_pmu &top)
{
	lower_clock(top);
	raise_clock(top);
}

#endif
