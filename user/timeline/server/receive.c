// SPDX-License-Identifier: GPL-2.0
/*
 * A request from its arrival until a thread has all of it.
 *
 * RDMA reports each message's arrival under a key that its header repeats. A
 * large payload is then fetched with RDMA Read: some kernels wait for that in
 * the thread, and others queue the request again.
 *
 * TCP reports only that a segment came, without its size. Each read is charged
 * with as many segments as it can have taken, so the next message is never
 * dated too early, and exactly when each message came as one segment.
 */
#include "timeline/server/state.h"
#include "util/alloc.h"

/* What a full segment carries at least, with IPv6's smallest MTU and TCP's options. */
#define MIN_SEGMENT_SIZE 1200
#define MAX_SEGMENTS 1024

static u64 work_key(const struct step *step)
{
	return (u64)step->n.cq << 32 | (u32)step->n.work_id;
}

static struct server_request *arrive(struct server *server, enum xprt_trace_transport transport,
				     s64 ts)
{
	struct server_request *rqst = rqst_open(server, PHASE_SERVER_QUEUE, ts);

	rqst->req.op.transport = transport;
	rqst->view.arrived = ts;
	rqst->whole_at = ts;
	return rqst;
}

/* The transport reports arrivals, but not this one. */
static struct server_request *start_late(struct server *server, struct worker *worker,
					 enum xprt_trace_transport transport, s64 ts)
{
	struct server_request *rqst = worker_start_rqst(server, worker, ts);

	rqst->req.op.transport = transport;
	rqst->req.op.missing |= MISSING_START;
	return rqst;
}

static void rdma_arrive(struct server *server, const struct step *step)
{
	struct server_request *rqst = map_get(&server->receives, work_key(step));

	if (rqst)
		rqst_abandon(server, rqst);
	rqst = arrive(server, XPRT_TRACE_TRANSPORT_RDMA, step->ts);
	rqst->cq = step->n.cq;
	rqst_set_key(rqst, KEY_WORK, &server->receives, work_key(step));
	rqst_log(server, rqst, step);
	server->flushed_cq = NONE;
}

/* The connection's requests that wait for a thread or for a Read will never run. */
static void rdma_flush(struct server *server, const struct step *step)
{
	if (server->flushed_cq == step->n.cq)
		return;
	server->flushed_cq = step->n.cq;
	for (struct server_request *rqst, *next = TAILQ_FIRST(&server->open); (rqst = next);) {
		next = TAILQ_NEXT(rqst, link);
		if (rqst->cq != step->n.cq || rqst->received ||
		    (rqst->worker && !rqst->maps[KEY_XID]))
			continue;
		rqst->view.dropped = true;
		rqst->req.op.missing &= ~MISSING_END;
		rqst_close(server, rqst, step->ts);
	}
}

static void rdma_header(struct server *server, struct worker *worker, const struct step *step)
{
	struct server_request *rqst;

	worker_drop_rqst(server, worker);
	rqst = map_get(&server->receives, work_key(step));

	/* After a loss, the key may have been used again unseen. */
	if (rqst && rqst->req.op.missing & MISSING_EVENTS) {
		rqst_abandon(server, rqst);
		rqst = start_late(server, worker, XPRT_TRACE_TRANSPORT_RDMA, step->ts);
		rqst->req.op.missing |= MISSING_EVENTS;
	} else if (rqst) {
		worker_take_rqst(server, worker, rqst, step->ts);
	} else {
		rqst = start_late(server, worker, XPRT_TRACE_TRANSPORT_RDMA, step->ts);
	}
	rqst->cq = step->n.cq;
	rqst_identify(server, rqst, step->n.xid);
	rqst_log(server, rqst, step);
}

static void rdma_pull(struct server *server, struct worker *worker, const struct step *step)
{
	struct server_request *rqst = worker->rqst;

	if (!rqst || rqst->received || rqst->req.xid == NONE)
		return;
	rqst->is_request = true;
	rqst_park(server, rqst);
	rqst_set_key(rqst, KEY_WORK, &server->reads, work_key(step));
	rqst_enter(server, rqst, PHASE_WIRE, step->ts);
	rqst_log(server, rqst, step);
}

static void rdma_pulled(struct server *server, const struct step *step)
{
	struct server_request *rqst = map_get(&server->reads, work_key(step));

	if (!rqst)
		return;
	rqst_clear_key(rqst, KEY_WORK);
	rqst->pulled_at = step->ts;
	rqst_enter(server, rqst, PHASE_SERVER_QUEUE, step->ts);
	rqst_log(server, rqst, step);
}

static void forget_segments(struct server_conn *conn)
{
	conn->count = 0;
	conn->last_segment = NONE;
}

static struct server_conn *socket_of(struct server *server, const struct step *step)
{
	struct server_conn *conn = conn_of(server, step->peer);

