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
/*
 * The highest attr.sample_freq, at first 100,000, and the interrupts that one event may take
 * between two ticks before it is throttled, at first 400. With 0 none is throttled.
 */
void perf_core_limit_sampling(struct perf_core *core, uint32_t frequency, uint32_t per_tick);

/* Interrupts */

/* The interrupted code. */
struct perf_regs {
	uint64_t ip;
	bool user;
};

/* The PMI handler. It owns the LVT entry, which perf_core_create() points at NMI. */
void perf_pmi(struct perf_core *core, const struct perf_regs *regs);
/* Wakeups and disables that could not be done where they arose. */
void perf_run_deferred(struct perf_core *core);
/* The timer interrupt: multiplexes groups, ends throttling, and samples clocks. */
void perf_tick(struct perf_core *core, const struct perf_regs *regs);
/* The interrupt that the set_timer() hook asked for: it samples clocks between ticks. */
void perf_timer(struct perf_core *core, const struct perf_regs *regs);
void perf_page_fault(struct perf_core *core, const struct perf_regs *regs, uint64_t address,
		     bool major);

/* Tasks */

#define PERF_BUILD_ID_MAX 20

/* What MMAP2 says of a mapping beyond its place. All zero is private code with no identity. */
struct perf_mapping_details {
	bool writable, unreadable, shared;
	uint8_t build_id_size, build_id[PERF_BUILD_ID_MAX];
	uint32_t major, minor;
	uint64_t inode;
};

struct perf_mapping {
	uint64_t start, length, offset;
	const char *path; /* NULL for anonymous memory */
	struct perf_mapping_details details;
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
/* The current task has given @task, a thread of its process, a new name. */
void perf_task_rename(struct perf_task *task, const char *name);
/* Frees a task that is current or not running. Events opened on it stay open, and hang up. */
void perf_task_exit(struct perf_task *task);
/* The two prctls: they switch each event that @task opened, whatever that event watches. */
void perf_task_enable_events(struct perf_task *task);
void perf_task_disable_events(struct perf_task *task);

/* Events */

struct perf_open_request {
	const void *attr;	   /* struct perf_event_attr, as long as its size field says */
	struct perf_task *task;	   /* NULL for all that runs on @cpu */
	int cpu;		   /* -1 for wherever @task runs */
	struct perf_event *leader; /* NULL to start a group */
	void *owner;		   /* for the wakeup hook */
	const char *format;	   /* of its samples; NULL for "default", which is Linux's */
};

int perf_event_open(struct perf_core *core, const struct perf_open_request *request,
		    struct perf_event **result);
/* The event's own mappings must be gone. */
void perf_event_close(struct perf_event *event);

/*
 * These three reach inherited copies, and with @whole_group the other members. A reset leaves what
 * copies that have exited counted.
 */
void perf_event_enable(struct perf_event *event, bool whole_group);
void perf_event_disable(struct perf_event *event, bool whole_group);
void perf_event_reset(struct perf_event *event, bool whole_group);
/* Enables the event for @samples more. -EINVAL if it is inherited or does not sample. */
int perf_event_refresh(struct perf_event *event, uint32_t samples);
/* Sets the period, or the frequency, of inherited copies too. Returns 0 or -EINVAL. */
int perf_event_set_period(struct perf_event *event, uint64_t value);
/* Turns the signal() hook on or off for the event and its copies. */
void perf_event_set_signalling(struct perf_event *event, bool on);
/*
 * How many more events @task can cause before the event overflows, or UINT64_MAX. It disturbs
 * nothing, needs the rdpmc() hook, and must be called on the task's CPU if it has one.
 */
uint64_t perf_event_until_overflow(struct perf_event *event, const struct perf_task *task);
/* A paused data ring drops records, and counts them as lost. -EINVAL without one. */
int perf_event_pause_output(struct perf_event *event, bool paused);
/*
 * Stores what attr.read_format asks for, with inherited copies added in. Returns its length in
 * bytes, 0 for an event in the error state, or -ENOSPC if @size is too small.
 */
long perf_event_read(struct perf_event *event, void *buffer, size_t size);
uint64_t perf_event_id(const struct perf_event *event);
/* Sends the event's records to @target's ring; NULL undoes it. */
int perf_event_set_output(struct perf_event *event, struct perf_event *target);

#define PERF_POLL_READABLE 0x1
#define PERF_POLL_HANGUP   0x2

/* Consumes the readable state. */
unsigned perf_event_poll(struct perf_event *event);
/* Its own, or the one that it has been sent to. */
bool perf_event_has_ring(const struct perf_event *event);
/* The part of PERF_FORMAT_LOST that is not samples. */
uint64_t perf_event_lost_records(const struct perf_event *event);
/* Records that did not fit in the ring. A LOST record says so only when a later one does fit. */
uint64_t perf_event_pending_lost(const struct perf_event *event);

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

/* Stands in for the host's alloc_pages() while one mapping gets its AUX chunks. */
struct perf_aux_allocator {
	void *(*alloc_chunk)(struct perf_aux_allocator *allocator, unsigned order);
};

int perf_event_mmap_from(struct perf_event *event, const struct perf_mmap_request *request,
			 struct perf_aux_allocator *allocator, struct perf_mmap *map);
void perf_event_munmap(struct perf_event *event, const struct perf_mmap *map);

#endif
