// SPDX-License-Identifier: GPL-2.0
/* A request's life: its begin, its passes and its end. */
#include "timeline/connection/connection.h"
#include "timeline/request/task.h"
#include "util/intern.h"
#include "util/span.h"

/* Steps can be this much out of order without a broken clock: a CPU was held up. */
#define MAX_DISORDER NS_PER_S

void request_init(struct task *task, const struct step *step)
{
	static const struct task_counts nothing = { NONE, NONE, NONE };
	struct request *req = &task->req;

	req->op.missing |= MISSING_START;
	req->client = step->n.client < 0 ? NONE : step->n.client;
	req->task = step->n.task;
	req->xid = req->version = req->pid = NONE;
	req->fileid = req->offset = req->count = NONE;
	req->status = req->restart_status = NONE;
	req->credits = req->send_ack_ns = req->connection = NONE;
	req->dev = req->fhandle = req->nfs_status = req->failed_sends = req->send_status = NONE;
	req->wait_queue_ns = req->prior_wait_ns = NONE;
	task->seen[ORIGIN_STOCK] = task->seen[ORIGIN_MODULE] = task->freed = nothing;
	pass_start(task, MESSAGE_UNSEEN);
}

/* The last name counts: NFSv4 may turn an OPEN into an OPEN_NOATTR once it has begun. */
static void learn_name(struct request *req, const struct step *step)
{
	if (!step->proc.len || (req->proc && span_is(step->proc, req->proc)))
		return;
	req->proc = intern(step->proc);
	req->program = intern(step->program);
	req->version = step->n.version;
}

static void on_begin(struct timeline *tl, struct task *task, const struct step *step)
{
	struct thread *thread = thread_of(tl, step);
	struct request *req = &task->req;

	task->begun |= BIT(origin_of(step));
	task->pass.message = MESSAGE_UNSENT;
	req->op.missing &= ~MISSING_START;
	req->pid = step->event->pid;
	learn_name(req, step);
	if (step->from_module || !*req->comm)
		span_copy(req->comm, sizeof(req->comm), step->comm);
	if (!step->from_module) {
		task->run = step_flag(step, TASK_ASYNC) ? RUN_RUNNABLE : RUN_RUNNING;
		path_rename(&req->op.path, PHASE_QUEUE,
			    task->run == RUN_RUNNING ? PHASE_CLIENT : PHASE_SCHED);
	}
	if (thread->io_at != NONE && !in_gap(tl, thread->io_at)) {
		req->fileid = thread->fileid;
		req->offset = thread->offset;
		req->count = thread->count;
	}
	thread->io_at = NONE;
}

static void on_end(struct timeline *tl, struct task *task, const struct step *step)
{
	struct path *path = &task->req.op.path;

	/* No step showed it running, so the wait for a CPU cannot be told from decoding. */
	if (task->pass.message == MESSAGE_REPLIED && path_phase(path) == PHASE_SCHED)
		path_paint(path, path->marks[path->count - 1].start, TIME_MAX, PHASE_REPLY);
	task->req.status = step->n.status;
	tl->sees_ends = true;
	task_end(tl, task, step);
}

static void on_stamps(struct timeline *tl, struct task *task, const struct step *step)
{
	struct transport *transport = task->transport;

	learn_name(&task->req, step);
	task->named = true;
	task->pass.counted = true;
	phase_apply_stamps(task, step);
	if (!task->ended)
		old_end_at_stamps(tl, task, step);
	if (step->n.xprt == NONE)
		return;
	task->req.op.xprt = step->n.xprt;
	if (transport && transport->xprt == NONE) {
		transport->shared |= transport->stock_xprt != NONE &&
				     transport->stock_xprt != step->n.xprt;
		transport->stock_xprt = step->n.xprt;
	}
}

static void restart(struct timeline *tl, struct task *task, enum origin origin)
{
	struct request *req = &task->req;

	task->restarts[origin]++;
	if (task->ended) {
		path_enter(&req->op.path, PHASE_CLIENT, req->op.path.end);
		task->run = RUN_RUNNING;
		task_resume(tl, task);
	}
	req->restart_status = req->status;
	pass_start(task, MESSAGE_UNSENT);
	task->pass.after_error = request_failed(req);
	req->status = NONE;
}

