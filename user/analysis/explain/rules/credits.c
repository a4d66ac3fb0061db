// SPDX-License-Identifier: GPL-2.0
/* Requests that waited for an RDMA credit, or for room in a socket. */
#include "analysis/explain/rules/common/full_limit.h"

static void find(const struct peer_batch *batch, enum kind kind)
{
	find_waiters(batch, kind, PHASE_CREDIT);
}

static void describe(struct finding *f, const struct incident *inc)
{
	const char *peer = peer_name(inc->peer);
	s64 granted = inc->requests.worst.credits;
	s64 limit = granted ? granted : slots_seen(inc);

	if (inc->peer->transport > XPRT_TRACE_TRANSPORT_RDMA)
		describe_full_limit(f, inc, PHRASE("room in the socket to %s", peer),
				    granted ? granted : NONE);
	else if (limit == NONE)
		describe_full_limit(f, inc, "a free credit", NONE);
	else if (!inc->peer->transport)
		describe_full_limit(
			f, inc,
			PHRASE("credits or socket space, with at most %s in flight to %s",
			       COUNT(limit), peer),
			limit);
	else
		describe_full_limit(f, inc,
				    PHRASE("the %s credit%s that %s grants", COUNT(limit),
					   PLURAL(limit), peer),
				    limit);
}

static void next_step(struct finding *f, const struct incident *inc)
{
	const char *how = NULL;

	if (inc->peer->transport > XPRT_TRACE_TRANSPORT_RDMA)
		how = "Check the link's bandwidth and the TCP buffer sizes, or mount with nconnect.";
	else if (inc->peer->transport)
		how = "For more in flight, raise sunrpc.svc_rdma.max_requests on the server, or mount with nconnect.";
	advise_full_limit(f, inc, how);
}

const struct rule credits_rule = {
	.name = "credits",
	.find = find,
	.describe = describe,
	.next_step = next_step,
	.follows = { LIMIT_CAUSES },
	.fit = fit_full_limit,
	.review = review_full_limit,
};
