// SPDX-License-Identifier: GPL-2.0
/*
 * How the events that have a rule are printed, with the kernel's own field
 * names. An event's newest form comes first, unless an older one starts with
 * it. docs/reference/kernels.md dates them.
 */
#include "decode/decode.h"
#include "decode/text_symbols.h"

/* clang-format off */
#define TASK		"task:{task_id:id}@{client_id:id}"
#define XID		"xid={xid:x}"
#define STATUS		"status={status:d}"
#define PROC		"{progname}v{version:d} {procname:text}"
#define PEER		"peer=[{addr}]:{port}"
#define TASK_STATE	TASK " flags={flags:task_flags} runstate={runstate:run_state} " STATUS
#define BARE_TASK_STATE	TASK " flags={flags:x} state={runstate:x} " STATUS
#define QUEUE		" timeout={timeout:u} queue={q_name:text}"
#define BUFFER		" head=[{},{head_len:u}] page={page_len:u}"
#define BUFFER_END	" tail=[{},{tail_len:u}] len={msg_len:u}"
#define STAMPS		" backlog={backlog:u} rtt={rtt:u} execute={execute:u}"
#define SOCKET_STATE	" state={socket_state:u} ({}) sk_state={sock_state:u} ({})"
#define SOCKET		"socket:[{ino:u}] srcaddr={saddr:address} dstaddr={daddr:address}" SOCKET_STATE
#define OLD_SOCKET	"socket:[{ino:u}] dstaddr={dstaddr}/{dstport}" SOCKET_STATE

#define WORK		"cq.id={cq_id:u} cid={completion_id:d}"
#define RESULT		"{} ({status:u}/{vendor_err:x})"
#define SGES		" ({num_sge:d} SGE{:?s}){signaled:? signaled}"
#define REQ		"req={req:pointer}"
#define OLD_PEER	PEER " r_xprt={r_xprt:pointer}"
#define CONNECTION	" rc={rc:d} connection status={connect_status:d}"
#define CM_EVENT	"{} ({event:u}/{status:d})"

#define FILE_ID		"fileid={:x}:{:x}:{fileid:u} fhandle={fhandle:x}"
#define RANGE		"offset={offset:d} count={count:u}"

#define ENDPOINTS	"server={server:address} client={client:address}"
#define SVC_PROCESS	"addr={addr} " XID " service={service:text} vers={vers:u} "

#define OP_XPRT		"xprt_id={xprt_id:d} generation={generation:u}"
#define OP_TASK		OP_XPRT " client_id={client_id:d} task_id={task_id:u} " XID
#define OP_PROC		" program={program:text} version={version:u} proc={proc:text}"
#define OP_PEER(more)	OP_XPRT " transport={transport:transport}" more " peer={peer:text}"
#define OP_CLOSE	" connected={connected:u} cause={cause:cause} detail={detail:d}"

#define EVENT(system, name, form)	{ system, name, form, text_symbols }
#define OP(name, form)			EVENT("xprt_op", "xprt_op_" name, form)
#define CONN(name, form)		EVENT("xprt_conn", "xprt_conn_" name, form)
#define RPC(name, form)			EVENT("sunrpc", name, form)
#define RDMA(name, form)		EVENT("rpcrdma", name, form)
#define NFS(name, form)			EVENT("nfs", name, form)

#define RUNNING(name)	RPC(name, TASK_STATE " action={action:text}"), \
			RPC(name, BARE_TASK_STATE " action={action:text}")
#define QUEUED(name)	RPC(name, TASK_STATE QUEUE), RPC(name, BARE_TASK_STATE QUEUE)
#define XDR(name, key)	RPC(name, key BUFFER "({page_base:u})" BUFFER_END), \
			RPC(name, key BUFFER BUFFER_END)
