/* What the drivers make of CPUID on parts unlike the four profiles, and the core's own limits. */
#include "driver/counters/counters.h"
#include "tb/unit/driver/user.h"

#define FULL_WIDTH BIT64(13)

static struct mock mock;

/* The result of one open on a freshly booted @part. */
static int open_on(struct mock_part part, struct abi_attr attr)
{
	struct perf_event *event;
	int err;

	mock_boot(&mock, &part);
	err = user_try_open(&mock, attr, ON_CPU(0), &event);
	if (!err)
		perf_event_close(event);
	mock_shutdown(&mock);
	return err;
}

static void pebs_needs_a_known_format_and_full_width_writes(void **state)
{
	struct mock_part part = mock_skylake;

	(void)state;
	for (uint64_t format = 0; format < 16; format++) {
		part.perf_capabilities = format << 8 | FULL_WIDTH;
		assert_int_equal(open_on(part, EVERY(100, .flags = PRECISE)),
				 format >= 2 && format <= 5 ? 0 : -EOPNOTSUPP);
		part.perf_capabilities = format << 8;
		assert_int_equal(open_on(part, EVERY(100, .flags = PRECISE)), -EOPNOTSUPP);
	}
}

static void pebs_needs_a_64_bit_debug_store_and_the_capabilities_register(void **state)
{
	const struct cpuid_leaf lacks[] = { { .ecx = 1u << 2 },
					    { .ecx = 1u << 15 },
					    { .edx = 1u << 21 } };
	struct mock_part part = mock_skylake;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(lacks); i++) {
		part.lacks = lacks[i];
		assert_int_equal(open_on(part, EVERY(100, .flags = PRECISE)), -EOPNOTSUPP);
		assert_int_equal(open_on(part, EVERY(100)), 0);
	}
}

static void reference_cycles_need_the_third_fixed_counter(void **state)
{
	struct mock_part part = mock_skylake;

	(void)state;
	for (uint32_t fixed = 0; fixed <= 3; fixed++) {
		part.counters.edx = fixed ? 0x600 | fixed : 0;
		assert_int_equal(open_on(part, HW_ATTR(REF_CPU_CYCLES)), fixed == 3 ? 0 : -ENOENT);
		assert_int_equal(open_on(part, EVERY(BIT64(40), .flags = PRECISE)), 0);
	}

	/* From version 5 on, ECX can list one that the count leaves out. */
	part.counters.edx = 0x601;
	part.counters.ecx = 4;
	assert_int_equal(open_on(part, HW_ATTR(REF_CPU_CYCLES)), -ENOENT);
	part.counters.eax++;
	assert_int_equal(open_on(part, HW_ATTR(REF_CPU_CYCLES)), 0);
}

static void version_2_is_enough(void **state)
{
	struct mock_part part = mock_skylake;

	(void)state;
	part.counters.eax = 0x07300402;
	assert_int_equal(open_on(part, EVERY(100)), 0);
}

static void event_beyond_the_length_of_the_cpuid_list_is_missing(void **state)
{
	struct mock_part part = mock_skylake;

	(void)state;
	part.counters.eax = 0x06300404;
	assert_int_equal(open_on(part, HW_ATTR(BRANCH_INSTRUCTIONS)), 0);
	assert_int_equal(open_on(part, HW_ATTR(BRANCH_MISSES)), -ENOENT);
}

static void every_broadwell_and_nothing_else_refuses_to_trace_without_branches(void **state)
{
	static const uint32_t broadwells[] = { 0x306d4, 0x40671, 0x406f1, 0x50663 };
	struct mock_part part = mock_skylake;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(broadwells); i++) {
		part.signature = broadwells[i];
		assert_int_equal(open_on(part, PT_ATTR(.config = 1)), -EINVAL);
		part.signature = broadwells[i] ^ 0x800; /* another family */
		assert_int_equal(open_on(part, PT_ATTR(.config = 1)), 0);
		part.signature = broadwells[i] ^ 0x80000; /* another model */
		assert_int_equal(open_on(part, PT_ATTR(.config = 1)), 0);
	}
}

static void a_software_event_takes_five_clocks_and_a_trace_the_two_monotonic_ones(void **state)
{
	(void)state;
	for (int32_t id = 0; id < 12; id++) {
		assert_int_equal(open_on(mock_skylake,
					 DUMMY_ATTR(.flags = ABI_ATTR_USE_CLOCKID, .clockid = id)),
				 id <= 1 || id == 4 || id == 7 || id == 11 ? 0 : -EINVAL);
		assert_int_equal(open_on(mock_skylake,
					 PT_ATTR(.flags = ABI_ATTR_USE_CLOCKID, .clockid = id)),
				 id == 1 || id == 4 ? 0 : -EINVAL);
	}
}

static void core_takes_1_to_4096_cpus(void **state)
{
	const struct perf_clock clock = { 0 };

	(void)state;
	mock_init(&mock, &mock_skylake);
	assert_int_equal(perf_core_create(&mock.host, 0, &clock, &mock.core), -EINVAL);
	assert_int_equal(perf_core_create(&mock.host, 4097, &clock, &mock.core), -EINVAL);
	mock.fail_countdown = 1;
	assert_int_equal(perf_core_create(&mock.host, 4096, &clock, &mock.core), -ENOMEM);
	assert_int_equal(perf_core_create(&mock.host, 1, &clock, &mock.core), 0);
	mock_shutdown(&mock);
}

static void version_1_is_refused(void **state)
{
	struct mock_part part = mock_skylake;

	(void)state;
	part.counters.eax = 0x07300401;
	mock_init(&mock, &part);
	assert_int_equal(
		perf_core_create(&mock.host, 1, &(struct perf_clock){ .mult = 1 }, &mock.core), 0);
	assert_int_equal(counters_register(mock.core), -ENODEV);
	mock_shutdown(&mock);
}

static void every_counter_works_without_full_width_writes(void **state)
{
	struct mock_part part = mock_skylake;
	struct perf_event *events[4];

	(void)state;
	part.perf_capabilities &= ~FULL_WIDTH;
	mock_boot(&mock, &part);
	for (size_t i = 0; i < COUNT_OF(events); i++)
		events[i] = user_open(&mock, HW_ATTR(BRANCH_INSTRUCTIONS), ON_CPU(0));
	fake_retire(&mock, 400);
	for (size_t i = 0; i < COUNT_OF(events); i++) {
		assert_int_equal(user_count(events[i]), 400 / FAKE_BRANCH_EVERY);
		perf_event_close(events[i]);
	}
	mock_shutdown(&mock);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pebs_needs_a_known_format_and_full_width_writes),
		cmocka_unit_test(pebs_needs_a_64_bit_debug_store_and_the_capabilities_register),
		cmocka_unit_test(reference_cycles_need_the_third_fixed_counter),
		cmocka_unit_test(version_2_is_enough),
		cmocka_unit_test(event_beyond_the_length_of_the_cpuid_list_is_missing),
		cmocka_unit_test(
			every_broadwell_and_nothing_else_refuses_to_trace_without_branches),
		cmocka_unit_test(
			a_software_event_takes_five_clocks_and_a_trace_the_two_monotonic_ones),
		cmocka_unit_test(core_takes_1_to_4096_cpus),
		cmocka_unit_test(version_1_is_refused),
		cmocka_unit_test(every_counter_works_without_full_width_writes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
