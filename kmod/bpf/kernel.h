/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading the kernel's structures. kmod/shared/bpf_members.h lists the members.
 */
#ifndef XPRT_BPF_KERNEL_H
#define XPRT_BPF_KERNEL_H

#include <linux/bpf.h>
#include <linux/errno.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "kmod/shared/bpf_records.h"

#define BIT(n) (1UL << (n))
#define GOLDEN_RATIO_64 0x61c8864680b583ebULL
#define READ_ONCE(x) (*(volatile typeof(x) *)&(x))
#define WRITE_ONCE(x, value) (*(volatile typeof(x) *)&(x) = (value))

#ifndef __pure
#define __pure __attribute__((pure))
#endif

/* BTF has no macros. These have had their values since before Linux 5.10. */
#define RPC_TASK_SENT		0x0800
#define RPC_TASK_ACTIVE		2
#define RPC_CWNDSHIFT		8
#define XPRT_CONNECTED		1
#define XPRT_CLOSE_WAIT		3
#define XPRT_TRANSPORT_TCP	6
#define XPRT_TRANSPORT_UDP	17
#define XPRT_TRANSPORT_RDMA	256
#define XPRT_TRANSPORT_LOCAL	257
#define XPRT_TRANSPORT_BC	BIT(31)
#define IB_WC_SUCCESS		0
#define IB_WC_WR_FLUSH_ERR	5

/* The only global variable: the reader maps .bss as this. */
struct xprt_bpf_shared shared;

/*
 * A member's value, or 0 if it cannot be read, as when @object is NULL. It is
 * pure, so the compiler drops each call whose result is not used.
 */
static __noinline __pure u64 read_member(const void *object, const struct xprt_bpf_member *member)
{
	u64 value = 0;

	/* The mask shows the verifier that the size is from 1 to 8. */
	if (object)
		bpf_probe_read_kernel(&value, ((member->size - 1) & 7) + 1,
				      object + member->offset);
	return value;
}

#define MEMBER(structure, name) (&shared.members[XPRT_BPF_MEMBER(structure, name)])
#define READ(object, structure, name) read_member(object, MEMBER(structure, name))
#define READ_POINTER(object, structure, name) ((const void *)READ(object, structure, name))

struct rpc_xprt;

/*
 * The next two are copies on the program's stack, so that the rules in
 * kmod/shared/pass.h can read them as the module reads the originals.
 */
struct rpc_rqst {
	u64 address;
	const struct rpc_xprt *rq_xprt;
	struct {
		u32 len;
	} rq_snd_buf;
	u32 rq_xid;
	u32 rq_callsize;
	u32 rq_rcvsize;
	u32 rq_xmit_bytes_sent;
	u32 rq_reply_bytes_recvd;
	u32 rq_bytes_sent;
	u32 rq_ntrans;
	s64 rq_rtt;
	s64 rq_xtime;
};

struct rpc_task {
	u64 address;
	const struct rpc_rqst *tk_rqstp; /* points to a copy */
	const struct rpc_xprt *tk_xprt;
	const void *tk_client;
	const void *tk_action;
	const void *rpc_proc;
	u64 tk_runstate;
	s64 tk_start;
	struct {
		s32 counter;
	} tk_count;
	s32 tk_status;
	u32 tk_flags;
	u32 tk_pid; /* the low half of a vendor's 64-bit id */
};

#include "kmod/shared/pass.h"

static __always_inline void copy_rqst(struct rpc_rqst *req, const void *from)
{
	req->address = (u64)from;
	req->rq_xprt = READ_POINTER(from, rpc_rqst, xprt);
	req->rq_snd_buf.len = READ(from, rpc_rqst, snd_len);
	req->rq_xid = READ(from, rpc_rqst, xid);
	req->rq_callsize = READ(from, rpc_rqst, callsize);
	req->rq_rcvsize = READ(from, rpc_rqst, rcvsize);
	req->rq_xmit_bytes_sent = READ(from, rpc_rqst, xmit_bytes_sent);
	req->rq_reply_bytes_recvd = READ(from, rpc_rqst, reply_bytes_recvd);
	req->rq_bytes_sent = READ(from, rpc_rqst, bytes_sent);
	req->rq_ntrans = READ(from, rpc_rqst, ntrans);
	req->rq_rtt = (s64)READ(from, rpc_rqst, rtt);
	req->rq_xtime = (s64)READ(from, rpc_rqst, xtime);
}

