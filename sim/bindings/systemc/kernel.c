#include "sim/bindings/systemc/kernel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "driver/pt/pt.h"
#include "sim/base/util.h"
#include "sim/hw/msr.h"
#include "sim/kernel/file.h"

#define DATA_BYTES (8 * PAGE_BYTES)
#define AUX_BYTES  (64 * KIB)
#define WATERMARK  (16 * KIB)
#define TASK_ID	   1000

struct mapping {
	struct perf_mmap map;
	uint8_t *bytes;
};

struct kernel {
	struct host host; /* first, so that a hook can cast its argument */
	struct core *core;
	const struct kernel_job *job;
	struct kernel_figures *figures;
	struct error *error;
	bool faulted, deferring, woken;

	struct perf_core *perf;
	struct perf_task *task;
	struct perf_event *event;
	struct perf_account account;
	struct mapping data, aux;
};

#define KERNEL(host) ((struct kernel *)(host))

/* The driver's host hooks. There is one CPU, and a cycle lasts a nanosecond. */

static uint64_t access_msr(struct host *host, bool write, uint32_t msr, uint64_t value)
{
	if (!core_access_msr(KERNEL(host)->core, write, msr, &value)) {
		KERNEL(host)->faulted = true;
		error_format(KERNEL(host)->error, "an access to %s raised #GP", msr_name(msr).text);
	}
	return value;
}

static uint64_t read_msr(struct host *host, uint32_t msr)
{
	return access_msr(host, false, msr, 0);
}

static void write_msr(struct host *host, uint32_t msr, uint64_t value)
{
	access_msr(host, true, msr, value);
}

static unsigned only_cpu(struct host *host)
{
	(void)host;
	return 0;
}

static struct cpuid_leaf cpuid(struct host *host, uint32_t leaf, uint32_t subleaf)
{
	const struct profile *profile = settings_profile(&KERNEL(host)->job->settings);
	struct cpuid_regs regs = profile_cpuid(profile, leaf, subleaf);

	return (struct cpuid_leaf){ regs.eax, regs.ebx, regs.ecx, regs.edx };
}

static void barrier(struct host *host)
{
	core_barrier(KERNEL(host)->core);
}

static uint64_t now(struct host *host)
{
	return core_now(KERNEL(host)->core);
}

static void call_here(struct host *host, unsigned cpu, void (*function)(void *), void *arg)
{
	(void)host;
	(void)cpu;
	function(arg);
}

static void *allocate(struct host *host, size_t size)
{
	(void)host;
	return calloc(1, size);
}

static void release(struct host *host, void *memory)
{
	(void)host;
	free(memory);
}

static void *allocate_pages(struct host *host, unsigned order, enum host_page_use use)
{
	(void)use;
	return memory_alloc(KERNEL(host)->job->memory, order);
}

static void release_pages(struct host *host, void *pages, unsigned order)
{
	if (pages)
		memory_free(KERNEL(host)->job->memory, pages, order);
}

static uint64_t physical(struct host *host, const void *address)
{
	return memory_phys(KERNEL(host)->job->memory, address);
}

static void defer(struct host *host)
{
	KERNEL(host)->deferring = true;
}

static void wake(struct host *host, void *owner)
{
	(void)owner;
	KERNEL(host)->woken = true;
}

static bool no_mappings(struct host *host, void *owner, size_t index, struct perf_mapping *mapping)
{
	(void)host;
	(void)owner;
	(void)index;
	(void)mapping;
	return false;
}

static void keep_line(struct host *host, const char *line)
{
	error_format(KERNEL(host)->error, "%s", line);
}

static void ignore_entry(struct host *host, const char *function)
{
	(void)host;
	(void)function;
}

static void ignore_return(struct host *host)
{
	(void)host;
}

static const struct host_ops hooks = {
	.cpu = only_cpu,
	.rdmsr = read_msr,
	.wrmsr = write_msr,
	.cpuid = cpuid,
	.barrier = barrier,
	.now = now,
	.call_on_cpu = call_here,
	.alloc = allocate,
	.free = release,
	.alloc_pages = allocate_pages,
	.free_pages = release_pages,
	.virt_to_phys = physical,
	.defer = defer,
	.wakeup = wake,
	.task_mapping = no_mappings,
	.log = keep_line,
	.enter = ignore_entry,
	.leave = ignore_return,
};

void kernel_pmi(struct kernel *kernel, uint64_t ip, bool user)
{
	kernel->figures->pmis++;
	perf_pmi(kernel->perf, &(struct perf_regs){ ip, user });
}

/* The reader */

static uint64_t data_word(const struct kernel *kernel, uint64_t position)
{
	return *(const uint64_t *)(kernel->data.bytes + PAGE_BYTES + position % DATA_BYTES);
}

