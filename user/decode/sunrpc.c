// SPDX-License-Identifier: GPL-2.0
/* The stock events of the RPC client: its tasks, transports and sockets. */
#include "decode/layer.h"

/* The bits are those of Linux 6.12. The ones that steps use are the same in every kernel. */
static const struct text_symbol task_flags[] = {
	{ "ASYNC", TASK_ASYNC },     { "SWAPPER", 0x2 },       { "MOVEABLE", 0x4 },
	{ "NULLCREDS", 0x10 },	     { "MAJORSEEN", 0x20 },    { "DYNAMIC", 0x80 },
	{ "NO_ROUND_ROBIN", 0x100 }, { "SOFT", 0x200 },	       { "SOFTCONN", 0x400 },
	{ "SENT", 0x800 },	     { "TIMEOUT", 0x1000 },    { "NOCONNECT", 0x2000 },
	{ "NORTO", 0x4000 },	     { "CRED_NOREF", 0x8000 }, { 0 },
};

static const struct text_symbol run_states[] = {
	{ "RUNNING", BIT(0) },	 { "QUEUED", BIT(1) },
	{ "ACTIVE", BIT(2) },	 { "NEED_XMIT", BIT(3) },
	{ "NEED_RECV", BIT(4) }, { "MSG_PIN_WAIT", BIT(5) },
	{ "SIGNALLED", BIT(6) }, { 0 },
};

static const struct text_symbol xprt_states[] = {
	{ "LOCKED", BIT(0) },
	{ "CONNECTED", XPRT_CONNECTED },
	{ "CONNECTING", XPRT_CONNECTING },
	{ "CLOSE_WAIT", XPRT_CLOSE_WAIT },
	{ "BOUND", XPRT_BOUND },
	{ "BINDING", BIT(5) },
	{ "CLOSING", XPRT_CLOSING },
	{ "OFFLINE", BIT(7) },
	{ "REMOVE", BIT(8) },
	{ "CONGESTED", BIT(9) },
	{ "CWND_WAIT", BIT(10) },
	{ "WRITE_SPACE", BIT(11) },
	{ "SND_IS_COOKIE", BIT(12) },
	{ 0 },
};

static const struct text_symbols symbols[] = {
	{ "task_flags", task_flags, true },
	{ "run_state", run_states, true },
	{ "xprt_state", xprt_states, true },
	{ 0 },
};

/* clang-format off */
#define PROC		TEXT(program, "progname"), SAME(version), TEXT(proc, "procname")
#define XPRT_STATE	ADDR_PORT, NUM(flags, "state")
#define IS_TCP		SET(transport, XPRT_TRACE_TRANSPORT_TCP)
#define SOCKET		PEER(SOCKADDR, "daddr"), PEER(HOST, "dstaddr"), PEER(PORT, "dstport"), \
			NUM(socket, "ino"), NUM(code, "sock_state"), SAME(socket_state)

#define RULE(name, kind, flags, ...)	{ "sunrpc", name, GROUP_RPC, kind, flags, { __VA_ARGS__ } }
#define RPC(name, kind, ...)		RULE(name, STEP_##kind, 0, __VA_ARGS__)
#define IF_RECORDED(name, kind, ...)	RULE(name, STEP_##kind, RULE_CAPTURE_ONLY, __VA_ARGS__)
#define BASIC(name, kind, ...)		RULE(name, STEP_##kind, RULE_WITHOUT_MODULE, __VA_ARGS__)
#define FAILS(name, why)		RPC(name, FAILURE, TASK, SET(cause, FAILURE_##why))

