/* Words for a failure: where the tables had STOP and INT, as positions in a ring's stream. */
#include <inttypes.h>

#include "sim/check/internal.h"

void markers_note_start(struct ring_ledger *ring, const struct shadow *shadow)
{
	ring->started = (struct ring_start){ ring->position, shadow->base, shadow->index,
					     shadow->offset, shadow->ctl & CTL_TOPA };
}

/* The first region with @marker that output meets in one lap from its start; empty if none. */
static struct span find_marker(const struct ring_ledger *ring, uint64_t marker)
{
	const struct memory *memory = ring->checker->machine->memory;
	const struct ring_start *start = &ring->started;
	uint64_t slot = start->base + 8 * start->index, position = start->position - start->offset;

	/* No region is smaller than a page, and at worst each has an END behind it. */
	for (uint64_t steps = 2 * (ring->size / PAGE_BYTES + 1); steps; steps--) {
		uint64_t entry = memory_load(memory, slot);

		if (entry & ENTRY_END) {
			slot = entry_address(entry);
			continue;
		}
		if (entry & marker)
			return (struct span){ position, position + entry_size(entry) };
		position += entry_size(entry);
		slot += 8;
	}
	return (struct span){ 0 };
}

static void describe_marker(const struct ring_ledger *ring, const char *name, uint64_t marker,
			    struct error *words)
{
	struct span region = find_marker(ring, marker);
	/* A rewind starts a lap at any position. */
	uint64_t skew = ring->size - (ring->position - ring->offset) % ring->size;

	if (region.start == region.end)
		text_append(words->text, sizeof(words->text), "no entry has %s", name);
	else
		text_append(words->text, sizeof(words->text),
			    "the first %s is on the %s region at offset 0x%" PRIx64
			    ", which ends at position %" PRIu64,
			    name, size_text(region.end - region.start).text,
			    (region.start + skew) % ring->size, region.end);
}

struct error markers_describe(const struct ring_ledger *ring)
{
	struct error words;

	error_format(&words, "From the last enable, at position %" PRIu64 ", ",
		     ring->started.position);
	if (!ring->started.topa) {
		text_append(words.text, sizeof(words.text), "output is a range, which never stops");
		return words;
	}
	describe_marker(ring, "STOP", ENTRY_STOP, &words);
	text_append(words.text, sizeof(words.text), "; ");
	describe_marker(ring, "INT", ENTRY_INT, &words);
	return words;
}
