/* The command line of `topasim regress`. */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/util.h"
#include "sim/tools/cli/cli.h"
#include "sim/tools/cli/regress.h"

static const char USAGE[] =
	"Usage: topasim regress [OPTION]... --seeds A..B\n\n"
	"Makes a scenario of each seed and runs it. Failures are grouped by cause; the first of each\n"
	"is shrunk, and saved with a waveform.\n\n"
	"  --seeds A..B       both ends included, or one seed\n"
	"  --set KEY=VALUE    fix a setting for every seed ('topasim list settings'); may be repeated\n"
	"  --without LIST     leave out snapshots, filters, terms, kernel, per-cpu, chunks, held-pmis,\n"
	"                     variations, counters, pebs, aux-sample, aux-pause or aux-output,\n"
	"                     with commas between\n"
	"  --with LIST        add spins (loops that make no packet) or rewrites (code that changes)\n"
	"  --shard K/N        run every Nth seed, starting with the Kth; K is from 1 to N\n"
	"  -j, --jobs N       seeds to run at once (one for each core)\n"
	"  --timeout SECONDS  CPU time after which a seed counts as hung (10)\n"
	"  --out DIR          where failures are saved (failures)\n"
	"  --examples N       seeds of each cause to shrink and save, from 0 to 16 (1)\n"
	"  --json FILE        write one JSON object a line, one for each seed\n"
	"  --junit FILE       write JUnit XML\n"
	"  --print            print the scenarios, and run nothing\n\n"
	"FILE may be - for the standard output.\n"
	"Exit status: 0 all passed, 1 a seed failed, 2 bad usage or input.\n";

#define MAX_SEEDS (1024 * GIB)

struct choice {
	struct range seeds;
	bool has_seeds;
	uint64_t shard, shards, jobs, timeout;
};

static uint64_t usable_cores(void)
{
	cpu_set_t set;

	return sched_getaffinity(0, sizeof(set), &set) ? 1 : (uint64_t)CPU_COUNT(&set);
}

static int parse_shard(char *text, struct choice *choice, struct error *error)
{
	char *slash = strchr(text, '/');
	int err;

	if (!slash)
		return error_set(error, -EINVAL, "'%.64s' is not of the form K/N", text);
	*slash = '\0';
	err = parse_within(slash + 1, "N", (struct range){ 1, GIB }, &choice->shards, error);
	if (!err)
		err = parse_within(text, "K", (struct range){ 1, choice->shards }, &choice->shard,
				   error);
	*slash = '/';
	return err;
}

static int take_option(struct regression *regression, struct choice *choice, int option,
		       struct error *error)
{
	switch (option) {
	case 'S':
		choice->has_seeds = true;
		return parse_range(optarg, "a seed", (struct range){ 0, UINT64_MAX },
				   &choice->seeds, error);
	case 's':
		return recipe_pin(&regression->recipe, optarg, error);
	case 'w':
	case 'W':
		return recipe_choose(&regression->recipe, optarg, option == 'W', error);
	case 'k':
		return parse_shard(optarg, choice, error);
	case 'j':
		return parse_within(optarg, "the number", (struct range){ 1, POOL_MAX_JOBS },
				    &choice->jobs, error);
	case 't':
		return parse_within(optarg, "the time", (struct range){ 1, 86400 },
				    &choice->timeout, error);
	case 'e':
		return parse_within(optarg, "the number", (struct range){ 0, MAX_EXAMPLES },
				    &regression->examples, error);
	case 'o':
		regression->folder = optarg;
		return *optarg ? 0 : error_set(error, -EINVAL, "the name is empty");
	case 'J':
		regression->json_name = optarg;
		return 0;
	case 'U':
		regression->junit_name = optarg;
		return 0;
	default:
		regression->print_only = true;
		return 0;
	}
}

static int settle(struct regression *regression, const struct choice *choice, struct error *error)
{
	const char *json = regression->json_name, *junit = regression->junit_name;
	uint64_t last = choice->seeds.high - choice->seeds.low;

	if (!choice->has_seeds)
		return error_set(error, -EINVAL, "name the seeds to run, as in --seeds 1..1000");
	if (last >= MAX_SEEDS)
		return error_set(error, -EINVAL, "--seeds: a run takes at most %s seeds",
				 size_text(MAX_SEEDS).text);
	if (regression->print_only && (json || junit))
		return error_set(error, -EINVAL,
				 "--print runs nothing, so it has no report to write");
	if (json && junit && (!strcmp(json, "-") ? !strcmp(junit, "-") : same_file(json, junit)))
		return error_set(error, -EINVAL, "two outputs cannot both go to %s", json);
	regression->pool = (struct pool){ choice->jobs, (double)choice->timeout };
	regression->first_seed = choice->seeds.low + choice->shard - 1;
	regression->stride = choice->shards;
	regression->count = (last + 1 + choice->shards - choice->shard) / choice->shards;
	return 0;
}

int regress_parse_options(struct regression *regression, int argc, char **argv)
{
	static const struct option options[] = {
		{ "seeds", required_argument, NULL, 'S' },
		{ "set", required_argument, NULL, 's' },
		{ "without", required_argument, NULL, 'w' },
		{ "with", required_argument, NULL, 'W' },
		{ "shard", required_argument, NULL, 'k' },
		{ "jobs", required_argument, NULL, 'j' },
		{ "timeout", required_argument, NULL, 't' },
		{ "out", required_argument, NULL, 'o' },
		{ "examples", required_argument, NULL, 'e' },
		{ "json", required_argument, NULL, 'J' },
		{ "junit", required_argument, NULL, 'U' },
		{ "print", no_argument, NULL, 'p' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct choice choice = {
		.shard = 1,
		.shards = 1,
		.jobs = min_u64(usable_cores(), POOL_MAX_JOBS),
		.timeout = 10,
	};
	struct error error;

	for (int option; (option = getopt_long(argc, argv, ":hj:", options, NULL)) != -1;) {
		const struct option *known = options;

		if (option == 'h') {
			fputs(USAGE, stdout);
			return EXIT_SUCCESS;
		}
		while (known->name && known->val != option)
			known++;
		if (!known->name)
			complain_of_option(option, argv, "regress");
		else if (take_option(regression, &choice, option, &error))
			complain("--%s: %s", known->name, error.text);
		else
			continue;
		return EXIT_BAD_INPUT;
	}
	if (optind < argc)
		complain("unexpected '%s'; see 'topasim regress --help'", argv[optind]);
	else if (settle(regression, &choice, &error))
		complain("%s", error.text);
	else
		return -1;
	return EXIT_BAD_INPUT;
}
