/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events of one kernel layer, and shorthand for its tables. Only these
 * tables know the kernel's event and field names.
 */
#ifndef DECODE_LAYER_H
#define DECODE_LAYER_H

#include "decode/rules.h"
#include "source/text/pattern.h"

/* Each table ends with a NULL name. A table of patterns may be NULL. */
struct layer {
	/* Where one event has several rules, the first that applies is used. */
	const struct decode_rule *rules;
	/*
	 * How the events are printed. An event's newest form comes first, unless
	 * an older one starts with it. docs/reference/kernels.md dates them.
	 */
	const struct text_pattern *patterns;
	/*
	 * The same, for events whose lines a listing gives as their own NAME=VALUE
	 * pairs. Scripts rely on those, so a new form of a stock event goes here.
	 */
	const struct text_pattern *timeline_patterns;
};

extern const struct layer module_layer, sunrpc_layer, rpcrdma_layer, nfs_layer, calls_layer;

/* clang-format off */
#define NUMBER_SLOT(member)		offsetof(struct step, n.member)
#define MAP(how, member, name)		{ name, NUMBER_SLOT(member), AS_##how, false, 0 }
#define NEED(how, member, name)		{ name, NUMBER_SLOT(member), AS_##how, true, 0 }
#define NUM(member, name)		MAP(NUMBER, member, name)
#define SAME(member)			NUM(member, #member)
#define SET(member, value)		{ NULL, NUMBER_SLOT(member), AS_CONSTANT, false, value }
#define TEXT(member, name)		{ name, offsetof(struct step, member), AS_TEXT, false, 0 }
#define LITERAL(member, text)		{ text, offsetof(struct step, member), AS_LITERAL, false, 0 }
#define FILTER(text)			{ text, 0, AS_FILTER, false, 0 }
#define PEER(how, name)			{ name, 0, AS_##how, false, 0 }

/* Mappings that several layers use. */
#define TASK		NEED(S32, client, "client_id"), NEED(TASK_ID, task, "task_id")
#define XID		MAP(U32, xid, "xid")
#define STATUS		MAP(S32, status, "status")
#define ADDR_PORT	PEER(HOST, "addr"), PEER(PORT, "port")

/* Printed forms that several layers use. The modules of VAST NFS add a transport's id to many. */
#define VENDOR_XPRT	"{:+ xprt=}"
#define TASK_TEXT	"task:{task_id:id}@{client_id:id}" VENDOR_XPRT
#define XID_TEXT	"xid={xid:x}"
#define STATUS_TEXT	"status={status:d}"
#define PEER_TEXT	"{:+xprt=}{:? }peer=[{addr}]:{port}"
#define WORK_TEXT	"cq.id={cq_id:u} cid={completion_id:d}"
#define RESULT		"{} ({status:u}/{vendor_err:x})"
#define BUFFER		" head=[{},{head_len:u}] page={page_len:u}"
#define BUFFER_END	" tail=[{},{tail_len:u}] len={msg_len:u}"
#define XDR_FORMS(name, key) \
	{ "sunrpc", name, key BUFFER "({page_base:u})" BUFFER_END, NULL }, \
	{ "sunrpc", name, key BUFFER BUFFER_END, NULL }
/* clang-format on */

#endif
