// SPDX-License-Identifier: GPL-2.0
/* Slow round trips that the trace cannot blame on either the network or the server. */
#include "analysis/explain/rules/common/slow_trip.h"

static void describe(struct finding *f, const struct incident *inc)
{
	describe_slow_trips(f, inc, NULL);
	if (inc->peer->is_server)
		return;
	if (inc->sums[SUM_ACKED] || inc->sums[SUM_JOINED])
		say(f, "Neither the network nor the server accounts for most of that.");
	else if (inc->peer->transport > XPRT_TRACE_TRANSPORT_RDMA)
		say(f, "On a socket, the client's trace cannot tell the network from the server.");
	else
		say(f,
		    "No Send completion was seen for %s, so this trace cannot tell the network from the server.",
		    inc->requests.count == 1 ? "it" : "them");
}

static void next_step(struct finding *f, const struct incident *inc)
{
	if (inc->sums[SUM_JOINED] * 2 > (s64)inc->requests.count)
		advise(f,
		       "Run trace-reader stats on the same files, and check the path or the server, whichever has the larger share.");
	else
		advise_server_capture(f);
}

const struct rule slow_rtt_rule = {
	.name = "slow_rtt",
	.find = find_slow_trips,
	.describe = describe,
	.next_step = next_step,
	.review = review_slow_trips,
};
