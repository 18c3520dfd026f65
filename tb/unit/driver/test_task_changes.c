/* What a fork, a switch, an exec and an exit pass on to events, and leave behind. */
#include "tb/unit/driver/example_format.h"
#include "tb/unit/driver/user.h"

static struct traced t;
static struct user_record record;

static void expect_switch(uint16_t misc, uint32_t pid)
{
	user_expect_record(&t.user, ABI_RECORD_SWITCH_CPU_WIDE, &record);
	assert_int_equal(record.header.misc, misc);
	assert_int_equal(record.half[2], pid);
}

static void expect_idle_cpu(void)
{
	perf_page_fault(t.mock.core, &t.mock.regs, 0, false);
	user_expect_record(&t.user, ABI_RECORD_SAMPLE, &record);
	assert_int_equal(record.word[0], 0);
}

static void a_cpu_hears_how_each_task_left_it_and_is_then_idle(void **state)
{
	const struct abi_attr attr =
		SW_ATTR(PAGE_FAULTS, .sample_period = 1, .sample_type = ABI_SAMPLE_TID,
			.flags = ABI_ATTR_CONTEXT_SWITCH | ABI_ATTR_SAMPLE_ID_ALL);
	struct perf_task *waiting;

	(void)state;
	user_boot_core(&t.mock);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = user_open_mapped(&t.mock, attr, ON_CPU(0), 1);
	for (int preempted = 0; preempted < 2; preempted++) {
		perf_task_sched_out(t.task, preempted);
		expect_switch(ABI_RECORD_MISC_SWITCH_OUT |
				      (preempted ? ABI_RECORD_MISC_SWITCH_OUT_PREEMPT : 0),
			      USER_PID);
		expect_idle_cpu();
		perf_task_sched_in(t.task);
		expect_switch(0, USER_PID);
	}
	assert_int_equal(perf_task_create(t.mock.core, t.task, 2, 2, NULL, &waiting), 0);
	perf_task_exit(waiting);
	perf_task_exit(t.task);
	expect_switch(ABI_RECORD_MISC_SWITCH_OUT, USER_PID);
	expect_idle_cpu();
	user_close(&t.user);
	mock_shutdown(&t.mock);
}

static void a_migration_is_a_start_on_another_cpu_than_the_last(void **state)
{
	static const unsigned cpus[] = { 1, 1, 0, 0, 1 }, migrations[] = { 0, 0, 1, 1, 2 };
	struct perf_event *event;

	(void)state;
	user_boot_core(&t.mock);
	assert_int_equal(perf_task_create(t.mock.core, NULL, 2, 2, NULL, &t.task), 0);
	event = user_open(&t.mock, SW_ATTR(CPU_MIGRATIONS), ON_TASK(t.task));
	for (size_t i = 0; i < COUNT_OF(cpus); i++) {
		t.mock.cpu = cpus[i];
		perf_task_sched_in(t.task);
		perf_task_sched_out(t.task, false);
		assert_int_equal(user_count(event), migrations[i]);
	}
	perf_event_close(event);
	perf_task_exit(t.task);
	mock_shutdown(&t.mock);
}

static void a_copy_samples_in_its_originals_format(void **state)
{
	struct perf_task *child;

	(void)state;
	user_boot_core(&t.mock);
	assert_int_equal(example_format_register(t.mock.core), 0);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = user_open_mapped(
		&t.mock, SW_ATTR(PAGE_FAULTS, .sample_period = 1, .flags = ABI_ATTR_INHERIT),
		(struct perf_open_request){ .task = t.task, .format = "address" }, 1);
	child = user_task_fork(&t.mock, t.task, 2);
	perf_page_fault(t.mock.core, &t.mock.regs, 0, false);
	user_expect_record(&t.user, EXAMPLE_RECORD_ADDRESS, &record);
	perf_task_exit(child);
	traced_finish(&t);
}

