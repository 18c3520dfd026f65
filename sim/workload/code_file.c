#include "sim/workload/code_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "sim/base/memory_file.h"

static bool create(struct code_file *file, const char *name, size_t size)
{
	file->fd = memory_file_create(name, size);
	if (file->fd >= 0)
		snprintf(file->path, sizeof(file->path), "/proc/%d/fd/%d", getpid(), file->fd);
	return file->fd >= 0;
}

int code_file_create(struct code_file *file, const char *name, const void *bytes, size_t size,
		     struct error *error)
{
	ssize_t written = create(file, name, size) ? write(file->fd, bytes, size) : -1;
	int cause = written < 0 ? errno : ENOMEM;

	if (written == (ssize_t)size)
		return 0;
	code_file_close(file);
	return error_set(error, -cause, "cannot store the %s image: %s", name, host_failure(cause));
}

bool code_file_copy(struct code_file *file, int fd, uint64_t offset, size_t size)
{
	if (create(file, "code", size) &&
	    sendfile(file->fd, fd, &(off_t){ (off_t)offset }, size) == (ssize_t)size)
		return true;
	code_file_close(file);
	return false;
}

void code_file_close(struct code_file *file)
{
	if (file->path[0])
		close(file->fd);
	file->path[0] = '\0';
}
