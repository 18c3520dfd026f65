/* The trace driver on faulty hardware, and with nothing to trace into. */
#include "tb/unit/driver/user.h"

static struct traced t;

static void position_beyond_stop_publishes_only_the_room_and_resumes_at_the_head(void **state)
{
	struct fake_pt *pt = &t.mock.cpus[0].pt;

	(void)state;
	traced_start(&t, &mock_skylake, 16 * KIB, 4 * KIB);
	fake_pt_feed(&t.mock, 8 * KIB);
	pt->index = 0;
	pt->offset = 100;
	perf_task_sched_out(t.task, false);
	assert_int_equal(t.user.control->aux_head, 16 * KIB);
	t.user.control->aux_tail = 16 * KIB;
	perf_task_sched_in(t.task);
	assert_true(fake_pt_tracing(&t.mock));
	assert_int_equal(pt->index, 0);
	assert_int_equal(pt->offset, 0);
	traced_finish(&t);
}

static void offset_beyond_its_region_is_a_flagged_loss(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 16 * KIB, 4 * KIB);
	mock_cpu(&t.mock)->pt.offset = 4 * KIB + 1;
	traced_switch(&t);
	traced_expect_aux(&t, 0, 0, ABI_AUX_FLAG_TRUNCATED);
	assert_non_null(strstr(t.mock.log, "outside the buffer"));
	traced_finish(&t);
}

static void error_logs_every_table(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 2 * MIB, 4 * KIB);
	mock_cpu(&t.mock)->pt.status |= 0x10;
	traced_switch(&t);
	/* The error; then each table's heading, its regions and its END. */
	assert_int_equal(t.mock.log_lines, 1 + (1 + 511 + 1) + (1 + 1 + 1));
	assert_non_null(strstr(t.mock.log, "entry 0x1: "));
	traced_finish(&t);
}

static void trace_without_an_aux_area_is_not_retried_at_each_tick(void **state)
{
	uint64_t head;

	(void)state;
	traced_open(&t, &mock_skylake, PT_ATTR());
	head = t.user.control->data_head;
	perf_tick(t.mock.core, &t.mock.regs);
	assert_int_equal(t.user.control->data_head, head);
	traced_finish(&t);
}

static void stop_leaves_neither_error_nor_stopped_behind(void **state)
{
	(void)state;
	for (uint64_t status = 0x10; status <= 0x30; status += 0x10) {
		traced_start(&t, &mock_skylake, 8 * KIB, 0);
		mock_cpu(&t.mock)->pt.status |= status;
		perf_event_disable(t.user.event, false);
		assert_int_equal(mock_cpu(&t.mock)->pt.status, 0);
		traced_finish(&t);
	}
}

/* A TraceStop or an error can leave output at the end of any region, or inside the STOP region. */
static void only_the_end_of_the_stop_region_is_a_truncation(void **state)
{
	static const uint64_t sizes[] = { 4 * KIB - 1, 12 * KIB + 100 };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		traced_start(&t, &mock_skylake, 16 * KIB, 4 * KIB);
		t.mock.skid = 16 * KIB;
		fake_pt_feed(&t.mock, sizes[i]);
		mock_cpu(&t.mock)->pt.status |= 0x20;
		traced_switch(&t);
		traced_expect_aux(&t, 0, sizes[i], 0);
		traced_finish(&t);
	}
}

static void a_full_stop_region_is_a_truncation_even_if_stopped_is_clear(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 4 * KIB, 0);
	t.mock.skid = 16 * KIB;
	fake_pt_feed(&t.mock, 4 * KIB);
	mock_cpu(&t.mock)->pt.status &= ~UINT64_C(0x20);
	traced_switch(&t);
	traced_expect_aux(&t, 0, 4 * KIB, ABI_AUX_FLAG_TRUNCATED);
	traced_finish(&t);
}

static void table_of_another_buffer_is_a_flagged_loss(void **state)
{
	const struct mock_part *parts[] = { &mock_skylake, &mock_broadwell };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		struct fake_pt *pt = &t.mock.cpus[0].pt;

		traced_start(&t, parts[i], 16 * KIB, 4 * KIB);
		/* With TraceEn clear, the fake does not walk the table that is not there. */
		pt->ctl &= ~UINT64_C(1);
		pt->base = PAGE_BYTES;
		traced_switch(&t);
		traced_expect_aux(&t, 0, 0, ABI_AUX_FLAG_TRUNCATED);
		assert_non_null(strstr(t.mock.log, "outside the buffer"));
		traced_finish(&t);
	}
}

