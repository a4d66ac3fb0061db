// SPDX-License-Identifier: GPL-2.0
/*
 * Show a transport to its state machine, and fire the events that come of it.
 */
#include <trace/events/xprt_op.h>

#include "conn.h"

struct xprt_fsm_view xprt_trace_view(const struct rpc_xprt *xprt)
{
	return (struct xprt_fsm_view) {
		.now = ktime_get_ns(),
		.connect_count = xprt_trace_connect_count(xprt),
		.transport = xprt_trace_transport(xprt),
		.connected = xprt_trace_connected(xprt),
		.close_wait = test_bit(XPRT_CLOSE_WAIT, &xprt->state),
		.has_sent = READ_ONCE(xprt->stat.sends),
		.plain_tcp = xprt_trace_plain_tcp(xprt),
	};
}

void xprt_fsm_emit(struct xprt_fsm *fsm, const struct xprt_fsm_record *record)
{
	struct xprt_trace_conn *conn = container_of(fsm, struct xprt_trace_conn, fsm);
	const struct rpc_xprt *xprt = conn->xprt;
	bool connected = fsm->phase == XPRT_FSM_UP;
	u32 generation = record->generation;

	switch (record->type) {
	case XPRT_FSM_CREATE:
		trace_xprt_conn_create(xprt, generation);
		break;
	case XPRT_FSM_CONNECT:
		trace_xprt_op_connect(xprt, generation);
		break;
	case XPRT_FSM_START:
		trace_xprt_conn_start(xprt, generation);
		break;
	case XPRT_FSM_RECONNECT:
		trace_xprt_conn_reconnect(xprt, generation, record->gap_ns);
		break;
	case XPRT_FSM_DONE:
		trace_xprt_conn_done(xprt, generation, record->status);
		if (!record->status)
			xprt_trace_conn_announce_soon(conn);
		break;
	case XPRT_FSM_REINSERT:
		trace_xprt_conn_reinsert(xprt, generation);
		break;
	case XPRT_FSM_QP_EVENT:
		trace_xprt_conn_qp_event(xprt, generation, record->kind, record->code,
					 record->status, record->vendor_err);
		break;
	case XPRT_FSM_REMOVE:
		trace_xprt_conn_remove(xprt, generation);
		break;
	case XPRT_FSM_INJECT:
		trace_xprt_op_inject_dsc(xprt, generation);
		break;
	case XPRT_FSM_CLOSE:
		trace_xprt_op_close(xprt, generation, connected, fsm->cause,
				    fsm->detail);
		break;
	case XPRT_FSM_DESTROY:
		trace_xprt_op_destroy(xprt, generation, connected, fsm->cause,
				      fsm->detail, false);
		WRITE_ONCE(conn->xprt, NULL);
		break;
	}
}

/**
 * xprt_trace_conn_step - apply an event to a transport's state, and unlock it
 * @conn: what one of the locking functions returned, which may be NULL
 * @event: what happened
 */
void xprt_trace_conn_step(struct xprt_trace_conn *conn,
			  const struct xprt_fsm_event *event)
{
	if (!conn)
		return;
	xprt_fsm_step(&conn->fsm, event);
	xprt_trace_conn_unlock(conn);
}
