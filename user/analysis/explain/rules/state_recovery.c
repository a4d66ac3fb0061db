// SPDX-License-Identifier: GPL-2.0
/* Calls and requests that waited for a grace period, or for the client to recover its state. */
#include "analysis/explain/rules/common/call_wait.h"
#include "analysis/explain/rules/common/retries.h"
#include "analysis/explain/rules/common/wait_queue.h"

/* A quicker recovery is reported by its errors. */
#define SLOW_RECOVERY NS_PER_S

enum variant {
	CALL_WAITED,
	TASK_RESTARTED, /* reads and writes try again within one RPC task */
};

static void find_in_retries(const struct retries *retries, enum kind kind)
{
	const struct sample *call = &retries->call;

	if (retries->reason == RETRY_GRACE ||
	    (retries->reason == RETRY_STATE_LOST && call->end - call->start >= SLOW_RECOVERY))
		file_retries(retries, kind, CALL_WAITED);
}

/* A call whose requests show the wait is reported through those. */
static void find_in_call(const struct call_sample *call, enum kind kind)
{
	s64 ns = call_time(call, PHASE_RECOVERY);

	if (ns >= SLOW_RECOVERY && !call->has_named_wait && !call->was_told_to_retry)
		file_call_wait(call, kind, 0, ns);
}

static void find(const struct peer_batch *batch, enum kind kind)
{
	find_queue_waits(batch, kind);
	for (size_t i = 0; i < batch->by_start.count; i++) {
		const struct sample *s = batch->by_start.at[i];
		struct incident inc;

		if (!s->restart_status || retry_reason_of(s->restart_status) != RETRY_GRACE)
			continue;
		incident_init(&inc, batch->peer, kind, TASK_RESTARTED);
		incident_add(&inc, s, s->start, s->end - s->start);
		incident_file(&inc, 0);
	}
}

static void describe(struct finding *f, const struct incident *inc)
{
	const struct request_set *set = &inc->requests;
	const struct retries *retries = inc->detail;

	if (is_about_calls(inc)) {
		describe_call_wait(
			f, inc,
			"for the client to recover its NFSv4 state, or to return a delegation.");
	} else if (inc->variant >= FIRST_QUEUE_VARIANT) {
		describe_queue_wait(f, inc);
	} else if (inc->variant == TASK_RESTARTED) {
		say(f, "%s waited %s%s for the grace period of %s to end (NFS4ERR_GRACE).",
		    REQUESTS(set), set->worst.unfinished ? "at least " : UP_TO(set),
		    DURATION(set->worst_ns), peer_name(inc->peer));
		cite_text(f, "answer", STATUS(set->worst.restart_status));
	} else if (retries->reason == RETRY_GRACE) {
		describe_retries(f, inc, "for the server's grace period to end");
		say(f, "%s",
		    retries->lost_state ?
			    "The server had restarted, and had lost the client's state." :
			    "A grace period follows a restart or a failover of the server.");
	} else {
		describe_retries(
			f, inc,
			"for the client to recover NFSv4 state that the server no longer had");
	}
}

static void next_step(struct finding *f, const struct incident *inc)
{
	const struct retries *retries = inc->detail;

	if (inc->variant >= FIRST_QUEUE_VARIANT && !is_about_calls(inc))
		advise_queue_wait(f, inc);
	else if (is_about_calls(inc) || (retries && retries->reason == RETRY_STATE_LOST))
		advise(f,
		       "Read both kernel logs for a restart of the server, an expired lease or revoked state.");
	else
		advise(f,
		       "Look in the server's log for why nfsd restarted. To shorten such waits, lower grace-time and lease-time in its nfs.conf.");
}

/* Recovery begins when the connection is back. */
static s64 fit(const struct incident *cause, const struct incident *effect)
{
	return on_same_peer(cause, effect) && effect->end >= cause->start &&
			       effect->start - cause->end <= AFTERMATH ?
		       cause->start :
		       NONE;
}

const struct rule state_recovery_rule = {
	.name = "state_recovery",
	.find = find,
	.find_in_retries = find_in_retries,
	.find_in_call = find_in_call,
	.describe = describe,
	.next_step = next_step,
	.follows = { OUTAGES },
	.fit = fit,
};
