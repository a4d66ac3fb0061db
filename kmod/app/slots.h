/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A map of fixed size from an object's address to a value, without locks.
 *
 * It allocates nothing, so it works inside the scheduler. The caller ensures
 * that one key is not added or removed by two CPUs at once.
 */
#ifndef XPRT_TRACE_APP_SLOTS_H
#define XPRT_TRACE_APP_SLOTS_H

#include <linux/atomic.h>
#include <linux/hash.h>

/**
 * struct xprt_slots - the map
 * @keys: NULL in a free slot
 * @reach: for each hash value, how many slots from there its keys have ever used
 * @values: one for each slot
 * @value_size: in bytes
 * @bits: there are 2 to the power of this many slots
 */
struct xprt_slots {
	const void	**keys;
	atomic_t	*reach;
	void		*values;
	size_t		value_size;
	unsigned int	bits;
};

/* The value of @key, or NULL. */
static inline void *xprt_slots_find(const struct xprt_slots *map, const void *key)
{
	unsigned int slot = hash_ptr(key, map->bits);
	unsigned int left = atomic_read(&map->reach[slot]);

	for (; left; left--, slot = (slot + 1) & (BIT(map->bits) - 1))
		if (READ_ONCE(map->keys[slot]) == key)
			return map->values + slot * map->value_size;
	return NULL;
}

void *xprt_slots_add(struct xprt_slots *map, const void *key);
void xprt_slots_remove(struct xprt_slots *map, const void *value);
void xprt_slots_clear(struct xprt_slots *map);
int xprt_slots_init(struct xprt_slots *map, unsigned int count, size_t value_size);
void xprt_slots_free(struct xprt_slots *map);

#endif /* XPRT_TRACE_APP_SLOTS_H */
