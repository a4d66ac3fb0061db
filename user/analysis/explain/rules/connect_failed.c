// SPDX-License-Identifier: GPL-2.0
/* Attempts to connect that failed, or got no answer. */
#include "analysis/explain/rules/common/outage.h"

static void describe(struct finding *f, const struct incident *inc)
{
	if (inc->sums[SUM_FAILED_CONNECTS])
		say_failures(f, inc, "connect");
	else
		say(f, "A connect to %s %s %s.", peer_name(inc->peer),
		    outage_of(inc)->pending ? "had not succeeded after" : "took",
		    DURATION(inc->peaks[PEAK_CONNECTING_NS]));
	describe_outcome(f, inc);
}

static void next_step(struct finding *f, const struct incident *inc)
{
	const struct close_reason *reason = &outage_of(inc)->refusal;

	if (!inc->sums[SUM_FAILED_CONNECTS])
		advise(f, "Check for packets lost on the way to the server, and for a firewall%s.",
		       inc->peer->transport == XPRT_TRACE_TRANSPORT_TCP ?
			       "; with TLS, also for a slow tlshd" :
			       "");
	else if (reason->tls)
		advise(f,
		       "Check that tlshd runs on both hosts, and read its log for a certificate that was refused.");
	else if (failed_locally(reason))
		advise(f,
		       "Check the client's own side: its route and source address, and on RDMA its device (rdma link).");
	else if (was_refused(reason))
		advise(f,
		       "Check that nfsd is running and listens on that port (/proc/fs/nfsd/portlist).");
	else
		advise(f, "Check that the server is up and can be reached.");
}

const struct rule connect_failed_rule = {
	.name = "connect_failed",
	.describe = describe,
	.next_step = next_step,
};
