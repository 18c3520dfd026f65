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
#include "sim/tools/cli/table.h"
#include "sim/tools/cli/waves.h"
#include "sim/tools/regress/edits.h"
#include "sim/tools/regress/shrink.h"

struct example {
	const struct regression *regression;
	uint64_t seed;
	struct specimen specimen;
	char path[PATH_MAX], wave_path[PATH_MAX];
	struct range window;
	struct wave_files waves;
	bool repeated; /* the run for the waveform failed alike */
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

/* The saved file runs, and not the text, so that the message names its lines. */
static void run_saved(void *context, uint64_t index, struct verdict *verdict)
{
	struct example *example = context;
	struct scenario *scenario = NULL;
	char window[64], *assignment = window;
	struct error error;

	(void)index;
	snprintf(window, sizeof(window), "wave.cycles=%" PRIu64 "..%" PRIu64, example->window.low,
		 example->window.high);
	if (scenario_load(example->path, (struct overrides){ &assignment, 1, 0 }, &scenario,
			  &error) ||
	    scenario_run(scenario, &(struct run_options){ .waves = example->waves.paths },
			 &verdict->report, &error))
		verdict_fail(verdict, VERDICT_REFUSED, "%s", error.text);
	scenario_free(scenario);
}

static bool take_saved(void *context, uint64_t index, const struct verdict *verdict)
{
	struct example *example = context;

	(void)index;
	example->repeated = !strcmp(verdict_cause(verdict).text,
				    verdict_cause(&example->specimen.verdict).text);
	if (example->repeated)
		example->specimen.verdict = *verdict;
	return true;
}

static int save_waves(struct example *example, struct error *error)
{
	const struct regression *regression = example->regression;
	const struct recipe *recipe = &regression->recipe;
	uint64_t cycle = example->specimen.verdict.report.cycle;
	struct batch batch = { 1, run_saved, take_saved, example };
	struct pool patient = { 1, POOL_SLEEP_FACTOR * regression->pool.timeout };
	struct scenario *scenario;
	int err = scenario_load(example->path, (struct overrides){ 0 }, &scenario, error);

	if (err)
		return err;
	example->window = recipe_is_pinned(recipe, "wave.cycles")
				  ? recipe->settings.wave_cycles
				  : (struct range){ cycle - min_u64(cycle, CYCLES_BEFORE_FAILURE),
						    cycle + CYCLES_BEFORE_FAILURE };
	err = wave_files_open(&example->waves, example->wave_path,
			      scenario_settings(scenario)->cpus, error);
	if (!err)
		err = pool_run(&patient, &batch, error);
	if (!err && example->repeated)
		err = wave_files_commit(&example->waves, error);
	wave_files_close(&example->waves);
	scenario_free(scenario);
	return err;
}

/* A run that did not end in order leaves no waveform. */
static bool can_have_waves(const struct verdict *verdict)
{
	const char *rule = verdict->report.rule;

	return rule != VERDICT_CRASH && rule != VERDICT_HANG && rule != VERDICT_REFUSED &&
	       rule != VERDICT_HOST;
}

static void print_example(const struct example *example, size_t steps_before)
{
	const struct specimen *specimen = &example->specimen;
	FILE *console = example->regression->console;
	size_t fixed = count_lines(specimen->preamble);

	fprintf(console, "  seed %" PRIu64 ", shrunk from %zu steps to %zu:\n", example->seed,
		fixed + steps_before, fixed + count_lines(specimen->steps));
	print_failure(console, &specimen->verdict.report);
	fputs("    repeat it with:", console);
	print_shell_word(console, program_invocation_name);
	fputs(example->path[0] == '-' ? " run --" : " run", console);
	print_shell_word(console, example->path);
	if (example->repeated) {
		fputs("\n    waveform:", console);
		print_shell_word(console, example->wave_path);
	} else if (specimen->verdict.report.rule == VERDICT_REFUSED) {
		fputs("\n    if the driver lacks this feature, leave it out with --without",
		      console);
	} else if (can_have_waves(&specimen->verdict)) {
		fputs("\n    no waveform: it did not fail again, so the driver is not deterministic",
		      console);
	}
	fputc('\n', console);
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
	size_t steps_before;
	int err;

	if (!example.specimen.steps)
		return error_set(error, -ENOMEM, "out of memory");
	steps_before = count_lines(example.specimen.steps);
	snprintf(example.path, PATH_MAX, "%s/%s-%" PRIu64 ".scn", regression->folder,
		 verdict_rule(verdict), seed);
	snprintf(example.wave_path, PATH_MAX, "%s/%s-%" PRIu64 ".fst", regression->folder,
		 verdict_rule(verdict), seed);
	err = shrink(&example.specimen, &regression->pool, &(struct run_options){ 0 }, error);
	if (!err)
		err = save_scenario(&example, error);
	if (!err && can_have_waves(verdict))
		err = save_waves(&example, error);
	if (!err)
		print_example(&example, steps_before);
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
