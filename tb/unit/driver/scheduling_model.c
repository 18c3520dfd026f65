#include "tb/unit/driver/scheduling_model.h"

const unsigned model_counters[MODEL_PMUS] = { 3, 1, UINT32_MAX };
struct model model;

static struct list queue;
/* For each CPU, the PMUs for which a group is waiting. */
static unsigned wanted[MOCK_CPUS];

static bool has(const struct model_item *item, uint64_t flag)
{
	return item->attr.flags & flag;
}

static bool is_enabled(const struct model_item *item)
{
	return item->state >= PERF_STATE_INACTIVE;
}

static bool is_on(const struct model_item *item, int cpu)
{
	return item->state == PERF_STATE_ACTIVE && model.runs_on[item->context] == cpu;
}

/* 0 to 3 in order of precedence, or -1 if it leads no group that wants to run on @cpu. */
static int rank_of(const struct model_item *item, int cpu)
{
	if (item->leader != item || !is_enabled(item) || model.runs_on[item->context] != cpu ||
	    (item->cpu >= 0 && item->cpu != cpu))
		return -1;
	return (has(item, ABI_ATTR_PINNED) ? 0 : 2) + (item->context >= MOCK_CPUS);
}

static unsigned needs(const struct model_item *leader)
{
	unsigned mask = 0;

	for (struct model_item *it = model.items; it < model.end; it++)
		if (it->leader == leader && is_enabled(it) && it->pmu != MODEL_SOFTWARE)
			mask |= 1u << it->pmu;
	return mask && has(leader, ABI_ATTR_EXCLUSIVE) ? ~0u : mask;
}

static void send_to_back(struct model_item *item)
{
	list_remove(&item->turn);
	list_append(&queue, &item->turn);
}

static void take_off(const struct model_item *leader)
{
	for (struct model_item *it = model.items; it < model.end; it++)
		if (it->leader == leader && it->state == PERF_STATE_ACTIVE)
			it->state = PERF_STATE_INACTIVE;
}

/* Puts on all of a group or none. Returns true if other events were in its way. */
static bool is_crowded_out(struct model_item *leader, int cpu)
{
	unsigned used[MODEL_PMUS] = { 0 };

	for (struct model_item *it = model.items; it < model.end; it++) {
		if (!is_on(it, cpu) || it->pmu == MODEL_SOFTWARE)
			continue;
		if (needs(leader) == ~0u || (needs(leader) && needs(it->leader) == ~0u))
			return true;
		used[it->pmu]++;
	}
	for (struct model_item *it = leader; it < model.end; it++) {
		if (it->leader != leader || !is_enabled(it))
			continue;
		it->tries++;
		if (it->cannot_run || used[it->pmu]++ == model_counters[it->pmu]) {
			take_off(leader);
			return !it->cannot_run;
		}
		it->state = PERF_STATE_ACTIVE;
	}
	return false;
}

static void evict_below(int rank, int cpu, unsigned mask)
{
	for (struct model_item *it = model.items; it < model.end; it++)
		if (rank_of(it, cpu) > rank && needs(it) & mask)
			take_off(it);
}

static void schedule(int cpu)
{
	wanted[cpu] = 0;
	for (int rank = 0; rank < 4; rank++) {
		list_for_each(struct model_item, leader, &queue, turn) {
			if (rank_of(leader, cpu) != rank || is_on(leader, cpu) ||
			    !is_crowded_out(leader, cpu))
				continue;
			if (!has(leader, ABI_ATTR_PINNED)) {
				wanted[cpu] |= needs(leader);
				continue;
			}
			evict_below(rank, cpu, needs(leader));
			if (is_crowded_out(leader, cpu))
				leader->state = PERF_STATE_ERROR;
		}
	}
}

void model_tick(int cpu)
{
	if (!wanted[cpu])
		return;
	evict_below(1, cpu, wanted[cpu]);
	for (int rank = 2; rank < 4; rank++) {
		list_for_each(struct model_item, leader, &queue, turn) {
			if (rank_of(leader, cpu) == rank && needs(leader) & wanted[cpu]) {
				send_to_back(leader);
				break;
			}
		}
	}
	schedule(cpu);
	model.rotations++;
}

static void set_state(struct model_item *item, enum perf_state state)
{
	int cpu = model.runs_on[item->context];

	take_off(item->leader);
	item->state = state;
	if (state == PERF_STATE_EXITED)
		item->context = MODEL_GONE;
	if (cpu >= 0)
		schedule(cpu);
}

static void switch_one(struct model_item *item, bool on)
{
	if (on && item->state != PERF_STATE_EXITED && item->state != PERF_STATE_ACTIVE)
		set_state(item, PERF_STATE_INACTIVE);
	else if (!on && is_enabled(item))
		set_state(item, PERF_STATE_OFF);
}

static void switch_family(const struct model_item *opened, bool on)
{
	for (struct model_item *it = model.items; it < model.end; it++)
		if (it->parent == opened)
			switch_one(it, on);
}

/* Its members carry on, each as a group of its own. */
static void leave_group(struct model_item *item)
{
	take_off(item->leader);
	for (struct model_item *it = model.items; it < model.end; it++) {
		if (it->leader != item)
			continue;
		it->leader = it;
		send_to_back(it);
	}
	item->leader = item;
}

