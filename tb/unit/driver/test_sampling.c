/* Samples by period and by frequency, ordinary and precise, and what they do to a trace. */
#include "driver/counters/counters.h"
#include "tb/unit/driver/example_format.h"
#include "tb/unit/driver/user.h"

#define SAMPLE ABI_RECORD_SAMPLE

static const struct mock_part *const parts[] = { &mock_broadwell, &mock_skylake, &mock_tremont,
						 &mock_alderlake };

static struct traced t;
static struct user_record record;

static void open_sampler(const struct mock_part *part, struct abi_attr attr)
{
	mock_boot(&t.mock, part);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = user_open_mapped(&t.mock, attr, ON_TASK(t.task), 64);
}

static void ordinary_samples_are_late_by_the_skid(void **state)
{
	(void)state;
	open_sampler(&mock_skylake, EVERY(100));
	t.mock.skid = 7;
	fake_retire(&t.mock, 1050);
	for (uint64_t n = 1; n <= 10; n++) {
		user_expect_sample_at(&t.user, 100 * n + 7, &record);
		assert_int_equal(record.header.misc, ABI_RECORD_MISC_USER);
	}
	assert_int_equal(user_count(t.user.event), 1050);
	traced_finish(&t);
}

static void precise_samples_are_exact_and_share_interrupts(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		open_sampler(parts[i], EVERY(100, .flags = PRECISE));
		t.mock.skid = 7;
		fake_retire(&t.mock, 20050);
		assert_int_equal(user_count(t.user.event), 20050);
		for (uint64_t n = 1; n <= 200; n++) {
			user_expect_sample_at(&t.user, 100 * n, &record);
			assert_true(record.header.misc & ABI_RECORD_MISC_EXACT_IP);
		}
		assert_int_equal(t.mock.pmis, 200 / 64);
		traced_finish(&t);
	}
}

static void precise_samples_carry_their_own_time_and_task(void **state)
{
	const struct abi_attr attr = HW_ATTR(INSTRUCTIONS, .sample_period = 100, .flags = PRECISE,
					     .sample_type = ABI_SAMPLE_TID | ABI_SAMPLE_TIME);
	struct user wide;

	(void)state;
	traced_open(&t, &mock_alderlake, DUMMY_ATTR());
	wide = user_open_mapped(&t.mock, attr, ON_CPU(0), 1);
	fake_retire(&t.mock, 150);
	perf_task_sched_out(t.task, false);
	fake_retire(&t.mock, 100);
	perf_task_sched_in(t.task);

	/* The mock's clock is its TSC plus 1000. */
	for (uint64_t n = 1; n <= 2; n++) {
		user_expect_record(&wide, SAMPLE, &record);
		assert_int_equal(record.half[0], n == 1 ? USER_PID : 0);
		assert_int_equal(record.word[1], 1000 + 100 * n);
	}
	user_close(&wide);
	traced_finish(&t);
}

static void overflow_pending_at_a_switch_gives_exactly_one_sample(void **state)
{
	(void)state;
	for (uint64_t skid = 1; skid < 80; skid++) {
		open_sampler(&mock_skylake, EVERY(100));
		t.mock.skid = skid;
		fake_retire(&t.mock, 100);
		traced_switch(&t);
		mock_settle(&t.mock);
		user_expect_sample_at(&t.user, 100, &record);
		assert_false(user_next_record(&t.user, &record));
		fake_retire(&t.mock, 190);
		user_expect_sample_at(&t.user, 200 + skid, &record);
		traced_finish(&t);
	}
}

static void one_interrupt_serves_a_counter_pebs_and_topa(void **state)
{
	struct user plain, precise;

	(void)state;
	traced_start(&t, &mock_skylake, 16 * KIB, 4 * KIB);
	plain = user_open_mapped(&t.mock, EVERY(4096), ON_TASK(t.task), 1);
	precise = user_open_mapped(&t.mock, EVERY(4096, .flags = PRECISE, .wakeup_events = 1),
				   ON_TASK(t.task), 1);
	fake_retire(&t.mock, 4096);
	assert_int_equal(t.mock.pmis, 1);
	user_expect_sample_at(&plain, 4096, &record);
	user_expect_sample_at(&precise, 4096, &record);
	traced_expect_aux(&t, 0, 4096, 0);
	user_close(&plain);
	user_close(&precise);
	traced_finish(&t);
}

