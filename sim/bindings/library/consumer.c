/* An event's buffers, mapped and read by the library. */
#include <inttypes.h>
#include <stdlib.h>

#include "sim/bindings/library/event.h"

struct delivery {
	struct topasim *sim;
	topasim_sink *sink;
	void *context;
};

int topasim_event_map(struct topasim_event *event, size_t data_pages, size_t aux_pages,
		      unsigned overwrite)
{
	int err = event ? admit_running(event->sim, FROM_MAIN) : refuse_null();
	struct consumer_layout layout = {
		.data_pages = data_pages,
		.aux_pages = aux_pages,
		.data_writable = !(overwrite & TOPASIM_DATA),
		.aux_writable = !(overwrite & TOPASIM_AUX),
	};

	if (err)
		return err;
	if (overwrite & ~(TOPASIM_DATA | TOPASIM_AUX))
		return refuse(-EINVAL, "only TOPASIM_DATA and TOPASIM_AUX can be overwritten");
	err = consumer_map(event->consumer, &layout, last_error());
	if (err)
		return err;
	event->overwrite = overwrite;
	return outcome(event->sim);
}

static int find_buffer(const struct topasim_event *event, unsigned which, struct buffer *buffer)
{
	const void *control = consumer_control_page(event->consumer);

	if (which == TOPASIM_CONTROL)
		*buffer = (struct buffer){ control, control ? PAGE_BYTES : 0 };
	else if (which == TOPASIM_DATA)
		*buffer = consumer_data_buffer(event->consumer);
	else if (which == TOPASIM_AUX)
		*buffer = consumer_aux_buffer(event->consumer);
	else
		return refuse(-EINVAL, "%#x does not name one buffer", which);
	return buffer->size ? 0 : refuse(-EBUSY, "topasim_event_map() has not mapped that buffer");
}

int64_t topasim_event_buffer(const struct topasim_event *event, unsigned buffer, void **address)
{
	struct buffer found;
	int err = event && address ? find_buffer(event, buffer, &found) : refuse_null();

	if (err)
		return err;
	*address = (void *)found.bytes;
	return (int64_t)found.size;
}

/* The control page is the user's to write, so a tail can be anything. */
static int check_tail(const struct topasim_event *event, bool aux, uint64_t size)
{
	const struct perf_event_mmap_page *control = consumer_control_page(event->consumer);
	uint64_t head = aux ? control->aux_head : control->data_head;
	uint64_t tail = aux ? control->aux_tail : control->data_tail;

	if (tail <= head && head - tail <= size)
		return 0;
	return refuse(-EINVAL,
		      "%s is %" PRIu64 ", which is not within the %" PRIu64
		      " bytes behind the head at %" PRIu64,
		      aux ? "aux_tail" : "data_tail", tail, size, head);
}

static void deliver(void *context, const uint8_t *bytes, size_t count)
{
	const struct delivery *delivery = context;
	enum caller caller = delivery->sim->caller;

	delivery->sim->caller = FROM_SINK;
	if (delivery->sink)
		delivery->sink(delivery->context, bytes, count);
	delivery->sim->caller = caller;
}

static int64_t deliver_copy(struct consumer *consumer, bool aux, struct delivery *delivery)
{
	uint8_t *copy;
	size_t size;
	int err = (aux ? consumer_read_aux : consumer_read_data)(consumer, &copy, &size,
								 last_error());

	if (err)
		return err;
	deliver(delivery, copy, size);
	free(copy);
	return (int64_t)size;
}

int64_t topasim_event_drain(struct topasim_event *event, unsigned buffer, topasim_sink *sink,
			    void *context)
{
	int err = event ? admit_running(event->sim, FROM_MAIN | FROM_READER) : refuse_null();
	struct delivery delivery = { event ? event->sim : NULL, sink, context };
	struct buffer found;
	int64_t size;

	if (err || (err = find_buffer(event, buffer, &found)))
		return err;
	if (buffer == TOPASIM_CONTROL)
		return refuse(-EINVAL, "the control page cannot be drained");
	if (event->overwrite & buffer)
		size = deliver_copy(event->consumer, buffer == TOPASIM_AUX, &delivery);
	else if ((err = check_tail(event, buffer == TOPASIM_AUX, found.size)))
		return err;
	else if (buffer == TOPASIM_AUX)
		size = (int64_t)consumer_drain_aux(event->consumer, UINT64_MAX, deliver, &delivery);
	else
		size = (int64_t)consumer_drain_records(event->consumer, deliver, &delivery);
	err = outcome(event->sim);
	return err ? err : size;
}
