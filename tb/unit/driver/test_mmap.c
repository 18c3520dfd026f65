/* The rules of mapping and sharing rings, and what a failed allocation leaves behind. */
#include "driver/counters/counters.h"
#include "driver/pt/pt.h"
#include "tb/unit/driver/user.h"

#define PAGE PAGE_BYTES

static struct traced t;

static int try_map(struct perf_event *event, uint64_t offset, uint64_t length, bool shared)
{
	const struct perf_mmap_request request = { offset, length, true, shared, &t.mock.account };
	struct perf_mmap map;
	int err = perf_event_mmap(event, &request, &map);

	if (!err)
		perf_event_munmap(event, &map);
	return err;
}

static int try_aux(uint64_t asked_offset, uint64_t asked_size, uint64_t offset, uint64_t length)
{
	t.user.control->aux_offset = asked_offset;
	t.user.control->aux_size = asked_size;
	return try_map(t.user.event, offset, length, true);
}

static void data_mapping_is_refused_for_each_broken_rule(void **state)
{
	struct perf_event *event, *inherited;

	(void)state;
	traced_open(&t, &mock_skylake, PT_ATTR());
	event = user_open(&t.mock, DUMMY_ATTR(.flags = 0), ON_TASK(t.task));
	inherited = user_open(&t.mock, DUMMY_ATTR(.flags = ABI_ATTR_INHERIT), ON_TASK(t.task));

	assert_int_equal(try_map(event, 0, PAGE, true), 0);
	assert_int_equal(try_map(event, 0, PAGE, false), -EINVAL);
	assert_int_equal(try_map(event, 0, 0, true), -EINVAL);
	assert_int_equal(try_map(event, 0, PAGE + 1, true), -EINVAL);
	assert_int_equal(try_map(event, 0, 4 * PAGE, true), -EINVAL);
	assert_int_equal(try_map(event, 0, PAGE + BIT64(62), true), -ENOMEM);
	assert_int_equal(try_map(event, PAGE, PAGE, true), -EINVAL);
	assert_int_equal(try_map(inherited, 0, PAGE, true), -EINVAL);
	assert_int_equal(try_map(t.user.event, 0, 3 * PAGE, true), -EINVAL);
	assert_int_equal(try_map(t.user.event, 0, 5 * PAGE, true), 0);

	perf_event_close(event);
	perf_event_close(inherited);
	traced_finish(&t);
}

static void aux_mapping_is_refused_for_each_broken_rule(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, PT_ATTR());
	assert_int_equal(try_aux(4 * PAGE, PAGE, 4 * PAGE, PAGE), -EINVAL);
	assert_int_equal(try_aux(5 * PAGE, PAGE, 6 * PAGE, PAGE), -EINVAL);
	assert_int_equal(try_aux(5 * PAGE, PAGE, 5 * PAGE, 2 * PAGE), -EINVAL);
	assert_int_equal(try_aux(5 * PAGE, 3 * PAGE, 5 * PAGE, 3 * PAGE), -EINVAL);
	assert_int_equal(try_aux(5 * PAGE, 4 * GIB, 5 * PAGE, 4 * GIB), -ENOMEM);
	assert_int_equal(try_aux(9 * PAGE, PAGE, 9 * PAGE, PAGE), 0);

	assert_int_equal(user_map_aux(&t.user, 2 * PAGE, true), 0);
	assert_int_equal(try_aux(6 * PAGE, 2 * PAGE, 6 * PAGE, 2 * PAGE), -EINVAL);
	assert_int_equal(try_aux(5 * PAGE, PAGE, 5 * PAGE, PAGE), -EINVAL);
	assert_int_equal(try_aux(5 * PAGE, 2 * PAGE, 5 * PAGE, 2 * PAGE), 0);
	assert_true(fake_pt_tracing(&t.mock));
	traced_finish(&t);

	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	assert_int_equal(user_map_aux(&t.user, PAGE, true), -EOPNOTSUPP);
	traced_finish(&t);
}

static void locked_memory_is_charged_once_and_refunded(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, PT_ATTR());
	t.mock.account.privileged = false;
	t.mock.account.allowed = 5 + 4;
	assert_int_equal(user_map_aux(&t.user, 8 * PAGE, true), -EPERM);
	assert_int_equal(user_map_aux(&t.user, 4 * PAGE, true), 0);
	assert_int_equal(try_aux(5 * PAGE, 4 * PAGE, 5 * PAGE, 4 * PAGE), 0);
	assert_int_equal(t.mock.account.locked, 9);
	user_unmap(&t.user, &t.user.aux);
	assert_int_equal(t.mock.account.locked, 5);
	traced_finish(&t);
}

static void control_page_describes_the_ring_and_the_clock(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, PT_ATTR());
	assert_int_equal(t.user.control->data_offset, PAGE);
	assert_int_equal(t.user.control->data_size, 4 * PAGE);
	assert_true(t.user.control->capabilities & ABI_CAP_USER_TIME_ZERO);
	assert_int_equal(t.user.control->time_zero, 1000);
	assert_int_equal(t.user.control->time_mult, 2);
	assert_int_equal(t.user.control->time_shift, 1);
	traced_finish(&t);
}

