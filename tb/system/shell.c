#include "tb/system/shell.h"

#include <fcntl.h>
#include <ftw.h>
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/base/output.h"

static char folder[PATH_MAX / 2];
static pid_t folder_owner;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)type;
	(void)walk;
	return remove(path);
}

static void remove_folder(void)
{
	if (getpid() == folder_owner)
		nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
	static char path[PATH_MAX];

	if (!folder_owner) {
		snprintf(folder, sizeof(folder), "%s/topasim-test-XXXXXX", temporary_folder());
		assert_non_null(mkdtemp(folder));
		folder_owner = getpid();
		atexit(remove_folder);
	}
	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return path;
}

void write_scratch(const char *name, const char *format, ...)
{
	FILE *file = fopen(scratch_path(name), "w");
	va_list args;

	assert_non_null(file);
	va_start(args, format);
	vfprintf(file, format, args);
	va_end(args);
	assert_int_equal(fclose(file), 0);
}

static void become_shell(const char *command, int out, int err)
{
	char *tree = realpath(".", NULL), *built = realpath(BUILD_DIR, NULL), *path;

	if (!tree || !built || asprintf(&path, "%s:%s", built, getenv("PATH")) < 0 ||
	    setenv("TREE", tree, 1) || setenv("BUILT", built, 1) || setenv("PATH", path, 1) ||
	    chdir(folder) || dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), 0) < 0 ||
	    dup2(out, 1) < 0 || dup2(err, 2) < 0)
		_exit(125);
	execl("/bin/sh", "sh", "-c", command, NULL);
	_exit(125);
}

static void take_text(int fd, char **text)
{
	size_t size = (size_t)lseek(fd, 0, SEEK_END);

	free(*text);
	*text = calloc(1, size + 1);
	assert_non_null(*text);
	assert_int_equal(pread(fd, *text, size, 0), size);
	close(fd);
}

static struct outcome run(const char *format, va_list args, int must_succeed)
{
	static struct outcome outcome;
	int out = memfd_create("out", MFD_CLOEXEC), err = memfd_create("err", MFD_CLOEXEC), status;
	struct rusage usage;
	char *command;
	pid_t child;

	scratch_path("");
	assert_true(out >= 0 && err >= 0);
	assert_true(vasprintf(&command, format, args) >= 0);
	child = fork();
	if (!child)
		become_shell(command, out, err);
	assert_int_equal(wait4(child, &status, 0, &usage), child);
	outcome.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	outcome.peak_kib = usage.ru_maxrss;
	take_text(out, &outcome.out);
	take_text(err, &outcome.err);
	if (must_succeed && outcome.status)
		give_up("%s\nexited with %d:\n%.2000s%.2000s", command, outcome.status, outcome.out,
			outcome.err);
	free(command);
	return outcome;
}

struct outcome shell(const char *format, ...)
{
	struct outcome outcome;
	va_list args;

	va_start(args, format);
	outcome = run(format, args, 0);
	va_end(args);
	return outcome;
}

const char *shell_ok(const char *format, ...)
{
	struct outcome outcome;
	va_list args;

	va_start(args, format);
	outcome = run(format, args, 1);
	va_end(args);
	return outcome.out;
}

uint64_t json_figure(const char *report, const char *key)
{
	json_t *object = json_loads(report, JSON_DISABLE_EOF_CHECK, NULL);
	json_t *value = json_object_get(object, key);
	uint64_t figure = (uint64_t)json_integer_value(value);

	if (!json_is_integer(value))
		give_up("no number under \"%s\" in:\n%s", key, report);
	json_decref(object);
	return figure;
}
