/* The trace driver with PMIs at the worst moments, and with each option that the manual allows. */
#include "tb/unit/driver/user.h"

#define SEEDS 600
#define STEPS 60

static struct traced t;
static struct random dice;

/* What the records have said so far. */
static uint64_t recorded;
static bool truncated;

static void read_records(void)
{
	static struct user_record record;

	while (user_next_record(&t.user, &record)) {
		if (record.header.type != ABI_RECORD_AUX)
			continue;
		assert_int_equal(record.word[0], recorded);
		recorded += record.word[1];
		truncated = record.word[2] & ABI_AUX_FLAG_TRUNCATED;
	}
	assert_int_equal(recorded, t.user.control->aux_head);
}

/* Tracing is on, or else the reader has been woken and told of the gap. */
static void expect_no_silent_stall(uint64_t wakeups_at_enable)
{
	void (*at_window)(struct mock *mock) = t.mock.at_window;

	t.mock.at_window = NULL;
	mock_settle(&t.mock);
	t.mock.at_window = at_window;
	read_records();
	if (!fake_pt_tracing(&t.mock)) {
		assert_true(truncated);
		assert_true(t.mock.wakeups > wakeups_at_enable);
	}
}

static void finish(void)
{
	perf_event_disable(t.user.event, false);
	mock_settle(&t.mock);
	assert_false(mock_cpu(&t.mock)->pt.ctl & 1);
	read_records();
	user_drain(&t.user, UINT64_MAX);
	assert_int_equal(t.user.delivered, t.mock.written);
	traced_finish(&t);
	recorded = 0;
	truncated = false;
}

static void stale_pmi_in_one_window(struct mock *mock)
{
	if (mock_window_is_due(mock)) {
		mock_cpu(mock)->global_status |= BIT64(55);
		mock_nmi(mock);
	}
}

static void ring_fills_in_one_window(struct mock *mock)
{
	if (mock_window_is_due(mock))
		fake_pt_feed(mock, 9000);
}

static void interrupt_every_window(void (*at_window)(struct mock *mock))
{
	uint64_t window = 0;
	bool injected;

	do {
		traced_start(&t, &mock_skylake, 8 * KIB, 0);
		fake_pt_feed(&t.mock, 100);
		t.mock.windows_to_go = ++window;
		t.mock.at_window = at_window;

		perf_task_sched_out(t.task, false);
		assert_false(mock_cpu(&t.mock)->pt.ctl & 1);
		perf_task_sched_in(t.task);
		fake_pt_feed(&t.mock, 4000);

		injected = !t.mock.windows_to_go;
		t.mock.at_window = NULL;
		expect_no_silent_stall(0);
		finish();
	} while (injected);
	assert_true(window > 40);
}

static void stale_pmi_is_harmless_in_any_window_of_stop_and_start(void **state)
{
	(void)state;
	interrupt_every_window(stale_pmi_in_one_window);
}

static void stop_is_noticed_in_any_window_of_stop_start_and_the_pmi(void **state)
{
	(void)state;
	interrupt_every_window(ring_fills_in_one_window);
}

/* As when the kernel is traced too: bytes keep coming while the driver runs. */
static void trickle(struct mock *mock)
{
	if (fake_pt_tracing(mock))
		fake_pt_feed(mock, random_below(&dice, 20));
}

static void start_at_random(void)
{
	uint64_t size = PAGE_BYTES << random_below(&dice, 5);
	uint32_t watermark = (uint32_t)random_below(&dice, size);

	traced_open(&t, random_below(&dice, 3) ? &mock_skylake : &mock_broadwell,
		    PT_ATTR(.aux_watermark = watermark));
	t.mock.quirks.stop_one_short = random_below(&dice, 2);
	t.mock.quirks.rest_on_end = random_below(&dice, 2);
	t.mock.quirks.flush_pads = (unsigned)random_below(&dice, 16);
	t.mock.quirks.early_margin = 1 + (unsigned)random_below(&dice, 512);
	t.mock.max_chunk_order = (unsigned)random_below(&dice, 4);
	t.mock.fail_countdown = 3 + (long)random_below(&dice, 2);
	if (user_map_aux(&t.user, size, true))
		assert_int_equal(user_map_aux(&t.user, size, true), 0);
	t.mock.at_window = random_below(&dice, 2) ? trickle : NULL;
}

/* Often just around a page boundary, where the corner cases are. */
static uint64_t random_amount(uint64_t position)
{
	if (random_below(&dice, 2))
		return random_below(&dice, 10000);
	return PAGE_BYTES - position % PAGE_BYTES + PAGE_BYTES - random_below(&dice, 18);
}

static void every_byte_arrives_and_every_gap_is_flagged_under_any_variation(void **state)
{
	uint64_t dropped = 0;

	(void)state;
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		uint64_t wakeups_at_enable = 0;

		dice = random_stream(seed, "races", 0);
		start_at_random();
		for (int step = 0; step < STEPS; step++) {
			t.mock.skid = random_below(&dice, BIT64(random_below(&dice, 14)));
			switch (random_below(&dice, 7)) {
			case 0:
				traced_switch(&t);
				break;
			case 1:
				user_drain(&t.user, random_amount(t.user.control->aux_tail));
				break;
			case 2:
				user_drain(&t.user, UINT64_MAX);
				wakeups_at_enable = t.mock.wakeups;
				perf_event_enable(t.user.event, false);
				break;
			case 3:
				expect_no_silent_stall(wakeups_at_enable);
				break;
			case 4:
				mock_run_deferred(&t.mock);
				break;
			default:
				fake_pt_feed(&t.mock, random_amount(mock_cpu(&t.mock)->pt.offset));
			}
		}
		dropped += t.mock.dropped;
		finish();
	}
	assert_true(dropped > 0);
}

static uint64_t second_pmi_after;

static void two_stale_pmis(struct mock *mock)
{
	bool due = mock->windows_to_go == 1;

	if (mock_cpu(mock)->in_nmi)
		return;
	stale_pmi_in_one_window(mock);
	if (due) {
		mock->windows_to_go = second_pmi_after;
		second_pmi_after = 0;
	}
}

/* The first arrives as the start begins, so its work is put off until the end. */
static void second_pmi_is_harmless_in_any_window_of_the_work_that_the_first_left(void **state)
{
	uint64_t window = 0;

	(void)state;
	do {
		traced_start(&t, &mock_skylake, 8 * KIB, 0);
		fake_pt_feed(&t.mock, 100);
		perf_task_sched_out(t.task, false);
		t.mock.windows_to_go = 2;
		second_pmi_after = ++window;
		t.mock.at_window = two_stale_pmis;
		perf_task_sched_in(t.task);
		t.mock.at_window = NULL;
		assert_true(fake_pt_tracing(&t.mock));
		fake_pt_feed(&t.mock, 100);
		finish();
	} while (!t.mock.windows_to_go);
	assert_true(window > 25);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stale_pmi_is_harmless_in_any_window_of_stop_and_start),
		cmocka_unit_test(stop_is_noticed_in_any_window_of_stop_start_and_the_pmi),
		cmocka_unit_test(every_byte_arrives_and_every_gap_is_flagged_under_any_variation),
		cmocka_unit_test(
			second_pmi_is_harmless_in_any_window_of_the_work_that_the_first_left),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
