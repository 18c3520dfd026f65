/* What the perf core asks of its host: memory, and calls that name an event's or a task's owner. */
#include "tb/unit/driver/user.h"

struct owner {
	unsigned wakeups, signals, lookups;
};

static struct traced t;

static void a_core_that_runs_out_of_memory_leaves_nothing_behind(void **state)
{
	const struct perf_clock clock = { .mult = 1 };
	long nth = 0;

	(void)state;
	mock_init(&t.mock, &mock_skylake);
	for (;;) {
		int err;

		t.mock.fail_countdown = ++nth;
		err = perf_core_create(&t.mock.host, MOCK_CPUS, &clock, &t.mock.core);
		assert_int_equal(err, t.mock.fail_countdown ? 0 : -ENOMEM);
		if (!err)
			break;
		assert_null(t.mock.core);
		mock_shutdown(&t.mock);
	}
	assert_true(nth > 1);
	mock_shutdown(&t.mock);
}

static void an_open_or_a_fork_that_runs_out_of_memory_changes_nothing(void **state)
{
	const struct abi_attr attr = HW_ATTR(INSTRUCTIONS, .flags = ABI_ATTR_INHERIT);
	struct perf_event *events[4];
	struct perf_task *child = NULL;
	long allocations;

	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR(.flags = ABI_ATTR_TASK));
	for (size_t i = 0; i < COUNT_OF(events); i++)
		events[i] = user_open(&t.mock, attr, IN_GROUP(t.task, i % 3 ? events[0] : NULL));
	allocations = t.mock.live_allocations;
	t.mock.fail_countdown = 1;
	assert_int_equal(user_open_error(&t.mock, attr, ON_TASK(t.task)), ENOMEM);
	/* The task, and then each copy. */
	for (long nth = 1; nth <= 1 + (long)COUNT_OF(events); nth++) {
		t.mock.fail_countdown = nth;
		assert_int_equal(perf_task_create(t.mock.core, t.task, 2, 2, NULL, &child),
				 -ENOMEM);
		assert_null(child);
		assert_int_equal(t.mock.live_allocations, allocations);
	}
	assert_int_equal(user_count_records(&t.user, ABI_RECORD_FORK), 0);
	fake_retire(&t.mock, 10);
	for (size_t i = 0; i < COUNT_OF(events); i++) {
		assert_int_equal(user_count(events[i]), 10);
		perf_event_close(events[i]);
	}
	traced_finish(&t);
}

static void *kept;

static void keep_block(struct host *host, void *memory)
{
	(void)host;
	kept = memory;
}

static void *reuse_block(struct host *host, size_t size)
{
	(void)host;
	return memset(kept, 0, size);
}

static void a_task_that_reuses_an_exited_openers_memory_cannot_disable_its_events(void **state)
{
	struct perf_event *event;
	struct perf_task *task;

	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	task = user_task_fork(&t.mock, t.task, 2);
	event = user_open(&t.mock, HW_ATTR(INSTRUCTIONS), ON_CPU(0));
	t.mock.ops.free = keep_block;
	perf_task_exit(task);
	t.mock.ops.alloc = reuse_block;
	task = user_task_run(&t.mock, 3);
	t.mock.ops = mock_ops;
	perf_task_disable_events(task);
	fake_retire(&t.mock, 10);
	assert_int_equal(user_count(event), 10);
	perf_event_close(event);
	perf_task_exit(task);
	traced_finish(&t);
}

static void count_wakeup(struct host *host, void *owner)
{
	(void)host;
	if (owner)
		((struct owner *)owner)->wakeups++;
}

static void count_signal(struct host *host, void *owner, bool last)
{
	(void)host;
	(void)last;
	((struct owner *)owner)->signals++;
}

static void each_owner_of_a_ring_is_woken_once_and_only_the_writers_is_signalled(void **state)
{
	struct owner owners[3] = { 0 };
	struct user writer, apart;
	struct perf_event *guest;

	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	t.mock.ops.wakeup = count_wakeup;
	t.mock.ops.signal = count_signal;
	writer = user_open_mapped(&t.mock, EVERY(100, .wakeup_events = 1),
				  (struct perf_open_request){ .owner = &owners[0] }, 1);
	guest = user_open(&t.mock, DUMMY_ATTR(), (struct perf_open_request){ .owner = &owners[1] });
	apart = user_open_mapped(&t.mock, DUMMY_ATTR(),
				 (struct perf_open_request){ .owner = &owners[2] }, 1);
	assert_int_equal(perf_event_set_output(guest, writer.event), 0);
	perf_event_set_signalling(writer.event, true);
	perf_event_set_signalling(guest, true);
	for (unsigned round = 1; round <= 2; round++) {
		fake_retire(&t.mock, 100);
		mock_settle(&t.mock);
		assert_int_equal(perf_event_poll(apart.event), 0);
		assert_int_equal(perf_event_poll(writer.event), PERF_POLL_READABLE);
		perf_run_deferred(t.mock.core);
		assert_int_equal(perf_event_poll(writer.event), 0);
		for (size_t i = 0; i < COUNT_OF(owners); i++) {
			assert_int_equal(owners[i].wakeups, i < 2 ? round : 0);
			assert_int_equal(owners[i].signals, i ? 0 : round);
		}
	}
	perf_event_close(guest);
	user_close(&apart);
	user_close(&writer);
	traced_finish(&t);
}

static bool count_lookup(struct host *host, void *owner, size_t index, struct perf_mapping *mapping)
{
	(void)host;
	(void)index;
	(void)mapping;
	if (owner)
		((struct owner *)owner)->lookups++;
	return false;
}

static void a_tasks_mappings_are_asked_of_its_owner(void **state)
{
	const struct perf_filter filter = { .size = 1, .path = "/bin/a" };
	struct owner owner = { 0 };
	struct perf_event *trace;
	struct perf_task *task;

	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	t.mock.ops.task_mapping = count_lookup;
	assert_int_equal(perf_task_create(t.mock.core, t.task, 2, 2, &owner, &task), 0);
	trace = user_open(&t.mock, PT_ATTR(), ON_TASK(task));
	assert_int_equal(perf_event_set_filters(trace, &filter, 1), 0);
	assert_true(owner.lookups > 0);
	perf_event_close(trace);
	perf_task_exit(task);
	traced_finish(&t);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_core_that_runs_out_of_memory_leaves_nothing_behind),
		cmocka_unit_test(an_open_or_a_fork_that_runs_out_of_memory_changes_nothing),
		cmocka_unit_test(
			a_task_that_reuses_an_exited_openers_memory_cannot_disable_its_events),
		cmocka_unit_test(
			each_owner_of_a_ring_is_woken_once_and_only_the_writers_is_signalled),
		cmocka_unit_test(a_tasks_mappings_are_asked_of_its_owner),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
