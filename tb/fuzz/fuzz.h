/* What the libFuzzer targets share. Beside the sanitizers, each checks its parser's promises. */
#ifndef TB_FUZZ_FUZZ_H
#define TB_FUZZ_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/error.h"

#define require(condition)                                                              \
	do {                                                                            \
		if (!(condition)) {                                                     \
			fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
			abort();                                                        \
		}                                                                       \
	} while (0)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input up to its first NUL, to free(). */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);

	require(text);
	return text;
}

/* A refusal is a negative errno, with one line that says why. */
static inline void require_refusal(int err, const struct error *error)
{
	require(err < 0 && err > -4096);
	require(error->text[0]);
	for (const char *c = error->text; *c; c++)
		require((unsigned char)*c >= ' ');
}

#endif
