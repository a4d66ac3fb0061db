// SPDX-License-Identifier: GPL-2.0
/*
 * Connections from stock steps. These name a transport only by its peer, and
 * never say why it closed: the cause is what the thread that forces the close
 * had just seen. Where a peer has several connections and no socket tells them
 * apart, a step goes to the oldest that suits it, which is then partial.
 */
#include <errno.h>

#include "decode/codes.h"
#include "timeline/internal.h"
#include "util/alloc.h"

/* A handler forces the close at once; a fault that is older had no such effect. */
#define FAULT_LIFETIME (100 * NS_PER_MS)

struct link *stock_link_by_socket(const struct transport *transport, s64 socket)
{
	for (u32 i = 0; socket != NONE && i < transport->nr_links; i++)
		if (transport->links[i]->socket == socket)
			return transport->links[i];
	return NULL;
}

static struct link *link_by_id(const struct transport *transport, u64 id)
{
	for (u32 i = 0; transport && i < transport->nr_links; i++)
		if (transport->links[i]->conn.op.id == id)
			return transport->links[i];
	return NULL;
}

static struct link *pick(struct transport *transport, bool established, s64 socket)
{
	struct link *found = stock_link_by_socket(transport, socket);

	if (found)
		return found->conn.established == established ? found : NULL;
	for (u32 i = 0; i < transport->nr_links; i++) {
		struct link *link = transport->links[i];

		if (link->conn.established != established ||
		    (socket != NONE && link->socket != NONE))
			continue;
		if (found) {
			found->conn.op.missing |= MISSING_EVENTS;
			link->conn.op.missing |= MISSING_EVENTS;
		} else {
			found = link;
		}
	}
	if (found && socket != NONE)
		found->socket = socket;
	return found;
}

static struct link *start_attempt(struct timeline *tl, struct transport *transport,
				  const struct step *step)
{
	struct link *link;

	/* One whose waiter has come back for another has failed. */
	for (u32 i = transport->nr_links; i--;) {
		link = transport->links[i];
		if (!link->conn.established && link->waiter_woke_at != NONE)
			link_fail(tl, transport, link, NONE, link->waiter_woke_at);
		else if (link->conn.op.missing & MISSING_EVENTS && !transport->shared)
			link_abandon(tl, transport, link, step->ts);
	}
	link = link_open(tl, transport, PHASE_CONNECTING, step->ts);
	operation_log(tl, &link->conn.op, step);
	return link;
}

static void on_connect(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct thread *thread = thread_of(tl, step);

	tl->sees_connects = true;
	thread->connect_at = step->ts;
	thread->connect_peer = step->peer;
	thread->attempt = 0;
	if (!tl->module_has_connections && step_flag(step, XPRT_BOUND) &&
	    !step_flag(step, XPRT_CONNECTED | XPRT_CONNECTING | XPRT_CLOSE_WAIT)) {
		struct link *link = start_attempt(tl, transport, step);

		link->asked_by = thread->id;
		thread->attempt = link->conn.op.id;
	}
}

static void on_attempt(struct timeline *tl, struct transport *transport, const struct step *step)
{
	for (u32 i = 0; i < transport->nr_links; i++) {
		struct link *link = transport->links[i];

		if (!link->conn.established && link->asked_by == thread_of(tl, step)->id) {
			link->asked_by = 0;
			operation_log(tl, &link->conn.op, step);
			return;
		}
	}
	start_attempt(tl, transport, step);
}

static void end_attempt(struct timeline *tl, struct transport *transport, const struct step *step,
			s64 status)
{
	struct link *link = pick(transport, false, step->n.socket);

	if (!link && stock_link_by_socket(transport, step->n.socket))
		return;
	if (!link) {
		link = link_open_late(tl, transport, PHASE_CONNECTING, step->ts);
		link->socket = step->n.socket;
	}
	operation_log(tl, &link->conn.op, step);
	if (status)
		link_fail(tl, transport, link, status, step->ts);
	else
		link_establish(tl, transport, link, step->ts);
}

struct closing *stock_start_closing(struct transport *transport, struct close_reason reason, s64 ts)
{
	struct closing *closing;

	if (!transport->closings)
		transport->closings = xcalloc(TRANSPORT_MAX_LINKS, sizeof(*closing));
	if (transport->nr_closings == TRANSPORT_MAX_LINKS)
		transport->nr_closings = 0;
	closing = &transport->closings[transport->nr_closings++];
	*closing = (struct closing){
		.reason = reason, .since = ts, .closed_at = NONE, .socket = NONE
	};
	return closing;
}

