/* One seed of the portable driver and a reader of its ring, on topa_axi through MMIO. */
#include <sys/mman.h>

#include "driver/pt/pt.h"
#include "sim/check/perf/aux.h"
#include "sim/kernel/memory_hooks.h"
#include "sim/tools/client/drain.h"
#include "tb/axi/bench.h"

#define PMU_TYPE   8
#define DATA_PAGES 2
#define MOST_PAGES 8
#define RUN_LIMIT  (20 * MIB)

struct mapped_buffer {
	struct perf_mmap map;
	struct buffer view;
};

struct system {
	struct memory_host base; /* first, so that a hook can cast its argument */
	struct bench *bench;
	struct topa_axi topa;
	bool deferring, woken, snapshot, enabled;

	struct perf_core *core;
	struct perf_event *event;
	struct perf_account account;
	struct mapped_buffer data, aux;
	struct perf_event_mmap_page *control;
	struct aux_check *check;
};

#define SYSTEM(host) ((struct system *)(host))

static uint32_t read_register(void *bench, uint32_t offset)
{
	if (((struct bench *)bench)->now > RUN_LIMIT)
		bench_fail((struct bench *)bench, "%s", "the driver makes no progress");
	return bench_read(bench, offset);
}

static void write_register(void *bench, uint32_t offset, uint32_t value)
{
	bench_write(bench, offset, value);
}

static uint64_t read_msr(struct host *host, uint32_t msr)
{
	return topa_axi_rdmsr(&SYSTEM(host)->topa, msr);
}

static void write_msr(struct host *host, uint32_t msr, uint64_t value)
{
	topa_axi_wrmsr(&SYSTEM(host)->topa, msr, value);
}

/* Large chunks are not always to be had, so a ring gets regions of several sizes. */
static void *alloc_fragmented(struct host *host, unsigned order, enum host_page_use use)
{
	if (use == HOST_PAGES_AUX && order && bench_chance(SYSTEM(host)->bench, 700))
		return NULL;
	return hook_alloc_pages(host, order, use);
}

static unsigned only_cpu(struct host *host)
{
	(void)host;
	return 0;
}

static uint64_t now(struct host *host)
{
	return SYSTEM(host)->bench->now;
}

static void call_here(struct host *host, unsigned cpu, void (*function)(void *), void *arg)
{
	(void)host;
	(void)cpu;
	function(arg);
}

static void defer(struct host *host)
{
	SYSTEM(host)->deferring = true;
}

static void wake(struct host *host, void *owner)
{
	(void)owner;
	SYSTEM(host)->woken = true;
	aux_check_woken(SYSTEM(host)->check);
}

static void ignore_text(struct host *host, const char *text)
{
	(void)host;
	(void)text;
}

static void do_nothing(struct host *host)
{
	(void)host;
}

static const struct host_ops hooks = {
	.cpu = only_cpu,
	.rdmsr = read_msr,
	.wrmsr = write_msr,
	.cpuid = hook_cpuid,
	.barrier = do_nothing,
	.now = now,
	.call_on_cpu = call_here,
	.alloc = hook_alloc,
	.free = hook_free,
	.alloc_pages = alloc_fragmented,
	.free_pages = hook_free_pages,
	.virt_to_phys = hook_virt_to_phys,
	.defer = defer,
	.wakeup = wake,
	.log = ignore_text,
	.enter = ignore_text,
	.leave = do_nothing,
};

static void *map_buffer(struct system *system, struct mapped_buffer *buffer, uint64_t offset,
			uint64_t length, bool writable)
{
	struct perf_mmap_request request = { offset, length, writable, true, &system->account };
	void *bytes;

	assert_int_equal(perf_event_mmap(system->event, &request, &buffer->map), 0);
	bytes = memory_view(system->base.memory, buffer->map.pages, buffer->map.nr_pages, true);
	assert_non_null(bytes);
	buffer->view = (struct buffer){ bytes, length };
	return bytes;
}

static void unmap_buffer(struct system *system, struct mapped_buffer *buffer)
{
	munmap((void *)buffer->view.bytes, buffer->view.size);
	perf_event_munmap(system->event, &buffer->map);
}

