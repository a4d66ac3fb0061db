/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state machine that turns probe hits on a transport into connection records.
 *
 * The module runs it in its probes. The reader runs it on what its BPF
 * programs saw. So it touches no kernel structure.
 */
#ifndef XPRT_TRACE_FSM_H
#define XPRT_TRACE_FSM_H

#include <xprt_trace.h>

#include "types.h"

/* Which probe fired. The comments name the members of the event that it sets. */
enum xprt_fsm_site {
	XPRT_AT_REQUEST,
	XPRT_AT_CREATE,		/* code: 0 or XPRT_FSM_FOR_HANDSHAKE */
	XPRT_AT_CONNECT,
	XPRT_AT_AUTOCLOSE,
	XPRT_AT_CLOSED,
	XPRT_AT_DESTROY,
	XPRT_AT_FREE,
	XPRT_AT_INJECT,
	XPRT_AT_TCP_SETUP,	/* with or without TLS */
	XPRT_AT_TCP_NO_SOCKET,	/* status; also any failure of a TLS attempt */
	XPRT_AT_SOCKET_CONNECT,	/* status */
	XPRT_AT_SOCKET_ERROR,	/* status */
	XPRT_AT_SOCKET_STATE,	/* code: the new TCP state; status */
	XPRT_AT_RDMA_CONNECT,
	XPRT_AT_RDMA_RESULT,	/* status */
	XPRT_AT_RDMA_DISCONNECT,
	XPRT_AT_RDMA_TIMER,
	XPRT_AT_RDMA_REMOVAL,
	XPRT_AT_CM_EVENT,	/* code, status */
	XPRT_AT_COMPLETION,	/* code: an error other than a flush; vendor_err */
};

/* A TLS transport has created this one, to do its handshake. */
#define XPRT_FSM_FOR_HANDSHAKE		1

/* From enum rdma_cm_event_type, which only the kernel has. */
#define XPRT_FSM_CM_DISCONNECTED	10
#define XPRT_FSM_CM_DEVICE_REMOVAL	11
#define XPRT_FSM_CM_ADDR_CHANGE		14

/* What happened. */
struct xprt_fsm_event {
	enum xprt_fsm_site	site;
	s32			status;
	u32			code;
	u32			vendor_err;
};

/**
 * struct xprt_fsm_view - a transport as it was at that moment
 * @now: the moment, in nanoseconds
 * @connect_count: from its statistics
 * @transport: enum xprt_trace_transport
 * @connected: XPRT_CONNECTED
 * @close_wait: XPRT_CLOSE_WAIT
 * @has_sent: it has ever sent a request
 * @plain_tcp: TCP without TLS
 */
struct xprt_fsm_view {
	s64	now;
	u32	connect_count;
	u8	transport;
	bool	connected;
	bool	close_wait;
	bool	has_sent;
	bool	plain_tcp;
};

enum xprt_fsm_phase {
	XPRT_FSM_DOWN,
	XPRT_FSM_CONNECTING,
	XPRT_FSM_UP,
};

/**
 * struct xprt_fsm - what is known of one transport's current connection
 * @view: the latest
 * @phase: of the current connection
 * @generation: of the current connection or attempt, or else the last one
 * @last_up: generation of the last connection known to be established
 * @closed_at: when that one closed, or 0 if that was not seen
 * @cause: why the current connection ends or ended
 * @detail: goes with @cause
 * @settled: @cause is decided; whatever follows is an effect
 * @was_up: the transport has been connected
 * @removed: its device went, and it has not connected since
 * @for_handshake: its connection is only a part of a TLS transport's attempt
 * @wc_reported: this connection's first failed completion is recorded
 */
struct xprt_fsm {
	struct xprt_fsm_view	view;
	enum xprt_fsm_phase	phase;
	u32			generation;
	u32			last_up;
	s64			closed_at;
	enum xprt_trace_cause	cause;
	s32			detail;
	bool			settled;
	bool			was_up;
	bool			removed;
	bool			for_handshake;
	bool			wc_reported;
};

enum xprt_fsm_type {
	XPRT_FSM_CREATE,
	XPRT_FSM_CONNECT,
	XPRT_FSM_START,
	XPRT_FSM_RECONNECT,	/* gap_ns */
	XPRT_FSM_DONE,		/* status */
	XPRT_FSM_REINSERT,
	XPRT_FSM_QP_EVENT,	/* kind, code, status, vendor_err */
	XPRT_FSM_REMOVE,
	XPRT_FSM_INJECT,
	XPRT_FSM_CLOSE,
	XPRT_FSM_DESTROY,
};

/* A record's other fields are in the machine, as it is when it emits the record. */
struct xprt_fsm_record {
	enum xprt_fsm_type	type;
	u32			generation;
	s64			gap_ns;
	s32			status;
	enum xprt_trace_qp_kind	kind;
	u32			code;
	u32			vendor_err;
};

/* One of the first two comes before each step. */
void xprt_fsm_adopt(struct xprt_fsm *fsm, const struct xprt_fsm_view *view);
bool xprt_fsm_catch_up(struct xprt_fsm *fsm, const struct xprt_fsm_view *view);
void xprt_fsm_step(struct xprt_fsm *fsm, const struct xprt_fsm_event *event);

/* The module and the reader each define this. */
void xprt_fsm_emit(struct xprt_fsm *fsm, const struct xprt_fsm_record *record);

#endif /* XPRT_TRACE_FSM_H */
