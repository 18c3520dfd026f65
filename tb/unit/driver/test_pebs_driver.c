/* The driver's side of PEBS: batches, late records, the two destinations, and the pebs format. */
#include "driver/counters/counters.h"
#include "tb/unit/driver/user.h"

/* Words of the DS area (DS-2). */
#define DS_BASE	     4
#define DS_MAXIMUM   6
#define DS_THRESHOLD 7

#define TO_TRACE(period) EVERY(period, .flags = PRECISE | ABI_ATTR_AUX_OUTPUT)

static struct traced t;
static struct fake_counters *const pmu = &t.mock.cpus[0].counters;
static struct user_record record;

static const uint64_t *debug_store(void)
{
	return mock_phys_to_virt(pmu->ds_area);
}

/* The records that the next interrupt waits for, on a part of format 3. */
static uint64_t batch(void)
{
	uint64_t bytes = debug_store()[DS_THRESHOLD] - debug_store()[DS_BASE];

	assert_int_equal(bytes % 200, 0);
	return bytes / 200;
}

static void every_format_gives_the_address_privilege_period_and_record(void **state)
{
	static const uint64_t sizes[] = { [2] = 192, 200, 32, 32 };
	const uint64_t kernel = UINT64_C(0xffff800000000000);
	struct mock_part part = mock_skylake;

	(void)state;
	for (uint64_t format = 2; format < COUNT_OF(sizes); format++) {
		part.perf_capabilities = BIT64(13) | format << 8;
		traced_open(
			&t, &part,
			HW_ATTR(INSTRUCTIONS, .sample_period = 10, .flags = PRECISE,
				.sample_type = ABI_SAMPLE_IP | ABI_SAMPLE_PERIOD | ABI_SAMPLE_RAW));
		assert_int_equal(debug_store()[DS_THRESHOLD] - debug_store()[DS_BASE],
				 64 * sizes[format]);
		assert_int_equal(
			(debug_store()[DS_MAXIMUM] - debug_store()[DS_BASE]) % sizes[format], 0);
		fake_retire(&t.mock, 10);
		t.mock.regs = (struct perf_regs){ .ip = kernel };
		fake_retire(&t.mock, 10);
		assert_int_equal(user_count(t.user.event), 20);
		for (int user = 1; user >= 0; user--) {
			user_expect_record(&t.user, ABI_RECORD_SAMPLE, &record);
			assert_int_equal(
				record.header.misc,
				ABI_RECORD_MISC_EXACT_IP |
					(user ? ABI_RECORD_MISC_USER : ABI_RECORD_MISC_KERNEL));
			assert_int_equal(record.word[0], (user ? 0 : kernel) + 40);
			assert_int_equal(record.word[1], 10);
			assert_int_equal(record.half[4], sizes[format] + 4);
		}
		traced_finish(&t);
	}
}

static void a_period_of_one_becomes_two(void **state)
{
	(void)state;
	for (uint64_t period = 1; period <= 3; period++) {
		traced_open(&t, &mock_skylake, EVERY(period, .flags = PRECISE));
		fake_retire(&t.mock, 12);
		assert_int_equal(user_count(t.user.event), 12);
		for (uint64_t step = max_u64(period, 2), at = step; at <= 12; at += step)
			user_expect_sample_at(&t.user, at, &record);
		assert_false(user_next_record(&t.user, &record));
		traced_finish(&t);
	}
}

static void only_a_late_record_gets_an_interrupt_of_its_own_which_restores_the_period(void **state)
{
	(void)state;
	for (uint64_t before = 97; before <= 100; before++) {
		const bool late = before == 99;

		traced_open(&t, &mock_skylake, EVERY(100, .flags = PRECISE));
		fake_retire(&t.mock, before);
		traced_switch(&t);
		assert_int_equal(batch(), late ? 1 : 64);
		fake_retire(&t.mock, 350 - before);
		assert_int_equal(t.mock.pmis, late);
		assert_int_equal(batch(), 64);
		assert_int_equal(user_count(t.user.event), 350);
		user_expect_sample_at(&t.user, 100 + late, &record);
		user_expect_sample_at(&t.user, 200, &record);
		user_expect_sample_at(&t.user, 300, &record);
		traced_finish(&t);
	}
}

static void an_armed_or_throttled_counter_is_not_running_late(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, EVERY(100, .flags = PRECISE));
	perf_core_limit_sampling(t.mock.core, 1000, 1);
	fake_retire(&t.mock, 99);
	assert_int_equal(user_count(t.user.event), 99);
	assert_int_equal(batch(), 64);
	fake_retire(&t.mock, 1);
	assert_int_equal(user_count(t.user.event), 100);
	user_expect_sample_at(&t.user, 100, &record);
	user_expect_record(&t.user, ABI_RECORD_THROTTLE, &record);
	fake_retire(&t.mock, 250);
	assert_int_equal(user_count(t.user.event), 350);
	assert_int_equal(batch(), 64);
	assert_false(user_next_record(&t.user, &record));
	traced_finish(&t);
}

