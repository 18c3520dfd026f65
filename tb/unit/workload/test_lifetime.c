/* How a real program starts and ends, and what is left afterwards. */
#include "sim/base/locate.h"
#include "sim/workload/program/qemu.h"
#include "tb/unit/workload/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* This process adopts orphans, so anything left over would be its child. */
static void assert_no_process_is_left(void)
{
	assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
	assert_int_equal(errno, ECHILD);
}

/* Returns once the daemon exists and every process waits. */
static void start_waiting_family(struct trial *trial)
{
	trial_start(trial, COMMAND(PROGRAM("linger"), "wait"));
	assert_true(trial_skip_to(trial, WORKLOAD_EXIT));
	assert_true(trial_skip_to(trial, WORKLOAD_PAUSE));
}

static void closing_kills_every_descendant(void **state)
{
	struct trial trial = { .options.front_end = trial_front_end(state) };

	start_waiting_family(&trial);
	trial_close(&trial);
	assert_int_equal(trial.totals.processes, 2);
	assert_no_process_is_left();
}

static void killing_the_simulator_kills_every_descendant(void **state)
{
	struct trial trial = { .options.front_end = trial_front_end(state) };
	pid_t simulator = fork();
	int status;

	if (!simulator) {
		start_waiting_family(&trial);
		raise(SIGKILL);
	}
	assert_int_equal(waitpid(simulator, &status, 0), simulator);
	assert_int_equal(status, SIGKILL);
	assert_true(wait(NULL) > 0); /* the supervisor */
	assert_no_process_is_left();
}

static void a_daemon_does_not_keep_the_run_alive(void **state)
{
	struct trial trial = { .options = { .front_end = trial_front_end(state),
					    .linger_ms = 50 } };

	trial_run(&trial, COMMAND(PROGRAM("linger")));
	assert_int_equal(trial.item.wait_status, W_EXITCODE(3, 0));
	assert_non_null(strstr(trial.notice.text, "still running 50 ms after"));
	assert_no_process_is_left();
}

static void a_signal_reaches_a_program_that_is_ahead_of_the_reader(void **state)
{
	struct trial trial = { .options.front_end = trial_front_end(state) };

	trial_start(&trial, COMMAND(PROGRAM("branches"), "1000000000"));
	assert_true(trial_skip_to(&trial, WORKLOAD_RUN));
	workload_signal(trial.workload, SIGSTOP);
	assert_true(trial_skip_to(&trial, WORKLOAD_PAUSE));
	workload_signal(trial.workload, SIGCONT);
	assert_true(trial_skip_to(&trial, WORKLOAD_RUN));
	workload_signal(trial.workload, SIGTERM);
	trial_skip_to(&trial, WORKLOAD_END);
	trial_close(&trial);
	assert_int_equal(trial.item.wait_status, SIGTERM);
}

static void a_failed_start_names_the_cause_and_leaves_nothing(void **state)
{
	struct program_options options = {
		.path = "/bin/sh",
		.argv = COMMAND("sh"),
		.cwd = "/no/such/folder",
		.front_end = trial_front_end(state),
	};
	struct workload *workload;
	struct error error;

	assert_int_equal(program_open(&options, &workload, &error), -ENOENT);
	assert_non_null(strstr(error.text, "cannot enter /no/such/folder"));
	assert_no_process_is_left();
}

static void the_program_sees_what_it_would_see_natively(void **state)
{
	static const char script[] =
		"#!/bin/sh -e\n"
		"read name </proc/$$/comm\n"
		"echo $name $# \"$@\" \"$LD_NOTE\" $(ls /proc/self/fd) >$OUT\n";
	struct trial trial = { .options = { .front_end = FRONT_END_QEMU, .cwd = *state } };
	char *const *command;
	int top = open(".", O_PATH | O_CLOEXEC);
	int status;

	/* The folder's name has a space, which a #! line cannot hold. */
	trial_write_text(*state, "script", script);
	command = COMMAND(trial_write_text(*state, "outer", "#!/proc/self/cwd/script  one word \n"),
			  "-x", "");
	assert_int_equal(chdir(*state), 0);
	setenv("LD_NOTE", "kept", 1);
	setenv("OUT", "native", 1);
	if (!fork())
		_exit(execv(command[0], command));
	assert_true(wait(&status) > 0 && !status);
	setenv("OUT", "traced", 1);
	trial_run(&trial, command);
	assert_int_equal(fchdir(top), 0);
	close(top);
	assert_int_equal(trial.item.wait_status, 0);

	trial = (struct trial){ .options = { .front_end = FRONT_END_QEMU, .cwd = *state } };
	trial_run(&trial,
		  COMMAND("sh", "-c", "grep -q '^outer 4 one word' native && diff native traced"));
	assert_int_equal(trial.item.wait_status, 0);
}

static void expect_fallback(const char *cause)
{
	struct program_options insistent = {
		.path = PROGRAM("crash"),
		.argv = COMMAND("crash"),
		.front_end = FRONT_END_QEMU,
	};
	struct trial trial = { .options.front_end = FRONT_END_AUTO };
	struct workload *workload;
	struct error error;

	trial_run(&trial, COMMAND(PROGRAM("crash"), "recover"));
	assert_int_equal(trial.item.wait_status, 0);
	assert_int_equal(trial.totals.flows[FLOW_EVENT], 10);
	assert_non_null(strstr(trial.notice.text, cause));
	assert_non_null(strstr(trial.notice.text, "single-stepping"));
	assert_int_equal(program_open(&insistent, &workload, &error), -ENOTSUP);
	assert_non_null(strstr(error.text, cause));
	assert_no_process_is_left();
}

static void single_stepping_stands_in_where_qemu_cannot(void **state)
{
	locate_from_library(*state);
	expect_fallback("make QEMU=PATH");
	trial_write_text(*state, QEMU_PLUGIN, "");
	expect_fallback("has no qemu");
	trial_write_text(*state, QEMU_EMULATOR, "#!/bin/sh\necho 'unknown option' >&2\nexit 1\n");
	expect_fallback("cannot load the plugin: unknown option");
	locate_from_library(NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_BOTH(closing_kills_every_descendant),
		ON_BOTH(killing_the_simulator_kills_every_descendant),
		ON_BOTH(a_daemon_does_not_keep_the_run_alive),
		ON_BOTH(a_signal_reaches_a_program_that_is_ahead_of_the_reader),
		ON_BOTH(a_failed_start_names_the_cause_and_leaves_nothing),
		IN_FOLDER(the_program_sees_what_it_would_see_natively),
		IN_FOLDER(single_stepping_stands_in_where_qemu_cannot),
	};

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
