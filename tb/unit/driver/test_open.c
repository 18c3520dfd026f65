/* The errnos of perf_event_open(2). mock_shutdown() shows that a refusal leaves nothing behind. */
#include "driver/counters/counters.h"
#include "tb/unit/driver/user.h"

#define RAW_ATTR(code, ...) ((struct abi_attr){ .type = 4, .config = (code), __VA_ARGS__ })

struct refusal {
	int error;
	struct abi_attr attr;
};

static struct traced t;

static void expect_refusal(int error, struct abi_attr attr, struct perf_open_request where)
{
	long allocations = t.mock.live_allocations;
	struct perf_event *event = NULL;

	t.mock.log[0] = '\0';
	if (user_try_open(&t.mock, attr, where, &event) != -error)
		fail_msg("wanted errno %d for type %u; the log says: %s", error, attr.type,
			 t.mock.log);
	assert_null(event);
	assert_true(t.mock.log[0]);
	assert_int_equal(t.mock.live_allocations, allocations);
}

static void each_invalid_attribute_has_its_errno(void **state)
{
	const struct refusal refusals[] = {
		{ ENOENT, { .type = 77 } },
		{ ENOENT, { .type = 3 } },
		{ ENOENT, { .config = 2 } },
		{ ENOENT, { .config = UINT64_MAX } },
		{ ENOENT, { .type = 1, .config = 77 } },
		{ ENOENT, RAW_ATTR(0x412e) },
		{ EINVAL, { .config = 10 } },
		{ EINVAL, { .type = 3, .config = 7 } },
		{ EOPNOTSUPP, RAW_ATTR(0x10000c0, .sample_period = 100, .flags = PRECISE) },
		{ EINVAL, EVERY(100, .flags = BIT64(38)) },
		{ EINVAL, EVERY(100, .reserved = 1) },
		{ EINVAL, EVERY(100, .aux_action = 8) },
		{ EINVAL, HW_ATTR(INSTRUCTIONS, .sample_period = 100, .sample_type = BIT64(25)) },
		{ EINVAL, EVERY(100, .read_format = BIT64(5)) },
		{ EINVAL, HW_ATTR(INSTRUCTIONS, .flags = ABI_ATTR_INHERIT,
				  .sample_type = ABI_SAMPLE_READ) },
		{ EINVAL, EVERY(100, .flags = ABI_ATTR_INHERIT_THREAD) },
		{ EINVAL, EVERY(100, .flags = ABI_ATTR_ENABLE_ON_EXEC | ABI_ATTR_REMOVE_ON_EXEC) },
		{ EINVAL, EVERY(100, .flags = ABI_ATTR_USE_CLOCKID, .clockid = 99) },
		{ EINVAL, EVERY(100, .aux_sample_size = 8) },
		{ EINVAL, EVERY(100, .aux_action = ABI_AUX_PAUSE) },
		{ EINVAL, HW_ATTR(INSTRUCTIONS, .sample_period = BIT64(63)) },
		{ EINVAL, DUMMY_ATTR(.sample_period = BIT64(63)) },
		{ EINVAL, HW_ATTR(INSTRUCTIONS, .sample_period = 100001, .flags = ABI_ATTR_FREQ) },
		{ EINVAL, HW_ATTR(INSTRUCTIONS, .flags = PRECISE) },
		{ EOPNOTSUPP, HW_ATTR(REF_CPU_CYCLES, .sample_period = 100, .flags = PRECISE) },
		{ EOPNOTSUPP,
		  HW_ATTR(INSTRUCTIONS, .sample_period = 100, .sample_type = BIT64(11)) },
		{ EINVAL, EVERY(100, .flags = ABI_ATTR_SIGTRAP) },
		{ EOPNOTSUPP, EVERY(100, .flags = ABI_ATTR_SIGTRAP | ABI_ATTR_REMOVE_ON_EXEC) },
		{ EOPNOTSUPP, EVERY(100, .flags = PRECISE | ABI_ATTR_AUX_OUTPUT) },
		{ EOPNOTSUPP, EVERY(100, .aux_action = ABI_AUX_START_PAUSED) },
		{ EBUSY, PT_ATTR() },
	};

	(void)state;
	traced_open(&t, &mock_skylake, PT_ATTR());
	for (size_t i = 0; i < COUNT_OF(refusals); i++)
		expect_refusal(refusals[i].error, refusals[i].attr, ON_TASK(t.task));
	traced_finish(&t);
}

