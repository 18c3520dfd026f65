#include "sim/base/utf8.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define REPLACEMENT "\xef\xbf\xbd"

/* The length of the character at @text, or 0 if it may not stay. */
static size_t kept_length(const unsigned char *text)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
	uint32_t code = text[0] & (0x7fU >> length);

	if (text[0] < 0x80)
		return text[0] >= ' ' || text[0] == '\t' || text[0] == '\n';
	if (text[0] < 0xc0 || text[0] > 0xf4)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ||
	    code == 0xfffe || code == 0xffff)
		return 0;
	return length;
}

char *utf8_clean(const char *text)
{
	char *clean = malloc(strlen(text) * strlen(REPLACEMENT) + 1), *end = clean;

	if (!clean)
		return NULL;
	while (*text) {
		size_t length = kept_length((const unsigned char *)text);

		end = length ? mempcpy(end, text, length) : stpcpy(end, REPLACEMENT);
		text += length ? length : 1;
	}
	*end = '\0';
	return clean;
}

bool xml_write_text(FILE *stream, const char *text)
{
	char *clean = utf8_clean(text);

	if (!clean)
		return false;
	for (const char *c = clean; *c; c++)
		if (strchr("<>&\"\n\t", *c))
			fprintf(stream, "&#%d;", *c);
		else
			fputc(*c, stream);
	free(clean);
	return true;
}
