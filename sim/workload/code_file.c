#include "sim/workload/code_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int code_file_create(struct code_file *file, const char *name, const void *bytes, size_t size,
		     struct error *error)
{
	int fd = memfd_create(name, MFD_CLOEXEC);
	ssize_t written = fd < 0 ? -1 : write(fd, bytes, size);

	if (written != (ssize_t)size) {
		int cause = written < 0 ? errno : ENOSPC;

		if (fd >= 0)
			close(fd);
		return error_set(error, -cause, "cannot store the %s image: %s", name,
				 strerror(cause));
	}
	file->fd = fd;
	snprintf(file->path, sizeof(file->path), "/proc/%d/fd/%d", getpid(), fd);
	return 0;
}

void code_file_close(struct code_file *file)
{
	if (file->path[0])
		close(file->fd);
	file->path[0] = '\0';
}
