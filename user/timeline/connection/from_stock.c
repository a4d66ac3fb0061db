// SPDX-License-Identifier: GPL-2.0
/*
 * Connections from stock steps, which name a transport only by its peer. Where
 * a peer has several connections and no socket tells them apart, a step goes to
 * the oldest that suits it, which is then partial.
 */
#include <errno.h>

#include "decode/codes.h"
#include "timeline/connection/stock.h"
#include "timeline/request/task.h"

struct conn *stock_conn_by_socket(const struct transport *transport, s64 socket)
{
	for (u32 i = 0; socket != NONE && i < transport->nr_conns; i++)
		if (transport->conns[i]->socket == socket)
			return transport->conns[i];
	return NULL;
}

static struct conn *conn_by_id(const struct transport *transport, u64 id)
{
	for (u32 i = 0; transport && i < transport->nr_conns; i++)
		if (transport->conns[i]->record.op.id == id)
			return transport->conns[i];
	return NULL;
}

struct conn *stock_pick_conn(struct transport *transport, bool established, s64 socket)
{
	struct conn *found = stock_conn_by_socket(transport, socket);

	if (found)
		return found->record.established == established ? found : NULL;
	for (u32 i = 0; i < transport->nr_conns; i++) {
		struct conn *conn = transport->conns[i];

		if (conn->record.established != established ||
		    (socket != NONE && conn->socket != NONE))
			continue;
		if (found) {
			found->record.op.missing |= MISSING_EVENTS;
			conn->record.op.missing |= MISSING_EVENTS;
		} else {
			found = conn;
		}
	}
	if (found && socket != NONE)
		found->socket = socket;
	return found;
}

/* Its waiter has woken, and no step has said that it succeeded. */
void stock_give_up_attempt(struct timeline *tl, struct transport *transport, struct conn *conn)
{
	u64 outcomes = STEP_BIT(ATTEMPT_DONE) | STEP_BIT(SOCKET_STATE) | STEP_BIT(SEND_DONE);
	s64 status = conn->waiter_status;

	/* A waiter wakes after a success too. */
	if (status != -ETIMEDOUT && status != -ENOTCONN && !stock_shows(tl, outcomes)) {
		conn->record.op.missing |= MISSING_EVENTS;
		conn_abandon(tl, transport, conn, conn->waiter_woke_at);
		return;
	}
	conn_fail(tl, transport, conn, status == -ETIMEDOUT ? status : NONE, conn->waiter_woke_at);
}

struct conn *stock_start_attempt(struct timeline *tl, struct transport *transport,
				 const struct step *step)
{
	struct conn *conn;

	/* A transport connects only when its last connection is gone. */
	if (!transport->shared && transport->nr_conns == 1 && transport->nr_closings == 1 &&
	    transport->conns[0]->record.established)
		stock_finish_closing(tl, transport, transport->closings, step);

	/* One whose waiter has come back for another has failed. A time-out leaves it running. */
	for (u32 i = transport->nr_conns; i--;) {
		conn = transport->conns[i];
		if (!conn->record.established && conn->waiter_woke_at != NONE &&
		    (conn->waiter_status != -ETIMEDOUT || !transport->shared))
			stock_give_up_attempt(tl, transport, conn);
		else if (conn->record.op.missing & MISSING_EVENTS && !transport->shared)
			conn_abandon(tl, transport, conn, step->ts);
	}
	conn = conn_open(tl, transport, PHASE_CONNECTING, step->ts);
	operation_log(tl, &conn->record.op, step);
	return conn;
}

static void on_connect(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct thread *thread = thread_of(tl, step);

	thread->connect_at = step->ts;
	thread->connect_peer = step->peer;
	thread->attempt = 0;
	if (!tl->module_has_connections && step_flag(step, XPRT_BOUND) &&
	    !step_flag(step, XPRT_CONNECTED | XPRT_CONNECTING | XPRT_CLOSE_WAIT | XPRT_CLOSING) &&
	    !tls_stock_step(tl, transport, step)) {
		struct conn *conn = stock_start_attempt(tl, transport, step);

		conn->asked_by = thread->id;
		thread->attempt = conn->record.op.id;
	}
}

static void on_attempt(struct timeline *tl, struct transport *transport, const struct step *step)
{
	for (u32 i = 0; i < transport->nr_conns; i++) {
		struct conn *conn = transport->conns[i];

		if (!conn->record.established && conn->asked_by == thread_of(tl, step)->id) {
			conn->asked_by = 0;
			operation_log(tl, &conn->record.op, step);
			return;
		}
	}
	stock_start_attempt(tl, transport, step);
}

