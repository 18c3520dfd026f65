/* Null handles, bad addresses and calls in the wrong state return an error and change nothing. */
#include <errno.h>
#include <linux/perf_event.h>

#include "tb/system/library/bench.h"

static const struct perf_event_attr TRACE = { .type = TOPASIM_PERF_TYPE_PT, .size = sizeof(TRACE) };
static const char *const TRUE[] = { "true", NULL };

static void assert_all(int expected, const int64_t *results, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (results[i] != expected)
			give_up("call %zu returned %lld, not %d", i, (long long)results[i],
				expected);
}

#define assert_each(expected, ...) \
	assert_all(expected, (int64_t[]){ __VA_ARGS__ }, COUNT_OF(((int64_t[]){ __VA_ARGS__ })))

static void every_call_refuses_a_null_handle(void **state)
{
	const struct topasim_finding *finding;
	struct topasim_region region = { 0, PAGE_BYTES };
	struct topasim_event *event;
	struct topasim_ring *ring;
	uint32_t regs[4];
	uint64_t word;
	void *pages;

	(void)state;
	assert_each(-EINVAL, topasim_create(NULL, NULL), topasim_destroy(NULL), topasim_cpus(NULL),
		    topasim_record_waves(NULL, 0, "x"), topasim_cpuid(NULL, 0, 0, regs),
		    topasim_rdmsr(NULL, 0, 0x10, &word), topasim_rdmsr_safe(NULL, 0, 0x10, &word),
		    topasim_wrmsr(NULL, 0, 0x570, 0), topasim_wrmsr_safe(NULL, 0, 0x570, 0),
		    topasim_wait(NULL, 0, 1), topasim_on_pmi(NULL, NULL, NULL),
		    topasim_hold_pmi(NULL, 0), topasim_release_pmi(NULL, 0, 0),
		    topasim_alloc(NULL, PAGE_BYTES, &pages, &word), topasim_free(NULL, &word),
		    topasim_read_memory(NULL, 0, &word, 8), topasim_write_memory(NULL, 0, &word, 8),
		    topasim_program(NULL, TRUE), topasim_execute(NULL, 1),
		    topasim_feed(NULL, 0, &word, 8), topasim_switch_out(NULL),
		    topasim_switch_in(NULL), topasim_ring_declare(NULL, &region, 1, 0, &ring),
		    topasim_ring_consume(NULL, &word, 8), topasim_ring_rewind(NULL),
		    topasim_ring_release(NULL), topasim_figure(NULL, "cycles", &word),
		    topasim_check(NULL), topasim_finding(NULL, 0, &finding),
		    topasim_event_open(NULL, &TRACE, 0, -1, NULL, &event),
		    topasim_event_close(NULL), topasim_event_ioctl(NULL, 0, 0),
		    topasim_event_poll(NULL), topasim_event_read(NULL, &word, 8),
		    topasim_prctl(NULL, 31), topasim_event_mmap(NULL, 0, PAGE_BYTES, 1, &pages),
		    topasim_event_munmap(NULL, &word), topasim_event_consume(NULL, &word, 8),
		    topasim_event_on_wakeup(NULL, NULL, NULL, 0), topasim_event_map(NULL, 1, 1, 0),
		    topasim_event_buffer(NULL, TOPASIM_AUX, &pages),
		    topasim_event_drain(NULL, TOPASIM_AUX, NULL, NULL));
	assert_contains(topasim_error(), "null pointer");
}

