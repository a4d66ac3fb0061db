/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The members of the kernel's structures that the BPF programs read.
 *
 * The reader looks each one up in the BTF of the module that is running, and
 * gives the programs its offset and size. libbpf's own relocations (CO-RE) are
 * not used: they prefer a structure of the same name in the kernel's BTF, which
 * has another layout where a vendor has replaced the module.
 */
#ifndef XPRT_BPF_MEMBERS_H
#define XPRT_BPF_MEMBERS_H

#include "types.h"

/*
 * value(structure, name, path) is a number or a pointer of up to 8 bytes. Of
 * part(), only the offset is used. @name stands for @path in the programs.
 */
#define XPRT_BPF_SUNRPC_MEMBERS(value, part)				\
	value(rpc_task, count, tk_count)				\
	value(rpc_task, status, tk_status)				\
	value(rpc_task, action, tk_action)				\
	value(rpc_task, runstate, tk_runstate)				\
	value(rpc_task, proc, tk_msg.rpc_proc)				\
	value(rpc_task, client, tk_client)				\
	value(rpc_task, xprt, tk_xprt)					\
	value(rpc_task, rqstp, tk_rqstp)				\
	value(rpc_task, start, tk_start)				\
	value(rpc_task, flags, tk_flags)				\
	value(rpc_task, owner, tk_owner)				\
	value(rpc_task, pid, tk_pid)					\
	value(rpc_rqst, xprt, rq_xprt)					\
	value(rpc_rqst, snd_len, rq_snd_buf.len)			\
	value(rpc_rqst, task, rq_task)					\
	value(rpc_rqst, xid, rq_xid)					\
	value(rpc_rqst, callsize, rq_callsize)				\
	value(rpc_rqst, rcvsize, rq_rcvsize)				\
	value(rpc_rqst, xmit_bytes_sent, rq_xmit_bytes_sent)		\
	value(rpc_rqst, reply_bytes_recvd, rq_reply_bytes_recvd)	\
	value(rpc_rqst, rtt, rq_rtt)					\
	value(rpc_rqst, bytes_sent, rq_bytes_sent)			\
	value(rpc_rqst, xtime, rq_xtime)				\
	value(rpc_rqst, ntrans, rq_ntrans)				\
	value(rpc_clnt, id, cl_clid)					\
	value(rpc_clnt, version, cl_vers)				\
	value(rpc_clnt, program, cl_program)				\
	value(rpc_program, name, name)					\
	value(rpc_procinfo, name, p_name)				\
	value(rpc_xprt, refs, kref)					\
	value(rpc_xprt, id, id)						\
	part(rpc_xprt, addr, addr)					\
	value(rpc_xprt, prot, prot)					\
	value(rpc_xprt, cong, cong)					\
	value(rpc_xprt, cwnd, cwnd)					\
	value(rpc_xprt, state, state)					\
	value(rpc_xprt, connect_count, stat.connect_count)		\
	value(rpc_xprt, sends, stat.sends)				\
	value(rpc_xprt, servername, servername)				\
	value(rpc_xprt, class, xprt_class)				\
	value(xprt_class, ident, ident)					\
	part(sock_xprt, connect_work, connect_worker.work)		\
	value(socket, sk, sk)						\
	value(sock, state, __sk_common.skc_state)			\
	value(sock, err, sk_err)

/* In place of an offset: the member follows a struct rpc_xprt. */
#define XPRT_BPF_AFTER_XPRT	0xffff

/*
 * value(structure, name, path, offset, size). A vendor's rpcrdma often has no
 * BTF, and then the last two are used. These members are at the heads of their
 * structures, in the same places from Linux 5.10 to 7.3.
 */
#define XPRT_BPF_RDMA_MEMBERS(value)					\
	value(rpcrdma_xprt, ep, rx_ep, XPRT_BPF_AFTER_XPRT, 8)		\
	value(rdma_cm_id, context, context, 8, 8)			\
	value(rdma_cm_id, qp, qp, 16, 8)				\
	value(rdma_cm_event, event, event, 0, 4)			\
	value(rdma_cm_event, status, status, 4, 4)			\
	value(ib_qp, recv_cq, recv_cq, 24, 8)				\
	value(ib_cq, context, cq_context, 32, 8)			\
	value(ib_wc, status, status, 8, 4)				\
	value(ib_wc, vendor_err, vendor_err, 16, 4)

#define XPRT_BPF_MEMBER(structure, name)	XPRT_BPF_MEMBER_##structure##_##name
#define XPRT_BPF_ENUMERATE(structure, name, ...) XPRT_BPF_MEMBER(structure, name),

enum xprt_bpf_member_id {
	XPRT_BPF_SUNRPC_MEMBERS(XPRT_BPF_ENUMERATE, XPRT_BPF_ENUMERATE)
	XPRT_BPF_RDMA_MEMBERS(XPRT_BPF_ENUMERATE)
	XPRT_BPF_NR_MEMBERS
};

/* In bytes. */
struct xprt_bpf_member {
	u32	offset;
	u32	size;
};

#endif /* XPRT_BPF_MEMBERS_H */
