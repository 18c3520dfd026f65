#include "tb/system/sabotage.h"

#include "sim/kernel/internal.h"

static struct sabotage hooks;
static struct sabotaged seen;
static struct host_ops ops;

uint64_t *sabotaged_entry(const struct sabotaged *driver, size_t index)
{
	return memory_at(os_machine(driver->os)->memory, driver->base + 8 * index);
}

static uint64_t broken_rdmsr(struct host *host, uint32_t msr)
{
	uint64_t value = os_host_ops.rdmsr(host, msr);

	return hooks.on_rdmsr ? hooks.on_rdmsr(&seen, msr, value) : value;
}

static void broken_wrmsr(struct host *host, uint32_t msr, uint64_t value)
{
	bool starts = msr == MSR_RTIT_CTL && value & CTL_TRACE_EN;

	seen.starts += starts;
	if (msr == MSR_RTIT_OUTPUT_BASE)
		seen.base = value;
	if (msr == MSR_RTIT_OUTPUT_MASK_PTRS)
		seen.pointers = value;
	if (starts && hooks.before_start)
		hooks.before_start(&seen);
	os_host_ops.wrmsr(host, msr, hooks.on_wrmsr ? hooks.on_wrmsr(&seen, msr, value) : value);
	if (starts && hooks.after_start)
		hooks.after_start(&seen);
}

static void come_between(void *context, struct os *os)
{
	(void)context;
	seen = (struct sabotaged){ .os = os };
	ops = os_host_ops;
	ops.rdmsr = broken_rdmsr;
	ops.wrmsr = broken_wrmsr;
	os->base.host.ops = &ops;
}

struct run_options sabotaged_run(struct sabotage sabotage)
{
	hooks = sabotage;
	return (struct run_options){ .prepare = come_between };
}

static void assert_goes_on(const struct run_options *options, const char *scenario,
			   const struct report *halted)
{
	struct report report = play_with(options, "set check.continue=on\n%s", scenario);

	assert_ptr_equal(report.rule, halted->rule);
	assert_int_equal(report.cycle, halted->cycle);
	assert_true(report.stats.cycles >= halted->stats.cycles);
	assert_null(strstr(report.failure, "then: no-progress"));
}

struct report assert_trips(enum rule_id rule, struct sabotage sabotage, const char *scenario)
{
	struct run_options options = sabotaged_run(sabotage);
	struct report report;

	play("%s", scenario);
	report = play_with(&options, "%s", scenario);
	if (report.rule != rules[rule].name)
		give_up("expected %s, but got: %s", rules[rule].name,
			report.failed ? report.failure : "a pass");
	assert_goes_on(&options, scenario, &report);
	return report;
}
