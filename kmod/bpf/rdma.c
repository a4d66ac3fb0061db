// SPDX-License-Identifier: GPL-2.0
/*
 * Connection probes in the RDMA transport: see kmod/rdma.c. They need neither
 * BTF nor tracepoints in rpcrdma. A struct rpcrdma_xprt begins with its struct
 * rpc_xprt.
 */
#include "conn_report.h"
#include "connect_worker.h"
#include "program.h"

KPROBE(rdma_connect, "rpcrdma_xprt_connect")
{
	begin_connecting(POINTER(0));
	return report_conn(POINTER(0), RDMA_CONNECT);
}

/* It follows only about ten calls at once, and BPF cannot ask for more. conn_wake sees the rest. */
SEC("kretprobe/rpcrdma_xprt_connect")
int rdma_result(const u64 *regs)
{
	const struct rpc_xprt *xprt = being_connected();

	end_connecting();
	return report_conn(xprt, RDMA_RESULT, .status = (s32)REGISTER_RESULT(regs));
}

KPROBE(rdma_disconnect, "rpcrdma_xprt_disconnect")
{
	return READ(POINTER(0), rpcrdma_xprt, ep) ? report_conn(POINTER(0), RDMA_DISCONNECT) : 0;
}

KPROBE(rdma_timer, "xprt_rdma_timer")
{
	return report_conn(POINTER(0), RDMA_TIMER);
}

/* The transport that owns a completion queue. NULL if what is there is no RDMA transport. */
static __always_inline const struct rpc_xprt *cq_owner(const void *cq)
{
	const struct rpc_xprt *xprt = READ_POINTER(cq, ib_cq, context);

	return xprt_kind(xprt) == XPRT_TRACE_TRANSPORT_RDMA ? xprt : NULL;
}

/* An id can outlive its connection and its transport. NULL unless both are current. */
static __always_inline const struct rpc_xprt *cm_id_owner(const void *id)
{
	const void *qp = READ_POINTER(id, rdma_cm_id, qp);
	const struct rpc_xprt *xprt = cq_owner(READ_POINTER(qp, ib_qp, recv_cq));

	if (READ(xprt, rpcrdma_xprt, ep) != READ(id, rdma_cm_id, context))
		return NULL;
	return READ(xprt, rpc_xprt, refs) ? xprt : NULL;
}

KPROBE(rdma_cm_event, "rpcrdma_cm_event_handler")
{
	return report_conn(cm_id_owner(POINTER(0)), CM_EVENT,
			   .code = READ(POINTER(1), rdma_cm_event, event),
			   .status = (s32)READ(POINTER(1), rdma_cm_event, status));
}

/* Before Linux 6.11 a removal is a connection manager event, and this is absent. */
RAW_TRACEPOINT(rdma_removal_optional, "xprtrdma_device_removal")
{
	return report_conn(cm_id_owner(POINTER(0)), RDMA_REMOVAL);
}

#define TRANSFER_HANDLERS "rpcrdma_wc_receive,rpcrdma_wc_send,frwr_wc_fastreg"
#define INVALIDATE_HANDLERS "frwr_wc_localinv,frwr_wc_localinv_wake,frwr_wc_localinv_done"

/* After one completion has failed, all other work is flushed. Only the first is a cause. */
KPROBE(wc_completion, TRANSFER_HANDLERS "," INVALIDATE_HANDLERS)
{
	u32 status = READ(POINTER(1), ib_wc, status);

	if (status == IB_WC_SUCCESS || status == IB_WC_WR_FLUSH_ERR)
		return 0;
	return report_conn(cq_owner(POINTER(0)), COMPLETION, .code = status,
			   .vendor_err = READ(POINTER(1), ib_wc, vendor_err));
}
