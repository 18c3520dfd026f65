/* Stands in for the kernel's perf core: turns the PMU that the driver registers into a plug-in. */
#include "sim/shims/linux/x86.h"

#define ATTR_BYTES  128
#define MAX_FILTERS 4

struct event {
	struct perf_event kernel;
	struct topasim_plugin_event *host;
	struct perf_addr_filter filters[MAX_FILTERS];
	struct perf_addr_filter_range ranges[MAX_FILTERS];
	size_t sample_size;
};

struct buffer {
	void *state;
	struct topasim_plugin_area area;
	size_t adopted; /* pages */
};

static struct pmu *driver;

int perf_pmu_register(struct pmu *pmu, const char *name, int type)
{
	(void)name;
	(void)type;
	driver = pmu;
	return 0;
}

/* AUX transactions */

static struct event *event_of(const struct perf_output_handle *handle)
{
	if (!handle->event)
		shim_host->fail("it used an AUX handle whose transaction had ended");
	return container_of(handle->event, struct event, kernel);
}

void *perf_aux_output_begin(struct perf_output_handle *handle, struct perf_event *event)
{
	struct topasim_plugin_transaction *transaction =
		shim_host->aux_begin(container_of(event, struct event, kernel)->host);

	*handle = (struct perf_output_handle){ .transaction = transaction };
	if (!transaction)
		return NULL;
	handle->event = event;
	handle->head = transaction->head;
	handle->wakeup = transaction->wakeup;
	/* The kernel's ring offers one byte less than is free, and so is full one byte sooner. */
	if (transaction->room)
		handle->size = transaction->room - 1;
	if (transaction->room == 1) {
		handle->aux_flags = PERF_AUX_FLAG_TRUNCATED;
		perf_aux_output_end(handle, 0);
	}
	return perf_get_aux(handle);
}

void perf_aux_output_end(struct perf_output_handle *handle, unsigned long size)
{
	struct event *event = event_of(handle);

	handle->transaction->head = handle->head;
	shim_host->aux_end(event->host, size, handle->aux_flags);
	handle->event = NULL;
}

void perf_aux_output_flag(struct perf_output_handle *handle, u64 flags)
{
	handle->aux_flags |= flags;
}

void *perf_get_aux(struct perf_output_handle *handle)
{
	return handle->event ? ((struct buffer *)handle->transaction->buffer)->state : NULL;
}

long perf_output_copy_aux(struct perf_output_handle *aux, struct perf_output_handle *sample,
			  unsigned long from, unsigned long to)
{
	struct event *event = event_of(aux);
	const struct buffer *buffer = aux->transaction->buffer;

	(void)sample;
	if ((to - from - event->sample_size) % (buffer->area.page_count * PAGE_SIZE))
		shim_host->fail("it copied another length than the sample asked for");
	shim_host->aux_sample(event->host, to);
	return (long)event->sample_size;
}

/* Events */

static void list_filters(struct list_head *list, struct perf_addr_filter *nodes,
			 const struct topasim_plugin_filter *filters, size_t count)
{
	BUG_ON(count > MAX_FILTERS);
	INIT_LIST_HEAD(list);
	for (size_t i = 0; i < count; i++) {
		nodes[i] = (struct perf_addr_filter){ .action = filters[i].action,
						      .size = filters[i].size };
		list_add_tail(&nodes[i].entry, list);
	}
}

static int check_filters(struct topasim_plugin_event *host,
			 const struct topasim_plugin_filter *filters, size_t count)
{
	struct perf_addr_filter nodes[MAX_FILTERS];
	struct list_head list;

	(void)host;
	list_filters(&list, nodes, filters, count);
	return driver->addr_filters_validate(&list);
}

static void resolve_filters(struct event *event)
{
	const struct topasim_plugin_filter *filters = event->host->filters;

	list_filters(&event->kernel.addr_filters.list, event->filters, filters,
		     event->host->filter_count);
	for (size_t i = 0; i < event->host->filter_count; i++) {
		/* The driver knows a file that is not mapped by its having a name and no start. */
		bool mapped = filters[i].size;

		event->filters[i].path.dentry = mapped ? NULL : "";
		event->ranges[i].start = mapped ? filters[i].start : 0;
		event->ranges[i].size = filters[i].size;
	}
}

