/* Events opened and closed in any order while their tasks run, fork, exec and exit. */
#include "tb/unit/driver/user.h"

#define SEEDS  3000
#define STEPS  120
#define TASKS  6
#define EVENTS 10

static struct mock mock;
static struct random dice;
static struct perf_task *tasks[TASKS], *running[MOCK_CPUS];
static struct user users[EVENTS];
static struct perf_open_request places[EVENTS];
static uint64_t members_opened, forks;

static bool one_in(uint64_t n)
{
	return !random_below(&dice, n);
}

static bool is_running(const struct perf_task *task)
{
	return task == running[0] || task == running[1];
}

static struct abi_attr random_attr(bool member)
{
	const struct abi_attr kinds[] = {
		HW_ATTR(BRANCH_INSTRUCTIONS, .read_format = ABI_FORMAT_GROUP),
		HW_ATTR(INSTRUCTIONS, .sample_period = 30, .sample_type = ABI_SAMPLE_READ,
			.read_format = ABI_FORMAT_GROUP),
		HW_ATTR(INSTRUCTIONS, .sample_period = 20, .flags = PRECISE),
		HW_ATTR(INSTRUCTIONS, .sample_period = 25, .flags = PRECISE,
			.sample_type = ABI_SAMPLE_READ, .read_format = ABI_FORMAT_GROUP),
		HW_ATTR(CPU_CYCLES, .sample_period = 50, .sample_type = ABI_SAMPLE_AUX,
			.aux_sample_size = 64),
		HW_ATTR(CPU_CYCLES, .sample_period = 70,
			.aux_action = one_in(2) ? ABI_AUX_PAUSE : ABI_AUX_RESUME),
		HW_ATTR(INSTRUCTIONS, .sample_period = 20, .flags = PRECISE | ABI_ATTR_AUX_OUTPUT),
		SW_ATTR(CONTEXT_SWITCHES, .sample_period = 1,
			.flags = ABI_ATTR_TASK | ABI_ATTR_INHERIT_STAT),
		PT_ATTR(),
		PT_ATTR(.flags = ABI_ATTR_CONTEXT_SWITCH),
	};
	struct abi_attr attr = kinds[random_below(&dice, COUNT_OF(kinds))];

	if (!(attr.sample_type & ABI_SAMPLE_READ) && !one_in(3))
		attr.flags |= ABI_ATTR_INHERIT;
	attr.flags |= one_in(8) ? ABI_ATTR_REMOVE_ON_EXEC : 0;
	attr.flags |= !member && one_in(5) ? ABI_ATTR_PINNED : 0;
	attr.flags |= !member && one_in(9) ? ABI_ATTR_EXCLUSIVE : 0;
	return attr;
}

static void open_at_random(size_t slot)
{
	size_t other = random_below(&dice, EVENTS);
	struct perf_task *task = tasks[random_below(&dice, TASKS)];
	int cpu = (int)random_below(&dice, 3) - 1;
	struct perf_open_request where = ON_TASK_CPU(task, cpu);
	struct user *user = &users[slot];

	if (users[other].event && !one_in(3)) {
		where = places[other];
		where.leader = users[other].event;
	}
	*user = (struct user){ .mock = &mock };
	if (user_try_open(&mock, random_attr(where.leader), where, &user->event))
		return;
	places[slot] = where;
	members_opened += where.leader != NULL;
	if (users[other].event && one_in(4))
		perf_event_set_output(user->event, users[other].event);
	else if (!user_map_data(user, 1, one_in(2)))
		user_map_aux(user, 4 * KIB, one_in(2));
}

static void close_slot(size_t slot)
{
	if (users[slot].event)
		user_close(&users[slot]);
	users[slot].event = NULL;
}

static void use_event(size_t slot)
{
	struct perf_event *event = users[slot].event;
	uint64_t words[2 * EVENTS];

	if (!event)
		open_at_random(slot);
	else if (one_in(3))
		close_slot(slot);
	else if (one_in(3))
		perf_event_enable(event, one_in(2));
	else if (one_in(4))
		perf_event_disable(event, one_in(2));
	else if (one_in(4))
		user_unmap(&users[slot], &users[slot].aux);
	else
		assert_true(perf_event_read(event, words, sizeof(words)) >= 0);
}

static void exit_slot(size_t slot)
{
	for (size_t i = 0; i < EVENTS; i++) {
		if (places[i].task == tasks[slot])
			places[i].task = NULL;
	}
	for (unsigned cpu = 0; cpu < MOCK_CPUS; cpu++) {
		if (running[cpu] == tasks[slot]) {
			running[cpu] = NULL;
			mock.cpu = cpu;
		}
	}
	perf_task_exit(tasks[slot]);
	tasks[slot] = NULL;
}

static void use_task(size_t slot)
{
	struct perf_task **current = &running[mock.cpu];

	if (!tasks[slot]) {
		assert_int_equal(perf_task_create(mock.core, *current, 1, (uint32_t)slot, NULL,
						  &tasks[slot]),
				 0);
		forks += *current != NULL;
	} else if (one_in(5)) {
		exit_slot(slot);
	} else if (*current && one_in(6)) {
		perf_task_exec(*current, "a", one_in(4));
	} else if (!is_running(tasks[slot])) {
		if (*current)
			perf_task_sched_out(*current, true);
		*current = tasks[slot];
		perf_task_sched_in(*current);
	}
}

static void take_step(void)
{
	mock.cpu = (unsigned)random_below(&dice, MOCK_CPUS);
	mock.skid = random_below(&dice, 60);
	fake_retire(&mock, random_below(&dice, one_in(30) ? 3000 : 30));
	if (one_in(8))
		perf_tick(mock.core, &mock.regs);
	if (one_in(3))
		mock_run_deferred(&mock);
	if (one_in(3))
		use_task(random_below(&dice, TASKS));
	else
		use_event(random_below(&dice, EVENTS));
}

static void expect_idle_hardware(void)
{
	for (unsigned cpu = 0; cpu < MOCK_CPUS; cpu++) {
		const struct fake_counters *counters = &mock.cpus[cpu].counters;

		assert_int_equal(
			counters->global_ctrl | counters->pebs_enable | counters->fixed_ctrl, 0);
		assert_false(mock.cpus[cpu].pt.ctl & 1);
	}
}

static void any_order_of_closing_leaves_nothing_behind(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		dice = random_stream(seed, "lifetimes", 0);
		mock_boot(&mock, seed % 3 ? &mock_tremont : &mock_broadwell);
		for (int step = 0; step < STEPS; step++)
			take_step();
		for (size_t i = 0; i < EVENTS; i++)
			close_slot(seed % 2 ? i : EVENTS - 1 - i);
		expect_idle_hardware();
		for (size_t i = 0; i < TASKS; i++) {
			if (tasks[i])
				exit_slot(i);
		}
		mock_shutdown(&mock);
	}
	assert_true(members_opened > SEEDS && forks > SEEDS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_order_of_closing_leaves_nothing_behind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
