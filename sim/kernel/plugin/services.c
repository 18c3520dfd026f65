/* What a plug-in may call. Nothing that it passes is trusted. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "sim/kernel/internal.h"
#include "sim/kernel/plugin/internal.h"

/* An operation that passes more NMI windows than this is polling for what will never come. */
#define MAX_WINDOWS 100000

static struct plugin *this_plugin(void)
{
	return guard_current()->plugin;
}

static struct os *this_os(void)
{
	return this_plugin()->os;
}

static _Noreturn void end_run(enum rule_id rule, const char *what)
{
	struct os *os = this_os();

	checker_report(os->checker, os->cpu->pmu.index, rule, "in %s(), the driver %s",
		       guard_current()->operation, what);
	guard_escape();
}

void plugin_misuse(const char *format, ...)
{
	char what[256];
	va_list args;

	va_start(args, format);
	vsnprintf(what, sizeof(what), format, args);
	va_end(args);
	end_run(RULE_PLUGIN_MISUSE, what);
}

void plugin_resume(void)
{
	if (this_os()->machine->sim.halted)
		guard_escape();
	if (++guard_current()->windows > MAX_WINDOWS)
		end_run(RULE_NO_PROGRESS, "keeps polling, and does not return");
}

/* The current CPU */

static unsigned serve_cpu(void)
{
	return this_os()->cpu->pmu.index;
}

static uint64_t serve_rdmsr(uint32_t msr)
{
	uint64_t value = os_host_ops.rdmsr(&this_os()->base.host, msr);

	plugin_resume();
	return value;
}

static void serve_wrmsr(uint32_t msr, uint64_t value)
{
	os_host_ops.wrmsr(&this_os()->base.host, msr, value);
	plugin_resume();
}

static void serve_cpuid(uint32_t leaf, uint32_t subleaf, uint32_t registers[4])
{
	struct cpuid_leaf result = os_host_ops.cpuid(&this_os()->base.host, leaf, subleaf);

	registers[0] = result.eax;
	registers[1] = result.ebx;
	registers[2] = result.ecx;
	registers[3] = result.edx;
}

static void serve_barrier(void)
{
	cpu_barrier(this_os()->cpu);
	plugin_resume();
}

static void serve_call_on_cpu(unsigned cpu, void (*function)(void *), void *argument)
{
	if (cpu >= this_os()->machine->cpu_count)
		plugin_misuse("called on CPU %u, which does not exist", cpu);
	os_host_ops.call_on_cpu(&this_os()->base.host, cpu, function, argument);
	plugin_resume();
}

/* Memory */

#define ORDER_BITS 8

/* Returns its index, or SIZE_MAX when memory runs out. */
static size_t find_site(struct deque *sites)
{
	struct allocation_site here = { guard_current()->operation, guard_caller(), 0 };

	for (size_t i = 0; i < sites->count; i++) {
		const struct allocation_site *site = deque_at(sites, i);

		if (site->operation == here.operation && site->function == here.function)
			return i;
	}
	return deque_append(sites, &here, 1) ? sites->count - 1 : SIZE_MAX;
}

static uint64_t *held_at(const struct plugin *plugin, size_t site)
{
	return &((struct allocation_site *)deque_at(&plugin->sites, site))->held;
}

static void *serve_alloc_pages(unsigned order)
{
	struct plugin *plugin = this_plugin();
	struct memory *memory = this_os()->machine->memory;
	size_t site = find_site(&plugin->sites);
	void *pages = site == SIZE_MAX ? NULL : memory_alloc(memory, order);

	if (!pages)
		return NULL;
	if (!map_put(&plugin->allocations, (uintptr_t)pages, site << ORDER_BITS | (order + 1))) {
		memory_free(memory, pages, order);
		return NULL;
	}
	*held_at(plugin, site) += UINT64_C(1) << order;
	return pages;
}

static void serve_free_pages(void *pages, unsigned order)
{
	struct plugin *plugin = this_plugin();
	uint64_t allocation = map_get(&plugin->allocations, (uintptr_t)pages);

	if (!pages)
		return;
	if (allocation % (1U << ORDER_BITS) != (uint64_t)order + 1)
		plugin_misuse("freed pages of order %u that it does not hold", order);
	*held_at(plugin, allocation >> ORDER_BITS) -= UINT64_C(1) << order;
	map_remove(&plugin->allocations, (uintptr_t)pages);
	memory_free(this_os()->machine->memory, pages, order);
}

void plugin_check_leaks(struct plugin *plugin)
{
	struct os *os = plugin->os;

	/* A run that has halted calls the driver no more, so it had no chance to free them. */
	for (size_t i = 0; i < plugin->sites.count && !os->machine->sim.halted; i++) {
		const struct allocation_site *site = deque_at(&plugin->sites, i);

		if (site->held && (plugin->ops.remove || strcmp(site->operation, "probe") != 0))
			checker_report(os->checker, os->cpu->pmu.index, RULE_DRIVER_LEAK,
				       "every event is closed, and the driver still holds %" PRIu64
				       " of the pages that %s allocated in %s()",
				       site->held, site->function ? site->function : "it",
				       site->operation);
	}
}

static uint64_t serve_virt_to_phys(const void *address)
{
	const struct memory *memory = this_os()->machine->memory;

	if (!memory_holds(memory, address))
		plugin_misuse("asked for the physical address of memory that has none");
	return memory_phys(memory, address);
}

static void *serve_phys_to_virt(uint64_t address)
{
	void *virtual = memory_find(this_os()->machine->memory, address);

	if (!virtual)
		plugin_misuse("used physical address 0x%" PRIx64 ", where nothing is allocated",
			      address);
	return virtual;
}

/* Diagnostics */

static void serve_log(const char *line)
{
	os_host_ops.log(&this_os()->base.host, line);
}

static void serve_fail(const char *why)
{
	struct error what;

	error_format(&what, "gave up: %s", why);
	end_run(RULE_DRIVER_CRASH, what.text);
}

static void serve_enter(const char *name)
{
	if (!name || !*name)
		plugin_misuse("entered a function without a name");
	guard_current()->frames++;
	cpu_push_frame(this_os()->cpu, name);
}

static void serve_leave(void)
{
	if (!guard_current()->frames)
		plugin_misuse("left a function that it had not entered");
	guard_current()->frames--;
	cpu_pop_frame(this_os()->cpu);
}

static const char *serve_function_at(const void *address)
{
	return symbols_function_at(this_plugin(), (uintptr_t)address);
}

const struct topasim_plugin_host plugin_services = {
	.size = sizeof(struct topasim_plugin_host),
	.cpu = serve_cpu,
	.rdmsr = serve_rdmsr,
	.wrmsr = serve_wrmsr,
	.cpuid = serve_cpuid,
	.barrier = serve_barrier,
	.call_on_cpu = serve_call_on_cpu,
	.alloc_pages = serve_alloc_pages,
	.free_pages = serve_free_pages,
	.virt_to_phys = serve_virt_to_phys,
	.phys_to_virt = serve_phys_to_virt,
	.aux_begin = plugin_aux_begin,
	.aux_end = plugin_aux_end,
	.aux_sample = plugin_aux_sample,
	.log = serve_log,
	.fail = serve_fail,
	.enter = serve_enter,
	.leave = serve_leave,
	.function_at = serve_function_at,
};
