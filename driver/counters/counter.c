/* One counter's registers, general or fixed. */
#include "driver/counters/internal.h"

uint64_t counter_read(const struct counter_cpu *cpu, unsigned counter)
{
	return host_rdmsr(cpu->host, counter < FIXED_FIRST
					     ? MSR_PMC0 + counter
					     : MSR_FIXED_CTR0 + counter - FIXED_FIRST);
}

uint64_t counter_load(const struct counter_cpu *cpu, unsigned counter, uint64_t events)
{
	uint64_t value = -min64(events, cpu->caps->reach) & cpu->caps->value_mask;

	if (counter >= FIXED_FIRST)
		host_wrmsr(cpu->host, MSR_FIXED_CTR0 + counter - FIXED_FIRST, value);
	else if (cpu->caps->full_width)
		host_wrmsr(cpu->host, MSR_A_PMC0 + counter, value);
	else
		host_wrmsr(cpu->host, MSR_PMC0 + counter,
			   (uint32_t)value); /* sign-extends (PMC-2) */

	/* A flag left from the old value would look like an overflow, or keep PEBS armed. */
	host_wrmsr(cpu->host, MSR_PERF_GLOBAL_STATUS_RESET, BIT64(counter));
	return value;
}

void counter_select(const struct counter_cpu *cpu, unsigned counter, uint64_t select)
{
	uint64_t field, others;
	unsigned shift;

	if (counter < FIXED_FIRST) {
		host_wrmsr(cpu->host, MSR_PERFEVTSEL0 + counter, select ? select | EVTSEL_EN : 0);
		return;
	}
	shift = 4 * (counter - FIXED_FIRST);
	field = (select & EVTSEL_OS ? FIXED_CTRL_OS : 0) |
		(select & EVTSEL_USR ? FIXED_CTRL_USR : 0) |
		(select & EVTSEL_INT ? FIXED_CTRL_PMI : 0);
	others = host_rdmsr(cpu->host, MSR_FIXED_CTR_CTRL) & ~(FIXED_CTRL_FIELD << shift);
	host_wrmsr(cpu->host, MSR_FIXED_CTR_CTRL, others | field << shift);
}

void counter_update(const struct counter_cpu *cpu, struct perf_event *event, uint64_t reloads)
{
	struct counter_event *state = event->pmu_data;
	uint64_t value = counter_read(cpu, state->counter);
	uint64_t reloaded = reloads * event->period;

	/* Each reload put the counter back by one period. */
	perf_event_count(event, (value - state->previous + reloaded) & cpu->caps->value_mask);
	event->period_left += (int64_t)reloaded;
	state->previous = value;
}
