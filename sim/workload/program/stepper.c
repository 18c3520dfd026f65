/* Follows the program's threads through their births, execs and deaths. */
#include "sim/workload/program/stepper.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/workload/program/tracee.h"

#define SYSCALL_STOP (SIGTRAP | 0x80)
#define OPTIONS                                                                                   \
	(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | \
	 PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL)

static struct tracee *find_tracee(const struct stepper *stepper, pid_t tid)
{
	struct tracee *tracee = stepper->tracees;

	while (tracee && tracee->tid != tid)
		tracee = tracee->next;
	return tracee;
}

static void *allocate(struct stepper *stepper, size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		queue_fail(stepper->queue, "follow", "a new thread");
	return memory;
}

/* A new thread's first stop and its parent's report of it come in either order. */
static struct tracee *find_or_add_tracee(struct stepper *stepper, pid_t tid)
{
	struct tracee *tracee = find_tracee(stepper, tid);

	if (tracee)
		return tracee;
	tracee = allocate(stepper, sizeof(*tracee));
	if (!tracee)
		return NULL;
	tracee->tid = tid;
	tracee->ptwrite = stepper->ptwrite;
	tracee->next = stepper->tracees;
	return stepper->tracees = tracee;
}

static bool give_own_process(struct stepper *stepper, struct tracee *tracee)
{
	tracee->process = allocate(stepper, sizeof(*tracee->process));
	if (tracee->process)
		*tracee->process = (struct traced_process){ .pid = tracee->tid, .threads = 1 };
	return tracee->process;
}

static void remove_tracee(struct stepper *stepper, struct tracee *tracee)
{
	struct tracee **link = &stepper->tracees;

	if (tracee->started)
		tracee_report_exit(tracee);
	if (tracee->process && !--tracee->process->threads) {
		code_map_clear(&tracee->process->code);
		free(tracee->process);
	}
	while (*link != tracee)
		link = &(*link)->next;
	*link = tracee->next;
	free(tracee);
}

bool stepper_attach(struct stepper *stepper, pid_t pid)
{
	struct tracee *tracee = find_or_add_tracee(stepper, pid);

	if (!tracee || !give_own_process(stepper, tracee))
		return false;
	producer_attach(&tracee->producer, stepper->queue, 0);
	tracee->stopped_once = true;
	tracee->resumption = PTRACE_CONT;
	if (!ptrace(PTRACE_SEIZE, pid, NULL, (long)OPTIONS))
		return true;
	queue_fail(stepper->queue, "single-step", "with ptrace");
	return false;
}

/* The thread id that comes with a fork or an exec, or 0 if the thread was killed meanwhile. */
static pid_t event_tid(pid_t tid)
{
	unsigned long message = 0;

	ptrace(PTRACE_GETEVENTMSG, tid, NULL, &message);
	return (pid_t)message;
}

static bool on_fork(struct stepper *stepper, struct tracee *parent)
{
	pid_t tid = event_tid(parent->tid);
	struct tracee *child = tid ? find_or_add_tracee(stepper, tid) : NULL;

	if (!child)
		return !tid;
	if (!tgkill(parent->process->pid, tid, 0)) {
		child->process = parent->process;
		child->process->threads++;
	} else if (give_own_process(stepper, child)) {
		code_map_copy(&child->process->code, &parent->process->code);
	} else {
		return false;
	}
	parent->producer.channel->request.child =
		(struct thread_id){ (uint32_t)child->process->pid, (uint32_t)tid };
	producer_request(&parent->producer, REQUEST_FORK);
	child->started = producer_join(&child->producer, stepper->queue, (uint32_t)tid, NULL, 0);
	if (child->stopped_once)
		tracee_advance(child);
	tracee_resume(parent, 0);
	return true;
}

static void on_exec(struct stepper *stepper, struct tracee *leader)
{
	struct tracee *tracee = find_tracee(stepper, event_tid(leader->tid));
	pid_t pid = leader->tid;

	if (!tracee)
		return;
	/* Another thread that execs takes the leader's id, and the leader goes unreported. */
	if (tracee != leader)
		remove_tracee(stepper, leader);
	tracee->tid = pid;
	tracee_report_exec(tracee);
	tracee_resume(tracee, 0);
}

static void on_ptrace_stop(struct tracee *tracee, int signal)
{
	if (!tracee->stopped_once) {
		tracee->stopped_once = true;
		if (tracee->started)
			tracee_advance(tracee);
	} else if (signal != SIGTRAP) {
		/* Job control stopped it, and it stays stopped until SIGCONT. */
		ptrace(PTRACE_LISTEN, tracee->tid, NULL, NULL);
	} else {
		tracee_resume(tracee, 0);
	}
}

bool stepper_handle(struct stepper *stepper, pid_t tid, int status)
{
	struct tracee *tracee = find_or_add_tracee(stepper, tid);
	int event = status >> 16;

	if (!tracee)
		return false;
	if (!WIFSTOPPED(status))
		remove_tracee(stepper, tracee);
	else if (event == PTRACE_EVENT_STOP)
		on_ptrace_stop(tracee, WSTOPSIG(status));
	else if (!tracee->process)
		tracee->stopped_once = true;
	else if (event == PTRACE_EVENT_EXEC)
		on_exec(stepper, tracee);
	else if (event)
		return on_fork(stepper, tracee);
	else if (!tracee->started)
		tracee_resume(tracee, WSTOPSIG(status));
	else if (WSTOPSIG(status) == SYSCALL_STOP)
		tracee_on_system_call(tracee);
	else
		tracee_on_signal(tracee, WSTOPSIG(status));
	return true;
}
