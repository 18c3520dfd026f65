/* A private temporary folder that goes when this process does, however it ends. */
#ifndef SIM_TOOLS_EXEC_FOLDER_H
#define SIM_TOOLS_EXEC_FOLDER_H

#include <limits.h>
#include <sys/types.h>

#include "sim/base/error.h"

/* All zero is one that was never made. */
struct folder {
	char path[PATH_MAX / 2];
	pid_t janitor; /* removes it when the pipe closes */
	int pipe;
};

/* Remove it after a failure too. */
int folder_create(struct folder *folder, struct error *error);
void folder_remove(struct folder *folder);

#endif
