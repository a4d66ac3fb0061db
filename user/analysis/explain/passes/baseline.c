// SPDX-License-Identifier: GPL-2.0
/*
 * The usual round trip is the lowest median of any window of requests in one
 * class, at one level of load. A slow episode, however long, cannot raise that,
 * and a few lucky requests cannot lower it.
 */
#include "analysis/explain/passes/passes.h"

#include "util/alloc.h"
#include "util/heap.h"

#define WINDOW 8

/* A procedure too rare to have a baseline may be this much slower than the peer's best. */
#define RARE_ALLOWANCE 4

/* The ceiling for each unit of load: 50 ms, or ten times the quickest round trip if that is more.
 */
#define CEILING (50 * NS_PER_MS)
#define CEILING_FLOORS 10

#define SLOW_PATH (10 * NS_PER_MS)
#define SLOW_PATH_REPLIES 5

/* A request that takes this many times the usual does not count as load for later ones. */
#define LATE 10

struct window {
	s64 trips[WINDOW];
	u32 count;
};

struct sent_request {
	s64 reply_time;
	u32 weight;
	bool late;
};

#define REPLIED_FIRST(a, b) ((a).reply_time < (b).reply_time)
DEFINE_HEAP(sent_heap, struct sent_request, REPLIED_FIRST)

/* The requests that wait for a reply. */
struct traffic {
	struct sent_request *heap;
	size_t count;
	s64 load;
	s64 timely_load;
};

static void traffic_add(struct traffic *traffic, const struct sample *s, bool late)
{
	sent_heap_push(traffic->heap, &traffic->count,
		       (struct sent_request){ s->sent == NONE ? s->start : sample_reply_time(s),
					      s->weight, late });
	traffic->load += s->weight;
	traffic->timely_load += late ? 0 : s->weight;
}

static void traffic_advance(struct traffic *traffic, s64 now)
{
	while (traffic->count && traffic->heap->reply_time <= now) {
		struct sent_request done = sent_heap_pop(traffic->heap, &traffic->count);

		traffic->load -= done.weight;
		traffic->timely_load -= done.late ? 0 : done.weight;
	}
}

static u8 level_of(s64 load)
{
	return MIN(63 - __builtin_clzll(load), NR_LOAD_LEVELS - 1);
}

static void window_add(struct window *window, s64 trip, s64 *usual)
{
	u32 i = window->count++;
	s64 median;

	for (; i && window->trips[i - 1] > trip; i--)
		window->trips[i] = window->trips[i - 1];
	window->trips[i] = trip;
	if (window->count < WINDOW)
		return;
	median = MAX(window->trips[WINDOW / 2], 1);
	*usual = *usual ? MIN(*usual, median) : median;
	window->count = 0;
}

static void measure(struct baseline *baseline, struct samples samples)
{
	struct window windows[NR_LOAD_LEVELS] = { 0 };

	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];

		if (sample_replied(s) && !s->cut_short)
			window_add(&windows[s->level], s->trip, &baseline->usual[s->level]);
	}
}

/* Twice the load may take twice as long, and less load takes no longer. */
static s64 scale(s64 ns, int levels)
{
	return levels > 0 ? time_times(ns, 1 << MIN(levels, NR_LOAD_LEVELS)) : ns;
}

s64 baseline_usual(const struct baseline *baseline, int level)
{
	s64 usual = NONE;

	for (int i = 0; i < NR_LOAD_LEVELS; i++)
		if (baseline->usual[i])
			usual = least(usual, scale(baseline->usual[i], level - i));
	return usual;
}

static s64 peer_usual(const struct peer *peer, int level)
{
	s64 usual = baseline_usual(&peer->baseline, level);

	if (usual != NONE || peer->floor == NONE)
		return usual;
	return scale(MAX(peer->floor, 1), level);
}

static s64 usual_for(const struct sample *s, int level)
{
	const struct request_class *class = s->class;
	s64 usual = baseline_usual(&class->baseline, level);
	s64 others;

	if (usual == NONE && class->fastest != NONE)
		usual = scale(MAX(class->fastest, 1), level - level_of(s->weight));

	/* A COMMIT waits for the disk by design, so it is like no other. */
	if (class->turns >= WINDOW || sample_is(s, "COMMIT"))
		return usual;
	others = peer_usual(s->peer, level);
	if (usual == NONE || others == NONE)
		return least(usual, others);
	return MIN(usual, time_times(others, RARE_ALLOWANCE));
}

/* The usual round trip of @s's class with nothing else in flight, or NONE. */
static s64 baseline_unloaded(const struct sample *s)
{
	return usual_for(s, level_of(s->weight));
}

bool peer_always_slow(const struct peer *peer)
{
	return peer->replies >= SLOW_PATH_REPLIES && peer->floor >= SLOW_PATH;
}

bool peer_has_slow_path(const struct peer *peer)
{
	if (!peer_always_slow(peer) || (!peer->shows_sizes && peer->floor < CEILING))
		return false;
	if (peer->ran_alone)
		return true;

	/* Requests that queued behind one another would take longer as the load rose. */
	return peer->unseen_load_until == NONE &&
	       peer->weighted_trips_ns / (s64)peer->replies < 2 * peer->floor;
}

