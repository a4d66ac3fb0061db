// SPDX-License-Identifier: GPL-2.0
/* Requests that waited for a slot of their transport, or for something that has no name. */
#include "analysis/explain/rules/common/full_limit.h"

static void find(const struct peer_batch *batch, enum kind kind)
{
	find_waiters(batch, kind, PHASE_BACKLOG);
	find_waiters(batch, kind, PHASE_QUEUE);
}

static void describe(struct finding *f, const struct incident *inc)
{
	describe_full_slots(f, inc, "RPC slot");
}

static void next_step(struct finding *f, const struct incident *inc)
{
	const char *sysctl = inc->peer->transport == XPRT_TRACE_TRANSPORT_RDMA ?
				     "rdma_slot_table_entries" :
				     "tcp_max_slot_table_entries";

	advise_full_limit(f, inc,
			  inc->peer->transport ?
				  PHRASE("For more in flight, raise sunrpc.%s and mount again.",
					 sysctl) :
				  NULL);
}

const struct rule backlog_rule = {
	.name = "backlog",
	.find = find,
	.describe = describe,
	.next_step = next_step,
	.follows = { KIND(CREDITS), LIMIT_CAUSES },
	.fit = fit_full_limit,
	.review = review_full_limit,
};
