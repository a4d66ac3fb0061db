// SPDX-License-Identifier: GPL-2.0
/*
 * The usual round trip is the lowest median of any window of like requests at
 * a like load. An episode, however long, cannot raise that, and a few lucky
 * requests cannot lower it.
 */
#include "analysis/explain/baseline.h"

#include <string.h>

#include "util/alloc.h"

#define WINDOW 8

/* A procedure too rare to have a baseline may be this much slower than the peer's best. */
#define RARE_ALLOWANCE 4

/* For each unit of load. Ten times the least round trip instead, if that is more. */
#define BEARABLE (50 * NS_PER_MS)
#define BEARABLE_FLOORS 10

#define SLOW_PATH (10 * NS_PER_MS)
#define SLOW_PATH_REPLIES 5

/* What piles up behind a request that is this many times late is no excuse for being late. */
#define LATE 10

struct window {
	s64 trips[WINDOW];
	u32 count;
};

struct flight {
	s64 lands;
	u32 weight;
	bool late;
};

/* The requests in flight, as a heap with the first to land on top. */
struct traffic {
	struct flight *heap;
	size_t count;
	s64 load;
	s64 timely_load;
};

static void traffic_add(struct traffic *traffic, struct flight flight)
{
	size_t i = traffic->count++;

	for (; i && traffic->heap[(i - 1) / 2].lands > flight.lands; i = (i - 1) / 2)
		traffic->heap[i] = traffic->heap[(i - 1) / 2];
	traffic->heap[i] = flight;
	traffic->load += flight.weight;
	traffic->timely_load += flight.late ? 0 : flight.weight;
}

static void traffic_advance(struct traffic *traffic, s64 now)
{
	struct flight *heap = traffic->heap;

	while (traffic->count && heap->lands <= now) {
		struct flight last = heap[--traffic->count];
		size_t i = 0;

		traffic->load -= heap->weight;
		traffic->timely_load -= heap->late ? 0 : heap->weight;
		for (size_t child; (child = 2 * i + 1) < traffic->count; i = child) {
			child += child + 1 < traffic->count &&
				 heap[child + 1].lands < heap[child].lands;
			if (heap[child].lands >= last.lands)
				break;
			heap[i] = heap[child];
		}
		heap[i] = last;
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

static s64 usual_at(const struct baseline *baseline, int level)
{
	s64 usual = NONE;

	for (int i = 0; i < NR_LOAD_LEVELS; i++)
		if (baseline->usual[i])
			usual = least(usual, scale(baseline->usual[i], level - i));
	return usual;
}

static s64 peer_usual(const struct peer *peer, int level)
{
	s64 usual = usual_at(&peer->baseline, level);

	if (usual != NONE || peer->floor == NONE)
		return usual;
	return scale(MAX(peer->floor, 1), level);
}

static s64 usual_for(const struct sample *s, int level)
{
	const struct family *family = s->family;
	s64 usual = usual_at(&family->baseline, level);
	s64 others;

	if (usual == NONE && family->fastest != NONE)
		usual = scale(MAX(family->fastest, 1), level - level_of(s->weight));

	/* A COMMIT waits for the disk by design, so it is like no other. */
	if (family->turns >= WINDOW || (s->proc && !strcmp(s->proc, "COMMIT")))
		return usual;
	others = peer_usual(s->peer, level);
	if (usual == NONE || others == NONE)
		return least(usual, others);
	return MIN(usual, time_times(others, RARE_ALLOWANCE));
}

/* The usual round trip of @s's like with nothing else in flight, or NONE. */
static s64 baseline_unloaded(const struct sample *s)
{
	return usual_for(s, level_of(s->weight));
}

bool peer_always_slow(const struct peer *peer)
{
	return peer->replies >= SLOW_PATH_REPLIES && peer->floor >= SLOW_PATH;
}

static void count_reply(struct peer *peer, const struct sample *s)
{
	struct family *family = s->family;

	peer->replies++;
	peer->fastest = least(peer->fastest, s->trip);
	peer->floor = least(peer->floor, s->trip / s->weight);
	peer->fastest_ack = least(peer->fastest_ack, s->ack);
	peer->last_reply = MAX(peer->last_reply, sample_reply_time(s));
	family->fastest = least(family->fastest, s->trip);
	if (s->sent >= family->busy_until) {
		family->turns++;
		family->busy_until = sample_reply_time(s);
	}
}

static void weigh(struct peer *peer, struct samples samples, struct traffic traffic)
{
	for (size_t i = 0; i < samples.count; i++) {
		struct sample *s = samples.at[i];

		if (s->sent == NONE)
			continue;
		traffic_advance(&traffic, s->sent);
		traffic_add(&traffic, (struct flight){ sample_reply_time(s), s->weight, false });
		s->level = level_of(traffic.load);
		if (sample_replied(s) && !s->cut_short)
			count_reply(peer, s);
	}
}

/* All the load counts if serving it one by one, with half as much again, explains the trip. */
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
	s64 bearable = BEARABLE;

	if (peer->replies >= SLOW_PATH_REPLIES)
		bearable = MAX(bearable, time_times(peer->floor, BEARABLE_FLOORS));
	for (size_t i = 0; i < samples.count; i++) {
		struct sample *s = samples.at[i];
		s64 load = s->weight;

		if (s->sent != NONE) {
			traffic_advance(&traffic, s->sent);
			load = load_on(s, &traffic);
		}
		s->usual = usual_for(s, level_of(load));
		s->bearable = time_times(bearable, load);
		if (s->sent != NONE) {
			bool late = s->trip >= s->bearable ||
				    (s->usual != NONE && s->trip / LATE >= s->usual);

			traffic_add(&traffic,
				    (struct flight){ sample_reply_time(s), s->weight, late });
		}
	}
}

struct samples samples_by_family(struct samples samples)
{
	struct samples sorted = { xcalloc(samples.count, sizeof(struct sample *)), samples.count };
	u32 first = UINT32_MAX;
	u32 last = 0;
	size_t *next;

	if (!samples.count)
		return sorted;
	for (size_t i = 0; i < samples.count; i++) {
		first = MIN(first, samples.at[i]->family->number);
		last = MAX(last, samples.at[i]->family->number);
	}
	next = xcalloc(last - first + 2, sizeof(*next));
	for (size_t i = 0; i < samples.count; i++)
		next[samples.at[i]->family->number - first + 1]++;
	for (u32 i = 0; i < last - first; i++)
		next[i + 1] += next[i];
	for (size_t i = 0; i < samples.count; i++)
		sorted.at[next[samples.at[i]->family->number - first]++] = samples.at[i];
	free(next);
	return sorted;
}

struct samples samples_next_family(struct samples *rest)
{
	struct samples family = { rest->at, 1 };

	while (family.count < rest->count && rest->at[family.count]->family == rest->at[0]->family)
		family.count++;
	rest->at += family.count;
	rest->count -= family.count;
	return family;
}

void baseline_learn(struct peer *peer, struct samples samples)
{
	struct traffic empty = { .heap = xcalloc(samples.count, sizeof(struct flight)) };
	struct samples sorted = samples_by_family(samples);

	weigh(peer, samples, empty);
	measure(&peer->baseline, samples);
	for (struct samples rest = sorted; rest.count;) {
		struct samples family = samples_next_family(&rest);

		measure(&family.at[0]->family->baseline, family);
	}
	judge(peer, samples, empty);
	free(sorted.at);
	free(empty.heap);
}
