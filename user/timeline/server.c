// SPDX-License-Identifier: GPL-2.0
/* What a server's thread does with a call once it has all of it, and the trace's gaps and end. */
#include "decode/rules.h"
#include "timeline/server_internal.h"
#include "util/alloc.h"
#include "util/intern.h"

struct server *server_create(const struct server_config *config)
{
	struct server *server = xcalloc(1, sizeof(*server));

	server->config = *config;
	server->flushed_cq = NONE;
	TAILQ_INIT(&server->open);
	TAILQ_INIT(&server->spare);
	return server;
}

static void take(struct server *server, struct worker *worker, const struct step *step)
{
	worker_let_go(server, worker);
	worker->remote = remote_of(server, step->peer);
	worker->took_at = step->ts;
}

/* The call that @step names: the thread's own, one that was put aside, or a new one. */
static struct call *call_for(struct server *server, struct worker *worker, const struct step *step)
{
	struct call *call = worker->call;

	if (call && (call->req.xid == NONE || call->req.xid == step->n.xid) &&
	    !(call->received && step->kind == STEP_SVC_RECEIVE))
		return call;
	worker_let_go(server, worker);
	call = call_find_parked(server, step->n.xid, worker->remote);
	if (!call)
		return worker_start_call(server, worker, step->ts);
	call->pulled_at = NONE;
	worker_take_up(server, worker, call, step->ts);
	return call;
}

static void receive(struct server *server, struct call *call, const struct step *step)
{
	/* This thread waited for the RDMA Read, so the call was not queued again. */
	if (call->pulled_at != NONE)
		call_repaint(call, call->pulled_at, PHASE_SERVER);
	call_unfile(call, KEY_WORK);
	call_unfile(call, KEY_XID);
	call_enter(server, call, PHASE_SERVER, step->ts);
	if (call->whole_at == NONE)
		call->whole_at = step->ts;
	call->received = true;
	call->is_request = true;
}

static void name(struct server *server, struct call *call, const struct step *step)
{
	call->req.program = intern(step->program);
	call->req.proc = intern(step->proc);
	call->req.version = step->n.version;
	if (!call->req.op.peer)
		call_set_remote(call, remote_of(server, step->peer));
	if (service_runs_on_clients(call->req.program))
		call->is_request = false;
}

static void finish(struct server *server, struct call *call, const struct step *step)
{
	struct operation *op = &call->req.op;

	if (!call->req.proc)
		call->req.proc = intern(step->proc);
	if (op->missing & MISSING_START && !(op->missing & MISSING_EVENTS) &&
	    step->n.total_ns != NONE) {
		path_extend(&op->path, PHASE_SERVER, step->ts - step->n.total_ns);
		call->whole_at = MIN(call->whole_at, step->ts - step->n.total_ns);
	}
	call->view.finished = MAX(step->ts, call->last_ts);
	call_enter(server, call, PHASE_SEND, step->ts);
}

/* Preparing an RDMA reply can wait for the send queue, and the client sees none of it yet. */
static void post(struct server *server, const struct step *step)
{
	struct worker *worker = map_get(&server->workers, (u32)step->event->pid);
	struct call *call = worker ? worker->call : NULL;

	if (!call || call->view.finished == NONE || call->req.op.missing & MISSING_EVENTS)
		return;
	call_repaint(call, call->view.finished, PHASE_SERVER);
	call_enter(server, call, PHASE_SEND, step->ts);
	call_touch(server, call, step);
	call->view.finished = call->last_ts;
	call->req.op.transport = XPRT_TRACE_TRANSPORT_RDMA;
}

static void end(struct server *server, struct call *call, const struct step *step)
{
	call->view.dropped = step->kind == STEP_SVC_DROP;
	if (step->n.status != NONE)
		call->req.status = MIN(step->n.status, 0);
	call->req.op.missing &= ~MISSING_END;
	call_close(server, call, step->ts);
}

static void call_step(struct server *server, struct worker *worker, const struct step *step)
{
	struct call *call = call_for(server, worker, step);

	call_identify(server, call, step->n.xid);
	if (!call->received)
		receive(server, call, step);
	if (step->peer && step->kind != STEP_SVC_PROCESS && step->peer != call->req.op.peer)
		call_set_remote(call, remote_of(server, step->peer));
	call_touch(server, call, step);

	switch (step->kind) {
	case STEP_SVC_RECEIVE:
		call->req.bytes_received = step->n.bytes_received;
		break;
	case STEP_SVC_PROCESS:
		name(server, call, step);
		break;
	case STEP_SVC_DEFER:
		call_park(server, call);
		call_detach(call);
		break;
	case STEP_SVC_ENCODE:
		call->req.bytes_sent = step->n.bytes_sent;
		break;
	case STEP_SVC_FINISH:
		finish(server, call, step);
		break;
	default:
		end(server, call, step);
	}
}

static void thread_step(struct server *server, const struct step *step)
{
	struct worker *worker;

	/* A client serves callbacks that come over its own connection, which has no address here.
	 */
	if (step->kind == STEP_SVC_PROCESS && !step->peer)
		return;
	worker = worker_of(server, step);
	if (!worker)
		return;
	if (step->kind == STEP_SVC_TAKE)
		take(server, worker, step);
	else if (worker->call || step->kind != STEP_SVC_DROP) /* a drop also follows a deferral */
		call_step(server, worker, step);
}

static void lose_events(struct server *server, const struct event *ev)
{
	struct call *call;

	server->losses++;
	server->gap_until = MAX(server->gap_until, ev->until);
	TAILQ_FOREACH_REVERSE(call, &server->open, call_list, link)
	{
		if (call->lost)
			break;
		call->lost = true;
		call->req.op.missing |= MISSING_EVENTS;
		path_enter(&call->req.op.path, PHASE_UNKNOWN, ev->ts);
	}
}

void server_step(struct server *server, const struct step *step)
{
	server->now = MAX(server->now, step->ts);
	switch (step->kind) {
	case STEP_QUIET:
		break;
	case STEP_LOSS:
		lose_events(server, step->event);
		break;
	case STEP_SVC_ACCEPT ... STEP_SVC_PULLED:
		server_receive_step(server, step);
		break;
	case STEP_SVC_POST:
		post(server, step);
		break;
	default:
		thread_step(server, step);
	}
}

void server_finish(struct server *server)
{
	struct call *call;

	while ((call = TAILQ_FIRST(&server->open))) {
		if (call->req.op.missing & MISSING_EVENTS) {
			call_abandon(server, call);
			continue;
		}

		/* No thread has read its header, but callbacks are rare. */
		if (call->maps[KEY_WORK] == &server->receives)
			call->is_request = true;
		call_close(server, call, server->now);
	}
}

static void remote_destroy(void *value)
{
	struct remote *remote = value;

	free(remote->segments);
	free(remote);
}

void server_destroy(struct server *server)
{
	if (!server)
		return;
	for (struct call *call, *next = TAILQ_FIRST(&server->spare); (call = next);) {
		next = TAILQ_NEXT(call, link);
		path_free(&call->req.op.path);
		free(call);
	}
	map_clear(&server->workers, free);
	map_clear(&server->remotes, remote_destroy);
	map_clear(&server->receives, NULL);
	map_clear(&server->reads, NULL);
	map_clear(&server->parked, NULL);
	free(server);
}
