#include "sim/hw/machine/machine.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/util.h"

int machine_create(const struct settings *settings, struct machine **result, struct error *error)
{
	struct machine *machine = calloc(1, sizeof(*machine) + settings->cpus * sizeof(struct cpu));
	int err;

	if (!machine)
		return error_set(error, -ENOMEM, "out of memory");
	machine->settings = *settings;
	machine->profile = settings_profile(settings);
	err = memory_create(machine->profile->phys_bits, settings->seed, &machine->memory);
	while (!err && machine->cpu_count < settings->cpus) {
		unsigned index = machine->cpu_count++;

		err = cpu_init(&machine->cpus[index], machine, index);
	}
	if (err) {
		machine_destroy(machine);
		return error_set(
			error, err, "cannot create the machine: %s%s", strerror(-err),
			err == -ENOMEM
				? "; it reserves 16G of address space, which ulimit -v must allow"
				: "");
	}
	*result = machine;
	return 0;
}

void machine_destroy(struct machine *machine)
{
	if (!machine)
		return;
	for (unsigned i = 0; i < machine->cpu_count; i++)
		model_destroy(machine->cpus[i].model);
	memory_destroy(machine->memory);
	free(machine);
}

int machine_record_waves(struct machine *machine, char *const *paths, struct error *error)
{
	struct range window = machine->settings.wave_cycles;

	for (unsigned i = 0; i < machine->cpu_count; i++) {
		if (!model_record_waves(machine->cpus[i].model, paths[i], window.low, window.high))
			return error_set(error, -EIO, "cannot write %s: %s", paths[i],
					 strerror(errno));
		machine->cpus[i].waves = true;
	}
	return 0;
}

void cpu_announce(const struct cpu *cpu, const struct happening *happening)
{
	const struct listener *listener = &cpu->machine->listener;

	if (listener->hear && !cpu->machine->halted)
		listener->hear(listener->context, cpu, happening);
}

uint64_t machine_now(const struct machine *machine)
{
	uint64_t now = 0;

	for (unsigned i = 0; i < machine->cpu_count; i++)
		now = max_u64(now, machine->cpus[i].now);
	return now;
}
