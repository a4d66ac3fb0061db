// SPDX-License-Identifier: GPL-2.0
/* The events of the RPC server and its transports. */
#include "decode/layer.h"

/* clang-format off */
#define RQST_XID	NEED(U32, xid, "xid")
#define CLIENT		PEER(SOCKADDR, "client"), PEER(PEER, "addr")
#define WORK		NEED(U32, cq, "cq_id"), NEED(U32, work_id, "completion_id")

#define SVC(name, kind, ...)	{ "sunrpc", name, GROUP_SERVER, STEP_SVC_##kind, 0, { __VA_ARGS__ } }
#define RDMA(name, kind, ...)	{ "rpcrdma", name, GROUP_SERVER, STEP_SVC_##kind, 0, { __VA_ARGS__ } }

static const struct decode_rule rules[] = {
	SVC("svc_process",		PROCESS,	RQST_XID, TEXT(program, "service"),
							NUM(version, "vers"), TEXT(proc, "procedure"),
							NUM(svc.proc, "proc"), PEER(PEER, "addr")),
	SVC("svc_xprt_dequeue",		TAKE,		CLIENT),
	SVC("svc_xdr_recvfrom",		RECEIVE,	RQST_XID, NUM(bytes_received, "msg_len")),
	SVC("svc_recv",			XID,		RQST_XID, CLIENT, NEED(S32, status, "len")),
	SVC("svc_xdr_sendto",		ENCODE,		RQST_XID, NUM(bytes_sent, "msg_len")),
	SVC("svc_stats_latency",	FINISH,		RQST_XID, CLIENT, TEXT(proc, "procedure"),
							MAP(MICROSECONDS, total_ns, "execute")),
	SVC("svc_send",			SENT,		RQST_XID, CLIENT, MAP(S32, status, "status")),
	SVC("svc_defer",		DEFER,		RQST_XID, CLIENT),
	SVC("svc_drop",			DROP,		RQST_XID, CLIENT),
	SVC("svc_defer_drop",		DROP_DEFERRED,	RQST_XID, PEER(SOCKADDR, "addr")),

	SVC("svc_xprt_accept",		ACCEPT,		CLIENT),
	SVC("svcsock_data_ready",	DATA,		PEER(PEER, "addr")),
	SVC("svcsock_tcp_recv",		READ,		PEER(PEER, "addr"),
							NEED(OPTIONAL, bytes_received, "result")),
	SVC("svcsock_tcp_recv_short",	READ_SHORT,	PEER(PEER, "addr")),
	SVC("svcsock_tcp_recv_eagain",	READ_NOTHING,	PEER(PEER, "addr")),

	RDMA("svcrdma_wc_recv",		ARRIVE,		WORK),
	RDMA("svcrdma_wc_receive",	ARRIVE,		WORK, NUM(code, "status")),
	RDMA("svcrdma_wc_recv_err",	FLUSH,		WORK),
	RDMA("svcrdma_wc_recv_flush",	FLUSH,		WORK),
	RDMA("svcrdma_decode_rqst",	HEADER,		WORK, RQST_XID),
	RDMA("svcrdma_post_read_chunk",	PULL,		WORK),
	RDMA("svcrdma_post_chunk",	PULL,		WORK),
	RDMA("svcrdma_wc_read",		PULLED,		WORK),
	{ "rpcrdma", "svcrdma_read_finished", GROUP_SERVER, STEP_SVC_RESUME, RULE_CAPTURE_ONLY,
	  { WORK } },
	RDMA("svcrdma_post_send",	POST,		WORK),

	{ 0 },
};

#define ENDPOINTS	"server={server:address} client={client:address}"
#define SVC_PROCESS	"addr={addr} " XID_TEXT " service={service:text} vers={vers:u} "

#define RPC_FORM(name, form)	{ "sunrpc", name, form, NULL }
#define RDMA_FORM(name, form)	{ "rpcrdma", name, form, NULL }
#define SVC_RQST(name, rest) \
			RPC_FORM(name, XID_TEXT " " ENDPOINTS rest), RPC_FORM(name, "addr={addr} " XID_TEXT rest)
