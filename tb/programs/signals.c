/* Handles a signal that it raises, a fault, and a timer that interrupts both code and a system
 * call.
 */
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>

#include "tb/programs/hosted.h"

#define PAGE 4096

static volatile sig_atomic_t raised, ticks, faults;
static volatile char *guarded;
static sigjmp_buf escape;

static void on_raise(int signal)
{
	raised += signal == SIGUSR1;
}

static void on_tick(int signal)
{
	ticks += signal == SIGALRM;
}

/* The first fault is mended and tried again; the second is abandoned. */
static void on_fault(int signal)
{
	if (faults++)
		siglongjmp(escape, signal);
	mprotect((void *)guarded, PAGE, PROT_READ | PROT_WRITE);
}

static void handle(int signal, void (*handler)(int))
{
	REQUIRE(!sigaction(signal, &(struct sigaction){ .sa_handler = handler }, NULL));
}

static NOINLINE void take_faults(void)
{
	guarded = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	handle(SIGSEGV, on_fault);
	*guarded = 1;
	REQUIRE(faults == 1 && *guarded == 1);
	munmap((void *)guarded, PAGE);
	if (!sigsetjmp(escape, 1))
		*guarded = 2;
	REQUIRE(faults == 2);
}

static NOINLINE void take_ticks(void)
{
	const struct itimerval every = { { 0, 10000 }, { 0, 10000 } }, never = { 0 };
	struct timespec now;

	handle(SIGALRM, on_tick);
	setitimer(ITIMER_REAL, &every, NULL);
	/* Reading the clock runs the vDSO, where there is one, and otherwise slows the loop. */
	while (ticks < 3)
		REQUIRE(!clock_gettime(CLOCK_MONOTONIC, &now) && collatz(3 + (unsigned)ticks));
	REQUIRE(pause() && errno == EINTR);
	setitimer(ITIMER_REAL, &never, NULL);
}

int main(void)
{
	handle(SIGUSR1, on_raise);
	raise(SIGUSR1);
	raise(SIGUSR1);
	REQUIRE(raised == 2);
	take_faults();
	take_ticks();
	return 0;
}
