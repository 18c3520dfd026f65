/* Probing, attr.config and address filters. */
#include <stdio.h>

#include "driver/pt/pt.h"
#include "tb/unit/driver/user.h"

#define FILTERED(n) BIT64(32 + 4 * (n))
#define STOPS(n)    BIT64(33 + 4 * (n))

static struct traced t;

static void probe_refuses_a_cpu_that_cannot_or_may_not_trace(void **state)
{
	const struct perf_clock clock = { 0 };
	struct mock *mock = &t.mock;

	(void)state;
	mock_init(mock, &mock_skylake);
	assert_int_equal(perf_core_create(&mock->host, MOCK_CPUS, &clock, &mock->core), 0);
	mock->part.pt[0].ebx = 0;
	assert_int_equal(pt_register(mock->core, MOCK_PT_TYPE), -ENODEV);
	mock->part = mock_skylake;
	mock->part.pt[0].ecx = 4;
	assert_int_equal(pt_register(mock->core, MOCK_PT_TYPE), -ENODEV);
	mock->part = mock_skylake;
	assert_int_equal(pt_register(mock->core, 1), -EEXIST);
	mock->cpus[1].pt.ctl = 1;
	assert_int_equal(pt_register(mock->core, MOCK_PT_TYPE), -EBUSY);
	mock_shutdown(mock);
}

static void config_is_refused_with_its_reason(void **state)
{
	static const struct {
		const struct mock_part *part;
		uint64_t config;
		const char *reason;
	} cases[] = {
		{ &mock_skylake, 0x4, "no trace option" },
		{ &mock_skylake, 0x100, "no trace option" },
		{ &mock_skylake, BIT64(32), "no trace option" },
		{ &mock_skylake, 0x2000, "branch needs pt=1" },
		{ &mock_skylake, 0x10, "no pwr_evt" },
		{ &mock_skylake, 0x1000, "no ptw" },
		{ &mock_skylake, 6 << 24, "psb_period must be one of: 0 1 2 3 4 5" },
		{ &mock_skylake, 14 << 19,
		  "cyc_thresh must be one of: 0 1 2 3 4 5 6 7 8 9 10 11 12 13" },
		{ &mock_skylake, 0x200 | 1 << 14, "mtc_period must be one of: 0 3 6 9" },
		{ &mock_broadwell, 0x1, "branch=0" },
		{ &mock_broadwell, 0x2, "no cyc" },
		{ &mock_broadwell, 1 << 24, "psb_period" },
		{ &mock_broadwell, 0x200, "no mtc" },
		{ &mock_tremont, 0x20, "fup_on_ptw needs ptw" },
		{ &mock_alderlake, BIT64(31), "no event" },
		{ &mock_alderlake, BIT64(55), "no notnt" },
	};
	struct perf_event *event;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		mock_boot(&t.mock, cases[i].part);
		assert_int_equal(user_try_open(&t.mock, PT_ATTR(.config = cases[i].config),
					       ON_CPU(0), &event),
				 -EINVAL);
		assert_non_null(strstr(t.mock.log, cases[i].reason));
		mock_shutdown(&t.mock);
	}
}

static void mtc_needs_its_period_listed_even_if_that_is_zero(void **state)
{
	struct mock_part part = mock_skylake;
	struct perf_event *event;

	(void)state;
	part.pt[1].eax &= ~(1u << 16);
	mock_boot(&t.mock, &part);
	assert_int_equal(user_try_open(&t.mock, PT_ATTR(.config = 0x200), ON_CPU(0), &event),
			 -EINVAL);
	mock_shutdown(&t.mock);
}

static void config_and_exclusions_reach_the_control_register(void **state)
{
	static const struct {
		uint64_t config, flags, ctl;
	} cases[] = {
		{ 0, 0, 0x210d },
		{ 0x800, ABI_ATTR_EXCLUDE_KERNEL | ABI_ATTR_PRECISE_IP, 0x2909 },
		{ 0x2001, ABI_ATTR_EXCLUDE_USER, 0x2105 },
		{ 0x1031, 0, 0x113d },
		{ 0x0578c602, 0, 0x0578e70f },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		traced_open(&t, &mock_tremont,
			    PT_ATTR(.config = cases[i].config, .flags = cases[i].flags));
		assert_int_equal(user_map_aux(&t.user, 8 * KIB, true), 0);
		assert_int_equal(mock_cpu(&t.mock)->pt.ctl, cases[i].ctl);
		traced_finish(&t);
	}
}

