/* `topasim regress` */
#include "sim/tools/cli/regress.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/base/host_time.h"
#include "sim/base/util.h"
#include "sim/tools/cli/cli.h"
#include "sim/tools/cli/folder.h"
#include "sim/tools/regress/shrink.h"

/* Seconds between two progress lines. */
#define TERMINAL_PERIOD 0.1
#define LOG_PERIOD	30.0

static volatile sig_atomic_t interrupted;

static void on_interrupt(int signal)
{
	interrupted = signal;
}

static uint64_t seed_at(const struct regression *regression, uint64_t index)
{
	return regression->first_seed + index * regression->stride;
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
static int check_first_seed(const struct regression *regression, struct error *error)
{
	char *steps = generate_steps(&regression->recipe, regression->first_seed), *text;
	struct scenario *scenario = NULL;
	int err;

	if (!steps || asprintf(&text, "%s%s", recipe_preamble(&regression->recipe), steps) < 0) {
		free(steps);
		return error_set(error, -ENOMEM, "out of memory");
	}
	err = scenario_load_text("--set", text, strlen(text), (struct overrides){ 0 }, &scenario,
				 error);
	if (err && strstr(error->text, ": "))
		error_format(error, "--set%s", strstr(error->text, ": "));
	scenario_free(scenario);
	free(text);
	free(steps);
	return err;
}

static int open_report(struct regression *regression, struct output *output, const char *name,
		       struct error *error)
{
	if (!name)
		return 0;
	if (!strcmp(name, "-"))
		regression->console = stderr;
	return output_open(output, name, error);
}

static int prepare(struct regression *regression, struct error *error)
{
	int err = regression->examples ? folder_check(regression->folder, error) : 0;

	if (!err)
		err = open_report(regression, &regression->json, regression->json_name, error);
	if (!err)
		err = open_report(regression, &regression->junit, regression->junit_name, error);
	if (!err && regression->junit_name && !(regression->junit_cases = tmpfile()))
		err = error_set(error, -EIO, "cannot make a temporary file: %s", strerror(errno));
	return err;
}

static void run_seed(void *context, uint64_t index, struct verdict *verdict)
{
	const struct regression *regression = context;
	char *steps = generate_steps(&regression->recipe, seed_at(regression, index));

	if (steps)
		specimen_try(recipe_preamble(&regression->recipe), steps,
			     &(struct run_options){ 0 }, verdict);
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

static bool note_failure(struct regression *regression, uint64_t seed,
			 const struct verdict *verdict)
{
	struct group *group = group_for(regression, verdict_cause(verdict));

	if (!group)
		return false;
	if (group->count < MAX_EXAMPLES) {
		group->seeds[group->count] = seed;
		group->verdicts[group->count] = *verdict;
	}
	group->count++;
	regression->failed++;
	return true;
}

static bool report_seed(struct regression *regression, uint64_t seed, const struct verdict *verdict)
{
	struct junit_case result = { .report = verdict->report, .seconds = verdict->seconds };
	char name[32];

	snprintf(name, sizeof(name), "seed-%" PRIu64, seed);
	result.report.name = name;
	result.report.seed = seed;
	junit_count(&regression->junit_totals, &result);
	return (!regression->json.stream ||
		report_write_json(&result.report, regression->json.stream)) &&
	       (!regression->junit_cases || junit_write_case(regression->junit_cases, &result));
}

static void show_progress(struct regression *regression)
{
	bool terminal = isatty(STDERR_FILENO);
	double now = host_seconds(), rate;

	if (now - regression->shown_at < (terminal ? TERMINAL_PERIOD : LOG_PERIOD))
		return;
	regression->shown_at = now;
	rate = (double)regression->done / (now - regression->started_at);
	fprintf(stderr,
		"%s%" PRIu64 "/%" PRIu64 " seeds, %" PRIu64 " failed, %.0f a second, %.0f s left%s",
		terminal ? "\r" : "", regression->done, regression->count, regression->failed, rate,
		(double)(regression->count - regression->done) / rate, terminal ? "\033[K" : "\n");
}

static bool take_seed(void *context, uint64_t index, const struct verdict *verdict)
{
	struct regression *regression = context;
	uint64_t seed = seed_at(regression, index);

	if (interrupted)
		return false;
	regression->done++;
	for (size_t i = 0; i < report_key_count; i++)
		*(uint64_t *)((char *)&regression->sums + report_keys[i].offset) +=
			stats_get(&verdict->report.stats, &report_keys[i]);
	regression->out_of_memory =
		!report_seed(regression, seed, verdict) ||
		(verdict->report.failed && !note_failure(regression, seed, verdict));
	show_progress(regression);
	return !regression->out_of_memory;
}

static int finish_junit(struct regression *regression, struct error *error)
{
	FILE *cases = regression->junit_cases, *stream = regression->junit.stream;
	char block[BUFSIZ];

	junit_begin(stream, &regression->junit_totals);
	if (!fseek(cases, 0, SEEK_SET))
		for (size_t count; (count = fread(block, 1, sizeof(block), cases));)
			fwrite(block, 1, count, stream);
	if (ferror(cases) || !feof(cases))
		return error_set(error, -EIO, "cannot write %s: %s", regression->junit_name,
				 strerror(errno));
	junit_end(stream);
	return output_commit(&regression->junit, error);
}

static void print_summary(const struct regression *regression)
{
	const struct run_stats *sums = &regression->sums;
	double seconds = host_seconds() - regression->started_at;
	FILE *console = regression->console;

	if (isatty(STDERR_FILENO))
		fputs("\r\033[K", stderr);
	fprintf(console, "%" PRIu64 " passed, %" PRIu64 " failed",
		regression->done - regression->failed, regression->failed);
	if (regression->done < regression->count)
		fprintf(console, ", %" PRIu64 " not run", regression->count - regression->done);
	fprintf(console, " in %.1f s (%.1f s of CPU time, %.0f seeds a second)\n", seconds,
		regression->junit_totals.seconds, (double)regression->done / seconds);
	fprintf(console,
		"%" PRIu64 " bytes written, %" PRIu64 " instructions decoded, %" PRIu64
		" wraps, %" PRIu64 " truncations, %" PRIu64 " PMIs (%" PRIu64
		" inside the driver)\n",
		sums->check.bytes.written, sums->check.decode.instructions, sums->check.rings.wraps,
		sums->check.rings.truncated, sums->cpus.pmis, sums->cpus.pmis_in_driver);
}

/* The first signal ends the seeds and keeps what they found; the next ends the command. */
static int run_until_interrupted(struct regression *regression, struct error *error)
{
	static const int signals[] = { SIGINT, SIGTERM };
	const struct sigaction once = { .sa_handler = on_interrupt, .sa_flags = (int)SA_RESETHAND };
	struct batch batch = { regression->count, run_seed, take_seed, regression };
	struct sigaction before[COUNT_OF(signals)];
	int err;

	for (size_t i = 0; i < COUNT_OF(signals); i++)
		if (!sigaction(signals[i], NULL, &before[i]) && before[i].sa_handler != SIG_IGN)
			sigaction(signals[i], &once, NULL);
	regression->started_at = regression->shown_at = host_seconds();
	err = pool_run(&regression->pool, &batch, error);
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		sigaction(signals[i], &before[i], NULL);
	/* A batch system that sends this will not wait for shrinking. */
	if (interrupted == SIGTERM)
		regression->examples = 0;
	return err;
}

static int run_seeds(struct regression *regression, struct error *error)
{
	int err = prepare(regression, error);

	if (err)
		return err;
	err = run_until_interrupted(regression, error);
	print_summary(regression);
	if (!err && regression->out_of_memory)
		err = error_set(error, -ENOMEM, "out of memory");
	if (!err && regression->json.stream)
		err = output_commit(&regression->json, error);
	if (!err && regression->junit.stream)
		err = finish_junit(regression, error);
	for (size_t i = 0; !err && i < regression->groups.count; i++)
		err = regress_show_group(regression, deque_at(&regression->groups, i), error);
	return err;
}

static int regress(struct regression *regression)
{
	struct error error;

	if (check_first_seed(regression, &error) ||
	    (regression->print_only ? print_scenarios(regression, &error)
				    : run_seeds(regression, &error))) {
		complain("%s", error.text);
		return EXIT_BAD_INPUT;
	}
	return regression->failed ? EXIT_FAILED_CHECK : EXIT_SUCCESS;
}

int command_regress(int argc, char **argv)
{
	struct regression regression = {
		.recipe = recipe_default(),
		.examples = 1,
		.folder = "failures",
		.console = stdout,
		.groups = DEQUE_OF(struct group),
	};
	int status = regress_parse_options(&regression, argc, argv);

	/* A parent that ignores SIGCHLD would keep us from learning how a worker ended. */
	signal(SIGCHLD, SIG_DFL);
	if (status < 0)
		status = regress(&regression);
	if (regression.junit_cases)
		fclose(regression.junit_cases);
	output_discard(&regression.json);
	output_discard(&regression.junit);
	deque_free(&regression.groups);
	recipe_free(&regression.recipe);
	if (interrupted) {
		fflush(NULL);
		raise(interrupted);
	}
	return status;
}
