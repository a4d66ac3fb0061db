// SPDX-License-Identifier: GPL-2.0
/* Connections from the module's steps, which name their transport and say why it closed. */
#include "decode/codes.h"
#include "timeline/connection/connection.h"
#include "timeline/request/task.h"

static struct conn *current_conn(const struct transport *transport)
{
	return transport->nr_conns ? transport->conns[0] : NULL;
}

/* Its end was not seen. */
static void supersede(struct timeline *tl, struct transport *transport, s64 ts)
{
	struct conn *conn = current_conn(transport);

	if (!conn)
		return;
	if (!conn->record.established && !(conn->record.op.missing & MISSING_EVENTS)) {
		conn_fail(tl, transport, conn, NONE,
			  conn->waiter_woke_at != NONE ? conn->waiter_woke_at : ts);
		return;
	}
	conn->record.op.missing |= MISSING_EVENTS;
	conn_abandon(tl, transport, conn, ts);
}

static struct conn *open_attempt(struct timeline *tl, struct transport *transport,
				 const struct step *step)
{
	struct conn *conn;

	supersede(tl, transport, step->ts);
	conn = conn_open(tl, transport, PHASE_SCHEDULED, step->ts);
	conn->record.op.generation = step->n.generation;
	return conn;
}

/* The connection of @step's generation, made now if its start was not seen. */
static struct conn *conn_for(struct timeline *tl, struct transport *transport,
			     const struct step *step, enum phase phase)
{
	struct conn *conn = current_conn(transport);

	if (conn && conn->record.op.generation == step->n.generation)
		return conn;
	supersede(tl, transport, step->ts);
	conn = conn_open_late(tl, transport, phase, step->ts);
	conn->record.op.generation = step->n.generation;
	return conn;
}

static struct conn *attempt_for(struct timeline *tl, struct transport *transport,
				const struct step *step)
{
	struct conn *conn = current_conn(transport);

	return conn && !conn->record.established ? conn : open_attempt(tl, transport, step);
}

static void on_seen(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct conn *conn = current_conn(transport);

	if (step->n.connected > 0 && (!conn || conn->record.op.missing & MISSING_EVENTS))
		conn_enter(tl, conn_for(tl, transport, step, PHASE_CONNECTED), PHASE_CONNECTED,
			   step->ts);
	else if (!step->n.connected && !conn && !transport->down)
		transport_set_down(tl, transport, true, step->ts);
}

static void on_attempt(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct conn *conn = attempt_for(tl, transport, step);

	if (conn->started)
		conn = open_attempt(tl, transport, step);
	conn->started = true;
	conn_enter(tl, conn, PHASE_CONNECTING, step->ts);
}

static void on_attempt_done(struct timeline *tl, struct transport *transport,
			    const struct step *step)
{
	struct conn *conn = conn_for(tl, transport, step, PHASE_CONNECTING);

	if (conn->record.established)
		return;
	if (!step->n.status && tls_module_helped(tl, transport)) {
		conn->record.established = true;
		conn_enter(tl, conn, PHASE_CONNECTED, step->ts);
		transport_set_down(tl, transport, false, step->ts);
		return;
	}
	if (!step->n.status) {
		conn_establish(tl, transport, conn, step->ts);
		return;
	}
	operation_log(tl, &conn->record.op, step);
	conn->record.reason.status = step->n.status < 0 ? step->n.status : NONE;
	if (!tls_module_closed(tl, transport, conn, step->ts))
		conn_fail(tl, transport, conn, step->n.status, step->ts);
}

/* The close itself gives the cause. This gives the moment, and the particulars. */
static void on_fault(struct timeline *tl, struct conn *conn, const struct step *step)
{
	struct close_reason *reason = &conn->record.reason;
	bool is_cm = step->n.qp_kind == XPRT_TRACE_QP_CM;

	if (is_cm && conn_note_cm_failure(conn, step))
		return;
	if (!conn->record.established || conn->record.op.generation != step->n.generation ||
	    path_phase(&conn->record.op.path) == PHASE_CLOSING ||
	    (is_cm && step->n.code != CM_DISCONNECTED && step->n.code != CM_DEVICE_REMOVAL &&
	     step->n.code != CM_ADDR_CHANGE))
		return;
	if (is_cm)
		reason->cm_event = step->n.code;
	else if (step->n.qp_kind == XPRT_TRACE_QP_COMPLETION)
		reason->vendor_err = step->n.vendor_err;
	conn_enter(tl, conn, PHASE_CLOSING, step->ts);
}

