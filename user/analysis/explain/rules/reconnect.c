// SPDX-License-Identifier: GPL-2.0
/* A connection that was lost, for a cause that has no kind of its own. */
#include "analysis/explain/rules/common/outage.h"

static void describe(struct finding *f, const struct incident *inc)
{
	if (!inc->sums[SUM_DROPS]) {
		say(f,
		    "%s waited %s%s for a connection to %s. The trace does not show why there was none.",
		    REQUESTS(&inc->requests), UP_TO(&inc->requests),
		    DURATION(inc->requests.worst_ns), peer_name(inc->peer));
		return;
	}
	say_close(f, inc);
	say_reconnects(f, inc);
	describe_outcome(f, inc);
}

static void next_step(struct finding *f, const struct incident *inc)
{
	if (inc->kind == KIND_RECONNECT && !inc->sums[SUM_DROPS]) {
		advise_flight_recorder(f,
				       "Wait for the next close, with the connection's own events",
				       stock_groups(inc->peer));
		return;
	}
	switch (outage_of(inc)->drop.cause) {
	case XPRT_TRACE_CAUSE_PEER:
		advise(f, "Look in the server's log for %s.",
		       inc->sums[SUM_FAILED_CONNECTS] ? "a restart of nfsd or a failover" :
							"why it closed the connection");
		break;
	case XPRT_TRACE_CAUSE_ADDRESS_CHANGE:
		advise(f,
		       "Look in the client's kernel log for a bond failover or a change of its IP address.");
		break;
	case XPRT_TRACE_CAUSE_TIMEOUT:
		advise(f, "Check whether the server or the path was down, and the mount's timeo.");
		break;
	case XPRT_TRACE_CAUSE_INJECTED:
		advise(f, "Stop injecting disconnects, unless this is a test.");
		break;
	default:
		advise_flight_recorder(
			f,
			"Load the module, whose events give the cause, and wait for the next close",
			"op,conn");
	}
}

const struct rule reconnect_rule = {
	.name = "reconnect",
	.describe = describe,
	.next_step = next_step,
};
