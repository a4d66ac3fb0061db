// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/jiffies.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/seqlock.h>
#include <linux/slab.h>

#include "cache.h"

#define WAYS		8
#define FRESH_FOR	HZ

struct xprt_cache_set {
	raw_spinlock_t	lock;	/* orders the writers; also taken under a run queue's lock */
	seqcount_t	seq;
	struct {
		const void	*key;
		u64		tag;
		unsigned long	stored_at;
	} ways[WAYS];
};

#define for_each_set(set, cache) \
	for ((set) = (cache)->sets; (set) < (cache)->sets + BIT((cache)->bits); (set)++)

static struct xprt_cache_set *set_of(const struct xprt_cache *cache, const void *key)
{
	return &cache->sets[hash_ptr(key, cache->bits)];
}

static void *value_of(const struct xprt_cache *cache, const struct xprt_cache_set *set, int way)
{
	return cache->values + ((set - cache->sets) * WAYS + way) * cache->value_size;
}

static int find_way(const struct xprt_cache_set *set, const void *key)
{
	int way;

	for (way = 0; way < WAYS; way++)
		if (READ_ONCE(set->ways[way].key) == key)
			return way;
	return -1;
}

/* Was @key stored with @tag within the last second? */
bool xprt_cache_is_fresh(const struct xprt_cache *cache, const void *key, u64 tag)
{
	const struct xprt_cache_set *set = set_of(cache, key);
	int way = find_way(set, key);

	return way >= 0 && READ_ONCE(set->ways[way].tag) == tag &&
	       time_before(jiffies, READ_ONCE(set->ways[way].stored_at) + FRESH_FOR);
}

/* Copy the value of @key, however old it is. False if there is none. */
bool xprt_cache_load(const struct xprt_cache *cache, const void *key, void *value)
{
	struct xprt_cache_set *set = set_of(cache, key);
	unsigned int seq;
	int way;

	do {
		seq = raw_read_seqcount_begin(&set->seq);
		way = find_way(set, key);
		if (way >= 0)
			memcpy(value, value_of(cache, set, way), cache->value_size);
	} while (read_seqcount_retry(&set->seq, seq));
	return way >= 0;
}

/* Any key that has @tag, or NULL. This looks at every entry. */
const void *xprt_cache_key_with(const struct xprt_cache *cache, u64 tag)
{
	const struct xprt_cache_set *set;
	int way;

	for_each_set(set, cache)
		for (way = 0; way < WAYS; way++)
			if (READ_ONCE(set->ways[way].tag) == tag)
				return READ_ONCE(set->ways[way].key);
	return NULL;
}

static int way_to_replace(const struct xprt_cache_set *set)
{
	int way, oldest = find_way(set, NULL);

	if (oldest >= 0)
		return oldest;
	for (oldest = 0, way = 1; way < WAYS; way++)
		if (time_before(set->ways[way].stored_at, set->ways[oldest].stored_at))
			oldest = way;
	return oldest;
}

static void set_way(struct xprt_cache_set *set, int way, const void *key, u64 tag)
{
	WRITE_ONCE(set->ways[way].key, key);
	WRITE_ONCE(set->ways[way].tag, tag);
	WRITE_ONCE(set->ways[way].stored_at, jiffies);
}

void xprt_cache_store(struct xprt_cache *cache, const void *key, u64 tag, const void *value)
{
	struct xprt_cache_set *set = set_of(cache, key);
	unsigned long flags;
	int way;

	raw_spin_lock_irqsave(&set->lock, flags);
	way = find_way(set, key);
	if (way < 0)
		way = way_to_replace(set);
	raw_write_seqcount_begin(&set->seq);
	set_way(set, way, key, tag);
	memcpy(value_of(cache, set, way), value, cache->value_size);
	raw_write_seqcount_end(&set->seq);
	raw_spin_unlock_irqrestore(&set->lock, flags);
}

/* Drop every entry that has @tag. */
void xprt_cache_forget(struct xprt_cache *cache, u64 tag)
{
	struct xprt_cache_set *set;
	unsigned long flags;
	int way;

	for_each_set(set, cache) {
		raw_spin_lock_irqsave(&set->lock, flags);
		for (way = 0; way < WAYS; way++)
			if (set->ways[way].tag == tag)
				set_way(set, way, NULL, 0);
		raw_spin_unlock_irqrestore(&set->lock, flags);
	}
}

/* Only while nothing stores in the cache. */
void xprt_cache_clear(struct xprt_cache *cache)
{
	struct xprt_cache_set *set;

	for_each_set(set, cache) {
		raw_spin_lock_init(&set->lock);
		seqcount_init(&set->seq);
		memset(set->ways, 0, sizeof(set->ways));
	}
}

/* Call xprt_cache_free() also if this fails. */
int xprt_cache_init(struct xprt_cache *cache, unsigned int count, size_t value_size)
{
	cache->bits = order_base_2(count / WAYS);
	cache->value_size = value_size;
	cache->sets = kvcalloc(BIT(cache->bits), sizeof(*cache->sets), GFP_KERNEL);
	cache->values = kvcalloc(WAYS << cache->bits, value_size, GFP_KERNEL);
	if (!cache->sets || !cache->values)
		return -ENOMEM;
	xprt_cache_clear(cache);
	return 0;
}

void xprt_cache_free(struct xprt_cache *cache)
{
	kvfree(cache->sets);
	kvfree(cache->values);
	*cache = (struct xprt_cache) {};
}
