/* The order of the drivers' MSR accesses and barriers, and their number: each one costs time. */
#include "driver/perf/pmu.h"
#include "tb/unit/driver/user.h"

#define PMC0		 0x0c1
#define PERFEVTSEL0	 0x186
#define FIXED_CTR0	 0x309
#define GLOBAL_CTRL	 0x38f
#define PEBS_ENABLE	 0x3f1
#define A_PMC0		 0x4c1
#define OUTPUT_BASE	 0x560
#define OUTPUT_MASK_PTRS 0x561
#define RTIT_CTL	 0x570
#define RTIT_STATUS	 0x571
#define DS_AREA		 0x600

#define BARRIER	   0
#define READ(msr)  (msr)
#define WRITE(msr) (1u << 31 | (msr))

static struct traced t;
static uint32_t accesses[256];
static size_t nr_accesses;

static void note(uint32_t access)
{
	assert_true(nr_accesses < COUNT_OF(accesses));
	accesses[nr_accesses++] = access;
}

static uint64_t noted_rdmsr(struct host *host, uint32_t msr)
{
	note(READ(msr));
	return mock_ops.rdmsr(host, msr);
}

static void noted_wrmsr(struct host *host, uint32_t msr, uint64_t value)
{
	note(WRITE(msr));
	mock_ops.wrmsr(host, msr, value);
}

static void noted_barrier(struct host *host)
{
	note(BARRIER);
	mock_ops.barrier(host);
}

/* Starts the list afresh. */
static void watch(void)
{
	nr_accesses = 0;
	t.mock.ops.rdmsr = noted_rdmsr;
	t.mock.ops.wrmsr = noted_wrmsr;
	t.mock.ops.barrier = noted_barrier;
}

static size_t times(uint32_t access)
{
	size_t count = 0;

	for (size_t i = 0; i < nr_accesses; i++)
		count += accesses[i] == access;
	return count;
}

/* The place in the list of an access that must have been made once. */
static size_t place_of(uint32_t access)
{
	size_t place = 0;

	assert_int_equal(times(access), 1);
	while (accesses[place] != access)
		place++;
	return place;
}

/* An NMI must see the driver as busy from before its first access until after its last. */
static void expect_fenced(void)
{
	assert_true(nr_accesses > 2);
	assert_int_equal(accesses[0], BARRIER);
	assert_int_equal(accesses[nr_accesses - 1], BARRIER);
}

static void a_trace_starts_and_stops_between_barriers_and_writes_each_register_once(void **state)
{
	(void)state;
	traced_start(&t, &mock_skylake, 8 * KIB, 0);
	fake_pt_feed(&t.mock, 100);
	watch();
	perf_task_sched_out(t.task, true);
	expect_fenced();
	/* The last bytes are in memory before anything depends on them (MSR-18). */
	assert_int_equal(accesses[place_of(WRITE(RTIT_CTL)) + 1], BARRIER);
	assert_int_equal(times(WRITE(RTIT_STATUS)), 0);

	watch();
	perf_task_sched_in(t.task);
	expect_fenced();
	assert_int_equal(accesses[place_of(WRITE(RTIT_CTL)) - 1], BARRIER);
	assert_int_equal(times(WRITE(OUTPUT_BASE)), 1);
	assert_int_equal(times(WRITE(OUTPUT_MASK_PTRS)), 1);
	assert_int_equal(times(WRITE(RTIT_STATUS)), 1);
	traced_finish(&t);
}

static void a_pause_or_resume_writes_the_control_register_only_to_change_it(void **state)
{
	(void)state;
	for (unsigned i = 0; i < 4; i++) {
		const bool was_paused = i & 1, pauses = i & 2;
		struct perf_event *faults;

		traced_open(&t, &mock_skylake,
			    PT_ATTR(.aux_action = was_paused ? ABI_AUX_START_PAUSED : 0));
		assert_int_equal(user_map_aux(&t.user, 8 * KIB, true), 0);
		faults = user_open(&t.mock,
				   SW_ATTR(PAGE_FAULTS, .sample_period = 1,
					   .aux_action = pauses ? ABI_AUX_PAUSE : ABI_AUX_RESUME),
				   IN_GROUP(t.task, t.user.event));
		watch();
		perf_page_fault(t.mock.core, &t.mock.regs, 0, false);
		expect_fenced();
		assert_int_equal(times(WRITE(RTIT_CTL)), was_paused != pauses);
		assert_int_equal(times(WRITE(OUTPUT_MASK_PTRS)) + times(WRITE(RTIT_STATUS)), 0);
		assert_int_equal(fake_pt_tracing(&t.mock), !pauses);
		perf_event_close(faults);
		traced_finish(&t);
	}
}

