/* The consumer API, on the synthetic workload, with the checker watching. */
#include <errno.h>

#include "sim/base/deque.h"
#include "sim/base/util.h"
#include "sim/tools/client/consumer.h"
#include "tb/system/testing.h"

#define SWITCH_RECORD_BYTES 16 /* a header and a time */

struct rig {
	struct os *os;
	struct consumer *trace, *switches;
	struct error error;
};

static const struct perf_event_attr trace_attr = {
	.type = PT_PMU_TYPE, .size = sizeof(trace_attr), .disabled = 1, .exclude_kernel = 1
};

static const struct perf_event_attr switch_attr = { .type = PERF_TYPE_SOFTWARE,
						    .size = sizeof(switch_attr),
						    .config = PERF_COUNT_SW_DUMMY,
						    .sample_type = PERF_SAMPLE_TIME,
						    .sample_id_all = 1,
						    .context_switch = 1 };

static int set_up(void **state)
{
	struct settings settings = settings_default();
	struct rig *rig = *state = calloc(1, sizeof(*rig));

	settings.mlock_limit = MIB;
	return !rig || os_create(&settings, &rig->os, &rig->error) ||
	       consumer_open(rig->os, (struct open_request){ &trace_attr, 0, -1, NULL, NULL },
			     &rig->trace, &rig->error) ||
	       consumer_open(rig->os, (struct open_request){ &switch_attr, 0, -1, NULL, NULL },
			     &rig->switches, &rig->error);
}

static int tear_down(void **state)
{
	struct rig *rig = *state;
	const struct finding *finding;

	checker_stats(os_checker(rig->os));
	finding = checker_failure(os_checker(rig->os));
	if (finding)
		give_up("%s", finding->text);
	consumer_close(rig->trace);
	consumer_close(rig->switches);
	os_destroy(rig->os);
	free(rig);
	return 0;
}

static void map(struct rig *rig, struct consumer *consumer, struct consumer_layout layout)
{
	if (consumer_map(consumer, &layout, &rig->error))
		give_up("%s", rig->error.text);
}

static void execute(struct rig *rig, uint64_t instructions)
{
	while (instructions && !os_machine(rig->os)->sim.halted)
		assert_true(os_execute(rig->os, &instructions, &rig->error) >= 0);
}

static void switch_tasks(struct rig *rig, unsigned times)
{
	while (times--) {
		os_switch_out(rig->os);
		os_switch_in(rig->os);
	}
}

static struct check_stats stats(struct rig *rig)
{
	return checker_stats(os_checker(rig->os));
}

static void collect(void *context, const uint8_t *bytes, size_t count)
{
	assert_true(deque_append(context, bytes, count));
}

static void a_refused_open_names_its_cause(void **state)
{
	struct perf_event_attr attr = trace_attr;
	struct consumer *consumer = NULL;
	struct rig *rig = *state;

	attr.config = 1 << 12;
	assert_int_equal(consumer_open(rig->os, (struct open_request){ &attr, -1, 0, NULL, NULL },
				       &consumer, &rig->error),
			 -EINVAL);
	assert_contains(rig->error.text, "no ptw");
	assert_int_equal(consumer_open(rig->os,
				       (struct open_request){ &trace_attr, 77, -1, NULL, NULL },
				       &consumer, &rig->error),
			 -ESRCH);
	assert_null(consumer);
	consumer_close(consumer);
}

static void the_control_page_describes_both_buffers(void **state)
{
	struct rig *rig = *state;
	const struct perf_event_mmap_page *control;

	assert_null(consumer_control_page(rig->trace));
	assert_int_equal(consumer_effective_data_size(rig->trace), 0);
	map(rig, rig->trace, (struct consumer_layout){ 2, 4, true, true, { 0 } });
	control = consumer_control_page(rig->trace);
	assert_ptr_equal(consumer_data_buffer(rig->trace).bytes,
			 (const uint8_t *)control + control->data_offset);
	assert_int_equal(control->data_size, 8 * KIB);
	assert_int_equal(consumer_data_buffer(rig->trace).size, 8 * KIB);
	assert_int_equal(control->aux_offset, 12 * KIB);
	assert_int_equal(consumer_aux_buffer(rig->trace).size, 16 * KIB);

	map(rig, rig->switches, (struct consumer_layout){ 0 });
	assert_true(consumer_control_page(rig->switches)->cap_user_time_zero);
	assert_int_equal(consumer_data_buffer(rig->switches).size, 0);
	assert_int_equal(consumer_aux_buffer(rig->switches).size, 0);
}

