// SPDX-License-Identifier: GPL-2.0
/* The rules are the module's own, in kmod/shared/fsm.c. */
#include "source/bpf/conns.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/un.h>

#include "util/alloc.h"

struct conn {
	struct conns *table;
	const struct xprt_bpf_conn_report *report; /* the one being applied */
	s64 reported_at; /* the time of the previous report */
	s64 announced_at; /* 0 if a state record is due */
	struct xprt_fsm fsm;
};

void format_peer(char *text, size_t size, const u8 *bytes)
{
	char host[INET6_ADDRSTRLEN];
	union {
		struct sockaddr_in in;
		struct sockaddr_in6 in6;
		struct sockaddr_un un;
	} addr;
	const char *path = addr.un.sun_path;

	memcpy(&addr, bytes, sizeof(addr.un));
	if (addr.in.sin_family == AF_INET)
		snprintf(text, size, "%s:%u",
			 inet_ntop(AF_INET, &addr.in.sin_addr, host, sizeof(host)),
			 ntohs(addr.in.sin_port));
	else if (addr.in.sin_family == AF_INET6)
		snprintf(text, size, "[%s]:%u",
			 inet_ntop(AF_INET6, &addr.in6.sin6_addr, host, sizeof(host)),
			 ntohs(addr.in6.sin6_port));
	else if (addr.in.sin_family == AF_LOCAL)
		snprintf(text, size, "%s%.*s", *path ? "" : "@",
			 (int)sizeof(addr.un.sun_path) - !*path, path + !*path);
}

static struct conn_record *add_record(struct conn *conn, enum xprt_bpf_type type)
{
	struct conn_record *rec = &conn->table->records[conn->table->nr_records++];

	memset(rec, 0, sizeof(*rec));
	rec->head = conn->report->head;
	rec->head.type = type;
	rec->xprt_id = (s32)conn->report->xprt_id;
	rec->generation = conn->fsm.generation;
	rec->transport = conn->report->view.transport;
	rec->connected = conn->fsm.phase == XPRT_FSM_UP;
	rec->cause = conn->fsm.cause;
	rec->detail = conn->fsm.detail;
	format_peer(rec->peer, sizeof(rec->peer), conn->report->addr);
	return rec;
}

void xprt_fsm_emit(struct xprt_fsm *fsm, const struct xprt_fsm_record *record)
{
	/* Only the module injects. */
	static const enum xprt_bpf_type types[] = {
		[XPRT_FSM_CREATE] = XPRT_BPF_CREATE,	 [XPRT_FSM_CONNECT] = XPRT_BPF_CONNECT,
		[XPRT_FSM_START] = XPRT_BPF_START,	 [XPRT_FSM_RECONNECT] = XPRT_BPF_RECONNECT,
		[XPRT_FSM_DONE] = XPRT_BPF_DONE,	 [XPRT_FSM_REINSERT] = XPRT_BPF_REINSERT,
		[XPRT_FSM_QP_EVENT] = XPRT_BPF_QP_EVENT, [XPRT_FSM_REMOVE] = XPRT_BPF_REMOVE,
		[XPRT_FSM_CLOSE] = XPRT_BPF_CLOSE,	 [XPRT_FSM_DESTROY] = XPRT_BPF_DESTROY,
	};
	struct conn *conn = container_of(fsm, struct conn, fsm);
	struct conn_record *rec = add_record(conn, types[record->type]);

	rec->generation = record->generation;
	rec->gap_ns = record->gap_ns;
	rec->status = record->status;
	rec->kind = record->kind;
	rec->code = record->code;
	rec->vendor_err = record->vendor_err;
	if (record->type == XPRT_FSM_DONE && !record->status)
		conn->announced_at = 0;
}

/* Nothing is concluded from an earlier report if one may be missing since. */
static struct conn *conn_for(struct conns *conns, const struct xprt_bpf_conn_report *report)
{
	struct conn *conn = map_get(&conns->by_id, report->xprt_id);
	bool is_new = report->event.site == XPRT_AT_CREATE;

	if (!conn) {
		conn = xcalloc(1, sizeof(*conn));
		conn->table = conns;
		map_put(&conns->by_id, report->xprt_id, conn);
	}
	conn->report = report;
	if (is_new || conn->reported_at <= conns->blind_until) {
		xprt_fsm_adopt(&conn->fsm, &report->view);
		conn->announced_at = 0;
	} else if (xprt_fsm_catch_up(&conn->fsm, &report->view)) {
		conn->announced_at = 0;
	}
	conn->reported_at = report->head.ts;
	if (!is_new && conn->announced_at <= conns->lost_until) {
		add_record(conn, XPRT_BPF_STATE);
		conn->announced_at = report->head.ts;
	}
	return conn;
}

void conns_apply_report(struct conns *conns, const struct xprt_bpf_conn_report *report)
{
	bool is_free = report->event.site == XPRT_AT_FREE;
	struct xprt_bpf_conn_report in_time;

	conns->nr_records = 0;

	/* The state machine expects the transport as it was before the success was counted. */
	if (report->late && !report->event.status) {
		in_time = *report;
		in_time.view.connect_count--;
		in_time.view.connected = false;
		report = &in_time;
	}
	if (is_free && report->failed_setup) {
		struct conn failed = { .table = conns, .report = report };

		add_record(&failed, XPRT_BPF_DESTROY)->failed_setup = true;
		return;
	}
	xprt_fsm_step(&conn_for(conns, report)->fsm, &report->event);
	if (is_free)
		free(map_remove(&conns->by_id, report->xprt_id));
}

void conns_clear(struct conns *conns)
{
	map_clear(&conns->by_id, free);
}
