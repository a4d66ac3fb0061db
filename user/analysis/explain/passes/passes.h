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
	bool more_follow; /* this is not the last batch */
};

/* A time in which a call waited for the writing of pages that other threads sent. */
struct writeback_wait {
	s64 from;
	s64 to;
	u32 call; /* its place among the batch's calls */
};

struct batch_calls {
	struct call_sample *at;
	size_t count;
	struct writeback_wait *waits;
	size_t nr_waits;
};

/* calls.c: completes each sample's @caller, and tells each call about its requests. */
void link_calls(struct batch_calls *calls, struct sample *samples, size_t count);

/* Why a server told a client to try again. */
enum retry_reason {
	RETRY_NONE,
	RETRY_STATE_LOST, /* it no longer knows the client's session, lease or open files */
	RETRY_GRACE,
	RETRY_DELAY,
	RETRY_LOCKED,
};

enum retry_outcome {
	OUTCOME_UNKNOWN, /* no later try was seen */
	OUTCOME_SUCCEEDED,
	OUTCOME_FAILED,
};

/* retries.c: one call of an application, from its first try to its last. */
struct retries {
	struct sample call; /* the first try, with the end and the status of the last */
	enum retry_reason reason;
	enum retry_outcome outcome;
	s32 answer; /* the status that gave the reason; 0 for a blocked NLM lock */
	s64 tries;
	bool lost_state; /* there was a RETRY_STATE_LOST before the reason */
	bool at_least; /* the call may have waited longer */
};

enum retry_reason retry_reason_of(s32 status);

/* Gives each call that has ended to the rules, and sets @is_retried. Samples are in order of end.
 */
void retries_follow(struct analysis *analysis, struct sample *samples, size_t count);
void retries_finish(struct analysis *analysis);

/* losses.c */
void losses_add(struct losses *losses, const struct loss *loss);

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

/* No request to @peer was ever quick. */
bool peer_always_slow(const struct peer *peer);

/* And its load, or the size of requests, cannot be the reason. */
bool peer_has_slow_path(const struct peer *peer);

/* The usual round trip at a @level of load, or NONE. */
s64 baseline_usual(const struct baseline *baseline, int level);

/* outages.c: follows connections, adds waiting requests to outages, and sets @in_outage. */
void outages_follow(struct peer *peer, const struct connection *conn, bool is_early);
void mark_outage_victims(const struct peer_batch *batch);
void outages_finish(struct peer *peer);

/*
 * Some times vary more than a round trip does. A server's own have no network in them to
 * even out a cache hit and a miss, and requests with no procedure name are not all alike.
 */
#define WIDE_MARGIN 5

static inline s64 margin_for(const struct sample *s)
{
	return s->peer->is_server || !s->proc ? WIDE_MARGIN : 1;
}

/* runs.c: sets each sample's @slow, @run_end and @in_tail. */
void mark_slow_runs(const struct peer_batch *batch);

s64 sample_value(const struct sample *s, enum measure measure);

/* Whether TCP's timeouts for the retransmissions during @s can add up to its round trip. */
bool loss_explains_trip(const struct sample *s);

/* Whether a wait of @ns is too long for @s even if it happens only once. */
bool wait_stands_out(const struct sample *s, s64 ns);

/* Whether a round trip of @ns to @peer, if it goes on, is too long against @usual. */
bool trip_is_suspect(const struct peer *peer, s64 ns, s64 usual);

/* earlier.c: files requests of earlier batches that only this batch shows to have been slow. */
void rejudge_earlier_requests(const struct peer_batch *batch);

#endif
