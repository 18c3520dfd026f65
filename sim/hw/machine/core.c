/* The core: it retires what it is given, takes interrupts, and runs the kernel stub. */
#include "sim/hw/machine/clock.h"

#define IP_MASK		 ((UINT64_C(1) << 48) - 1)
#define PMI_ENTRY_CYCLES 40
/* PMIs in a row, with nothing else running, that count as a storm. */
#define PMI_STORM 10000

#define LOAD_CR3_IP (KERNEL_STUB_IP + 16)

const uint8_t kernel_stub_code[KERNEL_STUB_BYTES] = {
	[0] = 0x48,  0xcf,	 /* iretq */
	[16] = 0x0f, 0x22, 0xd8, /* mov %rax, %cr3 */
	[19] = 0xeb, 0xeb,	 /* jmp KERNEL_STUB_IP */
};

static void tally(struct cpu *cpu, const struct retire_group *group)
{
	struct core_events *retired = &cpu->retired[group->cpl != CPL_KERNEL];
	bool mispredicted = predictor_misses(&cpu->predictor, group);

	*cpu->ports.retire_mispredicted_i = mispredicted;
	retired->instructions += group->count;
	retired->branches += flow_is_branch(group->flow);
	retired->mispredictions += mispredicted;
	if (group->next_ip == KERNEL_STUB_IP && group->ip - KERNEL_STUB_IP >= KERNEL_STUB_BYTES) {
		cpu->left_ip = group->ip + retire_bytes(group->lengths, group->count);
		cpu->left_cpl = group->cpl;
	}
}

static inline void retire(struct cpu *cpu, const struct retire_group *group)
{
	const struct model_ports *ports = &cpu->ports;

	if (unlikely(cpu->tallying)) {
		if (*ports->assist_o)
			cpu_await_assists(cpu);
		tally(cpu, group);
	}
	*ports->retire_valid_i = 1;
	*ports->retire_flow_i = group->flow;
	*ports->retire_ip_i = group->ip & IP_MASK;
	*ports->retire_count_i = group->count;
	*ports->retire_lengths_i = group->lengths;
	*ports->retire_next_ip_i = group->next_ip & IP_MASK;
	*ports->retire_next_cpl_i = group->next_cpl;
	*ports->retire_data_i = group->data;
	if (cpu->observer.retire)
		*ports->probe_tag_i = cpu->observer.retire(cpu->observer.context, group);
	cpu->counts.instructions += group->cpl ? group->count : 0;
	cpu->ip = group->next_ip;
	cpu->cpl = group->next_cpl;
	clock_tick(cpu);
	*ports->retire_valid_i = 0;
}

void cpu_retire(struct cpu *cpu, const struct retire_group *group)
{
	retire(cpu, group);
}

/* Retires one instruction of @length bytes, or with length 0 takes an event. */
static void transfer(struct cpu *cpu, enum flow flow, uint32_t length, uint64_t to, uint8_t cpl)
{
	struct retire_group group = {
		.ip = cpu->ip,
		.next_ip = to,
		.data = cpu->cr3,
		.lengths = length,
		.count = length != 0,
		.flow = (uint8_t)flow,
		.cpl = cpu->cpl,
		.next_cpl = cpl,
	};

	if (!cpu->machine->halted)
		retire(cpu, &group);
}

static void interrupt(struct cpu *cpu, uint64_t handler)
{
	transfer(cpu, FLOW_EVENT, 0, handler, CPL_KERNEL);
}

static void iretq(struct cpu *cpu, uint64_t to, uint8_t cpl)
{
	transfer(cpu, FLOW_FAR, 2, to, cpl);
}

void cpu_enter_kernel(struct cpu *cpu)
{
	if (cpu->ip != KERNEL_STUB_IP)
		interrupt(cpu, KERNEL_STUB_IP);
}

void cpu_load_cr3(struct cpu *cpu, uint64_t cr3)
{
	cpu->cr3 = cr3;
	interrupt(cpu, LOAD_CR3_IP);
	transfer(cpu, FLOW_MOV_CR3, 3, LOAD_CR3_IP + 3, CPL_KERNEL);
	transfer(cpu, FLOW_JUMP, 2, KERNEL_STUB_IP, CPL_KERNEL);
}

static void take_pmi(struct cpu *cpu)
{
	uint64_t struck = cpu->ip;
	bool user = cpu->cpl != CPL_KERNEL;

	lvt_accept(cpu);
	cpu->counts.pmis++;
	cpu->counts.pmis_in_driver += cpu->frame_count > 0;
	cpu->in_pmi = true;
	model_note_value(cpu->model, NOTE_IN_PMI, 1);
	interrupt(cpu, KERNEL_STUB_IP);
	cpu_spend(cpu, PMI_ENTRY_CYCLES);
	if (cpu->pmi_handler)
		cpu->pmi_handler(cpu, struck, user, cpu->pmi_context);
	/* Other code is resumed by cpu_run(), once the kernel has nothing left to do. */
	if (struck == KERNEL_STUB_IP)
		iretq(cpu, KERNEL_STUB_IP, CPL_KERNEL);
	model_note_value(cpu->model, NOTE_IN_PMI, 0);
	announce(cpu, PMI_RETURN, 0);
	cpu->in_pmi = false;
}

void cpu_take_pmis(struct cpu *cpu)
{
	for (unsigned taken = 0; pmi_is_due(cpu) && !cpu->machine->halted; taken++) {
		if (taken == PMI_STORM)
			cpu_give_up(cpu, "a PMI storm: each handler raises the next PMI");
		else
			take_pmi(cpu);
	}
}

size_t cpu_run(struct cpu *cpu, const struct retire_group *groups, size_t count, uint64_t deadline)
{
	size_t done = 0;

	while (done < count && cpu->now < deadline && !pmi_is_due(cpu) && !cpu->machine->halted) {
		const struct retire_group *group = &groups[done];

		if (unlikely(cpu->ip == KERNEL_STUB_IP))
			iretq(cpu, group->ip, group->cpl);
		retire(cpu, group);
		done++;
	}
	cpu_take_pmis(cpu);
	return done;
}
