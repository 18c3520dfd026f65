/* A hash table from 64-bit keys to non-zero 64-bit values. A zeroed one is empty. */
#ifndef SIM_BASE_MAP_H
#define SIM_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_slot {
	uint64_t key, value;
};

struct map {
	struct map_slot *slots;
	size_t count, capacity;
};

/* Returns 0 for an absent key. */
uint64_t map_get(const struct map *map, uint64_t key);
/* Adds or replaces. Returns false when memory runs out. */
bool map_put(struct map *map, uint64_t key, uint64_t value);
void map_remove(struct map *map, uint64_t key);
void map_free(struct map *map);

#endif
