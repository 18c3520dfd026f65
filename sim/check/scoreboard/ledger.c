/* The fate of each byte that reaches a ring: delivered, unread or overwritten. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "sim/check/scoreboard/internal.h"

void ring_free(struct ring_ledger *ring)
{
	if (ring->copy)
		munmap(ring->copy, ring->size);
	decoder_destroy(ring->decoder);
	deque_free(&ring->padding);
	deque_free(&ring->flushes);
	deque_free(&ring->gaps);
	free(ring->pages);
	free(ring);
}

static void on_mismatch(void *context, const char *text)
{
	ring_fail((struct ring_ledger *)context, RULE_DECODE_MISMATCH, "%s", text);
}

static bool claim_pages(struct ring_ledger *ring, const struct ring_layout *layout)
{
	void *copy = mmap(NULL, ring->size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	ring->copy = copy == MAP_FAILED ? NULL : copy;
	ring->pages = calloc(layout->page_count, sizeof(*ring->pages));
	if (!ring->copy || !ring->pages)
		return false;
	for (size_t i = 0; i < layout->page_count; i++) {
		ring->pages[i] = layout->pages[i];
		if (!map_put(&ring->checker->ring_pages, layout->pages[i] / PAGE_BYTES,
			     (uint64_t)(ring->index + 1) << 32 | i))
			return false;
	}
	return true;
}

/* What the reader has yet to take of an earlier area is zeros now, as padding is. */
static bool skip_to(struct ring_ledger *ring, uint64_t start)
{
	struct span stale = { ring->snapshot || !ring->published
				      ? start
				      : min_u64(ring->published->tail, start),
			      start };

	ring->position = start;
	ring->offset = start % ring->size;
	ring->consumed = ring->stats.tail = stale.start;
	if (ring->decoder)
		decoder_overwritten(ring->decoder, stale.start);
	return stale.start == stale.end || deque_append(&ring->padding, &stale, 1);
}

struct ring_ledger *checker_add_ring(struct checker *checker, const struct ring_layout *layout)
{
	struct ring_ledger *ring = malloc(sizeof(*ring));

	if (!ring)
		return NULL;
	*ring = (struct ring_ledger){
		.checker = checker,
		.next = checker->rings,
		.index = checker->ring_count++,
		.snapshot = layout->snapshot,
		.declared = !layout->published,
		.size = layout->page_count * PAGE_BYTES,
		.published = layout->published,
		.padding = DEQUE_OF(struct span),
		.flushes = DEQUE_OF(uint64_t),
		.gaps = DEQUE_OF(uint64_t),
	};
	if (checker->decodes)
		ring->decoder = decoder_create(checker, on_mismatch, ring);
	if ((checker->decodes && !ring->decoder) ||
	    (layout->start && !skip_to(ring, layout->start)) || !claim_pages(ring, layout)) {
		ring_free(ring);
		return NULL;
	}
	checker->rings = ring;
	checker->declared_rings += ring->declared;
	return ring;
}

void ring_close(struct ring_ledger *ring)
{
	struct checker *checker = ring->checker;

	decoder_finish(ring->decoder);
	munmap(ring->copy, ring->size);
	ring->copy = NULL;
	ring->stats = ring_stats(ring);
	ring->published = NULL;
	checker->declared_rings -= ring->declared;
	for (size_t i = 0; i < ring->size / PAGE_BYTES; i++)
		map_remove(&checker->ring_pages, ring->pages[i] / PAGE_BYTES);
	for (unsigned i = 0; i < checker->sim->device_count; i++)
		checker->scoreboards[i].cached_frame = NEVER;
}

struct ring_ledger *ring_at(const struct checker *checker, uint64_t address)
{
	uint64_t owner = map_get(&checker->ring_pages, address / PAGE_BYTES) >> 32;
	struct ring_ledger *ring = checker->rings;

	while (ring && ring->index + 1 != owner)
		ring = ring->next;
	return ring;
}

struct ring_stats ring_stats(const struct ring_ledger *ring)
{
	struct ring_stats stats = ring->stats;

	if (ring->declared) {
		stats.head = ring->position;
		stats.tail = ring->consumed;
	} else if (ring->published) {
		stats.head = ring->published->head;
		stats.tail = ring->published->tail;
	}
	return stats;
}

void ring_describe(const struct ring_ledger *ring, char *text, size_t size)
{
	struct ring_stats stats = ring_stats(ring);

	snprintf(text, size,
		 "%s%s, head %" PRIu64 ", tail %" PRIu64 "; the hardware is at %" PRIu64
		 " (offset %#" PRIx64 ") and the reader at %" PRIu64,
		 size_text(ring->size).text, ring->snapshot ? " snapshot" : "", stats.head,
		 stats.tail, ring->position, ring->offset, ring->consumed);
}

