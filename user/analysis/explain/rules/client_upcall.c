// SPDX-License-Identifier: GPL-2.0
/* Requests and calls that waited for a daemon on the client. */
#include "analysis/explain/rules/common/call_wait.h"
#include "analysis/explain/rules/common/wait_queue.h"

static void find_in_call(const struct call_sample *call, enum kind kind)
{
	if (call_time(call, PHASE_UPCALL) >= NOTICEABLE && !call->has_named_wait)
		file_call_wait(call, kind, 0, call_time(call, PHASE_UPCALL));
}

static void describe(struct finding *f, const struct incident *inc)
{
	if (is_about_calls(inc))
		describe_call_wait(f, inc, "for the client's id mapper or rpc.gssd.");
	else
		describe_queue_wait(f, inc);
}

static void next_step(struct finding *f, const struct incident *inc)
{
	if (is_about_calls(inc))
		advise(f,
		       "On the client, check that nfsidmap and rpc.gssd answer, and that their lookups in LDAP, DNS and Kerberos are quick.");
	else
		advise_queue_wait(f, inc);
}

const struct rule client_upcall_rule = {
	.name = "client_upcall",
	.find = find_queue_waits,
	.find_in_call = find_in_call,
	.describe = describe,
	.next_step = next_step,
};
