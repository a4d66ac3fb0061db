// SPDX-License-Identifier: GPL-2.0
/* Requests that waited for a daemon on the client. */
#include "analysis/explain/rules/common/wait_queue.h"

const struct rule client_upcall_rule = {
	.name = "client_upcall",
	.find = find_queue_waits,
	.describe = describe_queue_wait,
	.next_step = advise_queue_wait,
};
