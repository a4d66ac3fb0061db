// SPDX-License-Identifier: GPL-2.0
/* A request's life on the server, and the keys that find it while no thread has it. */
#include "model/attribute.h"
#include "timeline/server/state.h"
#include "util/alloc.h"

static void rqst_init(struct server_request *rqst, u32 input)
{
	struct path path = rqst->req.op.path;

	*rqst = (struct server_request){
		.req.op = { .missing = MISSING_END, .xprt = NONE, .generation = NONE },
		.req.side = SIDE_SERVER,
		.view = { .input = input, .arrived = NONE, .taken = NONE, .finished = NONE },
		.whole_at = NONE,
		.unanswered_at = NONE,
		.backlog_since = NONE,
		.unseen_until = NONE,
		.receive_key = NONE,
		.unconfirmed_xid = NONE,
		.pull_at = NONE,
		.deferred_at = NONE,
		.pulled_at = NONE,
	};
	attributes_init(&rqst->req);
	rqst->req.owner = OWNER_UNKNOWN;
	rqst->view.culprit_pid = NONE;
	rqst->req.op.path = path;
	rqst->req.op.input = input;
	rqst->req.server = &rqst->view;
}

struct server_request *rqst_open(struct server *server, enum phase phase, s64 ts)
{
	struct server_request *rqst;

	if (server->nr_open == SERVER_MAX_REQUESTS) {
		server->overflowed = true;
		rqst_abandon(TAILQ_FIRST(&server->open));
	}
	rqst = TAILQ_FIRST(&server->spare);
	if (rqst)
		TAILQ_REMOVE(&server->spare, rqst, link);
	else
		rqst = xcalloc(1, sizeof(*rqst));
	rqst_init(rqst, server->config.input);
	rqst->server = server;
	rqst->last_ts = ts;
	path_start(&rqst->req.op.path, phase, ts);
	rqst_enter(rqst, phase, ts);
	TAILQ_INSERT_TAIL(&server->open, rqst, link);
	server->nr_open++;
	return rqst;
}

struct server_request *rqst_arrive(struct server *server, enum xprt_trace_transport transport,
				   s64 ts)
{
	struct server_request *rqst = rqst_open(server, PHASE_SERVER_QUEUE, ts);

	rqst->req.op.transport = transport;
	rqst->view.arrived = ts;
	rqst->backlog_since = ts;
	rqst->whole_at = ts;
	return rqst;
}

void server_release(struct server_request *rqst)
{
	operation_drop_log(&rqst->req.op);
	TAILQ_INSERT_HEAD(&rqst->server->spare, rqst, link);
}

/* Add @step's event to @rqst's log, if logs are kept. */
void rqst_keep(struct server_request *rqst, const struct step *step)
{
	const struct server_config *config = &rqst->server->config;

	if (config->keep_events)
		operation_keep(&rqst->req.op, config->source, step->event);
}

/* Note that @step is a step of @rqst's own. */
void rqst_log(struct server_request *rqst, const struct step *step)
{
	rqst->last_ts = MAX(rqst->last_ts, step->ts);
	rqst_keep(rqst, step);
}

void rqst_enter(struct server_request *rqst, enum phase phase, s64 ts)
{
	if (unlikely(ts < rqst->server->gap_until)) {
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

void rqst_identify(struct server_request *rqst, s64 xid)
{
	struct server_sink *sink = rqst->server->config.sink;

	if (rqst->req.xid != NONE || xid == NONE)
		return;
	rqst->req.xid = xid;
	sink_call(sink, identified, rqst);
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

static u64 parking_key(s64 xid, const struct server_conn *conn)
{
	return (u64)xid << 32 ^ (uintptr_t)conn;
}

/* Whichever thread next receives this XID from this client carries on with it. */
void rqst_park(struct server_request *rqst)
{
	const struct server_conn *conn = rqst->worker ? rqst->worker->conn : NULL;

	rqst_set_key(rqst, KEY_XID, &rqst->server->parked, parking_key(rqst->req.xid, conn));
}

/* A request was parked without its client if the thread was not seen to take the connection. */
struct server_request *rqst_find_parked(struct server *server, s64 xid,
					const struct server_conn *conn)
{
	struct server_request *rqst = map_get(&server->parked, parking_key(xid, conn));

	if (!rqst)
		rqst = map_get(&server->parked, parking_key(xid, NULL));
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

void rqst_close(struct server_request *rqst, s64 ts)
{
	struct server *server = rqst->server;

	if (rqst->is_request && server->has_fresh_xids)
		rqst_identify(rqst, rqst->unconfirmed_xid);
	/* Where nfsd's own events are all there is, a request is what they show of it. */
	if ((rqst->first_step == STEP_NFSD_COMPOUND || rqst->first_step == STEP_NFSD_IO_START) &&
	    !server_has_rpc_events(server))
		rqst->req.op.missing &= ~MISSING_START;
	if (!(rqst->req.op.missing & MISSING_END))
		rqst->pending_ns = 0;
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
void rqst_abandon(struct server_request *rqst)
{
	rqst->req.op.missing |= MISSING_EVENTS;
	rqst_close(rqst, rqst->last_ts);
}

/* The server ended it without a reply. */
void rqst_drop(struct server_request *rqst, s64 ts)
{
	if (rqst->deferred_at != NONE)
		rqst->waited[SERVER_WAIT_UPCALL] += ts - rqst->deferred_at;
	rqst->view.dropped = true;
	rqst->req.op.missing &= ~MISSING_END;
	rqst_close(rqst, ts);
}
