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

static uint16_t width_on(struct mock_part part)
{
	struct user user;
	uint16_t width;

	mock_boot(&mock, &part);
	user = user_open_mapped(&mock, DUMMY_ATTR(), ON_CPU(0), 0);
	width = user.control->pmc_width;
	user_close(&user);
	mock_shutdown(&mock);
	return width;
}

static void counters_are_as_wide_as_the_narrower_kind_that_exists(void **state)
{
	struct mock_part part = mock_skylake;

	(void)state;
	for (uint32_t width = 32; width < 256; width += width < 66 ? 1 : 62) {
		part.counters.eax = 0x07000404 | width << 16;
		part.counters.edx = 0;
		assert_int_equal(width_on(part), min_u64(width, 64));
		part.counters.eax = 0x07400404;
		part.counters.edx = 0xffffe003 | width << 5;
		assert_int_equal(width_on(part), min_u64(width, 64));
	}
}

/* How many of such events one group can hold. */
static size_t group_limit(struct mock_part part, struct abi_attr attr)
{
	struct perf_event *events[16] = { NULL };
	size_t count = 0;

	attr.flags |= ABI_ATTR_DISABLED;
	mock_boot(&mock, &part);
	while (!user_try_open(&mock, attr, (struct perf_open_request){ .leader = events[0] },
			      &events[count]))
		assert_true(++count < COUNT_OF(events));
	for (size_t i = 0; i < count; i++)
		perf_event_close(events[i]);
	mock_shutdown(&mock);
	return count;
}

static void up_to_eight_counters_are_used_and_four_for_pebs_before_the_baseline(void **state)
{
	struct mock_part part = mock_alderlake;

	(void)state;
	for (uint32_t general = 1; general < 256; general += general < 9 ? 1 : 119) {
		part.counters.eax = 0x08300080 | general << 8;
		part.perf_capabilities = mock_alderlake.perf_capabilities;
		assert_int_equal(group_limit(part, HW_ATTR(BRANCH_MISSES)), min_u64(general, 8));
		assert_int_equal(group_limit(part, EVERY(100, .flags = PRECISE)),
				 min_u64(general, 8));
		part.perf_capabilities = mock_skylake.perf_capabilities;
		assert_int_equal(group_limit(part, EVERY(100, .flags = PRECISE)),
				 min_u64(general, 4));
	}
}

static void a_fixed_counter_is_taken_first_and_leaves_the_general_ones(void **state)
{
	struct perf_event *events[5];

	(void)state;
	mock_boot(&mock, &mock_skylake);
	for (size_t i = 0; i < COUNT_OF(events); i++)
		events[i] =
			user_open(&mock, i ? HW_ATTR(BRANCH_INSTRUCTIONS) : EVERY(0), ON_CPU(0));
	assert_int_equal(mock_cpu(&mock)->counters.global_ctrl, BIT64(32) | 0xf);
	for (size_t i = 0; i < COUNT_OF(events); i++)
		perf_event_close(events[i]);
	mock_shutdown(&mock);
}

static void address_filters_need_the_capability_and_a_range_each(void **state)
{
	struct mock_part part = mock_skylake;
	struct perf_filter filters[5];
	struct perf_event *event;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(filters); i++)
		filters[i] = (struct perf_filter){ PERF_FILTER_TRACE, 0x1000, 1, NULL };
	part.pt[1].eax = 0x02490007;
	for (int capable = 1; capable >= 0; capable--) {
		part.pt[0].ebx = capable ? 0xf : 0xb;
		mock_boot(&mock, &part);
		event = user_open(&mock, PT_ATTR(), ON_CPU(0));
		for (size_t count = 0; count <= COUNT_OF(filters); count++)
			assert_int_equal(perf_event_set_filters(event, filters, count),
					 count <= (capable ? 4U : 0U) ? 0 : -EOPNOTSUPP);
		perf_event_close(event);
		mock_shutdown(&mock);
	}
}

