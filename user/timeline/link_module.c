// SPDX-License-Identifier: GPL-2.0
/* Connections from the module's steps, which name their transport and say why it closed. */
#include "decode/codes.h"
#include "timeline/internal.h"

static struct link *current_link(const struct transport *transport)
{
	return transport->nr_links ? transport->links[0] : NULL;
}

/* Its end was not seen. */
static void supersede(struct timeline *tl, struct transport *transport, s64 ts)
{
	struct link *link = current_link(transport);

	if (!link)
		return;
	if (!link->conn.established && !(link->conn.op.missing & MISSING_EVENTS)) {
		link_fail(tl, transport, link, NONE, ts);
		return;
	}
	link->conn.op.missing |= MISSING_EVENTS;
	link_abandon(tl, transport, link, ts);
}

static struct link *open_attempt(struct timeline *tl, struct transport *transport,
				 const struct step *step)
{
	struct link *link;

	supersede(tl, transport, step->ts);
	link = link_open(tl, transport, PHASE_SCHEDULED, step->ts);
	link->conn.op.generation = step->n.generation;
	return link;
}

/* The connection of @step's generation, made now if its start was not seen. */
static struct link *link_for(struct timeline *tl, struct transport *transport,
			     const struct step *step, enum phase phase)
{
	struct link *link = current_link(transport);

	if (link && link->conn.op.generation == step->n.generation)
		return link;
	supersede(tl, transport, step->ts);
	link = link_open_late(tl, transport, phase, step->ts);
	link->conn.op.generation = step->n.generation;
	return link;
}

static struct link *attempt_for(struct timeline *tl, struct transport *transport,
				const struct step *step)
{
	struct link *link = current_link(transport);

	return link && !link->conn.established ? link : open_attempt(tl, transport, step);
}

static void on_seen(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct link *link = current_link(transport);

	if (step->n.connected > 0 && (!link || link->conn.op.missing & MISSING_EVENTS))
		link_enter(tl, link_for(tl, transport, step, PHASE_CONNECTED), PHASE_CONNECTED,
			   step->ts);
	else if (!step->n.connected && !link && !transport->down)
		transport_set_down(tl, transport, true, step->ts);
}

static void on_attempt(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct link *link = attempt_for(tl, transport, step);

	if (link->started)
		link = open_attempt(tl, transport, step);
	link->started = true;
	link_enter(tl, link, PHASE_CONNECTING, step->ts);
}

static void on_attempt_done(struct timeline *tl, struct transport *transport,
			    const struct step *step)
{
	struct link *link = link_for(tl, transport, step, PHASE_CONNECTING);

	tl->sees_attempt_ends = true;
	if (link->conn.established)
		return;
	if (!step->n.status) {
		link_establish(tl, transport, link, step->ts);
		return;
	}
	operation_log(tl, &link->conn.op, step);
	link_fail(tl, transport, link, step->n.status, step->ts);
}

/* The close itself gives the cause. This gives the moment, and the particulars. */
static void on_fault(struct timeline *tl, struct link *link, const struct step *step)
{
	struct close_reason *reason = &link->conn.reason;
	bool is_cm = step->n.qp_kind == XPRT_TRACE_QP_CM;

	if (is_cm && link_note_cm_failure(link, step))
		return;
	if (!link->conn.established || link->conn.op.generation != step->n.generation ||
	    path_phase(&link->conn.op.path) == PHASE_CLOSING ||
	    (is_cm && step->n.code != CM_DISCONNECTED && step->n.code != CM_DEVICE_REMOVAL))
		return;
	if (is_cm)
		reason->cm_event = step->n.code;
	else if (step->n.qp_kind == XPRT_TRACE_QP_COMPLETION)
		reason->vendor_err = step->n.vendor_err;
	link_enter(tl, link, PHASE_CLOSING, step->ts);
}

static void close_with(struct timeline *tl, struct transport *transport, struct link *link,
		       const struct step *step)
{
	struct close_reason *reason = &link->conn.reason;

	reason->cause = (u8)step->n.cause;
	if (reason->cause == XPRT_TRACE_CAUSE_COMPLETION_ERROR)
		reason->completion = step->n.detail;
	else if (step->n.detail < 0)
		reason->status = step->n.detail;
	if (reason->cause != XPRT_TRACE_CAUSE_PEER && link->conn.established)
		reason->cm_event = NONE;
	operation_log(tl, &link->conn.op, step);
	link_close(tl, transport, link, step->ts);
}

static void on_close(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct link *link = current_link(transport);
	bool is_failure = step->n.cause == XPRT_TRACE_CAUSE_CONNECT_FAILED;

	if (step->n.connected > 0) {
		link = link_for(tl, transport, step, PHASE_CLOSING);
		link->conn.established = true;
		close_with(tl, transport, link, step);
	} else if (step->n.failed_setup > 0) {
		link = attempt_for(tl, transport, step);
		operation_log(tl, &link->conn.op, step);
		link_fail(tl, transport, link, step->n.detail, step->ts);
	} else if (link && (step->kind == STEP_DESTROY || (is_failure && !tl->sees_attempt_ends))) {
		close_with(tl, transport, link, step);
	}
}

static struct transport *transport_for(struct timeline *tl, const struct step *step)
{
	struct transport *transport = transport_by_id(tl, step->n.xprt);

	/* The id has a new owner, and the last one's end was not seen. */
	if (transport && step->kind == STEP_CREATE && transport->nr_links) {
		supersede(tl, transport, step->ts);
		transport_remove(tl, transport);
		transport = transport_by_id(tl, step->n.xprt);
	}
	if (transport && step->peer)
		transport->peer = step->peer;
	transport_learn_kind(transport, step->n.transport);
	return transport;
}

void module_link_step(struct timeline *tl, const struct step *step)
{
	struct transport *transport = transport_for(tl, step);
	struct link *link;

	if (!transport)
		return;
	link = current_link(transport);
	switch (step->kind) {
	case STEP_SEEN:
		on_seen(tl, transport, step);
		return;
	case STEP_CREATE:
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
		link = attempt_for(tl, transport, step);
		if (link->conn.gap_ns == NONE)
			link->conn.gap_ns = step->n.gap_ns;
		link->conn.replaces = XPRT_TRACE_CAUSE_UNKNOWN; /* unless the close was seen */
		break;
	case STEP_REINSERT: /* only for the log */
		break;
	case STEP_FAULT:
	case STEP_CM_EVENT:
		if (link)
			on_fault(tl, link, step);
		break;
	default:
		on_close(tl, transport, step);
	}
	if (current_link(transport))
		operation_log(tl, &current_link(transport)->conn.op, step);
	if (step->kind == STEP_DESTROY)
		transport_remove(tl, transport);
}

/* A transmission shows that the transport is up, where no other step has. */
void module_link_sent(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct link *link = current_link(transport);
	s64 began = step->ts - step->n.age_ns;

	transport->watched = true;
	if (link && !link->conn.established && link->conn.op.generation == step->n.generation)
		link_establish(tl, transport, link, MAX(began, path_begin(&link->conn.op.path)));
	else if (transport->down && !link && began > transport->last_closed_at)
		transport_set_down(tl, transport, false, step->ts);
}
