/* Each byte of a record, and none beyond it, in a ring that holds old data. */
#include "tb/unit/driver/user.h"

#define DIRT UINT64_C(0x5555555555555555)
#define TID  (USER_PID | (uint64_t)USER_PID << 32)

static struct traced t;

static void open_dirty(const struct mock_part *part, struct abi_attr attr)
{
	traced_open(&t, part, attr);
	memset(t.user.data.pages[1], (uint8_t)DIRT, PAGE_BYTES);
}

static uint64_t header(uint64_t type, uint64_t misc, uint64_t words)
{
	return type | misc << 32 | 8 * words << 48;
}

/* The last word is the first that was not written. */
static void expect_ring(const uint64_t *words, size_t count)
{
	assert_int_equal(t.user.control->data_head, 8 * (count - 1));
	assert_memory_equal(t.user.data.pages[1], words, 8 * count);
	traced_finish(&t);
}

static void lost_record_has_the_trailer_and_a_sample_has_none(void **state)
{
	const uint64_t words[] = { header(ABI_RECORD_LOST, 0, 4),
				   1,
				   2,
				   TID,
				   header(ABI_RECORD_SAMPLE, ABI_RECORD_MISC_USER, 2),
				   TID,
				   DIRT };

	(void)state;
	open_dirty(&mock_skylake,
		   HW_ATTR(INSTRUCTIONS, .sample_period = 10, .sample_type = ABI_SAMPLE_TID,
			   .flags = ABI_ATTR_SAMPLE_ID_ALL));
	assert_int_equal(perf_event_pause_output(t.user.event, true), 0);
	fake_retire(&t.mock, 20);
	assert_int_equal(perf_event_pause_output(t.user.event, false), 0);
	fake_retire(&t.mock, 10);
	expect_ring(words, COUNT_OF(words));
}

static void name_is_padded_with_zeros(void **state)
{
	const uint64_t words[] = { header(ABI_RECORD_COMM, ABI_RECORD_MISC_COMM_EXEC, 3), TID, 'a',
				   DIRT };

	(void)state;
	open_dirty(&mock_skylake, DUMMY_ATTR(.flags = ABI_ATTR_COMM));
	perf_task_exec(t.task, "a", false);
	expect_ring(words, COUNT_OF(words));
}

static void precise_sample_holds_the_hardwares_record_only_if_asked(void **state)
{
	const uint64_t misc = ABI_RECORD_MISC_USER | ABI_RECORD_MISC_EXACT_IP;
	const uint64_t plain[] = { header(ABI_RECORD_SAMPLE, misc, 2), 40, DIRT };
	/* A 32-bit length, so the size, IP, counters and time each straddle two words. */
	const uint64_t raw[] = { header(ABI_RECORD_SAMPLE, misc, 6),
				 36,
				 32 << 16 | UINT64_C(40) << 32,
				 BIT64(32),
				 UINT64_C(10) << 32,
				 0,
				 DIRT };

	(void)state;
	open_dirty(&mock_alderlake, EVERY(10, .flags = PRECISE, .wakeup_events = 1));
	fake_retire(&t.mock, 10);
	expect_ring(plain, COUNT_OF(plain));
	open_dirty(&mock_alderlake, HW_ATTR(INSTRUCTIONS, .sample_period = 10, .flags = PRECISE,
					    .sample_type = ABI_SAMPLE_RAW, .wakeup_events = 1));
	fake_retire(&t.mock, 10);
	expect_ring(raw, COUNT_OF(raw));
}

static void exit_of_a_task_that_is_not_running_bears_that_tasks_id(void **state)
{
	struct user_record record;
	struct perf_task *other;

	(void)state;
	mock_boot(&t.mock, &mock_skylake);
	t.task = user_task_run(&t.mock, USER_PID);
	assert_int_equal(perf_task_create(t.mock.core, NULL, 7, 8, NULL, &other), 0);
	t.user = user_open_mapped(&t.mock,
				  DUMMY_ATTR(.flags = ABI_ATTR_TASK | ABI_ATTR_SAMPLE_ID_ALL,
					     .sample_type = ABI_SAMPLE_TID),
				  ON_TASK(other), 1);
	perf_task_exit(other);
	user_expect_record(&t.user, ABI_RECORD_EXIT, &record);
	assert_int_equal(record.word[3], 7 | UINT64_C(8) << 32);
	traced_finish(&t);
}

static void trailer_holds_each_field_that_is_asked_for_in_linuxs_order(void **state)
{
	static const uint64_t fields[] = { ABI_SAMPLE_TID, ABI_SAMPLE_TIME,
					   ABI_SAMPLE_ID,  ABI_SAMPLE_STREAM_ID,
					   ABI_SAMPLE_CPU, ABI_SAMPLE_IDENTIFIER };
	static const uint64_t values[] = { TID, 77, 1, 1, 0, 1 };

	(void)state;
	for (unsigned subset = 0; subset < 1u << COUNT_OF(fields); subset++) {
		uint64_t words[4 + COUNT_OF(fields)] = { 0, TID, 'a' };
		uint64_t asked = ABI_SAMPLE_IP | ABI_SAMPLE_ADDR | ABI_SAMPLE_PERIOD;
		size_t count = 3;

		for (size_t i = 0; i < COUNT_OF(fields); i++) {
			if (subset >> i & 1) {
				asked |= fields[i];
				words[count++] = values[i];
			}
		}
		words[0] = header(ABI_RECORD_COMM, 0, count);
		words[count++] = DIRT;
		open_dirty(&mock_skylake,
			   DUMMY_ATTR(.flags = ABI_ATTR_COMM | ABI_ATTR_SAMPLE_ID_ALL,
				      .sample_type = asked));
		t.mock.now = 77;
		perf_task_rename(t.task, "a");
		expect_ring(words, count);
	}
}

static void name_of_any_length_ends_in_a_zero_within_16_bytes(void **state)
{
	(void)state;
	for (size_t length = 0; length <= 17; length++) {
		const size_t kept = length < 15 ? length : 15, count = 3 + kept / 8;
		uint64_t words[5] = { header(ABI_RECORD_COMM, 0, count), TID };
		char name[18] = { 0 };

		memset(name, 'a', length);
		memset(words + 2, 'a', kept);
		words[count] = DIRT;
		open_dirty(&mock_skylake, DUMMY_ATTR(.flags = ABI_ATTR_COMM));
		perf_task_rename(t.task, name);
		expect_ring(words, count + 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lost_record_has_the_trailer_and_a_sample_has_none),
		cmocka_unit_test(name_is_padded_with_zeros),
		cmocka_unit_test(precise_sample_holds_the_hardwares_record_only_if_asked),
		cmocka_unit_test(exit_of_a_task_that_is_not_running_bears_that_tasks_id),
		cmocka_unit_test(trailer_holds_each_field_that_is_asked_for_in_linuxs_order),
		cmocka_unit_test(name_of_any_length_ends_in_a_zero_within_16_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
