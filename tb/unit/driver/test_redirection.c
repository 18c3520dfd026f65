/* Which events may share a ring, and what moves with an event that is sent to another. */
#include "tb/unit/driver/user.h"

static struct traced t;

static void events_share_a_ring_on_one_cpu_or_one_task_if_they_write_the_same_way(void **state)
{
	struct perf_open_request places[6];
	struct perf_task *other;

	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	assert_int_equal(perf_task_create(t.mock.core, NULL, 7, 7, NULL, &other), 0);
	places[0] = ON_TASK(t.task);
	places[1] = ON_TASK(other);
	places[2] = ON_TASK_CPU(t.task, 0);
	places[3] = ON_TASK_CPU(other, 0);
	places[4] = ON_TASK_CPU(t.task, 1);
	places[5] = ON_CPU(1);
	for (size_t n = 0; n < 4 * COUNT_OF(places) * COUNT_OF(places); n++) {
		const struct perf_open_request from = places[n / 4 % COUNT_OF(places)];
		const struct perf_open_request to = places[n / 4 / COUNT_OF(places)];
		const uint64_t from_flags = n & 1 ? ABI_ATTR_WRITE_BACKWARD : 0;
		const uint64_t to_flags = n & 2 ? ABI_ATTR_WRITE_BACKWARD : 0;
		const bool allowed = from_flags == to_flags && from.cpu == to.cpu &&
				     (from.cpu >= 0 || from.task == to.task);
		struct perf_event *event =
			user_open(&t.mock, DUMMY_ATTR(.flags = from_flags), from);
		struct user target =
			user_open_mapped(&t.mock, DUMMY_ATTR(.flags = to_flags), to, 0);

		assert_int_equal(perf_event_set_output(event, target.event), allowed ? 0 : -EINVAL);
		assert_int_equal(perf_event_has_ring(event), allowed);
		user_close(&target);
		assert_false(perf_event_has_ring(event));
		perf_event_close(event);
	}
	perf_task_exit(other);
	traced_finish(&t);
}

static void target_must_be_another_event_with_a_ring_and_null_undoes_it(void **state)
{
	struct perf_event *event, *ringless;

	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	event = user_open(&t.mock, DUMMY_ATTR(), ON_TASK(t.task));
	ringless = user_open(&t.mock, DUMMY_ATTR(), ON_TASK(t.task));
	assert_int_equal(perf_event_set_output(event, t.user.event), 0);
	assert_int_equal(perf_event_set_output(event, ringless), -EINVAL);
	assert_int_equal(perf_event_set_output(event, event), -EINVAL);
	assert_true(perf_event_has_ring(event));
	assert_int_equal(perf_event_set_output(event, NULL), 0);
	assert_false(perf_event_has_ring(event));
	assert_int_equal(perf_event_set_output(t.user.event, NULL), -EINVAL);
	perf_event_close(event);
	perf_event_close(ringless);
	traced_finish(&t);
}

static void trace_shares_a_ring_with_its_own_pmu_and_with_any_that_has_no_trace(void **state)
{
	const struct abi_attr attrs[] = { DUMMY_ATTR(), EVERY(0), PT_ATTR() };

	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	for (size_t n = 0; n < COUNT_OF(attrs) * COUNT_OF(attrs); n++) {
		struct user target =
			user_open_mapped(&t.mock, attrs[n % COUNT_OF(attrs)], ON_CPU(1), 0);
		struct perf_event *event =
			user_open(&t.mock, attrs[n / COUNT_OF(attrs)], ON_TASK_CPU(t.task, 1));

		assert_int_equal(perf_event_set_output(event, target.event), 0);
		perf_event_close(event);
		user_close(&target);
	}
	traced_finish(&t);
}

static void ring_wakes_the_events_that_write_to_it_now(void **state)
{
	const struct abi_attr attr = DUMMY_ATTR(.flags = ABI_ATTR_WATERMARK, .wakeup_events = 1);
	struct perf_event *event, *writer;
	struct user second;

	(void)state;
	traced_open(&t, &mock_skylake, attr);
	second = user_open_mapped(&t.mock, attr, ON_TASK(t.task), 1);
	event = user_open(&t.mock, DUMMY_ATTR(), ON_TASK(t.task));
	writer = user_open(&t.mock, DUMMY_ATTR(.flags = ABI_ATTR_COMM), ON_TASK(t.task));
	assert_int_equal(perf_event_set_output(writer, t.user.event), 0);
	for (unsigned round = 0; round < 4; round++) {
		assert_int_equal(
			perf_event_set_output(event, round % 2 ? second.event : t.user.event), 0);
		t.mock.wakeups = 0;
		perf_task_rename(t.task, "a");
		mock_settle(&t.mock);
		assert_int_equal(t.mock.wakeups, round % 2 ? 2 : 3);
	}
	perf_event_close(event);
	perf_event_close(writer);
	user_close(&second);
	traced_finish(&t);
}

static void running_copy_finishes_in_the_old_area_and_goes_on_in_the_new(void **state)
{
	const struct abi_attr off = PT_ATTR(.flags = ABI_ATTR_DISABLED);
	struct perf_task *child, *idle;
	struct perf_event *event;
	struct user rings[2];

	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	assert_int_equal(perf_task_create(t.mock.core, NULL, 7, 7, NULL, &idle), 0);
	rings[0] = user_open_mapped(&t.mock, off, ON_CPU(0), 1);
	rings[1] = user_open_mapped(&t.mock, off, ON_TASK_CPU(idle, 0), 1);
	event = user_open(&t.mock, PT_ATTR(.flags = ABI_ATTR_INHERIT), ON_TASK_CPU(t.task, 0));
	child = user_task_fork(&t.mock, t.task, 200);
	for (size_t i = 0; i < COUNT_OF(rings); i++) {
		assert_int_equal(user_map_aux(&rings[i], 8 * KIB, true), 0);
		assert_int_equal(perf_event_set_output(event, rings[i].event), 0);
		fake_pt_feed(&t.mock, 100 + i);
	}
	assert_int_equal(perf_event_set_output(event, NULL), 0);
	assert_false(fake_pt_tracing(&t.mock));
	for (size_t i = 0; i < COUNT_OF(rings); i++) {
		assert_int_equal(rings[i].control->aux_head, 100 + i);
		user_close(&rings[i]);
	}
	perf_task_exit(child);
	perf_task_exit(idle);
	perf_event_close(event);
	traced_finish(&t);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			events_share_a_ring_on_one_cpu_or_one_task_if_they_write_the_same_way),
		cmocka_unit_test(target_must_be_another_event_with_a_ring_and_null_undoes_it),
		cmocka_unit_test(
			trace_shares_a_ring_with_its_own_pmu_and_with_any_that_has_no_trace),
		cmocka_unit_test(ring_wakes_the_events_that_write_to_it_now),
		cmocka_unit_test(running_copy_finishes_in_the_old_area_and_goes_on_in_the_new),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
