#include "sim/tools/client/consumer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "sim/base/util.h"

#define MAX_PAGES (2 * GIB / PAGE_BYTES)

struct consumer {
	struct os *os;
	struct perf_file *file;
	struct perf_event_mmap_page *control;
	struct buffer data, aux;
	struct consumer_layout layout;
};

int consumer_open(struct os *os, const struct perf_event_attr *attr, int pid, int cpu,
		  struct consumer *leader, struct consumer **result, struct error *error)
{
	struct consumer *consumer = calloc(1, sizeof(*consumer));
	int err;

	if (!consumer)
		return error_set(error, -ENOMEM, "out of memory");
	err = sys_perf_event_open(os, attr, pid, cpu, leader ? leader->file : NULL,
				  &consumer->file);
	if (err) {
		free(consumer);
		return error_set(error, err, "cannot open the event: %s", os_refusal(os, err));
	}
	consumer->os = os;
	*result = consumer;
	return 0;
}

void consumer_close(struct consumer *consumer)
{
	if (consumer)
		sys_perf_close(consumer->file);
	free(consumer);
}

static int map_part(struct consumer *consumer, uint64_t offset, uint64_t size, bool writable,
		    void **address, struct error *error)
{
	int err = sys_perf_mmap(consumer->file, offset, size, writable, address);

	if (!err)
		return 0;
	return error_set(error, err, "cannot map %s for the %s: %s", size_text(size).text,
			 offset ? "AUX buffer" : "control page and the data buffer",
			 err == -EPERM ? "that is more than mlock.limit allows"
				       : os_refusal(consumer->os, err));
}

static int check_layout(const struct consumer *consumer, const struct consumer_layout *layout,
			struct error *error)
{
	const size_t counts[] = { layout->data_pages, layout->aux_pages };

	if (consumer->control)
		return error_set(error, -EBUSY, "the event is mapped already");
	for (size_t i = 0; i < COUNT_OF(counts); i++)
		if (counts[i] && (!is_power_of_two(counts[i]) || counts[i] > MAX_PAGES))
			return error_set(
				error, -EINVAL,
				"the %s buffer takes 0 pages or a power of two, up to %s in all, not %zu pages",
				i ? "AUX" : "data", size_text(MAX_PAGES * PAGE_BYTES).text,
				counts[i]);
	return 0;
}

int consumer_map(struct consumer *consumer, const struct consumer_layout *layout,
		 struct error *error)
{
	uint64_t data_size = layout->data_pages * PAGE_BYTES,
		 aux_size = layout->aux_pages * PAGE_BYTES;
	struct perf_event_mmap_page *control;
	void *base, *aux = NULL;
	int err = check_layout(consumer, layout, error);

	if (!err)
		err = map_part(consumer, 0, PAGE_BYTES + data_size, layout->data_writable, &base,
			       error);
	if (err)
		return err;
	control = base;
	if (aux_size) {
		control->aux_offset = PAGE_BYTES + data_size;
		control->aux_size = aux_size;
		err = map_part(consumer, control->aux_offset, aux_size, layout->aux_writable, &aux,
			       error);
	}
	if (err) {
		sys_perf_munmap(consumer->file, base);
		return err;
	}
	consumer->control = control;
	consumer->data = (struct buffer){ (uint8_t *)base + PAGE_BYTES, data_size };
	consumer->aux = (struct buffer){ aux, aux_size };
	consumer->layout = *layout;
	return 0;
}

struct perf_file *consumer_file(const struct consumer *consumer)
{
	return consumer->file;
}

struct perf_event_mmap_page *consumer_control_page(const struct consumer *consumer)
{
	return consumer->control;
}

struct buffer consumer_data_buffer(const struct consumer *consumer)
{
	return consumer->data;
}

struct buffer consumer_aux_buffer(const struct consumer *consumer)
{
	return consumer->aux;
}

size_t consumer_effective_data_size(const struct consumer *consumer)
{
	return consumer->control ? min_u64(consumer->control->data_head, consumer->data.size) : 0;
}

static void switch_group(struct consumer *consumer, bool enabled)
{
	sys_perf_ioctl(consumer->file, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
		       PERF_IOC_FLAG_GROUP);
}

