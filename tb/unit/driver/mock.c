#include "tb/unit/driver/mock.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "driver/counters/counters.h"
#include "driver/pt/pt.h"

/* Physical addresses have their top bit set, to expose narrow arithmetic. */
#define PHYS_BASE BIT64(51)
/* Follows each run of pages, to expose an overrun or a free of another size. */
#define END_MARK 0xfe

const struct mock_part mock_broadwell = {
	.signature = 0x306d4,
	.pt = { { 0, 1, 1, 0 } },
	.counters = { 0x07300403, 0, 0, 0x603 },
	.perf_capabilities = 0x22c0,
};
const struct mock_part mock_skylake = {
	.signature = 0x506e3,
	.pt = { { 1, 0xf, 7, 0 }, { 0x02490002, 0x003f3fff, 0, 0 } },
	.counters = { 0x07300404, 0, 0, 0x603 },
	.perf_capabilities = 0x23c0,
};
const struct mock_part mock_tremont = {
	.signature = 0x906c0,
	.pt = { { 1, 0x7f, 0x80000007, 0 }, { 0x02490002, 0x003fffff, 0, 0 } },
	.counters = { 0x07300405, 0, 7, 0x8603 },
	.perf_capabilities = 0x164c0,
};
const struct mock_part mock_alderlake = {
	.signature = 0x90672,
	.pt = { { 1, 0x5f, 7, 0 }, { 0x02490002, 0x003f003f, 0, 0 } },
	.counters = { 0x08300805, 0, 0xf, 0x8604 },
	.perf_capabilities = 0x64c0,
};

static struct mock *mock_of(struct host *host)
{
	return container_of(host, struct mock, host);
}

struct mock_cpu *mock_cpu(struct mock *mock)
{
	return &mock->cpus[mock->cpu];
}

void mock_raise(struct mock *mock, uint64_t status)
{
	struct mock_cpu *cpu = mock_cpu(mock);

	cpu->global_status |= status;
	if (!cpu->lvt_masked && !cpu->pmi_countdown)
		cpu->pmi_countdown = mock->skid + 1;
}

void mock_nmi(struct mock *mock)
{
	const uint64_t trace_and_ds_flags = UINT64_C(1) << 55 | UINT64_C(1) << 62;
	struct mock_cpu *cpu = mock_cpu(mock);

	if (cpu->in_nmi || !mock->core)
		return;
	cpu->pmi_countdown = 0;
	cpu->lvt_masked = true;
	cpu->in_nmi = true;
	mock->pmis++;
	perf_pmi(mock->core, &mock->regs);
	cpu->in_nmi = false;
	assert_false(cpu->lvt_masked);
	/* Each cause is acknowledged, unless a test's hook has raised it in the last window. */
	if (!mock->at_window)
		assert_int_equal(cpu->global_status & trace_and_ds_flags, 0);
}

bool mock_window_is_due(struct mock *mock)
{
	return mock->windows_to_go && !--mock->windows_to_go;
}

void mock_nmi_when_due(struct mock *mock)
{
	if (mock_window_is_due(mock))
		mock_nmi(mock);
}

void mock_step(struct mock *mock)
{
	struct mock_cpu *cpu = mock_cpu(mock);

	if (cpu->pmi_countdown > 1)
		cpu->pmi_countdown--;
	else if (cpu->pmi_countdown)
		mock_nmi(mock);
}

static void nmi_window(struct mock *mock)
{
	if (mock->at_window)
		mock->at_window(mock);
	mock_step(mock);
}

static void drain_cpus(struct mock *mock, bool pmis_too)
{
	unsigned current = mock->cpu;

	for (mock->cpu = 0; mock->cpu < MOCK_CPUS; mock->cpu++) {
		struct mock_cpu *cpu = mock_cpu(mock);

		while (cpu->deferred || (pmis_too && cpu->pmi_countdown)) {
			if (pmis_too && cpu->pmi_countdown)
				mock_nmi(mock);
			cpu->deferred = false;
			perf_run_deferred(mock->core);
		}
	}
	mock->cpu = current;
}

void mock_run_deferred(struct mock *mock)
{
	drain_cpus(mock, false);
}

void mock_settle(struct mock *mock)
{
	drain_cpus(mock, true);
}

static unsigned hook_cpu(struct host *host)
{
	return mock_of(host)->cpu;
}

