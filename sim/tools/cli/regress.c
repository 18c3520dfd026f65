/* `topasim regress` */
#include "sim/tools/cli/regress.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/interrupt.h"
#include "sim/base/util.h"
#include "sim/tools/cli/cli.h"
#include "sim/tools/cli/folder.h"
#include "sim/tools/regress/shrink.h"

static uint64_t seed_at(const struct regression *regression, uint64_t index)
{
	return regression->first_seed + shard_at(regression->shard, index);
}

static int print_scenarios(const struct regression *regression, struct error *error)
{
	for (uint64_t i = 0; i < regression->count && !ferror(stdout); i++) {
		char *steps = generate_steps(&regression->recipe, seed_at(regression, i));

		if (!steps)
			return error_set(error, -ENOMEM, "out of memory");
		printf("%s# Seed %" PRIu64 "\n%s%s", i ? "\n" : "", seed_at(regression, i),
		       recipe_preamble(&regression->recipe), steps);
		free(steps);
	}
	return 0;
}

/* Settings that no seed could run with, or a driver that does not load, are bad input. */
static int check_first_seed(const struct regression *regression, const struct recipe *recipe,
			    const char *option, struct error *error)
{
	char *steps = generate_steps(&regression->recipe, seed_at(regression, 0)), *text;
	struct scenario *scenario = NULL;
	int err;

	if (!steps || asprintf(&text, "%s%s", recipe_preamble(recipe), steps) < 0) {
		free(steps);
		return error_set(error, -ENOMEM, "out of memory");
	}
	err = scenario_load_text(option, text, strlen(text), (struct overrides){ 0 }, &scenario,
				 error);
	if (err && strstr(error->text, ": "))
		error_format(error, "%s%s", option, strstr(error->text, ": "));
	scenario_free(scenario);
	free(text);
	free(steps);
	return err;
}

static int prepare(struct regression *regression, struct error *error)
{
	const char *const *files = regression->files;
	int err = regression->examples ? folder_check(regression->folder, error) : 0;

	if (!err && regression->baseline.driver)
		err = check_first_seed(regression, &regression->baseline.recipe, "--baseline",
				       error);
	if (!err && regression->known_name)
		err = known_causes_read(&regression->known, regression->known_name, error);
	for (int file = 0; !err && file < REGRESS_FILES; file++) {
		if (same_output(files[file], "-"))
			regression->console = stderr;
		if (files[file])
			err = output_open(&regression->outputs[file], files[file], error);
	}
	if (!err && files[REGRESS_JUNIT] && !(regression->junit_cases = tmpfile()))
		err = error_set(error, -EIO, "cannot make a temporary file: %s", strerror(errno));
	return err;
}

static void try_seed(const struct regression *regression, const struct recipe *recipe,
		     uint64_t index, struct verdict *verdict)
{
	char *steps = generate_steps(&regression->recipe, seed_at(regression, index));

	if (steps)
		specimen_try(recipe_preamble(recipe), steps, &(struct run_options){ 0 }, verdict);
	else
		verdict_fail(verdict, VERDICT_REFUSED, "out of memory");
	free(steps);
}

static struct group *group_for(struct regression *regression, struct cause cause)
{
	struct group *group;

	for (size_t i = 0; i < regression->groups.count; i++) {
		group = deque_at(&regression->groups, i);
		if (!strcmp(group->cause.text, cause.text))
			return group;
	}
	group = deque_push(&regression->groups);
	if (group)
		*group = (struct group){ .cause = cause };
	return group;
}

/* The baseline */

static void run_baseline(void *context, uint64_t index, struct verdict *verdict)
{
	const struct regression *regression = context;

	try_seed(regression, &regression->baseline.recipe, index, verdict);
}

static bool take_baseline(void *context, uint64_t index, const struct verdict *verdict)
{
	struct regression *regression = context;
	bool failed = verdict->report.failed;
	struct group *group = failed ? group_for(regression, verdict_cause(verdict)) : NULL;

	(void)index;
	if (group)
		group->on_baseline++;
	regression->out_of_memory =
		(failed && !group) || !deque_append(&regression->baseline.failed, &failed, 1);
	regression->progress.done++;
	regression->progress.failed += failed;
	progress_show(&regression->progress);
	return !regression->out_of_memory;
}

static bool failed_on_baseline(const struct regression *regression, uint64_t index)
{
	return regression->baseline.driver &&
	       *(bool *)deque_at(&regression->baseline.failed, index);
}

/* The driver under test */

static void run_seed(void *context, uint64_t index, struct verdict *verdict)
{
	const struct regression *regression = context;

	try_seed(regression, &regression->recipe, index, verdict);
}

/* Once one fault is mended, a seed may go on to meet another that the baseline has too. */
static bool note_failure(struct regression *regression, uint64_t index,
			 const struct verdict *verdict, bool *excused)
{
	struct group *group = group_for(regression, verdict_cause(verdict));

	if (!group)
		return false;
	group->on_driver++;
	*excused = known_causes_match(&regression->known, &group->cause) ||
		   (group->on_baseline && failed_on_baseline(regression, index));
	if (*excused) {
		regression->excused++;
		return true;
	}
	if (group->count < MAX_EXAMPLES) {
		group->seeds[group->count] = seed_at(regression, index);
		group->verdicts[group->count] = *verdict;
	}
	group->count++;
	regression->progress.failed++;
	return true;
}

