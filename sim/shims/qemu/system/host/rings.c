/*
 * Puts Linux's AUX rings under the checker. The kernel is not changed: the emulator reports when a
 * few of its functions are entered, and BTF gives the way from their arguments to a control page.
 */
#include <stdlib.h>

#include "sim/check/perf/aux.h"
#include "sim/check/perf/foreign.h"
#include "sim/hw/msr.h"
#include "sim/shims/qemu/system/host/btf.h"
#include "sim/shims/qemu/system/host/host.h"

#define REGISTER_RDI 7
#define MAX_PAGES    (UINT64_C(1) << 24)

/* Each is called from another file or through a pointer, so the compiler leaves it a function. */
static const char *const probe_names[KERNEL_PROBES] = {
	[PROBE_BEGIN] = "perf_aux_output_begin", /* (handle, event) */
	[PROBE_PUT] = "ring_buffer_put",	 /* (buffer), last in each transaction */
	[PROBE_FREE] = "pt_buffer_free_aux",	 /* (aux_priv), before the pages go */
	[PROBE_WAKE] = "perf_pending_irq",	 /* (&event->pending_irq) */
};

enum {
	HANDLE_EVENT,
	HANDLE_BUFFER,
	HANDLE_HEAD,
	HANDLE_SIZE,
	HANDLE_WAKEUP,
	PERF_EVENT_PARENT,
	PERF_EVENT_BUFFER,
	PERF_EVENT_IRQ_WORK,
	PERF_EVENT_WAKES,
	DATA_PAGE_COUNT,
	DATA_PAGES,
	DATA_HEAD,
	DATA_WRITERS,
	DATA_PAUSED,
	DATA_LOST,
	CONTROL_PAGE,
	AUX_PAGE_COUNT,
	AUX_PAGES,
	AUX_HEAD,
	AUX_OVERWRITE,
	AUX_WRITERS,
	AUX_PRIVATE,
	AUX_MAPPINGS,
	AUX_FREE,
	MEMBERS,
};

static struct member members[MEMBERS] = {
	[HANDLE_EVENT] = { "perf_output_handle", "event", 0, 0 },
	[HANDLE_BUFFER] = { "perf_output_handle", "rb", 0, 0 },
	[HANDLE_HEAD] = { "perf_output_handle", "head", 0, 0 },
	[HANDLE_SIZE] = { "perf_output_handle", "size", 0, 0 },
	[HANDLE_WAKEUP] = { "perf_output_handle", "wakeup", 0, 0 },
	[PERF_EVENT_PARENT] = { "perf_event", "parent", 0, 0 },
	[PERF_EVENT_BUFFER] = { "perf_event", "rb", 0, 0 },
	[PERF_EVENT_IRQ_WORK] = { "perf_event", "pending_irq", 0, 0 },
	[PERF_EVENT_WAKES] = { "perf_event", "pending_wakeup", 0, 0 },
	[DATA_PAGE_COUNT] = { "perf_buffer", "nr_pages", 0, 0 },
	[DATA_PAGES] = { "perf_buffer", "data_pages", 0, 0 },
	[DATA_HEAD] = { "perf_buffer", "head", 0, 0 },
	[DATA_WRITERS] = { "perf_buffer", "nest", 0, 0 },
	[DATA_PAUSED] = { "perf_buffer", "paused", 0, 0 },
	[DATA_LOST] = { "perf_buffer", "lost", 0, 0 },
	[CONTROL_PAGE] = { "perf_buffer", "user_page", 0, 0 },
	[AUX_PAGE_COUNT] = { "perf_buffer", "aux_nr_pages", 0, 0 },
	[AUX_PAGES] = { "perf_buffer", "aux_pages", 0, 0 },
	[AUX_HEAD] = { "perf_buffer", "aux_head", 0, 0 },
	[AUX_OVERWRITE] = { "perf_buffer", "aux_overwrite", 0, 0 },
	[AUX_WRITERS] = { "perf_buffer", "aux_nest", 0, 0 },
	[AUX_PRIVATE] = { "perf_buffer", "aux_priv", 0, 0 },
	[AUX_MAPPINGS] = { "perf_buffer", "aux_mmap_count", 0, 0 },
	[AUX_FREE] = { "perf_buffer", "free_aux", 0, 0 },
};

#define field(which, address) member_read(&members[which], address)

struct kernel_ring {
	struct kernel_ring *next;
	uint64_t buffer, private; /* the kernel's addresses */
	struct aux_check *check;
	const struct perf_event_mmap_page *control;
	void **pages; /* the control page, then the data ring's */
	bool snapshot;
	uint64_t tail; /* as last taken */
};

struct tracer {
	uint64_t handle;	  /* of the CPU's last transaction */
	struct kernel_ring *ring; /* while TraceEn is set for one */
	uint64_t pmis_at_enable;
};

static struct {
	struct observer observer;
	bool was_tried, is_usable;
	struct error why_not;
	struct kernel_ring *all;
	struct tracer tracers[MAX_CPUS];
} rings;

