// SPDX-License-Identifier: GPL-2.0
/* The only file that knows the kernel's event and field names. */
#include "decode/rule_macros.h"

/* clang-format off */
#define TASK		NEED(S32, client, "client_id"), NEED(U32, task, "task_id")
#define XID		MAP(U32, xid, "xid")
#define STATUS		MAP(S32, status, "status")
#define ADDR_PORT	PEER(HOST, "addr"), PEER(PORT, "port")
#define PROC		TEXT(program, "progname"), SAME(version), TEXT(proc, "procname")
#define XPRT_STATE	ADDR_PORT, NUM(flags, "state")
#define IS_RDMA		SET(transport, XPRT_TRACE_TRANSPORT_RDMA)
#define IS_TCP		SET(transport, XPRT_TRACE_TRANSPORT_TCP)
#define SOCKET		PEER(SOCKADDR, "daddr"), PEER(HOST, "dstaddr"), PEER(PORT, "dstport"), \
			NUM(socket, "ino"), NUM(code, "sock_state")
#define COMPLETION	NEED(NUMBER, code, "status"), SAME(vendor_err)
#define FILE_IO		NEED(NUMBER, fileid, "fileid"), SAME(offset), SAME(count)

/* Older kernels name a request's Send, and a transport, by address in memory. */
#define SEND_BY_REQ	SET(cq, 0), NEED(XID, work_id, "req")
#define R_XPRT		ADDR_PORT, IS_RDMA, NEED(U32, socket, "r_xprt")
#define CM_EVENT	R_XPRT, NEED(NUMBER, code, "event"), STATUS

#define OP_XPRT		MAP(OPTIONAL, xprt, "xprt_id"), SAME(generation)
#define OP_TASK		OP_XPRT, TASK, MAP(XID, xid, "xid")
#define OP_PROC		TEXT(program, "program"), SAME(version), TEXT(proc, "proc")
#define OP_PEER		OP_XPRT, SAME(transport), PEER(PEER, "peer")
#define OP_CLOSE	OP_PEER, SAME(connected), SAME(cause), SAME(detail)

