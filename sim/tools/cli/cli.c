#include "sim/tools/cli/cli.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/base/output.h"
#include "sim/base/util.h"

void complain(const char *format, ...)
{
	struct error line;
	va_list args;

	va_start(args, format);
	error_vformat(&line, format, args);
	va_end(args);
	fflush(stdout);
	fprintf(stderr, "topasim: %s\n", line.text);
}

void print_notice(void *context, const char *text)
{
	(void)context;
	complain("note: %s", text);
}

int refuse_option(int refusal, char **argv, const char *command, struct error *error)
{
	char letter[] = { '-', (char)optopt, '\0' };
	const char *word = argv[optind - 1];

	if (optopt && strncmp(word, "--", 2) != 0)
		word = letter;
	return error_set(error, -EINVAL,
			 refusal == ':' ? "%s needs a value; see 'topasim %s --help'"
					: "unknown option '%s'; see 'topasim %s --help'",
			 word, command);
}

void complain_of_option(int refusal, char **argv, const char *command)
{
	struct error error;

	refuse_option(refusal, argv, command, &error);
	complain("%s", error.text);
}

bool same_output(const char *a, const char *b)
{
	return a && b && (!strcmp(a, "-") ? !strcmp(b, "-") : same_file(a, b));
}

void print_repeat_command(FILE *stream, char *const *assignments, size_t count,
			  const char *scenario)
{
	fputs("    repeat it with:", stream);
	print_shell_word(stream, program_invocation_name);
	fputs(" run", stream);
	for (size_t i = 0; i < count; i++) {
		fputs(" --set", stream);
		print_shell_word(stream, assignments[i]);
	}
	fputs(scenario[0] == '-' ? " --" : "", stream);
	print_shell_word(stream, scenario);
	fputc('\n', stream);
}

void print_shell_word(FILE *stream, const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@";

	if (*word && !word[strspn(word, plain)]) {
		fprintf(stream, " %s", word);
		return;
	}
	fputs(" '", stream);
	for (; *word; word++)
		if (*word == '\'')
			fputs("'\\''", stream);
		else
			fputc(*word, stream);
	fputc('\'', stream);
}