/* OPEN-13 */
static void probing_clears_the_enables_that_a_reset_left(void **state)
{
	(void)state;
	mock_init(&mock, &mock_skylake);
	for (unsigned cpu = 0; cpu < MOCK_CPUS; cpu++)
		mock.cpus[cpu].counters.global_ctrl = 0xf;
	assert_int_equal(perf_core_create(&mock.host, MOCK_CPUS, &(struct perf_clock){ .mult = 1 },
					  &mock.core),
			 0);
	assert_int_equal(counters_register(mock.core), 0);
	for (unsigned cpu = 0; cpu < MOCK_CPUS; cpu++)
		assert_int_equal(mock.cpus[cpu].counters.global_ctrl, 0);
	mock_shutdown(&mock);
}

/* The fixed counters that events get, when there is one that suits each. */
static uint64_t fixed_counters_on(struct mock_part part)
{
	const struct abi_attr attrs[] = { HW_ATTR(INSTRUCTIONS), HW_ATTR(CPU_CYCLES),
					  HW_ATTR(REF_CPU_CYCLES) };
	uint64_t used = 0;

	mock_boot(&mock, &part);
	for (size_t i = 0; i < COUNT_OF(attrs); i++) {
		struct perf_event *event;

		if (user_try_open(&mock, attrs[i], ON_CPU(0), &event))
			continue;
		used |= mock_cpu(&mock)->counters.global_ctrl >> 32;
		perf_event_close(event);
	}
	mock_shutdown(&mock);
	return used;
}

static void fixed_counters_are_those_that_cpuid_counts_or_lists(void **state)
{
	static const uint32_t counts[] = { 0, 1, 2, 3, 4, 16 };
	struct mock_part part = mock_skylake;

	(void)state;
	part.perf_capabilities = FULL_WIDTH;
	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		for (uint32_t version = 4; version <= 6; version++) {
			for (uint32_t listed = 0; listed <= 4; listed++) {
				/* An odd width sets the bit next to the count. */
				part.counters = (struct cpuid_leaf){ 0x07300400 | version, 0,
								     listed, 47 << 5 | counts[i] };
				assert_int_equal(
					fixed_counters_on(part),
					((BIT64(counts[i]) - 1) | (version >= 5 ? listed : 0)) & 7);
			}
		}
	}
}

/* PMC-20 */
static void an_architectural_event_needs_its_cpuid_bit_listed_and_clear(void **state)
{
	static const uint32_t lengths[] = { 0, 1, 2, 3, 5, 6, 7, 32, 64, 128, 255 };
	const struct {
		unsigned bit;
		struct abi_attr attr;
	} events[] = {
		{ 0, HW_ATTR(CPU_CYCLES) },    { 1, HW_ATTR(INSTRUCTIONS) },
		{ 2, HW_ATTR(BUS_CYCLES) },    { 5, HW_ATTR(BRANCH_INSTRUCTIONS) },
		{ 6, HW_ATTR(BRANCH_MISSES) },
	};
	struct mock_part part = mock_skylake;

	(void)state;
	part.perf_capabilities = FULL_WIDTH;
	for (size_t i = 0; i < COUNT_OF(events); i++) {
		for (size_t n = 0; n < COUNT_OF(lengths); n++) {
			part.counters = (struct cpuid_leaf){ .eax = lengths[n] << 24 | 0x300404 };
			assert_int_equal(open_on(part, events[i].attr),
					 events[i].bit < lengths[n] ? 0 : -ENOENT);
		}
		for (unsigned bit = 0; bit < 8; bit++) {
			part.counters.ebx = 1u << bit;
			assert_int_equal(open_on(part, events[i].attr),
					 bit == events[i].bit ? -ENOENT : 0);
		}
	}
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
		cmocka_unit_test(counters_are_as_wide_as_the_narrower_kind_that_exists),
		cmocka_unit_test(
			up_to_eight_counters_are_used_and_four_for_pebs_before_the_baseline),
		cmocka_unit_test(a_fixed_counter_is_taken_first_and_leaves_the_general_ones),
		cmocka_unit_test(address_filters_need_the_capability_and_a_range_each),
		cmocka_unit_test(probing_clears_the_enables_that_a_reset_left),
		cmocka_unit_test(fixed_counters_are_those_that_cpuid_counts_or_lists),
		cmocka_unit_test(an_architectural_event_needs_its_cpuid_bit_listed_and_clear),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