static void throttled_event_keeps_counting_and_owns_up_to_its_losses(void **state)
{
	(void)state;
	for (uint64_t flags = 0; flags <= PRECISE; flags += PRECISE) {
		open_sampler(&mock_skylake, EVERY(10, .flags = flags, .wakeup_events = 1));
		perf_core_limit_sampling(t.mock.core, 1000, 3);
		fake_retire(&t.mock, 105);
		perf_tick(t.mock.core, &t.mock.regs);
		fake_retire(&t.mock, 10);

		for (uint64_t n = 1; n <= 3; n++)
			user_expect_sample_at(&t.user, 10 * n, &record);
		user_expect_record(&t.user, ABI_RECORD_THROTTLE, &record);
		user_expect_record(&t.user, ABI_RECORD_LOST_SAMPLES, &record);
		assert_int_equal(record.word[0], 7);
		user_expect_record(&t.user, ABI_RECORD_UNTHROTTLE, &record);
		user_expect_sample_at(&t.user, 110, &record);
		assert_int_equal(user_count(t.user.event), 115);
		traced_finish(&t);
	}
}

static uint64_t samples_in_ticks(unsigned ticks)
{
	while (ticks--) {
		fake_retire(&t.mock, 10000);
		perf_tick(t.mock.core, &t.mock.regs);
	}
	return user_count_records(&t.user, SAMPLE);
}

static void frequency_is_met_and_follows_a_change(void **state)
{
	const struct abi_attr attrs[] = {
		EVERY(100000, .flags = ABI_ATTR_FREQ),
		EVERY(100000, .flags = ABI_ATTR_FREQ | PRECISE),
		HW_ATTR(BRANCH_MISSES, .sample_period = 100000, .flags = ABI_ATTR_FREQ),
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(attrs); i++) {
		open_sampler(&mock_skylake, attrs[i]);
		t.mock.skid = 20;
		samples_in_ticks(10);
		assert_in_range(samples_in_ticks(50), 49, 51);
		assert_int_equal(perf_event_set_period(t.user.event, 100001), -EINVAL);
		assert_int_equal(perf_event_set_period(t.user.event, 50000), 0);
		samples_in_ticks(20);
		assert_in_range(samples_in_ticks(50), 24, 26);
		traced_finish(&t);
	}
}

static void frequency_recovers_when_events_become_rare(void **state)
{
	(void)state;
	open_sampler(&mock_skylake, EVERY(100000, .flags = ABI_ATTR_FREQ));
	samples_in_ticks(10);
	for (int tick = 0; tick < 70; tick++) {
		if (tick == 20)
			user_count_records(&t.user, SAMPLE);
		for (int i = 0; i < 10; i++) {
			t.mock.now += 999;
			fake_retire(&t.mock, 1);
		}
		perf_tick(t.mock.core, &t.mock.regs);
	}
	assert_in_range(user_count_records(&t.user, SAMPLE), 45, 55);
	traced_finish(&t);
}

static void refresh_allows_so_many_samples_then_disables(void **state)
{
	(void)state;
	open_sampler(&mock_skylake, EVERY(100, .flags = ABI_ATTR_DISABLED));
	for (uint32_t allowed = 1; allowed <= 3; allowed++) {
		assert_int_equal(perf_event_refresh(t.user.event, allowed), 0);
		for (int i = 0; i < 10; i++) {
			fake_retire(&t.mock, 100);
			mock_settle(&t.mock);
		}
		assert_int_equal(perf_event_poll(t.user.event), 0);
		assert_int_equal(user_count_records(&t.user, SAMPLE), allowed);
	}
	assert_int_equal(user_count(t.user.event), 600);
	traced_finish(&t);
}

static void new_period_reaches_a_child_and_wakeups_count_samples(void **state)
{
	struct perf_task *child;

	(void)state;
	mock_boot(&t.mock, &mock_skylake);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = user_open_mapped(
		&t.mock,
		EVERY(1000, .flags = ABI_ATTR_INHERIT | ABI_ATTR_INHERIT_STAT, .wakeup_events = 2),
		ON_TASK_CPU(t.task, 0), 1);
	child = user_task_fork(&t.mock, t.task, 2);
	assert_int_equal(perf_event_refresh(t.user.event, 1), -EINVAL);
	assert_int_equal(perf_event_set_period(t.user.event, 0), -EINVAL);
	assert_int_equal(perf_event_set_period(t.user.event, 10), 0);
	for (uint64_t n = 1; n <= 5; n++) {
		fake_retire(&t.mock, 10);
		mock_settle(&t.mock);
		user_expect_sample_at(&t.user, 10 * n, &record);
		assert_int_equal(t.mock.wakeups, n / 2);
	}
	perf_task_exit(child);
	user_expect_record(&t.user, ABI_RECORD_READ, &record);
	assert_int_equal(record.half[0], 2);
	assert_int_equal(record.word[1], 50);
	traced_finish(&t);
}