static void bad_arguments_let_no_time_pass(void **state)
{
	struct bench *bench = bench_open("");
	uint64_t before = bench_figure(bench, "cycles"), word = 0;
	struct topasim *sim = bench->sim;
	void *pages;

	(void)state;
	assert_each(-EINVAL, topasim_cpuid(sim, 0, 0, NULL), topasim_rdmsr(sim, 0, 0x10, NULL),
		    topasim_rdmsr(sim, 1, 0x10, &word), topasim_wait(sim, 0, UINT64_MAX),
		    topasim_hold_pmi(sim, 64), topasim_record_waves(sim, 0, NULL),
		    topasim_record_waves(sim, 0, "."), topasim_alloc(sim, 0, &pages, &word),
		    topasim_alloc(sim, 12 * KIB, &pages, &word),
		    topasim_alloc(sim, 256 * MIB, &pages, &word),
		    topasim_alloc(sim, PAGE_BYTES, NULL, &word), topasim_free(sim, &word),
		    topasim_read_memory(sim, 0, NULL, 8), topasim_program(sim, NULL),
		    topasim_program(sim, TRUE + 1), topasim_execute(sim, TOPASIM_TO_THE_END),
		    topasim_feed(sim, 0, &word, 8), topasim_figure(sim, NULL, &word),
		    topasim_finding(sim, 0, NULL), topasim_prctl(sim, 0),
		    topasim_event_open(sim, NULL, 0, -1, NULL, NULL));
	assert_each(-ENOENT, topasim_program(sim, (const char *[]){ "./absent", NULL }),
		    topasim_record_waves(sim, 0, "absent/waves.fst"));
	assert_int_equal(topasim_figure(sim, "cycle", &word), -ENOENT);
	assert_contains(topasim_error(), "did you mean 'cycles'");
	assert_int_equal(bench_figure(bench, "cycles"), before);
	assert_no_findings(bench);
	bench_close(bench);
}

static void a_count_that_no_buffer_can_have_is_refused(void **state)
{
	struct bench *bench = bench_open("source=raw");

	(void)state;
	assert_int_equal(topasim_feed(bench->sim, 0, "", SIZE_MAX), -EINVAL);
	assert_contains(topasim_error(), "negative");
	bench_close(bench);
}

static void a_bad_setting_is_named(void **state)
{
	struct topasim *sim = NULL;

	(void)state;
	assert_int_equal(topasim_create((const char *[]){ "pmi.skip=1", NULL }, &sim), -EINVAL);
	assert_contains(topasim_error(), "pmi.skid");
	assert_null(sim);
}

static void a_span_that_leaves_memory_stores_nothing(void **state)
{
	struct bench *bench = bench_open("");
	struct topasim_region past = { MSR_BIT(39) - PAGE_BYTES, 2 * PAGE_BYTES };
	uint64_t last = MSR_BIT(39) - 8, words[2] = { 1, 2 };

	(void)state;
	assert_each(-EFAULT, topasim_write_memory(bench->sim, last, words, 16),
		    topasim_write_memory(bench->sim, UINT64_MAX - 3, words, 8),
		    topasim_read_memory(bench->sim, 8, words, SIZE_MAX),
		    topasim_read_memory(bench->sim, last + 1, words, 8),
		    topasim_ring_declare(bench->sim, &past, 1, 0, &bench->ring));
	assert_int_equal(words[0], 1);
	assert_done(topasim_read_memory(bench->sim, last, words, 8));
	assert_int_equal(words[0], 0);
	bench_close(bench);
}

static void a_ring_is_refused_whole_and_guards_its_pages(void **state)
{
	struct topasim_region twice[] = { { 0x10000, 8 * KIB }, { 0x11000, PAGE_BYTES } };
	struct topasim_region ragged = { 0x10000, 100 }, huge = { 0, 8 * GIB };
	struct bench *bench = bench_open("");
	struct topasim *sim = bench->sim;
	struct topasim_event *event;
	struct topasim_ring *ring;
	uint64_t address;
	void *pages;

	(void)state;
	assert_each(-EINVAL, topasim_ring_declare(sim, twice, 2, 0, &ring),
		    topasim_ring_declare(sim, twice, 0, 0, &ring),
		    topasim_ring_declare(sim, twice, 1, 2, &ring),
		    topasim_ring_declare(sim, &ragged, 1, 0, &ring),
		    topasim_ring_declare(sim, &huge, 1, 0, &ring));
	assert_done(topasim_alloc(sim, PAGE_BYTES, &pages, &address));
	twice[1].address = address;
	assert_done(topasim_ring_declare(sim, twice, 2, 0, &ring));
	assert_int_equal(topasim_ring_declare(sim, twice, 1, 0, &bench->ring), -EINVAL);

	bench_wr(bench, MSR_RTIT_OUTPUT_BASE, 0x10000);
	bench_wr(bench, MSR_RTIT_OUTPUT_MASK_PTRS, 8 * KIB - 1);
	bench_wr(bench, MSR_RTIT_CTL, TRACE_USER);
	twice[0].address = 0x20000;
	assert_each(-EBUSY, topasim_free(sim, pages), topasim_ring_rewind(ring),
		    topasim_ring_release(ring),
		    topasim_ring_declare(sim, twice, 1, 0, &bench->ring),
		    topasim_event_open(sim, &TRACE, 0, -1, NULL, &event));
	bench_wr(bench, MSR_RTIT_CTL, 0);
	assert_done(topasim_ring_release(ring));
	assert_done(topasim_free(sim, pages));
	assert_int_equal(topasim_free(sim, pages), -EINVAL);
	assert_no_findings(bench);
	bench_close(bench);
}