/* The oldest close that @closer carries out, or, for 0, that no thread does yet. */
static struct closing *closing_by(const struct transport *transport, s32 closer)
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
	struct link *link = pick(transport, true, closing->socket);
	struct closing *end = transport->closings + --transport->nr_closings;

	if (!link)
		link = link_open_late(tl, transport, PHASE_CLOSING, closing->since);
	link->conn.reason = closing->reason;
	link_enter(tl, link, PHASE_CLOSING, closing->since);
	memmove(closing, closing + 1, (end - closing) * sizeof(*closing));
	operation_log(tl, &link->conn.op, step);
	link_close(tl, transport, link, step->ts);
}

static void note_fault(struct timeline *tl, const struct step *step, struct close_reason reason)
{
	struct thread *thread = thread_of(tl, step);

	thread->fault = reason;
	thread->fault_at = step->ts;
	thread->fault_peer = step->peer;
}

static void on_completion_error(struct timeline *tl, const struct step *step)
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
static void on_cm_event(struct timeline *tl, const struct step *step)
{
	struct transport *transport = map_get(&tl->peers, (uintptr_t)step->peer);
	struct close_reason reason = reason_for(XPRT_TRACE_CAUSE_PEER);

	for (u32 i = 0; transport && i < transport->nr_links; i++) {
		if (transport->links[i]->conn.reason.cm_event == NONE &&
		    link_note_cm_failure(transport->links[i], step)) {
			operation_log(tl, &transport->links[i]->conn.op, step);
			return;
		}
	}
	if (step->n.code == CM_DEVICE_REMOVAL)
		reason.cause = XPRT_TRACE_CAUSE_DEVICE_REMOVAL;
	else if (step->n.code == CM_DISCONNECTED)
		reason.cm_event = step->n.code;
	else
		return;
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
	struct closing *closing = asked_for || !transport->shared ? closing_by(transport, 0) : NULL;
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
	struct link *link = step_flag(step, XPRT_CONNECTING) ? pick(transport, false, NONE) : NULL;

	if (link) {
		link->conn.reason.cause = XPRT_TRACE_CAUSE_UNMOUNT;
		link_close(tl, transport, link, step->ts);
	}
	on_close_start(tl, transport, step);
	transport->stock_xprt = NONE;
	if (transport->nr_dropped && !step_flag(step, XPRT_CONNECTED))
		transport->nr_dropped--;
	if (transport->nr_created && !--transport->nr_created && transport->nr_links <= 1)
		transport->shared = false;

	/* Without the transport's own events, no further step comes. */
	if (!transport->kind && closing_by(transport, thread_of(tl, step)->id))
		stock_finish_closing(tl, transport, closing_by(transport, thread_of(tl, step)->id),
				     step);
}

static void on_teardown(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct closing *closing = closing_by(transport, thread_of(tl, step)->id);

	if (!closing)
		return;
	if (closing->reason.cause == XPRT_TRACE_CAUSE_UNKNOWN && step->n.status == -ECONNABORTED)
		closing->reason.cause = XPRT_TRACE_CAUSE_PEER;
	if (closing->reason.cause == XPRT_TRACE_CAUSE_UNKNOWN && step->n.status == -ENODEV)
		closing->reason.cause = XPRT_TRACE_CAUSE_DEVICE_REMOVAL;
	if (closing->destroying)
		stock_finish_closing(tl, transport, closing, step);
}

static void on_close(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct closing *closing = closing_by(transport, thread_of(tl, step)->id);
	bool was_connected = step_flag(step, XPRT_CONNECTED);

	if (!closing && (was_connected || !transport->shared))
		closing = closing_by(transport, 0);
	if (!closing && was_connected)
		closing = stock_start_closing(transport, reason_for(XPRT_TRACE_CAUSE_UNKNOWN),
					      step->ts);
	if (closing)
		stock_finish_closing(tl, transport, closing, step);
}

/* The peer closed or reset the socket, or it timed out. */
static void socket_lost(struct transport *transport, const struct step *step, s64 status)
{
	struct close_reason reason = reason_for(XPRT_TRACE_CAUSE_UNKNOWN);

	if (status == -ETIMEDOUT)
		reason.cause = XPRT_TRACE_CAUSE_TIMEOUT;
	else if (status == NONE || status == -ECONNRESET || status == -EPIPE)
		reason.cause = XPRT_TRACE_CAUSE_PEER;
	reason.status = status;
	if (!stock_closing_of(transport, step->n.socket))
		stock_start_closing(transport, reason, step->ts)->socket = step->n.socket;
}

