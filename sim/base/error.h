/* The one-line explanation that accompanies a failed call. */
#ifndef SIM_BASE_ERROR_H
#define SIM_BASE_ERROR_H

struct error {
	char text[512];
};

/* Stores the message, with control characters made visible so that it stays one line. */
void error_format(struct error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* As strerror(), but for a resource of the host it also names the limit to raise. */
const char *host_failure(int cause);

/* Stores the message and yields @code, a negative errno: `return error_set(...)`. */
#define error_set(error, code, ...) (error_format(error, __VA_ARGS__), (code))

#endif
