/* The guest's first process: it sets the machine up, runs the command, and relays its streams. */
#ifndef SIM_SHIMS_QEMU_SYSTEM_INIT_INIT_H
#define SIM_SHIMS_QEMU_SYSTEM_INIT_INIT_H

#include <stdbool.h>
#include <sys/types.h>

#include "sim/tools/boot/calls.h"

enum {
	STATUS_FAILED = 125,
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
};

struct job {
	struct guest_job header;
	/* Each list ends in NULL. */
	char **program, **arguments, **variables, **folder, **shown, **modules, **input;
};

/* The answer lasts until the next call. */
const struct guest_call *call_host(enum guest_call_kind kind, int value, const void *data,
				   size_t length);
/* Ends the run. */
_Noreturn void refuse(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Returns @result, unless it is negative: then errno is why init cannot do @what. */
int must(int result, const char *what);
void send_file(enum guest_call_kind kind, const char *path);

void mount_kernel_files(void);
/* Makes the host's files the root, and enters the job's folder. Returns its input file, or -1. */
int enter_host_files(const struct job *job);
/* Returns 0 or an errno, where load_module() ends the run. */
int try_module(const char *path);
void load_module(const char *path, const char *name);

/* Returns the command's wait status, once no other process is left. */
int run_command(const struct job *job, int input_file);

/* The ends of the command's streams that init keeps. */
struct relay {
	int input, outputs[2]; /* -1 where there is none, or no longer */
	int terminal;	       /* the master side, or -1 */
	int command_ends[3];
	/* For outputs that are files: an inotify descriptor, and how much of each has been sent. */
	int changes;
	off_t sent[2];
	const struct guest_job *job;
	struct termios modes;
	struct winsize window;
	bool input_is_late;
	size_t input_start, input_end;
	char input_bytes[GUEST_CALL_BYTES];
};

void relay_open(struct relay *relay, const struct guest_job *job, int input_file);
/* Closes init's copies of the command's ends. */
void relay_let_go(struct relay *relay);
/* Moves what can be moved now. If there is nothing, waits for that, for @other, or for @ms. */
void relay_pump(struct relay *relay, int other, int ms);
void relay_tick(struct relay *relay, const struct guest_tick *tick);
void relay_close(struct relay *relay);

#endif
