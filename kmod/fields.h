/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How record fields are read from SunRPC's public structures.
 *
 * Nothing here, or anywhere in the module, links against sunrpc.ko: that
 * would pin it and fix the order of loading.
 */
#ifndef XPRT_TRACE_FIELDS_H
#define XPRT_TRACE_FIELDS_H

#include <linux/ktime.h>
#include <linux/sunrpc/clnt.h>
#include <linux/sunrpc/sched.h>
#include <linux/sunrpc/xprt.h>

#include <xprt_trace.h>

#include "compat.h"

/**
 * struct xprt_trace_pass - one trip of a task from its start to its release
 * @queue_ns: start to the last transmission, or -1
 * @rtt_ns: last transmission to its reply, or -1
 * @execute_ns: start to rpc_exit_task(); -1 if the kernel counted no operation
 * @bytes_sent: what the kernel added to the mount's statistics
 * @bytes_received: likewise
 * @attempts: transmissions
 * @status: the task's status before its owner could clear it for a restart
 */
struct xprt_trace_pass {
	s64	queue_ns;
	s64	rtt_ns;
	s64	execute_ns;
	u32	bytes_sent;
	u32	bytes_received;
	u32	attempts;
	int	status;
};

int xprt_trace_peer(const struct rpc_xprt *xprt, char *buf, size_t size);

static inline enum xprt_trace_transport
xprt_trace_transport(const struct rpc_xprt *xprt)
{
	/* No class: a server's RDMA backchannel, or an early failed set-up. */
	int ident = xprt->xprt_class ? xprt->xprt_class->ident : xprt->prot;

	if (ident == XPRT_TRANSPORT_RDMA || ident == XPRT_TRANSPORT_BC_RDMA)
		return XPRT_TRACE_TRANSPORT_RDMA;
	if (ident == XPRT_TRANSPORT_LOCAL)
		return XPRT_TRACE_TRANSPORT_LOCAL;
	if (xprt->prot == IPPROTO_TCP)
		return XPRT_TRACE_TRANSPORT_TCP;
	if (xprt->prot == IPPROTO_UDP)
		return XPRT_TRACE_TRANSPORT_UDP;
	return XPRT_TRACE_TRANSPORT_OTHER;
}

/* As opposed to TLS. */
static inline bool xprt_trace_plain_tcp(const struct rpc_xprt *xprt)
{
	return xprt->xprt_class && xprt->xprt_class->ident == XPRT_TRANSPORT_TCP;
}

static inline u32 xprt_trace_connect_count(const struct rpc_xprt *xprt)
{
	return READ_ONCE(xprt->stat.connect_count);
}

/* xprt_connected(), for a transport that must not be written to. */
static inline bool xprt_trace_connected(const struct rpc_xprt *xprt)
{
	return test_bit(XPRT_CONNECTED, &xprt->state);
}

/* A backchannel reply has its transport only in its slot. May be NULL. */
static inline const struct rpc_xprt *
xprt_trace_task_xprt(const struct rpc_task *task)
{
	return task->tk_rqstp ? task->tk_rqstp->rq_xprt : task->tk_xprt;
}

static inline const char *xprt_trace_program(const struct rpc_task *task)
{
	return task->tk_client ? task->tk_client->cl_program->name : "";
}

static inline u32 xprt_trace_version(const struct rpc_task *task)
{
	return task->tk_client ? task->tk_client->cl_vers : 0;
}

static inline const char *xprt_trace_proc(const struct rpc_task *task)
{
	const struct rpc_procinfo *proc = task->tk_msg.rpc_proc;

	if (!proc)
		return "";
	return proc->p_name ?: "NULL";
}

/*
 * Backchannel slots are reused without being cleared, so their stamp and
 * their count can belong to earlier replies.
 */
static inline bool xprt_trace_has_xtime(const struct rpc_rqst *req)
{
	return !ktime_before(req->rq_xtime, req->rq_task->tk_start);
}

static inline u32 xprt_trace_attempts(const struct rpc_rqst *req)
{
	if (!req->rq_task->tk_client)
		return !!RPC_WAS_SENT(req->rq_task);
	return req->rq_ntrans;
}

/* Stream transports count their record marker; the others keep no count. */
static inline u32 xprt_trace_send_bytes(const struct rpc_rqst *req)
{
	return req->rq_bytes_sent ?: req->rq_snd_buf.len;
}

/* @window is the transport's cong or cwnd. */
static inline s32 xprt_trace_credits(const struct rpc_xprt *xprt,
				     unsigned long window)
{
	if (xprt_trace_transport(xprt) != XPRT_TRACE_TRANSPORT_RDMA)
		return -1;
	return window >> RPC_CWNDSHIFT;
}

/* Nanoseconds since @stamp, or -1 if a racing update put it in the future. */
static inline s64 xprt_trace_since(ktime_t stamp)
{
	return max_t(s64, ktime_to_ns(ktime_sub(ktime_get(), stamp)), -1);
}

#endif /* XPRT_TRACE_FIELDS_H */
