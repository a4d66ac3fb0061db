// SPDX-License-Identifier: GPL-2.0
/* A request's life on the server, and the keys that find it while no thread has it. */
#include "timeline/server/state.h"
#include "util/alloc.h"

static void rqst_init(struct server_request *rqst, u32 input)
{
	static const struct request blank = {
		.op = { .missing = MISSING_END, .xprt = NONE, .generation = NONE },
		.side = SIDE_SERVER,
		.client = NONE,
		.task = NONE,
		.xid = NONE,
		.version = NONE,
		.pid = NONE,
		.fileid = NONE,
		.offset = NONE,
		.count = NONE,
		.bytes_sent = NONE,
		.bytes_received = NONE,
		.status = NONE,
		.restart_status = NONE,
		.attempts = NONE,
		.restarts = NONE,
		.credits = NONE,
		.send_ack_ns = NONE,
		.connection = NONE,
	};
	struct path path = rqst->req.op.path;

	*rqst = (struct server_request){
		.req = blank,
		.view = { .input = input, .arrived = NONE, .taken = NONE, .finished = NONE },
		.whole_at = NONE,
		.cq = NONE,
		.pulled_at = NONE,
	};
	rqst->req.op.path = path;
	rqst->req.op.input = input;
	rqst->req.server = &rqst->view;
}

struct server_request *rqst_open(struct server *server, enum phase phase, s64 ts)
{
	struct server_request *rqst;

	if (server->nr_open == SERVER_MAX_REQUESTS)
		rqst_abandon(server, TAILQ_FIRST(&server->open));
	rqst = TAILQ_FIRST(&server->spare);
	if (rqst)
		TAILQ_REMOVE(&server->spare, rqst, link);
	else
		rqst = xcalloc(1, sizeof(*rqst));
	rqst_init(rqst, server->config.input);
	rqst->server = server;
	rqst->last_ts = ts;
	path_start(&rqst->req.op.path, phase, ts);
	rqst_enter(server, rqst, phase, ts);
	TAILQ_INSERT_TAIL(&server->open, rqst, link);
	server->nr_open++;
	return rqst;
}

void server_release(struct server_request *rqst)
{
	operation_drop_log(&rqst->req.op);
	TAILQ_INSERT_HEAD(&rqst->server->spare, rqst, link);
}

/* Note that @step belongs to @rqst. */
void rqst_log(struct server *server, struct server_request *rqst, const struct step *step)
{
	rqst->last_ts = MAX(rqst->last_ts, step->ts);
	if (server->config.keep_events)
		operation_keep(&rqst->req.op, server->config.source, step->event);
}

void rqst_enter(struct server *server, struct server_request *rqst, enum phase phase, s64 ts)
{
	if (unlikely(ts < server->gap_until)) {
		rqst->req.op.missing |= MISSING_EVENTS;
		phase = PHASE_UNKNOWN;
	}
	path_enter(&rqst->req.op.path, phase, ts);
}

/* Correct the path: the request has been in @phase since @from. A gap stays unknown. */
void rqst_repaint(struct server_request *rqst, s64 from, enum phase phase)
{
	if (!(rqst->req.op.missing & MISSING_EVENTS))
		path_paint(&rqst->req.op.path, from, TIME_MAX, phase);
}

void rqst_identify(struct server *server, struct server_request *rqst, s64 xid)
{
	if (rqst->req.xid != NONE)
		return;
	rqst->req.xid = xid;
	if (server->config.sink->identified)
		server->config.sink->identified(server->config.sink, rqst);
}

void rqst_set_conn(struct server_request *rqst, const struct server_conn *conn)
{
	if (!conn)
		return;
	rqst->req.op.peer = conn->peer;
	rqst->host = conn->host;
}

void rqst_clear_key(struct server_request *rqst, enum key_kind kind)
{
	if (rqst->maps[kind])
		map_remove(rqst->maps[kind], rqst->keys[kind]);
	rqst->maps[kind] = NULL;
}

/* If another request has this key, the key is taken from it. */
void rqst_set_key(struct server_request *rqst, enum key_kind kind, struct map *map, u64 key)
{
	struct server_request *former;

	rqst_clear_key(rqst, kind);
	former = map_put(map, key, rqst);
	if (former)
		former->maps[kind] = NULL;
	rqst->maps[kind] = map;
	rqst->keys[kind] = key;
}

static u64 parking_key(s64 xid, const char *peer)
{
	return (u64)xid << 32 ^ (uintptr_t)peer;
}

/* Whichever thread next receives this XID from this client carries on with it. */
void rqst_park(struct server *server, struct server_request *rqst)
{
	rqst_set_key(rqst, KEY_XID, &server->parked, parking_key(rqst->req.xid, rqst->req.op.peer));
}

struct server_request *rqst_find_parked(struct server *server, s64 xid,
					const struct server_conn *conn)
{
	struct server_request *rqst = map_get(&server->parked,
					      parking_key(xid, conn ? conn->peer : NULL));

	return rqst && rqst->req.xid == xid ? rqst : NULL;
}

void rqst_detach(struct server_request *rqst)
{
	if (rqst->worker)
		rqst->worker->rqst = NULL;
	if (rqst->reading)
		rqst->reading->partial = NULL;
	rqst->worker = NULL;
	rqst->reading = NULL;
}

void rqst_close(struct server *server, struct server_request *rqst, s64 ts)
{
	rqst_detach(rqst);
	rqst_clear_key(rqst, KEY_WORK);
	rqst_clear_key(rqst, KEY_XID);
	TAILQ_REMOVE(&server->open, rqst, link);
	server->nr_open--;
	path_finish(&rqst->req.op.path, ts);
	rqst->closed = true;
	server->config.sink->closed(server->config.sink, rqst);
}

/* Close a request whose remaining events will not come. It is partial. */
void rqst_abandon(struct server *server, struct server_request *rqst)
{
	rqst->req.op.missing |= MISSING_EVENTS;
	rqst_close(server, rqst, rqst->last_ts);
}
