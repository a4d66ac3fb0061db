// SPDX-License-Identifier: GPL-2.0
/* A server's threads and its clients' connections. */
#include "timeline/server_internal.h"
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

struct remote *remote_of(struct server *server, const char *peer)
{
	struct remote *remote = map_get(&server->remotes, (uintptr_t)peer);

	if (remote || !peer)
		return remote;
	remote = xcalloc(1, sizeof(*remote));
	remote->peer = peer;
	remote->host = host_of(peer);
	remote->last_segment = NONE;
	map_put(&server->remotes, (uintptr_t)peer, remote);
	return remote;
}

bool server_has_client(const struct server *server, const char *peer)
{
	return map_get(&server->remotes, (uintptr_t)peer);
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

/* NULL past the limit. */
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
		worker->remote = NULL;
	}
	return worker;
}

void server_inherit_threads(struct server *server, const struct server *earlier)
{
	const struct worker *worker;

	for (size_t pos = 0; (worker = map_next(&earlier->workers, &pos));)
		worker_create(server, worker->pid, worker->comm);
}

/* The thread has moved on, although no reply was seen to leave. */
void worker_let_go(struct server *server, struct worker *worker)
{
	struct call *call = worker->call;

	if (!call)
		return;
	if (call->maps[KEY_XID]) {
		call_detach(call);
	} else if (call->view.finished != NONE && !(call->req.op.missing & MISSING_EVENTS)) {
		/* The capture lacks the event for that. */
		call->req.op.missing &= ~MISSING_END;
		call_close(server, call, call->last_ts);
	} else {
		call_abandon(server, call);
	}
}

/* @ts stands in if the thread's turn to the connection was not seen. */
void worker_take_up(struct server *server, struct worker *worker, struct call *call, s64 ts)
{
	call_detach(call);
	call_unfile(call, KEY_WORK);
	call_unfile(call, KEY_XID);
	call_set_remote(call, worker->remote);
	call->worker = worker;
	call->req.pid = worker->pid;
	memcpy(call->req.comm, worker->comm, COMM_SIZE);

	/* One can arrive between the thread's turn and its look at the queue. */
	ts = MAX(worker->took_at == NONE ? ts : worker->took_at, call->last_ts);
	call->view.taken = worker->took_at == NONE && call->view.arrived == NONE ? NONE : ts;
	call_enter(server, call, PHASE_SERVER, ts);
	worker->call = call;
	worker->took_at = NONE;
}

/* A call whose arrival was not seen. */
struct call *worker_start_call(struct server *server, struct worker *worker, s64 ts)
{
	bool seen_taken = worker->took_at != NONE;
	struct call *call = call_open(server, PHASE_SERVER, seen_taken ? worker->took_at : ts);

	if (!seen_taken)
		call->req.op.missing |= MISSING_START;
	worker_take_up(server, worker, call, ts);
	return call;
}

void server_describe(const struct server *server, struct call *call)
{
	struct operation *op = &call->req.op;
	struct server_view *view = &call->view;
	int pool = call->req.pid == NONE ? -1 : find_pool(server, call->req.comm);

	if (!call->closed)
		op->path.end = op->missing & MISSING_EVENTS ? call->last_ts : server->now;
	view->client = op->peer;
	view->pid = call->req.pid;
	memcpy(view->comm, call->req.comm, COMM_SIZE);
	view->seen_until = view->finished == NONE ? op->path.end : view->finished;
	view->threads = pool < 0 ? NONE : server->pools[pool].threads;
}