static void sample_holds_every_field_and_the_counts_of_its_group(void **state)
{
	const uint64_t fields = ABI_SAMPLE_IDENTIFIER | ABI_SAMPLE_IP | ABI_SAMPLE_TID |
				ABI_SAMPLE_TIME | ABI_SAMPLE_ADDR | ABI_SAMPLE_ID |
				ABI_SAMPLE_STREAM_ID | ABI_SAMPLE_CPU | ABI_SAMPLE_PERIOD |
				ABI_SAMPLE_READ | ABI_SAMPLE_RAW | ABI_SAMPLE_AUX;
	const uint64_t id = 1, tid = USER_PID | (uint64_t)USER_PID << 32;
	const uint64_t expected[] = { id, 1600, tid, 400, 0xbad0, id, id, 0, 2, 2, 2, 100, 4, 0 };
	struct perf_event *member;

	(void)state;
	open_sampler(&mock_skylake, SW_ATTR(PAGE_FAULTS, .sample_period = 2, .sample_type = fields,
					    .read_format = ABI_FORMAT_GROUP));
	member = user_open(&t.mock, HW_ATTR(BRANCH_INSTRUCTIONS), IN_GROUP(t.task, t.user.event));
	fake_retire(&t.mock, 400);
	for (int i = 0; i < 2; i++)
		perf_page_fault(t.mock.core, &t.mock.regs, 0xbad0, false);
	user_expect_record(&t.user, SAMPLE, &record);
	assert_int_equal(record.header.size, 8 + sizeof(expected));
	assert_memory_equal(record.word, expected, sizeof(expected));
	perf_event_close(member);
	traced_finish(&t);
}

static void clock_samples_at_the_tick_and_a_paused_ring_loses_them(void **state)
{
	(void)state;
	open_sampler(&mock_skylake, SW_ATTR(CPU_CLOCK, .sample_period = 20000));
	assert_int_equal(samples_in_ticks(10), 5);
	assert_int_equal(perf_event_pause_output(t.user.event, true), 0);
	assert_int_equal(samples_in_ticks(6), 0);
	assert_int_equal(perf_event_pause_output(t.user.event, false), 0);
	fake_retire(&t.mock, 20000);
	perf_tick(t.mock.core, &t.mock.regs);
	user_expect_record(&t.user, ABI_RECORD_LOST, &record);
	assert_int_equal(record.word[1], 3);
	traced_finish(&t);
}

static void formats_are_chosen_by_name(void **state)
{
	struct perf_open_request where;
	struct perf_event *refused;
	struct user compact, whole;

	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	where = ON_TASK(t.task);
	where.format = "address";
	assert_int_equal(user_try_open(&t.mock, EVERY(100), where, &refused), -ENOENT);
	assert_int_equal(example_format_register(t.mock.core), 0);
	assert_int_equal(example_format_register(t.mock.core), -EEXIST);
	compact = user_open_mapped(&t.mock, EVERY(100), where, 1);
	where.format = "pebs";
	assert_int_equal(user_try_open(&t.mock, EVERY(100), where, &refused), -EINVAL);
	whole = user_open_mapped(&t.mock, EVERY(100, .flags = PRECISE), where, 1);

	fake_retire(&t.mock, 100);
	traced_switch(&t);
	user_expect_record(&compact, EXAMPLE_RECORD_ADDRESS, &record);
	assert_int_equal(record.word[0], 400);
	user_expect_record(&whole, COUNTERS_RECORD_PEBS, &record);
	assert_int_equal(record.header.size, 24 + 200);
	assert_int_equal(record.word[0], perf_event_id(whole.event));
	assert_int_equal(record.word[2 + 0xb0 / 8], 400);
	user_close(&compact);
	user_close(&whole);
	traced_finish(&t);
}

static void disturb(struct random *dice, struct user *user)
{
	switch (random_below(dice, 6)) {
	case 0:
		traced_switch(&t);
		break;
	case 1:
		perf_tick(t.mock.core, &t.mock.regs);
		break;
	case 2:
		assert_int_equal(user_count(user->event), t.mock.now);
		break;
	default:
		t.mock.skid = random_below(dice, BIT64(random_below(dice, 13)));
		fake_retire(&t.mock, random_below(dice, BIT64(random_below(dice, 13))));
	}
}

