// SPDX-License-Identifier: GPL-2.0
/*
 * A client's capture does not say which address the server knows it by, and two
 * clients can use the same XIDs. So each of the server's clients that shares
 * XIDs with it is tried in turn: only the right one yields a consistent clock.
 */
#include "analysis/join/pair.h"

#include "decode/server_names.h"
#include "util/alloc.h"

/*
 * Captures whose sizes multiply to more than this share an XID by chance once in
 * a thousand times, so that one shared XID is no longer enough.
 */
#define CHANCE_PRODUCT (1ULL << 22)
#define MIN_POINTS_OF_MANY 3

/* With equal XIDs as the evidence, the times need only be near. */
#define MATCH_TOLERANCE NS_PER_MS

/* The requests that one of the server's clients shares with this one. */
struct candidate {
	const struct sampled_peer *peer;
	u64 sent_total; /* of the client's peer that the first of them went to */
	struct clock_point *points;
	size_t count;
	struct clock_map clock;
	bool is_consistent;
};

struct candidates {
	struct candidate **at;
	size_t count;
	struct map by_host;
	u64 shared; /* the client's requests whose XID the server has */
};

static void add_point(struct candidates *candidates, const struct xid_times *sent,
		      const struct xid_times *served)
{
	struct candidate *candidate = map_get(&candidates->by_host, (uintptr_t)served->peer);
	struct bounds bounds = { time_add(served->until, -sent->until),
				 time_add(served->from, -sent->from) };

	if (!candidate) {
		candidate = xcalloc(1, sizeof(*candidate));
		candidate->peer = served->peer;
		candidate->sent_total = sent->peer->total;
		map_put(&candidates->by_host, (uintptr_t)served->peer, candidate);
		candidates->at = array_grow(candidates->at, candidates->count,
					    sizeof(struct candidate *));
		candidates->at[candidates->count++] = candidate;
	}
	*APPEND(candidate->points, candidate->count) = clock_point(sent->from, sent->until, bounds);
}

/* A client's XID is in doubt if it used it twice; a server's, if one client used it twice. */
static bool is_repeated(const struct xid_sample *sample, size_t i, bool by_peer)
{
	const struct xid_times *at = &sample->at[i];

	return (i && at[-1].xid == at->xid && (!by_peer || at[-1].peer == at->peer)) ||
	       (i + 1 < sample->count && at[1].xid == at->xid &&
		(!by_peer || at[1].peer == at->peer));
}

static void gather(struct candidates *candidates, const struct xid_sample *sent,
		   const struct xid_sample *served)
{
	size_t first = 0;

	for (size_t i = 0; i < sent->count && first < served->count; i++) {
		const struct xid_times *request = &sent->at[i];

		first = sample_find(served, first, request->xid);
		candidates->shared += first < served->count &&
				      served->at[first].xid == request->xid;
		if (is_repeated(sent, i, false))
			continue;
		for (size_t j = first; j < served->count && served->at[j].xid == request->xid; j++)
			if (!is_repeated(served, j, true) &&
			    procs_agree(request->proc, served->at[j].proc))
				add_point(candidates, request, &served->at[j]);
	}
}

s64 pair_usual_wire(const struct pair *pair)
{
	return MAX(2 * bounds_radius(pair->clock.best.bounds), CLOCK_TOLERANCE);
}

static int by_time(const void *a, const void *b)
{
	const struct clock_point *left = a;
	const struct clock_point *right = b;

	return (left->ts > right->ts) - (left->ts < right->ts);
}

static bool is_better(const struct candidate *a, const struct candidate *b)
{
	if (a->clock.count > 2 * b->clock.count || b->clock.count > 2 * a->clock.count ||
	    a->clock.breaks == b->clock.breaks)
		return a->clock.count > b->clock.count;
	return a->clock.breaks < b->clock.breaks;
}

/* A quiet peer is judged among those that are as quiet, whatever else the server does. */
static bool is_beyond_chance(const struct candidate *candidate, const struct xid_sample *sent,
			     const struct xid_sample *served)
{
	return candidate->count >= MIN_POINTS_OF_MANY ||
	       (double)sample_total_up_to(sent, candidate->sent_total) *
			       (double)sample_total_up_to(served, candidate->peer->total) <
		       CHANCE_PRODUCT;
}

static struct candidate *choose(const struct candidates *candidates, const struct xid_sample *sent,
				const struct xid_sample *served)
{
	struct candidate *best = NULL;

	for (size_t i = 0; i < candidates->count; i++) {
		struct candidate *candidate = candidates->at[i];

		qsort(candidate->points, candidate->count, sizeof(*candidate->points), by_time);
		candidate->is_consistent = clock_map_build(&candidate->clock, candidate->points,
							   candidate->count);
		if (candidate->is_consistent && (!best || is_better(candidate, best)) &&
		    is_beyond_chance(candidate, sent, served))
			best = candidate;
	}
	return best;
}

/* A client can have several addresses, but only one clock. */
static bool has_same_clock(const struct candidate *candidate, const struct candidate *best)
{
	const struct clock_point *point = &candidate->clock.best;

	return candidate->is_consistent &&
	       bounds_agree(point->bounds, clock_bounds(&best->clock, point->ts), CLOCK_TOLERANCE);
}

/* False if another host has as good a claim, with another clock. */
static bool rule_out_others(struct pair *pair, const struct candidates *candidates,
			    const struct candidate *best)
{
	for (size_t i = 0; i < candidates->count; i++) {
		const struct candidate *other = candidates->at[i];

		if (other == best || has_same_clock(other, best)) {
			*APPEND(pair->hosts, pair->nr_hosts) = other->peer->host;
			continue;
		}
		if (other->is_consistent && other->clock.breaks <= best->clock.breaks &&
		    2 * other->clock.count >= best->clock.count)
			return false;
		map_put(&pair->other_hosts, (uintptr_t)other->peer->host, pair);
	}
	return true;
}

static void forget_estimate(struct pair *pair)
{
	clock_map_free(&pair->clock);
	pair->clock.drift_ppb = NONE;
	map_clear(&pair->other_hosts, NULL);
	free(pair->hosts);
	pair->hosts = NULL;
	pair->nr_hosts = 0;
}

void pair_estimate(struct pair *pair, const struct xid_sample *sent,
		   const struct xid_sample *served)
{
	struct candidates candidates = { 0 };
	struct candidate *best;

	gather(&candidates, sent, served);
	best = choose(&candidates, sent, served);
	if (best && best->clock.count > pair->clock.count) {
		forget_estimate(pair);
		pair->related = rule_out_others(pair, &candidates, best);
		if (pair->related) {
			pair->clock = best->clock;
			best->points = NULL;
		}
	}
	pair->ambiguous = pair->related ? 0 : MAX(pair->ambiguous, candidates.shared);
	for (size_t i = 0; i < candidates.count; i++)
		free(candidates.at[i]->points);
	map_clear(&candidates.by_host, free);
	free(candidates.at);
}

bool pair_allows(const struct pair *pair, const struct request *req, const struct round_trip *trip,
		 const struct server_request *rqst)
{
	struct clock_point point = { trip->earliest, round_trip_bounds(trip, rqst) };

	if (map_get(&pair->other_hosts, (uintptr_t)rqst->host) ||
	    !procs_agree(req->proc, rqst->req.proc))
		return false;
	if (pair->clock.count)
		point = clock_point(trip->earliest, trip->until, point.bounds);
	return bounds_agree(point.bounds, clock_bounds(&pair->clock, point.ts), MATCH_TOLERANCE);
}

void pair_free(struct pair *pair)
{
	forget_estimate(pair);
	free(pair);
}
