/* Periods and what happens when one runs out: samples, losses, throttling and pacing. */
#include "driver/perf/internal.h"

#define NS_PER_SECOND 1000000000

static bool by_frequency(const struct perf_event *event)
{
	return perf_event_has(event, ABI_ATTR_FREQ) && event->attr.sample_period;
}

int perf_period_check(const struct perf_event *event, uint64_t value)
{
	bool frequency = perf_event_has(event, ABI_ATTR_FREQ);
	uint64_t most = frequency ? event->core->max_frequency : INT64_MAX;

	if (value && value <= most)
		return 0;
	host_log_hex(event->core->host,
		     frequency ? "perf: sample_freq must be % to %"
			       : "perf: sample_period must be % to %",
		     1, most);
	return -EINVAL;
}

static void start_period(struct perf_event *event, uint64_t period)
{
	event->period = period ? min64(max64(period, event->period_min), event->period_max) : 0;
	event->period_left = (int64_t)event->period;
	event->paced_at = event->total.running;
	event->paced_events = 0;
}

void perf_period_reset(struct perf_event *event)
{
	/* A short first period soon shows how fast the events come. */
	start_period(event, by_frequency(event) ? event->period_min : event->attr.sample_period);
}

static uint64_t wanted_interval(const struct perf_event *event)
{
	return max64(divide64(NS_PER_SECOND, event->attr.sample_period), 1);
}

static uint64_t time_since_paced(struct perf_event *event)
{
	perf_event_update_times(event);
	return event->total.running - event->paced_at;
}

/* Moves the period halfway to the one that the latest rate of events calls for. */
static void pace(struct perf_event *event)
{
	uint64_t elapsed = time_since_paced(event);
	uint64_t events = event->paced_events;
	uint64_t ideal;

	/* An interval has at most 30 bits, so the product fits. */
	for (; events >> 33; events >>= 1)
		elapsed >>= 1;
	ideal = divide64(events * wanted_interval(event), max64(elapsed, 1));
	if (ideal > event->period / 4)
		ideal = (ideal + event->period + 1) / 2;
	start_period(event, max64(ideal, 1));
}

void perf_event_count(struct perf_event *event, uint64_t events)
{
	event->total.count += events;
	if (event->period) {
		event->period_left -= (int64_t)events;
		event->paced_events += events;
	}
}

static void lose_samples(struct perf_event *event, uint64_t count)
{
	perf_event_opened(event)->lost_samples += count;
	perf_output_record(event, ABI_RECORD_LOST_SAMPLES, &count, sizeof(count));
}

void perf_event_skip_periods(struct perf_event *event, uint64_t periods)
{
	event->period_left += (int64_t)(periods * event->period);
	/* A frequency promises no sample for each period, so it loses none. */
	if (periods && !by_frequency(event))
		lose_samples(event, periods);
}

uint64_t perf_periods_due(const struct perf_event *event)
{
	if (!event->period || event->period_left > 0)
		return 0;
	return 1 + divide64(-(uint64_t)event->period_left, event->period);
}

static void switch_trace(struct perf_event *event, uint32_t action)
{
	struct perf_event *leader = event->leader;

	if (!(event->attr.aux_action & action))
		return;
	leader->aux_paused = action == ABI_AUX_PAUSE;
	if (leader->state == PERF_STATE_ACTIVE)
		leader->pmu->ops->pause_aux(leader);
}

static uint32_t samples_per_wakeup(const struct perf_event *event)
{
	return perf_event_has(event, ABI_ATTR_WATERMARK) ? 0 : event->attr.wakeup_events;
}

void perf_event_sample(struct perf_event *event, const struct perf_sample *sample)
{
	HOST_FRAME(event->core->host);
	struct perf_event *opened = perf_event_opened(event);
	struct perf_ring *ring = opened->ring;
	bool written;

	/* Past the last sample that a refresh allowed. */
	if (event->pending_disable) {
		lose_samples(event, 1);
		return;
	}
	if (event->samples_left && !--event->samples_left)
		perf_event_disable_later(event);
	perf_event_signal_later(event, event->pending_disable);

	switch_trace(event, ABI_AUX_PAUSE);
	written = event->format->write(event, sample);
	opened->lost_samples += !written;
	switch_trace(event, ABI_AUX_RESUME);

	if (written && ring && samples_per_wakeup(event) &&
	    ++ring->samples >= samples_per_wakeup(event)) {
		ring->samples = 0;
		perf_ring_wake_later(event, ring);
	}
}

