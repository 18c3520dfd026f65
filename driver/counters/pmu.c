/* The counters as a PMU of the perf core. */
#include "driver/counters/internal.h"

struct counter_pmu {
	struct perf_pmu pmu;
	struct counter_caps caps;
	unsigned nr_cpus;
	struct counter_cpu cpus[];
};

static struct counter_pmu *to_counter_pmu(struct perf_pmu *pmu)
{
	return container_of(pmu, struct counter_pmu, pmu);
}

static struct counter_cpu *this_cpu(struct perf_pmu *pmu)
{
	return &to_counter_pmu(pmu)->cpus[pmu->host->ops->cpu(pmu->host)];
}

static void load_period(const struct counter_cpu *cpu, struct perf_event *event)
{
	struct counter_event *state = event->pmu_data;
	bool sampling = event->period && state->mode == COUNTER_PLAIN && !event->throttled;
	uint64_t left = event->period_left > 0 ? (uint64_t)event->period_left : 1;

	state->previous = counter_load(cpu, state->counter, sampling ? left : UINT64_MAX);
}

/* The period decides whether a sample is due, so a stale status bit does no harm. */
static void serve(struct counter_cpu *cpu, uint64_t status, const struct perf_regs *regs)
{
	if (status & GLOBAL_STATUS_DS_BUFFER)
		pebs_drain(cpu);
	for (unsigned counter = 0; counter < COUNTERS_MAX; counter++) {
		struct perf_event *event = status >> counter & 1 ? cpu->events[counter] : NULL;
		const struct counter_event *state = event ? event->pmu_data : NULL;

		if (!state || !state->running || state->mode == COUNTER_PEBS)
			continue;
		counter_update(cpu, event, 0);
		if (state->mode == COUNTER_PLAIN)
			perf_event_overflow(event, regs, 0);
		load_period(cpu, event);
	}
}

static struct counter_cpu *cpu_claim(struct perf_pmu *pmu)
{
	struct counter_cpu *cpu = this_cpu(pmu);

	cpu->busy++;
	return cpu;
}

static void cpu_release(struct counter_cpu *cpu)
{
	while (cpu->busy == 1 && cpu->missed) {
		const struct perf_regs regs = cpu->missed_regs;
		uint64_t status = cpu->missed;

		cpu->missed = 0;
		serve(cpu, status, &regs);
	}
	cpu->busy--;
}

static void counters_hold(struct perf_pmu *pmu, bool held)
{
	struct counter_cpu *cpu = this_cpu(pmu);

	if (held && cpu->counting) {
		host_wrmsr(cpu->host, MSR_PERF_GLOBAL_CTRL, 0);
		cpu->counting = false;
	} else if (!held && cpu->claims.all) {
		cpu->counting = true;
		host_wrmsr(cpu->host, MSR_PERF_GLOBAL_CTRL, cpu->claims.all);
	}
}

/* The flag of a PEBS counter is the hardware's to clear, when it writes the record. */
static uint64_t counters_pmi_bits(struct perf_pmu *pmu)
{
	const struct counter_cpu *cpu = this_cpu(pmu);

	return ((cpu->caps->general | cpu->caps->fixed) & ~cpu->pebs_running) |
	       GLOBAL_STATUS_DS_BUFFER;
}

static void counters_interrupt(struct perf_pmu *pmu, uint64_t status, const struct perf_regs *regs)
{
	HOST_FRAME(pmu->host);
	struct counter_cpu *cpu = cpu_claim(pmu);

	/* This PMI may have interrupted a hold that had not reached the register yet. */
	counters_hold(pmu, true);
	cpu->missed |= status;
	cpu->missed_regs = *regs;
	cpu_release(cpu);
}

static void counters_start(struct perf_event *event)
{
	HOST_FRAME(event->pmu->host);
	struct counter_event *state = event->pmu_data;
	struct counter_cpu *cpu;

	if (state->running)
		return;
	cpu = cpu_claim(event->pmu);
	if (state->mode != COUNTER_PEBS) {
		/* Even a mere count interrupts, long before its counter could wrap unseen. */
		load_period(cpu, event);
		counter_select(cpu, state->counter, state->select | EVTSEL_INT);
	}
	if (state->mode != COUNTER_PLAIN)
		pebs_start(cpu, event);
	state->running = true;
	cpu_release(cpu);
}

static void counters_stop(struct perf_event *event)
{
	HOST_FRAME(event->pmu->host);
	struct counter_event *state = event->pmu_data;
	struct counter_cpu *cpu;

	if (!state->running)
		return;
	cpu = cpu_claim(event->pmu);
	state->running = false;
	if (state->mode != COUNTER_PEBS) {
		counter_select(cpu, state->counter, 0);
		counter_update(cpu, event, 0);
	}
	/* An overflow whose PMI is still on its way is sampled now, while its task is here. */
	if (state->mode == COUNTER_PLAIN)
		perf_event_overflow(event, NULL, 0);
	else
		pebs_stop(cpu, event);
	cpu_release(cpu);
}

static int counters_add(struct perf_event *event)
{
	struct counter_cpu *cpu = this_cpu(event->pmu);
	struct counter_event *state = event->pmu_data;

	if (!counter_claim(cpu->caps, &cpu->claims, state))
		return -EBUSY;
	cpu->events[state->counter] = event;
	counters_start(event);
	return 0;
}

