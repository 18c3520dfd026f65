/* A file in memory that holds code, with a name by which other processes can open it. */
#ifndef SIM_WORKLOAD_CODE_FILE_H
#define SIM_WORKLOAD_CODE_FILE_H

#include <stddef.h>

#include "sim/base/error.h"

/* All zero is a closed file. */
struct code_file {
	int fd;
	char path[48];
};

/* Returns 0, or a negative errno with @file left closed. */
int code_file_create(struct code_file *file, const char *name, const void *bytes, size_t size,
		     struct error *error);
void code_file_close(struct code_file *file);

#endif
