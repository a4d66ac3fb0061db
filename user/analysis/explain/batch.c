// SPDX-License-Identifier: GPL-2.0
#include "analysis/explain/batch.h"

#include "analysis/explain/baseline.h"
#include "analysis/explain/rules.h"
#include "util/alloc.h"

#define FIRST_CAPACITY 64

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

static struct pools *find_pools(const struct batch *batch)
{
	struct samples stays = { xcalloc(batch->count, sizeof(struct sample *)), 0 };
	struct pools *pools;

	for (size_t i = 0; i < batch->count; i++)
		if (batch->samples[i].has_stay)
			stays.at[stays.count++] = &batch->samples[i];
	pools = pools_create(stays);
	free(stays.at);
	return pools;
}

static void judge_peer(struct ledger *ledger, struct samples by_sending, struct samples by_start,
		       struct pools *pools)
{
	struct peer *peer = by_start.at[0]->peer;

	baseline_learn(peer, by_sending);
	find_slow_trips(ledger, peer, by_sending);
	find_busy_threads(ledger, peer, by_sending, pools);
	if (!peer->is_server) {
		find_outage_victims(ledger, peer, by_start);
		find_full_limits(ledger, peer, by_start);
		find_slow_client(ledger, peer, by_sending);
		find_loops(ledger, peer, by_start);
	}
	find_stuck(ledger, peer, by_start);
}

void batch_judge(struct batch *batch, struct ledger *ledger, bool timed)
{
	struct samples by_sending = sort(batch, false);
	struct samples by_start = sort(batch, true);
	struct pools *pools = find_pools(batch);

	for (size_t first = 0, count; first < by_start.count; first += count) {
		struct peer *peer = by_start.at[first]->peer;
		struct samples share = { &by_start.at[first], 0 };

		while (first + share.count < by_start.count && share.at[share.count]->peer == peer)
			share.count++;
		count = share.count;
		if (timed)
			judge_peer(ledger, (struct samples){ &by_sending.at[first], count }, share,
				   pools);
		find_errors(ledger, peer, share);
	}
	pools_destroy(pools);
	free(by_start.at);
	free(by_sending.at);
	batch->count = 0;
}
