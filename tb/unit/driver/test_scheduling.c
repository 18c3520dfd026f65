/*
 * Which groups are on, and what they read, against a model of docs/perf-core.md. Tasks switch,
 * fork, exec and exit at random, over two small PMUs and one whose events always fit.
 */
#include "tb/unit/driver/scheduling_model.h"
#include "tb/unit/driver/stub_pmu.h"
#include "tb/unit/driver/user.h"

#define SEEDS 600
#define STEPS MODEL_MOST_OPENS

static struct mock mock;
static struct random dice;
static struct perf_pmu pmus[MODEL_PMUS];
static struct model_item *next_seen;
static struct perf_task *tasks[MODEL_GONE];
static unsigned in_use[MOCK_CPUS][MODEL_PMUS], holds;
static bool held[MOCK_CPUS];
static uint64_t errors;

static bool one_in(uint64_t n)
{
	return !random_below(&dice, n);
}

static int pmu_init(struct perf_event *event)
{
	*(struct model_item **)event->pmu_data = next_seen++;
	return 0;
}

static struct model_item *item_of(const struct perf_event *event)
{
	assert_true(held[mock.cpu]);
	return *(struct model_item **)event->pmu_data;
}

static int pmu_add(struct perf_event *event)
{
	struct model_item *item = item_of(event);

	assert_false(item->seen.on);
	item->seen.tries++;
	if (item->cannot_run)
		return -EINVAL;
	if (in_use[mock.cpu][item->pmu] == model_counters[item->pmu])
		return -EBUSY;
	in_use[mock.cpu][item->pmu]++;
	item->seen.on = true;
	item->seen.since = mock.now;
	return 0;
}

