/*
 * Which groups are on, and what they read, against a model of docs/perf-core.md. Tasks switch,
 * fork, exec and exit at random, over two small PMUs and one whose events always fit.
 */
#include "tb/unit/driver/stub_pmu.h"
#include "tb/unit/driver/user.h"

#define SEEDS	 600
#define STEPS	 120
#define SOFTWARE 2
#define RATE	 3 /* events in a nanosecond */
/* The contexts are the CPUs, then the tasks, then one for events that have lost theirs. */
#define GONE (MOCK_CPUS + 6)

/* An opened event, or a copy of one. */
struct item {
	struct perf_event *opened;
	struct item *leader, *parent; /* itself if it has none; NULL once it is freed */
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

static const unsigned counters[] = { 3, 1, UINT32_MAX };
static struct mock mock;
static struct random dice;
static struct perf_pmu pmus[COUNT_OF(counters)];
/* In order of creation, which puts a leader before its members and an event before its copies. */
static struct item items[STEPS * (GONE - MOCK_CPUS)], *end, *next_seen;
static struct list queue;
static struct perf_task *tasks[GONE];
/* Each context's CPU or -1, and each CPU's task or 0. */
static int nr_contexts, runs_on[GONE + 1], current[MOCK_CPUS];
static unsigned wanted[MOCK_CPUS], in_use[MOCK_CPUS][COUNT_OF(pmus)], holds;
static bool held[MOCK_CPUS];
static uint64_t hangups, rotations, errors;

static bool one_in(uint64_t n)
{
	return !random_below(&dice, n);
}

static int pmu_init(struct perf_event *event)
{
	*(struct item **)event->pmu_data = next_seen++;
	return 0;
}

static struct item *item_of(const struct perf_event *event)
{
	assert_true(held[mock.cpu]);
	return *(struct item **)event->pmu_data;
}

static int pmu_add(struct perf_event *event)
{
	struct item *item = item_of(event);

	assert_false(item->seen.on);
	item->seen.tries++;
	if (item->cannot_run)
		return -EINVAL;
	if (in_use[mock.cpu][item->pmu] == counters[item->pmu])
		return -EBUSY;
	in_use[mock.cpu][item->pmu]++;
	item->seen.on = true;
	item->seen.since = mock.now;
	return 0;
}

static void pmu_read(struct perf_event *event)
{
	struct item *item = item_of(event);

	assert_true(item->seen.on);
	perf_event_count(event, RATE * (mock.now - item->seen.since));
	item->seen.since = mock.now;
	item->seen.read_in_hold = holds;
}

static void pmu_del(struct perf_event *event)
{
	pmu_read(event);
	item_of(event)->seen.on = false;
	assert_true(in_use[mock.cpu][item_of(event)->pmu]-- > 0);
}

static void pmu_hold(struct perf_pmu *pmu, bool hold)
{
	if (pmu != pmus)
		return;
	assert_int_not_equal(held[mock.cpu], hold);
	held[mock.cpu] = hold;
	holds += hold;
}

static bool has(const struct item *item, uint64_t flag)
{
	return item->attr.flags & flag;
}

static bool is_enabled(const struct item *item)
{
	return item->state >= PERF_STATE_INACTIVE;
}

static bool is_on(const struct item *item, int cpu)
{
	return item->state == PERF_STATE_ACTIVE && runs_on[item->context] == cpu;
}

/* 0 to 3 in order of precedence, or -1 if it leads no group that wants to run on @cpu. */
static int rank_of(const struct item *item, int cpu)
{
	if (item->leader != item || !is_enabled(item) || runs_on[item->context] != cpu ||
	    (item->cpu >= 0 && item->cpu != cpu))
		return -1;
	return (has(item, ABI_ATTR_PINNED) ? 0 : 2) + (item->context >= MOCK_CPUS);
}

static unsigned needs(const struct item *leader)
{
	unsigned mask = 0;

	for (struct item *it = items; it < end; it++)
		if (it->leader == leader && is_enabled(it) && it->pmu != SOFTWARE)
			mask |= 1u << it->pmu;
	return mask && has(leader, ABI_ATTR_EXCLUSIVE) ? ~0u : mask;
}

static void send_to_back(struct item *item)
{
	list_remove(&item->turn);
	list_append(&queue, &item->turn);
}

static void take_off(const struct item *leader)
{
	for (struct item *it = items; it < end; it++)
		if (it->leader == leader && it->state == PERF_STATE_ACTIVE)
			it->state = PERF_STATE_INACTIVE;
}

/* Puts on all of a group or none. Returns true if other events were in its way. */
static bool is_crowded_out(struct item *leader, int cpu)
{
	unsigned used[COUNT_OF(pmus)] = { 0 };

	for (struct item *it = items; it < end; it++) {
		if (!is_on(it, cpu) || it->pmu == SOFTWARE)
			continue;
		if (needs(leader) == ~0u || (needs(leader) && needs(it->leader) == ~0u))
			return true;
		used[it->pmu]++;
	}
	for (struct item *it = leader; it < end; it++) {
		if (it->leader != leader || !is_enabled(it))
			continue;
		it->tries++;
		if (it->cannot_run || used[it->pmu]++ == counters[it->pmu]) {
			take_off(leader);
			return !it->cannot_run;
		}
		it->state = PERF_STATE_ACTIVE;
	}
	return false;
}

static void evict_below(int rank, int cpu, unsigned mask)
{
	for (struct item *it = items; it < end; it++)
		if (rank_of(it, cpu) > rank && needs(it) & mask)
			take_off(it);
}

static void schedule(int cpu)
{
	wanted[cpu] = 0;
	for (int rank = 0; rank < 4; rank++) {
		list_for_each(struct item, leader, &queue, turn) {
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

static void rotate(int cpu)
{
	evict_below(1, cpu, wanted[cpu]);
	for (int rank = 2; rank < 4; rank++) {
		list_for_each(struct item, leader, &queue, turn) {
			if (rank_of(leader, cpu) == rank && needs(leader) & wanted[cpu]) {
				send_to_back(leader);
				break;
			}
		}
	}
	schedule(cpu);
	rotations++;
}

static void set_state(struct item *item, enum perf_state state)
{
	int cpu = runs_on[item->context];

	take_off(item->leader);
	item->state = state;
	if (state == PERF_STATE_EXITED)
		item->context = GONE;
	if (cpu >= 0)
		schedule(cpu);
}

static void switch_one(struct item *item, bool on)
{
	if (on && item->state != PERF_STATE_EXITED && item->state != PERF_STATE_ACTIVE)
		set_state(item, PERF_STATE_INACTIVE);
	else if (!on && is_enabled(item))
		set_state(item, PERF_STATE_OFF);
}

static void switch_family(const struct item *opened, bool on)
{
	for (struct item *it = items; it < end; it++)
		if (it->parent == opened)
			switch_one(it, on);
}

/* Its members carry on, each as a group of its own. */
static void leave_group(struct item *item)
{
	take_off(item->leader);
	for (struct item *it = items; it < end; it++) {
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

static bool has_hung_up(const struct item *opened)
{
	for (struct item *it = items; it < end; it++)
		if (it->parent == opened && it->state != PERF_STATE_EXITED)
			return false;
	return true;
}

static void exit_item(struct item *item, bool whole_group)
{
	if (!item->opened || !whole_group)
		leave_group(item);
	set_state(item, PERF_STATE_EXITED);
	hangups += has_hung_up(item->parent);
	if (!item->opened) {
		add_totals(&item->parent->exited, item->own);
		item->leader = item->parent = NULL;
	}
}

static void leave_cpu(int cpu)
{
	for (struct item *it = items; it < end; it++)
		if (it->context == current[cpu])
			take_off(it);
	runs_on[current[cpu]] = -1;
	current[cpu] = 0;
	if (wanted[cpu])
		schedule(cpu);
}

static void pass_time(void)
{
	uint64_t time = 1 + random_below(&dice, 100);

	mock.now += time;
	for (struct item *it = items; it < end; it++) {
		uint64_t running = it->state == PERF_STATE_ACTIVE ? time : 0;

		if (runs_on[it->context] >= 0 && is_enabled(it) && is_enabled(it->leader))
			add_totals(&it->own, (struct perf_totals){ RATE * running, time, running });
	}
}

static struct perf_totals totals_of(const struct item *opened)
{
	struct perf_totals sum = opened->exited;

	for (struct item *it = items; it < end; it++)
		if (it->parent == opened)
			add_totals(&sum, it->own);
	return sum;
}

static void check_reading(const struct item *item)
{
	bool group = item->attr.read_format & ABI_FORMAT_GROUP;
	struct perf_totals first = totals_of(group ? item->leader : item);
	uint64_t words[3 + STEPS], expected[3 + STEPS] = { 0, first.enabled, first.running };
	size_t length = 3;

	for (struct item *it = items; it < end; it++)
		if (group && it->leader == item->leader)
			expected[length++] = totals_of(it).count;
	expected[0] = group ? length - 3 : first.count;
	if (item->state == PERF_STATE_ERROR)
		length = 0;
	errors += !length;
	assert_int_equal(perf_event_read(item->opened, words, sizeof(words)), 8 * length);
	for (size_t i = 0; i < length; i++)
		assert_int_equal(words[i], expected[i]);
	assert_int_equal(perf_event_poll(item->opened), has_hung_up(item) ? PERF_POLL_HANGUP : 0);
	/* A group's counts are those of one instant. */
	for (struct item *it = items; it < end; it++)
		if (length && it->seen.on && it->parent == item &&
		    it->leader->parent == item->leader)
			assert_int_equal(it->seen.read_in_hold, it->leader->seen.read_in_hold);
}

static struct item *new_item(struct item like)
{
	struct item *item = end++;

	*item = like;
	list_append(&queue, &item->turn);
	item->leader = like.leader ? like.leader : item;
	item->parent = like.parent ? like.parent : item;
	return item;
}

static void open_event(struct item *leader, int context)
{
	const int pmu = one_in(2) ? 0 : 1 + (int)random_below(&dice, 2);
	const int cpu = one_in(4) ? (int)random_below(&dice, MOCK_CPUS) : -1;
	const bool cannot_run = one_in(16);
	struct item *item = new_item((struct item){
		.leader = leader,
		.pmu = pmu,
		.cpu = cpu,
		.context = leader ? leader->context : context,
		.opener = current[mock.cpu],
		.cannot_run = cannot_run,
	});
	struct abi_attr *attr = &item->attr;

	if (leader || context < MOCK_CPUS)
		item->cpu = leader ? leader->cpu : context;
	attr->type = STUB_TYPE + (uint32_t)item->pmu;
	attr->read_format = ABI_FORMAT_TOTAL_TIME_ENABLED | ABI_FORMAT_TOTAL_TIME_RUNNING |
			    (one_in(2) ? ABI_FORMAT_GROUP : 0);
	attr->flags = one_in(4) ? ABI_ATTR_DISABLED : 0;
	attr->flags |= one_in(2) ? ABI_ATTR_INHERIT : 0;
	if (one_in(3))
		attr->flags |= one_in(2) ? ABI_ATTR_ENABLE_ON_EXEC : ABI_ATTR_REMOVE_ON_EXEC;
	attr->flags |= !leader && one_in(4) ? ABI_ATTR_PINNED : 0;
	attr->flags |= !leader && one_in(6) ? ABI_ATTR_EXCLUSIVE : 0;
	set_state(item, has(item, ABI_ATTR_DISABLED) ? PERF_STATE_OFF : PERF_STATE_INACTIVE);
	item->opened =
		user_open(&mock, *attr,
			  (struct perf_open_request){ .task = tasks[item->context],
						      .cpu = item->cpu,
						      .leader = leader ? leader->opened : NULL });
}

static void close_one(struct item *item)
{
	leave_group(item);
	set_state(item, PERF_STATE_EXITED);
	item->leader = item->parent = NULL;
}

static void close_event(struct item *item)
{
	check_reading(item);
	for (struct item *it = items; it < end; it++)
		if (it->parent == item && it != item)
			close_one(it);
	close_one(item);
	perf_event_close(item->opened);
	item->opened = NULL;
}

/* The leader goes on last and off first, so that all start and stop as one. */
static void switch_event(struct item *item, bool on, bool group)
{
	if (!group || !on)
		switch_family(group ? item->leader : item, on);
	for (struct item *it = items; it < end; it++)
		if (group && it->leader == item->leader && it != it->leader)
			switch_family(it, on);
	if (group && on)
		switch_family(item->leader, on);
	(on ? perf_event_enable : perf_event_disable)(item->opened, group);
}

static void use_event(struct item *item)
{
	bool group = one_in(2);

	if (one_in(3) && item->leader->context != GONE) {
		open_event(item->leader, 0);
	} else if (one_in(5)) {
		close_event(item);
	} else if (one_in(3)) {
		check_reading(item);
	} else if (one_in(6)) {
		for (struct item *it = items; it < end; it++)
			if (it->parent == item ||
			    (group && it->parent && it->parent->leader == item->leader))
				it->own.count = 0;
		perf_event_reset(item->opened, group);
	} else {
		switch_event(item, one_in(2), group);
	}
}

static void copy_group(const struct item *leader, int child)
{
	struct item *first = end;

	for (const struct item *it = leader; it < first; it++) {
		if (it->leader == leader)
			new_item((struct item){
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

static void create_task(int parent)
{
	int child = nr_contexts++;

	for (struct item *it = items; it < end; it++)
		if (parent && it->context == parent && has(it, ABI_ATTR_INHERIT))
			copy_group(it, child);
	assert_int_equal(perf_task_create(mock.core, tasks[parent], (uint32_t)child,
					  (uint32_t)child, NULL, &tasks[child]),
			 0);
}

static void exit_task(int task)
{
	if (runs_on[task] >= 0) {
		mock.cpu = (unsigned)runs_on[task];
		leave_cpu(runs_on[task]);
	}
	for (struct item *it = items; it < end; it++)
		if (it->context == task)
			exit_item(it, true);
	perf_task_exit(tasks[task]);
	tasks[task] = NULL;
}

static void exec_task(int task, bool setuid)
{
	for (struct item *it = items; it < end; it++)
		if (it->context == task && (setuid || has(it, ABI_ATTR_REMOVE_ON_EXEC)))
			exit_item(it, setuid);
	for (struct item *it = items; it < end; it++) {
		if (it->context != task || !has(it, ABI_ATTR_ENABLE_ON_EXEC))
			continue;
		it->attr.flags &= ~ABI_ATTR_ENABLE_ON_EXEC;
		switch_one(it, true);
	}
	perf_task_exec(tasks[task], "a", setuid);
}

static void use_task(int task, int cpu)
{
	int running = current[cpu];
	bool on = one_in(2);

	if (nr_contexts < GONE && one_in(running ? 3 : 12)) {
		create_task(running);
	} else if (tasks[task] && one_in(10)) {
		exit_task(task);
	} else if (running && one_in(4)) {
		exec_task(running, one_in(5));
	} else if (running && one_in(6)) {
		for (struct item *it = items; it < end; it++)
			if (it->opener == running)
				switch_family(it, on);
		(on ? perf_task_enable_events : perf_task_disable_events)(tasks[running]);
	} else if (running) {
		leave_cpu(cpu);
		perf_task_sched_out(tasks[running], on);
	} else if (tasks[task] && runs_on[task] < 0) {
		current[cpu] = task;
		runs_on[task] = cpu;
		schedule(cpu);
		perf_task_sched_in(tasks[task]);
	}
}

static void take_step(void)
{
	int cpu = (int)random_below(&dice, MOCK_CPUS);
	int context = (int)random_below(&dice, (uint64_t)nr_contexts);
	struct item *item = &items[random_below(&dice, (uint64_t)(end - items))];

	mock.cpu = (unsigned)cpu;
	pass_time();
	if (one_in(8)) {
		if (wanted[cpu])
			rotate(cpu);
		perf_tick(mock.core, &mock.regs);
	} else if (one_in(3)) {
		use_task(context, cpu);
	} else if (item < end && item->opened && !one_in(5)) {
		use_event(item);
	} else if ((context < MOCK_CPUS || tasks[context]) && one_in(2)) {
		open_event(NULL, context);
	}

	/* The tries show a group that was taken off and put back for no reason. */
	for (struct item *it = items; it < end; it++) {
		assert_int_equal(it->seen.on, it->state == PERF_STATE_ACTIVE);
		assert_int_equal(it->seen.tries, it->tries);
	}
	assert_false(held[0] || held[1]);
	assert_int_equal(mock.wakeups, hangups);
}

static void boot(void)
{
	static const struct perf_pmu_ops ops = { .event_init = pmu_init,
						 .release = stub_release,
						 .add = pmu_add,
						 .del = pmu_del,
						 .read = pmu_read,
						 .hold = pmu_hold };

	user_boot_core(&mock);
	for (uint32_t i = 0; i < COUNT_OF(pmus); i++) {
		pmus[i] = (struct perf_pmu){ .ops = &ops,
					     .type = STUB_TYPE + i,
					     .flags = i == SOFTWARE ? PERF_PMU_SOFTWARE : 0,
					     .event_size = sizeof(void *) };
		assert_int_equal(perf_pmu_register(mock.core, &pmus[i]), 0);
	}
	for (int context = 0; context <= GONE; context++)
		runs_on[context] = context < MOCK_CPUS ? context : -1;
	memset(wanted, 0, sizeof(wanted));
	list_init(&queue);
	end = next_seen = items;
	hangups = 0;
	nr_contexts = MOCK_CPUS;
	create_task(0);
}

static void groups_run_by_precedence_and_in_turn_and_read_what_they_ran(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		dice = random_stream(seed, "scheduling", 0);
		boot();
		for (int step = 0; step < STEPS; step++)
			take_step();
		for (struct item *it = items; it < end; it++)
			if (it->opened)
				close_event(it);
		for (int task = MOCK_CPUS; task < nr_contexts; task++) {
			if (tasks[task])
				exit_task(task);
		}
		mock_shutdown(&mock);
	}
	assert_true(rotations > SEEDS && errors > SEEDS / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(groups_run_by_precedence_and_in_turn_and_read_what_they_ran),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
