/* A plug-in that commits the fault that $FAULT names. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <topasim_plugin.h>

#define KEEP_APART __attribute__((noinline))

static const struct topasim_plugin_host *host;
static int *volatile nowhere;
static void (*volatile no_function)(void);
static volatile size_t some_bytes = 100;
static unsigned probes, events;
static uint64_t first_page;

static bool fault_is(const char *name)
{
	const char *fault = getenv("FAULT");

	return fault && !strcmp(fault, name);
}

static KEEP_APART void store_through_null(void)
{
	*nowhere = 1;
}

static KEEP_APART void crash_in_library(void)
{
	memset(nowhere, 0, some_bytes);
}

static KEEP_APART void call_null(void)
{
	no_function();
}

static KEEP_APART void use_up_stack(void)
{
	no_function = use_up_stack;
	no_function();
}

static KEEP_APART void call_abort(void)
{
	abort();
}

static void crash_if(const char *name)
{
	if (fault_is(name))
		store_through_null();
}

static int probe(const struct topasim_plugin_host *given)
{
	host = given;
	crash_if("probe");
	if (probes++)
		host->fail("this copy has been probed before");
	if (fault_is("spoilt-table"))
		topasim_plugin.stop = NULL;
	if (!fault_is("refuse"))
		return 0;
	host->log("faulty: not today");
	return -ENODEV;
}

static int event_init(struct topasim_plugin_event *event)
{
	(void)event;
	crash_if("event_init");
	events++;
	return fault_is("positive-errno") ? EINVAL : 0;
}

static void event_destroy(struct topasim_plugin_event *event)
{
	(void)event;
	events--;
}

static void *setup_aux(struct topasim_plugin_event *event, const struct topasim_plugin_area *area)
{
	(void)event;
	crash_if("setup_aux");
	if (fault_is("foreign-free"))
		host->free_pages(area->pages[0], 0);
	first_page = host->virt_to_phys(area->pages[0]);
	return &probes;
}

static void free_aux(void *buffer)
{
	(void)buffer;
	crash_if("free_aux");
}

static void misuse_host(struct topasim_plugin_event *event)
{
	if (fault_is("heap-address"))
		host->virt_to_phys(event);
	if (fault_is("wild-physical"))
		host->phys_to_virt(0x123000);
	if (fault_is("no-such-cpu"))
		host->call_on_cpu(host->cpu_count, free_aux, NULL);
	if (fault_is("end-first"))
		host->aux_end(event, 0, 0);
	if (fault_is("other-event"))
		host->aux_begin(NULL);
	if (fault_is("stray-sample"))
		host->aux_sample(event, 0);
	if (fault_is("stray-leave"))
		host->leave();
	if (fault_is("no-leave"))
		host->enter("forgetful");
	if (fault_is("minus-one") && host->aux_begin(event))
		host->aux_end(event, UINT64_MAX, TOPASIM_PLUGIN_AUX_TRUNCATED);
	if (fault_is("odd-flag") && host->aux_begin(event))
		host->aux_end(event, 0, 0x41);
	if (fault_is("begin-twice") || fault_is("left-open"))
		host->aux_begin(event);
}

/* Traces into the ring's first page, with INT and STOP. */
static int trace_one_page(void)
{
	uint64_t *table = host->alloc_pages(0);

	table[0] = first_page | 0x14;
	host->wrmsr(0x560, host->virt_to_phys(table));
	host->wrmsr(0x570, 0x2109);
	return 0;
}

__attribute__((noinline)) static void walk_a_circular_list(void)
{
	void *volatile link = (void *)&link;

	while (link)
		link = *(void **)link;
}

static int start(struct topasim_plugin_event *event)
{
	crash_if("start");
	if (fault_is("library"))
		crash_in_library();
	if (fault_is("null-call"))
		call_null();
	if (fault_is("stack"))
		use_up_stack();
	if (fault_is("abort"))
		call_abort();
	if (fault_is("fail"))
		host->fail("the table is upside down");
	if (fault_is("bad-msr"))
		host->wrmsr(0x560, 1);
	if (fault_is("interrupt"))
		return trace_one_page();
	if (fault_is("exit"))
		_Exit(3);
	if (fault_is("exit-0"))
		exit(0);
	if (fault_is("spin"))
		walk_a_circular_list();
	while (fault_is("poll"))
		host->barrier();
	misuse_host(event);
	/* A truncation explains why nothing is traced, so that the run gets to its end. */
	if (!fault_is("stall") && !fault_is("left-open") && host->aux_begin(event))
		host->aux_end(event, 0, TOPASIM_PLUGIN_AUX_TRUNCATED);
	return -EINVAL;
}

static void stop(struct topasim_plugin_event *event)
{
	(void)event;
	host->barrier();
	/* Reached only if the PMI that crashed inside the barrier did not end this call too. */
	fputs("stop() went on\n", stderr);
}

static void interrupt(void)
{
	crash_if("interrupt");
}

static void remove_driver(void)
{
	crash_if("remove");
	fprintf(stderr, "removed with %u events\n", events);
}

struct topasim_plugin topasim_plugin = {
	.version = TOPASIM_PLUGIN_VERSION,
	.size = sizeof(struct topasim_plugin),
	.probe = probe,
	.event_init = event_init,
	.setup_aux = setup_aux,
	.free_aux = free_aux,
	.start = start,
	.stop = stop,
	.interrupt = interrupt,
};

static __attribute__((constructor)) void spoil_table(void)
{
	crash_if("constructor");
	if (fault_is("version"))
		topasim_plugin.version = 99;
	if (fault_is("size"))
		topasim_plugin.size = 0;
	if (fault_is("flags"))
		topasim_plugin.flags = 0x80;
	if (fault_is("no-start"))
		topasim_plugin.start = NULL;
	if (fault_is("tidy") || fault_is("remove") || fault_is("short-table")) {
		topasim_plugin.event_destroy = event_destroy;
		topasim_plugin.remove = remove_driver;
	}
	if (fault_is("short-table"))
		topasim_plugin.size = offsetof(struct topasim_plugin, event_destroy);
}

static __attribute__((destructor)) void go_down(void)
{
	crash_if("destructor");
}
