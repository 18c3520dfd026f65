/* Registering the two drivers, and each way in which that can fail. */
#include "driver/counters/counters.h"
#include "driver/perf/format.h"
#include "driver/pt/pt.h"
#include "tb/unit/driver/user.h"

static struct mock mock;

static int register_pt(struct perf_core *core)
{
	return pt_register(core, MOCK_PT_TYPE);
}

/* Returns the number of allocations that a registration takes. */
static long fail_each_allocation(const struct mock_part *part, int (*enrol)(struct perf_core *),
				 struct abi_attr attr)
{
	struct perf_event *event;
	long before, nth = 0;
	int err;

	user_boot_core_on(&mock, part);
	before = mock.live_allocations;
	for (;;) {
		mock.fail_countdown = ++nth;
		err = enrol(mock.core);
		if (mock.fail_countdown)
			break;
		assert_int_equal(err, -ENOMEM);
		assert_int_equal(mock.live_allocations, before);
		assert_int_equal(user_try_open(&mock, attr, ON_CPU(0), &event), -ENOENT);
	}
	assert_int_equal(err, 0);
	mock.fail_countdown = 0;
	perf_event_close(user_open(&mock, attr, ON_CPU(0)));
	mock_shutdown(&mock);
	return nth - 1;
}

static void a_driver_that_lacks_memory_leaves_nothing_behind_and_can_try_again(void **state)
{
	struct mock_part no_pebs = mock_skylake;
	long without_pebs;

	(void)state;
	assert_true(fail_each_allocation(&mock_skylake, register_pt, PT_ATTR()) > 0);
	no_pebs.lacks.edx = 1u << 21;
	without_pebs = fail_each_allocation(&no_pebs, counters_register, EVERY(100));
	assert_true(without_pebs > 0);
	/* A Debug Store and a buffer for each CPU. */
	assert_int_equal(fail_each_allocation(&mock_skylake, counters_register, EVERY(100)),
			 without_pebs + 2L * MOCK_CPUS);
}

static void missing_hardware_is_reported_even_without_memory(void **state)
{
	(void)state;
	user_boot_core_on(&mock, &(struct mock_part){ .counters = { .eax = 0x07300401 } });
	mock.fail_countdown = 1;
	assert_int_equal(counters_register(mock.core), -ENODEV);
	assert_int_equal(register_pt(mock.core), -ENODEV);
	mock_shutdown(&mock);
}

static void counters_are_refused_if_the_name_of_their_format_is_taken(void **state)
{
	static const struct perf_format rival = { .name = "pebs" };
	struct perf_event *event;

	(void)state;
	user_boot_core_on(&mock, &mock_skylake);
	assert_int_equal(perf_format_register(mock.core, &rival), 0);
	assert_int_equal(counters_register(mock.core), -EEXIST);
	assert_int_equal(user_try_open(&mock, EVERY(100), ON_CPU(0), &event), -ENOENT);
	mock_shutdown(&mock);
}

static void counters_are_refused_if_their_type_is_taken(void **state)
{
	(void)state;
	user_boot_core_on(&mock, &mock_skylake);
	assert_int_equal(pt_register(mock.core, ABI_TYPE_RAW), 0);
	assert_int_equal(counters_register(mock.core), -EEXIST);
	mock_shutdown(&mock);
}

static void a_trace_that_is_running_on_any_cpu_keeps_the_driver_out(void **state)
{
	(void)state;
	user_boot_core_on(&mock, &mock_skylake);
	for (unsigned cpu = 0; cpu < MOCK_CPUS; cpu++) {
		mock.cpus[cpu].pt.ctl = 0x210d;
		assert_int_equal(register_pt(mock.core), -EBUSY);
		mock.cpus[cpu].pt.ctl = 0x210c;
	}
	assert_int_equal(register_pt(mock.core), 0);
	mock_shutdown(&mock);
}

/* Leaf 7 gives zeros beyond its last subleaf. */
static struct cpuid_leaf cpuid_with_subleaves(struct host *host, uint32_t leaf, uint32_t subleaf)
{
	return leaf == 7 && subleaf ? (struct cpuid_leaf){ 0 }
				    : mock_ops.cpuid(host, leaf, subleaf);
}

static void processor_trace_is_found_in_the_first_subleaf_of_leaf_7(void **state)
{
	(void)state;
	user_boot_core_on(&mock, &mock_skylake);
	mock.ops.cpuid = cpuid_with_subleaves;
	assert_int_equal(register_pt(mock.core), 0);
	mock_shutdown(&mock);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_driver_that_lacks_memory_leaves_nothing_behind_and_can_try_again),
		cmocka_unit_test(missing_hardware_is_reported_even_without_memory),
		cmocka_unit_test(counters_are_refused_if_the_name_of_their_format_is_taken),
		cmocka_unit_test(counters_are_refused_if_their_type_is_taken),
		cmocka_unit_test(a_trace_that_is_running_on_any_cpu_keeps_the_driver_out),
		cmocka_unit_test(processor_trace_is_found_in_the_first_subleaf_of_leaf_7),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
