/* Spans, held against an array with a value for each address. */
#include "sim/base/random.h"
#include "sim/base/spans.h"
#include "tb/system/testing.h"

#define ADDRESSES 64

static void spans_agree_with_an_array(void **state)
{
	struct random random = random_stream(1, "spans", 0);
	void *values[ADDRESSES] = { 0 };
	struct spans spans = { 0 };

	(void)state;
	for (uintptr_t step = 1; step < 2000; step++) {
		uint64_t start = random_below(&random, ADDRESSES), held = 0;
		struct span span = { start,
				     start + random_below(&random, (ADDRESSES - start) / 3 + 2) };
		void *value = step % 3 ? (void *)step : NULL;
		struct spans copy = { 0 };

		for (uint64_t at = span.start; at < span.end; at++) {
			held += values[at] != NULL;
			values[at] = value;
		}
		assert_int_equal(spans_overlap(&spans, span), held);
		assert_true(value ? spans_put(&spans, span, value) : spans_remove(&spans, span));
		assert_true(spans_copy(&copy, &spans));
		for (uint64_t at = 0; at < ADDRESSES; at++) {
			const struct span_entry *entry = spans_find(&copy, at);

			assert_ptr_equal(entry ? entry->value : NULL, values[at]);
		}
		spans_free(&copy);
	}
	spans_free(&spans);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spans_agree_with_an_array),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
