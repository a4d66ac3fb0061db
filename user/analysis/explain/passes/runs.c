// SPDX-License-Identifier: GPL-2.0
/* Tells a fault from jitter: the milder a slowdown is, the longer it has to last. */
#include "analysis/explain/passes/passes.h"
#include "util/alloc.h"

/* A wait as long as the ceiling counts as this many times the usual. */
#define CEILING_RATIO 10

#define MAX_MISSES_IN_A_ROW 16

/* TCP waits at least this long for an acknowledgement, and twice as long each further time. */
#define MIN_TCP_TIMEOUT (200 * NS_PER_MS)
#define MAX_TCP_BACKOFFS 10

struct tier {
	s64 ratio; /* to the usual round trip */
	s64 at_least;
	u64 turns; /* slow waits, one after another */
	u64 hits_per_miss;
	s64 part; /* of a tail: it holds at least this part of the time, such as a quarter */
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

static const struct tier tail_tiers[] = {
	{ .ratio = 50, .turns = 5, .part = 4 },
	{ .ratio = 10, .turns = 16, .part = 2 },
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

/* A request that is sent many times adds up client time with no shortage of CPU. */
static s64 client_excess(const struct sample *s)
{
	s64 ns = sample_client_time(s) / (MAX(s->attempts, 1) + (s64)s->restarts);

	return ns > s->trip && !s->in_outage && !s->peer->is_server ? ns : 0;
}

/* A server's send lasts until the client acknowledges it, which the client need not wait for. */
static s64 slow_reply_time(const struct sample *s)
{
	return s->peer->is_server && s->phases[PHASE_SEND] >= NS_PER_S ? s->phases[PHASE_SEND] : 0;
}

s64 sample_value(const struct sample *s, enum measure measure)
{
	switch (measure) {
	case MEASURE_TRIP:
		/* A callback that got no answer is a callback_fault. */
		return s->service == SERVICE_CALLBACK && s->status ? 0 : s->trip;
	case MEASURE_CLIENT:
		return client_excess(s);
	case MEASURE_NAMED_WAIT:
		return s->wait_ns;
	case MEASURE_UNNAMED_WAIT:
		return s->in_outage ? 0 : s->phases[PHASE_QUEUE];
	default:
		return s->phases[PHASE_UNKNOWN] + slow_reply_time(s);
	}
}

static bool exceeds(const struct tier *tier, const struct sample *s, s64 ns)
{
	s64 ratio = tier->ratio * margin_for(s);

	if (ns <= 0 || ns < tier->at_least)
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

bool loss_explains_trip(const struct sample *s)
{
	return s->retransmissions &&
	       s->trip <= MIN_TCP_TIMEOUT << (MIN(s->retransmissions, MAX_TCP_BACKOFFS) + 1);
}

/* A milder stall counts too if the trace shows a cause for it that is never part of normal work. */
static bool has_abnormal_cause(const struct sample *s, enum measure measure)
{
	enum server_wait wait = s->server.wait;

	if (measure != MEASURE_TRIP || s->trip < NOTICEABLE)
		return false;
	return loss_explains_trip(s) ||
	       (s->server.wait_ns >= NOTICEABLE &&
		(wait == SERVER_WAIT_FROZEN || wait == SERVER_WAIT_UPCALL));
}

bool trip_is_suspect(const struct peer *peer, s64 ns, s64 usual)
{
	s64 ratio = run_tiers[ARRAY_SIZE(run_tiers) - 1].ratio *
		    (peer->is_server ? WIDE_MARGIN : 1);

	return usual != NONE && ns >= time_times(usual, ratio);
}

static void mark(struct sample *s, enum measure measure, s64 run_end)
{
	s->slow |= BIT(measure);
	s->run_end = MAX(s->run_end, run_end);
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

		if (sample_replied(s) && exceeds(tier, s, sample_value(s, measure))) {
			s->in_run |= measure == MEASURE_TRIP;
			mark(s, measure, run->end);
		}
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
		if (exceeds(tier, s, sample_value(s, measure)))
			run_add(&run, i, s);
		else if (run.hits && (++run.misses * tier->hits_per_miss > run.hits ||
				      i - run.last > MAX_MISSES_IN_A_ROW))
			run_close(&run, tier, samples, measure);
	}
	run_close(&run, tier, samples, measure);
}

/* Requests in a run, and long stalls, are reported without the help of a tail. */
static bool is_in_tail(const struct tier *tier, const struct sample *s)
{
	if (s->in_run || (sample_is_slow(s) && s->trip >= NOTICEABLE && !s->in_tail))
		return false;
	return exceeds(tier, s, s->trip);
}

static void tail_close(struct run *run, const struct tier *tier, struct samples samples)
{
	for (size_t i = run->first; run->turns >= tier->turns && i <= run->last; i++) {
		struct sample *s = samples.at[i];

		if (sample_replied(s) && is_in_tail(tier, s)) {
			s->in_tail = true;
			mark(s, MEASURE_TRIP, run->end);
		}
	}
	*run = (struct run){ 0 };
}

/*
 * A tail is slow requests that are scattered among quick ones, but hold much of the time.
 * It lasts while they keep their part of the time since it began. With @whole, it is all
 * of @samples or nothing, so that a quiet spell at its start does not cut it.
 */
static void mark_tail(const struct tier *tier, struct samples samples, bool whole)
{
	struct run run = { 0 };
	s64 surplus = 0;

	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];

		if (!sample_replied(s))
			continue;
		if (is_in_tail(tier, s)) {
			run_add(&run, i, s);
			surplus = time_add(surplus, time_times(s->trip, tier->part - 1));
		} else if (!sample_is_slow(s)) {
			surplus = time_add(surplus, -s->trip);
		}
		if (surplus < 0 && !whole) {
			tail_close(&run, tier, samples);
			surplus = 0;
		}
	}
	if (surplus >= 0)
		tail_close(&run, tier, samples);
}

