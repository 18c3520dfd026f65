/* What the parts of `topasim sweep` share. */
#ifndef SIM_TOOLS_CLI_SWEEP_H
#define SIM_TOOLS_CLI_SWEEP_H

#include "sim/tools/cli/batch.h"
#include "sim/tools/sweep/space.h"

#define MAX_SWEEP_RUNS 100000 /* of one shard */
#define MAX_SHOWN_KEYS 16

enum sweep_file {
	SWEEP_CSV,
	SWEEP_JSON,
	SWEEP_PLOT,
	SWEEP_FILES,
};

struct sweep_options {
	bool help;
	const char *scenario, *files[SWEEP_FILES];
	char **assignments; /* of --set, and free space for one of each axis */
	size_t assignment_count;
	struct space space;
	struct shard shard;
	struct pool pool;
	const struct report_key *shown[MAX_SHOWN_KEYS];
	size_t shown_count;
};

extern const char SWEEP_USAGE[];

/* It prints nothing, and opens no file. Free the options after a failure too. */
int sweep_options_read(struct sweep_options *options, int argc, char **argv, struct error *error);
void sweep_options_free(struct sweep_options *options);

#endif
