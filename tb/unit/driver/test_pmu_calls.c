/*
 * When the core calls a PMU, and in what order. The PMU writes each call down: "[" and "]" for a
 * hold, "+", "-" and "?" for add, del and read with the event's letter, "f" for a flush, and "!"
 * for an interrupt.
 */
#include <stdio.h>

#include "driver/perf/format.h"
#include "tb/unit/driver/stub_pmu.h"
#include "tb/unit/driver/user.h"

#define OWN_BITS	   MASK64(41, 40)
#define NAMED(letter, ...) STUB_ATTR(.config = (letter), __VA_ARGS__)
#define TIMES		   (ABI_FORMAT_TOTAL_TIME_ENABLED | ABI_FORMAT_TOTAL_TIME_RUNNING)

static struct traced t;
static struct perf_pmu own;
static char calls[64];
static uint64_t raised_meanwhile;

/* Each call takes time, as on real hardware. */
static void note(char call, uint64_t letter)
{
	size_t length = strlen(calls);

	snprintf(calls + length, sizeof(calls) - length, "%c%c", call, (char)letter);
	t.mock.now += 7;
}

static void expect_calls(const char *expected)
{
	assert_string_equal(calls, expected);
	calls[0] = '\0';
}

static int own_add(struct perf_event *event)
{
	note('+', event->attr.config);
	event->itrace_started = true;
	return 0;
}

static void own_del(struct perf_event *event)
{
	note('-', event->attr.config);
}

static void own_read(struct perf_event *event)
{
	note('?', event->attr.config);
}

static void own_flush(struct perf_pmu *pmu)
{
	(void)pmu;
	note('f', 0);
}

static void own_hold(struct perf_pmu *pmu, bool held)
{
	(void)pmu;
	note(held ? '[' : ']', 0);
}

static uint64_t own_pmi_bits(struct perf_pmu *pmu)
{
	(void)pmu;
	return OWN_BITS;
}

/* Notes its two bits as a digit, and "m" while the LVT entry is masked. */
static void own_interrupt(struct perf_pmu *pmu, uint64_t status, const struct perf_regs *regs)
{
	assert_ptr_equal(pmu, &own);
	assert_ptr_equal(regs, &t.mock.regs);
	assert_int_equal(status & (~OWN_BITS | mock_cpu(&t.mock)->global_status), 0);
	note('!', '0' + (status >> 40));
	if (mock_cpu(&t.mock)->lvt_masked)
		note('m', 0);
	if (raised_meanwhile)
		mock_raise(&t.mock, raised_meanwhile);
	raised_meanwhile = 0;
}

static void start(unsigned flags, struct abi_attr attr)
{
	static const struct perf_pmu_ops ops = {
		.event_init = stub_accept,
		.release = stub_release,
		.add = own_add,
		.del = own_del,
		.read = own_read,
		.flush = own_flush,
		.hold = own_hold,
		.pmi_bits = own_pmi_bits,
		.interrupt = own_interrupt,
		.setup_aux = stub_setup_aux,
		.free_aux = stub_free_aux,
	};

	user_boot_core(&t.mock);
	own = (struct perf_pmu){ .ops = &ops, .type = STUB_TYPE, .flags = flags };
	assert_int_equal(perf_pmu_register(t.mock.core, &own), 0);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = user_open_mapped(&t.mock, attr, ON_TASK(t.task), 1);
	calls[0] = '\0';
}

static void a_switch_is_one_hold_with_a_flush_and_members_leave_first(void **state)
{
	struct perf_event *member;

	(void)state;
	start(0, NAMED('a'));
	member = user_open(&t.mock, NAMED('b'), IN_GROUP(t.task, t.user.event));
	expect_calls("[-a+a+b]");
	user_count(member);
	expect_calls("[?a?b]");
	perf_task_sched_out(t.task, false);
	expect_calls("[-b-af]");
	perf_task_sched_in(t.task);
	expect_calls("[f+a+b]");
	perf_task_exit(t.task);
	expect_calls("[-b-af]");
	perf_event_close(member);
	user_close(&t.user);
	expect_calls("");
	mock_shutdown(&t.mock);
}

