/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Values that appear in xprt_op and xprt_conn trace records.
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

#endif /* XPRT_TRACE_H */
