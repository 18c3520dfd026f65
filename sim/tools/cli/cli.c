#include "sim/tools/cli/cli.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/base/util.h"

void complain(const char *format, ...)
{
	struct error line;
	va_list args;

	va_start(args, format);
	vsnprintf(line.text, sizeof(line.text), format, args);
	va_end(args);
	error_format(&line, "%s", line.text);
	fflush(stdout);
	fprintf(stderr, "topasim: %s\n", line.text);
}

void print_notice(void *context, const char *text)
{
	(void)context;
	complain("note: %s", text);
}

void complain_of_option(int refusal, char **argv, const char *command)
{
	char letter[] = { '-', (char)optopt, '\0' };
	const char *word = argv[optind - 1];

	if (optopt && strncmp(word, "--", 2) != 0)
		word = letter;
	complain(refusal == ':' ? "%s needs a value; see 'topasim %s --help'"
				: "unknown option '%s'; see 'topasim %s --help'",
		 word, command);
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
