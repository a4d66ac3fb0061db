// SPDX-License-Identifier: GPL-2.0
/* Requests that waited on one of the client's wait queues that has no kind of its own. */
#include "analysis/explain/rules/common/wait_queue.h"

/* A path that is always slow does not explain a wait that stands out against it. */
static s64 fit(const struct incident *cause, const struct incident *effect)
{
	return cause->permanent ? NONE : fit_in_time(cause, effect);
}

const struct rule client_queue_rule = {
	.name = "client_queue",
	.find = find_queue_waits,
	.describe = describe_queue_wait,
	.next_step = advise_queue_wait,
	.follows = { HOLD_UPS | KIND(DELEGATION_RECALL) },
	.fit = fit,
};
