/* From an event's attributes to the registers of its counter. */
#include "tb/unit/driver/user.h"

#define USR	  BIT64(16)
#define OS	  BIT64(17)
#define INT	  BIT64(20)
#define EN	  BIT64(22)
#define THRESHOLD (BIT64(18) | MASK64(31, 23)) /* edge, inv and cmask */

#define RAW(code, ...) ((struct abi_attr){ .type = ABI_TYPE_RAW, .config = (code), __VA_ARGS__ })

static struct mock mock;
static struct fake_counters *const pmu = &mock.cpus[0].counters;

/* What the event puts in the first PERFEVTSEL, or 0 if there is no such event. */
static uint64_t select_of(struct abi_attr attr)
{
	struct perf_event *event;
	uint64_t select;
	int err = user_try_open(&mock, attr, ON_CPU(0), &event);

	if (err) {
		assert_int_equal(err, -ENOENT);
		return 0;
	}
	select = pmu->select[0];
	perf_event_close(event);
	assert_int_equal(pmu->select[0], 0);
	return select;
}

static void boot_without_fixed_counters(void)
{
	struct mock_part part = mock_skylake;

	part.counters.edx = 0;
	mock_boot(&mock, &part);
}

/* PMC-20, PMC-26 */
static void each_event_selects_its_code_and_its_privilege_levels(void **state)
{
	const struct {
		struct abi_attr attr;
		uint64_t code;
	} cases[] = {
		{ HW_ATTR(CPU_CYCLES), 0x3c },
		{ HW_ATTR(INSTRUCTIONS), 0xc0 },
		{ HW_ATTR(BUS_CYCLES), 0x13c },
		{ HW_ATTR(BRANCH_INSTRUCTIONS), 0xc4 },
		{ HW_ATTR(BRANCH_MISSES), 0xc5 },
		{ RAW(0x3c), 0x3c },
		{ RAW(0x13c), 0x13c },
		{ RAW(0xc0), 0xc0 },
		{ RAW(0x1c0), 0x1c0 },
		{ RAW(0x100), 0x1c0 },
		{ RAW(0x2840100), 0x28401c0 },
	};

	(void)state;
	boot_without_fixed_counters();
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		for (unsigned levels = 0; levels < 4; levels++) {
			struct abi_attr attr = cases[i].attr;

			attr.flags = (levels & 1 ? 0 : ABI_ATTR_EXCLUDE_USER) |
				     (levels & 2 ? 0 : ABI_ATTR_EXCLUDE_KERNEL);
			assert_int_equal(select_of(attr), cases[i].code | levels << 16 | INT | EN);
		}
	}
	assert_int_equal(select_of(RAW(0x1c0, .sample_period = 100, .flags = PRECISE)),
			 0x1c0 | USR | OS | EN);
	assert_int_equal(select_of(RAW(0x300)), 0);
	assert_int_equal(select_of(RAW(0x2c0)), 0);
	assert_int_equal(select_of(RAW(0)), 0);
	mock_shutdown(&mock);
}

static void a_raw_event_sets_edge_inv_and_cmask_and_no_other_bit(void **state)
{
	(void)state;
	boot_without_fixed_counters();
	for (unsigned bit = 16; bit < 64; bit++)
		assert_int_equal(
			select_of(RAW(0xc0 | BIT64(bit), .flags = ABI_ATTR_EXCLUDE_KERNEL)),
			0xc0 | (BIT64(bit) & THRESHOLD) | USR | INT | EN);
	mock_shutdown(&mock);
}

static void a_threshold_needs_a_general_counter_and_rules_out_pebs(void **state)
{
	struct perf_event *event;

	(void)state;
	mock_boot(&mock, &mock_skylake);
	for (uint64_t left = THRESHOLD; left; left &= left - 1) {
		uint64_t bit = left & -left;

		assert_int_equal(select_of(RAW(0x3c | bit)), 0x3c | bit | USR | OS | INT | EN);
		assert_int_equal(user_try_open(&mock, RAW(0x300 | bit), ON_CPU(0), &event),
				 -ENOENT);
		assert_int_equal(
			user_try_open(&mock,
				      RAW(0xc0 | bit, .sample_period = 100, .flags = PRECISE),
				      ON_CPU(0), &event),
			-EOPNOTSUPP);
	}
	mock_shutdown(&mock);
}

/* The table in docs/counters.md. The last part is a Pentium 4, which has none of these kinds. */
static void a_kind_of_branch_is_taken_only_on_the_parts_that_have_it(void **state)
{
	static const struct {
		uint32_t signature;
		uint8_t umasks[9];
	} parts[] = {
		{ 0x306d4, { 0, 0x04, 0x01, 0x10, 0x20, 0x02, 0x08, 0x40 } },
		{ 0x506e3, { 0, 0x04, 0x01, 0x10, 0x20, 0x02, 0x08, 0x40 } },
		{ 0x90672, { 0, 0x11, 0x01, 0x10, 0x20, 0x02, 0x80, 0x08, 0x40 } },
		{ 0x906c0, { 0, 0x7e, 0xfe, 0xf9, 0xfd, 0xfb, 0xeb, 0xf7, 0xbf } },
		{ 0x00f41, { 0 } },
	};
	struct mock_part part = mock_skylake;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		part.signature = parts[i].signature;
		mock_boot(&mock, &part);
		for (int umask = 0; umask < 256; umask++) {
			bool listed = memchr(parts[i].umasks, umask, sizeof(parts[i].umasks));

			for (uint64_t event = 0xc4; event <= 0xc5; event++) {
				uint64_t code = (uint64_t)umask << 8 | event;

				assert_int_equal(select_of(RAW(code)),
						 listed ? code | USR | OS | INT | EN : 0);
			}
		}
		mock_shutdown(&mock);
	}
}

