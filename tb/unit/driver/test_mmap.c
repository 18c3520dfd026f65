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
	assert_int_equal(try_aux(5 * PAGE + 1, PAGE, 5 * PAGE + 1, PAGE), -EINVAL);
	assert_int_equal(try_aux(5 * PAGE, PAGE + 1, 5 * PAGE, PAGE + 1), -EINVAL);
	assert_int_equal(try_aux(1, PAGE, 1, PAGE), -EINVAL);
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
	t.mock.account.allowed--;
	assert_int_equal(user_map_aux(&t.user, 4 * PAGE, true), -EPERM);
	t.mock.account.allowed++;
	assert_int_equal(user_map_aux(&t.user, 4 * PAGE, true), 0);
	assert_int_equal(try_aux(5 * PAGE, 4 * PAGE, 5 * PAGE, 4 * PAGE), 0);
	assert_int_equal(t.mock.account.locked, 9);
	user_unmap(&t.user, &t.user.aux);
	assert_int_equal(t.mock.account.locked, 5);
	user_unmap(&t.user, &t.user.data);
	assert_int_equal(user_map_data(&t.user, 8, true), 0);
	user_unmap(&t.user, &t.user.data);
	t.mock.account.allowed--;
	assert_int_equal(user_map_data(&t.user, 8, true), -EPERM);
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
	assert_int_equal(t.user.control->size, 96);
	assert_int_equal(t.user.control->pmc_width, 48);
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

	assert_int_equal(perf_event_set_output(same, backward), -EINVAL);
	assert_int_equal(perf_event_set_output(same, same), -EINVAL);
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

static void expect_totals(const struct abi_control_page *page, uint32_t *lock, int64_t count,
			  uint64_t enabled, uint64_t running)
{
	assert_true(page->lock > *lock && page->lock % 2 == 0);
	*lock = page->lock;
	assert_int_equal(page->offset, count);
	assert_int_equal(page->time_enabled, enabled);
	assert_int_equal(page->time_running, running);
	assert_int_equal(page->time_offset, 1000 - t.mock.now);
}

static void control_page_follows_each_sample_switch_and_reset(void **state)
{
	uint32_t lock = 0;

	(void)state;
	mock_boot(&t.mock, &mock_skylake);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = (struct user){ .mock = &t.mock,
				.event = user_open(&t.mock, EVERY(100), ON_TASK_CPU(t.task, 0)) };
	t.mock.now = 7;
	assert_int_equal(user_map_data(&t.user, 1, true), 0);
	assert_int_equal(t.user.control->lock, 2);
	expect_totals(t.user.control, &lock, 0, 7, 7);
	fake_retire(&t.mock, 100);
	expect_totals(t.user.control, &lock, 100, 107, 107);
	fake_retire(&t.mock, 20);
	perf_task_sched_out(t.task, true);
	expect_totals(t.user.control, &lock, 120, 127, 127);
	t.mock.cpu = 1;
	perf_task_sched_in(t.task);
	t.mock.now += 50;
	perf_event_reset(t.user.event, false);
	expect_totals(t.user.control, &lock, 0, 177, 127);
	traced_finish(&t);
}

static void control_page_of_an_exited_task_keeps_its_last_totals(void **state)
{
	uint32_t lock = 0;

	(void)state;
	mock_boot(&t.mock, &mock_skylake);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = (struct user){ .mock = &t.mock,
				.event = user_open(&t.mock, EVERY(0), ON_TASK(t.task)) };
	fake_retire(&t.mock, 30);
	perf_task_exit(t.task);
	t.mock.now += 50;
	assert_int_equal(user_map_data(&t.user, 0, true), 0);
	expect_totals(t.user.control, &lock, 30, 30, 30);
	user_close(&t.user);
	mock_shutdown(&t.mock);
}

static void an_event_with_a_clock_of_its_own_offers_no_time_zero(void **state)
{
	(void)state;
	for (uint64_t own = 0; own <= ABI_ATTR_USE_CLOCKID; own += ABI_ATTR_USE_CLOCKID) {
		traced_open(&t, &mock_skylake, DUMMY_ATTR(.flags = own, .clockid = 1));
		assert_int_equal(t.user.control->capabilities,
				 ABI_CAP_BIT0_IS_DEPRECATED | ABI_CAP_USER_TIME |
					 (own ? 0 : ABI_CAP_USER_TIME_ZERO));
		assert_int_equal(t.user.control->time_zero, own ? 0 : 1000);
		traced_finish(&t);
	}
}

