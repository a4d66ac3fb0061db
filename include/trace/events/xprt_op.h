/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The operations of an RPC client transport, on requests and on itself.
 * docs/reference/events.md describes the fields.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM xprt_op

#if !defined(_TRACE_XPRT_OP_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_XPRT_OP_H

#include <trace/misc/xprt_trace.h>

XPRT_TRACE_EXPORT(XPRT_TRACE_TRANSPORTS)
XPRT_TRACE_EXPORT(XPRT_TRACE_CAUSES)

TRACE_EVENT(xprt_op_begin,
	TP_PROTO(const struct rpc_task *task),

	TP_ARGS(task),

	TP_STRUCT__entry(
		XPRT_TRACE_TASK_FIELDS
		__string(program, xprt_trace_program(task))
		__string(proc, xprt_trace_proc(task))
		__field(u32, version)
		__array(char, comm, TASK_COMM_LEN)
	),

	TP_fast_assign(
		XPRT_TRACE_TASK_ASSIGN(task);
		xprt_trace_assign_str(program, xprt_trace_program(task));
		xprt_trace_assign_str(proc, xprt_trace_proc(task));
		__entry->version = xprt_trace_version(task);
		strscpy_pad(__entry->comm, current->comm, TASK_COMM_LEN);
	),

	XPRT_TRACE_PRINTK(begin)
);

TRACE_EVENT(xprt_op_allocate,
	TP_PROTO(const struct rpc_task *task, int status),

	TP_ARGS(task, status),

	TP_STRUCT__entry(
		XPRT_TRACE_TASK_FIELDS
		__field(u32, call_size)
		__field(u32, reply_size)
		__field(int, status)
	),

	TP_fast_assign(
		XPRT_TRACE_TASK_ASSIGN(task);
		__entry->call_size = task->tk_rqstp->rq_callsize;
		__entry->reply_size = task->tk_rqstp->rq_rcvsize;
		__entry->status = status;
	),

	XPRT_TRACE_PRINTK(allocate)
);

TRACE_EVENT(xprt_op_send,
	TP_PROTO(const struct rpc_rqst *req, int status),

	TP_ARGS(req, status),

	TP_STRUCT__entry(
		XPRT_TRACE_TASK_FIELDS
		__field(u32, bytes)
		__field(s64, send_ns)
		__field(u32, attempt)
		__field(s32, credits_used)
		__field(s32, credits_granted)
		__field(int, status)
	),

	TP_fast_assign(
		const struct rpc_xprt *xprt = req->rq_xprt;

		XPRT_TRACE_TASK_ASSIGN(req->rq_task);
		__entry->bytes = status ? 0 : xprt_trace_send_bytes(req);
		__entry->send_ns = !status && xprt_trace_has_xtime(req->rq_task, req) ?
			xprt_trace_since(req->rq_xtime) : -1;
		__entry->attempt = xprt_trace_attempts(req->rq_task, req);
		__entry->credits_used = xprt_trace_credits(xprt, xprt->cong);
		__entry->credits_granted = xprt_trace_credits(xprt, xprt->cwnd);
		__entry->status = status;
	),

	XPRT_TRACE_PRINTK(send)
);

TRACE_EVENT(xprt_op_reply,
	TP_PROTO(const struct rpc_rqst *req, u32 bytes),

	TP_ARGS(req, bytes),

	TP_STRUCT__entry(
		XPRT_TRACE_TASK_FIELDS
		__field(u32, bytes)
		__field(s64, rtt_ns)
		__field(s64, reply_ns)
	),

	TP_fast_assign(
		XPRT_TRACE_TASK_ASSIGN(req->rq_task);
		__entry->bytes = bytes;
		__entry->rtt_ns = ktime_to_ns(req->rq_rtt);
		__entry->reply_ns =
			xprt_trace_since(ktime_add(req->rq_xtime, req->rq_rtt));
	),

	XPRT_TRACE_PRINTK(reply)
);

