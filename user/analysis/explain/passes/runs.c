// SPDX-License-Identifier: GPL-2.0
/* Tells a fault from jitter: the milder a slowdown is, the longer it has to last. */
#include "analysis/explain/passes/passes.h"
#include "util/alloc.h"

/* A wait as long as the ceiling counts as this many times the usual. */
#define CEILING_RATIO 10

/* A server's own times have no network in them to even out a cache hit and a miss. */
#define SERVER_MARGIN 5

#define MAX_MISSES_IN_A_ROW 16

struct tier {
	s64 ratio; /* to the usual round trip */
	s64 at_least;
	u64 turns; /* slow waits, one after another */
	u64 hits_per_miss;
};

static const struct tier lone_tiers[] = {
	{ .ratio = 200 },
	{ .ratio = 50, .at_least = 400 * NS_PER_MS },
	{ .ratio = 5, .at_least = NS_PER_S },
};

static const struct tier run_tiers[] = {
	{ .ratio = 10, .turns = 4, .hits_per_miss = 3 },
	{ .ratio = 5, .turns = 32, .hits_per_miss = 9 },
};

struct run {
	size_t first;
	size_t last;
	u64 hits;
	u64 misses;
	u64 turns;
	s64 turn_end;
	s64 end;
};

static s64 value_of(const struct sample *s, enum measure measure)
{
	s64 ns;

	if (measure == MEASURE_TRIP)
		return s->trip;

	/* A request that is sent many times adds up client time with no shortage of CPU. */
	ns = sample_client_time(s) / (MAX(s->attempts, 1) + (s64)s->restarts);
	return ns > s->trip && !s->in_outage ? ns : 0;
}

static bool exceeds(const struct tier *tier, const struct sample *s, s64 ns)
{
	s64 ratio = tier->ratio * (s->peer->is_server ? SERVER_MARGIN : 1);

	if (ns < tier->at_least)
		return false;
	if (s->usual != NONE && ns >= time_times(s->usual, ratio))
		return true;
	return ns >= time_times(s->ceiling, MAX(tier->ratio / CEILING_RATIO, 1));
}

bool wait_stands_out(const struct sample *s, s64 ns)
{
	for (size_t i = 0; i < ARRAY_SIZE(lone_tiers); i++)
		if (exceeds(&lone_tiers[i], s, ns))
			return true;
	return false;
}

static void run_add(struct run *run, size_t i, const struct sample *s)
{
	if (!run->hits++)
		run->first = i;
	run->last = i;
	run->end = MAX(run->end, s->end);
	if (s->sent >= run->turn_end) {
		run->turns++;
		run->turn_end = s->end;
	}
}

static void run_close(struct run *run, const struct tier *tier, struct samples samples,
		      enum measure measure)
{
	for (size_t i = run->first; run->turns >= tier->turns && i <= run->last; i++) {
		struct sample *s = samples.at[i];

		if (sample_replied(s) && exceeds(tier, s, value_of(s, measure)))
			s->slow_until[measure] = MAX(s->slow_until[measure], run->end);
	}
	*run = (struct run){ 0 };
}

static void mark_tier(const struct tier *tier, struct samples samples, enum measure measure)
{
	struct run run = { 0 };

	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];

		if (!sample_replied(s))
			continue;
		if (exceeds(tier, s, value_of(s, measure)))
			run_add(&run, i, s);
		else if (run.hits && (++run.misses * tier->hits_per_miss > run.hits ||
				      i - run.last > MAX_MISSES_IN_A_ROW))
			run_close(&run, tier, samples, measure);
	}
	run_close(&run, tier, samples, measure);
}

static void mark_tiers(struct samples samples, enum measure measure)
{
	for (size_t i = 0; i < ARRAY_SIZE(run_tiers); i++)
		mark_tier(&run_tiers[i], samples, measure);
}

/* A run is among all of a peer's requests, or among one class's. */
static void mark_runs(struct samples samples, enum measure measure)
{
	const struct tier *mildest = &run_tiers[ARRAY_SIZE(run_tiers) - 1];
	struct samples sorted;
	u64 suspects = 0;

	for (size_t i = 0; i < samples.count; i++) {
		struct sample *s = samples.at[i];
		bool suspect = sample_replied(s) && exceeds(mildest, s, value_of(s, measure));

		s->slow_until[measure] = suspect && wait_stands_out(s, value_of(s, measure)) ?
						 s->end :
						 NONE;
		suspects += suspect;
	}
	if (suspects < run_tiers[0].turns)
		return;
	mark_tiers(samples, measure);
	sorted = samples_by_class(samples);
	for (struct samples rest = sorted; rest.count;)
		mark_tiers(samples_next_class(&rest), measure);
	free(sorted.at);
}

void mark_slow_runs(const struct peer_batch *batch)
{
	mark_runs(batch->by_sending, MEASURE_TRIP);
	if (!batch->peer->is_server)
		mark_runs(batch->by_sending, MEASURE_CLIENT);
}
