// SPDX-License-Identifier: GPL-2.0
/* A call's life on the server, and the keys that find it while no thread has it. */
#include "timeline/server_internal.h"
#include "util/alloc.h"

static void call_init(struct call *call, u32 input)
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
	struct path path = call->req.op.path;

	*call = (struct call){
		.req = blank,
		.view = { .input = input, .arrived = NONE, .taken = NONE, .finished = NONE },
		.whole_at = NONE,
		.cq = NONE,
		.pulled_at = NONE,
	};
	call->req.op.path = path;
	call->req.op.input = input;
	call->req.server = &call->view;
}

struct call *call_open(struct server *server, enum phase phase, s64 ts)
{
	struct call *call;

	if (server->nr_open == SERVER_MAX_CALLS)
		call_abandon(server, TAILQ_FIRST(&server->open));
	call = TAILQ_FIRST(&server->spare);
	if (call)
		TAILQ_REMOVE(&server->spare, call, link);
	else
		call = xcalloc(1, sizeof(*call));
	call_init(call, server->config.input);
	call->last_ts = ts;
	path_start(&call->req.op.path, phase, ts);
	call_enter(server, call, phase, ts);
	TAILQ_INSERT_TAIL(&server->open, call, link);
	server->nr_open++;
	return call;
}

void server_release(struct server *server, struct call *call)
{
	operation_drop_log(&call->req.op);
	TAILQ_INSERT_HEAD(&server->spare, call, link);
}

/* @step is @call's. */
void call_touch(struct server *server, struct call *call, const struct step *step)
{
	call->last_ts = MAX(call->last_ts, step->ts);
	if (server->config.keep_events)
		operation_keep(&call->req.op, server->config.source, step->event);
}

void call_enter(struct server *server, struct call *call, enum phase phase, s64 ts)
{
	if (unlikely(ts < server->gap_until)) {
		call->req.op.missing |= MISSING_EVENTS;
		phase = PHASE_UNKNOWN;
	}
	path_enter(&call->req.op.path, phase, ts);
}

/* It turns out to have been in @phase since @from. A gap stays unknown. */
void call_repaint(struct call *call, s64 from, enum phase phase)
{
	if (!(call->req.op.missing & MISSING_EVENTS))
		path_paint(&call->req.op.path, from, TIME_MAX, phase);
}

void call_identify(struct server *server, struct call *call, s64 xid)
{
	if (call->req.xid != NONE)
		return;
	call->req.xid = xid;
	if (server->config.identified)
		server->config.identified(server->config.context, call);
}

void call_set_remote(struct call *call, const struct remote *remote)
{
	if (!remote)
		return;
	call->req.op.peer = remote->peer;
	call->host = remote->host;
}

void call_unfile(struct call *call, enum key_kind kind)
{
	if (call->maps[kind])
		map_remove(call->maps[kind], call->keys[kind]);
	call->maps[kind] = NULL;
}

/* A call that had the key loses it. */
void call_file(struct call *call, enum key_kind kind, struct map *map, u64 key)
{
	struct call *former;

	call_unfile(call, kind);
	former = map_put(map, key, call);
	if (former)
		former->maps[kind] = NULL;
	call->maps[kind] = map;
	call->keys[kind] = key;
}

static u64 parking_key(s64 xid, const char *peer)
{
	return (u64)xid << 32 ^ (uintptr_t)peer;
}

/* Whichever thread next receives this XID from this client carries on with it. */
void call_park(struct server *server, struct call *call)
{
	call_file(call, KEY_XID, &server->parked, parking_key(call->req.xid, call->req.op.peer));
}

struct call *call_find_parked(struct server *server, s64 xid, const struct remote *remote)
{
	struct call *call = map_get(&server->parked,
				    parking_key(xid, remote ? remote->peer : NULL));

	return call && call->req.xid == xid ? call : NULL;
}

void call_detach(struct call *call)
{
	if (call->worker)
		call->worker->call = NULL;
	if (call->reading)
		call->reading->partial = NULL;
	call->worker = NULL;
	call->reading = NULL;
}

void call_close(struct server *server, struct call *call, s64 ts)
{
	call_detach(call);
	call_unfile(call, KEY_WORK);
	call_unfile(call, KEY_XID);
	TAILQ_REMOVE(&server->open, call, link);
	server->nr_open--;
	path_finish(&call->req.op.path, ts);
	call->closed = true;
	server->config.closed(server->config.context, call);
}

/* Nothing more will be seen of it. */
void call_abandon(struct server *server, struct call *call)
{
	call->req.op.missing |= MISSING_EVENTS;
	call_close(server, call, call->last_ts);
}