bool perf_event_can_batch(const struct perf_event *event)
{
	return !by_frequency(event) && !samples_per_wakeup(event) && !event->samples_left &&
	       !event->attr.aux_action &&
	       !(event->attr.sample_type & (ABI_SAMPLE_READ | ABI_SAMPLE_AUX));
}

static void set_throttled(struct perf_event *event, bool throttled)
{
	const uint64_t body[] = { perf_now(event->core), perf_event_id(event), event->id };

	event->throttled = throttled;
	perf_output_record(event, throttled ? ABI_RECORD_THROTTLE : ABI_RECORD_UNTHROTTLE, body,
			   sizeof(body));
}

void perf_event_unthrottle(struct perf_event *event)
{
	perf_event_skip_periods(event, perf_periods_due(event));
	set_throttled(event, false);
}

void perf_event_interrupted(struct perf_event *event)
{
	struct perf_core *core = event->core;
	uint64_t tick = perf_this_cpu(core)->ticks;

	if (by_frequency(event))
		pace(event);
	perf_event_update_page(event);
	if (event->tick != tick) {
		event->tick = tick;
		event->interrupts = 0;
	}
	if (core->max_interrupts && ++event->interrupts >= core->max_interrupts &&
	    !event->throttled)
		set_throttled(event, true);
}

void perf_event_overflow(struct perf_event *event, const struct perf_regs *regs, uint64_t address)
{
	struct host *host = event->core->host;
	uint64_t due = perf_periods_due(event);
	struct perf_sample sample = { .address = address, .period = event->period };

	if (!due || event->throttled)
		return;
	if (regs)
		sample.regs = *regs;
	else if (host->ops->task_regs)
		host->ops->task_regs(host, &sample.regs);
	sample.origin = perf_origin_here(event->core, NULL);
	if (by_frequency(event))
		sample.period = event->paced_events;

	event->period_left += (int64_t)event->period;
	perf_event_skip_periods(event, due - 1);
	perf_event_sample(event, &sample);
	perf_event_interrupted(event);
}

static uint64_t own_until_overflow(struct perf_event *event, const struct perf_task *task)
{
	const struct perf_context *context = event->context;
	int64_t left = event->period_left;

	if (event->state < PERF_STATE_INACTIVE || event->leader->state < PERF_STATE_INACTIVE ||
	    !event->period || event->throttled || !event->pmu->ops->peek_period ||
	    (context->task && context->task != task))
		return UINT64_MAX;
	if (event->state == PERF_STATE_ACTIVE && context->cpu == perf_this_cpu(event->core))
		left = event->pmu->ops->peek_period(event);
	return left > 0 ? (uint64_t)left : 0;
}

uint64_t perf_event_until_overflow(struct perf_event *event, const struct perf_task *task)
{
	uint64_t least = own_until_overflow(event, task);

	list_for_each(struct perf_event, copy, &event->copies, family_link)
		least = min64(least, own_until_overflow(copy, task));
	return least;
}

/* Events have become so rare that waiting for the period to run out would take too long. */
static bool sample_overdue(struct perf_event *event)
{
	return by_frequency(event) && event->period > event->period_min &&
	       time_since_paced(event) > 4 * wanted_interval(event);
}

static void tick_event(struct perf_event *event, void *regs)
{
	const struct perf_pmu_ops *ops = event->pmu->ops;

	if (event->state != PERF_STATE_ACTIVE || !event->period || ops->setup_aux)
		return;
	perf_software_tick(event, regs);
	if (!event->throttled && !sample_overdue(event))
		return;

	if (ops->stop)
		ops->stop(event);
	if (event->throttled)
		perf_event_unthrottle(event);
	if (sample_overdue(event))
		pace(event);
	if (ops->start)
		ops->start(event);
}

void perf_tick(struct perf_core *core, const struct perf_regs *regs)
{
	HOST_FRAME(core->host);
	struct perf_cpu *cpu = perf_this_cpu(core);
	struct perf_regs interrupted = *regs;

	perf_cpu_hold(cpu);
	cpu->ticks++;
	perf_cpu_for_each(cpu, tick_event, &interrupted);
	perf_cpu_rotate(cpu);
	perf_cpu_release(cpu);
}
