// SPDX-License-Identifier: GPL-2.0
/*
 * The events of the xprt_trace module, which the BPF source gives too. Their
 * fields come from the lists in kmod/shared/.
 */
#include "decode/layer.h"
#include "kmod/shared/app_events.h"

/* clang-format off */
/* Where each field goes in a step. A field that no step needs goes nowhere. */
#define TO_xprt_id(event)		MAP(OPTIONAL, xprt, "xprt_id"),
#define TO_generation(event)		SAME(generation),
#define TO_client_id(event)		NEED(S32, client, "client_id"),
#define TO_task_id(event)		NEED(U32, task, "task_id"),
#define TO_xid(event)			MAP(XID, xid, "xid"),
#define TO_program(event)		TEXT(program, "program"),
#define TO_version(event)		SAME(version),
#define TO_proc(event)			TEXT(proc, "proc"),
#define TO_comm(event)			TEXT(comm, "comm"),
#define TO_status(event)		STATUS,
#define TO_call_size(event)
#define TO_reply_size(event)
#define TO_bytes(event)			TO_bytes_of_##event
#define TO_bytes_of_send		NUM(bytes_sent, "bytes"),
#define TO_bytes_of_reply		NUM(bytes_received, "bytes"),
#define TO_bytes_sent(event)		SAME(bytes_sent),
#define TO_bytes_received(event)	SAME(bytes_received),
#define TO_attempt(event)		NUM(attempts, "attempt"),
#define TO_attempts(event)		SAME(attempts),
#define TO_credits_used(event)		MAP(OPTIONAL, credits_used, "credits_used"),
#define TO_credits_granted(event)	MAP(OPTIONAL, credits, "credits_granted"),
#define TO_send_ns(event)		MAP(OPTIONAL, age_ns, "send_ns"),
#define TO_reply_ns(event)		MAP(OPTIONAL, age_ns, "reply_ns"),
#define TO_queue_ns(event)		MAP(OPTIONAL, queue_ns, "queue_ns"),
#define TO_rtt_ns(event)		MAP(OPTIONAL, rtt_ns, "rtt_ns"),
#define TO_execute_ns(event)		MAP(OPTIONAL, execute_ns, "execute_ns"),
#define TO_total_ns(event)		MAP(OPTIONAL, total_ns, "total_ns"),
#define TO_gap_ns(event)		MAP(OPTIONAL, gap_ns, "gap_ns"),
#define TO_final(event)			SAME(final),
#define TO_restart(event)		SAME(restart),
#define TO_transport(event)		SAME(transport),
#define TO_peer(event)			PEER(PEER, "peer"),
#define TO_connected(event)		SAME(connected),
#define TO_cause(event)			SAME(cause),
#define TO_detail(event)		SAME(detail),
#define TO_failed_setup(event)		SAME(failed_setup),
#define TO_kind(event)			TO_kind_of_##event
#define TO_kind_of_qp_event		NUM(qp_kind, "kind"),
#define TO_kind_of_wait			NUM(code, "kind"),
#define TO_code(event)			SAME(code),
#define TO_vendor_err(event)		SAME(vendor_err),
#define TO_call_id(event)		NUM(call, "call_id"),
#define TO_op(event)			NUM(code, "op"),
#define TO_age_ns(event)		MAP(OPTIONAL, age_ns, "age_ns"),
#define TO_ns(event)			MAP(OPTIONAL, total_ns, "ns"),
#define TO_holder_pid(event)		MAP(OPTIONAL, pid, "holder_pid"),
#define TO_holder_comm(event)		TEXT(comm, "holder_comm"),
#define TO_tgid(event)			MAP(OPTIONAL, pid, "tgid"),
#define TO_uid(event)			MAP(S32, uid, "uid"),
#define TO_cgroup(event)		TEXT(cgroup, "cgroup"),
#define TO_mount(event)			TEXT(mount, "mount"),
#define TO_path(event)			TEXT(path, "path"),
#define TO_dev(event)			SAME(dev),
#define TO_fileid(event)		SAME(fileid),
#define TO_fhandle(event)		MAP(XID, fhandle, "fhandle"),
#define TO_offset(event)		SAME(offset),
#define TO_count(event)			MAP(OPTIONAL, count, "count"),
#define TO_flags(event)			SAME(flags),
#define TO_queue(event)			MAP(QUEUE, queue, "queue"),

#define MAPPING(event, type, field)	TO_##field(event)
#define RULE(system, event, groups, step, flags, ...)				\
	{ #system, #system "_" #event, groups, STEP_##step, RULE_MODULE | (flags),	\
	  { XPRT_TRACE_FIELDS(event, MAPPING, MAPPING) __VA_ARGS__ } }
#define APP_RULE(event, step)							\
	{ "xprt_app", "xprt_app_" #event, GROUP_APP, STEP_##step, RULE_MODULE,	\
	  { XPRT_APP_FIELDS(event, MAPPING, MAPPING) } }

