// SPDX-License-Identifier: GPL-2.0
/*
 * A call from its arrival until a thread has all of it.
 *
 * RDMA reports each message's arrival under a key that its header repeats. A
 * large payload is then fetched with RDMA Read: some kernels wait for that in
 * the thread, and others queue the call again.
 *
 * TCP reports only that a segment came, without its size. Each read is charged
 * with as many segments as it can have taken, so the next message is never
 * dated too early, and exactly when each message came as one segment.
 */
#include "timeline/server_internal.h"
#include "util/alloc.h"

/* What a full segment carries at least, with IPv6's smallest MTU and TCP's options. */
#define MIN_SEGMENT_SIZE 1200
#define MAX_SEGMENTS 1024

static u64 work_key(const struct step *step)
{
	return (u64)step->n.cq << 32 | (u32)step->n.work_id;
}

static struct call *arrive(struct server *server, enum xprt_trace_transport transport, s64 ts)
{
	struct call *call = call_open(server, PHASE_SERVER_QUEUE, ts);

	call->req.op.transport = transport;
	call->view.arrived = ts;
	call->whole_at = ts;
	return call;
}

/* The transport reports arrivals, but not this one. */
static struct call *start_late(struct server *server, struct worker *worker,
			       enum xprt_trace_transport transport, s64 ts)
{
	struct call *call = worker_start_call(server, worker, ts);

	call->req.op.transport = transport;
	call->req.op.missing |= MISSING_START;
	return call;
}

static void rdma_arrive(struct server *server, const struct step *step)
{
	struct call *call = map_get(&server->receives, work_key(step));

	if (call)
		call_abandon(server, call);
	call = arrive(server, XPRT_TRACE_TRANSPORT_RDMA, step->ts);
	call->cq = step->n.cq;
	call_file(call, KEY_WORK, &server->receives, work_key(step));
	call_touch(server, call, step);
	server->flushed_cq = NONE;
}

/* The connection's calls that wait for a thread or for a Read will never run. */
static void rdma_flush(struct server *server, const struct step *step)
{
	if (server->flushed_cq == step->n.cq)
		return;
	server->flushed_cq = step->n.cq;
	for (struct call *call, *next = TAILQ_FIRST(&server->open); (call = next);) {
		next = TAILQ_NEXT(call, link);
		if (call->cq != step->n.cq || call->received ||
		    (call->worker && !call->maps[KEY_XID]))
			continue;
		call->view.dropped = true;
		call->req.op.missing &= ~MISSING_END;
		call_close(server, call, step->ts);
	}
}

static void rdma_header(struct server *server, struct worker *worker, const struct step *step)
{
	struct call *call;

	worker_let_go(server, worker);
	call = map_get(&server->receives, work_key(step));

	/* After a loss, the key may have been used again unseen. */
	if (call && call->req.op.missing & MISSING_EVENTS) {
		call_abandon(server, call);
		call = start_late(server, worker, XPRT_TRACE_TRANSPORT_RDMA, step->ts);
		call->req.op.missing |= MISSING_EVENTS;
	} else if (call) {
		worker_take_up(server, worker, call, step->ts);
	} else {
		call = start_late(server, worker, XPRT_TRACE_TRANSPORT_RDMA, step->ts);
	}
	call->cq = step->n.cq;
	call_identify(server, call, step->n.xid);
	call_touch(server, call, step);
}

static void rdma_pull(struct server *server, struct worker *worker, const struct step *step)
{
	struct call *call = worker->call;

	if (!call || call->received || call->req.xid == NONE)
		return;
	call->is_request = true;
	call_park(server, call);
	call_file(call, KEY_WORK, &server->reads, work_key(step));
	call_enter(server, call, PHASE_WIRE, step->ts);
	call_touch(server, call, step);
}

static void rdma_pulled(struct server *server, const struct step *step)
{
	struct call *call = map_get(&server->reads, work_key(step));

	if (!call)
		return;
	call_unfile(call, KEY_WORK);
	call->pulled_at = step->ts;
	call_enter(server, call, PHASE_SERVER_QUEUE, step->ts);
	call_touch(server, call, step);
}

static void forget_segments(struct remote *remote)
{
	remote->count = 0;
	remote->last_segment = NONE;
}

