/*
 * Judges a driver that has told the checker nothing. Its ring is what its tables form, and it
 * cannot know of bytes that were written after its last access to the PMU. It may mean to lose
 * them, so these findings are notes.
 */
#include <inttypes.h>

#include "sim/check/scoreboard/internal.h"

/* A ring is taken to start with its lowest table. */
static void measure(struct found_ring *ring, const struct deque *entries, uint64_t offset)
{
	uint64_t before_start = 0;

	ring->table = UINT64_MAX;
	for (size_t i = 0; i < entries->count; i++) {
		const struct table_entry *entry = deque_at(entries, i);

		if (entry->value & ENTRY_END)
			continue;
		if (!entry->index && entry->table < ring->table) {
			ring->table = entry->table;
			before_start = ring->size;
		}
		ring->size += entry_size(entry->value);
		ring->has_int |= (entry->value & ENTRY_INT) != 0;
	}
	ring->offset = ring->size ? (ring->size - before_start + offset) % ring->size : 0;
}

static void on_mismatch(void *sb, const char *text)
{
	scoreboard_fail((struct scoreboard *)sb, RULE_DECODE_MISMATCH, "%s", text);
}

void found_ring_start(struct scoreboard *sb, bool tables_close)
{
	struct found_ring *ring = &sb->found;

	ring->has_int = ring->noted = false;
	ring->size = 0;
	ring->pmis_before = sb->device->pmis_raised;
	if (tables_close)
		measure(ring, &sb->reachable, sb->offset);
	if (ring->decoder || !sb->checker->decodes)
		return;
	ring->decoder = decoder_create(sb->checker, on_mismatch, sb);
	/* A driver that restores a context need not start with a PSB. */
	if (ring->decoder)
		decoder_overwritten(ring->decoder, 0);
	else
		checker_out_of_memory(sb->checker);
}

void found_ring_write(struct scoreboard *sb, unsigned count)
{
	struct found_ring *ring = &sb->found;

	ring->position += count;
	if (!ring->size)
		return;
	ring->offset += count;
	if (ring->offset >= ring->size) {
		ring->offset -= ring->size;
		ring->wraps++;
		notify(sb->device, WRAP, .values = { ring->wraps });
	}
	ring->unseen += count;
	if (ring->unseen <= ring->size)
		return;
	ring->overwritten += ring->unseen - ring->size;
	ring->unseen = ring->size;
	/* Without INT, nobody asked to be told: that is how a snapshot ring works. */
	if (ring->has_int && !ring->noted)
		scoreboard_report(
			sb, NOTE, RULE_UNREAD_OVERWRITTEN,
			"output has gone a whole lap since the driver last accessed the PMU, and is overwriting bytes that it cannot know of; the tables have INT, but no STOP");
	ring->noted = true;
}

void found_ring_stopped(struct scoreboard *sb)
{
	if (!sb->pmi.owed && sb->device->pmis_raised == sb->found.pmis_before)
		scoreboard_report(
			sb, NOTE, RULE_SILENT_STALL,
			"output hit STOP, and no PMI has told the driver since the enable; no region up to the STOP has INT");
}

void found_ring_describe(const struct found_ring *ring, char *text, size_t size)
{
	if (ring->in_use && ring->size)
		text_append(text, size,
			    "%s, found in the tables from %#" PRIx64
			    "; the hardware is at offset 0x%" PRIx64,
			    size_text(ring->size).text, ring->table, ring->offset);
}
