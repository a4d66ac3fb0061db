// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the request that a thread's step belongs to. Any kind of event can be
 * left out of a trace, so any step can be the first that shows a new request.
 */
#include "timeline/server/state.h"
#include "util/span.h"

/* Whether @step cannot be a further step of @rqst, even if it has the same XID. */
static bool begins_another(const struct server_request *rqst, const struct step *step)
{
	bool is_finished = rqst->view.finished != NONE;

	switch (step->kind) {
	case STEP_SVC_RECEIVE:
		return rqst->received;
	case STEP_SVC_XID:
	case STEP_SVC_PROCESS:
	case STEP_NFSD_COMPOUND:
		return is_finished || rqst->last_opener >= step->kind;
	case STEP_NFSD_IO_START:
		return is_finished;
	case STEP_SVC_WORKING:
	case STEP_NFSD_IO_DONE:
	case STEP_NFSD_ERROR:
	case STEP_NFSD_SERVED:
		return is_finished && rqst->req.xid == NONE;
	case STEP_NFSD_OP_DONE:
		if (step->n.svc.position != 1)
			return step->n.svc.position <= rqst->nr_ops_done;
		/* No event of nfsd's comes before SEQUENCE, except the COMPOUND's start. */
		return is_finished || rqst->nr_ops_done ||
		       (rqst->first_step > STEP_NFSD_COMPOUND && !rqst->is_compound &&
			span_has(step->svc.op, "SEQUENCE"));
	default:
		return false;
	}
}

/* Before Linux 5.12, STEP_SVC_RECEIVE has the XID of the thread's previous request. */
static bool may_be_stale(const struct worker *worker, const struct step *step)
{
	return step->kind == STEP_SVC_RECEIVE &&
	       (worker->last_xid == NONE || worker->last_xid == step->n.xid);
}

static bool is_own(const struct worker *worker, const struct step *step)
{
	const struct server_request *rqst = worker->rqst;

	if (!rqst || begins_another(rqst, step))
		return false;
	return rqst->req.xid == NONE || step->n.xid == NONE || rqst->req.xid == step->n.xid ||
	       (may_be_stale(worker, step) && !rqst->maps[KEY_XID]);
}

/* @worker's request turns out to be @parked, which it has taken up again. */
static void merge_into(struct server_request *parked, struct worker *worker)
{
	struct server_request *rqst = worker->rqst;
	const struct operation *op = &rqst->req.op;

	for (size_t i = 0; i < op->nr_logged; i++)
		operation_keep(&parked->req.op, rqst->server->config.source, &op->log[i].event);
	parked->req.bytes_received = rqst->req.bytes_received;
	parked->req.op.missing |= op->missing & MISSING_EVENTS;
	worker->took_at = path_begin(&op->path);
	rqst->is_request = false;
	rqst_close(rqst, rqst->last_ts);
	worker_take_rqst(worker, parked, worker->took_at);
}

static struct server_request *confirm_xid(struct server *server, struct worker *worker, s64 xid)
{
	struct server_request *rqst = worker->rqst;
	struct server_request *parked = rqst_find_parked(server, xid, worker->conn);

	if (parked && rqst->view.arrived == NONE)
		merge_into(parked, worker);
	return worker->rqst;
}

/* Compare the XID of the STEP_SVC_RECEIVE that came just before with that of a later step. */
static void check_received_xid(struct server_request *rqst, s64 xid)
{
	rqst->server->has_fresh_xids = rqst->unconfirmed_xid == xid;
	rqst->unconfirmed_xid = NONE;

	/* It was another request that the thread received. This one went to fetch its payload. */
	if (rqst->req.xid != NONE && rqst->req.xid != xid && rqst->last_opener == STEP_SVC_RECEIVE)
		rqst->is_request = rqst->req.op.missing & MISSING_EVENTS;
}

/* Without the step that takes it, the wait for a thread cannot be told from the work. */
static void resume(struct worker *worker, struct server_request *rqst, const struct step *step)
{
	bool is_unseen = worker->took_at == NONE && step->kind > STEP_NFSD_COMPOUND &&
			 !rqst->req.op.predates_trace;
	s64 since = rqst->last_ts;
	s64 taken = rqst->view.taken;

	worker_take_rqst(worker, rqst, step->ts);
	if (rqst->req.op.predates_trace)
		rqst->view.taken = taken;
	if (is_unseen) {
		rqst_repaint(rqst, since, PHASE_UNKNOWN);
		rqst_enter(rqst, PHASE_SERVER, step->ts);
		rqst->began_unseen = true;
	}
}

