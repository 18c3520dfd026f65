/* Seeds find a broken driver, and shrinking leaves just what shows the fault. */
#include "sim/base/util.h"
#include "sim/tools/regress/edits.h"
#include "sim/tools/regress/generate.h"
#include "sim/tools/regress/shrink.h"
#include "tb/system/sabotage.h"

#define TOPA_END  UINT64_C(0x1)
#define TOPA_STOP UINT64_C(0x10)

static void forget_stop(const struct sabotaged *driver)
{
	for (size_t i = 0; !(*sabotaged_entry(driver, i) & TOPA_END); i++)
		*sabotaged_entry(driver, i) &= ~TOPA_STOP;
}

static struct specimen first_overwrite(const struct run_options *options)
{
	struct recipe recipe = recipe_default();
	struct specimen specimen = { 0 };
	struct error error;

	assert_int_equal(recipe_choose(&recipe, "snapshots", false, &error), 0);
	assert_int_equal(recipe_pin(&recipe, "source=raw", &error), 0);
	assert_int_equal(recipe_pin(&recipe, "profile=skylake", &error), 0);
	specimen.preamble = "set source=raw\n";
	for (uint64_t seed = 1; specimen.verdict.report.rule != rules[RULE_UNREAD_OVERWRITTEN].name;
	     seed++) {
		assert_in_range(seed, 1, 50);
		free(specimen.steps);
		specimen.steps = generate_steps(&recipe, seed);
		specimen_try(specimen.preamble, specimen.steps, options, &specimen.verdict);
	}
	recipe_free(&recipe);
	return specimen;
}

static void a_missing_stop_shrinks_to_open_enable_and_feed_with_any_number_of_jobs(void **state)
{
	struct run_options options =
		sabotaged_run((struct sabotage){ .before_start = forget_stop });
	struct specimen specimens[] = { first_overwrite(&options), first_overwrite(&options) };
	struct cause cause = verdict_cause(&specimens[0].verdict);
	struct verdict again;
	struct error error;

	(void)state;
	assert_true(count_lines(specimens[0].steps) > 10);
	for (size_t i = 0; i < COUNT_OF(specimens); i++)
		assert_int_equal(
			shrink(&specimens[i], &(struct pool){ 1 + 3 * i, 60 }, &options, &error),
			0);
	assert_string_equal(specimens[0].steps, specimens[1].steps);
	assert_in_range(count_lines(specimens[0].steps), 3, 4);

	specimen_try(specimens[0].preamble, specimens[0].steps, &options, &again);
	assert_string_equal(verdict_cause(&again).text, cause.text);
	specimen_try(specimens[0].preamble, specimens[0].steps, &(struct run_options){ 0 }, &again);
	assert_false(again.report.failed);
	free(specimens[0].steps);
	free(specimens[1].steps);
}

static void assert_offers(editor *edit, const char *text, const char *wanted, bool offered)
{
	struct candidates candidates = { text, DEQUE_OF(char *), false };
	bool found = false;

	edit(&candidates);
	for (size_t i = 0; i < candidates.texts.count; i++) {
		const char *candidate = *(char **)deque_at(&candidates.texts, i);

		assert_string_not_equal(candidate, text);
		found |= !strcmp(candidate, wanted);
	}
	candidates_free(&candidates);
	if (found != offered)
		give_up("%s:\n%s", offered ? "not offered" : "offered", wanted);
}

static void edits_know_lists_quotes_ranges_and_amounts(void **state)
{
	(void)state;
	assert_offers(edit_drop_lines, "a\nb\nc\nd\n", "a\nd\n", true);
	assert_offers(edit_drop_words, "open terms=a,b,c x\n", "open terms=a,c x\n", true);
	assert_offers(edit_drop_words, "open terms=a,b,c x\n", "open terms=b,c x\n", true);
	assert_offers(edit_drop_words, "open f=\"a 1,b 2\" x\n", "open x\n", true);
	assert_offers(edit_drop_words, "open f=\"a 1,b 2\" x\n", "open f=\"a 1\" x\n", true);
	assert_offers(edit_merge_steps, "feed 4K\nwait 1\nfeed 5\n", "wait 1\nfeed 4101\n", true);
	assert_offers(edit_merge_steps, "feed 4K\nwait 1\nfeed 5\n", "feed 4101\n", true);
	assert_offers(edit_merge_steps, "feed 4K\nwait 1\nfeed 5\n", "feed 4101\nwait 1\n", true);
	assert_offers(edit_fold_loops, "repeat 3\n\tfeed 5\n\tdrain\nend\n", "feed 15\n\tdrain\n",
		      true);
	assert_offers(edit_lower_numbers, "set a=3..9\n", "set a=9\n", true);
	assert_offers(edit_lower_numbers, "open aux=16K\n", "open aux=8K\n", true);
	assert_offers(edit_lower_numbers, "set seed=16\n", "set seed=8\n", false);
}

static void a_cause_leaves_out_numbers_and_place_but_not_words(void **state)
{
	struct verdict verdict = {
		.report = { .failed = true,
			    .rule = "ring-order",
			    .failure =
				    "ring-order at cycle 9 on CPU 1: ADDR0_A is 0x1f, not 4K (MSR-13)\nring: 8K" },
	};

	(void)state;
	assert_string_equal(verdict_cause(&verdict).text,
			    "ring-order: ADDR0_A is N, not N (MSR-13)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_missing_stop_shrinks_to_open_enable_and_feed_with_any_number_of_jobs),
		cmocka_unit_test(edits_know_lists_quotes_ranges_and_amounts),
		cmocka_unit_test(a_cause_leaves_out_numbers_and_place_but_not_words),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
