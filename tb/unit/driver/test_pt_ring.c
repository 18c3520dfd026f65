/* The trace driver's promises about a ring, each on the case that is likeliest to break it. */
#include "tb/unit/driver/user.h"

#define TRUNCATED ABI_AUX_FLAG_TRUNCATED
#define STOPPED	  0x20

static struct traced t;

static void feed(uint64_t bytes)
{
	fake_pt_feed(&t.mock, bytes);
	mock_settle(&t.mock);
}

static void expect_everything_delivered(void)
{
	perf_event_disable(t.user.event, false);
	user_drain(&t.user, UINT64_MAX);
	assert_int_equal(t.user.delivered, t.mock.written);
}

static void prompt_reader_is_woken_once_for_each_watermark(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 64 * KIB, 16 * KIB);
	t.mock.skid = 100;
	for (int i = 0; i < 1000; i++) {
		feed(1000);
		if (perf_event_poll(t.user.event))
			user_drain(&t.user, UINT64_MAX);
	}
	expect_everything_delivered();
	assert_int_equal(t.user.delivered, 1000000);
	assert_int_equal(t.mock.pmis, 1000000 / (16 * KIB));
	assert_int_equal(t.mock.wakeups, t.mock.pmis);
	traced_finish(&t);
}

static void stop_does_not_land_behind_the_head_when_the_tail_is_unaligned(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 128 * KIB, 32 * KIB);
	feed(3000);
	traced_switch(&t);
	user_drain(&t.user, UINT64_MAX);
	feed(98404);
	traced_switch(&t);
	feed(200000);
	assert_int_equal(t.user.control->aux_head, 128 * KIB);
	expect_everything_delivered();
	traced_finish(&t);
}

static void output_resumes_at_the_right_offset_in_an_unaligned_chunk(void **state)
{
	static const unsigned orders[] = { 0, 1, 0 };

	(void)state;
	traced_open(&t, &mock_skylake, PT_ATTR());
	t.mock.chunks = orders;
	assert_int_equal(user_map_aux(&t.user, 16 * KIB, true), 0);
	feed(4100);
	traced_switch(&t);
	feed(100);
	expect_everything_delivered();
	assert_int_equal(t.user.control->aux_head, 4200);
	traced_finish(&t);
}

static void whole_lap_from_the_middle_is_not_taken_for_nothing(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 8 * KIB, 2 * KIB);
	feed(4096);
	user_drain(&t.user, UINT64_MAX);
	traced_switch(&t);
	t.mock.skid = 10000;
	feed(8192);
	traced_expect_aux(&t, 0, 4096, 0);
	traced_expect_aux(&t, 4096, 8192, TRUNCATED);
	expect_everything_delivered();
	traced_finish(&t);
}

static void ring_of_one_region_fills_and_resumes(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 4 * KIB, 0);
	for (uint64_t lap = 0; lap < 3; lap++) {
		feed(5000);
		traced_expect_aux(&t, lap * 4096, 4096, TRUNCATED);
		user_drain(&t.user, UINT64_MAX);
		perf_event_enable(t.user.event, false);
	}
	expect_everything_delivered();
	traced_finish(&t);
}

static void three_tables_chain_and_wrap(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 4 * MIB, 4 * KIB);
	t.mock.quirks.rest_on_end = true;
	/* Each stop is on a table's END entry: a table holds 511 regions. */
	for (int i = 0; i < 2; i++) {
		t.mock.skid = 4 * MIB;
		fake_pt_feed(&t.mock, 511 * PAGE_BYTES);
		assert_int_equal(mock_cpu(&t.mock)->pt.index, 511);
		mock_settle(&t.mock);
		user_drain(&t.user, UINT64_MAX);
	}
	feed(5 * PAGE_BYTES);
	expect_everything_delivered();
	assert_int_equal(t.user.delivered, 1027 * PAGE_BYTES);
	traced_finish(&t);
}

