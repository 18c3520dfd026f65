/* What the parts of the simulated kernel share. */
#ifndef SIM_OS_INTERNAL_H
#define SIM_OS_INTERNAL_H

#include "driver/perf/perf.h"
#include "sim/base/deque.h"
#include "sim/base/map.h"
#include "sim/base/util.h"
#include "sim/os/file.h"
#include "sim/os/plugin/plugin.h"

struct process {
	unsigned threads;
	uint32_t pid, workload_pid;
	uint64_t cr3;
	struct deque mappings; /* struct perf_mapping, owning each path */
	const struct code_space *code;
};

/* An event that follows a task, as its consumer understands it. */
struct watch {
	struct perf_file *file;
	bool enabled, enable_on_exec;
};

struct task {
	struct task *next;
	struct process *process;
	uint32_t tid;
	struct perf_task *perf; /* NULL until the driver is loaded */
	struct deque watches;

	struct cpu *cpu; /* NULL while it is switched out */
	struct cpu *last_cpu;
	uint64_t left_at, slice_end;
};

struct file_mapping {
	void *address;
	struct perf_mmap map;
};

struct perf_file {
	struct os *os;
	struct perf_file *next;
	struct perf_event *event;
	struct perf_event_attr attr;
	struct perf_file *leader;
	int cpu;
	bool per_cpu, enabled; /* for an event with no task */
	bool grouped;	       /* so it may be off the hardware for the group's sake */

	struct file_mapping data, aux;
	struct ring_ledger *ledger;

	void (*reader)(void *context);
	void *reader_context;
	uint64_t reader_delay, reader_due;
};

struct aux_in_making {
	struct perf_file *file;
	size_t page_count;
	bool snapshot;
	struct deque pages; /* physical addresses so far */
	struct ring_ledger *ledger;
};

struct os {
	struct host host; /* first, so that a hook can cast its argument */
	struct machine *machine;
	struct checker *checker;
	struct cpu *cpu; /* the current one */

	struct plugin *plugin; /* NULL for the portable driver */
	struct perf_core *core;
	struct perf_account account;
	struct perf_file *files;
	uint64_t deferring; /* a bit for each CPU */
	bool in_reader;
	char refusal[256];
	struct aux_in_making aux_in_making;
	const uint8_t *chunk_orders;
	size_t chunk_count, next_chunk;

	struct task *tasks, *last_task;
	struct task *running[MAX_CPUS];
	struct map task_of_thread; /* by the workload's thread id */
	unsigned processes_made;
	uint64_t barrier; /* no task may run at an earlier time */
	struct random random;
	struct os_counts counts;

	struct workload *workload;
	struct workload_item item; /* being worked on */
	bool has_item;
	struct retire_group rest; /* of a group that an instruction count cut in two */
	bool has_rest;
	os_code_namer *namer;
	void *namer_context;
};

/* os.c */
/* Ends a call into the driver: runs what it deferred, then the checker's inspection. */
void os_leave_driver(struct os *os);
uint64_t os_next_reader(const struct os *os);
/* Lets the current CPU wait until @time, serving its PMIs. */
void os_idle_until(struct os *os, uint64_t time);

/* host.c */
extern const struct host_ops os_host_ops;
int os_load_driver(struct os *os);

/* task.c */
/* Makes sure that the first task has been created and has a CPU. */
int os_boot(struct os *os);
int task_join_driver(struct os *os, struct task *task, struct task *parent);
struct task *task_find(const struct os *os, uint32_t tid);
/* Acts on a workload item other than a run, for the task on the current CPU. */
int task_apply(struct os *os, struct task *task, const struct workload_item *item,
	       struct error *error);
void task_exit(struct os *os, struct task *task);

/* sched.c */
/* Gives the task a CPU, if need be by preempting another, and makes that CPU current. */
void sched_run(struct os *os, struct task *task);
/* Orders what happens next behind all that any CPU has done so far. */
void sched_barrier(struct os *os, struct task *task);

/* file.c */
/* Where the file's event should be tracing, for ring_inspect(). */
int file_expected_cpu(const struct perf_file *file);
/* Returns false when memory runs out. */
bool file_note_aux_chunk(struct os *os, const void *chunk, unsigned order);

/* filter.c */
int file_set_filter(struct perf_file *file, const char *text);

#endif
