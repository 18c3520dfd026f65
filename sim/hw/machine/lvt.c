#include "sim/hw/machine/clock.h"
#include "sim/hw/msr.h"

#define LVT_WRITABLE UINT64_C(0x107ff)

void lvt_init(struct cpu *cpu)
{
	cpu->lvt = (struct lvt){
		.entry = LVT_MASKED,
		.due = NEVER,
		.random = random_stream(cpu->machine->settings.seed, "skid", cpu->index),
	};
}

static void start_skid(struct cpu *cpu)
{
	cpu->lvt.due = cpu->now + random_in(&cpu->lvt.random, cpu->machine->settings.pmi_skid);
}

/* A request that finds the entry masked is lost (OPEN-15); one that finds another merges. */
void lvt_request(struct cpu *cpu)
{
	struct lvt *lvt = &cpu->lvt;

	announce(cpu, PMI_REQUEST, (lvt->entry & LVT_MASKED) != 0);
	if (cpu->observer.pmi_request)
		cpu->observer.pmi_request(cpu->observer.context);
	if (lvt->entry & LVT_MASKED) {
		cpu->counts.pmis_masked++;
	} else if (!lvt->pending) {
		lvt->pending = true;
		lvt->requested_at = cpu->now;
		if (!lvt->held)
			start_skid(cpu);
	}
}

void lvt_accept(struct cpu *cpu)
{
	announce(cpu, PMI_TAKEN, cpu->now - cpu->lvt.requested_at, cpu->ip);
	cpu->lvt.pending = false;
	cpu->lvt.due = NEVER;
	cpu->lvt.entry |= LVT_MASKED;
}

void lvt_access(struct cpu *cpu, struct msr_access *access)
{
	if (!access->write)
		access->value = cpu->lvt.entry | (cpu->lvt.pending ? LVT_PENDING : 0);
	else if (access->value & ~(LVT_WRITABLE | LVT_PENDING))
		access->fault = true;
	else
		cpu->lvt.entry = access->value & LVT_WRITABLE;
}

void lvt_pass_window(struct cpu *cpu)
{
	struct lvt *lvt = &cpu->lvt;

	if (!lvt->windows_left || --lvt->windows_left)
		return;
	lvt->held = false;
	if (lvt->pending)
		lvt->due = cpu->now;
}

void cpu_hold_pmi(struct cpu *cpu)
{
	cpu->lvt.held = true;
	cpu->lvt.windows_left = 0;
	cpu->lvt.due = NEVER;
}

void cpu_release_pmi(struct cpu *cpu, uint64_t windows)
{
	if (!cpu->lvt.held)
		return;
	cpu->lvt.windows_left = windows;
	cpu->lvt.held = windows > 0;
	if (!windows && cpu->lvt.pending)
		start_skid(cpu);
}
