// SPDX-License-Identifier: GPL-2.0
/* A connection's life, whichever events tell of it. */
#include "decode/codes.h"
#include "timeline/internal.h"
#include "util/alloc.h"

struct close_reason reason_for(enum xprt_trace_cause cause)
{
	return (struct close_reason){ cause, NONE, NONE, NONE, NONE, NONE };
}

static bool has_established(const struct transport *transport)
{
	for (u32 i = 0; i < transport->nr_links; i++)
		if (transport->links[i]->conn.established)
			return true;
	return false;
}

static struct link *create(struct timeline *tl, struct transport *transport, enum phase phase,
			   s64 ts)
{
	struct link *link = xcalloc(1, sizeof(*link));
	struct connection *conn = &link->conn;

	if (transport->nr_links == TRANSPORT_MAX_LINKS) {
		transport->links[0]->conn.op.missing |= MISSING_EVENTS;
		link_abandon(tl, transport, transport->links[0], ts);
	}
	operation_init(tl, &conn->op, phase, ts);
	conn->op.kind = OPERATION_CONNECTION;
	conn->op.xprt = transport->xprt;
	conn->reason = reason_for(XPRT_TRACE_CAUSE_UNKNOWN);
	conn->previous = NONE;
	conn->gap_ns = NONE;
	conn->replaces = NONE;
	link->socket = NONE;
	link->waiter_woke_at = NONE;
	transport->shared |= transport->nr_links;
	transport->links[transport->nr_links++] = link;
	return link;
}

struct link *link_open(struct timeline *tl, struct transport *transport, enum phase phase, s64 ts)
{
	struct link *link = create(tl, transport, phase, ts);

	if (!transport->shared) {
		link->conn.previous = transport->last_link;
		if (transport->last_closed_at != NONE)
			link->conn.gap_ns = MAX(ts - transport->last_closed_at, 0);
	}
	transport_set_down(tl, transport, !has_established(transport), ts);
	return link;
}

/* For one whose start was not seen. */
struct link *link_open_late(struct timeline *tl, struct transport *transport, enum phase phase,
			    s64 ts)
{
	struct link *link = create(tl, transport, phase, ts);

	link->conn.op.missing |= MISSING_START;
	link->conn.established = phase >= PHASE_CONNECTED;
	link->started = true;
	return link;
}

void link_enter(struct timeline *tl, struct link *link, enum phase phase, s64 ts)
{
	if (!in_gap(tl, ts))
		path_enter(&link->conn.op.path, phase, ts);
}

/* With no event for the attempt's start, the wait for it cannot be told apart. */
static void describe(const struct transport *transport, struct link *link, s64 ts)
{
	struct operation *op = &link->conn.op;

	op->peer = transport->peer;
	op->transport = transport->kind;
	if (!link->started)
		path_rename(&op->path, PHASE_SCHEDULED, PHASE_CONNECTING);
	path_finish(&op->path, ts);
}

void link_establish(struct timeline *tl, struct transport *transport, struct link *link, s64 ts)
{
	link->conn.established = true;
	link->conn.reason = reason_for(XPRT_TRACE_CAUSE_UNKNOWN);
	if (transport->nr_dropped) {
		transport->nr_dropped--;
		link->conn.replaces = transport->drop_cause;
	}
	describe(transport, link, ts);
	tasks_flush(tl);
	sink_call(tl->config.sink, operation, &link->conn.op, OP_EARLY);
	link_enter(tl, link, PHASE_CONNECTED, ts);
	transport_set_down(tl, transport, false, ts);
}

void link_discard(struct transport *transport, struct link *link)
{
	u32 kept = 0;

	for (u32 i = 0; i < transport->nr_links; i++)
		if (transport->links[i] != link)
			transport->links[kept++] = transport->links[i];
	transport->nr_links = kept;
	operation_drop_log(&link->conn.op);
	path_free(&link->conn.op.path);
	free(link);
}

/* Yield it as it stands. */
void link_abandon(struct timeline *tl, struct transport *transport, struct link *link, s64 ts)
{
	describe(transport, link, ts);
	sink_call(tl->config.sink, operation, &link->conn.op, 0);
	transport->last_link = (s64)link->conn.op.id;
	link_discard(transport, link);
}

void link_delays(struct link *link, struct task *task)
{
	if (task->req.connection == (s64)link->conn.op.id)
		return;
	task->req.connection = (s64)link->conn.op.id;
	link->conn.requests_delayed++;
}

static void note_drop(struct transport *transport, enum xprt_trace_cause cause)
{
	if (cause == XPRT_TRACE_CAUSE_UNMOUNT)
		return;
	if (transport->nr_dropped++ && transport->drop_cause != cause)
		cause = XPRT_TRACE_CAUSE_UNKNOWN;
	transport->drop_cause = cause;
}

void link_close(struct timeline *tl, struct transport *transport, struct link *link, s64 ts)
{
	struct task *task;

	tasks_flush(tl);
	if (link->conn.established && !transport->shared) {
		TAILQ_FOREACH(task, &transport->tasks, transport_link) {
			if (!task->ended && !task->blind && task->pass.allocated &&
			    task->pass.wire != WIRE_REPLIED)
				link_delays(link, task);
		}
	}
	if (link->conn.established)
		note_drop(transport, link->conn.reason.cause);
	link->conn.op.missing &= ~MISSING_END;
	if (in_gap(tl, ts))
		link->conn.op.missing |= MISSING_EVENTS;
	link_abandon(tl, transport, link, ts);
	transport->last_closed_at = ts;
	transport_set_down(tl, transport, !has_established(transport), ts);
}

void link_fail(struct timeline *tl, struct transport *transport, struct link *link, s64 status,
	       s64 ts)
{
	link->conn.reason.cause = XPRT_TRACE_CAUSE_CONNECT_FAILED;
	link->conn.reason.status = status < 0 ? status : NONE;
	link_close(tl, transport, link, ts);
}

/* The attempt's own status often hides what the connection manager said. */
bool link_note_cm_failure(struct link *link, const struct step *step)
{
	s64 code = step->n.code;

	if (link->conn.established ||
	    (code != CM_ADDR_ERROR && code != CM_ROUTE_ERROR && code != CM_CONNECT_ERROR &&
	     code != CM_UNREACHABLE && code != CM_REJECTED))
		return false;
	link->conn.reason.cm_event = code;
	link->conn.reason.cm_status = step->n.status;
	return true;
}
