/* The arithmetic of periods, pacing and throttling, on a PMU whose events the test supplies. */
#include "tb/unit/driver/stub_pmu.h"
#include "tb/unit/driver/user.h"

#define AT_HZ(hz) STUB_ATTR(.sample_period = (hz), .flags = ABI_ATTR_FREQ)
#define MS	  UINT64_C(1000000)
#define SECOND	  (1000 * MS)

static struct traced t;
static struct user_record record;
static struct perf_pmu own;
static struct perf_pmu_ops ops;
static struct perf_event *event;
static uint64_t least, most;
static unsigned stops, starts;
static bool held;

static int narrow_period(struct perf_event *new_event)
{
	new_event->period_min = least;
	new_event->period_max = most;
	return 0;
}

static void count_stop(struct perf_event *unused)
{
	(void)unused;
	assert_true(held);
	stops++;
}

static void count_start(struct perf_event *started)
{
	assert_true(held);
	assert_false(started->throttled);
	starts++;
}

static void note_hold(struct perf_pmu *pmu, bool now_held)
{
	(void)pmu;
	held = now_held;
}

static void start_within(struct abi_attr attr, uint64_t period_min, uint64_t period_max)
{
	ops = (struct perf_pmu_ops){
		.event_init = narrow_period,
		.release = stub_release,
		.add = stub_accept,
		.del = stub_ignore,
		.start = count_start,
		.stop = count_stop,
		.hold = note_hold,
	};
	own = (struct perf_pmu){ .ops = &ops, .type = STUB_TYPE };
	least = period_min;
	most = period_max;
	mock_boot(&t.mock, &mock_skylake);
	perf_core_limit_sampling(t.mock.core, UINT32_MAX, 0);
	assert_int_equal(perf_pmu_register(t.mock.core, &own), 0);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = user_open_mapped(&t.mock, attr, ON_TASK(t.task), 1);
	event = t.user.event;
}

static void start(struct abi_attr attr)
{
	start_within(attr, 1, INT64_MAX);
}

/* A frequency begins with the least period, so this leaves it at 1000 and free to fall. */
static void start_paced(uint64_t hz)
{
	start_within(AT_HZ(hz), 1000, INT64_MAX);
	event->period_min = 1;
}

static void overflow_after(uint64_t events)
{
	perf_event_count(event, events);
	perf_event_overflow(event, &t.mock.regs, 0);
}

static void expect_period(uint64_t period)
{
	assert_int_equal(event->period, period);
	assert_int_equal(event->period_left, period);
}

static void tick_and_expect_restarts(unsigned restarts)
{
	stops = starts = 0;
	perf_tick(t.mock.core, &t.mock.regs);
	assert_false(held);
	assert_int_equal(stops, ops.stop ? restarts : 0);
	assert_int_equal(starts, ops.start ? restarts : 0);
}

static void expect_lost_samples(uint64_t count)
{
	user_expect_record(&t.user, ABI_RECORD_LOST_SAMPLES, &record);
	assert_int_equal(record.word[0], count);
}

static void period_is_kept_within_what_the_pmu_allows(void **state)
{
	(void)state;
	for (uint64_t period = 1; period <= 9; period++) {
		start_within(STUB_ATTR(.sample_period = period), 3, 7);
		expect_period(min_u64(max_u64(period, 3), 7));
		traced_finish(&t);
	}
	start_within(AT_HZ(1000), 3, 7);
	expect_period(3);
	t.mock.now += MS;
	overflow_after(100);
	expect_period(7);
	t.mock.now += SECOND;
	overflow_after(7);
	expect_period(3);
	traced_finish(&t);
}

static void new_period_or_frequency_must_be_from_one_to_its_limit(void **state)
{
	(void)state;
	for (uint64_t flags = 0; flags <= ABI_ATTR_FREQ; flags += ABI_ATTR_FREQ) {
		const uint64_t limit = flags ? UINT32_MAX : INT64_MAX;

		start(STUB_ATTR(.sample_period = 5, .flags = flags));
		assert_int_equal(perf_event_set_period(event, 1), 0);
		assert_int_equal(perf_event_set_period(event, limit), 0);
		assert_int_equal(perf_event_set_period(event, limit + 1), -EINVAL);
		assert_int_equal(perf_event_set_period(event, 0), -EINVAL);
		assert_string_equal(
			t.mock.log,
			flags ? "perf: sample_freq must be 0x1 to 0xffffffff"
			      : "perf: sample_period must be 0x1 to 0x7fffffffffffffff");
		traced_finish(&t);
	}
}