static void counters_del(struct perf_event *event)
{
	struct counter_cpu *cpu = this_cpu(event->pmu);
	const struct counter_event *state = event->pmu_data;

	counters_stop(event);
	cpu->events[state->counter] = NULL;
	counter_unclaim(&cpu->claims, state);
}

static void counters_flush(struct perf_pmu *pmu)
{
	struct counter_cpu *cpu = cpu_claim(pmu);

	pebs_drain(cpu);
	cpu_release(cpu);
}

static void counters_read(struct perf_event *event)
{
	const struct counter_event *state = event->pmu_data;
	struct counter_cpu *cpu = cpu_claim(event->pmu);

	if (state->running && state->mode == COUNTER_PEBS)
		pebs_drain(cpu);
	else if (state->running)
		counter_update(cpu, event, 0);
	cpu_release(cpu);
}

static int64_t counters_peek_period(struct perf_event *event)
{
	const struct counter_event *state = event->pmu_data;
	const struct counter_cpu *cpu = this_cpu(event->pmu);
	uint32_t index = state->counter < FIXED_FIRST
				 ? state->counter
				 : RDPMC_FIXED | (state->counter - FIXED_FIRST);
	uint64_t counted;

	/* The hardware reloads these, and interrupts only when its buffer says so. */
	if (state->mode != COUNTER_PLAIN && perf_event_can_batch(event))
		return INT64_MAX;
	if (state->mode == COUNTER_PEBS && cpu->ds->pebs_index != cpu->ds->pebs_base)
		return 0;
	counted =
		(cpu->host->ops->rdpmc(cpu->host, index) - state->previous) & cpu->caps->value_mask;
	return counted > cpu->caps->reach ? 0 : event->period_left - (int64_t)counted;
}

/* Claims on a copy of the state, since @other may be running. */
static bool fits(const struct perf_event *other, struct perf_pmu *pmu,
		 struct counter_claims *claims)
{
	struct counter_event state;

	if (other->pmu != pmu)
		return true;
	state = *(const struct counter_event *)other->pmu_data;
	return counter_claim(&to_counter_pmu(pmu)->caps, claims, &state);
}

static bool group_fits(const struct perf_event *event)
{
	struct counter_claims claims = { 0 };

	if (event->leader != event && !fits(event->leader, event->pmu, &claims))
		return false;
	list_for_each(struct perf_event, member, &event->leader->members, group_link) {
		if (!fits(member, event->pmu, &claims))
			return false;
	}
	return fits(event, event->pmu, &claims);
}

static int counters_event_init(struct perf_event *event)
{
	int err = counter_event_config(&to_counter_pmu(event->pmu)->caps, event);

	if (!err && !group_fits(event))
		return host_refuse(event->pmu->host, -EINVAL,
				   "counters: the group would not fit even on an idle CPU");
	return err;
}

static void counters_release(struct perf_pmu *pmu)
{
	struct counter_pmu *counters = to_counter_pmu(pmu);

	for (unsigned cpu = 0; cpu < counters->nr_cpus; cpu++)
		pebs_free(&counters->cpus[cpu]);
	host_free(pmu->host, counters);
}

static const struct perf_pmu_ops counter_ops = {
	.event_init = counters_event_init,
	.release = counters_release,
	.add = counters_add,
	.del = counters_del,
	.start = counters_start,
	.stop = counters_stop,
	.read = counters_read,
	.peek_period = counters_peek_period,
	.flush = counters_flush,
	.hold = counters_hold,
	.pmi_bits = counters_pmi_bits,
	.interrupt = counters_interrupt,
};

/* Parts differ in what reset leaves there (OPEN-13). */
static void clear_global_ctrl(void *host)
{
	host_wrmsr(host, MSR_PERF_GLOBAL_CTRL, 0);
}

static int add_cpu(struct counter_pmu *counters)
{
	struct host *host = counters->pmu.host;
	struct counter_cpu *cpu = &counters->cpus[counters->nr_cpus];

	cpu->host = host;
	cpu->caps = &counters->caps;
	host->ops->call_on_cpu(host, counters->nr_cpus++, clear_global_ctrl, host);
	return pebs_alloc(cpu);
}

int counters_register(struct perf_core *core)
{
	struct host *host = perf_core_host(core);
	HOST_FRAME(host);
	unsigned cpus = perf_core_cpus(core);
	struct counter_pmu *counters;
	struct counter_caps caps;
	int err = counter_caps_probe(host, &caps);

	if (err)
		return err;
	counters = host_alloc(host, sizeof(*counters) + cpus * sizeof(counters->cpus[0]));
	if (!counters)
		return -ENOMEM;
	counters->caps = caps;
	counters->pmu = (struct perf_pmu){
		.ops = &counter_ops,
		.type = ABI_TYPE_RAW,
		.flags = caps.pebs_to_trace ? PERF_PMU_AUX_OUTPUT : 0,
		.event_size = sizeof(struct counter_event),
		.counter_width = (uint16_t)count_bits(caps.value_mask),
		.host = host,
	};

	while (!err && counters->nr_cpus < cpus)
		err = add_cpu(counters);
	if (!err)
		err = pebs_format_register(core);
	if (!err)
		err = perf_pmu_register(core, &counters->pmu);
	if (err)
		counters_release(&counters->pmu);
	return err;
}
