/* Precise sampling: the hardware writes each sample, and reloads the counter, by itself. */
#include "driver/counters/internal.h"

#define BUFFER_ORDER 4
#define BUFFER_SIZE  (HOST_PAGE_SIZE << BUFFER_ORDER)
/* Records for each interrupt. The rest of the buffer absorbs the interrupt's skid. */
#define BATCH 64

/* Byte offsets in a record (PEBS-13, PEBS-14). Adaptive records are left at the basic group. */
struct record_layout {
	size_t size, ip, counters, tsc;
};

static const struct record_layout *layout_of(const struct counter_cpu *cpu)
{
	static const struct record_layout layouts[] = {
		{ .size = 192, .ip = 0xb0, .counters = 0x90 },
		{ .size = 200, .ip = 0xb0, .counters = 0x90, .tsc = 0xc0 },
		{ .size = 32, .ip = 0x08, .counters = 0x10, .tsc = 0x18 },
	};

	return &layouts[min64(cpu->caps->pebs_format, 4) - 2];
}

static uint64_t field(const uint8_t *record, size_t offset)
{
	uint64_t value;

	__builtin_memcpy(&value, record + offset, sizeof(value));
	return value;
}

int pebs_alloc(struct counter_cpu *cpu)
{
	struct host *host = cpu->host;
	struct debug_store *ds;
	size_t size;

	if (!cpu->caps->pebs)
		return 0;
	ds = cpu->ds = host->ops->alloc_pages(host, 0, HOST_PAGES_TABLE);
	cpu->pebs_buffer = host->ops->alloc_pages(host, BUFFER_ORDER, HOST_PAGES_TABLE);
	if (!ds || !cpu->pebs_buffer)
		return -ENOMEM;

	size = layout_of(cpu)->size;
	ds->pebs_base = host->ops->virt_to_phys(host, cpu->pebs_buffer);
	ds->pebs_index = ds->pebs_base;
	ds->pebs_maximum = ds->pebs_base + BUFFER_SIZE / size * size;
	return 0;
}

void pebs_free(struct counter_cpu *cpu)
{
	cpu->host->ops->free_pages(cpu->host, cpu->ds, 0);
	cpu->host->ops->free_pages(cpu->host, cpu->pebs_buffer, BUFFER_ORDER);
}

/* The event that runs on @counter and writes to the Debug Store, or NULL. */
static struct perf_event *recording_event(const struct counter_cpu *cpu, unsigned counter)
{
	if (cpu->claims.pebs_mode != COUNTER_PEBS || !(cpu->pebs_running >> counter & 1))
		return NULL;
	return cpu->events[counter];
}

/* Software cannot arm a counter, so a record that is due at once comes one event late. */
static bool runs_late(const struct perf_event *event)
{
	const struct counter_event *state = event->pmu_data;

	return event->period_left <= 1 && state->previous && !event->throttled;
}

static size_t records_per_interrupt(const struct counter_cpu *cpu)
{
	for (unsigned counter = 0; counter < GENERAL_MAX; counter++) {
		const struct perf_event *event = recording_event(cpu, counter);

		if (event && (!perf_event_can_batch(event) || runs_late(event) ||
			      (event->attr.sample_type & ABI_SAMPLE_TIME && !layout_of(cpu)->tsc)))
			return 1;
	}
	return BATCH;
}

static void set_threshold(const struct counter_cpu *cpu)
{
	cpu->ds->pebs_threshold =
		cpu->ds->pebs_base + records_per_interrupt(cpu) * layout_of(cpu)->size;
}

static void set_running(struct counter_cpu *cpu, uint64_t running)
{
	struct host *host = cpu->host;
	bool to_trace = running && cpu->claims.pebs_mode == COUNTER_PEBS_TO_TRACE;

	cpu->pebs_running = running;
	if (running && !to_trace) {
		set_threshold(cpu);
		host_wrmsr(host, MSR_DS_AREA, host->ops->virt_to_phys(host, cpu->ds));
	}
	host_wrmsr(host, MSR_PEBS_ENABLE, running | (to_trace ? PEBS_OUTPUT_PT : 0));
}

/* The overflow comes one event before the record (PEBS-2). */
static uint64_t reset_value(const struct counter_cpu *cpu, const struct perf_event *event)
{
	return -(event->period - 1) & cpu->caps->value_mask;
}

static uint64_t events_to_overflow(const struct perf_event *event)
{
	if (event->throttled)
		return UINT64_MAX;
	return event->period_left > 1 ? (uint64_t)event->period_left - 1 : 1;
}