#define OP_IN(groups, name, kind, ...) \
	{ "xprt_op", "xprt_op_" name, groups, STEP_##kind, RULE_MODULE, { __VA_ARGS__ } }
#define OP(...)		OP_IN(GROUP_OP, __VA_ARGS__)
#define XPRT_OP(...)	OP_IN(GROUPS_OF_MODULE, __VA_ARGS__)
#define CONN(name, groups, kind, flags, ...) \
	{ "xprt_conn", "xprt_conn_" name, groups, STEP_##kind, RULE_MODULE | (flags), { __VA_ARGS__ } }
#define RPC(name, kind, ...)	{ "sunrpc", name, GROUP_RPC, STEP_##kind, 0, { __VA_ARGS__ } }
#define RDMA(name, kind, ...)	{ "rpcrdma", name, GROUP_RDMA, STEP_##kind, 0, { __VA_ARGS__ } }
#define NFS(name, kind, ...)	{ "nfs", name, GROUP_NFS, STEP_##kind, 0, { __VA_ARGS__ } }
#define OLD_IN(groups, name, kind, ...) \
	{ "rpcrdma", "xprtrdma_" name, groups, kind, RULE_CAPTURE_ONLY, { __VA_ARGS__ } }
#define OLD(name, kind, ...)	OLD_IN(GROUP_RDMA, name, STEP_##kind, __VA_ARGS__)
#define OLD_OP(name, kind, ...)	OLD_IN(GROUP_RDMA | GROUP_OP, name, STEP_##kind, __VA_ARGS__)

const struct rule rules[] = {
	OP("begin",		BEGIN,		OP_TASK, OP_PROC, TEXT(comm, "comm")),
	OP("allocate",		ALLOCATE,	OP_TASK, STATUS),
	OP("send",		SEND_DONE,	OP_TASK, STATUS, NUM(bytes_sent, "bytes"),
						NUM(attempts, "attempt"), MAP(OPTIONAL, age_ns, "send_ns"),
						MAP(OPTIONAL, credits, "credits_granted")),
	OP("reply",		REPLY,		OP_TASK, NUM(bytes_received, "bytes"),
						MAP(OPTIONAL, rtt_ns, "rtt_ns"),
						MAP(OPTIONAL, age_ns, "reply_ns")),
	OP("free",		FREE,		OP_TASK, OP_PROC, STATUS, SAME(transport), SAME(final),
						SAME(restart), SAME(attempts), SAME(bytes_sent),
						SAME(bytes_received), MAP(OPTIONAL, queue_ns, "queue_ns"),
						MAP(OPTIONAL, rtt_ns, "rtt_ns"),
						MAP(OPTIONAL, execute_ns, "execute_ns"),
						MAP(OPTIONAL, total_ns, "total_ns")),
	XPRT_OP("connect",	CONNECT,	OP_PEER),
	XPRT_OP("close",	CLOSE,		OP_CLOSE),
	XPRT_OP("destroy",	DESTROY,	OP_CLOSE, SAME(failed_setup)),
	XPRT_OP("inject_dsc",	FAULT,		OP_PEER, SET(cause, XPRT_TRACE_CAUSE_INJECTED)),

	/* Requests need the first three to know their peer, and when it was reachable. */
	CONN("state",	GROUPS_OF_MODULE, SEEN, RULE_REPORTS_STATE, OP_PEER, SAME(connected)),
	CONN("create",	GROUPS_OF_MODULE, CREATE,	0, OP_PEER),
	CONN("done",	GROUPS_OF_MODULE, ATTEMPT_DONE,	0, OP_PEER, STATUS),
	CONN("start",		GROUP_CONN, ATTEMPT,	0, OP_PEER),
	CONN("reconnect",	GROUP_CONN, RECONNECT,	0, OP_PEER, MAP(OPTIONAL, gap_ns, "gap_ns")),
	CONN("remove",		GROUP_CONN, FAULT,	0, OP_PEER,
							   SET(cause, XPRT_TRACE_CAUSE_DEVICE_REMOVAL)),
	CONN("reinsert",	GROUP_CONN, REINSERT,	0, OP_PEER),
	CONN("qp_event",	GROUP_CONN, CM_EVENT,	0, OP_PEER, NUM(qp_kind, "kind"), SAME(code),
							   STATUS, SAME(vendor_err)),

	RPC("rpc_task_begin",		BEGIN,		TASK, SAME(flags)),
	{ "sunrpc", "rpc_task_run_action", GROUP_RPC, STEP_RUN, RULE_CAPTURE_ONLY, { TASK, STATUS } },
	RPC("rpc_request",		NAME,		TASK, PROC),
	RPC("xprt_reserve",		RESERVE,	TASK, XID),
	RPC("rpc_buf_alloc",		ALLOCATE,	TASK, STATUS),
	RPC("rpc_task_sleep",		SLEEP,		TASK, MAP(QUEUE, queue, "q_name"), SAME(flags),
							NUM(code, "runstate")),
	RPC("rpc_task_wakeup",		WAKE,		TASK, STATUS, MAP(QUEUE, queue, "q_name")),
	RPC("rpc_xdr_sendto",		SEND_START,	TASK, NUM(bytes_sent, "msg_len")),
	RPC("xprt_transmit",		SEND_DONE,	TASK, XID, STATUS),
	RPC("xprt_transmit",		SEND_DONE,	NEED(U32, xid, "xid"), STATUS, ADDR_PORT),
	RPC("xprt_lookup_rqst",		LOOKUP,		XID, STATUS, ADDR_PORT),
	RPC("rpc_xdr_recvfrom",		DECODE,		TASK, NUM(bytes_received, "msg_len")),
	RPC("rpc_task_end",		END,		TASK, STATUS),
	RPC("rpc_stats_latency",	STAMPS,		TASK, XID, PROC, NUM(xprt, "xprt_id"),
							MAP(MICROSECONDS, queue_ns, "backlog"),
							MAP(MICROSECONDS, rtt_ns, "rtt"),
							MAP(MICROSECONDS, total_ns, "execute")),
	RPC("rpc_clnt_new",		CLIENT_NEW,	NEED(S32, client, "client_id"), ADDR_PORT),
	RPC("xs_stream_read_request",	SEEN,		ADDR_PORT, IS_TCP),
	{ "sunrpc", "xs_tcp_data_recv", GROUP_RPC, STEP_SEEN, RULE_CAPTURE_ONLY,
	  { ADDR_PORT, IS_TCP } },
	RPC("xprt_create",		CREATE,		XPRT_STATE),
	RPC("xprt_connect",		CONNECT,	XPRT_STATE),
	RPC("xprt_timer",		FAULT,		ADDR_PORT, SET(cause, XPRT_TRACE_CAUSE_TIMEOUT)),
	RPC("xprt_disconnect_force",	FORCE_CLOSE,	XPRT_STATE),
	RPC("xprt_disconnect_auto",	CLOSE_START,	XPRT_STATE),
	RPC("xprt_disconnect_done",	CLOSE,		XPRT_STATE),
	RPC("xprt_destroy",		DESTROY,	XPRT_STATE),
	RPC("rpc_socket_connect",	SOCKET_CONNECT,	SOCKET, MAP(S32, status, "error")),
	RPC("rpc_socket_state_change",	SOCKET_STATE,	SOCKET),
	RPC("rpc_socket_error",		SOCKET_ERROR,	SOCKET, MAP(S32, status, "error")),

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
	RDMA("xprtrdma_reply",		CREDITS,	TASK, IS_RDMA, SAME(credits)),
	RDMA("xprtrdma_wc_send",	COMPLETION,	COMPLETION, NUM(cq, "cq_id"),
							NUM(work_id, "completion_id")),
	RDMA("xprtrdma_wc_receive",	COMPLETION,	COMPLETION),
	RDMA("xprtrdma_wc_fastreg",	COMPLETION,	COMPLETION),
	RDMA("xprtrdma_wc_li",		COMPLETION,	COMPLETION),
	RDMA("xprtrdma_wc_li_wake",	COMPLETION,	COMPLETION),
	RDMA("xprtrdma_wc_li_done",	COMPLETION,	COMPLETION),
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

	NFS("nfs_initiate_read",	FILE_IO,	FILE_IO),
	NFS("nfs_initiate_write",	FILE_IO,	FILE_IO),
	NFS("nfs_initiate_commit",	FILE_IO,	FILE_IO),

	{ 0 },
};

const struct rule note_rule = { "", "", GROUP_ALL, STEP_NOTE, RULE_CAPTURE_ONLY, { TASK } };
/* clang-format on */

const struct format_constant format_constants[] = {
	{ "RPC_TASK_RUNNING", 0 },   { "RPC_TASK_QUEUED", 1 },	  { "RPC_TASK_ACTIVE", 2 },
	{ "RPC_TASK_NEED_XMIT", 3 }, { "RPC_TASK_NEED_RECV", 4 }, { 0 },
};