static uint64_t hook_rdmsr(struct host *host, uint32_t msr)
{
	struct mock *mock = mock_of(host);
	uint64_t value;

	nmi_window(mock);
	if (msr == 0x38e)
		value = mock_cpu(mock)->global_status;
	else if (!fake_counters_read(mock, msr, &value))
		value = fake_pt_read(mock, msr);
	nmi_window(mock);
	return value;
}

static void hook_wrmsr(struct host *host, uint32_t msr, uint64_t value)
{
	struct mock *mock = mock_of(host);

	nmi_window(mock);
	if (msr == 0x390) {
		mock_cpu(mock)->global_status &= ~value;
	} else if (msr == 0x834) {
		assert_int_equal(value & ~BIT64(16), 0x400);
		mock_cpu(mock)->lvt_masked = value & BIT64(16);
	} else if (!fake_counters_write(mock, msr, value)) {
		fake_pt_write(mock, msr, value);
	}
	nmi_window(mock);
}

static struct cpuid_leaf hook_cpuid(struct host *host, uint32_t leaf, uint32_t subleaf)
{
	const struct mock_part *part = &mock_of(host)->part;

	switch (leaf) {
	case 0x01: /* with a 64-bit Debug Store and PERF_CAPABILITIES */
		return (struct cpuid_leaf){ part->signature, 0,
					    (1u << 2 | 1u << 15) & ~part->lacks.ecx,
					    1u << 21 & ~part->lacks.edx };
	case 0x07:
		return (struct cpuid_leaf){ .ebx = part->pt[0].ebx ? 1u << 25 : 0 };
	case 0x0a:
		return part->counters;
	default:
		assert_int_equal(leaf, 0x14);
		assert_true(subleaf <= part->pt[0].eax);
		return part->pt[subleaf];
	}
}

static uint64_t hook_rdpmc(struct host *host, uint32_t counter)
{
	uint64_t value;

	assert_true(fake_counters_read(
		mock_of(host), counter >> 30 ? 0x309 + (counter ^ 1u << 30) : 0xc1 + counter,
		&value));
	return value;
}

static void hook_set_timer(struct host *host, uint64_t time)
{
	struct mock_cpu *cpu = mock_cpu(mock_of(host));

	cpu->timer = cpu->timer ? min_u64(cpu->timer, time) : time;
}

static void hook_barrier(struct host *host)
{
	mock_cpu(mock_of(host))->pt.unfenced = false;
	nmi_window(mock_of(host));
}

static uint64_t hook_now(struct host *host)
{
	return mock_of(host)->now;
}

static void hook_call_on_cpu(struct host *host, unsigned cpu, void (*function)(void *), void *arg)
{
	struct mock *mock = mock_of(host);
	unsigned caller = mock->cpu;

	assert_true(cpu < MOCK_CPUS);
	mock->cpu = cpu;
	nmi_window(mock);
	function(arg);
	mock->cpu = caller;
}

static void *allocate(struct mock *mock, size_t alignment, size_t size)
{
	void *memory = NULL;

	assert_false(mock_cpu(mock)->in_nmi);
	if (mock->fail_countdown && !--mock->fail_countdown)
		return NULL;
	assert_int_equal(posix_memalign(&memory, alignment, size), 0);
	mock->live_allocations++;
	return memset(memory, 0, size);
}

static void *hook_alloc(struct host *host, size_t size)
{
	return allocate(mock_of(host), sizeof(uint64_t), size);
}

static void hook_free(struct host *host, void *memory)
{
	mock_of(host)->live_allocations -= memory != NULL;
	if (memory)
		explicit_bzero(memory,
			       malloc_usable_size(memory)); /* so that a stale link faults */
	free(memory);
}

static void *hook_alloc_pages(struct host *host, unsigned order, enum host_page_use use)
{
	struct mock *mock = mock_of(host);
	uint8_t *pages;

	assert_true(order <= HOST_MAX_ORDER);
	if (use == HOST_PAGES_AUX) {
		if (order > mock->max_chunk_order || (mock->chunks && order != *mock->chunks))
			return NULL;
		if (mock->chunks)
			mock->chunks++;
	}
	pages = allocate(mock, HOST_PAGE_SIZE << order, (HOST_PAGE_SIZE << order) + 1);
	if (pages)
		pages[HOST_PAGE_SIZE << order] = END_MARK;
	return pages;
}

static void hook_free_pages(struct host *host, void *pages, unsigned order)
{
	assert_int_equal((uintptr_t)pages % (HOST_PAGE_SIZE << order), 0);
	if (pages)
		assert_int_equal(((uint8_t *)pages)[HOST_PAGE_SIZE << order], END_MARK);
	hook_free(host, pages);
}