static int set_filter(enum perf_filter_action action, uint64_t start, uint64_t size,
		      const char *path)
{
	const struct perf_filter filter = { action, start, size, path };

	return perf_event_set_filters(t.user.event, &filter, 1);
}

static void expect_range(unsigned n, uint64_t first, uint64_t last)
{
	assert_int_equal(mock_cpu(&t.mock)->pt.address[2 * (size_t)n], first);
	assert_int_equal(mock_cpu(&t.mock)->pt.address[2 * (size_t)n + 1], last);
}

static void ranges_are_inclusive_and_shrunk_to_canonical_addresses(void **state)
{
	static const uint64_t cases[][4] = {
		{ 0x1000, 0x100, 0x1000, 0x10ff },
		{ 0x7fffffff0000, 0x20000, 0x7fffffff0000, 0x7fffffffffff },
		{ 0xffff7fffffff0000, 0x20000, 0xffff800000000000, 0xffff80000000ffff },
		{ 0xffffffffffff0000, UINT64_MAX, 0xffffffffffff0000, UINT64_MAX },
		{ 0x800000000000, 0x1000, 0, 0 },
		{ 0x7fffffffffff, 1, 0x7fffffffffff, 0x7fffffffffff },
		{ 0x7fffffffffff, 2, 0x7fffffffffff, 0x7fffffffffff },
		{ 0xffff7fffffffffff, 1, 0, 0 },
		{ 0xffff7fffffffffff, 2, 0xffff800000000000, 0xffff800000000000 },
		{ 0xffff800000000000, 1, 0xffff800000000000, 0xffff800000000000 },
		{ 0, UINT64_MAX, 0, UINT64_MAX - 1 },
		{ UINT64_MAX, 2, UINT64_MAX, UINT64_MAX },
	};

	(void)state;
	traced_start(&t, &mock_skylake, 8 * KIB, 0);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_int_equal(set_filter(PERF_FILTER_TRACE, cases[i][0], cases[i][1], NULL), 0);
		expect_range(0, cases[i][2], cases[i][3]);
	}
	assert_int_equal(perf_event_set_filters(t.user.event, NULL, 0), 0);
	assert_int_equal(mock_cpu(&t.mock)->pt.ctl >> 32, 0);
	traced_finish(&t);
}

static void file_filters_follow_mmap_fork_and_exec(void **state)
{
	const struct perf_mapping program = { 0x401000, 0x2000, 0x1000, "/bin/a", { 0 } };
	const struct perf_mapping library = { 0x7f0000, 0x1000, 0x3000, "/lib/b", { 0 } };
	char path[] = "/lib/b";
	const struct perf_filter filters[] = {
		{ PERF_FILTER_TRACE, 0x1100, 0x80, "/bin/a" },
		{ PERF_FILTER_STOP, 0x2000, 0x9000, path },
	};
	struct perf_task *child;

	(void)state;
	mock_boot(&t.mock, &mock_skylake);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = user_open_mapped(&t.mock, PT_ATTR(.flags = ABI_ATTR_INHERIT),
				  ON_TASK_CPU(t.task, 0), 1);
	assert_int_equal(user_map_aux(&t.user, 8 * KIB, true), 0);
	t.mock.mappings = &program;
	t.mock.nr_mappings = 1;

	assert_int_equal(perf_event_set_filters(t.user.event, filters, 2), 0);
	path[1] = 'X';
	assert_int_equal(mock_cpu(&t.mock)->pt.ctl & MASK64(47, 32), FILTERED(0) | STOPS(1));
	expect_range(0, 0x401100, 0x40117f);
	expect_range(1, 0, 0);

	child = user_task_fork(&t.mock, t.task, USER_PID + 1);
	perf_task_mmap(child, &library);
	expect_range(0, 0x401100, 0x40117f);
	expect_range(1, 0x7f0000, 0x7f0fff);
	perf_task_exec(child, "c", false);
	expect_range(0, 0, 0);
	perf_task_exit(child);

	perf_task_sched_in(t.task);
	expect_range(0, 0x401100, 0x40117f);
	expect_range(1, 0, 0);
	traced_finish(&t);
}

