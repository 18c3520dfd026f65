#include "sim/base/memory_file.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

bool memory_file_resize(int fd, uint64_t size)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_FSIZE, &limit) || size <= limit.rlim_cur)
		return !ftruncate(fd, (off_t)size);
	errno = EFBIG;
	return false;
}

int memory_file_create(const char *name, uint64_t size)
{
	int fd = memfd_create(name, MFD_CLOEXEC), cause;

	if (fd < 0 || memory_file_resize(fd, size))
		return fd;
	cause = errno;
	close(fd);
	errno = cause;
	return -1;
}
