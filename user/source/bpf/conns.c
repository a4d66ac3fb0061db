// SPDX-License-Identifier: GPL-2.0
/*
 * The rules are those of the module, which explains them: the state machine in
 * kmod/conn.c, and what each attach point means in kmod/xprt.c, sock.c and
 * rdma.c. The guest tests hold the two to the same records.
 */
#include "source/bpf/conns.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/un.h>

#include "util/alloc.h"

/* From enum rdma_cm_event_type. */
#define CM_DISCONNECTED 10
#define CM_DEVICE_REMOVAL 11
#define CM_ADDR_CHANGE 14

enum conn_phase {
	CONN_DOWN,
	CONN_CONNECTING,
	CONN_UP,
};

struct conn {
	struct conns *table;
	const struct xprt_bpf_sighting *seen; /* the one in hand */
	s64 sighted_at; /* the one before */
	s64 announced_at; /* 0 if a state record is due */
	enum conn_phase phase;
	u32 generation; /* of the current connection or attempt, or else the last one */
	u32 last_up; /* the last that is known to have been established */
	s64 closed_at; /* when that one closed; 0 if not seen */
	enum xprt_trace_cause cause;
	s32 detail;
	bool settled; /* the cause is decided; whatever follows is an effect */
	bool was_up;
	bool removed;
	bool wc_reported;
};

static void format_peer(char *text, size_t size, const u8 *bytes)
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

static struct conn_record *record(struct conn *conn, enum xprt_bpf_type type)
{
	struct conn_record *rec = &conn->table->records[conn->table->nr_records++];

	memset(rec, 0, sizeof(*rec));
	rec->head = conn->seen->head;
	rec->head.type = type;
	rec->xprt_id = (s32)conn->seen->xprt_id;
	rec->generation = conn->generation;
	rec->transport = conn->seen->transport;
	rec->connected = conn->phase == CONN_UP;
	rec->cause = conn->cause;
	rec->detail = conn->detail;
	format_peer(rec->peer, sizeof(rec->peer), conn->seen->addr);
	return rec;
}

/* The connect count as it will be if the next attempt succeeds. */
static u32 next_generation(const struct xprt_bpf_sighting *seen)
{
	if (seen->transport == XPRT_TRACE_TRANSPORT_TCP ||
	    seen->transport == XPRT_TRACE_TRANSPORT_LOCAL)
		return seen->connect_count + 2;
	return seen->connect_count + (seen->transport != XPRT_TRACE_TRANSPORT_UDP);
}

static void begin_generation(struct conn *conn, u32 generation)
{
	conn->generation = generation;
	conn->cause = XPRT_TRACE_CAUSE_UNKNOWN;
	conn->detail = 0;
	conn->settled = false;
	conn->wc_reported = false;
}

static void set_up(struct conn *conn)
{
	conn->phase = CONN_UP;
	conn->last_up = conn->generation;
	conn->closed_at = 0;
	conn->was_up = true;
	conn->removed = false;
	conn->announced_at = 0;
}

/* Start from what the transport itself shows. */
static void adopt(struct conn *conn)
{
	const struct xprt_bpf_sighting *seen = conn->seen;

	*conn = (struct conn){
		.table = conn->table,
		.seen = seen,
		.generation = seen->connect_count,
		.last_up = seen->connect_count,
		.was_up = seen->has_sent,
	};
	if (seen->connected)
		set_up(conn);
}

/* Notice a connection that was established unseen. */
static void catch_up(struct conn *conn)
{
	if (conn->seen->connected && (s32)(conn->seen->connect_count - conn->last_up) > 0) {
		begin_generation(conn, conn->seen->connect_count);
		set_up(conn);
	}
}

static void record_close(struct conn *conn)
{
	record(conn, XPRT_BPF_CLOSE);
	if (conn->phase == CONN_UP)
		conn->closed_at = conn->seen->head.ts;
	conn->phase = CONN_DOWN;
}

/* A dead TCP socket may be released only by the attempt that replaces it. */
static void close_predecessor(struct conn *conn)
{
	if (conn->phase == CONN_UP && !conn->seen->connected)
		record_close(conn);
}

static void attempt(struct conn *conn, u32 generation)
{
	close_predecessor(conn);
	begin_generation(conn, generation);
	conn->phase = CONN_CONNECTING;
	record(conn, XPRT_BPF_START);
	if (conn->was_up)
		record(conn, XPRT_BPF_RECONNECT)->gap_ns =
			conn->closed_at ? conn->seen->head.ts - conn->closed_at : -1;
}

