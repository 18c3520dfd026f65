/* The errnos of perf_event_open(2). mock_shutdown() shows that a refusal leaves nothing behind. */
#include "driver/counters/counters.h"
#include "tb/unit/driver/user.h"

#define RAW_ATTR(code, ...) ((struct abi_attr){ .type = 4, .config = (code), __VA_ARGS__ })

#define SAMPLING(type, ...) \
	HW_ATTR(INSTRUCTIONS, .sample_period = 100, .sample_type = (type), __VA_ARGS__)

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
		{ EINVAL, { .type = 77, .sample_period = BIT64(63) } },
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
		{ EINVAL, SAMPLING(ABI_SAMPLE_WEIGHT | ABI_SAMPLE_WEIGHT_STRUCT) },
		{ EOPNOTSUPP, SAMPLING(ABI_SAMPLE_WEIGHT) },
		{ EOPNOTSUPP, SAMPLING(ABI_SAMPLE_WEIGHT_STRUCT) },
		{ EINVAL, SAMPLING(ABI_SAMPLE_REGS_USER, .sample_regs_intr = 1) },
		{ EINVAL, SAMPLING(ABI_SAMPLE_REGS_INTR, .sample_regs_user = 1) },
		{ EINVAL, SAMPLING(ABI_SAMPLE_STACK_USER, .sample_stack_user = 4) },
		{ EINVAL, SAMPLING(ABI_SAMPLE_STACK_USER, .sample_stack_user = 65536) },
		{ EOPNOTSUPP, SAMPLING(ABI_SAMPLE_STACK_USER, .sample_stack_user = 65528) },
		{ EINVAL, DUMMY_ATTR(.aux_sample_size = 8) },
		{ EINVAL, PT_ATTR(.aux_sample_size = 8) },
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

	perf_task_exec(t.task, "su", true);
	expect_refusal(ENODEV, EVERY(100), IN_GROUP(t.task, t.user.event));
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

/* The errno, or 0. */
static int result_of(struct abi_attr attr)
{
	return user_open_error(&t.mock, attr, ON_TASK(t.task));
}

/* No sample holds registers, so the best that a valid mask gets is EOPNOTSUPP. */
static void a_mask_may_name_the_general_registers_but_no_data_segment(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	for (unsigned bit = 0; bit < 64; bit++) {
		int error = bit < 12 || (bit >= 16 && bit < 24) ? EOPNOTSUPP : EINVAL;

		assert_int_equal(
			result_of(SAMPLING(ABI_SAMPLE_REGS_USER, .sample_regs_user = BIT64(bit))),
			error);
		assert_int_equal(
			result_of(SAMPLING(ABI_SAMPLE_REGS_INTR, .sample_regs_intr = BIT64(bit))),
			error);
	}
	assert_int_equal(result_of(SAMPLING(0, .sample_stack_user = 4)), 0);
	assert_int_equal(result_of(EVERY(INT64_MAX)), 0);
	traced_finish(&t);
}

static void a_generic_event_is_unknown_invalid_or_meant_for_another_pmu(void **state)
{
	static const uint64_t limits[] = { 7, 3, 2 }; /* caches, operations, outcomes */

	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	for (unsigned field = 0; field < COUNT_OF(limits); field++)
		for (uint64_t value = 0; value < 256; value++)
			assert_int_equal(
				result_of((struct abi_attr){ .type = ABI_TYPE_HW_CACHE,
							     .config = value << 8 * field }),
				value < limits[field] ? ENOENT : EINVAL);
	for (uint64_t pmu = 0; pmu < 10; pmu++) {
		bool is_ours = !pmu || pmu == ABI_TYPE_RAW;

		assert_int_equal(result_of((struct abi_attr){ .config = pmu << 32 | 1 }),
				 is_ours ? 0 : ENOENT);
		assert_int_equal(
			result_of((struct abi_attr){ .config = pmu << 32 | ABI_COUNT_HW_MAX }),
			is_ours ? EINVAL : ENOENT);
	}
	traced_finish(&t);
}

