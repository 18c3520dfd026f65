/* The data ring, and the side-band records in it. */
#include "driver/perf/output.h"
#include "tb/unit/driver/user.h"

#define ALL_IDS                                                                    \
	(ABI_SAMPLE_TID | ABI_SAMPLE_TIME | ABI_SAMPLE_ID | ABI_SAMPLE_STREAM_ID | \
	 ABI_SAMPLE_CPU | ABI_SAMPLE_IDENTIFIER)
#define NUMBERED 0x5000 /* a record type of this test's own, 16 bytes long */

static struct traced t;
static struct user_record record;

static void write_numbered(uint64_t first, uint64_t count)
{
	for (uint64_t n = first; n < first + count; n++)
		perf_output_record(t.user.event, NUMBERED, &n, sizeof(n));
}

static void expect_numbered(uint64_t n)
{
	user_expect_record(&t.user, NUMBERED, &record);
	assert_int_equal(record.word[0], n);
}

static void full_ring_counts_what_it_drops_and_says_so_next(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	write_numbered(0, 1030);
	for (uint64_t n = 0; n < 1023; n++)
		expect_numbered(n);
	write_numbered(2000, 1);
	user_expect_record(&t.user, ABI_RECORD_LOST, &record);
	assert_int_equal(record.word[0], perf_event_id(t.user.event));
	assert_int_equal(record.word[1], 7);
	expect_numbered(2000);
	traced_finish(&t);
}

static void reader_is_woken_past_each_watermark(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake,
		    DUMMY_ATTR(.flags = ABI_ATTR_WATERMARK, .wakeup_events = 160));
	for (uint64_t n = 1; n <= 35; n++) {
		write_numbered(n, 1);
		mock_settle(&t.mock);
		assert_int_equal(t.mock.wakeups, (n - 1) / 10);
	}
	traced_finish(&t);
}

static void open_ring(struct abi_attr attr, size_t pages, bool writable)
{
	traced_open(&t, &mock_skylake, attr);
	user_unmap(&t.user, &t.user.data);
	assert_int_equal(user_map_data(&t.user, pages, writable), 0);
}

static void remap_read_only(uint64_t flags)
{
	open_ring(DUMMY_ATTR(.flags = flags), 1, false);
	write_numbered(0, 1000);
}

static void read_only_ring_keeps_the_newest_records(void **state)
{
	(void)state;
	remap_read_only(0);
	t.user.control->data_tail = t.user.control->data_head - PAGE_BYTES;
	for (uint64_t n = 1000 - 256; n < 1000; n++)
		expect_numbered(n);
	traced_finish(&t);
}

static void backward_ring_reads_from_newest_to_oldest(void **state)
{
	(void)state;
	remap_read_only(ABI_ATTR_WRITE_BACKWARD);
	assert_int_equal(t.user.control->data_head, -UINT64_C(16000));
	t.user.control->data_tail = t.user.control->data_head;
	t.user.control->data_head += PAGE_BYTES;
	for (uint64_t n = 999; n >= 1000 - 256; n--)
		expect_numbered(n);
	traced_finish(&t);
}

static uint64_t next_nested;

/* Each record makes the outer writer publish again, and none may publish for itself. */
static void write_while_publishing(struct mock *mock)
{
	const uint64_t head = t.user.control->data_head;

	mock->at_window = NULL;
	write_numbered(next_nested++, 1);
	assert_int_equal(t.user.control->data_head, head);
	if (next_nested < 5)
		mock->at_window = write_while_publishing;
}

static void nested_records_appear_only_once_the_outer_one_is_whole(void **state)
{
	const struct perf_record outer = { .type = NUMBERED, .size = 8 };
	struct perf_output out;

	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	assert_true(perf_output_begin(&out, t.user.event, &outer));
	write_numbered(1, 1);
	assert_int_equal(t.user.control->data_head, 0);
	perf_output_u64(&out, 0);
	next_nested = 2;
	t.mock.at_window = write_while_publishing;
	perf_output_end(&out);
	for (uint64_t n = 0; n < 5; n++)
		expect_numbered(n);
	traced_finish(&t);
}