void consumer_enable(struct consumer *consumer)
{
	switch_group(consumer, true);
}

void consumer_disable(struct consumer *consumer)
{
	switch_group(consumer, false);
}

bool consumer_is_enabled(const struct consumer *consumer)
{
	return perf_file_is_enabled(consumer->file);
}

/* Copies @count bytes from @position on, undoing the wrap. */
static void copy_out(struct buffer ring, uint64_t position, uint8_t *to, size_t count)
{
	size_t offset = position & (ring.size - 1), first = min_u64(count, ring.size - offset);

	memcpy(to, ring.bytes + offset, first);
	memcpy(to + first, ring.bytes, count - first);
}

static int read_paused(struct consumer *consumer, bool aux, uint8_t **copy, size_t *size,
		       struct error *error)
{
	struct buffer ring = aux ? consumer->aux : consumer->data;
	bool was_enabled = consumer_is_enabled(consumer);

	if (!ring.size || (aux ? consumer->layout.aux_writable : consumer->layout.data_writable))
		return error_set(error, -EINVAL, "the event has no read-only %s buffer",
				 aux ? "AUX" : "data");
	*copy = malloc(ring.size);
	if (!*copy)
		return error_set(error, -ENOMEM, "out of memory");

	if (was_enabled)
		consumer_disable(consumer);
	*size = aux ? ring.size : consumer_effective_data_size(consumer);
	copy_out(ring, (aux ? consumer->control->aux_head : consumer->control->data_head) - *size,
		 *copy, *size);
	if (aux)
		ring_snapshot_delivered(perf_file_ledger(consumer->file), *copy, *size);
	if (was_enabled)
		consumer_enable(consumer);
	return 0;
}

int consumer_read_aux(struct consumer *consumer, uint8_t **copy, size_t *size, struct error *error)
{
	return read_paused(consumer, true, copy, size, error);
}

int consumer_read_data(struct consumer *consumer, uint8_t **copy, size_t *size, struct error *error)
{
	return read_paused(consumer, false, copy, size, error);
}

uint64_t consumer_drain_aux(struct consumer *consumer, uint64_t limit, consumer_sink *sink,
			    void *context)
{
	struct perf_event_mmap_page *control = consumer->control;
	uint64_t tail, count;

	if (!consumer->aux.size || !consumer->layout.aux_writable)
		return 0;
	tail = control->aux_tail;
	count = __atomic_load_n(&control->aux_head, __ATOMIC_ACQUIRE) - tail;
	/* Only a broken driver publishes more than the ring holds, and the checker has said so. */
	if (count > consumer->aux.size)
		return 0;
	count = min_u64(count, limit);
	for (uint64_t done = 0, piece; done < count; done += piece) {
		uint64_t offset = (tail + done) % consumer->aux.size;

		piece = min_u64(count - done, consumer->aux.size - offset);
		ring_delivered(perf_file_ledger(consumer->file), tail + done,
			       consumer->aux.bytes + offset, piece);
		if (sink)
			sink(context, consumer->aux.bytes + offset, piece);
	}
	__atomic_store_n(&control->aux_tail, tail + count, __ATOMIC_SEQ_CST);
	return count;
}

uint64_t consumer_drain_records(struct consumer *consumer, consumer_sink *sink, void *context)
{
	struct perf_event_mmap_page *control = consumer->control;
	uint64_t head, tail;

	if (!consumer->data.size || !consumer->layout.data_writable)
		return 0;
	head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
	tail = control->data_tail;
	for (uint64_t at = tail; sink && at < head;) {
		uint64_t record[(UINT16_MAX + 1) / 8];
		struct perf_event_header header;

		copy_out(consumer->data, at, (uint8_t *)&header, sizeof(header));
		if (header.size < sizeof(header) ||
		    header.size > min_u64(head - at, consumer->data.size))
			break;
		copy_out(consumer->data, at, (uint8_t *)record, header.size);
		sink(context, (uint8_t *)record, header.size);
		at += header.size;
	}
	__atomic_store_n(&control->data_tail, head, __ATOMIC_SEQ_CST);
	return head - tail;
}
