/* The software clocks, and the timer that samples them between ticks. */
#include "tb/unit/driver/user.h"

/* The shortest interval that the core asks of the timer, in nanoseconds. */
#define SHORTEST UINT64_C(10000)

static struct traced t;
static struct user_record record;

/* Lets time pass up to the timer, which must be due after @interval. */
static void fire_after(uint64_t interval)
{
	assert_int_equal(mock_cpu(&t.mock)->timer, t.mock.now + interval);
	t.mock.now += interval;
	mock_cpu(&t.mock)->timer = 0;
	perf_timer(t.mock.core, &t.mock.regs);
}

static void each_clock_samples_at_its_period_or_its_frequency(void **state)
{
	const struct abi_attr attrs[] = {
		SW_ATTR(CPU_CLOCK, .sample_period = 25000),
		SW_ATTR(TASK_CLOCK, .sample_period = 25000),
		SW_ATTR(CPU_CLOCK, .sample_period = 40000, .flags = ABI_ATTR_FREQ | ABI_ATTR_COMM),
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(attrs); i++) {
		struct abi_attr attr = attrs[i];

		attr.sample_type =
			ABI_SAMPLE_IP | ABI_SAMPLE_TIME | ABI_SAMPLE_ADDR | ABI_SAMPLE_PERIOD;
		traced_open(&t, &mock_skylake, attr);
		for (uint64_t n = 1; n <= 3; n++) {
			t.mock.regs.ip = n;
			fire_after(25000);
			user_expect_record(&t.user, ABI_RECORD_SAMPLE, &record);
			assert_memory_equal(record.word, ((uint64_t[]){ n, 25000 * n, 0, 25000 }),
					    32);
		}
		perf_task_rename(t.task, "a");
		assert_int_equal(user_count_records(&t.user, ABI_RECORD_COMM), i == 2);
		traced_finish(&t);
	}
}

static void a_clock_that_only_counts_and_any_other_event_need_no_timer(void **state)
{
	const struct abi_attr attrs[] = {
		SW_ATTR(CPU_CLOCK, .flags = ABI_ATTR_FREQ),
		SW_ATTR(PAGE_FAULTS, .sample_period = 25000),
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(attrs); i++) {
		traced_open(&t, &mock_skylake, attrs[i]);
		t.mock.now = 100000;
		perf_timer(t.mock.core, &t.mock.regs);
		assert_int_equal(mock_cpu(&t.mock)->timer, 0);
		assert_int_equal(user_count(t.user.event), i ? 0 : 100000);
		assert_false(user_next_record(&t.user, &record));
		traced_finish(&t);
	}
}

static void faults_at_a_frequency_begin_with_a_period_of_one(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake,
		    SW_ATTR(PAGE_FAULTS, .sample_period = 1000, .flags = ABI_ATTR_FREQ,
			    .sample_type = ABI_SAMPLE_IP | ABI_SAMPLE_ADDR));
	/* Faults far rarer than the frequency are each sampled. */
	for (uint64_t n = 1; n <= 3; n++) {
		t.mock.now += 1000000000;
		perf_page_fault(t.mock.core, &(struct perf_regs){ .ip = 7 }, n, false);
		user_expect_record(&t.user, ABI_RECORD_SAMPLE, &record);
		assert_memory_equal(record.word, ((uint64_t[]){ 7, n }), 16);
	}
	traced_finish(&t);
}

static void a_switch_is_sampled_where_the_task_entered_the_kernel(void **state)
{
	(void)state;
	for (uint64_t kind = ABI_COUNT_SW_CONTEXT_SWITCHES; kind <= ABI_COUNT_SW_CPU_MIGRATIONS;
	     kind++) {
		traced_open(&t, &mock_skylake,
			    (struct abi_attr){ .type = ABI_TYPE_SOFTWARE,
					       .config = kind,
					       .sample_period = 1,
					       .sample_type = ABI_SAMPLE_IP | ABI_SAMPLE_ADDR });
		t.mock.regs.ip = 9;
		perf_task_sched_out(t.task, false);
		t.mock.cpu = 1;
		perf_task_sched_in(t.task);
		user_expect_record(&t.user, ABI_RECORD_SAMPLE, &record);
		assert_memory_equal(record.word, ((uint64_t[]){ 9, 0 }), 16);
		traced_finish(&t);
	}
}

static void a_short_period_is_sampled_at_the_shortest_interval_and_the_rest_lost(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake,
		    SW_ATTR(CPU_CLOCK, .sample_period = SHORTEST / 4,
			    .sample_type = ABI_SAMPLE_PERIOD));
	for (int round = 0; round < 2; round++) {
		fire_after(SHORTEST);
		user_expect_record(&t.user, ABI_RECORD_LOST_SAMPLES, &record);
		assert_int_equal(record.word[0], 3);
		user_expect_record(&t.user, ABI_RECORD_SAMPLE, &record);
		assert_int_equal(record.word[0], SHORTEST / 4);
	}
	traced_finish(&t);
}