static void assert_only_main_may_steer(struct bench *bench)
{
	uint64_t before = bench_figure(bench, "cycles"), word = 0;
	struct topasim *sim = bench->sim;
	struct topasim_event *event;

	assert_each(-EBUSY, topasim_destroy(sim), topasim_execute(sim, 1),
		    topasim_feed(sim, 0, &word, 8), topasim_program(sim, TRUE),
		    topasim_switch_out(sim), topasim_on_pmi(sim, NULL, NULL),
		    topasim_hold_pmi(sim, 0), topasim_record_waves(sim, 0, "absent/waves.fst"),
		    topasim_rdmsr(sim, 1, 0x10, &word),
		    topasim_event_open(sim, &TRACE, 0, -1, NULL, &event));
	assert_int_equal(bench_figure(bench, "cycles"), before);
	function_called();
}

static void misbehaving_handler(struct topasim *sim, const struct topasim_pmi *pmi, void *context)
{
	struct bench *bench = context;

	assert_only_main_may_steer(bench);
	assert_int_equal(topasim_ring_release(bench->ring), -EBUSY);
	assert_contains(topasim_error(), "from inside a PMI handler");
	assert_done(topasim_wait(sim, pmi->cpu, 100));
}

static void a_pmi_handler_cannot_run_or_end_the_machine(void **state)
{
	struct bench *bench = bench_open("source=raw cpus=2");

	(void)state;
	bench_build_table(bench, 2, PAGE_BYTES);
	bench->table[0] |= ENTRY_INT;
	bench_declare(bench, 0);
	assert_done(topasim_on_pmi(bench->sim, misbehaving_handler, bench));
	bench_wr(bench, MSR_X2APIC_LVT_PMI, LVT_NMI);
	bench_start(bench);
	expect_function_call(assert_only_main_may_steer);
	assert_done(bench_feed(bench, 6000));
	assert_int_equal(bench_figure(bench, "bytes.written"), 6000);
	assert_no_findings(bench);
	bench_close(bench);
}

struct reading {
	struct bench *bench;
	struct topasim_event *event;
};

static void misbehaving_sink(void *context, const void *bytes, size_t count)
{
	struct reading *reading = context;

	assert_only_main_may_steer(reading->bench);
	assert_each(-EBUSY, topasim_event_drain(reading->event, TOPASIM_AUX, NULL, NULL),
		    topasim_event_consume(reading->event, bytes, count),
		    topasim_event_ioctl(reading->event, PERF_EVENT_IOC_DISABLE, 0));
}

static void misbehaving_reader(struct topasim_event *event, void *context)
{
	struct reading *reading = context;

	assert_only_main_may_steer(reading->bench);
	assert_each(-EBUSY, topasim_event_close(event), topasim_wait(reading->bench->sim, 0, 1));
	assert_true(topasim_event_drain(event, TOPASIM_AUX, misbehaving_sink, reading) > 0);
}

static void a_reader_or_a_sink_cannot_either(void **state)
{
	struct reading reading = { bench_open("source=raw cpus=2"), NULL };

	(void)state;
	assert_done(topasim_event_open(reading.bench->sim, &TRACE, -1, 0, NULL, &reading.event));
	assert_done(topasim_event_map(reading.event, 1, 4, 0));
	assert_done(topasim_event_on_wakeup(reading.event, misbehaving_reader, &reading, 0));
	expect_function_calls(assert_only_main_may_steer, 2);
	assert_done(bench_feed(reading.bench, 10000));
	assert_no_findings(reading.bench);
	bench_close(reading.bench);
}