static void refused_filters_leave_the_old_ones_in_force(void **state)
{
	const struct perf_filter three[] = { { .size = 1 }, { .size = 1 }, { .size = 1 } };
	const struct perf_filter second_starts[] = { { .size = 1 },
						     { .action = PERF_FILTER_START, .size = 1 } };

	(void)state;
	traced_start(&t, &mock_skylake, 8 * KIB, 0);
	assert_int_equal(set_filter(PERF_FILTER_TRACE, 0x1000, 1, NULL), 0);
	assert_int_equal(set_filter(PERF_FILTER_START, 0x2000, 1, NULL), -EOPNOTSUPP);
	assert_int_equal(set_filter(PERF_FILTER_TRACE, 0x2000, 0, NULL), -EINVAL);
	assert_int_equal(set_filter(PERF_FILTER_STOP, 0x2000, 0, NULL), -EOPNOTSUPP);
	assert_int_equal(perf_event_set_filters(t.user.event, three, 3), -EOPNOTSUPP);
	assert_int_equal(perf_event_set_filters(t.user.event, second_starts, 2), -EOPNOTSUPP);
	traced_switch(&t);
	expect_range(0, 0x1000, 0x1000);
	traced_finish(&t);

	traced_start(&t, &mock_broadwell, 8 * KIB, 0);
	assert_int_equal(set_filter(PERF_FILTER_TRACE, 0x1000, 1, NULL), -EOPNOTSUPP);
	assert_int_equal(perf_event_set_filters(t.user.event, NULL, 0), 0);
	traced_finish(&t);
}

static void file_filter_ignores_other_files_and_other_parts_of_its_own(void **state)
{
	const struct perf_mapping misses[] = {
		{ 0x500000, 0x1000, 0x2000, NULL, { 0 } },
		{ 0x500000, 0x1000, 0x2000, "/bin/ab", { 0 } },
		{ 0x500000, 0x1000, 0x1000, "/bin/a", { 0 } },
		{ 0x500000, 0x1000, 0x3000, "/bin/a", { 0 } },
	};
	const struct perf_mapping hit = { 0x400000, 0x4000, 0, "/bin/a", { 0 } };

	(void)state;
	traced_start(&t, &mock_skylake, 8 * KIB, 0);
	assert_int_equal(set_filter(PERF_FILTER_TRACE, 0x2000, 0x1000, "/bin/a"), 0);
	perf_task_mmap(t.task, &hit);
	fake_pt_feed(&t.mock, 10);
	for (size_t i = 0; i < COUNT_OF(misses); i++) {
		perf_task_mmap(t.task, &misses[i]);
		expect_range(0, 0x402000, 0x402fff);
		assert_int_equal(t.user.control->aux_head,
				 0); /* the trace was not even restarted */
	}
	assert_int_equal(set_filter(PERF_FILTER_TRACE, 0x2000, 0x1000, NULL), 0);
	perf_task_mmap(t.task, &hit);
	expect_range(0, 0x2000, 0x2fff);
	traced_finish(&t);
}

static void trace_of_a_whole_cpu_takes_addresses_but_no_files(void **state)
{
	const struct perf_filter five[5] = { 0 };

	(void)state;
	mock_boot(&t.mock, &mock_skylake);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = user_open_mapped(&t.mock, PT_ATTR(), ON_CPU(0), 1);
	assert_int_equal(user_map_aux(&t.user, 8 * KIB, true), 0);
	assert_int_equal(set_filter(PERF_FILTER_TRACE, 0x1000, 16, NULL), 0);
	assert_int_equal(set_filter(PERF_FILTER_TRACE, 0x2000, 16, "/bin/a"), -EOPNOTSUPP);
	assert_int_equal(perf_event_set_filters(t.user.event, five, 5), -EOPNOTSUPP);
	expect_range(0, 0x1000, 0x100f);
	traced_finish(&t);
}

static void file_filter_follows_the_mappings_of_any_thread_of_its_process(void **state)
{
	const struct perf_mapping mapping = { 0x400000, 0x4000, 0, "/bin/a", { 0 } };

	(void)state;
	traced_start(&t, &mock_skylake, 8 * KIB, 0);
	assert_int_equal(set_filter(PERF_FILTER_TRACE, 0x2000, 0x1000, "/bin/a"), 0);
	for (int same = 0; same < 2; same++) {
		struct perf_task *other = user_task_fork(&t.mock, t.task, same ? USER_PID : 2);

		perf_task_mmap(other, &mapping);
		perf_task_exit(other);
		perf_task_sched_in(t.task);
		expect_range(0, same ? 0x402000 : 0, same ? 0x402fff : 0);
	}
	traced_finish(&t);
}