static void scribbling_on_the_control_page_corrupts_nothing(void **state)
{
	struct random dice = { 1 };
	uint64_t *words;

	(void)state;
	traced_start(&t, &mock_skylake, 8 * KIB, 0);
	words = t.user.data.pages[0];
	for (int round = 0; round < 300; round++) {
		for (size_t i = 0; i < PAGE_BYTES / 8; i++) {
			words[i] = random_next(&dice);
			words[i] >>= random_below(&dice, 64);
		}
		perf_event_enable(t.user.event, false);
		fake_pt_feed(&t.mock, 100);
		write_numbered(0, 10);
		traced_switch(&t);
		assert_int_equal(t.user.control->data_head % 8, 0);
	}
	t.user.control->aux_tail = t.mock.written;
	perf_event_enable(t.user.event, false);
	perf_event_disable(t.user.event, false);
	assert_int_equal(t.user.control->aux_head, t.mock.written);
	traced_finish(&t);
}

static void expect_trailer(size_t first_word, uint32_t pid, uint32_t cpu)
{
	const uint64_t *trailer = record.word + first_word;

	assert_int_equal(record.header.size, 8 * (1 + first_word + 6));
	assert_int_equal(trailer[0], pid | (uint64_t)pid << 32);
	assert_int_equal(trailer[1], t.mock.now);
	assert_int_equal(trailer[2], perf_event_id(t.user.event));
	assert_int_equal(trailer[3] == trailer[2], pid == USER_PID);
	assert_int_equal(trailer[4], cpu);
	assert_int_equal(trailer[5], trailer[2]);
}

static void child_reports_its_whole_life_in_the_parents_ring(void **state)
{
	const uint64_t flags = ABI_ATTR_INHERIT | ABI_ATTR_COMM | ABI_ATTR_MMAP | ABI_ATTR_MMAP2 |
			       ABI_ATTR_SAMPLE_ID_ALL;
	const struct perf_mapping mapping = { 0x400000, 0x2000, 0x1000, "/bin/abc", { 0 } };
	struct perf_task *child;

	(void)state;
	mock_boot(&t.mock, &mock_skylake);
	t.mock.cpu = 1;
	t.mock.now = 77;
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = user_open_mapped(&t.mock, DUMMY_ATTR(.flags = flags, .sample_type = ALL_IDS),
				  ON_TASK_CPU(t.task, 1), 1);
	child = user_task_fork(&t.mock, t.task, 200);
	perf_task_exec(child, "a-name-longer-than-fifteen", false);
	perf_task_mmap(child, &mapping);
	perf_task_exit(child);

	user_expect_record(&t.user, ABI_RECORD_FORK, &record);
	assert_memory_equal(record.half, ((uint32_t[]){ 200, USER_PID, 200, USER_PID, 77, 0 }), 24);
	expect_trailer(3, USER_PID, 1);
	user_expect_record(&t.user, ABI_RECORD_COMM, &record);
	assert_int_equal(record.header.misc, ABI_RECORD_MISC_COMM_EXEC);
	assert_string_equal(record.text + 8, "a-name-longer-t");
	expect_trailer(3, 200, 1);
	user_expect_record(&t.user, ABI_RECORD_MMAP2, &record);
	assert_int_equal(record.header.misc, ABI_RECORD_MISC_USER);
	assert_memory_equal(record.word + 1, ((uint64_t[]){ 0x400000, 0x2000, 0x1000 }), 24);
	assert_string_equal(record.text + 64, "/bin/abc");
	expect_trailer(10, 200, 1);
	user_expect_record(&t.user, ABI_RECORD_EXIT, &record);
	expect_trailer(3, 200, 1);
	assert_false(user_next_record(&t.user, &record));
	traced_finish(&t);
}

static void old_style_mmap_names_anonymous_memory(void **state)
{
	const struct perf_mapping mapping = { 0x400000, 0x2000, 0, NULL, { 0 } };

	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR(.flags = ABI_ATTR_MMAP));
	perf_task_mmap(t.task, &mapping);
	user_expect_record(&t.user, ABI_RECORD_MMAP, &record);
	assert_int_equal(record.header.size, 48);
	assert_string_equal(record.text + 32, "//anon");
	traced_finish(&t);
}

static void expect_switches(struct user *user, uint32_t type, size_t size)
{
	user_expect_record(user, type, &record);
	assert_int_equal(record.header.misc,
			 ABI_RECORD_MISC_SWITCH_OUT | ABI_RECORD_MISC_SWITCH_OUT_PREEMPT);
	user_expect_record(user, type, &record);
	assert_int_equal(record.header.misc, 0);
	assert_int_equal(record.header.size, size);
	if (type == ABI_RECORD_SWITCH_CPU_WIDE)
		assert_int_equal(record.word[0], 0); /* the idle task */
	assert_false(user_next_record(user, &record));
}

