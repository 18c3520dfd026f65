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

static uint32_t on_retire(void *context, const struct retire_group *group)
{
	const struct tap *tap = context;

	tap->recorder->retire(tap->cpu->now, group);
	return 0;
}

static void on_write(void *context, uint64_t address, uint64_t word, uint8_t strobe)
{
	const struct tap *tap = context;

	for (unsigned lane = 0; lane < 8; lane++)
		if (strobe >> lane & 1)
			tap->recorder->byte(tap->cpu->now, address + lane,
					    (uint8_t)(word >> 8 * lane));
}

static void on_pmi(void *context)
{
	const struct tap *tap = context;

	tap->recorder->pmi(tap->cpu->now);
}

static void write_msr(const struct tap *tap, uint32_t msr, uint64_t value)
{
	tap->recorder->wrmsr(tap->cpu->now + tap->cpu->machine->settings.msr_cycles, msr, value);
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

	settings.mem_latency = (struct range){ RECORDED_LATENCY, RECORDED_LATENCY };
	if (machine_create(&settings, &machine, &error) ||
	    os_open_synthetic(&settings, &workload, &error))
		give_up("%s", error.text);
	tap = (struct tap){ &machine->cpus[0], recorder };
	tap.cpu->observer = (struct observer){
		.context = &tap, .retire = on_retire, .trace_write = on_write, .pmi_request = on_pmi
	};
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
