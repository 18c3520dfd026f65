/* The ioctls and prctls that switch and adjust events. */
#include "driver/perf/internal.h"

static void switch_on(struct perf_event *event, void *unused)
{
	(void)unused;
	perf_event_set_state(event, PERF_STATE_INACTIVE);
}

static void switch_off(struct perf_event *event, void *unused)
{
	(void)unused;
	perf_event_set_state(event, PERF_STATE_OFF);
}

void perf_event_enable_one(struct perf_event *event, void *unused)
{
	if (event->state == PERF_STATE_EXITED ||
	    (event->leader == event && perf_event_needs_trace(event)))
		return;
	/* The enable comes after a disable that is still pending, so it must win. */
	if (event->state != PERF_STATE_ACTIVE || event->pending_disable)
		perf_event_change(event, switch_on, unused);
}

void perf_event_disable_one(struct perf_event *event, void *unused)
{
	if (event->state >= PERF_STATE_INACTIVE)
		perf_event_change(event, switch_off, unused);
}

static void for_each_member(struct perf_event *leader, perf_event_fn *function)
{
	list_for_each(struct perf_event, member, &leader->members, group_link)
		perf_family_for_each(member, function, NULL);
}

/* The leader gates its group, so it goes on last and off first: all start and stop as one. */
void perf_event_enable(struct perf_event *event, bool whole_group)
{
	HOST_FRAME(event->core->host);

	if (whole_group) {
		event = event->leader;
		for_each_member(event, perf_event_enable_one);
	}
	perf_family_for_each(event, perf_event_enable_one, NULL);
}

void perf_event_disable(struct perf_event *event, bool whole_group)
{
	HOST_FRAME(event->core->host);

	perf_family_for_each(whole_group ? event->leader : event, perf_event_disable_one, NULL);
	if (whole_group)
		for_each_member(event->leader, perf_event_disable_one);
}

static void zero_count(struct perf_event *event, void *unused)
{
	perf_group_sync(event->leader, unused);
	event->total.count = 0;
	perf_event_update_page(event);
}

static void reset_one(struct perf_event *event, void *unused)
{
	perf_event_call(event, zero_count, unused);
}

void perf_event_reset(struct perf_event *event, bool whole_group)
{
	HOST_FRAME(event->core->host);

	perf_family_for_each(whole_group ? event->leader : event, reset_one, NULL);
	if (whole_group)
		for_each_member(event->leader, reset_one);
}

static void allow_samples(struct perf_event *event, void *samples)
{
	event->samples_left += *(uint32_t *)samples;
}

int perf_event_refresh(struct perf_event *event, uint32_t samples)
{
	HOST_FRAME(event->core->host);

	if (!event->period || perf_event_has(event->leader, ABI_ATTR_INHERIT))
		return host_refuse(event->core->host, -EINVAL,
				   "perf: refresh needs a sampling event that is not inherited");
	perf_event_change(event, allow_samples, &samples);
	perf_event_enable_one(event, NULL);
	return 0;
}

static void store_period(struct perf_event *event, void *value)
{
	event->attr.sample_period = *(uint64_t *)value;
	perf_period_reset(event);
}

static void set_period_one(struct perf_event *event, void *value)
{
	perf_event_change(event, store_period, value);
}

int perf_event_set_period(struct perf_event *event, uint64_t value)
{
	HOST_FRAME(event->core->host);
	int err;

	if (!event->period)
		return host_refuse(event->core->host, -EINVAL, "perf: the event does not sample");
	err = perf_period_check(event, value);
	if (!err)
		perf_family_for_each(event, set_period_one, &value);
	return err;
}

void perf_event_set_signalling(struct perf_event *event, bool on)
{
	event->signalling = on;
}

int perf_event_pause_output(struct perf_event *event, bool paused)
{
	if (!event->ring || !event->ring->size)
		return host_refuse(event->core->host, -EINVAL, "perf: the event has no data ring");
	event->ring->paused = paused;
	return 0;
}

static void for_each_opened_by(struct perf_task *task, perf_event_fn *function)
{
	list_for_each(struct perf_event, event, &task->core->events, family_link) {
		if (event->opener == task)
			perf_family_for_each(event, function, NULL);
	}
}

void perf_task_enable_events(struct perf_task *task)
{
	for_each_opened_by(task, perf_event_enable_one);
}

void perf_task_disable_events(struct perf_task *task)
{
	for_each_opened_by(task, perf_event_disable_one);
}
