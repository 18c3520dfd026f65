#include "sim/tools/cli/folder.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Of a path, what a file's name and extension may take. */
#define NAME_ROOM 96

static int folder_error(const char *folder, int cause, struct error *error)
{
	return error_set(error, -cause, "cannot write in %s: %s", folder, strerror(cause));
}

int folder_check(const char *folder, struct error *error)
{
	char path[PATH_MAX], *nearest = path;
	struct stat status;

	if (!*folder)
		return error_set(error, -EINVAL, "--out needs a folder's name");
	if (strlen(folder) >= PATH_MAX - NAME_ROOM)
		return folder_error("the folder", ENAMETOOLONG, error);
	snprintf(path, sizeof(path), "%s", folder);
	while (stat(nearest, &status)) {
		if (errno != ENOENT || !strcmp(nearest, "."))
			return folder_error(folder, errno, error);
		nearest = dirname(nearest);
	}
	if (!S_ISDIR(status.st_mode))
		return folder_error(folder, ENOTDIR, error);
	return access(nearest, W_OK | X_OK) ? folder_error(folder, errno, error) : 0;
}

int folder_make_for(const char *file, struct error *error)
{
	char path[PATH_MAX];

	for (const char *slash = file; (slash = strchr(slash + 1, '/'));) {
		snprintf(path, sizeof(path), "%.*s", (int)(slash - file), file);
		if (mkdir(path, 0777) && errno != EEXIST)
			return folder_error(path, errno, error);
	}
	return 0;
}
