// SPDX-License-Identifier: GPL-2.0
/*
 * Connection probes in the generic layer, common to every transport.
 */
#include <trace/events/sunrpc.h>
#include <trace/events/xprt_op.h>

#include "attach.h"
#include "conn.h"

/*
 * xprt_create_transport() stores the server's name as its last step that can
 * fail, and the pointer is never cleared.
 */
static bool setup_failed(const struct rpc_xprt *xprt)
{
	return !xprt->servername;
}

static void on_create(void *data, const struct rpc_xprt *xprt)
{
	xprt_trace_report_locked(xprt_trace_conn_lock_new(xprt), CREATE);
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
	if (!setup_failed(xprt))
		xprt_trace_report(xprt, DESTROY);
}

XPRT_TRACE_PROTOTYPE(xprt_free, void, struct rpc_xprt *);

static int on_free(struct kprobe *kp, struct pt_regs *regs)
{
	const struct rpc_xprt *xprt = xprt_trace_arg(regs, 0);

	if (setup_failed(xprt))
		trace_xprt_op_destroy(xprt, 0, false, XPRT_TRACE_CAUSE_UNKNOWN,
				      0, true);
	else
		xprt_trace_report(xprt, FREE);
	return 0;
}

/* Announces a busy transport also when no request event is enabled. */
static void on_traffic(void *data, const struct rpc_rqst *req, int status)
{
	xprt_trace_conn_announce(req->rq_xprt);
}

struct xprt_trace_probe xprt_trace_xprt_probes[] = {
	XPRT_TRACE_TRACEPOINT(SUNRPC, xprt_create, on_create, NEED_CONN),
	XPRT_TRACE_KPROBE(SUNRPC, xprt_lock_connect, on_lock_connect, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(SUNRPC, xprt_disconnect_auto, on_autoclose, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(SUNRPC, xprt_disconnect_done, on_disconnect_done, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(SUNRPC, xprt_destroy, on_destroy, NEED_CONN),
	XPRT_TRACE_KPROBE(SUNRPC, xprt_free, on_free, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(SUNRPC, xprt_transmit, on_traffic, NEED_STATE),
	{}
};
