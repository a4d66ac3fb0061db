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
		batch->capacity = MAX(batch->capacity * 2, FIRST_CAPACITY);
		batch->samples = xrealloc(batch->samples, batch->capacity, sizeof(struct sample));
	}
	return &batch->samples[batch->count];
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

static void judge_peer(const struct peer_batch *batch, bool timed)
{
	if (timed) {
		learn_baseline(batch);
		mark_outage_victims(batch);
		mark_slow_runs(batch);
		rejudge_earlier_requests(batch);
	}
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		if (rules[kind]->find && (timed || rules[kind]->needs_no_clock))
			rules[kind]->find(batch, kind);
}

void batch_judge(struct batch *batch, struct analysis *analysis)
{
	struct samples by_sending = sort(batch, false);
	struct samples by_start = sort(batch, true);
	struct map pools = { 0 };

	if (analysis->timed)
		retries_follow(analysis, batch->samples, batch->count);
	thread_pools_fill(&pools, batch->samples, batch->count);
	for (size_t first = 0, end = 0; first < by_start.count; first = end) {
		struct peer *peer = by_start.at[first]->peer;

		while (end < by_start.count && by_start.at[end]->peer == peer)
			end++;
		judge_peer(&(struct peer_batch){ peer,
						 { &by_start.at[first], end - first },
						 { &by_sending.at[first], end - first },
						 &pools,
						 batch->count == BATCH_SIZE },
			   analysis->timed);
	}
	map_clear(&pools, thread_pool_free);
	free(by_start.at);
	free(by_sending.at);
	batch->count = 0;
}
