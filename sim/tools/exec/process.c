/* What the host's /proc says of the command's processes. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/tools/exec/internal.h"
#include "sim/workload/program/tracee.h"

bool process_descends_from_this(pid_t pid)
{
	while (pid > 1 && (pid = tracee_status_id(pid, "PPid:")) != getpid())
		continue;
	return pid == getpid();
}

bool process_holds_events(pid_t pid)
{
	const struct dirent *entry;
	struct stat status;
	bool found = false;
	char path[32];
	DIR *fds;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	fds = opendir(path);
	if (!fds)
		return true;
	while (!found && (entry = readdir(fds)))
		found = !fstatat(dirfd(fds), entry->d_name, &status, 0) &&
			status.st_mode == EVENT_MODE;
	closedir(fds);
	return found;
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
