/* Steps and options for events that count or sample. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#include "sim/tools/scenario/step.h"

#define SAMPLE_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD)

static const struct range ANY = { 0, UINT64_MAX };

static const struct counter_kind {
	const char *name;
	uint32_t type;
	uint64_t config;
} kinds[] = {
	{ "pt", PT_PMU_TYPE, 0 },
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
	{ "raw", PERF_TYPE_RAW, 0 },
	{ "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
	{ "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
	{ "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
};

static const struct refusal {
	const char *name;
	int number;
} refusals[] = {
	{ "EINVAL", EINVAL }, { "ENOENT", ENOENT }, { "EOPNOTSUPP", EOPNOTSUPP },
	{ "EBUSY", EBUSY },   { "ESRCH", ESRCH },
};

/* Expected errors */

int take_errno(struct loader *loader, struct step *step)
{
	const char *name = take_option(loader, "errno");
	int found = name ? names_find(NAMES_OF(refusals), "errno", name, loader->error) : 0;

	if (name && found >= 0)
		step->refusal = refusals[found].number;
	return found < 0 ? found : 0;
}

int judge_refusal(struct run *run, const struct step *step, int err)
{
	if (-err == step->refusal)
		return 0;
	if (!step->refusal)
		return error_set(run->error, err, "'%s' failed: %s", step->kind->name,
				 os_refusal(run->os, err));
	if (!err)
		return run_fail(run, step, "expected %s, but '%s' succeeded",
				strerrorname_np(step->refusal), step->kind->name);
	return run_fail(run, step, "expected %s, but got %s: %s", strerrorname_np(step->refusal),
			strerrorname_np(-err), os_refusal(run->os, err));
}

/* Parts of `open` */

int take_event_kind(struct loader *loader, const struct step *step, struct event_plan *plan)
{
	const char *name = take_word(loader);
	int found = name ? names_find(NAMES_OF(kinds), "kind of event", name, loader->error)
			 : usage_error(loader, step);

	if (found < 0)
		return found;
	plan->attr.type = kinds[found].type;
	plan->attr.config = kinds[found].config;
	return 0;
}

int load_grouping(struct loader *loader, struct event_plan *plan)
{
	const char *leader = take_option(loader, "group");

	plan->attr.pinned = take_flag(loader, "pinned");
	plan->attr.exclusive = take_flag(loader, "exclusive");
	plan->attr.enable_on_exec = take_flag(loader, "on-exec");
	plan->attr.disabled = !take_flag(loader, "enabled");
	plan->leader = NO_EVENT;
	return leader ? find_event(loader, leader, &plan->leader) : 0;
}

static int load_rate(struct loader *loader, struct perf_event_attr *attr)
{
	const struct range positive = { 1, UINT64_MAX };
	uint64_t period = 0, frequency = 0, wakeup = 0;
	int err = take_number_option(loader, "period", positive, &period);

	if (!err)
		err = take_number_option(loader, "freq", positive, &frequency);
	if (!err)
		err = take_number_option(loader, "wakeup", (struct range){ 1, UINT32_MAX },
					 &wakeup);
	if (!err && period && frequency)
		return load_error(loader, "an event samples by period= or by freq=, not by both");
	attr->sample_period = period | frequency;
	attr->freq = frequency != 0;
	attr->wakeup_events = (uint32_t)wakeup;
	attr->sample_type = attr->sample_period ? SAMPLE_FIELDS : 0;
	attr->precise_ip = take_flag(loader, "precise") ? 2 : 0;
	return err;
}

static int load_trace_control(struct loader *loader, struct perf_event_attr *attr)
{
	uint64_t size = 0;
	int err = take_number_option(loader, "aux-sample", (struct range){ 1, UINT32_MAX }, &size);

	attr->aux_sample_size = (uint32_t)size;
	attr->sample_type |= size ? PERF_SAMPLE_AUX : 0;
	attr->aux_output = take_flag(loader, "aux-output");
	*attr_aux_action(attr) = (take_flag(loader, "aux-pause") ? AUX_PAUSE : 0) |
				 (take_flag(loader, "aux-resume") ? AUX_RESUME : 0);
	return err;
}

