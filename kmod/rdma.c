// SPDX-License-Identifier: GPL-2.0
/*
 * Connection probes in the RDMA transport.
 *
 * Its structures are private, and this file relies on two facts about them:
 * a completion queue's context is the struct rpcrdma_xprt, and that begins as
 * struct rpcrdma_xprt_head does. Pointers that the probed code does not itself
 * guarantee are followed with nofault reads, and the result is cross-checked.
 */
#include <linux/uaccess.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

#include "attach.h"
#include "conn.h"

/* The event header names these without declaring them. */
struct rpcrdma_ep;
struct rpcrdma_mr;
struct rpcrdma_notification;
struct rpcrdma_rep;
struct rpcrdma_req;
struct rpcrdma_xprt;
struct svc_rdma_chunk;
struct svc_rdma_recv_ctxt;
struct svc_rdma_segment;
struct svc_rdma_send_ctxt;
struct svc_rqst;
struct svcxprt_rdma;

#include <trace/events/rpcrdma.h>

struct rpcrdma_xprt_head {
	struct rpc_xprt		xprt;
	struct rpcrdma_ep	*ep;	/* NULL between connections */
};

/* The pointer stored at @address, or NULL if that cannot be read. */
static void *read_pointer(const void *address)
{
	void *value;

	return copy_from_kernel_nofault(&value, address, sizeof(value)) ? NULL : value;
}

/*
 * A connection manager id has no queue pair until its route is resolved, and
 * it can outlive both its connection and its transport. It is current if the
 * transport points back to the id's endpoint. Then the transport has not been
 * freed, and RCU keeps it in memory while a probe runs.
 */
static struct xprt_trace_conn *lock_by_cm_id(const struct rdma_cm_id *id)
{
	const struct ib_qp *qp = READ_ONCE(id->qp);
	const struct ib_cq *cq = qp ? read_pointer(&qp->recv_cq) : NULL;
	const struct rpcrdma_xprt_head *head = cq ? read_pointer(&cq->cq_context) : NULL;
	struct xprt_trace_conn *conn;

	if (!head || read_pointer(&head->ep) != id->context)
		return NULL;
	conn = xprt_trace_conn_lock_live(&head->xprt);
	if (conn && READ_ONCE(head->ep) != id->context) {
		xprt_trace_conn_unlock(conn);
		return NULL;
	}
	return conn;
}

static const struct rpc_xprt *cq_owner(const struct ib_cq *cq, u32 cq_id)
{
	u32 id;

	if (!cq || copy_from_kernel_nofault(&id, &cq->res.id, sizeof(id)))
		return NULL;
	return id == cq_id ? read_pointer(&cq->cq_context) : NULL;
}

/* A transport drains its queues before it goes. */
static struct xprt_trace_conn *lock_by_completion(const struct ib_wc *wc,
						  u32 cq_id)
{
	const struct rpc_xprt *xprt;

	if (!wc->qp)
		return NULL;
	xprt = cq_owner(read_pointer(&wc->qp->send_cq), cq_id) ?:
	       cq_owner(read_pointer(&wc->qp->recv_cq), cq_id);
	return xprt ? xprt_trace_conn_lock(xprt) : NULL;
}

/* int rpcrdma_xprt_connect(struct rpcrdma_xprt *) */
static int on_connect(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	const struct rpc_xprt *xprt = xprt_trace_arg(regs, 0);

	memcpy(ri->data, &xprt, sizeof(xprt));
	xprt_trace_report(xprt, RDMA_CONNECT);
	return 0;
}

/* Unlike xprtrdma_connect, this sees address and route failures too. */
static int on_connect_return(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	const struct rpc_xprt *xprt;

	memcpy(&xprt, ri->data, sizeof(xprt));
	xprt_trace_report(xprt, RDMA_RESULT, .status = regs_return_value(regs));
	return 0;
}

/* void rpcrdma_xprt_disconnect(struct rpcrdma_xprt *) */
static int on_disconnect(struct kprobe *kp, struct pt_regs *regs)
{
	const struct rpcrdma_xprt_head *head = xprt_trace_arg(regs, 0);

	if (head->ep)
		xprt_trace_report(&head->xprt, RDMA_DISCONNECT);
	return 0;
}

/* xprt_rdma_timer(), which drops the connection, is the ->timer() method. */
XPRT_TRACE_PROTOTYPE(*((struct rpc_xprt_ops *)NULL)->timer, void,
		     struct rpc_xprt *, struct rpc_task *);

static int on_timer(struct kprobe *kp, struct pt_regs *regs)
{
	xprt_trace_report(xprt_trace_arg(regs, 0), RDMA_TIMER);
	return 0;
}

XPRT_TRACE_PROTOTYPE(*(rdma_cm_event_handler)NULL, int, struct rdma_cm_id *,
		     struct rdma_cm_event *);

static_assert(XPRT_FSM_CM_DISCONNECTED == RDMA_CM_EVENT_DISCONNECTED);
static_assert(XPRT_FSM_CM_DEVICE_REMOVAL == RDMA_CM_EVENT_DEVICE_REMOVAL);
static_assert(XPRT_FSM_CM_ADDR_CHANGE == RDMA_CM_EVENT_ADDR_CHANGE);

static int on_cm_event(struct kprobe *kp, struct pt_regs *regs)
{
	const struct rdma_cm_event *event = xprt_trace_arg(regs, 1);

	xprt_trace_report_locked(lock_by_cm_id(xprt_trace_arg(regs, 0)), CM_EVENT,
				 .code = event->event, .status = event->status);
	return 0;
}

static void __maybe_unused on_removal(void *data, const struct rdma_cm_id *id)
{
	xprt_trace_report_locked(lock_by_cm_id(id), RDMA_REMOVAL);
}

/* Flushes are what becomes of all other work once something has failed. */
static void on_completion(void *data, const struct ib_wc *wc,
			  const struct rpc_rdma_cid *cid)
{
	if (likely(wc->status == IB_WC_SUCCESS) || wc->status == IB_WC_WR_FLUSH_ERR)
		return;
	xprt_trace_report_locked(lock_by_completion(wc, cid->ci_queue_id), COMPLETION,
				 .code = wc->status, .vendor_err = wc->vendor_err);
}

struct xprt_trace_probe xprt_trace_rdma_probes[] = {
	XPRT_TRACE_KRETPROBE(RPCRDMA, rpcrdma_xprt_connect, on_connect,
			     on_connect_return, NEED_CONN),
	XPRT_TRACE_KPROBE(RPCRDMA, rpcrdma_xprt_disconnect, on_disconnect, NEED_CONN),
	XPRT_TRACE_KPROBE(RPCRDMA, xprt_rdma_timer, on_timer, NEED_CONN),
	XPRT_TRACE_KPROBE(RPCRDMA, rpcrdma_cm_event_handler, on_cm_event, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(RPCRDMA, xprtrdma_wc_receive, on_completion, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(RPCRDMA, xprtrdma_wc_send, on_completion, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(RPCRDMA, xprtrdma_wc_fastreg, on_completion, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(RPCRDMA, xprtrdma_wc_li, on_completion, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(RPCRDMA, xprtrdma_wc_li_wake, on_completion, NEED_CONN),
	XPRT_TRACE_TRACEPOINT(RPCRDMA, xprtrdma_wc_li_done, on_completion, NEED_CONN),
	IF_RDMA_REMOVAL_EVENT(XPRT_TRACE_TRACEPOINT(RPCRDMA, xprtrdma_device_removal,
						    on_removal, NEED_CONN))
	{}
};