static void switches_are_reported_per_task_and_per_cpu(void **state)
{
	const struct abi_attr attr = DUMMY_ATTR(.flags = ABI_ATTR_CONTEXT_SWITCH);
	struct user wide;

	(void)state;
	traced_open(&t, &mock_skylake, attr);
	wide = user_open_mapped(&t.mock, attr, ON_CPU(0), 1);
	traced_switch(&t);
	expect_switches(&t.user, ABI_RECORD_SWITCH, 8);
	expect_switches(&wide, ABI_RECORD_SWITCH_CPU_WIDE, 16);
	user_close(&wide);
	traced_finish(&t);
}

static void trace_starts_at_exec_and_is_published_before_exit(void **state)
{
	(void)state;
	traced_open(&t, &mock_skylake,
		    PT_ATTR(.flags = ABI_ATTR_DISABLED | ABI_ATTR_ENABLE_ON_EXEC | ABI_ATTR_TASK));
	assert_int_equal(user_map_aux(&t.user, 8 * KIB, true), 0);
	assert_false(fake_pt_tracing(&t.mock));
	perf_task_exec(t.task, "a", false);
	traced_switch(&t);
	fake_pt_feed(&t.mock, 10);
	perf_task_exit(t.task);

	user_expect_record(&t.user, ABI_RECORD_ITRACE_START, &record);
	assert_int_equal(record.half[1], USER_PID);
	user_expect_record(&t.user, ABI_RECORD_AUX, &record);
	user_expect_record(&t.user, ABI_RECORD_EXIT, &record);
	assert_int_equal(perf_event_poll(t.user.event), PERF_POLL_HANGUP);
	assert_int_equal(t.mock.wakeups, 1);
	user_close(&t.user);
	mock_shutdown(&t.mock);
}

static uint64_t word_at(uint64_t position)
{
	const uint64_t offset = position % t.user.control->data_size;
	const uint64_t *page = t.user.data.pages[1 + offset / PAGE_BYTES];

	return page[offset % PAGE_BYTES / 8];
}

static void expect_words_at(uint64_t position, uint64_t type, const uint64_t *body, uint64_t words)
{
	assert_int_equal(word_at(position), type | 8 * (1 + words) << 48);
	for (uint64_t i = 0; i < words; i++)
		assert_int_equal(word_at(position + 8 * (1 + i)), body[i]);
}

static void write_at_random(bool backward, bool writable, uint32_t asked_watermark)
{
	const uint64_t size = 2 * PAGE_BYTES;
	const uint64_t watermark = asked_watermark ? min_u64(asked_watermark, size) : size / 2;
	struct random dice = random_stream(1, "records", asked_watermark);
	uint64_t written = 0, taken = 0, lost = 0, wakeups = 0, body[32];

	open_ring(DUMMY_ATTR(.flags = ABI_ATTR_WATERMARK | (backward ? ABI_ATTR_WRITE_BACKWARD : 0),
			     .wakeup_events = asked_watermark),
		  2, writable);
	for (int step = 0; step < 500; step++) {
		const uint64_t words = random_below(&dice, COUNT_OF(body));
		const uint64_t report[] = { perf_event_id(t.user.event), lost };
		const uint64_t report_size = lost ? 8 + sizeof(report) : 0;
		const uint64_t end = written + report_size + 8 * (1 + words);
		const uint64_t position = backward ? -end : written;

		for (uint64_t i = 0; i < words; i++)
			body[i] = random_next(&dice);
		perf_output_record(t.user.event, NUMBERED, body, 8 * words);
		/* As in Linux, a writable ring is never filled to its last byte. */
		if (writable && end - taken >= size) {
			lost++;
		} else {
			if (lost)
				expect_words_at(position, ABI_RECORD_LOST, report, 2);
			expect_words_at(position + report_size, NUMBERED, body, words);
			wakeups += (end - 1) / watermark > (written ? written - 1 : 0) / watermark;
			written = end;
			lost = 0;
		}
		mock_settle(&t.mock);
		assert_int_equal(t.user.control->data_head, backward ? -written : written);
		assert_int_equal(perf_event_pending_lost(t.user.event), lost);
		assert_int_equal(t.mock.wakeups, wakeups);
		taken = min_u64(written, taken + 8 * random_below(&dice, COUNT_OF(body) / 2));
		t.user.control->data_tail = backward ? -taken : taken;
	}
	traced_finish(&t);
}

static void each_kind_of_ring_writes_drops_and_wakes_by_the_rules(void **state)
{
	static const uint32_t watermarks[] = { 0, 1, 200, 100000 };

	(void)state;
	for (size_t n = 0; n < 4 * COUNT_OF(watermarks); n++)
		write_at_random(n & 1, n & 2, watermarks[n / 4]);
}

