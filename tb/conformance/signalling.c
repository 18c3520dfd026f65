/* Overflow signals. */
#include <pthread.h>
#include <sys/signalfd.h>

#include "tb/conformance/conformance.h"

#define PERIOD 20000

static struct {
	char codes[64]; /* a letter for each signal */
	int count, fd;
	long band;
	pid_t thread;
	bool refreshes;
} volatile seen;

static void on_signal(int number, siginfo_t *info, void *context)
{
	(void)number, (void)context;
	if (seen.count + 1 < (int)sizeof(seen.codes))
		seen.codes[seen.count++] = *(info->si_code == POLL_IN	  ? "i"
					     : info->si_code == POLL_HUP  ? "h"
					     : info->si_code == SI_KERNEL ? "k"
									  : "?");
	seen.fd = info->si_fd;
	seen.band = info->si_band;
	seen.thread = gettid();
	if (seen.refreshes)
		IOCTL(info->si_fd, REFRESH, 1);
}

/* @number 0 leaves the signal SIGIO, with no details. */
static int signal_self(int fd, int number)
{
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_RESTART };

	REQUIRE(!sigaction(number ? number : SIGIO, &action, NULL) &&
		!fcntl(fd, F_SETFL, O_ASYNC) && !fcntl(fd, F_SETSIG, number) &&
		!fcntl(fd, F_SETOWN, getpid()));
	return fd;
}

static int sampler(void)
{
	return open_own(INSTRUCTIONS(.disabled = 1, .sample_period = PERIOD));
}

static void spin_periods(long periods)
{
	spin(periods * PERIOD / 2 + PERIOD / 4);
}

static void say_seen(const char *label)
{
	say("%s: '%.*s', descriptor %d, band %#lx", label, seen.count, (const char *)seen.codes,
	    seen.fd, seen.band);
	seen.count = 0;
}

static void each_overflow(void)
{
	const int numbers[] = { 0, SIGIO, SIGUSR1, SIGRTMIN + 2, SIGRTMAX };

	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		int fd = signal_self(sampler(), numbers[i]);

		IOCTL(fd, ENABLE, 0);
		spin_periods(10);
		IOCTL(fd, DISABLE, 0);
		say_seen(outcome(numbers[i]));
	}
}

static void refreshed(void)
{
	for (int with_ring = 0; with_ring < 2; with_ring++) {
		int fd = signal_self(sampler(), SIGRTMIN);

		if (with_ring)
			map_ring(fd, 1);
		IOCTL(fd, REFRESH, 1);
		IOCTL(fd, REFRESH, 2);
		spin_periods(6);
		say_seen(with_ring ? "with a ring" : "with none");
		SAY(count_of(fd) / PERIOD);
	}
}

/* As PAPI does it. */
static void refreshed_by_the_handler(void)
{
	int fd = signal_self(sampler(), SIGIO);

	seen.refreshes = true;
	IOCTL(fd, REFRESH, 1);
	spin_periods(10);
	IOCTL(fd, DISABLE, 0);
	say_seen("signals");
}

/* The program makes no system call in which it could be caught up with. */
static void punctual(void)
{
	struct perf_event_attr *attrs[] = {
		INSTRUCTIONS(.disabled = 1, .sample_period = 10 * PERIOD),
		BRANCHES(.disabled = 1, .sample_period = 2 * PERIOD),
		INSTRUCTIONS(.disabled = 1, .sample_period = 10 * PERIOD, .precise_ip = 2,
			     .wakeup_events = 1),
	};

	for (size_t i = 0; i < COUNT_OF(attrs); i++) {
		int fd = signal_self(open_own(attrs[i]), SIGIO);

		IOCTL(fd, ENABLE, 0);
		while (!seen.count)
			spin(50);
		IOCTL(fd, DISABLE, 0);
		say("%zu within 1000: %d", i, count_of(fd) - attrs[i]->sample_period < 1000);
		seen.count = 0;
	}
}

static void switched_off(void)
{
	int fd = signal_self(sampler(), SIGIO);

	fcntl(fd, F_SETFL, 0);
	spin_enabled(fd, PERIOD + PERIOD / 4);
	say_seen("without O_ASYNC");
	ioctl(dup2(fd, 40), FIOASYNC, &(int){ 1 });
	spin_enabled(fd, PERIOD);
	say_seen("by another descriptor");
	fcntl(fd, F_SETOWN, 0);
	spin_enabled(fd, PERIOD);
	say_seen("without an owner");
}

static void *sample_own_thread(void *unused)
{
	int fd = signal_self(sampler(), SIGIO);

	REQUIRE(!fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, gettid() }));
	spin_enabled(fd, PERIOD + PERIOD / 4);
	SAY(seen.thread == gettid());
	return unused;
}

static void to_a_thread(void)
{
	pthread_t thread;

	REQUIRE(!pthread_create(&thread, NULL, sample_own_thread, NULL) &&
		!pthread_join(thread, NULL));
	say_seen("signals");
}

static void spin_five_periods(void)
{
	spin_periods(5);
}

static void from_a_child(void)
{
	struct child child = hold_child(spin_five_periods);
	int fd = signal_self(open_on(INSTRUCTIONS(.sample_period = PERIOD), child.pid, -1, -1, 0),
			     SIGRTMIN);

	release(child);
	say_seen("watched");
	close(fd);
	signal_self(open_own(INSTRUCTIONS(.sample_period = PERIOD, .inherit = 1)), SIGRTMIN);
	sampler(); /* keeps Linux from exchanging the two tasks' events */
	release(hold_child(spin_five_periods));
	say_seen("inherited");
}

static void while_blocked(void)
{
	int fd = signal_self(sampler(), SIGRTMIN);
	struct signalfd_siginfo queued = { 0 };
	siginfo_t info = { 0 };
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGRTMIN);
	sigprocmask(SIG_BLOCK, &set, NULL);
	IOCTL(fd, REFRESH, 2);
	spin_periods(3);
	SAY_CALL(sigtimedwait(&set, &info, &(struct timespec){ 0 }));
	say("sigtimedwait: %d %d", info.si_code, info.si_fd);
	SAY_CALL(read(signalfd(-1, &set, SFD_NONBLOCK), &queued, sizeof(queued)));
	say("signalfd: %d %d", queued.ssi_code, queued.ssi_fd);
}

static void from_other_sources(void)
{
	int names = signal_self(open_own(DUMMY(.comm = 1, .watermark = 1, .wakeup_watermark = 1)),
				SIGIO);
	int clock = signal_self(
		open_own(SOFTWARE(TASK_CLOCK, .disabled = 1, .sample_period = 100000)), SIGIO);

	map_ring(names, 1);
	prctl(PR_SET_NAME, "renamed");
	say_seen("a wakeup");
	IOCTL(clock, REFRESH, 3);
	while (seen.count < 3)
		spin(100);
	say_seen("a clock");
}

const struct question signalling[] = {
	NAMED(each_overflow),
	NAMED(refreshed),
	NAMED(refreshed_by_the_handler),
	NAMED(punctual),
	NAMED(switched_off),
	NAMED(to_a_thread),
	NAMED(from_a_child),
	NAMED(while_blocked),
	NAMED(from_other_sources),
	{ 0 },
};
