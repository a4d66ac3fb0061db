// SPDX-License-Identifier: GPL-2.0
#include "util/map.h"

#include "util/alloc.h"

static void grow(struct map *map)
{
	struct map old = *map;

	map->size = old.size ? old.size * 2 : 64;
	map->slots = xcalloc(map->size, sizeof(*map->slots));
	for (size_t i = 0; i < old.size; i++)
		if (old.slots[i].value)
			*map_probe(map, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

void *map_put(struct map *map, u64 key, void *value)
{
	struct map_slot *slot;
	void *old;

	if (!value)
		return map_remove(map, key);
	if (map->count * 2 >= map->size)
		grow(map);
	slot = map_probe(map, key);
	old = slot->value;
	map->count += !old;
	*slot = (struct map_slot){ key, value };
	return old;
}

void *map_remove(struct map *map, u64 key)
{
	size_t mask = map->size - 1;
	size_t hole;
	void *old;

	if (!map->count)
		return NULL;
	hole = map_probe(map, key) - map->slots;
	old = map->slots[hole].value;
	if (!old)
		return NULL;

	/* Pull back each later entry that the hole would cut off from its home. */
	for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		if (((i - map_home(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
	return old;
}

void *map_next(const struct map *map, size_t *pos)
{
	while (*pos < map->size) {
		void *value = map->slots[(*pos)++].value;

		if (value)
			return value;
	}
	return NULL;
}

void map_clear(struct map *map, void (*release)(void *value))
{
	size_t pos = 0;
	void *value;

	while (release && (value = map_next(map, &pos)))
		release(value);
	free(map->slots);
	*map = (struct map){ 0 };
}
