#include "sim/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_format(struct error *error, const char *format, ...)
{
	/* A caller may wrap the text that @error already holds. */
	char text[sizeof(error->text)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	for (char *c = text; *c; c++)
		if ((unsigned char)*c < ' ' || *c == 0x7f)
			*c = '?';
	memcpy(error->text, text, strlen(text) + 1);
}

const char *host_failure(int cause)
{
	switch (cause) {
	case ENOMEM:
		return "the host is out of memory, or of address space (ulimit -v) or mappings";
	case EMFILE:
	case ENFILE:
		return "the host is out of file descriptors (ulimit -n)";
	case EFBIG:
		return "the host limits the size of files (ulimit -f), and of those in memory too";
	default:
		return strerror(cause);
	}
}
