// SPDX-License-Identifier: GPL-2.0
/*
 * The state machine behind the connection records.
 *
 *	DOWN --attempt--> CONNECTING --result 0--> UP --closed--> DOWN
 *			      `-------result < 0----------------> DOWN
 *
 * The kernel does not say why it closes a connection, and closing one causes
 * events that look like reasons. So the first piece of evidence settles the
 * cause, and the start of a local teardown settles it as unknown if nothing
 * came before.
 *
 * Any step can go unseen, because tracking began late or a kprobe missed.
 * That costs records; it must not falsify the remaining ones.
 */
#include <trace/events/xprt_op.h>

#include "conn.h"

/**
 * xprt_trace_next_generation - number the connection about to be attempted
 * @xprt: transport
 *
 * A stream socket raises connect_count when it starts to connect and again
 * when it succeeds. RDMA raises it on success, UDP never.
 *
 * Return: connect_count as it will be if the attempt succeeds.
 */
u32 xprt_trace_next_generation(const struct rpc_xprt *xprt)
{
	u32 count = xprt_trace_connect_count(xprt);

	switch (xprt_trace_transport(xprt)) {
	case XPRT_TRACE_TRANSPORT_TCP:
	case XPRT_TRACE_TRANSPORT_LOCAL:
		return count + 2;
	case XPRT_TRACE_TRANSPORT_UDP:
		return count;
	default:
		return count + 1;
	}
}

static void begin_generation(struct xprt_trace_conn *conn, u32 generation)
{
	conn->generation = generation;
	conn->cause = XPRT_TRACE_CAUSE_UNKNOWN;
	conn->detail = 0;
	conn->settled = false;
	conn->wc_reported = false;
}

static void set_up(struct xprt_trace_conn *conn)
{
	conn->phase = PHASE_UP;
	conn->last_up = conn->generation;
	conn->closed_at = 0;
	conn->was_up = true;
	conn->removed = false;
	/* The port, too, may be new. */
	WRITE_ONCE(conn->announce_at, jiffies);
}

/* First sight of a transport. */
void xprt_trace_conn_adopt(struct xprt_trace_conn *conn)
{
	const struct rpc_xprt *xprt = conn->xprt;

	begin_generation(conn, xprt_trace_connect_count(xprt));
	conn->phase = PHASE_DOWN;
	conn->last_up = conn->generation;
	conn->closed_at = 0;
	conn->was_up = READ_ONCE(xprt->stat.sends);
	conn->removed = false;
	if (xprt_trace_connected(xprt))
		set_up(conn);
}

/* Notice a connection that was established unseen. */
void xprt_trace_conn_catch_up(struct xprt_trace_conn *conn)
{
	u32 count = xprt_trace_connect_count(conn->xprt);

	if (xprt_trace_connected(conn->xprt) && (s32)(count - conn->last_up) > 0) {
		begin_generation(conn, count);
		set_up(conn);
	}
}

static void record_close(struct xprt_trace_conn *conn)
{
	bool connected = conn->phase == PHASE_UP;

	if (connected)
		conn->closed_at = ktime_get();
	conn->phase = PHASE_DOWN;
	trace_xprt_op_close(conn->xprt, conn->generation, connected,
			    conn->cause, conn->detail);
}

/* A dead TCP socket may be released only by the attempt that replaces it. */
static void close_predecessor(struct xprt_trace_conn *conn)
{
	if (conn->phase == PHASE_UP && !xprt_trace_connected(conn->xprt))
		record_close(conn);
}

/* The transport was asked to connect. It may wait before it tries. */
void xprt_trace_conn_requested(struct xprt_trace_conn *conn)
{
	close_predecessor(conn);
	trace_xprt_op_connect(conn->xprt, xprt_trace_next_generation(conn->xprt));
}

void xprt_trace_conn_attempt(struct xprt_trace_conn *conn, u32 generation)
{
	close_predecessor(conn);
	begin_generation(conn, generation);
	conn->phase = PHASE_CONNECTING;
	trace_xprt_conn_start(conn->xprt, generation);
	if (conn->was_up)
		trace_xprt_conn_reconnect(conn->xprt, generation, conn->closed_at ?
					  xprt_trace_since(conn->closed_at) : -1);
}

/* An attempt has ended. Its start need not have been seen. */
void xprt_trace_conn_result(struct xprt_trace_conn *conn, u32 generation,
			    int status)
{
	if (conn->phase != PHASE_CONNECTING || conn->generation != generation)
		begin_generation(conn, generation);
	trace_xprt_conn_done(conn->xprt, generation, status);

	if (status) {
		conn->phase = PHASE_DOWN;
		conn->cause = XPRT_TRACE_CAUSE_CONNECT_FAILED;
		conn->detail = status;
		conn->settled = true;
		return;
	}
	if (conn->removed)
		trace_xprt_conn_reinsert(conn->xprt, generation);
	set_up(conn);
}

/*
 * Is an attempt under way, with nothing left but to wait for the peer? Until
 * a TCP attempt gets that far, what happens concerns the previous socket.
 */
bool xprt_trace_conn_in_flight(const struct xprt_trace_conn *conn)
{
	return conn->phase == PHASE_CONNECTING &&
	       xprt_trace_connect_count(conn->xprt) + 1 == conn->generation;
}

void xprt_trace_conn_settle(struct xprt_trace_conn *conn,
			    enum xprt_trace_cause cause, int detail)
{
	if (conn->settled)
		return;
	/* Not about a connection that closed before tracking began. */
	if (conn->phase == PHASE_DOWN && conn->was_up)
		return;
	conn->cause = cause;
	conn->detail = detail;
	conn->settled = true;
}

void xprt_trace_conn_blame(const struct rpc_xprt *xprt,
			   enum xprt_trace_cause cause, int detail)
{
	struct xprt_trace_conn *conn = xprt_trace_conn_lock(xprt);

	if (!conn)
		return;
	xprt_trace_conn_settle(conn, cause, detail);
	xprt_trace_conn_unlock(conn);
}

void xprt_trace_conn_removed(struct xprt_trace_conn *conn)
{
	if (!conn->removed)
		trace_xprt_conn_remove(conn->xprt, conn->generation);
	conn->removed = true;
	xprt_trace_conn_settle(conn, XPRT_TRACE_CAUSE_DEVICE_REMOVAL, 0);
}

void xprt_trace_conn_closed(struct xprt_trace_conn *conn)
{
	if (xprt_trace_conn_in_flight(conn))
		xprt_trace_conn_result(conn, conn->generation, -ECANCELED);
	if (conn->phase != PHASE_CONNECTING)
		record_close(conn);
}

void xprt_trace_conn_destroyed(struct xprt_trace_conn *conn)
{
	trace_xprt_op_destroy(conn->xprt, conn->generation,
			      conn->phase == PHASE_UP, conn->cause, conn->detail,
			      false);
	WRITE_ONCE(conn->xprt, NULL);
}
