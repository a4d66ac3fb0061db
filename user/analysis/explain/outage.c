// SPDX-License-Identifier: GPL-2.0
/* Follows a peer's connections from a fault to the recovery, and finds who waited meanwhile. */
#include <string.h>

#include "analysis/explain/baseline.h"
#include "analysis/explain/rules.h"
#include "util/alloc.h"

/* A like fault this soon after a recovery belongs to the same incident. */
#define RELAPSE (10 * NS_PER_S)
#define STORM_ROUNDS 3

/* A connect that takes this long is a fault; a close that nobody misses for this long is none. */
#define SLOW_CONNECT NS_PER_S
#define UNMISSED NS_PER_S

/* Transports that are each made, used for a moment and destroyed, one after another. */
#define SHORT_LIFE NS_PER_S
#define CHURN_ROUNDS 10
#define CHURN_FAILURES 5

static enum finding_kind kind_of_drop(const struct close_reason *reason)
{
	if (reason->cause == XPRT_TRACE_CAUSE_DEVICE_REMOVAL)
		return FINDING_DEVICE_REMOVAL;
	if (reason->cause == XPRT_TRACE_CAUSE_COMPLETION_ERROR)
		return FINDING_COMPLETION_ERROR;
	return FINDING_RECONNECT;
}

static void outage_init(struct incident *inc, struct peer *peer, enum finding_kind kind,
			s64 variant)
{
	incident_init(inc, peer, kind, variant);
	inc->always_reported = true;
	inc->outage.first_failure = inc->outage.last_failure = NONE;
	inc->outage.first_attempt = inc->outage.recovered = NONE;
}

/* Servers close idle connections. Had a request been waiting, it would have asked for another. */
static bool was_idle_close(const struct incident *inc)
{
	const struct outage *outage = &inc->outage;

	return inc->kind == FINDING_RECONNECT && inc->tally[TALLY_ROUNDS] == 1 &&
	       (outage->drop.cause == XPRT_TRACE_CAUSE_PEER ||
		outage->drop.cause == XPRT_TRACE_CAUSE_UNKNOWN) &&
	       !inc->tally[TALLY_FAILED_CONNECTS] &&
	       inc->tally[TALLY_CONNECTING_NS] < SLOW_CONNECT &&
	       (outage->first_attempt == NONE || outage->first_attempt - inc->start >= UNMISSED);
}

static void close_outage(struct ledger *ledger, struct peer *peer)
{
	struct incident *inc = peer->outage;

	if (inc && inc->kind == FINDING_RECONNECT && inc->tally[TALLY_ROUNDS] >= STORM_ROUNDS) {
		inc->kind = FINDING_RECONNECT_STORM;
		inc->variant = STORM_OF_DROPS;
	}
	if (inc && !was_idle_close(inc))
		incident_file(ledger, inc, NONE);
	free(inc);
	peer->outage = NULL;
}

static struct incident *open_outage(struct ledger *ledger, struct peer *peer,
				    enum finding_kind kind)
{
	close_outage(ledger, peer);
	peer->outage = xcalloc(1, sizeof(*peer->outage));
	outage_init(peer->outage, peer, kind, 0);
	return peer->outage;
}

static bool goes_on(const struct incident *inc, s64 ts)
{
	return inc && (inc->outage.recovered == NONE || ts - inc->outage.recovered < RELAPSE);
}

static void on_drop(struct ledger *ledger, struct peer *peer, const struct connection *conn)
{
	const struct path *path = &conn->op.path;
	s64 ts = path_phase(path) == PHASE_CLOSING ? path->marks[path->count - 1].start : path->end;
	enum finding_kind kind = kind_of_drop(&conn->reason);
	struct incident *inc = peer->outage;

	if (!goes_on(inc, ts) || inc->kind != kind ||
	    (was_idle_close(inc) && ts - inc->start >= UNMISSED))
		inc = open_outage(ledger, peer, kind);
	if (!inc->tally[TALLY_DROPS])
		inc->outage.drop = conn->reason;
	if (!inc->tally[TALLY_DROPS] || (inc->outage.recovered != NONE && !inc->outage.down) ||
	    (inc->outage.recovered != NONE && path_begin(path) > inc->start))
		incident_tally(inc, TALLY_ROUNDS, 1);
	incident_tally(inc, TALLY_DROPS, 1);
	incident_cover(inc, ts, path->end);

	inc->outage.recovered = NONE;
	inc->outage.down++;
}

