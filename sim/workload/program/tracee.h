/* One single-stepped thread. A call on a thread that was killed meanwhile does nothing. */
#ifndef SIM_WORKLOAD_PROGRAM_TRACEE_H
#define SIM_WORKLOAD_PROGRAM_TRACEE_H

#include <sys/ptrace.h>

#include "sim/workload/program/code_map.h"
#include "sim/workload/program/instruction.h"

struct traced_process {
	pid_t pid;
	unsigned threads;
	struct code_map code;
};

struct tracee {
	struct tracee *next;
	pid_t tid;
	struct traced_process *process; /* NULL until the parent has reported the fork */
	struct producer producer;
	bool ptwrite;
	bool stopped_once; /* a new thread's first stop has been seen */
	bool started;	   /* it runs the program's code, or is about to */
	bool in_system_call;
	struct system_call call;
	enum __ptrace_request resumption; /* how it was last set running */
	uint64_t ip;			  /* of the instruction that is to run */
	struct instruction instruction;
};

/* Finds the thread's next instruction, and how to run it. Returns false if the thread is gone. */
bool tracee_prepare(struct tracee *tracee);

/* Runs the thread's next instruction. */
void tracee_advance(struct tracee *tracee);

/* Sets the thread running as it was, after a stop that changed nothing. */
void tracee_resume(struct tracee *tracee, int signal);

/* The same, for a signal that is to be delivered. */
void tracee_deliver(struct tracee *tracee, int signal);

/* These two report what led to a stop. @trap is the si_code of a SIGTRAP, or else 0. */
bool tracee_report_system_call(struct tracee *tracee);
/* Returns whether the stop came of stepping, rather than of a signal for the program. */
bool tracee_report_signal(struct tracee *tracee, int trap);
/* Reports the image that an exec has brought. The thread is still in that system call. */
void tracee_report_exec(struct tracee *tracee);
void tracee_report_exit(struct tracee *tracee);

/* These two also set the thread running again. */
void tracee_on_system_call(struct tracee *tracee);
void tracee_on_signal(struct tracee *tracee, int signal);

/* The process id on the line of /proc/TID/status that starts with @key; 0 if there is none. */
pid_t tracee_status_id(pid_t tid, const char *key);

static inline bool tracee_is_traced(pid_t tid)
{
	return tracee_status_id(tid, "TracerPid:");
}

#endif
