/* handlers CHECK: leans on one part of what Linux promises to signal handlers. */
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "tb/programs/hosted.h"

#define STACK_BYTES    (128 * 1024)
#define DIRECTION_FLAG 0x400
#define TICKS	       20
#define WORKERS	       20

static volatile sig_atomic_t calls;
static char other_stack[STACK_BYTES];
static sigjmp_buf escape;
static sem_t started, cleaned;

static void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags)
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags };

	REQUIRE(!sigaction(signal, &action, NULL));
}

/* A variadic call saves its vector registers with stores that need an aligned stack. */
static void print_floats(int signal, siginfo_t *info, void *context)
{
	char text[64];

	(void)info, (void)context;
	REQUIRE(fegetround() == FE_TONEAREST);
	snprintf(text, sizeof(text), "%.2f %.1Lf", signal * 0.0 + 1.25, 2.5L);
	REQUIRE(!strcmp(text, "1.25 2.5"));
	fesetround(FE_DOWNWARD);
	calls++;
}

/* The handler starts with clean floating-point state, and leaves the program's as it was. */
static void floats(void)
{
	const struct itimerval every = { { 0, 5000 }, { 0, 5000 } }, never = { 0 };
	long double wide = 0;
	double sum = 0;
	long rounds = 0;

	fesetround(FE_UPWARD);
	handle(SIGALRM, print_floats, 0);
	raise(SIGALRM);
	setitimer(ITIMER_REAL, &every, NULL);
	for (; calls < TICKS; rounds++) {
		sum += 0.5;
		wide += 0.25L;
	}
	setitimer(ITIMER_REAL, &never, NULL);
	REQUIRE(sum == (double)rounds / 2 && wide == (long double)rounds / 4);
	REQUIRE(fegetround() == FE_UPWARD);
}

static void on_other_stack(int signal, siginfo_t *info, void *context)
{
	stack_t stack;

	REQUIRE((uintptr_t)&stack - (uintptr_t)other_stack < sizeof(other_stack));
	REQUIRE(!sigaltstack(NULL, &stack) && stack.ss_flags == SS_ONSTACK);
	print_floats(signal, info, context);
	if (signal == SIGUSR1)
		raise(SIGUSR2);
	if (signal == SIGSEGV)
		siglongjmp(escape, 1);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static NOINLINE int overflow_stack(int depth)
{
	volatile char frame[1024] = { (char)depth };

	return calls ? 0 : overflow_stack(depth + 1) + frame[0];
}

static void *overflow_and_nest(void *unused)
{
	REQUIRE(!sigaltstack(&(stack_t){ other_stack, 0, sizeof(other_stack) }, NULL));
	handle(SIGSEGV, on_other_stack, SA_ONSTACK);
	handle(SIGUSR1, on_other_stack, SA_ONSTACK);
	handle(SIGUSR2, on_other_stack, SA_ONSTACK);
	if (!sigsetjmp(escape, 1))
		overflow_stack(0);
	raise(SIGUSR1);
	return unused;
}

static pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	REQUIRE(!pthread_create(&thread, &attributes, function, argument));
	return thread;
}

static void alternate_stack(void)
{
	pthread_join(start_thread(overflow_and_nest, NULL), NULL);
	REQUIRE(calls == 3);
}

static void clean_up(void *semaphore)
{
	char text[16];

	REQUIRE(snprintf(text, sizeof(text), "%.1f", calls + 0.5) == 3);
	sem_post(semaphore);
}

static void *await_cancellation(void *spins)
{
	pthread_cleanup_push(clean_up, &cleaned);
	sem_post(&started);
	if (spins)
		pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	while (!calls)
		if (!spins)
			pause();
	pthread_cleanup_pop(0);
	return NULL;
}

/* One thread is cancelled in the middle of its code, and the others in a system call. */
static void cancellation(void)
{
	pthread_t threads[WORKERS];
	void *result;

	sem_init(&started, 0, 0);
	sem_init(&cleaned, 0, 0);
	for (int i = WORKERS; i--;) {
		threads[i] = start_thread(await_cancellation, i ? NULL : threads);
		sem_wait(&started);
	}
	usleep(2000);
	for (int i = 0; i < WORKERS; i++) {
		REQUIRE(!pthread_cancel(threads[i]) && !pthread_join(threads[i], &result));
		REQUIRE(result == PTHREAD_CANCELED && !sem_trywait(&cleaned));
	}
}

static void take_in_order(int signal, siginfo_t *info, void *context)
{
	(void)signal, (void)context;
	REQUIRE(info->si_code == SI_QUEUE && info->si_value.sival_int == calls++);
}

static void queueing(void)
{
	sigset_t blocked, none;

	sigemptyset(&none);
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGRTMIN);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	handle(SIGRTMIN, take_in_order, 0);
	for (int i = 0; i < TICKS; i++)
		REQUIRE(!sigqueue(getpid(), SIGRTMIN, (union sigval){ i }));
	REQUIRE(!calls);
	while (calls < TICKS)
		REQUIRE(sigsuspend(&none) && errno == EINTR);
	handle(SIGRTMAX, take_in_order, 0);
	REQUIRE(!sigqueue(getpid(), SIGRTMAX, (union sigval){ TICKS }) && calls == TICKS + 1);
}

static void mend_division(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	REQUIRE(signal == SIGFPE && info->si_code == FPE_INTDIV);
	REQUIRE((greg_t)info->si_addr == registers[REG_RIP]);
	REQUIRE(registers[REG_EFL] & DIRECTION_FLAG &&
		!(__builtin_ia32_readeflags_u64() & DIRECTION_FLAG));
	registers[REG_RCX] = 7;
}

static void saved_registers(void)
{
	unsigned quotient = 42, remainder = 0, divisor = 0;

	handle(SIGFPE, mend_division, (int)SA_RESETHAND);
	__asm__ volatile("std; div %%ecx; cld" : "+a"(quotient), "+d"(remainder), "+c"(divisor));
	REQUIRE(quotient == 6 && signal(SIGFPE, SIG_DFL) == SIG_DFL);
}

static void abortion(void)
{
	pid_t child = fork();
	int status;

	if (!child) {
		close(STDERR_FILENO);
		handle(SIGABRT, print_floats, 0);
		abort();
	}
	REQUIRE(waitpid(child, &status, 0) == child);
	REQUIRE(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} checks[] = {
		{ "floats", floats },
		{ "sigaltstack", alternate_stack },
		{ "cancel", cancellation },
		{ "queue", queueing },
		{ "registers", saved_registers },
		{ "abort", abortion },
	};

	for (size_t i = 0; argc == 2 && i < sizeof(checks) / sizeof(*checks); i++) {
		if (!strcmp(argv[1], checks[i].name)) {
			checks[i].run();
			puts(argv[1]);
			return 0;
		}
	}
	return 2;
}
