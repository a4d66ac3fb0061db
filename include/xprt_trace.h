/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Values that appear in the module's trace records.
 *
 * Captures store these numbers, so they never change. New ones go last.
 */
#ifndef XPRT_TRACE_H
#define XPRT_TRACE_H

/* xprt_id or client_id of something that has no transport or no client. */
#define XPRT_TRACE_NO_ID	(-1)

enum xprt_trace_transport {
	XPRT_TRACE_TRANSPORT_OTHER	= 0,
	XPRT_TRACE_TRANSPORT_RDMA	= 1,
	XPRT_TRACE_TRANSPORT_TCP	= 2,
	XPRT_TRACE_TRANSPORT_UDP	= 3,
	XPRT_TRACE_TRANSPORT_LOCAL	= 4,
};

/* Why a connection closed, and what the record's "detail" then holds. */
enum xprt_trace_cause {
	XPRT_TRACE_CAUSE_UNKNOWN		= 0,
	XPRT_TRACE_CAUSE_IDLE			= 1,
	XPRT_TRACE_CAUSE_UNMOUNT		= 2,
	XPRT_TRACE_CAUSE_PEER			= 3,	/* -errno, or 0 */
	XPRT_TRACE_CAUSE_TIMEOUT		= 4,	/* -errno, or 0 */
	XPRT_TRACE_CAUSE_COMPLETION_ERROR	= 5,	/* enum ib_wc_status */
	XPRT_TRACE_CAUSE_DEVICE_REMOVAL		= 6,
	XPRT_TRACE_CAUSE_INJECTED		= 7,
	XPRT_TRACE_CAUSE_CONNECT_FAILED		= 8,	/* -errno */
	XPRT_TRACE_CAUSE_ADDRESS_CHANGE		= 9,
};

/* What an xprt_conn_qp_event reports, and what its "code" then holds. */
enum xprt_trace_qp_kind {
	XPRT_TRACE_QP_CM		= 0,	/* enum rdma_cm_event_type */
	XPRT_TRACE_QP_COMPLETION	= 1,	/* enum ib_wc_status */
};

/* What an application asked for, in xprt_app_begin. */
enum xprt_app_op {
	XPRT_APP_OP_READ		= 0,
	XPRT_APP_OP_WRITE		= 1,
	XPRT_APP_OP_FSYNC		= 2,
	XPRT_APP_OP_OPEN		= 3,
	XPRT_APP_OP_CLOSE		= 4,
	XPRT_APP_OP_STAT		= 5,
	XPRT_APP_OP_LOOKUP		= 6,
	XPRT_APP_OP_READDIR		= 7,
	XPRT_APP_OP_LOCK		= 8,
	XPRT_APP_OP_CREATE		= 9,
	XPRT_APP_OP_REMOVE		= 10,
	XPRT_APP_OP_RENAME		= 11,
	XPRT_APP_OP_SETATTR		= 12,
	XPRT_APP_OP_FAULT		= 13,
};

/* What a call slept for, other than its own requests, in xprt_app_wait. */
enum xprt_app_wait {
	XPRT_APP_WAIT_BACKOFF		= 0,
	XPRT_APP_WAIT_LOCK		= 1,
	XPRT_APP_WAIT_RECOVERY		= 2,
	XPRT_APP_WAIT_THROTTLE		= 3,
	XPRT_APP_WAIT_WRITEBACK		= 4,
	XPRT_APP_WAIT_UPCALL		= 5,
};

/* The uid of an owner who is not known. */
#define XPRT_APP_NO_UID	0xffffffffU

#endif /* XPRT_TRACE_H */