static void count_attempt(struct incident *inc, const struct connection *conn)
{
	struct outage *outage = &inc->outage;
	s64 start = path_begin(&conn->op.path);

	if (outage->last_failure != NONE)
		incident_tally(inc, TALLY_BACKOFF_NS, MAX(start - outage->last_failure, 0));
	outage->last_failure = NONE;
	outage->first_attempt = least(outage->first_attempt, start);
	incident_tally(inc, TALLY_CONNECTING_NS, path_length(&conn->op.path));
	incident_cover(inc, MIN(start, inc->end ? inc->end : start), conn->op.path.end);
}

/* The outage that an attempt which failed, or is slow, belongs to. */
static struct incident *outage_for(struct ledger *ledger, struct peer *peer,
				   const struct connection *conn)
{
	struct incident *inc = peer->outage;

	if (inc && (inc->outage.recovered == NONE ||
		    (inc->outage.down && goes_on(inc, path_begin(&conn->op.path)))))
		return inc;
	return open_outage(ledger, peer, FINDING_CONNECT_FAILED);
}

static void on_failure(struct ledger *ledger, struct peer *peer, const struct connection *conn)
{
	struct incident *inc = outage_for(ledger, peer, conn);

	count_attempt(inc, conn);
	incident_tally(inc, TALLY_FAILED_CONNECTS, 1);
	incident_tally(inc, TALLY_NEW_TRANSPORTS, conn->op.xprt != NONE && conn->previous == NONE);
	inc->outage.refusal = conn->reason;
	inc->outage.first_failure = least(inc->outage.first_failure, path_begin(&conn->op.path));
	inc->outage.last_failure = conn->op.path.end;
	inc->outage.recovered = NONE;
}

void outage_connected(struct ledger *ledger, struct peer *peer, const struct connection *conn)
{
	struct incident *inc = peer->outage;

	if (path_length(&conn->op.path) >= SLOW_CONNECT && !(conn->op.missing & MISSING_EVENTS))
		inc = outage_for(ledger, peer, conn);
	if (!goes_on(inc, conn->op.path.end) ||
	    (inc->outage.recovered != NONE && !inc->outage.down))
		return;
	count_attempt(inc, conn);
	inc->outage.recovered = conn->op.path.end;
	inc->outage.down = MAX(inc->outage.down - 1, 0);
}

static void close_churn(struct ledger *ledger, struct peer *peer)
{
	if (peer->churn && peer->churn->tally[TALLY_ROUNDS] >= CHURN_ROUNDS)
		incident_file(ledger, peer->churn, NONE);
	free(peer->churn);
	peer->churn = NULL;
}

/* The transports of one nconnect mount live side by side, and are one round. */
static void on_short_life(struct ledger *ledger, struct peer *peer, const struct path *path)
{
	if (peer->churn && path_begin(path) - peer->churn->end >= RELAPSE)
		close_churn(ledger, peer);
	if (!peer->churn) {
		peer->churn = xcalloc(1, sizeof(*peer->churn));
		outage_init(peer->churn, peer, FINDING_RECONNECT_STORM, STORM_OF_TRANSPORTS);
	}
	incident_tally(peer->churn, TALLY_ROUNDS, path_begin(path) >= peer->churn->end);
	incident_tally(peer->churn, TALLY_NEW_TRANSPORTS, 1);
	incident_cover(peer->churn, path_begin(path), path->end);
}

void outage_connection(struct ledger *ledger, struct peer *peer, const struct connection *conn)
{
	const struct operation *op = &conn->op;
	bool is_open = op->missing & MISSING_END;
	bool in_doubt = op->missing & MISSING_EVENTS;

	if (is_open && !conn->established && !in_doubt &&
	    (path_length(&op->path) >= SLOW_CONNECT ||
	     (peer->outage && peer->outage->outage.recovered == NONE))) {
		count_attempt(outage_for(ledger, peer, conn), conn);
		peer->outage->outage.pending = true;
	} else if (connection_failed(conn) && !conn->established) {
		on_failure(ledger, peer, conn);
	} else if (connection_failed(conn)) {
		if (!in_doubt || conn->reason.cause != XPRT_TRACE_CAUSE_UNKNOWN)
			on_drop(ledger, peer, conn);
	} else if (!op->missing && conn->reason.cause == XPRT_TRACE_CAUSE_UNMOUNT &&
		   path_length(&op->path) < SHORT_LIFE) {
		on_short_life(ledger, peer, &op->path);
	}
}

