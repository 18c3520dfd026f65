/*
 * The waves, the log and the plot. A command cannot be run a second time to look into it, since it
 * has changed files and taken input. So for --wave-at the last cycles are kept at hand.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/util.h"
#include "sim/shims/qemu/system/host/host.h"
#include "sim/tools/view/log.h"
#include "sim/tools/view/plot.h"

static struct {
	struct observer notes, search;
	struct event_log log;
	struct history *history;
	bool is_chosen;
	struct range window;
	/* Each CPU's interrupted IP: NEVER outside the PMI handler, and 0 until it is known. */
	uint64_t interrupted[MAX_CPUS];
} views;

/* Waves */

static void note_software(void *context, const struct device *device, const struct sim_event *event)
{
	uint64_t *interrupted = &views.interrupted[device->index];
	const struct retire_group *group = event->group;
	const char *function;

	(void)context;
	if (event->kind == EVENT_PMI_TAKEN) {
		*interrupted = 0;
		return;
	}
	if (!*interrupted && group->flow == FLOW_EVENT)
		*interrupted = group->ip;
	else if (*interrupted && (group->cpl != CPL_KERNEL ||
				  (group->flow == FLOW_FAR && group->next_ip == *interrupted)))
		*interrupted = NEVER;
	function = group->cpl == CPL_KERNEL ? kallsyms_function_at(group->ip, NULL) : NULL;
	model_note_text(device->model, NOTE_DRIVER_FUNCTION, function ? function : "");
	model_note_value(device->model, NOTE_IN_PMI, *interrupted && *interrupted != NEVER);
}

static void start_waves(struct device *device, const struct boot_views *wanted)
{
	char path[PATH_MAX + 16];
	struct error error;

	snprintf(path, sizeof(path), "%s/%u.fst", wanted->wave_folder, device->index);
	views.interrupted[device->index] = NEVER;
	if (!wanted->wave_at.nth) {
		if (device_record_waves(device, path, &error))
			refuse_run("%s", error.text);
		return;
	}
	device->waves = model_delay_waves(device->model, path, 2 * CYCLES_BEFORE_FAILURE);
	if (!device->waves)
		refuse_run("cannot write %s: %s", path, strerror(errno));
}

static void choose_window(uint64_t cycle, uint64_t before, uint64_t after)
{
	views.is_chosen = true;
	views.window = (struct range){ cycle - min_u64(cycle, before), cycle + after };
	host.sim.settings.wave_cycles = views.window;
	for (unsigned i = 0; i < host.sim.device_count; i++)
		model_choose_waves(host.sim.devices[i]->model, views.window.low, views.window.high);
}

static void count_moment(void *context, const struct device *device, const struct sim_event *event)
{
	(void)context, (void)event;
	if (++host.link->moments_seen == host.link->views.wave_at.nth)
		choose_window(device->now, CYCLES_AROUND_MOMENT, CYCLES_AROUND_MOMENT);
}

/* The log and the plot */

static FILE *open_view(enum link_file file)
{
	FILE *stream = fdopen(link_fd(file), "w");

	if (!stream)
		refuse_run("out of memory");
	return stream;
}

/* Each line starts with its cycle. */
static bool copy_window(FILE *whole, FILE *part)
{
	char line[256];

	if (fflush(whole) || ferror(whole))
		return false;
	rewind(whole);
	while (views.is_chosen && fgets(line, sizeof(line), whole)) {
		uint64_t cycle = strtoull(line, NULL, 10);

		if (cycle >= views.window.low && cycle <= views.window.high)
			fputs(line, part);
	}
	return true;
}

static bool close_view(FILE *stream, bool whole)
{
	whole &= !ferror(stream);
	return !fclose(stream) && whole;
}

static bool finish_log(void)
{
	FILE *part;

	if (!host.link->views.wave_at.nth)
		return close_view(views.log.stream, true);
	part = open_view(FILE_LOG);
	return close_view(part, copy_window(views.log.stream, part));
}

void views_start_plot(uint64_t cycle)
{
	if (!host.link->views.plot || views.history)
		return;
	views.history = malloc(sizeof(*views.history));
	if (!views.history)
		refuse_run("out of memory");
	history_start(views.history, &host.sim, host.checker, cycle);
}

static bool finish_plot(void)
{
	FILE *stream = open_view(FILE_PLOT);

	views_start_plot(simulation_now(&host.sim));
	history_finish(views.history);
	return close_view(stream, plot_write(stream, views.history, host.link->views.title));
}

void views_start(void)
{
	const struct boot_views *wanted = &host.link->views;

	if (*wanted->wave_folder) {
		for (unsigned i = 0; i < host.sim.device_count; i++)
			start_waves(host.sim.devices[i], wanted);
		views.notes.on[EVENT_RETIRE] = views.notes.on[EVENT_PMI_TAKEN] = note_software;
		simulation_add_observer(&host.sim, &views.notes);
	}
	if (wanted->wave_at.nth)
		host.sim.settings.wave_cycles = (struct range){ 0, NEVER };
	if (wanted->wave_at.nth && wanted->wave_at.kind != MOMENT_OF_FAILURE) {
		views.search.on[wanted->wave_at.kind] = count_moment;
		simulation_add_observer(&host.sim, &views.search);
	}
	if (wanted->log) {
		FILE *stream = wanted->wave_at.nth ? tmpfile() : open_view(FILE_LOG);

		if (!stream)
			refuse_run("cannot make a temporary file for the log: %s", strerror(errno));
		log_start(&views.log, &host.sim, stream);
	}
}

void views_finish(bool failed)
{
	struct boot_link *link = host.link;
	const struct finding *failure = checker_failure(host.checker);

	if (link->views.wave_at.nth && !views.is_chosen && failed)
		choose_window(failure ? failure->cycle : simulation_now(&host.sim),
			      CYCLES_BEFORE_FAILURE, 0);
	link->found_moment = views.is_chosen;
	link->wrote_views =
		(!link->views.log || finish_log()) && (!link->views.plot || finish_plot());
}