static bool report_seed(struct regression *regression, uint64_t index,
			const struct verdict *verdict, bool excused)
{
	struct junit_case result = { .report = verdict->report,
				     .seconds = verdict->seconds,
				     .excused = excused };
	FILE *json = regression->outputs[REGRESS_JSON].stream;
	struct report_field fields[2];
	size_t count = 0;
	char name[32];

	result.report.seed = seed_at(regression, index);
	snprintf(name, sizeof(name), "seed-%" PRIu64, result.report.seed);
	result.report.name = name;
	if (regression->baseline.driver)
		fields[count++] = (struct report_field){
			"baseline.result", failed_on_baseline(regression, index) ? "fail" : "pass"
		};
	if (excused)
		fields[count++] = (struct report_field){ "failure.known", "yes" };
	junit_count(&regression->junit_totals, &result);
	return (!json || report_write_json_with(&result.report, fields, count, json)) &&
	       (!regression->junit_cases || junit_write_case(regression->junit_cases, &result));
}

static bool take_seed(void *context, uint64_t index, const struct verdict *verdict)
{
	struct regression *regression = context;
	bool failed = verdict->report.failed, excused = false;

	regression->progress.done++;
	regression->baseline.outcomes[failed_on_baseline(regression, index)][failed]++;
	for (size_t i = 0; i < report_key_count; i++)
		*(uint64_t *)((char *)&regression->sums + report_keys[i].offset) +=
			stats_get(&verdict->report.stats, &report_keys[i]);
	regression->out_of_memory =
		(failed && !note_failure(regression, index, verdict, &excused)) ||
		!report_seed(regression, index, verdict, excused);
	progress_show(&regression->progress);
	return !regression->out_of_memory;
}

static int finish_junit(struct regression *regression, struct error *error)
{
	FILE *cases = regression->junit_cases, *stream = regression->outputs[REGRESS_JUNIT].stream;
	char block[BUFSIZ];

	junit_begin(stream, &regression->junit_totals);
	if (!fseek(cases, 0, SEEK_SET))
		for (size_t count; (count = fread(block, 1, sizeof(block), cases));)
			fwrite(block, 1, count, stream);
	if (ferror(cases) || !feof(cases))
		return error_set(error, -EIO, "cannot write %s: %s",
				 regression->files[REGRESS_JUNIT], strerror(errno));
	junit_end(stream);
	return 0;
}

static int write_files(struct regression *regression, struct error *error)
{
	int err = regression->junit_cases ? finish_junit(regression, error) : 0;

	if (regression->files[REGRESS_CAUSES])
		regress_write_causes(regression, regression->outputs[REGRESS_CAUSES].stream);
	for (int file = 0; !err && file < REGRESS_FILES; file++)
		if (regression->files[file])
			err = output_commit(&regression->outputs[file], error);
	return err;
}

static int run_batch(struct regression *regression, const char *unit, struct batch batch,
		     struct error *error)
{
	int err;

	progress_begin(&regression->progress, unit, batch.count);
	err = pool_run(&regression->pool, &batch, error);
	progress_clear(&regression->progress);
	return !err && regression->out_of_memory ? error_set(error, -ENOMEM, "out of memory") : err;
}

/* A signal ends the seeds and keeps what they found; one during the shrinking ends the command. */
static int run_seeds(struct regression *regression, struct error *error)
{
	uint64_t count = regression->count;
	int err = prepare(regression, error);

	if (err)
		return err;
	interrupt_catch();
	if (regression->baseline.driver)
		err = run_batch(regression, "seeds of the baseline",
				(struct batch){ count, run_baseline, take_baseline, regression },
				error);
	if (!err)
		err = run_batch(regression, "seeds",
				(struct batch){ count, run_seed, take_seed, regression }, error);
	regress_print_summary(regression);
	if (!err)
		err = write_files(regression, error);
	regression->signal = interrupt_release();
	/* A batch system, or a terminal that has gone, will not wait for shrinking. */
	if (regression->signal && regression->signal != SIGINT)
		regression->examples = 0;
	for (size_t i = 0; !err && i < regression->groups.count; i++)
		err = regress_show_group(regression, deque_at(&regression->groups, i), error);
	return err;
}

static int regress(struct regression *regression)
{
	struct error error;

	if (check_first_seed(regression, &regression->recipe, "--set", &error) ||
	    (regression->print_only ? print_scenarios(regression, &error)
				    : run_seeds(regression, &error))) {
		complain("%s", error.text);
		return EXIT_BAD_INPUT;
	}
	return regression->progress.failed ? EXIT_FAILED_CHECK : EXIT_SUCCESS;
}

int command_regress(int argc, char **argv)
{
	struct regression regression = {
		.recipe = recipe_default(),
		.pool = pool_default(10),
		.shard.count = 1,
		.examples = 1,
		.folder = "failures",
		.console = stdout,
		.known = DEQUE_OF(struct known_cause),
		.baseline = { .recipe = recipe_default(), .failed = DEQUE_OF(bool) },
		.groups = DEQUE_OF(struct group),
	};
	int status = regress_parse_options(&regression, argc, argv);

	if (status < 0)
		status = regress(&regression);
	if (regression.junit_cases)
		fclose(regression.junit_cases);
	for (int file = 0; file < REGRESS_FILES; file++)
		output_discard(&regression.outputs[file]);
	deque_free(&regression.known);
	deque_free(&regression.baseline.failed);
	deque_free(&regression.groups);
	recipe_free(&regression.baseline.recipe);
	recipe_free(&regression.recipe);
	interrupt_end_by(regression.signal);
	return status;
}
