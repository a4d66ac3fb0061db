// SPDX-License-Identifier: GPL-2.0
/*
 * RPC-with-TLS. To connect, a TLS transport makes a plain TCP transport to the
 * same peer, probes the server through it, and does the handshake on its
 * socket. It takes the socket over if that succeeds, and destroys the helper
 * either way. The user has one attempt to connect, not two.
 */
#include "decode/codes.h"
#include "timeline/connection/stock.h"
#include "util/span.h"

static struct conn *open_attempt(const struct transport *transport)
{
	struct conn *conn = transport && transport->nr_conns ? transport->conns[0] : NULL;

	return conn && !conn->record.established ? conn : NULL;
}

void tls_module_created(struct timeline *tl, struct transport *helper)
{
	struct transport *other;

	helper->helps_xprt = NONE;
	if (helper->kind != XPRT_TRACE_TRANSPORT_TCP || tl->xprts.count > MAX_SEARCHED_TRANSPORTS)
		return;
	for (size_t pos = 0; (other = map_next(&tl->xprts, &pos));) {
		struct conn *conn = open_attempt(other);

		if (conn && !conn->has_helper && other->helps_xprt == NONE &&
		    other->peer == helper->peer && other->kind == helper->kind) {
			conn->has_helper = true;
			helper->helps_xprt = other->xprt;
			helper->helps_conn = conn->record.op.id;
			return;
		}
	}
}

/*
 * The attempt that @helper connects for, or NULL. Only an earlier module reports a
 * helper's connection. It then reports no start of the attempt, unlike that of plain TCP.
 */
struct conn *tls_module_helped(struct timeline *tl, const struct transport *helper)
{
	struct transport *other = helper->helps_xprt == NONE ?
					  NULL :
					  map_get(&tl->xprts, helper->helps_xprt);
	struct conn *conn = other && other->nr_conns ? other->conns[0] : NULL;

	return conn && conn->record.op.id == helper->helps_conn && !conn->started ? conn : NULL;
}

/* Returns whether @conn was a helper's, and so is gone. Its failure is then the attempt's. */
bool tls_module_closed(struct timeline *tl, struct transport *helper, struct conn *conn, s64 ts)
{
	struct conn *helped = tls_module_helped(tl, helper);

	if (!helped)
		return false;
	if (!helped->record.established) {
		helped->record.reason.cause = XPRT_TRACE_CAUSE_CONNECT_FAILED;
		helped->record.reason.status = conn->record.reason.status;
		helped->record.reason.tls = conn->record.established;
		helped->waiter_woke_at = ts;
	}
	conn_discard(helper, conn);
	return true;
}

/* Stock events give both transports one name, so the helper's socket is the attempt's own. */
struct conn *tls_stock_helped(const struct transport *transport)
{
	for (u32 i = 0; transport->nr_helpers && i < transport->nr_conns; i++)
		if (transport->conns[i]->has_helper)
			return transport->conns[i];
	return NULL;
}

/* A mount makes its transports itself. A worker makes one for an attempt that has no socket. */
static bool stock_created(struct timeline *tl, struct transport *transport, const struct step *step)
{
	const char *comm = source_comm(tl->config.source, step->event);

	if (!comm || !span_starts(span_of(comm), "kworker") ||
	    transport->kind == XPRT_TRACE_TRANSPORT_RDMA)
		return false;
	for (u32 i = 0; i < transport->nr_conns; i++) {
		struct conn *conn = transport->conns[i];

		if (!conn->record.established && !conn->has_helper && conn->socket == NONE) {
			conn->has_helper = true;
			conn->asked_by = thread_of(tl, step)->id;
			transport->nr_helpers++;
			return true;
		}
	}
	return false;
}

/* Returns whether @step is a helper's. */
bool tls_stock_step(struct timeline *tl, struct transport *transport, const struct step *step)
{
	struct conn *conn = tls_stock_helped(transport);

	if (step->kind == STEP_CREATE)
		return stock_created(tl, transport, step);
	if (step->kind == STEP_CONNECT)
		return conn && conn->asked_by == thread_of(tl, step)->id;
	if (step->kind == STEP_DESTROY && transport->nr_helpers) {
		transport->nr_helpers--;
		if (conn && conn->record.reason.tls && step_flag(step, XPRT_CONNECTED))
			conn_fail(tl, transport, conn, NONE, step->ts);
		return true;
	}

	/* TCP has connected. If the attempt fails from now on, it is the handshake that does. */
	conn = stock_conn_by_socket(transport, step->n.socket);
	if (step->kind != STEP_SOCKET_STATE || step->n.code != SOCKET_ESTABLISHED || !conn ||
	    !conn->has_helper)
		return false;
	transport_learn_kind(transport, XPRT_TRACE_TRANSPORT_TCP);
	conn->record.reason.tls = true;
	return true;
}
