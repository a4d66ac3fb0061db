// SPDX-License-Identifier: GPL-2.0
/* Calls that waited for a file lock which another process held. */
#include "analysis/explain/rules/common/retries.h"

static void find_in_retries(const struct retries *retries, enum kind kind)
{
	if (retries->reason == RETRY_LOCKED)
		file_retries(retries, kind, 0);
}

static void describe(struct finding *f, const struct incident *inc)
{
	describe_retries(f, inc, "for a file lock that another process held");
}

static void next_step(struct finding *f, const struct incident *inc UNUSED)
{
	advise(f,
	       "While it waits, run lslocks on the server to find who holds the lock; for NFSv4, /proc/fs/nfsd/clients/*/states names the client.");
}

const struct rule file_lock_rule = {
	.name = "file_lock",
	.find_in_retries = find_in_retries,
	.describe = describe,
	.next_step = next_step,
};
