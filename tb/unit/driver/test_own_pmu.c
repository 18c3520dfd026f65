/* What driver/perf/pmu.h promises to a PMU of one's own: here, one that does next to nothing. */
#include "driver/perf/format.h"
#include "tb/unit/driver/stub_pmu.h"
#include "tb/unit/driver/user.h"

static struct traced t;
static struct perf_pmu own;
static int verdict, destroyed;

static int own_event_init(struct perf_event *event)
{
	(void)event;
	return verdict;
}

static void own_event_destroy(struct perf_event *event)
{
	(void)event;
	destroyed++;
}

static void own_free_aux(void *buffer)
{
	assert_ptr_equal(buffer, &own);
}

static const struct perf_pmu_ops own_ops = {
	.event_init = own_event_init,
	.event_destroy = own_event_destroy,
	.release = stub_release,
	.add = own_event_init,
	.del = stub_ignore,
	.setup_aux = stub_setup_aux,
	.free_aux = own_free_aux,
};

static void start(struct abi_attr attr)
{
	mock_boot(&t.mock, &mock_skylake);
	own = (struct perf_pmu){ .ops = &own_ops, .type = STUB_TYPE };
	verdict = destroyed = 0;
	assert_int_equal(perf_pmu_register(t.mock.core, &own), 0);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = user_open_mapped(&t.mock, attr, ON_TASK_CPU(t.task, 0), 1);
}

static void up_to_32_pmus_register_each_with_a_type_of_its_own(void **state)
{
	static struct perf_pmu pmus[PERF_MAX_PMUS + 1];

	(void)state;
	start(DUMMY_ATTR());
	pmus[0] = (struct perf_pmu){ .ops = &own_ops, .type = ABI_TYPE_HARDWARE };
	assert_int_equal(perf_pmu_register(t.mock.core, &pmus[0]), -EEXIST);
	/* Software, the trace, the counters and ours came first. */
	for (uint32_t n = 4; n <= PERF_MAX_PMUS; n++) {
		pmus[n] = (struct perf_pmu){ .ops = &own_ops, .type = STUB_TYPE + n };
		assert_int_equal(perf_pmu_register(t.mock.core, &pmus[n]), n < 32 ? 0 : -ENOSPC);
	}
	traced_finish(&t);
}

static void every_event_is_destroyed_once_even_if_it_was_refused(void **state)
{
	struct perf_event *event;
	struct perf_task *child;

	(void)state;
	start(STUB_ATTR(.flags = ABI_ATTR_INHERIT));
	verdict = -EPERM;
	assert_int_equal(user_try_open(&t.mock, STUB_ATTR(), ON_CPU(0), &event), -EPERM);
	assert_int_equal(destroyed, 1);
	assert_int_equal(perf_task_create(t.mock.core, t.task, 2, 2, NULL, &child), -EPERM);
	assert_int_equal(destroyed, 2);
	traced_finish(&t);
	assert_int_equal(destroyed, 3);
}

static void what_needs_an_optional_operation_is_refused_without_it(void **state)
{
	const struct abi_attr members[] = {
		EVERY(100, .aux_action = ABI_AUX_PAUSE),
		HW_ATTR(INSTRUCTIONS, .sample_period = 100, .sample_type = ABI_SAMPLE_AUX,
			.aux_sample_size = 8),
	};
	const struct perf_filter filter = { .size = 1 };
	struct perf_open_request where;
	struct perf_event *event;

	(void)state;
	start(STUB_ATTR());
	where = ON_TASK_CPU(t.task, 0);
	where.leader = t.user.event;
	for (size_t i = 0; i < COUNT_OF(members); i++) {
		assert_int_equal(user_try_open(&t.mock, members[i], where, &event), -EINVAL);
		assert_non_null(strstr(t.mock.log, "this trace driver cannot"));
	}
	assert_int_equal(perf_event_set_filters(t.user.event, &filter, 1), -EINVAL);
	traced_finish(&t);
}

static void two_pmus_do_not_share_an_aux_area(void **state)
{
	struct perf_event *trace;

	(void)state;
	start(STUB_ATTR());
	trace = user_open(&t.mock, PT_ATTR(), ON_TASK_CPU(t.task, 0));
	assert_int_equal(perf_event_set_output(trace, t.user.event), -EINVAL);
	perf_event_close(trace);
	traced_finish(&t);
}

