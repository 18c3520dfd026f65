#include "tb/bench/empty.h"

#include "Vempty.h"
#include "verilated.h"

uint64_t empty_design_run(uint64_t cycles)
{
	VerilatedContext context;

	context.threads(1);
	Vempty top{ &context };

	for (uint64_t cycle = 0; cycle < cycles; cycle++) {
		top.clk_i = 0;
		top.eval();
		top.clk_i = 1;
		top.eval();
	}
	top.final();
	return top.count_o;
}
