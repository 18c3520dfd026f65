#include "sim/hw/model/model.h"

#include <cstring>
#include <deque>
#include <memory>
#include <new>

#include "sim/hw/model/edge.h"
#include "verilated.h"
#include "verilated_fst_c.h"
#include "verilated_syms.h"

namespace
{
constexpr uint64_t TICKS_PER_CYCLE = 10; // the time precision is 100 ps
constexpr size_t NOTE_TEXT_BYTES = 32;
constexpr const char *NOTE_NAMES[NOTE_COUNT] = { "driver_function", "msr_name", "in_pmi",
						 "aux_head", "aux_tail" };

// Without threads(1), each context would start a thread pool.
struct single_thread_context : VerilatedContext {
	single_thread_context()
	{
		threads(1);
		traceEverOn(true);
	}
};

// What a model was given for one cycle.
struct stimulus {
	uint64_t cycle;
#define PORT_VALUE(type, name) type name;
	MODEL_PORTS(PORT_VALUE)
#undef PORT_VALUE
	char notes[NOTE_COUNT][NOTE_TEXT_BYTES];
};
} // namespace

struct model {
	single_thread_context context;
	Vtopa_pmu top{ &context };
	std::unique_ptr<VerilatedFstC> waves;
	uint64_t first_recorded = UINT64_MAX, last_recorded = 0, next_recorded = 0;
	const VerilatedVar *notes[NOTE_COUNT] = {};
	// With delayed waves: the instance that records them, and the cycles that it has yet to
	// run.
	struct model *follower = nullptr;
	std::deque<stimulus> backlog;
	uint64_t delay = 0;
};

static stimulus stimulus_of(const struct model *model, uint64_t cycle)
{
	stimulus given;

	given.cycle = cycle;
#define READ_PORT(type, name) std::memcpy(&given.name, &model->top.name, sizeof(type));
	MODEL_PORTS(READ_PORT)
#undef READ_PORT
	for (int note = 0; note < NOTE_COUNT; note++)
		std::memcpy(given.notes[note], model->notes[note]->datap(),
			    model->notes[note]->entSize());
	return given;
}

static inline void clock_plainly(struct model *model, uint64_t cycle);

static void follow(struct model *follower, const stimulus &given)
{
#define DRIVE_INPUT(type, name)              \
	if (#name[sizeof(#name) - 2] == 'i') \
		std::memcpy(&follower->top.name, &given.name, sizeof(type));
	MODEL_PORTS(DRIVE_INPUT)
#undef DRIVE_INPUT
	for (int note = 0; note < NOTE_COUNT; note++)
		std::memcpy(follower->notes[note]->datap(), given.notes[note],
			    follower->notes[note]->entSize());
	clock_plainly(follower, given.cycle);
}

struct model *model_create(struct model_ports *ports)
{
	auto *model = new (std::nothrow) struct model;

	if (!model)
		return nullptr;
#define BIND_PORT(type, name)                                   \
	static_assert(sizeof(type) == sizeof(model->top.name)); \
	ports->name = reinterpret_cast<type *>(&model->top.name);
	MODEL_PORTS(BIND_PORT)
#undef BIND_PORT
	return model;
}

static void destroy_one(struct model *model)
{
	// A model unregisters its scopes from whichever context is current.
	Verilated::threadContextp(&model->context);
	model->top.final();
	// With no sample at all, recent Verilators leave a broken file.
	if (model->waves && !model->next_recorded)
		model->waves->dump(model->top.tsc_i * TICKS_PER_CYCLE);
	if (model->waves)
		model->waves->close();
	delete model;
}

void model_destroy(struct model *model)
{
	if (!model)
		return;
	for (const stimulus &given : model->backlog)
		follow(model->follower, given);
	if (model->follower)
		destroy_one(model->follower);
	destroy_one(model);
}

static void clock_with_waves(struct model *model, uint64_t cycle)
{
	// Where cycles were left out, what the last edge did shows from that edge on.
	if (model->next_recorded && model->next_recorded < cycle)
		model->waves->dump(model->next_recorded * TICKS_PER_CYCLE);
	model->next_recorded = cycle + 1;

	// Inputs show from the start of their cycle, and the edge that takes them ends it.
	model->top.eval();
	model->waves->dump(cycle * TICKS_PER_CYCLE);
	lower_clock(model->top);
	model->waves->dump(cycle * TICKS_PER_CYCLE + TICKS_PER_CYCLE / 2);
	raise_clock(model->top);
}

static inline void clock_plainly(struct model *model, uint64_t cycle)
{
	if (VL_UNLIKELY(cycle >= model->first_recorded && cycle <= model->last_recorded)) {
		clock_with_waves(model, cycle);
	} else if (VL_UNLIKELY(!model->top.rst_ni)) {
		lower_clock(model->top);
		raise_clock(model->top);
	} else {
		clock_edge(model->top);
	}
}

static __attribute__((noinline)) void pass_to_follower(struct model *model, uint64_t cycle)
{
	model->backlog.push_back(stimulus_of(model, cycle));
	for (; model->backlog.front().cycle + model->delay < cycle; model->backlog.pop_front())
		follow(model->follower, model->backlog.front());
}

void model_clock(struct model *model, uint64_t cycle)
{
	if (VL_UNLIKELY(model->follower))
		pass_to_follower(model, cycle);
	clock_plainly(model, cycle);
}

static void find_notes(struct model *model)
{
	const VerilatedScope *scope = model->context.scopeFind("TOP.pmu_top.host");

	for (int note = 0; note < NOTE_COUNT; note++)
		model->notes[note] = scope->varFind(NOTE_NAMES[note]);
	model_note_text(model, NOTE_DRIVER_FUNCTION, "");
	model_note_text(model, NOTE_MSR_NAME, "");
}

bool model_record_waves(struct model *model, const char *path, uint64_t first, uint64_t last)
{
	auto waves = std::make_unique<VerilatedFstC>();

	Verilated::threadContextp(&model->context);
	model->top.trace(waves.get(), 99);
	waves->open(path);
	if (!waves->isOpen())
		return false;
	model->waves = std::move(waves);
	model->first_recorded = first;
	model->last_recorded = last;
	find_notes(model);
	return true;
}

bool model_delay_waves(struct model *model, const char *path, uint64_t cycles)
{
	struct model_ports unused;
	struct model *follower = model_create(&unused);

	if (!follower || !model_record_waves(follower, path, UINT64_MAX, 0)) {
		model_destroy(follower);
		return false;
	}
	find_notes(model);

	stimulus reset = stimulus_of(model, 0);

	reset.rst_ni = 0;
	for (int cycle = 0; cycle < MODEL_RESET_CYCLES; cycle++)
		follow(follower, reset);
	model->follower = follower;
	model->delay = cycles;
	return true;
}

void model_choose_waves(struct model *model, uint64_t first, uint64_t last)
{
	if (!model->follower)
		return;
	model->follower->first_recorded = first;
	model->follower->last_recorded = last;
}

void model_note_text(struct model *model, enum model_note note, const char *text)
{
	if (!model->notes[note])
		return;

	// Viewers show the top byte first.
	auto *bytes = static_cast<char *>(model->notes[note]->datap());

	for (size_t i = NOTE_TEXT_BYTES; i-- > 0;)
		bytes[i] = *text ? *text++ : ' ';
}

void model_note_value(struct model *model, enum model_note note, uint64_t value)
{
	if (model->notes[note])
		std::memcpy(model->notes[note]->datap(), &value, model->notes[note]->entSize());
}