#define LIFETIME(name)	RPC(name, PEER " state={state:xprt_state}")
#define BY_XID(name)	RPC(name, PEER " " XID " " STATUS)
#define SOCKET_DONE(name) \
			RPC(name, "error={error:d} " SOCKET), RPC(name, "error={error:d} " OLD_SOCKET)
#define MR_DONE(name)	RDMA(name, "cq.id={cq_id:u} mr.id={completion_id:d} status=" RESULT), \
			RDMA(name, WORK " status=" RESULT), \
			RDMA(name, "mr.id={mr_id:u}: " RESULT), \
			RDMA(name, "mr={mr:pointer} state={}: " RESULT), \
			RDMA(name, "mr={mr:pointer}: " RESULT)
#define OLD_XPRT(name)	RDMA(name, OLD_PEER)
#define SVC_RQST(name, rest) \
			RPC(name, XID " " ENDPOINTS rest), RPC(name, "addr={addr} " XID rest)
#define SVC_SOCKET(name) \
			RPC(name, "addr={addr} result={result:d} flags={flags}")

static const struct text_pattern patterns[] = {
	EVENT("", "", TASK),

	OP("begin",		OP_TASK OP_PROC " comm={comm:text}"),
	OP("allocate",		OP_TASK " call_size={call_size:u} reply_size={reply_size:u} " STATUS),
	OP("send",		OP_TASK " bytes={bytes:u} attempt={attempt:u}"
				" credits_used={credits_used:d} credits_granted={credits_granted:d} "
				STATUS " send_ns={send_ns:d}"),
	OP("reply",		OP_TASK " bytes={bytes:u} rtt_ns={rtt_ns:d} reply_ns={reply_ns:d}"),
	OP("free",		OP_TASK OP_PROC " transport={transport:transport} final={final:u}"
				" restart={restart:u} " STATUS " attempts={attempts:u}"
				" bytes_sent={bytes_sent:u} bytes_received={bytes_received:u}"
				" queue_ns={queue_ns:d} rtt_ns={rtt_ns:d} execute_ns={execute_ns:d}"
				" total_ns={total_ns:d}"),
	OP("connect",		OP_PEER("")),
	OP("close",		OP_PEER(OP_CLOSE)),
	OP("destroy",		OP_PEER(OP_CLOSE " failed_setup={failed_setup:u}")),
	OP("inject_dsc",	OP_PEER("")),
	CONN("state",		OP_PEER(" connected={connected:u}")),
	CONN("create",		OP_PEER("")),
	CONN("start",		OP_PEER("")),
	CONN("done",		OP_PEER(" " STATUS)),
	CONN("reconnect",	OP_PEER(" gap_ns={gap_ns:d}")),
	CONN("remove",		OP_PEER("")),
	CONN("reinsert",	OP_PEER("")),
	CONN("qp_event",	OP_PEER(" kind={kind:qp_kind} code={code:u} " STATUS
					" vendor_err={vendor_err:u}")),

	RUNNING("rpc_task_begin"),
	RUNNING("rpc_task_run_action"),
	RUNNING("rpc_task_end"),
	QUEUED("rpc_task_sleep"),
	QUEUED("rpc_task_wakeup"),
	RPC("rpc_request",		TASK " " PROC " ({async:?a}sync)"),
	RPC("xprt_reserve",		TASK " " XID),
	RPC("rpc_buf_alloc",		TASK " callsize={callsize:u} recvsize={recvsize:u} " STATUS),
	XDR("rpc_xdr_sendto",		TASK),
	XDR("rpc_xdr_recvfrom",		TASK),
	RPC("xprt_transmit",		TASK " " XID " seqno={seqno:u} " STATUS),
	BY_XID("xprt_transmit"),
	BY_XID("xprt_lookup_rqst"),
	BY_XID("xprt_timer"),
	RPC("rpc_stats_latency",	TASK " " XID " " PROC STAMPS " xprt_id={xprt_id:u}"),
	RPC("rpc_stats_latency",	TASK " " XID " " PROC STAMPS),
	RPC("rpc_clnt_new",		"client={client_id:id} " PEER " program={program}"
					" server={server}"),
	RPC("xs_stream_read_request",	PEER " " XID " copied={copied:u} reclen={reclen:u}"
					" offset={offset:u}"),
	RPC("xs_tcp_data_recv",		PEER " " XID),
	LIFETIME("xprt_create"),
	LIFETIME("xprt_connect"),
	LIFETIME("xprt_disconnect_force"),
	LIFETIME("xprt_disconnect_auto"),
	LIFETIME("xprt_disconnect_done"),
	LIFETIME("xprt_destroy"),
	SOCKET_DONE("rpc_socket_connect"),
	SOCKET_DONE("rpc_socket_error"),
	RPC("rpc_socket_state_change",	SOCKET),
	RPC("rpc_socket_state_change",	OLD_SOCKET),

	RDMA("xprtrdma_post_send",	TASK " " WORK SGES),
	RDMA("xprtrdma_post_send",	TASK " " REQ " sc={}" SGES),
	RDMA("xprtrdma_post_send",	TASK " " REQ SGES),
	RDMA("xprtrdma_post_send",	REQ ", {num_sge:d} SGEs{signaled:?, signaled}, " STATUS),
	RDMA("xprtrdma_reply",		TASK " " XID " credits={credits:u}"),
	RDMA("xprtrdma_reply",		TASK " " XID ", {credits:u} credits, rep={} -> " REQ),
	RDMA("xprtrdma_wc_send",	WORK " status=" RESULT),
	RDMA("xprtrdma_wc_send",	REQ " sc={} unmapped={unmap_count:u}: " RESULT),
	RDMA("xprtrdma_wc_send",	REQ ", unmapped {unmap_count:u} pages: " RESULT),
	RDMA("xprtrdma_wc_receive",	WORK " status=" RESULT " received={received:u}"),
	RDMA("xprtrdma_wc_receive",	WORK " status=" RESULT),
	RDMA("xprtrdma_wc_receive",	"{} {byte_len:u} bytes: " RESULT),
	MR_DONE("xprtrdma_wc_fastreg"),
	MR_DONE("xprtrdma_wc_li"),
	MR_DONE("xprtrdma_wc_li_wake"),
	MR_DONE("xprtrdma_wc_li_done"),
	OLD_XPRT("xprtrdma_op_connect"),
	RDMA("xprtrdma_op_connect",	PEER " delay={delay:u}"),
	RDMA("xprtrdma_connect",	PEER CONNECTION),
	RDMA("xprtrdma_connect",	OLD_PEER ":" CONNECTION),
	RDMA("xprtrdma_disconnect",	PEER CONNECTION),
	RDMA("xprtrdma_disconnect",	OLD_PEER ":" CONNECTION),
	RDMA("xprtrdma_disconnect",	OLD_PEER ": " STATUS " {:text}connected"),
	OLD_XPRT("xprtrdma_op_inject_dsc"),
	RDMA("xprtrdma_op_inject_dsc",	PEER),
	RDMA("xprtrdma_device_removal",	"device {name} to be removed, disconnecting {addr:address}"),
	EVENT("rdma_cma", "cm_event_handler", "cm.id={cm_id:u} src={srcaddr:address}"
					" dst={dstaddr:address} tos={tos:u} " CM_EVENT),

	RDMA("xprtrdma_op_allocate",	TASK " " REQ " ({callsize:u}, {rcvsize:u})"),
	RDMA("xprtrdma_allocate",	TASK " " REQ " ({callsize:u}, {rcvsize:u})"),
	RDMA("xprtrdma_allocate",	TASK " " REQ " rep={} ({callsize:u}, {rcvsize:u})"),
	RDMA("xprtrdma_rpc_done",	TASK " " REQ " rep={rep:pointer}"),
	RDMA("xprtrdma_op_free",	TASK " " REQ " rep={rep:pointer}"),
	RDMA("xprtrdma_cm_event",	OLD_PEER ": " CM_EVENT),
	RDMA("xprtrdma_conn_upcall",	OLD_PEER ": " CM_EVENT),
	OLD_XPRT("xprtrdma_create"),
	OLD_XPRT("xprtrdma_conn_start"),
	OLD_XPRT("xprtrdma_inject_dsc"),
	OLD_XPRT("xprtrdma_op_close"),
	OLD_XPRT("xprtrdma_op_destroy"),
	OLD_XPRT("xprtrdma_destroy"),

	NFS("nfs_initiate_read",	FILE_ID " " RANGE),
	NFS("nfs_initiate_read",	RANGE " " FILE_ID),
	NFS("nfs_initiate_commit",	FILE_ID " " RANGE),
	NFS("nfs_initiate_commit",	RANGE " " FILE_ID),
	NFS("nfs_initiate_write",	FILE_ID " " RANGE),
	NFS("nfs_initiate_write",	RANGE " stable={:text} " FILE_ID),

	RPC("svc_process",		SVC_PROCESS "proc={procedure:name}"),
	RPC("svc_process",		SVC_PROCESS "proc={proc:u}"),
	RPC("svc_xprt_accept",		ENDPOINTS " flags={flags}"),
	RPC("svc_xprt_accept",		"addr={addr}"),
	RPC("svc_xprt_dequeue",		ENDPOINTS " flags={flags}"),
	RPC("svc_xprt_dequeue",		"addr={addr} flags={flags}"),
	RPC("svc_xprt_dequeue",		"xprt={xprt:pointer} addr={addr} flags={flags}"),
	XDR("svc_xdr_recvfrom",		XID),
	XDR("svc_xdr_sendto",		XID),
	SVC_RQST("svc_stats_latency",	" proc={procedure} execute-us={execute:u}"),
	RPC("svc_stats_latency",	"addr={addr} " XID " execute-us={execute:u}"),
	SVC_RQST("svc_send",		" " STATUS " flags={flags}"),
	SVC_RQST("svc_defer",		" flags={flags}"),
	SVC_RQST("svc_drop",		" flags={flags}"),
	SVC_SOCKET("svcsock_data_ready"),
	SVC_SOCKET("svcsock_tcp_recv"),
	SVC_SOCKET("svcsock_tcp_recv_eagain"),
	RPC("svcsock_tcp_recv_short",	"addr={addr} flags={flags} expected={expected:u}"
					" received={received:u}"),
	RDMA("svcrdma_wc_recv",		WORK " received={received:u}"),
	RDMA("svcrdma_wc_recv_flush",	WORK " status=" RESULT),
	RDMA("svcrdma_decode_rqst",	WORK " " XID " vers={vers:u} credits={credits:u} proc={}"
					" hdrlen={hdrlen:u}"),
	RDMA("svcrdma_decode_rqst",	XID " vers={vers:u} credits={credits:u} proc={}"
					" hdrlen={hdrlen:u}"),
	RDMA("svcrdma_post_read_chunk",	WORK " sqecount={sqecount:d}"),
	RDMA("svcrdma_wc_read",		WORK),
	RDMA("svcrdma_wc_read",		"cqe={cqe:pointer} status=" RESULT),
	RDMA("svcrdma_post_send",	WORK " num_sge={num_sge:u} inv_rkey={inv_rkey:x}"),
	RDMA("svcrdma_post_send",	"cq_id={cq_id:u} cid={completion_id:d} num_sge={num_sge:u}"
					" inv_rkey={inv_rkey:x}"),
	RDMA("svcrdma_post_send",	"cqe={cqe:pointer} num_sge={num_sge:u} inv_rkey={inv_rkey:x}"),

	{ 0 },
};
/* clang-format on */

const struct text_pattern *const text_patterns = patterns;
