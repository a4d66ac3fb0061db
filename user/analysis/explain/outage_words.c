// SPDX-License-Identifier: GPL-2.0
/* Tells the story of an outage: the close, the attempts, the recovery, and who waited. */
#include <errno.h>

#include "analysis/explain/prose.h"
#include "analysis/explain/rules.h"
#include "decode/codes.h"

/* From enum ib_cm_rej_reason. */
#define REJECT_INVALID_SERVICE_ID 8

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

static bool was_refused(const struct close_reason *reason)
{
	return reason->status == -ECONNREFUSED || reason->cm_event == CM_REJECTED;
}

static bool has_no_listener(const struct close_reason *reason)
{
	return reason->cm_event == CM_REJECTED ? reason->cm_status == REJECT_INVALID_SERVICE_ID :
						 reason->status == -ECONNREFUSED;
}

/* The RDMA transport reports a failure to resolve the address as EPROTO. */
static bool failed_locally(const struct close_reason *reason)
{
	if (reason->cm_event != NONE)
		return reason->cm_event == CM_ADDR_ERROR || reason->cm_event == CM_ROUTE_ERROR;
	switch (reason->status) {
	case -EACCES:
	case -EADDRINUSE:
	case -EADDRNOTAVAIL:
	case -EAFNOSUPPORT:
	case -EINVAL:
	case -ENETDOWN:
	case -ENETUNREACH:
	case -ENOBUFS:
	case -ENODEV:
	case -ENOMEM:
	case -EPERM:
	case -EPROTO:
		return true;
	default:
		return false;
	}
}

static struct phrase detail_of(const struct close_reason *reason)
{
	struct connection conn = { .reason = *reason };
	struct phrase phrase;

	close_detail(&conn, phrase.text, sizeof(phrase.text));
	return phrase;
}

static void say_detail(struct finding *f, const struct close_reason *reason)
{
	if (*detail_of(reason).text)
		say(f, " (%s)", detail_of(reason).text);
}

static void say_completion_error(struct finding *f, const struct incident *inc)
{
	const struct close_reason *reason = &inc->outage.drop;
	const char *what = completion_meaning(reason->completion).what;

	say(f, "A failed completion");
	say_detail(f, reason);
	say(f, " broke the connection to %s at %s%s%s. Any flush errors after it are effects",
	    peer_name(inc->peer), TIMESTAMP(inc->start), what ? ": " : "", what ? what : "");
}

static void say_drop(struct finding *f, const struct incident *inc)
{
	const char *peer = peer_name(inc->peer);

	switch (inc->outage.drop.cause) {
	case XPRT_TRACE_CAUSE_COMPLETION_ERROR:
		say_completion_error(f, inc);
		return;
	case XPRT_TRACE_CAUSE_DEVICE_REMOVAL:
		say(f, "The client's RDMA device was removed, which closed the connection to %s,",
		    peer);
		break;
	case XPRT_TRACE_CAUSE_PEER:
		say(f, "The server%s%s closed the connection", inc->peer->name ? " " : "",
		    inc->peer->name ? peer : "");
		break;
	case XPRT_TRACE_CAUSE_TIMEOUT:
		say(f, "The connection to %s timed out", peer);
		break;
	case XPRT_TRACE_CAUSE_INJECTED:
		say(f, "An injected disconnect dropped the connection to %s", peer);
		break;
	default:
		say(f, "The connection to %s closed, for a reason that the trace does not show,",
		    peer);
	}
	say(f, " at %s", TIMESTAMP(inc->start));
}

static void say_failures(struct finding *f, const struct incident *inc, const char *attempt)
{
	const struct close_reason *reason = &inc->outage.refusal;
	s64 count = inc->tally[TALLY_FAILED_CONNECTS];

	say(f, "%s %s%s to %s ", NUMBER(count), attempt, PLURAL(count), peer_name(inc->peer));
	if (was_refused(reason))
		say(f, "%s refused", WAS(count));
	else
		say(f, "failed%s", failed_locally(reason) ? " on the client" : "");
	if (has_no_listener(reason))
		say(f, " (no listener)");
	else
		say_detail(f, reason);
	say(f, "%s.", failed_locally(reason) ? ", so nothing was sent" : "");
}

