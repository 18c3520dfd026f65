/* A sweep's command line is refused with a reason, or gives a bounded space of usable values. */
#include <getopt.h>

#include "sim/tools/cli/sweep.h"
#include "sim/tools/sweep/records.h"
#include "tb/fuzz/fuzz.h"

#define MAX_WORDS 64

/* Each row has the header's cells, and none of them starts a formula. */
static size_t count_cells(const char **text)
{
	size_t cells = 0;

	for (bool more = true; more; cells++) {
		const char *c = *text;
		bool quoted = *c == '"';

		require(c[quoted] && !strchr("=+-@", c[quoted]));
		for (quoted = false; quoted || !strchr(",\n", *c); c++) {
			require(*c);
			quoted ^= *c == '"';
		}
		more = *c == ',';
		*text = c + 1;
	}
	return cells;
}

static void require_usable(const struct sweep_options *options)
{
	const struct space *space = &options->space;
	uint64_t total = space_size(space, 0), runs = shard_size(options->shard, total);
	const char *cursor;
	struct error error;
	char *csv = NULL;
	size_t size;
	FILE *stream = open_memstream(&csv, &size);

	require(stream && options->scenario && total && runs <= MAX_SWEEP_RUNS);
	require(!runs || shard_at(options->shard, runs - 1) < total);
	require(shard_at(options->shard, runs) >= total);
	for (size_t axis = 0; axis < space->count; axis++)
		require(!override_check(space_assignment(space, total - 1, axis), &error));
	require(sweep_write_csv_header(stream, space));
	require(sweep_write_csv_row(stream, space, total - 1,
				    &(struct report){ .name = options->scenario }));
	require(!fclose(stream));
	cursor = csv;
	size = count_cells(&cursor);
	require(count_cells(&cursor) == size && !*cursor);
	free(csv);
}

/* The input's words, between spaces, are the arguments. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size), *rest = text, name[] = "sweep";
	char *argv[MAX_WORDS + 1] = { name };
	struct sweep_options options;
	struct error error = { "" };
	int argc = 1, err;

	while (rest && argc < MAX_WORDS)
		argv[argc++] = strsep(&rest, " ");
	optind = 0;
	err = sweep_options_read(&options, argc, argv, &error);
	if (err)
		require_refusal(err, &error);
	else if (!options.help)
		require_usable(&options);
	sweep_options_free(&options);
	free(text);
	return 0;
}