/* Moves the consumed position up to @end. Returns the trace bytes passed, which omit padding. */
static uint64_t consume(struct ring_ledger *ring, uint64_t end)
{
	uint64_t bytes = end - ring->consumed;

	while (ring->padding.count) {
		struct span *padding = deque_at(&ring->padding, 0);

		if (padding->start >= end)
			break;
		bytes -= min_u64(padding->end, end) - padding->start;
		padding->start = end;
		if (padding->end <= end)
			deque_drop(&ring->padding, 1);
	}
	ring->consumed = end;
	return bytes;
}

static void give_up_bytes(struct ring_ledger *ring, uint64_t end)
{
	ring->overwritten += consume(ring, end);
	if (ring->decoder)
		decoder_overwritten(ring->decoder, end);
}

static uint64_t released_by_reader(const struct ring_ledger *ring)
{
	return ring->snapshot || !ring->published ? ring->consumed
						  : min_u64(ring->consumed, ring->published->tail);
}

/* Apart from advance(), which runs at every write and so should need no stack frame. */
__attribute__((noinline)) static void wrap_or_overwrite(struct ring_ledger *ring)
{
	uint64_t released = released_by_reader(ring);

	if (ring->offset >= ring->size) {
		ring->offset -= ring->size;
		ring->stats.wraps++;
		notify(ring_device(ring), WRAP, .ring = ring, .values = { ring->stats.wraps });
	}
	if (ring->position - released <= ring->size)
		return;
	if (!ring->snapshot && !ring->overwritten)
		ring_fail_at(
			ring, released + ring->size, ring->position, RULE_UNREAD_OVERWRITTEN,
			"output ran past tail + size, over byte %" PRIu64
			" of the stream, which the reader had not released; it had to halt by position %" PRIu64
			". %s",
			released, released + ring->size, markers_describe(ring).text);
	if (ring->position - ring->size > ring->consumed)
		give_up_bytes(ring, ring->position - ring->size);
}

/* Moves the hardware's position, and accounts for what that writes over. */
static inline void advance(struct ring_ledger *ring, uint64_t count)
{
	ring->position += count;
	ring->offset += count;
	if (unlikely(ring->offset >= ring->size ||
		     ring->position - released_by_reader(ring) > ring->size))
		wrap_or_overwrite(ring);
}

void ring_rewind(struct ring_ledger *ring)
{
	if (ring->consumed != ring->position) {
		if (!ring->snapshot)
			ring_fail(ring, RULE_UNREAD_OVERWRITTEN,
				  "output was rewound with %" PRIu64 " bytes unread",
				  ring->position - ring->consumed);
		give_up_bytes(ring, ring->position);
	}
	ring->offset = 0;
}

void ring_halted(struct ring_ledger *ring, struct deque *list)
{
	ring->halted_lately = true;
	if (list && ring->published && !deque_append(list, &ring->position, 1))
		checker_out_of_memory(ring->checker);
}

void ring_decode_unread(struct ring_ledger *ring)
{
	uint64_t left = ring->position - ring->consumed;
	uint64_t first = (ring->offset + ring->size - left) % ring->size;
	uint64_t run = min_u64(left, ring->size - first);

	if (!ring->decoder || !left)
		return;
	decoder_delivered(ring->decoder, ring->copy + first, run);
	decoder_delivered(ring->decoder, ring->copy, left - run);
}

bool ring_is_tracing(const struct ring_ledger *ring)
{
	return ring->tracing;
}

bool ring_accept_padding(struct ring_ledger *ring, uint64_t position)
{
	const struct device *device = ring_device(ring);
	uint8_t stored[PAGE_BYTES];
	struct span padding = { ring->position, position };
	uint64_t count = position - ring->position, offset = ring->offset;

	/* Only a part that interrupts early leaves a driver the end of a region to fill. */
	if (device->sim->profile->trace.ecx & PT_ECX_MULTI_ENTRY || (offset + count) % PAGE_BYTES ||
	    position <= ring->position || count >= PAGE_BYTES)
		return false;
	memset(ring->copy + offset, 0, count);
	if (!device->host->peek(device, ADDRESS_PHYSICAL,
				ring->pages[offset / PAGE_BYTES] + offset % PAGE_BYTES, stored,
				count) ||
	    memcmp(stored, ring->copy + offset, count) != 0)
		return false;
	if (!deque_append(&ring->padding, &padding, 1) ||
	    (!ring->declared && !deque_append(&ring->flushes, &position, 1)))
		checker_out_of_memory(ring->checker);
	ring->padded += count;
	advance(ring, count);
	return true;
}

bool ring_goes_on_spoilt(struct ring_ledger *ring)
{
	if (!ring->checker->halt_cause)
		decoder_give_up(ring->decoder);
	return !ring->checker->halt_cause;
}

