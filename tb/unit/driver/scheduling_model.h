/* Which groups are on, and what they count, as docs/perf-core.md has it. Never calls the core. */
#ifndef TB_UNIT_DRIVER_SCHEDULING_MODEL_H
#define TB_UNIT_DRIVER_SCHEDULING_MODEL_H

#include "driver/perf/pmu.h"
#include "tb/unit/driver/mock.h"

#define MODEL_MOST_OPENS 120
#define MODEL_PMUS	 3
#define MODEL_SOFTWARE	 2 /* the PMU whose events always fit */
#define MODEL_RATE	 3 /* events in a nanosecond */
/* The contexts are the CPUs, then the tasks, then one for events that have lost theirs. */
#define MODEL_GONE (MOCK_CPUS + 6)

/* An opened event, or a copy of one. */
struct model_item {
	struct perf_event *opened;
	struct model_item *leader, *parent; /* itself if it has none; NULL once it is freed */
	struct list turn;
	struct abi_attr attr;
	enum perf_state state;
	int pmu, cpu, context, opener;
	bool cannot_run;
	unsigned tries; /* calls of add() */
	struct perf_totals own, exited;
	struct {
		bool on;
		unsigned tries, read_in_hold;
		uint64_t since;
	} seen; /* by its PMU */
};

struct model {
	/* In order of creation: a leader before its members, and an event before its copies. */
	struct model_item items[MODEL_MOST_OPENS * (MODEL_GONE - MOCK_CPUS)], *end;
	/* Each context's CPU or -1, and each CPU's task or 0. */
	int nr_contexts, runs_on[MODEL_GONE + 1], current[MOCK_CPUS];
	uint64_t hangups;
	uint64_t rotations; /* over all runs */
};

extern const unsigned model_counters[MODEL_PMUS];
extern struct model model;

/* Begins a run. Every task of the previous one must have exited. */
void model_init(void);
void model_pass_time(uint64_t time);
void model_tick(int cpu);

/* Fill in the new item's attr, and then give it to model_open(). */
struct model_item *model_new_item(struct model_item like);
void model_open(struct model_item *item);
void model_close(struct model_item *item);
void model_switch(struct model_item *item, bool on, bool group);
void model_switch_opened_by(int task, bool on);
void model_reset(const struct model_item *item, bool group);
/* Both take the event's copies into account. */
struct perf_totals model_totals_of(const struct model_item *opened);
bool model_has_hung_up(const struct model_item *opened);

/* Returns the new task, which inherits nothing if @parent is 0. */
int model_fork(int parent);
void model_enter_cpu(int task, int cpu);
void model_leave_cpu(int cpu);
void model_exec(int task, bool setuid);
void model_exit(int task);

#endif
