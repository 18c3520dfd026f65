#include "sim/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sim/base/util.h"

#define LONGEST_COMPARED 64
#define LONGEST_LISTED	 16

static const char UNITS[] = "KMG";

/* The power of two that a suffix stands for, or -1. */
static int suffix_shift(const char *suffix)
{
	const char *unit = strchr(UNITS, toupper((unsigned char)*suffix));

	if (!*suffix)
		return 0;
	if (!unit ||
	    (suffix[1] && strcasecmp(suffix + 1, "B") != 0 && strcasecmp(suffix + 1, "iB") != 0))
		return -1;
	return 10 * (int)(unit - UNITS + 1);
}

int parse_number(const char *text, uint64_t *value, struct error *error)
{
	bool hex = !strncasecmp(text, "0x", 2);
	uint64_t number;
	char *suffix;
	int shift;

	errno = 0;
	number = strtoull(text, &suffix, hex ? 16 : 10);
	shift = suffix_shift(suffix);
	if (!isdigit((unsigned char)*text) || shift < 0)
		return error_set(error, -EINVAL,
				 "'%.64s' is not a number; write one like 4096, 0x1000 or 4K",
				 text);
	if (errno || number > UINT64_MAX >> shift)
		return error_set(error, -ERANGE, "'%.64s' does not fit in 64 bits", text);
	*value = number << shift;
	return 0;
}

int parse_within(const char *text, const char *what, struct range limits, uint64_t *value,
		 struct error *error)
{
	uint64_t number;
	int err = parse_number(text, &number, error);

	if (err)
		return error_set(error, err, "%s: %s", what, error->text);
	if (number < limits.low || number > limits.high)
		return error_set(error, -ERANGE, "%s must be from %s to %s, not %.64s", what,
				 size_text(limits.low).text, size_text(limits.high).text, text);
	*value = number;
	return 0;
}

int parse_range(const char *text, const char *what, struct range limits, struct range *range,
		struct error *error)
{
	const char *dots = strstr(text, "..");
	char *low = dots ? strndup(text, (size_t)(dots - text)) : strdup(text);
	struct range parsed;
	int err;

	if (!low)
		return error_set(error, -ENOMEM, "out of memory");
	err = parse_within(low, what, limits, &parsed.low, error);
	free(low);
	if (!err)
		err = parse_within(dots ? dots + 2 : text, what, limits, &parsed.high, error);
	if (err)
		return err;
	if (parsed.low > parsed.high)
		return error_set(error, -EINVAL, "%s: the range %.64s runs backwards", what, text);
	*range = parsed;
	return 0;
}

struct short_text size_text(uint64_t value)
{
	struct short_text result;
	size_t unit = 0;

	for (; value && value % KIB == 0 && UNITS[unit]; unit++)
		value /= KIB;
	snprintf(result.text, sizeof(result.text), "%" PRIu64 "%.1s", value,
		 unit ? &UNITS[unit - 1] : "");
	return result;
}

void text_append(char *buffer, size_t size, const char *format, ...)
{
	size_t used = strlen(buffer);
	va_list args;

	va_start(args, format);
	vsnprintf(buffer + used, size - used, format, args);
	va_end(args);
}

const char *names_at(struct names names, size_t index)
{
	return *(const char *const *)((const char *)names.table + index * names.stride);
}

/* Insertions, deletions and replacements that turn one word into the other. */
static size_t edit_distance(const char *typed, const char *name)
{
	size_t length = strnlen(typed, LONGEST_COMPARED), row[LONGEST_COMPARED + 1];

	for (size_t i = 0; i <= length; i++)
		row[i] = i;
	for (; *name; name++) {
		size_t diagonal = row[0]++;

		for (size_t i = 1; i <= length; i++) {
			size_t replace = diagonal + (strncasecmp(&typed[i - 1], name, 1) != 0);

			diagonal = row[i];
			row[i] = min_u64(replace, min_u64(row[i], row[i - 1]) + 1);
		}
	}
	return row[length];
}

int names_find(struct names names, const char *what, const char *name, struct error *error)
{
	size_t nearest = 0, distance = SIZE_MAX;
	char all[sizeof(error->text)] = "";

	for (size_t i = 0; i < names.count; i++)
		if (!strcasecmp(name, names_at(names, i)))
			return (int)i;

	for (size_t i = 0; i < names.count; i++) {
		const char *candidate = names_at(names, i);
		/* Part of a name, such as "skid" for "pmi.skid", is as good as a slip. */
		bool part = strlen(name) > 2 && strcasestr(candidate, name);
		size_t edits = min_u64(edit_distance(name, candidate), part ? 1 : SIZE_MAX);

		if (edits < distance) {
			distance = edits;
			nearest = i;
		}
		text_append(all, sizeof(all), "%s%s", i ? ", " : "", candidate);
	}
	if (names.count > LONGEST_LISTED)
		return error_set(error, -ENOENT, "unknown %s '%.64s'; %s '%s'%s", what, name,
				 distance <= 2 ? "did you mean" : "the nearest is",
				 names_at(names, nearest), distance <= 2 ? "?" : "");
	if (distance <= 2 && names.count > 2)
		return error_set(error, -ENOENT,
				 "unknown %s '%.64s'; did you mean '%s'? (valid: %s)", what, name,
				 names_at(names, nearest), all);
	return error_set(error, -ENOENT, "unknown %s '%.64s' (valid: %s)", what, name,
			 names.count ? all : "none");
}
