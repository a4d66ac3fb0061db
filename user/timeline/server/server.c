// SPDX-License-Identifier: GPL-2.0
/* Hands each step to the part that knows it, and follows a request that a thread has received. */
#include "decode/server_names.h"
#include "timeline/server/state.h"
#include "util/alloc.h"
#include "util/intern.h"

/* A smaller message has no payload to fetch, and a thread receives it sooner than this. */
#define MIN_INLINE_SIZE 1024
#define MAX_RECEIVE_TIME NS_PER_MS

struct server *server_create(const struct server_config *config)
{
	struct server *server = xcalloc(1, sizeof(*server));

	server->config = *config;
	server->flushed_cq = NONE;
	server->upcall_at = NONE;
	TAILQ_INIT(&server->open);
	TAILQ_INIT(&server->spare);
	return server;
}

static void take(struct server *server, const struct step *step)
{
	struct worker *worker = worker_of(server, step);

	if (!worker)
		return;
	worker_drop_rqst(worker);
	worker->conn = conn_of(server, step->peer);
	worker->took_at = step->ts;

	/* The last connection that it took may have had no request. */
	worker->cpu_before_take += worker->cpu_after_take;
	worker->cpu_after_take = 0;
}

/* Whether the thread can have waited for an RDMA Read that the trace does not show. */
static bool may_hide_read(const struct server_request *rqst, const struct step *step)
{
	const struct server *server = rqst->server;
	s64 size = step->kind == STEP_SVC_RECEIVE ? step->n.bytes_received : NONE;

	if ((has_seen(server, STEP_SVC_PULL) && rqst->receive_key != NONE) ||
	    rqst->req.op.transport == XPRT_TRACE_TRANSPORT_TCP ||
	    (rqst->worker && rqst->worker->conn && rqst->worker->conn->has_port))
		return false;
	return step->ts - rqst->last_ts > MAX_RECEIVE_TIME &&
	       (size == NONE || size >= MIN_INLINE_SIZE);
}

/* The first step that shows the thread at work on the whole message. */
static void receive(struct server_request *rqst, const struct step *step)
{
	if (rqst->pulled_at != NONE) {
		/* This thread waited for the RDMA Read, so the request was not queued again. */
		rqst_repaint(rqst, rqst->pulled_at, PHASE_SERVER);
	} else if (rqst->pull_at != NONE || may_hide_read(rqst, step)) {
		rqst_repaint(rqst, rqst->last_ts, PHASE_UNKNOWN);
		rqst->began_unseen = true;
	}
	if (rqst->worker) {
		rqst_clear_key(rqst, KEY_WORK);
		rqst_clear_key(rqst, KEY_XID);
	}
	rqst_enter(rqst, PHASE_SERVER, step->ts);
	if (rqst->whole_at == NONE)
		rqst->whole_at = step->ts;
	rqst->pull_at = NONE;
	rqst->pulled_at = NONE;
	rqst->received = true;
	rqst->is_request = true;
}

static void name(struct server_request *rqst, const struct step *step)
{
	struct request *req = &rqst->req;

	req->program = intern(step->program);
	req->version = step->n.version;
	req->proc = intern(step->proc);
	if (!req->proc)
		req->proc = service_proc_name(req->program, req->version, step->n.svc.proc);
	if (!req->op.peer)
		rqst_set_conn(rqst, conn_of(rqst->server, step->peer));
	rqst->is_compound = req->version == 4 && req->proc && !strcmp(req->proc, "COMPOUND");
	if (is_callback_service(req->program))
		rqst->is_request = false;
}

/*
 * The reply is ready. Several steps say so, and the last of them counts: until an
 * RDMA reply is posted it can wait for the send queue, and the client sees none of it.
 */
static void set_finished(struct server_request *rqst, s64 ts)
{
	if (path_phase(&rqst->req.op.path) == PHASE_SEND)
		rqst_repaint(rqst, rqst->view.finished, PHASE_SERVER);
	rqst->view.finished = rqst->last_ts;
	rqst_enter(rqst, PHASE_SEND, ts);
}

static void finish(struct server_request *rqst, const struct step *step)
{
	struct operation *op = &rqst->req.op;

	if (!rqst->req.proc)
		rqst->req.proc = intern(step->proc);
	if (op->missing & MISSING_START && !(op->missing & MISSING_EVENTS) &&
	    step->n.total_ns != NONE) {
		path_extend(&op->path, PHASE_SERVER, step->ts - step->n.total_ns);
		rqst->whole_at = MIN(rqst->whole_at, step->ts - step->n.total_ns);
	}
	if (rqst->began_unseen && step->n.total_ns != NONE)
		rqst_repaint(rqst, step->ts - step->n.total_ns, PHASE_SERVER);
	set_finished(rqst, step->ts);
}

static void sent(struct server_request *rqst, const struct step *step)
{
	if (step->n.status != NONE && (step->n.status < 0 || rqst->req.status == NONE))
		rqst->req.status = MIN(step->n.status, 0);
	if (rqst->view.finished == NONE && !(rqst->req.op.missing & MISSING_EVENTS))
		rqst->view.finished = rqst->last_ts;
	if (rqst->worker)
		rqst->worker->idle_since = step->ts;
	rqst->req.op.missing &= ~MISSING_END;
	rqst_close(rqst, step->ts);
}