static void open_event(struct system *system, size_t page_count)
{
	struct bench *bench = system->bench;
	uint64_t size = page_count * PAGE_BYTES, pages[MOST_PAGES];
	struct perf_event_attr attr = { .type = PMU_TYPE,
					.size = sizeof(attr),
					.disabled = 1,
					.aux_watermark =
						(uint32_t)random_below(&bench->random, size) };
	struct ring_layout layout = { .pages = pages,
				      .page_count = page_count,
				      .snapshot = system->snapshot };

	assert_int_equal(perf_event_open(system->core, &(struct perf_open_request){ .attr = &attr },
					 &system->event),
			 0);
	system->control = map_buffer(system, &system->data, 0, (1 + DATA_PAGES) * PAGE_BYTES, true);
	system->control->aux_offset = system->data.view.size;
	system->control->aux_size = size;
	map_buffer(system, &system->aux, system->control->aux_offset, size, !system->snapshot);
	for (size_t i = 0; i < page_count; i++)
		pages[i] = memory_phys(bench->memory, system->aux.map.pages[i]);
	system->check = aux_check_create(bench->judge.checker, layout, system->data.map.pages,
					 system->data.map.nr_pages);
	assert_non_null(system->check);
}

/* What a kernel does on its way out of the driver. */
static void leave_driver(struct system *system)
{
	const struct judge *judge = &system->bench->judge;
	bool interrupt_is_due = (judge->irq_set | judge->irq_allowed) & judge->irq_enable;

	while (system->deferring) {
		system->deferring = false;
		perf_run_deferred(system->core);
	}
	aux_check_inspect(system->check, !system->enabled   ? RING_NOWHERE
					 : interrupt_is_due ? RING_ANYWHERE
							    : 0);
	judge_verdict(system->bench);
}

static void set_enabled(struct system *system, bool enabled)
{
	system->enabled = enabled;
	if (enabled)
		aux_check_enabled(system->check);
	(enabled ? perf_event_enable : perf_event_disable)(system->event, false);
	leave_driver(system);
}

static void read_ring(struct system *system)
{
	struct ring_ledger *ring = aux_check_ring(system->check);
	struct buffer aux = system->aux.view, data = system->data.view;
	uint8_t copy[MOST_PAGES * PAGE_BYTES];

	system->woken = false;
	if (system->snapshot) {
		set_enabled(system, false);
		buffer_copy_out(aux, system->control->aux_head, copy, aux.size);
		ring_snapshot_delivered(ring, copy, aux.size);
	} else {
		drain_aux(system->control, aux, aux.size, ring, NULL, NULL);
	}
	drain_records(system->control,
		      (struct buffer){ data.bytes + PAGE_BYTES, data.size - PAGE_BYTES }, NULL,
		      NULL);
}

/* Ends only when the source has been able to send it all. */
static void trace(struct system *system)
{
	struct bench *bench = system->bench;
	unsigned handler_chance = 1024U >> random_below(&bench->random, 10);
	unsigned reader_chance = 256U >> random_below(&bench->random, 9);

	bench->to_send = random_below(&bench->random, 3 * system->aux.view.size);
	set_enabled(system, true);
	while (bench->to_send) {
		bench_run(bench, 1);
		if (bench->now > RUN_LIMIT)
			bench_fail(bench, "%s", "the source is held up for ever");
		if (bench->ports.irq_o && bench_chance(bench, handler_chance)) {
			perf_pmi(system->core, &(struct perf_regs){ 0 });
			leave_driver(system);
		}
		if (system->woken ? bench_chance(bench, reader_chance)
				  : !random_below(&bench->random, 8192)) {
			read_ring(system);
			set_enabled(system, true);
		}
	}
	set_enabled(system, false);
	read_ring(system);
}

void run_driver(uint64_t seed)
{
	struct bench *bench = bench_create(seed);
	struct system system = { .base = { { &hooks }, bench->memory, &bench->judge.profile },
				 .bench = bench,
				 .topa = { read_register, write_register, bench, 0 },
				 .snapshot = bench_chance(bench, 200),
				 .account = { .privileged = true } };
	struct check_stats stats;

	bench_draw_traffic(bench);
	/* Bursts that follow a failed one would spoil a snapshot's oldest bytes. */
	if (system.snapshot)
		bench->traffic.write_errors = 0;
	bench_write(bench, TOPA_REG_STREAM, bench_chance(bench, 200) ? TOPA_STREAM_DISCARD : 0);
	assert_int_equal(perf_core_create(&system.base.host, 1, &(struct perf_clock){ .mult = 1 },
					  &system.core),
			 0);
	assert_int_equal(pt_register(system.core, PMU_TYPE), 0);
	open_event(&system, MOST_PAGES >> random_below(&bench->random, 4));
	trace(&system);

	stats = checker_stats(bench->judge.checker);
	assert_int_equal(stats.bytes.unread, 0);
	assert_int_equal(stats.bytes.dropped[DROP_OFF], 0);
	situations[SAW_WRAP] += stats.rings.wraps;
	situations[SAW_TRUNCATION] += stats.rings.truncated;

	aux_check_destroy(system.check);
	unmap_buffer(&system, &system.aux);
	unmap_buffer(&system, &system.data);
	perf_event_close(system.event);
	perf_core_destroy(system.core);
	bench_destroy(bench);
}
