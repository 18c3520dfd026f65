/* What the checker has counted, for reports, plots and dumps. */
#include "sim/check/scoreboard/internal.h"

static void add_ring(struct check_stats *total, const struct ring_ledger *ring)
{
	struct ring_stats stats = ring_stats(ring);

	total->bytes.delivered += ring->delivered;
	total->bytes.overwritten += ring->overwritten;
	total->bytes.unread += ring->written - ring->delivered - ring->overwritten;
	total->bytes.padded += ring->padded;
	total->rings.head += stats.head;
	total->rings.tail += stats.tail;
	total->rings.wraps += stats.wraps;
	total->rings.records += stats.records;
	total->rings.truncated += stats.truncated;
	total->rings.lost += stats.lost;
	total->rings.wakeups += stats.wakeups;
}

static struct check_stats count_bytes(const struct checker *checker)
{
	struct check_stats total = { .bytes.written = checker->written,
				     .overflows = checker->overflows };

	for (int cause = 0; cause < DROP_CAUSES; cause++)
		total.bytes.dropped[cause] = checker->dropped[cause];
	for (const struct ring_ledger *ring = checker->rings; ring; ring = ring->next)
		add_ring(&total, ring);
	for (unsigned i = 0; i < checker->sim->device_count; i++) {
		total.bytes.overwritten += checker->scoreboards[i].found.overwritten;
		total.rings.wraps += checker->scoreboards[i].found.wraps;
	}
	return total;
}

struct check_stats checker_stats(struct checker *checker)
{
	struct check_stats total = count_bytes(checker);

	for (struct ring_ledger *ring = checker->rings; ring; ring = ring->next)
		decoder_add_stats(ring->decoder, &total.decode);
	for (unsigned i = 0; i < checker->sim->device_count; i++)
		decoder_add_stats(checker->scoreboards[i].found.decoder, &total.decode);
	return total;
}

struct check_sample checker_sample(struct checker *checker)
{
	const struct ring_ledger *newest = checker->rings;
	struct check_sample sample = { .so_far = count_bytes(checker) };

	for (unsigned i = 0; i < checker->sim->device_count; i++) {
		struct scoreboard *sb = &checker->scoreboards[i];

		sample.fifo_peak = max_u64(sample.fifo_peak, sb->pending_peak);
		sb->pending_peak = sb->pending.count;
	}
	if (newest) {
		sample.ring_size = newest->size;
		sample.snapshot = newest->snapshot;
		sample.tracing = newest->tracing;
		sample.cpu = newest->cpu;
		sample.position = newest->position;
		sample.head = ring_stats(newest).head;
		sample.consumed = newest->consumed;
	}
	return sample;
}

struct output_pointers checker_pointers(const struct checker *checker, unsigned cpu)
{
	const struct scoreboard *sb = &checker->scoreboards[cpu];

	return (struct output_pointers){ sb->ctl, sb->base, sb->index, sb->offset };
}