static const struct decode_rule rules[] = {
	RULE(xprt_op, begin,		GROUP_OP,		BEGIN,		0),
	RULE(xprt_op, allocate,		GROUP_OP,		ALLOCATE,	0),
	RULE(xprt_op, send,		GROUP_OP,		SEND_DONE,	0),
	RULE(xprt_op, reply,		GROUP_OP,		REPLY,		0),
	RULE(xprt_op, free,		GROUP_OP,		FREE,		0),
	RULE(xprt_op, connect,		GROUPS_OF_MODULE,	CONNECT,	0),
	RULE(xprt_op, close,		GROUPS_OF_MODULE,	CLOSE,		0),
	RULE(xprt_op, destroy,		GROUPS_OF_MODULE,	DESTROY,	0),
	RULE(xprt_op, inject_dsc,	GROUPS_OF_MODULE,	FAULT,		0,
	     SET(cause, XPRT_TRACE_CAUSE_INJECTED)),

	/* Requests need the first three to know their peer, and when it was reachable. */
	RULE(xprt_conn, state,		GROUPS_OF_MODULE,	SEEN,		RULE_REPORTS_STATE),
	RULE(xprt_conn, create,		GROUPS_OF_MODULE,	CREATE,		0),
	RULE(xprt_conn, done,		GROUPS_OF_MODULE,	ATTEMPT_DONE,	0),
	RULE(xprt_conn, start,		GROUP_CONN,		ATTEMPT,	0),
	RULE(xprt_conn, reconnect,	GROUP_CONN,		RECONNECT,	0),
	RULE(xprt_conn, remove,		GROUP_CONN,		FAULT,		0,
	     SET(cause, XPRT_TRACE_CAUSE_DEVICE_REMOVAL)),
	RULE(xprt_conn, reinsert,	GROUP_CONN,		REINSERT,	0),
	RULE(xprt_conn, qp_event,	GROUP_CONN,		CM_EVENT,	0),

	APP_RULE(begin,		CALL_BEGIN),
	APP_RULE(file,		CALL_FILE),
	APP_RULE(wait,		CALL_WAIT),
	APP_RULE(end,		CALL_END),
	APP_RULE(request,	OWNER),

	/* The group op reads this event too, but only app has it among its own. */
	{ "xprt_app", "xprt_app_open", GROUP_OP | GROUP_APP, STEP_OPEN_TASK,
	  RULE_MODULE | RULE_CAPTURE_ONLY, { XPRT_APP_FIELDS(open, MAPPING, MAPPING) } },
	APP_RULE(open,		OPEN_TASK),

	/* Without RULE_MODULE: it does not show that the module's other events work. */
	{ "xprt_probe", "xprt_probe_loss", GROUPS_OF_MODULE, STEP_LOSS, 0,
	  { MAP(OPTIONAL, count, "missed") } },

	{ 0 },
};

#define SYMBOL(value, name)	{ name, value },

static const struct text_symbol transports[] = { XPRT_TRACE_TRANSPORTS(SYMBOL, SYMBOL) { 0 } };
static const struct text_symbol causes[] = { XPRT_TRACE_CAUSES(SYMBOL, SYMBOL) { 0 } };
static const struct text_symbol qp_kinds[] = { XPRT_TRACE_QP_KINDS(SYMBOL, SYMBOL) { 0 } };
static const struct text_symbol app_ops[] = { XPRT_APP_OPS(SYMBOL, SYMBOL) { 0 } };
static const struct text_symbol app_waits[] = { XPRT_APP_WAITS(SYMBOL, SYMBOL) { 0 } };

static const struct text_symbols symbols[] = {
	{ "transport", transports, false },
	{ "cause", causes, false },
	{ "qp_kind", qp_kinds, false },
	{ "app_op", app_ops, false },
	{ "app_wait", app_waits, false },
	{ 0 },
};

/* How the text reader scans each type of field. */
#define SCAN_INT	"d"
#define SCAN_UINT	"u"
#define SCAN_XID	"x"
#define SCAN_NS		"d"
#define SCAN_STRING	"text"
#define SCAN_COMM	"text"
#define SCAN_TRANSPORT	"transport"
#define SCAN_CAUSE	"cause"
#define SCAN_QP_KIND	"qp_kind"
#define SCAN_U64	"u"
#define SCAN_HASH	"x"
#define SCAN_APP_OP	"app_op"
#define SCAN_APP_WAIT	"app_wait"

#define FIRST_PAIR(event, type, field)	#field "={" #field ":" SCAN_##type "}"
#define NEXT_PAIR(event, type, field)	" " #field "={" #field ":" SCAN_##type "}"
#define PATTERN(system, event) \
	{ #system, #system "_" #event, XPRT_TRACE_FIELDS(event, FIRST_PAIR, NEXT_PAIR), symbols },
#define APP_PATTERN(system, event) \
	{ #system, #system "_" #event, XPRT_APP_FIELDS(event, FIRST_PAIR, NEXT_PAIR), symbols },

static const struct text_pattern patterns[] = {
	XPRT_TRACE_EVENTS(PATTERN)
	XPRT_APP_EVENTS(APP_PATTERN)
	{ "xprt_probe", "xprt_probe_loss", XPRT_TRACE_LOSS_FIELDS(loss, FIRST_PAIR, NEXT_PAIR), NULL },
	{ 0 },
};
/* clang-format on */

_Static_assert(ARRAY_SIZE(rules) == ARRAY_SIZE(patterns) + 1,
	       "each of the module's events has a rule, and xprt_app_open has two");

const struct layer module_layer = { rules, patterns, NULL };