#define SVC_SOCKET(name) \
			RPC_FORM(name, "addr={addr} result={result:d} flags={flags}")

static const struct text_pattern patterns[] = {
	RPC_FORM("svc_process",		SVC_PROCESS "proc={procedure:name}"),
	RPC_FORM("svc_process",		SVC_PROCESS "proc={proc:u}"),
	RPC_FORM("svc_xprt_accept",		ENDPOINTS " flags={flags}"),
	RPC_FORM("svc_xprt_accept",		"addr={addr}"),
	RPC_FORM("svc_xprt_dequeue",		ENDPOINTS " flags={flags}"),
	RPC_FORM("svc_xprt_dequeue",		"addr={addr} flags={flags}"),
	RPC_FORM("svc_xprt_dequeue",		"xprt={xprt:pointer} addr={addr} flags={flags}"),
	XDR_FORMS("svc_xdr_recvfrom",		XID_TEXT),
	XDR_FORMS("svc_xdr_sendto",		XID_TEXT),
	SVC_RQST("svc_stats_latency",	" proc={procedure} execute-us={execute:u}"),
	RPC_FORM("svc_stats_latency",	"addr={addr} " XID_TEXT " execute-us={execute:u}"),
	SVC_RQST("svc_send",		" " STATUS_TEXT " flags={flags}"),
	SVC_RQST("svc_defer",		" flags={flags}"),
	SVC_RQST("svc_drop",		" flags={flags}"),
	SVC_SOCKET("svcsock_data_ready"),
	SVC_SOCKET("svcsock_tcp_recv"),
	SVC_SOCKET("svcsock_tcp_recv_eagain"),
	RPC_FORM("svcsock_tcp_recv_short",	"addr={addr} flags={flags} expected={expected:u}"
					" received={received:u}"),
	RDMA_FORM("svcrdma_wc_recv",		WORK_TEXT " received={received:u}"),
	RDMA_FORM("svcrdma_wc_recv_flush",	WORK_TEXT " status=" RESULT),
	RDMA_FORM("svcrdma_decode_rqst",	WORK_TEXT " " XID_TEXT " vers={vers:u} credits={credits:u} proc={}"
					" hdrlen={hdrlen:u}"),
	RDMA_FORM("svcrdma_decode_rqst",	XID_TEXT " vers={vers:u} credits={credits:u} proc={}"
					" hdrlen={hdrlen:u}"),
	RDMA_FORM("svcrdma_post_read_chunk",	WORK_TEXT " sqecount={sqecount:d}"),
	RDMA_FORM("svcrdma_wc_read",		WORK_TEXT),
	RDMA_FORM("svcrdma_wc_read",		"cqe={cqe:pointer} status=" RESULT),
	RDMA_FORM("svcrdma_post_send",	WORK_TEXT " num_sge={num_sge:u} inv_rkey={inv_rkey:x}"),
	RDMA_FORM("svcrdma_post_send",	"cq_id={cq_id:u} cid={completion_id:d} num_sge={num_sge:u}"
					" inv_rkey={inv_rkey:x}"),
	RDMA_FORM("svcrdma_post_send",	"cqe={cqe:pointer} num_sge={num_sge:u} inv_rkey={inv_rkey:x}"),

	{ 0 },
};

static const struct text_pattern timeline_patterns[] = {
	RPC_FORM("svc_recv",		"addr={addr} " XID_TEXT " len={len:d} flags={flags}"),
	RPC_FORM("svc_defer_drop",	"addr={addr:address} dr={} " XID_TEXT),
	RDMA_FORM("svcrdma_wc_receive",	WORK_TEXT " status=" RESULT),
	RDMA_FORM("svcrdma_wc_recv_err",	WORK_TEXT " status=" RESULT),
	RDMA_FORM("svcrdma_post_chunk",	WORK_TEXT " sqecount={sqecount:d}"),
	RDMA_FORM("svcrdma_read_finished",	WORK_TEXT),
	{ 0 },
};
/* clang-format on */

const struct layer svc_layer = { rules, patterns, timeline_patterns };
