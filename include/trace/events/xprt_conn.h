/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The life of an RPC client transport's connections.
 * docs/reference/events.md describes the fields.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM xprt_conn

#if !defined(_TRACE_XPRT_CONN_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_XPRT_CONN_H

#include <trace/misc/xprt_trace.h>

XPRT_TRACE_EXPORT(XPRT_TRACE_TRANSPORTS)
XPRT_TRACE_EXPORT(XPRT_TRACE_QP_KINDS)

DECLARE_EVENT_CLASS(xprt_conn_class,
	TP_PROTO(const struct rpc_xprt *xprt, u32 generation),

	TP_ARGS(xprt, generation),

	TP_STRUCT__entry(
		XPRT_TRACE_CONN_FIELDS(xprt)
	),

	TP_fast_assign(
		XPRT_TRACE_CONN_ASSIGN(xprt, generation);
	),

	XPRT_TRACE_PRINTK(create)
);

DEFINE_EVENT(xprt_conn_class, xprt_conn_create,
	TP_PROTO(const struct rpc_xprt *xprt, u32 generation),
	TP_ARGS(xprt, generation)
);

DEFINE_EVENT(xprt_conn_class, xprt_conn_start,
	TP_PROTO(const struct rpc_xprt *xprt, u32 generation),
	TP_ARGS(xprt, generation)
);

DEFINE_EVENT(xprt_conn_class, xprt_conn_remove,
	TP_PROTO(const struct rpc_xprt *xprt, u32 generation),
	TP_ARGS(xprt, generation)
);

DEFINE_EVENT(xprt_conn_class, xprt_conn_reinsert,
	TP_PROTO(const struct rpc_xprt *xprt, u32 generation),
	TP_ARGS(xprt, generation)
);

TRACE_EVENT(xprt_conn_done,
	TP_PROTO(const struct rpc_xprt *xprt, u32 generation, int status),

	TP_ARGS(xprt, generation, status),

	TP_STRUCT__entry(
		XPRT_TRACE_CONN_FIELDS(xprt)
		__field(int, status)
	),

	TP_fast_assign(
		XPRT_TRACE_CONN_ASSIGN(xprt, generation);
		__entry->status = status;
	),

	XPRT_TRACE_PRINTK(done)
);

TRACE_EVENT(xprt_conn_reconnect,
	TP_PROTO(const struct rpc_xprt *xprt, u32 generation, s64 gap_ns),

	TP_ARGS(xprt, generation, gap_ns),

	TP_STRUCT__entry(
		XPRT_TRACE_CONN_FIELDS(xprt)
		__field(s64, gap_ns)
	),

	TP_fast_assign(
		XPRT_TRACE_CONN_ASSIGN(xprt, generation);
		__entry->gap_ns = gap_ns;
	),

	XPRT_TRACE_PRINTK(reconnect)
);

TRACE_EVENT(xprt_conn_state,
	TP_PROTO(const struct rpc_xprt *xprt, u32 generation, bool connected),

	TP_ARGS(xprt, generation, connected),

	TP_STRUCT__entry(
		XPRT_TRACE_CONN_FIELDS(xprt)
		__field(u8, connected)
	),

	TP_fast_assign(
		XPRT_TRACE_CONN_ASSIGN(xprt, generation);
		__entry->connected = connected;
	),

	XPRT_TRACE_PRINTK(state)
);

TRACE_EVENT(xprt_conn_qp_event,
	TP_PROTO(const struct rpc_xprt *xprt, u32 generation,
		 enum xprt_trace_qp_kind kind, u32 code, int status,
		 u32 vendor_err),

	TP_ARGS(xprt, generation, kind, code, status, vendor_err),

	TP_STRUCT__entry(
		XPRT_TRACE_CONN_FIELDS(xprt)
		__field(u32, kind)
		__field(u32, code)
		__field(int, status)
		__field(u32, vendor_err)
	),

	TP_fast_assign(
		XPRT_TRACE_CONN_ASSIGN(xprt, generation);
		__entry->kind = kind;
		__entry->code = code;
		__entry->status = status;
		__entry->vendor_err = vendor_err;
	),

	XPRT_TRACE_PRINTK(qp_event)
);

#endif /* _TRACE_XPRT_CONN_H */

#include <trace/define_trace.h>
