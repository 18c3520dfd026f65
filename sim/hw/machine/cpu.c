/* Reset, MSR accesses and the passing of time. core.c retires instructions. */
#include "sim/hw/machine/cpu.h"

#include <errno.h>
#include <string.h>

#include "sim/hw/machine/clock.h"
#include "sim/hw/msr.h"

static void drive_straps(const struct model_ports *ports, const struct profile *profile,
			 const struct settings *settings)
{
	*ports->cap_pt_ebx_i = profile->trace.ebx & 0x1ff;
	*ports->cap_pt_ecx_i = profile->trace.ecx & 0x7;
	*ports->cap_ranges_i = (uint8_t)profile_address_ranges(profile);
	*ports->cap_mtc_freqs_i = (uint16_t)(profile->trace_1.eax >> 16);
	*ports->cap_cyc_thresholds_i = (uint16_t)profile->trace_1.ebx;
	*ports->cap_psb_freqs_i = (uint16_t)(profile->trace_1.ebx >> 16);
	*ports->cap_phys_bits_i = profile->phys_bits;
	*ports->cap_core_ratio_i = profile_core_ratio(profile);
	*ports->cap_needs_branch_en_i = profile->needs_branch_en;
	*ports->cap_perfmon_i = profile->perfmon.eax & 0x7;
	*ports->cap_general_i = (uint8_t)((1U << profile_general_counters(profile)) - 1);
	*ports->cap_fixed_i = (uint8_t)((1U << profile_fixed_counters(profile)) - 1);
	*ports->cap_perf_i = profile->perf_capabilities;

	*ports->opt_fifo_bytes_i = (uint16_t)settings->fifo_depth;
	*ports->opt_early_pmi_i = (uint16_t)settings->topa_early_pmi;
	*ports->opt_prefetch_i = (uint8_t)settings->topa_prefetch;
	*ports->opt_pad_flush_i = settings->flush_pad != 0;
	*ports->opt_rest_on_end_i = settings->topa_rest_on_end != 0;
	*ports->opt_stop_on_last_i = settings->topa_stop_on_last != 0;
	*ports->opt_msr_lag_i = settings->msr_lag != 0;
	*ports->opt_raw_source_i = settings->source == SOURCE_RAW;
}

int cpu_init(struct cpu *cpu, struct machine *machine, unsigned index)
{
	*cpu = (struct cpu){ .machine = machine, .index = index };
	cpu->model = model_create(&cpu->ports);
	if (!cpu->model)
		return -ENOMEM;
	drive_straps(&cpu->ports, machine->profile, &machine->settings);
	clock_init(cpu);
	lvt_init(cpu);
	for (int i = 0; i < 2; i++)
		model_clock(cpu->model, 0);
	*cpu->ports.rst_ni = 1;
	cpu_enter_kernel(cpu);
	return 0;
}

void cpu_give_up(struct cpu *cpu, const char *why)
{
	if (cpu->observer.stuck)
		cpu->observer.stuck(cpu->observer.context, why);
	cpu->machine->halted = true;
}

/* Time */

void cpu_spend(struct cpu *cpu, uint64_t cycles)
{
	uint64_t deadline = cpu->now + cycles;

	while (cpu->now < deadline && !cpu->machine->halted)
		clock_idle(cpu, deadline);
}

void cpu_wait(struct cpu *cpu, uint64_t deadline)
{
	while (cpu->now < deadline && !cpu->machine->halted) {
		if (pmi_is_due(cpu)) {
			cpu_take_pmis(cpu);
			return;
		}
		clock_idle(cpu, cpu->in_pmi ? deadline : min_u64(deadline, cpu->lvt.due));
	}
}

void cpu_halt(struct cpu *cpu, uint64_t deadline)
{
	/* No cycle may be left out just after halted_i changes. */
	if (deadline > cpu->now + 2 && !cpu->machine->halted) {
		*cpu->ports.halted_i = 1;
		clock_tick(cpu);
		while (cpu->now < min_u64(deadline - 1, cpu->lvt.due) && !cpu->machine->halted)
			clock_idle(cpu, min_u64(deadline - 1, cpu->lvt.due));
		*cpu->ports.halted_i = 0;
		clock_tick(cpu);
	}
	cpu_wait(cpu, deadline);
}

/* Runs a cycle of waiting for the hardware, which began at @since. */
static bool keep_waiting(struct cpu *cpu, uint64_t since)
{
	if (cpu->now - since > PATIENCE_CYCLES)
		cpu_give_up(cpu, "the PMU has waited 16M cycles for memory to answer");
	if (cpu->machine->halted)
		return false;
	clock_tick(cpu);
	return true;
}

void cpu_await_assists(struct cpu *cpu)
{
	uint64_t since = cpu->now;

	while (*cpu->ports.assist_o && keep_waiting(cpu, since))
		;
}

bool cpu_settle(struct cpu *cpu)
{
	uint64_t since = cpu->now;

	while (keep_waiting(cpu, since) && !*cpu->ports.idle_o) {
		if (pmi_is_due(cpu)) {
			cpu_take_pmis(cpu);
			return false;
		}
	}
	return true;
}

