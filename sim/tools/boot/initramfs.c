#include "sim/tools/boot/initramfs.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/base/util.h"
#include "sim/tools/boot/calls.h"
#include "sim/tools/boot/files.h"

#define CONSOLE_MAJOR 5
#define CONSOLE_MINOR 1

/* In cpio's "newc" format. The first error stays. */
struct archive {
	int fd, err;
	size_t size;
	unsigned entries;
};

static void append(struct archive *archive, const void *bytes, size_t count)
{
	if (!archive->err && !file_write_at(archive->fd, bytes, count, archive->size))
		archive->err = errno;
	archive->size += count;
}

static void align(struct archive *archive)
{
	append(archive, "\0\0", -archive->size % 4);
}

/* Its @size bytes are to follow. */
static void add_entry(struct archive *archive, const char *path, unsigned mode, size_t size)
{
	const char *name = path + (*path == '/');
	bool is_console = S_ISCHR(mode);
	char header[128];
	int length = snprintf(
		header, sizeof(header), "070701%08X%08X%016X%08X%08X%08zX%016X%08X%08X%08zX%08X",
		++archive->entries, mode, 0, 1, 0, size, 0, is_console ? CONSOLE_MAJOR : 0,
		is_console ? CONSOLE_MINOR : 0, strlen(name) + 1, 0);

	align(archive);
	append(archive, header, (size_t)length);
	append(archive, name, strlen(name) + 1);
	align(archive);
}

static void add_parents(struct archive *archive, const char *path)
{
	char parent[PATH_MAX];

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		snprintf(parent, sizeof(parent), "%.*s", (int)(slash - path), path);
		add_entry(archive, parent, S_IFDIR | 0755, 0);
	}
}

/* Returns a file with what @program makes of @packed, or -1. */
static int unpack(const char *program, int packed)
{
	char *const arguments[] = { (char *)program, "-dc", NULL };
	posix_spawn_file_actions_t actions;
	int unpacked = file_create(), status = -1;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, packed, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, unpacked, STDOUT_FILENO);
	if (!posix_spawnp(&child, program, &actions, NULL, arguments, environ))
		while (waitpid(child, &status, 0) < 0 && errno == EINTR)
			continue;
	posix_spawn_file_actions_destroy(&actions);
	close(packed);
	if (status)
		file_close(&unpacked);
	return unpacked;
}

static int add_file(struct archive *archive, const char *path, const char *source,
		    struct error *error)
{
	static const char *const packers[][2] = {
		{ "*.ko.xz", "xz" },
		{ "*.ko.zst", "zstd" },
		{ "*.ko.gz", "gzip" },
	};
	int fd = open(source, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_set(error, -EIO, "cannot read %s: %s", source, strerror(errno));
	for (size_t i = 0; i < COUNT_OF(packers); i++)
		if (!fnmatch(packers[i][0], source, 0) && (fd = unpack(packers[i][1], fd)) < 0)
			return error_set(error, -EIO, "cannot unpack %s; is %s installed?", source,
					 packers[i][1]);
	add_parents(archive, path);
	add_entry(archive, path, S_IFREG | 0755, file_size(fd));
	if (!archive->err && !file_copy(fd, 0, archive->fd, archive->size, file_size(fd)))
		archive->err = errno;
	archive->size += file_size(fd);
	close(fd);
	return 0;
}

int initramfs_write(int fd, const char *init, const struct kernel_image *image, struct error *error)
{
	struct archive archive = { .fd = fd };
	int err = add_file(&archive, init, init, error);

	add_entry(&archive, "/init", S_IFLNK | 0777, strlen(init));
	append(&archive, init, strlen(init));
	add_parents(&archive, "/dev/console");
	add_entry(&archive, "/dev/console", S_IFCHR | 0600, 0);
	for (size_t i = 0; !err && i < image->driver_count; i++) {
		char path[PATH_MAX];

		snprintf(path, sizeof(path), INITRAMFS_MODULES "/%02zu-%s", i,
			 strrchr(image->drivers[i], '/') + 1);
		err = add_file(&archive, path, image->drivers[i], error);
	}
	add_entry(&archive, "TRAILER!!!", 0, 0);
	if (!err && archive.err)
		return error_set(error, -EIO, "cannot make the initramfs: %s",
				 strerror(archive.err));
	return err;
}
