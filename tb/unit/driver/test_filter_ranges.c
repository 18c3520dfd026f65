/* How the core resolves address filters, seen by a PMU that takes any of them. */
#include "tb/unit/driver/stub_pmu.h"
#include "tb/unit/driver/user.h"

#define BASE 0x400000

static struct traced t;
static struct perf_pmu own;
static unsigned starts;
static int verdict;
/* As of the latest start. */
static struct perf_range ranges[PERF_MAX_FILTERS];
static size_t nr_ranges;

static int load_ranges(struct perf_event *event)
{
	starts++;
	nr_ranges = event->nr_ranges;
	memcpy(ranges, event->ranges, sizeof(ranges));
	return 0;
}

static int give_verdict(struct perf_event *event, const struct perf_filter *filters, size_t count)
{
	(void)event;
	(void)filters;
	(void)count;
	return verdict;
}

static const struct perf_pmu_ops own_ops = {
	.event_init = stub_accept,
	.release = stub_release,
	.add = load_ranges,
	.del = stub_ignore,
	.check_filters = give_verdict,
};

static void start(void)
{
	const struct abi_attr attr = { .type = STUB_TYPE, .flags = ABI_ATTR_INHERIT };

	mock_boot(&t.mock, &mock_skylake);
	own = (struct perf_pmu){ .ops = &own_ops, .type = STUB_TYPE };
	verdict = 0;
	assert_int_equal(perf_pmu_register(t.mock.core, &own), 0);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = (struct user){ .mock = &t.mock,
				.event = user_open(&t.mock, attr, ON_TASK(t.task)) };
}

static int set_filters(const struct perf_filter *filters, size_t count)
{
	return perf_event_set_filters(t.user.event, filters, count);
}

static void expect_range(size_t n, enum perf_filter_action action, uint64_t first, uint64_t size)
{
	assert_true(n < nr_ranges);
	assert_int_equal(ranges[n].action, action);
	assert_int_equal(ranges[n].start, first);
	assert_int_equal(ranges[n].size, size);
}

static void range_is_the_bytes_of_the_filter_that_the_mapping_shows(void **state)
{
	(void)state;
	start();
	for (uint64_t n = 0; n < UINT64_C(8) * 4 * 8 * 4; n++) {
		const struct perf_filter filter = { PERF_FILTER_TRACE, n % 8, 1 + n / 8 % 4, "/a" };
		const struct perf_mapping mapping = {
			.start = BASE, .offset = n / 32 % 8, .length = 1 + n / 256, .path = "/a"
		};
		uint64_t first = 0, size = 0;

		for (uint64_t byte = mapping.length; byte--;) {
			if (mapping.offset + byte - filter.start < filter.size) {
				first = BASE + byte;
				size++;
			}
		}
		/* Mapped after the filter is set, and then before. */
		t.mock.nr_mappings = 0;
		assert_int_equal(set_filters(&filter, 1), 0);
		starts = 0;
		perf_task_mmap(t.task, &mapping);
		assert_int_equal(starts, size != 0);
		expect_range(0, PERF_FILTER_TRACE, first, size);

		t.mock.mappings = &mapping;
		t.mock.nr_mappings = 1;
		assert_int_equal(set_filters(&filter, 1), 0);
		expect_range(0, PERF_FILTER_TRACE, first, size);
		t.mock.mappings = NULL;
	}
	traced_finish(&t);
}

static void start_or_stop_without_a_size_resolves_only_inside_the_mapping(void **state)
{
	static const enum perf_filter_action actions[] = { PERF_FILTER_START, PERF_FILTER_STOP };
	const struct perf_mapping mapping = {
		.start = BASE, .offset = 2, .length = 3, .path = "/a"
	};

	(void)state;
	start();
	for (size_t i = 0; i < COUNT_OF(actions); i++) {
		for (uint64_t offset = 0; offset < 7; offset++) {
			const struct perf_filter filter = { actions[i], offset, 0, "/a" };

			assert_int_equal(set_filters(&filter, 1), 0);
			perf_task_mmap(t.task, &mapping);
			expect_range(0, actions[i], offset - 2 < 3 ? BASE + offset - 2 : 0, 0);
		}
	}
	traced_finish(&t);
}

static const struct perf_filter mixed[PERF_MAX_FILTERS] = {
	{ PERF_FILTER_TRACE, 0x10, 0x20, "/bin/a" },
	{ PERF_FILTER_START, 0x9000, 0, NULL },
	{ PERF_FILTER_STOP, 0x30, 0x40, "/lib/b.so" },
	{ PERF_FILTER_TRACE, 0x50, 0x60, NULL },
};

static const struct perf_mapping mappings[] = {
	{ .start = 0x1000, .length = 0x1000, .path = "/lib/b.so" },
	{ .start = 0x2000, .length = 0x1000, .path = "/bin/a" },
	{ .start = 0x3000, .length = 0x1000, .path = "/bin/a" },
	{ .start = 0x4000, .length = 0x1000, .path = "/bin/ab" },
	{ .start = 0x5000, .length = 0x1000 },
};

/* Takes the address of each file, or 0 if it is not mapped. */
static void expect_mixed(uint64_t a, uint64_t b)
{
	assert_int_equal(nr_ranges, COUNT_OF(mixed));
	expect_range(0, PERF_FILTER_TRACE, a ? a + 0x10 : 0, a ? 0x20 : 0);
	expect_range(1, PERF_FILTER_START, 0x9000, 0);
	expect_range(2, PERF_FILTER_STOP, b ? b + 0x30 : 0, b ? 0x40 : 0);
	expect_range(3, PERF_FILTER_TRACE, 0x50, 0x60);
}

