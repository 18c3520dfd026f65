/* A whole run of a command in a guest: booting or restoring the machine, and serving its init. */
#ifndef SIM_TOOLS_BOOT_GUEST_H
#define SIM_TOOLS_BOOT_GUEST_H

#include "sim/tools/boot/console.h"
#include "sim/tools/boot/emulator.h"
#include "sim/tools/boot/job.h"
#include "sim/tools/boot/streams.h"

struct guest {
	/* The caller fills these in. */
	struct guest_machine machine;
	struct settings settings;
	struct boot_views views;
	int log, plot, gdb; /* descriptors, or -1 */
	struct job_text job;
	struct streams streams;
	struct console console;
	uint64_t timeout; /* seconds, or 0 */
	void (*notice)(void *context, const char *text);

	/* How it went. */
	struct boot_link *link;
	bool started;	      /* the command did */
	int status;	      /* as a shell gives it, once the command has ended or cannot run */
	int signal;	      /* that ended the run without the guest's help, or 0 */
	int output_error;     /* an errno, if some of the command's output could not be written */
	struct error refusal; /* from init, or empty */

	int files[LINK_FILES], messages;
	double deadline;
};

/* Fails only if the emulator does. Call guest_release() in any case. */
int guest_run(struct guest *guest, struct error *error);
void guest_release(struct guest *guest);

/* Runs the emulator for one stage, which @guest->link describes. */
int guest_serve(struct guest *guest, struct error *error);

#endif
