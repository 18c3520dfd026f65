/* The C library's ways to look at a path. What it opens on its own, as glob() does, is the host's.
 */
/* A fortified C library would define open() and others inline, and so does this file. */
#undef _FORTIFY_SOURCE

#include <fcntl.h>

#include "sim/shims/preload/debugger/link.h"

static const char *move(int folder, const char *path, bool follow, char moved[PATH_MAX])
{
	if (!path || !link_enter())
		return path;
	path = syscalls_redirect(folder, path, follow, moved);
	link_leave();
	return path;
}

/* Arguments all travel in registers, so passing on more than were given is harmless. */
#define MOVING(name, follow)                                                     \
	INTERPOSE(long, name, const char *path, long a, long b, long c)          \
	{                                                                        \
		char moved[PATH_MAX];                                            \
                                                                                 \
		return NEXT(name)(move(AT_FDCWD, path, follow, moved), a, b, c); \
	}
#define MOVING_AT(name, follow)                                                 \
	INTERPOSE(long, name, int at, const char *path, long a, long b, long c) \
	{                                                                       \
		char moved[PATH_MAX];                                           \
                                                                                \
		return NEXT(name)(at, move(at, path, follow, moved), a, b, c);  \
	}

MOVING(open, !(a & O_NOFOLLOW))
MOVING(__open_2, !(a & O_NOFOLLOW))
MOVING(fopen, true)
MOVING(opendir, true)
MOVING(scandir, true)
MOVING(access, true)
MOVING(stat, true)
MOVING(lstat, false)
MOVING(readlink, false)
MOVING_AT(openat, !(a & O_NOFOLLOW))
MOVING_AT(__openat_2, !(a & O_NOFOLLOW))
MOVING_AT(faccessat, !(b & AT_SYMLINK_NOFOLLOW))
MOVING_AT(fstatat, !(b & AT_SYMLINK_NOFOLLOW))
MOVING_AT(statx, !(a & AT_SYMLINK_NOFOLLOW))
MOVING_AT(readlinkat, false)

INTERPOSE_TOO(open, open64);
INTERPOSE_TOO(openat, openat64);
INTERPOSE_TOO(__open_2, __open64_2);
INTERPOSE_TOO(__openat_2, __openat64_2);
INTERPOSE_TOO(fopen, fopen64);
INTERPOSE_TOO(scandir, scandir64);
INTERPOSE_TOO(stat, stat64);
INTERPOSE_TOO(lstat, lstat64);
INTERPOSE_TOO(fstatat, fstatat64);
