/* The consumer's mappings, and its control page. */
#include <errno.h>
#include <string.h>

#include "sim/check/perf/foreign.h"
#include "sim/tools/exec/internal.h"

static struct memory *memory_of(const struct served_event *event)
{
	return os_machine(event->server->os)->memory;
}

/* Everything from the lock to the size, with the lock odd meanwhile. */
static void show_totals(struct served_event *event)
{
	const size_t first = offsetof(struct perf_event_mmap_page, index);
	const struct perf_event_mmap_page *control = event->data.address;

	if (control->lock == event->shown_lock)
		return;
	event->shown_lock = control->lock;
	__atomic_store_n(&event->mirror->lock, control->lock - 1, __ATOMIC_SEQ_CST);
	memcpy((char *)event->mirror + first, (const char *)control + first,
	       offsetof(struct perf_event_mmap_page, size) - first);
	__atomic_store_n(&event->mirror->lock, control->lock, __ATOMIC_RELEASE);
}

/* As on Linux, a head that the consumer has overwritten stays so until there is news. */
void ring_show_heads(struct served_event *event)
{
	const struct perf_event_mmap_page *control = event->data.address;

	if (!control)
		return;
	show_totals(event);
	if (control->aux_head == event->shown.aux && control->data_head == event->shown.data)
		return;
	event->shown = (struct positions){ control->data_head, control->aux_head };
	/* In this order, so that a reader who sees an AUX record finds its bytes. */
	__atomic_store_n(&event->mirror->aux_head, event->shown.aux, __ATOMIC_RELEASE);
	__atomic_store_n(&event->mirror->data_head, event->shown.data, __ATOMIC_RELEASE);
}

static bool release_trace(struct served_event *event, uint64_t tail)
{
	if (!event->aux.address || !event->aux.writable)
		return true;
	if (!ring_released(perf_file_ledger(event->file), tail))
		return false;
	stream_extend(event, tail);
	return true;
}

void ring_take_tails(struct served_event *event)
{
	struct perf_event_mmap_page *control = event->data.address;
	uint64_t data, aux;

	if (!control)
		return;
	data = __atomic_load_n(&event->mirror->data_tail, __ATOMIC_ACQUIRE);
	aux = __atomic_load_n(&event->mirror->aux_tail, __ATOMIC_ACQUIRE);
	if (data != event->taken.data)
		control->data_tail = event->taken.data = data;
	if (aux != event->taken.aux && release_trace(event, aux)) {
		control->aux_tail = event->taken.aux = aux;
		event->hold.inattentive = false;
	}
}

static struct map_request request_for(const struct consumer_ring *ring)
{
	return (struct map_request){ ring->offset, ring->length, ring->writable, { 0 } };
}

/* Another event that has the same ring mapped, or with @aux its AUX area; NULL if none has. */
static struct served_event *find_sharer(const struct served_event *event, bool aux)
{
	const void *control = perf_file_page(event->file, false, 0);

	for (size_t i = 0; event->server->redirects && i < event->server->mappings.count; i++) {
		struct served_event *other = mapping_at(event->server, i)->event;

		if (other != event && (!aux || other->aux.address) &&
		    perf_file_page(other->file, false, 0) == control)
			return other;
	}
	return NULL;
}

static int map_data(struct served_event *event, uint32_t pid, struct consumer_ring ring)
{
	int err = sys_perf_mmap(event->file, request_for(&ring), &ring.address);
	const struct served_event *sharer = err ? NULL : find_sharer(event, false);
	struct perf_event_mmap_page *mirror;

	if (err)
		return err;
	mirror = sharer ? sharer->mirror : memory_alloc(memory_of(event), 0);
	if (!mirror) {
		sys_perf_munmap(event->file, ring.address);
		return -ENOMEM;
	}
	event->data = ring;
	event->mirror = sharer ? mirror : memcpy(mirror, ring.address, sizeof(*mirror));
	event->shown = (struct positions){ mirror->data_head, mirror->aux_head };
	event->taken = (struct positions){ mirror->data_tail, mirror->aux_tail };
	event->mapper = pid;
	event_review_lockstep(event);
	if (is_counter(&event->attr) && !event->attr.sample_period)
		server_limit(event->server,
			     "RDPMC is not offered, so cap_user_rdpmc and index stay 0");
	return 0;
}