static void event_that_only_counts_has_no_period_to_run_out(void **state)
{
	(void)state;
	start_within(STUB_ATTR(), 3, 7);
	overflow_after(100);
	expect_period(0);
	assert_int_equal(user_count(event), 100);
	assert_false(user_next_record(&t.user, &record));
	traced_finish(&t);
}

static void overflow_takes_one_sample_and_loses_the_other_whole_periods(void **state)
{
	(void)state;
	for (uint64_t events = 0; events <= 31; events++) {
		start(STUB_ATTR(.sample_period = 10, .sample_type = ABI_SAMPLE_PERIOD,
				.read_format = ABI_FORMAT_LOST));
		overflow_after(events);
		assert_int_equal(event->period_left, 10 - events % 10);
		if (events >= 20)
			expect_lost_samples(events / 10 - 1);
		if (events >= 10) {
			user_expect_record(&t.user, ABI_RECORD_SAMPLE, &record);
			assert_int_equal(record.word[0], 10);
		}
		assert_false(user_next_record(&t.user, &record));
		assert_int_equal(perf_event_read(event, record.word, 16), 16);
		assert_int_equal(record.word[1], events >= 20 ? events / 10 - 1 : 0);
		traced_finish(&t);
	}
}

static void sample_at_a_frequency_stands_for_all_events_since_the_last(void **state)
{
	(void)state;
	start(STUB_ATTR(.sample_period = 1000, .flags = ABI_ATTR_FREQ,
			.sample_type = ABI_SAMPLE_PERIOD));
	for (uint64_t events = 50; events <= 5000; events *= 10) {
		t.mock.now += MS;
		overflow_after(events);
		user_expect_record(&t.user, ABI_RECORD_SAMPLE, &record);
		assert_int_equal(record.word[0], events);
	}
	traced_finish(&t);
}

static void sample_without_registers_has_the_tasks_address_or_else_zero(void **state)
{
	(void)state;
	start(STUB_ATTR(.sample_period = 1, .sample_type = ABI_SAMPLE_IP));
	t.mock.regs.ip = 77;
	for (int has_hook = 0; has_hook < 2; has_hook++) {
		t.mock.ops.task_regs = has_hook ? mock_ops.task_regs : NULL;
		perf_event_count(event, 1);
		perf_event_overflow(event, NULL, 0);
		user_expect_record(&t.user, ABI_RECORD_SAMPLE, &record);
		assert_int_equal(record.word[0], has_hook ? 77 : 0);
	}
	traced_finish(&t);
}

static void only_samples_that_reach_the_ring_count_towards_a_wakeup(void **state)
{
	(void)state;
	start(STUB_ATTR(.sample_period = 1, .wakeup_events = 3));
	for (uint64_t n = 1; n <= 20; n++) {
		assert_int_equal(perf_event_pause_output(event, n % 2), 0);
		overflow_after(1);
		mock_settle(&t.mock);
		assert_int_equal(t.mock.wakeups, n / 2 / 3);
	}
	traced_finish(&t);
}

static void pacing_goes_halfway_to_the_ideal_period_or_straight_to_a_quarter_or_less(void **state)
{
	static const struct {
		uint64_t hz, events, elapsed, period;
	} cases[] = {
		{ 1000, 1000, MS, 1000 },
		{ 1000, 3000, MS, 2000 },
		{ 1000, 3000, 6 * MS, 750 },
		{ 1000, 1001, MS, 1001 },
		{ 1000, 1002, MS, 1001 },
		{ 1000, 251, MS, 626 },
		{ 1000, 250, MS, 250 },
		{ 1000, 1, MS, 1 },
		{ 1000, 0, MS, 1 },
		/* No time is shorter than a nanosecond. */
		{ 1000, 1, 1, MS / 2 + 500 },
		{ 1000, 1, 0, MS / 2 + 500 },
		{ 2 * SECOND, 30000, 10, 2000 },
		/* The most events that need no scaling, and some whose product would not fit. */
		{ 1, BIT64(33) - 1, SECOND, BIT64(32) + 500 },
		{ 1, BIT64(35), SECOND, BIT64(34) + 500 },
		{ 1, BIT64(40), 4 * SECOND, BIT64(37) + 500 },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		start_paced(cases[i].hz);
		t.mock.now += cases[i].elapsed;
		perf_event_count(event, cases[i].events);
		perf_event_interrupted(event);
		expect_period(cases[i].period);
		traced_finish(&t);
	}
}

