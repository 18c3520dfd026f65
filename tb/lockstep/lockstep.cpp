// Runs a second model beside each of the simulator's, and ends the program at the first cycle in
// which their ports differ. The second is topa_pmu as it is synthesized: plain counters, real clock
// gates, and Verilator's own scheduler. It has its assertions on, and starts from random state.
// The linker's --wrap puts this file between the device and its model.
#include <cinttypes>
#include <cstring>
#include <map>
#include <mutex>

#include "Vplain.h"
#include "sim/hw/model/model.h"

extern "C" {
// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
decltype(model_create) __real_model_create, __wrap_model_create;
decltype(model_destroy) __real_model_destroy, __wrap_model_destroy;
decltype(model_clock) __real_model_clock, __wrap_model_clock;
decltype(model_restore) __real_model_restore, __wrap_model_restore;
// NOLINTEND(bugprone-reserved-identifier)
}

namespace
{
// Even where the plain model may skip idle cycles too, it runs this many of them.
constexpr uint64_t IDLE_CYCLES_RUN = 32;
// Some tests count cycles for days. There the plain model drops out, and says so.
constexpr uint64_t LONGEST_WAIT = 1 << 20;

struct random_context : VerilatedContext {
	explicit random_context(int seed)
	{
		threads(1);
		randReset(2);
		randSeed(seed);
	}
};

struct twin {
	explicit twin(int seed, const model_ports &ports) : context(seed), fast(ports)
	{
	}

	random_context context;
	Vplain plain{ &context };
	model_ports fast;
	bool dropped_out = false;
};

std::mutex twins_lock;
std::map<const model *, twin> twins;
int created;

void expect(const twin &pair, const char *port, uint64_t fast, uint64_t plain)
{
	if (fast == plain)
		return;
	std::fprintf(stderr,
		     "lockstep: after cycle %" PRIu64 ", %s is %#" PRIx64 ", but %#" PRIx64
		     " in the plain model\n",
		     uint64_t{ pair.plain.tsc_i }, port, fast, plain);
	std::abort();
}

// A payload may differ while it is not valid, and batches may raise the two limits.
void compare(const twin &pair, bool skipped)
{
#define SAME(port) expect(pair, #port, *pair.fast.port, pair.plain.port)
	SAME(assist_o), SAME(pmi_o), SAME(idle_o), SAME(timed_o), SAME(feed_ready_o);
	if (!skipped) // the pulse lasts until the next clock edge
		SAME(msr_done_o);
	SAME(mem_read_valid_o), SAME(mem_write_valid_o), SAME(probe_count_o);
	if (!pair.plain.retire_limit_o || *pair.fast.retire_limit_o < pair.plain.retire_limit_o)
		SAME(retire_limit_o);
	SAME(reg_read_o);
	if (pair.plain.reg_read_o)
		SAME(reg_addr_o), SAME(reg_back_o);
	if (pair.plain.msr_done_o)
		SAME(msr_fault_o), SAME(msr_rdata_o);
	if (pair.plain.mem_read_valid_o)
		SAME(mem_read_addr_o), SAME(mem_read_tag_o);
	if (pair.plain.mem_write_valid_o)
		SAME(mem_write_addr_o), SAME(mem_write_tag_o), SAME(mem_write_strobe_o);
	for (unsigned lane = 0; lane < 8; lane++)
		if (pair.plain.mem_write_valid_o && pair.plain.mem_write_strobe_o >> lane & 1)
			expect(pair, "a byte of mem_write_data_o",
			       *pair.fast.mem_write_data_o >> 8 * lane & 0xff,
			       pair.plain.mem_write_data_o >> 8 * lane & 0xff);
	if (pair.plain.probe_count_o)
		SAME(probe_data_o);
#undef SAME
}

void clock(Vplain &plain)
{
	plain.clk_i = 0;
	plain.eval();
	plain.clk_i = 1;
	plain.eval();
}

// In the cycles that the host skipped, the ports must stay as they are.
void catch_up(twin &pair, uint64_t cycle)
{
	Vplain &plain = pair.plain;

	plain.retire_valid_i = plain.msr_valid_i = plain.mem_reply_valid_i = plain.feed_count_i = 0;
	for (uint64_t run = 0; plain.tsc_i + 1 < cycle; run++) {
		if (run >= IDLE_CYCLES_RUN && plain.idle_limit_o)
			return;
		if (run == LONGEST_WAIT) {
			std::fputs("lockstep: the plain model leaves a wait that is too long\n",
				   stderr);
			pair.dropped_out = true;
			return;
		}
		plain.tsc_i++;
		clock(plain);
		compare(pair, true);
	}
}
} // namespace

struct model *__wrap_model_create(struct model_ports *ports)
{
	struct model *model = __real_model_create(ports);
	std::lock_guard<std::mutex> held(twins_lock);

	if (model)
		twins.try_emplace(model, ++created, *ports);
	return model;
}

void __wrap_model_destroy(struct model *model)
{
	std::lock_guard<std::mutex> held(twins_lock);

	if (twins.count(model))
		Verilated::threadContextp(&twins.at(model).context);
	twins.erase(model);
	__real_model_destroy(model);
}

// The plain model has no checkpoints. The cycles that are run again were compared the first time.
void __wrap_model_restore(struct model *model, const void *state)
{
	std::lock_guard<std::mutex> held(twins_lock);

	twins.at(model).dropped_out = true;
	__real_model_restore(model, state);
}

void __wrap_model_clock(struct model *model, uint64_t cycle)
{
	twins_lock.lock();
	twin &pair = twins.at(model);
	twins_lock.unlock();

	Verilated::threadContextp(&pair.context);
	if (*pair.fast.rst_ni && !pair.dropped_out)
		catch_up(pair, cycle);
	if (pair.dropped_out) {
		__real_model_clock(model, cycle);
		return;
	}
#define COPY_INPUT(type, name)               \
	if (#name[sizeof(#name) - 2] == 'i') \
		std::memcpy(&pair.plain.name, pair.fast.name, sizeof(type));
	MODEL_PORTS(COPY_INPUT)
#undef COPY_INPUT
	clock(pair.plain);
	__real_model_clock(model, cycle);
	if (*pair.fast.rst_ni)
		compare(pair, false);
}
