/* The data ring's producer side. */
#include "driver/perf/internal.h"

#define LOST_BODY_SIZE 16

struct perf_origin perf_origin_here(struct perf_core *core, const struct perf_task *task)
{
	const struct perf_cpu *cpu = perf_this_cpu(core);
	struct perf_origin origin = { .cpu = cpu->index, .time = perf_now(core) };

	if (!task)
		task = cpu->task;
	if (task) {
		origin.pid = task->pid;
		origin.tid = task->tid;
	}
	return origin;
}

void perf_output_put(struct perf_output *out, const void *data, size_t size)
{
	const char *source = data;

	while (size) {
		size_t offset = out->position & (out->ring->size - 1);
		size_t in_page = offset & (HOST_PAGE_SIZE - 1);
		size_t piece = (size_t)min64(size, HOST_PAGE_SIZE - in_page);
		char *target = (char *)out->ring->pages[1 + (offset >> HOST_PAGE_SHIFT)] + in_page;

		if (source) {
			__builtin_memcpy(target, source, piece);
			source += piece;
		} else {
			__builtin_memset(target, 0, piece);
		}
		out->position += piece;
		size -= piece;
	}
}

void perf_output_u64(struct perf_output *out, uint64_t value)
{
	perf_output_put(out, &value, sizeof(value));
}

void perf_output_pair(struct perf_output *out, uint32_t first, uint32_t second)
{
	const uint32_t pair[] = { first, second };

	perf_output_put(out, pair, sizeof(pair));
}

void perf_output_aux(struct perf_output *out, const struct perf_aux_area *area, size_t end,
		     size_t size)
{
	while (size) {
		size_t page = (end - size) >> HOST_PAGE_SHIFT & (area->nr_pages - 1);
		size_t in_page = (end - size) & (HOST_PAGE_SIZE - 1);
		size_t piece = (size_t)min64(size, HOST_PAGE_SIZE - in_page);

		perf_output_put(out, (char *)area->pages[page] + in_page, piece);
		size -= piece;
	}
}

static uint64_t trailer_fields(const struct perf_event *event)
{
	if (!perf_event_has(event, ABI_ATTR_SAMPLE_ID_ALL))
		return 0;
	return event->attr.sample_type &
	       (ABI_SAMPLE_TID | ABI_SAMPLE_TIME | ABI_SAMPLE_ID | ABI_SAMPLE_STREAM_ID |
		ABI_SAMPLE_CPU | ABI_SAMPLE_IDENTIFIER);
}

static size_t record_size(const struct perf_event *event, size_t body, bool bare)
{
	return sizeof(struct abi_header) + body +
	       (bare ? 0 : 8 * count_bits(trailer_fields(event)));
}

static void put_header(struct perf_output *out, uint32_t type, uint16_t misc, size_t size)
{
	const struct abi_header header = { type, misc, (uint16_t)size };

	perf_output_put(out, &header, sizeof(header));
}

void perf_output_origin(struct perf_output *out, const struct perf_origin *origin, uint64_t fields)
{
	if (fields & ABI_SAMPLE_TID)
		perf_output_pair(out, origin->pid, origin->tid);
	if (fields & ABI_SAMPLE_TIME)
		perf_output_u64(out, origin->time);
	if (fields & ABI_SAMPLE_ID)
		perf_output_u64(out, perf_event_id(out->event));
	if (fields & ABI_SAMPLE_STREAM_ID)
		perf_output_u64(out, out->event->id);
	if (fields & ABI_SAMPLE_CPU)
		perf_output_pair(out, origin->cpu, 0);
	if (fields & ABI_SAMPLE_IDENTIFIER)
		perf_output_u64(out, perf_event_id(out->event));
}

static void put_trailer(struct perf_output *out)
{
	perf_output_origin(out, &out->record->origin, trailer_fields(out->event));
}

static bool ring_has_space(const struct perf_ring *ring, uintptr_t head, size_t size)
{
	uintptr_t tail = (uintptr_t)ring->control->data_tail;
	uintptr_t unread = ring->backward ? tail - head : head - tail;

	if (size >= ring->size || ring->paused)
		return false;
	/* A tail that makes no sense reads as a full ring. */
	return ring->overwrite || unread < ring->size - size;
}

