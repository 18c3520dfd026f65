#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/workload/program.h"
#include "sim/workload/program/executable.h"

#define DEFAULT_PATH "/bin:/usr/bin"

/* Puts @folder, of @length bytes, before a relative *@path. That is NULL once memory runs out. */
static void anchor(char **path, const char *folder, size_t length)
{
	char *relative = *path;

	if (!relative || relative[0] == '/' || !length || (length == 1 && folder[0] == '.'))
		return;
	if (asprintf(path, "%.*s/%s", (int)length, folder,
		     strncmp(relative, "./", 2) ? relative : relative + 2) < 0)
		*path = NULL;
	free(relative);
}

/* Links stay as they are, since a program can tell which name it was run by. */
static int try_path(const char *name, const char *folder, size_t length, const char *directory,
		    char **path, struct error *error)
{
	char *current = getcwd(NULL, 0), *candidate = strdup(name);
	struct executable executable;
	struct stat status;
	int err;

	anchor(&candidate, folder, length);
	anchor(&candidate, directory, directory ? strlen(directory) : 0);
	anchor(&candidate, current, current ? strlen(current) : 0);
	free(current);
	if (!candidate)
		return error_set(error, -ENOMEM, "out of memory");
	if (folder && (stat(candidate, &status) || S_ISDIR(status.st_mode)))
		err = -ESRCH;
	else
		err = executable_inspect(candidate, &executable, error);
	if (err)
		free(candidate);
	else
		*path = candidate;
	return err;
}

int program_find(const char *name, const char *directory, char **path, struct error *error)
{
	const char *folders = getenv("PATH");
	int result;

	if (strchr(name, '/'))
		return try_path(name, NULL, 0, directory, path, error);
	result = error_set(error, -ENOENT, "%s: no such program in PATH", name);
	for (folders = folders ? folders : DEFAULT_PATH;; folders++) {
		size_t length = strcspn(folders, ":");
		int err = try_path(name, folders, length, directory, path, error);

		/* As in a shell, a file that may not be run gives way to a later one. */
		if (err == -EACCES)
			result = err;
		else if (err != -ESRCH)
			return err;
		folders += length;
		if (!*folders)
			return result;
	}
}
