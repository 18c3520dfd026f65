#include "sim/tools/exec/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/base/output.h"

#define OPEN_FOLDERS 8

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	remove(path);
	return 0;
}

/* Whatever kills the simulator by its name or its group must leave this to clean up. */
static _Noreturn void be_janitor(const char *path, int pipe)
{
	sigset_t all;
	char nothing;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "janitor");
	setpgid(0, 0);
	dup2(pipe, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	while (read(STDIN_FILENO, &nothing, 1) > 0)
		continue;
	nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
	_exit(0);
}

static int hire_janitor(struct folder *folder)
{
	int ends[2], err;
	pid_t janitor;

	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	janitor = fork();
	if (!janitor)
		be_janitor(folder->path, ends[0]);
	err = janitor < 0 ? -errno : 0;
	close(ends[0]);
	folder->pipe = ends[1];
	if (err)
		close(ends[1]);
	else
		folder->janitor = janitor;
	return err;
}

int folder_create(struct folder *folder, struct error *error)
{
	char *parent = realpath(temporary_folder(), NULL);
	int err = 0;

	if (parent && (size_t)snprintf(folder->path, sizeof(folder->path), "%s/topasim-XXXXXX",
				       parent) >= sizeof(folder->path))
		err = -ENAMETOOLONG;
	else if (!parent || !mkdtemp(folder->path))
		err = -errno;
	else if ((err = hire_janitor(folder)))
		rmdir(folder->path);
	free(parent);
	return err ? error_set(error, -EIO, "cannot make a folder in %s: %s", temporary_folder(),
			       strerror(-err))
		   : 0;
}

void folder_remove(struct folder *folder)
{
	if (!folder->janitor)
		return;
	close(folder->pipe);
	while (waitpid(folder->janitor, NULL, 0) < 0 && errno == EINTR)
		continue;
	folder->janitor = 0;
}
