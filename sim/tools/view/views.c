#include "sim/tools/view/views.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>

#include "sim/hw/msr.h"
#include "sim/hw/rewind.h"
#include "sim/tools/view/failure.h"
#include "sim/tools/view/plot.h"

#define LAST_EVENTS 2000
/* Cycles between points of the timeline that no event calls for, at least. */
#define POINT_SPACING 8

_Static_assert(REWIND_CYCLES > CYCLES_BEFORE_FAILURE + CYCLES_AFTER_FINDING &&
		       REWIND_CYCLES > 2 * CYCLES_AROUND_MOMENT,
	       "what is kept holds a window");

/* One observer serves all, since each one costs time at every instruction. */
struct views {
	struct simulation *sim;
	struct checker *checker;
	struct view_options options;
	struct observer observer;
	struct history history;
	struct timeline timeline;
	struct event_log log;
	struct chains chains;
	bool tracing[MAX_CPUS];
	uint64_t moments_seen;
	bool has_window;
	struct range window, failure_window; /* the first is that of the moment */
	struct report report;
};

static void keep_waves_until(struct views *views, uint64_t cycle)
{
	for (unsigned i = 0; i < views->sim->device_count; i++)
		rewind_keep_until(views->sim->devices[i], cycle);
}

static void choose_window(struct views *views, struct range window)
{
	if (views->has_window)
		return;
	views->has_window = true;
	views->window = views->log.window = window;
	views->log.stream = views->options.log;
	if (views->log.stream)
		log_write_kept(&views->log, views->log.stream, window, KEPT_LOG_ENTRIES);
	if (views->options.waves_of_moment)
		keep_waves_until(views, window.high);
}

/* @finding is NULL for a failure that is not the checker's. */
static void freeze(struct views *views, unsigned cpu, uint64_t cycle, const struct finding *finding)
{
	const struct ring_ledger *ring = finding ? finding->ledger : NULL;
	struct range window = cycles_of_failure(cycle, finding);

	if (views->timeline.has_ended)
		return;
	ring = ring ? ring : checker_ring_of_cpu(views->checker, cpu);
	timeline_end(&views->timeline, cycle, ring,
		     views->chains.of_cpu[ring ? ring_sample(ring).cpu : cpu], finding);
	if (views->options.moment.nth)
		choose_window(views, window);
	keep_waves_until(views, window.high);
	for (unsigned i = 0; i < views->sim->device_count; i++)
		model_hold_waves(views->sim->devices[i]->model, window.high);
	views->failure_window = window;
	views->log.frozen = true;
}

static void on_marker(void *context, const struct device *device,
		      const struct marker_change *change)
{
	struct views *views = context;

	log_add(&views->log, device,
		(struct log_entry){ .kind = LOG_MARKER,
				    .values = { change->table, change->index, change->before,
						change->after } });
}

static void add_point(struct views *views, const struct device *device, struct point point)
{
	if (!point.ring)
		point.ring = checker_ring_of_cpu(views->checker, device->index);
	timeline_add(&views->timeline, device->now, point);
}

static void note_start(struct views *views, const struct device *device)
{
	const struct ring_ledger *ring = checker_ring_of_cpu(views->checker, device->index);
	const struct chain *chain = views->chains.of_cpu[device->index];
	struct output_pointers at = checker_pointers(views->checker, device->index);
	uint64_t position = ring_sample(ring).position;
	uint64_t to_int = chain_distance(chain, at, ENTRY_INT),
		 to_stop = chain_distance(chain, at, ENTRY_STOP);
	struct point start = { .kind = POINT_START,
			       .int_at = to_int ? position + to_int : 0,
			       .stop_at = to_stop ? position + to_stop : 0 };

	add_point(views, device, start);
	history_tracing_starts(&views->history, ring, start.int_at, start.stop_at);
	if (ring)
		log_add(&views->log, device,
			(struct log_entry){ .kind = LOG_START,
					    .values = { position, start.int_at, start.stop_at } });
}

/* The checker hears of an access after us, so it has caught up by the time that it is done. */
static void on_msr_done(void *context, const struct device *device, const struct sim_event *event)
{
	struct views *views = context;
	bool *tracing = &views->tracing[device->index];

	(void)event;
	if (device->tracing && !*tracing)
		note_start(views, device);
	else if (!device->tracing && *tracing)
		add_point(views, device, (struct point){ .kind = POINT_END });
	*tracing = device->tracing;
}

static void look_for_stores(struct views *views, const struct device *device,
			    const struct sim_event *event)
{
	if (event->kind == EVENT_MSR && device->tracing && !views->tracing[device->index] &&
	    event->access->msr == MSR_RTIT_CTL && event->access->value & CTL_TOPA)
		chains_select(&views->chains, device,
			      checker_pointers(views->checker, device->index).base);
	else if (event->kind == EVENT_MSR || event->kind == EVENT_CALL ||
		 event->kind == EVENT_RETURN || event->kind == EVENT_STEP)
		chains_glance(&views->chains, device);
}

