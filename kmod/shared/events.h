/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The module's events and their fields. docs/reference/events.md explains them.
 *
 * These lists give the module's print formats, the formats of the BPF source's
 * records, the decoder's rules and the text reader's patterns. A field that is
 * added here fails to compile until each of them knows where its value is.
 */
#ifndef XPRT_TRACE_SHARED_EVENTS_H
#define XPRT_TRACE_SHARED_EVENTS_H

#include "names.h"

/* event(system, name) stands for the event SYSTEM:SYSTEM_NAME. */
#define XPRT_TRACE_EVENTS(event)					\
	event(xprt_op, begin)						\
	event(xprt_op, allocate)					\
	event(xprt_op, send)						\
	event(xprt_op, reply)						\
	event(xprt_op, free)						\
	event(xprt_op, connect)						\
	event(xprt_op, close)						\
	event(xprt_op, destroy)						\
	event(xprt_op, inject_dsc)					\
	event(xprt_conn, state)						\
	event(xprt_conn, create)					\
	event(xprt_conn, done)						\
	event(xprt_conn, start)						\
	event(xprt_conn, reconnect)					\
	event(xprt_conn, remove)					\
	event(xprt_conn, reinsert)					\
	event(xprt_conn, qp_event)

/*
 * XPRT_TRACE_FIELDS(name, first, next) gives an event's fields in the order of
 * printing: first(name, type, field) for the first, next() for each other.
 *
 *	INT, UINT	signed and unsigned numbers
 *	XID		an RPC transaction id, printed in hexadecimal
 *	NS		nanoseconds; -1 if unknown
 *	STRING, COMM	text of any length; text of TASK_COMM_LEN bytes
 *	TRANSPORT, CAUSE, QP_KIND
 *			a number that is printed as its word in names.h
 */
#define XPRT_TRACE_FIELDS(name, first, next)				\
	first(name, INT, xprt_id)					\
	next(name, UINT, generation)					\
	XPRT_TRACE_FIELDS_##name(name, next)

/* The printf conversion of each type. */
#define XPRT_TRACE_PRINT_INT		"%d"
#define XPRT_TRACE_PRINT_UINT		"%u"
#define XPRT_TRACE_PRINT_XID		"0x%08x"
#define XPRT_TRACE_PRINT_NS		"%lld"
#define XPRT_TRACE_PRINT_STRING		"%s"
#define XPRT_TRACE_PRINT_COMM		"%s"
#define XPRT_TRACE_PRINT_TRANSPORT	"%s"
#define XPRT_TRACE_PRINT_CAUSE		"%s"
#define XPRT_TRACE_PRINT_QP_KIND	"%s"

/* Request events */

#define XPRT_TRACE_REQUEST_KEY(e, f)					\
	f(e, INT, client_id) f(e, UINT, task_id) f(e, XID, xid)

#define XPRT_TRACE_PROCEDURE(e, f)					\
	f(e, STRING, program) f(e, UINT, version) f(e, STRING, proc)

#define XPRT_TRACE_FIELDS_begin(e, f)					\
	XPRT_TRACE_REQUEST_KEY(e, f) XPRT_TRACE_PROCEDURE(e, f)		\
	f(e, COMM, comm)

#define XPRT_TRACE_FIELDS_allocate(e, f)				\
	XPRT_TRACE_REQUEST_KEY(e, f)					\
	f(e, UINT, call_size) f(e, UINT, reply_size) f(e, INT, status)

#define XPRT_TRACE_FIELDS_send(e, f)					\
	XPRT_TRACE_REQUEST_KEY(e, f)					\
	f(e, UINT, bytes) f(e, UINT, attempt)				\
	f(e, INT, credits_used) f(e, INT, credits_granted)		\
	f(e, INT, status) f(e, NS, send_ns)

#define XPRT_TRACE_FIELDS_reply(e, f)					\
	XPRT_TRACE_REQUEST_KEY(e, f)					\
	f(e, UINT, bytes) f(e, NS, rtt_ns) f(e, NS, reply_ns)

#define XPRT_TRACE_FIELDS_free(e, f)					\
	XPRT_TRACE_REQUEST_KEY(e, f) XPRT_TRACE_PROCEDURE(e, f)		\
	f(e, TRANSPORT, transport) f(e, UINT, final) f(e, UINT, restart) \
	f(e, INT, status) f(e, UINT, attempts)				\
	f(e, UINT, bytes_sent) f(e, UINT, bytes_received)		\
	f(e, NS, queue_ns) f(e, NS, rtt_ns)				\
	f(e, NS, execute_ns) f(e, NS, total_ns)

/* Connection events. The peer comes last, because a socket's path can have blanks. */

#define XPRT_TRACE_CLOSE_REASON(e, f)					\
	f(e, UINT, connected) f(e, CAUSE, cause) f(e, INT, detail)

#define XPRT_TRACE_FIELDS_create(e, f)					\
	f(e, TRANSPORT, transport) f(e, STRING, peer)

#define XPRT_TRACE_FIELDS_connect	XPRT_TRACE_FIELDS_create
#define XPRT_TRACE_FIELDS_inject_dsc	XPRT_TRACE_FIELDS_create
#define XPRT_TRACE_FIELDS_start		XPRT_TRACE_FIELDS_create
#define XPRT_TRACE_FIELDS_remove	XPRT_TRACE_FIELDS_create
#define XPRT_TRACE_FIELDS_reinsert	XPRT_TRACE_FIELDS_create

#define XPRT_TRACE_FIELDS_close(e, f)					\
	f(e, TRANSPORT, transport) XPRT_TRACE_CLOSE_REASON(e, f)	\
	f(e, STRING, peer)

#define XPRT_TRACE_FIELDS_destroy(e, f)					\
	f(e, TRANSPORT, transport) XPRT_TRACE_CLOSE_REASON(e, f)	\
	f(e, UINT, failed_setup) f(e, STRING, peer)

#define XPRT_TRACE_FIELDS_state(e, f)					\
	f(e, TRANSPORT, transport) f(e, UINT, connected) f(e, STRING, peer)

#define XPRT_TRACE_FIELDS_done(e, f)					\
	f(e, TRANSPORT, transport) f(e, INT, status) f(e, STRING, peer)

#define XPRT_TRACE_FIELDS_reconnect(e, f)				\
	f(e, TRANSPORT, transport) f(e, NS, gap_ns) f(e, STRING, peer)

#define XPRT_TRACE_FIELDS_qp_event(e, f)				\
	f(e, TRANSPORT, transport) f(e, QP_KIND, kind) f(e, UINT, code)	\
	f(e, INT, status) f(e, UINT, vendor_err) f(e, STRING, peer)

/* xprt_probe:xprt_probe_loss, which only the module has. It names no transport. */
#define XPRT_TRACE_LOSS_FIELDS(name, first, next)			\
	first(name, STRING, module) next(name, STRING, probe) next(name, INT, missed)

#endif /* XPRT_TRACE_SHARED_EVENTS_H */
