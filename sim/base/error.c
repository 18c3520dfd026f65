#include "sim/base/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ELLIPSIS   "..."
#define PLAIN_PART 192 /* a longer one is taken to hold a path */

/* Cuts @excess bytes, and as many as the ellipsis needs, from the @length at @part. */
static void cut_middle(char *part, size_t length, size_t excess)
{
	char *from = part + (length - excess - strlen(ELLIPSIS)) / 3;
	char *to = from + excess + strlen(ELLIPSIS);

	/* No UTF-8 character is split. */
	while (from > part && (*from & 0xc0) == 0x80)
		from--;
	while ((*to & 0xc0) == 0x80)
		to++;
	memmove(mempcpy(from, ELLIPSIS, strlen(ELLIPSIS)), to, strlen(to) + 1);
}

/* A part is what lies between two colons, so a path may have blanks in it. */
static void shorten(char *text, size_t limit)
{
	for (size_t length; (length = strlen(text)) > limit;) {
		char *longest = text;
		size_t most = 0;

		for (char *part = text; part < text + length; part += strcspn(part, ":") + 1) {
			if (strcspn(part, ":") > most) {
				longest = part;
				most = strcspn(part, ":");
			}
		}
		if (most <= PLAIN_PART)
			cut_middle(text, length, length - limit);
		else
			cut_middle(longest, most,
				   length - limit < most / 2 ? length - limit : most / 2);
	}
}

void error_vformat(struct error *error, const char *format, va_list args)
{
	/* A caller may wrap the text that @error already holds. */
	char text[sizeof(error->text)], *whole;
	va_list again;

	va_copy(again, args);
	if (vsnprintf(text, sizeof(text), format, args) >= (int)sizeof(text) &&
	    vasprintf(&whole, format, again) >= 0) {
		shorten(whole, sizeof(text) - 1);
		memcpy(text, whole, strlen(whole) + 1);
		free(whole);
	}
	va_end(again);
	for (char *c = text; *c; c++)
		if ((unsigned char)*c < ' ' || *c == 0x7f)
			*c = '?';
	memcpy(error->text, text, strlen(text) + 1);
}

void error_format(struct error *error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	error_vformat(error, format, args);
	va_end(args);
}

bool is_shortage(int cause)
{
	return cause == ENOMEM || cause == EMFILE || cause == ENFILE || cause == EFBIG ||
	       cause == ENOSPC;
}

const char *host_failure(int cause)
{
	switch (cause) {
	case ENOMEM:
		return "Cannot allocate memory on the host, or address space (ulimit -v)";
	case EMFILE:
		return "Too many open files for the host's limit (ulimit -n)";
	case EFBIG:
		return "File too large for the host's limit (ulimit -f)";
	default:
		return strerror(cause);
	}
}
