/* Words for a failure: where the tables had STOP and INT, as positions in a ring's stream. */
#include <inttypes.h>

#include "sim/check/scoreboard/internal.h"

static void describe_marker(const struct ring_ledger *ring, const char *name, uint64_t marker,
			    struct error *words)
{
	struct span region =
		tables_find_marker(ring_device(ring), ring->start_pointers, marker, ring->size);
	uint64_t origin = ring->start_position - ring->start_pointers.offset;
	/* A rewind starts a lap at any position. */
	uint64_t skew = ring->size - (ring->position - ring->offset) % ring->size;

	if (region.start == region.end)
		text_append(words->text, sizeof(words->text), "no entry has %s", name);
	else
		text_append(words->text, sizeof(words->text),
			    "the first %s is on the %s region at offset 0x%" PRIx64
			    ", which ends at position %" PRIu64,
			    name, size_text(region.end - region.start).text,
			    (origin + region.start + skew) % ring->size, origin + region.end);
}

struct error markers_describe(const struct ring_ledger *ring)
{
	struct error words;

	error_format(&words, "From the last enable, at position %" PRIu64 ", ",
		     ring->start_position);
	if (!(ring->start_pointers.ctl & CTL_TOPA)) {
		text_append(words.text, sizeof(words.text), "output is a range, which never stops");
		return words;
	}
	describe_marker(ring, "STOP", ENTRY_STOP, &words);
	text_append(words.text, sizeof(words.text), "; ");
	describe_marker(ring, "INT", ENTRY_INT, &words);
	return words;
}