static void truncation_keeps_tracing_off_until_the_next_enable(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 8 * KIB, 0);
	/* The drain comes after STOP was placed, so space is free again when it is reached. */
	fake_pt_feed(&t.mock, 5000);
	user_drain(&t.user, UINT64_MAX);
	fake_pt_feed(&t.mock, 4000);
	mock_raise(&t.mock, BIT64(55));
	mock_nmi(&t.mock);
	assert_false(fake_pt_tracing(&t.mock));
	traced_switch(&t);
	assert_false(fake_pt_tracing(&t.mock));

	mock_settle(&t.mock);
	assert_int_equal(perf_event_poll(t.user.event), PERF_POLL_READABLE);
	assert_int_equal(perf_event_poll(t.user.event), 0);
	perf_event_enable(t.user.event, false);
	assert_true(fake_pt_tracing(&t.mock));
	traced_finish(&t);
}

static void enable_overtakes_a_disable_that_is_still_pending(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 8 * KIB, 0);
	fake_pt_feed(&t.mock, 9000);
	user_drain(&t.user, UINT64_MAX);
	perf_event_enable(t.user.event, false);
	mock_settle(&t.mock);
	assert_true(fake_pt_tracing(&t.mock));
	traced_finish(&t);
}

static void full_ring_wakes_the_reader_again_without_another_record(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 8 * KIB, 0);
	feed(9000);
	user_count_records(&t.user, ABI_RECORD_AUX);
	perf_event_poll(t.user.event);

	perf_event_enable(t.user.event, false);
	mock_settle(&t.mock);
	assert_int_equal(perf_event_poll(t.user.event), PERF_POLL_READABLE);
	assert_int_equal(user_count_records(&t.user, ABI_RECORD_AUX), 0);

	/* Part of a region is no free space either, and that the driver must say itself. */
	user_drain(&t.user, 100);
	perf_event_enable(t.user.event, false);
	traced_expect_aux(&t, 8192, 0, TRUNCATED);
	traced_finish(&t);
}

static void flush_that_reaches_stop_is_a_truncation(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 4 * KIB, 0);
	t.mock.quirks.flush_pads = 15;
	feed(4090);
	perf_task_sched_out(t.task, false);
	traced_expect_aux(&t, 0, 4096, TRUNCATED);
	traced_finish(&t);
}

static void start_with_stop_filter(bool stop_one_short)
{
	const struct perf_filter filter = { PERF_FILTER_STOP, 0x1000, 0x10, NULL };

	traced_start(&t, &mock_skylake, 4 * KIB, 0);
	t.mock.quirks.stop_one_short = stop_one_short;
	assert_int_equal(perf_event_set_filters(t.user.event, &filter, 1), 0);
}

static void trace_stop_is_no_loss_even_one_byte_short_of_stop(void **state)
{
	static const uint64_t sizes[] = { 2, 100, 4094, 4095 };

	(void)state;
	for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
		start_with_stop_filter(i % 2);
		feed(sizes[i / 2] - 2);
		fake_pt_trace_stop(&t.mock);
		traced_switch(&t);
		traced_expect_aux(&t, 0, sizes[i / 2], 0);
		assert_true(fake_pt_tracing(&t.mock));
		traced_finish(&t);
	}
}

static void stop_one_byte_short_is_a_loss_even_with_a_stop_filter(void **state)
{
	(void)state;
	start_with_stop_filter(true);
	feed(5000);
	traced_expect_aux(&t, 0, 4096, TRUNCATED);
	traced_finish(&t);
}

static void start_snapshot(const struct mock_part *part, uint64_t size)
{
	traced_open(&t, part, PT_ATTR());
	assert_int_equal(user_map_aux(&t.user, size, false), 0);
}