static void say_drop_and_failures(struct finding *f, const struct incident *inc)
{
	const struct outage *outage = &inc->outage;
	s64 failures = inc->tally[TALLY_FAILED_CONNECTS];
	s64 rounds = inc->tally[TALLY_ROUNDS];

	say_drop(f, inc);
	if (failures && rounds == 1 && outage->drop.cause == XPRT_TRACE_CAUSE_PEER &&
	    was_refused(&outage->refusal)) {
		say(f, " and refused %s reconnect%s%s.", NUMBER(failures), PLURAL(failures),
		    has_no_listener(&outage->refusal) ? " (no listener)" : "");
		return;
	}
	say(f, ".");
	if (rounds > 1 && inc->episodes == 1)
		say(f, "It happened %s in all.", TIMES(rounds));
	if (failures)
		say_failures(f, inc, "reconnect");
}

static void say_recovery(struct finding *f, const struct incident *inc)
{
	const struct outage *outage = &inc->outage;
	const char *verb = inc->tally[TALLY_DROPS] ? "reconnected" : "connected";
	s64 longest = inc->tally[TALLY_CONNECTING_NS];
	s64 backoff = inc->tally[TALLY_BACKOFF_NS];

	if (outage->recovered == NONE) {
		if (outage->pending)
			say(f, "An attempt to connect was still under way when the trace ended.");
		else
			say(f, "No later connection was seen.");
		return;
	}
	if (backoff > longest)
		say(f, "The client backed off %s and %s at %s.", DURATION(backoff), verb,
		    TIMESTAMP(outage->recovered));
	else
		say(f, "The client %s at %s, after an attempt that took %s.", verb,
		    TIMESTAMP(outage->recovered), DURATION(longest));
}

static void say_victims(struct finding *f, const struct incident *inc)
{
	const struct crowd *crowd = &inc->crowd;

	if (!crowd->count) {
		say(f, "No request was seen to wait.");
		return;
	}
	say(f, "%s %s delayed by %s%s", COUNTED(crowd), WAS(crowd->count),
	    crowd->worst.unfinished ? "at least " : UP_TO(crowd), DURATION(crowd->worst_ns));
	if (crowd->count == 1 && crowd->worst.attempts > 1)
		say(f, " and sent %s", TIMES(crowd->worst.attempts));
	else if (inc->tally[TALLY_RESENT])
		say(f, ", and %s %s sent again", NUMBER(inc->tally[TALLY_RESENT]),
		    WAS(inc->tally[TALLY_RESENT]));
	if (crowd->unfinished)
		say(f, "; %s had not finished", NUMBER(crowd->unfinished));
	say(f, "; %s failed.", crowd->failed ? NUMBER(crowd->failed) : "none");
}

static s64 transports_made(const struct incident *inc)
{
	return MAX(inc->tally[TALLY_NEW_TRANSPORTS], inc->tally[TALLY_FAILED_PINGS]);
}

static void say_storm(struct finding *f, const struct incident *inc)
{
	if (inc->variant == STORM_OF_TRANSPORTS) {
		say(f, "The client made %s new transports to %s in %s, and gave each one up %s.",
		    COUNT(transports_made(inc)), peer_name(inc->peer),
		    DURATION(inc->end - inc->start),
		    inc->tally[TALLY_FAILED_CONNECTS] ? "when it failed to connect" :
							"within a second");
		return;
	}
	say(f, "The connection to %s was lost %s in %s.", peer_name(inc->peer),
	    TIMES(inc->tally[TALLY_ROUNDS]), DURATION(inc->end - inc->start));
	if (inc->cause)
		return;
	say_drop(f, inc);
	say(f, ", the first time.");
	if (inc->tally[TALLY_FAILED_CONNECTS])
		say_failures(f, inc, "reconnect");
}

static void advise_on_failures(struct finding *f, const struct incident *inc)
{
	const struct close_reason *reason = &inc->outage.refusal;

	if (!inc->tally[TALLY_FAILED_CONNECTS])
		advise(f, "Check for packets lost on the way to the server, and for a firewall.");
	else if (failed_locally(reason))
		advise(f,
		       "Check the client's own side: its route and source address, and on RDMA its device (rdma link).");
	else if (was_refused(reason))
		advise(f,
		       "Check that nfsd is running and listens on that port (/proc/fs/nfsd/portlist).");
	else
		advise(f, "Check that the server is up and can be reached.");
}