static void count_reply(struct peer *peer, const struct sample *s)
{
	struct request_class *class = s->class;

	peer->replies++;
	peer->weighted_trips_ns = time_add(peer->weighted_trips_ns, s->trip / s->weight);
	peer->first_sent = least(peer->first_sent, s->sent);
	peer->fastest = least(peer->fastest, s->opaque ? NONE : s->trip);
	peer->shows_sizes |= s->bytes > 0;
	peer->floor = least(peer->floor, s->trip / s->weight);
	peer->fastest_ack = least(peer->fastest_ack, s->ack);
	class->fastest = least(class->fastest, s->trip);
	if (s->sent >= class->busy_until) {
		class->turns++;
		class->busy_until = sample_reply_time(s);
	}
}

/* A request that was sent before the trace began is load from the trace's first moment. */
static void find_earlier_load(struct peer *peer, struct samples samples)
{
	bool shows_starts = false;

	for (size_t i = 0; i < samples.count && !shows_starts; i++)
		shows_starts = !samples.at[i]->start_missing;
	for (size_t i = 0; i < samples.count; i++) {
		struct sample *s = samples.at[i];

		if (!s->start_missing && !s->began_earlier)
			continue;
		peer->unseen_load_until = MAX(peer->unseen_load_until,
					      s->unfinished ? s->start : s->end);
		if (s->began_earlier)
			s->was_in_flight = s->sent != NONE && s->sent < peer->analysis->base_ns;
		else if (shows_starts)
			s->was_in_flight = s->sent == NONE ? !s->unfinished : s->sent == s->start;
	}
}

static void traffic_begin(struct traffic *traffic, struct samples samples)
{
	for (size_t i = 0; i < samples.count; i++)
		if (samples.at[i]->was_in_flight)
			traffic_add(traffic, samples.at[i], false);
}

/* @next is the request that was sent after @s, or NULL. */
static void note_alone(struct peer *peer, const struct sample *s, const struct sample *next)
{
	s->class->was_sent_alone = true;
	if (next && next->sent != NONE && next->sent < sample_reply_time(s))
		return;
	s->class->ran_alone = true;
	peer->ran_alone |= !sample_is(s, "COMMIT");
}

static void weigh(struct peer *peer, struct samples samples, struct traffic traffic)
{
	traffic_begin(&traffic, samples);
	for (size_t i = 0; i < samples.count; i++) {
		struct sample *s = samples.at[i];

		if (s->sent == NONE)
			continue;
		if (!s->was_in_flight) {
			traffic_advance(&traffic, s->sent);
			traffic_add(&traffic, s, false);
		}
		s->level = level_of(traffic.load);
		if (sample_replied(s))
			peer->last_reply = MAX(peer->last_reply, sample_reply_time(s));
		if (!sample_replied(s) || s->cut_short)
			continue;
		count_reply(peer, s);
		if (traffic.count == 1 && s->sent > peer->unseen_load_until)
			note_alone(peer, s, i + 1 < samples.count ? samples.at[i + 1] : NULL);
	}
}

/* Late requests count as load only if 1.5 times the time to serve all in turn explains @s. */
static s64 load_on(const struct sample *s, const struct traffic *traffic)
{
	s64 load = traffic->load + s->weight;
	s64 unloaded;

	if (traffic->load == traffic->timely_load)
		return load;
	unloaded = baseline_unloaded(s);
	if (unloaded != NONE && s->trip <= time_times(unloaded / s->weight, load + load / 2))
		return load;
	return traffic->timely_load + s->weight;
}

static void judge(const struct peer *peer, struct samples samples, struct traffic traffic)
{
	s64 ceiling = CEILING;

	if (peer->replies >= SLOW_PATH_REPLIES)
		ceiling = MAX(ceiling, time_times(peer->floor, CEILING_FLOORS));
	traffic_begin(&traffic, samples);
	for (size_t i = 0; i < samples.count; i++) {
		struct sample *s = samples.at[i];
		s64 load = s->weight;

		if (s->sent != NONE) {
			if (!s->was_in_flight)
				traffic_advance(&traffic, s->sent);
			load = load_on(s, &traffic);
		}
		s->usual = usual_for(s, level_of(load));
		s->ceiling = time_times(ceiling, load);
		if (s->sent != NONE && !s->was_in_flight) {
			bool late = s->trip >= s->ceiling ||
				    (s->usual != NONE &&
				     s->trip / LATE / (s->proc ? 1 : WIDE_MARGIN) >= s->usual);

			traffic_add(&traffic, s, late);
		}
	}
}

void learn_baseline(const struct peer_batch *batch)
{
	struct peer *peer = batch->peer;
	struct samples samples = batch->by_sending;
	struct traffic empty = { .heap = xcalloc(samples.count, sizeof(struct sent_request)) };
	struct samples sorted = samples_by_class(samples);

	find_earlier_load(peer, samples);
	weigh(peer, samples, empty);
	measure(&peer->baseline, samples);
	for (struct samples rest = sorted; rest.count;) {
		struct samples class = samples_next_class(&rest);

		measure(&class.at[0]->class->baseline, class);
	}
	judge(peer, samples, empty);
	free(sorted.at);
	free(empty.heap);
}
