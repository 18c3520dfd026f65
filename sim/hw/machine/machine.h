/* The stand-alone host of the device: cores that share one physical memory, each with its time. */
#ifndef SIM_HW_MACHINE_MACHINE_H
#define SIM_HW_MACHINE_MACHINE_H

#include "sim/hw/machine/cpu.h"
#include "sim/hw/machine/memory.h"

struct machine {
	struct simulation sim;
	struct memory *memory;
	unsigned cpu_count;
	struct cpu cpus[];
};

/* Every CPU comes out of reset waiting at KERNEL_STUB_IP. */
int machine_create(const struct settings *settings, struct machine **result, struct error *error);
/* Completes the waveforms. Takes NULL. */
void machine_destroy(struct machine *machine);

#endif