/* Reading a ring */

static void take_tail(struct kernel_ring *ring)
{
	if (ring->snapshot || ring->tail == ring->control->aux_tail)
		return;
	ring->tail = ring->control->aux_tail;
	ring_released(aux_check_ring(ring->check), ring->tail);
}

/* Another CPU, or the code that an NMI has interrupted, may be half-way through publishing. */
static void inspect(struct kernel_ring *ring)
{
	bool is_open = field(AUX_WRITERS, ring->buffer);

	take_tail(ring);
	if (field(DATA_WRITERS, ring->buffer) ||
	    field(DATA_HEAD, ring->buffer) != ring->control->data_head ||
	    is_open != ring_is_tracing(aux_check_ring(ring->check)))
		return;
	aux_check_set_paused(ring->check,
			     field(DATA_PAUSED, ring->buffer) || field(DATA_LOST, ring->buffer));
	aux_check_inspect(ring->check, is_open ? RING_ANYWHERE : RING_NOWHERE);
	device_note_ring(&host.running->device, ring->control->aux_head, ring->control->aux_tail);
}

/* Finding a ring */

static struct kernel_ring *ring_of(uint64_t buffer)
{
	struct kernel_ring *ring = rings.all;

	while (ring && ring->buffer != buffer)
		ring = ring->next;
	return ring;
}

/* The physical address of the page that the kernel's pointer at @slot leads to. */
static uint64_t page_at(uint64_t slot)
{
	uint64_t linear, physical;

	if (!guest_read_kernel(slot, &linear, sizeof(linear)) ||
	    !guest_translate(host.link->state.kernel_cr3, linear, &physical) ||
	    !guest_physical(physical))
		refuse_run("a perf ring of this kernel is not laid out as its BTF says");
	return physical;
}

static struct kernel_ring *add_ring(uint64_t buffer)
{
	size_t data_count = min_u64(field(DATA_PAGE_COUNT, buffer), MAX_PAGES);
	size_t aux_count = min_u64(field(AUX_PAGE_COUNT, buffer), MAX_PAGES);
	uint64_t *aux_pages = calloc(aux_count, sizeof(*aux_pages));
	void **pages = calloc(1 + data_count, sizeof(*pages));
	struct kernel_ring *ring = malloc(sizeof(*ring));

	if (!aux_pages || !pages || !ring)
		refuse_run("out of memory");
	pages[0] = guest_physical(page_at(buffer + members[CONTROL_PAGE].offset));
	for (size_t i = 0; i < data_count; i++)
		pages[1 + i] = guest_physical(page_at(buffer + members[DATA_PAGES].offset + 8 * i));
	for (size_t i = 0; i < aux_count; i++)
		aux_pages[i] = page_at(field(AUX_PAGES, buffer) + 8 * i);
	*ring = (struct kernel_ring){ .next = rings.all,
				      .buffer = buffer,
				      .private = field(AUX_PRIVATE, buffer),
				      .control = pages[0],
				      .pages = pages,
				      .snapshot = field(AUX_OVERWRITE, buffer) };
	ring->tail = min_u64(ring->control->aux_tail, field(AUX_HEAD, buffer));
	ring->check = aux_check_create(host.checker,
				       (struct ring_layout){ .pages = aux_pages,
							     .page_count = aux_count,
							     .snapshot = ring->snapshot,
							     .start = field(AUX_HEAD, buffer) },
				       pages, 1 + data_count);
	free(aux_pages);
	if (!ring->check)
		refuse_run("out of memory");
	return rings.all = ring;
}

static void remove_ring(struct kernel_ring **link)
{
	struct kernel_ring *ring = *link;

	inspect(ring);
	ring_decode_unread(aux_check_ring(ring->check));
	aux_check_destroy(ring->check);
	for (unsigned i = 0; i < host.sim.device_count; i++)
		if (rings.tracers[i].ring == ring)
			rings.tracers[i].ring = NULL;
	*link = ring->next;
	free(ring->pages);
	free(ring);
}

static bool is_usable(void)
{
	if (rings.was_tried)
		return rings.is_usable;
	rings.was_tried = true;
	for (unsigned i = 0; i < KERNEL_PROBES; i++)
		if (!host.link->state.probes[i])
			return error_set(&rings.why_not, false,
					 "the kernel has no symbol %s (CONFIG_KALLSYMS)",
					 probe_names[i]);
	return rings.is_usable = members_find(members, MEMBERS, &rings.why_not);
}

/* The device's events. These come before the checker hears of them. */

