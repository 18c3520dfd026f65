#include "sim/tools/regress/shrink.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/util.h"
#include "sim/tools/regress/edits.h"

/* In trials. One that hangs takes a whole timeout, so it counts for many. */
#define BUDGET	  5000
#define HANG_COST 200

struct shrinker {
	struct specimen *specimen;
	const struct pool *pool;
	const struct run_options *options;
	struct cause cause;
	uint64_t spent;

	struct candidates candidates;
	size_t first; /* the candidate with which a batch begins */
	char *found;
};

void specimen_try(const char *preamble, const char *steps, const struct run_options *options,
		  struct verdict *verdict)
{
	char *text;

	if (asprintf(&text, "%s%s", preamble, steps) < 0) {
		verdict_fail(verdict, VERDICT_REFUSED, "out of memory");
		return;
	}
	verdict_reach(verdict, text, options);
	free(text);
}

static char **candidate(const struct shrinker *shrinker, uint64_t index)
{
	return deque_at(&shrinker->candidates.texts, shrinker->first + index);
}

static void try_candidate(void *context, uint64_t index, struct verdict *verdict)
{
	const struct shrinker *shrinker = context;

	specimen_try(shrinker->specimen->preamble, *candidate(shrinker, index), shrinker->options,
		     verdict);
}

static bool judge_candidate(void *context, uint64_t index, const struct verdict *verdict)
{
	struct shrinker *shrinker = context;

	shrinker->spent += verdict->report.rule == VERDICT_HANG ? HANG_COST : 1;
	if (strcmp(verdict_cause(verdict).text, shrinker->cause.text) != 0)
		return shrinker->spent < BUDGET;
	shrinker->specimen->verdict = *verdict;
	shrinker->found = *candidate(shrinker, index);
	*candidate(shrinker, index) = NULL;
	shrinker->first += index;
	return false;
}

/* Adopts the next candidate that fails alike. Returns 1, 0 if none does, or a negative errno. */
static int take_step(struct shrinker *shrinker, editor *edit, struct error *error)
{
	struct batch batch = { .work = try_candidate,
			       .take = judge_candidate,
			       .context = shrinker };
	struct candidates *candidates = &shrinker->candidates;
	int err;

	*candidates = (struct candidates){ shrinker->specimen->steps, DEQUE_OF(char *), false };
	shrinker->found = NULL;
	edit(candidates);
	batch.count = candidates->texts.count - min_u64(shrinker->first, candidates->texts.count);
	err = candidates->out_of_memory ? error_set(error, -ENOMEM, "out of memory")
					: pool_run(shrinker->pool, &batch, error);
	candidates_free(candidates);
	if (!shrinker->found)
		return err;
	free(shrinker->specimen->steps);
	shrinker->specimen->steps = shrinker->found;
	return 1;
}

int shrink(struct specimen *specimen, const struct pool *pool, const struct run_options *options,
	   struct error *error)
{
	static editor *const editors[] = { edit_drop_lines, edit_drop_words, edit_fold_loops,
					   edit_merge_steps, edit_lower_numbers };
	struct shrinker shrinker = {
		.specimen = specimen,
		.pool = pool,
		.options = options,
		.cause = verdict_cause(&specimen->verdict),
	};
	int progress = 0;

	for (size_t turn = 0, idle = 0; progress >= 0 && idle < COUNT_OF(editors); turn++) {
		idle++;
		shrinker.first = 0;
		while (shrinker.spent < BUDGET &&
		       (progress = take_step(&shrinker, editors[turn % COUNT_OF(editors)], error)) >
			       0)
			idle = 0;
	}
	return progress < 0 ? progress : 0;
}
