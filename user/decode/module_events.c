// SPDX-License-Identifier: GPL-2.0
/* The events of the xprt_trace module, which the BPF source gives too. */
#include "decode/layer.h"

static const struct text_symbol transports[] = {
	{ "other", XPRT_TRACE_TRANSPORT_OTHER }, { "rdma", XPRT_TRACE_TRANSPORT_RDMA },
	{ "tcp", XPRT_TRACE_TRANSPORT_TCP },	 { "udp", XPRT_TRACE_TRANSPORT_UDP },
	{ "local", XPRT_TRACE_TRANSPORT_LOCAL }, { 0 },
};

static const struct text_symbol causes[] = {
	{ "unknown", XPRT_TRACE_CAUSE_UNKNOWN },
	{ "idle", XPRT_TRACE_CAUSE_IDLE },
	{ "unmount", XPRT_TRACE_CAUSE_UNMOUNT },
	{ "peer", XPRT_TRACE_CAUSE_PEER },
	{ "timeout", XPRT_TRACE_CAUSE_TIMEOUT },
	{ "completion_error", XPRT_TRACE_CAUSE_COMPLETION_ERROR },
	{ "device_removal", XPRT_TRACE_CAUSE_DEVICE_REMOVAL },
	{ "injected", XPRT_TRACE_CAUSE_INJECTED },
	{ "connect_failed", XPRT_TRACE_CAUSE_CONNECT_FAILED },
	{ 0 },
};

static const struct text_symbol qp_kinds[] = {
	{ "cm", XPRT_TRACE_QP_CM },
	{ "completion", XPRT_TRACE_QP_COMPLETION },
	{ 0 },
};

static const struct text_symbols symbols[] = {
	{ "transport", transports, false },
	{ "cause", causes, false },
	{ "qp_kind", qp_kinds, false },
	{ 0 },
};

/* clang-format off */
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

static const struct rule rules[] = {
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

	{ 0 },
};

#define OP_XPRT_TEXT		"xprt_id={xprt_id:d} generation={generation:u}"
#define OP_TASK_TEXT		OP_XPRT_TEXT " client_id={client_id:d} task_id={task_id:u} " XID_TEXT
#define OP_PROC_TEXT		" program={program:text} version={version:u} proc={proc:text}"
#define OP_PEER_TEXT(more)	OP_XPRT_TEXT " transport={transport:transport}" more " peer={peer:text}"
#define OP_CLOSE_TEXT	" connected={connected:u} cause={cause:cause} detail={detail:d}"

#define OP_FORM(name, form)	{ "xprt_op", "xprt_op_" name, form, symbols }
#define CONN_FORM(name, form)	{ "xprt_conn", "xprt_conn_" name, form, symbols }

static const struct text_pattern patterns[] = {
	OP_FORM("begin",		OP_TASK_TEXT OP_PROC_TEXT " comm={comm:text}"),
	OP_FORM("allocate",		OP_TASK_TEXT " call_size={call_size:u} reply_size={reply_size:u} " STATUS_TEXT),
	OP_FORM("send",		OP_TASK_TEXT " bytes={bytes:u} attempt={attempt:u}"
				" credits_used={credits_used:d} credits_granted={credits_granted:d} "
				STATUS_TEXT " send_ns={send_ns:d}"),
	OP_FORM("reply",		OP_TASK_TEXT " bytes={bytes:u} rtt_ns={rtt_ns:d} reply_ns={reply_ns:d}"),
	OP_FORM("free",		OP_TASK_TEXT OP_PROC_TEXT " transport={transport:transport} final={final:u}"
				" restart={restart:u} " STATUS_TEXT " attempts={attempts:u}"
				" bytes_sent={bytes_sent:u} bytes_received={bytes_received:u}"
				" queue_ns={queue_ns:d} rtt_ns={rtt_ns:d} execute_ns={execute_ns:d}"
				" total_ns={total_ns:d}"),
	OP_FORM("connect",		OP_PEER_TEXT("")),
	OP_FORM("close",		OP_PEER_TEXT(OP_CLOSE_TEXT)),
	OP_FORM("destroy",		OP_PEER_TEXT(OP_CLOSE_TEXT " failed_setup={failed_setup:u}")),
	OP_FORM("inject_dsc",	OP_PEER_TEXT("")),
	CONN_FORM("state",		OP_PEER_TEXT(" connected={connected:u}")),
	CONN_FORM("create",		OP_PEER_TEXT("")),
	CONN_FORM("start",		OP_PEER_TEXT("")),
	CONN_FORM("done",		OP_PEER_TEXT(" " STATUS_TEXT)),
	CONN_FORM("reconnect",	OP_PEER_TEXT(" gap_ns={gap_ns:d}")),
	CONN_FORM("remove",		OP_PEER_TEXT("")),
	CONN_FORM("reinsert",	OP_PEER_TEXT("")),
	CONN_FORM("qp_event",	OP_PEER_TEXT(" kind={kind:qp_kind} code={code:u} " STATUS_TEXT
					" vendor_err={vendor_err:u}")),

	{ 0 },
};
/* clang-format on */

const struct layer module_layer = { rules, patterns };
