/*
 * While an event is open on a debugger's subject, the debugger's "continue" becomes single steps.
 * Its waits follow the steps, and report only the stops that it would have seen without them.
 */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/shims/preload/debugger/link.h"
#include "sim/workload/program/tracee.h"

/* Steps in one wait that was not meant to block, before the debugger may look around. */
#define BURST	     2000
#define SYSCALL_STOP (SIGTRAP | 0x80)

#define DEBUG_STATUS  offsetof(struct user, u_debugreg[6])
#define DEBUG_CONTROL offsetof(struct user, u_debugreg[7])
#define DEBUG_HITS    0x0f
#define DEBUG_ENABLES 0xff

struct subject {
	struct subject *next;
	struct tracee tracee;
	struct traced_process process;
	enum __ptrace_request asked; /* how the debugger set it running */
	bool stepping, has_watchpoints;
};

/* Only the thread that traces a subject can resume it. */
static _Thread_local struct subject *subjects;
/* The single-step front end calls ptrace() too. */
static _Thread_local bool inside;

static struct subject *find_subject(pid_t tid)
{
	struct subject *subject = subjects;

	while (subject && subject->tracee.tid != tid)
		subject = subject->next;
	return subject;
}

static void forget_subject(struct subject *subject)
{
	struct subject **link = &subjects;

	while (*link != subject)
		link = &(*link)->next;
	*link = subject->next;
	code_map_clear(&subject->process.code);
	free(subject);
}

static struct subject *adopt_subject(pid_t tid, const struct producer *producer)
{
	struct subject *subject = calloc(1, sizeof(*subject));

	if (!subject)
		return NULL;
	subject->next = subjects;
	subject->tracee =
		(struct tracee){ .tid = tid, .process = &subject->process, .producer = *producer };
	producer->channel->keeper = getpid();
	code_map_announce_executable(&subject->process.code, &subject->tracee.producer, tid);
	return subjects = subject;
}

static void release_subject(pid_t tid)
{
	struct subject *subject = find_subject(tid);

	if (!subject)
		return;
	subject->tracee.producer.channel->keeper = 0;
	forget_subject(subject);
}

/* Returns false if the thread is to run as the debugger asked. */
static bool start_stepping(enum __ptrace_request request, pid_t tid, int signal)
{
	struct subject *subject = find_subject(tid);
	struct queue *queue = link_queue();
	struct producer producer;
	long control;

	if (!queue || !producer_find(&producer, queue, (uint32_t)tid) ||
	    tell_simulator(CALL_WATCHED, (uint64_t)tid, 0) <= 0) {
		release_subject(tid);
		return false;
	}
	/* This fails unless the thread is stopped, and this thread's to resume. */
	errno = 0;
	control = ptrace(PTRACE_PEEKUSER, tid, DEBUG_CONTROL, NULL);
	if (errno || (!subject && !(subject = adopt_subject(tid, &producer))))
		return false;
	subject->asked = request;
	subject->has_watchpoints = control & DEBUG_ENABLES;
	subject->stepping = subject->tracee.in_system_call || tracee_prepare(&subject->tracee);
	if (subject->stepping && signal && !subject->tracee.in_system_call)
		tracee_deliver(&subject->tracee, signal);
	else if (subject->stepping)
		tracee_resume(&subject->tracee, signal);
	return subject->stepping;
}

INTERPOSE(long, ptrace, enum __ptrace_request request, pid_t tid, void *address, void *data)
{
	bool resumes =
		request == PTRACE_CONT || request == PTRACE_SINGLESTEP || request == PTRACE_SYSCALL;
	int saved = errno;
	bool taken = false;

	if (request == PTRACE_DETACH)
		release_subject(tid);
	if (resumes && !inside) {
		inside = true;
		taken = start_stepping(request, tid, (int)(intptr_t)data);
		inside = false;
	}
	errno = saved;
	return taken ? 0 : NEXT(ptrace)(request, tid, address, data);
}

