// SPDX-License-Identifier: GPL-2.0
#include "decode/text_symbols.h"

#include "decode/step.h"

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
	{ "CLOSING", BIT(6) },
	{ "OFFLINE", BIT(7) },
	{ "REMOVE", BIT(8) },
	{ "CONGESTED", BIT(9) },
	{ "CWND_WAIT", BIT(10) },
	{ "WRITE_SPACE", BIT(11) },
	{ "SND_IS_COOKIE", BIT(12) },
	{ 0 },
};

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

const struct text_symbols text_symbols[] = {
	{ "task_flags", task_flags, true },
	{ "run_state", run_states, true },
	{ "xprt_state", xprt_states, true },
	{ "transport", transports, false },
	{ "cause", causes, false },
	{ "qp_kind", qp_kinds, false },
	{ 0 },
};