static void on_free(struct timeline *tl, struct task *task, const struct step *step)
{
	const struct step_numbers *n = &step->n;
	struct task_counts *freed = &task->freed;
	bool final = n->final > 0;

	/* Stock steps may have shown the restart already. */
	bool is_past = !final && task->restarts[ORIGIN_STOCK] > task->restarts[ORIGIN_MODULE];

	learn_name(&task->req, step);
	freed->attempts = add_count(freed->attempts, n->attempts);
	if (final || n->restart > 0) {
		freed->bytes_sent = add_count(freed->bytes_sent, n->bytes_sent);
		freed->bytes_received = add_count(freed->bytes_received, n->bytes_received);
	}
	task->seen[ORIGIN_MODULE] = (struct task_counts){ NONE, NONE, NONE };
	if (is_past) {
		task->restarts[ORIGIN_MODULE]++;
		task->pass.has_xid = false;
		return;
	}

	phase_apply_stamps(task, step);
	if (task->req.status == NONE && (final || n->restart > 0))
		task->req.status = n->status;
	if (final) {
		if (!task->ended) {
			task_end(tl, task, step);

			/* The task ended before its owner's callback ran, as in stock events. */
			if (n->execute_ns > 0 && n->total_ns > n->execute_ns)
				task->req.op.path.end = MAX(step->ts - n->total_ns + n->execute_ns,
							    task->pass.replied_at);
		}
		if (n->status < 0)
			task_abandon(tl, task);
		task_settle(tl, task);
	} else if (n->restart > 0 || task->ended) {
		task->restarts[ORIGIN_STOCK] += task->ended;
		restart(tl, task, ORIGIN_MODULE);
	} else {
		pass_start(task, MESSAGE_UNSENT);
	}
}

/* Steps that can follow a pass's end without being part of another pass. */
static bool follows_end(const struct step *step)
{
	return step->kind >= STEP_STAMPS || step->kind == STEP_SEND_DONE ||
	       step->kind == STEP_REPLY || step->kind == STEP_CREDITS;
}

/* What most steps have in common. */
static inline void take_step(struct timeline *tl, struct task *task, const struct step *step)
{
	struct operation *op = &task->req.op;

	if (unlikely(step->ts < task->last_ts - MAX_DISORDER))
		op->missing |= MISSING_EVENTS;
	task->last_ts = MAX(task->last_ts, step->ts);
	task->last_pid = step->event->pid;
	task->origins |= BIT(origin_of(step));
	if (unlikely(task->ended) && !follows_end(step))
		restart(tl, task, ORIGIN_STOCK);
	tl->sees_sends |= step->kind >= STEP_SEND_START && step->kind <= STEP_SEND_DONE;
	if (step->n.xid != NONE) {
		tl->sees_xids = true;
		task_set_xid(tl, task, step->n.xid);
	}

	if (step->from_module && step->n.xprt != NONE) {
		if (!task->transport || task->transport->xprt != step->n.xprt)
			transport_attach(task, transport_by_id(tl, step->n.xprt));
		op->xprt = step->n.xprt;

		/* A request belongs to the connection that it was last sent on. */
		if ((step->kind == STEP_SEND_DONE && !step->n.status) ||
		    (!task->has_flown && (step->kind == STEP_REPLY || step->n.attempts > 0)))
			op->generation = step->n.generation > 0 ? step->n.generation : NONE;
	} else if (unlikely(!task->transport) && !step->from_module) {
		transport_attach_by_client(tl, task, step->kind == STEP_BEGIN);
	}
	if (step->n.transport != NONE) {
		op->transport = (u8)step->n.transport;
		transport_learn_kind(task->transport, step->n.transport);
	}
}

static inline void apply_step(struct timeline *tl, struct task *task, const struct step *step)
{
	switch (step->kind) {
	case STEP_BEGIN:
		on_begin(tl, task, step);
		break;
	case STEP_RUN:
		task->run = RUN_RUNNING;
		task->pass.run_status = step->n.status;
		break;
	case STEP_NAME:
		learn_name(&task->req, step);
		task->named = true;
		task->run = RUN_RUNNING;
		transmission_step(tl, task, step);
		break;
	case STEP_END:
		on_end(tl, task, step);
		break;
	case STEP_STAMPS:
		on_stamps(tl, task, step);
		break;
	case STEP_FREE:
		on_free(tl, task, step);
		break;
	default:
		transmission_step(tl, task, step);
	}
}

void request_step(struct timeline *tl, const struct step *step)
{
	bool has_key = likely(step->n.task != NONE);
	struct task *task = has_key ? task_for(tl, step) : old_task_of_transmission(tl, step);

	if (unlikely(tl->config.keep_events) && task)
		operation_log(tl, &task->req.op, step);
	if (unlikely(!task || step->kind == STEP_NOTE))
		return;
	if (unlikely(tl->counters))
		send_span_step(tl, task, step);

	/* Nearly half of a full capture's steps only say that a running task still runs. */
	if (step->kind == STEP_RUN && task->run == RUN_RUNNING && !task->ended &&
	    step->ts >= task->last_ts && !in_gap(tl, step->ts)) {
		task->last_ts = step->ts;
		task->last_pid = step->event->pid;
		task->pass.run_status = step->n.status;
		return;
	}
	take_step(tl, task, step);
	apply_step(tl, task, step);
	phase_update(tl, task, step->ts);
	if (task->ended)
		tasks_flush(tl);
}