static void defer(struct server_request *rqst, s64 last_step_at)
{
	waits_defer(rqst, last_step_at, rqst->last_ts);
	rqst->last_opener = 0;
	rqst_park(rqst);
	rqst_detach(rqst);
}

static void drop_deferred(struct server *server, const struct step *step)
{
	struct server_request *rqst = rqst_find_parked(server, step->n.xid,
						       conn_of(server, step->peer));

	if (rqst)
		rqst_drop(rqst, step->ts);
}

/* What every step of a thread can say about its request. */
static void note_step(struct server_request *rqst, const struct step *step)
{
	if (step->kind != STEP_SVC_RECEIVE)
		rqst_identify(rqst, step->n.xid);
	if (!rqst->received)
		receive(rqst, step);
	if (step->peer && step->kind != STEP_SVC_PROCESS && step->peer != rqst->req.op.peer)
		rqst_set_conn(rqst, conn_of(rqst->server, step->peer));
	if (step->kind <= STEP_NFSD_COMPOUND)
		rqst->last_opener = step->kind;
	if (rqst->req.fhandle == NONE)
		rqst->req.fhandle = step->n.svc.fhandle;
	rqst_log(rqst, step);
	if (step->kind != STEP_SVC_SENT)
		rqst->unanswered_at = rqst->last_ts;
}

static void rqst_step(struct server_request *rqst, const struct step *step)
{
	s64 last_step_at = rqst->last_ts;

	note_step(rqst, step);
	switch (step->kind) {
	case STEP_SVC_RECEIVE:
		rqst->req.bytes_received = step->n.bytes_received;
		break;
	case STEP_SVC_PROCESS:
		name(rqst, step);
		break;
	case STEP_SVC_XID:
		break;
	case STEP_SVC_DEFER:
		defer(rqst, last_step_at);
		break;
	case STEP_SVC_DROP:
		rqst_drop(rqst, step->ts);
		break;
	case STEP_SVC_ENCODE:
		rqst->req.bytes_sent = step->n.bytes_sent;
		if (!has_seen(rqst->server, STEP_SVC_FINISH))
			set_finished(rqst, step->ts);
		break;
	case STEP_SVC_FINISH:
		finish(rqst, step);
		break;
	case STEP_SVC_POST:
		rqst->is_posted = true;
		rqst->req.op.transport = XPRT_TRACE_TRANSPORT_RDMA;
		set_finished(rqst, step->ts);
		break;
	case STEP_SVC_SENT:
		sent(rqst, step);
		break;
	default:
		rqst_nfsd_step(rqst, step);
	}
}

static void thread_step(struct server *server, const struct step *step)
{
	struct server_request *rqst;

	/* No address: this is a client that serves a callback on its own connection. */
	if (step->kind == STEP_SVC_PROCESS && !step->peer)
		return;
	/* Old kernels also report the attempts to receive that gave no message. */
	if (step->kind == STEP_SVC_XID && step->n.status <= 0)
		return;
	rqst = rqst_for_step(server, step);
	if (rqst)
		rqst_step(rqst, step);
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

	/* The steps up to STEP_SVC_RECEIVE are of no use if the trace does not name threads. */
	if (step->kind > STEP_SVC_RECEIVE ||
	    (step->kind >= FIRST_SERVER_STEP && step->event->pid >= 0))
		server->seen |= STEP_BIT(step->kind);

	switch (step->kind) {
	case STEP_QUIET:
		break;
	case STEP_LOSS:
		lose_events(server, step->event);
		break;
	case STEP_SVC_TAKE:
		take(server, step);
		break;
	case STEP_SVC_ACCEPT ... STEP_SVC_READ_NOTHING:
		server_tcp_step(server, step);
		break;
	case STEP_SVC_ARRIVE ... STEP_SVC_RESUME:
		server_rdma_step(server, step);
		break;
	case STEP_SVC_RECEIVE ... STEP_SVC_SENT:
		thread_step(server, step);
		break;
	case STEP_SVC_DROP_DEFERRED:
		drop_deferred(server, step);
		break;
	case STEP_SVC_LISTED:
		server_list_request(server, step);
		break;
	case STEP_WAIT_REPORT ... STEP_WAIT_BIO_DONE:
		server_wait_step(server, step);
		break;
	case STEP_NET_RETRANSMIT ... STEP_NET_RETRIES:
		server_network_step(server, step);
		break;
	default:
		callback_step(server, step);
	}
}

void server_finish(struct server *server)
{
	close_open_requests(server);
	callbacks_finish(server);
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
	map_clear(&server->cpus, free);
	map_clear(&server->conns, conn_destroy);
	map_clear(&server->receives, NULL);
	map_clear(&server->reads, NULL);
	map_clear(&server->pulled, NULL);
	map_clear(&server->parked, NULL);
	map_clear(&server->threadless, NULL);
	map_clear(&server->retry_logs, free);
	free(server);
}