static void a_refused_map_leaves_nothing_mapped(void **state)
{
	static const struct {
		struct consumer_layout layout;
		int err;
		const char *cause;
	} cases[] = {
		{ { 3, 4, true, true, { 0 } },
		  -EINVAL,
		  "data buffer takes 0 pages or a power of two" },
		{ { 4, 3, true, true, { 0 } },
		  -EINVAL,
		  "AUX buffer takes 0 pages or a power of two" },
		{ { 1, (size_t)1 << 52, true, true, { 0 } }, -EINVAL, "up to 2G in all" },
		{ { 1, 512, true, true, { 0 } }, -EPERM, "mlock.limit" },
	};
	const struct consumer_layout good = { 1, 128, true, true, { 0 } };
	struct rig *rig = *state;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_int_equal(consumer_map(rig->trace, &cases[i].layout, &rig->error),
				 cases[i].err);
		assert_contains(rig->error.text, cases[i].cause);
		assert_null(consumer_control_page(rig->trace));
	}
	assert_int_equal(consumer_map(rig->switches, &good, &rig->error), -EOPNOTSUPP);
	map(rig, rig->trace, good);
	assert_int_equal(consumer_map(rig->trace, &good, &rig->error), -EBUSY);
	assert_non_null(consumer_control_page(rig->trace));
}

static void only_what_runs_while_enabled_is_traced(void **state)
{
	struct rig *rig = *state;

	map(rig, rig->trace, (struct consumer_layout){ 1, 16, true, true, { 0 } });
	assert_false(consumer_is_enabled(rig->trace));
	execute(rig, 1000);
	for (int i = 0; i < 2; i++) {
		consumer_enable(rig->trace);
		assert_true(consumer_is_enabled(rig->trace));
		execute(rig, 3000);
	}
	for (int i = 0; i < 2; i++) {
		consumer_disable(rig->trace);
		assert_false(consumer_is_enabled(rig->trace));
		execute(rig, 1000);
	}
	consumer_drain_aux(rig->trace, UINT64_MAX, NULL, NULL);
	assert_int_equal(stats(rig).decode.instructions, 6000);
}

static void enable_and_disable_reach_the_whole_group(void **state)
{
	struct rig *rig = *state;
	struct consumer *member;

	assert_int_equal(consumer_open(rig->os,
				       (struct open_request){ &switch_attr, 0, -1,
							      consumer_file(rig->trace), NULL },
				       &member, &rig->error),
			 0);
	map(rig, member, (struct consumer_layout){ .data_pages = 1 });
	consumer_disable(rig->trace);
	assert_false(consumer_is_enabled(member));
	switch_tasks(rig, 1);
	assert_int_equal(consumer_effective_data_size(member), 0);
	consumer_enable(rig->trace);
	assert_true(consumer_is_enabled(member));
	switch_tasks(rig, 1);
	assert_int_equal(consumer_effective_data_size(member), 2 * SWITCH_RECORD_BYTES);
	consumer_close(member);
}

/* Returns the time of the last record. */
static uint64_t assert_switches_are_in_order(const uint8_t *bytes, size_t size)
{
	uint64_t previous = 0;

	for (size_t at = 0; at < size; at += SWITCH_RECORD_BYTES) {
		struct {
			struct perf_event_header header;
			uint64_t time;
		} record;

		memcpy(&record, bytes + at, sizeof(record));
		assert_int_equal(record.header.type, PERF_RECORD_SWITCH);
		assert_int_equal(!!(record.header.misc & PERF_RECORD_MISC_SWITCH_OUT),
				 at / SWITCH_RECORD_BYTES % 2 == 0);
		assert_true(record.time >= previous);
		previous = record.time;
	}
	return previous;
}

static void a_read_only_data_buffer_is_read_oldest_first(void **state)
{
	static const struct {
		unsigned switches;
		size_t size;
	} rounds[] = { { 0, 0 }, { 10, 320 }, { 118, 4 * KIB }, { 77, 4 * KIB } };
	struct rig *rig = *state;
	uint64_t newest = 0;

	map(rig, rig->switches, (struct consumer_layout){ .data_pages = 1 });
	for (size_t i = 0; i < COUNT_OF(rounds); i++) {
		uint64_t before = newest;
		uint8_t *copy;
		size_t size;

		switch_tasks(rig, rounds[i].switches);
		assert_int_equal(consumer_effective_data_size(rig->switches), rounds[i].size);
		assert_int_equal(consumer_read_data(rig->switches, &copy, &size, &rig->error), 0);
		assert_int_equal(size, rounds[i].size);
		newest = assert_switches_are_in_order(copy, size);
		assert_true(newest > before || !size);
		assert_true(consumer_is_enabled(rig->switches));
		free(copy);
	}
}

static uint8_t *read_aux(struct rig *rig)
{
	uint8_t *copy;
	size_t size;

	assert_int_equal(consumer_read_aux(rig->trace, &copy, &size, &rig->error), 0);
	assert_int_equal(size, consumer_aux_buffer(rig->trace).size);
	return copy;
}

