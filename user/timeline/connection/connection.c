// SPDX-License-Identifier: GPL-2.0
/* A connection's life, whichever events tell of it. */
#include "timeline/connection/connection.h"
#include <errno.h>

#include "decode/codes.h"
#include "timeline/request/task.h"
#include "util/alloc.h"

struct close_reason reason_for(enum xprt_trace_cause cause)
{
	return (struct close_reason){ cause, NONE, NONE, NONE, NONE, NONE, false };
}

static bool has_established(const struct transport *transport)
{
	for (u32 i = 0; i < transport->nr_conns; i++)
		if (transport->conns[i]->record.established)
			return true;
	return false;
}

static struct conn *create(struct timeline *tl, struct transport *transport, enum phase phase,
			   s64 ts)
{
	struct conn *conn = xcalloc(1, sizeof(*conn));
	struct connection *record = &conn->record;

	if (transport->nr_conns == TRANSPORT_MAX_CONNS) {
		transport->conns[0]->record.op.missing |= MISSING_EVENTS;
		conn_abandon(tl, transport, transport->conns[0], ts);
	}
	operation_init(tl, &record->op, phase, ts);
	record->op.kind = OPERATION_CONNECTION;
	record->op.xprt = transport->xprt;
	record->reason = reason_for(XPRT_TRACE_CAUSE_UNKNOWN);
	record->previous = NONE;
	record->gap_ns = NONE;
	record->replaces = NONE;
	record->idle_ns = NONE;
	conn->socket = NONE;
	conn->waiter_woke_at = NONE;
	conn->waiter_status = NONE;
	transport->shared |= transport->nr_conns;
	transport->conns[transport->nr_conns++] = conn;
	return conn;
}

struct conn *conn_open(struct timeline *tl, struct transport *transport, enum phase phase, s64 ts)
{
	struct conn *conn = create(tl, transport, phase, ts);

	if (!transport->shared) {
		conn->record.previous = transport->last_conn;
		if (transport->last_closed_at != NONE)
			conn->record.gap_ns = MAX(ts - transport->last_closed_at, 0);
	}
	transport_set_down(tl, transport, !has_established(transport), ts);
	return conn;
}

/* For one whose start was not seen. */
struct conn *conn_open_late(struct timeline *tl, struct transport *transport, enum phase phase,
			    s64 ts)
{
	struct conn *conn = create(tl, transport, phase, ts);

	conn->record.op.missing |= MISSING_START;
	conn->record.established = phase >= PHASE_CONNECTED;
	conn->started = true;
	return conn;
}

void conn_enter(struct timeline *tl, struct conn *conn, enum phase phase, s64 ts)
{
	if (!in_gap(tl, ts))
		path_enter(&conn->record.op.path, phase, ts);
}

/* With no event for the attempt's start, the wait for it cannot be told apart. */
static void describe(const struct transport *transport, struct conn *conn, s64 ts)
{
	struct operation *op = &conn->record.op;

	op->peer = transport->peer;
	op->transport = transport->kind;
	if (!conn->started)
		path_rename(&op->path, PHASE_SCHEDULED, PHASE_CONNECTING);
	path_finish(&op->path, ts);
}

void conn_establish(struct timeline *tl, struct transport *transport, struct conn *conn, s64 ts)
{
	conn->record.established = true;
	conn->record.reason = reason_for(XPRT_TRACE_CAUSE_UNKNOWN);
	conn->has_helper = false;
	if (transport->nr_dropped) {
		transport->nr_dropped--;
		conn->record.replaces = transport->drop_cause;
	}
	describe(transport, conn, ts);
	tasks_flush(tl);
	sink_call(tl->config.sink, operation, &conn->record.op, OP_EARLY);
	conn_enter(tl, conn, PHASE_CONNECTED, ts);
	transport_set_down(tl, transport, false, ts);
}

