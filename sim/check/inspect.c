/* Holds what a consumer is told (head, records, wakeups) against what the hardware did. */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>

#include "sim/check/internal.h"

/* No AUX record, with a LOST record ahead of it, needs more room than this. */
#define RECORD_ROOM 160

struct aux_record {
	struct perf_event_header header;
	uint64_t offset, size, flags;
};

void ring_woken(struct ring_ledger *ring)
{
	ring->woken_lately = true;
	ring->figures.wakeups++;
	announce(ring_cpu(ring), WAKEUP, 0);
}

void ring_set_paused(struct ring_ledger *ring, bool paused)
{
	ring->paused = paused;
}

void ring_enabled(struct ring_ledger *ring)
{
	ring->woken = ring->woken_lately = ring->some_writer_woken = false;
	map_free(&ring->other_writers);
}

void ring_set_writer(struct ring_ledger *ring, uint32_t tid)
{
	uint64_t known;

	if (tid == ring->writer)
		return;
	if (!map_put(&ring->other_writers, ring->writer, 1U + ring->woken))
		check_out_of_memory(ring->checker);
	ring->some_writer_woken |= ring->woken;
	known = map_get(&ring->other_writers, tid);
	/* A new task may have inherited a copy that was disabled. */
	ring->woken = known ? known > 1 : ring->some_writer_woken;
	ring->writer = tid;
}

void ring_stopped(struct ring_ledger *ring, bool by_stop)
{
	ring->halted_lately = true;
	if (ring->decoder)
		decoder_mark(ring->decoder, &(struct mark){ MARK_GAP, ring->position, 0 });
	if (by_stop && ring->control && !deque_append(&ring->gaps, &ring->position, 1))
		check_out_of_memory(ring->checker);
}

void ring_flushed(struct ring_ledger *ring)
{
	ring->tracing = false;
	ring->halted_lately = true;
	if (ring->control && !deque_append(&ring->flushes, &ring->position, 1))
		check_out_of_memory(ring->checker);
}

/* Whether the hardware rested at @position, which a snapshot ring knows only modulo its size. */
static bool was_flushed_at(struct ring_ledger *ring, uint64_t position)
{
	uint64_t mask = ring->snapshot ? ring->size - 1 : UINT64_MAX;

	for (size_t i = 0; i < ring->flushes.count; i++)
		if (position == (*(uint64_t *)deque_at(&ring->flushes, i) & mask))
			return true;
	return position == (ring->position & mask) || ring_accept_padding(ring, position);
}

static uint64_t first_gap(const struct ring_ledger *ring)
{
	return ring->gaps.count ? *(uint64_t *)deque_at(&ring->gaps, 0) : NEVER;
}

/* @position is the driver's word, so it can be NEVER itself. */
static bool has_gap_by(const struct ring_ledger *ring, uint64_t position)
{
	return ring->gaps.count && first_gap(ring) <= position;
}

static void fail_unflagged(struct ring_ledger *ring)
{
	ring_fail(ring, RULE_GAP_UNFLAGGED,
		  "output hit STOP at position %" PRIu64 ", but no TRUNCATED record ends there",
		  first_gap(ring));
}

static void fail_size(struct ring_ledger *ring, const struct aux_record *record)
{
	uint64_t end = ring->flushes.count
			       ? *(uint64_t *)deque_at(&ring->flushes, ring->flushes.count - 1)
			       : ring->position;
	char hint[200] = "";

	if (end - record->offset - record->size == ring->size)
		text_append(hint, sizeof(hint),
			    ". A whole lap is missing: output %s at offset 0x%" PRIx64
			    ", and an offset alone cannot tell a full ring from an empty one",
			    first_gap(ring) == end ? "hit STOP" : "ended", end % ring->size);
	ring_fail(ring, RULE_RECORD_SIZE,
		  "an AUX record gives %" PRIu64 " bytes from %" PRIu64
		  ", but the hardware had written %" PRIu64 "%s",
		  record->size, record->offset, end - record->offset, hint);
}

static void inspect_aux_record(struct ring_ledger *ring, const struct aux_record *record)
{
	bool truncated = record->flags & PERF_AUX_FLAG_TRUNCATED;
	uint64_t end = record->offset + record->size;

	announce(ring_cpu(ring), AUX_RECORD, record->offset, record->size, record->flags);
	ring->figures.records++;
	ring->figures.truncated += truncated;
	if (ring->snapshot)
		return;
	if (record->offset != ring->recorded)
		ring_fail(ring, RULE_RECORD_SIZE,
			  "an AUX record starts at %" PRIu64
			  ", but the one before ended at %" PRIu64,
			  record->offset, ring->recorded);
	else if (!was_flushed_at(ring, end))
		fail_size(ring, record);
	else if (first_gap(ring) < end)
		fail_unflagged(ring);
	ring->recorded = end;
	while (truncated && has_gap_by(ring, end) && first_gap(ring) == end)
		deque_drop(&ring->gaps, 1);
}

