/* CPUs that share one physical memory. Each CPU keeps its own time. */
#ifndef SIM_HW_MACHINE_MACHINE_H
#define SIM_HW_MACHINE_MACHINE_H

#include "sim/hw/machine/cpu.h"
#include "sim/hw/machine/happening.h"
#include "sim/hw/machine/memory.h"
#include "sim/hw/settings.h"

struct machine {
	struct settings settings;
	const struct profile *profile;
	struct memory *memory;
	/* Set when the run is over, for instance by a failed check: no more time passes. */
	bool halted;
	struct listener listener;
	unsigned cpu_count;
	struct cpu cpus[];
};

/* Every CPU comes out of reset resting at KERNEL_STUB_IP. */
int machine_create(const struct settings *settings, struct machine **result, struct error *error);
void machine_destroy(struct machine *machine);

/* Takes an FST file for each CPU, complete once the machine is destroyed. */
int machine_record_waves(struct machine *machine, char *const *paths, struct error *error);

/* The latest time of any CPU. */
uint64_t machine_now(const struct machine *machine);

#endif
