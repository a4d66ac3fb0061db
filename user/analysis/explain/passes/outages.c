// SPDX-License-Identifier: GPL-2.0
/* Follows a peer's connections from a fault to the recovery, and finds who waited meanwhile. */

#include "analysis/explain/rules/common/outage.h"
#include "util/alloc.h"

/* A fault of the same kind this soon after a recovery belongs to the same incident. */
#define RELAPSE (10 * NS_PER_S)
#define STORM_ROUNDS 3

/* A connect that takes this long is a fault. A close with no connect for this long is none. */
#define SLOW_CONNECT NS_PER_S
#define IDLE_AFTER_CLOSE NS_PER_S

/* Transports that are each made, used for a moment and destroyed, one after another. */
#define SHORT_LIFE NS_PER_S
#define CHURN_ROUNDS 10
#define CHURN_FAILURES 5

static enum kind kind_of_drop(const struct close_reason *reason)
{
	if (reason->cause == XPRT_TRACE_CAUSE_DEVICE_REMOVAL)
		return KIND_DEVICE_REMOVAL;
	if (reason->cause == XPRT_TRACE_CAUSE_COMPLETION_ERROR)
		return KIND_COMPLETION_ERROR;
	return KIND_RECONNECT;
}

static void outage_init(struct incident *inc, struct peer *peer, enum kind kind, s64 variant)
{
	incident_init(inc, peer, kind, variant);
	inc->always_reported = true;
	inc->detail = xcalloc(1, sizeof(struct outage));
	outage_of(inc)->first_failure = outage_of(inc)->last_failure = NONE;
	outage_of(inc)->first_attempt = outage_of(inc)->recovered = NONE;
}

/* Servers close idle connections. Had a request been waiting, it would have asked for another. */
static bool was_idle_close(const struct incident *inc)
{
	const struct outage *outage = outage_of(inc);

	return inc->kind == KIND_RECONNECT && inc->sums[SUM_ROUNDS] == 1 &&
	       inc->requests.worst_ns < SLOW_CONNECT &&
	       (outage->drop.cause == XPRT_TRACE_CAUSE_PEER ||
		outage->drop.cause == XPRT_TRACE_CAUSE_UNKNOWN) &&
	       !inc->sums[SUM_FAILED_CONNECTS] && inc->peaks[PEAK_CONNECTING_NS] < SLOW_CONNECT &&
	       (outage->first_attempt == NONE ||
		outage->first_attempt - inc->start >= IDLE_AFTER_CLOSE);
}

/* Replies came later and no request still waits, so the trace only lacks the attempt's end. */
static bool ended_unseen(const struct incident *inc)
{
	const struct outage *outage = outage_of(inc);

	return outage->pending && !inc->requests.unfinished &&
	       inc->peer->last_reply > outage->first_attempt && !inc->sums[SUM_FAILED_CONNECTS];
}

static void close_outage(struct peer *peer)
{
	struct incident *inc = peer->outage;

	if (inc && inc->kind == KIND_RECONNECT && inc->sums[SUM_ROUNDS] >= STORM_ROUNDS) {
		inc->kind = KIND_RECONNECT_STORM;
		inc->variant = STORM_OF_DROPS;
	}
	if (inc && ended_unseen(inc)) {
		outage_of(inc)->pending = false;
		inc->hidden = !inc->sums[SUM_DROPS] && inc->requests.worst_ns < SLOW_CONNECT;
	}
	if (inc && !inc->hidden && !was_idle_close(inc))
		incident_file(inc, NONE);
	incident_free(inc);
	peer->outage = NULL;
}

static struct incident *open_outage(struct peer *peer, enum kind kind)
{
	close_outage(peer);
	peer->outage = xcalloc(1, sizeof(*peer->outage));
	outage_init(peer->outage, peer, kind, 0);
	return peer->outage;
}

static bool goes_on(const struct incident *inc, s64 ts)
{
	return inc &&
	       (outage_of(inc)->recovered == NONE || ts - outage_of(inc)->recovered < RELAPSE);
}

static void on_drop(struct peer *peer, const struct connection *conn)
{
	const struct path *path = &conn->op.path;
	s64 ts = path_phase(path) == PHASE_CLOSING ? path->marks[path->count - 1].start : path->end;
	enum kind kind = kind_of_drop(&conn->reason);
	struct incident *inc = peer->outage;

	if (!goes_on(inc, ts) || inc->kind != kind ||
	    (was_idle_close(inc) && ts - inc->start >= IDLE_AFTER_CLOSE))
		inc = open_outage(peer, kind);
	if (!inc->sums[SUM_DROPS]) {
		outage_of(inc)->drop = conn->reason;
		inc->variant = conn->reason.cause << 8 | (u8)conn->reason.completion;
	}
	if (!inc->sums[SUM_DROPS] || (outage_of(inc)->recovered != NONE && !outage_of(inc)->down) ||
	    (outage_of(inc)->recovered != NONE && path_begin(path) > inc->start))
		incident_sum(inc, SUM_ROUNDS, 1);
	incident_sum(inc, SUM_DROPS, 1);
	incident_cover(inc, ts, path->end);

	outage_of(inc)->recovered = NONE;
	outage_of(inc)->down++;
}

