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
void Vtopa_pmu___024root___eval_settle(Vtopa_pmu___024root *vlSelf);
void Vtopa_pmu___024root___eval_ico(Vtopa_pmu___024root *vlSelf);
void Vtopa_pmu___024root___eval_triggers__act(Vtopa_pmu___024root *vlSelf);
void Vtopa_pmu___024root___eval_nba(Vtopa_pmu___024root *vlSelf);

#include "steady.inc"

// eval() loops until nothing more is triggered. Nothing here acts on a falling edge, and a gated
// clock rises with clk_i, so one pass over the registers is all that it would do.
static __attribute__((flatten, noinline)) void edge_of_any_clocks(Vtopa_pmu___024root *root)
{
	root->__VicoTriggered.at(0) = true;
	root->clk_i = 0;
	Vtopa_pmu___024root___eval_ico(root);
	Vtopa_pmu___024root___eval_triggers__act(root);
	root->clk_i = 1;
	Vtopa_pmu___024root___eval_ico(root);
	Vtopa_pmu___024root___eval_triggers__act(root);
	root->__VnbaTriggered = root->__VactTriggered;
	Vtopa_pmu___024root___eval_nba(root);
}

// Returns false, with only the inputs' logic done, if the cycle is not a steady one.
template <cycle_kind kind>
static __attribute__((flatten, noinline)) bool steady_edge(Vtopa_pmu___024root *root)
{
	steady_locals locals;

	steady_eval_ico(root, locals, false, kind);
	if (!IS_STEADY(root))
		return false;
	steady_eval_nba(root, locals, !IS_WRITER_CLOSED(root), kind);
	return true;
}

void clock_edge(Vtopa_pmu &top, cycle_kind &kind)
{
	Vtopa_pmu___024root *root = top.rootp;

	if (kind != TRACING && kind != MUTED)
		kind = !IS_USUAL(root)	  ? UNUSUAL
		       : IS_TRACING(root) ? TRACING
		       : IS_MUTED(root)	  ? MUTED
					  : USUAL;
	if (kind == TRACING ? steady_edge<TRACING>(root)
	    : kind == MUTED ? steady_edge<MUTED>(root)
			    : kind == USUAL && steady_edge<USUAL>(root))
		return;
	kind = UNUSUAL;
	edge_of_any_clocks(root);
}

void refresh_signals(Vtopa_pmu &top)
{
	Vtopa_pmu___024root___eval_settle(top.rootp);
	for (CData &changed : top.rootp->__Vm_traceActivity.m_storage)
		changed = 1;
}

#else

void clock_edge(Vtopa_pmu &top, cycle_kind &)
{
	lower_clock(top);
	raise_clock(top);
}

void refresh_signals(Vtopa_pmu &)
{
}

#endif
