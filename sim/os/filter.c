/* The text that PERF_EVENT_IOC_SET_FILTER takes: ACTION START[/SIZE][@FILE], with commas between.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/os/internal.h"

#define MAX_FILTERS 16

static const char *const actions[] = {
	[PERF_FILTER_TRACE] = "filter",
	[PERF_FILTER_START] = "start",
	[PERF_FILTER_STOP] = "stop",
};

/* Ends @text at the first @separator, and returns what followed, or NULL. */
static char *split_at(char *text, char separator)
{
	char *found = strchr(text, separator);

	if (found)
		*found++ = '\0';
	return found;
}

static int parse_filter(char *text, struct perf_filter *filter, struct error *error)
{
	char *start, *size;
	int action, err;

	text += strspn(text, " ");
	start = split_at(text, ' ');
	action = names_find(NAMES_OF(actions), "filter action", text, error);
	if (action < 0)
		return action;
	if (!start)
		return error_set(error, -EINVAL, "'%s' needs START/SIZE behind it", text);
	start += strspn(start, " ");
	*filter = (struct perf_filter){ .action = (enum perf_filter_action)action };
	filter->path = split_at(start, '@');
	size = split_at(start, '/');
	err = parse_number(start, &filter->start, error);
	return err || !size ? err : parse_number(size, &filter->size, error);
}

int file_set_filter(struct perf_file *file, const char *text)
{
	struct perf_filter filters[MAX_FILTERS];
	char *copy = strdup(text), *next = copy;
	struct error error;
	size_t count = 0;
	int err = 0;

	if (!copy)
		return -ENOMEM;
	while (!err && next && next[strspn(next, " ")]) {
		char *one = next;

		next = split_at(one, ',');
		err = count < MAX_FILTERS ? parse_filter(one, &filters[count++], &error)
					  : error_set(&error, -EINVAL, "too many filters");
	}
	if (err) {
		snprintf(file->os->refusal, sizeof(file->os->refusal), "%.255s", error.text);
		err = -EINVAL;
	} else {
		err = perf_event_set_filters(file->event, filters, count);
	}
	free(copy);
	return err;
}
