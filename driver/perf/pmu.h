/* What a PMU implements, and what the perf core offers it in return. */
#ifndef DRIVER_PERF_PMU_H
#define DRIVER_PERF_PMU_H

#include "driver/lib/list.h"
#include "driver/perf/abi.h"
#include "driver/perf/perf.h"

#define PERF_MAX_PMUS	 32
#define PERF_MAX_FILTERS 4

#define MSR_PERF_GLOBAL_STATUS	     0x38e
#define MSR_PERF_GLOBAL_STATUS_RESET 0x390

struct perf_context;
struct perf_format;
struct perf_output;
struct perf_pmu;
struct perf_ring;
struct perf_sample;

enum perf_state {
	PERF_STATE_EXITED,   /* its task is gone */
	PERF_STATE_ERROR,    /* pinned and did not fit, or lost the leader that it needs */
	PERF_STATE_OFF,	     /* disabled */
	PERF_STATE_INACTIVE, /* enabled, and waiting for its task or a counter */
	PERF_STATE_ACTIVE,   /* on the PMU */
};

/* An address filter, resolved for one task. A file that is not mapped gives start and size 0. */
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
	uint64_t period; /* events between samples; 0 when only counting */
	bool aux_paused;
	bool throttled; /* it goes on counting, but must not interrupt */

	/* A PMU may write these. */
	bool itrace_started;		 /* set at the first start, paused or not */
	void *pmu_data;			 /* event_size bytes, zero at event_init() */
	uint64_t period_min, period_max; /* event_init() may narrow them; a period is kept within */
	int64_t period_left;		 /* events until the next sample is due */

	/* The rest is the core's. */
	uint64_t id;
	enum perf_state state;
	int cpu;
	struct perf_context *context; /* NULL once exited */
	struct list context_link;
	struct perf_totals total;
	uint64_t stamp; /* the context's time when the totals were last brought up to date */
	bool pending_disable;

	const struct perf_format *format;
	uint32_t samples_left; /* until it disables itself; 0 for no limit */
	uint32_t interrupts;   /* since tick number... */
	uint64_t tick;
	uint64_t paced_at;     /* the running time when a frequency last set the period */
	uint64_t paced_events; /* since then */

	struct perf_event *parent; /* the opened event, for a copy at any depth */
	struct list copies;
	struct list family_link; /* in the parent's copies, or in the core's opened events */

	/* Opened events only. */
	void *owner;
	struct perf_task *opener;
	struct perf_totals exited_copies;
	uint64_t lost_samples, lost_records;
	bool signalling, pending_signal, pending_last;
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
	 * among the members yet. -ENOENT means no such event.
	 */
	int (*event_init)(struct perf_event *event);
	/* Comes before any event is freed, also one that event_init() refused or never saw. */
	void (*event_destroy)(struct perf_event *event);
	/* Frees the PMU, at perf_core_destroy(). */
	void (*release)(struct perf_pmu *pmu);

	/*
	 * The next group runs on the event's CPU, with its PMUs held.
	 *
	 * add() claims the hardware and starts it. It returns -EBUSY if other events are in the
	 * way, and another error if this one cannot run now. del() stops and releases it. stop()
	 * and start() do the same without giving up the claim, and do nothing when repeated.
	 * They serve throttling and pacing, so a PMU with an AUX area needs neither.
	 */
	int (*add)(struct perf_event *event);
	void (*del)(struct perf_event *event);
	void (*start)(struct perf_event *event);
	void (*stop)(struct perf_event *event);
	/* Brings the count of an active event up to date. */
	void (*read)(struct perf_event *event);
	/* The period_left of an active event as it is now, found with no MSR access. */
	int64_t (*peek_period)(struct perf_event *event);
	/* The current task is about to change: hands over any samples that are buffered. */
	void (*flush)(struct perf_pmu *pmu);

	/* Holds all counting on this CPU, or lets it go, so that a group starts as one. */
	void (*hold)(struct perf_pmu *pmu, bool held);

	/* The GLOBAL_STATUS bits that interrupt() serves. The core acknowledges them first. */
	uint64_t (*pmi_bits)(struct perf_pmu *pmu);
	void (*interrupt)(struct perf_pmu *pmu, uint64_t status, const struct perf_regs *regs);

	/* Returns the PMU's own state for the area, or NULL to refuse it. */
	void *(*setup_aux)(struct perf_event *event, const struct perf_aux_area *area);
	void (*free_aux)(void *buffer);
	/*
	 * These two take an active event, and may run in an NMI. The first puts the newest @size
	 * bytes of an overwrite area, or returns false having put none. The second makes the
	 * hardware follow event->aux_paused.
	 */
	bool (*snapshot_aux)(struct perf_event *event, struct perf_output *out, size_t size);
	void (*pause_aux)(struct perf_event *event);
	int (*check_filters)(struct perf_event *event, const struct perf_filter *filters,
			     size_t count);
};

#define PERF_PMU_SOFTWARE   0x1u  /* its events always fit */
#define PERF_PMU_EXCLUSIVE  0x2u  /* one event at a time on a CPU */
#define PERF_PMU_ITRACE	    0x4u  /* report its events with ITRACE_START */
#define PERF_PMU_AUX_NO_SG  0x8u  /* an overwrite area must be one chunk */
#define PERF_PMU_AUX_OUTPUT 0x10u /* its samples can go into the leader's trace */

/* A PMU embeds this in its own state. */
struct perf_pmu {
	const struct perf_pmu_ops *ops;
	uint32_t type; /* attr.type; ABI_TYPE_RAW also receives the generic types */
	unsigned flags;
	size_t event_size;
	uint16_t counter_width; /* for control pages; 0 unless it has counters */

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

/* Counting and sampling, for an active event on its CPU. All are NMI-safe. */

/* Adds to the count, and takes from the period. */
void perf_event_count(struct perf_event *event, uint64_t events);
/*
 * If the period has run out, takes one sample, counts any further periods as lost, and starts
 * the next. Without @regs the sample names the place where the task entered the kernel.
 */
void perf_event_overflow(struct perf_event *event, const struct perf_regs *regs, uint64_t address);

/* The parts of perf_event_overflow(), for hardware that takes the samples itself. */
void perf_event_sample(struct perf_event *event, const struct perf_sample *sample);
/* Gives up on the next @periods samples. */
void perf_event_skip_periods(struct perf_event *event, uint64_t periods);
/* Once for each interrupt. It may change the period, or throttle the event. */
void perf_event_interrupted(struct perf_event *event);
/* False if each sample needs attention at once, so that hardware must not collect several. */
bool perf_event_can_batch(const struct perf_event *event);
uint64_t perf_tsc_to_time(const struct perf_core *core, uint64_t tsc);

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
