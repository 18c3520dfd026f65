/* Each byte of PERF_RECORD_SAMPLE, in a ring that held other bytes before. */
#include "driver/perf/format.h"
#include "tb/unit/driver/stub_pmu.h"
#include "tb/unit/driver/user.h"

#define TRACE_WORD UINT64_C(0x7777777777777777)
#define COUNT	   33

static const uint64_t hardware_record[] = { 0x1111111122222222, 0x3333333344444444 };
/* In the order of perf_event_open(2). */
static const uint64_t fields[] = {
	ABI_SAMPLE_IDENTIFIER, ABI_SAMPLE_IP,	ABI_SAMPLE_TID,	      ABI_SAMPLE_TIME,
	ABI_SAMPLE_ADDR,       ABI_SAMPLE_ID,	ABI_SAMPLE_STREAM_ID, ABI_SAMPLE_CPU,
	ABI_SAMPLE_PERIOD,     ABI_SAMPLE_READ, ABI_SAMPLE_RAW,	      ABI_SAMPLE_AUX,
};

static struct traced t;
static struct user_record record;
static struct perf_aux_handle handle;
static bool can_copy;

static bool own_snapshot(struct perf_event *event, struct perf_output *out, size_t size)
{
	assert_ptr_equal(event, t.user.event);
	assert_true(size > 0);
	for (size_t done = 0; can_copy && done < size; done += 8)
		perf_output_u64(out, TRACE_WORD);
	return can_copy;
}

static void start(void)
{
	static const struct perf_pmu_ops ops = {
		.event_init = stub_accept,
		.release = stub_release,
		.add = stub_accept,
		.del = stub_ignore,
		.setup_aux = stub_setup_aux,
		.free_aux = stub_free_aux,
		.snapshot_aux = own_snapshot,
	};
	static struct perf_pmu own = { .ops = &ops, .type = STUB_TYPE };

	user_boot_core(&t.mock);
	assert_int_equal(perf_pmu_register(t.mock.core, &own), 0);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = user_open_mapped(&t.mock, STUB_ATTR(), ON_TASK(t.task), 1);
	can_copy = true;
}

static void start_tracing(bool writable)
{
	assert_int_equal(user_map_aux(&t.user, 4 * KIB, writable), 0);
	assert_non_null(perf_aux_output_begin(&handle, t.user.event));
}

static void finish(void)
{
	if (handle.event)
		perf_aux_output_end(&handle, 0);
	traced_finish(&t);
}

/* Leaves a new member's only sample in the record, and returns the member's id. */
static uint64_t take_sample(uint64_t type, uint32_t trace_size, bool user, bool precise)
{
	const struct perf_sample sample = {
		.origin = { .pid = 1, .tid = 2, .cpu = 3, .time = 4 },
		.regs = { .ip = 5, .user = user },
		.address = 6,
		.period = 7,
		.record = precise ? hardware_record : NULL,
		.record_size = precise ? sizeof(hardware_record) : 0,
	};
	struct user member = user_open_mapped(
		&t.mock,
		STUB_ATTR(.sample_period = 100, .sample_type = type, .aux_sample_size = trace_size),
		IN_GROUP(t.task, t.user.event), 1);
	uint64_t id = perf_event_id(member.event);

	memset(member.data.pages[1], 0xff, PAGE_BYTES);
	perf_event_count(member.event, COUNT);
	perf_event_sample(member.event, &sample);
	user_expect_record(&member, ABI_RECORD_SAMPLE, &record);
	user_close(&member);
	return id;
}

