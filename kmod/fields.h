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

#include "compat.h"
#include "shared/pass.h"

int xprt_trace_peer(const struct rpc_xprt *xprt, char *buf, size_t size);

static inline enum xprt_trace_transport
xprt_trace_transport(const struct rpc_xprt *xprt)
{
	return xprt_trace_transport_kind(xprt_trace_ident(xprt), xprt->prot);
}

/* As opposed to TLS. */
static inline bool xprt_trace_plain_tcp(const struct rpc_xprt *xprt)
{
	return xprt_trace_ident(xprt) == XPRT_TRANSPORT_TCP && !xprt_trace_is_tls(xprt);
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
