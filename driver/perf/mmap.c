/* Mapping and unmapping rings, and choosing the ring that an event writes to. */
#include "driver/perf/internal.h"

#define MAPPING_PAGES_MAX (1u << 19) /* 2 GiB, besides a control page */

static int account_check(struct host *host, const struct perf_account *account, uint64_t pages)
{
	if (!account->privileged && account->locked + pages > account->allowed)
		return host_refuse(host, -EPERM, "perf: the locked-memory allowance is used up");
	if (pages > MAPPING_PAGES_MAX + 1)
		return host_refuse(host, -ENOMEM, "perf: a ring holds at most 2 GiB");
	return 0;
}

static void lease_begin(struct perf_lease *lease, struct perf_account *account, size_t pages)
{
	lease->account = account;
	account->locked += pages;
}

/* The events that write trace to @ring stop, and start again if they still can. */
static void ring_restart_writers(struct perf_ring *ring)
{
	list_for_each(struct perf_event, event, &ring->events, ring_link) {
		if (event->pmu->ops->setup_aux)
			perf_family_for_each(event, perf_event_restart, NULL);
	}
}

static void attach_ring(struct perf_event *event, struct perf_ring *ring)
{
	list_remove(&event->ring_link);
	event->ring = ring;
	if (ring)
		list_append(&ring->events, &event->ring_link);
}

static void ring_free(struct host *host, struct perf_ring *ring)
{
	for (size_t page = 0; page < ring->nr_pages; page++)
		host->ops->free_pages(host, ring->pages[page], 0);
	host_free(host, ring->pages);
	host_free(host, ring);
}

static struct perf_ring *ring_alloc(struct host *host, size_t nr_pages)
{
	struct perf_ring *ring = host_alloc(host, sizeof(*ring));

	if (!ring)
		return NULL;
	ring->pages = host_alloc(host, nr_pages * sizeof(*ring->pages));
	while (ring->pages && ring->nr_pages < nr_pages) {
		void *page = host->ops->alloc_pages(host, 0, HOST_PAGES_RING);

		if (!page)
			break;
		ring->pages[ring->nr_pages++] = page;
	}
	if (ring->pages && ring->nr_pages == nr_pages)
		return ring;
	ring_free(host, ring);
	return NULL;
}

static void control_page_init(struct abi_control_page *page, uint64_t data_size)
{
	page->size = offsetof(struct abi_control_page, reserved);
	page->data_offset = HOST_PAGE_SIZE;
	page->data_size = data_size;
}

/* RDPMC is not offered, so index stays 0, and offset is the whole count. */
void perf_event_update_page(struct perf_event *event)
{
	const struct perf_core *core = event->core;
	volatile struct abi_control_page *page = event->ring ? event->ring->control : NULL;
	const struct perf_cpu *cpu = perf_this_cpu(event->core);
	bool own_clock = perf_event_has(event, ABI_ATTR_USE_CLOCKID);
	struct perf_totals totals = event->exited_copies;

	if (!page)
		return;
	if (!event->context || !event->context->cpu || event->context->cpu == cpu)
		perf_event_update_times(event);
	perf_totals_add(&totals, &event->total);
	page->lock++;
	__atomic_thread_fence(__ATOMIC_RELEASE); /* pairs with the reader's loop on the lock */
	page->offset = (int64_t)totals.count;
	page->time_enabled = totals.enabled;
	page->time_running = totals.running;
	page->capabilities = ABI_CAP_BIT0_IS_DEPRECATED | ABI_CAP_USER_TIME |
			     (own_clock ? 0 : ABI_CAP_USER_TIME_ZERO);
	page->pmc_width = core->counter_width;
	page->time_shift = core->clock.shift;
	page->time_mult = core->clock.mult;
	page->time_offset = core->clock.zero - perf_cpu_time(cpu);
	page->time_zero = own_clock ? 0 : core->clock.zero;
	__atomic_thread_fence(__ATOMIC_RELEASE);
	page->lock++;
}

