// SPDX-License-Identifier: GPL-2.0
/* A connection that closed because the client's RDMA device went away. */
#include "analysis/explain/rules/common/outage.h"

static void describe(struct finding *f, const struct incident *inc)
{
	say(f, "The client's RDMA device was removed, which closed the connection to %s, at %s",
	    peer_name(inc->peer), TIMESTAMP(inc->start));
	say_reconnects(f, inc);
	describe_outcome(f, inc);
}

static void next_step(struct finding *f, const struct incident *inc UNUSED)
{
	advise(f,
	       "Look in the client's kernel log for a driver reload, a firmware reset or a deleted link.");
}

const struct rule device_removal_rule = {
	.name = "device_removal",
	.describe = describe,
	.next_step = next_step,
};
