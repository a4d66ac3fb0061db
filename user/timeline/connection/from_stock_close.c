// SPDX-License-Identifier: GPL-2.0
/*
 * Closes from stock steps. These never say why a connection closed: the cause
 * is what the thread that forces the close had just seen.
 */
#include <errno.h>

#include "decode/codes.h"
#include "timeline/connection/stock.h"
#include "util/alloc.h"

/* A handler forces the close at once; a fault that is older had no such effect. */
#define FAULT_LIFETIME (100 * NS_PER_MS)
#define DRAIN_TIME NS_PER_S

struct closing *stock_start_closing(struct transport *transport, struct close_reason reason, s64 ts)
{
	struct closing *closing;

	if (!transport->closings)
		transport->closings = xcalloc(TRANSPORT_MAX_CONNS, sizeof(*closing));
	if (transport->nr_closings == TRANSPORT_MAX_CONNS)
		transport->nr_closings = 0;
	closing = &transport->closings[transport->nr_closings++];
	*closing = (struct closing){
		.reason = reason, .since = ts, .closed_at = NONE, .socket = NONE
	};
	return closing;
}

/* The oldest close that @closer carries out, or, for 0, that no thread does yet. */
struct closing *stock_closing_by(const struct transport *transport, s32 closer)
{
	for (u32 i = 0; i < transport->nr_closings; i++)
		if (transport->closings[i].closer == closer)
			return &transport->closings[i];
	return NULL;
}

struct closing *stock_closing_of(const struct transport *transport, s64 socket)
{
	for (u32 i = 0; i < transport->nr_closings; i++)
		if (transport->closings[i].socket == socket)
			return &transport->closings[i];
	return NULL;
}

void stock_finish_closing(struct timeline *tl, struct transport *transport, struct closing *closing,
			  const struct step *step)
{
	struct conn *conn = stock_pick_conn(transport, true, closing->socket);
	struct closing *end = transport->closings + --transport->nr_closings;

	if (!conn)
		conn = conn_open_late(tl, transport, PHASE_CLOSING, closing->since);
	conn->record.reason = closing->reason;
	conn_enter(tl, conn, PHASE_CLOSING, closing->since);
	memmove(closing, closing + 1, (end - closing) * sizeof(*closing));
	operation_log(tl, &conn->record.op, step);
	conn_close(tl, transport, conn, step->ts);
}

static void note_fault(struct timeline *tl, const struct step *step, struct close_reason reason)
{
	struct thread *thread = thread_of(tl, step);

	thread->fault = reason;
	thread->fault_at = step->ts;
	thread->fault_peer = step->peer;
}

void stock_completion_error(struct timeline *tl, const struct step *step)
{
	struct close_reason reason = reason_for(XPRT_TRACE_CAUSE_COMPLETION_ERROR);

	/* Flushes are what a close does, not why. */
	if (step->n.code == WC_FLUSHED)
		return;
	reason.completion = step->n.code;
	reason.vendor_err = step->n.vendor_err;
	note_fault(tl, step, reason);
}

/* These fire for every user of RDMA, so they must not make a transport. */
void stock_cm_event(struct timeline *tl, const struct step *step)
{
	struct transport *transport = map_get(&tl->peers, (uintptr_t)step->peer);
	struct close_reason reason = reason_for(XPRT_TRACE_CAUSE_PEER);

	for (u32 i = 0; transport && i < transport->nr_conns; i++) {
		if (transport->conns[i]->record.reason.cm_event == NONE &&
		    conn_note_cm_failure(transport->conns[i], step)) {
			operation_log(tl, &transport->conns[i]->record.op, step);
			return;
		}
	}
	if (step->n.code == CM_DEVICE_REMOVAL)
		reason.cause = XPRT_TRACE_CAUSE_DEVICE_REMOVAL;
	else if (step->n.code == CM_DISCONNECTED || step->n.code == CM_ADDR_CHANGE)
		reason.cm_event = step->n.code;
	else
		return;
	if (step->n.code == CM_ADDR_CHANGE)
		reason.cause = XPRT_TRACE_CAUSE_ADDRESS_CHANGE;
	note_fault(tl, step, reason);
}

static void on_force_close(struct timeline *tl, struct transport *transport,
			   const struct step *step)
{
	struct close_reason reason = reason_for(XPRT_TRACE_CAUSE_UNKNOWN);
	struct thread *thread = thread_of(tl, step);

	if (thread->fault_at != NONE && step->ts - thread->fault_at < FAULT_LIFETIME &&
	    (!thread->fault_peer || thread->fault_peer == step->peer))
		reason = thread->fault;
	thread->fault_at = NONE;
	if (!step_flag(step, XPRT_CONNECTED) || step_flag(step, XPRT_CLOSE_WAIT))
		return;

	/*
	 * A transport that is being destroyed stays locked. Its own disconnect comes back as a CM
	 * event that forces a close, and in Linux 5.10 so does each flush.
	 */
	if (step->ts < transport->draining_until &&
	    (reason.cause == XPRT_TRACE_CAUSE_UNKNOWN ||
	     (reason.cause == XPRT_TRACE_CAUSE_PEER && step_flag(step, XPRT_LOCKED))))
		return;

	/* An earlier step may have started this close, or it may be under way. */
	for (u32 i = 0; i < transport->nr_closings; i++) {
		if (!transport->closings[i].forced || !transport->shared) {
			transport->closings[i].forced = true;
			return;
		}
	}
	stock_start_closing(transport, reason, step->ts)->forced = true;
}

