/* The failures that `topasim regress` shrinks and saves. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/base/util.h"
#include "sim/include/topasim.h"
#include "sim/kernel/plugin/plugin.h"
#include "sim/tools/cli/cli.h"
#include "sim/tools/cli/folder.h"
#include "sim/tools/cli/regress.h"
#include "sim/tools/cli/rerun.h"
#include "sim/tools/cli/table.h"
#include "sim/tools/regress/edits.h"
#include "sim/tools/regress/shrink.h"

struct example {
	const struct regression *regression;
	uint64_t seed;
	struct specimen specimen;
	char path[PATH_MAX];
	size_t steps_before;
	bool shown;
};

static struct error describe_driver(const struct settings *settings)
{
	struct error words = { "portable" };
	struct plugin *plugin;

	if (!plugin_open(settings, &plugin, &words) && plugin)
		error_format(&words, "%s", plugin_source(plugin));
	plugin_close(plugin);
	return words;
}

static int save_scenario(const struct example *example, struct error *error)
{
	const struct specimen *specimen = &example->specimen;
	struct output output;
	int err = folder_make_for(example->path, error);

	if (!err)
		err = output_open(&output, example->path, error);
	if (err)
		return err;
	fprintf(output.stream,
		"# Shrunk from seed %" PRIu64 ": %s\n# By topasim " TOPASIM_VERSION
		", with the driver: %s\n%s%s",
		example->seed, verdict_cause(&specimen->verdict).text,
		describe_driver(&example->regression->recipe.settings).text, specimen->preamble,
		specimen->steps);
	return output_commit(&output, error);
}

static void print_example(const struct example *example, const struct report *report)
{
	const struct specimen *specimen = &example->specimen;
	FILE *console = example->regression->console;
	size_t fixed = count_lines(specimen->preamble);

	fprintf(console, "  seed %" PRIu64 ", shrunk from %zu steps to %zu:\n", example->seed,
		fixed + example->steps_before, fixed + count_lines(specimen->steps));
	print_failure(console, report);
	print_repeat_command(console, NULL, 0, example->path);
}

static bool has_same_cause(const struct verdict *a, const struct verdict *b)
{
	return !strcmp(verdict_cause(a).text, verdict_cause(b).text);
}

/* In a process of its own. The saved file runs, and not the text, so that the message names its
 * lines. */
static void show_saved(void *context, uint64_t index, struct verdict *verdict)
{
	const struct example *example = context;
	const struct regression *regression = example->regression;
	const struct recipe *recipe = &regression->recipe;
	struct scenario *scenario = NULL;
	struct error error;

	(void)index;
	if (scenario_load(example->path, (struct overrides){ 0 }, &scenario, &error) ||
	    scenario_run(scenario, &(struct run_options){ 0 }, &verdict->report, &error))
		verdict_fail(verdict, VERDICT_REFUSED, "%s", error.text);
	if (has_same_cause(verdict, &example->specimen.verdict)) {
		print_example(example, &verdict->report);
		show_views_of_failure(
			scenario, &verdict->report,
			recipe_is_pinned(recipe, "wave.cycles")
				? recipe->settings.wave_cycles
				: cycles_of_failure(verdict->report.cycle, verdict->report.rule),
			&(struct view_request){ .folder = regression->folder }, "",
			regression->console);
	}
	scenario_free(scenario);
}

static bool take_saved(void *context, uint64_t index, const struct verdict *verdict)
{
	struct example *example = context;

	(void)index;
	example->shown = has_same_cause(verdict, &example->specimen.verdict);
	return true;
}

/* A run that did not end in order leaves no views. */
static bool can_have_views(const struct verdict *verdict)
{
	const char *rule = verdict->report.rule;

	return rule != VERDICT_CRASH && rule != VERDICT_HANG && rule != VERDICT_REFUSED &&
	       rule != VERDICT_HOST;
}

static void print_without_views(const struct example *example)
{
	const struct verdict *verdict = &example->specimen.verdict;
	FILE *console = example->regression->console;

	print_example(example, &verdict->report);
	if (verdict->report.rule == VERDICT_REFUSED)
		fputs("    if the driver lacks this feature, leave it out with --without\n",
		      console);
	else if (can_have_views(verdict))
		fputs("    no waveform: it did not fail again, so the driver is not deterministic\n",
		      console);
}

static int show_example(const struct regression *regression, uint64_t seed,
			const struct verdict *verdict, struct error *error)
{
	struct example example = {
		.regression = regression,
		.seed = seed,
		.specimen = { recipe_preamble(&regression->recipe),
			      generate_steps(&regression->recipe, seed), *verdict },
	};
	struct pool patient = { 1, POOL_SLEEP_FACTOR * regression->pool.timeout };
	int err;

	if (!example.specimen.steps)
		return error_set(error, -ENOMEM, "out of memory");
	example.steps_before = count_lines(example.specimen.steps);
	snprintf(example.path, PATH_MAX, "%s/%s-%" PRIu64 ".scn", regression->folder,
		 verdict_rule(verdict), seed);
	err = shrink(&example.specimen, &regression->pool, &(struct run_options){ 0 }, error);
	if (!err)
		err = save_scenario(&example, error);
	if (!err && can_have_views(verdict))
		err = pool_run(&patient, &(struct batch){ 1, show_saved, take_saved, &example },
			       error);
	if (!err && !example.shown)
		print_without_views(&example);
	free(example.specimen.steps);
	return err;
}

int regress_show_group(const struct regression *regression, const struct group *group,
		       struct error *error)
{
	FILE *console = regression->console;
	int err = 0;

	if (!group->count)
		return 0;
	fprintf(console, "\n%s\n  %" PRIu64 " seed%s:", group->cause.text, group->count,
		group->count == 1 ? "" : "s");
	for (size_t i = 0; i < min_u64(group->count, MAX_EXAMPLES / 2); i++)
		fprintf(console, " %" PRIu64, group->seeds[i]);
	fputs(group->count > MAX_EXAMPLES / 2 ? " ...\n" : "\n", console);
	for (size_t i = 0; !err && i < min_u64(group->count, regression->examples); i++)
		err = show_example(regression, group->seeds[i], &group->verdicts[i], error);
	return err;
}
