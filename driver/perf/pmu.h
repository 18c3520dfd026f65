/* What a PMU implements, and what the perf core offers it in return. */
#ifndef DRIVER_PERF_PMU_H
#define DRIVER_PERF_PMU_H

#include "driver/lib/list.h"
#include "driver/perf/abi.h"
#include "driver/perf/perf.h"

#define PERF_MAX_PMUS	 32
#define PERF_MAX_FILTERS 4

struct perf_context;
struct perf_format;
struct perf_output;
struct perf_pmu;
struct perf_ring;

enum perf_state {
	PERF_STATE_EXITED,   /* its task is gone */
	PERF_STATE_ERROR,    /* pinned and did not fit, or lost the leader that it needs */
	PERF_STATE_OFF,	     /* disabled */
	PERF_STATE_INACTIVE, /* enabled, and waiting for its task or its turn */
	PERF_STATE_ACTIVE,   /* on the PMU */
};

/* An address filter, resolved for one task. A file that is not mapped gives size 0. */
struct perf_range {
	enum perf_filter_action action;
	uint64_t start, size;
};

struct perf_totals {
	uint64_t count, enabled, running;
};

struct perf_event {
	/* A PMU may read these. */
	struct perf_core *core;
	struct perf_pmu *pmu;
	struct abi_attr attr;
	struct perf_event *leader; /* itself, for a leader */
	struct list members;	   /* of a leader, without itself */
	struct list group_link;	   /* in the leader's members, or a leader in its context */
	struct perf_range ranges[PERF_MAX_FILTERS];
	size_t nr_ranges;
	bool aux_paused;
	uint64_t period; /* events between samples; 0 when only counting */

	/* A PMU may write these. */
	void *pmu_data;		  /* event_size bytes, zero at event_init() */
	struct perf_totals total; /* it adds to the count; the times are the core's */
	bool itrace_started;	  /* set once tracing has really begun */

	/* The rest is the core's. */
	enum perf_state state;
	uint64_t id;
	int cpu;
	struct perf_context *context; /* NULL once exited */
	struct list context_link;
	uint64_t stamp; /* the context's time when the totals were last brought up to date */
	bool pending_disable;

	struct perf_event *parent; /* the opened event, for a copy at any depth */
	struct list copies;
	struct list family_link; /* in the parent's copies, or in the core's opened events */

	/* Opened events only. */
	void *owner;
	struct perf_task *opener;
	struct perf_totals exited_copies;
	uint64_t lost;
	struct perf_ring *ring;
	struct list ring_link;
	unsigned mappings;
	struct perf_filter *filters;
	size_t nr_filters;
};

/* The pages of an AUX ring. They outlive whatever setup_aux() builds on them. */
struct perf_aux_area {
	void **pages;
	uint8_t *orders; /* for each page, the order of the contiguous chunk that holds it */
	size_t nr_pages;
	bool overwrite;
};

/* Only event_init, add, del and release are required. */
struct perf_pmu_ops {
	/*
	 * Checks the attributes of a new event or inherited copy, which has its leader but is not
	 * among the members yet. -ENOENT means no such event. It must acquire nothing.
	 */
	int (*event_init)(struct perf_event *event);
	/* Frees the PMU, at perf_core_destroy(). */
	void (*release)(struct perf_pmu *pmu);

	/*
	 * The next group runs on the event's CPU.
	 *
	 * add() claims the hardware and starts it. It returns -EBUSY if other events are in the
	 * way, and another error if this one cannot run now. del() stops and releases it. stop()
	 * and start() do the same without giving up the claim, and do nothing when repeated.
	 */
	int (*add)(struct perf_event *event);
	void (*del)(struct perf_event *event);
	void (*start)(struct perf_event *event);
	void (*stop)(struct perf_event *event);
	/* Brings the count of an active event up to date. */
	void (*read)(struct perf_event *event);
	/* Holds all counting on this CPU, or lets it go, so that a group starts as one. */
	void (*hold)(struct perf_pmu *pmu, bool held);

	/* The GLOBAL_STATUS bits that interrupt() serves. The core acknowledges them first. */
	uint64_t (*pmi_bits)(struct perf_pmu *pmu);
	void (*interrupt)(struct perf_pmu *pmu, uint64_t status, const struct perf_regs *regs);

	/* Returns the PMU's own state for the area, or NULL to refuse it. */
	void *(*setup_aux)(struct perf_event *event, const struct perf_aux_area *area);
	void (*free_aux)(void *buffer);
	int (*check_filters)(struct perf_event *event, const struct perf_filter *filters,
			     size_t count);
};

#define PERF_PMU_SOFTWARE  0x1u /* its events always fit */
#define PERF_PMU_EXCLUSIVE 0x2u /* one event at a time on a CPU */
#define PERF_PMU_ITRACE	   0x4u /* announce its events with ITRACE_START */
#define PERF_PMU_AUX_NO_SG 0x8u /* an overwrite area must be one chunk */

/* A PMU embeds this in its own state. */
struct perf_pmu {
	const struct perf_pmu_ops *ops;
	uint32_t type; /* attr.type; ABI_TYPE_RAW also receives ABI_TYPE_HARDWARE */
	unsigned flags;
	size_t event_size;

	/* Set by perf_pmu_register(). */
	struct host *host;
	uint32_t bit;
};

/* Returns 0, -EEXIST if the type is taken, or -ENOSPC. On success the core owns @pmu. */
int perf_pmu_register(struct perf_core *core, struct perf_pmu *pmu);
struct host *perf_core_host(const struct perf_core *core);
unsigned perf_core_cpus(const struct perf_core *core);

static inline bool perf_event_has(const struct perf_event *event, uint64_t attr_flags)
{
	return event->attr.flags & attr_flags;
}

/* AUX transactions. All are NMI-safe, and none nests. */

struct perf_aux_handle {
	struct perf_event *event; /* NULL outside a transaction */
	struct perf_ring *ring;
	uint64_t head; /* where output starts; in overwrite mode the PMU moves it before the end */
	uint64_t room; /* free bytes from the head on: all of them may be used */
	uint64_t wakeup; /* the position, beyond the head, at which the reader wants waking */
	uint64_t flags;	 /* ABI_AUX_FLAG_*, for the PMU to set */
};

/*
 * Returns what setup_aux() made, or NULL if there is no area, it is in use, or the event is
 * about to be disabled. A full ring also gives NULL, wakes the reader and disables the event.
 */
void *perf_aux_output_begin(struct perf_aux_handle *handle, struct perf_event *event);
/* Publishes @size bytes. ABI_AUX_FLAG_TRUNCATED wakes the reader and disables the event. */
void perf_aux_output_end(struct perf_aux_handle *handle, uint64_t size);
/* Moves the head with no record. Returns 0 or -ENOSPC. */
int perf_aux_output_skip(struct perf_aux_handle *handle, uint64_t size);

#endif
