/* A file in memory that holds code, with a name by which other processes can open it. */
#ifndef SIM_WORKLOAD_CODE_FILE_H
#define SIM_WORKLOAD_CODE_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sim/base/error.h"

/* All zero is a closed file. */
struct code_file {
	int fd;
	char path[48];
};

/* Returns 0, or a negative errno with @file left closed. */
int code_file_create(struct code_file *file, const char *name, const void *bytes, size_t size,
		     struct error *error);
/* The same for a part of the open file @fd. */
bool code_file_copy(struct code_file *file, int fd, uint64_t offset, size_t size);
void code_file_close(struct code_file *file);

#endif
