/*
 * Questions for a kernel's perf interface. No answer is known here: each is printed, in a form that
 * holds no address, id or time, and test_boot_conformance.c compares those of two kernels.
 */
#ifndef TB_CONFORMANCE_CONFORMANCE_H
#define TB_CONFORMANCE_CONFORMANCE_H

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#include "tb/programs/perf_user.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define READ_WRITE	(PROT_READ | PROT_WRITE)
/* For each question. It only turns a hang into an answer. */
#define SECONDS_ALLOWED 100

/* Each runs in a process of its own. */
struct question {
	const char *name;
	void (*ask)(void);
};

#define NAMED(name) { #name, name }

/* Each list ends with a NULL name. */
extern const struct question opening[], controlling[], reading[], waiting[], signalling[],
	mapping[], sampling[], sideband[], surroundings[], sequences[];

/* Prints "TOPIC QUESTION TEXT". By custom the text is "LABEL: ANSWER". */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* A number, or if it is negative the name of that errno. The last few results stay valid. */
const char *outcome(long result);
/* The same, with "ok" for any number. */
const char *success(long result);
/* Says the result of a function of the C library. */
#define SAY_CALL(call) say_call(#call, (long)(call))
void say_call(const char *text, long result);
#define SAY(value) say("%s: %ld", #value, (long)(value))

/* The C library's code depends on the CPU, so counted code makes its own system calls. */
static inline long kernel(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

/* Two instructions a pass, one of them a branch. */
static inline void spin(long passes)
{
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(passes) : : "cc");
}

#define ATTR(...)                   \
	(&(struct perf_event_attr){ \
		.size = sizeof(struct perf_event_attr), .exclude_kernel = 1, __VA_ARGS__ })
#define INSTRUCTIONS(...) ATTR(.config = PERF_COUNT_HW_INSTRUCTIONS, __VA_ARGS__)
#define BRANCHES(...)	  ATTR(.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS, __VA_ARGS__)
#define SOFTWARE(kind, ...) \
	ATTR(.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##kind, __VA_ARGS__)
#define DUMMY(...) SOFTWARE(DUMMY, __VA_ARGS__)
#define TRACE(...) ATTR(.type = trace_type, __VA_ARGS__)

extern uint32_t trace_type;

/* These return a negative errno on failure. */
static inline int open_on(struct perf_event_attr *attr, pid_t pid, int cpu, int leader, long flags)
{
	return (int)kernel(SYS_perf_event_open, (long)attr, pid, cpu, leader, flags, 0);
}

static inline long control(int fd, unsigned long request, long argument)
{
	return kernel(SYS_ioctl, fd, (long)request, argument, 0, 0, 0);
}

#define IOCTL(fd, name, argument) control(fd, PERF_EVENT_IOC_##name, (long)(argument))

/* "ok" or the errno, for an event that is closed again. */
const char *try_on(struct perf_event_attr *attr, pid_t pid, int cpu, int leader, long flags);
const char *try_open(struct perf_event_attr *attr);

/* These must succeed. */
int open_own(struct perf_event_attr *attr);
int open_member(struct perf_event_attr *attr, int leader);
uint64_t count_of(int fd);
uint64_t id_of(int fd);

typedef volatile struct perf_event_mmap_page control_page;
control_page *map_ring(int fd, size_t pages);

/* Runs with an event, which is disabled, enabled for the time. */
void spin_enabled(int fd, long passes);

/* A child that runs @work once release() is called, which also reaps it. */
struct child {
	pid_t pid;
	int gate;
};

struct child hold_child(void (*work)(void));
void release(struct child child);
void spin_a_while(void);
/* Starts this program anew, to do nothing. */
void exec_idle(void);

/* Takes the next record of a ring, or returns NULL. It is valid until the next call. */
const struct perf_event_header *next_record(control_page *page);
unsigned count_records(control_page *page, uint32_t type);

#endif
