/* The kernel's side of perf: just the members and calls that the hosted sources touch. */
#ifndef SIM_SHIMS_LINUX_PERF_H
#define SIM_SHIMS_LINUX_PERF_H

#include <linux/perf_event.h>

#include "sim/shims/linux/kernel.h"

struct perf_event;

enum {
	PERF_EF_START = 1 << 0,
	PERF_EF_RELOAD = 1 << 1,
	PERF_EF_UPDATE = 1 << 2,
	PERF_EF_PAUSE = 1 << 3,
	PERF_EF_RESUME = 1 << 4,
};

enum {
	PERF_HES_STOPPED = 1 << 0,
	PERF_HES_UPTODATE = 1 << 1,
};

enum {
	PERF_PMU_CAP_EXCLUSIVE = 1 << 0,
	PERF_PMU_CAP_ITRACE = 1 << 1,
	PERF_PMU_CAP_AUX_NO_SG = 1 << 2,
	PERF_PMU_CAP_AUX_PREFER_LARGE = 1 << 3,
	PERF_PMU_CAP_AUX_PAUSE = 1 << 4,
};

enum {
	perf_sw_context
};

/* Address filters */

enum {
	PERF_ADDR_FILTER_ACTION_FILTER = TOPASIM_PLUGIN_FILTER_TRACE,
	PERF_ADDR_FILTER_ACTION_START = TOPASIM_PLUGIN_FILTER_START,
	PERF_ADDR_FILTER_ACTION_STOP = TOPASIM_PLUGIN_FILTER_STOP,
};

struct perf_addr_filter {
	u64 action, size;
	struct {
		const void *dentry;
	} path;
	struct list_head entry;
};

struct perf_addr_filter_range {
	u64 start, size;
};

struct perf_addr_filters_head {
	struct list_head list;
};

/* PMUs and events */

struct perf_output_handle {
	struct perf_event *event;
	unsigned long head, size, wakeup;
	u64 aux_flags;

	/* For the kernel's ring buffer. */
	struct perf_buffer *rb;
	void *addr;
	int page;
	u64 flags;

	/* For the host's. */
	struct topasim_plugin_transaction *transaction;
};

struct pmu {
	u32 type;
	int capabilities, task_ctx_nr;
	unsigned nr_addr_filters;
	const struct attribute_group **attr_groups;

	int (*event_init)(struct perf_event *);
	int (*add)(struct perf_event *, int);
	void (*del)(struct perf_event *, int);
	void (*start)(struct perf_event *, int);
	void (*stop)(struct perf_event *, int);
	void (*read)(struct perf_event *);
	void *(*setup_aux)(struct perf_event *, void **, int, bool);
	void (*free_aux)(void *);
	long (*snapshot_aux)(struct perf_event *, struct perf_output_handle *, unsigned long);
	int (*addr_filters_validate)(struct list_head *);
	void (*addr_filters_sync)(struct perf_event *);
};

struct hw_perf_event {
	int state;
	u64 config, aux_config;
	unsigned aux_paused;
	void *addr_filters;
};

struct perf_event {
	struct perf_event_attr attr;
	struct pmu *pmu;
	struct perf_event *parent;
	int cpu;
	struct hw_perf_event hw;
	void (*destroy)(struct perf_event *);
	struct perf_addr_filters_head addr_filters;
	struct perf_addr_filter_range *addr_filter_ranges;

	/* For the kernel's ring buffer. */
	struct perf_buffer *rb;
	u64 id;
	unsigned id_header_size;
	atomic64_t lost_samples;
	int pending_wakeup, pending_disable, pending_kill, pending_irq;
};

int perf_pmu_register(struct pmu *pmu, const char *name, int type);

#define perf_event_addr_filters(event)	    (&(event)->addr_filters)
#define perf_event_addr_filters_sync(event) (event)->pmu->addr_filters_sync(event)
/* The host notes this itself, at the first transaction. */
#define perf_event_itrace_started(event) ((void)0)

void *perf_aux_output_begin(struct perf_output_handle *handle, struct perf_event *event);
void perf_aux_output_end(struct perf_output_handle *handle, unsigned long size);
void perf_aux_output_flag(struct perf_output_handle *handle, u64 flags);
void *perf_get_aux(struct perf_output_handle *handle);
long perf_output_copy_aux(struct perf_output_handle *aux, struct perf_output_handle *sample,
			  unsigned long from, unsigned long to);

/* The driver's sysfs files compile, and nothing reads them. */

struct device;

struct attribute {
	const char *name;
	unsigned mode;
};

struct attribute_group {
	const char *name;
	struct attribute **attrs;
};

struct device_attribute {
	struct attribute attr;
	ssize_t (*show)(struct device *, struct device_attribute *, char *);
};

struct dev_ext_attribute {
	struct device_attribute attr;
	void *var;
};

struct perf_pmu_events_attr {
	struct device_attribute attr;
	u64 id;
};

#define S_IRUGO			   0444
#define sysfs_attr_init(attribute) ((void)0)
#define PMU_FORMAT_ATTR(term, bits) \
	static struct device_attribute format_attr_##term = { .attr.name = #term }
#define PMU_EVENT_ATTR(file, variable, number, function) \
	static struct perf_pmu_events_attr variable = { { { #file }, function }, number }

#endif