static void each_invalid_member_or_place_has_its_errno(void **state)
{
	const struct refusal refusals[] = {
		{ EINVAL, EVERY(100, .flags = ABI_ATTR_PINNED) },
		{ EINVAL, EVERY(100, .flags = ABI_ATTR_EXCLUSIVE) },
		{ EINVAL, EVERY(100, .aux_action = ABI_AUX_PAUSE | ABI_AUX_RESUME) },
		{ EINVAL, EVERY(100, .flags = ABI_ATTR_AUX_OUTPUT) },
		{ EOPNOTSUPP, EVERY(100, .flags = PRECISE | ABI_ATTR_AUX_OUTPUT | ABI_ATTR_FREQ) },
		{ EOPNOTSUPP,
		  EVERY(100, .flags = PRECISE | ABI_ATTR_AUX_OUTPUT, .aux_action = ABI_AUX_PAUSE) },
	};
	struct perf_open_request elsewhere;
	struct perf_event *member;

	(void)state;
	traced_open(&t, &mock_tremont, PT_ATTR());
	for (size_t i = 0; i < COUNT_OF(refusals); i++)
		expect_refusal(refusals[i].error, refusals[i].attr, IN_GROUP(t.task, t.user.event));

	member = user_open(&t.mock, EVERY(100, .flags = PRECISE), IN_GROUP(t.task, t.user.event));
	expect_refusal(EINVAL, EVERY(100, .flags = PRECISE | ABI_ATTR_AUX_OUTPUT),
		       IN_GROUP(t.task, t.user.event));
	expect_refusal(EINVAL, EVERY(100), IN_GROUP(t.task, member));
	elsewhere = IN_GROUP(t.task, t.user.event);
	elsewhere.cpu = 0;
	expect_refusal(EINVAL, EVERY(100), elsewhere);
	elsewhere.task = NULL;
	expect_refusal(EINVAL, EVERY(100), elsewhere);
	expect_refusal(EINVAL, EVERY(100), ON_CPU(-1));
	expect_refusal(EINVAL, EVERY(100), ON_CPU(MOCK_CPUS));
	expect_refusal(EINVAL, EVERY(100), ON_TASK_CPU(t.task, -2));
	perf_event_close(member);
	traced_finish(&t);
}

static void attr_of_any_age_is_taken_unless_it_sets_a_newer_field(void **state)
{
	static const struct {
		uint32_t size;
		int result;
	} cases[] = { { 0, 0 },	  { 63, -E2BIG },  { 64, 0 },
		      { 144, 0 }, { 152, -E2BIG }, { 4097, -E2BIG } };
	struct {
		struct abi_attr attr;
		uint64_t newer[2];
	} block = { DUMMY_ATTR(), { 0, 1 } };
	const struct perf_open_request request = { .attr = &block };
	struct perf_event *event;

	(void)state;
	mock_boot(&t.mock, &mock_skylake);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		block.attr.size = cases[i].size;
		assert_int_equal(perf_event_open(t.mock.core, &request, &event), cases[i].result);
		if (!cases[i].result)
			perf_event_close(event);
	}
	mock_shutdown(&t.mock);
}

static void older_part_counts_with_narrow_writes_and_has_no_pebs(void **state)
{
	struct mock_part part = mock_skylake;

	(void)state;
	part.perf_capabilities = 0;
	part.counters.ebx = 1u << 6;
	traced_open(&t, &part, RAW_ATTR(0x00c4));
	expect_refusal(EOPNOTSUPP, EVERY(100, .flags = PRECISE), ON_CPU(0));
	expect_refusal(ENOENT, HW_ATTR(BRANCH_MISSES), ON_CPU(0));
	fake_retire(&t.mock, 400);
	assert_int_equal(user_count(t.user.event), 100);

	t.mock.part.counters.eax = 0x07300401;
	assert_int_equal(counters_register(t.mock.core), -ENODEV);
	traced_finish(&t);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_invalid_attribute_has_its_errno),
		cmocka_unit_test(each_invalid_member_or_place_has_its_errno),
		cmocka_unit_test(attr_of_any_age_is_taken_unless_it_sets_a_newer_field),
		cmocka_unit_test(older_part_counts_with_narrow_writes_and_has_no_pebs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
