// SPDX-License-Identifier: GPL-2.0
/* Which incident follows from which. */
#include "analysis/explain/rule.h"

/* A request that never had a transport, or a call that made no request, has no peer. */
bool on_same_peer(const struct incident *cause, const struct incident *effect)
{
	if (cause->peer == effect->peer)
		return true;
	if (effect->requests.count && effect->requests.worst.is_call && !effect->peer->name)
		return cause->peer->input == effect->peer->input;
	return !effect->peer->name && !effect->peer->is_server && incident_is(cause, OUTAGES) &&
	       cause->peer->input == effect->peer->input;
}

s64 fit_overlap(const struct incident *cause, const struct incident *effect, s64 overlap)
{
	if (overlap < (effect->end - effect->start) / 2)
		return NONE;

	/* A fault at that very time is a better cause than a limit, or than what is always so. */
	return cause->permanent ? 0 : cause->is_note ? 1 : overlap;
}

s64 fit_in_time(const struct incident *cause, const struct incident *effect)
{
	if (!on_same_peer(cause, effect))
		return NONE;
	return fit_overlap(cause, effect, incident_overlap(cause, effect->start, effect->end));
}

s64 fit_on_server(const struct incident *cause, const struct incident *effect)
{
	const struct sample *first = &cause->requests.worst;
	const struct sample *second = &effect->requests.worst;

	if (!first->has_server || !second->has_server ||
	    first->server.input != second->server.input)
		return NONE;
	return fit_overlap(cause, effect, incident_overlap(cause, effect->start, effect->end));
}

static bool descends_from(const struct incident *inc, const struct incident *ancestor)
{
	while (inc && inc != ancestor)
		inc = inc->cause;
	return inc;
}

/* If one candidate follows from another, it is the more direct cause. */
static struct incident *best_cause(struct incident **all, size_t count,
				   const struct incident *effect, u64 kinds)
{
	const struct rule *rule = rules[effect->kind];
	struct incident *best = NULL;
	s64 best_fit = NONE;

	for (size_t i = 0; i < count; i++) {
		s64 score;

		if (!incident_is(all[i], kinds) || all[i]->causes_nothing ||
		    descends_from(all[i], effect) || all[i]->episodes > effect->episodes * 2)
			continue;
		score = (rule->fit ? rule->fit : fit_in_time)(all[i], effect);
		if (score != NONE && (score > best_fit || descends_from(all[i], best))) {
			best = all[i];
			best_fit = score;
		}
	}
	return best;
}

static s64 own_cost(const struct incident *inc)
{
	return MAX(inc->requests.waited_ns, inc->covered);
}

void weigh_incidents(struct incident **all, size_t count)
{
	for (size_t i = 0; i < count; i++)
		all[i]->total_cost = 0;
	for (size_t i = 0; i < count; i++)
		for (struct incident *inc = all[i]; inc; inc = inc->cause)
			inc->total_cost = time_add(inc->total_cost, own_cost(all[i]));
}

void link_causes(struct incident **incidents, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct incident *inc = incidents[i];
		const u64 *follows = rules[inc->kind]->follows;

		for (int j = 0; j < MAX_CHOICES && follows[j] && !inc->cause; j++)
			inc->cause = best_cause(incidents, count, inc, follows[j]);
	}
	for (size_t i = 0; i < count; i++)
		if (incidents[i]->cause)
			incidents[i]->cause->has_effects = true;
	weigh_incidents(incidents, count);
	for (size_t i = 0; i < count; i++)
		if (rules[incidents[i]->kind]->review)
			rules[incidents[i]->kind]->review(incidents[i]);
	for (size_t i = 0; i < count; i++) {
		struct incident *inc = incidents[i];

		if (inc->cause && inc->cause->hidden) {
			inc->hidden_cause = inc->cause;
			inc->cause = NULL;
		}
	}
}