static void mark_tiers(struct samples samples, enum measure measure)
{
	for (size_t i = 0; i < ARRAY_SIZE(run_tiers); i++)
		mark_tier(&run_tiers[i], samples, measure);
}

static void mark_tails(struct samples samples)
{
	for (size_t i = 0; i < ARRAY_SIZE(tail_tiers); i++) {
		mark_tail(&tail_tiers[i], samples, true);
		mark_tail(&tail_tiers[i], samples, false);
	}
}

/* A run is among all of a peer's requests, or among one class's. */
static void mark_runs(struct samples samples, enum measure measure)
{
	const struct tier *mildest = &run_tiers[ARRAY_SIZE(run_tiers) - 1];
	struct samples sorted;
	u64 suspects = 0;

	for (size_t i = 0; i < samples.count; i++) {
		struct sample *s = samples.at[i];
		s64 ns = sample_value(s, measure);

		if (!exceeds(mildest, s, ns))
			continue;
		suspects++;
		if ((wait_stands_out(s, ns) || has_abnormal_cause(s, measure)) &&
		    (measure != MEASURE_TRIP || sample_replied(s)))
			mark(s, measure, s->end);
	}
	if (suspects < run_tiers[0].turns)
		return;
	mark_tiers(samples, measure);
	sorted = samples_by_class(samples);
	for (struct samples rest = sorted; rest.count;)
		mark_tiers(samples_next_class(&rest), measure);
	if (measure == MEASURE_TRIP) {
		mark_tails(samples);
		for (struct samples rest = sorted; rest.count;)
			mark_tails(samples_next_class(&rest));
	}
	free(sorted.at);
}

void mark_slow_runs(const struct peer_batch *batch)
{
	for (enum measure measure = 0; measure < NR_MEASURES; measure++)
		mark_runs(batch->by_sending, measure);
}
