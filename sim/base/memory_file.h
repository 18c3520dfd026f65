/* Files in memory. `ulimit -f` applies to them too, though it is meant for what users keep. */
#ifndef SIM_BASE_MEMORY_FILE_H
#define SIM_BASE_MEMORY_FILE_H

#include <stdbool.h>
#include <stdint.h>

/* Returns the descriptor of a file of zeros, or -1 with errno. Neither raises SIGXFSZ. */
int memory_file_create(const char *name, uint64_t size);
bool memory_file_resize(int fd, uint64_t size);

#endif
