#include "sim/tools/cli/views.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/util.h"
#include "sim/tools/cli/bundled.h"
#include "sim/tools/cli/cli.h"
#include "sim/tools/cli/folder.h"
#include "sim/tools/cli/waves.h"
#include "sim/tools/view/log.h"
#include "sim/tools/view/plot.h"

/* Moments */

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
}

int moment_find(const struct scenario *scenario, struct moment moment, struct range *cycles,
		struct error *error)
{
	struct search search = { .moment = moment };
	struct report report;
	int err = scenario_run(scenario,
			       &(struct run_options){ .prepare = start_search, .context = &search },
			       &report, error);

	if (err)
		return err;
	if (search.seen < moment.nth)
		return error_set(error, -ENOENT,
				 "--wave-at: %s has %" PRIu64 " such events, not %" PRIu64,
				 scenario_name(scenario), search.seen, moment.nth);
	*cycles = (struct range){ search.cycle - min_u64(search.cycle, CYCLES_AROUND_MOMENT),
				  search.cycle + CYCLES_AROUND_MOMENT };
	return 0;
}

/* The log and the plot */

struct views {
	struct event_log log;
	struct history *history;
};

static void start_views(void *context, struct os *os)
{
	struct views *views = context;

	if (views->log.stream)
		log_start(&views->log, &os_machine(os)->sim, views->log.stream);
	if (views->history)
		history_start(views->history, &os_machine(os)->sim, os_checker(os), 0);
}

static void end_views(void *context, struct os *os)
{
	struct views *views = context;

	if (views->log.stream)
		simulation_remove_observer(&os_machine(os)->sim, &views->log.observer);
	if (views->history)
		history_finish(views->history);
}

int run_with_views(const struct scenario *scenario, struct run_options options, FILE *log,
		   FILE *plot, struct report *report, struct error *error)
{
	struct views views = { { .stream = log }, plot ? malloc(sizeof(*views.history)) : NULL };
	int err;

	*report = (struct report){ .name = scenario_name(scenario) };
	if (plot && !views.history)
		return error_set(error, -ENOMEM, "out of memory");
	if (log || plot) {
		options.prepare = start_views;
		options.conclude = end_views;
		options.context = &views;
	}
	err = scenario_run(scenario, &options, report, error);
	if (!err && plot && !plot_write(plot, views.history, scenario_name(scenario)))
		err = error_set(error, -ENOMEM, "out of memory");
	free(views.history);
	return err;
}

/* Failures */

static int record_failure(const struct scenario *scenario, const struct report *report,
			  struct wave_files *waves, const char *name, struct error *error)
{
	struct range cycles = { report->cycle - min_u64(report->cycle, CYCLES_BEFORE_FAILURE),
				report->cycle };
	struct report again;
	int err = wave_files_open(waves, name, scenario_settings(scenario)->cpus, error);

	if (!err)
		err = scenario_run(
			scenario,
			&(struct run_options){ .waves = waves->paths, .wave_cycles = &cycles },
			&again, error);
	if (!err && (!again.failed || again.cycle != report->cycle))
		return error_set(error, -EAGAIN,
				 "a second run went differently, as one with several threads can");
	return err ? err : wave_files_commit(waves, error);
}

void leave_failure_waves(const struct scenario *scenario, const struct report *report,
			 const char *name, FILE *console)
{
	struct wave_files waves = { 0 };
	char *view = find_bundled_view("pmi");
	struct error error;

	if (folder_make_for(name, &error) ||
	    record_failure(scenario, report, &waves, name, &error)) {
		fprintf(console, "    no waveform: %s\n", error.text);
	} else {
		fputs("    see it with: gtkwave", console);
		print_shell_word(console, waves.names[report->cpu]);
		if (view)
			print_shell_word(console, view);
		fputc('\n', console);
	}
	wave_files_close(&waves);
	free(view);
}
