/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The members of the kernel's structures that the programs read. libbpf finds
 * their offsets by name, in the running kernel's BTF.
 */
#ifndef XPRT_BPF_KERNEL_TYPES_H
#define XPRT_BPF_KERNEL_TYPES_H

#include <linux/bpf.h>
#include <linux/errno.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;

#include "kmod/shared/bpf_records.h"

#define BIT(n) (1UL << (n))
#define READ_ONCE(x) (*(volatile typeof(x) *)&(x))
#define WRITE_ONCE(x, value) (*(volatile typeof(x) *)&(x) = (value))

/* BTF has no macros. These have had their values since before Linux 5.0. */
#define RPC_TASK_SENT 0x0800
#define RPC_TASK_ACTIVE 2
#define RPC_CWNDSHIFT 8
#define XPRT_CONNECTED 1
#define XPRT_CLOSE_WAIT 3
#define XPRT_TRANSPORT_TCP 6
#define XPRT_TRANSPORT_UDP 17
#define XPRT_TRANSPORT_RDMA 256
#define XPRT_TRANSPORT_LOCAL 257
#define XPRT_TRANSPORT_BC (1U << 31)
#define IB_WC_SUCCESS 0
#define IB_WC_WR_FLUSH_ERR 5

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
	int counter;
} atomic_t;

struct kref {
	struct {
		atomic_t refs;
	} refcount;
};

struct work_struct {
	void *func;
};

struct task_struct {
	void *worker_private;
};

struct kthread {
	void *data;
};

struct worker {
	struct work_struct *current_work;
};

struct sock_common {
	unsigned char skc_state;
};

struct sock {
	struct sock_common __sk_common;
	int sk_err;
};

struct socket {
	struct sock *sk;
};

struct __kernel_sockaddr_storage {
	unsigned short ss_family;
};

struct xprt_class {
	int ident;
};

struct rpc_xprt {
	struct kref kref;
	unsigned int id;
	struct __kernel_sockaddr_storage addr;
	int prot;
	unsigned long cong;
	unsigned long cwnd;
	unsigned long state;
	struct {
		unsigned long connect_count;
		unsigned long sends;
	} stat;
	const char *servername;
	const struct xprt_class *xprt_class;
};

struct delayed_work {
	struct work_struct work;
};

/* Like struct rpcrdma_xprt, it begins with its struct rpc_xprt. */
struct sock_xprt {
	struct delayed_work connect_worker;
};

struct rpc_program {
	const char *name;
};

struct rpc_clnt {
	unsigned int cl_clid;
	u32 cl_vers;
	const struct rpc_program *cl_program;
};

struct rpc_procinfo {
	const char *p_name;
};

struct rpc_message {
	const struct rpc_procinfo *rpc_proc;
};

struct rpc_task {
	atomic_t tk_count;
	int tk_status;
	void (*tk_action)(struct rpc_task *task);
	unsigned long tk_runstate;
	struct rpc_message tk_msg;
	struct rpc_clnt *tk_client;
	struct rpc_xprt *tk_xprt;
	struct rpc_rqst *tk_rqstp;
	s64 tk_start;
	unsigned short tk_flags;
	unsigned short tk_pid;
};

struct xdr_buf {
	unsigned int len;
};

struct rpc_rqst {
	struct rpc_xprt *rq_xprt;
	struct xdr_buf rq_snd_buf;
	struct rpc_task *rq_task;
	u32 rq_xid;
	unsigned long rq_callsize;
	unsigned long rq_rcvsize;
	unsigned long rq_xmit_bytes_sent;
	unsigned long rq_reply_bytes_recvd;
	s64 rq_rtt;
	u32 rq_bytes_sent;
	s64 rq_xtime;
	int rq_ntrans;
};

struct rdma_restrack_entry {
	u32 id;
};

struct ib_cq {
	void *cq_context;
	struct rdma_restrack_entry res;
};

struct ib_qp {
	struct ib_cq *send_cq;
	struct ib_cq *recv_cq;
};

enum ib_wc_status {
	IB_WC_ANY
};
enum rdma_cm_event_type {
	RDMA_CM_EVENT_ANY
};

struct ib_wc {
	enum ib_wc_status status;
	u32 vendor_err;
	struct ib_qp *qp;
};

struct rdma_cm_id {
	void *context;
	struct ib_qp *qp;
};

struct rdma_cm_event {
	enum rdma_cm_event_type event;
	int status;
};

struct rpc_rdma_cid {
	u32 ci_queue_id;
};

struct rpcrdma_xprt {
	void *rx_ep;
};

#pragma clang attribute pop

#endif
