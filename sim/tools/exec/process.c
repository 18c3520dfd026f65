/* What the host's /proc says of the command's processes. */
#include <errno.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "sim/tools/exec/internal.h"
#include "sim/workload/program/tracee.h"

bool process_descends_from_this(pid_t pid)
{
	while (pid > 1 && (pid = tracee_status_id(pid, "PPid:")) != getpid())
		continue;
	return pid == getpid();
}

static bool lists_process(int folder, uint32_t pid)
{
	int fd = openat(folder, "cgroup.procs", O_RDONLY | O_CLOEXEC);
	FILE *list = fd < 0 ? NULL : fdopen(fd, "r");
	bool found = false;
	char line[32];

	while (list && !found && fgets(line, sizeof(line), list))
		found = strtoul(line, NULL, 10) == pid;
	if (list)
		fclose(list);
	return found;
}

static bool is_cgroup(int folder, const char *name)
{
	int fd = openat(folder, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs system;
	bool is = !fstatfs(fd, &system) &&
		  (system.f_type == CGROUP2_SUPER_MAGIC || system.f_type == CGROUP_SUPER_MAGIC);

	if (fd >= 0)
		close(fd);
	return is;
}

/* LLDB takes this for the root of the hierarchy, whatever the host has mounted there. */
static bool is_usual_root(int folder)
{
	struct stat own, usual;

	return !fstat(folder, &own) && !stat("/sys/fs/cgroup", &usual) &&
	       own.st_dev == usual.st_dev && own.st_ino == usual.st_ino;
}

int process_check_cgroup(struct thread_id thread, int fd)
{
	char path[48];
	int folder, err = 0;

	snprintf(path, sizeof(path), "/proc/%u/fd/%d", thread.tid, fd);
	folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder < 0)
		return -EBADF;
	if (!is_cgroup(folder, "."))
		err = is_usual_root(folder) ? 0 : -EBADF;
	else if (is_cgroup(folder, "..") && !lists_process(folder, thread.pid))
		err = -EOPNOTSUPP;
	close(folder);
	return err;
}

bool process_has_libipt(pid_t pid)
{
	char line[PATH_MAX];
	bool found = false;
	FILE *maps;

	snprintf(line, sizeof(line), "/proc/%d/maps", pid);
	maps = fopen(line, "re");
	if (!maps)
		return false;
	while (!found && fgets(line, sizeof(line), maps))
		found = strstr(line, "/libipt.so");
	fclose(maps);
	return found;
}