static void result(struct conn *conn, u32 generation, s32 status)
{
	if (conn->phase != CONN_CONNECTING || conn->generation != generation)
		begin_generation(conn, generation);
	record(conn, XPRT_BPF_DONE)->status = status;
	if (status) {
		conn->phase = CONN_DOWN;
		conn->cause = XPRT_TRACE_CAUSE_CONNECT_FAILED;
		conn->detail = status;
		conn->settled = true;
		return;
	}
	if (conn->removed)
		record(conn, XPRT_BPF_REINSERT);
	set_up(conn);
}

/* Until a TCP attempt waits for its peer, what happens concerns the previous socket. */
static bool in_flight(const struct conn *conn)
{
	return conn->phase == CONN_CONNECTING && conn->seen->connect_count + 1 == conn->generation;
}

static void settle(struct conn *conn, enum xprt_trace_cause cause, s32 detail)
{
	if (conn->settled || (conn->phase == CONN_DOWN && conn->was_up))
		return;
	conn->cause = cause;
	conn->detail = detail;
	conn->settled = true;
}

static void tcp_failed(struct conn *conn, s32 error)
{
	enum xprt_trace_cause cause = XPRT_TRACE_CAUSE_UNKNOWN;

	if (error == -ECONNRESET || error == -EPIPE)
		cause = XPRT_TRACE_CAUSE_PEER;
	else if (error == -ETIMEDOUT || error == -EHOSTUNREACH || error == -ENETUNREACH)
		cause = XPRT_TRACE_CAUSE_TIMEOUT;

	if (in_flight(conn))
		result(conn, conn->generation, conn->settled ? -ECANCELED : error);
	else if (conn->phase == CONN_UP)
		settle(conn, cause, error);
}

static void on_socket_connect(struct conn *conn, const struct xprt_bpf_sighting *seen)
{
	u32 generation = seen->connect_count + !seen->connected;

	if (!seen->plain_tcp) {
		if (seen->transport != XPRT_TRACE_TRANSPORT_TCP)
			attempt(conn, generation);
		result(conn, generation, seen->status);
	} else if (seen->status && seen->status != -EINPROGRESS && seen->status != -EALREADY &&
		   conn->phase == CONN_CONNECTING) {
		result(conn, conn->generation, seen->status);
	}
}

static void on_socket_state(struct conn *conn, const struct xprt_bpf_sighting *seen)
{
	if (seen->code == TCP_ESTABLISHED && !seen->connected)
		result(conn, seen->connect_count + 1, 0);
	else if (seen->code == TCP_CLOSE && seen->status)
		tcp_failed(conn, seen->status);
	else if (seen->code == TCP_CLOSE_WAIT && conn->phase == CONN_UP)
		settle(conn, XPRT_TRACE_CAUSE_PEER, 0);
	else if (seen->code == TCP_FIN_WAIT1 && conn->phase == CONN_UP)
		settle(conn, XPRT_TRACE_CAUSE_UNKNOWN, 0);
}

static void on_removal(struct conn *conn)
{
	if (!conn->removed)
		record(conn, XPRT_BPF_REMOVE);
	conn->removed = true;
	settle(conn, XPRT_TRACE_CAUSE_DEVICE_REMOVAL, 0);
}

static void record_qp_event(struct conn *conn, enum xprt_trace_qp_kind kind)
{
	struct conn_record *rec = record(conn, XPRT_BPF_QP_EVENT);

	rec->kind = kind;
	rec->code = conn->seen->code;
	rec->status = conn->seen->status;
	rec->vendor_err = conn->seen->vendor_err;
}

static void on_cm_event(struct conn *conn, u32 event)
{
	record_qp_event(conn, XPRT_TRACE_QP_CM);
	if (event == CM_DISCONNECTED)
		settle(conn, XPRT_TRACE_CAUSE_PEER, 0);
	else if (event == CM_ADDR_CHANGE)
		settle(conn, XPRT_TRACE_CAUSE_UNKNOWN, 0);
	else if (event == CM_DEVICE_REMOVAL)
		on_removal(conn);
}

/* Flushes can start the teardown before the error behind them is polled. */
static void on_completion(struct conn *conn, u32 status)
{
	if (!conn->wc_reported)
		record_qp_event(conn, XPRT_TRACE_QP_COMPLETION);
	conn->wc_reported = true;
	if (conn->cause == XPRT_TRACE_CAUSE_UNKNOWN)
		conn->settled = false;
	settle(conn, XPRT_TRACE_CAUSE_COMPLETION_ERROR, (s32)status);
}

