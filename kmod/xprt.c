// SPDX-License-Identifier: GPL-2.0
/*
 * Connection probes in the generic layer, common to every transport.
 */
#include <trace/events/sunrpc.h>
#include <trace/events/xprt_op.h>

#include "attach.h"
#include "conn.h"

/* xprt_create_transport() stores the server's name as its last step that can fail. */
static bool has_server_name(const struct rpc_xprt *xprt)
{
	return xprt->servername;
}

static void on_create(void *data, const struct rpc_xprt *xprt)
{
	u32 purpose = xprt_trace_in_tls_worker() ? XPRT_FSM_FOR_HANDSHAKE : 0;

	xprt_trace_report_locked(xprt_trace_conn_lock_new(xprt), CREATE, .code = purpose);
}

XPRT_TRACE_PROTOTYPE(xprt_lock_connect, bool, struct rpc_xprt *,
		     struct rpc_task *, void *);

/* The first thing ->connect() does. xprt_connect fires per waiting task. */
static int on_lock_connect(struct kprobe *kp, struct pt_regs *regs)
{
	xprt_trace_report(xprt_trace_arg(regs, 0), CONNECT);
	return 0;
}

static void on_autoclose(void *data, const struct rpc_xprt *xprt)
{
	xprt_trace_report(xprt, AUTOCLOSE);
}

static void on_disconnect_done(void *data, const struct rpc_xprt *xprt)
{
	xprt_trace_report(xprt, CLOSED);
}

static void on_destroy(void *data, const struct rpc_xprt *xprt)
{
	struct xprt_trace_conn *conn = has_server_name(xprt) ? xprt_trace_conn_lock(xprt) : NULL;

	if (conn)
		conn->destroyed = true;
	xprt_trace_report_locked(conn, DESTROY);
}

XPRT_TRACE_PROTOTYPE(xprt_free, void, struct rpc_xprt *);

/*
 * The server's name has been freed by now. Its pointer decides only if tracking
 * began after xprt_destroy(), so a kernel may clear it without harm.
 */
static int on_free(struct kprobe *kp, struct pt_regs *regs)
{
	const struct rpc_xprt *xprt = xprt_trace_arg(regs, 0);

	if (xprt_trace_conn_was_destroyed(xprt) || has_server_name(xprt))
		xprt_trace_report(xprt, FREE);
	else
		trace_xprt_op_destroy(xprt, 0, false, XPRT_TRACE_CAUSE_UNKNOWN,
				      0, true);
	xprt_trace_id_release(xprt);
	return 0;
}

/* Announces a busy transport also when no request event is enabled. */
static void on_traffic(void *data, const struct rpc_rqst *req, int status)
{
	xprt_trace_conn_announce(req->rq_xprt);
}

struct xprt_trace_probe xprt_trace_xprt_probes[] = {
	XPRT_TRACE_KPROBE(SUNRPC, xprt_free, on_free, NEED_CONN | NEED_OWN_IDS),
	XPRT_TRACE_TRACEPOINT(SUNRPC, xprt_create, on_create, NEED_CONN),
	XPRT_TRACE_KPROBE(SUNRPC, xprt_lock_connect, on_lock_connect, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(SUNRPC, xprt_disconnect_auto, on_autoclose, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(SUNRPC, xprt_disconnect_done, on_disconnect_done, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(SUNRPC, xprt_destroy, on_destroy, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(SUNRPC, xprt_transmit, on_traffic, NEED_STATE),
	{}
};