/* These two return whether the stop is the debugger's to see. */

static bool follow_system_call(struct subject *subject, siginfo_t *info, int *status)
{
	struct tracee *tracee = &subject->tracee;

	if (!tracee_report_system_call(tracee) || subject->asked == PTRACE_SYSCALL)
		return true;
	if (tracee->in_system_call || subject->asked == PTRACE_CONT)
		return false;
	/* This is how a step over a system call ends. */
	info->si_code = TRAP_BRKPT;
	ptrace(PTRACE_SETSIGINFO, tracee->tid, NULL, info);
	*status = W_STOPCODE(SIGTRAP);
	return true;
}

static bool follow_stop(struct subject *subject, int *status)
{
	struct tracee *tracee = &subject->tracee;
	int event = *status >> 16, signal = WSTOPSIG(*status);
	siginfo_t info = { 0 };

	if (event == PTRACE_EVENT_EXEC)
		tracee_report_exec(tracee);
	if (event)
		return true;
	if (signal == SIGTRAP || signal == SYSCALL_STOP)
		ptrace(PTRACE_GETSIGINFO, tracee->tid, NULL, &info);
	if (tracee->resumption == PTRACE_SYSCALL && info.si_code == signal)
		return follow_system_call(subject, &info, status);
	return !tracee_report_signal(tracee, info.si_code) || subject->asked == PTRACE_SINGLESTEP ||
	       (subject->has_watchpoints && info.si_code == TRAP_TRACE &&
		ptrace(PTRACE_PEEKUSER, tracee->tid, DEBUG_STATUS, NULL) & DEBUG_HITS);
}

/* The thread leaves its CPU, which publishes its trace. */
static void come_to_rest(struct subject *subject)
{
	struct tracee *tracee = &subject->tracee;
	struct user_regs_struct registers;

	subject->stepping = false;
	if (!ptrace(PTRACE_GETREGS, tracee->tid, NULL, &registers))
		producer_mark(&tracee->producer, RECORD_EVENT, registers.rip);
	tell_simulator(CALL_WAITED, (uint64_t)tracee->tid, 0);
}

/* Returns the subject if the status was only a step's, and the thread runs again. */
static struct subject *swallow(pid_t tid, int *status)
{
	struct subject *subject = find_subject(tid);

	if (!subject || WIFCONTINUED(*status) || (WIFSTOPPED(*status) && !subject->stepping))
		return NULL;
	if (!WIFSTOPPED(*status)) {
		tracee_report_exit(&subject->tracee);
		forget_subject(subject);
		return NULL;
	}
	if (follow_stop(subject, status)) {
		come_to_rest(subject);
		return NULL;
	}
	if (subject->tracee.in_system_call)
		tracee_resume(&subject->tracee, 0);
	else
		tracee_advance(&subject->tracee);
	return subject;
}

INTERPOSE(pid_t, wait4, pid_t which, int *result, int options, struct rusage *usage)
{
	int saved = errno, status = 0;
	bool step_due = false;
	pid_t tid;

	for (unsigned steps = 0;; steps++) {
		const struct subject *subject;

		/* The step in flight will raise SIGCHLD, and bring the debugger back. */
		if (step_due && steps >= BURST && options & WNOHANG)
			return 0;
		tid = NEXT(wait4)(which, &status, step_due ? options & ~WNOHANG : options, usage);
		if (tid < 0 && errno == EINTR && step_due)
			continue;
		if (tid <= 0)
			return tid;
		inside = true;
		subject = swallow(tid, &status);
		inside = false;
		errno = saved;
		if (!subject)
			break;
		step_due = subject->tracee.resumption == PTRACE_SINGLESTEP;
	}
	if (result)
		*result = status;
	return tid;
}

INTERPOSE(pid_t, waitpid, pid_t which, int *result, int options)
{
	return own_wait4(which, result, options, NULL);
}

INTERPOSE(pid_t, wait, int *result)
{
	return own_wait4(-1, result, 0, NULL);
}