/* The module's events say all that the BASIC ones do. */
static const struct decode_rule rules[] = {
	BASIC("rpc_task_begin",		BEGIN,		TASK, SAME(flags)),
	IF_RECORDED("rpc_task_run_action", RUN,		TASK, STATUS, MAP(IS_EXIT, final, "action")),
	BASIC("rpc_request",		NAME,		TASK, PROC),
	BASIC("xprt_reserve",		RESERVE,	TASK, XID),
	BASIC("rpc_buf_alloc",		ALLOCATE,	TASK, STATUS),
	RPC("rpc_task_sleep",		SLEEP,		TASK, MAP(QUEUE, queue, "q_name"), SAME(flags),
							NUM(code, "runstate")),
	RPC("rpc_task_wakeup",		WAKE,		TASK, STATUS, MAP(QUEUE, queue, "q_name")),
	BASIC("rpc_xdr_sendto",		SEND_START,	TASK, NUM(bytes_sent, "msg_len")),
	BASIC("xprt_transmit",		SEND_DONE,	TASK, XID, STATUS),
	BASIC("xprt_transmit",		SEND_DONE,	NEED(U32, xid, "xid"), STATUS, ADDR_PORT),
	BASIC("xprt_lookup_rqst",		LOOKUP,		XID, STATUS, ADDR_PORT),
	RPC("rpc_xdr_recvfrom",		DECODE,		TASK, NUM(bytes_received, "msg_len")),
	BASIC("rpc_task_end",		END,		TASK, STATUS),
	BASIC("rpc_stats_latency",	STAMPS,		TASK, XID, PROC, MAP(S32, xprt, "xprt_id"),
							MAP(MICROSECONDS, queue_ns, "backlog"),
							MAP(MICROSECONDS, rtt_ns, "rtt"),
							MAP(MICROSECONDS, total_ns, "execute")),
	IF_RECORDED("rpc_task_call_done", EXIT,		TASK, STATUS),

	RPC("rpc_call_rpcerror",	FAILURE,	TASK, MAP(S32, status, "rpc_status")),
	FAILS("rpc_xdr_overflow",	DECODE),
	FAILS("rpc_bad_verifier",	DECODE),
	FAILS("rpc__unparsable",	DECODE),
	FAILS("rpc__auth_tooweak",	REJECTED),
	FAILS("rpc__bad_creds",		REJECTED),
	FAILS("rpc__stale_creds",	REJECTED),
	FAILS("rpc__garbage_args",	REJECTED),
	FAILS("rpc__mismatch",		REJECTED),
	FAILS("rpc__prog_mismatch",	REJECTED),
	FAILS("rpc__prog_unavail",	REJECTED),
	FAILS("rpc__proc_unavail",	REJECTED),

	RPC("rpc_clnt_new",		CLIENT_NEW,	NEED(S32, client, "client_id"), ADDR_PORT),
	BASIC("xs_stream_read_request", SEEN,		ADDR_PORT, IS_TCP),
	IF_RECORDED("xs_tcp_data_recv",	SEEN,		ADDR_PORT, IS_TCP),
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

	{ 0 },
};

#define PROC_TEXT	"{progname}v{version:d} {procname:text}"
#define TASK_STATE	TASK_TEXT " flags={flags:task_flags} runstate={runstate:run_state} " STATUS_TEXT
#define BARE_TASK_STATE	TASK_TEXT " flags={flags:x} state={runstate:x} " STATUS_TEXT
#define QUEUE		" timeout={timeout:u} queue={q_name:text}"
#define STAMPS		" backlog={backlog:u} rtt={rtt:u} execute={execute:u}"
#define SOCKET_STATE	" state={socket_state:u} ({}) sk_state={sock_state:u} ({})"
#define SOCKET_TEXT	"socket:[{ino:u}] srcaddr={saddr:address} dstaddr={daddr:address}" SOCKET_STATE
#define OLD_SOCKET	"{:+xprt=}{:? }socket:[{ino:u}] dstaddr={dstaddr}/{dstport}" \
			SOCKET_STATE

#define RPC_FORM(name, form)	{ "sunrpc", name, form, symbols }
#define RUNNING(name)	RPC_FORM(name, TASK_STATE " action={action:text}"), \
			RPC_FORM(name, BARE_TASK_STATE " action={action:text}")
