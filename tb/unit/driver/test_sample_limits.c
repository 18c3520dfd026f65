/* Sampling at its edges: pacing, wakeups, exclusions, and rings that are full or missing. */
#include "driver/perf/pmu.h"
#include "tb/unit/driver/user.h"

static struct traced t;
static struct user_record record;

static uint64_t next_period(uint64_t ns_per_instruction)
{
	while (!user_next_record(&t.user, &record)) {
		t.mock.now += ns_per_instruction - 1;
		fake_retire(&t.mock, 1);
	}
	return record.word[0];
}

static void frequency_moves_the_period_halfway_unless_the_rate_collapses(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake,
		    HW_ATTR(INSTRUCTIONS, .sample_period = 100000, .flags = ABI_ATTR_FREQ,
			    .sample_type = ABI_SAMPLE_PERIOD));
	for (int i = 0; i < 20; i++)
		next_period(1);
	assert_int_equal(next_period(2), 10000);
	assert_int_equal(next_period(2), 7500);
	assert_int_equal(next_period(10), 6250);
	assert_int_equal(next_period(10), 1000);
	traced_finish(&t);
}

static void frequency_of_zero_only_counts(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, EVERY(0, .flags = ABI_ATTR_FREQ));
	fake_retire(&t.mock, 100);
	assert_int_equal(user_count(t.user.event), 100);
	assert_false(user_next_record(&t.user, &record));
	traced_finish(&t);
}

static void watermark_counts_bytes_instead_of_samples(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake,
		    EVERY(10, .flags = ABI_ATTR_WATERMARK, .wakeup_events = 100));
	for (uint64_t n = 1; n <= 100; n++) {
		fake_retire(&t.mock, 10);
		mock_settle(&t.mock);
		assert_int_equal(t.mock.wakeups, (n * 16 - 1) / 100);
	}
	traced_finish(&t);
}

static void refresh_limit_holds_before_its_disable_has_run(void **state)
{
	(void)state;
	for (uint64_t flags = 0; flags <= PRECISE; flags += PRECISE) {
		traced_open(&t, &mock_skylake, EVERY(10, .flags = flags));
		assert_int_equal(perf_event_refresh(t.user.event, 2), 0);
		fake_retire(&t.mock, 35);
		mock_settle(&t.mock);
		user_expect_record(&t.user, ABI_RECORD_SAMPLE, &record);
		user_expect_record(&t.user, ABI_RECORD_SAMPLE, &record);
		user_expect_record(&t.user, ABI_RECORD_LOST_SAMPLES, &record);
		assert_int_equal(record.word[0], 1);
		traced_finish(&t);
	}
}

static void records_without_a_time_are_taken_one_by_one_if_a_time_is_wanted(void **state)
{
	(void)state;
	traced_open(&t, &mock_broadwell,
		    HW_ATTR(INSTRUCTIONS, .sample_period = 100, .flags = PRECISE,
			    .sample_type = ABI_SAMPLE_TIME));
	fake_retire(&t.mock, 350);
	for (uint64_t n = 1; n <= 3; n++) {
		user_expect_record(&t.user, ABI_RECORD_SAMPLE, &record);
		assert_int_equal(record.word[0], 100 * n);
	}
	traced_finish(&t);
}

static void software_events_heed_the_exclusions(void **state)
{
	(void)state;
	for (int user = 0; user < 2; user++) {
		struct user clock;

		traced_open(&t, &mock_skylake,
			    SW_ATTR(PAGE_FAULTS, .flags = ABI_ATTR_EXCLUDE_USER));
		clock = user_open_mapped(
			&t.mock,
			SW_ATTR(CPU_CLOCK, .sample_period = 10, .flags = ABI_ATTR_EXCLUDE_KERNEL),
			ON_TASK(t.task), 1);
		t.mock.regs.user = user;
		t.mock.now += 10;
		perf_page_fault(t.mock.core, &t.mock.regs, 0, false);
		perf_tick(t.mock.core, &t.mock.regs);
		assert_int_equal(user_count(t.user.event), !user);
		assert_int_equal(user_count_records(&clock, ABI_RECORD_SAMPLE), user);
		user_close(&clock);
		traced_finish(&t);
	}
}

