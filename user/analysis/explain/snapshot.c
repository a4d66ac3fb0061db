// SPDX-License-Identifier: GPL-2.0
#include "analysis/explain/snapshot.h"

#include "analysis/explain/rules/common/outage.h"
#include "util/alloc.h"

#define MAX_AGE (600 * NS_PER_S)

struct snapshot {
	size_t nr_peers;
	size_t nr_incidents;
	struct request_set partial;
	struct saved_peer {
		struct incident *incidents;
		struct incident *outage;
		struct incident *churn;
	} peers[];
};

static void forget_old(struct peer *peer, s64 now)
{
	for (struct incident **link = &peer->incidents, *inc; (inc = *link);) {
		if (inc->end >= now - MAX_AGE) {
			link = &inc->next;
			continue;
		}
		*link = inc->next;
		incident_free(inc);
		peer->analysis->nr_incidents--;
	}
}

static struct incident *copy_list(const struct incident *inc)
{
	struct incident *first = NULL;

	for (struct incident **link = &first; inc; inc = inc->next, link = &(*link)->next) {
		*link = xrealloc(NULL, 1, sizeof(**link));
		**link = *inc;
		(*link)->borrows_detail = true;
	}
	return first;
}

/* Closing an outage that goes on changes its detail too. */
static struct incident *copy_outage(const struct incident *inc)
{
	struct incident *copy = copy_list(inc);

	if (copy) {
		copy->detail = xcalloc(1, sizeof(struct outage));
		copy->borrows_detail = false;
		*outage_of(copy) = *outage_of(inc);
	}
	return copy;
}

struct snapshot *snapshot_take(struct analysis *analysis)
{
	struct snapshot *snapshot =
		xcalloc(1, sizeof(*snapshot) + analysis->nr_peers * sizeof(struct saved_peer));
	s64 now = 0;

	for (size_t i = 0; i < analysis->nr_peers; i++)
		now = MAX(now, analysis->peers[i]->last);
	for (size_t i = 0; i < analysis->nr_peers; i++) {
		struct peer *peer = analysis->peers[i];

		forget_old(peer, now);
		snapshot->peers[i] = (struct saved_peer){ peer->incidents, peer->outage,
							  peer->churn };
		peer->incidents = copy_list(peer->incidents);
		peer->outage = copy_outage(peer->outage);
		peer->churn = copy_outage(peer->churn);
	}
	snapshot->nr_peers = analysis->nr_peers;
	snapshot->nr_incidents = analysis->nr_incidents;
	snapshot->partial = analysis->partial;
	return snapshot;
}

void snapshot_restore(struct analysis *analysis, struct snapshot *snapshot)
{
	for (size_t i = 0; i < analysis->nr_peers; i++) {
		struct saved_peer saved = i < snapshot->nr_peers ? snapshot->peers[i] :
								   (struct saved_peer){ 0 };
		struct peer *peer = analysis->peers[i];

		incidents_free(peer->incidents);
		incident_free(peer->outage);
		incident_free(peer->churn);
		peer->incidents = saved.incidents;
		peer->outage = saved.outage;
		peer->churn = saved.churn;
	}
	analysis->nr_incidents = snapshot->nr_incidents;
	analysis->partial = snapshot->partial;
	free(snapshot);
}
