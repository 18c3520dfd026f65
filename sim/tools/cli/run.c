/* `topasim run` */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/host_time.h"
#include "sim/base/output.h"
#include "sim/base/util.h"
#include "sim/tools/cli/bundled.h"
#include "sim/tools/cli/cli.h"
#include "sim/tools/cli/folder.h"
#include "sim/tools/cli/junit.h"
#include "sim/tools/cli/table.h"
#include "sim/tools/cli/views.h"
#include "sim/tools/cli/waves.h"
#include "sim/tools/scenario/scenario.h"

static const char USAGE[] =
	"Usage: topasim run [OPTION]... SCENARIO...\n\n"
	"Runs each scenario: a .scn file, or the name of a bundled one ('topasim list scenarios').\n\n"
	"  --set KEY=VALUE  override a setting ('topasim list settings') or a parameter; may be repeated\n"
	"  --json FILE      write one JSON object a line, one for each scenario\n"
	"  --junit FILE     write JUnit XML\n"
	"  --out FOLDER     where a failure leaves NAME.failure.fst; the current one by default\n\n"
	"For one scenario:\n"
	"  --wave FILE      write an FST waveform\n"
	"  --wave-at EVENT[:N]  only around the Nth pmi, wrap, stop, error, overflow or wakeup\n"
	"  --plot FILE      draw the ring over time, as SVG\n"
	"  --log FILE       write a line for each MSR access, entry fetch, PMI, driver call and record\n"
	"  --aux FILE       write the trace bytes that the reader received\n\n"
	"FILE may be - for the standard output.\n"
	"Exit status: 0 all passed, 1 an expectation or a check failed, 2 bad usage or input.\n";

enum file {
	FILE_JSON,
	FILE_JUNIT,
	FILE_WAVE, /* from here on, for one scenario only */
	FILE_PLOT,
	FILE_LOG,
	FILE_AUX,
	FILE_COUNT,
};

