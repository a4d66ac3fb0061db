// SPDX-License-Identifier: GPL-2.0
/*
 * Connection probes in the RDMA transport.
 *
 * Its structures are private, and vendors replace both it and the RDMA core. So
 * no pointer from it is trusted: each is followed with a nofault read, and what
 * should be a transport is checked. confirm_layout() tests the heads that this
 * file mirrors, and the module stops probing an rpcrdma that fails that test.
 */
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

#include "attach.h"
#include "conn.h"
#include "layout.h"

/* The event header names these without declaring them. */
struct rpcrdma_ep;
struct rpcrdma_frwr;
struct rpcrdma_mr;
struct rpcrdma_notification;
struct rpcrdma_rep;
struct rpcrdma_req;
struct rpcrdma_sendctx;
struct rpcrdma_xprt;
struct svc_rdma_chunk;
struct svc_rdma_recv_ctxt;
struct svc_rdma_segment;
struct svc_rdma_send_ctxt;
struct svc_rqst;
struct svcxprt_rdma;

#include <trace/events/rpcrdma.h>

/* How struct rpcrdma_ep and struct rpcrdma_xprt begin. */
struct rpcrdma_ep_head {
	struct kref		kref;
	struct rdma_cm_id	*id;
};

struct rpcrdma_xprt_head {
	struct rpc_xprt		xprt;
	struct rpcrdma_ep_head	*ep;	/* NULL between connections */
};

static void *read_member(const void *object, size_t offset)
{
	return object ? xprt_trace_read_pointer(object + offset) : NULL;
}

/* @object->@member, a pointer; NULL if @object is NULL or cannot be read. */
#define follow(object, member)	read_member(object, offsetof(typeof(*(object)), member))

/* A completion queue's context is its transport, which may have been freed. */
static const struct rpcrdma_xprt_head *cq_owner(const struct ib_cq *cq)
{
	const struct rpcrdma_xprt_head *head = follow(cq, cq_context);

	return head && xprt_trace_is_xprt(&head->xprt) ? head : NULL;
}

static const struct rpcrdma_xprt_head *qp_owner(const struct ib_qp *qp)
{
	return cq_owner(follow(qp, recv_cq));
}

static void refuse_layout(void)
{
	xprt_trace_target_refuse(TARGET_RPCRDMA, "its private structures have another layout");
}

/*
 * @head has a connection, and the caller's transport lock keeps it. Then the
 * pointers form a ring: transport, endpoint, connection manager id, queue pair,
 * completion queue, transport. If any offset is wrong, the ring is broken.
 *
 * Each connection passes here before its close is recorded.
 */
static void confirm_layout(const struct rpcrdma_xprt_head *head)
{
	struct xprt_trace_target *target = &xprt_trace_targets[TARGET_RPCRDMA];
	const struct rpcrdma_ep_head *ep = follow(head, ep);
	const struct rdma_cm_id *id = follow(ep, id);

	if (READ_ONCE(target->layout_confirmed))
		return;
	if (id && follow(id, context) == ep && qp_owner(follow(id, qp)) == head)
		WRITE_ONCE(target->layout_confirmed, true);
	else
		refuse_layout();
}

/* The first argument of a function that takes a struct rpcrdma_xprt, or NULL. */
static const struct rpcrdma_xprt_head *transport_argument(struct pt_regs *regs)
{
	const struct rpcrdma_xprt_head *head = xprt_trace_arg(regs, 0);

	if (xprt_trace_is_xprt(&head->xprt))
		return head;
	refuse_layout();
	return NULL;
}

/*
 * A connection manager id has no queue pair until its route is resolved, and
 * it can outlive both its connection and its transport. It is current if the
 * transport points back to the id's endpoint. Then the transport has not been
 * freed, and the caller's rcu_read_lock() keeps it in memory.
 */
static struct xprt_trace_conn *lock_by_cm_id(const struct rdma_cm_id *id)
{
	const struct rpcrdma_xprt_head *head = qp_owner(follow(id, qp));
	const void *ep = follow(id, context);
	struct xprt_trace_conn *conn;

	if (!ep || follow(head, ep) != ep)
		return NULL;
	conn = xprt_trace_conn_lock_live(&head->xprt);
	if (conn && READ_ONCE(head->ep) != ep) {
		xprt_trace_conn_unlock(conn);
		return NULL;
	}
	return conn;
}

/* int rpcrdma_xprt_connect(struct rpcrdma_xprt *) */
static int on_connect(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	const struct rpcrdma_xprt_head *head = transport_argument(regs);

	if (!head)
		return 1; /* skips on_connect_return() */
	memcpy(ri->data, &head, sizeof(head));
	xprt_trace_report(&head->xprt, RDMA_CONNECT);
	return 0;
}

