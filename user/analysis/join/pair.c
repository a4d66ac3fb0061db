// SPDX-License-Identifier: GPL-2.0
/*
 * A client's capture does not say which address the server knows it by, and two
 * clients can use the same XIDs. So each of the server's clients that shares
 * XIDs with it is tried in turn: only the right one yields a consistent clock.
 */
#include "analysis/join/pair.h"

#include "decode/rules.h"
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
struct suspect {
	const char *host;
	struct clock_point *points;
	size_t count;
	struct clock_map clock;
	bool credible;
};

struct suspects {
	struct suspect **at;
	size_t count;
	struct map by_host;
	u64 shared; /* the client's requests whose XID the server has */
};

static void add_point(struct suspects *suspects, const struct sighting *sent,
		      const struct sighting *served)
{
	struct suspect *suspect = map_get(&suspects->by_host, (uintptr_t)served->host);
	struct bounds bounds = { time_add(served->until, -sent->until),
				 time_add(served->from, -sent->from) };

	if (!suspect) {
		suspect = xcalloc(1, sizeof(*suspect));
		suspect->host = served->host;
		map_put(&suspects->by_host, (uintptr_t)served->host, suspect);
		suspects->at = array_grow(suspects->at, suspects->count, sizeof(struct suspect *));
		suspects->at[suspects->count++] = suspect;
	}
	*APPEND(suspect->points, suspect->count) = clock_point(sent->from, sent->until, bounds);
}

static bool is_repeated(const struct sample *sample, size_t i)
{
	const struct sighting *at = &sample->at[i];

	return (i && at[-1].xid == at->xid && at[-1].host == at->host) ||
	       (i + 1 < sample->count && at[1].xid == at->xid && at[1].host == at->host);
}

static void gather(struct suspects *suspects, const struct sample *sent,
		   const struct sample *served)
{
	size_t first = 0;

	for (size_t i = 0; i < sent->count; i++) {
		const struct sighting *request = &sent->at[i];

		while (first < served->count && served->at[first].xid < request->xid)
			first++;
		suspects->shared += first < served->count && served->at[first].xid == request->xid;
		if (is_repeated(sent, i))
			continue;
		for (size_t j = first; j < served->count && served->at[j].xid == request->xid; j++)
			if (!is_repeated(served, j) &&
			    procs_agree(request->proc, served->at[j].proc))
				add_point(suspects, request, &served->at[j]);
	}
}

static int by_time(const void *a, const void *b)
{
	const struct clock_point *left = a;
	const struct clock_point *right = b;

	return (left->ts > right->ts) - (left->ts < right->ts);
}

static bool is_better(const struct suspect *a, const struct suspect *b)
{
	if (a->clock.count > 2 * b->clock.count || b->clock.count > 2 * a->clock.count ||
	    a->clock.breaks == b->clock.breaks)
		return a->clock.count > b->clock.count;
	return a->clock.breaks < b->clock.breaks;
}

static struct suspect *choose(const struct suspects *suspects, size_t min_points)
{
	struct suspect *best = NULL;

	for (size_t i = 0; i < suspects->count; i++) {
		struct suspect *suspect = suspects->at[i];

		qsort(suspect->points, suspect->count, sizeof(*suspect->points), by_time);
		suspect->credible = clock_map_build(&suspect->clock, suspect->points,
						    suspect->count);
		if (suspect->credible && suspect->count >= min_points &&
		    (!best || is_better(suspect, best)))
			best = suspect;
	}
	return best;
}

/* A client can have several addresses, but only one clock. */
static bool has_same_clock(const struct suspect *suspect, const struct suspect *best)
{
	const struct clock_point *point = &suspect->clock.best;

	return suspect->credible &&
	       bounds_agree(point->bounds, clock_bounds(&best->clock, point->ts), CLOCK_TOLERANCE);
}

/* False if another host has as good a claim, with another clock. */
static bool rule_out_others(struct pair *pair, const struct suspects *suspects,
			    const struct suspect *best)
{
	for (size_t i = 0; i < suspects->count; i++) {
		const struct suspect *other = suspects->at[i];

		if (other == best || has_same_clock(other, best))
			continue;
		if (other->credible && other->clock.breaks <= best->clock.breaks &&
		    2 * other->clock.count >= best->clock.count)
			return false;
		map_put(&pair->strangers, (uintptr_t)other->host, pair);
	}
	return true;
}

void pair_estimate(struct pair *pair, const struct sample *sent, const struct sample *served)
{
	bool are_small = (double)sent->total * (double)served->total < CHANCE_PRODUCT;
	struct suspects suspects = { 0 };
	struct suspect *best;

	gather(&suspects, sent, served);
	best = choose(&suspects, are_small ? 1 : MIN_POINTS_OF_MANY);
	pair->related = best && rule_out_others(pair, &suspects, best);
	if (pair->related) {
		pair->clock = best->clock;
		best->points = NULL;
	} else {
		pair->ambiguous = suspects.shared;
	}
	for (size_t i = 0; i < suspects.count; i++)
		free(suspects.at[i]->points);
	map_clear(&suspects.by_host, free);
	free(suspects.at);
}

bool pair_allows(const struct pair *pair, const struct request *req, const struct flight *flight,
		 const struct server_request *call)
{
	struct clock_point point = { flight->earliest, flight_bounds(flight, call) };

	if (map_get(&pair->strangers, (uintptr_t)call->host) ||
	    !procs_agree(req->proc, call->req.proc))
		return false;
	if (pair->clock.count)
		point = clock_point(flight->earliest, flight->until, point.bounds);
	return bounds_agree(point.bounds, clock_bounds(&pair->clock, point.ts), MATCH_TOLERANCE);
}

void pair_free(struct pair *pair)
{
	clock_map_free(&pair->clock);
	map_clear(&pair->strangers, NULL);
	free(pair);
}
