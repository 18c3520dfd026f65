#include "sim/tools/view/moment.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/base/util.h"

static const struct {
	const char *name;
	enum event_kind kind;
} moments[] = {
	{ "pmi", EVENT_PMI_TAKEN },	  { "wrap", EVENT_WRAP },
	{ "stop", EVENT_STOP },		  { "error", EVENT_ERROR },
	{ "overflow", EVENT_OVERFLOW },	  { "wakeup", EVENT_WAKEUP },
	{ "failure", MOMENT_OF_FAILURE },
};

int moment_parse(const char *text, struct moment *moment, struct error *error)
{
	size_t length = strcspn(text, ":");
	char name[64];
	int found;

	snprintf(name, sizeof(name), "%.*s", (int)length, text);
	found = names_find(NAMES_OF(moments), "event", name, error);
	if (found < 0)
		return found;
	*moment = (struct moment){ moments[found].kind, 1 };
	if (text[length] && moment->kind == MOMENT_OF_FAILURE)
		return error_set(error, -EINVAL, "'failure' is the first one, and takes no number");
	return text[length] ? parse_within(text + length + 1, "the event's number",
					   (struct range){ 1, 1024 * GIB }, &moment->nth, error)
			    : 0;
}
