/* The table of steps, and turning a file into a list of them. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sim/base/output.h"
#include "sim/kernel/plugin/plugin.h"
#include "sim/tools/scenario/step.h"

static int load_settings(struct loader *loader, struct step *step)
{
	int err = loader->arg_count ? 0 : usage_error(loader, step);

	if (loader->scenario->steps.count)
		return load_error(loader, "'set' must come before every other step");
	for (const char *word; !err && (word = take_word(loader));)
		err = settings_assign_from(&loader->scenario->settings, loader->scenario->folder,
					   word, loader->error);
	return err;
}

static const struct step_kind kinds[] = {
	{ "set", "KEY=VALUE...", load_settings, NULL, STEP_WITH_OPTIONS },
	{ "param", "NAME=DEFAULT...", load_param, NULL, STEP_WITH_OPTIONS },
	{ "poke", "ADDRESS WORD...", load_poke, run_poke, STEP_PLAIN },
	{ "wrmsr", "MSR VALUE [fault]", load_wrmsr, run_wrmsr, STEP_PLAIN },
	{ "rdmsr", "MSR [fault]", load_rdmsr, run_rdmsr, STEP_PLAIN },
	{ "wait", "CYCLES", load_cycles, run_wait, STEP_PLAIN },
	{ "stall", "CYCLES", load_cycles, run_stall, STEP_PLAIN },
	{ "dump", "", NULL, run_dump, STEP_PLAIN },
	{ "hold-pmi", "", NULL, run_hold_pmi, STEP_PLAIN },
	{ "release-pmi", "[at=N]", load_release_pmi, run_release_pmi, STEP_WITH_OPTIONS },
	{ "feed", "SIZE, or feed file=PATH", load_feed, run_feed, STEP_WITH_OPTIONS },
	{ "program", "PATH ARG...", load_program, run_program, STEP_PLAIN },
	{ "execute", "[N]", load_execute, run_execute, STEP_PLAIN },
	{ "replay", "PATH", load_replay, run_replay, STEP_PLAIN },
	{ "switch-out", "", NULL, run_switch_out, STEP_PLAIN },
	{ "switch-in", "", NULL, run_switch_in, STEP_PLAIN },
	{ "open",
	  "pt aux=SIZE [watermark=SIZE] [chunks=SIZE,...] [snapshot] [as=NAME] [data=SIZE] [terms=TERM,...] [filter=TEXT] [paused] [kernel] [cpu=N] [inherit] [all-tasks] [group=NAME] [pinned] [exclusive] [enabled] [on-exec] [errno=NAME]; for a counter, its kind in place of pt and the ring, with [period=N|freq=N] [precise] [kernel-only] [wakeup=N] [overwrite] [format=NAME] [aux-sample=SIZE] [aux-pause] [aux-resume] [aux-output]",
	  load_open, run_open, STEP_WITH_OPTIONS },
	{ "enable", "[alone] [on=NAME]", load_reach, run_enable, STEP_ON_EVENT },
	{ "disable", "[alone] [on=NAME]", load_reach, run_disable, STEP_ON_EVENT },
	{ "reset", "[alone] [on=NAME]", load_reach, run_reset, STEP_ON_EVENT },
	{ "refresh", "N [errno=NAME] [on=NAME]", load_amount, run_refresh, STEP_ON_EVENT },
	{ "period", "N [errno=NAME] [on=NAME]", load_amount, run_period, STEP_ON_EVENT },
	{ "output", "pause|resume [errno=NAME] [on=NAME]", load_output, run_output, STEP_ON_EVENT },
	{ "close", "[on=NAME]", load_close, run_close, STEP_ON_EVENT },
	{ "prctl", "enable|disable", load_prctl, run_prctl, STEP_PLAIN },
	{ "drain", "[SIZE] [keep-records] [on=NAME]", load_drain, run_drain, STEP_ON_EVENT },
	{ "reader", "auto [delay=CYCLES] [on=NAME]", load_reader, run_reader, STEP_ON_EVENT },
	{ "expect", "KEY [OP] VALUE, expect msr MSR VALUE [mask=M], or expect mem ADDRESS WORD",
	  load_expect, run_expect, STEP_PLAIN },
	{ "repeat", "N", load_repeat, run_repeat, STEP_PLAIN },
	{ "end", "", load_end, run_end, STEP_PLAIN },
};

bool scenario_describe_step(size_t index, const char **name, const char **usage)
{
	if (index >= COUNT_OF(kinds))
		return false;
	*name = kinds[index].name;
	*usage = kinds[index].usage;
	return true;
}

/* A driver that cannot be loaded is bad input, to be found before any scenario runs. */
static int try_driver(struct loader *loader)
{
	struct plugin *plugin;
	int err = plugin_open(&loader->scenario->settings, &plugin, loader->error);

	plugin_close(plugin);
	return err;
}

static int settle_settings(struct loader *loader)
{
	struct overrides overrides = loader->overrides;
	int err = 0;

	for (size_t i = 0; !err && i < overrides.count; i++)
		if (!override_is_of_parameter(overrides.assignments[i]))
			err = settings_assign(&loader->scenario->settings, overrides.assignments[i],
					      loader->error);
	return err ? err : settings_check(&loader->scenario->settings, loader->error);
}

