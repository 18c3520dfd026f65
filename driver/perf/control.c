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
	if (event->state == PERF_STATE_EXITED)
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