	if (conn && unlikely(conn->losses != server->losses)) {
		conn->losses = server->losses;
		forget_segments(conn);
		if (conn->partial)
			rqst_abandon(server, conn->partial);
	}
	return conn;
}

static s64 pop_segment(struct server_conn *conn)
{
	s64 ts = conn->segments[conn->first];

	conn->first = (conn->first + 1) % conn->capacity;
	conn->count--;
	return ts;
}

static void grow_segments(struct server_conn *conn)
{
	u32 old = conn->capacity;

	conn->capacity = old ? old * 2 : 4;
	conn->segments = xrealloc(conn->segments, conn->capacity, sizeof(s64));
	memcpy(conn->segments + old, conn->segments, conn->first * sizeof(s64));
}

/* A full ring keeps the oldest, which say how long the wait has been, and the newest. */
static void tcp_data(struct server_conn *conn, s64 ts)
{
	if (conn->count == MAX_SEGMENTS)
		conn->count--;
	else if (conn->count == conn->capacity)
		grow_segments(conn);
	conn->segments[(conn->first + conn->count++) % conn->capacity] = ts;
	conn->last_segment = ts;
}

/* Returns when the first of these bytes had come, and sets when the last had. */
static s64 consume(struct server_conn *conn, s64 bytes, s64 *whole_at)
{
	s64 first = conn->count ? conn->segments[conn->first] : conn->last_segment;

	*whole_at = first;
	for (s64 left = MAX(bytes, 1); left > 0 && conn->count; left -= MIN_SEGMENT_SIZE)
		*whole_at = pop_segment(conn);
	return first;
}

static void tcp_read(struct server *server, struct worker *worker, struct server_conn *conn,
		     const struct step *step)
{
	s64 whole_at;
	s64 came = consume(conn, step->n.bytes_received, &whole_at);
	struct server_request *rqst;

	worker_drop_rqst(server, worker);
	worker->conn = conn;
	rqst = conn->partial;
	if (rqst && came != NONE) {
		rqst->last_ts = MAX(came, rqst->last_ts);
		rqst_enter(server, rqst, PHASE_SERVER_QUEUE, rqst->last_ts);
	} else if (came != NONE) {
		rqst = arrive(server, XPRT_TRACE_TRANSPORT_TCP, came);
	}
	if (rqst)
		worker_take_rqst(server, worker, rqst, step->ts);
	else
		rqst = start_late(server, worker, XPRT_TRACE_TRANSPORT_TCP, step->ts);
	rqst->whole_at = whole_at;
	rqst_log(server, rqst, step);
}

static void tcp_read_short(struct server *server, struct worker *worker, struct server_conn *conn,
			   const struct step *step)
{
	struct server_request *rqst = worker->rqst;

	conn->count = 0;
	if (!rqst || rqst->req.xid != NONE || conn->partial)
		return;
	rqst_repaint(rqst, rqst->view.taken, PHASE_WIRE);
	rqst_log(server, rqst, step);
	rqst_detach(rqst);
	rqst->view.taken = NONE;
	rqst->reading = conn;
	conn->partial = rqst;
}

/* What came before the thread looked has all been read. */
static void tcp_read_nothing(const struct worker *worker, struct server_conn *conn, s64 ts)
{
	s64 looked_at = worker->took_at == NONE ? ts : worker->took_at;

	while (conn->count && conn->segments[conn->first] < looked_at)
		pop_segment(conn);
}

static void tcp_accept(struct server *server, struct server_conn *conn)
{
	forget_segments(conn);
	if (conn->partial)
		rqst_abandon(server, conn->partial);
}

static void tcp_step(struct server *server, const struct step *step)
{
	struct server_conn *conn = socket_of(server, step);
	struct worker *worker;

	if (!conn)
		return;
	if (step->kind == STEP_SVC_DATA) {
		tcp_data(conn, step->ts);
		return;
	}
	worker = worker_of(server, step);
	if (!worker)
		return;
	if (step->kind == STEP_SVC_ACCEPT)
		tcp_accept(server, conn);
	else if (step->kind == STEP_SVC_READ)
		tcp_read(server, worker, conn, step);
	else if (step->kind == STEP_SVC_READ_SHORT)
		tcp_read_short(server, worker, conn, step);
	else
		tcp_read_nothing(worker, conn, step->ts);
}

void server_receive_step(struct server *server, const struct step *step)
{
	struct worker *worker;

	switch (step->kind) {
	case STEP_SVC_ARRIVE:
		rdma_arrive(server, step);
		break;
	case STEP_SVC_FLUSH:
		rdma_flush(server, step);
		break;
	case STEP_SVC_PULLED:
		rdma_pulled(server, step);
		break;
	case STEP_SVC_HEADER:
	case STEP_SVC_PULL:
		worker = worker_of(server, step);
		if (worker && step->kind == STEP_SVC_HEADER)
			rdma_header(server, worker, step);
		else if (worker)
			rdma_pull(server, worker, step);
		break;
	default:
		tcp_step(server, step);
	}
}
