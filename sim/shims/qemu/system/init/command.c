/* Starts the command, passes signals on to it, and sees every process out. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "sim/shims/qemu/system/init/init.h"

#define NS_PER_MS	 1000000
#define TICKS_OF_GRACE	 (1000 * NS_PER_MS / GUEST_TICK_NS)
#define HIGHEST_PRIORITY 99

struct command {
	pid_t pid; /* 0 once it has ended */
	int status;
	int deaths; /* a signalfd */
	int64_t next_tick;
	struct relay relay;
};

static _Noreturn void become_command(const struct job *job, const struct relay *relay, int report)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	for (int fd = 0; fd < 3; fd++) {
		if (relay->command_ends[fd] < 0)
			close(fd);
		else
			dup2(relay->command_ends[fd], fd);
		if (job->header.streams[fd] == STREAM_TERMINAL)
			ioctl(fd, TIOCSCTTY, 0);
	}
	execve(*job->program, job->arguments, job->variables);
	_exit(write(report, &errno, sizeof(errno)) < 0 ? STATUS_FAILED : STATUS_CANNOT_RUN);
}

static pid_t start(const struct job *job, const struct relay *relay)
{
	int report[2], cause;
	pid_t pid;

	must(pipe2(report, O_CLOEXEC), "make a pipe");
	pid = must(fork(), "start a process");
	if (!pid)
		become_command(job, relay, report[1]);
	close(report[1]);
	if (read(report[0], &cause, sizeof(cause)) > 0)
		refuse(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN,
		       "%s cannot be run in the guest: %s", *job->program, strerror(cause));
	close(report[0]);
	return pid;
}

/* Returns whether any process is left. */
static bool reap(struct command *command)
{
	struct signalfd_siginfo death;
	int status;
	pid_t pid;

	while (read(command->deaths, &death, sizeof(death)) > 0)
		continue;
	while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
		if (pid == command->pid) {
			command->pid = 0;
			command->status = status;
		}
	}
	return !pid;
}

static void pass_on_signals(const struct command *command, const struct guest_tick *tick)
{
	pid_t group = command->relay.terminal < 0 ? 0 : tcgetpgrp(command->relay.terminal);

	for (int number = 1; command->pid && number < 32; number++) {
		if (tick->to_command >> number & 1)
			kill(command->pid, number);
		if (tick->to_group >> number & 1)
			kill(group > 0 ? -group : -command->pid, number);
	}
}

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

/* Waits for something to do, and does it. Returns whether that was a tick. */
static bool serve(struct command *command)
{
	int64_t left = command->next_tick - now_ns();
	struct guest_tick tick;

	if (left > 0) {
		relay_pump(&command->relay, command->deaths, (int)(left / NS_PER_MS) + 1);
		return false;
	}
	command->next_tick += GUEST_TICK_NS - left;
	memcpy(&tick, call_host(GUEST_TICK, 0, NULL, 0)->data, sizeof(tick));
	relay_tick(&command->relay, &tick);
	pass_on_signals(command, &tick);
	return true;
}

int run_command(const struct job *job, int input_file)
{
	static const char note[] = "processes that outlived the command were killed";
	static struct command command;
	sigset_t signals;

	/* The host takes missing ticks for a hang, so no other task may starve them. */
	sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK,
			   &(struct sched_param){ .sched_priority = HIGHEST_PRIORITY });
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	command.deaths = must(signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC),
			      "use signalfd, which needs CONFIG_SIGNALFD");
	relay_open(&command.relay, &job->header, input_file);
	call_host(GUEST_STARTING, 0, NULL, 0);
	command.pid = start(job, &command.relay);
	relay_let_go(&command.relay);
	for (unsigned ticks = 0; reap(&command);) {
		if (serve(&command) && !command.pid && ++ticks == TICKS_OF_GRACE) {
			call_host(GUEST_NOTE, 0, note, strlen(note));
			kill(-1, SIGKILL);
		}
	}
	relay_close(&command.relay);
	return command.status;
}