static void an_event_leaves_a_shared_ring_with_its_own_last_mapping(void **state)
{
	struct user first, second;

	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	first = (struct user){ .mock = &t.mock,
			       .event = user_open(&t.mock, DUMMY_ATTR(), ON_TASK(t.task)) };
	second = first;
	assert_int_equal(perf_event_set_output(first.event, t.user.event), 0);
	assert_int_equal(user_map_data(&first, 4, true), 0);
	assert_int_equal(user_map_data(&second, 4, true), 0);
	t.mock.log_lines = 0;
	user_unmap(&second, &second.data);
	assert_true(perf_event_has_ring(first.event));
	user_unmap(&first, &first.data);
	assert_false(perf_event_has_ring(first.event));
	assert_true(perf_event_has_ring(t.user.event));
	assert_int_equal(t.mock.log_lines, 0);
	perf_event_close(first.event);
	traced_finish(&t);
}

static void data_ring_of_2_gib_is_tried_and_a_larger_one_refused(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	user_unmap(&t.user, &t.user.data);
	for (uint64_t size = 2 * GIB; size <= 4 * GIB; size *= 2) {
		t.mock.fail_countdown = 1;
		assert_int_equal(try_map(t.user.event, 0, size + PAGE, true), -ENOMEM);
		assert_int_equal(t.mock.fail_countdown, size > 2 * GIB);
	}
	traced_finish(&t);
}

static void fail_each_allocation_of_both_mappings(const struct mock_part *part)
{
	traced_open(&t, part, PT_ATTR(.aux_watermark = 1));
	user_unmap(&t.user, &t.user.data);
	for (int aux = 0; aux < 2; aux++) {
		const long allocations = t.mock.live_allocations;
		long nth = 1;

		for (;; nth++) {
			int err;

			t.mock.fail_countdown = nth;
			err = aux ? user_map_aux(&t.user, 4 * PAGE, true)
				  : user_map_data(&t.user, 4, true);
			assert_int_equal(err, t.mock.fail_countdown ? 0 : -ENOMEM);
			if (!err)
				break;
			assert_int_equal(t.mock.live_allocations, allocations);
			assert_int_equal(t.mock.account.locked, aux ? 5 : 0);
			assert_int_equal(perf_event_has_ring(t.user.event), aux);
		}
		assert_true(nth > 5);
	}
	assert_true(fake_pt_tracing(&t.mock));
	traced_finish(&t);
}

static void mapping_that_runs_out_of_memory_changes_nothing(void **state)
{
	(void)state;
	fail_each_allocation_of_both_mappings(&mock_skylake);
	fail_each_allocation_of_both_mappings(&mock_broadwell);
}

static void control_page_reads_no_clock_but_that_of_the_events_cpu(void **state)
{
	uint32_t lock;

	(void)state;
	mock_boot(&t.mock, &mock_skylake);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = (struct user){ .mock = &t.mock,
				.event = user_open(&t.mock, EVERY(0), ON_TASK_CPU(t.task, 1)) };
	t.mock.now = 50;
	/* A task that has stopped needs no clock, so any CPU can bring its times up to date. */
	for (int stopped = 0; stopped < 2; stopped++) {
		t.mock.cpu = 1;
		assert_int_equal(user_map_data(&t.user, 0, true), 0);
		lock = 0;
		expect_totals(t.user.control, &lock, 0, stopped ? 50 : 0, 0);
		user_unmap(&t.user, &t.user.data);
		t.mock.cpu = 0;
		if (!stopped)
			perf_task_sched_out(t.task, true);
	}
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
		cmocka_unit_test(control_page_follows_each_sample_switch_and_reset),
		cmocka_unit_test(control_page_of_an_exited_task_keeps_its_last_totals),
		cmocka_unit_test(an_event_with_a_clock_of_its_own_offers_no_time_zero),
		cmocka_unit_test(an_event_leaves_a_shared_ring_with_its_own_last_mapping),
		cmocka_unit_test(data_ring_of_2_gib_is_tried_and_a_larger_one_refused),
		cmocka_unit_test(mapping_that_runs_out_of_memory_changes_nothing),
		cmocka_unit_test(control_page_reads_no_clock_but_that_of_the_events_cpu),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
