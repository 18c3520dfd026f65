/*
 * The perf core, as a kernel's scheduler and system calls use it. Calls act on the current
 * CPU and return 0 or a negative Linux errno; a failed call changes nothing.
 *
 * Attributes, control pages and records have Linux's layouts. This header names none of
 * them, so it can be included beside <linux/perf_event.h>.
 */
#ifndef DRIVER_PERF_PERF_H
#define DRIVER_PERF_PERF_H

#include "driver/host.h"

#define PERF_MAX_CPUS 4096

struct perf_core;
struct perf_event;
struct perf_task;

/* Published in each control page: ns = zero + (TSC * mult >> shift). */
struct perf_clock {
	uint64_t zero;
	uint32_t mult;
	uint16_t shift;
};

int perf_core_create(struct host *host, unsigned cpus, const struct perf_clock *clock,
		     struct perf_core **result);
/* Every event and task must be gone. Releases the registered PMUs too. */
void perf_core_destroy(struct perf_core *core);

/* Interrupts */

/* The code that an interrupt struck. */
struct perf_regs {
	uint64_t ip;
	bool user;
};

/* The PMI handler. It owns the LVT entry, which perf_core_create() points at NMI. */
void perf_pmi(struct perf_core *core, const struct perf_regs *regs);
/* Wakeups and disables that could not be done where they arose. */
void perf_run_deferred(struct perf_core *core);

/* Tasks */

struct perf_mapping {
	uint64_t start, length, offset;
	const char *path; /* NULL for anonymous memory */
};

/*
 * Creates a task that is not running. With a @parent, which is the current task, it is a
 * fork or, given the same @pid, a new thread, and inherits events.
 */
int perf_task_create(struct perf_core *core, struct perf_task *parent, uint32_t pid, uint32_t tid,
		     void *owner, struct perf_task **result);
void perf_task_sched_in(struct perf_task *task);
void perf_task_sched_out(struct perf_task *task, bool preempted);
/* These two take the current task. */
void perf_task_exec(struct perf_task *task, const char *name, bool setuid);
void perf_task_mmap(struct perf_task *task, const struct perf_mapping *mapping);
/* Frees a task that is current or not running. Events opened on it stay open, and hang up. */
void perf_task_exit(struct perf_task *task);

/* Events */

struct perf_open_request {
	const void *attr;	   /* struct perf_event_attr, as long as its size field says */
	struct perf_task *task;	   /* NULL for all that runs on @cpu */
	int cpu;		   /* -1 for wherever @task runs */
	struct perf_event *leader; /* NULL to start a group */
	void *owner;		   /* for the wakeup hook */
};

int perf_event_open(struct perf_core *core, const struct perf_open_request *request,
		    struct perf_event **result);
/* The event's own mappings must be gone. */
void perf_event_close(struct perf_event *event);

/* Both reach inherited copies, and with @whole_group the other members. */
void perf_event_enable(struct perf_event *event, bool whole_group);
void perf_event_disable(struct perf_event *event, bool whole_group);
uint64_t perf_event_id(const struct perf_event *event);
/* Sends the event's records to @target's ring; NULL undoes it. */
int perf_event_set_output(struct perf_event *event, struct perf_event *target);

#define PERF_POLL_READABLE 0x1
#define PERF_POLL_HANGUP   0x2

/* Consumes the readable state. */
unsigned perf_event_poll(struct perf_event *event);

enum perf_filter_action {
	PERF_FILTER_TRACE,
	PERF_FILTER_START,
	PERF_FILTER_STOP,
};

struct perf_filter {
	enum perf_filter_action action;
	uint64_t start, size; /* an offset into @path, or without one an address */
	const char *path;
};

/* Replaces the address filters, of inherited copies too. Copies what it keeps. */
int perf_event_set_filters(struct perf_event *event, const struct perf_filter *filters,
			   size_t count);

/* Mappings */

/* One user's locked memory, in pages. It outlives that user's mappings. */
struct perf_account {
	uint64_t locked, allowed;
	bool privileged;
};

struct perf_mmap_request {
	uint64_t offset, length; /* bytes; offset 0 is the control page and the data ring */
	bool writable, shared;
	struct perf_account *account;
};

struct perf_mmap {
	void *const *pages; /* one address for each page, valid until the unmap */
	size_t nr_pages;
	bool aux;
};

int perf_event_mmap(struct perf_event *event, const struct perf_mmap_request *request,
		    struct perf_mmap *map);
void perf_event_munmap(struct perf_event *event, const struct perf_mmap *map);

#endif
