/* Steps that open events and read their rings. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>

#include "driver/host.h"
#include "sim/tools/client/pt_terms.h"
#include "sim/tools/scenario/step.h"

#define MAX_AUX	     GIB
#define MAX_DATA     (256 * MIB)
#define DEFAULT_DATA (512 * KIB)

#define ONE_BUFFER "one buffer cannot follow several tasks across CPUs"

static int take_ring_size(struct loader *loader, const char *key, struct range limits,
			  uint64_t *size)
{
	int err = take_number_option(loader, key, limits, size);

	if (!err && *size && (!is_power_of_two(*size) || *size < PAGE_BYTES))
		return load_error(loader, "%s must be a power of two and at least 4K, not %s", key,
				  size_text(*size).text);
	return err;
}

/* The ring asks first for the smallest chunk that holds a watermark, and never for a larger. */
static uint64_t largest_chunk(const struct event_plan *plan)
{
	uint64_t size = plan->layout.aux_pages * PAGE_BYTES, chunk = PAGE_BYTES;
	uint64_t wanted = !plan->layout.aux_writable ? size
			  : plan->attr.aux_watermark ? plan->attr.aux_watermark
						     : size / 2;

	while (chunk < wanted && chunk < PAGE_BYTES << HOST_MAX_ORDER)
		chunk *= 2;
	return chunk;
}

static int load_chunks(struct loader *loader, struct event_plan *plan, char *list)
{
	uint8_t *orders = keep(loader, malloc(strlen(list) + 1));
	uint64_t total = 0, size = plan->layout.aux_pages * PAGE_BYTES;

	plan->layout.aux_chunks.orders = orders;
	if (!orders)
		return -ENOMEM;
	for (char *word; (word = strsep(&list, ","));) {
		uint64_t chunk;
		int err = parse_within(word, "a chunk", (struct range){ PAGE_BYTES, size }, &chunk,
				       loader->error);

		if (err)
			return err;
		if (!is_power_of_two(chunk))
			return load_error(loader, "a chunk must be a power of two, not %s", word);
		if (chunk > largest_chunk(plan))
			return load_error(
				loader,
				"a chunk of %s cannot arise: this ring asks for at most %s at a time, as its watermark decides",
				word, size_text(largest_chunk(plan)).text);
		orders[plan->layout.aux_chunks.count++] =
			(uint8_t)__builtin_ctzll(chunk / PAGE_BYTES);
		total += chunk;
	}
	if (!total || size % total)
		return load_error(loader,
				  "the chunks add up to %s, which does not divide the ring's %s",
				  size_text(total).text, size_text(size).text);
	return 0;
}

int load_data_ring(struct loader *loader, struct event_plan *plan)
{
	uint64_t size = DEFAULT_DATA;
	int err = take_ring_size(loader, "data", (struct range){ 0, MAX_DATA }, &size);

	plan->layout.data_pages = size / PAGE_BYTES;
	if (!err && size && plan->cpu < 0 && plan->attr.inherit)
		return load_error(loader, "'inherit' needs cpu=N: %s", ONE_BUFFER);
	return err;
}

static int load_rings(struct loader *loader, struct event_plan *plan)
{
	uint64_t aux = 0, watermark = 0;
	char *chunks = take_option(loader, "chunks");
	int err = take_ring_size(loader, "aux", (struct range){ PAGE_BYTES, MAX_AUX }, &aux);

	if (!err && !aux)
		return load_error(loader, "'open pt' needs aux=SIZE");
	if (!err)
		err = take_number_option(loader, "watermark", (struct range){ 0, aux }, &watermark);
	plan->attr.aux_watermark = (uint32_t)watermark;
	plan->layout = (struct consumer_layout){
		.aux_pages = aux / PAGE_BYTES,
		.data_writable = true,
		.aux_writable = !take_flag(loader, "snapshot"),
	};
	if (!err)
		err = load_data_ring(loader, plan);
	return err || !chunks ? err : load_chunks(loader, plan, chunks);
}

static int load_target(struct loader *loader, struct event_plan *plan)
{
	uint64_t cpu = UINT64_MAX;
	int err = take_number_option(
		loader, "cpu", (struct range){ 0, loader->scenario->settings.cpus - 1 }, &cpu);

	plan->cpu = cpu == UINT64_MAX ? -1 : (int)cpu;
	plan->whole_cpu = take_flag(loader, "all-tasks");
	plan->attr.inherit = take_flag(loader, "inherit");
	plan->attr.exclude_kernel = !take_flag(loader, "kernel");
	if (!err && plan->cpu < 0 && plan->whole_cpu)
		return load_error(loader,
				  "'all-tasks' needs cpu=N: such an event belongs to one CPU");
	return err;
}

static int load_name(struct loader *loader, struct event_plan *plan)
{
	const struct deque *plans = &loader->scenario->plans;
	const char *name = take_option(loader, "as");
	char number[32];

	snprintf(number, sizeof(number), "%zu", plans->count + 1);
	plan->name = keep(loader, strdup(name ? name : number));
	if (!plan->name)
		return -ENOMEM;
	for (size_t i = 0; i < plans->count; i++)
		if (!strcasecmp(plan->name, ((struct event_plan *)deque_at(plans, i))->name))
			return load_error(loader, "there is an event named '%.64s' already",
					  plan->name);
	return 0;
}

