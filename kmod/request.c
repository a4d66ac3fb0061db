// SPDX-License-Identifier: GPL-2.0
/*
 * The five events of a request. They attach to the generic RPC client, so
 * they serve every kind of transport. This is the hot path: it takes no lock
 * unless an xprt_conn_state record is due.
 */
#include <trace/events/sunrpc.h>
#include <trace/events/xprt_op.h>

#include "attach.h"
#include "conn.h"
#include "exit_stats.h"

static void on_task_begin(void *data, const struct rpc_task *task,
			  const void *action)
{
	xprt_trace_conn_announce(xprt_trace_task_xprt(task));
	trace_xprt_op_begin(task);
}

static void on_buf_alloc(void *data, const struct rpc_task *task, int status)
{
	xprt_trace_conn_announce(task->tk_rqstp->rq_xprt);
	trace_xprt_op_allocate(task, status);
}

static void on_xdr_sendto(void *data, const struct rpc_task *task,
			  const struct xdr_buf *xdr)
{
	xprt_trace_conn_swap_sending(task->tk_rqstp->rq_xprt, task->tk_rqstp);
}

static void on_transmit(void *data, const struct rpc_rqst *req, int status)
{
	bool saw_sendto = xprt_trace_conn_swap_sending(req->rq_xprt, NULL) == req;

	if (xprt_trace_send_skipped(req, status, saw_sendto))
		return;
	xprt_trace_conn_announce(req->rq_xprt);
	trace_xprt_op_send(req, status);
}

XPRT_TRACE_PROTOTYPE(xprt_complete_rqst, void, struct rpc_task *, int);

static int on_complete_rqst(struct kprobe *kp, struct pt_regs *regs)
{
	const struct rpc_task *task = xprt_trace_arg(regs, 0);
	int copied = regs_get_kernel_argument(regs, 1);

	xprt_trace_conn_announce(task->tk_rqstp->rq_xprt);
	trace_xprt_op_reply(task->tk_rqstp, copied);
	return 0;
}

static void on_stats_latency(void *data, const struct rpc_task *task,
			     ktime_t backlog, ktime_t rtt, ktime_t execute)
{
	xprt_trace_pass_counted(task, execute);
}

XPRT_TRACE_PROTOTYPE(xprt_release, void, struct rpc_task *);

static int on_release(struct kprobe *kp, struct pt_regs *regs)
{
	const struct rpc_task *task = xprt_trace_arg(regs, 0);
	struct xprt_trace_pass pass;

	if (!xprt_trace_task_is_running(task) || !xprt_trace_pass_released(task, &pass))
		return 0;
	xprt_trace_conn_announce(xprt_trace_task_xprt(task));
	trace_xprt_op_free(task, &pass, xprt_trace_release_is_final(task));
	return 0;
}

struct xprt_trace_probe xprt_trace_request_probes[] = {
	XPRT_TRACE_TRACEPOINT(SUNRPC, rpc_task_begin, on_task_begin, NEED_BEGIN),
	XPRT_TRACE_TRACEPOINT(SUNRPC, rpc_buf_alloc, on_buf_alloc, NEED_ALLOCATE),
	XPRT_TRACE_TRACEPOINT(SUNRPC, xprt_transmit, on_transmit, NEED_SEND),
	XPRT_TRACE_TRACEPOINT(SUNRPC, rpc_xdr_sendto, on_xdr_sendto, NEED_SEND),
	XPRT_TRACE_KPROBE(SUNRPC, xprt_complete_rqst, on_complete_rqst, NEED_REPLY),
	XPRT_TRACE_KPROBE(SUNRPC, xprt_release, on_release, NEED_FREE,
			  .count_missed = xprt_trace_missed_releases),
	XPRT_TRACE_TRACEPOINT(SUNRPC, rpc_stats_latency, on_stats_latency, NEED_FREE),
	{}
};
