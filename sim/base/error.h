/* The one-line explanation that accompanies a failed call. */
#ifndef SIM_BASE_ERROR_H
#define SIM_BASE_ERROR_H

#include <stdarg.h>
#include <stdbool.h>

struct error {
	char text[512];
};

/*
 * Stores the message, with control characters made visible so that it stays one line. One that is
 * too long loses the middle of its longest parts, which hold paths, and so keeps its cause.
 */
void error_format(struct error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void error_vformat(struct error *error, const char *format, va_list args)
	__attribute__((format(printf, 2, 0)));

/* Whether an errno says that the host lacks memory, descriptors or the like. */
bool is_shortage(int cause);
/* As strerror(), but for a resource of the host it also names the limit to raise. */
const char *host_failure(int cause);

/* Stores the message and yields @code, a negative errno: `return error_set(...)`. */
#define error_set(error, code, ...) (error_format(error, __VA_ARGS__), (code))

#endif
