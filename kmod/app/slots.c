// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "slots.h"

#define MAX_REACH	256

static void extend_reach(atomic_t *reach, int needed)
{
	int old = atomic_read(reach);

	while (old < needed && !atomic_try_cmpxchg(reach, &old, needed))
		;
}

/* Room for the value of a new key, or NULL if the map is too full. */
void *xprt_slots_add(struct xprt_slots *map, const void *key)
{
	unsigned int home = hash_ptr(key, map->bits);
	unsigned int n;

	for (n = 0; n < MAX_REACH; n++) {
		unsigned int slot = (home + n) & (BIT(map->bits) - 1);

		if (READ_ONCE(map->keys[slot]) || cmpxchg(&map->keys[slot], NULL, key))
			continue;
		extend_reach(&map->reach[home], n + 1);
		return map->values + slot * map->value_size;
	}
	return NULL;
}

void xprt_slots_remove(struct xprt_slots *map, const void *value)
{
	/* Finish reading the value first. Pairs with cmpxchg() in xprt_slots_add(). */
	smp_store_release(&map->keys[(value - map->values) / map->value_size], NULL);
}

void xprt_slots_clear(struct xprt_slots *map)
{
	memset(map->keys, 0, sizeof(*map->keys) << map->bits);
	memset(map->reach, 0, sizeof(*map->reach) << map->bits);
}

/* Call xprt_slots_free() also if this fails. */
int xprt_slots_init(struct xprt_slots *map, unsigned int count, size_t value_size)
{
	map->bits = order_base_2(count);
	map->value_size = value_size;
	map->keys = kvcalloc(BIT(map->bits), sizeof(*map->keys), GFP_KERNEL);
	map->reach = kvcalloc(BIT(map->bits), sizeof(*map->reach), GFP_KERNEL);
	map->values = kvcalloc(BIT(map->bits), value_size, GFP_KERNEL);
	return map->keys && map->reach && map->values ? 0 : -ENOMEM;
}

void xprt_slots_free(struct xprt_slots *map)
{
	kvfree(map->keys);
	kvfree(map->reach);
	kvfree(map->values);
	*map = (struct xprt_slots) {};
}
