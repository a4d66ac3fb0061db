/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table from 64-bit keys to non-NULL pointers. A zeroed map is empty. */
#ifndef UTIL_MAP_H
#define UTIL_MAP_H

#include "util/base.h"

struct map_slot {
	u64 key;
	void *value;
};

struct map {
	struct map_slot *slots;
	size_t size; /* 0 or a power of two */
	size_t count;
};

static inline size_t map_home(const struct map *map, u64 key)
{
	key = (key ^ key >> 29) * 0x9e3779b97f4a7c15ULL;
	return key >> 32 & (map->size - 1);
}

/* The slot that holds @key, or the free one where it belongs. */
static inline struct map_slot *map_probe(const struct map *map, u64 key)
{
	size_t i = map_home(map, key);

	while (map->slots[i].value && map->slots[i].key != key)
		i = (i + 1) & (map->size - 1);
	return &map->slots[i];
}

static inline void *map_get(const struct map *map, u64 key)
{
	return map->count ? map_probe(map, key)->value : NULL;
}

/* Both return the value that was there. Storing NULL removes the key. */
void *map_put(struct map *map, u64 key, void *value);
void *map_remove(struct map *map, u64 key);

/* Iterate from *@pos == 0 until NULL. The map must not change meanwhile. */
void *map_next(const struct map *map, size_t *pos);

/* Empty the map, passing each value to @release unless that is NULL. */
void map_clear(struct map *map, void (*release)(void *value));

#endif