static int ring_create(struct perf_event *event, const struct perf_mmap_request *request,
		       uint64_t nr_pages)
{
	struct perf_core *core = event->core;
	struct perf_ring *ring;
	int err = account_check(core->host, request->account, nr_pages);

	if (err)
		return err;
	ring = ring_alloc(core->host, (size_t)nr_pages);
	if (!ring)
		return -ENOMEM;

	ring->size = (ring->nr_pages - 1) * HOST_PAGE_SIZE;
	ring->overwrite = !request->writable;
	ring->backward = perf_event_has(event, ABI_ATTR_WRITE_BACKWARD);
	ring->watermark = ring->size / 2;
	if (perf_event_has(event, ABI_ATTR_WATERMARK) && event->attr.wakeup_events)
		ring->watermark = (uintptr_t)min64(event->attr.wakeup_events, ring->size);
	control_page_init(ring->pages[0], ring->size);
	ring->control = ring->pages[0];

	lease_begin(&ring->lease, request->account, ring->nr_pages);
	list_init(&ring->events);
	list_append(&core->rings, &ring->link);
	attach_ring(event, ring);
	perf_event_update_page(event);
	return 0;
}

static int map_data(struct perf_event *event, const struct perf_mmap_request *request,
		    uint64_t nr_pages)
{
	struct host *host = event->core->host;

	if (nr_pages != 1 && !power_of_two(nr_pages - 1))
		return host_refuse(host, -EINVAL, "perf: the data ring must be 0 or 2^n pages");
	if (!event->ring)
		return ring_create(event, request, nr_pages);
	if (event->ring->nr_pages != nr_pages)
		return host_refuse(host, -EINVAL, "perf: the ring is mapped with another size");
	return 0;
}

static const char *aux_request_fault(const struct perf_ring *ring,
				     const struct perf_mmap_request *request, uint64_t nr_pages)
{
	if (!ring)
		return "perf: map the control page before the AUX area";
	if (request->offset != ring->control->aux_offset ||
	    request->length != ring->control->aux_size)
		return "perf: the mapping differs from aux_offset and aux_size";
	if (request->offset >> HOST_PAGE_SHIFT < ring->nr_pages)
		return "perf: aux_offset lies inside the data ring";
	if (!power_of_two(nr_pages))
		return "perf: the AUX area must be 2^n pages";
	if (ring->aux.buffer &&
	    (ring->aux.offset != request->offset || ring->aux.area.nr_pages != nr_pages))
		return "perf: the AUX area is mapped with another offset or size";
	return NULL;
}

static int map_aux(struct perf_event *event, const struct perf_mmap_request *request,
		   struct perf_aux_allocator *allocator, uint64_t nr_pages)
{
	struct host *host = event->core->host;
	struct perf_ring *ring = event->ring;
	const char *fault = aux_request_fault(ring, request, nr_pages);
	int err;

	if (fault)
		return host_refuse(host, -EINVAL, fault);
	if (ring->aux.buffer) {
		ring->aux.lease.mappings++;
		return 0;
	}

	err = account_check(host, request->account, nr_pages);
	if (err)
		return err;
	if (!event->pmu->ops->setup_aux)
		return host_refuse(host, -EOPNOTSUPP, "perf: this PMU has no AUX output");
	err = perf_aux_alloc(&ring->aux, event, (size_t)nr_pages, !request->writable, allocator);
	if (err)
		return err;

	lease_begin(&ring->aux.lease, request->account, (size_t)nr_pages);
	ring->aux.lease.mappings = 1;
	ring->aux.offset = request->offset;
	/* An earlier area may have left its positions behind. */
	ring->control->aux_head = 0;
	ring->control->aux_tail = 0;
	ring_restart_writers(ring);
	return 0;
}

