# SPDX-License-Identifier: GPL-2.0
"""The fields of the events that synthetic traces use, as Linux 6.12 and the module have them."""

TASK = "u32 task_id, u32 client_id"
STATE = "unsigned long runstate, int status, unsigned short flags"
PEER = "string addr, string port"
PROC = "int version, string progname, string procname"
WORK = "u32 cq_id, int completion_id"
SOCKET = "u32 socket_state, u32 sock_state, u64 ino, u8 saddr[28], u8 daddr[28]"
KEY = "s32 xprt_id, u32 generation"
OP = f"{KEY}, s32 client_id, u32 task_id, u32 xid"
OP_PROC = "string program, string proc, u32 version"
CONN = f"{KEY}, u32 transport, string peer"
CLOSE = f"{CONN}, int detail, u8 cause, u8 connected"

SYSTEMS = {
    "sunrpc": {
        "rpc_task_begin rpc_task_run_action rpc_task_end": f"{TASK}, const void * action, {STATE}",
        "rpc_task_sleep rpc_task_wakeup": f"{TASK}, unsigned long timeout, {STATE}, string q_name",
        "rpc_request": f"{TASK}, {PROC}",
        "xprt_reserve": f"{TASK}, u32 xid",
        "rpc_buf_alloc": f"{TASK}, size_t callsize, size_t recvsize, int status",
        "rpc_xdr_sendto rpc_xdr_recvfrom": f"{TASK}, u32 msg_len",
        "xprt_transmit": f"{TASK}, u32 xid, u32 seqno, int status",
        "xprt_lookup_rqst xprt_timer": f"u32 xid, int status, {PEER}",
        "xs_stream_read_request": f"{PEER}, u32 xid",
        "rpc_stats_latency": f"{TASK}, u32 xid, {PROC}, unsigned long backlog, "
                             "unsigned long rtt, unsigned long execute, u32 xprt_id",
        "rpc_clnt_new": f"u32 client_id, string program, {PEER}",
        "xprt_create xprt_connect xprt_disconnect_force xprt_disconnect_auto "
        "xprt_disconnect_done xprt_destroy": f"unsigned long state, {PEER}",
        "rpc_socket_state_change": SOCKET,
        "rpc_socket_connect rpc_socket_error": f"int error, {SOCKET}",
    },
    "rpcrdma": {
        "xprtrdma_post_send": f"{WORK}, {TASK}, int num_sge, int signaled",
        "xprtrdma_reply": f"{TASK}, u32 xid, u32 credits",
        "xprtrdma_wc_send xprtrdma_wc_receive": f"{WORK}, unsigned long status, u32 vendor_err",
        "xprtrdma_op_connect": f"unsigned long delay, {PEER}",
        "xprtrdma_connect xprtrdma_disconnect": f"int rc, int connect_status, {PEER}",
    },
    "rdma_cma": {
        "cm_event_handler": "u32 cm_id, unsigned long event, int status, u8 dstaddr[28]",
    },
    "nfs": {
        "nfs_initiate_read nfs_initiate_write": "u64 fileid, s64 offset, u32 count",
    },
    "xprt_op": {
        "xprt_op_begin": f"{OP}, {OP_PROC}, char comm[16]",
        "xprt_op_allocate": f"{OP}, u32 call_size, u32 reply_size, int status",
        "xprt_op_send": f"{OP}, u32 bytes, s64 send_ns, u32 attempt, s32 credits_used, "
                        "s32 credits_granted, int status",
        "xprt_op_reply": f"{OP}, u32 bytes, s64 rtt_ns, s64 reply_ns",
        "xprt_op_free": f"{OP}, int status, s64 queue_ns, s64 rtt_ns, s64 execute_ns, "
                        "s64 total_ns, "
                        f"u32 bytes_sent, u32 bytes_received, u32 attempts, {OP_PROC}, "
                        "u8 transport, u8 final, u8 restart",
        "xprt_op_connect xprt_op_inject_dsc": CONN,
        "xprt_op_close": CLOSE,
        "xprt_op_destroy": f"{CLOSE}, u8 failed_setup",
    },
    "xprt_conn": {
        "xprt_conn_create xprt_conn_start xprt_conn_remove xprt_conn_reinsert": CONN,
        "xprt_conn_state": f"{CONN}, u8 connected",
        "xprt_conn_done": f"{CONN}, int status",
        "xprt_conn_reconnect": f"{CONN}, s64 gap_ns",
        "xprt_conn_qp_event": f"{CONN}, u32 kind, u32 code, int status, u32 vendor_err",
    },
}

FORMATS = {name: (system, fields, None)
           for system, events in SYSTEMS.items()
           for names, fields in events.items()
           for name in names.split()}
