// SPDX-License-Identifier: GPL-2.0
/* A server's threads and its clients' connections. */
#include "timeline/server/state.h"
#include "util/alloc.h"
#include "util/intern.h"
#include "util/span.h"

#define SERVER_MAX_WORKERS (1U << 16)

static const char *host_of(const char *peer)
{
	const char *colon = strrchr(peer, ':');

	if (*peer == '[')
		return intern((struct span){ peer + 1, strcspn(peer + 1, "]") });
	if (colon && colon == strchr(peer, ':'))
		return intern((struct span){ peer, colon - peer });
	return peer;
}

struct server_conn *conn_of(struct server *server, const char *peer)
{
	struct server_conn *conn = map_get(&server->conns, (uintptr_t)peer);

	if (conn || !peer)
		return conn;
	conn = xcalloc(1, sizeof(*conn));
	conn->peer = peer;
	conn->host = host_of(peer);
	conn->last_segment = NONE;
	map_put(&server->conns, (uintptr_t)peer, conn);
	return conn;
}

bool server_has_client(const struct server *server, const char *peer)
{
	return map_get(&server->conns, (uintptr_t)peer);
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
	span_copy(worker->comm, sizeof(worker->comm), span_of(comm ? comm : ""));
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

/* NULL if there are more than SERVER_MAX_WORKERS threads. */
struct worker *worker_of(struct server *server, const struct step *step)
{
	const struct event *ev = step->event;
	struct worker *worker = map_get(&server->workers, (u32)ev->pid);

	if (unlikely(!worker)) {
		if (server->workers.count >= SERVER_MAX_WORKERS)
			return NULL;
		worker = worker_create(server, ev->pid, source_comm(server->config.source, ev));
	}
	if (unlikely(worker->losses != server->losses || step->ts < server->gap_until)) {
		worker->losses = server->losses;
		worker->took_at = NONE;
		worker->conn = NULL;
	}
	return worker;
}

void server_inherit_threads(struct server *server, const struct server *earlier)
{
	const struct worker *worker;

	for (size_t pos = 0; (worker = map_next(&earlier->workers, &pos));)
		worker_create(server, worker->pid, worker->comm);
}

/* The thread has moved on, although no reply to its last request was seen to leave. */
void worker_drop_rqst(struct server *server, struct worker *worker)
{
	struct server_request *rqst = worker->rqst;

	if (!rqst)
		return;
	if (rqst->maps[KEY_XID]) {
		rqst_detach(rqst);
	} else if (rqst->view.finished != NONE && !(rqst->req.op.missing & MISSING_EVENTS)) {
		/* The reply was ready, so the capture only lacks svc_send. */
		rqst->req.op.missing &= ~MISSING_END;
		rqst_close(server, rqst, rqst->last_ts);
	} else {
		rqst_abandon(server, rqst);
	}
}

/* @ts is used only if the thread was not seen to take the connection. */
void worker_take_rqst(struct server *server, struct worker *worker, struct server_request *rqst,
		      s64 ts)
{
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
	rqst_enter(server, rqst, PHASE_SERVER, ts);
	worker->rqst = rqst;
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
	worker_take_rqst(server, worker, rqst, ts);
	return rqst;
}

void server_describe(struct server_request *rqst)
{
	const struct server *server = rqst->server;
	struct operation *op = &rqst->req.op;
	struct server_view *view = &rqst->view;
	int pool = rqst->req.pid == NONE ? -1 : find_pool(server, rqst->req.comm);

	if (!rqst->closed)
		op->path.end = op->missing & MISSING_EVENTS ? rqst->last_ts : server->now;
	view->client = op->peer;
	view->pid = rqst->req.pid;
	memcpy(view->comm, rqst->req.comm, COMM_SIZE);
	view->seen_until = view->finished == NONE ? op->path.end : view->finished;
	view->threads = pool < 0 ? NONE : server->pools[pool].threads;
}
