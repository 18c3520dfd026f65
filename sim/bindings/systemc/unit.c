/* A unit is a machine of one CPU, whose LVT entry stays masked and whose memory goes unused. */
#include "sim/bindings/systemc/unit.h"

#include <stdlib.h>

#include "sim/hw/machine/machine.h"
#include "sim/hw/msr.h"

struct unit {
	struct machine *machine;
	struct cpu *cpu;
	struct remote_memory memory;
};

struct unit *unit_create(const char *const *settings, const struct unit_hooks *hooks,
			 struct error *error)
{
	struct settings chosen = settings_default();
	struct machine *machine;
	struct unit *unit;

	for (; *settings; settings++)
		if (settings_assign(&chosen, *settings, error))
			return NULL;
	chosen.cpus = 1;
	chosen.msr_cycles = 0;
	if (machine_create(&chosen, &machine, error))
		return NULL;
	unit = malloc(sizeof(*unit));
	if (!unit) {
		machine_destroy(machine);
		error_format(error, "out of memory");
		return NULL;
	}
	*unit = (struct unit){ machine,
			       &machine->cpus[0],
			       { hooks->context, hooks->read, hooks->write } };
	unit->cpu->bus.remote = &unit->memory;
	unit->cpu->observer = (struct observer){ .context = hooks->context,
						 .pmi_request = hooks->pmi,
						 .stuck = hooks->stuck };
	return unit;
}

void unit_destroy(struct unit *unit)
{
	if (unit)
		machine_destroy(unit->machine);
	free(unit);
}

uint64_t unit_now(const struct unit *unit)
{
	return unit->cpu->now;
}

bool unit_is_active(const struct unit *unit)
{
	const struct model_ports *ports = &unit->cpu->ports;

	return !unit->machine->halted &&
	       (!*ports->idle_o || *ports->timed_o || unit->cpu->tallying);
}

void unit_idle_until(struct unit *unit, uint64_t cycle)
{
	if (cycle > unit->cpu->now)
		cpu_spend(unit->cpu, cycle - unit->cpu->now);
}

bool unit_retire(struct unit *unit, const struct retire_group *group)
{
	/* The ports are not masked, so a value must fit. */
	if (group->count > RETIRE_WIDTH || group->flow > FLOW_MOV_CR3 ||
	    (group->cpl | group->next_cpl) > CPL_USER ||
	    (!group->count && group->flow != FLOW_EVENT))
		return false;
	cpu_retire(unit->cpu, group);
	return true;
}

bool unit_access_msr(struct unit *unit, bool write, uint32_t msr, uint64_t *value)
{
	uint64_t read;

	if (msr == MSR_X2APIC_LVT_PMI)
		return false;
	if (write)
		return cpu_wrmsr(unit->cpu, msr, *value);
	if (!cpu_rdmsr(unit->cpu, msr, &read))
		return false;
	*value = read;
	return true;
}

void unit_stall(struct unit *unit, uint64_t cycles)
{
	cpu_stall_memory(unit->cpu, cycles);
}