static void a_read_only_aux_buffer_is_paused_for_the_read_and_restored(void **state)
{
	struct rig *rig = *state;
	uint64_t written;
	uint8_t *copy;

	map(rig, rig->trace, (struct consumer_layout){ .aux_pages = 4 });
	consumer_enable(rig->trace);
	execute(rig, 5000);
	copy = read_aux(rig);
	/* Only a pause flushes the last instructions and moves the head. */
	assert_int_equal(stats(rig).decode.instructions, 5000);
	written = stats(rig).bytes.delivered;
	assert_memory_equal(copy + 16 * KIB - written, "\x02\x82\x02\x82", 4);
	for (size_t i = 0; i < 16 * KIB - written; i++)
		assert_int_equal(copy[i], 0);
	free(copy);

	assert_true(consumer_is_enabled(rig->trace));
	execute(rig, 5000);
	consumer_disable(rig->trace);
	free(read_aux(rig));
	assert_false(consumer_is_enabled(rig->trace));
	execute(rig, 5000);
	free(read_aux(rig));
	assert_int_equal(stats(rig).decode.instructions, 10000);
}

/* The checker compares each copy with the bytes that entered the FIFO, in their order. */
static void a_wrapped_aux_buffer_is_read_oldest_first(void **state)
{
	struct rig *rig = *state;

	map(rig, rig->trace, (struct consumer_layout){ .aux_pages = 2 });
	consumer_enable(rig->trace);
	for (uint64_t round = 1; round <= 3; round++) {
		execute(rig, 300000);
		free(read_aux(rig));
		assert_int_equal(stats(rig).bytes.delivered, round * 8 * KIB);
	}
	assert_true(stats(rig).bytes.overwritten > 0);
	assert_true(stats(rig).decode.instructions > 0);
}

static void each_way_of_reading_keeps_to_its_kind_of_buffer(void **state)
{
	struct rig *rig = *state;
	uint8_t *copy = NULL;
	size_t size;

	assert_int_equal(consumer_read_aux(rig->trace, &copy, &size, &rig->error), -EINVAL);
	map(rig, rig->trace, (struct consumer_layout){ 1, 4, true, true, { 0 } });
	assert_int_equal(consumer_read_aux(rig->trace, &copy, &size, &rig->error), -EINVAL);
	assert_contains(rig->error.text, "no read-only AUX buffer");
	assert_int_equal(consumer_read_data(rig->trace, &copy, &size, &rig->error), -EINVAL);
	assert_null(copy);

	map(rig, rig->switches, (struct consumer_layout){ .data_pages = 1 });
	switch_tasks(rig, 1);
	assert_int_equal(consumer_drain_records(rig->switches, NULL, NULL), 0);
	assert_int_equal(consumer_drain_aux(rig->switches, UINT64_MAX, NULL, NULL), 0);
}

static void draining_gives_every_record_once_across_the_wrap(void **state)
{
	struct deque bytes = DEQUE_OF(uint8_t);
	struct rig *rig = *state;

	map(rig, rig->switches, (struct consumer_layout){ .data_pages = 1, .data_writable = true });
	for (int round = 0; round < 10; round++) {
		switch_tasks(rig, 50);
		assert_int_equal(consumer_drain_records(rig->switches, collect, &bytes),
				 100 * SWITCH_RECORD_BYTES);
	}
	assert_int_equal(bytes.count, 1000 * SWITCH_RECORD_BYTES);
	assert_switches_are_in_order(deque_at(&bytes, 0), bytes.count);
	deque_free(&bytes);
}

static void a_truncated_event_resumes_once_it_is_drained_and_enabled(void **state)
{
	struct deque bytes = DEQUE_OF(uint8_t);
	struct rig *rig = *state;

	map(rig, rig->trace, (struct consumer_layout){ 1, 4, true, true, { 0 } });
	consumer_enable(rig->trace);
	for (uint64_t round = 1; round <= 2; round++) {
		execute(rig, 500000);
		assert_int_equal(stats(rig).rings.truncated, round);
		assert_int_equal(consumer_drain_aux(rig->trace, 100, collect, &bytes), 100);
		consumer_drain_aux(rig->trace, UINT64_MAX, collect, &bytes);
		assert_int_equal(bytes.count, round * 16 * KIB);
		consumer_enable(rig->trace);
	}
	deque_free(&bytes);
}

#define ON_RIG(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_RIG(a_refused_open_names_its_cause),
		ON_RIG(the_control_page_describes_both_buffers),
		ON_RIG(a_refused_map_leaves_nothing_mapped),
		ON_RIG(only_what_runs_while_enabled_is_traced),
		ON_RIG(enable_and_disable_reach_the_whole_group),
		ON_RIG(a_read_only_data_buffer_is_read_oldest_first),
		ON_RIG(a_read_only_aux_buffer_is_paused_for_the_read_and_restored),
		ON_RIG(a_wrapped_aux_buffer_is_read_oldest_first),
		ON_RIG(each_way_of_reading_keeps_to_its_kind_of_buffer),
		ON_RIG(draining_gives_every_record_once_across_the_wrap),
		ON_RIG(a_truncated_event_resumes_once_it_is_drained_and_enabled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