static void an_event_on_any_counter_that_cannot_wait_ends_batching_while_it_runs(void **state)
{
	struct perf_event *events[4];

	(void)state;
	for (size_t urgent = 0; urgent < COUNT_OF(events); urgent++) {
		traced_open(&t, &mock_skylake, DUMMY_ATTR());
		for (size_t i = 0; i < COUNT_OF(events); i++) {
			events[i] = user_open(
				&t.mock, EVERY(100, .flags = PRECISE, .wakeup_events = i == urgent),
				ON_CPU(0));
			assert_int_equal(batch(), i < urgent ? 64 : 1);
		}
		perf_event_disable(events[urgent], false);
		assert_int_equal(batch(), 64);
		assert_int_equal(pmu->pebs_enable, 0xf ^ BIT64(urgent));
		for (size_t i = 0; i < COUNT_OF(events); i++)
			perf_event_close(events[i]);
		assert_int_equal(pmu->pebs_enable, 0);
		traced_finish(&t);
	}
}

static void the_count_stays_exact_while_a_frequency_changes_the_period(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, EVERY(100000, .flags = PRECISE | ABI_ATTR_FREQ));
	fake_retire(&t.mock, 30000);
	assert_true(user_count_records(&t.user, ABI_RECORD_SAMPLE) > 2);
	assert_int_equal(user_count(t.user.event), 30000);
	traced_finish(&t);
}

static void another_counters_interrupt_leaves_the_batch_and_an_armed_flag_alone(void **state)
{
	struct perf_event *plain;

	(void)state;
	traced_open(&t, &mock_skylake, EVERY(100, .flags = PRECISE));
	plain = user_open(&t.mock, EVERY(199), ON_TASK(t.task));
	fake_retire(&t.mock, 199);
	assert_int_equal(t.mock.pmis, 1);
	assert_int_equal(mock_cpu(&t.mock)->global_status, BIT64(0));
	assert_false(user_next_record(&t.user, &record));
	perf_event_close(plain);
	traced_finish(&t);
}

static void stale_flag_in_one_window(struct mock *mock)
{
	if (mock_window_is_due(mock)) {
		mock_cpu(mock)->global_status |= BIT64(0);
		mock_nmi(mock);
	}
}

static void a_stale_overflow_in_any_window_of_a_switch_moves_no_record(void **state)
{
	uint64_t window = 0;

	(void)state;
	do {
		traced_open(&t, &mock_skylake, EVERY(100, .flags = PRECISE));
		fake_retire(&t.mock, 150);
		t.mock.windows_to_go = ++window;
		t.mock.at_window = stale_flag_in_one_window;
		traced_switch(&t);
		t.mock.at_window = NULL;
		fake_retire(&t.mock, 100);
		assert_int_equal(user_count(t.user.event), 250);
		user_expect_sample_at(&t.user, 100, &record);
		user_expect_sample_at(&t.user, 200, &record);
		traced_finish(&t);
	} while (!t.mock.windows_to_go);
	assert_true(window > 10);
}

static void format_2_runs_one_precise_event_at_a_time_beside_any_others(void **state)
{
	struct perf_event *plain, *second;

	(void)state;
	traced_open(&t, &mock_broadwell, EVERY(100, .flags = PRECISE));
	plain = user_open(&t.mock, HW_ATTR(BRANCH_INSTRUCTIONS), ON_TASK(t.task));
	second = user_open(&t.mock, EVERY(100, .flags = PRECISE), ON_TASK(t.task));
	fake_retire(&t.mock, 400);
	assert_int_equal(user_count(t.user.event), 400);
	perf_event_disable(t.user.event, false);
	fake_retire(&t.mock, 200);
	assert_int_equal(user_count(second), 200);
	assert_int_equal(user_count(plain), 600 / FAKE_BRANCH_EVERY);
	perf_event_close(plain);
	perf_event_close(second);
	traced_finish(&t);
}

static void records_go_into_the_trace_from_any_counter_with_no_debug_store(void **state)
{
	struct perf_event *others[3];

	(void)state;
	for (size_t taken = 0; taken <= COUNT_OF(others); taken++) {
		struct user sampler;

		traced_start(&t, &mock_tremont, 16 * KIB, 0);
		for (size_t i = 0; i < taken; i++)
			others[i] = user_open(&t.mock, HW_ATTR(BRANCH_MISSES), ON_CPU(0));
		sampler =
			user_open_mapped(&t.mock, TO_TRACE(100), IN_GROUP(t.task, t.user.event), 1);
		traced_switch(&t); /* the first start came before the ring */
		user_expect_record(&sampler, ABI_RECORD_AUX_OUTPUT_HW_ID, &record);
		assert_int_equal(record.word[0], taken);
		assert_int_equal(pmu->pebs_enable, BIT64(61) | BIT64(taken));
		for (uint64_t done = 1; done <= 300; done++) {
			fake_retire(&t.mock, 1);
			assert_int_equal(t.mock.records_in_trace, done / 100);
		}
		user_close(&sampler);
		assert_int_equal(pmu->pebs_enable | pmu->select[taken] | pmu->fixed_ctrl, 0);
		assert_int_equal(pmu->global_ctrl, BIT64(taken) - 1);
		assert_int_equal(pmu->ds_area, 0);
		for (size_t i = 0; i < taken; i++)
			perf_event_close(others[i]);
		traced_finish(&t);
	}
}

