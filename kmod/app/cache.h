/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What was last learned about a kernel object, by the object's address.
 *
 * An address can be used again by another object, so each entry also has a tag
 * that the caller derives from the object. Reading writes nothing, so CPUs that
 * use one entry do not slow each other down. The oldest entry of a full set is
 * replaced. None of this may be called from an interrupt.
 */
#ifndef XPRT_TRACE_APP_CACHE_H
#define XPRT_TRACE_APP_CACHE_H

#include <linux/types.h>

struct xprt_cache_set;

struct xprt_cache {
	struct xprt_cache_set	*sets;
	void			*values;
	size_t			value_size;
	unsigned int		bits;
};

bool xprt_cache_is_fresh(const struct xprt_cache *cache, const void *key, u64 tag);
bool xprt_cache_load(const struct xprt_cache *cache, const void *key, void *value);
const void *xprt_cache_key_with(const struct xprt_cache *cache, u64 tag);
void xprt_cache_store(struct xprt_cache *cache, const void *key, u64 tag, const void *value);
void xprt_cache_forget(struct xprt_cache *cache, u64 tag);
void xprt_cache_clear(struct xprt_cache *cache);
int xprt_cache_init(struct xprt_cache *cache, unsigned int count, size_t value_size);
void xprt_cache_free(struct xprt_cache *cache);

#endif /* XPRT_TRACE_APP_CACHE_H */
