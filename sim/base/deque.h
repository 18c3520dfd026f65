/* A queue of equal elements that stay contiguous: added at the back, dropped from the front. */
#ifndef SIM_BASE_DEQUE_H
#define SIM_BASE_DEQUE_H

#include <stdbool.h>
#include <stddef.h>

struct deque {
	size_t element_size;
	size_t first, count, capacity;
	char *storage;
};

#define DEQUE_OF(type) ((struct deque){ .element_size = sizeof(type) })

bool deque_reserve(struct deque *deque, size_t count);
void deque_free(struct deque *deque);
/* Copies @count elements to the back. Returns false when memory runs out. */
bool deque_append(struct deque *deque, const void *elements, size_t count);

/* Pointers hold until the next push or append. */
static inline void *deque_at(const struct deque *deque, size_t index)
{
	return deque->storage + (deque->first + index) * deque->element_size;
}

/* Returns the new, uninitialised element, or NULL when memory runs out. */
static inline void *deque_push(struct deque *deque)
{
	if (deque->first + deque->count == deque->capacity && !deque_reserve(deque, 1))
		return NULL;
	return deque_at(deque, deque->count++);
}

static inline void deque_drop(struct deque *deque, size_t count)
{
	deque->first += count;
	deque->count -= count;
}

#endif