static void on_closed(struct conn *conn)
{
	if (in_flight(conn))
		result(conn, conn->generation, -ECANCELED);
	if (conn->phase != CONN_CONNECTING)
		record_close(conn);
}

static void apply(struct conn *conn, const struct xprt_bpf_sighting *seen)
{
	bool idle = seen->connected && !seen->close_wait;

	switch ((enum xprt_bpf_site)seen->site) {
	case XPRT_BPF_AT_REQUEST:
		break;
	case XPRT_BPF_AT_CREATE:
		record(conn, XPRT_BPF_CREATE);
		break;
	case XPRT_BPF_AT_CONNECT:
		close_predecessor(conn);
		record(conn, XPRT_BPF_CONNECT)->generation = next_generation(seen);
		break;
	case XPRT_BPF_AT_AUTOCLOSE:
		settle(conn, idle ? XPRT_TRACE_CAUSE_IDLE : XPRT_TRACE_CAUSE_UNKNOWN, 0);
		break;
	case XPRT_BPF_AT_CLOSED:
		on_closed(conn);
		break;
	case XPRT_BPF_AT_DESTROY:
		settle(conn, XPRT_TRACE_CAUSE_UNMOUNT, 0);
		break;
	case XPRT_BPF_AT_FREE:
		record(conn, XPRT_BPF_DESTROY);
		break;
	case XPRT_BPF_AT_TCP_SETUP:
		if (!seen->connected)
			attempt(conn, next_generation(seen));
		break;
	case XPRT_BPF_AT_TCP_NO_SOCKET:
		if (conn->phase == CONN_CONNECTING)
			result(conn, conn->generation, seen->status);
		break;
	case XPRT_BPF_AT_SOCKET_CONNECT:
		on_socket_connect(conn, seen);
		break;
	case XPRT_BPF_AT_SOCKET_ERROR:
		if (seen->transport == XPRT_TRACE_TRANSPORT_TCP)
			tcp_failed(conn, seen->status);
		break;
	case XPRT_BPF_AT_SOCKET_STATE:
		on_socket_state(conn, seen);
		break;
	case XPRT_BPF_AT_RDMA_CONNECT:
		attempt(conn, next_generation(seen));
		break;
	case XPRT_BPF_AT_RDMA_RESULT:
		result(conn, next_generation(seen), seen->status);
		break;
	case XPRT_BPF_AT_RDMA_DISCONNECT:
		settle(conn, XPRT_TRACE_CAUSE_UNKNOWN, 0);
		break;
	case XPRT_BPF_AT_RDMA_TIMER:
		settle(conn, XPRT_TRACE_CAUSE_TIMEOUT, -ETIMEDOUT);
		break;
	case XPRT_BPF_AT_RDMA_REMOVAL:
		on_removal(conn);
		break;
	case XPRT_BPF_AT_CM_EVENT:
		on_cm_event(conn, seen->code);
		break;
	case XPRT_BPF_AT_COMPLETION:
		on_completion(conn, seen->code);
		break;
	}
}

/* Nothing is concluded from an earlier sighting if one may be missing since. */
static struct conn *conn_for(struct conns *conns, const struct xprt_bpf_sighting *seen)
{
	struct conn *conn = map_get(&conns->by_id, seen->xprt_id);
	bool is_new = seen->site == XPRT_BPF_AT_CREATE;

	if (!conn) {
		conn = xcalloc(1, sizeof(*conn));
		conn->table = conns;
		map_put(&conns->by_id, seen->xprt_id, conn);
	}
	conn->seen = seen;
	if (is_new || conn->sighted_at <= conns->blind_until)
		adopt(conn);
	else
		catch_up(conn);
	conn->sighted_at = seen->head.ts;
	if (!is_new && conn->announced_at <= conns->lost_until) {
		record(conn, XPRT_BPF_STATE);
		conn->announced_at = seen->head.ts;
	}
	return conn;
}

void conns_sight(struct conns *conns, const struct xprt_bpf_sighting *seen)
{
	bool is_free = seen->site == XPRT_BPF_AT_FREE;

	conns->nr_records = 0;
	if (is_free && seen->failed_setup) {
		struct conn stillborn = { .table = conns, .seen = seen };

		record(&stillborn, XPRT_BPF_DESTROY)->failed_setup = true;
		return;
	}
	apply(conn_for(conns, seen), seen);
	if (is_free)
		free(map_remove(&conns->by_id, seen->xprt_id));
}

void conns_clear(struct conns *conns)
{
	map_clear(&conns->by_id, free);
}
