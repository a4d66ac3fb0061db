/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rules behind the request records, for the module and the BPF programs.
 *
 * A pass is one trip of an RPC task from its start to its release. The file
 * that includes this one first defines SunRPC's structures and constants: the
 * module from the kernel's headers, BPF from its own list of members.
 */
#ifndef XPRT_TRACE_SHARED_PASS_H
#define XPRT_TRACE_SHARED_PASS_H

#include <xprt_trace.h>

#include "types.h"

/**
 * struct xprt_trace_pass - the statistics of one pass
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
	s32	status;
};

/*
 * @ident is that of the transport's class. It is 0 without a class: for a
 * server's RDMA backchannel, and early in a set-up.
 */
static __always_inline enum xprt_trace_transport
xprt_trace_transport_kind(u32 ident, u32 prot)
{
	if (!ident)
		ident = prot;
	if ((ident & ~XPRT_TRANSPORT_BC) == XPRT_TRANSPORT_RDMA)
		return XPRT_TRACE_TRANSPORT_RDMA;
	if (ident == XPRT_TRANSPORT_LOCAL)
		return XPRT_TRACE_TRANSPORT_LOCAL;
	if (prot == XPRT_TRANSPORT_TCP)
		return XPRT_TRACE_TRANSPORT_TCP;
	if (prot == XPRT_TRANSPORT_UDP)
		return XPRT_TRACE_TRANSPORT_UDP;
	return XPRT_TRACE_TRANSPORT_OTHER;
}

/* A backchannel reply has its transport only in its slot. May be NULL. */
static __always_inline const struct rpc_xprt *
xprt_trace_task_xprt(const struct rpc_task *task)
{
	const struct rpc_rqst *req = task->tk_rqstp;

	return req ? req->rq_xprt : task->tk_xprt;
}

/*
 * Backchannel slots are reused without being cleared, so their transmit time
 * and their count of transmissions can belong to earlier replies.
 */
static __always_inline bool xprt_trace_has_xtime(const struct rpc_task *task,
						 const struct rpc_rqst *req)
{
	return req->rq_xtime >= task->tk_start;
}

static __always_inline u32 xprt_trace_attempts(const struct rpc_task *task,
					       const struct rpc_rqst *req)
{
	if (!task->tk_client)
		return !!(task->tk_flags & RPC_TASK_SENT);
	return req->rq_ntrans;
}

/* Stream transports count their record marker; the others keep no count. */
static __always_inline u32 xprt_trace_send_bytes(const struct rpc_rqst *req)
{
	u32 bytes = req->rq_bytes_sent;

	return bytes ? bytes : req->rq_snd_buf.len;
}

/*
 * xprt_transmit also reports success for a retransmission that it skipped
 * because the reply had come. That looks just like a reply that overtook its
 * sender, except that only a real send is preceded by rpc_xdr_sendto.
 */
static __always_inline bool xprt_trace_send_skipped(const struct rpc_rqst *req,
						    int status, bool saw_sendto)
{
	return !status && !saw_sendto && req->rq_reply_bytes_recvd;
}

/* Read what the task and its slot show now. Leaves execute_ns unknown. */
static __always_inline void xprt_trace_read_pass(const struct rpc_task *task,
						 struct xprt_trace_pass *pass)
{
	const struct rpc_rqst *req = task->tk_rqstp;

	*pass = (struct xprt_trace_pass) {
		.queue_ns = -1,
		.rtt_ns = -1,
		.execute_ns = -1,
		.status = task->tk_status,
	};
	if (!req)
		return;

	pass->attempts = xprt_trace_attempts(task, req);
	if (xprt_trace_has_xtime(task, req))
		pass->queue_ns = req->rq_xtime - task->tk_start;
	/* A backchannel reply gets no answer and belongs to no mount. */
	if (!task->tk_client)
		return;

	pass->bytes_sent = req->rq_xmit_bytes_sent;
	pass->bytes_received = req->rq_reply_bytes_recvd;
	if (pass->bytes_received)
		pass->rtt_ns = req->rq_rtt;
}

/*
 * xprt_release() also runs before a task begins, if its transport is offline,
 * and once more when its last reference goes. Those calls get no record.
 */
static __always_inline bool xprt_trace_task_is_running(const struct rpc_task *task)
{
	return task->tk_runstate & (1UL << RPC_TASK_ACTIVE) && task->tk_count.counter;
}

/* Of a running task's releases, only the last finds it without a next step. */
static __always_inline bool xprt_trace_release_is_final(const struct rpc_task *task)
{
	return !task->tk_action;
}

/**
 * xprt_trace_uncounted_pass - describe a release for which no statistics were saved
 * @task: task on entry to xprt_release()
 * @blind_until: a pass that started by this time may have been counted unseen
 * @pass: filled in
 *
 * Return: false if there is nothing to record: the task goes on and held no
 * slot, or it cannot be told whether it goes on because of a restart.
 */
static __always_inline bool xprt_trace_uncounted_pass(const struct rpc_task *task,
						      s64 blind_until,
						      struct xprt_trace_pass *pass)
{
	xprt_trace_read_pass(task, pass);
	if (xprt_trace_release_is_final(task))
		return true;

	/* In mid-pass the slot's counters are dropped without being added. */
	pass->bytes_sent = 0;
	pass->bytes_received = 0;
	return task->tk_rqstp && task->tk_start > blind_until;
}

/* A task that goes on after the kernel has counted its pass was restarted. */
static __always_inline bool xprt_trace_is_restart(const struct xprt_trace_pass *pass,
						  bool final)
{
	return !final && pass->execute_ns >= 0;
}

#endif /* XPRT_TRACE_SHARED_PASS_H */
