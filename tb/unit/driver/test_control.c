/* The ioctls on groups and families, and what an event leaves in the hardware. */
#include "tb/unit/driver/user.h"

static struct traced t;

static void any_member_can_switch_and_reset_its_whole_group(void **state)
{
	struct perf_event *events[3];

	(void)state;
	traced_open(&t, &mock_skylake, HW_ATTR(INSTRUCTIONS, .flags = ABI_ATTR_DISABLED));
	events[0] = t.user.event;
	for (size_t i = 1; i < 3; i++)
		events[i] = user_open(&t.mock, HW_ATTR(INSTRUCTIONS, .flags = ABI_ATTR_DISABLED),
				      IN_GROUP(t.task, events[0]));
	perf_event_enable(events[1], true);
	fake_retire(&t.mock, 100);
	perf_event_reset(events[1], true);
	fake_retire(&t.mock, 20);
	perf_event_reset(events[2], false);
	fake_retire(&t.mock, 3);
	perf_event_disable(events[1], true);
	fake_retire(&t.mock, 1000);
	perf_event_enable(events[0], false);
	fake_retire(&t.mock, 400);
	assert_int_equal(user_count(events[0]), 423);
	assert_int_equal(user_count(events[1]), 23);
	assert_int_equal(user_count(events[2]), 3);
	perf_event_close(events[1]);
	perf_event_close(events[2]);
	traced_finish(&t);
}

static void reset_keeps_what_dead_children_counted(void **state)
{
	struct perf_event *event;
	struct perf_task *child;

	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	event = user_open(&t.mock, HW_ATTR(INSTRUCTIONS, .flags = ABI_ATTR_INHERIT),
			  ON_TASK(t.task));
	child = user_task_fork(&t.mock, t.task, 2);
	fake_retire(&t.mock, 100);
	perf_task_exit(child);
	perf_task_sched_in(t.task);
	fake_retire(&t.mock, 7);
	assert_int_equal(user_count(event), 107);
	perf_event_reset(event, false);
	assert_int_equal(user_count(event), 100);
	perf_event_close(event);
	traced_finish(&t);
}

static void refresh_disables_an_event_that_has_no_ring_to_wake(void **state)
{
	struct perf_event *event;

	(void)state;
	mock_boot(&t.mock, &mock_skylake);
	event = user_open(&t.mock, EVERY(10), ON_CPU(0));
	assert_int_equal(perf_event_refresh(event, 1), 0);
	fake_retire(&t.mock, 10);
	mock_settle(&t.mock);
	fake_retire(&t.mock, 5);
	assert_int_equal(user_count(event), 10);
	perf_event_close(event);
	mock_shutdown(&t.mock);
}

static void events_of_a_cpu_are_multiplexed_too(void **state)
{
	struct perf_event *events[5]; /* for four counters */

	(void)state;
	mock_boot(&t.mock, &mock_skylake);
	for (size_t i = 0; i < 5; i++)
		events[i] = user_open(&t.mock, HW_ATTR(BRANCH_INSTRUCTIONS), ON_CPU(0));
	for (size_t tick = 0; tick < 5; tick++) {
		fake_retire(&t.mock, 10 * (uint64_t)FAKE_BRANCH_EVERY);
		perf_tick(t.mock.core, &t.mock.regs);
	}
	for (size_t i = 0; i < 5; i++) {
		assert_int_equal(user_count(events[i]), 4 * 10);
		perf_event_close(events[i]);
	}
	mock_shutdown(&t.mock);
}

