// SPDX-License-Identifier: GPL-2.0
/* Which incident follows from which, and which to tell first. */
#include "analysis/explain/rules.h"
#include "util/alloc.h"

/* Errors this soon after a recovery come from state that the server has lost. */
#define AFTERMATH (10 * NS_PER_S)

#define SLOW_TRIPS (BIT(FINDING_SLOW_RTT) | BIT(FINDING_SLOW_WIRE) | BIT(FINDING_SLOW_SERVER))
#define LIMITS (BIT(FINDING_SESSION_SLOTS) | BIT(FINDING_CREDITS) | BIT(FINDING_BACKLOG))
#define OUTAGES                                                                                \
	(BIT(FINDING_RECONNECT) | BIT(FINDING_RECONNECT_STORM) | BIT(FINDING_CONNECT_FAILED) | \
	 BIT(FINDING_DEVICE_REMOVAL) | BIT(FINDING_COMPLETION_ERROR))
#define HOLD_UPS                                                                   \
	(OUTAGES | SLOW_TRIPS | BIT(FINDING_SERVER_THREADS) | BIT(FINDING_STUCK) | \
	 BIT(FINDING_RETRY_LOOP))

#define NR_CHOICES 4

/* The kinds that can cause each kind, in order of preference. */
static const u32 causes[NR_FINDING_KINDS][NR_CHOICES] = {
	[FINDING_SERVER_THREADS] = { BIT(FINDING_SLOW_SERVER) | BIT(FINDING_STUCK) },
	[FINDING_CREDITS] = { HOLD_UPS },
	[FINDING_BACKLOG] = { BIT(FINDING_CREDITS), HOLD_UPS },
	[FINDING_SESSION_SLOTS] = { BIT(FINDING_BACKLOG), BIT(FINDING_CREDITS), HOLD_UPS },
	[FINDING_RETRY_LOOP] = { OUTAGES, SLOW_TRIPS | BIT(FINDING_SERVER_THREADS) },
	[FINDING_STUCK] = { BIT(FINDING_RETRY_LOOP), OUTAGES, LIMITS, BIT(FINDING_STUCK) },
	[FINDING_ERRORS] = { OUTAGES, BIT(FINDING_RETRY_LOOP) | SLOW_TRIPS },
};

static bool is_slow_path(const struct incident *inc)
{
	return BIT(inc->kind) & SLOW_TRIPS && inc->variant == SLOW_ALWAYS;
}

/* One client's requests can hold the threads that another's wait for. */
static bool same_place(const struct incident *cause, const struct incident *effect)
{
	const struct sample *holder = &cause->crowd.worst;

	if (effect->kind == FINDING_SERVER_THREADS)
		return holder->has_stay && holder->stay.input == effect->crowd.worst.stay.input;
	if (cause->peer == effect->peer)
		return true;
	return !effect->peer->name && !effect->peer->is_server && BIT(cause->kind) & OUTAGES &&
	       cause->peer->input == effect->peer->input;
}

static bool descends_from(const struct incident *inc, const struct incident *ancestor)
{
	while (inc && inc != ancestor)
		inc = inc->cause;
	return inc;
}

/* Only a request that has been sent holds others up, and no queue holds that one up. */
static bool may_cause(const struct incident *cause, const struct incident *effect)
{
	if (cause->hidden || !same_place(cause, effect) || descends_from(cause, effect) ||
	    cause->episodes > effect->episodes * 2)
		return false;
	if (cause->kind == FINDING_STUCK && cause->variant != STUCK_THERE)
		return false;
	if (effect->kind == FINDING_ERRORS && BIT(cause->kind) & SLOW_TRIPS)
		return cause->crowd.worst.status == effect->crowd.worst.status;
	if (effect->kind == FINDING_STUCK && effect->variant == STUCK_THERE)
		return !(BIT(cause->kind) & LIMITS);
	return !(effect->kind == FINDING_RETRY_LOOP && is_slow_path(cause) &&
		 effect->variant == LOOP_OF_RESTARTS);
}