static int load_arguments(struct loader *loader, struct step *step)
{
	int err = 0;

	if (step->kind->form == STEP_ON_EVENT) {
		err = take_event(loader, &step->event);
		if (!err && step->event == NO_EVENT)
			err = load_error(loader, "'%s' needs an event: put an 'open' before it",
					 step->kind->name);
	}
	if (!err && step->kind->load)
		err = step->kind->load(loader, step);
	return err || !loader->arg_count ? err : usage_error(loader, step);
}

static int load_step(struct loader *loader)
{
	struct deque *words = &loader->lexer.words;
	struct step step = { .line = loader->lexer.line };
	int err = names_find(NAMES_OF(kinds), "step", *(char **)deque_at(words, 0), loader->error);

	if (err < 0)
		return err;
	step.kind = &kinds[err];
	if (step.kind->form != STEP_PLAIN)
		lexer_join_assignments(&loader->lexer);
	loader->args = deque_at(words, 1);
	loader->arg_count = words->count - 1;
	err = parameters_substitute(loader);
	if (err || !step.kind->run)
		return err ? err : step.kind->load(loader, &step);

	err = loader->scenario->steps.count ? 0 : settle_settings(loader);
	if (!err)
		err = load_arguments(loader, &step);
	if (!err && !deque_append(&loader->scenario->steps, &step, 1))
		err = load_error(loader, "out of memory");
	return err;
}

static int load_steps(struct loader *loader, FILE *file)
{
	const struct deque *steps = &loader->scenario->steps;
	int err = lexer_open(&loader->lexer, file, loader->error);

	while (!err && (err = lexer_next(&loader->lexer, loader->error)) > 0)
		err = load_step(loader);
	if (err)
		return err;
	if (loader->depth) {
		loader->lexer.line =
			((struct step *)deque_at(steps, loader->loops[loader->depth - 1]))->line;
		return load_error(loader, "this 'repeat' has no 'end'");
	}
	loader->lexer.line = 0;
	scenario_find_traits(loader->scenario);
	err = steps->count ? parameters_check_overrides(loader)
			   : load_error(loader, "it has no steps");
	return err ? err : try_driver(loader);
}

static struct scenario *create(const char *path)
{
	struct scenario *scenario = calloc(1, sizeof(*scenario));
	const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
	const char *dot = strrchr(file, '.');

	if (!scenario)
		return NULL;
	scenario->settings = settings_default();
	scenario->steps = DEQUE_OF(struct step);
	scenario->plans = DEQUE_OF(struct event_plan);
	scenario->memory = DEQUE_OF(void *);
	scenario->replays = DEQUE_OF(struct replay *);
	scenario->path = strdup(path);
	scenario->name = strndup(file, dot && !strcasecmp(dot, ".scn") ? (size_t)(dot - file)
								       : strlen(file));
	scenario->folder = slash ? strndup(path, (size_t)(file - path)) : strdup("./");
	if (scenario->path && scenario->name && scenario->folder)
		return scenario;
	scenario_free(scenario);
	return NULL;
}

/* Closes @file. */
static int load_file(const char *path, FILE *file, struct overrides overrides,
		     struct scenario **result, struct error *error)
{
	struct loader loader = { .scenario = create(path),
				 .error = error,
				 .passes = { 1 },
				 .overrides = overrides,
				 .parameters = DEQUE_OF(struct parameter) };
	int err =
		loader.scenario ? load_steps(&loader, file) : load_error(&loader, "out of memory");

	if (!err)
		*result = loader.scenario;
	else if (loader.lexer.line)
		error_format(error, "%s:%u: %s", path, loader.lexer.line, error->text);
	else
		error_format(error, "%s: %s", path, error->text);
	if (err)
		scenario_free(loader.scenario);
	lexer_close(&loader.lexer);
	deque_free(&loader.parameters);
	fclose(file);
	return err;
}

int scenario_load(const char *path, struct overrides overrides, struct scenario **result,
		  struct error *error)
{
	FILE *file = fopen(path, "re");

	return file ? load_file(path, file, overrides, result, error)
		    : error_set(error, -EIO, "%s: cannot read it: %s", path, strerror(errno));
}

int scenario_load_text(const char *path, const char *text, size_t size, struct overrides overrides,
		       struct scenario **result, struct error *error)
{
	FILE *file = fmemopen((void *)text, size, "r");

	return file ? load_file(path, file, overrides, result, error)
		    : error_set(error, -ENOMEM, "out of memory");
}

void scenario_free(struct scenario *scenario)
{
	if (!scenario)
		return;
	for (size_t i = 0; i < scenario->memory.count; i++)
		free(*(void **)deque_at(&scenario->memory, i));
	for (size_t i = 0; i < scenario->replays.count; i++)
		replay_destroy(*(struct replay **)deque_at(&scenario->replays, i));
	deque_free(&scenario->replays);
	deque_free(&scenario->memory);
	deque_free(&scenario->steps);
	deque_free(&scenario->plans);
	free(scenario->path);
	free(scenario->name);
	free(scenario->folder);
	free(scenario);
}

const char *scenario_name(const struct scenario *scenario)
{
	return scenario->name;
}

const struct settings *scenario_settings(const struct scenario *scenario)
{
	return &scenario->settings;
}

bool scenario_reads(const struct scenario *scenario, const char *path)
{
	for (size_t i = 0; i < scenario->steps.count; i++) {
		const struct step *step = deque_at(&scenario->steps, i);

		if (step->path && same_file(step->path, path))
			return true;
	}
	return same_file(scenario->path, path) || plugin_is_at(&scenario->settings, path);
}