TRACE_EVENT(xprt_op_free,
	TP_PROTO(const struct rpc_task *task,
		 const struct xprt_trace_pass *pass, bool final),

	TP_ARGS(task, pass, final),

	TP_STRUCT__entry(
		XPRT_TRACE_TASK_FIELDS
		__field(int, status)
		__field(s64, queue_ns)
		__field(s64, rtt_ns)
		__field(s64, execute_ns)
		__field(s64, total_ns)
		__field(u32, bytes_sent)
		__field(u32, bytes_received)
		__field(u32, attempts)
		__string(program, xprt_trace_program(task))
		__string(proc, xprt_trace_proc(task))
		__field(u32, version)
		__field(u8, transport)
		__field(u8, final)
		__field(u8, restart)
	),

	TP_fast_assign(
		const struct rpc_xprt *xprt = xprt_trace_task_xprt(task);

		XPRT_TRACE_TASK_ASSIGN(task);
		__entry->status = pass->status;
		__entry->queue_ns = pass->queue_ns;
		__entry->rtt_ns = pass->rtt_ns;
		__entry->execute_ns = pass->execute_ns;
		__entry->total_ns = xprt_trace_since(task->tk_start);
		__entry->bytes_sent = pass->bytes_sent;
		__entry->bytes_received = pass->bytes_received;
		__entry->attempts = pass->attempts;
		xprt_trace_assign_str(program, xprt_trace_program(task));
		xprt_trace_assign_str(proc, xprt_trace_proc(task));
		__entry->version = xprt_trace_version(task);
		__entry->transport = xprt ? xprt_trace_transport(xprt) :
					    XPRT_TRACE_TRANSPORT_OTHER;
		__entry->final = final;
		__entry->restart = xprt_trace_is_restart(pass, final);
	),

	XPRT_TRACE_PRINTK(free)
);

DECLARE_EVENT_CLASS(xprt_op_class,
	TP_PROTO(const struct rpc_xprt *xprt, u32 generation),

	TP_ARGS(xprt, generation),

	TP_STRUCT__entry(
		XPRT_TRACE_CONN_FIELDS(xprt)
	),

	TP_fast_assign(
		XPRT_TRACE_CONN_ASSIGN(xprt, generation);
	),

	XPRT_TRACE_PRINTK(connect)
);

DEFINE_EVENT(xprt_op_class, xprt_op_connect,
	TP_PROTO(const struct rpc_xprt *xprt, u32 generation),
	TP_ARGS(xprt, generation)
);

DEFINE_EVENT(xprt_op_class, xprt_op_inject_dsc,
	TP_PROTO(const struct rpc_xprt *xprt, u32 generation),
	TP_ARGS(xprt, generation)
);

TRACE_EVENT(xprt_op_close,
	TP_PROTO(const struct rpc_xprt *xprt, u32 generation, bool connected,
		 enum xprt_trace_cause cause, int detail),

	TP_ARGS(xprt, generation, connected, cause, detail),

	TP_STRUCT__entry(
		XPRT_TRACE_CONN_FIELDS(xprt)
		__field(int, detail)
		__field(u8, cause)
		__field(u8, connected)
	),

	TP_fast_assign(
		XPRT_TRACE_CONN_ASSIGN(xprt, generation);
		__entry->detail = detail;
		__entry->cause = cause;
		__entry->connected = connected;
	),

	XPRT_TRACE_PRINTK(close)
);

TRACE_EVENT(xprt_op_destroy,
	TP_PROTO(const struct rpc_xprt *xprt, u32 generation, bool connected,
		 enum xprt_trace_cause cause, int detail, bool failed_setup),

	TP_ARGS(xprt, generation, connected, cause, detail, failed_setup),

	TP_STRUCT__entry(
		XPRT_TRACE_CONN_FIELDS(xprt)
		__field(int, detail)
		__field(u8, cause)
		__field(u8, connected)
		__field(u8, failed_setup)
	),

	TP_fast_assign(
		XPRT_TRACE_CONN_ASSIGN(xprt, generation);
		__entry->detail = detail;
		__entry->cause = cause;
		__entry->connected = connected;
		__entry->failed_setup = failed_setup;
	),

	XPRT_TRACE_PRINTK(destroy)
);

#endif /* _TRACE_XPRT_OP_H */

#include <trace/define_trace.h>
