/* qemu would run a new image natively, and unseen, so the plugin does the exec in its place. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sim/shims/qemu/user/plugin.h"

/* glibc keeps this signal for itself, so nothing that a guest does can block it. */
#define RESERVED_SIGNAL 32

static bool string_is_readable(uint64_t address)
{
	char first;

	return guest_read(&first, address, 1);
}

static bool list_is_readable(uint64_t address)
{
	uint64_t string;

	for (; address; address += sizeof(string)) {
		if (!guest_read(&string, address, sizeof(string)))
			return false;
		if (!string)
			break;
		if (!string_is_readable(string))
			return false;
	}
	return true;
}

/* A guest that has changed its user or its root may have lost sight of these. */
static bool can_relaunch(void)
{
	return queue_is_in_reach(process.paths.queue) &&
	       !faccessat(AT_FDCWD, process.paths.plugin, R_OK, AT_EACCESS);
}

static bool names_own_executable(const char *path)
{
	char by_pid[32];

	snprintf(by_pid, sizeof(by_pid), "/proc/%d/exe", getpid());
	return !strcmp(path, "/proc/self/exe") || !strcmp(path, by_pid);
}

/* fexecve() names its file by a descriptor, which the new qemu must still have. */
static int descriptor_in(const char *path)
{
	static const char folder[] = "/proc/self/fd/";

	if (strncmp(path, folder, strlen(folder)) != 0)
		return -1;
	return (int)strtol(path + strlen(folder), NULL, 10);
}

/* Turns execveat()'s descriptor and name into one path. Returns NULL if the call must fail. */
static const char *path_at(int folder, const char *name, uint64_t flags, char path[PATH_MAX])
{
	char descriptor[32], resolved[PATH_MAX];
	struct stat status;

	if (flags & ~(uint64_t)(AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW) ||
	    fstatat(folder, name, &status, (int)flags) || !S_ISREG(status.st_mode))
		return NULL;
	if (name[0] == '/' || folder == AT_FDCWD)
		return name;
	snprintf(descriptor, sizeof(descriptor), "/proc/self/fd/%d", folder);
	if (!name[0])
		return memcpy(path, descriptor, sizeof(descriptor));
	if (!realpath(descriptor, resolved) ||
	    snprintf(path, PATH_MAX, "%s/%s", resolved, name) >= PATH_MAX)
		return NULL;
	return path;
}

void exec_relaunch(const struct system_call *call)
{
	bool at = call->number == SYS_execveat;
	const uint64_t *arguments = call->arguments + at;
	struct channel *channel = thread.producer.channel;
	const char *path = (const char *)arguments[0];
	char joined[PATH_MAX];
	struct error ignored;
	sigset_t all, mask;
	int fd, flags;

	if (!string_is_readable(arguments[0]) || !list_is_readable(arguments[1]) ||
	    !list_is_readable(arguments[2]) || !can_relaunch())
		return;
	if (at && !(path = path_at((int)call->arguments[0], path, (uint32_t)arguments[3], joined)))
		return;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &mask);
	/*
	 * qemu blocks every signal while it holds one for the guest. It will deliver that first,
	 * and then start this system call again.
	 */
	if (sigismember(&mask, RESERVED_SIGNAL))
		return;
	channel->handover = (struct handover){ .signal_mask = mask };
	fd = descriptor_in(path);
	flags = fcntl(fd, F_GETFD);
	fcntl(fd, F_SETFD, 0);
	qemu_exec(&process.paths, process.queue, (size_t)(channel - process.queue->channels),
		  names_own_executable(path) ? process.executable : path,
		  (char *const *)arguments[1], (char *const *)arguments[2], &ignored);
	fcntl(fd, F_SETFD, flags);
	sigprocmask(SIG_SETMASK, &mask, NULL);
}