static void check_sample(uint64_t type, bool user, bool precise)
{
	uint64_t id = take_sample(type, 16, user, precise);
	const uint64_t words[] = { id, 5, UINT64_C(2) << 32 | 1, 4, 6, id, id, 3, 7, COUNT };
	/* A length of 32 bits, the record, and zeros up to a whole word. */
	const uint64_t raw[] = { 0x2222222200000014, 0x4444444411111111, 0x33333333 };
	size_t at = 0;

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		if (type & fields[i])
			assert_int_equal(record.word[at++], words[i]);
	}
	for (size_t i = 0; type & ABI_SAMPLE_RAW && i < (precise ? COUNT_OF(raw) : 1); i++)
		assert_int_equal(record.word[at++], precise ? raw[i] : 4);
	for (size_t i = 0; type & ABI_SAMPLE_AUX && i < 3; i++)
		assert_int_equal(record.word[at++], i ? TRACE_WORD : 16);
	assert_int_equal(record.header.size, 8 + 8 * at);
	assert_int_equal(record.header.misc,
			 (user ? ABI_RECORD_MISC_USER : ABI_RECORD_MISC_KERNEL) |
				 (precise ? ABI_RECORD_MISC_EXACT_IP : 0));
}

static void a_sample_holds_just_the_fields_that_were_asked_for_in_order(void **state)
{
	uint64_t all = 0;

	(void)state;
	start();
	start_tracing(false);
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		all |= fields[i];
	for (unsigned kind = 0; kind < 4; kind++) {
		check_sample(0, kind & 1, kind & 2);
		check_sample(all, kind & 1, kind & 2);
		for (size_t i = 0; i < COUNT_OF(fields); i++) {
			check_sample(fields[i], kind & 1, kind & 2);
			check_sample(all ^ fields[i], kind & 1, kind & 2);
		}
	}
	finish();
}

static void expect_trace(uint32_t asked, uint64_t size, uint64_t word)
{
	take_sample(ABI_SAMPLE_AUX, asked, true, false);
	assert_int_equal(record.header.size, 16 + size);
	assert_int_equal(record.word[0], size);
	for (size_t i = 0; i < size / 8; i++)
		assert_int_equal(record.word[1 + i], word);
}

static void trace_comes_in_whole_words_which_are_zero_if_the_pmu_cannot_copy(void **state)
{
	(void)state;
	start();
	start_tracing(false);
	for (uint32_t asked = 0; asked <= 24; asked++) {
		can_copy = true;
		expect_trace(asked, asked - asked % 8, TRACE_WORD);
		can_copy = false;
		expect_trace(asked, asked - asked % 8, 0);
	}
	finish();
}

static void only_a_snapshot_ring_that_is_being_written_gives_trace(void **state)
{
	(void)state;
	for (int writable = 0; writable < 2; writable++) {
		start();
		expect_trace(8, 0, 0);
		start_tracing(writable);
		expect_trace(8, writable ? 0 : 8, TRACE_WORD);
		perf_aux_output_end(&handle, 0);
		expect_trace(8, 0, 0);
		user_unmap(&t.user, &t.user.aux);
		user_unmap(&t.user, &t.user.data);
		expect_trace(8, 0, 0);
		finish();
	}
}

static void any_other_field_is_refused_but_only_if_the_event_samples(void **state)
{
	(void)state;
	start();
	for (uint64_t field = 1; field < ABI_SAMPLE_MAX; field <<= 1) {
		bool is_known = false;

		for (size_t i = 0; i < COUNT_OF(fields); i++)
			is_known |= field == fields[i];
		for (uint64_t period = 0; period < 2; period++) {
			/* No PMU has a branch stack, so not even a counting event may ask. */
			bool refused = period ? !is_known : field == ABI_SAMPLE_BRANCH_STACK;

			assert_int_equal(user_open_error(&t.mock,
							 STUB_ATTR(.sample_period = period,
								   .sample_type = field,
								   .sample_regs_user = 1,
								   .sample_regs_intr = 1),
							 ON_TASK(t.task)),
					 refused ? EOPNOTSUPP : 0);
		}
	}
	finish();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sample_holds_just_the_fields_that_were_asked_for_in_order),
		cmocka_unit_test(trace_comes_in_whole_words_which_are_zero_if_the_pmu_cannot_copy),
		cmocka_unit_test(only_a_snapshot_ring_that_is_being_written_gives_trace),
		cmocka_unit_test(any_other_field_is_refused_but_only_if_the_event_samples),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
