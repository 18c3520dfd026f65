/* Counters in a trace's group: sampling it, switching it, and writing into it. */
#include "tb/unit/driver/user.h"

static struct traced t;
static struct user_record record;

static void sample_embeds_the_newest_trace_and_leaves_the_head_alone(void **state)
{
	const struct abi_attr attr =
		HW_ATTR(INSTRUCTIONS, .sample_period = 3000, .sample_type = ABI_SAMPLE_AUX,
			.aux_sample_size = 2003);
	struct user sampler;

	(void)state;
	for (uint64_t size = 4 * KIB; size <= 8 * KIB; size *= 2) {
		traced_open(&t, &mock_skylake, PT_ATTR());
		assert_int_equal(user_map_aux(&t.user, size, false), 0);
		sampler = user_open_mapped(&t.mock, attr, IN_GROUP(t.task, t.user.event), 1);
		for (uint64_t end = 3000; end <= 9000; end += 3000) {
			fake_retire(&t.mock, 3000);
			user_expect_record(&sampler, ABI_RECORD_SAMPLE, &record);
			assert_int_equal(record.word[0], 2000);
			for (uint64_t n = 0; n < 2000; n++)
				assert_int_equal((uint8_t)record.text[8 + n],
						 fake_pt_byte(end - 2000 + n));
		}
		assert_int_equal(t.user.control->aux_head, 0);

		/* Without its leader the sampler is of no use, and stays so. */
		user_close(&t.user);
		perf_event_enable(sampler.event, false);
		assert_int_equal(perf_event_read(sampler.event, record.word, 8), 0);
		t.user = sampler;
		traced_finish(&t);
	}
}

static void overflows_pause_and_resume_the_trace(void **state)
{
	struct perf_event *resume, *pause;

	(void)state;
	traced_open(&t, &mock_skylake, PT_ATTR(.aux_action = ABI_AUX_START_PAUSED));
	assert_int_equal(user_map_aux(&t.user, 16 * KIB, true), 0);
	resume = user_open(&t.mock, EVERY(1000, .aux_action = ABI_AUX_RESUME),
			   IN_GROUP(t.task, t.user.event));
	pause = user_open(&t.mock, EVERY(1300, .aux_action = ABI_AUX_PAUSE),
			  IN_GROUP(t.task, t.user.event));
	fake_retire(&t.mock, 1500);
	assert_int_equal(t.mock.written, 300);
	assert_int_equal(t.user.control->aux_head, 0);
	traced_switch(&t);
	fake_retire(&t.mock, 1400);
	perf_event_close(resume);
	perf_event_close(pause);
	user_drain(&t.user, UINT64_MAX);
	assert_int_equal(t.user.delivered, 300 + 600);
	traced_finish(&t);
}

static void records_go_into_the_trace_without_interrupts_and_the_count_holds(void **state)
{
	struct user sampler;

	(void)state;
	traced_start(&t, &mock_tremont, 64 * KIB, 0);
	sampler = user_open_mapped(&t.mock, EVERY(100, .flags = PRECISE | ABI_ATTR_AUX_OUTPUT),
				   IN_GROUP(t.task, t.user.event), 1);
	for (int i = 0; i < 10; i++) {
		traced_switch(&t);
		fake_retire(&t.mock, 1030);
	}
	assert_int_equal(t.mock.records_in_trace, 103);
	assert_int_equal(t.mock.pmis, 0);
	assert_int_equal(user_count(sampler.event), 10300);
	user_expect_record(&sampler, ABI_RECORD_AUX_OUTPUT_HW_ID, &record);
	assert_int_equal(BIT64(record.word[0]) | BIT64(61),
			 mock_cpu(&t.mock)->counters.pebs_enable);
	user_close(&sampler);
	traced_finish(&t);
}

static void a_dropped_record_of_the_counters_id_is_read_as_lost(void **state)
{
	struct user sampler;
	uint64_t words[2];

	(void)state;
	traced_start(&t, &mock_tremont, 64 * KIB, 0);
	sampler = user_open_mapped(
		&t.mock,
		EVERY(100, .flags = PRECISE | ABI_ATTR_AUX_OUTPUT, .read_format = ABI_FORMAT_LOST),
		IN_GROUP(t.task, t.user.event), 1);
	assert_int_equal(perf_event_pause_output(sampler.event, true), 0);
	traced_switch(&t);
	assert_int_equal(perf_event_pending_lost(sampler.event), 1);
	assert_int_equal(perf_event_read(sampler.event, words, sizeof(words)), sizeof(words));
	assert_int_equal(words[1], 1);
	user_close(&sampler);
	traced_finish(&t);
}

#define AUX_SAMPLER(bytes, ...)                                                    \
	HW_ATTR(INSTRUCTIONS, .sample_period = 100, .sample_type = ABI_SAMPLE_AUX, \
		.aux_sample_size = (bytes), __VA_ARGS__)