static void drain(struct kernel *kernel)
{
	struct perf_event_mmap_page *control = (struct perf_event_mmap_page *)kernel->data.bytes;

	while (control->aux_tail < control->aux_head) {
		uint64_t offset = control->aux_tail % AUX_BYTES;
		uint64_t count = min_u64(control->aux_head - control->aux_tail, AUX_BYTES - offset);

		if (kernel->job->aux)
			fwrite(kernel->aux.bytes + offset, 1, count, kernel->job->aux);
		control->aux_tail += count;
	}
	while (control->data_tail < control->data_head) {
		uint64_t header = data_word(kernel, control->data_tail);

		if ((uint32_t)header == PERF_RECORD_AUX)
			kernel->figures->truncated += data_word(kernel, control->data_tail + 24) &
						      PERF_AUX_FLAG_TRUNCATED;
		control->data_tail += header >> 48;
	}
	kernel->figures->delivered = control->aux_tail;
	kernel->figures->wraps = control->aux_tail / AUX_BYTES;
}

static void run_deferred(struct kernel *kernel)
{
	while (kernel->deferring) {
		kernel->deferring = false;
		perf_run_deferred(kernel->perf);
	}
}

static void serve_reader(struct kernel *kernel)
{
	run_deferred(kernel);
	if (!kernel->woken)
		return;
	kernel->woken = false;
	drain(kernel);
	perf_event_enable(kernel->event, false);
	run_deferred(kernel);
}

/* The task */

static int map_buffer(struct kernel *kernel, struct mapping *mapping, uint64_t offset,
		      uint64_t length)
{
	struct perf_mmap_request request = { offset, length, true, true, &kernel->account };
	int err = perf_event_mmap(kernel->event, &request, &mapping->map);

	if (err)
		return err;
	mapping->bytes =
		memory_view(kernel->job->memory, mapping->map.pages, mapping->map.nr_pages, true);
	return mapping->bytes ? 0 : -ENOMEM;
}

static void unmap_buffer(struct kernel *kernel, struct mapping *mapping)
{
	if (mapping->bytes)
		munmap(mapping->bytes, mapping->map.nr_pages * PAGE_BYTES);
	if (mapping->map.pages)
		perf_event_munmap(kernel->event, &mapping->map);
}

static int open_event(struct kernel *kernel)
{
	struct perf_event_attr attr = { .type = PT_PMU_TYPE,
					.size = sizeof(attr),
					.disabled = 1,
					.exclude_kernel = 1,
					.aux_watermark = WATERMARK };
	struct perf_open_request request = { .attr = &attr, .task = kernel->task, .cpu = -1 };
	struct perf_event_mmap_page *control;
	int err = perf_event_open(kernel->perf, &request, &kernel->event);

	if (err || (err = map_buffer(kernel, &kernel->data, 0, PAGE_BYTES + DATA_BYTES)))
		return err;
	control = (struct perf_event_mmap_page *)kernel->data.bytes;
	control->aux_offset = PAGE_BYTES + DATA_BYTES;
	control->aux_size = AUX_BYTES;
	return map_buffer(kernel, &kernel->aux, control->aux_offset, AUX_BYTES);
}

static void run_groups(struct kernel *kernel, const struct retire_group *groups, size_t count)
{
	uint64_t *instructions = &kernel->figures->instructions;
	size_t wanted = 0;

	for (; wanted < count && *instructions < kernel->job->instructions; wanted++)
		*instructions += groups[wanted].cpl == CPL_KERNEL ? 0 : groups[wanted].count;
	for (size_t done = 0; done < wanted;) {
		done += core_run(kernel->core, groups + done, wanted - done);
		serve_reader(kernel);
	}
}

static int trace_workload(struct kernel *kernel)
{
	struct workload *workload = NULL;
	struct workload_item item;
	int err = os_open_synthetic(&kernel->job->settings, &workload, kernel->error);

	perf_event_enable(kernel->event, false);
	while (!err && kernel->figures->instructions < kernel->job->instructions) {
		err = workload_next(workload, &item, kernel->error);
		if (!err && item.kind == WORKLOAD_RUN)
			run_groups(kernel, item.run.groups, item.run.count);
	}
	core_enter_kernel(kernel->core);
	perf_event_disable(kernel->event, false);
	run_deferred(kernel);
	drain(kernel);
	workload_close(workload);
	return err;
}

static int run_task(struct kernel *kernel)
{
	int err = perf_task_create(kernel->perf, NULL, TASK_ID, TASK_ID, NULL, &kernel->task);

	if (err)
		return err;
	perf_task_sched_in(kernel->task);
	err = open_event(kernel);
	if (!err)
		err = trace_workload(kernel);
	unmap_buffer(kernel, &kernel->aux);
	unmap_buffer(kernel, &kernel->data);
	if (kernel->event)
		perf_event_close(kernel->event);
	perf_task_exit(kernel->task);
	return err;
}

int kernel_run(struct core *core, const struct kernel_job *job, struct kernel_figures *figures,
	       struct error *error)
{
	struct kernel kernel = { .host = { &hooks },
				 .core = core,
				 .job = job,
				 .figures = figures,
				 .error = error,
				 .account = { .privileged = true } };
	int err;

	error_format(error, "out of memory");
	err = perf_core_create(&kernel.host, 1, &(struct perf_clock){ .mult = 1 }, &kernel.perf);
	if (err)
		return err;
	core_attach(core, &kernel);
	err = pt_register(kernel.perf, PT_PMU_TYPE);
	if (!err)
		err = run_task(&kernel);
	core_attach(core, NULL);
	perf_core_destroy(kernel.perf);
	return kernel.faulted ? -EIO : err;
}
