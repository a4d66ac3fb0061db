// SPDX-License-Identifier: GPL-2.0
/*
 * Connection probes in the socket transports.
 *
 * A TCP attempt starts with the connect worker. rpc_socket_connect would be
 * too late: the handshake with a near peer is over before it fires.
 *
 * The connect worker of a TLS transport creates a second, plain transport. It
 * does the handshake on that one's socket, and then takes the socket over.
 */
#include <linux/sunrpc/xprt.h>
#include <linux/sunrpc/xprtsock.h>
#include <net/sock.h>
#include <trace/events/sunrpc.h>

#include "attach.h"
#include "conn.h"
#include "layout.h"

/*
 * The transport whose connect worker @work is, or NULL. No checksum covers
 * struct sock_xprt, so the result is checked.
 */
static const struct rpc_xprt *connecting_xprt(const struct work_struct *work)
{
	const struct sock_xprt *transport =
		container_of(work, struct sock_xprt, connect_worker.work);

	return work && xprt_trace_is_xprt(&transport->xprt) ? &transport->xprt : NULL;
}

bool xprt_trace_in_tls_worker(void)
{
	const struct rpc_xprt *xprt = connecting_xprt(current_work());

	return xprt && xprt_trace_is_tls(xprt);
}

/* xs_tcp_setup_socket() and xs_tcp_tls_setup_socket() are work functions. */
static int on_tcp_setup(struct kprobe *kp, struct pt_regs *regs)
{
	const struct rpc_xprt *xprt = connecting_xprt(xprt_trace_arg(regs, 0));

	if (xprt)
		xprt_trace_report(xprt, TCP_SETUP);
	else
		xprt_trace_target_refuse(TARGET_SUNRPC, "its struct sock_xprt has another layout");
	return 0;
}

XPRT_TRACE_PROTOTYPE(xprt_wake_pending_tasks, void, struct rpc_xprt *, int);

/* A plain worker wakes tasks with -ENOTCONN when it releases the previous socket. */
static bool is_connect_failure(const struct rpc_xprt *xprt, int status)
{
	if (status >= 0)
		return false;
	return xprt_trace_is_tls(xprt) || (xprt_trace_plain_tcp(xprt) && status != -ENOTCONN);
}

/*
 * The only trace of a worker that got no socket, for example for want of a
 * reserved port, and of a TLS worker that failed at any step.
 */
static int on_wake_pending(struct kprobe *kp, struct pt_regs *regs)
{
	struct rpc_xprt *xprt = xprt_trace_arg(regs, 0);
	int status = regs_get_kernel_argument(regs, 1);
	struct sock_xprt *transport = container_of(xprt, struct sock_xprt, xprt);

	if (is_connect_failure(xprt, status) &&
	    current_work() == &transport->connect_worker.work)
		xprt_trace_report(xprt, TCP_NO_SOCKET, .status = status);
	return 0;
}

static void on_connect(void *data, struct rpc_xprt *xprt, struct socket *sock,
		       int status)
{
	xprt_trace_report(xprt, SOCKET_CONNECT, .status = status);
}

static void on_error(void *data, struct rpc_xprt *xprt, struct socket *sock,
		     int error)
{
	xprt_trace_report(xprt, SOCKET_ERROR, .status = error);
}

static void on_state_change(void *data, struct rpc_xprt *xprt,
			    struct socket *sock)
{
	xprt_trace_report(xprt, SOCKET_STATE, .code = sock->sk->sk_state,
			  .status = -READ_ONCE(sock->sk->sk_err));
}

struct xprt_trace_probe xprt_trace_sock_probes[] = {
	XPRT_TRACE_KPROBE(SUNRPC, xs_tcp_setup_socket, on_tcp_setup, NEED_CONN),
	IF_TLS(XPRT_TRACE_KPROBE(SUNRPC, xs_tcp_tls_setup_socket, on_tcp_setup, NEED_CONN))
	XPRT_TRACE_KPROBE(SUNRPC, xprt_wake_pending_tasks, on_wake_pending, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(SUNRPC, rpc_socket_connect, on_connect, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(SUNRPC, rpc_socket_error, on_error, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(SUNRPC, rpc_socket_state_change, on_state_change, NEED_CONN),
	{}
};