static void late_overflow_acts_once_anywhere_in_a_switch(void **state)
{
	const struct abi_attr attr = AUX_SAMPLER(8, .aux_action = ABI_AUX_PAUSE);
	uint64_t window = 0;
	struct user sampler;

	(void)state;
	do {
		traced_open(&t, &mock_skylake, PT_ATTR());
		assert_int_equal(user_map_aux(&t.user, 8 * KIB, false), 0);
		sampler = user_open_mapped(&t.mock, attr, IN_GROUP(t.task, t.user.event), 1);
		t.mock.skid = 100000;
		fake_retire(&t.mock, 100);
		t.mock.windows_to_go = ++window;
		t.mock.at_window = mock_nmi_when_due;
		traced_switch(&t);
		t.mock.at_window = NULL;

		assert_false(fake_pt_tracing(&t.mock));
		user_expect_record(&sampler, ABI_RECORD_SAMPLE, &record);
		assert_int_equal((uint8_t)record.text[15], fake_pt_byte(99));
		assert_false(user_next_record(&sampler, &record));
		assert_int_equal(user_count(sampler.event), 100);
		user_close(&sampler);
		traced_finish(&t);
	} while (!t.mock.windows_to_go);
	assert_true(window > 40);
}

/*
 * A page fault acts on the trace outside any NMI, so a counter's PMI can arrive in the middle.
 * Leaves the counter's sample in the record. Returns false once @window is past the last one.
 */
static bool interrupt_a_fault(uint64_t window, struct abi_attr fault, struct abi_attr counter,
			      bool ends_tracing)
{
	struct user faults, sampler;

	traced_open(&t, &mock_skylake, PT_ATTR());
	assert_int_equal(user_map_aux(&t.user, 8 * KIB, false), 0);
	faults = user_open_mapped(&t.mock, fault, IN_GROUP(t.task, t.user.event), 1);
	sampler = user_open_mapped(&t.mock, counter, IN_GROUP(t.task, t.user.event), 1);
	t.mock.skid = 100000;
	fake_retire(&t.mock, 100);
	t.mock.windows_to_go = window;
	t.mock.at_window = mock_nmi_when_due;
	perf_page_fault(t.mock.core, &t.mock.regs, 0, false);
	t.mock.at_window = NULL;
	mock_settle(&t.mock);

	assert_int_equal(fake_pt_tracing(&t.mock), ends_tracing);
	assert_int_equal(user_count_records(&faults, ABI_RECORD_SAMPLE), 1);
	user_expect_record(&sampler, ABI_RECORD_SAMPLE, &record);
	user_close(&faults);
	user_close(&sampler);
	traced_finish(&t);
	return !t.mock.windows_to_go;
}

#define EACH_FAULT(...) SW_ATTR(PAGE_FAULTS, .sample_period = 1, __VA_ARGS__)
#define SAMPLING_FAULTS EACH_FAULT(.sample_type = ABI_SAMPLE_AUX, .aux_sample_size = 8)

/* The fake also fails the test if its position is read while it is tracing. */
static void sample_inside_a_stop_is_padding_and_never_a_moving_trace(void **state)
{
	unsigned padded = 0, copied = 0;

	(void)state;
	for (uint64_t window = 1; interrupt_a_fault(window, EACH_FAULT(.aux_action = ABI_AUX_PAUSE),
						    AUX_SAMPLER(8), false);
	     window++) {
		assert_int_equal(record.word[0], 8);
		if (record.word[1])
			assert_int_equal((uint8_t)record.text[15], fake_pt_byte(99));
		copied += record.word[1] != 0;
		padded += record.word[1] == 0;
	}
	assert_true(padded && copied);
}

static void sample_inside_a_sample_holds_no_trace(void **state)
{
	unsigned empty = 0;

	(void)state;
	for (uint64_t window = 1; interrupt_a_fault(window, SAMPLING_FAULTS, AUX_SAMPLER(8), true);
	     window++) {
		if (record.word[0])
			assert_int_equal((uint8_t)record.text[15], fake_pt_byte(99));
		empty += !record.word[0];
	}
	assert_true(empty > 0);
}

static void pause_inside_a_sample_still_takes_effect(void **state)
{
	uint64_t window = 1;

	(void)state;
	while (interrupt_a_fault(window, SAMPLING_FAULTS, EVERY(100, .aux_action = ABI_AUX_PAUSE),
				 false))
		window++;
	assert_true(window > 10);
}

static void sample_is_cut_to_the_ring_and_needs_a_snapshot_ring(void **state)
{
	struct user sampler;

	(void)state;
	for (int writable = 0; writable < 2; writable++) {
		traced_open(&t, &mock_skylake, PT_ATTR());
		assert_int_equal(user_map_aux(&t.user, 4 * KIB, writable), 0);
		sampler = user_open_mapped(&t.mock, AUX_SAMPLER(5000),
					   IN_GROUP(t.task, t.user.event), 2);
		fake_retire(&t.mock, 100);
		user_expect_record(&sampler, ABI_RECORD_SAMPLE, &record);
		assert_int_equal(record.word[0], writable ? 0 : 4 * KIB);
		assert_int_equal(record.header.size, 16 + record.word[0]);
		user_close(&sampler);
		traced_finish(&t);
	}
}