static int load_code(struct loader *loader, struct perf_event_attr *attr)
{
	const char *text = take_option(loader, "config");
	uint64_t config = 0;
	int err = text ? parse_within(text, "config", ANY, &config, loader->error)
		       : load_error(loader, "'open raw' needs config=N");

	attr->config = config;
	return err;
}

int load_counter(struct loader *loader, struct event_plan *plan)
{
	struct perf_event_attr *attr = &plan->attr;
	const char *format = take_option(loader, "format");
	int err = attr->type == PERF_TYPE_RAW ? load_code(loader, attr) : 0;

	/* These two happen nowhere else. */
	if (attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
						 attr->config == PERF_COUNT_SW_CPU_MIGRATIONS))
		attr->exclude_kernel = false;
	if (take_flag(loader, "kernel-only")) {
		attr->exclude_kernel = false;
		attr->exclude_user = true;
	}
	if (!err)
		err = load_rate(loader, attr);
	if (!err)
		err = load_trace_control(loader, attr);
	if (!err && format && !(plan->format = keep(loader, strdup(format))))
		return -ENOMEM;
	plan->layout = (struct consumer_layout){ .aux_writable = true, .data_writable = true };
	if (err || !attr->sample_period)
		return err;
	plan->layout.data_writable = !take_flag(loader, "overwrite");
	return load_data_ring(loader, plan);
}

/* The ioctls and prctls */

static int control(struct run *run, const struct step *step, unsigned long request,
		   uintptr_t argument)
{
	struct perf_file *file = consumer_file(run->events[step->event].consumer);

	return judge_refusal(run, step, sys_perf_ioctl(file, request, argument));
}

int load_reach(struct loader *loader, struct step *step)
{
	step->value = take_flag(loader, "alone") ? 0 : PERF_IOC_FLAG_GROUP;
	return 0;
}

int run_enable(struct run *run, const struct step *step)
{
	return control(run, step, PERF_EVENT_IOC_ENABLE, step->value);
}

int run_disable(struct run *run, const struct step *step)
{
	return control(run, step, PERF_EVENT_IOC_DISABLE, step->value);
}

int run_reset(struct run *run, const struct step *step)
{
	return control(run, step, PERF_EVENT_IOC_RESET, step->value);
}

int load_amount(struct loader *loader, struct step *step)
{
	int err = take_errno(loader, step);

	return err ? err : take_number(loader, step, "the number", ANY, &step->value);
}

int run_refresh(struct run *run, const struct step *step)
{
	return control(run, step, PERF_EVENT_IOC_REFRESH, step->value);
}

int run_period(struct run *run, const struct step *step)
{
	return control(run, step, PERF_EVENT_IOC_PERIOD, (uintptr_t)&step->value);
}

/* Takes one of two words, and stores whether it was the second. */
static int take_either(struct loader *loader, struct step *step, const char *no, const char *yes)
{
	step->value = take_flag(loader, yes);
	return step->value || take_flag(loader, no) ? 0 : usage_error(loader, step);
}

int load_output(struct loader *loader, struct step *step)
{
	int err = take_errno(loader, step);

	return err ? err : take_either(loader, step, "resume", "pause");
}

int run_output(struct run *run, const struct step *step)
{
	return control(run, step, PERF_EVENT_IOC_PAUSE_OUTPUT, step->value);
}

int load_prctl(struct loader *loader, struct step *step)
{
	return take_either(loader, step, "disable", "enable");
}

int run_prctl(struct run *run, const struct step *step)
{
	return judge_refusal(run, step,
			     sys_prctl(run->os, step->value ? PR_TASK_PERF_EVENTS_ENABLE
							    : PR_TASK_PERF_EVENTS_DISABLE));
}

int load_close(struct loader *loader, struct step *step)
{
	if (loader->depth)
		return load_error(loader, "'close' cannot be inside a loop");
	((struct event_plan *)deque_at(&loader->scenario->plans, step->event))->gone = true;
	return 0;
}

int run_close(struct run *run, const struct step *step)
{
	consumer_close(run->events[step->event].consumer);
	run->events[step->event].consumer = NULL;
	return 0;
}
