#include "sim/workload/program/qemu.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/workload/program/executable.h"

#define OPTION_BYTES (2 * PATH_MAX + 128)
#define FIXED_WORDS  16

static size_t count_words(char *const *words)
{
	size_t count = 0;

	while (words && words[count])
		count++;
	return count;
}

static void format_plugin_option(char *option, const struct qemu_paths *paths, size_t channel)
{
	option = stpcpy(option, "file=");
	for (const char *letter = paths->plugin; *letter; letter++) {
		if (*letter == ',')
			*option++ = ',';
		*option++ = *letter;
	}
	sprintf(option, ",queue=%s,channel=%zu", paths->queue, channel);
}

/* Variables that would steer qemu itself go past it as options, which cannot hold a comma. */
static bool bypasses_emulator(const char *variable)
{
	return (!strncmp(variable, "LD_", 3) || !strncmp(variable, "QEMU_", 5)) &&
	       strchr(variable, '=') && !strchr(variable, ',');
}

/* qemu reverses the environment, so it gets it reversed. Returns the end of @word's list. */
static const char **pass_environment(char *const *envp, const char **word, const char **variable)
{
	for (size_t i = count_words(envp); i--;) {
		if (bypasses_emulator(envp[i])) {
			*word++ = "-E";
			*word++ = envp[i];
		} else {
			*variable++ = envp[i];
		}
	}
	return word;
}

static void pass_arguments(const struct executable *executable, char *const *argv,
			   const char **word)
{
	size_t argc = count_words(argv);

	*word++ = "-0";
	*word++ = executable->word_count ? executable->image : argc ? argv[0] : "";
	*word++ = "--";
	*word++ = executable->image;
	for (size_t i = executable->word_count; i > 1; i--)
		*word++ = executable->words[i - 2];
	for (size_t i = 1; i < argc; i++)
		*word++ = argv[i];
}

int qemu_exec(const struct qemu_paths *paths, struct queue *queue, size_t channel, const char *path,
	      char *const *argv, char *const *envp, struct error *error)
{
	struct request *request = &queue->channels[channel].request;
	char option[OPTION_BYTES];
	/* The seed fixes AT_RANDOM and RDRAND, so that runs repeat. */
	const char *const start[] = { paths->emulator, "-cpu", "max", "-seed", "1",
				      "-plugin",       option };
	struct executable executable;
	size_t word_count = FIXED_WORDS + COUNT_OF(executable.words) + count_words(argv) +
			    2 * count_words(envp);
	int err = executable_inspect(path, &executable, error);
	const char **words, **variables;

	if (err)
		return err;
	words = calloc(word_count + count_words(envp) + 1, sizeof(*words));
	if (!words)
		return error_set(error, -ENOMEM, "out of memory");
	variables = words + word_count;
	format_plugin_option(option, paths, channel);
	memcpy(words, start, sizeof(start));
	pass_arguments(&executable, argv,
		       pass_environment(envp, words + COUNT_OF(start), variables));

	snprintf(request->text, COMM_BYTES, "%s", basename(path));
	request->setuid = executable.setuid;
	execve(paths->emulator, (char *const *)words, (char *const *)variables);
	err = -errno;
	free(words);
	return error_set(error, err, "cannot run %s: %s", paths->emulator, strerror(-err));
}