static int map_aux(struct served_event *event, uint32_t pid, struct consumer_ring ring)
{
	struct perf_event_mmap_page *control = event->data.address;
	int err;

	if (!control || !event->mirror)
		return -EINVAL;
	control->aux_offset = event->mirror->aux_offset;
	control->aux_size = event->mirror->aux_size;
	err = sys_perf_mmap(event->file, request_for(&ring), &ring.address);
	if (err)
		return err;
	event->aux = ring;
	event->mirror->aux_tail = event->taken.aux = 0;
	if (ring.writable)
		stream_begin(event, pid);
	return 0;
}

int ring_map(struct served_event *event, uint32_t pid, uint64_t address,
	     const struct consumer_ring *wanted)
{
	struct server *server = event->server;
	struct ring_mapping mapping = { event, wanted->offset ? &event->aux : &event->data, pid,
					address };
	struct served_event *sharer =
		wanted->offset && event->mirror ? find_sharer(event, true) : NULL;
	int err;

	if (!deque_reserve(&server->mappings, 1))
		return -ENOMEM;
	if (sharer)
		mapping = (struct ring_mapping){ sharer, &sharer->aux, pid, address };
	if (!mapping.ring->address)
		err = (wanted->offset ? map_aux : map_data)(event, pid, *wanted);
	else
		err = mapping.ring->offset == wanted->offset &&
				      mapping.ring->length == wanted->length
			      ? 0
			      : -EINVAL;
	if (err == -ENOMEM)
		server_notice(server, "mmap() of a ring fails: %s", os_refusal(server->os, err));
	if (err)
		return err;
	mapping.ring->mappings++;
	deque_append(&server->mappings, &mapping, 1);
	return 0;
}

/* The control page stays as long as the AUX area, whose positions it holds. */
static void unmap(struct server *server, size_t index)
{
	struct served_event *event = mapping_at(server, index)->event;
	struct consumer_ring *ring = mapping_at(server, index)->ring;

	*mapping_at(server, index) = *mapping_at(server, server->mappings.count - 1);
	server->mappings.count--;
	ring_take_tails(event);
	ring->mappings--;
	if (event->aux.mappings)
		return;
	if (event->aux.address)
		sys_perf_munmap(event->file, event->aux.address);
	event->aux.address = NULL;
	event->stream = NULL;
	event->hold = (struct hold){ 0 };
	if (event->data.mappings)
		return;
	if (!find_sharer(event, false))
		memory_free(memory_of(event), event->mirror, 0);
	sys_perf_munmap(event->file, event->data.address);
	event->data.address = event->mirror = NULL;
	event_review_lockstep(event);
	/* Those that wrote to the ring now hang up. */
	if (!perf_file_has_ring(event->file))
		event_stir(event);
	for (struct served_event *other = server->events; server->redirects && other;
	     other = other->next)
		if (!perf_file_has_ring(other->file))
			event_stir(other);
	event_release(event);
}

void rings_unmap(struct server *server, uint32_t pid, uint64_t address, uint64_t length)
{
	for (size_t i = server->mappings.count; i--;) {
		const struct ring_mapping *mapping = mapping_at(server, i);

		if (mapping->pid == pid && mapping->address >= address &&
		    mapping->address - address + mapping->ring->length <= length)
			unmap(server, i);
	}
}

void rings_unmap_all(struct server *server)
{
	while (server->mappings.count)
		unmap(server, server->mappings.count - 1);
}

/* As on Linux, only the control page can be written. */
static struct extent page_extent(const struct ring_mapping *mapping, size_t page)
{
	const struct served_event *event = mapping->event;
	bool aux = mapping->ring == &event->aux, control = !aux && !page;

	return (struct extent){
		memory_offset(memory_of(event),
			      control ? event->mirror : perf_file_page(event->file, aux, page)),
		PAGE_BYTES,
		control && event->data.writable,
	};
}

static size_t list_extents(const struct ring_mapping *mapping, size_t page, struct extent *extents,
			   size_t capacity)
{
	size_t count = 1;

	extents[0] = page_extent(mapping, page);
	while (++page < mapping->ring->length / PAGE_BYTES) {
		struct extent next = page_extent(mapping, page), *last = &extents[count - 1];

		if (next.offset == last->offset + last->length && !last->writable)
			last->length += next.length;
		else if (count < capacity)
			extents[count++] = next;
		else
			break;
	}
	return count;
}

size_t ring_extents(const struct server *server, uint32_t pid, uint64_t address,
		    struct extent *extents, size_t capacity)
{
	for (size_t i = server->mappings.count; i--;) {
		const struct ring_mapping *mapping = mapping_at(server, i);
		uint64_t into = address - mapping->address;

		if (mapping->pid == pid && into < mapping->ring->length)
			return list_extents(mapping, into / PAGE_BYTES, extents, capacity);
	}
	return 0;
}
