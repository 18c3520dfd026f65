#include "sim/tools/boot/files.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/base/util.h"

int file_create(void)
{
	return memfd_create("topasim", MFD_CLOEXEC);
}

void file_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

size_t file_size(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? 0 : (size_t)status.st_size;
}

bool file_read_at(int fd, void *bytes, size_t count, size_t offset)
{
	for (size_t done = 0; done < count;) {
		ssize_t part =
			pread(fd, (char *)bytes + done, count - done, (off_t)(offset + done));

		if (!part)
			errno = ENODATA;
		if (part <= 0 && errno != EINTR)
			return false;
		done += part < 0 ? 0 : (size_t)part;
	}
	return true;
}

bool file_write_at(int fd, const void *bytes, size_t count, size_t offset)
{
	for (size_t done = 0; done < count;) {
		ssize_t part = pwrite(fd, (const char *)bytes + done, count - done,
				      (off_t)(offset + done));

		if (part < 0 && errno != EINTR)
			return false;
		done += part < 0 ? 0 : (size_t)part;
	}
	return true;
}

bool file_copy(int from, size_t from_offset, int to, size_t to_offset, size_t count)
{
	char part[16 * PAGE_BYTES];

	for (size_t done = 0, length; done < count; done += length) {
		off_t data = lseek(from, (off_t)(from_offset + done), SEEK_DATA);

		if (data < 0 && errno == ENXIO)
			break;
		if (data > 0)
			done = min_u64((size_t)data - from_offset, count);
		length = min_u64(count - done, sizeof(part));
		if (!file_read_at(from, part, length, from_offset + done))
			return false;
		if (length && (part[0] || memcmp(part, part + 1, length - 1) != 0) &&
		    !file_write_at(to, part, length, to_offset + done))
			return false;
	}
	return file_size(to) >= to_offset + count || !ftruncate(to, (off_t)(to_offset + count));
}