#define QUEUED(name)	RPC_FORM(name, TASK_STATE QUEUE), RPC_FORM(name, BARE_TASK_STATE QUEUE)
#define LIFETIME(name)	RPC_FORM(name, PEER_TEXT " state={state:xprt_state}")
#define BY_XID(name)	RPC_FORM(name, PEER_TEXT " " XID_TEXT " " STATUS_TEXT)
#define SOCKET_DONE(name) \
			RPC_FORM(name, "error={error:d} " SOCKET_TEXT), RPC_FORM(name, "error={error:d} " OLD_SOCKET)

static const struct text_pattern patterns[] = {
	{ "", "", TASK_TEXT, symbols },

	RUNNING("rpc_task_begin"),
	RUNNING("rpc_task_run_action"),
	RUNNING("rpc_task_end"),
	QUEUED("rpc_task_sleep"),
	QUEUED("rpc_task_wakeup"),
	RPC_FORM("rpc_request",		TASK_TEXT " " PROC_TEXT " ({async:?a}sync)"),
	RPC_FORM("xprt_reserve",	TASK_TEXT " " XID_TEXT),
	RPC_FORM("rpc_buf_alloc",	TASK_TEXT " callsize={callsize:u} recvsize={recvsize:u} " STATUS_TEXT),
	XDR_FORMS("rpc_xdr_sendto",	TASK_TEXT),
	XDR_FORMS("rpc_xdr_recvfrom",	TASK_TEXT),
	RPC_FORM("xprt_transmit",	TASK_TEXT " " XID_TEXT " seqno={seqno:u} " STATUS_TEXT),
	BY_XID("xprt_transmit"),
	BY_XID("xprt_lookup_rqst"),
	BY_XID("xprt_timer"),
	RPC_FORM("rpc_stats_latency",	"task:{task_id:id}@{client_id:id} xprt={xprt_id:d} " XID_TEXT
					" " PROC_TEXT STAMPS),
	RPC_FORM("rpc_stats_latency",	TASK_TEXT " " XID_TEXT " " PROC_TEXT STAMPS
					" xprt_id={xprt_id:u}"),
	RPC_FORM("rpc_stats_latency",	TASK_TEXT " " XID_TEXT " " PROC_TEXT STAMPS),
	RPC_FORM("rpc_clnt_new",	"client={client_id:id} " PEER_TEXT " program={program}"
					" server={server}"),
	RPC_FORM("rpc_clnt_new",	"client={client_id:u} xprt={xprt:u} xps={xps:u} " PEER_TEXT
					" program={program} server={server}"),
	RPC_FORM("xs_stream_read_request", PEER_TEXT " " XID_TEXT " copied={copied:u} reclen={reclen:u}"
					" offset={offset:u}"),
	RPC_FORM("xs_tcp_data_recv",	PEER_TEXT " " XID_TEXT),
	LIFETIME("xprt_create"),
	LIFETIME("xprt_connect"),
	LIFETIME("xprt_disconnect_force"),
	LIFETIME("xprt_disconnect_auto"),
	LIFETIME("xprt_disconnect_done"),
	LIFETIME("xprt_destroy"),
	SOCKET_DONE("rpc_socket_connect"),
	SOCKET_DONE("rpc_socket_error"),
	RPC_FORM("rpc_socket_state_change", SOCKET_TEXT),
	RPC_FORM("rpc_socket_state_change", OLD_SOCKET),

	{ 0 },
};

static const struct text_pattern timeline_patterns[] = {
	RUNNING("rpc_task_call_done"),
	{ 0 },
};
/* clang-format on */

const struct layer sunrpc_layer = { rules, patterns, timeline_patterns };

const struct decode_rule note_rule = { "", "", GROUP_ALL, STEP_NOTE, RULE_CAPTURE_ONLY, { TASK } };

const struct format_constant format_constants[] = {
	{ "RPC_TASK_RUNNING", 0 },   { "RPC_TASK_QUEUED", 1 },	  { "RPC_TASK_ACTIVE", 2 },
	{ "RPC_TASK_NEED_XMIT", 3 }, { "RPC_TASK_NEED_RECV", 4 }, { 0 },
};

bool proc_is_null(const char *proc)
{
	return !proc || !strcmp(proc, "NULL") || !strcmp(proc, "null");
}
