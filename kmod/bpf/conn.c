// SPDX-License-Identifier: GPL-2.0
/* Sightings in the generic layer and the socket transports, as in kmod/xprt.c and kmod/sock.c. */
#include "conn_report.h"

#define CONNECT_WORK_OFFSET                                                         \
	__builtin_preserve_field_info(((struct sock_xprt *)0)->connect_worker.work, \
				      BPF_FIELD_BYTE_OFFSET)

SEC("tp_btf/xprt_create")
int BPF_PROG(conn_create, const struct rpc_xprt *xprt)
{
	return report_conn(xprt, CREATE);
}

SEC("fentry/xprt_lock_connect")
int BPF_PROG(conn_connect, const struct rpc_xprt *xprt)
{
	return report_conn(xprt, CONNECT);
}

SEC("tp_btf/xprt_disconnect_auto")
int BPF_PROG(conn_autoclose, const struct rpc_xprt *xprt)
{
	return report_conn(xprt, AUTOCLOSE);
}

SEC("tp_btf/xprt_disconnect_done")
int BPF_PROG(conn_closed, const struct rpc_xprt *xprt)
{
	return report_conn(xprt, CLOSED);
}

SEC("tp_btf/xprt_destroy")
int BPF_PROG(conn_destroy, const struct rpc_xprt *xprt)
{
	return xprt && xprt->servername ? report_conn(xprt, DESTROY) : 0;
}

SEC("fentry/xprt_free")
int BPF_PROG(conn_free, const struct rpc_xprt *xprt)
{
	return report_conn(xprt, FREE);
}

SEC("fentry/xs_tcp_setup_socket")
int BPF_PROG(conn_tcp_setup, const struct work_struct *work)
{
	u64 address;

	/* As a number, so that the verifier allows a step back from the member. */
	bpf_probe_read_kernel(&address, sizeof(address), &work);
	return report_conn((void *)(address - CONNECT_WORK_OFFSET), TCP_SETUP);
}

/* In a task that is no worker, this is some other value or 0. */
static __always_inline u64 current_work(void)
{
	const struct task_struct *current = (void *)bpf_get_current_task();
	const struct kthread *kthread = BPF_CORE_READ(current, worker_private);
	const struct worker *worker = BPF_CORE_READ(kthread, data);

	return (u64)BPF_CORE_READ(worker, current_work);
}

/* The only trace of a connect worker that got no socket. */
SEC("fentry/xprt_wake_pending_tasks")
int BPF_PROG(conn_wake, const struct rpc_xprt *xprt, int status)
{
	if (status >= 0 || status == -ENOTCONN || xprt_ident(xprt) != XPRT_TRANSPORT_TCP ||
	    current_work() - CONNECT_WORK_OFFSET != (u64)xprt)
		return 0;
	return report_conn(xprt, TCP_NO_SOCKET, .status = status);
}

SEC("tp_btf/rpc_socket_connect")
int BPF_PROG(conn_sock_start, const struct rpc_xprt *xprt, const struct socket *sock, int status)
{
	return report_conn(xprt, SOCKET_CONNECT, .status = status);
}

SEC("tp_btf/rpc_socket_error")
int BPF_PROG(conn_sock_error, const struct rpc_xprt *xprt, const struct socket *sock, int status)
{
	return report_conn(xprt, SOCKET_ERROR, .status = status);
}

SEC("tp_btf/rpc_socket_state_change")
int BPF_PROG(conn_sock_state, const struct rpc_xprt *xprt, const struct socket *sock)
{
	const struct sock *sk = sock ? BPF_CORE_READ(sock, sk) : NULL;

	return report_conn(xprt, SOCKET_STATE, .code = BPF_CORE_READ(sk, __sk_common.skc_state),
			   .status = -BPF_CORE_READ(sk, sk_err));
}