static void follow_ring(struct views *views, const struct device *device,
			const struct sim_event *event)
{
	switch (event->kind) {
	case EVENT_PMI_TAKEN:
		add_point(views, device, (struct point){ .kind = POINT_PMI });
		break;
	case EVENT_STOP:
		add_point(views, device, (struct point){ .kind = POINT_STOP });
		break;
	case EVENT_AUX_RECORD:
		add_point(
			views, device,
			(struct point){ .ring = event->ring,
					.kind = POINT_RECORD,
					.record_size = event->values[1],
					.truncated = event->values[2] & PERF_AUX_FLAG_TRUNCATED });
		break;
	case EVENT_READ:
	case EVENT_WRAP:
		add_point(
			views, device,
			(struct point){ .ring = event->ring,
					.read = event->kind == EVENT_READ ? event->values[1] : 0 });
		break;
	case EVENT_ENTRY_FETCH:
	case EVENT_PMI_REQUEST:
	case EVENT_TRANSACTION:
	case EVENT_STEP:
		add_point(views, device, (struct point){ 0 });
		break;
	default:
		break;
	}
}

static void on_event(void *context, const struct device *device, const struct sim_event *event)
{
	struct views *views = context;
	struct moment moment = views->options.moment;

	if (device->sim->halted)
		return;
	look_for_stores(views, device, event);
	follow_ring(views, device, event);
	history_event(&views->history, event);
	if (event->kind == EVENT_FINDING && event->values[0])
		freeze(views, device->index, device->now, event->finding);
	else if (event->kind == moment.kind && moment.kind != MOMENT_OF_FAILURE &&
		 ++views->moments_seen == moment.nth)
		choose_window(views, cycles_around(device->now));
	/* A failure that ends the run is the log's last line anyway. */
	if (event->kind != EVENT_FINDING || !event->values[0] ||
	    device->sim->settings.check_continue)
		log_event(&views->log, device, event);
}

static void on_alarm(void *context, const struct device *device, const struct sim_event *event)
{
	struct views *views = context;

	(void)event;
	history_advance(&views->history, device->now);
	views->observer.alarm = history_next_due(&views->history);
	if (device->tracing && views->history.whole.cycles_each >= POINT_SPACING)
		add_point(views, device, (struct point){ 0 });
}

void views_start_plot(struct views *views, uint64_t cycle)
{
	if (views->observer.alarm)
		return;
	history_start(&views->history, views->checker, views->sim->settings.fifo_depth, cycle);
	views->observer.alarm = history_next_due(&views->history);
	for (unsigned i = 0; i < views->sim->device_count; i++)
		views->sim->devices[i]->next_timer = 0;
}

struct views *views_start(struct simulation *sim, struct checker *checker,
			  const struct view_options *options)
{
	struct views *views = calloc(1, sizeof(*views));
	event_handler **on;

	for (unsigned i = 0; views && options->keeps_waves && i < sim->device_count; i++) {
		if (rewind_start(sim->devices[i])) {
			free(views);
			return NULL;
		}
	}
	if (!views)
		return NULL;
	views->sim = sim;
	views->checker = checker;
	views->options = *options;
	views->log.stream = options->moment.nth ? NULL : options->log;
	views->log.window = sim->settings.wave_cycles;
	views->chains.changed = on_marker;
	views->chains.context = views->observer.context = views;
	on = views->observer.on;
	/* All that the host and the checker report. */
	for (int kind = EVENT_PMI_REQUEST; kind < EVENT_KINDS; kind++)
		on[kind] = on_event;
	on[EVENT_MSR] = on[EVENT_ENTRY_FETCH] = on_event;
	on[EVENT_FIFO] =
		sim->settings.log_packets && sim->settings.source != SOURCE_RAW ? on_event : NULL;
	on[EVENT_MSR_DONE] = on_msr_done;
	on[EVENT_ALARM] = on_alarm;
	views->history.checker = checker;
	simulation_add_observer(sim, &views->observer);
	return views;
}

static struct range wave_window(const struct views *views)
{
	if (!views->options.keeps_waves)
		return views->sim->settings.wave_cycles;
	return views->options.waves_of_moment ? views->window : views->failure_window;
}

struct view_outcome views_stop(struct views *views, const struct report *report)
{
	simulation_remove_observer(views->sim, &views->observer);
	views_start_plot(views, simulation_now(views->sim));
	history_finish(&views->history, simulation_now(views->sim));
	views->report = *report;
	if (report->failed)
		freeze(views, report->cpu, report->cycle, NULL);
	if (report->failed && views->options.log)
		log_write_failure(views->options.log, report->cycle, report->cpu, report->failure);
	return (struct view_outcome){ .watched = true,
				      .has_window = views->has_window || !views->options.moment.nth,
				      .moments_seen = views->moments_seen,
				      .wave_cycles = wave_window(views) };
}

void views_free(struct views *views)
{
	if (!views)
		return;
	timeline_free(&views->timeline);
	log_free(&views->log);
	chains_free(&views->chains);
	free(views);
}

int views_write_waves(struct views *views, char *const *paths, struct error *error)
{
	int err = 0;

	for (unsigned i = 0; !err && i < views->sim->device_count; i++)
		err = rewind_write_waves(views->sim->devices[i], paths[i], wave_window(views),
					 error);
	return err;
}

void views_write_plot(const struct views *views, const char *title, FILE *stream)
{
	if (views->report.failed)
		failure_plot_write(stream,
				   &(struct failure){ title, &views->report, &views->timeline,
						      &views->log, &views->history });
	else
		plot_write(stream, &views->history, title);
}

void views_write_last_events(const struct views *views, FILE *stream)
{
	const struct report *report = &views->report;

	log_write_kept(&views->log, stream, (struct range){ 0, NEVER }, LAST_EVENTS);
	log_write_failure(stream, report->cycle, report->cpu, report->failure);
}