static void every_period_is_a_sample_or_is_counted_as_lost(void **state)
{
	uint64_t all_lost = 0;

	(void)state;
	for (uint64_t seed = 0; seed < 400; seed++) {
		struct random dice = random_stream(seed, "periods", 0);
		uint64_t samples[3] = { 0 }, periods[3], words[2];
		struct user users[3];

		traced_open(&t, parts[seed % 4], DUMMY_ATTR());
		perf_core_limit_sampling(t.mock.core, 1, (uint32_t)random_below(&dice, 20));
		for (size_t i = 0; i < 3; i++) {
			bool precise = i && (seed % 4 || i == 1);

			periods[i] = 2 + random_below(&dice, BIT64(random_below(&dice, 9)));
			users[i] =
				user_open_mapped(&t.mock,
						 EVERY(periods[i], .flags = precise ? PRECISE : 0,
						       .read_format = ABI_FORMAT_LOST),
						 ON_TASK(t.task), 1);
		}
		for (size_t step = 0; step < 60; step++) {
			disturb(&dice, &users[step % 3]);
			samples[step % 3] += user_count_records(&users[step % 3], SAMPLE);
		}
		for (size_t i = 0; i < 3; i++) {
			perf_event_disable(users[i].event, false);
			samples[i] += user_count_records(&users[i], SAMPLE);
			assert_int_equal(perf_event_read(users[i].event, words, sizeof(words)), 16);
			assert_int_equal(words[0], t.mock.now);
			assert_int_equal(samples[i] + words[1], t.mock.now / periods[i]);
			all_lost += words[1];
			user_close(&users[i]);
		}
		traced_finish(&t);
	}
	assert_true(all_lost > 0);
}

static void an_inherited_sample_holds_the_count_of_its_own_thread(void **state)
{
	struct perf_task *child;

	(void)state;
	mock_boot(&t.mock, &mock_skylake);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = user_open_mapped(&t.mock,
				  HW_ATTR(INSTRUCTIONS, .flags = ABI_ATTR_INHERIT,
					  .sample_period = 100,
					  .sample_type = ABI_SAMPLE_TID | ABI_SAMPLE_READ),
				  ON_TASK_CPU(t.task, 0), 1);
	child = user_task_fork(&t.mock, t.task, 2);
	fake_retire(&t.mock, 30);
	perf_task_exit(child);
	perf_task_sched_in(t.task);
	fake_retire(&t.mock, 100);
	mock_settle(&t.mock);
	user_expect_record(&t.user, SAMPLE, &record);
	assert_int_equal(record.word[1], 100);
	traced_finish(&t);
}

static void reading_an_event_moves_none_of_its_samples_and_throttles_nothing(void **state)
{
	(void)state;
	for (uint64_t flags = 0; flags <= PRECISE; flags += PRECISE) {
		open_sampler(&mock_skylake, EVERY(10, .flags = flags));
		perf_core_limit_sampling(t.mock.core, 1000, 6);
		for (uint64_t done = 1; done <= 50; done++) {
			fake_retire(&t.mock, 1);
			assert_int_equal(user_count(t.user.event), done);
			if (done % 10 == 0)
				user_expect_sample_at(&t.user, done, &record);
			assert_false(user_next_record(&t.user, &record));
		}
		traced_finish(&t);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ordinary_samples_are_late_by_the_skid),
		cmocka_unit_test(precise_samples_are_exact_and_share_interrupts),
		cmocka_unit_test(precise_samples_carry_their_own_time_and_task),
		cmocka_unit_test(overflow_pending_at_a_switch_gives_exactly_one_sample),
		cmocka_unit_test(one_interrupt_serves_a_counter_pebs_and_topa),
		cmocka_unit_test(throttled_event_keeps_counting_and_owns_up_to_its_losses),
		cmocka_unit_test(frequency_is_met_and_follows_a_change),
		cmocka_unit_test(frequency_recovers_when_events_become_rare),
		cmocka_unit_test(refresh_allows_so_many_samples_then_disables),
		cmocka_unit_test(new_period_reaches_a_child_and_wakeups_count_samples),
		cmocka_unit_test(sample_holds_every_field_and_the_counts_of_its_group),
		cmocka_unit_test(clock_samples_at_the_tick_and_a_paused_ring_loses_them),
		cmocka_unit_test(formats_are_chosen_by_name),
		cmocka_unit_test(every_period_is_a_sample_or_is_counted_as_lost),
		cmocka_unit_test(an_inherited_sample_holds_the_count_of_its_own_thread),
		cmocka_unit_test(reading_an_event_moves_none_of_its_samples_and_throttles_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
