#include "tb/unit/workload/trial.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void expect_refusal(const char *name, const char *directory, int code, const char *cause)
{
	struct error error;
	char *path = NULL;

	assert_int_equal(program_find(name, directory, &path, &error), code);
	assert_null(path);
	if (!strstr(error.text, cause))
		fail_msg("\"%s\" lacks \"%s\"", error.text, cause);
}

static void expect_path(const char *name, const char *directory, const char *expected)
{
	struct error error;
	char *path = NULL;

	assert_int_equal(program_find(name, directory, &path, &error), 0);
	assert_string_equal(path, expected);
	free(path);
}

static void what_cannot_run_is_refused_with_the_cause(void **state)
{
	const char *folder = *state;

	expect_refusal("no-such-program", NULL, -ENOENT, "no such program in PATH");
	expect_refusal("", NULL, -ENOENT, "no such program in PATH");
	expect_refusal("./missing", folder, -ENOENT, "/missing: no such file");
	expect_refusal(folder, NULL, -EACCES, "is a directory");
	expect_refusal("/dev/null", NULL, -EACCES, "is not executable");
	chmod(trial_write_text(folder, "plain", "#!/bin/sh\n"), 0644);
	expect_refusal("./plain", folder, -EACCES, "is not executable");
	expect_refusal(trial_write_text(folder, "text", "ls\n"), NULL, -ENOEXEC, "neither");
	expect_refusal(trial_write_text(folder, "empty", ""), NULL, -ENOEXEC, "neither");
}

static void a_script_is_only_as_good_as_its_interpreter(void **state)
{
	const char *folder = *state;

	expect_refusal(trial_write_text(folder, "a", "#! /no/shell -e\n"), NULL, -ENOENT,
		       "/a: interpreter /no/shell: no such file");
	expect_refusal(trial_write_text(folder, "b", "#!/bin/sh\r\n"), NULL, -ENOENT,
		       "interpreter /bin/sh");
	expect_refusal(trial_write_text(folder, "c", "#!  \n"), NULL, -ENOEXEC, "no interpreter");
	assert_int_equal(chdir(folder), 0);
	expect_refusal(trial_write_text(folder, "d", "#!d x"), NULL, -ENOEXEC, "nest too deeply");
}

static void only_x86_64_programs_are_taken(void **state)
{
	struct {
		Elf64_Ehdr header;
		Elf64_Phdr segment;
		char loader[16];
	} file = {
		{ .e_ident = ELFMAG "\1", .e_phoff = sizeof(Elf64_Ehdr), .e_phnum = 1 },
		{ .p_type = PT_INTERP, .p_offset = sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr) },
		"/no/loader",
	};

	expect_refusal(trial_write(*state, "a", &file, sizeof(file)), NULL, -ENOEXEC, "32-bit");
	file.header.e_ident[EI_CLASS] = ELFCLASS64;
	file.header.e_machine = EM_AARCH64;
	expect_refusal(trial_write(*state, "a", &file, sizeof(file)), NULL, -ENOEXEC,
		       "another processor");
	file.header.e_machine = EM_X86_64;
	file.header.e_type = ET_REL;
	expect_refusal(trial_write(*state, "a", &file, sizeof(file)), NULL, -ENOEXEC,
		       "not a program");
	file.header.e_type = ET_DYN;
	expect_refusal(trial_write(*state, "a", &file, 70), NULL, -ENOEXEC, "truncated");
	expect_refusal(trial_write(*state, "a", &file, sizeof(file)), NULL, -ENOENT,
		       "interpreter /no/loader");
}

static void names_resolve_as_in_a_shell(void **state)
{
	const char *tool = trial_write_text(*state, "tool", "#!/bin/sh");

	expect_path("./tool", *state, tool);
	expect_path(tool, "/elsewhere", tool);
	setenv("PATH", "/no/such/folder::/bin", 1);
	expect_path("tool", *state, tool);
	chmod(trial_write_text(*state, "sh", ""), 0644);
	expect_path("sh", *state, "/bin/sh");
	chmod(tool, 0644);
	expect_refusal("tool", *state, -EACCES, "is not executable");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_FOLDER(what_cannot_run_is_refused_with_the_cause),
		IN_FOLDER(only_x86_64_programs_are_taken),
		IN_FOLDER(names_resolve_as_in_a_shell),
		IN_FOLDER(a_script_is_only_as_good_as_its_interpreter),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
