// SPDX-License-Identifier: GPL-2.0
/* A server's callbacks that did not reach their NFSv4 client. */
#include "analysis/explain/rules/common/failure.h"

static void describe(struct finding *f, const struct incident *inc)
{
	say(f, "The server could not reach %s with a callback: %s",
	    inc->peer->label ? inc->peer->label : "a client", REQUESTS(&inc->requests));
	describe_failure(f, inc);
	say(f,
	    "Without callbacks it cannot recall delegations, or report a lock or a finished copy.");
}

static void next_step(struct finding *f, const struct incident *inc)
{
	if (inc->requests.worst.after_idle_close)
		advise(f,
		       "Check that the client binds a new connection for callbacks after a close (BIND_CONN_TO_SESSION), or mount again.");
	else
		advise(f,
		       "Read the callback state in /proc/fs/nfsd/clients/*/info, and check that the client is up. For NFSv4.0, open its callback port in the firewall.");
}

const struct rule callback_fault_rule = {
	.name = "callback_fault",
	.needs_no_clock = true,
	.find = find_failures,
	.describe = describe,
	.next_step = next_step,
	.follows = { OUTAGES },
};
