// SPDX-License-Identifier: GPL-2.0
/*
 * Connections from the stock events of a socket, whose inode number tells the
 * connections to one peer apart. A socket still gives events after its
 * connection is over, and those only echo the close.
 */
#include <errno.h>

#include "decode/codes.h"
#include "decode/peer.h"
#include "timeline/connection/stock.h"

/* A thread shuts the socket down just before it reports the close. */
#define MAX_SHUTDOWN_AGE NS_PER_S

static s64 *dead_socket(struct transport *transport, s64 socket)
{
	for (u32 i = 0; i < MIN(transport->nr_dead_sockets, TRANSPORT_MAX_CONNS); i++)
		if (transport->dead_sockets[i] == socket)
			return socket == NONE ? NULL : &transport->dead_sockets[i];
	return NULL;
}

static bool awaits_socket(const struct transport *transport)
{
	for (u32 i = 0; i < transport->nr_conns; i++)
		if (!transport->conns[i]->record.established && transport->conns[i]->socket == NONE)
			return true;
	return false;
}

/* A socket has no port before its connect has found a route, or after that was aborted. */
struct transport *stock_transport_of_socket(struct timeline *tl, const struct step *step)
{
	struct transport *transport, *waiting = NULL;

	if (!step->peer || !peer_lacks_port(step->peer))
		return transport_by_peer(tl, step->peer);
	if (tl->peers.count > MAX_SEARCHED_TRANSPORTS)
		return NULL;
	for (size_t pos = 0; (transport = map_next(&tl->peers, &pos));) {
		if (!peers_share_host(transport->peer, step->peer))
			continue;
		if (stock_conn_by_socket(transport, step->n.socket))
			return transport;
		if (step->kind == STEP_SOCKET_CONNECT && awaits_socket(transport) &&
		    (!waiting || transport->conns[transport->nr_conns - 1]->record.op.id >
					 waiting->conns[waiting->nr_conns - 1]->record.op.id))
			waiting = transport;
	}
	return waiting;
}

s64 stock_socket_shut_down(struct timeline *tl, const struct transport *transport,
			   const struct step *step)
{
	struct thread *thread = thread_of(tl, step);
	bool is_fresh = thread->socket_of == transport->peer &&
			step->ts - thread->socket_at < MAX_SHUTDOWN_AGE;

	thread->socket_of = NULL;
	return is_fresh ? thread->socket : NONE;
}

static void on_connect(struct timeline *tl, struct transport *transport, const struct step *step)
{
	s64 status = step->n.status;

	if (status != -EINPROGRESS && status != -EALREADY) {
		stock_end_attempt(tl, transport, step, status);
		return;
	}
	if (stock_pick_conn(transport, false, step->n.socket) ||
	    stock_conn_by_socket(transport, step->n.socket))
		return;

	/* Before 5.16 a waiter can close the last socket and connect anew, all in one event. */
	if (tl->sees_stock_states)
		stock_start_attempt(tl, transport, step)->socket = step->n.socket;
}

/* The peer closed or reset the socket, or it timed out. */
static void lose_socket(struct transport *transport, const struct step *step, s64 status)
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

static void on_error(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct conn *attempt = NULL;

	/* When this host aborts a socket, TCP reports a reset as if the peer had sent one. */
	bool is_local = step->n.status == -ECONNRESET &&
			step->n.socket_state == SOCKET_DISCONNECTING;

	if (!stock_closing_of(transport, step->n.socket))
		attempt = stock_pick_conn(transport, false, step->n.socket);
	if (attempt && is_local)
		conn_fail(tl, transport, attempt,
			  attempt->waiter_status == -ETIMEDOUT ? -ETIMEDOUT : NONE, step->ts);
	else if (attempt || (step->n.code == SOCKET_SYN_SENT && !is_local))
		stock_end_attempt(tl, transport, step, step->n.status);
	else if (!is_local)
		lose_socket(transport, step, step->n.status);
}

static void on_state(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct closing *closing = stock_closing_by(transport, thread_of(tl, step)->id);
	s64 state = step->n.code;

	if (state == SOCKET_ESTABLISHED) {
		transport_learn_kind(transport, XPRT_TRACE_TRANSPORT_TCP);
		stock_end_attempt(tl, transport, step, 0);
	} else if (state == SOCKET_CLOSE_WAIT) {
		lose_socket(transport, step, NONE);
	} else if (closing && closing->socket == NONE &&
		   !stock_closing_of(transport, step->n.socket)) {
		closing->socket = step->n.socket;
	}
}

void stock_socket_step(struct timeline *tl, struct transport *transport, const struct step *step)
{
	s64 *dead = dead_socket(transport, step->n.socket);
	struct thread *thread = thread_of(tl, step);
	s64 state = step->n.code;

	if (step->kind == STEP_SOCKET_STATE && state != SOCKET_ESTABLISHED &&
	    state != SOCKET_CLOSE_WAIT) {
		thread->socket = step->n.socket;
		thread->socket_at = step->ts;
		thread->socket_of = transport->peer;
	}

	/* Old kernels connect a socket again. */
	if (dead && (state == SOCKET_ESTABLISHED ||
		     (step->kind == STEP_SOCKET_CONNECT && state != SOCKET_CLOSE)))
		*dead = NONE;
	else if (dead)
		return;
	if (step->kind == STEP_SOCKET_CONNECT)
		on_connect(tl, transport, step);
	else if (step->kind == STEP_SOCKET_ERROR)
		on_error(tl, transport, step);
	else
		on_state(tl, transport, step);
}
