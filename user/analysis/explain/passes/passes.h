/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What several rules need is worked out once, by a pass, before any rule runs.
 * batch.c calls the passes in the order in which they stand here.
 */
#ifndef ANALYSIS_EXPLAIN_PASSES_H
#define ANALYSIS_EXPLAIN_PASSES_H

#include "analysis/explain/depth.h"
#include "analysis/explain/incident.h"

/* One peer's part of a batch, in two orders. */
struct peer_batch {
	struct peer *peer;
	struct samples by_start;
	struct samples by_sending;
	const struct map *pools; /* a struct thread_pool for each server's input */
};

/* thread_pools.c: what one server's threads ran, for any client. */
struct thread_pool {
	struct depth busy;
	struct samples served; /* in the order in which threads took them */
	s64 threads;
};

void thread_pools_fill(struct map *pools, struct sample *samples, size_t count);
void thread_pool_free(void *data);

/* baseline.c: learns the usual round trips, and sets each sample's @usual and @ceiling. */
void learn_baseline(const struct peer_batch *batch);
bool peer_always_slow(const struct peer *peer);

/* outages.c: follows connections, adds waiting requests to outages, and sets @in_outage. */
void outages_follow(struct peer *peer, const struct connection *conn, bool is_early);
void mark_outage_victims(const struct peer_batch *batch);
void outages_finish(struct peer *peer);

/* runs.c: sets each sample's @slow_until. */
void mark_slow_runs(const struct peer_batch *batch);

/* Whether a wait of @ns is too long for @s even if it happens only once. */
bool wait_stands_out(const struct sample *s, s64 ns);

#endif
