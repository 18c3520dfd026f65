#include "tb/axi/model.h"

#include <climits>
#include <type_traits>

#include "Vtopa_axi.h"
#include "verilated.h"

// The build defines each parameter as a macro, too.
const struct axi_parameters axi_parameters = {
	AXI_AddrBits, AXI_FifoBytes, AXI_MaxBeats, AXI_MaxOutstanding, AXI_Id, AXI_Cache, AXI_Prot
};

namespace
{
struct random_context : VerilatedContext {
	explicit random_context(uint64_t seed)
	{
		threads(1);
		randReset(2);
		randSeed(static_cast<int>(seed % INT_MAX) + 1);
	}
};
} // namespace

struct axi_model {
	random_context context;
	Vtopa_axi top{ &context };

	explicit axi_model(uint64_t seed) : context(seed)
	{
	}
};

struct axi_model *axi_model_create(uint64_t seed)
{
	return new axi_model(seed);
}

void axi_model_destroy(struct axi_model *model)
{
	Verilated::threadContextp(&model->context);
	delete model;
}

void axi_model_clock(struct axi_model *model, struct axi_ports *ports)
{
	Vtopa_axi &top = model->top;

#define DRIVE(name) \
	top.name = static_cast<std::remove_reference_t<decltype(top.name)>>(ports->name);
	AXI_INPUTS(DRIVE)
#undef DRIVE
	top.clk_i = 0;
	top.eval();
	top.clk_i = 1;
	top.eval();
#define SAMPLE(name) ports->name = top.name;
	AXI_OUTPUTS(SAMPLE)
#undef SAMPLE
}