static void on_close_start(struct timeline *tl, struct transport *transport,
			   const struct step *step)
{
	bool destroying = step->kind == STEP_DESTROY;
	bool asked_for = step_flag(step, XPRT_CLOSE_WAIT);
	struct closing *closing = asked_for || !transport->shared ? stock_closing_by(transport, 0) :
								    NULL;
	enum xprt_trace_cause cause = XPRT_TRACE_CAUSE_IDLE;

	if (destroying)
		cause = XPRT_TRACE_CAUSE_UNMOUNT;
	else if (asked_for || step->n.flags == NONE)
		cause = XPRT_TRACE_CAUSE_UNKNOWN;
	if (!closing && step_flag(step, XPRT_CONNECTED))
		closing = stock_start_closing(transport, reason_for(cause), step->ts);
	if (closing) {
		closing->closer = thread_of(tl, step)->id;
		closing->destroying = destroying;
	}
}

static void on_destroy(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct conn *conn = step_flag(step, XPRT_CONNECTING) ?
				    stock_pick_conn(transport, false, NONE) :
				    NULL;

	if (conn) {
		conn->record.reason.cause = XPRT_TRACE_CAUSE_UNMOUNT;
		conn_close(tl, transport, conn, step->ts);
	}
	conn = transport->nr_conns == 1 && !transport->shared ? transport->conns[0] : NULL;
	if (conn && !conn->record.established && conn->waiter_woke_at != NONE &&
	    !step_flag(step, XPRT_CONNECTED))
		stock_give_up_attempt(tl, transport, conn);
	on_close_start(tl, transport, step);
	transport->stock_xprt = NONE;
	if (transport->nr_dropped && !step_flag(step, XPRT_CONNECTED))
		transport->nr_dropped--;
	if (transport->nr_created && !--transport->nr_created && transport->nr_conns <= 1)
		transport->shared = false;

	/* An NFSv4 mount makes a transport that it never uses. */
	if (transport->nr_created == 1 && !transport->nr_conns && !transport->watched)
		transport->shared = false;

	/* Without the transport's own events, no further step comes. */
	if (!transport->kind && stock_closing_by(transport, thread_of(tl, step)->id))
		stock_finish_closing(tl, transport,
				     stock_closing_by(transport, thread_of(tl, step)->id), step);
}

static void on_teardown(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct closing *closing = stock_closing_by(transport, thread_of(tl, step)->id);

	if (!closing)
		return;
	if (closing->reason.cause == XPRT_TRACE_CAUSE_UNKNOWN && step->n.status == -ECONNABORTED)
		closing->reason.cause = XPRT_TRACE_CAUSE_PEER;
	if (closing->reason.cause == XPRT_TRACE_CAUSE_UNKNOWN && step->n.status == -ENODEV)
		closing->reason.cause = XPRT_TRACE_CAUSE_DEVICE_REMOVAL;
	if (closing->destroying) {
		stock_finish_closing(tl, transport, closing, step);
		transport->draining_until = step->ts + DRAIN_TIME;
	}
}

/*
 * TCP closes in two runs of one work item, and any two workers can run them.
 * So the socket says which close is over, where its events were recorded.
 */
static struct closing *closing_that_ends(struct timeline *tl, struct transport *transport,
					 const struct step *step)
{
	s64 socket = stock_socket_shut_down(tl, transport, step);
	struct closing *closing = stock_closing_by(transport, thread_of(tl, step)->id);
	struct conn *conn = stock_conn_by_socket(transport, socket);

	if (socket != NONE && stock_closing_of(transport, socket))
		return stock_closing_of(transport, socket);
	if (conn && conn->record.established) {
		if (!closing || closing->socket != NONE)
			closing = stock_closing_of(transport, NONE);
		if (!closing)
			closing = stock_start_closing(transport,
						      reason_for(XPRT_TRACE_CAUSE_UNKNOWN),
						      step->ts);
		closing->socket = socket;
		return closing;
	}
	if (closing && (socket == NONE || closing->socket == NONE))
		return closing;
	if (!transport->shared && transport->nr_closings && socket == NONE)
		return transport->closings;
	if (!step_flag(step, XPRT_CONNECTED))
		return NULL;
	closing = stock_closing_by(transport, 0);
	return closing ? closing :
			 stock_start_closing(transport, reason_for(XPRT_TRACE_CAUSE_UNKNOWN),
					     step->ts);
}

static void on_close(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct closing *closing = closing_that_ends(tl, transport, step);

	if (closing)
		stock_finish_closing(tl, transport, closing, step);
}

void stock_close_step(struct timeline *tl, struct transport *transport, const struct step *step)
{
	switch (step->kind) {
	case STEP_FAULT:
		/* An injection has no handler to force the close; its event comes from the peer. */
		if (step->n.cause == XPRT_TRACE_CAUSE_INJECTED)
			stock_start_closing(transport, reason_for(step->n.cause), step->ts);
		else
			note_fault(tl, step, reason_for(step->n.cause));
		break;
	case STEP_FORCE_CLOSE:
		on_force_close(tl, transport, step);
		break;
	case STEP_CLOSE_START:
		on_close_start(tl, transport, step);
		break;
	case STEP_TEARDOWN:
		on_teardown(tl, transport, step);
		break;
	case STEP_CLOSE:
		on_close(tl, transport, step);
		break;
	case STEP_DESTROY:
		on_destroy(tl, transport, step);
		break;
	default:
		break;
	}
}
