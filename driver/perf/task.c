/* What the scheduler, fork, exec, mmap and exit tell the core. */
#include "driver/perf/internal.h"

static void exit_events(struct perf_task *task, uint64_t only_with)
{
	list_for_each_safe(struct perf_event, event, &task->context.events, context_link) {
		if (!only_with || perf_event_has(event, only_with))
			perf_event_exit(event, !only_with);
	}
}

static int inherit_events(struct perf_task *parent, struct perf_task *child)
{
	list_for_each(struct perf_event, event, &parent->context.events, context_link) {
		int err;

		if (event->leader != event || !perf_event_has(event, ABI_ATTR_INHERIT))
			continue;
		if (perf_event_has(event, ABI_ATTR_INHERIT_THREAD) && child->pid != parent->pid)
			continue;
		err = perf_event_inherit_group(event, child);
		if (err)
			return err;
	}
	return 0;
}

int perf_task_create(struct perf_core *core, struct perf_task *parent, uint32_t pid, uint32_t tid,
		     void *owner, struct perf_task **result)
{
	HOST_FRAME(core->host);
	struct perf_task *task = host_alloc(core->host, sizeof(*task));

	if (!task)
		return -ENOMEM;
	task->core = core;
	task->pid = pid;
	task->tid = tid;
	task->owner = owner;
	perf_context_init(&task->context, task);

	if (parent) {
		int err = inherit_events(parent, task);

		if (err) {
			exit_events(task, 0);
			host_free(core->host, task);
			return err;
		}
		task->parent_pid = pid == parent->pid ? parent->parent_pid : parent->pid;
		perf_report_task(parent, task, ABI_RECORD_FORK);
	}
	list_append(&core->tasks, &task->link);
	*result = task;
	return 0;
}

void perf_task_sched_in(struct perf_task *task)
{
	HOST_FRAME(task->core->host);
	struct perf_cpu *cpu = perf_this_cpu(task->core);

	perf_cpu_hold(cpu);
	perf_cpu_flush(cpu);
	cpu->task = task;
	perf_context_enter(&task->context, cpu);
	/* Reported first, so that a decoder knows whose trace follows. */
	perf_report_switch(task, 0);
	perf_cpu_schedule(cpu);
	if (task->last_cpu && task->last_cpu != cpu)
		perf_software_event(task->core, ABI_COUNT_SW_CPU_MIGRATIONS, NULL, 0);
	task->last_cpu = cpu;
	perf_cpu_release(cpu);
}

void perf_task_sched_out(struct perf_task *task, bool preempted)
{
	HOST_FRAME(task->core->host);
	struct perf_cpu *cpu = task->context.cpu;

	perf_software_event(task->core, ABI_COUNT_SW_CONTEXT_SWITCHES, NULL, 0);
	perf_context_leave(&task->context);
	perf_report_switch(task, ABI_RECORD_MISC_SWITCH_OUT |
					 (preempted ? ABI_RECORD_MISC_SWITCH_OUT_PREEMPT : 0));
	cpu->task = NULL;
}

static void enable_on_exec(struct perf_task *task)
{
	list_for_each(struct perf_event, event, &task->context.events, context_link) {
		if (!perf_event_has(event, ABI_ATTR_ENABLE_ON_EXEC))
			continue;
		event->attr.flags &= ~ABI_ATTR_ENABLE_ON_EXEC;
		perf_event_enable_one(event, NULL);
	}
}

void perf_task_exec(struct perf_task *task, const char *name, bool setuid)
{
	HOST_FRAME(task->core->host);
	struct perf_cpu *cpu = perf_this_cpu(task->core);

	perf_cpu_hold(cpu);
	/* Whoever opened the events has no right to watch a program that gains privileges. */
	exit_events(task, setuid ? 0 : ABI_ATTR_REMOVE_ON_EXEC);
	perf_filters_exec(task);
	enable_on_exec(task);
	perf_cpu_release(cpu);
	perf_report_comm(task, name, ABI_RECORD_MISC_COMM_EXEC);
}

void perf_task_rename(struct perf_task *task, const char *name)
{
	HOST_FRAME(task->core->host);

	perf_report_comm(task, name, 0);
}

void perf_task_mmap(struct perf_task *task, const struct perf_mapping *mapping)
{
	HOST_FRAME(task->core->host);

	perf_filters_mmap(task, mapping);
	perf_report_mmap(task, mapping);
}

void perf_task_exit(struct perf_task *task)
{
	HOST_FRAME(task->core->host);
	struct perf_core *core = task->core;
	struct perf_cpu *cpu = task->context.cpu;

	/* The last trace is published before EXIT, where a decoder finishes the thread. */
	if (cpu)
		perf_context_leave(&task->context);
	perf_report_task(task, task, ABI_RECORD_EXIT);
	exit_events(task, 0);
	if (cpu) {
		perf_report_switch(task, ABI_RECORD_MISC_SWITCH_OUT);
		cpu->task = NULL;
	}

	list_for_each(struct perf_event, event, &core->events, family_link) {
		if (event->opener == task)
			event->opener = NULL;
	}
	list_remove(&task->link);
	host_free(core->host, task);
}