/* Copy the task at @from, and its slot. @req is all zeros if it has no slot. */
static __always_inline void copy_task(struct rpc_task *task, struct rpc_rqst *req, const void *from)
{
	copy_rqst(req, READ_POINTER(from, rpc_task, rqstp));
	task->address = (u64)from;
	task->tk_rqstp = req->address ? req : NULL;
	task->tk_xprt = READ_POINTER(from, rpc_task, xprt);
	task->tk_client = READ_POINTER(from, rpc_task, client);
	task->tk_action = READ_POINTER(from, rpc_task, action);
	task->rpc_proc = READ_POINTER(from, rpc_task, proc);
	task->tk_runstate = READ(from, rpc_task, runstate);
	task->tk_start = (s64)READ(from, rpc_task, start);
	task->tk_count.counter = (s32)READ(from, rpc_task, count);
	task->tk_status = (s32)READ(from, rpc_task, status);
	task->tk_flags = READ(from, rpc_task, flags);
	task->tk_pid = READ(from, rpc_task, pid);
}

static __always_inline s32 client_id(const struct rpc_task *task)
{
	return task->tk_client ? (s32)READ(task->tk_client, rpc_clnt, id) : XPRT_TRACE_NO_ID;
}

/* Fills in the names of the program and the procedure, and returns the version. */
static __always_inline u32 read_names(const struct rpc_task *task, char *program, char *proc)
{
	const void *clnt = task->tk_client;

	if (clnt)
		bpf_probe_read_kernel_str(program, XPRT_BPF_SIZE_program,
					  READ_POINTER(READ_POINTER(clnt, rpc_clnt, program),
						       rpc_program, name));
	if (task->rpc_proc) {
		const char *name = READ_POINTER(task->rpc_proc, rpc_procinfo, name);

		if (name) {
			bpf_probe_read_kernel_str(proc, XPRT_BPF_SIZE_proc, name);
		} else {
			/* A string constant would need a map of its own. */
			proc[0] = 'N';
			proc[1] = 'U';
			proc[2] = 'L';
			proc[3] = 'L';
		}
	}
	return READ(clnt, rpc_clnt, version);
}

/* 0 for a server's RDMA backchannel, which has no class. */
static __always_inline u32 xprt_ident(const struct rpc_xprt *xprt)
{
	return READ(READ_POINTER(xprt, rpc_xprt, class), xprt_class, ident);
}

static __always_inline enum xprt_trace_transport xprt_kind(const struct rpc_xprt *xprt)
{
	return xprt_trace_transport_kind(xprt_ident(xprt), READ(xprt, rpc_xprt, prot));
}

/* In many kernels a TLS transport has the class of plain TCP. Before 6.5 there is no TLS. */
static __always_inline bool xprt_is_tls(const struct rpc_xprt *xprt)
{
	return MEMBER(rpc_xprt, security)->size && READ(xprt, rpc_xprt, security);
}

static __always_inline bool xprt_is_plain_tcp(const struct rpc_xprt *xprt)
{
	return xprt_ident(xprt) == XPRT_TRANSPORT_TCP && !xprt_is_tls(xprt);
}

static __always_inline void read_address(u8 *addr, const struct rpc_xprt *xprt)
{
	bpf_probe_read_kernel(addr, XPRT_BPF_ADDR_SIZE,
			      (const void *)xprt + MEMBER(rpc_xprt, addr)->offset);
}

static __always_inline bool xprt_has_flag(const struct rpc_xprt *xprt, int flag)
{
	return READ(xprt, rpc_xprt, state) >> flag & 1;
}

#endif
