/* Keeping users' text as text in the files that we write. */
#ifndef SIM_BASE_UTF8_H
#define SIM_BASE_UTF8_H

#include <stdbool.h>
#include <stdio.h>

/*
 * A copy of @text that JSON and XML can both hold: whatever is not valid UTF-8, and each control
 * character but tab and newline, becomes U+FFFD. Release it with free(). NULL without memory.
 */
char *utf8_clean(const char *text);

/* Writes @text, cleaned, for an XML element or attribute. Returns false when memory runs out. */
bool xml_write_text(FILE *stream, const char *text);

#endif