static void a_period_goes_on_after_a_switch(void **state)
{
	static const uint64_t runs[] = { 1,	   SHORTEST - 2, SHORTEST - 1,
					 SHORTEST, SHORTEST + 1, 2 * SHORTEST - 1 };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(runs); i++) {
		uint64_t ran = runs[i];

		traced_open(&t, &mock_skylake, SW_ATTR(TASK_CLOCK, .sample_period = SHORTEST));
		t.mock.now += ran;
		perf_task_sched_out(t.task, true);
		t.mock.now += 50000;
		mock_cpu(&t.mock)->timer = 0;
		perf_task_sched_in(t.task);
		fire_after(SHORTEST - min_u64(ran, SHORTEST));
		assert_int_equal(user_count_records(&t.user, ABI_RECORD_SAMPLE), 1);
		traced_finish(&t);
	}
}

static void periods_that_end_at_an_excluded_level_are_passed_over(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake,
		    SW_ATTR(CPU_CLOCK, .sample_period = 20000, .flags = ABI_ATTR_EXCLUDE_USER));
	t.mock.now = 65000;
	mock_cpu(&t.mock)->timer = 0;
	perf_timer(t.mock.core, &t.mock.regs);
	assert_false(user_next_record(&t.user, &record));
	t.mock.regs.user = false;
	fire_after(15000);
	user_expect_record(&t.user, ABI_RECORD_SAMPLE, &record);
	traced_finish(&t);
}

static void a_throttled_clock_has_no_timer_until_the_tick(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, SW_ATTR(CPU_CLOCK, .sample_period = 20000));
	perf_core_limit_sampling(t.mock.core, 1000, 2);
	fire_after(20000);
	fire_after(20000);
	assert_int_equal(mock_cpu(&t.mock)->timer, 0);
	t.mock.now += 5000;
	perf_tick(t.mock.core, &t.mock.regs);
	fire_after(15000);
	assert_int_equal(user_count_records(&t.user, ABI_RECORD_SAMPLE), 3);
	traced_finish(&t);
}

static void a_frequency_beyond_a_gigahertz_gives_a_period_of_one(void **state)
{
	(void)state;
	user_boot_core(&t.mock);
	perf_core_limit_sampling(t.mock.core, UINT32_MAX, 0);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = user_open_mapped(&t.mock,
				  SW_ATTR(CPU_CLOCK, .sample_period = UINT32_MAX,
					  .flags = ABI_ATTR_FREQ, .sample_type = ABI_SAMPLE_PERIOD),
				  ON_TASK(t.task), 1);
	fire_after(SHORTEST);
	user_expect_record(&t.user, ABI_RECORD_LOST_SAMPLES, &record);
	user_expect_record(&t.user, ABI_RECORD_SAMPLE, &record);
	assert_int_equal(record.word[0], 1);
	traced_finish(&t);
}

static void a_software_event_that_is_not_on_sees_nothing(void **state)
{
	(void)state;
	for (uint64_t kind = 0; kind <= ABI_COUNT_SW_PAGE_FAULTS_MAJ; kind++) {
		traced_open(&t, &mock_skylake,
			    (struct abi_attr){ .type = ABI_TYPE_SOFTWARE,
					       .config = kind,
					       .sample_period = 1,
					       .flags = ABI_ATTR_DISABLED });
		t.mock.now += 50000;
		perf_timer(t.mock.core, &t.mock.regs);
		perf_page_fault(t.mock.core, &t.mock.regs, 0, kind % 2 == 0);
		traced_switch(&t);
		assert_int_equal(user_count(t.user.event), 0);
		assert_int_equal(mock_cpu(&t.mock)->timer, 0);
		traced_finish(&t);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_clock_samples_at_its_period_or_its_frequency),
		cmocka_unit_test(a_clock_that_only_counts_and_any_other_event_need_no_timer),
		cmocka_unit_test(faults_at_a_frequency_begin_with_a_period_of_one),
		cmocka_unit_test(a_switch_is_sampled_where_the_task_entered_the_kernel),
		cmocka_unit_test(
			a_short_period_is_sampled_at_the_shortest_interval_and_the_rest_lost),
		cmocka_unit_test(a_period_goes_on_after_a_switch),
		cmocka_unit_test(periods_that_end_at_an_excluded_level_are_passed_over),
		cmocka_unit_test(a_throttled_clock_has_no_timer_until_the_tick),
		cmocka_unit_test(a_frequency_beyond_a_gigahertz_gives_a_period_of_one),
		cmocka_unit_test(a_software_event_that_is_not_on_sees_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
