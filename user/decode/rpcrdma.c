// SPDX-License-Identifier: GPL-2.0
/* The stock events of the client's RDMA transport, and of the connection manager below it. */
#include "decode/layer.h"

/* clang-format off */
#define IS_RDMA		SET(transport, XPRT_TRACE_TRANSPORT_RDMA)
#define COMPLETION	NEED(NUMBER, code, "status"), SAME(vendor_err)

/* Older kernels name a request's Send, and a transport, by address in memory. */
#define SEND_BY_REQ	SET(cq, 0), NEED(XID, work_id, "req")
#define R_XPRT		ADDR_PORT, IS_RDMA, NEED(U32, socket, "r_xprt")
#define CM_EVENT	R_XPRT, NEED(NUMBER, code, "event"), STATUS

#define RDMA(name, kind, ...)	{ "rpcrdma", name, GROUP_RDMA, STEP_##kind, 0, { __VA_ARGS__ } }
#define BASIC(name, kind, ...) \
	{ "rpcrdma", name, GROUP_RDMA, STEP_##kind, RULE_WITHOUT_MODULE, { __VA_ARGS__ } }
#define OLD_IN(groups, name, kind, ...) \
	{ "rpcrdma", "xprtrdma_" name, groups, kind, RULE_CAPTURE_ONLY, { __VA_ARGS__ } }
#define OLD(name, kind, ...)	OLD_IN(GROUP_RDMA, name, STEP_##kind, __VA_ARGS__)
#define OLD_OP(name, kind, ...)	OLD_IN(GROUP_RDMA | GROUP_OP, name, STEP_##kind, __VA_ARGS__)

/* The module's events say all that the BASIC ones do. */
static const struct decode_rule rules[] = {
	/* These need fields that later events of the same name lack, so they come first. */
	OLD_OP("op_allocate",		ALLOCATE,	TASK, IS_RDMA),
	OLD_OP("allocate",		ALLOCATE,	TASK, IS_RDMA),
	OLD_OP("op_free",		STAMPS,		TASK, IS_RDMA),
	OLD_OP("rpc_done",		STAMPS,		TASK, IS_RDMA),
	OLD_OP("op_connect",		ATTEMPT,	R_XPRT),
	OLD_OP("op_close",		CLOSE,		R_XPRT),
	OLD_OP("op_destroy",		DESTROY,	R_XPRT),
	OLD_OP("destroy",		DESTROY,	R_XPRT),
	OLD_OP("op_inject_dsc",		FAULT,		R_XPRT, SET(cause, XPRT_TRACE_CAUSE_INJECTED)),
	OLD_OP("inject_dsc",		FAULT,		R_XPRT, SET(cause, XPRT_TRACE_CAUSE_INJECTED)),
	OLD("create",			CREATE,		R_XPRT),
	OLD("conn_start",		ATTEMPT,	R_XPRT),
	OLD("cm_event",			CM_EVENT,	CM_EVENT),
	OLD("conn_upcall",		CM_EVENT,	CM_EVENT),
	OLD("disconnect",		TEARDOWN,	R_XPRT, NEED(S32, status, "status")),
	OLD("post_send",		POST,		TASK, IS_RDMA, SEND_BY_REQ, SAME(signaled)),
	OLD("wc_send",			COMPLETION,	COMPLETION, SEND_BY_REQ),

	RDMA("xprtrdma_post_send",	POST,		TASK, IS_RDMA, NUM(cq, "cq_id"),
							NUM(work_id, "completion_id"), SAME(signaled)),
	BASIC("xprtrdma_reply",		CREDITS,	TASK, IS_RDMA, XID, SAME(credits)),
	{ "rpcrdma", "xprtrdma_marshal", GROUP_RDMA, STEP_MARSHAL, RULE_CAPTURE_ONLY,
	  { TASK, IS_RDMA, NEED(U32, xid, "xid") } },
	RDMA("xprtrdma_wc_send",	COMPLETION,	COMPLETION, NUM(cq, "cq_id"),
							NUM(work_id, "completion_id")),
	BASIC("xprtrdma_wc_receive",	COMPLETION,	COMPLETION),
	BASIC("xprtrdma_wc_fastreg",	COMPLETION,	COMPLETION),
	BASIC("xprtrdma_wc_li",		COMPLETION,	COMPLETION),
	BASIC("xprtrdma_wc_li_wake",	COMPLETION,	COMPLETION),
	BASIC("xprtrdma_wc_li_done",	COMPLETION,	COMPLETION),
	RDMA("xprtrdma_op_connect",	ATTEMPT,	ADDR_PORT, IS_RDMA),
	RDMA("xprtrdma_connect",	ATTEMPT_DONE,	ADDR_PORT, IS_RDMA, NEED(S32, status, "rc")),
	RDMA("xprtrdma_disconnect",	TEARDOWN,	ADDR_PORT, IS_RDMA,
							MAP(S32, status, "connect_status")),
	RDMA("xprtrdma_op_inject_dsc",	FAULT,		ADDR_PORT, IS_RDMA,
							SET(cause, XPRT_TRACE_CAUSE_INJECTED)),
	RDMA("xprtrdma_device_removal",	FAULT,		PEER(SOCKADDR, "addr"), IS_RDMA,
							SET(cause, XPRT_TRACE_CAUSE_DEVICE_REMOVAL)),
	{ "rdma_cma", "cm_event_handler", GROUP_RDMA, STEP_CM_EVENT, 0,
	  { PEER(SOCKADDR, "dstaddr"), NEED(NUMBER, code, "event"), STATUS } },

	{ 0 },
};

#define SGES		" ({num_sge:d} SGE{:?s}){signaled:? signaled}"
#define REQ		"req={req:pointer}"
#define OLD_PEER	PEER_TEXT " r_xprt={r_xprt:pointer}"
#define VENDOR_CONNECTION " xprt={xprt_id:d} rc={rc:d} ep={ep:d} connection_status={connect_status:d}"
#define CONNECTION	" rc={rc:d} connection status={connect_status:d}"
#define CM_EVENT_TEXT	"{} ({event:u}/{status:d})"

#define RDMA_FORM(name, form)	{ "rpcrdma", name, form, NULL }
#define MR_DONE(name)	RDMA_FORM(name, "cq.id={cq_id:u} mr.id={completion_id:d} status=" RESULT), \
			RDMA_FORM(name, WORK_TEXT " status=" RESULT), \
			RDMA_FORM(name, "mr.id={mr_id:u}: " RESULT), \
			RDMA_FORM(name, "mr={mr:pointer} state={}: " RESULT), \
			RDMA_FORM(name, "mr={mr:pointer}: " RESULT)
#define OLD_XPRT(name)	RDMA_FORM(name, OLD_PEER)

static const struct text_pattern patterns[] = {
	RDMA_FORM("xprtrdma_post_send",	TASK_TEXT " " WORK_TEXT SGES),
	RDMA_FORM("xprtrdma_post_send",	TASK_TEXT " " REQ " sc={}" SGES),
	RDMA_FORM("xprtrdma_post_send",	TASK_TEXT " " REQ SGES),
	RDMA_FORM("xprtrdma_post_send",	REQ ", {num_sge:d} SGEs{signaled:?, signaled}, " STATUS_TEXT),
	RDMA_FORM("xprtrdma_reply",	TASK_TEXT " " XID_TEXT " credits={credits:u}"),
	RDMA_FORM("xprtrdma_reply",	TASK_TEXT " " XID_TEXT ", {credits:u} credits, rep={} -> " REQ),
	RDMA_FORM("xprtrdma_wc_send",	WORK_TEXT " status=" RESULT),
	RDMA_FORM("xprtrdma_wc_send",	REQ " sc={} unmapped={unmap_count:u}: " RESULT),
	RDMA_FORM("xprtrdma_wc_send",	REQ ", unmapped {unmap_count:u} pages: " RESULT),
	RDMA_FORM("xprtrdma_wc_receive", WORK_TEXT " status=" RESULT " received={received:u}"),
	RDMA_FORM("xprtrdma_wc_receive", WORK_TEXT " status=" RESULT),
	RDMA_FORM("xprtrdma_wc_receive", "{} {byte_len:u} bytes: " RESULT),
	MR_DONE("xprtrdma_wc_fastreg"),
	MR_DONE("xprtrdma_wc_li"),
	MR_DONE("xprtrdma_wc_li_wake"),
	MR_DONE("xprtrdma_wc_li_done"),
	OLD_XPRT("xprtrdma_op_connect"),
	RDMA_FORM("xprtrdma_op_connect", PEER_TEXT " delay={delay:u}"),
	RDMA_FORM("xprtrdma_op_connect", PEER_TEXT " xprt={xprt_id:d} delay={delay:u}"),
	RDMA_FORM("xprtrdma_connect",	PEER_TEXT CONNECTION),
	RDMA_FORM("xprtrdma_connect",	PEER_TEXT VENDOR_CONNECTION),
	RDMA_FORM("xprtrdma_connect",	OLD_PEER ":" CONNECTION),
	RDMA_FORM("xprtrdma_disconnect", PEER_TEXT CONNECTION),
	RDMA_FORM("xprtrdma_disconnect", PEER_TEXT VENDOR_CONNECTION),
	RDMA_FORM("xprtrdma_disconnect", OLD_PEER ":" CONNECTION),
	RDMA_FORM("xprtrdma_disconnect", OLD_PEER ": " STATUS_TEXT " {:text}connected"),
	OLD_XPRT("xprtrdma_op_inject_dsc"),
	RDMA_FORM("xprtrdma_op_inject_dsc", PEER_TEXT),
	RDMA_FORM("xprtrdma_device_removal", "device {name} to be removed, disconnecting {addr:address}"),
	{ "rdma_cma", "cm_event_handler", "cm.id={cm_id:u} src={srcaddr:address}"
					" dst={dstaddr:address} tos={tos:u} " CM_EVENT_TEXT, NULL },

	RDMA_FORM("xprtrdma_op_allocate", TASK_TEXT " " REQ " ({callsize:u}, {rcvsize:u})"),
	RDMA_FORM("xprtrdma_allocate",	TASK_TEXT " " REQ " ({callsize:u}, {rcvsize:u})"),
	RDMA_FORM("xprtrdma_allocate",	TASK_TEXT " " REQ " rep={} ({callsize:u}, {rcvsize:u})"),
	RDMA_FORM("xprtrdma_rpc_done",	TASK_TEXT " " REQ " rep={rep:pointer}"),
	RDMA_FORM("xprtrdma_op_free",	TASK_TEXT " " REQ " rep={rep:pointer}"),
	RDMA_FORM("xprtrdma_cm_event",	OLD_PEER ": " CM_EVENT_TEXT),
	RDMA_FORM("xprtrdma_conn_upcall", OLD_PEER ": " CM_EVENT_TEXT),
	OLD_XPRT("xprtrdma_create"),
	OLD_XPRT("xprtrdma_conn_start"),
	OLD_XPRT("xprtrdma_inject_dsc"),
	OLD_XPRT("xprtrdma_op_close"),
	OLD_XPRT("xprtrdma_op_destroy"),
	OLD_XPRT("xprtrdma_destroy"),

	{ 0 },
};
/* clang-format on */

const struct layer rpcrdma_layer = { rules, patterns, NULL };
