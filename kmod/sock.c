// SPDX-License-Identifier: GPL-2.0
/*
 * Connection probes in the socket transports.
 *
 * A TCP attempt starts with the connect worker. rpc_socket_connect would be
 * too late: the handshake with a near peer is over before it fires.
 */
#include <linux/sunrpc/xprt.h>
#include <linux/sunrpc/xprtsock.h>
#include <net/sock.h>
#include <trace/events/sunrpc.h>

#include "attach.h"
#include "conn.h"

/* xs_tcp_setup_socket() is a work function. */
static int on_tcp_setup(struct kprobe *kp, struct pt_regs *regs)
{
	const struct work_struct *work = xprt_trace_arg(regs, 0);
	const struct rpc_xprt *xprt =
		&container_of(work, struct sock_xprt, connect_worker.work)->xprt;
	struct xprt_trace_conn *conn;

	if (xprt_trace_connected(xprt))
		return 0;
	conn = xprt_trace_conn_lock(xprt);
	if (!conn)
		return 0;
	xprt_trace_conn_attempt(conn, xprt_trace_next_generation(xprt));
	xprt_trace_conn_unlock(conn);
	return 0;
}

static bool is_plain_tcp(const struct rpc_xprt *xprt)
{
	return xprt->xprt_class && xprt->xprt_class->ident == XPRT_TRANSPORT_TCP;
}

static void fail_attempt(const struct rpc_xprt *xprt, int status)
{
	struct xprt_trace_conn *conn = xprt_trace_conn_lock(xprt);

	if (!conn)
		return;
	if (conn->phase == PHASE_CONNECTING)
		xprt_trace_conn_result(conn, conn->generation, status);
	xprt_trace_conn_unlock(conn);
}

XPRT_TRACE_PROTOTYPE(xprt_wake_pending_tasks, void, struct rpc_xprt *, int);

/*
 * The only trace of a worker that got no socket, for example for want of a
 * reserved port. -ENOTCONN comes from releasing the previous socket.
 */
static int on_wake_pending(struct kprobe *kp, struct pt_regs *regs)
{
	struct rpc_xprt *xprt = xprt_trace_arg(regs, 0);
	int status = regs_get_kernel_argument(regs, 1);
	struct sock_xprt *transport = container_of(xprt, struct sock_xprt, xprt);

	if (status < 0 && status != -ENOTCONN && is_plain_tcp(xprt) &&
	    current_work() == &transport->connect_worker.work)
		fail_attempt(xprt, status);
	return 0;
}

/* UDP and local sockets connect at once. Of TLS, only the end shows. */
static void connected_in_one_step(const struct rpc_xprt *xprt, int status)
{
	u32 generation = xprt_trace_connect_count(xprt) + !xprt_trace_connected(xprt);
	struct xprt_trace_conn *conn = xprt_trace_conn_lock(xprt);

	if (!conn)
		return;
	if (xprt_trace_transport(xprt) != XPRT_TRACE_TRANSPORT_TCP)
		xprt_trace_conn_attempt(conn, generation);
	xprt_trace_conn_result(conn, generation, status);
	xprt_trace_conn_unlock(conn);
}

static void on_connect(void *data, struct rpc_xprt *xprt, struct socket *sock,
		       int status)
{
	if (!is_plain_tcp(xprt))
		connected_in_one_step(xprt, status);
	else if (status && status != -EINPROGRESS && status != -EALREADY)
		fail_attempt(xprt, status);
}

static enum xprt_trace_cause cause_of(int error)
{
	switch (error) {
	case -ECONNRESET:
	case -EPIPE:
		return XPRT_TRACE_CAUSE_PEER;
	/* When TCP gives up, it reports the last ICMP error if it had one. */
	case -ETIMEDOUT:
	case -EHOSTUNREACH:
	case -ENETUNREACH:
		return XPRT_TRACE_CAUSE_TIMEOUT;
	default:
		return XPRT_TRACE_CAUSE_UNKNOWN;
	}
}

static void tcp_failed(struct xprt_trace_conn *conn, int error)
{
	enum xprt_trace_cause cause = cause_of(error);

	/* Shutting down a socket in SYN_SENT makes it report a reset. */
	if (xprt_trace_conn_in_flight(conn))
		xprt_trace_conn_result(conn, conn->generation,
				       conn->settled ? -ECANCELED : error);
	else if (conn->phase == PHASE_UP)
		xprt_trace_conn_settle(conn, cause, error);
}

static void on_error(void *data, struct rpc_xprt *xprt, struct socket *sock,
		     int error)
{
	struct xprt_trace_conn *conn;

	if (xprt_trace_transport(xprt) != XPRT_TRACE_TRANSPORT_TCP)
		return;
	conn = xprt_trace_conn_lock(xprt);
	if (!conn)
		return;
	tcp_failed(conn, error);
	xprt_trace_conn_unlock(conn);
}

/* Fires before the transport has acted on the new state. */
static void on_state_change(void *data, struct rpc_xprt *xprt,
			    struct socket *sock)
{
	struct xprt_trace_conn *conn = xprt_trace_conn_lock(xprt);
	int error = -READ_ONCE(sock->sk->sk_err);
	int state = sock->sk->sk_state;

	if (!conn)
		return;
	if (state == TCP_ESTABLISHED && !xprt_trace_connected(xprt))
		xprt_trace_conn_result(conn, xprt_trace_connect_count(xprt) + 1, 0);
	else if (state == TCP_CLOSE && error)
		tcp_failed(conn, error);
	else if (state == TCP_CLOSE_WAIT && conn->phase == PHASE_UP)
		xprt_trace_conn_settle(conn, XPRT_TRACE_CAUSE_PEER, 0);
	else if (state == TCP_FIN_WAIT1 && conn->phase == PHASE_UP)
		xprt_trace_conn_settle(conn, XPRT_TRACE_CAUSE_UNKNOWN, 0);
	xprt_trace_conn_unlock(conn);
}

struct xprt_trace_probe xprt_trace_sock_probes[] = {
	XPRT_TRACE_KPROBE(SUNRPC, xs_tcp_setup_socket, on_tcp_setup, NEED_CONN),
	XPRT_TRACE_KPROBE(SUNRPC, xprt_wake_pending_tasks, on_wake_pending, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(SUNRPC, rpc_socket_connect, on_connect, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(SUNRPC, rpc_socket_error, on_error, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(SUNRPC, rpc_socket_state_change, on_state_change, NEED_CONN),
	{}
};
