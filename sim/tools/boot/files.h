/* Files without a name, and whole reads and writes. A failure leaves its cause in errno. */
#ifndef SIM_TOOLS_BOOT_FILES_H
#define SIM_TOOLS_BOOT_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Returns a descriptor, or -1. */
int file_create(void);
/* Takes -1, and stores it. */
void file_close(int *fd);
/* 0 if it cannot be told. */
size_t file_size(int fd);
bool file_read_at(int fd, void *bytes, size_t count, size_t offset);
bool file_write_at(int fd, const void *bytes, size_t count, size_t offset);
/* Pages of zeros are left out, so that part of @to must be new. It is given its full length. */
bool file_copy(int from, size_t from_offset, int to, size_t to_offset, size_t count);

#endif
