// SPDX-License-Identifier: GPL-2.0
/* Requests that waited for a slot of their NFSv4.1 session. */
#include "analysis/explain/rules/common/full_limit.h"

static void find(const struct peer_batch *batch, enum kind kind)
{
	find_waiters(batch, kind, PHASE_SESSION);
}

static void describe(struct finding *f, const struct incident *inc)
{
	describe_full_slots(f, inc, "session slot");
}

static void next_step(struct finding *f, const struct incident *inc)
{
	advise_full_limit(
		f, inc,
		"Raise nfs.max_session_slots on the client or the server's offer of slots, whichever is smaller, or use larger requests.");
}

const struct rule session_slots_rule = {
	.name = "session_slots",
	.find = find,
	.describe = describe,
	.next_step = next_step,
	.follows = { KIND(BACKLOG), KIND(CREDITS), LIMIT_CAUSES },
	.fit = fit_full_limit,
	.review = review_full_limit,
};
