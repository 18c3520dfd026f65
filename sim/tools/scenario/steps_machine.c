/* Steps that touch the hardware directly: memory, MSRs, time and the PMI. */
#include <inttypes.h>
#include <stdlib.h>

#include "sim/hw/msr.h"
#include "sim/tools/scenario/step.h"
#include "sim/tools/view/tables.h"

static const struct range ANY = { 0, UINT64_MAX };

int load_poke(struct loader *loader, struct step *step)
{
	unsigned bits = settings_profile(&loader->scenario->settings)->phys_bits;
	int err = take_address(loader, step);
	uint64_t *words;

	if (err)
		return err;
	if (!loader->arg_count)
		return usage_error(loader, step);
	step->value = loader->arg_count;
	if ((step->address + 8 * step->value - 1) >> bits)
		return load_error(loader, "the words run past this CPU's %u physical address bits",
				  bits);
	step->words = words = keep(loader, calloc(step->value, sizeof(*words)));
	if (!words)
		return -ENOMEM;
	while (!err && loader->arg_count)
		err = take_number(loader, step, "a word", ANY, words++);
	return err;
}

int run_poke(struct run *run, const struct step *step)
{
	for (uint64_t i = 0; i < step->value; i++) {
		struct memory *memory = os_machine(run->os)->memory;
		uint64_t *word = memory_at(memory, step->address + 8 * i);

		if (!word)
			return error_set(run->error, -ENOMEM, "%s",
					 memory_failure_text(memory_take_failure(memory)));
		*word = step->words[i];
	}
	return 0;
}

int load_rdmsr(struct loader *loader, struct step *step)
{
	step->fault = take_flag(loader, "fault");
	return take_msr(loader, step);
}

int load_wrmsr(struct loader *loader, struct step *step)
{
	int err = load_rdmsr(loader, step);

	return err ? err : take_number(loader, step, "the value", ANY, &step->value);
}

static int run_access(struct run *run, const struct step *step, bool write)
{
	struct cpu *cpu = os_enter_kernel(run->os);
	struct msr_access access = { (uint32_t)step->address, write, false, step->value };

	cpu_access_msr(cpu, &access);
	if (access.fault == step->fault || os_machine(run->os)->sim.halted)
		return 0;
	if (access.fault)
		return run_fail(
			run, step, "%s",
			checker_explain_fault(os_checker(run->os), cpu->pmu.index, &access).text);
	return run_fail(run, step, "%s %s should have raised #GP, and did not", step->kind->name,
			msr_name(access.msr).text);
}

int run_rdmsr(struct run *run, const struct step *step)
{
	return run_access(run, step, false);
}

int run_wrmsr(struct run *run, const struct step *step)
{
	return run_access(run, step, true);
}

int load_cycles(struct loader *loader, struct step *step)
{
	return take_number(loader, step, "the cycles", (struct range){ 0, MAX_CYCLES },
			   &step->value);
}

int run_wait(struct run *run, const struct step *step)
{
	os_wait(run->os, step->value);
	return 0;
}

int run_stall(struct run *run, const struct step *step)
{
	device_stall_memory(&os_enter_kernel(run->os)->pmu, step->value);
	return 0;
}

int run_dump(struct run *run, const struct step *step)
{
	const struct cpu *cpu = os_current_cpu(run->os);
	FILE *console = run->options->console;

	if (!console)
		return 0;
	fprintf(console, "%s:%u: CPU %u at cycle %" PRIu64 "\n", run->scenario->path, step->line,
		cpu->pmu.index, cpu->pmu.now);
	tables_dump(console, &cpu->pmu, checker_pointers(os_checker(run->os), cpu->pmu.index));
	return 0;
}

int run_hold_pmi(struct run *run, const struct step *step)
{
	(void)step;
	lvt_hold(&os_enter_kernel(run->os)->lvt);
	return 0;
}

int load_release_pmi(struct loader *loader, struct step *step)
{
	return take_number_option(loader, "at", (struct range){ 1, GIB }, &step->value);
}

int run_release_pmi(struct run *run, const struct step *step)
{
	struct cpu *cpu = os_enter_kernel(run->os);

	lvt_release(&cpu->lvt, step->value, cpu->pmu.now);
	return 0;
}
