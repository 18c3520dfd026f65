/* The way to the simulator for a process that runs natively: a channel of the queue. */
#include "sim/shims/preload/debugger/link.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/workload/program/tracee.h"

static struct queue *_Atomic queue;
static _Thread_local struct {
	bool inside;
	int saved_errno;
} library __attribute__((tls_model("initial-exec")));

struct queue *link_queue(void)
{
	return queue;
}

/* Another library's constructor may need it before this one's has run. */
static void map_queue(void)
{
	const char *path = getenv(QUEUE_VARIABLE);

	if (path)
		queue = queue_map(path);
}

bool link_enter(void)
{
	if (library.inside)
		return false;
	library.inside = true;
	library.saved_errno = errno;
	if (!queue)
		map_queue();
	if (!queue)
		link_leave();
	return queue;
}

void link_leave(void)
{
	errno = library.saved_errno;
	library.inside = false;
}

/* The call may block, and a signal handler that runs meanwhile is the program's. */
long link_system_call(const struct system_call *call)
{
	register uint64_t r10 __asm__("r10"), r8 __asm__("r8"), r9 __asm__("r9");
	const uint64_t *arguments = call->arguments;
	int saved_errno = library.saved_errno;
	long result = call->number;

	library.inside = false;
	r10 = arguments[3];
	r8 = arguments[4];
	r9 = arguments[5];
	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10),
			   "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	library.inside = true;
	library.saved_errno = saved_errno;
	return result;
}

/* Nothing is kept from call to call, so a forked child needs no care. */
void link_exchange(struct call *call)
{
	struct producer producer;
	sigset_t all, mask;

	if (!queue)
		return;
	/* A handler's call would take the mailbox. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &mask);
	producer_apply(&producer, queue,
		       (struct thread_id){ (uint32_t)getpid(), (uint32_t)gettid() });
	/* So would the debugger that is stepping this thread. */
	if (!producer.channel->keeper)
		producer_call(&producer, call);
	else if (call->kind == CALL_OPEN)
		dprintf(STDERR_FILENO,
			"topasim: note: a thread that a debugger is recording cannot "
			"open an event; topasim boot runs Linux itself\n");
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void begin_child(void)
{
	if (!link_enter())
		return;
	syscalls_begin_child();
	link_leave();
}

/* A debugger's subject keeps its own code. */
__attribute__((constructor)) static void start(void)
{
	if (!link_enter())
		return;
	pthread_atfork(NULL, NULL, begin_child);
	if (!tracee_is_traced(gettid()))
		processor_take_over();
	link_leave();
}