static void advise_on_drop(struct finding *f, const struct incident *inc)
{
	switch (inc->outage.drop.cause) {
	case XPRT_TRACE_CAUSE_COMPLETION_ERROR:
		advise(f, "%s", completion_meaning(inc->outage.drop.completion).advice);
		break;
	case XPRT_TRACE_CAUSE_DEVICE_REMOVAL:
		advise(f,
		       "Look in the client's kernel log for a driver reload, a firmware reset or a deleted link.");
		break;
	case XPRT_TRACE_CAUSE_PEER:
		advise(f, "Look in the server's log for %s.",
		       inc->tally[TALLY_FAILED_CONNECTS] ? "a restart of nfsd or a failover" :
							   "why it closed the connection");
		break;
	case XPRT_TRACE_CAUSE_TIMEOUT:
		advise(f, "Check whether the server or the path was down, and the mount's timeo.");
		break;
	case XPRT_TRACE_CAUSE_INJECTED:
		advise(f, "Stop injecting disconnects, unless this is a test.");
		break;
	default:
		advise_flight_recorder(
			f,
			"The module's events give the cause. Load it, and wait for the next close",
			"op,conn");
	}
}

static void cite_outage(struct finding *f, const struct incident *inc)
{
	const struct outage *outage = &inc->outage;
	struct connection first = { .reason = outage->drop };
	bool dropped = inc->tally[TALLY_DROPS];
	bool failed = inc->tally[TALLY_FAILED_CONNECTS];

	cite_text(f, "close_cause", dropped ? close_cause_name(&first) : NULL);
	cite_text(f, "close_detail", dropped ? detail_of(&outage->drop).text : NULL);
	if (inc->kind == FINDING_COMPLETION_ERROR) {
		cite_text(f, "completion", completion_name(outage->drop.completion));
		cite_number(f, "vendor_err", outage->drop.vendor_err);
	}
	cite_number(f, "closes", inc->tally[TALLY_DROPS]);
	cite_number(f, "failed_connects", inc->tally[TALLY_FAILED_CONNECTS]);
	cite_text(f, "connect_error", failed ? detail_of(&outage->refusal).text : NULL);
	if (failed)
		cite_text(f, "failed_at",
			  failed_locally(&outage->refusal) ? "client" :
			  was_refused(&outage->refusal)	   ? "server" :
							     NULL);
	if (inc->kind == FINDING_RECONNECT_STORM && inc->variant == STORM_OF_TRANSPORTS)
		cite_number(f, "transports", transports_made(inc));
	cite_duration(f, "backoff_ns", failed ? inc->tally[TALLY_BACKOFF_NS] : NONE);
	cite_time(f, "reconnected_ns", inc->episodes == 1 ? outage->recovered : NONE);
	cite_number(f, "resent", inc->tally[TALLY_RESENT]);
	cite_number(f, "failed", (s64)inc->crowd.failed);
}

static void describe_unexplained(struct finding *f, const struct incident *inc)
{
	say(f, "%s waited %s%s for a connection to %s. The trace does not show why there was none.",
	    CROWD(&inc->crowd), UP_TO(&inc->crowd), DURATION(inc->crowd.worst_ns),
	    peer_name(inc->peer));
	advise_flight_recorder(f, "Wait for the next close, with the connection's own events",
			       stock_groups(inc->peer));
}

void describe_outage(struct finding *f, const struct incident *inc)
{
	bool dropped = inc->tally[TALLY_DROPS];

	if (inc->kind == FINDING_RECONNECT && !dropped) {
		describe_unexplained(f, inc);
		return;
	}
	if (inc->kind == FINDING_RECONNECT_STORM)
		say_storm(f, inc);
	else if (dropped)
		say_drop_and_failures(f, inc);
	else if (inc->tally[TALLY_FAILED_CONNECTS])
		say_failures(f, inc, "connect");
	else
		say(f, "A connect to %s got no answer for %s.", peer_name(inc->peer),
		    DURATION(inc->tally[TALLY_CONNECTING_NS]));

	if (inc->kind != FINDING_RECONNECT_STORM && inc->episodes == 1)
		say_recovery(f, inc);
	if (!inc->cause)
		say_victims(f, inc);

	if (inc->kind == FINDING_RECONNECT_STORM && inc->variant == STORM_OF_TRANSPORTS)
		advise(f,
		       "Find what keeps making clients: a mount that is retried, an automounter, or NFSv4 recovery.");
	else if (dropped)
		advise_on_drop(f, inc);
	else
		advise_on_failures(f, inc);
	cite_outage(f, inc);
}
