/* What the two front ends report. The audit holds every run to the contract and the code bytes. */
#include "tb/unit/workload/trial.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "sim/base/util.h"

static const enum front_end qemu = FRONT_END_QEMU, step = FRONT_END_STEP;

static struct audit_totals run(void **state, char *const *command)
{
	return trial_expect(trial_front_end(state), command, 0);
}

/* Walks both streams side by side, and returns the totals of qemu's. */
static struct audit_totals compare_front_ends(char *const *command, int wait_status)
{
	struct trial trials[] = { { .options.front_end = qemu }, { .options.front_end = step } };
	size_t taken[] = { 0, 0 };
	bool more[2];

	for (size_t i = 0; i < 2; i++) {
		trial_start(&trials[i], command);
		more[i] = trial_skip_to(&trials[i], WORKLOAD_RUN);
	}
	while (more[0] && more[1]) {
		assert_memory_equal(&trials[0].item.run.groups[taken[0]],
				    &trials[1].item.run.groups[taken[1]],
				    sizeof(struct retire_group));
		for (size_t i = 0; i < 2; i++) {
			if (++taken[i] == trials[i].item.run.count) {
				more[i] = trial_skip_to(&trials[i], WORKLOAD_RUN);
				taken[i] = 0;
			}
		}
	}
	for (size_t i = 0; i < 2; i++) {
		assert_false(more[i]);
		assert_int_equal(trials[i].item.wait_status & ~WCOREFLAG, wait_status);
		trial_close(&trials[i]);
	}
	return trials[0].totals;
}

static void qemu_equals_single_stepping_on_every_kind_of_branch(void **state)
{
	struct audit_totals totals = compare_front_ends(COMMAND(PROGRAM("branches")), 0);

	(void)state;
	for (enum flow flow = FLOW_NONE; flow <= FLOW_FAR; flow++)
		assert_true(totals.flows[flow]);
	assert_int_equal(totals.flows[FLOW_EVENT], 0);
	assert_int_equal(totals.flows[FLOW_FAR], 41); /* one a round, and the exit */
}

static void qemu_equals_single_stepping_up_to_a_fatal_fault(void **state)
{
	static const struct {
		char *how;
		int signal;
	} deaths[] = { { "store", SIGSEGV },  { "call", SIGSEGV },	 { "divide", SIGFPE },
		       { "illegal", SIGILL }, { "breakpoint", SIGTRAP }, { "kill", SIGKILL } };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(deaths); i++) {
		struct audit_totals totals = compare_front_ends(
			COMMAND(PROGRAM("crash"), deaths[i].how), deaths[i].signal);

		assert_int_equal(totals.flows[FLOW_EVENT], deaths[i].signal != SIGKILL);
	}
}

static void qemu_equals_single_stepping_across_caught_faults(void **state)
{
	(void)state;
	assert_int_equal(
		compare_front_ends(COMMAND(PROGRAM("crash"), "recover"), 0).flows[FLOW_EVENT], 10);
}

static void timer_signals_under_qemu_add_only_their_handlers(void **state)
{
	struct audit_totals calm = trial_expect(qemu, COMMAND(PROGRAM("ticks"), "0"), 0);
	struct audit_totals ticked = trial_expect(qemu, COMMAND(PROGRAM("ticks"), "1"), 0);
	uint64_t ticks = ticked.flows[FLOW_RETURN] - calm.flows[FLOW_RETURN];
	/* A tick that interrupts a system call has its one instruction run again. */
	uint64_t restarts = ticked.flows[FLOW_FAR] - calm.flows[FLOW_FAR] - ticks;

	(void)state;
	assert_in_range(ticked.flows[FLOW_EVENT], 1, ticks);
	assert_int_equal(ticked.user_instructions, calm.user_instructions + 3 * ticks + restarts);
	assert_in_range(restarts, 0, ticks);
	assert_int_equal(ticked.flows[FLOW_CALL_INDIRECT], calm.flows[FLOW_CALL_INDIRECT]);
	assert_int_equal(ticked.flows[FLOW_TAKEN], calm.flows[FLOW_TAKEN]);
}

static void a_dynamically_linked_program_repeats_under_qemu(void **state)
{
	char *const *command = COMMAND("gzip", "-c", "LICENSE");
	struct audit_totals first = trial_expect(qemu, command, 0);

	(void)state;
	assert_true(first.items[WORKLOAD_MAP] >= 3);
	assert_int_equal(first.anonymous_instructions, 0);
	/* qemu's own threads race with the program, so one agreement would prove little. */
	for (int i = 0; i < 10; i++)
		assert_int_equal(trial_expect(qemu, command, 0).digest, first.digest);
}