static void count_attempt(struct incident *inc, const struct connection *conn)
{
	struct outage *outage = outage_of(inc);
	s64 start = path_begin(&conn->op.path);

	if (outage->last_failure != NONE)
		incident_sum(inc, SUM_BACKOFF_NS, MAX(start - outage->last_failure, 0));
	outage->last_failure = NONE;
	outage->first_attempt = least(outage->first_attempt, start);
	incident_peak(inc, PEAK_CONNECTING_NS, path_length(&conn->op.path));
	incident_cover(inc, MIN(start, inc->end ? inc->end : start), conn->op.path.end);
}

/* The outage that an attempt which failed, or is slow, belongs to. */
static struct incident *outage_for(struct peer *peer, const struct connection *conn)
{
	struct incident *inc = peer->outage;

	if (inc && (outage_of(inc)->recovered == NONE ||
		    (outage_of(inc)->down && goes_on(inc, path_begin(&conn->op.path)))))
		return inc;
	return open_outage(peer, KIND_CONNECT_FAILED);
}

static void on_failure(struct peer *peer, const struct connection *conn)
{
	struct incident *inc = outage_for(peer, conn);

	count_attempt(inc, conn);
	incident_sum(inc, SUM_FAILED_CONNECTS, 1);
	incident_sum(inc, SUM_NEW_TRANSPORTS, conn->op.xprt != NONE && conn->previous == NONE);
	outage_of(inc)->refusal = conn->reason;
	if (!inc->sums[SUM_DROPS])
		inc->variant = failed_locally(&conn->reason) << 1 | was_refused(&conn->reason);
	outage_of(inc)->first_failure = least(outage_of(inc)->first_failure,
					      path_begin(&conn->op.path));
	outage_of(inc)->last_failure = conn->op.path.end;
	outage_of(inc)->recovered = NONE;
}

static void on_connected(struct peer *peer, const struct connection *conn)
{
	struct incident *inc = peer->outage;

	if (path_length(&conn->op.path) >= SLOW_CONNECT && !(conn->op.missing & MISSING_EVENTS))
		inc = outage_for(peer, conn);
	if (!goes_on(inc, conn->op.path.end) ||
	    (outage_of(inc)->recovered != NONE && !outage_of(inc)->down))
		return;
	count_attempt(inc, conn);
	outage_of(inc)->recovered = conn->op.path.end;
	outage_of(inc)->down = MAX(outage_of(inc)->down - 1, 0);
}

static void close_churn(struct peer *peer)
{
	if (peer->churn && peer->churn->sums[SUM_ROUNDS] >= CHURN_ROUNDS)
		incident_file(peer->churn, NONE);
	incident_free(peer->churn);
	peer->churn = NULL;
}

/* The transports of one nconnect mount live side by side, and are one round. */
static void on_short_life(struct peer *peer, const struct path *path)
{
	if (peer->churn && path_begin(path) - peer->churn->end >= RELAPSE)
		close_churn(peer);
	if (!peer->churn) {
		peer->churn = xcalloc(1, sizeof(*peer->churn));
		outage_init(peer->churn, peer, KIND_RECONNECT_STORM, STORM_OF_TRANSPORTS);
	}
	incident_sum(peer->churn, SUM_ROUNDS, path_begin(path) >= peer->churn->end);
	incident_sum(peer->churn, SUM_NEW_TRANSPORTS, 1);
	incident_cover(peer->churn, path_begin(path), path->end);
}

