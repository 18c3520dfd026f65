#include "sim/base/spans.h"

#include <stdlib.h>
#include <string.h>

#include "sim/base/util.h"

/* The index of the first entry that ends after @address. */
static size_t first_past(const struct spans *spans, uint64_t address)
{
	size_t low = 0, high = spans->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (spans->entries[middle].span.end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

const struct span_entry *spans_find(const struct spans *spans, uint64_t address)
{
	size_t at = first_past(spans, address);

	return at < spans->count && spans->entries[at].span.start <= address ? &spans->entries[at]
									     : NULL;
}

uint64_t spans_overlap(const struct spans *spans, struct span span)
{
	uint64_t held = 0;

	for (size_t at = first_past(spans, span.start);
	     at < spans->count && spans->entries[at].span.start < span.end; at++)
		held += min_u64(span.end, spans->entries[at].span.end) -
			max_u64(span.start, spans->entries[at].span.start);
	return held;
}

static bool reserve(struct spans *spans, size_t count)
{
	struct span_entry *entries;

	if (count <= spans->capacity)
		return true;
	entries = reallocarray(spans->entries, 2 * count, sizeof(*entries));
	if (!entries)
		return false;
	spans->entries = entries;
	spans->capacity = 2 * count;
	return true;
}

/* Puts @entry, which may be NULL, in place of @span. */
static bool replace(struct spans *spans, struct span span, const struct span_entry *entry)
{
	size_t first = first_past(spans, span.start), end = first, count = 0;
	struct span_entry parts[3];

	if (span.start >= span.end)
		return true;
	while (end < spans->count && spans->entries[end].span.start < span.end)
		end++;
	if (first < end && spans->entries[first].span.start < span.start) {
		parts[count] = spans->entries[first];
		parts[count++].span.end = span.start;
	}
	if (entry)
		parts[count++] = *entry;
	if (first < end && spans->entries[end - 1].span.end > span.end) {
		parts[count] = spans->entries[end - 1];
		parts[count++].span.start = span.end;
	}
	if (first == end && !count)
		return true;
	if (!reserve(spans, spans->count + count - (end - first)))
		return false;
	memmove(spans->entries + first + count, spans->entries + end,
		(spans->count - end) * sizeof(*parts));
	memcpy(spans->entries + first, parts, count * sizeof(*parts));
	spans->count += count - (end - first);
	return true;
}

bool spans_put(struct spans *spans, struct span span, void *value)
{
	return replace(spans, span, &(struct span_entry){ span, value });
}

bool spans_remove(struct spans *spans, struct span span)
{
	return replace(spans, span, NULL);
}

bool spans_copy(struct spans *to, const struct spans *from)
{
	if (!reserve(to, from->count))
		return false;
	for (to->count = 0; to->count < from->count; to->count++)
		to->entries[to->count] = from->entries[to->count];
	return true;
}

void spans_free(struct spans *spans)
{
	free(spans->entries);
	*spans = (struct spans){ 0 };
}