static void only_an_unknown_kind_of_branch_is_blamed_on_its_unit_mask(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	for (uint64_t code = 0x80c3; code <= 0x80c6; code++) {
		assert_int_equal(result_of(RAW_ATTR(code)), ENOENT);
		assert_int_equal(strstr(t.mock.log, "unit mask") != NULL,
				 code == 0x80c4 || code == 0x80c5);
	}
	traced_finish(&t);
}

/* With its id, each takes 16 bytes. The count and one time make 16 KiB of 1,023. */
static void a_group_ends_where_any_members_reading_would_pass_16_kib(void **state)
{
	const struct abi_attr reader = DUMMY_ATTR(.read_format = ABI_FORMAT_GROUP | ABI_FORMAT_ID |
								 ABI_FORMAT_TOTAL_TIME_ENABLED);
	static struct perf_event *members[1022];

	(void)state;
	for (size_t place = 0; place < 3; place++) {
		traced_open(&t, &mock_skylake, place ? DUMMY_ATTR() : reader);
		perf_task_sched_out(t.task, false);
		for (size_t i = 0; i < COUNT_OF(members); i++)
			members[i] = user_open(&t.mock, !i && place == 1 ? reader : DUMMY_ATTR(),
					       IN_GROUP(t.task, t.user.event));
		expect_refusal(E2BIG, place == 2 ? reader : DUMMY_ATTR(),
			       IN_GROUP(t.task, t.user.event));
		for (size_t i = 0; i < COUNT_OF(members); i++)
			perf_event_close(members[i]);
		traced_finish(&t);
	}
}

static void a_group_needs_a_counter_for_each_member_and_two_for_aux_output(void **state)
{
	const struct abi_attr branches = HW_ATTR(BRANCH_INSTRUCTIONS);
	struct perf_event *members[4];

	(void)state;
	traced_open(&t, &mock_tremont, PT_ATTR());
	for (size_t i = 0; i < COUNT_OF(members); i++)
		members[i] = user_open(&t.mock, branches, IN_GROUP(t.task, t.user.event));
	expect_refusal(EINVAL, EVERY(100, .flags = PRECISE | ABI_ATTR_AUX_OUTPUT),
		       IN_GROUP(t.task, t.user.event));
	for (size_t i = 0; i < COUNT_OF(members); i++)
		perf_event_close(members[i]);
	traced_finish(&t);

	traced_open(&t, &mock_tremont, branches);
	for (size_t i = 0; i < 3; i++)
		members[i] = user_open(&t.mock, branches, IN_GROUP(t.task, t.user.event));
	expect_refusal(EINVAL, branches, IN_GROUP(t.task, t.user.event));
	expect_refusal(EINVAL, EVERY(100, .aux_action = ABI_AUX_PAUSE),
		       IN_GROUP(t.task, t.user.event));
	assert_non_null(strstr(t.mock.log, "needs a trace"));
	for (size_t i = 0; i < 3; i++)
		perf_event_close(members[i]);
	traced_finish(&t);
}

static void attr_is_read_up_to_its_size_and_no_further(void **state)
{
	static const uint32_t sizes[] = { 0, 64, 72, 128, 136, 137, 4096 };
	static union {
		struct abi_attr attr;
		uint8_t bytes[4097];
	} block;
	const struct perf_open_request request = { .attr = &block };
	struct perf_event *event;

	(void)state;
	user_boot_core(&t.mock);
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		size_t size = sizes[i] ? sizes[i] : 64;

		/* What a refused caller passed must not show through a shorter attr. */
		memset(&block, 0xff, sizeof(block));
		block.attr.size = sizeof(block.attr);
		assert_int_equal(perf_event_open(t.mock.core, &request, &event), -EINVAL);
		memset(&block, 0, size);
		block.attr.type = ABI_TYPE_SOFTWARE;
		block.attr.size = sizes[i];
		assert_int_equal(perf_event_open(t.mock.core, &request, &event), 0);
		perf_event_close(event);
		if (size <= sizeof(block.attr))
			continue;
		block.bytes[size - 1] = 1;
		assert_int_equal(perf_event_open(t.mock.core, &request, &event), -E2BIG);
	}
	mock_shutdown(&t.mock);
}

