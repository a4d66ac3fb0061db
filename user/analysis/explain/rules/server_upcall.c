// SPDX-License-Identifier: GPL-2.0
/* Requests for which nfsd waited on a daemon of the server. */
#include "analysis/explain/rules/common/server_wait.h"

static void find(const struct peer_batch *batch, enum kind kind)
{
	find_server_waits(batch, kind, SERVER_WAIT_UPCALL);
}

static void describe(struct finding *f, const struct incident *inc)
{
	describe_server_wait(f, inc,
			     "an answer from rpc.mountd, or from the id mapper or gssproxy");
	say(f, ".");
}

static void next_step(struct finding *f, const struct incident *inc UNUSED)
{
	advise(f,
	       "On the server, check that rpc.mountd runs, and that its lookups in DNS, LDAP and netgroups are quick.");
}

const struct rule server_upcall_rule = {
	.name = "server_upcall",
	.find = find,
	.describe = describe,
	.next_step = next_step,
};
