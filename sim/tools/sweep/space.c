#include "sim/tools/sweep/space.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sim/base/text.h"
#include "sim/tools/scenario/scenario.h"

struct series {
	uint64_t first, last, step;
	bool multiplies;
};

static char *trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((unsigned char)end[-1]))
		*--end = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

static int add_value(struct axis *axis, const char *value, struct error *error)
{
	char *assignment;

	if (axis->assignments.count == MAX_AXIS_VALUES)
		return error_set(error, -E2BIG, "%.64s may have at most %d values", axis->name,
				 MAX_AXIS_VALUES);
	if (asprintf(&assignment, "%s=%s", axis->name, value) < 0)
		return error_set(error, -ENOMEM, "out of memory");
	if (deque_append(&axis->assignments, &assignment, 1))
		return override_check(assignment, error);
	free(assignment);
	return error_set(error, -ENOMEM, "out of memory");
}

static bool read_series(const char *text, struct series *series)
{
	char first[32], last[32], step[32];
	struct error unused;
	int length = 0;

	if (sscanf(text, "%31[^:]:%31[^:]:%31[^:]%n", first, last, step, &length) != 3 ||
	    text[length])
		return false;
	series->multiplies = tolower((unsigned char)*step) == 'x';
	return !parse_number(first, &series->first, &unused) &&
	       !parse_number(last, &series->last, &unused) &&
	       !parse_number(step + series->multiplies, &series->step, &unused);
}

static int add_series(struct axis *axis, const char *text, struct series series,
		      struct error *error)
{
	uint64_t value = series.first;
	bool overflows = false;
	int err = 0;

	if (series.first > series.last || series.step <= series.multiplies ||
	    (series.multiplies && !series.first))
		return error_set(error, -EINVAL, "the series '%.64s' does not rise to its end",
				 text);
	while (!err && !overflows && value <= series.last) {
		err = add_value(axis, size_text(value).text, error);
		overflows = series.multiplies ? __builtin_mul_overflow(value, series.step, &value)
					      : __builtin_add_overflow(value, series.step, &value);
	}
	return err;
}

/* Ends the value at *@cursor, in place, and moves to the next one or to NULL. */
static char *cut_value(char **cursor)
{
	char *value = *cursor, *from = value, *to = value;

	for (; *from && *from != ','; from++) {
		from += from[0] == '\\' && from[1] == ',';
		*to++ = *from;
	}
	*cursor = *from ? from + 1 : NULL;
	*to = '\0';
	return trim(value);
}

static int add_values(struct axis *axis, char *cursor, struct error *error)
{
	struct series series;
	int err = 0;

	while (!err && cursor) {
		const char *value = cut_value(&cursor);

		if (!*value)
			return error_set(error, -EINVAL, "one of the values of %.64s is empty",
					 axis->name);
		err = read_series(value, &series) ? add_series(axis, value, series, error)
						  : add_value(axis, value, error);
	}
	return err;
}

int space_add(struct space *space, const char *text, struct error *error)
{
	size_t length = strcspn(text, "=");
	struct axis *axis = &space->axes[space->count];

	if (!length || !text[length])
		return error_set(error, -EINVAL, "'%.64s' is not of the form NAME=V1,V2,...", text);
	if (space_varies(space, text))
		return error_set(error, -EINVAL, "%.*s is varied twice", (int)length, text);
	if (space->count == MAX_AXES)
		return error_set(error, -E2BIG, "at most %d names can be varied", MAX_AXES);
	*axis = (struct axis){ strdup(text), DEQUE_OF(char *) };
	if (!axis->name)
		return error_set(error, -ENOMEM, "out of memory");
	space->count++;
	axis->name[length] = '\0';
	return add_values(axis, axis->name + length + 1, error);
}

void space_free(struct space *space)
{
	for (struct axis *axis = space->axes; axis < space->axes + space->count; axis++) {
		for (size_t i = 0; i < axis->assignments.count; i++)
			free(*(char **)deque_at(&axis->assignments, i));
		deque_free(&axis->assignments);
		free(axis->name);
	}
}

bool space_varies(const struct space *space, const char *assignment)
{
	size_t length = strcspn(assignment, "=");

	for (size_t i = 0; i < space->count; i++)
		if (!strncasecmp(space->axes[i].name, assignment, length) &&
		    !space->axes[i].name[length])
			return true;
	return false;
}

uint64_t space_size(const struct space *space, size_t axis)
{
	uint64_t size = 1;

	for (; axis < space->count; axis++)
		if (__builtin_mul_overflow(size, space->axes[axis].assignments.count, &size))
			return UINT64_MAX;
	return size;
}

char *space_assignment(const struct space *space, uint64_t point, size_t axis)
{
	const struct deque *assignments = &space->axes[axis].assignments;

	return *(char **)deque_at(assignments,
				  point / space_size(space, axis + 1) % assignments->count);
}

const char *space_value(const struct space *space, uint64_t point, size_t axis)
{
	return strchr(space_assignment(space, point, axis), '=') + 1;
}