static void sample_is_cut_to_what_a_record_can_hold(void **state)
{
	struct user sampler;

	(void)state;
	traced_open(&t, &mock_skylake, PT_ATTR());
	assert_int_equal(user_map_aux(&t.user, 128 * KIB, false), 0);
	sampler =
		user_open_mapped(&t.mock, AUX_SAMPLER(100000), IN_GROUP(t.task, t.user.event), 32);
	fake_retire(&t.mock, 100);
	assert_int_equal(sampler.control->data_head, UINT16_MAX / 8 * 8);
	user_close(&sampler);
	traced_finish(&t);
}

static void resume_does_not_undo_a_trace_stop(void **state)
{
	struct perf_event *resume, *pause;

	(void)state;
	traced_start(&t, &mock_skylake, 16 * KIB, 0);
	pause = user_open(&t.mock, EVERY(100, .aux_action = ABI_AUX_PAUSE),
			  IN_GROUP(t.task, t.user.event));
	resume = user_open(&t.mock, EVERY(150, .aux_action = ABI_AUX_RESUME),
			   IN_GROUP(t.task, t.user.event));
	fake_pt_trace_stop(&t.mock);
	fake_retire(&t.mock, 160);
	assert_false(mock_cpu(&t.mock)->pt.ctl & 1);
	perf_event_close(resume);
	perf_event_close(pause);
	traced_finish(&t);
}

static void record_that_is_due_at_a_switch_comes_one_event_late(void **state)
{
	struct perf_event *sampler;

	(void)state;
	traced_start(&t, &mock_tremont, 64 * KIB, 0);
	sampler = user_open(&t.mock, EVERY(100, .flags = PRECISE | ABI_ATTR_AUX_OUTPUT),
			    IN_GROUP(t.task, t.user.event));
	fake_retire(&t.mock, 99);
	traced_switch(&t);
	fake_retire(&t.mock, 1);
	assert_int_equal(t.mock.records_in_trace, 0);
	fake_retire(&t.mock, 1);
	assert_int_equal(t.mock.records_in_trace, 1);
	assert_int_equal(user_count(sampler), 101);
	perf_event_close(sampler);
	traced_finish(&t);
}

static void a_switch_costs_a_record_in_the_trace_no_part_of_its_period(void **state)
{
	struct user sampler;

	(void)state;
	traced_start(&t, &mock_tremont, 64 * KIB, 0);
	sampler = user_open_mapped(&t.mock, EVERY(100, .flags = PRECISE | ABI_ATTR_AUX_OUTPUT),
				   IN_GROUP(t.task, t.user.event), 1);
	for (uint64_t done = 10; done <= 300; done += 10) {
		traced_switch(&t);
		fake_retire(&t.mock, 10);
		assert_int_equal(t.mock.records_in_trace, done / 100);
	}
	user_close(&sampler);
	traced_finish(&t);
}

static void a_resume_starts_no_trace_that_has_no_buffer(void **state)
{
	struct perf_event *resume;

	(void)state;
	traced_start(&t, &mock_skylake, 4 * KIB, 0);
	resume = user_open(&t.mock, EVERY(100, .aux_action = ABI_AUX_RESUME),
			   IN_GROUP(t.task, t.user.event));
	/* The event is disabled only by deferred work, which does not run here. */
	fake_retire(&t.mock, 4 * KIB + 500);
	assert_false(fake_pt_tracing(&t.mock));
	assert_int_equal(t.mock.written, 4 * KIB);
	perf_event_close(resume);
	traced_finish(&t);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sample_embeds_the_newest_trace_and_leaves_the_head_alone),
		cmocka_unit_test(overflows_pause_and_resume_the_trace),
		cmocka_unit_test(records_go_into_the_trace_without_interrupts_and_the_count_holds),
		cmocka_unit_test(a_dropped_record_of_the_counters_id_is_read_as_lost),
		cmocka_unit_test(late_overflow_acts_once_anywhere_in_a_switch),
		cmocka_unit_test(sample_inside_a_stop_is_padding_and_never_a_moving_trace),
		cmocka_unit_test(sample_inside_a_sample_holds_no_trace),
		cmocka_unit_test(pause_inside_a_sample_still_takes_effect),
		cmocka_unit_test(sample_is_cut_to_the_ring_and_needs_a_snapshot_ring),
		cmocka_unit_test(sample_is_cut_to_what_a_record_can_hold),
		cmocka_unit_test(resume_does_not_undo_a_trace_stop),
		cmocka_unit_test(record_that_is_due_at_a_switch_comes_one_event_late),
		cmocka_unit_test(a_switch_costs_a_record_in_the_trace_no_part_of_its_period),
		cmocka_unit_test(a_resume_starts_no_trace_that_has_no_buffer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