static void on_msr(void *context, const struct device *device, const struct sim_event *event)
{
	const struct msr_access *access = event->access;
	struct tracer *tracer = &rings.tracers[device->index];
	struct kernel_ring *ring;
	uint64_t buffer;

	(void)context;
	/* With no transaction open, it is not perf that traces, and the tables tell the rest. */
	if (access->msr != MSR_RTIT_CTL || !access->write || access->fault || tracer->ring ||
	    !device->tracing || !is_usable() || !field(HANDLE_EVENT, tracer->handle))
		return;
	buffer = field(HANDLE_BUFFER, tracer->handle);
	ring = ring_of(buffer);
	tracer->ring = ring ? ring : add_ring(buffer);
	tracer->pmis_at_enable = device->pmis_raised;
	take_tail(tracer->ring);
	aux_check_enabled(tracer->ring->check);
	/* The kernel offers one byte less than is free. */
	notify(device, TRANSACTION,
	       .values = { field(HANDLE_HEAD, tracer->handle),
			   tracer->ring->snapshot ? 0 : field(HANDLE_SIZE, tracer->handle) + 1,
			   field(HANDLE_WAKEUP, tracer->handle) });
}

static void on_msr_done(void *context, const struct device *device, const struct sim_event *event)
{
	struct tracer *tracer = &rings.tracers[device->index];

	(void)context, (void)event;
	if (!device->tracing)
		tracer->ring = NULL;
	else if (tracer->ring && !ring_is_tracing(aux_check_ring(tracer->ring->check)))
		checker_report(
			host.checker, device->index, RULE_RING_ORDER,
			"the driver has pointed output at memory that is not in the event's ring");
}

/* The reader may release bytes while the hardware runs. */
static void on_write(void *context, const struct device *device, const struct sim_event *event)
{
	(void)context, (void)event;
	if (rings.tracers[device->index].ring)
		take_tail(rings.tracers[device->index].ring);
}

/* Once there has been a PMI, its handler may be about to restart the trace. */
static void on_stop(void *context, const struct device *device, const struct sim_event *event)
{
	const struct tracer *tracer = &rings.tracers[device->index];

	(void)context, (void)event;
	if (tracer->ring && device->pmis_raised == tracer->pmis_at_enable)
		aux_check_inspect_liveness(tracer->ring->check, (int)device->index);
}

/* The kernel's functions */

void rings_find_probes(void)
{
	uint64_t *probes = host.link->state.probes;

	if (probes[PROBE_BEGIN])
		return;
	for (unsigned i = 0; i < KERNEL_PROBES; i++)
		kallsyms_find(probe_names[i], &probes[i]);
}

bool is_probed(uint64_t ip)
{
	for (unsigned i = 0; ip && i < KERNEL_PROBES; i++)
		if (host.link->state.probes[i] == ip)
			return true;
	return false;
}

/* A ring that has no free space is never enabled, and is found here. */
static void look_at(uint64_t buffer)
{
	struct kernel_ring *ring = ring_of(buffer);

	if (!ring && field(AUX_MAPPINGS, buffer) &&
	    field(AUX_FREE, buffer) == host.link->state.probes[PROBE_FREE])
		ring = add_ring(buffer);
	if (ring)
		inspect(ring);
}

/* An inherited event writes to its parent's ring. */
static void note_wakeup(uint64_t event)
{
	uint64_t parent = field(PERF_EVENT_PARENT, event);
	struct kernel_ring *ring = ring_of(field(PERF_EVENT_BUFFER, parent ? parent : event));

	if (ring && field(PERF_EVENT_WAKES, event))
		aux_check_woken(ring->check);
}

void reach_probe(const struct place *place)
{
	const uint64_t *probes = host.link->state.probes;
	unsigned cpu = host.running->device.index;
	struct kernel_ring **link = &rings.all;
	struct registers registers;
	uint64_t argument;

	host.emulator->registers(cpu, &registers);
	argument = registers.general[REGISTER_RDI];
	if (place->ip == probes[PROBE_BEGIN]) {
		rings.tracers[cpu].handle = argument;
	} else if (place->ip == probes[PROBE_PUT] && rings.tracers[cpu].handle && is_usable()) {
		look_at(argument);
	} else if (place->ip == probes[PROBE_WAKE] && rings.all) {
		note_wakeup(argument - members[PERF_EVENT_IRQ_WORK].offset);
	} else if (place->ip == probes[PROBE_FREE]) {
		while (*link && (*link)->private != argument)
			link = &(*link)->next;
		if (*link)
			remove_ring(link);
	}
	if (host.sim.halted)
		end_run(ENDING_FAILED_CHECK);
}

void rings_start(void)
{
	rings.observer.on[EVENT_MSR] = on_msr;
	rings.observer.on[EVENT_MSR_DONE] = on_msr_done;
	rings.observer.on[EVENT_TRACE_WRITE] = on_write;
	rings.observer.on[EVENT_STOP] = on_stop;
	simulation_add_observer(&host.sim, &rings.observer);
}

bool rings_finish(struct error *note)
{
	while (rings.all && !host.sim.halted)
		remove_ring(&rings.all);
	if (rings.was_tried && !rings.is_usable)
		error_format(
			note,
			"%s, so the checks of heads, tails and records are off, and bytes.delivered is 0",
			rings.why_not.text);
	return rings.was_tried && !rings.is_usable;
}
