#include "sim/tools/cli/rerun.h"

#include <errno.h>
#include <inttypes.h>

#include "sim/base/interrupt.h"

struct watched_run {
	struct viewer *viewer;
	const struct report *report;
};

static void start_watching(void *context, struct os *os)
{
	viewer_start(((struct watched_run *)context)->viewer, os);
	interrupt_sets(&os_machine(os)->sim.halted);
}

/* What the checker makes of a run that was cut off is no failure. */
static void stop_watching(void *context, struct os *os)
{
	struct watched_run *run = context;

	interrupt_sets(NULL);
	viewer_stop(run->viewer, os, interrupt_signal() ? &(struct report){ 0 } : run->report);
}

int run_with_viewer(const struct scenario *scenario, struct run_options options,
		    struct viewer *viewer, struct report *report, struct error *error)
{
	options.prepare = start_watching;
	options.conclude = stop_watching;
	options.context = &(struct watched_run){ viewer, report };
	return scenario_run(scenario, &options, report, error);
}

struct search {
	struct observer observer;
	struct moment moment;
	uint64_t seen, cycle;
};

static void on_moment(void *context, const struct device *device, const struct sim_event *event)
{
	struct search *search = context;

	(void)event;
	if (!device->sim->halted && ++search->seen == search->moment.nth) {
		search->cycle = device->now;
		device->sim->halted = true;
	}
}

static void start_search(void *context, struct os *os)
{
	struct search *search = context;

	search->observer.context = search;
	search->observer.on[search->moment.kind] = on_moment;
	simulation_add_observer(&os_machine(os)->sim, &search->observer);
	interrupt_sets(&os_machine(os)->sim.halted);
}

static void end_search(void *context, struct os *os)
{
	(void)context, (void)os;
	interrupt_sets(NULL);
}

int moment_find(const struct scenario *scenario, struct moment moment, struct range *cycles,
		struct error *error)
{
	struct search search = { .moment = moment };
	struct report report;
	int err = scenario_run(scenario,
			       &(struct run_options){ .prepare = start_search,
						      .conclude = end_search,
						      .context = &search },
			       &report, error);

	if (interrupt_signal())
		return error_set(error, -EINTR, "--wave-at: interrupted before the event came");
	if (err)
		return err;
	if (search.seen < moment.nth)
		return error_set(error, -ENOENT,
				 "--wave-at: %s has %" PRIu64 " such events, not %" PRIu64,
				 scenario_name(scenario), search.seen, moment.nth);
	*cycles = cycles_around(search.cycle);
	return 0;
}

static int repeat_failure(const struct scenario *scenario, const struct report *report,
			  struct range cycles, struct viewer *viewer, struct error *error)
{
	struct report again;
	int err = viewer_record_ahead(viewer, scenario_settings(scenario)->cpus, error);

	if (!err)
		err = run_with_viewer(scenario, (struct run_options){ .wave_cycles = &cycles },
				      viewer, &again, error);
	if (interrupt_signal())
		return error_set(error, -EINTR, "the second run was interrupted");
	if (!err && (!again.failed || again.cycle != report->cycle))
		return error_set(error, -EAGAIN,
				 "a second run went differently, as one with several threads can");
	return err ? err : viewer_commit(viewer, error);
}

void show_views_of_failure(const struct scenario *scenario, const struct report *report,
			   struct range cycles, const struct view_request *request,
			   const char *suffix, FILE *console)
{
	struct viewer viewer;
	struct error error;
	int err;

	if (!scenario_settings(scenario)->failure_views)
		return;
	err = viewer_open(&viewer, &(struct view_request){ .folder = request->folder },
			  scenario_name(scenario), suffix, 0, &error);
	for (enum view view = 0; view < VIEW_COUNT; view++)
		viewer.leaves[view] = !request->names[view];
	if (err || repeat_failure(scenario, report, cycles, &viewer, &error))
		fprintf(console, "    no waveform: %s\n", error.text);
	else
		viewer_explain(&viewer, report, console);
	viewer_close(&viewer);
}