static uint64_t hook_virt_to_phys(struct host *host, const void *address)
{
	(void)host;
	return (uintptr_t)address | PHYS_BASE;
}

void *mock_phys_to_virt(uint64_t phys)
{
	assert_true(phys & PHYS_BASE);
	return (void *)(uintptr_t)(phys ^ PHYS_BASE);
}

static void hook_defer(struct host *host)
{
	mock_cpu(mock_of(host))->deferred = true;
}

static void hook_wakeup(struct host *host, void *owner)
{
	struct mock *mock = mock_of(host);

	(void)owner;
	assert_false(mock_cpu(mock)->in_nmi);
	mock->wakeups++;
}

static void hook_signal(struct host *host, void *owner, bool last)
{
	struct mock *mock = mock_of(host);

	(void)owner;
	assert_false(mock_cpu(mock)->in_nmi);
	mock->signals++;
	mock->last_signals += last;
}

static void hook_transaction(struct host *host, uint64_t head, uint64_t free_space, uint64_t wakeup)
{
	memcpy(mock_of(host)->transaction, (uint64_t[]){ head, free_space, wakeup },
	       sizeof(mock_of(host)->transaction));
}

static bool hook_task_mapping(struct host *host, void *owner, size_t index,
			      struct perf_mapping *mapping)
{
	struct mock *mock = mock_of(host);

	(void)owner;
	if (index >= mock->nr_mappings)
		return false;
	*mapping = mock->mappings[index];
	return true;
}

static void hook_task_regs(struct host *host, struct perf_regs *regs)
{
	*regs = mock_of(host)->regs;
}

static void hook_log(struct host *host, const char *line)
{
	struct mock *mock = mock_of(host);

	mock->log_lines++;
	snprintf(mock->log, sizeof(mock->log), "%s", line);
}

static void hook_enter(struct host *host, const char *function)
{
	(void)function;
	(void)host;
}

static void hook_leave(struct host *host)
{
	(void)host;
}

const struct host_ops mock_ops = {
	.cpu = hook_cpu,
	.rdmsr = hook_rdmsr,
	.wrmsr = hook_wrmsr,
	.cpuid = hook_cpuid,
	.rdpmc = hook_rdpmc,
	.set_timer = hook_set_timer,
	.signal = hook_signal,
	.transaction = hook_transaction,
	.barrier = hook_barrier,
	.now = hook_now,
	.call_on_cpu = hook_call_on_cpu,
	.alloc = hook_alloc,
	.free = hook_free,
	.alloc_pages = hook_alloc_pages,
	.free_pages = hook_free_pages,
	.virt_to_phys = hook_virt_to_phys,
	.defer = hook_defer,
	.wakeup = hook_wakeup,
	.task_mapping = hook_task_mapping,
	.task_regs = hook_task_regs,
	.log = hook_log,
	.enter = hook_enter,
	.leave = hook_leave,
};

void mock_init(struct mock *mock, const struct mock_part *part)
{
	*mock = (struct mock){
		.host = { &mock->ops },
		.ops = mock_ops,
		.part = *part,
		.quirks = { .early_margin = 256 },
		.account = { .privileged = true },
		.regs = { .user = true },
		.max_chunk_order = HOST_MAX_ORDER,
	};
	for (unsigned cpu = 0; cpu < MOCK_CPUS; cpu++)
		mock->cpus[cpu].lvt_masked = true;
}

void mock_boot(struct mock *mock, const struct mock_part *part)
{
	const struct perf_clock clock = { .zero = 1000, .mult = 2, .shift = 1 };

	mock_init(mock, part);
	assert_int_equal(perf_core_create(&mock->host, MOCK_CPUS, &clock, &mock->core), 0);
	assert_int_equal(pt_register(mock->core, MOCK_PT_TYPE), 0);
	assert_int_equal(counters_register(mock->core), 0);
}

void mock_shutdown(struct mock *mock)
{
	mock->at_window = NULL;
	if (mock->core) {
		mock_settle(mock);
		perf_core_destroy(mock->core);
	}
	mock->core = NULL;
	for (unsigned cpu = 0; cpu < MOCK_CPUS; cpu++)
		assert_true(mock->cpus[cpu].lvt_masked);
	assert_int_equal(mock->live_allocations, 0);
	assert_int_equal(mock->account.locked, 0);
}
