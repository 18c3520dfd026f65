/* An AUX area as its PMU sees it: the chunks that it is made of, and each transaction. */
#include "tb/unit/driver/stub_pmu.h"
#include "tb/unit/driver/user.h"

#define TRACE_TYPE STUB_TYPE
#define PLAIN_TYPE (STUB_TYPE + 1)
#define SIZE	   (8 * KIB)

static struct traced t;
static struct user_record record;
static struct perf_aux_handle handle;
static struct perf_pmu trace, plain;
static const struct perf_aux_area *area;
static bool refuses;
static unsigned trace_starts, plain_starts;

static int count_start(struct perf_event *event)
{
	trace_starts += event->pmu == &trace;
	plain_starts += event->pmu == &plain;
	return 0;
}

static void *keep_area(struct perf_event *event, const struct perf_aux_area *offered)
{
	area = refuses ? NULL : offered;
	return refuses ? NULL : event->pmu;
}

static void forget_area(void *buffer)
{
	assert_ptr_equal(buffer, &trace);
	area = NULL;
}

static const struct perf_pmu_ops plain_ops = {
	.event_init = stub_accept,
	.release = stub_release,
	.add = count_start,
	.del = stub_ignore,
};

static const struct perf_pmu_ops trace_ops = {
	.event_init = stub_accept,
	.release = stub_release,
	.add = count_start,
	.del = stub_ignore,
	.setup_aux = keep_area,
	.free_aux = forget_area,
};

static void start(uint32_t watermark)
{
	const struct abi_attr attr = { .type = TRACE_TYPE, .aux_watermark = watermark };

	mock_boot(&t.mock, &mock_skylake);
	trace = (struct perf_pmu){ .ops = &trace_ops, .type = TRACE_TYPE };
	plain = (struct perf_pmu){ .ops = &plain_ops, .type = PLAIN_TYPE };
	area = NULL;
	refuses = false;
	assert_int_equal(perf_pmu_register(t.mock.core, &trace), 0);
	assert_int_equal(perf_pmu_register(t.mock.core, &plain), 0);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = user_open_mapped(&t.mock, attr, ON_TASK(t.task), 1);
}

static void start_mapped(uint32_t watermark, bool writable)
{
	start(watermark);
	assert_int_equal(user_map_aux(&t.user, SIZE, writable), 0);
}

static void *begin(void)
{
	return perf_aux_output_begin(&handle, t.user.event);
}

static void write_bytes(uint64_t size)
{
	assert_ptr_equal(begin(), &trace);
	perf_aux_output_end(&handle, size);
}

/* Each order that the core must ask for, in hex, with a minus after those that are refused. */
static const char *script;
static void *granted_pages[2048];
static uint8_t granted_orders[COUNT_OF(granted_pages)];
static size_t granted;

static void *follow_script(struct perf_aux_allocator *allocator, unsigned order)
{
	char *chunk;

	(void)allocator;
	assert_in_range(order, 0, HOST_MAX_ORDER);
	assert_int_equal(*script++, "0123456789a"[order]);
	if (*script == '-') {
		script++;
		return NULL;
	}
	chunk = t.mock.host.ops->alloc_pages(&t.mock.host, order, HOST_PAGES_AUX);
	for (size_t page = 0; page < BIT64(order); page++) {
		granted_pages[granted] = chunk + page * PAGE_BYTES;
		granted_orders[granted++] = (uint8_t)order;
	}
	return chunk;
}

static int map_by_script(uint64_t pages, bool writable, const char *orders)
{
	const struct perf_mmap_request request = { 2 * PAGE_BYTES, pages * PAGE_BYTES, writable,
						   true, &t.mock.account };
	struct perf_aux_allocator allocator = { follow_script };
	int err;

	script = orders;
	granted = 0;
	t.user.control->aux_offset = request.offset;
	t.user.control->aux_size = request.length;
	err = perf_event_mmap_from(t.user.event, &request, &allocator, &t.user.aux);
	assert_string_equal(script, "");
	return err;
}