static void counter_starts_without_a_stale_flag_and_ends_unselected(void **state)
{
	const struct abi_attr attrs[] = { HW_ATTR(BRANCH_MISSES), EVERY(100, .flags = PRECISE),
					  HW_ATTR(INSTRUCTIONS) };
	const struct fake_counters *pmu = &t.mock.cpus[0].counters;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(attrs); i++) {
		struct perf_event *event;

		mock_boot(&t.mock, &mock_skylake);
		mock_cpu(&t.mock)->global_status = 1 | BIT64(32);
		event = user_open(&t.mock, attrs[i], ON_CPU(0));
		assert_int_equal(mock_cpu(&t.mock)->global_status ^ pmu->global_ctrl,
				 1 | BIT64(32));
		perf_event_close(event);
		assert_int_equal(pmu->select[0] | pmu->fixed_ctrl, 0);
		assert_int_equal(pmu->global_ctrl | pmu->pebs_enable, 0);
		mock_shutdown(&t.mock);
	}
}

static void prctl_still_reaches_a_tasks_events_once_another_task_has_exited(void **state)
{
	struct perf_event *event;

	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	event = user_open(&t.mock, HW_ATTR(INSTRUCTIONS), ON_CPU(0));
	perf_task_exit(user_task_fork(&t.mock, t.task, 2));
	perf_task_sched_in(t.task);
	fake_retire(&t.mock, 30);
	perf_task_disable_events(t.task);
	fake_retire(&t.mock, 400);
	assert_int_equal(user_count(event), 30);
	perf_event_close(event);
	traced_finish(&t);
}

static void a_cpus_event_gets_the_counters_as_soon_as_a_task_leaves_them(void **state)
{
	struct perf_event *waiting;

	(void)state;
	traced_open(&t, &mock_skylake,
		    HW_ATTR(BRANCH_INSTRUCTIONS, .flags = ABI_ATTR_PINNED | ABI_ATTR_EXCLUSIVE));
	waiting = user_open(&t.mock, HW_ATTR(INSTRUCTIONS), ON_CPU(0));
	fake_retire(&t.mock, 400);
	perf_task_sched_out(t.task, false);
	fake_retire(&t.mock, 30);
	assert_int_equal(user_count(waiting), 30);
	perf_event_close(waiting);
	traced_finish(&t);
}

static void events_of_one_cpu_share_a_ring_whatever_their_tasks(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	for (int cpu = 0; cpu < MOCK_CPUS; cpu++) {
		struct user owner = user_open_mapped(&t.mock, DUMMY_ATTR(), ON_CPU(cpu), 1);
		struct perf_event *guest =
			user_open(&t.mock, DUMMY_ATTR(), ON_TASK_CPU(t.task, cpu));

		assert_int_equal(perf_event_set_output(guest, owner.event), 0);
		perf_event_close(guest);
		user_close(&owner);
	}
	traced_finish(&t);
}

static void a_refused_period_or_refresh_changes_nothing(void **state)
{
	struct perf_event *counter, *inherited, *member;

	(void)state;
	traced_open(&t, &mock_skylake, EVERY(100));
	counter = user_open(&t.mock, HW_ATTR(INSTRUCTIONS), ON_TASK(t.task));
	inherited = user_open(&t.mock, EVERY(100, .flags = ABI_ATTR_INHERIT), ON_TASK(t.task));
	member = user_open(&t.mock, EVERY(100), IN_GROUP(t.task, inherited));
	fake_retire(&t.mock, 50);
	assert_int_equal(perf_event_set_period(counter, 10), -EINVAL);
	assert_int_equal(perf_event_set_period(t.user.event, 0), -EINVAL);
	assert_int_equal(perf_event_set_period(t.user.event, BIT64(63)), -EINVAL);
	assert_int_equal(perf_event_refresh(counter, 1), -EINVAL);
	assert_int_equal(perf_event_refresh(inherited, 1), -EINVAL);
	assert_int_equal(perf_event_refresh(member, 1), -EINVAL);
	assert_int_equal(perf_event_until_overflow(counter, t.task), UINT64_MAX);
	assert_int_equal(perf_event_until_overflow(t.user.event, t.task), 50);
	assert_int_equal(perf_event_set_period(t.user.event, 70), 0);
	assert_int_equal(perf_event_until_overflow(t.user.event, t.task), 70);
	perf_event_close(counter);
	perf_event_close(inherited);
	perf_event_close(member);
	traced_finish(&t);
}

