/*
 * How the guest's init talks to `topasim boot`. It runs CPUID with a leaf of ours and the address
 * of a call, and the whole machine waits for the answer, which replaces the call.
 */
#ifndef SIM_TOOLS_BOOT_CALLS_H
#define SIM_TOOLS_BOOT_CALLS_H

#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <termios.h>

/* In EAX. RSI holds the address. */
#define GUEST_CALL_LEAF	 0x746f7061U
#define GUEST_CALL_BYTES 32768

/* The guest's time from one GUEST_TICK to the next. */
#define GUEST_TICK_NS 20000000

/* The 9p shares, and where in the initramfs the modules lie, named in their order. */
#define SHARE_ROOT	  "root"
#define SHARE_FOLDER	  "folder"
#define INITRAMFS_MODULES "/modules"

/* Each comment gives the value and the data, and after the arrow those of the answer. */
enum guest_call_kind {
	GUEST_SYMBOLS,	 /* an offset, part of /proc/kallsyms */
	GUEST_TYPES,	 /* an offset, part of /sys/kernel/btf/vmlinux */
	GUEST_BOOTED,	 /* nothing; a saved machine goes on from here */
	GUEST_JOB,	 /* an offset -> the job from there on, or no more of it */
	GUEST_STARTING,	 /* nothing; the command is next */
	GUEST_OUTPUT,	 /* 1 or 2, bytes -> 0, or an errno if that stream takes no more */
	GUEST_INPUT,	 /* nothing -> EAGAIN; or 0 with bytes, or with none at the end */
	GUEST_INPUT_END, /* 0, an int64_t: how far the input is to be moved, to where the command
			    left it */
	GUEST_TERMINAL,	 /* 0, the terminal's new struct termios */
	GUEST_TICK,	 /* nothing -> 0, struct guest_tick */
	GUEST_NOTE,	 /* 0, a line for the user */
	GUEST_REFUSAL,	 /* an exit status, the reason */
	GUEST_EXIT,	 /* the command's wait status */
};

struct guest_call {
	uint32_t kind;
	int32_t value;
	uint64_t length;
	uint64_t idle_ns; /* from the host library: time since the last tick in which nothing ran */
	char data[GUEST_CALL_BYTES];
};

#define GUEST_CALL_HEADER offsetof(struct guest_call, data)

/* Signals are bits, by their numbers. */
struct guest_tick {
	uint32_t to_command, to_group;
	struct winsize window;
};

/* Programs act on the kind: perf, for one, sends its data to a standard output that is a pipe. */
enum guest_stream {
	STREAM_CLOSED,
	STREAM_NULL,
	STREAM_PIPE,
	STREAM_FILE, /* the input is TAG_INPUT itself, and an output is one that is appended to */
	STREAM_TERMINAL,
	STREAM_LIKE_OUTPUT, /* the standard error, where it is the same file */
};

/* A job is this, and then strings, each with a tag as its first character. */
struct guest_job {
	uint64_t seed;
	int64_t input_offset;
	uint32_t umask;
	uint32_t streams[3];
	struct termios terminal;
	struct winsize window;
};

enum guest_job_tag {
	TAG_PROGRAM = 'p',
	TAG_ARGUMENT = 'a',
	TAG_VARIABLE = 'v',
	TAG_FOLDER = 'f',
	TAG_SHOWN = 's', /* in the host's /tmp, and to be seen in the guest's */
	TAG_MODULE = 'm',
	TAG_INPUT = 'i',
};

#endif
