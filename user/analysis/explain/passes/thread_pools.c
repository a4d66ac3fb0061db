// SPDX-License-Identifier: GPL-2.0
/* When each server's threads were busy, and with which requests. */
#include "analysis/explain/passes/passes.h"
#include "util/alloc.h"

static int by_taking(const void *a, const void *b)
{
	s64 left = (*(struct sample *const *)a)->server.taken;
	s64 right = (*(struct sample *const *)b)->server.taken;

	return (left > right) - (left < right);
}

static void pool_add(struct thread_pool *pool, struct sample *s)
{
	pool->threads = MAX(pool->threads, s->server.threads);
	if (s->server.taken == NONE || s->server.left <= s->server.taken)
		return;
	depth_add(&pool->busy, s->server.taken, s->server.left);
	pool->served.at = array_grow(pool->served.at, pool->served.count, sizeof(struct sample *));
	pool->served.at[pool->served.count++] = s;
}

void thread_pools_fill(struct map *pools, struct sample *samples, size_t count)
{
	struct thread_pool *pool;

	for (struct sample *s = samples; s < samples + count; s++) {
		if (!s->has_server)
			continue;
		pool = map_get(pools, s->server.input);
		if (!pool) {
			pool = xcalloc(1, sizeof(*pool));
			map_put(pools, s->server.input, pool);
		}
		pool_add(pool, s);
	}
	for (size_t pos = 0; (pool = map_next(pools, &pos));) {
		depth_sort(&pool->busy);
		if (pool->served.count)
			qsort(pool->served.at, pool->served.count, sizeof(struct sample *),
			      by_taking);
	}
}

void thread_pool_free(void *data)
{
	struct thread_pool *pool = data;

	depth_clear(&pool->busy);
	free(pool->served.at);
	free(pool);
}
