#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "sim/base/host_time.h"
#include "sim/base/util.h"
#include "sim/tools/cli/record.h"

#define FIRST_DRAW_SECONDS 1.0
#define DRAW_EVERY_SECONDS 0.25
/* After a signal the program has this long to end by itself, and is traced meanwhile. */
#define GRACE_SECONDS 2.0

static volatile sig_atomic_t caught, from_terminal, terminal_signals;

static void on_signal(int signal, siginfo_t *info, void *context)
{
	(void)context;
	if (signal == SIGPIPE)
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
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };
	struct sigaction before;

	for (size_t i = 0; i < COUNT_OF(signals); i++)
		if (!sigaction(signals[i], NULL, &before) && before.sa_handler != SIG_IGN)
			catch_signal(signals[i]);
}

void record_watch_begin(struct record_watch *watch, bool quiet)
{
	double now = host_seconds();

	/* A script starts its background jobs with SIGINT ignored, yet ends perf's that way. */
	catch_signal(SIGINT);
	*watch = (struct record_watch){
		.shows_progress = !quiet && isatty(STDERR_FILENO),
		.started_at = now,
		.next_draw = now + FIRST_DRAW_SECONDS,
		.deadline = INFINITY,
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

bool record_watch_poll(struct record_watch *watch, struct workload *workload, uint64_t instructions)
{
	double now = host_seconds();

	if (caught && !watch->signal) {
		watch->signal = caught;
		watch->deadline = now + GRACE_SECONDS;
		/* The terminal has told the program already. */
		if (!from_terminal)
			workload_signal(workload, watch->signal);
	}
	if (watch->shows_progress && now >= watch->next_draw)
		draw(watch, instructions, now);
	return now < watch->deadline && terminal_signals < 2;
}

void record_watch_clear(struct record_watch *watch)
{
	if (watch->has_drawn)
		fputs("\033[K", stderr);
	watch->has_drawn = false;
}