void pebs_start(struct counter_cpu *cpu, struct perf_event *event)
{
	struct counter_event *state = event->pmu_data;
	uint64_t value = counter_load(cpu, state->sampler, events_to_overflow(event));

	if (state->mode == COUNTER_PEBS) {
		state->previous = value;
		cpu->ds->pebs_reset[state->sampler] = reset_value(cpu, event);
	} else {
		const uint64_t hardware_id = state->sampler;

		host_wrmsr(cpu->host, MSR_RELOAD_PMC0 + state->sampler, reset_value(cpu, event));
		/* Records in the trace name only the counter. */
		perf_output_record(event, ABI_RECORD_AUX_OUTPUT_HW_ID, &hardware_id,
				   sizeof(hardware_id));
	}
	set_running(cpu, cpu->pebs_running | BIT64(state->sampler));
	counter_select(cpu, state->sampler, state->select);
}

void pebs_stop(struct counter_cpu *cpu, struct perf_event *event)
{
	struct counter_event *state = event->pmu_data;

	counter_select(cpu, state->sampler, 0);
	if (state->mode == COUNTER_PEBS) {
		pebs_drain(cpu);
		/* A record that was running late will never come. */
		if (event->period_left <= 0 && !event->throttled)
			perf_event_skip_periods(event, 1);
	} else {
		uint64_t to_overflow = -counter_read(cpu, state->sampler) & cpu->caps->value_mask;

		event->period_left = to_overflow < event->period ? (int64_t)to_overflow + 1 : 1;
	}
	set_running(cpu, cpu->pebs_running & ~BIT64(state->sampler));
}

static void sample_record(const struct counter_cpu *cpu, struct perf_event *event,
			  const uint8_t *record)
{
	const struct record_layout *layout = layout_of(cpu);
	uint64_t ip = field(record, layout->ip);
	struct perf_sample sample = {
		.origin = perf_origin_here(event->core, NULL),
		.regs = { .ip = ip, .user = !(ip >> 63) },
		.period = event->period,
		.record = record,
		.record_size = layout->size,
	};

	if (layout->tsc)
		sample.origin.time = perf_tsc_to_time(event->core, field(record, layout->tsc));
	perf_event_sample(event, &sample);
}

/* Brings the counter back in step with the period, after a full buffer or a change of pace. */
static void resynchronise(const struct counter_cpu *cpu, struct perf_event *event, bool sampled)
{
	struct counter_event *state = event->pmu_data;
	uint64_t events;

	if (event->period_left < 0 && !event->throttled)
		perf_event_skip_periods(event,
					divide64(-(uint64_t)event->period_left, event->period));
	if (sampled)
		perf_event_interrupted(event);
	cpu->ds->pebs_reset[state->counter] = reset_value(cpu, event);

	/* At 0 the counter is armed, and a load would undo that. */
	events = events_to_overflow(event);
	if ((state->previous || event->throttled) &&
	    state->previous != (-events & cpu->caps->value_mask))
		state->previous = counter_load(cpu, state->counter, events);
}

/* Counts first and samples second, since a sample may read the counts of its whole group. */
static void drain_records(struct counter_cpu *cpu, const uint8_t *end)
{
	const struct record_layout *layout = layout_of(cpu);
	uint64_t records[GENERAL_MAX] = { 0 };
	struct perf_event *event;
	const uint8_t *record;

	for (unsigned counter = 0; counter < GENERAL_MAX; counter++) {
		if (!(event = recording_event(cpu, counter)))
			continue;
		for (record = cpu->pebs_buffer; record < end; record += layout->size)
			records[counter] += field(record, layout->counters) >> counter & 1;
		counter_update(cpu, event, records[counter]);
	}
	for (record = cpu->pebs_buffer; record < end; record += layout->size) {
		for (unsigned counter = 0; counter < GENERAL_MAX; counter++) {
			if (records[counter] && field(record, layout->counters) >> counter & 1)
				sample_record(cpu, cpu->events[counter], record);
		}
	}
	for (unsigned counter = 0; counter < GENERAL_MAX; counter++) {
		if ((event = recording_event(cpu, counter)))
			resynchronise(cpu, event, records[counter]);
	}
}

void pebs_drain(struct counter_cpu *cpu)
{
	uint64_t used;

	if (!cpu->pebs_running || cpu->claims.pebs_mode != COUNTER_PEBS)
		return;
	HOST_FRAME(cpu->host);

	host_barrier(cpu->host); /* the hardware's stores, before these loads */
	used = min64(cpu->ds->pebs_index, cpu->ds->pebs_maximum) - cpu->ds->pebs_base;
	/* Counting is held, so the records stay; and a drain within this one finds none. */
	cpu->ds->pebs_index = cpu->ds->pebs_base;
	drain_records(cpu, cpu->pebs_buffer + (size_t)used);
	set_threshold(cpu);
}