static void add_totals(struct perf_totals *sum, struct perf_totals part)
{
	sum->count += part.count;
	sum->enabled += part.enabled;
	sum->running += part.running;
}

bool model_has_hung_up(const struct model_item *opened)
{
	for (struct model_item *it = model.items; it < model.end; it++)
		if (it->parent == opened && it->state != PERF_STATE_EXITED)
			return false;
	return true;
}

static void exit_item(struct model_item *item, bool whole_group)
{
	if (!item->opened || !whole_group)
		leave_group(item);
	set_state(item, PERF_STATE_EXITED);
	model.hangups += model_has_hung_up(item->parent);
	if (!item->opened) {
		add_totals(&item->parent->exited, item->own);
		item->leader = item->parent = NULL;
	}
}

void model_leave_cpu(int cpu)
{
	for (struct model_item *it = model.items; it < model.end; it++)
		if (it->context == model.current[cpu])
			take_off(it);
	model.runs_on[model.current[cpu]] = -1;
	model.current[cpu] = 0;
	if (wanted[cpu])
		schedule(cpu);
}

void model_pass_time(uint64_t time)
{
	for (struct model_item *it = model.items; it < model.end; it++) {
		uint64_t running = it->state == PERF_STATE_ACTIVE ? time : 0;

		if (model.runs_on[it->context] >= 0 && is_enabled(it) && is_enabled(it->leader))
			add_totals(&it->own,
				   (struct perf_totals){ MODEL_RATE * running, time, running });
	}
}

struct perf_totals model_totals_of(const struct model_item *opened)
{
	struct perf_totals sum = opened->exited;

	for (struct model_item *it = model.items; it < model.end; it++)
		if (it->parent == opened)
			add_totals(&sum, it->own);
	return sum;
}

struct model_item *model_new_item(struct model_item like)
{
	struct model_item *item = model.end++;

	*item = like;
	list_append(&queue, &item->turn);
	item->leader = like.leader ? like.leader : item;
	item->parent = like.parent ? like.parent : item;
	return item;
}

static void close_one(struct model_item *item)
{
	leave_group(item);
	set_state(item, PERF_STATE_EXITED);
	item->leader = item->parent = NULL;
}

static void copy_group(const struct model_item *leader, int child)
{
	struct model_item *first = model.end;

	for (const struct model_item *it = leader; it < first; it++) {
		if (it->leader == leader)
			model_new_item((struct model_item){
				.leader = first,
				.parent = it->parent,
				.attr = it->attr,
				.state = is_enabled(it) ? PERF_STATE_INACTIVE : PERF_STATE_OFF,
				.pmu = it->pmu,
				.cpu = it->cpu,
				.context = child,
			});
	}
}

void model_open(struct model_item *item)
{
	set_state(item, has(item, ABI_ATTR_DISABLED) ? PERF_STATE_OFF : PERF_STATE_INACTIVE);
}

void model_close(struct model_item *item)
{
	for (struct model_item *it = model.items; it < model.end; it++)
		if (it->parent == item && it != item)
			close_one(it);
	close_one(item);
}

/* The leader goes on last and off first, so that all start and stop as one. */
void model_switch(struct model_item *item, bool on, bool group)
{
	if (!group || !on)
		switch_family(group ? item->leader : item, on);
	for (struct model_item *it = model.items; it < model.end; it++)
		if (group && it->leader == item->leader && it != it->leader)
			switch_family(it, on);
	if (group && on)
		switch_family(item->leader, on);
}

void model_switch_opened_by(int task, bool on)
{
	for (struct model_item *it = model.items; it < model.end; it++)
		if (it->opener == task)
			switch_family(it, on);
}

void model_reset(const struct model_item *item, bool group)
{
	for (struct model_item *it = model.items; it < model.end; it++)
		if (it->parent == item ||
		    (group && it->parent && it->parent->leader == item->leader))
			it->own.count = 0;
}

int model_fork(int parent)
{
	int child = model.nr_contexts++;

	for (struct model_item *it = model.items; it < model.end; it++)
		if (parent && it->context == parent && has(it, ABI_ATTR_INHERIT))
			copy_group(it, child);
	return child;
}

void model_enter_cpu(int task, int cpu)
{
	model.current[cpu] = task;
	model.runs_on[task] = cpu;
	schedule(cpu);
}

void model_exit(int task)
{
	if (model.runs_on[task] >= 0)
		model_leave_cpu(model.runs_on[task]);
	for (struct model_item *it = model.items; it < model.end; it++)
		if (it->context == task)
			exit_item(it, true);
}

void model_exec(int task, bool setuid)
{
	for (struct model_item *it = model.items; it < model.end; it++)
		if (it->context == task && (setuid || has(it, ABI_ATTR_REMOVE_ON_EXEC)))
			exit_item(it, setuid);
	for (struct model_item *it = model.items; it < model.end; it++) {
		if (it->context != task || !has(it, ABI_ATTR_ENABLE_ON_EXEC))
			continue;
		it->attr.flags &= ~ABI_ATTR_ENABLE_ON_EXEC;
		switch_one(it, true);
	}
}

void model_init(void)
{
	for (int context = 0; context <= MODEL_GONE; context++)
		model.runs_on[context] = context < MOCK_CPUS ? context : -1;
	memset(wanted, 0, sizeof(wanted));
	list_init(&queue);
	model.end = model.items;
	model.hangups = 0;
	model.nr_contexts = MOCK_CPUS;
}
