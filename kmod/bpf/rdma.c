// SPDX-License-Identifier: GPL-2.0
/* Sightings in the RDMA transport, as in kmod/rdma.c. */
#include "conn_report.h"

SEC("fentry/rpcrdma_xprt_connect")
int BPF_PROG(rdma_connect, const struct rpcrdma_xprt *r_xprt)
{
	return report_conn(r_xprt, RDMA_CONNECT);
}

SEC("fexit/rpcrdma_xprt_connect")
int BPF_PROG(rdma_result, const struct rpcrdma_xprt *r_xprt, int status)
{
	return report_conn(r_xprt, RDMA_RESULT, .status = status);
}

SEC("fentry/rpcrdma_xprt_disconnect")
int BPF_PROG(rdma_disconnect, const struct rpcrdma_xprt *r_xprt)
{
	return r_xprt->rx_ep ? report_conn(r_xprt, RDMA_DISCONNECT) : 0;
}

SEC("fentry/xprt_rdma_timer")
int BPF_PROG(rdma_timer, const struct rpc_xprt *xprt)
{
	return report_conn(xprt, RDMA_TIMER);
}

/* An id can outlive its connection and its transport. NULL unless both are current. */
static __always_inline const struct rpc_xprt *cm_id_owner(const struct rdma_cm_id *id)
{
	const struct rpcrdma_xprt *r_xprt = BPF_CORE_READ(id, qp, recv_cq, cq_context);
	const struct rpc_xprt *xprt = (const void *)r_xprt;

	if (BPF_CORE_READ(r_xprt, rx_ep) != BPF_CORE_READ(id, context))
		return NULL;
	return BPF_CORE_READ(xprt, kref.refcount.refs.counter) ? xprt : NULL;
}

SEC("fentry/rpcrdma_cm_event_handler")
int BPF_PROG(rdma_cm_event, const struct rdma_cm_id *id, const struct rdma_cm_event *event)
{
	return report_conn(cm_id_owner(id), CM_EVENT, .code = event->event,
			   .status = event->status);
}

/* Before Linux 6.11 a removal is a connection manager event, and this is absent. */
SEC("?tp_btf/xprtrdma_device_removal")
int BPF_PROG(rdma_removal, const struct rdma_cm_id *id)
{
	return id ? report_conn(cm_id_owner(id), RDMA_REMOVAL) : 0;
}

static __always_inline const void *cq_owner(const struct ib_cq *cq, u32 cq_id)
{
	return BPF_CORE_READ(cq, res.id) == cq_id ? BPF_CORE_READ(cq, cq_context) : NULL;
}

/* Flushes are what becomes of all other work once something has failed. */
static __always_inline int completed(const struct ib_wc *wc, const struct rpc_rdma_cid *cid)
{
	u32 status = wc ? wc->status : IB_WC_SUCCESS;
	const void *xprt;

	if (status == IB_WC_SUCCESS || status == IB_WC_WR_FLUSH_ERR || !cid)
		return 0;
	xprt = cq_owner(BPF_CORE_READ(wc, qp, send_cq), cid->ci_queue_id);
	if (!xprt)
		xprt = cq_owner(BPF_CORE_READ(wc, qp, recv_cq), cid->ci_queue_id);
	return report_conn(xprt, COMPLETION, .code = status, .vendor_err = wc->vendor_err);
}

#define COMPLETION_PROGRAM(name)                                                          \
	SEC("tp_btf/xprtrdma_" #name)                                                     \
	int BPF_PROG(rdma_##name, const struct ib_wc *wc, const struct rpc_rdma_cid *cid) \
	{                                                                                 \
		return completed(wc, cid);                                                \
	}

COMPLETION_PROGRAM(wc_receive)
COMPLETION_PROGRAM(wc_send)
COMPLETION_PROGRAM(wc_fastreg)
COMPLETION_PROGRAM(wc_li)
COMPLETION_PROGRAM(wc_li_wake)
COMPLETION_PROGRAM(wc_li_done)