static void chunks_are_the_smallest_that_hold_the_watermark_or_a_whole_snapshot(void **state)
{
	static const struct {
		uint64_t pages;
		uint32_t watermark;
		bool writable;
		const char *orders;
	} cases[] = {
		{ 1, 0, true, "0" },
		{ 8, 0, true, "22" },
		{ 4, 1, true, "0000" },
		{ 4, 4096, true, "0000" },
		{ 4, 4097, true, "11" },
		{ 8, 8192, true, "1111" },
		{ 8, 8193, true, "22" },
		{ 8, 1 << 20, true, "3" },
		{ 1, 1 << 20, true, "0" },
		{ 8, 1, false, "3" },
		{ 2048, 0, false, "aa" },
		/* After settling for less, it asks for the most that still fits. */
		{ 8, 0, true, "2-121" },
		{ 8, 0, false, "3-2-1-0210" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		start(cases[i].watermark);
		assert_int_equal(map_by_script(cases[i].pages, cases[i].writable, cases[i].orders),
				 0);
		assert_int_equal(area->nr_pages, cases[i].pages);
		assert_int_equal(area->overwrite, !cases[i].writable);
		assert_memory_equal(area->orders, granted_orders, granted);
		assert_memory_equal(area->pages, granted_pages, granted * sizeof(void *));
		assert_memory_equal(t.user.aux.pages, granted_pages, granted * sizeof(void *));
		traced_finish(&t);
		assert_null(area);
	}
}

static void area_is_refused_without_its_last_page_or_its_pmus_consent(void **state)
{
	(void)state;
	start(0);
	assert_int_equal(map_by_script(4, true, "1-0-"), -ENOMEM);
	assert_int_equal(map_by_script(4, true, "11-00-"), -ENOMEM);
	refuses = true;
	assert_int_equal(map_by_script(4, true, "11"), -ENOMEM);
	assert_null(begin());
	refuses = false;
	assert_int_equal(map_by_script(4, true, "11"), 0);
	traced_finish(&t);
}

static void only_a_snapshot_on_a_pmu_that_says_so_needs_one_chunk(void **state)
{
	(void)state;
	for (unsigned bits = 0; bits < 8; bits++) {
		const bool no_sg = bits & 1, snapshot = bits & 2, split = bits & 4;
		const bool refused = no_sg && snapshot && split;

		start(4 * PAGE_BYTES);
		trace.flags = PERF_PMU_EXCLUSIVE | (no_sg ? PERF_PMU_AUX_NO_SG : 0);
		assert_int_equal(map_by_script(4, !snapshot, split ? "2-11" : "2"),
				 refused ? -ENOMEM : 0);
		assert_int_equal(strstr(t.mock.log, "one contiguous chunk") != NULL, refused);
		traced_finish(&t);
	}
}

static void mapping_and_unmapping_restart_only_the_traces_of_a_ring(void **state)
{
	struct perf_event *other;

	(void)state;
	start(0);
	other = user_open(&t.mock, (struct abi_attr){ .type = PLAIN_TYPE }, ON_TASK(t.task));
	assert_int_equal(perf_event_set_output(other, t.user.event), 0);
	trace_starts = plain_starts = 0;
	assert_int_equal(user_map_aux(&t.user, SIZE, true), 0);
	assert_int_equal(trace_starts, 1);
	user_unmap(&t.user, &t.user.aux);
	assert_int_equal(trace_starts, 2);
	assert_int_equal(plain_starts, 0);
	perf_event_close(other);
	traced_finish(&t);
}

static void transaction_needs_a_mapped_area_of_the_events_own_pmu(void **state)
{
	struct perf_event *other;

	(void)state;
	start_mapped(0, true);
	other = user_open(&t.mock, (struct abi_attr){ .type = PLAIN_TYPE }, ON_TASK(t.task));
	assert_int_equal(perf_event_set_output(other, t.user.event), 0);
	assert_null(perf_aux_output_begin(&handle, other));
	write_bytes(1);
	user_unmap(&t.user, &t.user.aux);
	assert_null(begin());
	user_unmap(&t.user, &t.user.data);
	assert_null(begin());
	perf_event_close(other);
	traced_finish(&t);
}

static void transaction_gets_all_the_free_space_and_the_next_watermark(void **state)
{
	static const uint32_t watermarks[] = { 0, 1, 1000, 3 * SIZE };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(watermarks); i++) {
		const uint64_t watermark = watermarks[i] ? watermarks[i] : SIZE / 2;
		struct random dice = random_stream(1, "transactions", i);
		uint64_t head = 0, wakeups = 0;

		start_mapped(watermarks[i], true);
		/* Too few records to reach the data ring's own watermark. */
		for (unsigned step = 0; step < 60; step++) {
			const uint64_t unread = step % 4 ? random_below(&dice, SIZE) : SIZE - 1;
			const uint64_t size = 1 + random_below(&dice, SIZE - unread);
			const uint64_t given[] = { head, SIZE - unread,
						   (head / watermark + 1) * watermark };

			t.user.control->aux_tail = head - unread;
			assert_ptr_equal(begin(), &trace);
			assert_ptr_equal(handle.event, t.user.event);
			assert_memory_equal(
				((uint64_t[]){ handle.head, handle.room, handle.wakeup }), given,
				sizeof(given));
			assert_memory_equal(t.mock.transaction, given, sizeof(given));
			perf_aux_output_end(&handle, size);
			assert_null(handle.event);

			traced_expect_aux(&t, head, size, 0);
			wakeups += head + size >= given[2];
			head += size;
			mock_settle(&t.mock);
			assert_int_equal(t.user.control->aux_head, head);
			assert_int_equal(t.mock.wakeups, wakeups);
		}
		traced_finish(&t);
	}
}