static void an_event_refuses_what_it_cannot_do(void **state)
{
	struct bench *bench = bench_open(""), *other = bench_open("");
	struct topasim_region region = { 0, PAGE_BYTES };
	struct topasim_event *event, *foreign;
	void *address;

	(void)state;
	assert_done(topasim_event_open(bench->sim, &TRACE, 0, -1, NULL, &event));
	assert_done(topasim_event_open(other->sim, &TRACE, 0, -1, NULL, &foreign));
	assert_each(-EINVAL, topasim_event_open(bench->sim, &TRACE, 0, -1, foreign, &event),
		    topasim_event_ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)foreign),
		    topasim_event_ioctl(event, PERF_EVENT_IOC_ID, 0),
		    topasim_event_ioctl(event, PERF_EVENT_IOC_SET_FILTER, 0),
		    topasim_event_map(event, 3, 4, 0),
		    topasim_event_map(event, 1, (size_t)1 << 52, 0),
		    topasim_event_map(event, 1, 4, TOPASIM_CONTROL),
		    topasim_event_munmap(event, &address),
		    topasim_event_buffer(event, TOPASIM_AUX | TOPASIM_DATA, &address));
	assert_int_equal(topasim_event_map(event, 1, 4 * GIB / PAGE_BYTES, 0), -EINVAL);
	assert_contains(topasim_error(), "up to 2G in all");
	bench_execute(bench, 1);
	assert_each(-EBUSY, topasim_event_drain(event, TOPASIM_AUX, NULL, NULL),
		    topasim_event_consume(event, &address, 1), topasim_program(bench->sim, TRUE),
		    topasim_on_pmi(bench->sim, NULL, NULL),
		    topasim_ring_declare(bench->sim, &region, 1, 0, &bench->ring));
	assert_done(topasim_event_map(event, 1, 4, 0));
	assert_done(topasim_event_buffer(event, TOPASIM_AUX, &address));
	assert_each(-EBUSY, topasim_event_map(event, 1, 4, 0),
		    topasim_event_munmap(event, address));
	assert_no_findings(bench);
	bench_close(bench);
	bench_close(other);
}

static void a_tail_beyond_the_head_cannot_be_drained_from(void **state)
{
	struct bench *bench = bench_open("");
	struct perf_event_mmap_page *control;
	struct topasim_event *event;

	(void)state;
	assert_done(topasim_event_open(bench->sim, &TRACE, 0, -1, NULL, &event));
	assert_done(topasim_event_map(event, 1, 4, 0));
	assert_done(topasim_event_buffer(event, TOPASIM_CONTROL, (void **)&control));
	control->aux_tail = control->aux_head + 1;
	control->data_tail = control->data_head + 8;
	assert_each(-EINVAL, topasim_event_drain(event, TOPASIM_DATA, NULL, NULL),
		    topasim_event_drain(event, TOPASIM_AUX, NULL, NULL));
	assert_contains(topasim_error(), "_tail is ");
	assert_int_equal(control->aux_tail, control->aux_head + 1);
	bench_close(bench);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_call_refuses_a_null_handle),
		cmocka_unit_test(bad_arguments_let_no_time_pass),
		cmocka_unit_test(a_count_that_no_buffer_can_have_is_refused),
		cmocka_unit_test(a_bad_setting_is_named),
		cmocka_unit_test(a_span_that_leaves_memory_stores_nothing),
		cmocka_unit_test(a_ring_is_refused_whole_and_guards_its_pages),
		cmocka_unit_test(a_pmi_handler_cannot_run_or_end_the_machine),
		cmocka_unit_test(a_reader_or_a_sink_cannot_either),
		cmocka_unit_test(an_event_refuses_what_it_cannot_do),
		cmocka_unit_test(a_tail_beyond_the_head_cannot_be_drained_from),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
