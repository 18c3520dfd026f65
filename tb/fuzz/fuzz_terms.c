/* Terms set the bits that they name whatever was there before, or change nothing. */
#include "sim/tools/client/pt_terms.h"
#include "tb/fuzz/fuzz.h"

static void check(__typeof__(pt_terms_apply) *parse, const char *text)
{
	uint64_t from_zeros = 0, from_ones = UINT64_MAX, again;
	struct error error = { "" };
	int err = parse(text, &from_zeros, &error);

	require(parse(text, &from_ones, &error) == err);
	if (err) {
		require_refusal(err, &error);
		require(from_zeros == 0 && from_ones == UINT64_MAX);
	} else {
		require(!(from_zeros & ~from_ones));
		again = from_zeros;
		require(!parse(text, &again, &error) && again == from_zeros);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size);

	check(pt_terms_apply, text);
	check(pt_event_parse, text);
	free(text);
	return 0;
}
