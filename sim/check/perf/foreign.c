#include "sim/check/perf/foreign.h"

#include <inttypes.h>

#include "sim/check/scoreboard/internal.h"

static const char *explain_tail(const struct ring_ledger *ring, uint64_t tail, uint64_t head)
{
	uint64_t ahead = (tail - ring->consumed) % ring->size;

	if (tail > head)
		return "which is past the head";
	if (tail < ring->size && ring->consumed + ahead <= head)
		return "which is its position modulo the ring's size. The head and the tail count "
		       "every byte and never wrap, so the ring would look full from here on";
	return "and a tail never moves back";
}

bool ring_released(struct ring_ledger *ring, uint64_t tail)
{
	const struct device *device = ring_device(ring);
	uint64_t head = ring->published->head;

	if (tail < ring->consumed || tail > head)
		ring_fail(ring, RULE_READER_TAIL,
			  "the consumer moved aux_tail from %" PRIu64 " to %" PRIu64 ", %s",
			  ring->consumed, tail, explain_tail(ring, tail, head));
	while (!ring->checker->halt_cause && ring->consumed < min_u64(tail, head)) {
		uint64_t start = ring->consumed, offset = start % ring->size;
		uint64_t count = min_u64(tail - start, PAGE_BYTES - offset % PAGE_BYTES);
		uint8_t bytes[PAGE_BYTES] = { 0 };

		device->host->peek(device, ADDRESS_PHYSICAL,
				   ring->pages[offset / PAGE_BYTES] + offset % PAGE_BYTES, bytes,
				   count);
		ring_delivered(ring, start, bytes, count);
		if (ring->consumed == start)
			break;
	}
	return !ring->checker->halt_cause;
}

void ring_miscopied(struct ring_ledger *ring, const struct stray_copy *stray)
{
	uint64_t wrap = stray->piece_start - stray->piece_start % ring->size + ring->size;
	char cause[256] = "";

	if (wrap <= stray->piece_end)
		text_append(cause, sizeof(cause),
			    ". The piece from %" PRIu64 " to %" PRIu64
			    " wrapped at the ring's end, so it is %" PRIu64
			    " bytes from there and %" PRIu64
			    " from the ring's start: check how a wrapped copy is made and counted",
			    stray->piece_start, stray->piece_end, wrap - stray->piece_start,
			    stray->piece_end - wrap);
	ring_fail(ring, RULE_BYTES_DIFFER,
		  "the consumer released %" PRIu64 " bytes and gave %" PRIu64
		  " to libipt, which are the ring's only up to byte %" PRIu64 "%s",
		  stray->stream_size, stray->copy_size, stray->position, cause);
}
