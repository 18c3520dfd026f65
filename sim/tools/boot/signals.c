#include "sim/tools/boot/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <time.h>

#include "sim/base/util.h"

#define TIMER_MICROSECONDS 100000

static const int PASSED_ON[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };

static atomic_uint to_command, to_group;
static atomic_long first_came_at;

static long now_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec;
}

/* A terminal signals a whole job, and kill() one process. */
static void on_signal(int number, siginfo_t *info, void *context)
{
	(void)context;
	if (number == SIGALRM || number == SIGPIPE)
		return;
	if (!(to_command | to_group))
		first_came_at = now_seconds();
	atomic_fetch_or(info->si_code == SI_KERNEL ? &to_group : &to_command, 1U << number);
}

static void set_timer(long microseconds)
{
	struct timeval period = { .tv_usec = microseconds };

	setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL);
}

void signals_catch(void)
{
	struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO }, before;
	sigset_t timer;

	for (size_t i = 0; i < COUNT_OF(PASSED_ON); i++)
		if (!sigaction(PASSED_ON[i], NULL, &before) && before.sa_handler != SIG_IGN)
			sigaction(PASSED_ON[i], &action, NULL);
	sigaction(SIGPIPE, &action, NULL);
	sigaction(SIGALRM, &action, NULL);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&timer);
	sigaddset(&timer, SIGALRM);
	sigprocmask(SIG_UNBLOCK, &timer, NULL);
	set_timer(TIMER_MICROSECONDS);
}

void signals_stop_timer(void)
{
	set_timer(0);
}

void signals_take(struct guest_tick *tick)
{
	tick->to_command = atomic_exchange(&to_command, 0);
	tick->to_group = atomic_exchange(&to_group, 0);
}

int signals_overdue(unsigned seconds)
{
	unsigned waiting = to_command | to_group;

	return waiting && now_seconds() - first_came_at >= seconds ? __builtin_ctz(waiting) : 0;
}