static int event_init(struct topasim_plugin_event *host)
{
	struct event *event = shim_alloc(sizeof(*event));
	int err;

	if (!event)
		return -ENOMEM;
	event->host = host;
	memcpy(&event->kernel.attr, host->attr, ATTR_BYTES);
	event->kernel.pmu = driver;
	event->kernel.cpu = host->cpu;
	event->kernel.addr_filter_ranges = event->ranges;
	driver->type = event->kernel.attr.type; /* the host has routed the event here */
	err = driver->event_init(&event->kernel);
	if (err)
		kfree(event);
	else
		host->state = event;
	return err;
}

static void event_destroy(struct topasim_plugin_event *host)
{
	struct event *event = host->state;

	if (event->kernel.destroy)
		event->kernel.destroy(&event->kernel);
	kfree(event);
}

static int start(struct topasim_plugin_event *host)
{
	struct event *event = host->state;

	resolve_filters(event);
	event->kernel.hw.aux_paused = host->paused;
	return driver->add(&event->kernel, PERF_EF_START);
}

static void stop(struct topasim_plugin_event *host)
{
	driver->del(&((struct event *)host->state)->kernel, 0);
}

static void sample(struct topasim_plugin_event *host, size_t size)
{
	struct event *event = host->state;

	event->sample_size = size;
	driver->snapshot_aux(&event->kernel, &(struct perf_output_handle){ 0 }, size);
}

static void follow_pause(struct topasim_plugin_event *host)
{
	struct perf_event *event = &((struct event *)host->state)->kernel;

	if (event->hw.aux_paused == host->paused)
		return;
	event->hw.aux_paused = host->paused;
	if (host->paused)
		driver->stop(event, PERF_EF_PAUSE);
	else
		driver->start(event, PERF_EF_RESUME);
}

/* Rings */

static void free_aux(void *data)
{
	struct buffer *buffer = data;

	if (buffer->state)
		driver->free_aux(buffer->state);
	for (size_t page = 0; page < buffer->adopted; page += BIT(buffer->area.orders[page]))
		shim_forget_chunk(buffer->area.pages[page]);
	kfree(buffer);
}

static void *setup_aux(struct topasim_plugin_event *host, const struct topasim_plugin_area *area)
{
	struct buffer *buffer = shim_alloc(sizeof(*buffer));

	if (!buffer)
		return NULL;
	buffer->area = *area;
	while (buffer->adopted < area->page_count &&
	       shim_adopt_chunk(area->pages[buffer->adopted], area->orders[buffer->adopted]))
		buffer->adopted += BIT(area->orders[buffer->adopted]);
	if (buffer->adopted == area->page_count)
		buffer->state = driver->setup_aux(&((struct event *)host->state)->kernel,
						  (void **)area->pages, (int)area->page_count,
						  area->snapshot);
	if (buffer->state)
		return buffer;
	free_aux(buffer);
	return NULL;
}

static int probe(const struct topasim_plugin_host *host)
{
	int err;

	shim_host = host;
	BUG_ON(host->cpu_count > SHIM_MAX_CPUS);
	shim_identify_cpu();
	err = shim_initcall();
	if (err)
		return err;
	if (driver->capabilities & PERF_PMU_CAP_AUX_NO_SG)
		topasim_plugin.flags |= TOPASIM_PLUGIN_CONTIGUOUS_SNAPSHOT;
	if (driver->capabilities & PERF_PMU_CAP_AUX_PAUSE)
		topasim_plugin.pause = follow_pause;
	if (driver->nr_addr_filters)
		topasim_plugin.check_filters = check_filters;
	if (driver->snapshot_aux)
		topasim_plugin.sample = sample;
	return 0;
}

struct topasim_plugin topasim_plugin = {
	.version = TOPASIM_PLUGIN_VERSION,
	.size = sizeof(struct topasim_plugin),
	.probe = probe,
	.event_init = event_init,
	.event_destroy = event_destroy,
	.setup_aux = setup_aux,
	.free_aux = free_aux,
	.start = start,
	.stop = stop,
	.interrupt = intel_pt_interrupt,
	.source = shim_source,
};
