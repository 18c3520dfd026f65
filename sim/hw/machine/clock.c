#include "sim/hw/machine/clock.h"

#define CRYSTAL_MASK	 0xffffff
#define CRYSTAL_TSC_MASK 0x1ff

static void plan_stall(struct cpu *cpu)
{
	const struct settings *settings = &cpu->machine->settings;
	struct bus *bus = &cpu->bus;

	if (!settings->mem_stall.high) {
		bus->stall_start = bus->stall_end = NEVER;
		return;
	}
	bus->stall_start = cpu->now + random_in(&bus->random, settings->mem_stall_gap);
	bus->stall_end = bus->stall_start + random_in(&bus->random, settings->mem_stall);
}

void clock_init(struct cpu *cpu)
{
	cpu->bus = (struct bus){
		.reply_due = NEVER,
		.random = random_stream(cpu->machine->settings.seed, "bus", cpu->index),
	};
	plan_stall(cpu);
}

/* Drives the crystal's inputs, and returns the time of its next edge (TIM-1). */
static uint64_t run_crystal(struct cpu *cpu)
{
	uint64_t edges = cpu->machine->profile->crystal.eax;
	uint64_t ticks = cpu->machine->profile->crystal.ebx;
	uint64_t count;

	if (!ticks)
		return NEVER;
	count = cpu->now * edges / ticks;
	*cpu->ports.crystal_i = count & CRYSTAL_MASK;
	*cpu->ports.crystal_tsc_i = (count * ticks + edges - 1) / edges & CRYSTAL_TSC_MASK;
	return ((count + 1) * ticks + edges - 1) / edges;
}

/* Drives the bus's inputs, and returns when they next change. */
static uint64_t run_bus(struct cpu *cpu)
{
	const struct model_ports *ports = &cpu->ports;
	struct bus *bus = &cpu->bus;
	bool stalled, replying = cpu->now >= bus->reply_due;

	if (cpu->now >= bus->stall_end)
		plan_stall(cpu);
	stalled = cpu->now >= bus->stall_start;
	*ports->mem_write_ready_i = !stalled;
	*ports->mem_read_ready_i = !stalled && bus->reply_due == NEVER;
	*ports->mem_reply_valid_i = replying;
	if (replying) {
		bus->reply_due = NEVER;
		return cpu->now + 1;
	}
	return min_u64(bus->reply_due, stalled ? bus->stall_end : bus->stall_start);
}

static uint64_t run_alarm(const struct cpu *cpu)
{
	const uint64_t *alarm = &cpu->machine->listener.alarm;

	if (*alarm && cpu->now >= *alarm)
		announce(cpu, ALARM, 0);
	return *alarm ? *alarm : NEVER;
}

void clock_run_timers(struct cpu *cpu)
{
	cpu->next_timer = min_u64(min_u64(run_crystal(cpu), run_bus(cpu)), run_alarm(cpu));
}

void cpu_stall_memory(struct cpu *cpu, uint64_t cycles)
{
	cpu->bus.stall_start = cpu->next_timer = cpu->now;
	cpu->bus.stall_end = cpu->now + cycles;
}

void clock_take_read(struct cpu *cpu)
{
	const struct model_ports *ports = &cpu->ports;
	uint64_t address = *ports->mem_read_addr_o;
	const struct remote_memory *remote = cpu->bus.remote;
	uint64_t latency = random_in(&cpu->bus.random, cpu->machine->settings.mem_latency);
	uint64_t word = remote ? remote->read(remote->context, address, &latency)
			       : memory_load(cpu->machine->memory, address);

	if (*ports->mem_read_tag_o == MEM_TAG_TABLE && cpu->observer.table_read)
		cpu->observer.table_read(cpu->observer.context, address, word);
	if (*ports->mem_read_tag_o == MEM_TAG_TABLE)
		announce(cpu, ENTRY_FETCH, address, word);
	*ports->mem_reply_data_i = word;
	*ports->mem_reply_tag_i = *ports->mem_read_tag_o;
	cpu->bus.reply_due = cpu->now + latency;
	cpu->next_timer = cpu->now;
}

void clock_take_write(struct cpu *cpu)
{
	const struct model_ports *ports = &cpu->ports;
	uint64_t address = *ports->mem_write_addr_o, word = *ports->mem_write_data_o;
	uint8_t strobe = *ports->mem_write_strobe_o;
	uint8_t *target;

	if (*ports->mem_write_tag_o == MEM_TAG_TRACE && cpu->observer.trace_write)
		cpu->observer.trace_write(cpu->observer.context, address, word, strobe);
	if (unlikely(cpu->bus.remote)) {
		cpu->bus.remote->write(cpu->bus.remote->context, address, word, strobe);
		return;
	}
	target = memory_at(cpu->machine->memory, address);
	if (unlikely(!target)) {
		cpu_give_up(cpu, "the host has no memory left for a simulated page");
	} else if (likely(strobe == 0xff)) {
		*(uint64_t *)target = word;
	} else {
		for (unsigned lane = 0; lane < 8; lane++)
			if (strobe >> lane & 1)
				target[lane] = (uint8_t)(word >> 8 * lane);
	}
}

void clock_idle(struct cpu *cpu, uint64_t deadline)
{
	if (*cpu->ports.timed_o)
		deadline = min_u64(deadline, cpu->next_timer);
	/* The last cycle is always run, so that a waveform shows where the idle time ended. */
	if (*cpu->ports.idle_o && deadline > cpu->now + 1)
		cpu->now += min_u64(deadline - 1 - cpu->now, *cpu->ports.idle_limit_o);
	clock_tick(cpu);
}