static int load_trace_options(struct loader *loader, struct event_plan *plan)
{
	const char *terms = take_option(loader, "terms"), *filter = take_option(loader, "filter");
	uint64_t config = 0;
	int err = terms ? pt_terms_apply(terms, &config, loader->error) : 0;

	plan->attr.config = config;
	if (!err && filter && !(plan->filter = keep(loader, strdup(filter))))
		return -ENOMEM;
	return err;
}

static int load_trace(struct loader *loader, struct event_plan *plan)
{
	int err = load_rings(loader, plan);

	if (!err && plan->cpu < 0 && plan->attr.inherit)
		return load_error(loader, "'inherit' needs cpu=N: %s", ONE_BUFFER);
	*attr_aux_action(&plan->attr) = take_flag(loader, "paused") ? AUX_START_PAUSED : 0;
	return err ? err : load_trace_options(loader, plan);
}

int load_open(struct loader *loader, struct step *step)
{
	static int (*const parts[])(
		struct loader *, struct event_plan *) = { load_name, load_target, load_grouping };
	struct deque *plans = &loader->scenario->plans;
	struct event_plan plan = {
		.attr = { .size = sizeof(plan.attr),
			  .read_format = COUNT_READ_FORMAT,
			  .exclude_hv = 1 },
	};
	int err = take_event_kind(loader, step, &plan);

	if (loader->depth)
		return load_error(loader, "'open' cannot be inside a loop");
	if (plans->count == MAX_EVENTS)
		return load_error(loader, "a scenario may open at most %d events", MAX_EVENTS);
	for (size_t i = 0; !err && i < COUNT_OF(parts); i++)
		err = parts[i](loader, &plan);
	if (!err)
		err = (plan.attr.type == PT_PMU_TYPE ? load_trace : load_counter)(loader, &plan);
	if (!err)
		err = take_errno(loader, step);
	plan.gone = step->refusal;
	step->event = plans->count;
	return err || deque_append(plans, &plan, 1) ? err : load_error(loader, "out of memory");
}

int run_open(struct run *run, const struct step *step)
{
	const struct event_plan *plan = deque_at(&run->scenario->plans, step->event);
	struct open_event *event = &run->events[step->event];
	int err;

	*event = (struct open_event){ .run = run, .plan = plan };
	err = consumer_open(
		run->os,
		(struct open_request){ &plan->attr, plan->whole_cpu ? -1 : 0, plan->cpu,
				       plan->leader == NO_EVENT
					       ? NULL
					       : consumer_file(run->events[plan->leader].consumer),
				       plan->format },
		&event->consumer, run->error);
	if (step->refusal)
		return judge_refusal(run, step, err);
	if (err || !(plan->layout.data_pages || plan->layout.aux_pages))
		return err;
	if (plan->filter)
		err = sys_perf_set_filter(consumer_file(event->consumer), run->scenario->folder,
					  plan->filter);
	if (err)
		return error_set(run->error, err, "cannot set the filter: %s",
				 os_refusal(run->os, err));
	return consumer_map(event->consumer, &plan->layout, run->error);
}

static void save_aux(void *context, const uint8_t *bytes, size_t count)
{
	FILE *file = ((struct run *)context)->options->aux;

	if (file)
		fwrite(bytes, 1, count, file);
}

int load_drain(struct loader *loader, struct step *step)
{
	const struct event_plan *plan = deque_at(&loader->scenario->plans, step->event);

	step->keep_records = take_flag(loader, "keep-records");
	step->value = UINT64_MAX;
	if (!loader->arg_count)
		return 0;
	if (!plan->layout.aux_writable)
		return load_error(loader,
				  "a snapshot ring is read whole, so this 'drain' takes no size");
	return take_number(loader, step, "the size", (struct range){ 0, UINT64_MAX }, &step->value);
}

static int read_snapshot(struct open_event *event)
{
	uint8_t *copy;
	size_t size, written;
	int err = consumer_read_aux(event->consumer, &copy, &size, event->run->error);

	if (err)
		return err;
	written = min_u64(consumer_snapshot_end(event->consumer), size);
	save_aux(event->run, copy + size - written, written);
	free(copy);
	return 0;
}

int run_drain(struct run *run, const struct step *step)
{
	struct open_event *event = &run->events[step->event];
	int err = event->plan->layout.aux_writable ? 0 : read_snapshot(event);

	consumer_drain_aux(event->consumer, step->value, save_aux, run);
	if (!step->keep_records)
		consumer_drain_records(event->consumer, NULL, NULL);
	return err;
}

int load_reader(struct loader *loader, struct step *step)
{
	int err =
		take_number_option(loader, "delay", (struct range){ 0, MAX_CYCLES }, &step->value);

	return err || take_flag(loader, "auto") ? err : usage_error(loader, step);
}

static void read_at_wakeup(void *context)
{
	struct open_event *event = context;

	sys_perf_poll(consumer_file(event->consumer));
	consumer_drain_aux(event->consumer, UINT64_MAX, save_aux, event->run);
	consumer_drain_records(event->consumer, NULL, NULL);
	/* Only truncation is undone, never the scenario's own `disable`. */
	if (event->plan->layout.aux_pages && consumer_is_enabled(event->consumer))
		consumer_enable(event->consumer);
}

int run_reader(struct run *run, const struct step *step)
{
	struct open_event *event = &run->events[step->event];

	perf_file_on_wakeup(consumer_file(event->consumer), read_at_wakeup, event, step->value);
	return 0;
}
