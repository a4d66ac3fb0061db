// SPDX-License-Identifier: GPL-2.0
/* Connection probes in the generic layer and the socket transports: see kmod/xprt.c and sock.c. */
#include "conn_report.h"
#include "connect_worker.h"
#include "program.h"

/* The connect worker of a TLS transport creates a plain one for its handshake. */
TRACEPOINT(conn_create, "xprt_create")
{
	bool for_tls = xprt_is_tls(being_connected());

	return report_conn(POINTER(0), CREATE, .code = for_tls ? XPRT_FSM_FOR_HANDSHAKE : 0);
}

KPROBE(conn_connect, "xprt_lock_connect")
{
	return report_conn(POINTER(0), CONNECT);
}

TRACEPOINT(conn_autoclose, "xprt_disconnect_auto")
{
	return report_conn(POINTER(0), AUTOCLOSE);
}

TRACEPOINT(conn_closed, "xprt_disconnect_done")
{
	return report_conn(POINTER(0), CLOSED);
}

TRACEPOINT(conn_destroy, "xprt_destroy")
{
	return READ(POINTER(0), rpc_xprt, servername) ? report_conn(POINTER(0), DESTROY) : 0;
}

KPROBE(conn_free, "xprt_free")
{
	return report_conn(POINTER(0), FREE);
}

/* A struct sock_xprt begins with its struct rpc_xprt. */
static __always_inline int report_setup(const void *work)
{
	const struct rpc_xprt *xprt = work - MEMBER(sock_xprt, connect_work)->offset;

	if (!xprt_has_flag(xprt, XPRT_CONNECTED))
		begin_connecting(xprt);
	return report_conn(xprt, TCP_SETUP);
}

KPROBE(conn_tcp_setup, "xs_tcp_setup_socket")
{
	return report_setup(POINTER(0));
}

/* Since Linux 6.5. */
KPROBE(conn_tls_setup_optional, "xs_tcp_tls_setup_socket")
{
	return report_setup(POINTER(0));
}

/*
 * A connect worker ends by waking the transport's tasks with its result. This is
 * the only sign of a TCP worker that got no socket, and of a TLS worker that
 * failed. For RDMA it stands in for a missed return from rpcrdma_xprt_connect(),
 * and -EAGAIN is a success.
 */
KPROBE(conn_wake, "xprt_wake_pending_tasks")
{
	const struct rpc_xprt *xprt = POINTER(0);
	s32 status = INTEGER(1);

	if (status >= 0 || being_connected() != xprt)
		return 0;

	/* Plain TCP gives this when it releases the previous socket, and then goes on. */
	if (status == -ENOTCONN && xprt_is_plain_tcp(xprt))
		return 0;
	end_connecting();
	if (xprt_kind(xprt) != XPRT_TRACE_TRANSPORT_RDMA)
		return report_conn(xprt, TCP_NO_SOCKET, .status = status);
	return report_event(xprt, FSM_EVENT(RDMA_RESULT, .status = status == -EAGAIN ? 0 : status),
			    true);
}

TRACEPOINT(conn_sock_start, "rpc_socket_connect")
{
	if (being_connected() == POINTER(0))
		end_connecting();
	return report_conn(POINTER(0), SOCKET_CONNECT, .status = INTEGER(2));
}

RAW_TRACEPOINT(conn_sock_error, "rpc_socket_error")
{
	return report_conn(POINTER(0), SOCKET_ERROR, .status = INTEGER(2));
}

RAW_TRACEPOINT(conn_sock_state, "rpc_socket_state_change")
{
	const void *sk = READ_POINTER(POINTER(1), socket, sk);

	return report_conn(POINTER(0), SOCKET_STATE, .code = READ(sk, sock, state),
			   .status = -(s32)READ(sk, sock, err));
}