static void copy_from_data_ring(const struct ring_ledger *ring, void *to, size_t count)
{
	const uint8_t *data = (const uint8_t *)ring->control + PAGE_BYTES;

	for (size_t i = 0; i < count; i++)
		((uint8_t *)to)[i] = data[(ring->record_cursor + i) & (ring->data_size - 1)];
}

/* Returns false if the data ring could not hold, or no longer holds, every record. */
static bool inspect_records(struct ring_ledger *ring)
{
	uint64_t head = ring->control->data_head;

	while (ring->record_cursor != head) {
		struct aux_record record;

		if (head - ring->record_cursor > ring->data_size) {
			ring->record_cursor = head;
			return false;
		}
		copy_from_data_ring(ring, &record, sizeof(record));
		if (record.header.type == PERF_RECORD_AUX)
			inspect_aux_record(ring, &record);
		else
			announce(ring_cpu(ring), RECORD, record.header.type, record.header.size);
		if (record.header.type == PERF_RECORD_LOST)
			ring->figures.lost += record.size; /* the second word: records lost */
		ring->record_cursor += max_u64(record.header.size, sizeof(record.header));
	}
	return !ring->paused && head - ring->control->data_tail + RECORD_ROOM <= ring->data_size;
}

static void inspect_head(struct ring_ledger *ring, bool records_are_whole, bool at_rest)
{
	uint64_t head = ring->control->aux_head;
	uint64_t position = ring->snapshot ? ring->position % ring->size : ring->position;

	if (!ring->snapshot && records_are_whole && head != ring->recorded) {
		ring_fail(ring, RULE_RECORD_SIZE,
			  "the head is %" PRIu64 ", but the AUX records end at %" PRIu64, head,
			  ring->recorded);
	} else if (at_rest ? head != position && !ring_accept_padding(ring, head)
			   : head != ring->recorded && !was_flushed_at(ring, head)) {
		ring_fail(ring, RULE_RECORD_SIZE,
			  "the head is %" PRIu64 ", but the hardware had written up to %" PRIu64,
			  head, position);
	}
	ring->recorded = head;
	/* A flag that was lost with its record is announced by LOST. */
	while (!records_are_whole && has_gap_by(ring, head))
		deque_drop(&ring->gaps, 1);
	if (has_gap_by(ring, head))
		fail_unflagged(ring);
}

static void inspect_tail(struct ring_ledger *ring)
{
	uint64_t tail = ring->control->aux_tail;

	/* A tail that lags is legal, but it never moves back. */
	if (!ring->snapshot && (tail > ring->consumed || tail < ring->figures.tail))
		ring_fail(ring, RULE_READER_TAIL,
			  "the reader moved its tail from %" PRIu64 " to %" PRIu64
			  ", but has read %" PRIu64 " bytes",
			  ring->figures.tail, tail, ring->consumed);
	ring->figures.tail = tail;
}

static void inspect_liveness(struct ring_ledger *ring, int cpu)
{
	static const char *const why[] = {
		[OUTPUT_OFF] = "TraceEn is clear",
		[OUTPUT_STOPPED] = "output has hit STOP",
		[OUTPUT_ERROR] = "output has hit an operational error",
	};
	const struct shadow *shadow = &ring->checker->shadows[cpu < 0 ? 0 : cpu];

	/* Only a wakeup that comes with or after the halt explains it. */
	if (ring->woken_lately || ring->halted_lately)
		ring->woken = ring->woken_lately;
	ring->woken_lately = ring->halted_lately = false;
	if (cpu < 0 || ring->woken || shadow->state == OUTPUT_RUNNING ||
	    shadow->state == OUTPUT_NEEDS_ENTRY || shadow->enables.trace_stopped ||
	    shadow->cpu->lvt.pending || !*shadow->cpu->ports.idle_o)
		return;
	check_fail(
		ring->checker, (unsigned)cpu, ring, RULE_SILENT_STALL,
		"%s while the event is enabled, no PMI is on its way%s, and the reader was not woken",
		why[shadow->state],
		shadow->cpu->lvt.entry & LVT_MASKED ? " (the LVT entry is masked)" : "");
}

void ring_inspect(struct ring_ledger *ring, int cpu)
{
	if (!ring->control || ring->checker->failed)
		return;
	inspect_head(ring, inspect_records(ring), cpu == RING_NOWHERE && !ring->tracing);
	inspect_tail(ring);
	inspect_liveness(ring, cpu);
	deque_drop(&ring->flushes, ring->flushes.count);
}
