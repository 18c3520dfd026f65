#include "tb/unit/workload/trial.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void keep_notice(void *context, const char *text)
{
	/* That of a faulty qemu has a test of its own. */
	if (!strstr(text, "misaligns the stack"))
		error_format(&((struct trial *)context)->notice, "%s", text);
}

void trial_start(struct trial *trial, char *const *command)
{
	struct error error;
	char *path = NULL;

	if (program_find(command[0], NULL, &path, &error))
		fail_msg("%s", error.text);
	trial->options.path = path;
	trial->options.argv = command;
	trial->options.notice = keep_notice;
	trial->options.context = trial;
	if (program_open(&trial->options, &trial->workload, &error))
		fail_msg("%s", error.text);
	free(path);
	trial->audit = audit_create();
}

bool trial_step(struct trial *trial)
{
	struct error error;

	if (workload_next(trial->workload, &trial->item, &error))
		fail_msg("%s", error.text);
	audit_item(trial->audit, &trial->item);
	return trial->item.kind != WORKLOAD_END;
}

bool trial_skip_to(struct trial *trial, enum workload_item_kind kind)
{
	while (trial_step(trial))
		if (trial->item.kind == kind)
			return true;
	return false;
}

void trial_close(struct trial *trial)
{
	workload_close(trial->workload);
	trial->totals = audit_finish(trial->audit);
}

void trial_run(struct trial *trial, char *const *command)
{
	trial_start(trial, command);
	trial_skip_to(trial, WORKLOAD_END);
	trial_close(trial);
}

struct audit_totals trial_expect(enum front_end front_end, char *const *command, int wait_status)
{
	struct trial trial = { .options = { .front_end = front_end, .quiet = true } };

	trial_run(&trial, command);
	assert_int_equal(trial.item.wait_status & ~WCOREFLAG, wait_status);
	assert_string_equal(trial.notice.text, "");
	return trial.totals;
}

int trial_setup(void **state)
{
	cpu_set_t here;

	(void)state;
	CPU_ZERO(&here);
	CPU_SET((size_t)sched_getcpu(), &here);
	sched_setaffinity(0, sizeof(here), &here);
	return setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
}

int trial_make_folder(void **state)
{
	char folder[] = BUILD_DIR "/workload, test.XXXXXX";

	*state = mkdtemp(folder) ? realpath(folder, NULL) : NULL;
	return !*state;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

int trial_remove_folder(void **state)
{
	int err = nftw(*state, remove_entry, 4, FTW_DEPTH | FTW_PHYS);

	free(*state);
	return err;
}

char *trial_write(const char *folder, const char *name, const void *bytes, size_t size)
{
	static char paths[4][PATH_MAX];
	static unsigned calls;
	char *path = paths[calls++ % 4];
	int fd;

	snprintf(path, PATH_MAX, "%s/%s", folder, name);
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0755);
	assert_int_equal(write(fd, bytes, size), size);
	close(fd);
	return path;
}

char *trial_write_text(const char *folder, const char *name, const char *text)
{
	return trial_write(folder, name, text, strlen(text));
}
