// SPDX-License-Identifier: GPL-2.0
/*
 * Connections on kernels that have no events for a transport's state. RDMA's
 * own events then name a transport by its address in memory, which stands in
 * for a socket. TCP has only the events of the socket itself.
 */
#include "decode/codes.h"
#include "timeline/internal.h"

static bool is_whole(const struct link *link)
{
	return !(link->conn.op.missing & MISSING_EVENTS);
}

/* Only its outcome shows that an attempt did not succeed long ago, unseen. */
static void confirm_attempt(struct link *link)
{
	if (is_whole(link))
		path_rename(&link->conn.op.path, PHASE_UNKNOWN, PHASE_CONNECTING);
}

/* A close can be of a connection that was there before tracing, but only the first one. */
static struct closing *begin_close(struct timeline *tl, struct transport *transport,
				   const struct step *step, struct close_reason reason)
{
	struct link *link = stock_link_by_socket(transport, step->n.socket);
	struct closing *closing = stock_closing_of(transport, step->n.socket);

	if (closing || (link ? !link->conn.established : transport->last_link != NONE))
		return closing;
	closing = stock_start_closing(transport, reason, step->ts);
	closing->socket = step->n.socket;
	if (link)
		link_enter(tl, link, PHASE_CLOSING, step->ts);
	return closing;
}

static void on_close(struct timeline *tl, struct transport *transport, const struct step *step)
{
	bool is_destroyed = step->kind == STEP_DESTROY;
	struct close_reason reason = reason_for(is_destroyed ? XPRT_TRACE_CAUSE_UNMOUNT :
							       XPRT_TRACE_CAUSE_UNKNOWN);
	struct link *link = stock_link_by_socket(transport, step->n.socket);
	struct closing *closing = stock_closing_of(transport, step->n.socket);

	if (link && !link->conn.established) {
		/* An attempt starts by taking down what is left of the last connection. */
		if (step->kind == STEP_TEARDOWN)
			return;
		link->conn.reason = reason;
		operation_log(tl, &link->conn.op, step);
		link_close(tl, transport, link, step->ts);
	} else if (link || closing) {
		stock_finish_closing(tl, transport, begin_close(tl, transport, step, reason), step);
	}
}

static void on_attempt(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct link *link = stock_link_by_socket(transport, step->n.socket);

	if (!link || link->conn.established) {
		on_close(tl, transport, step);
		link = link_open(tl, transport, PHASE_UNKNOWN, step->ts);
		link->socket = step->n.socket;
		if (tl->sees_endpoint_events)
			confirm_attempt(link);
	}
	operation_log(tl, &link->conn.op, step);
}

static void on_established(struct timeline *tl, struct transport *transport, struct link *link,
			   const struct step *step)
{
	if (link && link->conn.established)
		return;
	if (!link) {
		link = link_open_late(tl, transport, PHASE_CONNECTING, step->ts);
		link->socket = step->n.socket;
	}
	operation_log(tl, &link->conn.op, step);
	link_establish(tl, transport, link, step->ts);
}

static void on_cm_event(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct link *link = stock_link_by_socket(transport, step->n.socket);
	struct close_reason reason = reason_for(XPRT_TRACE_CAUSE_PEER);

	tl->sees_endpoint_events = true;
	if (link && !link->conn.established)
		confirm_attempt(link);
	if (step->n.code == CM_ESTABLISHED) {
		on_established(tl, transport, link, step);
	} else if (link && link_note_cm_failure(link, step)) {
		operation_log(tl, &link->conn.op, step);
		link_fail(tl, transport, link, NONE, step->ts);
	} else if (step->n.code == CM_DISCONNECTED) {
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
	struct link *link = stock_link_by_socket(transport, step->n.socket);
	struct closing *closing;

	if (step->kind == STEP_SOCKET_CONNECT || step->n.code == SOCKET_ESTABLISHED) {
		finish_closed_sockets(tl, transport, step);
	} else if (step->kind == STEP_SOCKET_STATE && step->n.code == SOCKET_CLOSE &&
		   (link || stock_closing_of(transport, step->n.socket))) {
		closing = begin_close(tl, transport, step, reason_for(XPRT_TRACE_CAUSE_UNKNOWN));
		if (closing)
			closing->closed_at = step->ts;
		if (closing && link)
			link_enter(tl, link, PHASE_CLOSING, closing->since);
	}
}

bool old_link_step(struct timeline *tl, struct transport *transport, const struct step *step)
{
	if (tl->sees_stock_states)
		return false;
	if (step->kind >= STEP_SOCKET_CONNECT && step->kind <= STEP_SOCKET_ERROR) {
		note_socket(tl, transport, step);
		return false;
	}

	/* The connection manager has told the same outcome already. */
	if (step->kind == STEP_ATTEMPT_DONE) {
		for (u32 i = 0; i < transport->nr_links; i++) {
			if (!transport->links[i]->conn.established) {
				confirm_attempt(transport->links[i]);
				return false;
			}
		}
		return tl->sees_endpoint_events;
	}
	return step->n.socket != NONE && rdma_step(tl, transport, step);
}
