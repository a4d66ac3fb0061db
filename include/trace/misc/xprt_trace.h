/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts that xprt_op and xprt_conn records have in common.
 *
 * The tracing core resolves enum names per trace system, so each system
 * exports the lists it prints.
 */
#ifndef _TRACE_MISC_XPRT_TRACE_H
#define _TRACE_MISC_XPRT_TRACE_H

#include <linux/tracepoint.h>

#include "fields.h"

#define XPRT_TRACE_TRANSPORTS(item, last)				\
	item(XPRT_TRACE_TRANSPORT_OTHER,	"other")		\
	item(XPRT_TRACE_TRANSPORT_RDMA,		"rdma")			\
	item(XPRT_TRACE_TRANSPORT_TCP,		"tcp")			\
	item(XPRT_TRACE_TRANSPORT_UDP,		"udp")			\
	last(XPRT_TRACE_TRANSPORT_LOCAL,	"local")

#define XPRT_TRACE_CAUSES(item, last)					\
	item(XPRT_TRACE_CAUSE_UNKNOWN,		"unknown")		\
	item(XPRT_TRACE_CAUSE_IDLE,		"idle")			\
	item(XPRT_TRACE_CAUSE_UNMOUNT,		"unmount")		\
	item(XPRT_TRACE_CAUSE_PEER,		"peer")			\
	item(XPRT_TRACE_CAUSE_TIMEOUT,		"timeout")		\
	item(XPRT_TRACE_CAUSE_COMPLETION_ERROR,	"completion_error")	\
	item(XPRT_TRACE_CAUSE_DEVICE_REMOVAL,	"device_removal")	\
	item(XPRT_TRACE_CAUSE_INJECTED,		"injected")		\
	last(XPRT_TRACE_CAUSE_CONNECT_FAILED,	"connect_failed")

#define XPRT_TRACE_QP_KINDS(item, last)					\
	item(XPRT_TRACE_QP_CM,			"cm")			\
	last(XPRT_TRACE_QP_COMPLETION,		"completion")

#define XPRT_TRACE_DEFINE(value, name)		TRACE_DEFINE_ENUM(value);
#define XPRT_TRACE_EXPORT(list)	list(XPRT_TRACE_DEFINE, XPRT_TRACE_DEFINE)

#define XPRT_TRACE_SYMBOL(value, name)		{ value, name },
#define XPRT_TRACE_LAST_SYMBOL(value, name)	{ value, name }
#define xprt_trace_show(value, list)					\
	__print_symbolic(value, list(XPRT_TRACE_SYMBOL, XPRT_TRACE_LAST_SYMBOL))

/* Every request record starts with these. */
#define XPRT_TRACE_TASK_FIELDS						\
	__field(s32, xprt_id)						\
	__field(u32, generation)					\
	__field(s32, client_id)						\
	__field(u32, task_id)						\
	__field(u32, xid)

#define XPRT_TRACE_TASK_ASSIGN(task)					\
	do {								\
		const struct rpc_task *t = (task);			\
		const struct rpc_xprt *x = xprt_trace_task_xprt(t);	\
									\
		__entry->xprt_id = x ? x->id : XPRT_TRACE_NO_ID;	\
		__entry->generation = x ? xprt_trace_connect_count(x) : 0; \
		__entry->client_id = t->tk_client ?			\
			t->tk_client->cl_clid : XPRT_TRACE_NO_ID;	\
		__entry->task_id = t->tk_pid;				\
		__entry->xid = t->tk_rqstp ?				\
			be32_to_cpu(t->tk_rqstp->rq_xid) : 0;		\
	} while (0)

#define XPRT_TRACE_TASK_FORMAT						\
	"xprt_id=%d generation=%u client_id=%d task_id=%u xid=0x%08x"

#define XPRT_TRACE_TASK_ARGS						\
	__entry->xprt_id, __entry->generation, __entry->client_id,	\
	__entry->task_id, __entry->xid

/* Every connection record starts with these. Its format prints peer last. */
#define XPRT_TRACE_CONN_FIELDS(xprt)					\
	__field(s32, xprt_id)						\
	__field(u32, generation)					\
	__field(u32, transport)						\
	__dynamic_array(char, peer, xprt_trace_peer(xprt, NULL, 0) + 1)

#define XPRT_TRACE_CONN_ASSIGN(xprt, gen)				\
	do {								\
		const struct rpc_xprt *x = (xprt);			\
									\
		__entry->xprt_id = x->id;				\
		__entry->generation = (gen);				\
		__entry->transport = xprt_trace_transport(x);		\
		xprt_trace_peer(x, __get_str(peer),			\
				__get_dynamic_array_len(peer));		\
	} while (0)

#define XPRT_TRACE_CONN_FORMAT	"xprt_id=%d generation=%u transport=%s"

#define XPRT_TRACE_CONN_ARGS						\
	__entry->xprt_id, __entry->generation,				\
	xprt_trace_show(__entry->transport, XPRT_TRACE_TRANSPORTS)

#endif /* _TRACE_MISC_XPRT_TRACE_H */