/* Unlike xprtrdma_connect, this sees address and route failures too. */
static int on_connect_return(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	const struct rpcrdma_xprt_head *head;
	int status = regs_return_value(regs);

	memcpy(&head, ri->data, sizeof(head));
	if (!status)
		confirm_layout(head);
	xprt_trace_report(&head->xprt, RDMA_RESULT, .status = status);
	return 0;
}

/* void rpcrdma_xprt_disconnect(struct rpcrdma_xprt *) */
static int on_disconnect(struct kprobe *kp, struct pt_regs *regs)
{
	const struct rpcrdma_xprt_head *head = transport_argument(regs);

	if (head && xprt_trace_connected(&head->xprt))
		confirm_layout(head);
	if (follow(head, ep))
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

	rcu_read_lock();
	xprt_trace_report_locked(lock_by_cm_id(xprt_trace_arg(regs, 0)), CM_EVENT,
				 .code = event->event, .status = event->status);
	rcu_read_unlock();
	return 0;
}

static void __maybe_unused on_removal(void *data, const struct rdma_cm_id *id)
{
	rcu_read_lock();
	xprt_trace_report_locked(lock_by_cm_id(id), RDMA_REMOVAL);
	rcu_read_unlock();
}

/* Flushes are what becomes of all other work once something has failed. */
static bool has_failed(const struct ib_wc *wc)
{
	return unlikely(wc->status != IB_WC_SUCCESS) && wc->status != IB_WC_WR_FLUSH_ERR;
}

/* A transport drains its queues before it goes. */
static void report_failure(const struct rpcrdma_xprt_head *head, const struct ib_wc *wc)
{
	if (head)
		xprt_trace_report(&head->xprt, COMPLETION, .code = wc->status,
				  .vendor_err = wc->vendor_err);
}

/* A driver need not set the queue pair of a failed completion: @cid confirms it. */
static bool is_queue(const struct ib_cq *cq, const struct rpc_rdma_cid *cid)
{
	u32 id;

	return cq && !copy_from_kernel_nofault(&id, &cq->res.id, sizeof(id)) &&
	       id == cid->ci_queue_id;
}

static void __maybe_unused on_wc_event(void *data, const struct ib_wc *wc,
				       const struct rpc_rdma_cid *cid)
{
	const struct ib_qp *qp = wc->qp;

	if (has_failed(wc) &&
	    (is_queue(follow(qp, send_cq), cid) || is_queue(follow(qp, recv_cq), cid)))
		report_failure(qp_owner(qp), wc);
}

/* A completion's ->done() method. A kprobe there costs more than the tracepoint. */
XPRT_TRACE_PROTOTYPE(*((struct ib_cqe *)NULL)->done, void, struct ib_cq *, struct ib_wc *);

static int on_wc_done(struct kprobe *kp, struct pt_regs *regs)
{
	const struct ib_wc *wc = xprt_trace_arg(regs, 1);

	if (has_failed(wc))
		report_failure(cq_owner(xprt_trace_arg(regs, 0)), wc);
	return 0;
}

#define COMPLETION_PROBES(event, function) \
	RDMA_COMPLETION_PROBES(event, on_wc_event, function, on_wc_done)

struct xprt_trace_probe xprt_trace_rdma_probes[] = {
	XPRT_TRACE_KRETPROBE(RPCRDMA, rpcrdma_xprt_connect, on_connect,
			     on_connect_return, NEED_CONN),
	XPRT_TRACE_KPROBE(RPCRDMA, rpcrdma_xprt_disconnect, on_disconnect, NEED_CONN),
	XPRT_TRACE_KPROBE(RPCRDMA, xprt_rdma_timer, on_timer, NEED_CONN),
	XPRT_TRACE_KPROBE(RPCRDMA, rpcrdma_cm_event_handler, on_cm_event, NEED_CONN),
	COMPLETION_PROBES(xprtrdma_wc_receive, rpcrdma_wc_receive),
	COMPLETION_PROBES(xprtrdma_wc_send, rpcrdma_wc_send),
	COMPLETION_PROBES(xprtrdma_wc_fastreg, frwr_wc_fastreg),
	COMPLETION_PROBES(xprtrdma_wc_li, frwr_wc_localinv),
	COMPLETION_PROBES(xprtrdma_wc_li_wake, frwr_wc_localinv_wake),
	COMPLETION_PROBES(xprtrdma_wc_li_done, frwr_wc_localinv_done),
	IF_RDMA_REMOVAL_EVENT(XPRT_TRACE_TRACEPOINT(RPCRDMA, xprtrdma_device_removal, on_removal,
						    NEED_CONN, .use = USE_IF_FOUND))
	{}
};
