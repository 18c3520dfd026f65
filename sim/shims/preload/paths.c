/* Sends the paths that describe the PMU, the CPUs and the kernel to the simulator's folder. */
/* A fortified C library would define open() and others inline, and so does this file. */
#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/shims/preload/preload.h"

#define MOVED_BYTES (sizeof(((struct surroundings *)0)->folder) + 256)

static const char *const SIMULATED[] = {
	"/sys/bus/event_source",
	"/sys/devices/intel_pt",
	"/sys/devices/cpu",
	"/sys/devices/cpu_atom",
	"/sys/devices/cpu_core",
	"/sys/devices/software",
	"/sys/devices/system/cpu",
	"/sys/kernel/notes",
	"/proc/cpuinfo",
	"/proc/kallsyms",
	"/proc/kcore",
	"/proc/modules",
	"/proc/sys/kernel/kptr_restrict",
	"/proc/sys/kernel/nmi_watchdog",
	"/proc/sys/kernel/perf_event_max_sample_rate",
	"/proc/sys/kernel/perf_event_mlock_kb",
	"/proc/sys/kernel/perf_event_paranoid",
};

/* Whether @path is @top or lies below it, however many slashes it has in a row. */
static bool lies_in(const char *path, const char *top)
{
	for (; *top && *path == *top; top++)
		path += *top == '/' ? strspn(path, "/") : 1;
	return !*top && (!*path || *path == '/');
}

static const char *move(const char *path, char *moved)
{
	if (!path || !(lies_in(path, "/sys") || lies_in(path, "/proc")))
		return path;
	for (size_t i = 0; i < COUNT_OF(SIMULATED); i++)
		if (lies_in(path, SIMULATED[i]) &&
		    (size_t)snprintf(moved, MOVED_BYTES, "%s%s", surroundings()->folder, path) <
			    MOVED_BYTES)
			return moved;
	return path;
}

#define LIST(...) __VA_ARGS__

/* Interposes a function of @parameters, among which is `path`. */
#define MOVING(type, name, parameters, arguments)  \
	INTERPOSE(type, name, LIST parameters)     \
	{                                          \
		char moved[MOVED_BYTES];           \
                                                   \
		path = move(path, moved);          \
		return NEXT(name)(LIST arguments); \
	}

/* The mode travels in a register, whether or not the caller gave one. */
MOVING(int, open, (const char *path, int flags, mode_t mode), (path, flags, mode))
MOVING(int, openat, (int at, const char *path, int flags, mode_t mode), (at, path, flags, mode))
MOVING(int, __open_2, (const char *path, int flags), (path, flags))
MOVING(int, __openat_2, (int at, const char *path, int flags), (at, path, flags))
MOVING(FILE *, fopen, (const char *path, const char *mode), (path, mode))
MOVING(DIR *, opendir, (const char *path), (path))
MOVING(int, scandir, (const char *path, void *list, void *filter, void *compare),
       (path, list, filter, compare))
MOVING(int, chdir, (const char *path), (path))
MOVING(int, access, (const char *path, int mode), (path, mode))
MOVING(int, eaccess, (const char *path, int mode), (path, mode))
MOVING(int, faccessat, (int at, const char *path, int mode, int flags), (at, path, mode, flags))
MOVING(int, stat, (const char *path, void *status), (path, status))
MOVING(int, lstat, (const char *path, void *status), (path, status))
MOVING(int, fstatat, (int at, const char *path, void *status, int flags), (at, path, status, flags))
MOVING(int, statx, (int at, const char *path, int flags, unsigned mask, void *status),
       (at, path, flags, mask, status))
MOVING(ssize_t, readlink, (const char *path, char *target, size_t size), (path, target, size))
MOVING(ssize_t, readlinkat, (int at, const char *path, char *target, size_t size),
       (at, path, target, size))
MOVING(ssize_t, __readlink_chk, (const char *path, char *target, size_t size, size_t room),
       (path, target, size, room))
MOVING(ssize_t, __readlinkat_chk,
       (int at, const char *path, char *target, size_t size, size_t room),
       (at, path, target, size, room))
MOVING(char *, __realpath_chk, (const char *path, char *resolved, size_t room),
       (path, resolved, room))
MOVING(ssize_t, getxattr, (const char *path, const char *name, void *value, size_t size),
       (path, name, value, size))
MOVING(ssize_t, lgetxattr, (const char *path, const char *name, void *value, size_t size),
       (path, name, value, size))

INTERPOSE_TOO(open, open64);
INTERPOSE_TOO(openat, openat64);
INTERPOSE_TOO(__open_2, __open64_2);
INTERPOSE_TOO(__openat_2, __openat64_2);
INTERPOSE_TOO(fopen, fopen64);
INTERPOSE_TOO(scandir, scandir64);
INTERPOSE_TOO(eaccess, euidaccess);
INTERPOSE_TOO(stat, stat64);
INTERPOSE_TOO(lstat, lstat64);
INTERPOSE_TOO(fstatat, fstatat64);

/* dlsym() may find the oldest realpath(), which does not allocate. */
INTERPOSE(char *, realpath, const char *path, char *resolved)
{
	char moved[MOVED_BYTES];

	path = move(path, moved);
	return resolved ? NEXT(realpath)(path, resolved) : canonicalize_file_name(path);
}
