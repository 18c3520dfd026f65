#include "sim/base/map.h"

#include <stdlib.h>

static size_t home_of(const struct map *map, uint64_t key)
{
	return (size_t)(key * 0x9e3779b97f4a7c15 >> 32) & (map->capacity - 1);
}

/* The key's slot, or the free one where it belongs. */
static size_t find(const struct map *map, uint64_t key)
{
	size_t at = home_of(map, key);

	while (map->slots[at].value && map->slots[at].key != key)
		at = (at + 1) & (map->capacity - 1);
	return at;
}

uint64_t map_get(const struct map *map, uint64_t key)
{
	return map->count ? map->slots[find(map, key)].value : 0;
}

static bool grow(struct map *map)
{
	struct map grown = { .count = map->count,
			     .capacity = map->capacity ? 2 * map->capacity : 64 };

	grown.slots = calloc(grown.capacity, sizeof(*grown.slots));
	if (!grown.slots)
		return false;
	for (size_t i = 0; i < map->capacity; i++)
		if (map->slots[i].value)
			grown.slots[find(&grown, map->slots[i].key)] = map->slots[i];
	free(map->slots);
	*map = grown;
	return true;
}

bool map_put(struct map *map, uint64_t key, uint64_t value)
{
	struct map_slot *slot;

	if (2 * map->count >= map->capacity && !grow(map))
		return false;
	slot = &map->slots[find(map, key)];
	map->count += !slot->value;
	*slot = (struct map_slot){ key, value };
	return true;
}

void map_remove(struct map *map, uint64_t key)
{
	size_t mask = map->capacity - 1, hole;

	if (!map_get(map, key))
		return;
	hole = find(map, key);
	/* Pull back each later entry whose search would otherwise end at the hole. */
	for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
		if (((at - home_of(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole].value = 0;
	map->count--;
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}