static void each_fixed_counter_changes_only_its_own_control_field(void **state)
{
	static const uint64_t codes[] = { 0xc0, 0x3c, 0x300 };
	struct perf_event *events[COUNT_OF(codes)] = { NULL };
	struct random dice = random_stream(1, "fixed", 0);
	uint64_t fields = 0, enables = 0;

	(void)state;
	mock_boot(&mock, &mock_skylake);
	for (unsigned step = 0; step < 200 || enables; step++) {
		uint64_t n = random_below(&dice, COUNT_OF(codes)), levels = random_below(&dice, 4);
		uint64_t flags = (levels & 1 ? 0 : ABI_ATTR_EXCLUDE_KERNEL) |
				 (levels & 2 ? 0 : ABI_ATTR_EXCLUDE_USER);

		enables ^= BIT64(32 + n);
		if (enables & BIT64(32 + n)) {
			events[n] = user_open(&mock, RAW(codes[n], .flags = flags), ON_CPU(0));
			fields |= (8 | levels) << 4 * n;
		} else {
			perf_event_close(events[n]);
			fields &= ~(UINT64_C(0xf) << 4 * n);
		}
		assert_int_equal(pmu->fixed_ctrl, fields);
		assert_int_equal(pmu->global_ctrl, enables);
	}
	mock_shutdown(&mock);
}

/* A narrow write sign-extends bit 31 (PMC-2). */
static void a_counter_is_loaded_with_its_period_up_to_half_of_what_a_write_can_set(void **state)
{
	struct mock_part part = mock_skylake;

	(void)state;
	for (int wide = 0; wide < 2; wide++) {
		const uint64_t most = BIT64(wide ? 47 : 31) - 1;
		const uint64_t periods[] = { 0, 1, 2, most - 1, most, most + 1, INT64_MAX };

		part.perf_capabilities = wide ? BIT64(13) : 0;
		mock_boot(&mock, &part);
		for (size_t i = 0; i < 2 * COUNT_OF(periods); i++) {
			const uint64_t period = periods[i / 2];
			const unsigned counter = i % 2 ? 32 : 0;
			struct perf_event *event;

			mock_cpu(&mock)->global_status = BIT64(counter) | BIT64(1);
			event = user_open(&mock, RAW(i % 2 ? 0xc0 : 0xc4, .sample_period = period),
					  ON_CPU(0));
			assert_int_equal(BIT64(48) - pmu->value[counter],
					 period ? min_u64(period, most) : most);
			/* Its own stale flag is gone, and no other. */
			assert_int_equal(mock_cpu(&mock)->global_status, BIT64(1));
			perf_event_close(event);
		}
		mock_shutdown(&mock);
	}
}

static void a_period_as_long_as_one_load_or_longer_counts_down_to_its_end(void **state)
{
	const uint64_t most = BIT64(47) - 1;

	(void)state;
	for (uint64_t beyond = 0; beyond <= 50; beyond += 50) {
		struct user user;

		mock_boot(&mock, &mock_skylake);
		user = user_open_mapped(&mock, EVERY(most + beyond), ON_CPU(0), 1);
		pmu->value[32] += most - 1;
		assert_int_equal(perf_event_until_overflow(user.event, NULL), beyond + 1);
		mock.skid = 10;
		fake_retire(&mock, 1);
		assert_int_equal(perf_event_until_overflow(user.event, NULL), beyond);
		fake_retire(&mock, 1);
		if (!beyond)
			assert_int_equal(perf_event_until_overflow(user.event, NULL), 0);
		mock_settle(&mock);
		assert_int_equal(user_count_records(&user, ABI_RECORD_SAMPLE), !beyond);
		fake_retire(&mock, 60);
		assert_int_equal(user_count_records(&user, ABI_RECORD_SAMPLE), beyond != 0);
		assert_int_equal(user_count(user.event), most + 61);
		user_close(&user);
		mock_shutdown(&mock);
	}
}

static void a_flag_that_outlives_its_event_is_only_acknowledged(void **state)
{
	(void)state;
	mock_boot(&mock, &mock_skylake);
	perf_event_close(user_open(&mock, EVERY(100), ON_CPU(0)));
	mock_raise(&mock, BIT64(62) | MASK64(34, 32) | 0xf);
	mock_settle(&mock);
	assert_int_equal(mock_cpu(&mock)->global_status, 0);
	assert_int_equal(pmu->global_ctrl, 0);
	mock_shutdown(&mock);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_event_selects_its_code_and_its_privilege_levels),
		cmocka_unit_test(a_raw_event_sets_edge_inv_and_cmask_and_no_other_bit),
		cmocka_unit_test(a_threshold_needs_a_general_counter_and_rules_out_pebs),
		cmocka_unit_test(a_kind_of_branch_is_taken_only_on_the_parts_that_have_it),
		cmocka_unit_test(each_fixed_counter_changes_only_its_own_control_field),
		cmocka_unit_test(
			a_counter_is_loaded_with_its_period_up_to_half_of_what_a_write_can_set),
		cmocka_unit_test(a_period_as_long_as_one_load_or_longer_counts_down_to_its_end),
		cmocka_unit_test(a_flag_that_outlives_its_event_is_only_acknowledged),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
