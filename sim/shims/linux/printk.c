/* Formats the kernel's messages, and hands them to the host's log. */
#include <ctype.h>
#include <printf.h>
#include <stdarg.h>
#include <stdlib.h>

#include "sim/shims/linux/kernel.h"

#define MESSAGE_BYTES 1024

/* The next %p, which the kernel lets letters follow, or the end. */
static const char *find_pointer(const char *format)
{
	while (*(format = strchrnul(format, '%')) && format[1] != 'p')
		format += 1 + (format[1] == '%');
	return format;
}

static void print_pointer(FILE *stream, char kind, const void *pointer)
{
	const char *function = kind == 'S' || kind == 's' ? shim_host->function_at(pointer) : NULL;

	if (function)
		fputs(function, stream);
	else if (kind == 'a')
		fprintf(stream, "0x%016llx", *(const phys_addr_t *)pointer);
	else
		fprintf(stream, "%016lx", (unsigned long)pointer);
}

static void print(FILE *stream, const char *format, va_list args)
{
	while (*format) {
		const char *end = find_pointer(format);
		char plain[MESSAGE_BYTES];
		va_list copy;

		snprintf(plain, sizeof(plain), "%.*s", (int)(end - format), format);
		va_copy(copy, args);
		vfprintf(stream, plain, copy);
		va_end(copy);
		if (!*end)
			return;
		/* The kernel has no floating point, so each argument is a word. */
		for (size_t count = parse_printf_format(plain, 0, NULL); count; count--)
			(void)va_arg(args, long);
		format = end + strlen("%p");
		print_pointer(stream, *format, va_arg(args, const void *));
		while (isalnum((unsigned char)*format))
			format++;
	}
}

static void log_lines(const char *format, va_list args)
{
	char message[MESSAGE_BYTES] = "", *rest;
	FILE *stream = fmemopen(message, sizeof(message) - 1, "w");

	if (!stream)
		return;
	print(stream, format, args);
	fclose(stream);
	for (char *line = strtok_r(message, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		shim_host->log(line);
}

void shim_log(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_lines(format, args);
	va_end(args);
}

void shim_give_up(const char *what, const char *file, int line, const char *format, ...)
{
	char why[256];
	va_list args;

	va_start(args, format);
	if (format)
		log_lines(format, args);
	va_end(args);
	snprintf(why, sizeof(why), "%s at %s:%d", what, basename(file), line);
	shim_host->fail(why);
	abort();
}
