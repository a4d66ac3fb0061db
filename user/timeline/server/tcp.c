// SPDX-License-Identifier: GPL-2.0
/*
 * A request over TCP, from its arrival until a thread has all of it.
 *
 * The kernel reports that a segment came, without its size. So only the first
 * message in a socket that was empty has a certain arrival. That message also
 * shows how much a segment holds, and the arrivals of the messages that wait
 * behind it are estimated from that.
 */
#include "timeline/server/state.h"
#include "util/alloc.h"

/* Every TCP peer accepts a segment of this size, so a smaller message is taken to be one. */
#define SMALL_MESSAGE 536
#define MAX_SEGMENTS (1U << 17)

/* A thread that has work waiting takes it sooner than this after its last reply. */
#define MIN_IDLE_TIME (100 * NS_PER_US)

/* An idle thread takes a new message sooner than this; a slow machine's, sooner than the second. */
#define WAKE_TIME NS_PER_MS
#define MAX_WAKE_TIME (50 * NS_PER_MS)

static s64 segment_at(const struct server_conn *conn, u32 i)
{
	return conn->segments[(conn->first + i) % conn->capacity];
}

static void pop_segments(struct server_conn *conn, u32 count)
{
	if (count)
		conn->first = (conn->first + count) % conn->capacity;
	conn->count -= count;
}

/* A full ring keeps the oldest, which say how long the wait has been, and the newest. */
static void push_segment(struct server_conn *conn, s64 ts)
{
	u32 old = conn->capacity;

	if (conn->count == MAX_SEGMENTS) {
		conn->count--;
	} else if (conn->count == old) {
		conn->capacity = old ? old * 2 : 4;
		conn->segments = xrealloc(conn->segments, conn->capacity, sizeof(s64));
		memcpy(conn->segments + old, conn->segments, conn->first * sizeof(s64));
	}
	conn->segments[(conn->first + conn->count++) % conn->capacity] = ts;
	conn->last_segment = ts;
}

/* All the data that came before @ts has been read. */
static void set_empty(struct server_conn *conn, s64 ts)
{
	while (conn->count && segment_at(conn, 0) < ts)
		pop_segments(conn, 1);
	conn->was_empty = true;
}

/* What happened in the socket before @ts is not known. */
static void forget_socket(struct server_conn *conn, s64 ts)
{
	conn->unseen_until = ts;
	conn->count = 0;
	conn->was_empty = false;
	conn->last_segment = NONE;
	conn->backlog_since = NONE;
	if (conn->partial)
		rqst_abandon(conn->partial);
}

/* Whether it was new data that woke @worker, so that no older data was waiting for a thread. */
static bool was_woken(const struct worker *worker, const struct server_conn *conn, s64 now)
{
	s64 since = worker->idle_since;

	if (!conn->count || conn->last_segment < conn->last_read)
		return false;
	if (since != NONE)
		return conn->last_segment > since && now - since > MIN_IDLE_TIME;
	for (u32 i = conn->count; i-- && segment_at(conn, i) >= conn->last_read;)
		if (now - segment_at(conn, i) > (conn->count == 1 ? MAX_WAKE_TIME : WAKE_TIME))
			return false;
	return true;
}

/* How many of the unread segments held the next @bytes. All, while their size is not known. */
static u32 segments_for(const struct server_conn *conn, s64 bytes)
{
	s64 size = conn->segment_size;

	if (bytes <= SMALL_MESSAGE)
		return MIN(conn->count, 1);
	return size ? MIN((bytes + size - 1) / size, conn->count) : conn->count;
}

/* Returns when the first of these bytes came, or NONE. Sets a time by which the last had come. */
static s64 consume(struct server_conn *conn, s64 bytes, s64 *whole_at)
{
	s64 first = conn->count ? segment_at(conn, 0) : conn->last_segment;

	if (conn->backlog_since == NONE)
		conn->backlog_since = first;
	if (conn->was_empty) {
		conn->backlog_since = first;
		conn->unseen_until = NONE;
		conn->was_empty = false;
		if (bytes > SMALL_MESSAGE && conn->count)
			conn->segment_size = (bytes + conn->count - 1) / conn->count;
	}
	*whole_at = bytes <= SMALL_MESSAGE ? first : conn->last_segment;
	pop_segments(conn, segments_for(conn, bytes));
	return first;
}

static struct server_request *continue_message(struct server_request *rqst, s64 came)
{
	if (came == NONE) {
		rqst_repaint(rqst, rqst->last_ts, PHASE_UNKNOWN);
	} else {
		rqst->last_ts = MAX(came, rqst->last_ts);
		rqst_enter(rqst, PHASE_SERVER_QUEUE, rqst->last_ts);
	}
	return rqst;
}

static void read_message(struct server *server, struct worker *worker, struct server_conn *conn,
			 const struct step *step)
{
	struct server_request *rqst = NULL;
	s64 whole_at, came;

	worker_drop_rqst(worker);
	worker->conn = conn;
	if ((!has_seen(server, STEP_SVC_READ_NOTHING) || conn->last_read == NONE) &&
	    was_woken(worker, conn, step->ts))
		set_empty(conn, conn->last_read);
	came = consume(conn, step->n.bytes_received, &whole_at);
	conn->last_read = step->ts;

	if (conn->partial) {
		rqst = continue_message(conn->partial, came);
	} else if (came != NONE) {
		rqst = rqst_arrive(server, XPRT_TRACE_TRANSPORT_TCP, came);
		rqst->backlog_since = conn->backlog_since;
		rqst->unseen_until = conn->unseen_until;
	}
	if (rqst) {
		worker_take_rqst(worker, rqst, step->ts);
	} else {
		rqst = worker_start_rqst(server, worker, step->ts);
		rqst->req.op.transport = XPRT_TRACE_TRANSPORT_TCP;
		rqst->req.op.missing |= MISSING_START;
	}
	rqst->whole_at = whole_at;
	rqst_log(rqst, step);
}

/* The rest of the message is still on its way. */
static void read_short(struct worker *worker, struct server_conn *conn, const struct step *step)
{
	struct server_request *rqst = worker->rqst;

	set_empty(conn, TIME_MAX);
	if (!rqst || rqst->req.xid != NONE || rqst->received || conn->partial)
		return;
	rqst_repaint(rqst, rqst->view.taken, PHASE_WIRE);
	rqst_log(rqst, step);
	rqst_detach(rqst);
	rqst->view.taken = NONE;
	rqst->reading = conn;
	conn->partial = rqst;
}

void server_tcp_step(struct server *server, const struct step *step)
{
	struct server_conn *conn = conn_of(server, step->peer);
	struct worker *worker;

	if (!conn)
		return;
	if (unlikely(conn->losses != server->losses)) {
		conn->losses = server->losses;
		forget_socket(conn, MAX(server->gap_until, server->config.source->info.base_ns));
	}
	if (step->kind == STEP_SVC_DATA) {
		push_segment(conn, step->ts);
		return;
	}
	worker = worker_of(server, step);
	if (!worker)
		return;
	if (step->kind == STEP_SVC_ACCEPT)
		forget_socket(conn, step->ts);
	else if (step->kind == STEP_SVC_READ)
		read_message(server, worker, conn, step);
	else if (step->kind == STEP_SVC_READ_SHORT)
		read_short(worker, conn, step);
	else
		set_empty(conn, worker->took_at == NONE ? step->ts : worker->took_at);
}
