/* The AUX ring: its backing chunks, and the transactions through which a PMU fills it. */
#include "driver/perf/internal.h"

static uint64_t aux_size(const struct perf_aux *aux)
{
	return (uint64_t)aux->area.nr_pages << HOST_PAGE_SHIFT;
}

/* Adds one chunk of at most 2^@order pages, settling for less while the host refuses. */
static bool aux_add_chunk(struct host *host, struct perf_aux_allocator *allocator,
			  struct perf_aux_area *area, unsigned order)
{
	char *chunk;

	while (!(chunk = allocator ? allocator->alloc_chunk(allocator, order)
				   : host->ops->alloc_pages(host, order, HOST_PAGES_AUX))) {
		if (!order--)
			return false;
	}
	for (size_t page = 0; page < (size_t)1 << order; page++) {
		area->pages[area->nr_pages] = chunk + page * HOST_PAGE_SIZE;
		area->orders[area->nr_pages++] = (uint8_t)order;
	}
	return true;
}

static bool aux_fill(struct host *host, struct perf_aux_allocator *allocator,
		     struct perf_aux_area *area, size_t nr_pages, uint64_t chunk_size)
{
	unsigned order = 0;

	area->pages = host_alloc(host, nr_pages * sizeof(*area->pages));
	area->orders = host_alloc(host, nr_pages);
	if (!area->pages || !area->orders)
		return false;

	while (order < HOST_MAX_ORDER && HOST_PAGE_SIZE << order < chunk_size)
		order++;
	while (area->nr_pages < nr_pages) {
		while (order && (size_t)1 << order > nr_pages - area->nr_pages)
			order--;
		if (!aux_add_chunk(host, allocator, area, order))
			return false;
	}
	return true;
}

static bool aux_suits_pmu(const struct perf_aux *aux)
{
	const struct perf_aux_area *area = &aux->area;

	if (!area->overwrite || !(aux->pmu->flags & PERF_PMU_AUX_NO_SG) ||
	    (size_t)1 << area->orders[0] == area->nr_pages)
		return true;
	aux->pmu->host->ops->log(aux->pmu->host,
				 "perf: this PMU needs a snapshot ring in one contiguous chunk");
	return false;
}

int perf_aux_alloc(struct perf_aux *aux, struct perf_event *event, size_t nr_pages, bool overwrite,
		   struct perf_aux_allocator *allocator)
{
	struct host *host = event->core->host;
	uint64_t size = (uint64_t)nr_pages << HOST_PAGE_SHIFT;

	aux->pmu = event->pmu;
	aux->area.overwrite = overwrite;
	aux->watermark = event->attr.aux_watermark ? event->attr.aux_watermark : size / 2;

	/* Hardware interrupts only between chunks, so they should be no larger than need be. */
	if (aux_fill(host, allocator, &aux->area, nr_pages, overwrite ? size : aux->watermark) &&
	    aux_suits_pmu(aux))
		aux->buffer = aux->pmu->ops->setup_aux(event, &aux->area);
	if (aux->buffer)
		return 0;
	perf_aux_free(host, aux);
	return -ENOMEM;
}

void perf_aux_free(struct host *host, struct perf_aux *aux)
{
	struct perf_aux_area *area = &aux->area;

	if (aux->buffer)
		aux->pmu->ops->free_aux(aux->buffer);
	for (size_t page = 0; page < area->nr_pages; page += (size_t)1 << area->orders[page])
		host->ops->free_pages(host, area->pages[page], area->orders[page]);
	host_free(host, area->pages);
	host_free(host, area->orders);
	*aux = (struct perf_aux){ 0 };
}

static void aux_publish_head(struct perf_aux_handle *handle, uint64_t head)
{
	struct perf_core *core = handle->event->core;
	struct perf_aux *aux = &handle->ring->aux;

	aux->head = head;
	host_barrier(core->host); /* the bytes, then the head; pairs with the reader's fence */
	handle->ring->control->aux_head = head;

	if (!aux->area.overwrite && head - aux->mark >= aux->watermark) {
		aux->mark = divide64(head, aux->watermark) * aux->watermark;
		perf_ring_wake_later(handle->event, handle->ring);
	}
}

static void aux_close(struct perf_aux_handle *handle)
{
	if (handle->flags & ABI_AUX_FLAG_TRUNCATED) {
		perf_event_disable_later(handle->event);
		perf_ring_wake_later(handle->event, handle->ring);
	}
	handle->ring->aux.open = false;
	handle->event = NULL;
}

void *perf_aux_output_begin(struct perf_aux_handle *handle, struct perf_event *event)
{
	HOST_FRAME(event->core->host);
	struct host *host = event->core->host;
	struct perf_ring *ring = perf_event_opened(event)->ring;
	struct perf_aux *aux;
	uint64_t unread;

	if (!ring || event->pending_disable)
		return NULL;
	aux = &ring->aux;
	if (!aux->lease.mappings || aux->pmu != event->pmu || aux->open)
		return NULL;

	aux->open = true;
	*handle = (struct perf_aux_handle){ .event = event, .ring = ring, .head = aux->head };

	/* A tail that makes no sense reads as a full ring. */
	unread = aux->head - ring->control->aux_tail;
	if (!aux->area.overwrite && unread < aux_size(aux)) {
		handle->room = aux_size(aux) - unread;
		handle->wakeup = aux->mark + aux->watermark;
	}
	if (host->ops->transaction)
		host->ops->transaction(host, handle->head, handle->room, handle->wakeup);
	if (aux->area.overwrite || handle->room)
		return aux->buffer;

	/* Trace is lost from here on. One record says so, however often the event is retried. */
	handle->flags = ABI_AUX_FLAG_TRUNCATED;
	if (aux->gap_flagged)
		aux_close(handle);
	else
		perf_aux_output_end(handle, 0);
	return NULL;
}

void perf_aux_output_end(struct perf_aux_handle *handle, uint64_t size)
{
	HOST_FRAME(handle->event->core->host);
	struct perf_aux *aux = &handle->ring->aux;
	uint64_t flags = handle->flags & ~ABI_AUX_FLAG_OVERWRITE;
	bool overwrite = aux->area.overwrite;
	const uint64_t body[] = {
		overwrite ? handle->head : aux->head,
		size,
		overwrite ? flags | ABI_AUX_FLAG_OVERWRITE : flags,
	};

	/* The head goes first, so that a reader who sees the record finds its bytes. */
	aux_publish_head(handle, overwrite ? handle->head : aux->head + size);
	if (size || flags) {
		perf_output_record(handle->event, ABI_RECORD_AUX, body, sizeof(body));
		aux->gap_flagged = flags & ABI_AUX_FLAG_TRUNCATED;
	}
	aux_close(handle);
}

int perf_aux_output_skip(struct perf_aux_handle *handle, uint64_t size)
{
	const struct perf_aux *aux = &handle->ring->aux;

	if (size > handle->room)
		return -ENOSPC;
	aux_publish_head(handle, aux->head + size);
	handle->head = aux->head;
	handle->room -= size;
	handle->wakeup = aux->mark + aux->watermark;
	return 0;
}
