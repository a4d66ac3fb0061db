// SPDX-License-Identifier: GPL-2.0
/* What a server's thread does with a request that it has received; losses; the trace's end. */
#include "decode/rules.h"
#include "timeline/server/state.h"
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
	worker_drop_rqst(server, worker);
	worker->conn = conn_of(server, step->peer);
	worker->took_at = step->ts;
}

/* The request that @step names: the thread's own, one that was put aside, or a new one. */
static struct server_request *rqst_for(struct server *server, struct worker *worker,
				       const struct step *step)
{
	struct server_request *rqst = worker->rqst;

	if (rqst && (rqst->req.xid == NONE || rqst->req.xid == step->n.xid) &&
	    !(rqst->received && step->kind == STEP_SVC_RECEIVE))
		return rqst;
	worker_drop_rqst(server, worker);
	rqst = rqst_find_parked(server, step->n.xid, worker->conn);
	if (!rqst)
		return worker_start_rqst(server, worker, step->ts);
	rqst->pulled_at = NONE;
	worker_take_rqst(server, worker, rqst, step->ts);
	return rqst;
}

static void receive(struct server *server, struct server_request *rqst, const struct step *step)
{
	/* This thread waited for the RDMA Read, so the request was not queued again. */
	if (rqst->pulled_at != NONE)
		rqst_repaint(rqst, rqst->pulled_at, PHASE_SERVER);
	rqst_clear_key(rqst, KEY_WORK);
	rqst_clear_key(rqst, KEY_XID);
	rqst_enter(server, rqst, PHASE_SERVER, step->ts);
	if (rqst->whole_at == NONE)
		rqst->whole_at = step->ts;
	rqst->received = true;
	rqst->is_request = true;
}

static void name(struct server *server, struct server_request *rqst, const struct step *step)
{
	rqst->req.program = intern(step->program);
	rqst->req.proc = intern(step->proc);
	rqst->req.version = step->n.version;
	if (!rqst->req.op.peer)
		rqst_set_conn(rqst, conn_of(server, step->peer));
	if (service_runs_on_clients(rqst->req.program))
		rqst->is_request = false;
}

static void finish(struct server *server, struct server_request *rqst, const struct step *step)
{
	struct operation *op = &rqst->req.op;

	if (!rqst->req.proc)
		rqst->req.proc = intern(step->proc);
	if (op->missing & MISSING_START && !(op->missing & MISSING_EVENTS) &&
	    step->n.total_ns != NONE) {
		path_extend(&op->path, PHASE_SERVER, step->ts - step->n.total_ns);
		rqst->whole_at = MIN(rqst->whole_at, step->ts - step->n.total_ns);
	}
	rqst->view.finished = MAX(step->ts, rqst->last_ts);
	rqst_enter(server, rqst, PHASE_SEND, step->ts);
}

/* Preparing an RDMA reply can wait for the send queue, and the client sees none of it yet. */
static void post(struct server *server, const struct step *step)
{
	struct worker *worker = map_get(&server->workers, (u32)step->event->pid);
	struct server_request *rqst = worker ? worker->rqst : NULL;

	if (!rqst || rqst->view.finished == NONE || rqst->req.op.missing & MISSING_EVENTS)
		return;
	rqst_repaint(rqst, rqst->view.finished, PHASE_SERVER);
	rqst_enter(server, rqst, PHASE_SEND, step->ts);
	rqst_log(server, rqst, step);
	rqst->view.finished = rqst->last_ts;
	rqst->req.op.transport = XPRT_TRACE_TRANSPORT_RDMA;
}

static void end(struct server *server, struct server_request *rqst, const struct step *step)
{
	rqst->view.dropped = step->kind == STEP_SVC_DROP;
	if (step->n.status != NONE)
		rqst->req.status = MIN(step->n.status, 0);
	rqst->req.op.missing &= ~MISSING_END;
	rqst_close(server, rqst, step->ts);
}

static void rqst_step(struct server *server, struct worker *worker, const struct step *step)
{
	struct server_request *rqst = rqst_for(server, worker, step);

	rqst_identify(server, rqst, step->n.xid);
	if (!rqst->received)
		receive(server, rqst, step);
	if (step->peer && step->kind != STEP_SVC_PROCESS && step->peer != rqst->req.op.peer)
		rqst_set_conn(rqst, conn_of(server, step->peer));
	rqst_log(server, rqst, step);

	switch (step->kind) {
	case STEP_SVC_RECEIVE:
		rqst->req.bytes_received = step->n.bytes_received;
		break;
	case STEP_SVC_PROCESS:
		name(server, rqst, step);
		break;
	case STEP_SVC_DEFER:
		rqst_park(server, rqst);
		rqst_detach(rqst);
		break;
	case STEP_SVC_ENCODE:
		rqst->req.bytes_sent = step->n.bytes_sent;
		break;
	case STEP_SVC_FINISH:
		finish(server, rqst, step);
		break;
	default:
		end(server, rqst, step);
	}
}

static void thread_step(struct server *server, const struct step *step)
{
	struct worker *worker;

	/* No address: this is a client that serves a callback on its own connection. */
	if (step->kind == STEP_SVC_PROCESS && !step->peer)
		return;
	worker = worker_of(server, step);
	if (!worker)
		return;
	if (step->kind == STEP_SVC_TAKE)
		take(server, worker, step);
	else if (worker->rqst || step->kind != STEP_SVC_DROP) /* a drop also follows a deferral */
		rqst_step(server, worker, step);
}

static void lose_events(struct server *server, const struct event *ev)
{
	struct server_request *rqst;

	server->losses++;
	server->gap_until = MAX(server->gap_until, ev->until);
	TAILQ_FOREACH_REVERSE(rqst, &server->open, server_request_list, link)
	{
		if (rqst->lost)
			break;
		rqst->lost = true;
		rqst->req.op.missing |= MISSING_EVENTS;
		path_enter(&rqst->req.op.path, PHASE_UNKNOWN, ev->ts);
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
	struct server_request *rqst;

	while ((rqst = TAILQ_FIRST(&server->open))) {
		if (rqst->req.op.missing & MISSING_EVENTS) {
			rqst_abandon(server, rqst);
			continue;
		}

		/* No thread has read its header. It could be a callback's reply, but rarely. */
		if (rqst->maps[KEY_WORK] == &server->receives)
			rqst->is_request = true;
		rqst_close(server, rqst, server->now);
	}
}

static void conn_destroy(void *value)
{
	struct server_conn *conn = value;

	free(conn->segments);
	free(conn);
}

void server_destroy(struct server *server)
{
	if (!server)
		return;
	for (struct server_request *rqst, *next = TAILQ_FIRST(&server->spare); (rqst = next);) {
		next = TAILQ_NEXT(rqst, link);
		path_free(&rqst->req.op.path);
		free(rqst);
	}
	map_clear(&server->workers, free);
	map_clear(&server->conns, conn_destroy);
	map_clear(&server->receives, NULL);
	map_clear(&server->reads, NULL);
	map_clear(&server->parked, NULL);
	free(server);
}
