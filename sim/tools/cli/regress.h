/* What the parts of `topasim regress` share. */
#ifndef SIM_TOOLS_CLI_REGRESS_H
#define SIM_TOOLS_CLI_REGRESS_H

#include "sim/base/output.h"
#include "sim/tools/cli/batch.h"
#include "sim/tools/cli/junit.h"
#include "sim/tools/regress/generate.h"
#include "sim/tools/regress/known.h"

#define MAX_EXAMPLES 16

/* The seeds that failed for one cause. */
struct group {
	struct cause cause;
	uint64_t on_baseline, on_driver; /* all of them, with each driver */
	uint64_t count;			 /* those that neither --known nor --baseline excuses */
	uint64_t seeds[MAX_EXAMPLES];	 /* the lowest of those */
	struct verdict verdicts[MAX_EXAMPLES];
};

enum regress_file {
	REGRESS_JSON,
	REGRESS_JUNIT,
	REGRESS_CAUSES,
	REGRESS_FILES,
};

/* What became of the seeds with the driver of --baseline. */
struct baseline {
	const char *driver; /* NULL without one */
	struct recipe recipe;
	struct deque failed;	 /* a bool for each seed that has run */
	uint64_t outcomes[2][2]; /* by whether it, and the other, failed */
};

struct regression {
	struct recipe recipe;
	struct pool pool;
	struct shard shard;
	uint64_t first_seed, count;
	uint64_t examples; /* of each cause, to shrink and save */
	const char *folder, *known_name, *files[REGRESS_FILES];
	bool print_only;

	FILE *console; /* the standard output, unless a file goes there */
	struct output outputs[REGRESS_FILES];
	FILE *junit_cases;
	struct junit_totals junit_totals;
	struct deque known; /* struct known_cause */
	struct baseline baseline;
	struct deque groups; /* struct group, by first seed */
	struct run_stats sums;
	struct progress progress;
	uint64_t excused; /* failed seeds that do not fail the run */
	bool out_of_memory;
	int signal; /* that ended the seeds early */
};

/* regress_options.c. Returns the exit status if the command is done with, or -1. */
int regress_parse_options(struct regression *regression, int argc, char **argv);

/* regress_summary.c */
void regress_print_summary(const struct regression *regression);
/* In the form that --known reads. */
void regress_write_causes(const struct regression *regression, FILE *stream);

/* regress_examples.c */
/* Shrinks a group's examples, saves them with their waveforms, and prints the group. */
int regress_show_group(const struct regression *regression, const struct group *group,
		       struct error *error);

#endif
