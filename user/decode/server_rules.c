// SPDX-License-Identifier: GPL-2.0
/* The events of an RPC server, and the names that it uses. */
#include <strings.h>

#include "decode/rule_macros.h"

/* clang-format off */
#define XID		NEED(U32, xid, "xid")
#define CLIENT		PEER(SOCKADDR, "client")
#define WORK		NEED(U32, cq, "cq_id"), NEED(U32, work_id, "completion_id")

#define SVC(name, kind, ...)	{ "sunrpc", name, GROUP_SERVER, STEP_SVC_##kind, 0, { __VA_ARGS__ } }
#define RDMA(name, kind, ...)	{ "rpcrdma", name, GROUP_SERVER, STEP_SVC_##kind, 0, { __VA_ARGS__ } }

const struct rule server_rules[] = {
	SVC("svc_process",		PROCESS,	XID, TEXT(program, "service"),
							NUM(version, "vers"), TEXT(proc, "procedure"),
							PEER(PEER, "addr")),
	SVC("svc_xprt_dequeue",		TAKE,		CLIENT),
	SVC("svc_xdr_recvfrom",		RECEIVE,	XID, NUM(bytes_received, "msg_len")),
	SVC("svc_xdr_sendto",		ENCODE,		XID, NUM(bytes_sent, "msg_len")),
	SVC("svc_stats_latency",	FINISH,		XID, CLIENT, TEXT(proc, "procedure"),
							MAP(MICROSECONDS, total_ns, "execute")),
	SVC("svc_send",			SENT,		XID, CLIENT, MAP(S32, status, "status")),
	SVC("svc_defer",		DEFER,		XID, CLIENT),
	SVC("svc_drop",			DROP,		XID, CLIENT),

	SVC("svc_xprt_accept",		ACCEPT,		CLIENT),
	SVC("svcsock_data_ready",	DATA,		PEER(PEER, "addr")),
	SVC("svcsock_tcp_recv",		READ,		PEER(PEER, "addr"),
							NEED(OPTIONAL, bytes_received, "result")),
	SVC("svcsock_tcp_recv_short",	READ_SHORT,	PEER(PEER, "addr")),
	SVC("svcsock_tcp_recv_eagain",	READ_NOTHING,	PEER(PEER, "addr")),

	RDMA("svcrdma_wc_recv",		ARRIVE,		WORK),
	RDMA("svcrdma_wc_recv_flush",	FLUSH,		WORK),
	RDMA("svcrdma_decode_rqst",	HEADER,		WORK, XID),
	RDMA("svcrdma_post_read_chunk",	PULL,		WORK),
	RDMA("svcrdma_wc_read",		PULLED,		WORK),
	RDMA("svcrdma_post_send",	POST,		WORK),

	{ 0 },
};
/* clang-format on */

static bool is_one_of(const char *name, const char *const *names)
{
	for (; name && *names; names++)
		if (!strcasecmp(name, *names))
			return true;
	return false;
}

bool service_runs_on_clients(const char *service)
{
	return is_one_of(service, (const char *const[]){ "NFSv4 callback", NULL });
}

bool program_is_called_by_servers(const char *program)
{
	static const char *const names[] = { "nfs4_cb", "rpcbind", "statd", "gssproxy", NULL };

	return is_one_of(program, names);
}

bool procs_agree(const char *on_client, const char *on_server)
{
	return !on_client || !on_server || on_client == on_server ||
	       is_one_of(on_server,
			 (const char *const[]){ "COMPOUND", "unknown", on_client, NULL });
}