static void tick_shortens_a_period_once_it_has_run_for_over_four_intervals(void **state)
{
	(void)state;
	start_paced(1000);
	perf_event_count(event, 401);
	perf_task_sched_out(t.task, true);
	t.mock.now += SECOND;
	perf_task_sched_in(t.task);
	t.mock.now += 4 * MS;
	tick_and_expect_restarts(0);
	t.mock.now++;
	tick_and_expect_restarts(1);
	expect_period(100);

	t.mock.now += 4 * MS;
	tick_and_expect_restarts(0);
	t.mock.now++;
	tick_and_expect_restarts(1);
	expect_period(1);
	/* It can get no shorter. */
	t.mock.now += SECOND;
	tick_and_expect_restarts(0);
	traced_finish(&t);
}

static void *refuse_area(struct perf_event *unused, const struct perf_aux_area *area)
{
	(void)unused;
	(void)area;
	return NULL;
}

static void tick_paces_no_fixed_period_no_event_that_is_off_and_no_trace(void **state)
{
	enum {
		FIXED,
		OFF,
		TRACE,
		KINDS
	};

	(void)state;
	for (int kind = 0; kind < KINDS; kind++) {
		if (kind == FIXED)
			start(STUB_ATTR(.sample_period = 1000));
		else
			start_paced(1000);
		t.mock.now += SECOND;
		if (kind == OFF)
			perf_event_disable(event, false);
		if (kind == TRACE)
			ops.setup_aux = refuse_area;
		tick_and_expect_restarts(0);
		expect_period(1000);
		traced_finish(&t);
	}
}

static void expect_throttling(uint32_t type)
{
	const uint64_t body[] = { t.mock.now, perf_event_id(event), perf_event_id(event) };

	user_expect_record(&t.user, type, &record);
	assert_memory_equal(record.word, body, sizeof(body));
	assert_int_equal(event->throttled, type == ABI_RECORD_THROTTLE);
	assert_false(user_next_record(&t.user, &record));
}

static void throttling_lasts_from_the_limit_to_the_tick_with_or_without_stop_and_start(void **state)
{
	(void)state;
	for (uint32_t limit = 1; limit <= 4; limit++) {
		start(STUB_ATTR(.sample_period = 10));
		ops.stop = limit & 1 ? count_stop : NULL;
		ops.start = limit & 2 ? count_start : NULL;
		perf_core_limit_sampling(t.mock.core, 1, limit);
		for (uint64_t lost = 0; lost < 3; lost++) {
			for (uint32_t n = 0; n < limit; n++) {
				overflow_after(10);
				user_expect_record(&t.user, ABI_RECORD_SAMPLE, &record);
			}
			expect_throttling(ABI_RECORD_THROTTLE);
			overflow_after(10 * lost);
			perf_event_interrupted(event);
			t.mock.now += MS;
			tick_and_expect_restarts(1);
			if (lost)
				expect_lost_samples(lost);
			expect_throttling(ABI_RECORD_UNTHROTTLE);
			expect_period(10);
		}
		traced_finish(&t);
	}
}

static void tick_unthrottles_and_paces_each_only_when_that_is_due(void **state)
{
	(void)state;
	for (unsigned bits = 1; bits < 4; bits++) {
		const bool throttled = bits & 1, overdue = bits & 2;

		start_paced(1000);
		perf_core_limit_sampling(t.mock.core, 1000, throttled);
		t.mock.now += MS;
		overflow_after(1000);
		t.mock.now += overdue ? 5 * MS : MS;
		tick_and_expect_restarts(1);
		assert_int_equal(user_count_records(&t.user, ABI_RECORD_UNTHROTTLE), throttled);
		expect_period(overdue ? 1 : 1000);
		traced_finish(&t);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(period_is_kept_within_what_the_pmu_allows),
		cmocka_unit_test(new_period_or_frequency_must_be_from_one_to_its_limit),
		cmocka_unit_test(event_that_only_counts_has_no_period_to_run_out),
		cmocka_unit_test(overflow_takes_one_sample_and_loses_the_other_whole_periods),
		cmocka_unit_test(sample_at_a_frequency_stands_for_all_events_since_the_last),
		cmocka_unit_test(sample_without_registers_has_the_tasks_address_or_else_zero),
		cmocka_unit_test(only_samples_that_reach_the_ring_count_towards_a_wakeup),
		cmocka_unit_test(
			pacing_goes_halfway_to_the_ideal_period_or_straight_to_a_quarter_or_less),
		cmocka_unit_test(tick_shortens_a_period_once_it_has_run_for_over_four_intervals),
		cmocka_unit_test(tick_paces_no_fixed_period_no_event_that_is_off_and_no_trace),
		cmocka_unit_test(
			throttling_lasts_from_the_limit_to_the_tick_with_or_without_stop_and_start),
		cmocka_unit_test(tick_unthrottles_and_paces_each_only_when_that_is_due),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