static void each_file_follows_its_newest_mapping_until_exec_and_addresses_stay(void **state)
{
	static const uint64_t a_after[COUNT_OF(mappings)] = { 0, 0x2000, 0x3000, 0x3000, 0x3000 };

	(void)state;
	start();
	t.mock.mappings = mappings;
	for (size_t count = 1; count <= COUNT_OF(mappings); count++) {
		t.mock.nr_mappings = count;
		assert_int_equal(set_filters(mixed, COUNT_OF(mixed)), 0);
		expect_mixed(a_after[count - 1], 0x1000);
	}
	perf_task_exec(t.task, "a", false);
	expect_mixed(0, 0);
	for (size_t i = 0; i < COUNT_OF(mappings); i++) {
		perf_task_mmap(t.task, &mappings[i]);
		expect_mixed(a_after[i], 0x1000);
	}
	traced_finish(&t);
}

static void new_filters_reach_a_copy_whose_mappings_are_its_own(void **state)
{
	struct perf_task *child;

	(void)state;
	start();
	child = user_task_fork(&t.mock, t.task, 200);
	assert_int_equal(set_filters(mixed, COUNT_OF(mixed)), 0);
	perf_task_mmap(child, &mappings[1]);
	expect_mixed(0x2000, 0);
	perf_task_exit(child);
	perf_task_sched_in(t.task);
	expect_mixed(0, 0);
	traced_finish(&t);
}

static void event_without_filters_runs_on_through_mmap_and_exec(void **state)
{
	long allocations;

	(void)state;
	start();
	allocations = t.mock.live_allocations;
	assert_int_equal(set_filters(mixed, COUNT_OF(mixed)), 0);
	assert_int_equal(set_filters(NULL, 0), 0);
	assert_int_equal(nr_ranges, 0);
	assert_int_equal(t.mock.live_allocations, allocations);
	starts = 0;
	perf_task_mmap(t.task, &mappings[1]);
	perf_task_exec(t.task, "a", false);
	assert_int_equal(starts, 0);
	traced_finish(&t);
}

static void refusal_of_any_filter_in_a_list_changes_nothing(void **state)
{
	struct perf_filter filters[PERF_MAX_FILTERS + 1];
	struct perf_event *on_cpu;

	(void)state;
	start();
	on_cpu = user_open(&t.mock, STUB_ATTR(), ON_CPU(1));
	assert_int_equal(set_filters(mixed, COUNT_OF(mixed)), 0);
	for (size_t i = 0; i < COUNT_OF(filters); i++)
		filters[i] = mixed[3];
	assert_int_equal(set_filters(filters, COUNT_OF(filters)), -EOPNOTSUPP);
	for (size_t i = 0; i < PERF_MAX_FILTERS; i++) {
		filters[i].size = 0;
		assert_int_equal(set_filters(filters, PERF_MAX_FILTERS), -EINVAL);
		filters[i] = mixed[0];
		assert_int_equal(perf_event_set_filters(on_cpu, filters, PERF_MAX_FILTERS),
				 -EOPNOTSUPP);
		filters[i] = mixed[3];
	}
	t.mock.fail_countdown = 1;
	assert_int_equal(set_filters(filters, 1), -ENOMEM);
	verdict = -EPERM;
	assert_int_equal(set_filters(filters, 1), -EPERM);
	perf_task_exec(t.task, "a", false);
	expect_mixed(0, 0);
	perf_event_close(on_cpu);
	traced_finish(&t);
}

static void event_whose_task_has_exited_still_takes_filters(void **state)
{
	(void)state;
	start();
	perf_task_exit(t.task);
	assert_int_equal(set_filters(mixed, COUNT_OF(mixed)), 0);
	user_close(&t.user);
	mock_shutdown(&t.mock);
}

static size_t allocated;

static void *measure(struct host *host, size_t size)
{
	allocated += size;
	return mock_ops.alloc(host, size);
}

static void filters_and_their_paths_are_copied_with_no_room_to_spare(void **state)
{
	char a[] = "/bin/a", b[] = "/lib/b.so";
	struct perf_filter filters[COUNT_OF(mixed)];

	(void)state;
	start();
	t.mock.ops.alloc = measure;
	memcpy(filters, mixed, sizeof(mixed));
	filters[0].path = a;
	filters[2].path = b;
	allocated = 0;
	assert_int_equal(set_filters(filters, COUNT_OF(filters)), 0);
	t.mock.ops = mock_ops;
	assert_int_equal(allocated, sizeof(filters) + sizeof(a) + sizeof(b));

	memset(filters, 0, sizeof(filters));
	memset(a, 0, sizeof(a));
	memset(b, 0, sizeof(b));
	perf_task_mmap(t.task, &mappings[0]);
	perf_task_mmap(t.task, &mappings[1]);
	expect_mixed(0x2000, 0x1000);
	traced_finish(&t);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(range_is_the_bytes_of_the_filter_that_the_mapping_shows),
		cmocka_unit_test(start_or_stop_without_a_size_resolves_only_inside_the_mapping),
		cmocka_unit_test(
			each_file_follows_its_newest_mapping_until_exec_and_addresses_stay),
		cmocka_unit_test(new_filters_reach_a_copy_whose_mappings_are_its_own),
		cmocka_unit_test(event_without_filters_runs_on_through_mmap_and_exec),
		cmocka_unit_test(refusal_of_any_filter_in_a_list_changes_nothing),
		cmocka_unit_test(event_whose_task_has_exited_still_takes_filters),
		cmocka_unit_test(filters_and_their_paths_are_copied_with_no_room_to_spare),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