static struct remote *socket_of(struct server *server, const struct step *step)
{
	struct remote *remote = remote_of(server, step->peer);

	if (remote && unlikely(remote->losses != server->losses)) {
		remote->losses = server->losses;
		forget_segments(remote);
		if (remote->partial)
			call_abandon(server, remote->partial);
	}
	return remote;
}

static s64 pop_segment(struct remote *remote)
{
	s64 ts = remote->segments[remote->first];

	remote->first = (remote->first + 1) % remote->capacity;
	remote->count--;
	return ts;
}

static void grow_segments(struct remote *remote)
{
	u32 old = remote->capacity;

	remote->capacity = old ? old * 2 : 4;
	remote->segments = xrealloc(remote->segments, remote->capacity, sizeof(s64));
	memcpy(remote->segments + old, remote->segments, remote->first * sizeof(s64));
}

/* A full ring keeps the oldest, which say how long the wait has been, and the newest. */
static void tcp_data(struct remote *remote, s64 ts)
{
	if (remote->count == MAX_SEGMENTS)
		remote->count--;
	else if (remote->count == remote->capacity)
		grow_segments(remote);
	remote->segments[(remote->first + remote->count++) % remote->capacity] = ts;
	remote->last_segment = ts;
}

/* Returns when the first of these bytes had come, and sets when the last had. */
static s64 consume(struct remote *remote, s64 bytes, s64 *whole_at)
{
	s64 first = remote->count ? remote->segments[remote->first] : remote->last_segment;

	*whole_at = first;
	for (s64 left = MAX(bytes, 1); left > 0 && remote->count; left -= MIN_SEGMENT_SIZE)
		*whole_at = pop_segment(remote);
	return first;
}

static void tcp_read(struct server *server, struct worker *worker, struct remote *remote,
		     const struct step *step)
{
	s64 whole_at;
	s64 came = consume(remote, step->n.bytes_received, &whole_at);
	struct call *call;

	worker_let_go(server, worker);
	worker->remote = remote;
	call = remote->partial;
	if (call && came != NONE) {
		call->last_ts = MAX(came, call->last_ts);
		call_enter(server, call, PHASE_SERVER_QUEUE, call->last_ts);
	} else if (came != NONE) {
		call = arrive(server, XPRT_TRACE_TRANSPORT_TCP, came);
	}
	if (call)
		worker_take_up(server, worker, call, step->ts);
	else
		call = start_late(server, worker, XPRT_TRACE_TRANSPORT_TCP, step->ts);
	call->whole_at = whole_at;
	call_touch(server, call, step);
}

static void tcp_read_short(struct server *server, struct worker *worker, struct remote *remote,
			   const struct step *step)
{
	struct call *call = worker->call;

	remote->count = 0;
	if (!call || call->req.xid != NONE || remote->partial)
		return;
	call_repaint(call, call->view.taken, PHASE_WIRE);
	call_touch(server, call, step);
	call_detach(call);
	call->view.taken = NONE;
	call->reading = remote;
	remote->partial = call;
}

/* What came before the thread looked has all been read. */
static void tcp_read_nothing(const struct worker *worker, struct remote *remote, s64 ts)
{
	s64 looked_at = worker->took_at == NONE ? ts : worker->took_at;

	while (remote->count && remote->segments[remote->first] < looked_at)
		pop_segment(remote);
}

static void tcp_accept(struct server *server, struct remote *remote)
{
	forget_segments(remote);
	if (remote->partial)
		call_abandon(server, remote->partial);
}

static void tcp_step(struct server *server, const struct step *step)
{
	struct remote *remote = socket_of(server, step);
	struct worker *worker;

	if (!remote)
		return;
	if (step->kind == STEP_SVC_DATA) {
		tcp_data(remote, step->ts);
		return;
	}
	worker = worker_of(server, step);
	if (!worker)
		return;
	if (step->kind == STEP_SVC_ACCEPT)
		tcp_accept(server, remote);
	else if (step->kind == STEP_SVC_READ)
		tcp_read(server, worker, remote, step);
	else if (step->kind == STEP_SVC_READ_SHORT)
		tcp_read_short(server, worker, remote, step);
	else
		tcp_read_nothing(worker, remote, step->ts);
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