static void snapshot_publishes_the_seam_at_every_stop(void **state)
{
	const struct mock_part *parts[] = { &mock_skylake, &mock_broadwell };

	(void)state;
	for (unsigned i = 0; i < 8; i++) {
		uint64_t size = i & 1 ? 4 * KIB : 16 * KIB, extra = i & 2 ? 64 : 0;

		start_snapshot(parts[i / 4], size);
		t.mock.quirks.rest_on_end = true;
		assert_int_equal(!(mock_cpu(&t.mock)->pt.ctl & 0x100), i < 4 && size == 4 * KIB);
		feed(100);
		traced_switch(&t);
		assert_int_equal(t.user.control->aux_head, 100);
		t.user.control->aux_head = 0;
		feed(2 * size + extra - 100);
		traced_switch(&t);

		traced_expect_aux(&t, 100, size, ABI_AUX_FLAG_OVERWRITE);
		traced_expect_aux(&t, extra, size, ABI_AUX_FLAG_OVERWRITE);
		for (uint64_t n = 0; n < size; n++)
			assert_int_equal(user_aux_byte(&t.user, extra + n),
					 fake_pt_byte(size + extra + n));
		assert_int_equal(t.mock.pmis + t.mock.wakeups, 0);
		traced_finish(&t);
	}
}

static void trace_stop_in_a_single_range_needs_no_table(void **state)
{
	(void)state;
	start_snapshot(&mock_skylake, 4 * KIB);
	feed(4093);
	fake_pt_trace_stop(&t.mock);
	traced_switch(&t);
	traced_expect_aux(&t, 4095, 4096, ABI_AUX_FLAG_OVERWRITE);
	traced_finish(&t);
}

static void single_entry_snapshot_needs_one_chunk(void **state)
{
	(void)state;
	traced_open(&t, &mock_broadwell, PT_ATTR());
	t.mock.max_chunk_order = 1;
	assert_int_equal(user_map_aux(&t.user, 16 * KIB, false), -ENOMEM);
	traced_finish(&t);
}

static void single_entry_pads_its_regions_and_flags_a_ring_filled_that_way(void **state)
{
	(void)state;
	traced_start(&t, &mock_broadwell, 8 * KIB, 0);
	t.mock.quirks.early_margin = 512;
	memset(t.user.aux.pages[0], 0xff, PAGE_BYTES);
	feed(9000);
	traced_expect_aux(&t, 0, 4096, 0);
	traced_expect_aux(&t, 4096, 4096, 0);
	traced_expect_aux(&t, 8192, 0, TRUNCATED);
	expect_everything_delivered();
	assert_int_equal(t.user.delivered, 2 * (4096 - 512));
	traced_finish(&t);
}

static void packet_byte_count_follows_the_event_to_another_cpu(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, PT_ATTR());
	t.mock.cpus[0].pt.status = BIT64(40);
	assert_int_equal(user_map_aux(&t.user, 8 * KIB, true), 0);
	assert_int_equal(t.mock.cpus[0].pt.status, 0);
	feed(300);
	perf_task_sched_out(t.task, false);

	t.mock.cpu = 1;
	t.mock.cpus[1].pt.status = BIT64(40) | STOPPED;
	perf_task_sched_in(t.task);
	assert_int_equal(t.mock.cpus[1].pt.status, UINT64_C(300) << 32);
	feed(300);
	t.mock.cpu = 0;
	expect_everything_delivered();
	t.mock.cpu = 1;
	traced_finish(&t);
}

static void registers_lost_while_stopped_are_written_again(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 8 * KIB, 0);
	feed(300);
	perf_task_sched_out(t.task, false);
	mock_cpu(&t.mock)->pt = (struct fake_pt){ 0 };
	perf_task_sched_in(t.task);
	feed(300);
	expect_everything_delivered();
	assert_int_equal(t.user.delivered, 600);
	traced_finish(&t);
}

static void output_error_is_logged_and_cleared(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 8 * KIB, 0);
	feed(300);
	mock_cpu(&t.mock)->pt.status |= 0x10;
	traced_switch(&t);
	traced_expect_aux(&t, 0, 300, 0);
	assert_non_null(strstr(t.mock.log, "entry 0x2: 0x8"));
	assert_true(fake_pt_tracing(&t.mock));
	traced_finish(&t);
}

