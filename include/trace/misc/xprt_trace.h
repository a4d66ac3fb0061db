/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts that the module's records have in common.
 *
 * The tracing core resolves enum names per trace system, so each system
 * exports the lists it prints.
 */
#ifndef _TRACE_MISC_XPRT_TRACE_H
#define _TRACE_MISC_XPRT_TRACE_H

#include <linux/tracepoint.h>

#include "fields.h"
#include "shared/events.h"

#define XPRT_TRACE_DEFINE(value, name)		TRACE_DEFINE_ENUM(value);
#define XPRT_TRACE_EXPORT(list)	list(XPRT_TRACE_DEFINE, XPRT_TRACE_DEFINE)

#define XPRT_TRACE_SYMBOL(value, name)		{ value, name },
#define XPRT_TRACE_LAST_SYMBOL(value, name)	{ value, name }
#define xprt_trace_show(value, list)					\
	__print_symbolic(value, list(XPRT_TRACE_SYMBOL, XPRT_TRACE_LAST_SYMBOL))

/* The argument that prints a field of each type in shared/events.h. */
#define XPRT_TRACE_ARG_INT(field)	__entry->field
#define XPRT_TRACE_ARG_UINT(field)	__entry->field
#define XPRT_TRACE_ARG_XID(field)	__entry->field
#define XPRT_TRACE_ARG_NS(field)	__entry->field
#define XPRT_TRACE_ARG_COMM(field)	__entry->field
#define XPRT_TRACE_ARG_STRING(field)	__get_str(field)
#define XPRT_TRACE_ARG_TRANSPORT(field)	xprt_trace_show(__entry->field, XPRT_TRACE_TRANSPORTS)
#define XPRT_TRACE_ARG_CAUSE(field)	xprt_trace_show(__entry->field, XPRT_TRACE_CAUSES)
#define XPRT_TRACE_ARG_QP_KIND(field)	xprt_trace_show(__entry->field, XPRT_TRACE_QP_KINDS)

#define XPRT_TRACE_FIRST_FORMAT(event, type, field)	#field "=" XPRT_TRACE_PRINT_##type
#define XPRT_TRACE_NEXT_FORMAT(event, type, field)	" " #field "=" XPRT_TRACE_PRINT_##type
#define XPRT_TRACE_FIRST_ARG(event, type, field)	XPRT_TRACE_ARG_##type(field)
#define XPRT_TRACE_NEXT_ARG(event, type, field)		, XPRT_TRACE_ARG_##type(field)

/* Print each field of @event as NAME=VALUE. */
#define XPRT_TRACE_PRINT_LIST(fields, event)					\
	TP_printk(fields(event, XPRT_TRACE_FIRST_FORMAT, XPRT_TRACE_NEXT_FORMAT),	\
		  fields(event, XPRT_TRACE_FIRST_ARG, XPRT_TRACE_NEXT_ARG))
#define XPRT_TRACE_PRINTK(event)	XPRT_TRACE_PRINT_LIST(XPRT_TRACE_FIELDS, event)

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
		__entry->xprt_id = x ? xprt_trace_id(x) : XPRT_TRACE_NO_ID; \
		__entry->generation = x ? xprt_trace_connect_count(x) : 0; \
		__entry->client_id = t->tk_client ?			\
			t->tk_client->cl_clid : XPRT_TRACE_NO_ID;	\
		__entry->task_id = t->tk_pid;				\
		__entry->xid = t->tk_rqstp ?				\
			be32_to_cpu(t->tk_rqstp->rq_xid) : 0;		\
	} while (0)

/* Every connection record starts with these. */
#define XPRT_TRACE_CONN_FIELDS(xprt)					\
	__field(s32, xprt_id)						\
	__field(u32, generation)					\
	__field(u32, transport)						\
	__dynamic_array(char, peer, xprt_trace_peer(xprt, NULL, 0) + 1)

#define XPRT_TRACE_CONN_ASSIGN(xprt, gen)				\
	do {								\
		const struct rpc_xprt *x = (xprt);			\
									\
		__entry->xprt_id = xprt_trace_id(x);			\
		__entry->generation = (gen);				\
		__entry->transport = xprt_trace_transport(x);		\
		xprt_trace_peer(x, __get_str(peer),			\
				__get_dynamic_array_len(peer));		\
	} while (0)

#endif /* _TRACE_MISC_XPRT_TRACE_H */
