/* One cycle of a CPU's RTL and of the bus around it. Private to the machine. */
#ifndef SIM_HW_MACHINE_CLOCK_H
#define SIM_HW_MACHINE_CLOCK_H

#include "sim/base/util.h"
#include "sim/hw/machine/machine.h"

/* Hardware that waits this long for memory is taken to be waiting for ever. */
#define PATIENCE_CYCLES (16 * MIB)

void clock_init(struct cpu *cpu);
void clock_run_timers(struct cpu *cpu);
void clock_take_read(struct cpu *cpu);
void clock_take_write(struct cpu *cpu);
/* One cycle or, if the RTL is idle, as many as can be left out before @deadline. */
void clock_idle(struct cpu *cpu, uint64_t deadline);
/* Holds the core until the PEBS assists that are due have run. */
void cpu_await_assists(struct cpu *cpu);

void lvt_init(struct cpu *cpu);
void lvt_request(struct cpu *cpu);
/* Serves the MSR of the LVT entry. */
void lvt_access(struct cpu *cpu, struct msr_access *access);
/* Counts one MSR access or barrier towards a released PMI. */
void lvt_pass_window(struct cpu *cpu);
/* Hands the pending PMI to the core, which masks the entry. */
void lvt_accept(struct cpu *cpu);

/* Handshakes complete on the edge, so the outputs are looked at ahead of it. */
static inline void clock_tick(struct cpu *cpu)
{
	const struct model_ports *ports = &cpu->ports;

	if (unlikely(cpu->now >= cpu->next_timer))
		clock_run_timers(cpu);
	*ports->tsc_i = cpu->now;
	if (*ports->probe_count_o && cpu->observer.fifo)
		cpu->observer.fifo(cpu->observer.context, *ports->probe_data_o,
				   *ports->probe_count_o, *ports->probe_tag_o);
	if (*ports->mem_write_valid_o & *ports->mem_write_ready_i)
		clock_take_write(cpu);
	if (unlikely(*ports->mem_read_valid_o & *ports->mem_read_ready_i))
		clock_take_read(cpu);
	if (unlikely(*ports->pmi_o))
		lvt_request(cpu);
	model_clock(cpu->model, cpu->now++);
}

/* A PMI is an NMI: only another one holds it off. */
static inline bool pmi_is_due(const struct cpu *cpu)
{
	return unlikely(cpu->now >= cpu->lvt.due) && !cpu->in_pmi;
}

/* Runs the handler, and that of each PMI that falls due meanwhile. */
void cpu_take_pmis(struct cpu *cpu);

#endif
