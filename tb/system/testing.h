/* cmocka, with the headers that must come before it. */
#ifndef TB_SYSTEM_TESTING_H
#define TB_SYSTEM_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Unlike fail_msg(), this is known not to return. */
#define give_up(...)                   \
	do {                           \
		fail_msg(__VA_ARGS__); \
		abort();               \
	} while (0)

static inline void assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		give_up("\"%s\" is not in:\n%s", part, text);
}

#endif
