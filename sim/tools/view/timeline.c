#include "sim/tools/view/timeline.h"

#include "sim/check/scoreboard/tables.h"

void timeline_add(struct timeline *timeline, uint64_t cycle, struct point point)
{
	struct ring_sample ring;

	if (!point.ring || timeline->has_ended)
		return;
	ring = ring_sample(point.ring);
	point.cycle = cycle;
	point.position = ring.position;
	point.head = ring.head;
	point.consumed = ring.consumed + point.read;
	timeline->points[timeline->count++ % TIMELINE_POINTS] = point;
}

static void list_regions(struct timeline *timeline, const struct chain *chain)
{
	for (size_t i = 0; i < chain->entries.count; i++) {
		uint64_t entry = *(uint64_t *)deque_at(&chain->entries, i);
		struct region region = { 0, entry_size(entry), entry & ENTRY_INT,
					 entry & ENTRY_STOP };

		if (!(entry & ENTRY_END) &&
		    ring_find_offset(timeline->ledger, entry_address(entry), &region.offset) &&
		    !deque_append(&timeline->regions, &region, 1))
			break;
	}
}

void timeline_end(struct timeline *timeline, uint64_t cycle, const struct ring_ledger *ring,
		  const struct chain *chain, const struct finding *finding)
{
	if (timeline->has_ended)
		return;
	timeline_add(timeline, cycle, (struct point){ .ring = ring });
	timeline->has_ended = true;
	timeline->has_finding = finding;
	if (finding)
		timeline->finding = *finding;
	timeline->ledger = ring;
	timeline->ring = ring_sample(ring);
	timeline->regions = DEQUE_OF(struct region);
	if (ring && chain)
		list_regions(timeline, chain);
}

void timeline_free(struct timeline *timeline)
{
	deque_free(&timeline->regions);
}

const struct point *timeline_at(const struct timeline *timeline, uint64_t age)
{
	return age < min_u64(timeline->count, TIMELINE_POINTS)
		       ? &timeline->points[(timeline->count - 1 - age) % TIMELINE_POINTS]
		       : NULL;
}

/* A rewind starts a lap at any position. */
uint64_t timeline_offset(const struct timeline *timeline, uint64_t position)
{
	const struct ring_sample *ring = &timeline->ring;

	return (ring->offset + position % ring->size + ring->size - ring->position % ring->size) %
	       ring->size;
}