/* One that has not ended reaches to the end of the trace. */
static bool touches(const struct incident *inc, const struct sample *s)
{
	if (!inc || !incident_is_outage(inc) || s->end < inc->start)
		return false;
	return s->start <= inc->end ||
	       (inc == inc->peer->outage && inc->outage.recovered == NONE && !sample_replied(s));
}

static struct incident *outage_during(struct peer *peer, const struct sample *s)
{
	struct incident *found = NULL;

	if (touches(peer->outage, s))
		return peer->outage;
	for (struct incident *inc = peer->incidents; inc; inc = inc->next)
		if (touches(inc, s) && (!found || found->episodes > 1))
			found = inc;
	return !found && touches(peer->churn, s) ? peer->churn : found;
}

static void charge(struct incident *inc, struct sample *s)
{
	bool failed = s->status != NONE && s->status < 0;
	s64 ns = s->phases[PHASE_CONNECT];

	/* Without a transport's state, the wait for it is only some wait before the send. */
	if (inc != inc->peer->churn)
		ns += s->phases[PHASE_RETRY] + (ns ? 0 : s->phases[PHASE_QUEUE]);
	if (!s->phases[PHASE_CONNECT] && !s->lost_connection && s->attempts < 2 && ns <= s->trip)
		return;
	s->in_outage = true;
	crowd_add(&inc->crowd, s, ns);
	incident_tally(inc, TALLY_RESENT, s->attempts > 1);

	/* Each new client of the RPC layer starts with a ping. */
	incident_tally(inc, TALLY_FAILED_PINGS, failed && s->proc && !strcmp(s->proc, "NULL"));
	if (s->unfinished)
		incident_cover(inc, inc->end, s->end);
}

/* For a trace that has the wait, but not the connection's own events. */
static void file_unexplained(struct ledger *ledger, struct peer *peer, struct sample *s)
{
	struct incident inc;

	outage_init(&inc, peer, FINDING_RECONNECT, 0);
	incident_add(&inc, s, s->start, s->phases[PHASE_CONNECT]);
	incident_file(ledger, &inc, NONE);
	s->in_outage = true;
}

void find_outage_victims(struct ledger *ledger, struct peer *peer, struct samples samples)
{
	for (size_t i = 0; i < samples.count; i++) {
		struct sample *s = samples.at[i];
		struct incident *inc;

		if (!s->phases[PHASE_CONNECT] && !s->phases[PHASE_RETRY] &&
		    s->phases[PHASE_QUEUE] <= s->trip)
			continue;
		inc = outage_during(peer, s);
		if (inc)
			charge(inc, s);
		else if (s->phases[PHASE_CONNECT] >= SLOW_CONNECT && !s->unfinished)
			file_unexplained(ledger, peer, s);
	}
}

/* What follows a drop is a finding of its own if it goes on and on. */
static void split_off(struct ledger *ledger, struct incident *inc, enum finding_kind kind)
{
	struct incident *effect = xcalloc(1, sizeof(*effect));

	*effect = *inc;
	effect->kind = kind;
	effect->variant = STORM_OF_DROPS;
	effect->cause = inc;
	if (kind == FINDING_CONNECT_FAILED) {
		effect->start = inc->outage.first_failure;
		effect->tally[TALLY_DROPS] = effect->tally[TALLY_ROUNDS] = 0;
	}
	inc->next = effect;
	inc->has_effects = true;
	ledger->nr_incidents++;
}

static bool makes_new_transports(const struct incident *inc)
{
	return MAX(inc->tally[TALLY_NEW_TRANSPORTS], inc->tally[TALLY_FAILED_PINGS]) >=
	       CHURN_FAILURES;
}

void outages_finish(struct ledger *ledger, struct peer *peer)
{
	close_outage(ledger, peer);
	close_churn(ledger, peer);
	for (struct incident *inc = peer->incidents; inc; inc = inc->next) {
		if (!incident_is_outage(inc) || inc->kind == FINDING_RECONNECT_STORM)
			continue;
		if (inc->kind == FINDING_CONNECT_FAILED && makes_new_transports(inc)) {
			split_off(ledger, inc, FINDING_RECONNECT_STORM);
			inc->next->variant = STORM_OF_TRANSPORTS;
		} else if (inc->episodes > 1 || !inc->tally[TALLY_DROPS]) {
			continue;
		} else if (inc->tally[TALLY_ROUNDS] >= STORM_ROUNDS) {
			split_off(ledger, inc, FINDING_RECONNECT_STORM);
		} else if (inc->outage.recovered == NONE && inc->tally[TALLY_FAILED_CONNECTS]) {
			split_off(ledger, inc, FINDING_CONNECT_FAILED);
		}
	}
}