static void only_a_data_ring_can_be_paused(void **state)
{
	(void)state;
	user_boot_core(&t.mock);
	t.user = (struct user){ .mock = &t.mock,
				.event = user_open(&t.mock, DUMMY_ATTR(), ON_CPU(0)) };
	assert_int_equal(perf_event_pause_output(t.user.event, true), -EINVAL);
	assert_int_equal(user_map_data(&t.user, 0, true), 0);
	assert_true(perf_event_has_ring(t.user.event));
	assert_int_equal(perf_event_pause_output(t.user.event, true), -EINVAL);
	user_close(&t.user);
	mock_shutdown(&t.mock);
}

static void a_pending_disable_survives_a_switch_but_yields_to_an_enable(void **state)
{
	(void)state;
	for (unsigned steps = 0; steps < 4; steps++) {
		traced_open(&t, &mock_skylake, EVERY(10));
		assert_int_equal(perf_event_refresh(t.user.event, 1), 0);
		assert_int_equal(perf_event_refresh(t.user.event, 1), 0);
		fake_retire(&t.mock, 20);
		if (steps & 1)
			traced_switch(&t);
		if (steps & 2)
			perf_event_enable(t.user.event, false);
		mock_settle(&t.mock);
		fake_retire(&t.mock, 15);
		assert_int_equal(user_count(t.user.event), steps & 2 ? 35 : 20);
		assert_int_equal(user_count_records(&t.user, ABI_RECORD_SAMPLE), steps & 2 ? 3 : 2);
		traced_finish(&t);
	}
}

static void a_full_trace_stops_its_group_only_if_it_is_the_leader(void **state)
{
	(void)state;
	for (int leads = 0; leads < 2; leads++) {
		struct perf_event *counter;
		struct user trace;

		traced_open(&t, &mock_skylake, DUMMY_ATTR());
		trace = user_open_mapped(&t.mock, PT_ATTR(),
					 IN_GROUP(t.task, leads ? NULL : t.user.event), 1);
		assert_int_equal(user_map_aux(&trace, 4 * KIB, true), 0);
		counter = user_open(&t.mock, HW_ATTR(INSTRUCTIONS),
				    IN_GROUP(t.task, leads ? trace.event : t.user.event));
		fake_retire(&t.mock, 4 * KIB);
		mock_settle(&t.mock);
		perf_event_enable(trace.event, false);
		fake_retire(&t.mock, 10);
		assert_false(fake_pt_tracing(&t.mock));
		assert_int_equal(user_count(counter), 4 * KIB + (leads ? 0 : 10));
		perf_event_close(counter);
		user_close(&trace);
		traced_finish(&t);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_member_can_switch_and_reset_its_whole_group),
		cmocka_unit_test(reset_keeps_what_dead_children_counted),
		cmocka_unit_test(refresh_disables_an_event_that_has_no_ring_to_wake),
		cmocka_unit_test(events_of_a_cpu_are_multiplexed_too),
		cmocka_unit_test(counter_starts_without_a_stale_flag_and_ends_unselected),
		cmocka_unit_test(prctl_still_reaches_a_tasks_events_once_another_task_has_exited),
		cmocka_unit_test(a_cpus_event_gets_the_counters_as_soon_as_a_task_leaves_them),
		cmocka_unit_test(events_of_one_cpu_share_a_ring_whatever_their_tasks),
		cmocka_unit_test(a_refused_period_or_refresh_changes_nothing),
		cmocka_unit_test(only_a_data_ring_can_be_paused),
		cmocka_unit_test(a_pending_disable_survives_a_switch_but_yields_to_an_enable),
		cmocka_unit_test(a_full_trace_stops_its_group_only_if_it_is_the_leader),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
