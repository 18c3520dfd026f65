#include "sim/workload/program/supervisor.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/workload/program/intercept.h"
#include "sim/workload/program/stepper.h"

#define DISMISSAL	  SIGUSR2
#define EXIT_NOT_STARTED  127
#define QUERY_PERSONALITY 0xffffffff

/* For the signal handler. Only a supervisor process ever sets them. */
static struct queue *supervised;
static pid_t simulator;
static bool forwards;

/* The simulator's signal state, which the program inherits. */
struct inheritance {
	sigset_t mask;
	bool ignores_children;
};

/* Asks the kernel of each process whether it could be waited for. Safe in a signal handler. */
static void kill_children(void)
{
	int proc = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	_Alignas(struct dirent64) char entries[4096];
	ssize_t size;

	while ((size = getdents64(proc, entries, sizeof(entries))) > 0) {
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *entry = (const void *)&entries[at];
			pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
			siginfo_t info;

			if (pid > 0 &&
			    !waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT | __WALL))
				kill(pid, SIGKILL);
			at += entry->d_reclen;
		}
	}
	close(proc);
}

static pid_t reap(int *status, int flags)
{
	pid_t pid = waitpid(-1, status, flags | __WALL);

	if (pid > 0 && pid == supervised->first_pid && !WIFSTOPPED(*status) &&
	    !supervised->first_ended) {
		supervised->first_status = *status;
		supervised->first_ended = true;
	}
	return pid;
}

/* Each death may hand over more orphans, so this goes on until there is no child at all. */
static _Noreturn void leave(void)
{
	int status;
	pid_t pid;

	while ((pid = reap(&status, WNOHANG)) >= 0) {
		if (!pid) {
			kill_children();
			reap(&status, 0);
		}
	}
	supervised->done = true;
	queue_advance(&supervised->doorbell);
	_exit(0);
}

static void on_dismissal(int signal, siginfo_t *info, void *context)
{
	int saved = errno;

	(void)context;
	if (supervised->closing || getppid() != simulator)
		leave();
	if (forwards && info->si_code == SI_USER)
		kill(simulator, signal);
	errno = saved;
}

static _Noreturn void give_up(const char *action, const char *object)
{
	queue_fail(supervised, action, object);
	_exit(EXIT_NOT_STARTED);
}

static void prepare_surroundings(const struct program_options *options)
{
	if (options->cwd && chdir(options->cwd))
		give_up("enter", options->cwd);
	if (options->quiet) {
		int null = open("/dev/null", O_RDWR);

		if (null < 0 || dup2(null, STDIN_FILENO) < 0 || dup2(null, STDOUT_FILENO) < 0)
			give_up("open", "/dev/null");
		if (null > STDOUT_FILENO)
			close(null);
	}
	if (options->interception)
		intercept_hide_host_pmu();
	/* A sandbox may refuse this. Addresses then vary from run to run, and nothing else. */
	personality((unsigned long)personality(QUERY_PERSONALITY) | ADDR_NO_RANDOMIZE);
}

static _Noreturn void become_program(const struct launch *launch, const sigset_t *mask)
{
	const struct program_options *options = launch->options;
	struct handover *handover = &supervised->channels[0].handover;

	prepare_surroundings(options);
	if (!launch->qemu) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		execve(options->path, options->argv, environ);
		give_up("run", options->path);
	}
	handover->signal_mask = *mask;
	if (!fcntl(STDERR_FILENO, F_GETFD)) {
		handover->stderr_copy = fcntl(STDERR_FILENO, F_DUPFD, STDERR_FILENO + 1);
		if (handover->stderr_copy > 0)
			dup2(launch->qemu_log, STDERR_FILENO);
	}
	supervised->failure = qemu_exec(launch->qemu, supervised, 0, options->path, options->argv,
					environ, &supervised->cause);
	_exit(EXIT_NOT_STARTED);
}

/* The child waits at a gate, so that a tracer can attach first. */
static pid_t spawn(const struct launch *launch, const struct inheritance *inheritance, int *opener)
{
	int gate[2];
	pid_t pid = pipe2(gate, O_CLOEXEC) ? -1 : fork();
	char nothing;

	if (pid < 0)
		give_up("start", launch->options->path);
	if (pid) {
		*opener = gate[1];
		return pid;
	}
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close(gate[1]);
	if (read(gate[0], &nothing, 1) || getppid() != supervised->supervisor)
		_exit(EXIT_NOT_STARTED);
	if (inheritance->ignores_children)
		signal(SIGCHLD, SIG_IGN);
	/* The simulator's handlers must not run here. */
	for (int number = 1; number < NSIG; number++)
		if (signal(number, SIG_DFL) == SIG_IGN)
			signal(number, SIG_IGN);
	become_program(launch, &inheritance->mask);
}

static void await_dismissal(void)
{
	struct sigaction action = { .sa_sigaction = on_dismissal,
				    .sa_flags = SA_SIGINFO | SA_RESTART };
	sigset_t dismissal;

	sigaction(DISMISSAL, &action, NULL);
	prctl(PR_SET_PDEATHSIG, DISMISSAL);
	sigemptyset(&dismissal);
	sigaddset(&dismissal, DISMISSAL);
	sigprocmask(SIG_UNBLOCK, &dismissal, NULL);
	raise(DISMISSAL); /* in case the simulator is gone already */
}

static _Noreturn void supervise(const struct launch *launch, const sigset_t *mask)
{
	struct inheritance inheritance = { *mask, signal(SIGCHLD, SIG_DFL) == SIG_IGN };
	struct stepper stepper = { .queue = supervised, .ptwrite = launch->options->ptwrite };
	int status, opener;
	pid_t pid;

	supervised->supervisor = getpid();
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	supervised->first_pid = pid = spawn(launch, &inheritance, &opener);

	/* Whatever kills the simulator by its name or its group must leave this to clean up. */
	prctl(PR_SET_NAME, "supervisor");
	setpgid(0, 0);
	await_dismissal();
	if (!launch->qemu && !stepper_attach(&stepper, pid))
		leave();
	close(opener);
	closefrom(0);
	while ((pid = reap(&status, 0)) > 0)
		if (!launch->qemu && !stepper_handle(&stepper, pid, status))
			break;
	leave();
}

pid_t supervisor_start(const struct launch *launch, struct error *error)
{
	pid_t parent = getpid(), pid;
	sigset_t all, mask;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &mask);
	pid = fork();
	if (!pid) {
		supervised = launch->queue;
		simulator = parent;
		forwards = launch->options->forwards_sigusr2;
		supervise(launch, &mask);
	}
	if (pid < 0) {
		pid = -errno;
		error_format(error, "cannot start a process: %s", strerror(-pid));
	}
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	return pid;
}

void supervisor_dismiss(struct queue *queue, pid_t supervisor)
{
	queue->closing = true;
	kill(supervisor, DISMISSAL);
}