static const struct option options[] = {
	[FILE_JSON] = { "json", required_argument, NULL, 'f' },
	[FILE_JUNIT] = { "junit", required_argument, NULL, 'f' },
	[FILE_WAVE] = { "wave", required_argument, NULL, 'f' },
	[FILE_AUX] = { "aux", required_argument, NULL, 'f' },
	[FILE_PLOT] = { "plot", required_argument, NULL, 'f' },
	[FILE_LOG] = { "log", required_argument, NULL, 'f' },
	[FILE_COUNT] = { "wave-at", required_argument, NULL, 'w' },
	{ "out", required_argument, NULL, 'o' },
	{ "set", required_argument, NULL, 's' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

struct command {
	char **assignments;
	size_t assignment_count;
	const char *names[FILE_COUNT];
	struct output outputs[FILE_COUNT];
	struct wave_files waves;
	const char *wave_at, *failure_folder;
	struct range wave_cycles;
	char **arguments;
	size_t count;
	struct scenario **scenarios;
	struct junit_case *results;
	bool has_heading;
	FILE *console; /* the standard output, unless a file goes there */
};

/* Returns the exit status if the command is done with, or -1. */
static int parse_options(struct command *command, int argc, char **argv)
{
	struct error error;

	for (int option, index = 0;
	     (option = getopt_long(argc, argv, ":h", options, &index)) != -1;) {
		if (option == 'h') {
			fputs(USAGE, stdout);
			return EXIT_SUCCESS;
		}
		if (option == 'f') {
			command->names[index] = optarg;
		} else if (option == 'w') {
			command->wave_at = optarg;
		} else if (option == 'o') {
			command->failure_folder = optarg;
		} else if (option != 's') {
			complain_of_option(option, argv, "run");
			return EXIT_BAD_INPUT;
		} else if (override_check(optarg, &error)) {
			complain("--set: %s", error.text);
			return EXIT_BAD_INPUT;
		} else {
			command->assignments[command->assignment_count++] = optarg;
		}
	}
	command->arguments = argv + optind;
	command->count = (size_t)(argc - optind);
	if (command->count)
		return -1;
	complain("name a scenario to run; 'topasim list scenarios' shows the bundled ones");
	return EXIT_BAD_INPUT;
}

static int load(struct command *command, size_t index, struct error *error)
{
	struct overrides overrides = { command->assignments, command->assignment_count, 0 };
	const char *argument = command->arguments[index];
	char *path = find_scenario(argument, error);
	int err =
		path ? scenario_load(path, overrides, &command->scenarios[index], error) : -ENOENT;

	free(path);
	return err;
}

static int check_output(const struct command *command, enum file file, struct error *error)
{
	const char *name = command->names[file];

	if (file >= FILE_WAVE && command->count > 1)
		return error_set(error, -EINVAL, "--%s takes one scenario, not %zu",
				 options[file].name, command->count);
	for (enum file other = 0; other < file; other++)
		if (same_output(name, command->names[other]))
			return error_set(error, -EINVAL, "two outputs cannot both go to %s", name);
	for (size_t i = 0; i < command->count; i++)
		if (scenario_reads(command->scenarios[i], name))
			return error_set(error, -EINVAL, "%s is an input, and would be overwritten",
					 name);
	return 0;
}

/* --wave makes up a name for each further CPU. */
static int check_wave_names(const struct command *command, struct error *error)
{
	for (size_t cpu = 1; cpu < command->waves.count; cpu++) {
		const char *name = command->waves.names[cpu];
		bool taken = scenario_reads(command->scenarios[0], name);

		for (enum file file = 0; file < FILE_COUNT; file++)
			taken |= command->names[file] && same_file(name, command->names[file]);
		if (taken)
			return error_set(
				error, -EINVAL,
				"%s is an input or another output, and --wave needs it for CPU %zu",
				name, cpu);
	}
	return 0;
}

static int find_wave_cycles(struct command *command, struct error *error)
{
	struct moment moment;
	int err;

	if (!command->names[FILE_WAVE] && !command->names[FILE_LOG])
		return error_set(error, -EINVAL, "--wave-at needs --wave FILE or --log FILE");
	err = moment_parse(command->wave_at, &moment, error);
	return err ? err : moment_find(command->scenarios[0], moment, &command->wave_cycles, error);
}

static int prepare(struct command *command, struct error *error)
{
	int err = 0;

	for (size_t i = 0; !err && i < command->count; i++)
		err = load(command, i, error);
	for (enum file file = 0; !err && file < FILE_COUNT; file++) {
		if (!command->names[file])
			continue;
		if (!strcmp(command->names[file], "-"))
			command->console = stderr;
		err = check_output(command, file, error);
		if (!err && file == FILE_WAVE)
			err = wave_files_open(&command->waves, command->names[file],
					      scenario_settings(command->scenarios[0])->cpus,
					      error);
		else if (!err)
			err = output_open(&command->outputs[file], command->names[file], error);
	}
	if (!err)
		err = check_wave_names(command, error);
	if (!err && command->failure_folder)
		err = folder_check(command->failure_folder, error);
	return err || !command->wave_at ? err : find_wave_cycles(command, error);
}

/* Scenarios in different folders can share a name, and each needs a waveform of its own. */
static void show_failure(const struct command *command, size_t index)
{
	const char *name = scenario_name(command->scenarios[index]);
	char number[32] = "", *path;
	size_t nth = 1;

	for (size_t i = 0; i < index; i++)
		nth += !strcmp(scenario_name(command->scenarios[i]), name);
	if (nth > 1)
		snprintf(number, sizeof(number), ".%zu", nth);
	if (asprintf(&path, "%s/%s.failure%s.fst",
		     command->failure_folder ? command->failure_folder : ".", name, number) < 0)
		return;
	leave_failure_waves(command->scenarios[index], &command->results[index].report, path,
			    command->console);
	free(path);
}

static int run_one(struct command *command, size_t index, int name_width)
{
	struct run_options how = {
		.wave_cycles = command->wave_at ? &command->wave_cycles : NULL,
		.console = command->console,
		.waves = command->waves.paths,
		.aux = command->outputs[FILE_AUX].stream,
		.notice = print_notice,
	};
	struct junit_case *result = &command->results[index];
	double start = host_seconds();
	struct error error;

	result->broke =
		run_with_views(command->scenarios[index], how, command->outputs[FILE_LOG].stream,
			       command->outputs[FILE_PLOT].stream, &result->report, &error) != 0;
	result->seconds = host_seconds() - start;
	if (result->broke) {
		result->report.failed = true;
		result->report.rule = result->report.host_failed ? "host" : "input";
		snprintf(result->report.failure, sizeof(result->report.failure), "%s", error.text);
		complain("%s", error.text);
		return EXIT_BAD_INPUT;
	}
	if (!command->has_heading)
		table_print_heading(command->console, name_width);
	command->has_heading = true;
	table_print_row(command->console, name_width, &result->report);
	if (result->report.failed) {
		print_failure(command->console, &result->report);
		print_repeat_command(command->console, command->assignments,
				     command->assignment_count, command->arguments[index]);
		fflush(command->console);
		if (!command->names[FILE_WAVE])
			show_failure(command, index);
	}
	fflush(command->console);
	return result->report.failed ? EXIT_FAILED_CHECK : EXIT_SUCCESS;
}

static int write_files(struct command *command, struct error *error)
{
	FILE *json = command->outputs[FILE_JSON].stream,
	     *junit = command->outputs[FILE_JUNIT].stream;
	bool whole = !junit || junit_write(junit, command->results, command->count);
	int err = 0;

	for (size_t i = 0; json && i < command->count; i++)
		whole &= report_write_json(&command->results[i].report, json);
	if (!whole)
		return error_set(error, -ENOMEM, "out of memory");
	for (enum file file = 0; !err && file < FILE_COUNT; file++)
		if (command->outputs[file].stream)
			err = output_commit(&command->outputs[file], error);
	return err ? err : wave_files_commit(&command->waves, error);
}

static int run_all(struct command *command)
{
	size_t name_width = strlen("scenario"), failed = 0;
	int status = EXIT_SUCCESS;
	struct error error;

	if (prepare(command, &error)) {
		complain("%s", error.text);
		return EXIT_BAD_INPUT;
	}
	for (size_t i = 0; i < command->count; i++)
		name_width = max_u64(name_width, strlen(scenario_name(command->scenarios[i])));
	for (size_t i = 0; i < command->count; i++) {
		int outcome = run_one(command, i, (int)name_width);

		failed += outcome != EXIT_SUCCESS;
		status = outcome > status ? outcome : status;
	}
	if (command->count > 1)
		fprintf(command->console, "%zu passed, %zu failed\n", command->count - failed,
			failed);
	if (write_files(command, &error)) {
		complain("%s", error.text);
		return EXIT_BAD_INPUT;
	}
	return status;
}

int command_run(int argc, char **argv)
{
	struct command command = {
		.assignments = calloc((size_t)argc, sizeof(*command.assignments)),
		.scenarios = calloc((size_t)argc, sizeof(struct scenario *)),
		.results = calloc((size_t)argc, sizeof(*command.results)),
		.console = stdout,
	};
	int status = EXIT_BAD_INPUT;

	if (!command.assignments || !command.scenarios || !command.results)
		complain("out of memory");
	else if ((status = parse_options(&command, argc, argv)) < 0)
		status = run_all(&command);

	for (size_t i = 0; i < command.count; i++)
		scenario_free(command.scenarios[i]);
	for (enum file file = 0; file < FILE_COUNT; file++)
		output_discard(&command.outputs[file]);
	wave_files_close(&command.waves);
	free(command.assignments);
	free(command.scenarios);
	free(command.results);
	return status;
}