static void position_outside_the_buffer_is_a_flagged_loss(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 8 * KIB, 0);
	mock_cpu(&t.mock)->pt.index = 3;
	traced_switch(&t);
	traced_expect_aux(&t, 0, 0, TRUNCATED);
	traced_finish(&t);
}

static void tail_beyond_the_head_stops_the_trace(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 8 * KIB, 0);
	t.user.control->aux_tail = 1;
	traced_switch(&t);
	traced_expect_aux(&t, 0, 0, TRUNCATED);
	assert_false(fake_pt_tracing(&t.mock));
	traced_finish(&t);
}

static void unmapping_stops_the_trace_and_mapping_starts_it(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 8 * KIB, 0);
	feed(300);
	t.mock.cpu = 1;
	user_unmap(&t.user, &t.user.aux);
	t.mock.cpu = 0;
	assert_false(fake_pt_tracing(&t.mock));
	assert_int_equal(user_map_aux(&t.user, 16 * KIB, true), 0);
	assert_true(fake_pt_tracing(&t.mock));
	assert_int_equal(t.user.control->aux_head, 0);
	traced_finish(&t);
}

static void single_entry_pads_within_512_bytes_of_the_end_and_flags_a_stop(void **state)
{
	static const uint64_t lefts[] = { 513, 512, 2, 1, 0 };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(lefts); i++) {
		traced_start(&t, &mock_broadwell, 8 * KIB, 0);
		memset(t.user.aux.pages[0], 0xff, PAGE_BYTES);
		t.mock.skid = 8 * KIB;
		fake_pt_feed(&t.mock, PAGE_BYTES - lefts[i]);
		traced_switch(&t);
		traced_expect_aux(&t, 0, PAGE_BYTES - (lefts[i] > 512 ? lefts[i] : 0),
				  lefts[i] ? 0 : TRUNCATED);
		expect_everything_delivered();
		traced_finish(&t);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(prompt_reader_is_woken_once_for_each_watermark),
		cmocka_unit_test(stop_does_not_land_behind_the_head_when_the_tail_is_unaligned),
		cmocka_unit_test(output_resumes_at_the_right_offset_in_an_unaligned_chunk),
		cmocka_unit_test(whole_lap_from_the_middle_is_not_taken_for_nothing),
		cmocka_unit_test(ring_of_one_region_fills_and_resumes),
		cmocka_unit_test(three_tables_chain_and_wrap),
		cmocka_unit_test(truncation_keeps_tracing_off_until_the_next_enable),
		cmocka_unit_test(enable_overtakes_a_disable_that_is_still_pending),
		cmocka_unit_test(full_ring_wakes_the_reader_again_without_another_record),
		cmocka_unit_test(flush_that_reaches_stop_is_a_truncation),
		cmocka_unit_test(trace_stop_is_no_loss_even_one_byte_short_of_stop),
		cmocka_unit_test(stop_one_byte_short_is_a_loss_even_with_a_stop_filter),
		cmocka_unit_test(snapshot_publishes_the_seam_at_every_stop),
		cmocka_unit_test(trace_stop_in_a_single_range_needs_no_table),
		cmocka_unit_test(single_entry_snapshot_needs_one_chunk),
		cmocka_unit_test(single_entry_pads_its_regions_and_flags_a_ring_filled_that_way),
		cmocka_unit_test(packet_byte_count_follows_the_event_to_another_cpu),
		cmocka_unit_test(registers_lost_while_stopped_are_written_again),
		cmocka_unit_test(output_error_is_logged_and_cleared),
		cmocka_unit_test(position_outside_the_buffer_is_a_flagged_loss),
		cmocka_unit_test(tail_beyond_the_head_stops_the_trace),
		cmocka_unit_test(unmapping_stops_the_trace_and_mapping_starts_it),
		cmocka_unit_test(single_entry_pads_within_512_bytes_of_the_end_and_flags_a_stop),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
