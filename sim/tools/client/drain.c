#include "sim/tools/client/drain.h"

#include <string.h>

#include "sim/base/util.h"

void buffer_copy_out(struct buffer ring, uint64_t position, uint8_t *to, size_t count)
{
	size_t offset = position & (ring.size - 1), first = min_u64(count, ring.size - offset);

	memcpy(to, ring.bytes + offset, first);
	memcpy(to + first, ring.bytes, count - first);
}

uint64_t drain_aux(struct perf_event_mmap_page *control, struct buffer aux, uint64_t limit,
		   struct ring_ledger *ledger, consumer_sink *sink, void *context)
{
	uint64_t tail = control->aux_tail;
	uint64_t count = __atomic_load_n(&control->aux_head, __ATOMIC_ACQUIRE) - tail;

	/* Only a broken driver publishes more than the ring holds, and the checker has said so. */
	if (count > aux.size)
		return 0;
	count = min_u64(count, limit);
	for (uint64_t done = 0, piece; done < count; done += piece) {
		uint64_t offset = (tail + done) % aux.size;

		piece = min_u64(count - done, aux.size - offset);
		if (ledger)
			ring_delivered(ledger, tail + done, aux.bytes + offset, piece);
		if (sink)
			sink(context, aux.bytes + offset, piece);
	}
	__atomic_store_n(&control->aux_tail, tail + count, __ATOMIC_SEQ_CST);
	return count;
}

uint64_t drain_records(struct perf_event_mmap_page *control, struct buffer data,
		       consumer_sink *sink, void *context)
{
	uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = control->data_tail;

	for (uint64_t at = tail; sink && at < head;) {
		uint64_t record[(UINT16_MAX + 1) / 8];
		struct perf_event_header header;

		buffer_copy_out(data, at, (uint8_t *)&header, sizeof(header));
		if (header.size < sizeof(header) || header.size > min_u64(head - at, data.size))
			break;
		buffer_copy_out(data, at, (uint8_t *)record, header.size);
		sink(context, (uint8_t *)record, header.size);
		at += header.size;
	}
	__atomic_store_n(&control->data_tail, head, __ATOMIC_SEQ_CST);
	return head - tail;
}