static int errno_for_flags(uint64_t flags)
{
	if (flags >= BIT64(38) ||
	    (flags & ABI_ATTR_INHERIT_THREAD && !(flags & ABI_ATTR_INHERIT)) ||
	    (flags & ABI_ATTR_ENABLE_ON_EXEC && flags & ABI_ATTR_REMOVE_ON_EXEC) ||
	    (flags & ABI_ATTR_SIGTRAP && !(flags & ABI_ATTR_REMOVE_ON_EXEC)))
		return EINVAL;
	return flags & (ABI_ATTR_SIGTRAP | ABI_ATTR_AUX_OUTPUT) ? EOPNOTSUPP : 0;
}

static void each_bit_and_pair_of_flags_is_taken_unless_a_rule_forbids_it(void **state)
{
	(void)state;
	user_boot_core(&t.mock);
	t.task = user_task_run(&t.mock, USER_PID);
	for (unsigned bit = 0; bit < 64; bit++) {
		for (unsigned other = 0; other <= bit; other++) {
			uint64_t flags = BIT64(bit) | BIT64(other);

			assert_int_equal(result_of(DUMMY_ATTR(.flags = flags)),
					 errno_for_flags(flags));
		}
		assert_int_equal(result_of(DUMMY_ATTR(.read_format = BIT64(bit))),
				 bit < 5 ? 0 : EINVAL);
		if (bit >= 25)
			assert_int_equal(result_of(DUMMY_ATTR(.sample_type = BIT64(bit))), EINVAL);
		if (bit >= 3 && bit < 32)
			assert_int_equal(result_of(DUMMY_ATTR(.aux_action = 1u << bit)), EINVAL);
	}
	for (uint64_t kind = 0; kind < 16; kind++)
		assert_int_equal(result_of((struct abi_attr){ .type = 1, .config = kind }),
				 kind <= 6 || kind == 9 ? 0 : ENOENT);
	perf_task_exit(t.task);
	mock_shutdown(&t.mock);
}

static void two_traces_of_a_task_conflict_unless_they_are_bound_to_different_cpus(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	for (int first = -1; first < MOCK_CPUS; first++) {
		struct perf_event *trace =
			user_open(&t.mock, PT_ATTR(), ON_TASK_CPU(t.task, first));

		for (int second = -1; second < MOCK_CPUS; second++)
			assert_int_equal(
				user_open_error(&t.mock, PT_ATTR(), ON_TASK_CPU(t.task, second)),
				first < 0 || second < 0 || first == second ? EBUSY : 0);
		assert_int_equal(user_open_error(&t.mock, PT_ATTR(), ON_CPU(0)), 0);
		perf_event_close(trace);
	}
	traced_finish(&t);
}

static void ids_count_up_from_one_and_are_never_reused(void **state)
{
	(void)state;
	user_boot_core(&t.mock);
	for (uint64_t id = 1; id <= 3; id++) {
		struct perf_event *event = user_open(&t.mock, DUMMY_ATTR(), ON_CPU(0));

		assert_int_equal(perf_event_id(event), id);
		assert_false(perf_event_has_ring(event));
		perf_event_close(event);
	}
	mock_shutdown(&t.mock);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_invalid_attribute_has_its_errno),
		cmocka_unit_test(each_invalid_member_or_place_has_its_errno),
		cmocka_unit_test(attr_of_any_age_is_taken_unless_it_sets_a_newer_field),
		cmocka_unit_test(older_part_counts_with_narrow_writes_and_has_no_pebs),
		cmocka_unit_test(a_mask_may_name_the_general_registers_but_no_data_segment),
		cmocka_unit_test(a_generic_event_is_unknown_invalid_or_meant_for_another_pmu),
		cmocka_unit_test(only_an_unknown_kind_of_branch_is_blamed_on_its_unit_mask),
		cmocka_unit_test(a_group_ends_where_any_members_reading_would_pass_16_kib),
		cmocka_unit_test(a_group_needs_a_counter_for_each_member_and_two_for_aux_output),
		cmocka_unit_test(attr_is_read_up_to_its_size_and_no_further),
		cmocka_unit_test(each_bit_and_pair_of_flags_is_taken_unless_a_rule_forbids_it),
		cmocka_unit_test(
			two_traces_of_a_task_conflict_unless_they_are_bound_to_different_cpus),
		cmocka_unit_test(ids_count_up_from_one_and_are_never_reused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