static bool ring_reserve(struct perf_output *out, size_t size)
{
	struct perf_ring *ring = out->ring;
	uintptr_t head = __atomic_load_n(&ring->head, __ATOMIC_RELAXED);
	uintptr_t next;

	do {
		if (!ring_has_space(ring, head, size))
			return false;
		next = ring->backward ? head - size : head + size;
	} while (!__atomic_compare_exchange_n(&ring->head, &head, next, false, __ATOMIC_SEQ_CST,
					      __ATOMIC_RELAXED));
	out->position = ring->backward ? next : head;
	return true;
}

/* Only the outermost writer publishes, since the records inside its own are complete by then. */
static void ring_publish(struct perf_event *event, struct perf_ring *ring)
{
	uintptr_t head, written;

	if (ring->writers > 1) {
		ring->writers--;
		return;
	}
	do {
		ring->writers = 1;
		head = __atomic_load_n(&ring->head, __ATOMIC_SEQ_CST);
		/* The bytes, then the head; pairs with the reader's fence. */
		host_barrier(event->core->host);
		ring->control->data_head = head;
		__atomic_store_n(&ring->writers, 0, __ATOMIC_SEQ_CST);
	} while (head != __atomic_load_n(&ring->head, __ATOMIC_SEQ_CST));

	written = ring->backward ? -head : head;
	if (written - ring->mark > ring->watermark) {
		ring->mark = written - 1 - (written - 1 - ring->mark) % ring->watermark;
		perf_ring_wake_later(event, ring);
	}
}

static void put_lost(struct perf_output *out, uintptr_t lost)
{
	put_header(out, ABI_RECORD_LOST, 0, record_size(out->event, LOST_BODY_SIZE, false));
	perf_output_u64(out, perf_event_id(out->event));
	perf_output_u64(out, lost);
	put_trailer(out);
}

/*
 * For PERF_FORMAT_LOST. Samples, and the records that speak of them, are counted as periods.
 * A type that the core does not know is a sample in another format.
 */
static bool counts_as_lost(uint32_t type)
{
	if (type == ABI_RECORD_AUX_OUTPUT_HW_ID)
		return true;
	return type <= ABI_RECORD_SWITCH_CPU_WIDE && type != ABI_RECORD_SAMPLE &&
	       type != ABI_RECORD_LOST_SAMPLES && type != ABI_RECORD_THROTTLE &&
	       type != ABI_RECORD_UNTHROTTLE;
}

bool perf_output_begin(struct perf_output *out, struct perf_event *event,
		       const struct perf_record *record)
{
	struct perf_ring *ring = perf_event_opened(event)->ring;
	size_t size = record_size(event, record->size, record->bare);
	uintptr_t lost;

	if (!ring || !ring->size)
		return false;
	*out = (struct perf_output){ .event = event, .ring = ring, .record = record };

	ring->writers++;
	lost = __atomic_exchange_n(&ring->lost, 0, __ATOMIC_SEQ_CST);
	if (size > ABI_RECORD_SIZE_MAX ||
	    !ring_reserve(out, size + (lost ? record_size(event, LOST_BODY_SIZE, false) : 0))) {
		__atomic_fetch_add(&ring->lost, lost + 1, __ATOMIC_SEQ_CST);
		perf_event_opened(event)->lost_records += counts_as_lost(record->type);
		ring_publish(event, ring);
		return false;
	}
	if (lost)
		put_lost(out, lost);
	put_header(out, record->type, record->misc, size);
	return true;
}

uint64_t perf_event_lost_records(const struct perf_event *event)
{
	return event->lost_records;
}

uint64_t perf_event_pending_lost(const struct perf_event *event)
{
	return event->ring ? __atomic_load_n(&event->ring->lost, __ATOMIC_SEQ_CST) : 0;
}

void perf_output_end(struct perf_output *out)
{
	if (!out->record->bare)
		put_trailer(out);
	ring_publish(out->event, out->ring);
}

void perf_output_record(struct perf_event *event, uint32_t type, const void *body, size_t size)
{
	const struct perf_record record = {
		.type = type,
		.size = size,
		.origin = perf_origin_here(event->core, NULL),
	};
	struct perf_output out;

	if (!perf_output_begin(&out, event, &record))
		return;
	perf_output_put(&out, body, size);
	perf_output_end(&out);
}