void outages_follow(struct peer *peer, const struct connection *conn, bool is_early)
{
	const struct operation *op = &conn->op;
	bool is_open = op->missing & MISSING_END;
	bool in_doubt = op->missing & MISSING_EVENTS;

	peer->closed_when_idle = !is_early && !is_open &&
				 conn->reason.cause == XPRT_TRACE_CAUSE_IDLE;
	if (is_early) {
		on_connected(peer, conn);
	} else if (is_open && !conn->established && !in_doubt &&
		   (path_length(&op->path) >= SLOW_CONNECT ||
		    (peer->outage && outage_of(peer->outage)->recovered == NONE))) {
		count_attempt(outage_for(peer, conn), conn);
		outage_of(peer->outage)->pending = true;
	} else if (connection_failed(conn) && !conn->established) {
		on_failure(peer, conn);
	} else if (connection_failed(conn)) {
		if (!in_doubt || conn->reason.cause != XPRT_TRACE_CAUSE_UNKNOWN)
			on_drop(peer, conn);
	} else if (!op->missing && conn->reason.cause == XPRT_TRACE_CAUSE_UNMOUNT &&
		   path_length(&op->path) < SHORT_LIFE) {
		on_short_life(peer, &op->path);
	}
}

/* One that has not ended reaches to the end of the trace. */
static bool touches(const struct incident *inc, const struct sample *s)
{
	if (!inc || !incident_is(inc, OUTAGES) || s->end < inc->start)
		return false;
	return s->start <= inc->end || (inc == inc->peer->outage &&
					outage_of(inc)->recovered == NONE && !sample_replied(s));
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
	s64 ns = s->phases[PHASE_CONNECT];

	/* Without a transport's state, the wait for it is only some wait before the send. */
	if (inc != inc->peer->churn)
		ns += s->phases[PHASE_RETRY] + (ns ? 0 : s->phases[PHASE_QUEUE]);
	if (!s->phases[PHASE_CONNECT] && !s->lost_connection && s->attempts < 2 && ns <= s->trip)
		return;
	s->in_outage = true;
	request_set_add(&inc->requests, s, ns);
	incident_sum(inc, SUM_RESENT, s->attempts > 1);

	/* Each new client of the RPC layer starts with a ping. */
	incident_sum(inc, SUM_FAILED_PINGS, s->status && sample_is(s, "NULL"));
	if (s->unfinished)
		incident_cover(inc, inc->end, s->end);
}

/* For a trace that has the wait, but not the connection's own events. */
static void file_unexplained(struct peer *peer, struct sample *s)
{
	struct incident inc;

	outage_init(&inc, peer, KIND_RECONNECT, NONE);
	incident_add(&inc, s, s->start, s->phases[PHASE_CONNECT]);
	incident_file(&inc, NONE);
	s->in_outage = true;
}

void mark_outage_victims(const struct peer_batch *batch)
{
	struct peer *peer = batch->peer;

	for (size_t i = 0; !peer->is_server && i < batch->by_start.count; i++) {
		struct sample *s = batch->by_start.at[i];
		struct incident *inc;

		if (!s->phases[PHASE_CONNECT] && !s->phases[PHASE_RETRY] &&
		    s->phases[PHASE_QUEUE] <= s->trip)
			continue;
		inc = outage_during(peer, s);
		if (inc)
			charge(inc, s);
		else if (s->phases[PHASE_CONNECT] >= SLOW_CONNECT && !s->unfinished)
			file_unexplained(peer, s);
	}
}

/* Closes that recur, or connects that never succeed, are a finding that follows from the first. */
static void split_off(struct incident *inc, enum kind kind)
{
	struct incident *effect = xcalloc(1, sizeof(*effect));

	*effect = *inc;
	effect->detail = xcalloc(1, sizeof(struct outage));
	*outage_of(effect) = *outage_of(inc);
	effect->kind = kind;
	effect->variant = STORM_OF_DROPS;
	effect->cause = inc;
	if (kind == KIND_CONNECT_FAILED) {
		effect->start = outage_of(inc)->first_failure;
		effect->sums[SUM_DROPS] = effect->sums[SUM_ROUNDS] = 0;
	}
	inc->next = effect;
	inc->peer->analysis->nr_incidents++;
}

void outages_finish(struct peer *peer)
{
	close_outage(peer);
	close_churn(peer);
	for (struct incident *inc = peer->incidents; inc; inc = inc->next) {
		if (!incident_is(inc, OUTAGES) || inc->kind == KIND_RECONNECT_STORM)
			continue;
		if (inc->kind == KIND_CONNECT_FAILED && transports_made(inc) >= CHURN_FAILURES) {
			split_off(inc, KIND_RECONNECT_STORM);
			inc->next->variant = STORM_OF_TRANSPORTS;
		} else if (inc->episodes > 1 || !inc->sums[SUM_DROPS]) {
			continue;
		} else if (inc->sums[SUM_ROUNDS] >= STORM_ROUNDS) {
			split_off(inc, KIND_RECONNECT_STORM);
		} else if (outage_of(inc)->recovered == NONE && inc->sums[SUM_FAILED_CONNECTS]) {
			split_off(inc, KIND_CONNECT_FAILED);
		}
	}
}