static void the_second_counter_of_an_aux_output_event_wraps_without_a_sample(void **state)
{
	struct user sampler;
	uint64_t skipped;

	(void)state;
	traced_start(&t, &mock_tremont, 16 * KIB, 0);
	sampler = user_open_mapped(&t.mock, TO_TRACE(100), IN_GROUP(t.task, t.user.event), 1);
	skipped = BIT64(48) - 10 - pmu->value[32];
	pmu->value[32] += skipped;
	fake_retire(&t.mock, 300);
	assert_int_equal(t.mock.pmis, 1);
	assert_int_equal(t.mock.records_in_trace, 3);
	assert_int_equal(user_count(sampler.event), skipped + 300);
	assert_int_equal(user_count_records(&sampler, ABI_RECORD_SAMPLE), 0);
	user_close(&sampler);
	traced_finish(&t);
}

static void the_pebs_format_takes_only_a_counter_that_writes_to_the_debug_store(void **state)
{
	const struct abi_attr refused[] = {
		EVERY(100),
		TO_TRACE(100),
		SW_ATTR(PAGE_FAULTS, .sample_period = 1, .flags = PRECISE),
	};
	struct perf_open_request where;
	struct perf_event *event;

	(void)state;
	traced_open(&t, &mock_tremont, PT_ATTR());
	where = IN_GROUP(t.task, t.user.event);
	where.format = "pebs";
	for (size_t i = 0; i < COUNT_OF(refused); i++) {
		assert_int_equal(user_try_open(&t.mock, refused[i], where, &event), -EINVAL);
		assert_non_null(strstr(t.mock.log, "the pebs format"));
	}
	traced_finish(&t);
}

static void the_pebs_format_holds_the_id_the_task_and_the_record_and_no_more(void **state)
{
	const struct abi_attr attr = HW_ATTR(
		INSTRUCTIONS, .sample_period = 100, .flags = PRECISE | ABI_ATTR_SAMPLE_ID_ALL,
		.sample_type = ABI_SAMPLE_TIME, .read_format = ABI_FORMAT_LOST);
	uint64_t expected[] = { 0,  USER_PID | (uint64_t)USER_PID << 32, UINT64_C(32) << 48, 400, 1,
				100 };
	uint64_t words[2];
	struct user whole;

	(void)state;
	traced_open(&t, &mock_tremont, DUMMY_ATTR());
	whole = user_open_mapped(&t.mock, attr, (struct perf_open_request){ .format = "pebs" }, 1);
	expected[0] = perf_event_id(whole.event);
	fake_retire(&t.mock, 100);
	assert_int_equal(perf_event_read(whole.event, words, sizeof(words)), sizeof(words));
	assert_int_equal(words[1], 0);
	user_expect_record(&whole, COUNTERS_RECORD_PEBS, &record);
	assert_int_equal(record.header.misc, ABI_RECORD_MISC_USER | ABI_RECORD_MISC_EXACT_IP);
	assert_int_equal(record.header.size, 8 + sizeof(expected));
	assert_memory_equal(record.word, expected, sizeof(expected));
	user_close(&whole);
	traced_finish(&t);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_format_gives_the_address_privilege_period_and_record),
		cmocka_unit_test(a_period_of_one_becomes_two),
		cmocka_unit_test(
			only_a_late_record_gets_an_interrupt_of_its_own_which_restores_the_period),
		cmocka_unit_test(an_armed_or_throttled_counter_is_not_running_late),
		cmocka_unit_test(
			an_event_on_any_counter_that_cannot_wait_ends_batching_while_it_runs),
		cmocka_unit_test(the_count_stays_exact_while_a_frequency_changes_the_period),
		cmocka_unit_test(
			another_counters_interrupt_leaves_the_batch_and_an_armed_flag_alone),
		cmocka_unit_test(a_stale_overflow_in_any_window_of_a_switch_moves_no_record),
		cmocka_unit_test(format_2_runs_one_precise_event_at_a_time_beside_any_others),
		cmocka_unit_test(records_go_into_the_trace_from_any_counter_with_no_debug_store),
		cmocka_unit_test(the_second_counter_of_an_aux_output_event_wraps_without_a_sample),
		cmocka_unit_test(
			the_pebs_format_takes_only_a_counter_that_writes_to_the_debug_store),
		cmocka_unit_test(the_pebs_format_holds_the_id_the_task_and_the_record_and_no_more),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
