#include "sim/base/deque.h"

#include <stdlib.h>
#include <string.h>

bool deque_reserve(struct deque *deque, size_t count)
{
	size_t needed = deque->count + count;

	if (deque->first + needed <= deque->capacity)
		return true;
	/* Sliding down only when it frees a third keeps the cost of each element constant. */
	if (needed + needed / 2 > deque->capacity) {
		size_t capacity = 2 * needed + 16;
		char *storage = reallocarray(deque->storage, capacity, deque->element_size);

		if (!storage)
			return false;
		deque->storage = storage;
		deque->capacity = capacity;
	}
	memmove(deque->storage, deque_at(deque, 0), deque->count * deque->element_size);
	deque->first = 0;
	return true;
}

bool deque_append(struct deque *deque, const void *elements, size_t count)
{
	if (!count)
		return true;
	if (!deque_reserve(deque, count))
		return false;
	memcpy(deque_at(deque, deque->count), elements, count * deque->element_size);
	deque->count += count;
	return true;
}

void deque_free(struct deque *deque)
{
	free(deque->storage);
	*deque = (struct deque){ .element_size = deque->element_size };
}