static void single_stepping_emulates_ptwrite(void **state)
{
	static const uint64_t first[] = { 0x11223344, 0x1122334455667788, 0xa0a1a2a3,
					  0xb0b1b2b3b4b5b6b7 };
	struct trial trial = { .options = { .front_end = step, .ptwrite = true } };
	size_t seen = 0;

	(void)state;
	trial_start(&trial, COMMAND(PROGRAM("ptwrite")));
	while (trial_skip_to(&trial, WORKLOAD_RUN)) {
		for (size_t i = 0; i < trial.item.run.count; i++) {
			const struct retire_group *group = &trial.item.run.groups[i];

			if (group->flow < FLOW_PTWRITE4)
				continue;
			assert_int_equal(group->data, seen < 4 ? first[seen] : seen - 4);
			seen++;
		}
	}
	trial_close(&trial);
	assert_int_equal(trial.item.wait_status, 0);
	assert_int_equal(seen, 14);

	trial = (struct trial){ .options = { .front_end = qemu, .quiet = true } };
	trial_run(&trial, COMMAND(PROGRAM("ptwrite")));
	assert_int_equal(trial.item.wait_status & ~WCOREFLAG, SIGILL);
	assert_int_equal(trial.totals.flows[FLOW_EVENT], 1);
	assert_non_null(strstr(trial.notice.text, "the emulator lacks ptwrite"));
}

static void blocked_and_spinning_threads_hold_up_nobody(void **state)
{
	struct audit_totals totals = run(state, COMMAND(PROGRAM("threads"), "spin"));

	assert_int_equal(totals.items[WORKLOAD_FORK], 10);
	assert_int_equal(totals.processes, 0);
}

static void channels_are_used_again_by_later_threads(void **state)
{
	struct audit_totals totals = trial_expect(qemu, COMMAND(PROGRAM("threads"), "260"), 0);

	(void)state;
	assert_int_equal(totals.items[WORKLOAD_EXIT], 260 * 4 + 2);
}

static void signal_handlers_are_followed(void **state)
{
	struct audit_totals totals = run(state, COMMAND(PROGRAM("signals")));

	assert_true(totals.flows[FLOW_EVENT] >= 2);
	assert_int_equal(totals.anonymous_instructions, 0);
}

static void forks_and_execs_are_followed(void **state)
{
	struct audit_totals totals = run(state, COMMAND(PROGRAM("forks")));

	assert_int_equal(totals.processes, 7);
	assert_int_equal(totals.items[WORKLOAD_FORK], 8);
	assert_int_equal(totals.items[WORKLOAD_EXEC], 5);
}

static void an_address_can_hold_one_library_after_another(void **state)
{
	struct audit_totals totals = run(state, COMMAND(PROGRAM("dlopen")));

	assert_true(totals.replaced_mappings);
	assert_int_equal(totals.anonymous_instructions, 0);
}

static void anonymous_code_is_mapped_and_counted(void **state)
{
	assert_int_equal(run(state, COMMAND(PROGRAM("dlopen"), "anonymous")).anonymous_instructions,
			 2 + 2 + 3);
}

static void a_shell_pipeline_runs_whole(void **state)
{
	char *const *command = COMMAND("sh", "-c", "exit $(echo four | cat | wc -c)");

	(void)state;
	assert_int_equal(trial_expect(qemu, command, W_EXITCODE(5, 0)).items[WORKLOAD_EXEC], 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(qemu_equals_single_stepping_on_every_kind_of_branch),
		cmocka_unit_test(qemu_equals_single_stepping_up_to_a_fatal_fault),
		cmocka_unit_test(qemu_equals_single_stepping_across_caught_faults),
		cmocka_unit_test(timer_signals_under_qemu_add_only_their_handlers),
		cmocka_unit_test(a_dynamically_linked_program_repeats_under_qemu),
		cmocka_unit_test(single_stepping_emulates_ptwrite),
		cmocka_unit_test(channels_are_used_again_by_later_threads),
		cmocka_unit_test(a_shell_pipeline_runs_whole),
		ON_BOTH(blocked_and_spinning_threads_hold_up_nobody),
		ON_BOTH(signal_handlers_are_followed),
		ON_BOTH(forks_and_execs_are_followed),
		ON_BOTH(an_address_can_hold_one_library_after_another),
		ON_BOTH(anonymous_code_is_mapped_and_counted),
	};

	return cmocka_run_group_tests(tests, trial_setup, NULL);
}
