/*
 * What a program's preloaded library asks of the simulator under `topasim exec`. The caller waits
 * for the answer, so a call has an exact place in its thread's instructions.
 *
 * An event's descriptor is the reading end of a pipe with the mode EVENT_MODE, and its key is the
 * pipe's inode. So the kernel does dup, fork, exec and close, and a byte in the pipe ends a poll.
 */
#ifndef SIM_WORKLOAD_CALL_H
#define SIM_WORKLOAD_CALL_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* Under qemu a call is this system call, with the address of a struct call. */
#define CALL_SYSTEM_CALL 0x70a5
/* A debugger runs natively, and finds the queue through this variable. */
#define QUEUE_VARIABLE "TOPASIM_QUEUE"

#define EVENT_MODE	(S_IFIFO | S_ISVTX | S_IRUSR | S_IWUSR)
#define CALL_DATA_BYTES 4096
/* The result of an open on a descendant that has no channel yet. */
#define CALL_UNKNOWN_THREAD (-4096)

/* The second byte of the two instructions that CALL_SITES finds. */
#define OPCODE_CPUID 0xa2
#define OPCODE_RDTSC 0x31

/* Each line: the arguments; data going in; data coming back. */
enum call_kind {
	CALL_HELLO,    /* -; -; struct surroundings */
	CALL_OPEN,     /* a pipe's descriptor, pid, cpu, the leader's key or 0, flags; the attr */
	CALL_CLOSED,   /* - */
	CALL_IOCTL,    /* key, request, value or key; a filter; an id */
	CALL_READ,     /* key, size; -; the counts */
	CALL_POLL,     /* -; keys; the poll events of each in its place */
	CALL_PRCTL,    /* the option */
	CALL_MMAP,     /* key, address, length, offset, whether writable */
	CALL_EXTENTS,  /* address; -; struct extent, from there on to the end of its mapping */
	CALL_MUNMAP,   /* address, length */
	CALL_DECODE,   /* the address and length of what is being given to libipt */
	CALL_SITES,    /* -; an executable's path; the addresses of its CPUID and RDTSC */
	CALL_CPUID,    /* leaf, sub-leaf; the four registers; the same, as the profile has them */
	CALL_TSC,      /* the result is the counter */
	CALL_AFFINITY, /* tid or 0; -; its mask of CPUs. The result is the one that it is on */
	CALL_PIN,      /* tid or 0, a mask of CPUs */
	CALL_WATCHED,  /* tid; the result is whether an event is open on it */
	CALL_WAITED,   /* the pid or tid that a wait has reported, or 0 if that is not known */
	CALL_BYPASSED, /* the thread went for the PMU without the library */
	CALL_KINDS,
};

struct call {
	uint32_t kind; /* enum call_kind */
	uint32_t size; /* of the data, in and then out */
	int64_t result;
	uint64_t arguments[5];
	uint64_t data[CALL_DATA_BYTES / 8];
};

/* The part of a call that is in use. */
static inline size_t call_bytes(const struct call *call)
{
	uint32_t size = call->size;

	return offsetof(struct call, data) + (size < CALL_DATA_BYTES ? size : CALL_DATA_BYTES);
}

struct surroundings {
	uint32_t cpus;
	uint32_t holds_events;	   /* the process has inherited a descriptor */
	char memory[48];	   /* the path of the simulated physical memory */
	char folder[PATH_MAX / 2]; /* stands in for parts of /sys and /proc */
};

struct extent {
	uint64_t offset, length; /* in that memory */
	uint64_t writable;
};

#endif