static void skip_moves_the_head_and_wakes_but_writes_no_record(void **state)
{
	struct perf_aux_handle handle, nested;

	(void)state;
	start(STUB_ATTR(.aux_watermark = 1000));
	assert_int_equal(user_map_aux(&t.user, 8 * KIB, true), 0);
	assert_ptr_equal(perf_aux_output_begin(&handle, t.user.event), &own);
	assert_null(perf_aux_output_begin(&nested, t.user.event));
	assert_int_equal(handle.wakeup, 1000);

	assert_int_equal(perf_aux_output_skip(&handle, 2500), 0);
	assert_int_equal(handle.head, 2500);
	assert_int_equal(handle.room, 8 * KIB - 2500);
	assert_int_equal(handle.wakeup, 3000);
	assert_int_equal(t.user.control->aux_head, 2500);
	assert_int_equal(t.user.control->data_head, 0);
	mock_settle(&t.mock);
	assert_int_equal(t.mock.wakeups, 1);

	assert_int_equal(perf_aux_output_skip(&handle, handle.room + 1), -ENOSPC);
	perf_aux_output_end(&handle, 100);
	traced_expect_aux(&t, 2500, 100, 0);
	assert_non_null(perf_aux_output_begin(&handle, t.user.event));
	assert_int_equal(perf_aux_output_skip(&handle, 8 * KIB - 2600), 0);
	perf_aux_output_end(&handle, 0);
	traced_finish(&t);
}

static void time_is_exact_even_where_the_product_needs_more_than_64_bits(void **state)
{
	const struct perf_clock clock = { .zero = 77, .mult = 0x9e3779b9, .shift = 31 };
	struct random dice = random_stream(1, "clock", 0);

	(void)state;
	mock_init(&t.mock, &mock_skylake);
	assert_int_equal(perf_core_create(&t.mock.host, 1, &clock, &t.mock.core), 0);
	for (unsigned bits = 0; bits < 63; bits++) {
		uint64_t tsc = random_below(&dice, BIT64(bits));

		assert_int_equal(perf_tsc_to_time(t.mock.core, tsc),
				 77 + (uint64_t)((unsigned __int128)tsc * clock.mult >> 31));
	}
	mock_shutdown(&t.mock);
}

static void the_generic_types_are_taken_even_before_the_counters_register(void **state)
{
	const struct perf_clock clock = { .mult = 1 };

	(void)state;
	mock_init(&t.mock, &mock_skylake);
	assert_int_equal(perf_core_create(&t.mock.host, 1, &clock, &t.mock.core), 0);
	own = (struct perf_pmu){ .ops = &own_ops, .type = ABI_TYPE_HW_CACHE };
	assert_int_equal(perf_pmu_register(t.mock.core, &own), -EEXIST);
	mock_shutdown(&t.mock);
}

static void the_reader_is_woken_once_for_each_watermark_that_the_head_passes(void **state)
{
	struct perf_aux_handle handle;

	(void)state;
	start(STUB_ATTR(.aux_watermark = 1000));
	assert_int_equal(user_map_aux(&t.user, 8 * KIB, true), 0);
	assert_non_null(perf_aux_output_begin(&handle, t.user.event));
	for (uint64_t head = 250; head < 8000; head += 250) {
		assert_int_equal(perf_aux_output_skip(&handle, 250), 0);
		mock_settle(&t.mock);
		assert_int_equal(t.mock.wakeups, head / 1000);
	}
	perf_aux_output_end(&handle, 0);
	traced_finish(&t);
}

static void up_to_16_formats_register(void **state)
{
	static struct perf_format formats[PERF_MAX_FORMATS + 1];
	static char names[COUNT_OF(formats)][2];

	(void)state;
	start(DUMMY_ATTR());
	/* "default" and "pebs" came first. */
	for (unsigned n = 2; n < COUNT_OF(formats); n++) {
		names[n][0] = (char)('a' + n);
		formats[n].name = names[n];
		assert_int_equal(perf_format_register(t.mock.core, &formats[n]),
				 n < 16 ? 0 : -ENOSPC);
	}
	traced_finish(&t);
}

static void a_host_may_leave_out_every_optional_hook(void **state)
{
	struct perf_event *clock, *sampler;

	(void)state;
	traced_open(&t, &mock_skylake, PT_ATTR());
	t.mock.ops.rdpmc = NULL;
	t.mock.ops.set_timer = NULL;
	t.mock.ops.signal = NULL;
	t.mock.ops.task_regs = NULL;
	t.mock.ops.transaction = NULL;
	assert_int_equal(user_map_aux(&t.user, 8 * KIB, true), 0);
	clock = user_open(&t.mock, SW_ATTR(CPU_CLOCK, .sample_period = 20000), ON_TASK(t.task));
	sampler = user_open(&t.mock, EVERY(100), ON_TASK(t.task));
	traced_switch(&t);
	fake_retire(&t.mock, 1000);
	traced_switch(&t);
	assert_int_equal(user_count(sampler), 1000);
	assert_int_equal(t.user.control->aux_head, 1000);
	perf_event_close(clock);
	perf_event_close(sampler);
	traced_finish(&t);
}

static bool own_snapshot(struct perf_event *event, struct perf_output *out, size_t size)
{
	(void)event;
	(void)out;
	(void)size;
	return false;
}

