/* Snapshot rings: what they keep, and what a sample copies when the trace is not at hand. */
#include "driver/perf/pmu.h"
#include "tb/unit/driver/user.h"

#define EACH_FAULT(...) SW_ATTR(PAGE_FAULTS, .sample_period = 1, __VA_ARGS__)

static struct traced t;

static void start_snapshot(const struct mock_part *part, uint64_t size, uint32_t action)
{
	traced_open(&t, part, PT_ATTR(.aux_action = action));
	assert_int_equal(user_map_aux(&t.user, size, false), 0);
}

static void expect_newest_bytes(uint64_t size)
{
	for (uint64_t n = t.mock.written - size; n < t.mock.written; n++)
		assert_int_equal(user_aux_byte(&t.user, n), fake_pt_byte(n));
}

static void a_stop_near_the_end_of_a_single_entry_snapshot_keeps_the_oldest_bytes(void **state)
{
	(void)state;
	start_snapshot(&mock_broadwell, 4 * KIB, 0);
	fake_pt_feed(&t.mock, 8 * KIB - 100);
	traced_switch(&t);
	expect_newest_bytes(4 * KIB);
	traced_finish(&t);
}

static void a_multi_entry_snapshot_can_be_scattered(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, PT_ATTR());
	t.mock.max_chunk_order = 0;
	assert_int_equal(user_map_aux(&t.user, 8 * KIB, false), 0);
	fake_pt_feed(&t.mock, 13 * KIB);
	traced_switch(&t);
	traced_expect_aux(&t, 5 * KIB, 8 * KIB, ABI_AUX_FLAG_OVERWRITE);
	expect_newest_bytes(8 * KIB);
	traced_finish(&t);
}

/* Its ring is dirty, so that padding differs from bytes that were never written. */
static struct user open_sampler(struct abi_attr attr)
{
	struct user sampler;

	attr.sample_type = ABI_SAMPLE_AUX;
	attr.aux_sample_size = 8;
	sampler = user_open_mapped(&t.mock, attr, IN_GROUP(t.task, t.user.event), 1);
	memset(sampler.data.pages[1], 0xff, PAGE_BYTES);
	return sampler;
}

static uint64_t sampled_trace(struct user *sampler)
{
	static struct user_record record;

	user_expect_record(sampler, ABI_RECORD_SAMPLE, &record);
	assert_int_equal(record.word[0], 8);
	return record.word[1];
}

static uint64_t newest_trace(void)
{
	uint64_t word = 0;

	for (uint64_t age = 1; age <= 8; age++)
		word = word << 8 | fake_pt_byte(t.mock.written - age);
	return word;
}

static void fault(void)
{
	perf_page_fault(t.mock.core, &t.mock.regs, 0, false);
}

static void nothing_is_copied_if_the_position_is_lost_or_the_transaction_has_ended(void **state)
{
	struct user sampler;

	(void)state;
	start_snapshot(&mock_skylake, 8 * KIB, 0);
	sampler = open_sampler(EACH_FAULT());
	memset(t.user.aux.pages[1], 0xff, PAGE_BYTES);
	fake_pt_feed(&t.mock, 100);
	mock_cpu(&t.mock)->pt.index = 5;
	fault();
	assert_int_equal(sampled_trace(&sampler), 0);

	/* This truncates, and the event stays active until deferred work runs. */
	mock_raise(&t.mock, BIT64(55));
	mock_nmi(&t.mock);
	assert_false(t.user.event->pmu->ops->snapshot_aux(t.user.event, NULL, 8));
	assert_false(fake_pt_tracing(&t.mock));
	user_close(&sampler);
	traced_finish(&t);
}

static void a_sample_restarts_no_trace_that_was_paused_stopped_or_in_error(void **state)
{
	static const uint64_t statuses[] = { 0, 0x10, 0x20 };

	(void)state;
	for (size_t i = 0; i < 2 * COUNT_OF(statuses); i++) {
		struct user sampler;

		start_snapshot(&mock_skylake, 8 * KIB, i % 2 ? ABI_AUX_START_PAUSED : 0);
		sampler = open_sampler(EACH_FAULT());
		mock_cpu(&t.mock)->pt.status |= statuses[i / 2];
		fault();
		assert_int_equal(mock_cpu(&t.mock)->pt.ctl & 1, i == 0);
		user_close(&sampler);
		traced_finish(&t);
	}
}

static void a_sample_inside_a_pause_holds_the_newest_trace_or_zeros(void **state)
{
	uint64_t window = 0, padded = 0;

	(void)state;
	do {
		struct perf_event *pause;
		struct user sampler;
		uint64_t trace;

		start_snapshot(&mock_skylake, 8 * KIB, 0);
		pause = user_open(&t.mock, EACH_FAULT(.aux_action = ABI_AUX_PAUSE),
				  IN_GROUP(t.task, t.user.event));
		sampler = open_sampler(EVERY(100));
		t.mock.skid = 1000;
		fake_retire(&t.mock, 100);
		t.mock.windows_to_go = ++window;
		t.mock.at_window = mock_nmi_when_due;
		fault();
		t.mock.at_window = NULL;
		mock_settle(&t.mock);
		trace = sampled_trace(&sampler);
		if (trace)
			assert_int_equal(trace, newest_trace());
		padded += !trace;
		perf_event_close(pause);
		user_close(&sampler);
		traced_finish(&t);
	} while (!t.mock.windows_to_go);
	assert_in_range(padded, 1, window - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_stop_near_the_end_of_a_single_entry_snapshot_keeps_the_oldest_bytes),
		cmocka_unit_test(a_multi_entry_snapshot_can_be_scattered),
		cmocka_unit_test(
			nothing_is_copied_if_the_position_is_lost_or_the_transaction_has_ended),
		cmocka_unit_test(a_sample_restarts_no_trace_that_was_paused_stopped_or_in_error),
		cmocka_unit_test(a_sample_inside_a_pause_holds_the_newest_trace_or_zeros),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