static void record_must_be_smaller_than_its_ring_and_than_64_kib(void **state)
{
	(void)state;
	for (unsigned bits = 0; bits < 8; bits++) {
		const bool fits = bits & 1, large = bits & 2;
		const uint64_t size = (large ? 64 * KIB : PAGE_BYTES) - (fits ? 8 : 0);

		open_ring(DUMMY_ATTR(), large ? 32 : 1, bits & 4);
		perf_output_record(t.user.event, NUMBERED, NULL, size - 8);
		assert_int_equal(t.user.control->data_head, fits ? size : 0);
		assert_int_equal(perf_event_pending_lost(t.user.event), !fits);
		traced_finish(&t);
	}
}

static void control_page_alone_takes_no_record_and_reports_no_loss(void **state)
{
	(void)state;
	open_ring(DUMMY_ATTR(), 0, true);
	write_numbered(0, 1);
	assert_int_equal(t.user.control->data_head, 0);
	assert_int_equal(perf_event_pending_lost(t.user.event), 0);
	traced_finish(&t);
}

static void lost_records_leave_out_samples_and_what_speaks_of_them(void **state)
{
	const uint64_t of_samples = BIT64(ABI_RECORD_SAMPLE) | BIT64(ABI_RECORD_LOST_SAMPLES) |
				    BIT64(ABI_RECORD_THROTTLE) | BIT64(ABI_RECORD_UNTHROTTLE);
	uint64_t lost = 0;

	(void)state;
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	assert_int_equal(perf_event_pause_output(t.user.event, true), 0);
	write_numbered(0, 1); /* a format's own type is a sample */
	for (uint32_t type = ABI_RECORD_MMAP; type <= ABI_RECORD_SWITCH_CPU_WIDE; type++) {
		perf_output_record(t.user.event, type, NULL, 0);
		lost += !(of_samples & BIT64(type));
		assert_int_equal(perf_event_lost_records(t.user.event), lost);
	}
	traced_finish(&t);
}

static void aux_bytes_are_gathered_across_scattered_pages_and_the_wrap(void **state)
{
	static uint8_t memory[4][PAGE_BYTES];
	void *pages[] = { memory[2], memory[0], memory[3], memory[1] };
	const struct perf_aux_area area = { .pages = pages, .nr_pages = COUNT_OF(pages) };
	const struct perf_record outer = { .type = NUMBERED, .size = PAGE_BYTES + 8 };
	struct perf_output out;

	(void)state;
	for (size_t n = 0; n < sizeof(memory); n++)
		((uint8_t *)pages[n / PAGE_BYTES])[n % PAGE_BYTES] = fake_pt_byte(n);
	traced_open(&t, &mock_skylake, DUMMY_ATTR());
	for (size_t end = 0; end < sizeof(memory); end += PAGE_BYTES / 2 + 1) {
		assert_true(perf_output_begin(&out, t.user.event, &outer));
		perf_output_aux(&out, &area, end, outer.size);
		perf_output_end(&out);
		user_expect_record(&t.user, NUMBERED, &record);
		for (size_t n = 0; n < outer.size; n++)
			assert_int_equal((uint8_t)record.text[n],
					 fake_pt_byte((end - outer.size + n) % sizeof(memory)));
	}
	traced_finish(&t);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(full_ring_counts_what_it_drops_and_says_so_next),
		cmocka_unit_test(reader_is_woken_past_each_watermark),
		cmocka_unit_test(read_only_ring_keeps_the_newest_records),
		cmocka_unit_test(backward_ring_reads_from_newest_to_oldest),
		cmocka_unit_test(nested_records_appear_only_once_the_outer_one_is_whole),
		cmocka_unit_test(scribbling_on_the_control_page_corrupts_nothing),
		cmocka_unit_test(child_reports_its_whole_life_in_the_parents_ring),
		cmocka_unit_test(old_style_mmap_names_anonymous_memory),
		cmocka_unit_test(switches_are_reported_per_task_and_per_cpu),
		cmocka_unit_test(trace_starts_at_exec_and_is_published_before_exit),
		cmocka_unit_test(each_kind_of_ring_writes_drops_and_wakes_by_the_rules),
		cmocka_unit_test(record_must_be_smaller_than_its_ring_and_than_64_kib),
		cmocka_unit_test(control_page_alone_takes_no_record_and_reports_no_loss),
		cmocka_unit_test(lost_records_leave_out_samples_and_what_speaks_of_them),
		cmocka_unit_test(aux_bytes_are_gathered_across_scattered_pages_and_the_wrap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
