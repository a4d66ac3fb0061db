// SPDX-License-Identifier: GPL-2.0
/* Tells a fault from jitter: the milder a slowdown is, the longer it has to last. */
#include "analysis/explain/baseline.h"
#include "util/alloc.h"

/* What is just bearable counts as this many times the usual. */
#define BEARABLE_RATIO 10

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

typedef s64 measure_fn(const struct sample *s);

static bool exceeds(const struct tier *tier, const struct sample *s, s64 ns)
{
	s64 ratio = tier->ratio * (s->peer->is_server ? SERVER_MARGIN : 1);

	if (ns < tier->at_least)
		return false;
	if (s->usual != NONE && ns >= time_times(s->usual, ratio))
		return true;
	return ns >= time_times(s->bearable, MAX(tier->ratio / BEARABLE_RATIO, 1));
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
		      measure_fn *measure)
{
	for (size_t i = run->first; run->turns >= tier->turns && i <= run->last; i++) {
		struct sample *s = samples.at[i];

		if (sample_replied(s) && exceeds(tier, s, measure(s)))
			s->run_end = MAX(s->run_end, run->end);
	}
	*run = (struct run){ 0 };
}

static void mark_tier(const struct tier *tier, struct samples samples, measure_fn *measure)
{
	struct run run = { 0 };

	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];

		if (!sample_replied(s))
			continue;
		if (exceeds(tier, s, measure(s)))
			run_add(&run, i, s);
		else if (run.hits && (++run.misses * tier->hits_per_miss > run.hits ||
				      i - run.last > MAX_MISSES_IN_A_ROW))
			run_close(&run, tier, samples, measure);
	}
	run_close(&run, tier, samples, measure);
}

static void mark_tiers(struct samples samples, measure_fn *measure)
{
	for (size_t i = 0; i < ARRAY_SIZE(run_tiers); i++)
		mark_tier(&run_tiers[i], samples, measure);
}

/* A run is among all of a peer's requests, or among one family's. */
void mark_slow_runs(struct samples samples, measure_fn *measure)
{
	const struct tier *mildest = &run_tiers[ARRAY_SIZE(run_tiers) - 1];
	struct samples sorted;
	u64 suspects = 0;

	for (size_t i = 0; i < samples.count; i++) {
		struct sample *s = samples.at[i];
		bool suspect = sample_replied(s) && exceeds(mildest, s, measure(s));

		s->run_end = suspect && wait_stands_out(s, measure(s)) ? s->end : NONE;
		suspects += suspect;
	}
	if (suspects < run_tiers[0].turns)
		return;
	mark_tiers(samples, measure);
	sorted = samples_by_family(samples);
	for (struct samples rest = sorted; rest.count;)
		mark_tiers(samples_next_family(&rest), measure);
	free(sorted.at);
}