/* A cause spans at least half of its effect. Returns by how much it does, or NONE. */
static s64 fit(const struct incident *cause, const struct incident *effect)
{
	s64 overlap = incident_overlap(cause, effect->start, effect->end);

	if (effect->kind == FINDING_ERRORS)
		return effect->start >= cause->start - cause->covered &&
				       effect->end >= cause->start &&
				       effect->end - cause->end <= AFTERMATH ?
			       cause->start :
			       NONE;

	/* The first transmission of a loop comes before the fault that it meets. */
	if (effect->kind == FINDING_RETRY_LOOP && effect->crowd.worst.in_outage &&
	    BIT(cause->kind) & OUTAGES)
		return overlap >= 0 ? overlap : NONE;

	/* A queue that built up behind a fault takes a while to drain. */
	if (BIT(effect->kind) & LIMITS && effect->start >= cause->start &&
	    effect->start <= cause->end)
		overlap = MIN(effect->end, cause->end + cause->covered) - effect->start;
	if (overlap < (effect->end - effect->start) / 2)
		return NONE;
	return is_slow_path(cause) ? 0 : overlap;
}

/* Of two that fit as well, the one that follows from the other is nearer. */
static struct incident *best_cause(struct incident **all, size_t count,
				   const struct incident *effect, u32 kinds)
{
	struct incident *best = NULL;
	s64 best_fit = NONE;

	for (size_t i = 0; i < count; i++) {
		s64 score;

		if (!(BIT(all[i]->kind) & kinds) || !may_cause(all[i], effect))
			continue;
		score = fit(all[i], effect);
		if (score != NONE && (score > best_fit || descends_from(all[i], best))) {
			best = all[i];
			best_fit = score;
		}
	}
	return best;
}

static s64 gravity_of(const struct incident *inc)
{
	return MAX(inc->crowd.time_ns, inc->covered);
}

static void weigh(struct incident **all, size_t count)
{
	for (size_t i = 0; i < count; i++)
		all[i]->gravity = 0;
	for (size_t i = 0; i < count; i++)
		for (struct incident *inc = all[i]; inc; inc = inc->cause)
			inc->gravity = time_add(inc->gravity, gravity_of(all[i]));
}

/*
 * Where a path is always slow and requests lose more in the queue than on the
 * path, the limit is the headline and speaks for both.
 */
static void promote_limit(struct incident *inc)
{
	struct incident *path = inc->cause;

	if (!path || !is_slow_path(path) || !(BIT(inc->kind) & LIMITS) ||
	    inc->gravity < path->crowd.time_ns)
		return;
	path->hidden = true;
}

static int by_gravity(const void *a, const void *b)
{
	const struct incident *left = *(struct incident *const *)a;
	const struct incident *right = *(struct incident *const *)b;

	if (left->gravity != right->gravity)
		return left->gravity < right->gravity ? 1 : -1;
	if (left->start != right->start)
		return left->start > right->start ? 1 : -1;
	return (int)left->kind - (int)right->kind;
}

void link_causes(struct incident **incidents, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct incident *inc = incidents[i];

		for (int j = 0; j < NR_CHOICES && causes[inc->kind][j] && !inc->cause; j++)
			inc->cause = best_cause(incidents, count, inc, causes[inc->kind][j]);
	}
	weigh(incidents, count);
	for (size_t i = 0; i < count; i++)
		promote_limit(incidents[i]);
	for (size_t i = 0; i < count; i++) {
		struct incident *inc = incidents[i];

		if (inc->cause && inc->cause->hidden) {
			inc->path = inc->cause;
			inc->cause = NULL;
		} else if (inc->cause) {
			inc->cause->has_effects = true;
		}
	}
	if (count)
		qsort(incidents, count, sizeof(struct incident *), by_gravity);
}
