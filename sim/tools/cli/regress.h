/* What the parts of `topasim regress` share. */
#ifndef SIM_TOOLS_CLI_REGRESS_H
#define SIM_TOOLS_CLI_REGRESS_H

#include "sim/base/output.h"
#include "sim/tools/cli/junit.h"
#include "sim/tools/regress/generate.h"
#include "sim/tools/regress/pool.h"

#define MAX_EXAMPLES 16

/* The seeds that failed for one cause. */
struct group {
	struct cause cause;
	uint64_t count;
	uint64_t seeds[MAX_EXAMPLES]; /* the lowest */
	struct verdict verdicts[MAX_EXAMPLES];
};

struct regression {
	struct recipe recipe;
	struct pool pool;
	uint64_t first_seed, stride, count;
	uint64_t examples; /* of each cause, to shrink and save */
	const char *folder, *json_name, *junit_name;
	bool print_only;

	FILE *console; /* the standard output, unless a file goes there */
	struct output json, junit;
	FILE *junit_cases;
	struct junit_totals junit_totals;
	struct deque groups; /* struct group, by first seed */
	struct run_stats sums;
	uint64_t done, failed;
	double started_at, shown_at;
	bool out_of_memory;
};

/* regress_options.c. Returns the exit status if the command is done with, or -1. */
int regress_parse_options(struct regression *regression, int argc, char **argv);

/* regress_examples.c */
/* Shrinks a group's examples, saves them with their waveforms, and prints the group. */
int regress_show_group(const struct regression *regression, const struct group *group,
		       struct error *error);

#endif