static void what_starts_in_one_hold_starts_at_one_time(void **state)
{
	const uint64_t flags = ABI_ATTR_DISABLED | ABI_ATTR_ENABLE_ON_EXEC;
	struct perf_event *events[2];
	uint64_t words[2][3];

	(void)state;
	start(0, NAMED('a', .flags = flags, .read_format = TIMES));
	events[0] = t.user.event;
	events[1] = user_open(&t.mock, NAMED('b', .flags = flags, .read_format = TIMES),
			      ON_TASK(t.task));
	calls[0] = '\0';
	perf_task_exec(t.task, "a", false);
	expect_calls("[+a+b]");
	traced_switch(&t);
	perf_task_sched_out(t.task, false);
	for (size_t i = 0; i < 2; i++) {
		assert_int_equal(perf_event_read(events[i], words[i], sizeof(words[i])), 24);
		assert_int_equal(words[i][1], words[0][1]);
		assert_int_equal(words[i][2], words[0][1]);
	}
	assert_true(words[0][1] > 0);
	perf_event_close(events[1]);
	traced_finish(&t);
}

static void a_pmi_serves_each_cause_once_even_one_that_arose_under_the_mask(void **state)
{
	(void)state;
	start(0, NAMED('a'));
	mock_nmi(&t.mock);
	expect_calls("[]");
	mock_raise(&t.mock, BIT64(39) | OWN_BITS);
	mock_nmi(&t.mock);
	expect_calls("[!3m]");
	mock_raise(&t.mock, BIT64(41));
	raised_meanwhile = BIT64(41);
	mock_nmi(&t.mock);
	expect_calls("[!2m!2]");
	assert_int_equal(mock_cpu(&t.mock)->global_status, BIT64(39));
	traced_finish(&t);
}

static bool note_sample(struct perf_event *event, const struct perf_sample *sample)
{
	(void)event;
	(void)sample;
	note('s', 0);
	return true;
}

static void the_timer_samples_with_the_pmus_held(void **state)
{
	static const struct perf_format format = { .name = "noted", .write = note_sample };
	struct perf_event *clock;

	(void)state;
	start(0, NAMED('a'));
	assert_int_equal(perf_format_register(t.mock.core, &format), 0);
	clock = user_open(&t.mock, SW_ATTR(CPU_CLOCK, .sample_period = 20000),
			  (struct perf_open_request){ .format = "noted" });
	calls[0] = '\0';
	t.mock.now += 20000;
	perf_timer(t.mock.core, &t.mock.regs);
	expect_calls("[s]");
	perf_event_close(clock);
	traced_finish(&t);
}

static void a_new_aux_area_restarts_a_group_only_if_its_writer_is_enabled(void **state)
{
	(void)state;
	for (int enabled = 0; enabled < 2; enabled++) {
		struct user member;

		start(0, NAMED('a'));
		member = user_open_mapped(&t.mock,
					  NAMED('b', .flags = enabled ? 0 : ABI_ATTR_DISABLED),
					  IN_GROUP(t.task, t.user.event), 1);
		calls[0] = '\0';
		assert_int_equal(user_map_aux(&member, 4 * KIB, true), 0);
		expect_calls(enabled ? "[-b-a+a+b]" : "");
		user_close(&member);
		traced_finish(&t);
	}
}

static void only_a_traces_first_start_is_reported(void **state)
{
	(void)state;
	for (int is_trace = 0; is_trace < 2; is_trace++) {
		start(is_trace ? PERF_PMU_ITRACE : PERF_PMU_EXCLUSIVE,
		      NAMED('a', .flags = ABI_ATTR_DISABLED));
		perf_event_enable(t.user.event, false);
		assert_int_equal(user_count_records(&t.user, ABI_RECORD_ITRACE_START), is_trace);
		traced_switch(&t);
		assert_int_equal(user_count_records(&t.user, ABI_RECORD_ITRACE_START), 0);
		traced_finish(&t);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_switch_is_one_hold_with_a_flush_and_members_leave_first),
		cmocka_unit_test(what_starts_in_one_hold_starts_at_one_time),
		cmocka_unit_test(a_pmi_serves_each_cause_once_even_one_that_arose_under_the_mask),
		cmocka_unit_test(the_timer_samples_with_the_pmus_held),
		cmocka_unit_test(a_new_aux_area_restarts_a_group_only_if_its_writer_is_enabled),
		cmocka_unit_test(only_a_traces_first_start_is_reported),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