int perf_event_mmap_from(struct perf_event *event, const struct perf_mmap_request *request,
			 struct perf_aux_allocator *allocator, struct perf_mmap *map)
{
	HOST_FRAME_NAMED(event->core->host, "perf_event_mmap");
	struct host *host = event->core->host;
	uint64_t nr_pages = request->length >> HOST_PAGE_SHIFT;
	bool aux = request->offset != 0;
	int err;

	if (!request->shared)
		return host_refuse(host, -EINVAL, "perf: a ring must be mapped shared");
	if (event->cpu < 0 && perf_event_has(event->leader, ABI_ATTR_INHERIT))
		return host_refuse(host, -EINVAL, "perf: an inherited event needs a ring per CPU");
	if (!nr_pages || (request->offset | request->length) & (HOST_PAGE_SIZE - 1))
		return host_refuse(host, -EINVAL, "perf: a mapping must be whole pages");

	err = aux ? map_aux(event, request, allocator, nr_pages)
		  : map_data(event, request, nr_pages);
	if (err)
		return err;

	/* An AUX mapping keeps the ring alive too, since its positions are in the control page. */
	event->ring->lease.mappings++;
	event->mappings++;
	*map = (struct perf_mmap){
		.pages = aux ? event->ring->aux.area.pages : event->ring->pages,
		.nr_pages = (size_t)nr_pages,
		.aux = aux,
	};
	return 0;
}

int perf_event_mmap(struct perf_event *event, const struct perf_mmap_request *request,
		    struct perf_mmap *map)
{
	return perf_event_mmap_from(event, request, NULL, map);
}

void perf_event_munmap(struct perf_event *event, const struct perf_mmap *map)
{
	HOST_FRAME(event->core->host);
	struct host *host = event->core->host;
	struct perf_ring *ring = event->ring;

	event->mappings--;
	if (map->aux && !--ring->aux.lease.mappings) {
		/* With no mapping no transaction opens, so the writers stay stopped. */
		ring_restart_writers(ring);
		ring->aux.lease.account->locked -= ring->aux.area.nr_pages;
		perf_aux_free(host, &ring->aux);
	}
	if (--ring->lease.mappings) {
		/* Another event keeps the ring mapped, but this one has let go of it. */
		if (!event->mappings)
			perf_event_set_output(event, NULL);
		return;
	}

	list_for_each_safe(struct perf_event, writer, &ring->events, ring_link)
		attach_ring(writer, NULL);
	list_remove(&ring->link);
	ring->lease.account->locked -= ring->nr_pages;
	ring_free(host, ring);
}

/* A ring takes one CPU's writers at a time, all going the same way. */
static const char *redirection_fault(const struct perf_event *event,
				     const struct perf_event *target)
{
	if (target == event || !target->ring)
		return "perf: output needs another event that has a ring";
	if (target->cpu != event->cpu || (event->cpu < 0 && target->context != event->context))
		return "perf: events that share a ring must share a CPU or a task";
	if ((event->attr.flags ^ target->attr.flags) & ABI_ATTR_WRITE_BACKWARD)
		return "perf: events that share a ring must agree on write_backward";
	if (event->pmu->ops->setup_aux && target->pmu->ops->setup_aux && event->pmu != target->pmu)
		return "perf: two PMUs cannot share an AUX area";
	return NULL;
}

static void redirect(struct perf_event *event, void *ring)
{
	attach_ring(event, ring);
}

int perf_event_set_output(struct perf_event *event, struct perf_event *target)
{
	struct host *host = event->core->host;
	const char *fault = target ? redirection_fault(event, target) : NULL;

	if (fault)
		return host_refuse(host, -EINVAL, fault);
	if (event->mappings)
		return host_refuse(host, -EINVAL, "perf: the event's own ring is mapped");

	/* A running copy finishes its transaction in the old ring, which its handle remembers. */
	perf_event_change(event, redirect, target ? target->ring : NULL);
	list_for_each(struct perf_event, copy, &event->copies, family_link)
		perf_event_restart(copy, NULL);
	return 0;
}
