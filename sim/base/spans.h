/* Address ranges that do not overlap, in order, each with a value. A zeroed set is empty. */
#ifndef SIM_BASE_SPANS_H
#define SIM_BASE_SPANS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct span {
	uint64_t start, end;
};

struct span_entry {
	struct span span;
	void *value;
};

struct spans {
	struct span_entry *entries;
	size_t count, capacity;
};

/* The entry that holds @address, or NULL. It holds until the next change. */
const struct span_entry *spans_find(const struct spans *spans, uint64_t address);
/* How many addresses of @span the entries hold. */
uint64_t spans_overlap(const struct spans *spans, struct span span);

static inline bool spans_cover(const struct spans *spans, struct span span)
{
	return spans_overlap(spans, span) == span.end - span.start;
}

/* These three return false, with nothing changed, when memory runs out. */

/* Replaces whatever @span overlaps. */
bool spans_put(struct spans *spans, struct span span, void *value);
bool spans_remove(struct spans *spans, struct span span);
/* @to must be empty. */
bool spans_copy(struct spans *to, const struct spans *from);
void spans_free(struct spans *spans);

#endif