static struct server_request *rqst_of_thread(struct server *server, struct worker *worker,
					     const struct step *step)
{
	struct server_request *rqst = worker->rqst;
	bool has_sure_xid = step->n.xid != NONE && step->kind != STEP_SVC_RECEIVE;

	if (has_sure_xid && rqst && rqst->unconfirmed_xid != NONE && !begins_another(rqst, step))
		check_received_xid(rqst, step->n.xid);
	if (is_own(worker, step))
		return has_sure_xid && rqst->req.xid == NONE ?
			       confirm_xid(server, worker, step->n.xid) :
			       rqst;
	worker_drop_rqst(worker);
	rqst = rqst_find_parked(server, step->n.xid, worker->conn);

	/* A stale XID can be that of a deferred request, but not of one that was never received. */
	if (rqst && (has_sure_xid || !rqst->received)) {
		resume(worker, rqst, step);
		return rqst;
	}
	rqst = worker_start_rqst(server, worker, step->ts);
	rqst->first_step = step->kind;
	return rqst;
}

/* In lines that were cut down to their time, only the XID tells requests apart. */
static struct server_request *rqst_without_thread(struct server *server, const struct step *step)
{
	struct server_request *rqst = map_get(&server->threadless, step->n.xid);
	size_t pos = 0;

	if (step->n.xid == NONE) {
		rqst = server->threadless.count == 1 ? map_next(&server->threadless, &pos) : NULL;
		return rqst && !begins_another(rqst, step) ? rqst : NULL;
	}
	if (step->kind == STEP_SVC_RECEIVE || step->kind == STEP_SVC_DEFER)
		return NULL;
	if (rqst && !begins_another(rqst, step))
		return rqst;
	if (rqst)
		rqst_leave(rqst);
	rqst = rqst_open(server, PHASE_SERVER, step->ts);
	rqst->first_step = step->kind;
	rqst->req.op.missing |= MISSING_START;
	rqst_set_key(rqst, KEY_XID, &server->threadless, step->n.xid);
	return rqst;
}

/* An XID that comes later than this after a message was read may be another request's. */
#define MAX_TIME_TO_XID (10 * NS_PER_MS)

/* Whether the trace would show it if the thread had gone on from @rqst to another. */
static bool is_surely_current(const struct server_request *rqst)
{
	const struct server *server = rqst->server;
	u64 signs_of_reads = (THREAD_STEPS & ~STEP_BIT(STEP_SVC_POST)) | STEP_BIT(STEP_SVC_PULLED);

	if (server->seen & (OPENING_STEPS | STEP_BIT(STEP_SVC_TAKE)))
		return true;
	return rqst->receive_key != NONE && !rqst->maps[KEY_XID] &&
	       (has_seen(server, STEP_SVC_PULL) || !(server->seen & signs_of_reads));
}

/* A posted Send, which has no XID, can also be a callback. A drop also follows each deferral. */
static bool says_nothing(struct server *server, const struct step *step)
{
	const struct worker *worker;
	const struct server_request *rqst;

	if (step->kind != STEP_SVC_POST && step->kind != STEP_SVC_DROP)
		return false;
	worker = map_get(&server->workers, (u32)step->event->pid);
	rqst = worker ? worker->rqst : NULL;
	if (!rqst || step->kind == STEP_SVC_DROP)
		return !rqst;
	return rqst->is_posted || (rqst->view.finished == NONE && !is_surely_current(rqst));
}

struct server_request *rqst_for_step(struct server *server, const struct step *step)
{
	struct server_request *rqst;
	struct worker *worker;

	if (unlikely(step->event->pid < 0))
		return rqst_without_thread(server, step);
	worker = says_nothing(server, step) ? NULL : worker_of(server, step);
	if (!worker)
		return NULL;

	/* After a loss, a step without an XID may belong to a later request. */
	if (step->n.xid == NONE && worker->rqst && worker->rqst->req.op.missing & MISSING_EVENTS)
		return NULL;
	if (worker->rqst && !worker->rqst->received && !is_surely_current(worker->rqst) &&
	    (step->n.xid == NONE ||
	     (worker->rqst->req.xid == NONE && step->ts - worker->rqst->last_ts > MAX_TIME_TO_XID)))
		worker_drop_rqst(worker);
	rqst = rqst_of_thread(server, worker, step);
	if (step->kind == STEP_SVC_RECEIVE)
		rqst->unconfirmed_xid = step->n.xid;
	else if (step->n.xid != NONE)
		worker->last_xid = step->n.xid;
	return rqst;
}
