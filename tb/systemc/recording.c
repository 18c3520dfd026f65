#include "tb/systemc/recording.h"

#include "sim/base/util.h"
#include "sim/hw/msr.h"
#include "sim/kernel/os.h"
#include "tb/system/testing.h"

#define GROUPS 100000
#define STRIDE 997

struct tap {
	struct cpu *cpu;
	const struct recorder *recorder;
};

void recording_store_table(struct memory *memory)
{
	uint64_t *table = memory_at(memory, RECORDED_TABLE);

	for (uint64_t i = 0; i < 4; i++)
		table[i] = (4 * GIB + 3 * i * PAGE_BYTES) | ENTRY_INT;
	table[4] = RECORDED_TABLE | ENTRY_END;
}

static void on_event(void *context, const struct device *device, const struct sim_event *event)
{
	const struct recorder *recorder = ((struct tap *)context)->recorder;

	if (event->kind == EVENT_RETIRE)
		recorder->retire(device->now, event->group);
	if (event->kind == EVENT_PMI_RAISED)
		recorder->pmi(device->now);
	for (unsigned lane = 0; event->kind == EVENT_TRACE_WRITE && lane < 8; lane++)
		if (event->values[2] >> lane & 1)
			recorder->byte(device->now, event->values[0] + lane,
				       (uint8_t)(event->values[1] >> 8 * lane));
}

static void write_msr(const struct tap *tap, uint32_t msr, uint64_t value)
{
	tap->recorder->wrmsr(tap->cpu->pmu.now + tap->cpu->pmu.sim->settings.msr_cycles, msr,
			     value);
	assert_true(cpu_wrmsr(tap->cpu, msr, value));
}

/* The pauses give MTC packets of their own, and leave output to drain with nothing retiring. */
static void run_with_pauses(struct cpu *cpu, struct workload *workload)
{
	struct workload_item item;
	struct error error;

	for (size_t retired = 0; retired < GROUPS;) {
		assert_int_equal(workload_next(workload, &item, &error), 0);
		for (size_t i = 0; item.kind == WORKLOAD_RUN && i < item.run.count; i++) {
			cpu_run(cpu, &item.run.groups[i], 1, NEVER);
			if (++retired % STRIDE == 0)
				cpu_spend(cpu, retired % 3000);
		}
	}
}

void recording_make(const struct recorder *recorder)
{
	struct settings settings = settings_default();
	struct workload *workload;
	struct machine *machine;
	struct error error;
	struct tap tap;
	struct observer observer = {
		.on = { [EVENT_RETIRE] = on_event,
			[EVENT_TRACE_WRITE] = on_event,
			[EVENT_PMI_RAISED] = on_event },
		.context = &tap,
	};

	settings.mem_latency = (struct range){ RECORDED_LATENCY, RECORDED_LATENCY };
	if (machine_create(&settings, &machine, &error) ||
	    os_open_synthetic(&settings, &workload, &error))
		give_up("%s", error.text);
	tap = (struct tap){ &machine->cpus[0], recorder };
	simulation_add_observer(&machine->sim, &observer);
	recording_store_table(machine->memory);
	write_msr(&tap, MSR_RTIT_OUTPUT_BASE, RECORDED_TABLE);
	write_msr(&tap, MSR_RTIT_CTL,
		  CTL_TRACE_EN | CTL_OS | CTL_USER | CTL_TOPA | CTL_BRANCH_EN | CTL_TSC_EN |
			  CTL_MTC_EN | CTL_CYC_EN);
	run_with_pauses(tap.cpu, workload);
	write_msr(&tap, MSR_RTIT_CTL, 0);
	workload_close(workload);
	machine_destroy(machine);
}