static void sample_without_a_ring_is_counted_as_lost(void **state)
{
	static const char *const formats[] = { "default", "pebs" };
	const struct abi_attr attr =
		EVERY(10, .flags = PRECISE, .wakeup_events = 1, .read_format = ABI_FORMAT_LOST);

	(void)state;
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		const struct perf_open_request where = { .format = formats[i] };
		struct perf_event *event;

		mock_boot(&t.mock, &mock_skylake);
		event = user_open(&t.mock, attr, where);
		fake_retire(&t.mock, 35);
		assert_int_equal(perf_event_read(event, record.word, 16), 16);
		assert_int_equal(record.word[1], 3);
		assert_int_equal(perf_event_pending_lost(event), 0);
		assert_int_equal(perf_event_pause_output(event, true), -EINVAL);
		perf_event_close(event);
		mock_shutdown(&t.mock);
	}
}

static void losses_are_pending_until_a_record_reports_them(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, EVERY(10));
	assert_int_equal(perf_event_pause_output(t.user.event, true), 0);
	fake_retire(&t.mock, 30);
	assert_int_equal(perf_event_pause_output(t.user.event, false), 0);
	assert_int_equal(perf_event_pending_lost(t.user.event), 3);
	fake_retire(&t.mock, 10);
	assert_int_equal(perf_event_pending_lost(t.user.event), 0);
	traced_finish(&t);
}

static void inherit_thread_reaches_threads_and_not_children(void **state)
{
	(void)state;
	for (uint32_t pid = USER_PID; pid <= USER_PID + 1; pid++) {
		struct perf_event *event;
		struct perf_task *child;

		traced_open(&t, &mock_skylake, DUMMY_ATTR());
		event = user_open(
			&t.mock,
			HW_ATTR(INSTRUCTIONS, .flags = ABI_ATTR_INHERIT | ABI_ATTR_INHERIT_THREAD),
			ON_TASK(t.task));
		child = user_task_fork(&t.mock, t.task, pid);
		fake_retire(&t.mock, 10);
		perf_task_exit(child);
		assert_int_equal(user_count(event), pid == USER_PID ? 10 : 0);
		perf_event_close(event);
		traced_finish(&t);
	}
}

static void periods_at_a_frequency_add_up_to_the_count_despite_skid(void **state)
{
	uint64_t sum = 0;

	(void)state;
	traced_open(&t, &mock_skylake,
		    HW_ATTR(INSTRUCTIONS, .sample_period = 100000, .flags = ABI_ATTR_FREQ,
			    .sample_type = ABI_SAMPLE_PERIOD));
	t.mock.skid = 7;
	for (int i = 0; i < 5; i++)
		sum += next_period(1);
	assert_int_equal(sum, t.mock.now);
	traced_finish(&t);
}

static void each_tick_renews_the_allowance_of_interrupts(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, EVERY(10));
	perf_core_limit_sampling(t.mock.core, 1000, 3);
	for (int tick = 0; tick < 5; tick++) {
		fake_retire(&t.mock, 20);
		perf_tick(t.mock.core, &t.mock.regs);
	}
	assert_int_equal(user_count_records(&t.user, ABI_RECORD_THROTTLE), 0);
	fake_retire(&t.mock, 30);
	assert_int_equal(user_count_records(&t.user, ABI_RECORD_THROTTLE), 1);
	traced_finish(&t);
}

static void the_default_watermark_is_half_the_ring(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, EVERY(10));
	perf_core_limit_sampling(t.mock.core, 1000, 0);
	/* A sample has 16 bytes, and the reader is woken past the mark. */
	fake_retire(&t.mock, 10 * (2 * PAGE_BYTES / 16));
	mock_settle(&t.mock);
	assert_int_equal(t.mock.wakeups, 0);
	fake_retire(&t.mock, 10);
	mock_settle(&t.mock);
	assert_int_equal(t.mock.wakeups, 1);
	traced_finish(&t);
}

