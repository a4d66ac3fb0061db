// SPDX-License-Identifier: GPL-2.0
/*
 * Connections on kernels that have no events for a transport's state. RDMA's
 * own events then name a transport by its address in memory, which stands in
 * for a socket. TCP has only the events of the socket itself.
 */
#include "decode/codes.h"
#include "timeline/connection/stock.h"

static bool is_whole(const struct conn *conn)
{
	return !(conn->record.op.missing & MISSING_EVENTS);
}

/* Only its outcome shows that an attempt did not succeed long ago, unseen. */
static void confirm_attempt(struct conn *conn)
{
	if (is_whole(conn))
		path_rename(&conn->record.op.path, PHASE_UNKNOWN, PHASE_CONNECTING);
}

/* A close can be of a connection that was there before tracing, but only the first one. */
static struct closing *begin_close(struct timeline *tl, struct transport *transport,
				   const struct step *step, struct close_reason reason)
{
	struct conn *conn = stock_conn_by_socket(transport, step->n.socket);
	struct closing *closing = stock_closing_of(transport, step->n.socket);

	if (closing || (conn ? !conn->record.established : transport->last_conn != NONE))
		return closing;
	closing = stock_start_closing(transport, reason, step->ts);
	closing->socket = step->n.socket;
	if (conn)
		conn_enter(tl, conn, PHASE_CLOSING, step->ts);
	return closing;
}

static void on_close(struct timeline *tl, struct transport *transport, const struct step *step)
{
	bool is_destroyed = step->kind == STEP_DESTROY;
	struct close_reason reason = reason_for(is_destroyed ? XPRT_TRACE_CAUSE_UNMOUNT :
							       XPRT_TRACE_CAUSE_UNKNOWN);
	struct conn *conn = stock_conn_by_socket(transport, step->n.socket);
	struct closing *closing = stock_closing_of(transport, step->n.socket);

	if (conn && !conn->record.established) {
		/* An attempt starts by taking down what is left of the last connection. */
		if (step->kind == STEP_TEARDOWN)
			return;
		conn->record.reason = reason;
		operation_log(tl, &conn->record.op, step);
		conn_close(tl, transport, conn, step->ts);
	} else if (conn || closing) {
		stock_finish_closing(tl, transport, begin_close(tl, transport, step, reason), step);
	}
}

static void on_attempt(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct conn *conn = stock_conn_by_socket(transport, step->n.socket);

	if (!conn || conn->record.established) {
		on_close(tl, transport, step);
		conn = conn_open(tl, transport, PHASE_UNKNOWN, step->ts);
		conn->socket = step->n.socket;
		if (tl->sees_endpoint_events)
			confirm_attempt(conn);
	}
	operation_log(tl, &conn->record.op, step);
}

static void on_established(struct timeline *tl, struct transport *transport, struct conn *conn,
			   const struct step *step)
{
	if (conn && conn->record.established)
		return;
	if (!conn) {
		conn = conn_open_late(tl, transport, PHASE_CONNECTING, step->ts);
		conn->socket = step->n.socket;
	}
	operation_log(tl, &conn->record.op, step);
	conn_establish(tl, transport, conn, step->ts);
}

static void on_cm_event(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct conn *conn = stock_conn_by_socket(transport, step->n.socket);
	struct close_reason reason = reason_for(XPRT_TRACE_CAUSE_PEER);

	tl->sees_endpoint_events = true;
	if (conn && !conn->record.established)
		confirm_attempt(conn);
	if (step->n.code == CM_ESTABLISHED) {
		on_established(tl, transport, conn, step);
	} else if (conn && conn_note_cm_failure(conn, step)) {
		operation_log(tl, &conn->record.op, step);
		conn_fail(tl, transport, conn, NONE, step->ts);
	} else if (step->n.code == CM_DISCONNECTED) {
		reason.cm_event = step->n.code;
		begin_close(tl, transport, step, reason);
	} else if (step->n.code == CM_ADDR_CHANGE) {
		reason.cause = XPRT_TRACE_CAUSE_ADDRESS_CHANGE;
		reason.cm_event = step->n.code;
		begin_close(tl, transport, step, reason);
	} else if (step->n.code == CM_DEVICE_REMOVAL) {
		begin_close(tl, transport, step, reason_for(XPRT_TRACE_CAUSE_DEVICE_REMOVAL));
	}
}

static bool rdma_step(struct timeline *tl, struct transport *transport, const struct step *step)
{
	switch (step->kind) {
	case STEP_ATTEMPT:
		on_attempt(tl, transport, step);
		return true;
	case STEP_CM_EVENT:
		on_cm_event(tl, transport, step);
		return true;
	case STEP_FAULT:
		begin_close(tl, transport, step, reason_for(step->n.cause));
		return true;
	case STEP_DESTROY:
		transport->nr_created -= !!transport->nr_created;
		on_close(tl, transport, step);
		return true;
	case STEP_TEARDOWN:
	case STEP_CLOSE:
		on_close(tl, transport, step);
		return true;
	default:
		return false;
	}
}

/* A later kernel would have reported the close by the time that it connects again. */
static void finish_closed_sockets(struct timeline *tl, struct transport *transport,
				  const struct step *step)
{
	struct step close = *step;

	for (u32 i = transport->nr_closings; i--;) {
		close.ts = transport->closings[i].closed_at;
		if (close.ts != NONE)
			stock_finish_closing(tl, transport, &transport->closings[i], &close);
	}
}

static void note_socket(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct conn *conn = stock_conn_by_socket(transport, step->n.socket);
	struct closing *closing;

	if (step->kind == STEP_SOCKET_CONNECT || step->n.code == SOCKET_ESTABLISHED) {
		finish_closed_sockets(tl, transport, step);
	} else if (step->kind == STEP_SOCKET_STATE && step->n.code == SOCKET_CLOSE &&
		   (conn || stock_closing_of(transport, step->n.socket))) {
		closing = begin_close(tl, transport, step, reason_for(XPRT_TRACE_CAUSE_UNKNOWN));
		if (closing)
			closing->closed_at = step->ts;
		if (closing && conn)
			conn_enter(tl, conn, PHASE_CLOSING, closing->since);
	}
}

bool old_conn_step(struct timeline *tl, struct transport *transport, const struct step *step)
{
	if (tl->sees_stock_states)
		return false;
	if (step->kind >= STEP_SOCKET_CONNECT && step->kind <= STEP_SOCKET_ERROR) {
		note_socket(tl, transport, step);
		return false;
	}

	/* The connection manager has told the same outcome already. */
	if (step->kind == STEP_ATTEMPT_DONE) {
		for (u32 i = 0; i < transport->nr_conns; i++) {
			if (!transport->conns[i]->record.established) {
				confirm_attempt(transport->conns[i]);
				return false;
			}
		}
		return tl->sees_endpoint_events;
	}
	return step->n.socket != NONE && rdma_step(tl, transport, step);
}