static void a_copy_traces_its_originals_ranges_until_an_exec(void **state)
{
	const struct perf_mapping text = { .start = 0x400000, .length = 0x1000, .path = "/bin/a" };
	const struct perf_filter filter = { .start = 0x10, .size = 0x20, .path = "/bin/a" };
	uint64_t *range = t.mock.cpus[0].pt.address;
	struct perf_task *child;

	(void)state;
	mock_boot(&t.mock, &mock_skylake);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = user_open_mapped(&t.mock, PT_ATTR(.flags = ABI_ATTR_INHERIT),
				  ON_TASK_CPU(t.task, 0), 1);
	assert_int_equal(user_map_aux(&t.user, 8 * KIB, true), 0);
	assert_int_equal(perf_event_set_filters(t.user.event, &filter, 1), 0);
	perf_task_mmap(t.task, &text);
	child = user_task_fork(&t.mock, t.task, 2);
	assert_int_equal(bits_of(mock_cpu(&t.mock)->pt.ctl, 35, 32), 1);
	assert_memory_equal(range, ((uint64_t[]){ 0x400010, 0x40002f }), 16);
	perf_task_exec(child, "b", false);
	assert_int_equal(bits_of(mock_cpu(&t.mock)->pt.ctl, 35, 32), 1);
	assert_memory_equal(range, ((uint64_t[]){ 0, 0 }), 16);
	perf_task_exit(child);
	traced_finish(&t);
}

static void a_copy_reports_its_own_count_at_exit_only_with_inherit_stat(void **state)
{
	(void)state;
	for (int stat = 0; stat < 2; stat++) {
		const uint64_t flags = ABI_ATTR_INHERIT | (stat ? ABI_ATTR_INHERIT_STAT : 0);

		mock_boot(&t.mock, &mock_skylake);
		t.task = user_task_run(&t.mock, USER_PID);
		t.user = user_open_mapped(&t.mock, HW_ATTR(INSTRUCTIONS, .flags = flags),
					  ON_TASK_CPU(t.task, 0), 1);
		for (uint32_t pid = 2; pid < 5; pid++) {
			struct perf_task *child = user_task_fork(&t.mock, t.task, pid);
			bool paused = pid == 4;

			fake_retire(&t.mock, pid);
			assert_int_equal(perf_event_pause_output(t.user.event, paused), 0);
			perf_task_exit(child);
			perf_task_sched_in(t.task);
			if (stat && !paused) {
				user_expect_record(&t.user, ABI_RECORD_READ, &record);
				assert_int_equal(record.header.size, 24);
				assert_memory_equal(record.half, ((uint32_t[]){ pid, pid, pid, 0 }),
						    16);
			}
			assert_false(user_next_record(&t.user, &record));
		}
		traced_finish(&t);
	}
}

static void closing_an_event_that_has_hung_up_leaves_a_shared_control_page_alone(void **state)
{
	struct abi_control_page before;
	struct perf_event *guest;

	(void)state;
	mock_boot(&t.mock, &mock_skylake);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = user_open_mapped(&t.mock, HW_ATTR(INSTRUCTIONS), ON_CPU(0), 1);
	guest = user_open(&t.mock, DUMMY_ATTR(), ON_TASK_CPU(t.task, 0));
	assert_int_equal(perf_event_set_output(guest, t.user.event), 0);
	perf_task_exit(t.task);
	fake_retire(&t.mock, 10);
	perf_event_disable(t.user.event, false);
	before = *t.user.control;
	perf_event_close(guest);
	assert_int_equal(t.user.control->offset, 10);
	assert_int_equal(t.user.control->lock, before.lock);
	user_close(&t.user);
	mock_shutdown(&t.mock);
}

static void a_member_that_hung_up_with_its_trace_outlives_it_without_an_error(void **state)
{
	struct perf_event *member;

	(void)state;
	traced_start(&t, &mock_skylake, 8 * KIB, 0);
	member = user_open(&t.mock, EVERY(100, .aux_action = ABI_AUX_PAUSE),
			   IN_GROUP(t.task, t.user.event));
	fake_retire(&t.mock, 10);
	perf_task_exit(t.task);
	user_close(&t.user);
	assert_int_equal(user_count(member), 10);
	assert_int_equal(perf_event_poll(member), PERF_POLL_HANGUP);
	perf_event_close(member);
	mock_shutdown(&t.mock);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cpu_hears_how_each_task_left_it_and_is_then_idle),
		cmocka_unit_test(a_migration_is_a_start_on_another_cpu_than_the_last),
		cmocka_unit_test(a_copy_samples_in_its_originals_format),
		cmocka_unit_test(a_copy_traces_its_originals_ranges_until_an_exec),
		cmocka_unit_test(a_copy_reports_its_own_count_at_exit_only_with_inherit_stat),
		cmocka_unit_test(
			closing_an_event_that_has_hung_up_leaves_a_shared_control_page_alone),
		cmocka_unit_test(a_member_that_hung_up_with_its_trace_outlives_it_without_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