static void tail_that_makes_no_sense_is_the_same_as_a_full_ring(void **state)
{
	static const uint64_t unread[] = { SIZE, SIZE + 1, BIT64(63), UINT64_MAX };
	uint64_t when_full[3];

	(void)state;
	for (size_t i = 0; i < COUNT_OF(unread); i++) {
		start_mapped(0, true);
		write_bytes(100);
		traced_expect_aux(&t, 0, 100, 0);
		t.user.control->aux_tail = 100 - unread[i];
		assert_null(begin());
		assert_null(handle.event);
		traced_expect_aux(&t, 100, 0, ABI_AUX_FLAG_TRUNCATED);
		if (!i)
			memcpy(when_full, t.mock.transaction, sizeof(when_full));
		assert_memory_equal(t.mock.transaction, when_full, sizeof(when_full));
		assert_int_equal(t.mock.transaction[1], 0);
		traced_finish(&t);
	}
}

static void each_gap_has_one_record_and_each_retry_a_wakeup(void **state)
{
	(void)state;
	start_mapped(8 * SIZE, true);
	for (uint64_t gap = 1; gap <= 2; gap++) {
		write_bytes(SIZE);
		traced_expect_aux(&t, (gap - 1) * SIZE, SIZE, 0);
		for (unsigned retry = 0; retry < 3; retry++) {
			t.mock.wakeups = 0;
			assert_null(begin());
			mock_settle(&t.mock);
			assert_int_equal(t.mock.wakeups, 1);
			assert_int_equal(user_count_records(&t.user, ABI_RECORD_AUX), !retry);
			perf_event_enable(t.user.event, false);
			/* A transaction that writes nothing does not end the gap. */
			t.user.control->aux_tail++;
			write_bytes(0);
			t.user.control->aux_tail--;
		}
		t.user.control->aux_tail += SIZE;
	}
	traced_finish(&t);
}

