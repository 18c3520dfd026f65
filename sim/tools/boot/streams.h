/* This process's standard streams, as the guest's command uses them. */
#ifndef SIM_TOOLS_BOOT_STREAMS_H
#define SIM_TOOLS_BOOT_STREAMS_H

#include <limits.h>
#include <stdbool.h>

#include "sim/tools/boot/calls.h"

struct streams {
	enum guest_stream kinds[3];
	char input[PATH_MAX]; /* where it is STREAM_FILE */
	int terminal;	      /* one of the three, or -1 */
	struct termios modes, modes_before;
	bool modes_changed;
	bool awaits_input; /* the guest has asked for some, and there was none */
};

/* Finds out what each is, and fills in that part of @job. */
void streams_inspect(struct streams *streams, struct guest_job *job);
/* Leaves the terminal as it was found. */
void streams_restore(struct streams *streams);

/* Each answers one kind of guest call. Output that blocks gives up, with EINTR, when told to. */
void streams_output(struct streams *streams, struct guest_call *call,
		    bool (*may_wait)(void *context), void *context);
void streams_input(struct streams *streams, struct guest_call *call);
void streams_end_input(const struct guest_call *call);
void streams_set_modes(struct streams *streams, const struct guest_call *call);
/* A guest that idles while input may yet come does so in real time, at no cost to the host. */
void streams_tick(const struct streams *streams, uint64_t idle_ns, struct guest_tick *tick);

#endif
