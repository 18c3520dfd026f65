#include "sim/base/interrupt.h"

#include <signal.h>
#include <stdio.h>

#include "sim/base/host_time.h"
#include "sim/base/util.h"

#define INSISTING_SECONDS 1.0

static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
static volatile sig_atomic_t caught;
static volatile double caught_at;
static bool *volatile watched;

static void on_signal(int signal)
{
	double now = host_seconds();

	/* timeout(1) sends two at once, but a later one is from a user who will wait no longer. */
	if (caught && now > caught_at + INSISTING_SECONDS) {
		sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
		raise(signal);
	}
	if (!caught)
		caught_at = now;
	caught = signal;
	if (watched)
		*watched = true;
}

static void replace_handler(void (*old)(int), void (*new)(int))
{
	const struct sigaction action = { .sa_handler = new, .sa_flags = SA_RESTART };
	struct sigaction before;

	for (size_t i = 0; i < COUNT_OF(signals); i++)
		if (!sigaction(signals[i], NULL, &before) && before.sa_handler == old)
			sigaction(signals[i], &action, NULL);
}

void interrupt_catch(void)
{
	replace_handler(SIG_DFL, on_signal);
}

int interrupt_signal(void)
{
	return caught;
}

void interrupt_sets(bool *flag)
{
	watched = flag;
	if (flag && caught)
		*flag = true;
}

int interrupt_release(void)
{
	int signal;

	replace_handler(on_signal, SIG_DFL);
	signal = caught;
	caught = 0;
	return signal;
}

void interrupt_end_by(int signal)
{
	if (!signal)
		return;
	fflush(NULL);
	raise(signal);
}
