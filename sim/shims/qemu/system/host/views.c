/* The waves, the log and the plot, into the files that `topasim boot` has opened. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sim/shims/qemu/system/host/host.h"
#include "sim/tools/view/views.h"

static struct {
	struct views *views;
	FILE *log;
	char *wave_paths[MAX_CPUS];
	struct observer notes;
	/* Each CPU's interrupted IP: NEVER outside the PMI handler, and 0 until it is known. */
	uint64_t interrupted[MAX_CPUS];
} watch;

static void note_software(void *context, const struct device *device, const struct sim_event *event)
{
	uint64_t *interrupted = &watch.interrupted[device->index];
	const struct retire_group *group = event->group;
	struct device *noted = host.sim.devices[device->index];
	const char *function;
	bool in_pmi;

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
	in_pmi = *interrupted && *interrupted != NEVER;
	if (function == device->notes.function && in_pmi == device->notes.in_pmi)
		return;
	noted->notes.function = function;
	device_note(noted, in_pmi, in_pmi);
}

static void start_waves(const struct boot_views *wanted)
{
	struct error error;

	for (unsigned i = 0; i < host.sim.device_count; i++) {
		watch.interrupted[i] = NEVER;
		if (asprintf(&watch.wave_paths[i], "%s/%u.fst", wanted->wave_folder, i) < 0)
			refuse_run("out of memory");
		if (!wanted->wave_at.nth &&
		    device_record_waves(host.sim.devices[i], watch.wave_paths[i], &error))
			refuse_run("%s", error.text);
	}
	watch.notes.on[EVENT_RETIRE] = watch.notes.on[EVENT_PMI_TAKEN] = note_software;
	simulation_add_observer(&host.sim, &watch.notes);
}

static FILE *open_view(enum link_file file)
{
	FILE *stream = fdopen(link_fd(file), "w");

	if (!stream)
		refuse_run("out of memory");
	return stream;
}

static void close_view(FILE *stream, struct error *trouble)
{
	if (ferror(stream) | fclose(stream))
		error_format(trouble, "cannot write all of the log or the plot; is the disk full?");
}

void watch_start(void)
{
	const struct boot_views *wanted = &host.link->views;
	bool rewinds = *wanted->wave_folder && wanted->wave_at.nth;

	if (!*wanted->wave_folder && !wanted->log && !wanted->plot)
		return;
	if (*wanted->wave_folder)
		start_waves(wanted);
	watch.log = wanted->log ? open_view(FILE_LOG) : NULL;
	watch.views =
		views_start(&host.sim, host.checker,
			    &(struct view_options){ watch.log, wanted->wave_at, rewinds, rewinds });
	if (!watch.views)
		refuse_run("out of memory");
}

void watch_tracing_starts(uint64_t cycle)
{
	if (watch.views)
		views_start_plot(watch.views, cycle);
}

void watch_finish(bool failed)
{
	struct boot_link *link = host.link;
	struct view_outcome *outcome = &link->view_outcome;
	struct report report = link->report;

	if (!watch.views)
		return;
	/* Only the program outside, which has the console, can say more. */
	if (failed && !report.failed) {
		report = (struct report){ .failed = true,
					  .rule = "kernel",
					  .cycle = simulation_now(&host.sim) };
		snprintf(report.failure, sizeof(report.failure),
			 "the guest did not get to the command's end%s%s",
			 *link->explanation ? ": " : "", link->explanation);
	}
	*outcome = views_stop(watch.views, &report);
	if (watch.log)
		close_view(watch.log, &outcome->trouble);
	if (link->views.plot) {
		FILE *plot = open_view(FILE_PLOT);

		views_write_plot(watch.views, link->views.title, plot);
		close_view(plot, &outcome->trouble);
	}
	if (*link->views.wave_folder && link->views.wave_at.nth && outcome->has_window)
		views_write_waves(watch.views, watch.wave_paths, &outcome->trouble);
}