size_t cpu_feed(struct cpu *cpu, const uint8_t *bytes, size_t count, uint64_t deadline)
{
	const struct model_ports *ports = &cpu->ports;
	uint64_t since = cpu->now;
	size_t fed = 0;

	while (fed < count && cpu->now < deadline && !pmi_is_due(cpu)) {
		size_t take = *ports->feed_ready_o ? min_u64(count - fed, 8) : 0;

		*ports->feed_count_i = (uint8_t)take;
		if (likely(take == 8))
			memcpy(ports->feed_data_i, bytes + fed, 8);
		else
			memcpy(ports->feed_data_i, bytes + fed, take);
		if (take)
			since = cpu->now;
		if (!keep_waiting(cpu, since))
			break;
		fed += take;
	}
	*ports->feed_count_i = 0;
	cpu_take_pmis(cpu);
	return fed;
}

/* MSRs */

void cpu_barrier(struct cpu *cpu)
{
	cpu_spend(cpu, 1);
	lvt_pass_window(cpu);
	cpu_take_pmis(cpu);
}

static void access_rtl(struct cpu *cpu, struct msr_access *access)
{
	const struct model_ports *ports = &cpu->ports;

	cpu_await_assists(cpu);
	*ports->msr_valid_i = 1;
	*ports->msr_write_i = access->write;
	*ports->msr_addr_i = access->msr;
	*ports->msr_wdata_i = access->value;
	clock_tick(cpu);
	*ports->msr_valid_i = 0;
	clock_tick(cpu);
	access->fault = *ports->msr_fault_o;
	if (!access->write && !access->fault)
		access->value = *ports->msr_rdata_o;
}

/* Returns whether the RTL serves the access, and so has yet to complete it. */
static bool start_access(struct cpu *cpu, struct msr_access *access)
{
	uint64_t ratio = profile_core_ratio(cpu->machine->profile);

	if (access->msr == MSR_X2APIC_LVT_PMI) {
		lvt_access(cpu, access);
		return false;
	}
	if (access->msr == MSR_TIME_STAMP_COUNTER || access->msr == MSR_PLATFORM_INFO) {
		access->fault = access->write;
		if (!access->write)
			access->value = access->msr == MSR_PLATFORM_INFO ? ratio << 8 : cpu->now;
		return false;
	}
	cpu->tallying |= access->msr == MSR_PERF_GLOBAL_CTRL && access->value;
	access_rtl(cpu, access);
	return true;
}

static void finish_access(struct cpu *cpu)
{
	uint64_t since = cpu->now;

	while (keep_waiting(cpu, since) && !*cpu->ports.msr_done_o)
		;
}

static bool access_msr(struct cpu *cpu, struct msr_access *access)
{
	const struct observer *observer = &cpu->observer;
	bool busy;

	cpu_spend(cpu, cpu->machine->settings.msr_cycles);
	cpu_barrier(cpu);
	if (cpu->machine->halted)
		return true;
	if (cpu->frame_count) {
		cpu->last_entry = cpu->frames[0];
		cpu->last_function = cpu->frames[min_u64(cpu->frame_count, MAX_FRAMES) - 1];
	}
	if (cpu->waves)
		model_note_text(cpu->model, NOTE_MSR_NAME, msr_name(access->msr).text);
	busy = start_access(cpu, access);
	if (access->write)
		announce(cpu, WRMSR, access->msr, access->value, access->fault);
	else
		announce(cpu, RDMSR, access->msr, access->value, access->fault);
	if (observer->msr_begin)
		observer->msr_begin(observer->context, access);
	if (busy)
		finish_access(cpu);
	if (observer->msr_end && !cpu->machine->halted)
		observer->msr_end(observer->context, access);
	return !access->fault;
}

bool cpu_rdmsr(struct cpu *cpu, uint32_t msr, uint64_t *value)
{
	struct msr_access access = { .msr = msr };
	bool done = access_msr(cpu, &access);

	*value = access.value;
	return done;
}

bool cpu_wrmsr(struct cpu *cpu, uint32_t msr, uint64_t value)
{
	struct msr_access access = { .msr = msr, .write = true, .value = value };

	return access_msr(cpu, &access);
}

bool cpu_rdpmc(struct cpu *cpu, uint32_t ecx, bool pce, uint64_t *value)
{
	struct msr_access access = { .msr = ecx };

	*cpu->ports.cr4_pce_i = pce;
	*cpu->ports.msr_rdpmc_i = 1;
	access_rtl(cpu, &access);
	*cpu->ports.msr_rdpmc_i = 0;
	finish_access(cpu);
	*value = access.value;
	return !access.fault;
}

/* Driver frames */

static void show_frame(struct cpu *cpu)
{
	size_t depth = min_u64(cpu->frame_count, MAX_FRAMES);

	model_note_text(cpu->model, NOTE_DRIVER_FUNCTION, depth ? cpu->frames[depth - 1] : "");
	cpu_spend(cpu, 1);
}

void cpu_push_frame(struct cpu *cpu, const char *function)
{
	cpu_announce(cpu, &(struct happening){ .kind = HAPPENING_CALL, .text = function });
	if (cpu->frame_count < MAX_FRAMES)
		cpu->frames[cpu->frame_count] = function;
	cpu->frame_count++;
	show_frame(cpu);
}

void cpu_pop_frame(struct cpu *cpu)
{
	cpu->frame_count--;
	show_frame(cpu);
}