static bool accepts(uint64_t config)
{
	struct perf_event *event;
	int err = user_try_open(&t.mock, PT_ATTR(.config = config), ON_CPU(0), &event);

	if (err)
		assert_int_equal(err, -EINVAL);
	else
		perf_event_close(event);
	return !err;
}

static void each_option_needs_its_own_capability_and_no_other(void **state)
{
	/* By their bits in EBX of leaf 0x14. */
	static const uint64_t options[9] = {
		[1] = BIT64(1) | MASK64(22, 19) | MASK64(27, 24),
		[3] = BIT64(9) | MASK64(17, 14),
		[4] = BIT64(12),
		[5] = BIT64(4),
		[7] = BIT64(31),
		[8] = BIT64(55),
	};
	const uint64_t always = BIT64(0) | BIT64(10) | BIT64(11) | BIT64(13);
	struct mock_part part = mock_skylake;

	(void)state;
	part.pt[1] = (struct cpuid_leaf){ .eax = 0xffff0000, .ebx = UINT32_MAX };
	for (unsigned capability = 0; capability < COUNT_OF(options); capability++) {
		part.pt[0].ebx = 1u << capability;
		mock_boot(&t.mock, &part);
		for (unsigned bit = 0; bit < 64; bit++)
			assert_int_equal(accepts(1 | BIT64(bit)),
					 (always | options[capability]) >> bit & 1);
		assert_int_equal(accepts(BIT64(12) | BIT64(5)), capability == 4);
		mock_shutdown(&t.mock);
	}
}

static void a_period_or_threshold_must_be_listed_and_its_refusal_names_the_list(void **state)
{
	static const struct {
		unsigned shift;
		const char *name;
	} fields[] = { { 14, "mtc_period" }, { 19, "cyc_thresh" }, { 24, "psb_period" } };
	struct mock_part part = mock_skylake;
	char expected[64];

	(void)state;
	for (unsigned legal = 0; legal < 16; legal++) {
		part.pt[1] =
			(struct cpuid_leaf){ .eax = 0x10000u << legal, .ebx = 0x10001u << legal };
		mock_boot(&t.mock, &part);
		for (size_t i = 0; i < COUNT_OF(fields); i++) {
			snprintf(expected, sizeof(expected),
				 "pt: on this CPU %s must be one of: %u", fields[i].name, legal);
			for (uint64_t value = 1; value < 16; value++) {
				assert_int_equal(accepts(value << fields[i].shift), value == legal);
				if (value != legal)
					assert_string_equal(t.mock.log, expected);
			}
		}
		mock_shutdown(&t.mock);
	}
}

static void a_tasks_trace_waits_while_the_cpus_has_the_hardware(void **state)
{
	struct user wide;

	(void)state;
	traced_open(&t, &mock_skylake, PT_ATTR());
	wide = user_open_mapped(&t.mock, PT_ATTR(), ON_CPU(0), 1);
	assert_int_equal(user_map_aux(&wide, 8 * KIB, true), 0);
	assert_int_equal(user_map_aux(&t.user, 8 * KIB, true), 0);
	fake_pt_feed(&t.mock, 100);
	perf_event_disable(wide.event, false);
	fake_pt_feed(&t.mock, 30);
	traced_switch(&t);
	assert_int_equal(wide.control->aux_head, 100);
	assert_int_equal(t.user.control->aux_head, 30);
	user_close(&wide);
	traced_finish(&t);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(probe_refuses_a_cpu_that_cannot_or_may_not_trace),
		cmocka_unit_test(config_is_refused_with_its_reason),
		cmocka_unit_test(mtc_needs_its_period_listed_even_if_that_is_zero),
		cmocka_unit_test(config_and_exclusions_reach_the_control_register),
		cmocka_unit_test(ranges_are_inclusive_and_shrunk_to_canonical_addresses),
		cmocka_unit_test(file_filters_follow_mmap_fork_and_exec),
		cmocka_unit_test(refused_filters_leave_the_old_ones_in_force),
		cmocka_unit_test(file_filter_ignores_other_files_and_other_parts_of_its_own),
		cmocka_unit_test(trace_of_a_whole_cpu_takes_addresses_but_no_files),
		cmocka_unit_test(file_filter_follows_the_mappings_of_any_thread_of_its_process),
		cmocka_unit_test(each_option_needs_its_own_capability_and_no_other),
		cmocka_unit_test(
			a_period_or_threshold_must_be_listed_and_its_refusal_names_the_list),
		cmocka_unit_test(a_tasks_trace_waits_while_the_cpus_has_the_hardware),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
