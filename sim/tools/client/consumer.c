#include "sim/tools/client/consumer.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "sim/base/util.h"

#define MAX_PAGES (2 * GIB / PAGE_BYTES)

struct consumer {
	struct os *os;
	struct perf_file *file;
	struct perf_event_mmap_page *control;
	struct buffer data, aux;
	struct consumer_layout layout;
	uint64_t snapshot_end;
};

int consumer_open(struct os *os, struct open_request request, struct consumer **result,
		  struct error *error)
{
	struct consumer *consumer = calloc(1, sizeof(*consumer));
	int err;

	if (!consumer)
		return error_set(error, -ENOMEM, "out of memory");
	err = sys_perf_event_open(os, request, &consumer->file);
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

static int map_part(struct consumer *consumer, struct map_request request, void **address,
		    struct error *error)
{
	int err = sys_perf_mmap(consumer->file, request, address);

	if (!err)
		return 0;
	return error_set(error, err, "cannot map %s for the %s: %s", size_text(request.length).text,
			 request.offset ? "AUX buffer" : "control page and the data buffer",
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
		err = map_part(consumer,
			       (struct map_request){ .length = PAGE_BYTES + data_size,
						     .writable = layout->data_writable },
			       &base, error);
	if (err)
		return err;
	control = base;
	if (aux_size) {
		control->aux_offset = PAGE_BYTES + data_size;
		control->aux_size = aux_size;
		err = map_part(consumer,
			       (struct map_request){ control->aux_offset, aux_size,
						     layout->aux_writable, layout->aux_chunks },
			       &aux, error);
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
	return consumer ? consumer->file : NULL;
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

static int read_paused(struct consumer *consumer, bool aux, uint8_t **copy, size_t *size,
		       struct error *error)
{
	struct buffer ring = aux ? consumer->aux : consumer->data;
	bool was_enabled = consumer_is_enabled(consumer);
	size_t written;

	if (!ring.size || (aux ? consumer->layout.aux_writable : consumer->layout.data_writable))
		return error_set(error, -EINVAL, "the event has no read-only %s buffer",
				 aux ? "AUX" : "data");
	/* Pages that were never written are not touched, here or in the ring. */
	*copy = calloc(1, ring.size);
	if (!*copy)
		return error_set(error, -ENOMEM, "out of memory");

	if (was_enabled)
		consumer_disable(consumer);
	*size = written = aux ? ring.size : consumer_effective_data_size(consumer);
	if (aux) {
		consumer->snapshot_end = ring_sample(perf_file_ledger(consumer->file)).position;
		written = min_u64(consumer->snapshot_end, ring.size);
	}
	buffer_copy_out(
		ring, (aux ? consumer->control->aux_head : consumer->control->data_head) - written,
		*copy + *size - written, written);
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

uint64_t consumer_snapshot_end(const struct consumer *consumer)
{
	return consumer->snapshot_end;
}

int consumer_read_data(struct consumer *consumer, uint8_t **copy, size_t *size, struct error *error)
{
	return read_paused(consumer, false, copy, size, error);
}

uint64_t consumer_drain_aux(struct consumer *consumer, uint64_t limit, consumer_sink *sink,
			    void *context)
{
	if (!consumer->aux.size || !consumer->layout.aux_writable)
		return 0;
	return drain_aux(consumer->control, consumer->aux, limit, perf_file_ledger(consumer->file),
			 sink, context);
}

uint64_t consumer_drain_records(struct consumer *consumer, consumer_sink *sink, void *context)
{
	if (!consumer->data.size || !consumer->layout.data_writable)
		return 0;
	return drain_records(consumer->control, consumer->data, sink, context);
}