static void fail_misplaced(struct ring_ledger *ring, uint64_t offset, uint64_t expected)
{
	const struct scoreboard *sb = &ring->checker->scoreboards[ring->cpu];
	uint64_t region = offset - sb->offset;
	char hint[160] = "";

	if (expected - region < sb->region_size)
		text_append(hint, sizeof(hint),
			    ". The region is the right one (%s at offset 0x%" PRIx64
			    "), but OutputOffset is 0x%" PRIx64 " in place of 0x%" PRIx64,
			    size_text(sb->region_size).text, region, sb->offset, expected - region);
	ring_fail_at(ring, ring->position,
		     ring->position + (offset + ring->size - expected) % ring->size,
		     RULE_RING_ORDER,
		     "byte %" PRIu64 " of the stream belongs at offset %#" PRIx64
		     ", but the hardware was pointed at offset %#" PRIx64 "%s",
		     ring->position, expected, offset, hint);
}

/* Part of a word, or a write that is not at the next byte. */
__attribute__((noinline)) static void write_unusual(struct ring_ledger *ring, uint64_t offset,
						    uint64_t bytes, unsigned count)
{
	uint64_t skipped = (offset + ring->size - ring->offset) % ring->size;

	if (skipped && !ring_accept_padding(ring, ring->position + skipped)) {
		fail_misplaced(ring, offset, ring->offset);
		if (!ring_goes_on_spoilt(ring))
			return;
		ring->offset = offset;
	}
	memcpy(ring->copy + offset, &bytes, count);
	ring->written += count;
	advance(ring, count);
}

void ring_write(struct ring_ledger *ring, uint64_t offset, uint64_t bytes, unsigned count)
{
	if (unlikely(offset != ring->offset || count != 8)) {
		write_unusual(ring, offset, bytes, count);
		return;
	}
	memcpy(ring->copy + offset, &bytes, 8);
	ring->written += 8;
	advance(ring, 8);
}

/* The reader took @count bytes from the consumed position. */
static void take(struct ring_ledger *ring, const uint8_t *bytes, size_t count)
{
	uint64_t first = ring->offset + ring->size - (ring->position - ring->consumed);

	for (size_t done = 0, run; done < count; done += run) {
		uint64_t offset = (first + done) % ring->size;
		const uint8_t *expected = ring->copy + offset;
		size_t at = 0;

		run = min_u64(count - done, ring->size - offset);
		if (!memcmp(expected, bytes + done, run))
			continue;
		while (expected[at] == bytes[done + at])
			at++;
		ring_fail_at(
			ring, ring->consumed + done + at, ring->consumed + done + at,
			RULE_BYTES_DIFFER,
			"the reader received 0x%02x as byte %" PRIu64
			" of the stream (offset %#" PRIx64 "), where the hardware wrote 0x%02x",
			bytes[done + at], ring->consumed + done + at, offset + at, expected[at]);
		if (!ring_goes_on_spoilt(ring))
			return;
	}
	notify(ring_device(ring), READ, .ring = ring, .values = { ring->consumed, count });
	ring->delivered += consume(ring, ring->consumed + count);
	if (ring->decoder)
		decoder_delivered(ring->decoder, bytes, count);
}

static void take_what_is_there(struct ring_ledger *ring, uint64_t position, const uint8_t *bytes,
			       size_t count)
{
	uint64_t start = max_u64(position, ring->consumed),
		 end = min_u64(position + count, ring->position);

	if (start >= end)
		return;
	if (start > ring->consumed)
		give_up_bytes(ring, start);
	take(ring, bytes + (start - position), end - start);
}

void ring_delivered(struct ring_ledger *ring, uint64_t position, const uint8_t *bytes, size_t count)
{
	uint64_t readable = ring->published ? ring->published->head : ring->position;

	readable = min_u64(readable, ring->position);
	if (position != ring->consumed)
		ring_fail_at(ring, ring->consumed, position, RULE_READER_TAIL,
			     "the reader read from position %" PRIu64
			     ", but had got as far as %" PRIu64,
			     position, ring->consumed);
	else if (position + count > readable)
		ring_fail_at(ring, readable, position + count, RULE_READER_TAIL,
			     "the reader read up to position %" PRIu64
			     ", past the head at %" PRIu64,
			     position + count, readable);
	if (position == ring->consumed && position + count <= readable)
		take(ring, bytes, count);
	else if (!ring->checker->halt_cause)
		take_what_is_there(ring, position, bytes, count);
}

void ring_snapshot_delivered(struct ring_ledger *ring, const uint8_t *bytes, size_t count)
{
	/* The older part was delivered before, or has never been written. */
	uint64_t fresh = ring->position - ring->consumed;

	if (count < fresh)
		ring_fail(ring, RULE_READER_TAIL,
			  "the reader copied %zu bytes of a snapshot that holds %" PRIu64, count,
			  fresh);
	else
		take(ring, bytes + count - fresh, fresh);
}

void ring_consumed(struct ring_ledger *ring, const uint8_t *bytes, size_t count)
{
	if (ring->snapshot) {
		ring_snapshot_delivered(ring, bytes, count);
		return;
	}
	/* With no head to inspect, this is the first sign that a driver has padded a region. */
	if (ring->declared)
		ring_accept_padding(ring, ring->consumed + count);
	ring_delivered(ring, ring->consumed, bytes, count);
}
