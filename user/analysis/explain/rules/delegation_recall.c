// SPDX-License-Identifier: GPL-2.0
/* Calls that waited while the server took back a delegation or a lease. */
#include "analysis/explain/rules/common/retries.h"

static void find_in_retries(const struct retries *retries, enum kind kind)
{
	if (retries->reason == RETRY_DELAY && call_breaks_lease(retries))
		file_retries(retries, kind, 0);
}

static void describe(struct finding *f, const struct incident *inc)
{
	describe_retries(f, inc, "because the server told the client to try again later");
	say(f,
	    "A server does that while it recalls another client's delegation, or breaks the lease of a process of its own, such as Samba.");
}

static void next_step(struct finding *f, const struct incident *inc UNUSED)
{
	advise(f,
	       "On the server, look for DELEG and LEASE lines in /proc/locks to find who else uses the file.");
}

const struct rule delegation_recall_rule = {
	.name = "delegation_recall",
	.find_in_retries = find_in_retries,
	.names_callers = true,
	.describe = describe,
	.next_step = next_step,
};
