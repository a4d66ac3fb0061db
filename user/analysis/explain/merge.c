// SPDX-License-Identifier: GPL-2.0
/* One cause is one finding, however many episodes and clients it has. */
#include "analysis/explain/rule.h"
#include "util/alloc.h"

/* Clients can know one server by different addresses. Its own capture shows that it is one. */
static bool same_server(const struct incident *a, const struct incident *b)
{
	const struct sample *left = &a->requests.worst;
	const struct sample *right = &b->requests.worst;

	if (a->peer == b->peer)
		return true;
	if (a->peer->input == b->peer->input || a->peer->is_server || b->peer->is_server)
		return false;
	if (left->has_server && right->has_server)
		return left->server.input == right->server.input;
	return a->peer->name == b->peer->name;
}

static bool alike(const struct incident *a, const struct incident *b)
{
	return a->kind == b->kind && a->variant == b->variant && a->is_note == b->is_note &&
	       same_server(a, b);
}

static bool share_clock(const struct peer *a, const struct peer *b)
{
	return a->input == b->input || (a->is_joined && b->is_joined);
}

/* One client's trace may show the cause of what another suffered at the same time. */
static void borrow_cause(struct incident *inc, struct incident **all, size_t count)
{
	for (size_t i = 0; !inc->cause && i < count; i++)
		if (all[i]->cause && all[i]->cause->kind != inc->kind && !all[i]->cause->cause &&
		    all[i]->peer != inc->peer && alike(all[i], inc) &&
		    share_clock(all[i]->peer, inc->peer) &&
		    incident_overlap(all[i], inc->start, inc->end) > 0)
			inc->cause = all[i]->cause;
}

static void merge_pair(struct incident *into, struct incident *from)
{
	struct incident *worst = from->requests.worst_ns > into->requests.worst_ns ? from : into;
	struct incident kept = *worst;
	bool one_clock = share_clock(into->peer, from->peer);

	incident_merge(into, from);
	into->peer = kept.peer;
	into->has_effects |= from->has_effects;
	if (!into->hidden_cause)
		into->hidden_cause = from->hidden_cause;
	if (!one_clock) {
		into->start = kept.start;
		into->end = kept.end;
	}
	from->merged_into = into;
}

static void name_input(struct incident *inc, const struct peer *peer)
{
	const struct analysis *analysis = peer->analysis;
	struct phrase number = phrase_format("input %u", peer->input + 1);
	const char *name = peer->input < analysis->nr_input_names ?
				   analysis->input_names[peer->input] :
				   number.text;
	size_t len = inc->files ? strlen(inc->files) : 0;

	if ((!analysis->several_inputs && analysis->nr_input_names <= 1) ||
	    inc->nr_inputs++ >= MAX_NAMED_FILES)
		return;
	inc->files = xrealloc(inc->files, len + strlen(name) + sizeof(", "), 1);
	stpcpy(stpcpy(inc->files + len, len ? ", " : ""), name);
}

static struct incident *merged_cause(const struct incident *inc)
{
	return inc->cause && inc->cause->merged_into ? inc->cause->merged_into : inc->cause;
}

/* Merges into all[0] what is like it. Its episodes are those of the peer that had the most. */
static void gather(struct incident **all, size_t count)
{
	struct incident *inc = all[0];
	const struct peer *peer = inc->peer;
	u64 episodes = inc->episodes;

	inc->cause = merged_cause(inc);
	name_input(inc, peer);
	for (size_t i = 1; i < count; i++) {
		struct incident *other = all[i];

		if (other->merged_into || other->hidden || merged_cause(other) != inc->cause ||
		    !alike(inc, other))
			continue;
		if (other->peer != peer)
			name_input(inc, other->peer);
		episodes = other->episodes + (other->peer == peer ? episodes : 0);
		peer = other->peer;
		inc->episodes = MAX(inc->episodes, episodes);
		merge_pair(inc, other);
	}
}

static unsigned int depth_of(const struct incident *inc)
{
	unsigned int depth = 0;

	while ((inc = inc->cause))
		depth++;
	return depth;
}

/* Causes merge first, since two effects are one only if their causes are. */
static bool gather_at(unsigned int depth, struct incident **all, size_t count)
{
	bool found = false;

	for (size_t i = 0; i < count; i++) {
		if (all[i]->merged_into || all[i]->hidden || depth_of(all[i]) != depth)
			continue;
		gather(&all[i], count - i);
		found = true;
	}
	return found;
}

static int by_cost(const void *a, const void *b)
{
	const struct incident *left = *(struct incident *const *)a;
	const struct incident *right = *(struct incident *const *)b;

	if (left->is_note != right->is_note)
		return left->is_note ? 1 : -1;
	if (left->total_cost != right->total_cost)
		return left->total_cost < right->total_cost ? 1 : -1;
	if (left->start != right->start)
		return left->start > right->start ? 1 : -1;
	return (int)left->kind - (int)right->kind;
}

size_t merge_incidents(struct incident **incidents, size_t count)
{
	size_t left = 0;

	for (size_t i = 0; i < count; i++)
		if (!incidents[i]->has_effects)
			borrow_cause(incidents[i], incidents, count);
	for (unsigned int depth = 0; gather_at(depth, incidents, count);)
		depth++;
	for (size_t i = 0; i < count; i++)
		if (!incidents[i]->merged_into && !incidents[i]->hidden)
			incidents[left++] = incidents[i];
	weigh_incidents(incidents, left);
	if (left)
		qsort(incidents, left, sizeof(struct incident *), by_cost);
	return left;
}