static void a_switch_touches_nothing_once_the_last_counter_is_closed(void **state)
{
	(void)state;
	for (uint64_t flags = 0; flags <= PRECISE; flags += PRECISE) {
		traced_open(&t, &mock_skylake, DUMMY_ATTR());
		perf_event_close(user_open(&t.mock, EVERY(100, .flags = flags), ON_TASK(t.task)));
		watch();
		traced_switch(&t);
		assert_int_equal(nr_accesses, 0);
		traced_finish(&t);
	}
}

static void a_counter_is_programmed_once_at_a_start_and_read_once_at_a_stop(void **state)
{
	(void)state;
	for (uint64_t flags = 0; flags <= PRECISE; flags += PRECISE) {
		traced_open(&t, &mock_skylake,
			    HW_ATTR(BRANCH_MISSES, .sample_period = 100, .flags = flags));
		fake_retire(&t.mock, 100);
		watch();
		perf_task_sched_out(t.task, true);
		assert_int_equal(place_of(WRITE(GLOBAL_CTRL)), 0);
		assert_true(place_of(WRITE(PERFEVTSEL0)) < place_of(READ(PMC0)));
		assert_int_equal(times(WRITE(PEBS_ENABLE)), flags != 0);
		assert_int_equal(times(WRITE(A_PMC0)) + times(WRITE(DS_AREA)), 0);

		watch();
		perf_task_sched_in(t.task);
		assert_true(place_of(WRITE(A_PMC0)) < place_of(WRITE(PERFEVTSEL0)));
		assert_int_equal(times(WRITE(PEBS_ENABLE)), flags != 0);
		assert_int_equal(place_of(WRITE(GLOBAL_CTRL)), nr_accesses - 1);
		traced_finish(&t);
	}
}

static void a_pmi_holds_counting_once_and_serves_only_the_counter_that_overflowed(void **state)
{
	struct perf_event *bystander;

	(void)state;
	traced_open(&t, &mock_skylake, EVERY(100));
	bystander = user_open(&t.mock, EVERY(1000), ON_TASK(t.task));
	watch();
	fake_retire(&t.mock, 100);
	assert_true(place_of(READ(FIXED_CTR0)) < place_of(WRITE(FIXED_CTR0)));
	assert_int_equal(times(READ(PMC0)) + times(WRITE(A_PMC0)), 0);
	assert_int_equal(times(WRITE(GLOBAL_CTRL)), 2);
	perf_event_close(bystander);
	traced_finish(&t);
}

static void a_drain_begins_with_a_barrier_and_reloads_no_counter_that_is_in_step(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, EVERY(100, .flags = PRECISE));
	fake_retire(&t.mock, 250);
	watch();
	assert_int_equal(user_count(t.user.event), 250);
	assert_int_equal(accesses[place_of(READ(PMC0)) - 1], BARRIER);
	assert_int_equal(times(WRITE(A_PMC0)), 0);
	traced_finish(&t);
}

/* As driver/perf/pmu.h requires of any PMU. */
static void a_repeated_start_or_stop_and_a_read_of_a_stopped_counter_do_nothing(void **state)
{
	(void)state;
	for (uint64_t flags = 0; flags <= PRECISE; flags += PRECISE) {
		struct perf_event *event;
		struct perf_pmu *pmu;

		traced_open(&t, &mock_skylake, EVERY(100, .flags = flags));
		event = t.user.event;
		pmu = event->pmu;
		fake_retire(&t.mock, 30);
		pmu->ops->hold(pmu, true);
		watch();
		pmu->ops->start(event);
		assert_int_equal(nr_accesses, 0);
		pmu->ops->stop(event);
		watch();
		pmu->ops->stop(event);
		pmu->ops->read(event);
		assert_int_equal(nr_accesses, 0);
		pmu->ops->start(event);
		pmu->ops->hold(pmu, false);
		fake_retire(&t.mock, 70);
		assert_int_equal(user_count(event), 100);
		assert_int_equal(user_count_records(&t.user, ABI_RECORD_SAMPLE), 1);
		traced_finish(&t);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_trace_starts_and_stops_between_barriers_and_writes_each_register_once),
		cmocka_unit_test(a_pause_or_resume_writes_the_control_register_only_to_change_it),
		cmocka_unit_test(a_switch_touches_nothing_once_the_last_counter_is_closed),
		cmocka_unit_test(a_counter_is_programmed_once_at_a_start_and_read_once_at_a_stop),
		cmocka_unit_test(
			a_pmi_holds_counting_once_and_serves_only_the_counter_that_overflowed),
		cmocka_unit_test(
			a_drain_begins_with_a_barrier_and_reloads_no_counter_that_is_in_step),
		cmocka_unit_test(
			a_repeated_start_or_stop_and_a_read_of_a_stopped_counter_do_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
