// SPDX-License-Identifier: GPL-2.0
/* A connection that broke because an RDMA work request failed. */
#include "analysis/explain/rules/common/outage.h"

/* From enum ib_wc_status. */
#define WC_LOCAL_LENGTH 1
#define WC_LOCAL_PROTECTION 4
#define WC_REMOTE_ACCESS 10
#define WC_RETRIES_EXCEEDED 12
#define WC_RNR_RETRIES_EXCEEDED 13

struct meaning {
	const char *what;
	const char *advice;
};

static struct meaning completion_meaning(s64 completion)
{
	switch (completion) {
	case WC_RETRIES_EXCEEDED:
		return (struct meaning){
			"the server's adapter stopped acknowledging packets",
			"Check the link, the switches and whether the server was up."
		};
	case WC_RNR_RETRIES_EXCEEDED:
		return (struct meaning){ "the server had no Receive posted",
					 "Check the server's load and its kernel log." };
	case WC_LOCAL_LENGTH:
		return (struct meaning){
			"a message did not fit its buffer",
			"Compare the inline thresholds of the client and the server."
		};
	case WC_LOCAL_PROTECTION:
	case WC_REMOTE_ACCESS:
		return (struct meaning){
			"memory was not registered for that access",
			"Look in both kernel logs for IOMMU faults and the adapter's own report."
		};
	default:
		return (struct meaning){
			NULL,
			"Look up the status and vendor code for this adapter, and read both kernel logs."
		};
	}
}

static void describe(struct finding *f, const struct incident *inc)
{
	const struct close_reason *reason = &outage_of(inc)->drop;
	const char *what = completion_meaning(reason->completion).what;

	say(f, "A failed completion");
	say_detail(f, reason);
	say(f, " broke the connection to %s at %s%s%s. Any flush errors after it are effects",
	    peer_name(inc->peer), TIMESTAMP(inc->start), what ? ": " : "", what ? what : "");
	say_reconnects(f, inc);
	describe_outcome(f, inc);
}

static void next_step(struct finding *f, const struct incident *inc)
{
	advise(f, "%s", completion_meaning(outage_of(inc)->drop.completion).advice);
}

const struct rule completion_error_rule = {
	.name = "completion_error",
	.describe = describe,
	.next_step = next_step,
};