void stock_end_attempt(struct timeline *tl, struct transport *transport, const struct step *step,
		       s64 status)
{
	struct conn *conn = stock_pick_conn(transport, false, step->n.socket);

	if (!conn && stock_conn_by_socket(transport, step->n.socket))
		return;
	if (!conn) {
		conn = conn_open_late(tl, transport, PHASE_CONNECTING, step->ts);
		conn->socket = step->n.socket;
	}
	operation_log(tl, &conn->record.op, step);
	if (status)
		conn_fail(tl, transport, conn, status, step->ts);
	else
		conn_establish(tl, transport, conn, step->ts);
}

static void transport_step(struct timeline *tl, struct transport *transport,
			   const struct step *step)
{
	switch (step->kind) {
	case STEP_CREATE:
		transport->shared |= transport->nr_created++ || transport->nr_conns;
		break;
	case STEP_ATTEMPT:
		on_attempt(tl, transport, step);
		break;
	case STEP_ATTEMPT_DONE:
		thread_of(tl, step)->failed_status = step->n.status;
		stock_end_attempt(tl, transport, step, step->n.status);
		break;
	case STEP_SOCKET_CONNECT ... STEP_SOCKET_ERROR:
		stock_socket_step(tl, transport, step);
		break;
	default:
		stock_close_step(tl, transport, step);
	}
}

void stock_conn_step(struct timeline *tl, const struct step *step)
{
	struct transport *transport;

	if (step->kind == STEP_COMPLETION) {
		stock_completion_error(tl, step);
		return;
	}
	if (step->kind == STEP_CM_EVENT && step->n.socket == NONE) {
		stock_cm_event(tl, step);
		return;
	}
	if (step->kind >= STEP_SOCKET_CONNECT && step->kind <= STEP_SOCKET_ERROR)
		transport = stock_transport_of_socket(tl, step);
	else
		transport = transport_by_peer(tl, step->peer);
	if (!transport)
		return;
	transport_learn_kind(transport, step->n.transport);
	tl->sees_stock_states |= step->n.flags != NONE;
	if (step->kind == STEP_CONNECT)
		on_connect(tl, transport, step);
	else if (!tl->module_has_connections && !tls_stock_step(tl, transport, step) &&
		 !old_conn_step(tl, transport, step))
		transport_step(tl, transport, step);
}

/* Some failures, such as an address that does not resolve, show only in the waiter's status. */
void stock_conn_waiter_woke(struct timeline *tl, struct task *task, const struct step *step)
{
	struct conn *conn = conn_by_id(task->transport, task->attempt);
	struct thread *thread = thread_of(tl, step);
	s64 status = step->n.status;

	/* A worker wakes the waiters last of all, and by then one can have begun a new attempt. */
	bool is_late = status && status == thread->failed_status;

	if (status == thread->failed_status)
		thread->failed_status = 0;
	if (!conn || conn->record.established || is_late || status == -KERNEL_ERESTARTSYS)
		return;
	if (status == NONE || status >= 0 || status == -EAGAIN || status == -ENOTCONN ||
	    status == -ETIMEDOUT) {
		conn->waiter_woke_at = step->ts;
		conn->waiter_status = status;
	} else {
		conn_fail(tl, task->transport, conn, status, step->ts);
	}
}

/* When the attempt succeeded, given that its transport was in use at @ts. */
static s64 established_at(const struct conn *conn, s64 ts)
{
	return conn->waiter_woke_at != NONE && conn->waiter_status != -ETIMEDOUT ?
		       conn->waiter_woke_at :
		       ts;
}

/* A transmission shows that the transport is up, where no other step has. */
void stock_conn_sent(struct timeline *tl, struct task *task, s64 ts)
{
	struct transport *transport = task->transport;
	struct conn *conn = task->attempt ? conn_by_id(transport, task->attempt) : NULL;

	transport->watched = true;
	task->attempt = 0;
	if (unlikely(transport->nr_helpers) && tls_stock_helped(transport))
		return;
	if (conn && !conn->record.established) {
		conn_establish(tl, transport, conn, established_at(conn, ts));
	} else if (transport->down) {
		conn = transport->nr_conns ? transport->conns[0] : NULL;
		if (conn && conn->waiter_woke_at != NONE) {
			conn_establish(tl, transport, conn, established_at(conn, ts));
			return;
		}
		transport->shared = true;
		transport_set_down(tl, transport, false, ts);
	}
}

void stock_conns_discard(struct timeline *tl)
{
	struct transport *transport;

	for (size_t pos = 0; (transport = map_next(&tl->peers, &pos));) {
		while (transport->nr_conns)
			conn_discard(transport, transport->conns[0]);
		transport->down = false;
		transport->nr_closings = 0;
	}
}
