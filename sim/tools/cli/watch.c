#include "sim/tools/cli/watch.h"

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

#define CYCLES_AROUND_MOMENT 2000

/* Moments */

static const struct {
	const char *name;
	enum happening_kind kind;
} moments[] = {
	{ "pmi", HAPPENING_PMI_TAKEN },	    { "wrap", HAPPENING_WRAP },
	{ "stop", HAPPENING_STOP },	    { "error", HAPPENING_ERROR },
	{ "overflow", HAPPENING_OVERFLOW }, { "wakeup", HAPPENING_WAKEUP },
};

int moment_parse(const char *text, struct moment *moment, struct error *error)
{
	size_t length = strcspn(text, ":");
	char name[64];
	int found;

	snprintf(name, sizeof(name), "%.*s", (int)length, text);
	found = names_find(NAMES_OF(moments), "event", name, error);
	if (found < 0)
		return found;
	*moment = (struct moment){ moments[found].kind, 1 };
	return text[length] ? parse_within(text + length + 1, "the event's number",
					   (struct range){ 1, 1024 * GIB }, &moment->nth, error)
			    : 0;
}

struct search {
	struct moment moment;
	uint64_t seen, cycle;
};

static void hear_moment(void *context, const struct cpu *cpu, const struct happening *happening)
{
	struct search *search = context;

	if (happening->kind == search->moment.kind && ++search->seen == search->moment.nth) {
		search->cycle = cpu->now;
		cpu->machine->halted = true;
	}
}

static void start_search(void *context, struct os *os)
{
	os_machine(os)->listener = (struct listener){ .hear = hear_moment, .context = context };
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

struct watch {
	FILE *log;
	struct history *history;
};

static void hear(void *context, const struct cpu *cpu, const struct happening *happening)
{
	struct range window = cpu->machine->settings.wave_cycles;
	struct watch *watch = context;

	if (watch->log && cpu->now >= window.low && cpu->now <= window.high)
		log_happening(watch->log, cpu, happening);
	if (watch->history)
		history_hear(watch->history, cpu, happening);
}

static void start_watch(void *context, struct os *os)
{
	struct watch *watch = context;

	os_machine(os)->listener = (struct listener){ .hear = hear, .context = watch };
	if (watch->history)
		history_start(watch->history, os_machine(os), os_checker(os));
}

static void end_watch(void *context, struct os *os)
{
	struct watch *watch = context;

	os_machine(os)->listener = (struct listener){ 0 };
	if (watch->history)
		history_finish(watch->history);
}

int run_watched(const struct scenario *scenario, struct run_options options, FILE *log, FILE *plot,
		struct report *report, struct error *error)
{
	struct watch watch = { log, plot ? malloc(sizeof(*watch.history)) : NULL };
	int err;

	*report = (struct report){ .name = scenario_name(scenario) };
	if (plot && !watch.history)
		return error_set(error, -ENOMEM, "out of memory");
	if (log || plot) {
		options.prepare = start_watch;
		options.conclude = end_watch;
		options.context = &watch;
	}
	err = scenario_run(scenario, &options, report, error);
	if (!err && plot && !plot_write(plot, watch.history, scenario_name(scenario)))
		err = error_set(error, -ENOMEM, "out of memory");
	free(watch.history);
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
