// SPDX-License-Identifier: GPL-2.0
/*
 * A request over RDMA, from its arrival until a thread has all of it.
 *
 * Each message's arrival is reported under a key that its header repeats. A
 * large payload is then fetched with RDMA Read: some kernels wait for that in
 * the thread, and others queue the request again.
 */
#include "decode/codes.h"
#include "timeline/server/state.h"

static s64 work_key(const struct step *step)
{
	return (step->n.cq & INT32_MAX) << 32 | (u32)step->n.work_id;
}

static s64 cq_of(s64 key)
{
	return key == NONE ? NONE : key >> 32;
}

static void arrive(struct server *server, const struct step *step)
{
	struct server_request *rqst = map_get(&server->receives, work_key(step));

	if (rqst)
		rqst_forget_arrival(rqst);
	rqst = rqst_arrive(server, XPRT_TRACE_TRANSPORT_RDMA, step->ts);
	rqst->receive_key = work_key(step);
	rqst_set_key(rqst, KEY_WORK, &server->receives, rqst->receive_key);
	rqst_log(rqst, step);
	server->flushed_cq = NONE;
}

/* The connection's requests that wait for a thread or for a Read will never run. */
static void flush(struct server *server, const struct step *step)
{
	s64 cq = cq_of(work_key(step));

	if (server->flushed_cq == cq)
		return;
	server->flushed_cq = cq;
	for (struct server_request *rqst, *next = TAILQ_FIRST(&server->open); (rqst = next);) {
		next = TAILQ_NEXT(rqst, link);
		if (cq_of(rqst->receive_key) != cq || rqst->received ||
		    (rqst->worker && !rqst->maps[KEY_XID]))
			continue;
		if (rqst->maps[KEY_WORK] == &server->receives && !has_seen(server, STEP_SVC_HEADER))
			rqst_forget_arrival(rqst);
		else
			rqst_drop(rqst, step->ts);
	}
}

static void read_header(struct server *server, struct worker *worker, const struct step *step)
{
	unsigned int missing = MISSING_START;
	struct server_request *rqst;

	worker_drop_rqst(worker);
	worker->serves_rdma = true;
	rqst = map_get(&server->receives, work_key(step));

	/* After a loss, the key may have been used again unseen. */
	if (rqst && rqst->req.op.missing & MISSING_EVENTS) {
		rqst_abandon(rqst);
		rqst = NULL;
		missing |= MISSING_EVENTS;
	}
	if (rqst) {
		worker_take_rqst(worker, rqst, step->ts);
	} else {
		rqst = worker_start_rqst(server, worker, step->ts);
		rqst->req.op.transport = XPRT_TRACE_TRANSPORT_RDMA;
		rqst->req.op.missing |= missing;
	}
	rqst->receive_key = work_key(step);
	rqst_identify(rqst, step->n.xid);
	rqst_log(rqst, step);
}

/* Linux 5.10 has one event for Reads and Writes. Only a Read comes before the message is whole. */
static void pull(struct server *server, struct worker *worker, const struct step *step)
{
	struct server_request *rqst = worker->rqst;

	if (!rqst || rqst->received || rqst->req.xid == NONE || rqst->maps[KEY_XID])
		return;
	rqst->is_request = true;
	rqst->pull_at = step->ts;
	rqst_park(rqst);
	rqst_set_key(rqst, KEY_WORK, &server->reads, work_key(step));
	rqst_enter(rqst, PHASE_WIRE, step->ts);
	rqst_log(rqst, step);
}

static void pulled(struct server *server, const struct step *step)
{
	struct server_request *rqst = map_get(&server->reads, work_key(step));

	if (!rqst)
		return;
	rqst_set_key(rqst, KEY_WORK, &server->pulled, rqst->receive_key);
	rqst->pull_at = NONE;
	rqst->pulled_at = step->ts;
	rqst_enter(rqst, PHASE_SERVER_QUEUE, step->ts);
	rqst_log(rqst, step);
}

static void resume(struct server *server, struct worker *worker, const struct step *step)
{
	struct server_request *rqst = map_get(&server->pulled, work_key(step));

	worker_drop_rqst(worker);
	if (!rqst)
		return;
	worker_take_rqst(worker, rqst, step->ts);
	rqst_log(rqst, step);
}

static void thread_step(struct server *server, const struct step *step)
{
	struct worker *worker = worker_of(server, step);

	if (!worker)
		return;
	if (step->kind == STEP_SVC_HEADER)
		read_header(server, worker, step);
	else if (step->kind == STEP_SVC_PULL)
		pull(server, worker, step);
	else
		resume(server, worker, step);
}

void server_rdma_step(struct server *server, const struct step *step)
{
	bool has_failed = step->n.code != NONE && step->n.code != WC_SUCCESS;

	if (step->kind == STEP_SVC_FLUSH || has_failed)
		flush(server, step);
	else if (step->kind == STEP_SVC_ARRIVE)
		arrive(server, step);
	else if (step->kind == STEP_SVC_PULLED)
		pulled(server, step);
	else
		thread_step(server, step);
}
