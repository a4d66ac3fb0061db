// SPDX-License-Identifier: GPL-2.0
#include "analysis/explain/batch.h"

#include "analysis/explain/rule.h"
#include "util/alloc.h"

#define FIRST_CAPACITY 64

#define RULE_ADDRESS(NAME, name) &name##_rule,
const struct rule *const rules[NR_KINDS] = { FOR_EACH_KIND(RULE_ADDRESS) };

/* Sorting these touches far less memory than sorting through pointers. */
struct sort_key {
	s64 ts;
	u32 peer;
	u32 index;
};

struct sample *batch_next(struct batch *batch)
{
	if (batch->count == batch->capacity) {
		batch->capacity = MIN(MAX(batch->capacity * 2, FIRST_CAPACITY), BATCH_SIZE);
		batch->samples = xrealloc(batch->samples, batch->capacity, sizeof(struct sample));
	}
	return &batch->samples[batch->count];
}

void batch_add_call(struct batch *batch, const struct call *call, struct peer *peer, bool chosen)
{
	struct batch_calls *calls = &batch->calls;
	struct call_sample *sample = APPEND(calls->at, calls->count);
	const struct path *path = &call->op.path;

	call_sample_take(sample, call, peer);
	sample->s.chosen = chosen;
	for (u32 i = 0; i < path->count; i++) {
		const struct mark *mark = &path->marks[i];

		if ((mark->phase == PHASE_WRITEBACK || mark->phase == PHASE_THROTTLE) &&
		    mark_length(path, i) > 0)
			*APPEND(calls->waits, calls->nr_waits) = (struct writeback_wait){
				mark->start, mark->start + mark_length(path, i), calls->count - 1
			};
	}
}

static int by_key(const void *a, const void *b)
{
	const struct sort_key *left = a;
	const struct sort_key *right = b;

	if (left->peer != right->peer)
		return left->peer > right->peer ? 1 : -1;
	if (left->ts != right->ts)
		return left->ts > right->ts ? 1 : -1;
	return left->index > right->index ? 1 : -1;
}

/* The samples that have a peer, by peer and then by when they began or were sent. */
static struct samples sort(const struct batch *batch, bool by_start)
{
	struct sort_key *keys = xcalloc(batch->count, sizeof(*keys));
	struct samples sorted = { xcalloc(batch->count, sizeof(struct sample *)), 0 };

	for (u32 i = 0; i < batch->count; i++) {
		const struct sample *s = &batch->samples[i];
		s64 ts = by_start || s->sent == NONE ? s->start : s->sent;

		if (s->peer)
			keys[sorted.count++] = (struct sort_key){ ts, s->peer->number, i };
	}
	qsort(keys, sorted.count, sizeof(*keys), by_key);
	for (size_t i = 0; i < sorted.count; i++)
		sorted.at[i] = &batch->samples[keys[i].index];
	free(keys);
	return sorted;
}

static void judge_peer(const struct peer_batch *batch, bool timed, enum batch_place place)
{
	if (timed) {
		learn_baseline(batch);
		mark_outage_victims(batch);
		mark_slow_runs(batch);
		if (place != BATCH_OF_OPEN_REQUESTS)
			rejudge_earlier_requests(batch);
	}
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		if (rules[kind]->find && (timed || rules[kind]->needs_no_clock))
			rules[kind]->find(batch, kind);
}

static void judge_calls(struct batch_calls *calls)
{
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		for (size_t i = 0; rules[kind]->find_in_call && i < calls->count; i++)
			rules[kind]->find_in_call(&calls->at[i], kind);
	free(calls->at);
	free(calls->waits);
	*calls = (struct batch_calls){ 0 };
}

void batch_judge(struct batch *batch, struct analysis *analysis, enum batch_place place)
{
	struct samples by_sending = sort(batch, false);
	struct samples by_start = sort(batch, true);
	struct map pools = { 0 };
	struct peer_batch part = { .pools = &pools, .more_follow = place == BATCH_EARLY };

	link_calls(&batch->calls, batch->samples, batch->count);
	if (analysis->timed && place != BATCH_OF_OPEN_REQUESTS)
		retries_follow(analysis, batch->samples, batch->count);
	thread_pools_fill(&pools, batch->samples, batch->count);
	for (size_t first = 0, end = 0; first < by_start.count; first = end) {
		part.peer = by_start.at[first]->peer;
		while (end < by_start.count && by_start.at[end]->peer == part.peer)
			end++;
		part.by_start = (struct samples){ &by_start.at[first], end - first };
		part.by_sending = (struct samples){ &by_sending.at[first], end - first };
		judge_peer(&part, analysis->timed, place);
	}
	judge_calls(&batch->calls);
	map_clear(&pools, thread_pool_free);
	free(by_start.at);
	free(by_sending.at);
	batch->count = 0;
}
