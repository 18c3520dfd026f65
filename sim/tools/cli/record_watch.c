#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "sim/base/host_time.h"
#include "sim/base/util.h"
#include "sim/tools/cli/record.h"

#define FIRST_DRAW_SECONDS 1.0
#define DRAW_EVERY_SECONDS 0.25
/*
 * A recording ends within two seconds of a signal. The program has this long to end by itself, and
 * is traced meanwhile. The decode stops sooner, to leave it the time.
 */
#define GRACE_SECONDS  1.5
#define DECODE_SECONDS 0.5

static volatile sig_atomic_t caught, from_terminal, terminal_signals, snapshot_requests;

static void on_signal(int signal, siginfo_t *info, void *context)
{
	(void)context;
	snapshot_requests += signal == SIGUSR2;
	if (signal == SIGPIPE || signal == SIGUSR2)
		return;
	caught = signal;
	from_terminal = info->si_code == SI_KERNEL;
	terminal_signals += from_terminal;
}

static void catch_signal(int signal)
{
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_RESTART };

	sigfillset(&action.sa_mask);
	sigaction(signal, &action, NULL);
}

void record_catch_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGUSR2 };
	struct sigaction before;

	for (size_t i = 0; i < COUNT_OF(signals); i++)
		if (!sigaction(signals[i], NULL, &before) && before.sa_handler != SIG_IGN)
			catch_signal(signals[i]);
}

void record_watch_begin(struct record_watch *watch, struct workload *workload, bool quiet)
{
	double now = host_seconds();

	/* A script starts its background jobs with SIGINT ignored, yet ends perf's that way. */
	catch_signal(SIGINT);
	catch_signal(SIGUSR2);
	*watch = (struct record_watch){
		.shows_progress = !quiet && isatty(STDERR_FILENO),
		.started_at = now,
		.next_draw = now + FIRST_DRAW_SECONDS,
		.signalled_at = INFINITY,
		.workload = workload,
	};
}

/* A program that waits, perhaps at a prompt, and a job in the background are left in peace. */
static void draw(struct record_watch *watch, uint64_t instructions, double now)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	watch->next_draw = now + DRAW_EVERY_SECONDS;
	if (instructions == watch->drawn_instructions ||
	    (foreground > 0 && foreground != getpgrp()))
		return;
	fprintf(stderr, "\rtopasim: %.1f M instructions in %.0f s\033[K\r",
		(double)instructions / 1e6, now - watch->started_at);
	watch->drawn_instructions = instructions;
	watch->has_drawn = true;
}

/* Returns the seconds since the signal that asked for the end; negative without one. */
static double pass_on_signal(struct record_watch *watch, double now)
{
	if (caught && !watch->signal) {
		watch->signal = caught;
		watch->signalled_at = now;
		/* The terminal has told the program already. */
		if (!from_terminal)
			workload_signal(watch->workload, watch->signal);
	}
	return terminal_signals < 2 ? now - watch->signalled_at : INFINITY;
}

bool record_watch_poll(struct record_watch *watch, uint64_t instructions)
{
	double now = host_seconds();

	if (watch->shows_progress && now >= watch->next_draw)
		draw(watch, instructions, now);
	return pass_on_signal(watch, now) < GRACE_SECONDS;
}

bool record_watch_is_hurried(void *watch)
{
	return caught && pass_on_signal(watch, host_seconds()) >= DECODE_SECONDS;
}

bool record_watch_wants_snapshot(struct record_watch *watch)
{
	int requests = snapshot_requests;
	bool wanted = requests != watch->snapshot_requests;

	watch->snapshot_requests = requests;
	return wanted;
}

void record_watch_clear(struct record_watch *watch)
{
	if (watch->has_drawn)
		fputs("\033[K", stderr);
	watch->has_drawn = false;
}