static void pmu_read(struct perf_event *event)
{
	struct model_item *item = item_of(event);

	assert_true(item->seen.on);
	perf_event_count(event, MODEL_RATE * (mock.now - item->seen.since));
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

static void check_reading(const struct model_item *item)
{
	bool group = item->attr.read_format & ABI_FORMAT_GROUP;
	struct perf_totals first = model_totals_of(group ? item->leader : item);
	uint64_t words[3 + STEPS], expected[3 + STEPS] = { 0, first.enabled, first.running };
	size_t length = 3;

	for (struct model_item *it = model.items; it < model.end; it++)
		if (group && it->leader == item->leader)
			expected[length++] = model_totals_of(it).count;
	expected[0] = group ? length - 3 : first.count;
	if (item->state == PERF_STATE_ERROR)
		length = 0;
	errors += !length;
	assert_int_equal(perf_event_read(item->opened, words, sizeof(words)), 8 * length);
	for (size_t i = 0; i < length; i++)
		assert_int_equal(words[i], expected[i]);
	assert_int_equal(perf_event_poll(item->opened),
			 model_has_hung_up(item) ? PERF_POLL_HANGUP : 0);
	/* A group's counts are those of one instant. */
	for (struct model_item *it = model.items; it < model.end; it++)
		if (length && it->seen.on && it->parent == item &&
		    it->leader->parent == item->leader)
			assert_int_equal(it->seen.read_in_hold, it->leader->seen.read_in_hold);
}

static void open_event(struct model_item *leader, int context)
{
	const int pmu = one_in(2) ? 0 : 1 + (int)random_below(&dice, 2);
	const int cpu = one_in(4) ? (int)random_below(&dice, MOCK_CPUS) : -1;
	const bool cannot_run = one_in(16);
	struct model_item *item = model_new_item((struct model_item){
		.leader = leader,
		.pmu = pmu,
		.cpu = cpu,
		.context = leader ? leader->context : context,
		.opener = model.current[mock.cpu],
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
	model_open(item);
	item->opened =
		user_open(&mock, *attr,
			  (struct perf_open_request){ .task = tasks[item->context],
						      .cpu = item->cpu,
						      .leader = leader ? leader->opened : NULL });
}

static void close_event(struct model_item *item)
{
	check_reading(item);
	model_close(item);
	perf_event_close(item->opened);
	item->opened = NULL;
}

static void switch_event(struct model_item *item, bool on, bool group)
{
	model_switch(item, on, group);
	(on ? perf_event_enable : perf_event_disable)(item->opened, group);
}

static void use_event(struct model_item *item)
{
	bool group = one_in(2);

	if (one_in(3) && item->leader->context != MODEL_GONE) {
		open_event(item->leader, 0);
	} else if (one_in(5)) {
		close_event(item);
	} else if (one_in(3)) {
		check_reading(item);
	} else if (one_in(6)) {
		model_reset(item, group);
		perf_event_reset(item->opened, group);
	} else {
		switch_event(item, one_in(2), group);
	}
}

static void create_task(int parent)
{
	int child = model_fork(parent);

	assert_int_equal(perf_task_create(mock.core, tasks[parent], (uint32_t)child,
					  (uint32_t)child, NULL, &tasks[child]),
			 0);
}

static void exit_task(int task)
{
	if (model.runs_on[task] >= 0)
		mock.cpu = (unsigned)model.runs_on[task];
	model_exit(task);
	perf_task_exit(tasks[task]);
	tasks[task] = NULL;
}

static void exec_task(int task, bool setuid)
{
	model_exec(task, setuid);
	perf_task_exec(tasks[task], "a", setuid);
}

static void use_task(int task, int cpu)
{
	int running = model.current[cpu];
	bool on = one_in(2);

	if (model.nr_contexts < MODEL_GONE && one_in(running ? 3 : 12)) {
		create_task(running);
	} else if (tasks[task] && one_in(10)) {
		exit_task(task);
	} else if (running && one_in(4)) {
		exec_task(running, one_in(5));
	} else if (running && one_in(6)) {
		model_switch_opened_by(running, on);
		(on ? perf_task_enable_events : perf_task_disable_events)(tasks[running]);
	} else if (running) {
		model_leave_cpu(cpu);
		perf_task_sched_out(tasks[running], on);
	} else if (tasks[task] && model.runs_on[task] < 0) {
		model_enter_cpu(task, cpu);
		perf_task_sched_in(tasks[task]);
	}
}

static void take_step(void)
{
	int cpu = (int)random_below(&dice, MOCK_CPUS);
	int context = (int)random_below(&dice, (uint64_t)model.nr_contexts);
	struct model_item *item =
		&model.items[random_below(&dice, (uint64_t)(model.end - model.items))];
	uint64_t time = 1 + random_below(&dice, 100);

	mock.cpu = (unsigned)cpu;
	mock.now += time;
	model_pass_time(time);
	if (one_in(8)) {
		model_tick(cpu);
		perf_tick(mock.core, &mock.regs);
	} else if (one_in(3)) {
		use_task(context, cpu);
	} else if (item < model.end && item->opened && !one_in(5)) {
		use_event(item);
	} else if ((context < MOCK_CPUS || tasks[context]) && one_in(2)) {
		open_event(NULL, context);
	}

	/* The tries show a group that was taken off and put back for no reason. */
	for (struct model_item *it = model.items; it < model.end; it++) {
		assert_int_equal(it->seen.on, it->state == PERF_STATE_ACTIVE);
		assert_int_equal(it->seen.tries, it->tries);
	}
	assert_false(held[0] || held[1]);
	assert_int_equal(mock.wakeups, model.hangups);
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
					     .flags = i == MODEL_SOFTWARE ? PERF_PMU_SOFTWARE : 0,
					     .event_size = sizeof(void *) };
		assert_int_equal(perf_pmu_register(mock.core, &pmus[i]), 0);
	}
	model_init();
	next_seen = model.items;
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
		for (struct model_item *it = model.items; it < model.end; it++)
			if (it->opened)
				close_event(it);
		for (int task = MOCK_CPUS; task < model.nr_contexts; task++) {
			if (tasks[task])
				exit_task(task);
		}
		mock_shutdown(&mock);
	}
	assert_true(model.rotations > SEEDS && errors > SEEDS / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(groups_run_by_precedence_and_in_turn_and_read_what_they_ran),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