static void output_is_shared_only_within_a_task_or_a_cpu(void **state)
{
	struct perf_event *same, *other, *backward;

	(void)state;
	traced_open(&t, &mock_skylake, PT_ATTR(.flags = ABI_ATTR_DISABLED));
	same = user_open(&t.mock, DUMMY_ATTR(.flags = ABI_ATTR_COMM), ON_TASK(t.task));
	other = user_open(&t.mock, DUMMY_ATTR(.flags = 0), ON_CPU(0));
	backward =
		user_open(&t.mock, DUMMY_ATTR(.flags = ABI_ATTR_WRITE_BACKWARD), ON_TASK(t.task));

	assert_int_equal(perf_event_set_output(other, t.user.event), -EINVAL);
	assert_int_equal(perf_event_set_output(backward, t.user.event), -EINVAL);
	assert_int_equal(perf_event_set_output(t.user.event, same), -EINVAL);
	assert_int_equal(perf_event_set_output(same, t.user.event), 0);
	assert_int_equal(perf_event_set_output(t.user.event, same), -EINVAL);
	perf_task_exec(t.task, "a", false);
	assert_int_equal(user_count_records(&t.user, ABI_RECORD_COMM), 1);

	/* The last unmap takes the ring from every event that writes to it. */
	user_unmap(&t.user, &t.user.data);
	perf_task_exec(t.task, "b", false);
	perf_event_close(same);
	perf_event_close(other);
	perf_event_close(backward);
	traced_finish(&t);
}

static int fork_with_filters(struct user *user, struct perf_task *task)
{
	const struct perf_filter filter = { PERF_FILTER_TRACE, 0, 1, "/bin/a" };
	struct perf_task *child = NULL;
	int err = perf_event_set_filters(user->event, &filter, 1);

	if (!err)
		err = perf_task_create(t.mock.core, task, 2, 2, NULL, &child);
	if (child)
		perf_task_exit(child);
	return err;
}

/* Makes every kind of allocation, stopping at the first error, and undoes it all. */
static int use_task(struct perf_task *task)
{
	const struct abi_attr attr = PT_ATTR(.flags = ABI_ATTR_INHERIT, .aux_watermark = 1);
	struct perf_open_request where = ON_TASK_CPU(task, 0);
	struct user user = { .mock = &t.mock };
	struct perf_event *member = NULL;
	int err = user_try_open(&t.mock, attr, where, &user.event);

	if (err)
		return err;
	where.leader = user.event;
	err = user_try_open(&t.mock, DUMMY_ATTR(), where, &member);
	if (!err)
		err = user_map_data(&user, 2, true);
	if (!err)
		err = user_map_aux(&user, 4 * MIB, true);
	if (!err)
		err = fork_with_filters(&user, task);
	user_close(&user);
	if (member)
		perf_event_close(member);
	return err;
}

static int use_everything(struct mock *mock)
{
	const struct perf_clock clock = { 0 };
	struct perf_task *task = NULL;
	int err = perf_core_create(&mock->host, MOCK_CPUS, &clock, &mock->core);

	if (!err)
		err = pt_register(mock->core, MOCK_PT_TYPE);
	if (!err)
		err = counters_register(mock->core);
	if (!err)
		err = perf_task_create(mock->core, NULL, 1, 1, NULL, &task);
	if (err)
		return err;
	perf_task_sched_in(task);
	err = use_task(task);
	perf_task_exit(task);
	return err;
}

static void nothing_leaks_when_any_one_allocation_fails(void **state)
{
	long nth = 0;
	int err;

	(void)state;
	do {
		mock_init(&t.mock, &mock_skylake);
		t.mock.fail_countdown = ++nth;
		err = use_everything(&t.mock);
		assert_int_equal(err, t.mock.fail_countdown ? 0 : -ENOMEM);
		mock_shutdown(&t.mock);
	} while (err);
	assert_true(nth > 1024); /* one for each AUX page, and the rest */
}

static void aux_area_of_2_gib_is_tried_and_a_larger_one_refused(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, PT_ATTR());
	t.mock.fail_countdown = 1;
	assert_int_equal(user_map_aux(&t.user, BIT64(32), true), -ENOMEM);
	assert_int_equal(t.mock.fail_countdown, 1);
	assert_int_equal(user_map_aux(&t.user, BIT64(31), true), -ENOMEM);
	assert_int_equal(t.mock.fail_countdown, 0);
	traced_finish(&t);
}

static void new_aux_area_starts_empty(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 8 * KIB, 0);
	fake_pt_feed(&t.mock, 300);
	traced_switch(&t);
	user_drain(&t.user, UINT64_MAX);
	user_unmap(&t.user, &t.user.aux);
	assert_int_equal(user_map_aux(&t.user, 8 * KIB, true), 0);
	assert_int_equal(t.user.control->aux_head | t.user.control->aux_tail, 0);
	assert_true(fake_pt_tracing(&t.mock));
	traced_finish(&t);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(data_mapping_is_refused_for_each_broken_rule),
		cmocka_unit_test(aux_mapping_is_refused_for_each_broken_rule),
		cmocka_unit_test(locked_memory_is_charged_once_and_refunded),
		cmocka_unit_test(control_page_describes_the_ring_and_the_clock),
		cmocka_unit_test(output_is_shared_only_within_a_task_or_a_cpu),
		cmocka_unit_test(nothing_leaks_when_any_one_allocation_fails),
		cmocka_unit_test(aux_area_of_2_gib_is_tried_and_a_larger_one_refused),
		cmocka_unit_test(new_aux_area_starts_empty),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