/* What a PMU offers, and then what an event asks of it. */
enum trace_use {
	HAS_AUX = 1 << 0,
	CAN_PAUSE = 1 << 1,
	CAN_SNAPSHOT = 1 << 2,
	CAN_OUTPUT = 1 << 3,
	STARTS_PAUSED = 1 << 4,
	PAUSES = 1 << 5,
	RESUMES = 1 << 6,
	OUTPUTS = 1 << 7,
	SAMPLES = 1 << 8,
	IS_MEMBER = 1 << 9,
	IS_PINNED = 1 << 10,
	TRACE_USES = 1 << 11,
};

/* In the order in which Linux looks. */
static int errno_for_use(unsigned use)
{
	bool switches = use & (PAUSES | RESUMES);

	if (use & PAUSES && use & RESUMES)
		return EINVAL;
	if ((use & STARTS_PAUSED && !(use & CAN_PAUSE)) ||
	    (use & OUTPUTS && (switches || !(use & CAN_OUTPUT))))
		return EOPNOTSUPP;
	if (use & IS_MEMBER && use & IS_PINNED)
		return EINVAL;
	if (!switches && !(use & (OUTPUTS | SAMPLES)))
		return 0;
	if (!(use & IS_MEMBER) || !(use & HAS_AUX) || (switches && !(use & CAN_PAUSE)) ||
	    (use & SAMPLES && (use & OUTPUTS || !(use & CAN_SNAPSHOT))))
		return EINVAL;
	return 0;
}

static void each_use_of_a_trace_needs_a_leader_and_a_pmu_that_offer_it(void **state)
{
	struct perf_pmu_ops ops = own_ops;

	(void)state;
	start(STUB_ATTR());
	own.ops = &ops;
	for (unsigned use = 0; use < TRACE_USES; use++) {
		struct abi_attr attr = STUB_ATTR(.aux_sample_size = use & SAMPLES ? 8 : 0);
		struct perf_open_request where = ON_TASK_CPU(t.task, 0);

		ops.setup_aux = use & HAS_AUX ? stub_setup_aux : NULL;
		ops.pause_aux = use & CAN_PAUSE ? stub_ignore : NULL;
		ops.snapshot_aux = use & CAN_SNAPSHOT ? own_snapshot : NULL;
		own.flags = use & CAN_OUTPUT ? PERF_PMU_AUX_OUTPUT : 0;
		attr.aux_action = (use & STARTS_PAUSED ? ABI_AUX_START_PAUSED : 0) |
				  (use & PAUSES ? ABI_AUX_PAUSE : 0) |
				  (use & RESUMES ? ABI_AUX_RESUME : 0);
		attr.flags = (use & OUTPUTS ? ABI_ATTR_AUX_OUTPUT : 0) |
			     (use & IS_PINNED ? ABI_ATTR_PINNED : 0);
		where.leader = use & IS_MEMBER ? t.user.event : NULL;
		assert_int_equal(user_open_error(&t.mock, attr, where), errno_for_use(use));
	}
	traced_finish(&t);
}

static void a_pmu_without_counters_leaves_the_published_width_alone(void **state)
{
	(void)state;
	start(STUB_ATTR());
	assert_int_equal(t.user.control->pmc_width, 48);
	traced_finish(&t);
}

static void software_events_pass_by_another_pmus_event_of_the_same_number(void **state)
{
	(void)state;
	for (uint64_t kind = 0; kind <= ABI_COUNT_SW_PAGE_FAULTS_MAJ; kind++) {
		start(STUB_ATTR(.config = kind, .sample_period = 1));
		perf_page_fault(t.mock.core, &t.mock.regs, 0, kind % 2 == 0);
		traced_switch(&t);
		t.mock.now += 50000;
		perf_timer(t.mock.core, &t.mock.regs);
		assert_int_equal(user_count(t.user.event), 0);
		traced_finish(&t);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(up_to_32_pmus_register_each_with_a_type_of_its_own),
		cmocka_unit_test(every_event_is_destroyed_once_even_if_it_was_refused),
		cmocka_unit_test(what_needs_an_optional_operation_is_refused_without_it),
		cmocka_unit_test(two_pmus_do_not_share_an_aux_area),
		cmocka_unit_test(skip_moves_the_head_and_wakes_but_writes_no_record),
		cmocka_unit_test(time_is_exact_even_where_the_product_needs_more_than_64_bits),
		cmocka_unit_test(the_generic_types_are_taken_even_before_the_counters_register),
		cmocka_unit_test(the_reader_is_woken_once_for_each_watermark_that_the_head_passes),
		cmocka_unit_test(up_to_16_formats_register),
		cmocka_unit_test(a_host_may_leave_out_every_optional_hook),
		cmocka_unit_test(each_use_of_a_trace_needs_a_leader_and_a_pmu_that_offer_it),
		cmocka_unit_test(a_pmu_without_counters_leaves_the_published_width_alone),
		cmocka_unit_test(software_events_pass_by_another_pmus_event_of_the_same_number),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
