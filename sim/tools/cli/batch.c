#include "sim/tools/cli/batch.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "sim/base/host_time.h"
#include "sim/base/util.h"

/* Seconds between two progress lines. */
#define TERMINAL_PERIOD 0.1
#define LOG_PERIOD	30.0

struct pool pool_default(double timeout)
{
	cpu_set_t set;
	uint64_t cores = sched_getaffinity(0, sizeof(set), &set) ? 1 : (uint64_t)CPU_COUNT(&set);

	return (struct pool){ min_u64(cores, POOL_MAX_JOBS), timeout };
}

int parse_jobs(const char *text, struct pool *pool, struct error *error)
{
	return parse_within(text, "the number", (struct range){ 1, POOL_MAX_JOBS }, &pool->jobs,
			    error);
}

int parse_timeout(const char *text, struct pool *pool, struct error *error)
{
	uint64_t seconds;
	int err = parse_within(text, "the time", (struct range){ 1, 86400 }, &seconds, error);

	if (!err)
		pool->timeout = (double)seconds;
	return err;
}

int parse_shard(const char *text, struct shard *shard, struct error *error)
{
	size_t length = strcspn(text, "/");
	uint64_t nth, count;
	char first[64];
	int err;

	if (!text[length] || length >= sizeof(first))
		return error_set(error, -EINVAL, "'%.64s' is not of the form K/N", text);
	snprintf(first, sizeof(first), "%.*s", (int)length, text);
	err = parse_within(text + length + 1, "N", (struct range){ 1, GIB }, &count, error);
	if (!err)
		err = parse_within(first, "K", (struct range){ 1, count }, &nth, error);
	if (!err)
		*shard = (struct shard){ nth - 1, count };
	return err;
}

void progress_begin(struct progress *progress, const char *unit, uint64_t count)
{
	double now = host_seconds();

	*progress = (struct progress){ .unit = unit,
				       .count = count,
				       .started_at = now,
				       .shown_at = now,
				       .on_terminal = isatty(STDERR_FILENO) };
	progress_show(progress);
}

void progress_show(struct progress *progress)
{
	bool terminal = progress->on_terminal;
	double now = host_seconds(), rate = (double)progress->done / (now - progress->started_at);

	if ((!terminal || progress->is_drawn) &&
	    now - progress->shown_at < (terminal ? TERMINAL_PERIOD : LOG_PERIOD))
		return;
	progress->shown_at = now;
	progress->is_drawn = terminal;
	fprintf(stderr, "%s%" PRIu64 "/%" PRIu64 " %s, %" PRIu64 " failed", terminal ? "\r" : "",
		progress->done, progress->count, progress->unit, progress->failed);
	if (progress->done)
		fprintf(stderr, ", %.*f a second, %.0f s left", rate < 10, rate,
			(double)(progress->count - progress->done) / rate);
	fputs(terminal ? "\033[K" : "\n", stderr);
}

void progress_clear(struct progress *progress)
{
	if (progress->is_drawn)
		fputs("\r\033[K", stderr);
	progress->is_drawn = false;
}