static void on_socket(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct closing *closing = closing_by(transport, thread_of(tl, step)->id);
	s64 state = step->n.code;
	s64 status = step->n.status;

	if (step->kind == STEP_SOCKET_CONNECT) {
		if (status == -EINPROGRESS || status == -EALREADY)
			pick(transport, false, step->n.socket);
		else
			end_attempt(tl, transport, step, status);
	} else if (step->kind == STEP_SOCKET_ERROR) {
		if (state == SOCKET_SYN_SENT || pick(transport, false, step->n.socket))
			end_attempt(tl, transport, step, status);
		else
			socket_lost(transport, step, status);
	} else if (state == SOCKET_ESTABLISHED) {
		transport_learn_kind(transport, XPRT_TRACE_TRANSPORT_TCP);
		end_attempt(tl, transport, step, 0);
	} else if (closing && closing->socket == NONE &&
		   !stock_closing_of(transport, step->n.socket)) {
		closing->socket = step->n.socket;
	} else if (state == SOCKET_CLOSE_WAIT) {
		socket_lost(transport, step, NONE);
	}
}

static void transport_step(struct timeline *tl, struct transport *transport,
			   const struct step *step)
{
	switch (step->kind) {
	case STEP_CREATE:
		transport->shared |= transport->nr_created++ || transport->nr_links;
		break;
	case STEP_ATTEMPT:
		on_attempt(tl, transport, step);
		break;
	case STEP_ATTEMPT_DONE:
		end_attempt(tl, transport, step, step->n.status);
		break;
	case STEP_FAULT:
		/* An injection has no handler to force the close; its event comes from the peer. */
		if (step->n.cause == XPRT_TRACE_CAUSE_INJECTED)
			stock_start_closing(transport, reason_for(step->n.cause), step->ts);
		else
			note_fault(tl, step, reason_for(step->n.cause));
		break;
	case STEP_SOCKET_CONNECT ... STEP_SOCKET_ERROR:
		on_socket(tl, transport, step);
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

void stock_link_step(struct timeline *tl, const struct step *step)
{
	struct transport *transport;

	if (step->kind == STEP_COMPLETION) {
		on_completion_error(tl, step);
		return;
	}
	if (step->kind == STEP_CM_EVENT && step->n.socket == NONE) {
		on_cm_event(tl, step);
		return;
	}
	transport = transport_by_peer(tl, step->peer);
	if (!transport)
		return;
	transport_learn_kind(transport, step->n.transport);
	tl->sees_stock_states |= step->n.flags != NONE;
	if (step->kind == STEP_CONNECT)
		on_connect(tl, transport, step);
	else if (!tl->module_has_connections && !old_link_step(tl, transport, step))
		transport_step(tl, transport, step);
}

/* Some failures, such as an address that does not resolve, show only in the waiter's status. */
void stock_link_waiter_woke(struct timeline *tl, struct task *task, const struct step *step)
{
	struct link *link = link_by_id(task->transport, task->attempt);
	s64 status = step->n.status;

	if (!link || link->conn.established || status == -ETIMEDOUT ||
	    status == -KERNEL_ERESTARTSYS)
		return;
	if (status == NONE || status >= 0 || status == -EAGAIN || status == -ENOTCONN)
		link->waiter_woke_at = step->ts;
	else
		link_fail(tl, task->transport, link, status, step->ts);
}

/* A transmission shows that the transport is up, where no other step has. */
void stock_link_sent(struct timeline *tl, struct task *task, s64 ts)
{
	struct transport *transport = task->transport;
	struct link *link = task->attempt ? link_by_id(transport, task->attempt) : NULL;

	transport->watched = true;
	task->attempt = 0;
	if (link && !link->conn.established) {
		link_establish(tl, transport, link,
			       link->waiter_woke_at != NONE ? link->waiter_woke_at : ts);
	} else if (transport->down) {
		link = transport->nr_links ? transport->links[0] : NULL;
		if (link && link->waiter_woke_at != NONE) {
			link_establish(tl, transport, link, link->waiter_woke_at);
			return;
		}
		transport->shared = true;
		transport_set_down(tl, transport, false, ts);
	}
}

void stock_links_discard(struct timeline *tl)
{
	struct transport *transport;

	for (size_t pos = 0; (transport = map_next(&tl->peers, &pos));) {
		while (transport->nr_links)
			link_discard(transport, transport->links[0]);
		transport->down = false;
	}
}
