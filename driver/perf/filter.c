/* Address filters: kept as the user gave them, and resolved for each task that they follow. */
#include "driver/perf/internal.h"

/* Sets @range to the part of @filter that @mapping shows. Returns false if it shows none. */
static bool resolve(const struct perf_filter *filter, const struct perf_mapping *mapping,
		    struct perf_range *range)
{
	uint64_t first, into_filter, into_mapping;

	if (!filter->path || !mapping->path || !text_equal(filter->path, mapping->path))
		return false;
	first = max64(filter->start, mapping->offset);
	into_filter = first - filter->start;
	into_mapping = first - mapping->offset;
	/* A start or stop address may have no size. */
	if (into_filter >= max64(filter->size, 1) || into_mapping >= mapping->length)
		return false;

	range->start = mapping->start + into_mapping;
	range->size = min64(filter->size - into_filter, mapping->length - into_mapping);
	return true;
}

static bool apply_mapping(struct perf_event *event, const struct perf_mapping *mapping)
{
	const struct perf_filter *filters = perf_event_opened(event)->filters;
	bool changed = false;

	for (size_t i = 0; i < event->nr_ranges; i++)
		changed |= resolve(&filters[i], mapping, &event->ranges[i]);
	return changed;
}

/* The ranges of a task that has nothing mapped. */
static void reset_ranges(struct perf_event *event, void *unused)
{
	const struct perf_event *opened = perf_event_opened(event);

	(void)unused;
	event->nr_ranges = opened->nr_filters;
	for (size_t i = 0; i < event->nr_ranges; i++) {
		const struct perf_filter *filter = &opened->filters[i];

		event->ranges[i] = (struct perf_range){
			.action = filter->action,
			.start = filter->path ? 0 : filter->start,
			.size = filter->path ? 0 : filter->size,
		};
	}
}

static void resolve_all(struct perf_event *event, void *unused)
{
	struct host *host = event->core->host;
	struct perf_task *task = event->context ? event->context->task : NULL;
	struct perf_mapping mapping;

	reset_ranges(event, unused);
	for (size_t i = 0; task && host->ops->task_mapping(host, task->owner, i, &mapping); i++)
		apply_mapping(event, &mapping);
}

static void refilter(struct perf_event *event, void *unused)
{
	perf_event_change(event, resolve_all, unused);
}

/* One block holds the filters and their paths. */
static struct perf_filter *filters_copy(struct host *host, const struct perf_filter *filters,
					size_t count)
{
	size_t size = count * sizeof(*filters);
	struct perf_filter *copy;
	char *text;

	for (size_t i = 0; i < count; i++)
		size += filters[i].path ? text_length(filters[i].path) + 1 : 0;
	copy = host_alloc(host, size);
	if (!copy)
		return NULL;

	text = (char *)(copy + count);
	for (size_t i = 0; i < count; i++) {
		copy[i] = filters[i];
		if (!filters[i].path)
			continue;
		size = text_length(filters[i].path) + 1;
		copy[i].path = __builtin_memcpy(text, filters[i].path, size);
		text += size;
	}
	return copy;
}

static int filters_check(struct perf_event *event, const struct perf_filter *filters, size_t count)
{
	struct host *host = event->core->host;

	if (!event->pmu->ops->check_filters)
		return host_refuse(host, -EINVAL, "perf: this PMU has no address filters");
	if (count > PERF_MAX_FILTERS)
		return host_refuse(host, -EOPNOTSUPP, "perf: more address filters than ranges");
	for (size_t i = 0; i < count; i++) {
		if (filters[i].action == PERF_FILTER_TRACE && !filters[i].size)
			return host_refuse(host, -EINVAL, "perf: an address filter needs a size");
		if (filters[i].path && event->context && !event->context->task)
			return host_refuse(host, -EOPNOTSUPP,
					   "perf: a filter on a file needs a task");
	}
	return event->pmu->ops->check_filters(event, filters, count);
}

int perf_event_set_filters(struct perf_event *event, const struct perf_filter *filters,
			   size_t count)
{
	HOST_FRAME(event->core->host);
	struct host *host = event->core->host;
	struct perf_filter *copy = NULL;
	int err = filters_check(event, filters, count);

	if (err)
		return err;
	if (count && !(copy = filters_copy(host, filters, count)))
		return -ENOMEM;

	host_free(host, event->filters);
	event->filters = copy;
	event->nr_filters = count;
	perf_family_for_each(event, refilter, NULL);
	return 0;
}

/* Threads share their mappings, so each of them is affected. */
void perf_filters_mmap(struct perf_task *task, const struct perf_mapping *mapping)
{
	list_for_each(struct perf_task, thread, &task->core->tasks, link) {
		if (thread->pid != task->pid)
			continue;
		list_for_each(struct perf_event, event, &thread->context.events, context_link) {
			if (apply_mapping(event, mapping))
				perf_event_restart(event, NULL);
		}
	}
}

void perf_filters_exec(struct perf_task *task)
{
	list_for_each(struct perf_event, event, &task->context.events, context_link) {
		if (event->nr_ranges)
			perf_event_change(event, reset_ranges, NULL);
	}
}