static void close_with(struct timeline *tl, struct transport *transport, struct conn *conn,
		       const struct step *step)
{
	struct close_reason *reason = &conn->record.reason;

	reason->cause = (u8)step->n.cause;
	if (reason->cause == XPRT_TRACE_CAUSE_COMPLETION_ERROR)
		reason->completion = step->n.detail;
	else if (step->n.detail < 0)
		reason->status = step->n.detail;

	/* An earlier module did not know this cause. */
	if (reason->cm_event == CM_ADDR_CHANGE && conn->record.established)
		reason->cause = XPRT_TRACE_CAUSE_ADDRESS_CHANGE;
	else if (reason->cause != XPRT_TRACE_CAUSE_PEER && conn->record.established)
		reason->cm_event = NONE;
	operation_log(tl, &conn->record.op, step);
	if (reason->cause != XPRT_TRACE_CAUSE_UNMOUNT ||
	    !tls_module_closed(tl, transport, conn, step->ts))
		conn_close(tl, transport, conn, step->ts);
}

static void on_close(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct conn *conn = current_conn(transport);
	bool is_failure = step->n.cause == XPRT_TRACE_CAUSE_CONNECT_FAILED;

	if (step->n.connected > 0) {
		conn = conn_for(tl, transport, step, PHASE_CLOSING);
		conn->record.established = true;
		close_with(tl, transport, conn, step);
	} else if (step->n.failed_setup > 0) {
		conn = attempt_for(tl, transport, step);
		operation_log(tl, &conn->record.op, step);
		conn_fail(tl, transport, conn, step->n.detail, step->ts);
	} else if (conn && (step->kind == STEP_DESTROY ||
			    (is_failure && !module_shows(tl, STEP_BIT(ATTEMPT_DONE))))) {
		close_with(tl, transport, conn, step);
	}
}

static struct transport *transport_for(struct timeline *tl, const struct step *step)
{
	struct transport *transport = transport_by_id(tl, step->n.xprt);

	/* The id has a new owner, and the last one's end was not seen. */
	if (transport && step->kind == STEP_CREATE && transport->nr_conns) {
		supersede(tl, transport, step->ts);
		transport_remove(tl, transport);
		transport = transport_by_id(tl, step->n.xprt);
	}
	if (transport && step->peer)
		transport->peer = step->peer;
	transport_learn_kind(transport, step->n.transport);
	return transport;
}

void module_conn_step(struct timeline *tl, const struct step *step)
{
	struct transport *transport = transport_for(tl, step);
	struct conn *conn;

	if (!transport)
		return;
	conn = current_conn(transport);
	switch (step->kind) {
	case STEP_SEEN:
		on_seen(tl, transport, step);
		return;
	case STEP_CREATE:
		tls_module_created(tl, transport);
		transport_set_down(tl, transport, true, step->ts);
		break;
	case STEP_CONNECT:
		open_attempt(tl, transport, step);
		break;
	case STEP_ATTEMPT:
		on_attempt(tl, transport, step);
		break;
	case STEP_ATTEMPT_DONE:
		on_attempt_done(tl, transport, step);
		break;
	case STEP_RECONNECT:
		conn = attempt_for(tl, transport, step);
		if (conn->record.gap_ns == NONE)
			conn->record.gap_ns = step->n.gap_ns;
		conn->record.replaces = XPRT_TRACE_CAUSE_UNKNOWN; /* unless the close was seen */
		break;
	case STEP_REINSERT: /* only for the log */
		break;
	case STEP_FAULT:
	case STEP_CM_EVENT:
		if (conn)
			on_fault(tl, conn, step);
		break;
	default:
		on_close(tl, transport, step);
	}
	if (current_conn(transport))
		operation_log(tl, &current_conn(transport)->record.op, step);
	if (step->kind == STEP_DESTROY) {
		missed_ends_at_destroy(tl, transport);
		transport_remove(tl, transport);
	}
}

/* A transmission shows that the transport is up, where no other step has. */
void module_conn_sent(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct conn *conn = current_conn(transport);
	s64 began = step->ts - step->n.age_ns;

	transport->watched = true;
	if (conn && !conn->record.established && conn->record.op.generation == step->n.generation)
		conn_establish(tl, transport, conn, MAX(began, path_begin(&conn->record.op.path)));
	else if (transport->down && !conn && began > transport->last_closed_at)
		transport_set_down(tl, transport, false, step->ts);
}
