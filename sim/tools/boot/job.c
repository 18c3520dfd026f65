#include "sim/tools/boot/job.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PRIVATE_FOLDER "/tmp"

static void add(FILE *job, enum guest_job_tag tag, const char *text)
{
	fprintf(job, "%c%s%c", tag, text, '\0');
}

static bool is_within(const char *path, const char *folder)
{
	size_t length = strcmp(folder, "/") ? strlen(folder) : 0;

	return !strncmp(path, folder, length) && (!path[length] || path[length] == '/');
}

/* The guest's own /tmp would hide it, so the entry of the host's that holds it is shown there. */
static void show(FILE *job, const char *path)
{
	int start = sizeof(PRIVATE_FOLDER);

	if (is_within(path, PRIVATE_FOLDER) && path[start - 1])
		fprintf(job, "%c%.*s%c", TAG_SHOWN, start + (int)strcspn(path + start, "/"), path,
			'\0');
}

static void add_environment(FILE *job, const char *folder)
{
	char path[PATH_MAX];

	for (char **variable = environ; *variable; variable++) {
		bool names_read_only_folder =
			!strncmp(*variable, "TMPDIR=", strlen("TMPDIR=")) &&
			!(realpath(*variable + strlen("TMPDIR="), path) && is_within(path, folder));

		add(job, TAG_VARIABLE,
		    names_read_only_folder ? "TMPDIR=" PRIVATE_FOLDER : *variable);
	}
}

static int add_module(FILE *job, const char *name, struct error *error)
{
	char path[PATH_MAX];
	FILE *file = realpath(name, path) ? fopen(path, "re") : NULL;
	Elf64_Ehdr header;
	bool is_module;

	if (!file)
		return error_set(error, -ENOENT, "--module %s: %s", name, strerror(errno));
	is_module = fread(&header, sizeof(header), 1, file) &&
		    !memcmp(header.e_ident, ELFMAG, SELFMAG) && header.e_type == ET_REL;
	fclose(file);
	if (!is_module)
		return error_set(error, -ENOEXEC,
				 "--module %s is not a kernel module; if it is a compressed one, "
				 "unpack it first",
				 name);
	add(job, TAG_MODULE, path);
	return 0;
}

int job_write(struct job_text *job, const struct guest_job *header, const char *input,
	      const char *program, char *const *arguments, char *const *modules,
	      struct error *error)
{
	char folder[PATH_MAX], target[PATH_MAX];
	FILE *stream;
	int err = 0;

	*job = (struct job_text){ 0 };
	if (!getcwd(folder, sizeof(folder)))
		return error_set(error, -ENOENT, "cannot find the current folder: %s",
				 strerror(errno));
	if (access(".", R_OK | X_OK))
		return error_set(error, -EACCES, "cannot share %s with the guest: %s", folder,
				 strerror(errno));
	if (is_within(folder, "/proc") || is_within(folder, "/sys") || !strcmp(folder, "/dev"))
		return error_set(error, -EINVAL,
				 "the guest has a %s of its own; start from another folder",
				 folder);
	stream = open_memstream(&job->bytes, &job->size);
	if (!stream)
		return error_set(error, -ENOMEM, "out of memory");
	fwrite(header, sizeof(*header), 1, stream);
	add(stream, TAG_PROGRAM, program);
	if (header->streams[STDIN_FILENO] == STREAM_FILE)
		add(stream, TAG_INPUT, input);
	add(stream, TAG_FOLDER, folder);
	show(stream, folder);
	show(stream, program);
	if (realpath(program, target) && strcmp(target, program) != 0)
		show(stream, target);
	for (; *arguments; arguments++)
		add(stream, TAG_ARGUMENT, *arguments);
	add_environment(stream, folder);
	for (; !err && *modules; modules++)
		err = add_module(stream, *modules, error);
	if (fclose(stream) && !err)
		err = error_set(error, -ENOMEM, "out of memory");
	return err;
}
