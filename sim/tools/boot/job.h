/* What the guest's init is told to run, and where. */
#ifndef SIM_TOOLS_BOOT_JOB_H
#define SIM_TOOLS_BOOT_JOB_H

#include "sim/base/error.h"
#include "sim/tools/boot/calls.h"

struct job_text {
	char *bytes; /* to free(), after a failure too */
	size_t size;
};

/* @input and @program are absolute paths. The two lists end in NULL. */
int job_write(struct job_text *job, const struct guest_job *header, const char *input,
	      const char *program, char *const *arguments, char *const *modules,
	      struct error *error);

#endif