static void group_does_not_run_while_its_trace_has_nowhere_to_write(void **state)
{
	struct perf_event *member;

	(void)state;
	traced_open(&t, &mock_skylake, PT_ATTR());
	member = user_open(&t.mock, HW_ATTR(INSTRUCTIONS), IN_GROUP(t.task, t.user.event));
	fake_retire(&t.mock, 10);
	assert_int_equal(user_count(member), 0);

	/* Less than a region is free. */
	assert_int_equal(user_map_aux(&t.user, 4 * KIB, true), 0);
	fake_pt_feed(&t.mock, 4 * KIB);
	mock_settle(&t.mock);
	user_drain(&t.user, 100);
	perf_event_enable(t.user.event, false);
	fake_retire(&t.mock, 10);
	assert_int_equal(user_count(member), 0);
	perf_event_close(member);
	traced_finish(&t);
}

/* Leaves a ring of one region a byte short of full, with @ending as its last two bytes. */
static void end_one_byte_short(unsigned ending, bool stopped)
{
	uint8_t *page = t.user.aux.pages[0];

	fake_pt_feed(&t.mock, 4 * KIB - 1);
	page[4 * KIB - 3] = (uint8_t)(ending >> 8);
	page[4 * KIB - 2] = (uint8_t)ending;
	mock_cpu(&t.mock)->pt.status |= stopped ? 0x20 : 0;
	perf_task_sched_out(t.task, false);
}

/* OPEN-1 */
static void one_byte_short_is_full_if_stopped_unless_a_stop_filter_wrote_its_packet(void **state)
{
	static const unsigned endings[] = { 0x0283, 0x0282, 0x0383, 0x8302 };
	static const struct perf_filter filters[] = {
		{ PERF_FILTER_TRACE, 0x1000, 1, NULL },
		{ PERF_FILTER_STOP, 0x2000, 1, NULL },
	};

	(void)state;
	for (size_t count = 0; count <= COUNT_OF(filters); count++) {
		for (size_t i = 0; i < 2 * COUNT_OF(endings); i++) {
			const bool stopped = i % 2;
			const bool full = stopped && !(count == 2 && endings[i / 2] == 0x0283);

			traced_start(&t, &mock_skylake, 4 * KIB, 0);
			/* A filter that has been removed has no say. */
			assert_int_equal(perf_event_set_filters(t.user.event, filters, 2), 0);
			assert_int_equal(perf_event_set_filters(t.user.event, filters, count), 0);
			end_one_byte_short(endings[i / 2], stopped);
			traced_expect_aux(&t, 0, 4 * KIB - !full,
					  full ? ABI_AUX_FLAG_TRUNCATED : 0);
			traced_finish(&t);
		}
	}
}

static void two_bytes_short_is_never_full(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 4 * KIB, 0);
	fake_pt_feed(&t.mock, 4 * KIB - 2);
	mock_cpu(&t.mock)->pt.status |= 0x20;
	traced_switch(&t);
	traced_expect_aux(&t, 0, 4 * KIB - 2, 0);
	assert_int_equal(t.mock.log_lines, 0);
	traced_finish(&t);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			position_beyond_stop_publishes_only_the_room_and_resumes_at_the_head),
		cmocka_unit_test(offset_beyond_its_region_is_a_flagged_loss),
		cmocka_unit_test(error_logs_every_table),
		cmocka_unit_test(trace_without_an_aux_area_is_not_retried_at_each_tick),
		cmocka_unit_test(stop_leaves_neither_error_nor_stopped_behind),
		cmocka_unit_test(only_the_end_of_the_stop_region_is_a_truncation),
		cmocka_unit_test(a_full_stop_region_is_a_truncation_even_if_stopped_is_clear),
		cmocka_unit_test(table_of_another_buffer_is_a_flagged_loss),
		cmocka_unit_test(group_does_not_run_while_its_trace_has_nowhere_to_write),
		cmocka_unit_test(
			one_byte_short_is_full_if_stopped_unless_a_stop_filter_wrote_its_packet),
		cmocka_unit_test(two_bytes_short_is_never_full),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
