// SPDX-License-Identifier: GPL-2.0
/* A server's threads and its clients' connections. */
#include "model/attribute.h"
#include "timeline/server/state.h"
#include "util/alloc.h"
#include "util/span.h"

#define SERVER_MAX_WORKERS (1U << 16)

struct server_conn *conn_of(struct server *server, const char *peer)
{
	struct server_conn *conn = map_get(&server->conns, (uintptr_t)peer);

	if (conn || !peer)
		return conn;
	conn = xcalloc(1, sizeof(*conn));
	conn->peer = peer;
	conn->host = peer_host(peer);
	conn->has_port = conn->host != peer && strcmp(strrchr(peer, ':'), ":0") != 0;
	conn->last_segment = NONE;
	conn->last_read = NONE;
	conn->backlog_since = NONE;
	conn->unseen_until = server->config.source->info.base_ns;
	map_put(&server->conns, (uintptr_t)peer, conn);
	return conn;
}

bool server_has_client(const struct server *server, const char *peer)
{
	return map_get(&server->conns, (uintptr_t)peer);
}

bool server_overflowed(const struct server *server)
{
	return server->overflowed;
}

static int find_pool(const struct server *server, const char *comm)
{
	for (u32 i = 0; i < server->nr_pools; i++)
		if (!strcmp(server->pools[i].comm, comm))
			return (int)i;
	return -1;
}

static struct worker *worker_create(struct server *server, s32 pid, const char *comm)
{
	struct worker *worker = xcalloc(1, sizeof(*worker));
	int pool;

	worker->pid = pid;
	worker->took_at = NONE;
	worker->idle_since = NONE;
	worker->last_xid = NONE;
	worker->wait_since = NONE;
	worker->cause_since = NONE;
	worker->cpu_holder = NONE;
	span_copy(worker->comm, sizeof(worker->comm), span_of(comm));
	map_put(&server->workers, (u32)pid, worker);

	pool = find_pool(server, worker->comm);
	if (pool < 0 && server->nr_pools < SERVER_MAX_POOLS) {
		pool = (int)server->nr_pools++;
		memcpy(server->pools[pool].comm, worker->comm, COMM_SIZE);
	}
	if (pool >= 0)
		server->pools[pool].threads++;
	return worker;
}

/* What was known of a thread before a loss may have changed since. */
static struct worker *refresh(struct server *server, struct worker *worker, s64 ts)
{
	if (unlikely(worker->losses != server->losses || ts < server->gap_until)) {
		worker->losses = server->losses;
		worker->took_at = NONE;
		worker->idle_since = NONE;
		worker->last_xid = NONE;
		worker->wait_since = NONE;
		worker->cause_since = NONE;
		worker->conn = NULL;
	}
	return worker;
}

/* A thread that is not known yet is added only if it has a @comm, and there is room. */
struct worker *worker_by_pid(struct server *server, const struct step *step, s64 pid,
			     const char *comm)
{
	struct worker *worker = map_get(&server->workers, (u32)pid);

	if (!worker && comm && pid >= 0 && server->workers.count < SERVER_MAX_WORKERS)
		worker = worker_create(server, (s32)pid, comm);
	return worker ? refresh(server, worker, step->ts) : NULL;
}

/* The thread that takes @step. NULL if the event names none, or there are too many. */
struct worker *worker_of(struct server *server, const struct step *step)
{
	const struct event *ev = step->event;
	struct worker *worker = worker_by_pid(server, step, ev->pid, NULL);

	if (unlikely(!worker)) {
		const char *comm = source_comm(server->config.source, ev);

		return worker_by_pid(server, step, ev->pid, comm ? comm : "");
	}
	if (unlikely(worker->wait_since != NONE || worker->cause_since != NONE))
		worker_is_running(worker, step->ts);
	return worker;
}

void server_inherit(struct server *server, const struct server *earlier)
{
	const struct worker *worker;

	server->seen = earlier->seen;
	server->sees_scheduler = earlier->sees_scheduler;
	server->io_ends_seen = earlier->io_ends_seen;
	server->ends_are_missing = earlier->ends_are_missing;
	server->has_fresh_xids = earlier->has_fresh_xids;
	for (size_t pos = 0; (worker = map_next(&earlier->workers, &pos));)
		worker_create(server, worker->pid, worker->comm);
}

/* The thread has moved on, although no reply to its last request was seen to leave. */
void worker_drop_rqst(struct worker *worker)
{
	struct server_request *rqst = worker->rqst;

	if (!rqst)
		return;
	if (rqst->maps[KEY_XID])
		rqst_detach(rqst);
	else
		rqst_leave(rqst);
}

/* @ts is used only if the thread was not seen to take the connection. */
void worker_take_rqst(struct worker *worker, struct server_request *rqst, s64 ts)
{
	/* Without the Read's completion, its time cannot be told from the wait for a thread. */
	if (rqst->pull_at != NONE)
		rqst_repaint(rqst, rqst->pull_at, PHASE_UNKNOWN);
	rqst->pull_at = NONE;
	rqst->pulled_at = NONE;
	rqst_detach(rqst);
	rqst_clear_key(rqst, KEY_WORK);
	rqst_clear_key(rqst, KEY_XID);
	rqst_set_conn(rqst, worker->conn);
	rqst->worker = worker;
	rqst->req.pid = worker->pid;
	memcpy(rqst->req.comm, worker->comm, COMM_SIZE);

	/* A request can arrive after the thread took the connection, and before it reads. */
	ts = MAX(worker->took_at == NONE ? ts : worker->took_at, rqst->last_ts);
	rqst->view.taken = worker->took_at == NONE && rqst->view.arrived == NONE ? NONE : ts;
	waits_take(worker, rqst,
		   path_phase(&rqst->req.op.path) == PHASE_SERVER_QUEUE ? ts - rqst->last_ts : 0,
		   ts);
	rqst_enter(rqst, PHASE_SERVER, ts);
	worker->rqst = rqst;
	worker->idle_since = NONE;
	worker->took_at = NONE;
}

/* A request whose arrival was not seen. */
struct server_request *worker_start_rqst(struct server *server, struct worker *worker, s64 ts)
{
	bool seen_taken = worker->took_at != NONE;
	struct server_request *rqst = rqst_open(server, PHASE_SERVER,
						seen_taken ? worker->took_at : ts);

	if (!seen_taken)
		rqst->req.op.missing |= MISSING_START;
	worker_take_rqst(worker, rqst, ts);
	return rqst;
}

void server_describe(struct server_request *rqst)
{
	const struct server *server = rqst->server;
	struct operation *op = &rqst->req.op;
	struct server_view *view = &rqst->view;
	int pool = rqst->req.pid == NONE ? -1 : find_pool(server, rqst->req.comm);

	if (!rqst->closed) {
		op->path.end = rqst_is_surely_open(rqst) ? server->now : rqst->last_ts;
		waits_add_pending(rqst, op->path.end);
	}
	waits_describe(rqst);
	view->client = op->peer;
	view->pid = rqst->req.pid;
	memcpy(view->comm, rqst->req.comm, COMM_SIZE);
	view->seen_until = view->finished == NONE ? op->path.end : view->finished;
	view->threads = pool < 0 ? NONE : server->pools[pool].threads;
}