static void a_sample_has_the_interrupts_address_and_no_data_address(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake,
		    HW_ATTR(INSTRUCTIONS, .sample_period = 10,
			    .sample_type = ABI_SAMPLE_IP | ABI_SAMPLE_ADDR | ABI_SAMPLE_PERIOD));
	t.mock.skid = 100;
	fake_retire(&t.mock, 12);
	perf_pmi(t.mock.core, &(struct perf_regs){ .ip = 5 });
	user_expect_record(&t.user, ABI_RECORD_SAMPLE, &record);
	assert_memory_equal(record.word, ((uint64_t[]){ 5, 0, 10 }), 24);
	/* At a switch it has the task's. */
	fake_retire(&t.mock, 9);
	traced_switch(&t);
	user_expect_record(&t.user, ABI_RECORD_SAMPLE, &record);
	assert_memory_equal(record.word, ((uint64_t[]){ t.mock.regs.ip, 0, 10 }), 24);
	traced_finish(&t);
}

static void a_precise_period_is_cut_to_half_the_counters_range(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, EVERY(BIT64(50), .flags = PRECISE, .wakeup_events = 1));
	assert_int_equal(perf_event_until_overflow(t.user.event, t.task), BIT64(47) - 1);
	traced_finish(&t);
}

static void a_frequency_above_the_limit_is_told_the_range(void **state)
{
	struct perf_event *event;

	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	perf_core_limit_sampling(t.mock.core, 0x100, 0);
	assert_int_equal(user_try_open(&t.mock, EVERY(0x101, .flags = ABI_ATTR_FREQ),
				       ON_TASK(t.task), &event),
			 -EINVAL);
	assert_string_equal(t.mock.log, "perf: sample_freq must be 0x1 to 0x100");
	traced_finish(&t);
}

static void samples_are_batched_unless_one_of_them_needs_attention_at_once(void **state)
{
	const struct {
		struct abi_attr attr;
		uint32_t refresh;
		bool batched;
	} cases[] = {
		{ EVERY(100), 0, true },
		{ EVERY(100, .flags = ABI_ATTR_WATERMARK, .wakeup_events = 1), 0, true },
		{ EVERY(100), 1, false },
		{ EVERY(100, .flags = ABI_ATTR_FREQ), 0, false },
		{ EVERY(100, .wakeup_events = 1), 0, false },
		{ EVERY(100, .aux_action = ABI_AUX_PAUSE), 0, false },
		{ EVERY(100, .aux_action = ABI_AUX_RESUME), 0, false },
		{ HW_ATTR(INSTRUCTIONS, .sample_period = 100, .sample_type = ABI_SAMPLE_READ), 0,
		  false },
		{ HW_ATTR(INSTRUCTIONS, .sample_period = 100, .sample_type = ABI_SAMPLE_AUX), 0,
		  false },
	};

	(void)state;
	traced_open(&t, &mock_skylake, PT_ATTR());
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct perf_event *event =
			user_open(&t.mock, cases[i].attr, IN_GROUP(t.task, t.user.event));

		assert_int_equal(perf_event_refresh(event, cases[i].refresh), 0);
		assert_int_equal(perf_event_can_batch(event), cases[i].batched);
		perf_event_close(event);
	}
	traced_finish(&t);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(frequency_moves_the_period_halfway_unless_the_rate_collapses),
		cmocka_unit_test(frequency_of_zero_only_counts),
		cmocka_unit_test(watermark_counts_bytes_instead_of_samples),
		cmocka_unit_test(refresh_limit_holds_before_its_disable_has_run),
		cmocka_unit_test(records_without_a_time_are_taken_one_by_one_if_a_time_is_wanted),
		cmocka_unit_test(software_events_heed_the_exclusions),
		cmocka_unit_test(sample_without_a_ring_is_counted_as_lost),
		cmocka_unit_test(losses_are_pending_until_a_record_reports_them),
		cmocka_unit_test(inherit_thread_reaches_threads_and_not_children),
		cmocka_unit_test(periods_at_a_frequency_add_up_to_the_count_despite_skid),
		cmocka_unit_test(each_tick_renews_the_allowance_of_interrupts),
		cmocka_unit_test(the_default_watermark_is_half_the_ring),
		cmocka_unit_test(a_sample_has_the_interrupts_address_and_no_data_address),
		cmocka_unit_test(a_precise_period_is_cut_to_half_the_counters_range),
		cmocka_unit_test(a_frequency_above_the_limit_is_told_the_range),
		cmocka_unit_test(samples_are_batched_unless_one_of_them_needs_attention_at_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