void conn_discard(struct transport *transport, struct conn *conn)
{
	u32 kept = 0;

	for (u32 i = 0; i < transport->nr_conns; i++)
		if (transport->conns[i] != conn)
			transport->conns[kept++] = transport->conns[i];
	transport->nr_conns = kept;
	operation_drop_log(&conn->record.op);
	path_free(&conn->record.op.path);
	free(conn);
}

/* Yield it as it stands. */
void conn_abandon(struct timeline *tl, struct transport *transport, struct conn *conn, s64 ts)
{
	describe(transport, conn, ts);
	sink_call(tl->config.sink, operation, &conn->record.op, 0);
	transport->last_conn = (s64)conn->record.op.id;
	if (conn->socket != NONE)
		transport->dead_sockets[transport->nr_dead_sockets++ % TRANSPORT_MAX_CONNS] =
			conn->socket;
	conn_discard(transport, conn);
}

void conn_delays(struct conn *conn, struct task *task)
{
	if (task->req.connection == (s64)conn->record.op.id)
		return;
	task->req.connection = (s64)conn->record.op.id;
	conn->record.requests_delayed++;
}

static void note_drop(struct transport *transport, enum xprt_trace_cause cause)
{
	if (cause == XPRT_TRACE_CAUSE_UNMOUNT)
		return;
	if (transport->nr_dropped++ && transport->drop_cause != cause)
		cause = XPRT_TRACE_CAUSE_UNKNOWN;
	transport->drop_cause = cause;
}

static s64 idle_time(const struct timeline *tl, const struct transport *transport,
		     const struct conn *conn, s64 ts)
{
	const struct operation *op = &conn->record.op;
	const struct task *task;

	TAILQ_FOREACH(task, &transport->tasks, transport_entry) {
		if (!task->ended)
			return task->blind ? NONE : 0;
	}

	/* Stock events name a request's peer only with its reply. */
	if (op->missing & MISSING_EVENTS ||
	    !(transport->last_used_at || (transport->xprt != NONE && trace_shows_ends(tl))))
		return NONE;
	return MAX(ts - (transport->last_used_at ? transport->last_used_at : path_begin(&op->path)),
		   0);
}

void conn_close(struct timeline *tl, struct transport *transport, struct conn *conn, s64 ts)
{
	struct task *task;

	tasks_flush(tl);
	if (conn->record.established && !transport->shared) {
		TAILQ_FOREACH(task, &transport->tasks, transport_entry) {
			if (!task->ended && !task->blind && task->pass.allocated &&
			    task->pass.message != MESSAGE_REPLIED)
				conn_delays(conn, task);
		}
	}
	if (conn->record.established) {
		conn->record.idle_ns = idle_time(tl, transport, conn, ts);
		note_drop(transport, conn->record.reason.cause);
	}
	conn->record.op.missing &= ~MISSING_END;
	if (in_gap(tl, ts))
		conn->record.op.missing |= MISSING_EVENTS;
	conn_abandon(tl, transport, conn, ts);
	transport->last_closed_at = ts;
	transport_set_down(tl, transport, !has_established(transport), ts);
}

void conn_fail(struct timeline *tl, struct transport *transport, struct conn *conn, s64 status,
	       s64 ts)
{
	struct close_reason *reason = &conn->record.reason;

	reason->cause = XPRT_TRACE_CAUSE_CONNECT_FAILED;
	if (status < 0 && status != NONE)
		reason->status = status;

	/* The server refused the handshake, or does not know TLS. */
	reason->tls |= conn->has_helper && (status == -EACCES || status == -EPROTONOSUPPORT);
	conn_close(tl, transport, conn, ts);
}

/* The attempt's own status often hides what the connection manager said. */
bool conn_note_cm_failure(struct conn *conn, const struct step *step)
{
	s64 code = step->n.code;

	if (conn->record.established ||
	    (code != CM_ADDR_ERROR && code != CM_ROUTE_ERROR && code != CM_CONNECT_ERROR &&
	     code != CM_ADDR_CHANGE && code != CM_UNREACHABLE && code != CM_REJECTED))
		return false;
	conn->record.reason.cm_event = code;
	conn->record.reason.cm_status = step->n.status;
	return true;
}
