// SPDX-License-Identifier: GPL-2.0
/* Tells the story of an outage: the close, the attempts, the recovery, and who waited. */
#include <errno.h>

#include "analysis/explain/rules/common/outage.h"

/* From enum ib_cm_rej_reason. */
#define REJECT_INVALID_SERVICE_ID 8

bool was_refused(const struct close_reason *reason)
{
	return (reason->status == -ECONNREFUSED && !reason->tls) || reason->cm_event == CM_REJECTED;
}

static bool has_no_listener(const struct close_reason *reason)
{
	if (reason->tls)
		return false;
	return reason->cm_event == CM_REJECTED ? reason->cm_status == REJECT_INVALID_SERVICE_ID :
						 reason->status == -ECONNREFUSED;
}

/* The RDMA transport reports a failure to resolve the address as EPROTO. */
bool failed_locally(const struct close_reason *reason)
{
	if (reason->tls)
		return false;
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

/* Times and counts of rounds mean nothing for several outages, or several clients, together. */
static bool is_single(const struct incident *inc)
{
	return inc->episodes == 1 && inc->nr_inputs <= 1;
}

static struct phrase detail_of(const struct close_reason *reason)
{
	struct connection conn = { .reason = *reason };
	struct phrase phrase;

	close_detail(&conn, phrase.text, sizeof(phrase.text));
	return phrase;
}

void say_detail(struct finding *f, const struct close_reason *reason)
{
	if (*detail_of(reason).text)
		say(f, " (%s)", detail_of(reason).text);
}

void say_close(struct finding *f, const struct incident *inc)
{
	const char *peer = peer_name(inc->peer);

	switch (outage_of(inc)->drop.cause) {
	case XPRT_TRACE_CAUSE_ADDRESS_CHANGE:
		say(f,
		    "An address change on the client, such as a bond failover, closed the connection to %s",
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

void say_failures(struct finding *f, const struct incident *inc, const char *attempt)
{
	const struct close_reason *reason = &outage_of(inc)->refusal;
	s64 count = inc->sums[SUM_FAILED_CONNECTS];

	say(f, "%s %s%s to %s ", NUMBER(count), attempt, PLURAL(count), peer_name(inc->peer));
	if (reason->tls)
		say(f, "failed in the TLS handshake");
	else if (was_refused(reason))
		say(f, "%s refused", WAS(count));
	else
		say(f, "failed%s", failed_locally(reason) ? " on the client" : "");
	if (has_no_listener(reason))
		say(f, " (no listener)");
	else
		say_detail(f, reason);
	say(f, "%s.", failed_locally(reason) ? ", so nothing was sent" : "");
}

void say_reconnects(struct finding *f, const struct incident *inc)
{
	const struct outage *outage = outage_of(inc);
	s64 failures = inc->sums[SUM_FAILED_CONNECTS];
	s64 rounds = inc->sums[SUM_ROUNDS];

	if (failures && rounds == 1 && outage->drop.cause == XPRT_TRACE_CAUSE_PEER &&
	    was_refused(&outage->refusal)) {
		say(f, " and refused %s reconnect%s%s.", NUMBER(failures), PLURAL(failures),
		    has_no_listener(&outage->refusal) ? " (no listener)" : "");
		return;
	}
	say(f, ".");
	if (rounds > 1 && is_single(inc))
		say(f, "It happened %s in all.", TIMES(rounds));
	if (failures)
		say_failures(f, inc, "reconnect");
}

static void say_recovery(struct finding *f, const struct incident *inc)
{
	const struct outage *outage = outage_of(inc);
	const char *verb = inc->sums[SUM_DROPS] ? "reconnected" : "connected";
	s64 longest = inc->peaks[PEAK_CONNECTING_NS];
	s64 backoff = inc->sums[SUM_BACKOFF_NS];

	if (outage->recovered == NONE) {
		if (outage->pending)
			say(f, "An attempt to connect was still under way when the trace ended.");
		else
			say(f, "%s",
			    inc->sums[SUM_DROPS] ? "No later connection was seen." :
						   "No connection was made.");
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
	const struct request_set *set = &inc->requests;

	if (!set->count) {
		say(f, "No request was seen to wait.");
		return;
	}
	say(f, "%s %s delayed by %s%s", COUNTED(set), WAS(set->count),
	    set->worst.unfinished ? "at least " : UP_TO(set), DURATION(set->worst_ns));
	if (set->count == 1 && set->worst.attempts > 1)
		say(f, " and sent %s", TIMES(set->worst.attempts));
	else if (inc->sums[SUM_RESENT])
		say(f, ", and %s %s sent again", NUMBER(inc->sums[SUM_RESENT]),
		    WAS(inc->sums[SUM_RESENT]));
	if (set->unfinished)
		say(f, "; %s had not finished", NUMBER(set->unfinished));
	say(f, "; %s failed.", set->failed ? NUMBER(set->failed) : "none");
}

void describe_outcome(struct finding *f, const struct incident *inc)
{
	const struct outage *outage = outage_of(inc);
	struct connection first = { .reason = outage->drop };
	bool dropped = inc->sums[SUM_DROPS];
	bool failed = inc->sums[SUM_FAILED_CONNECTS];

	if (inc->kind != KIND_RECONNECT_STORM && is_single(inc))
		say_recovery(f, inc);
	if (!inc->cause)
		say_victims(f, inc);

	cite_text(f, "close_cause", dropped ? close_cause_name(&first) : NULL);
	cite_text(f, "close_detail", dropped ? detail_of(&outage->drop).text : NULL);
	if (inc->kind == KIND_COMPLETION_ERROR) {
		cite_text(f, "completion", completion_name(outage->drop.completion));
		cite_number(f, "vendor_err", outage->drop.vendor_err);
	}
	cite_number(f, "closes", inc->sums[SUM_DROPS]);
	cite_number(f, "failed_connects", inc->sums[SUM_FAILED_CONNECTS]);
	cite_text(f, "connect_error", failed ? detail_of(&outage->refusal).text : NULL);
	if (failed)
		cite_text(f, "failed_at",
			  failed_locally(&outage->refusal) ? "client" :
			  was_refused(&outage->refusal)	   ? "server" :
							     NULL);
	if (inc->kind == KIND_RECONNECT_STORM && inc->variant == STORM_OF_TRANSPORTS)
		cite_number(f, "transports", transports_made(inc));
	cite_duration(f, "backoff_ns", failed ? inc->sums[SUM_BACKOFF_NS] : NONE);
	cite_time(f, "reconnected_ns", is_single(inc) ? outage->recovered : NONE);
	cite_number(f, "resent", inc->sums[SUM_RESENT]);
	cite_number(f, "failed", (s64)inc->requests.failed);
}