static void end_reports_bytes_or_flags_and_only_a_truncation_disables(void **state)
{
	(void)state;
	for (unsigned bits = 0; bits < 32; bits++) {
		const uint64_t flags = bits & (ABI_AUX_FLAG_TRUNCATED | ABI_AUX_FLAG_PARTIAL);
		const bool truncated = bits & ABI_AUX_FLAG_TRUNCATED, snapshot = bits & 16;
		const uint64_t size = bits & 8 ? 100 : 0;

		start_mapped(0, !snapshot);
		assert_non_null(begin());
		/* OVERWRITE follows the mapping, whatever the PMU says. */
		handle.flags = bits & 7;
		if (snapshot)
			handle.head = SIZE - 1;
		perf_aux_output_end(&handle, size);
		assert_int_equal(t.user.control->aux_head, snapshot ? SIZE - 1 : size);
		if (size || flags)
			traced_expect_aux(&t, snapshot ? SIZE - 1 : 0, size,
					  flags | (snapshot ? ABI_AUX_FLAG_OVERWRITE : 0));
		assert_false(user_next_record(&t.user, &record));

		assert_int_equal(begin() == NULL, truncated);
		if (!truncated)
			perf_aux_output_end(&handle, 0);
		mock_settle(&t.mock);
		assert_int_equal(t.mock.wakeups, truncated);
		trace_starts = 0;
		traced_switch(&t);
		assert_int_equal(trace_starts, !truncated);
		traced_finish(&t);
	}
}

static void snapshot_ignores_the_tail_and_resumes_where_its_pmu_left_the_head(void **state)
{
	(void)state;
	start_mapped(1, false);
	for (uint64_t head = 0; head < SIZE; head += 1000) {
		t.user.control->aux_tail = head % 2000 ? head : head - SIZE;
		assert_ptr_equal(begin(), &trace);
		assert_int_equal(handle.head, head);
		assert_int_equal(handle.room | handle.wakeup, 0);
		handle.head += 1000;
		perf_aux_output_end(&handle, SIZE);
	}
	mock_settle(&t.mock);
	assert_int_equal(t.mock.wakeups, 0);
	traced_finish(&t);
}

static unsigned barriers;

static void expect_the_head_only_after_one_barrier(struct mock *mock)
{
	(void)mock;
	assert_int_equal(t.user.control->aux_head, barriers++ ? 100 : 0);
	assert_int_equal(t.user.control->data_head, 0);
}

static void bytes_come_before_the_head_and_the_head_before_the_record(void **state)
{
	(void)state;
	start_mapped(0, true);
	barriers = 0;
	t.mock.at_window = expect_the_head_only_after_one_barrier;
	write_bytes(100);
	t.mock.at_window = NULL;
	assert_int_equal(barriers, 2);
	traced_finish(&t);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			chunks_are_the_smallest_that_hold_the_watermark_or_a_whole_snapshot),
		cmocka_unit_test(area_is_refused_without_its_last_page_or_its_pmus_consent),
		cmocka_unit_test(only_a_snapshot_on_a_pmu_that_says_so_needs_one_chunk),
		cmocka_unit_test(mapping_and_unmapping_restart_only_the_traces_of_a_ring),
		cmocka_unit_test(transaction_needs_a_mapped_area_of_the_events_own_pmu),
		cmocka_unit_test(transaction_gets_all_the_free_space_and_the_next_watermark),
		cmocka_unit_test(tail_that_makes_no_sense_is_the_same_as_a_full_ring),
		cmocka_unit_test(each_gap_has_one_record_and_each_retry_a_wakeup),
		cmocka_unit_test(end_reports_bytes_or_flags_and_only_a_truncation_disables),
		cmocka_unit_test(snapshot_ignores_the_tail_and_resumes_where_its_pmu_left_the_head),
		cmocka_unit_test(bytes_come_before_the_head_and_the_head_before_the_record),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
