/* What `regress` and `sweep` share: jobs, shards and the progress line. */
#ifndef SIM_TOOLS_CLI_BATCH_H
#define SIM_TOOLS_CLI_BATCH_H

#include "sim/tools/regress/pool.h"

/* Every @count-th of a row of runs, starting with the one at index @first. */
struct shard {
	uint64_t first, count;
};

/* A job for each core. */
struct pool pool_default(double timeout);
int parse_jobs(const char *text, struct pool *pool, struct error *error);
int parse_timeout(const char *text, struct pool *pool, struct error *error);
/* K/N */
int parse_shard(const char *text, struct shard *shard, struct error *error);

static inline uint64_t shard_size(struct shard shard, uint64_t total)
{
	return (total + shard.count - 1 - shard.first) / shard.count;
}

static inline uint64_t shard_at(struct shard shard, uint64_t index)
{
	return shard.first + index * shard.count;
}

struct progress {
	const char *unit; /* such as "seeds" */
	uint64_t count, done, failed;
	double started_at, shown_at;
	bool on_terminal, is_drawn;
};

/* On standard error: one line that is redrawn on a terminal, and elsewhere one now and then. */
void progress_begin(struct progress *progress, const char *unit, uint64_t count);
void progress_show(struct progress *progress);
void progress_clear(struct progress *progress);

#endif
