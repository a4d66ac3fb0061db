// SPDX-License-Identifier: GPL-2.0
/* A request's life: its begin, its passes and its end. */
#include <errno.h>

#include "decode/codes.h"
#include "model/attribute.h"
#include "timeline/call/call.h"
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

	attributes_init(req);
	req->credits = req->retransmissions = req->rdma_retries = NONE;
	req->owner = OWNER_UNKNOWN;
	req->op.missing |= MISSING_START;
	req->client = step->n.client < 0 ? NONE : step->n.client;
	req->task = step->n.task;
	task->seen[ORIGIN_STOCK] = task->seen[ORIGIN_MODULE] = task->freed = nothing;
	pass_start(task, MESSAGE_UNSEEN);
}

/* The last name counts: NFSv4 may turn an OPEN into an OPEN_NOATTR once it has begun. */
void request_learn_name(struct request *req, const struct step *step)
{
	if (!step->proc.len || (req->proc && span_is(step->proc, req->proc)))
		return;
	req->proc = intern(step->proc);
	req->program = intern(step->program);
	req->version = step->n.version;
}

static void on_begin(struct timeline *tl, struct task *task, const struct step *step)
{
	struct request *req = &task->req;

	task->begun |= BIT(origin_of(step));
	task->pass.message = MESSAGE_UNSENT;
	req->op.missing &= ~MISSING_START;
	req->pid = step->event->pid < 0 ? NONE : step->event->pid;
	request_learn_name(req, step);
	if (step->from_module || !*req->comm)
		span_copy(req->comm, sizeof(req->comm), step->comm);
	if (unlikely(!trace_shows_ends(tl)))
		missed_ends_at_begin(tl, task, step);
	if (!step->from_module) {
		task->run = step_flag(step, TASK_ASYNC) ? RUN_RUNNABLE : RUN_RUNNING;
		path_rename(&req->op.path, PHASE_QUEUE,
			    task->run == RUN_RUNNING ? PHASE_CLIENT : PHASE_SCHED);
		thread_of(tl, step)->sync_key = task->run == RUN_RUNNING ? task->key : 0;
	}
	nfs_take_hints(tl, task, step);
	if (module_has_calls(tl))
		owner_take_hint(tl, task, step);
	else if (tl->callers.count)
		calls_task_began(tl, task);
}

static void on_end(struct timeline *tl, struct task *task, const struct step *step)
{
	struct path *path = &task->req.op.path;

	/* No step showed it running, so the wait for a CPU cannot be told from decoding. */
	if (task->pass.message == MESSAGE_REPLIED && path_phase(path) == PHASE_SCHED)
		path_paint(path, path->marks[path->count - 1].start, TIME_MAX, PHASE_REPLY);
	if (!task->ended)
		task_skip_unseen_send(tl, task);
	task->req.status = step->n.status;
	task->pass.end_inferred = false;
	tl->sees_ends = true;
	task_end(tl, task, step);
}

/* @step shows that the pass is over, in a trace that has not had an event for that so far. */
void request_infer_end(struct timeline *tl, struct task *task, const struct step *step)
{
	bool saw_ends = tl->sees_ends;

	if (task->ended) {
		if (task->req.status == NONE)
			task->req.status = step->n.status;
		return;
	}
	on_end(tl, task, step);
	task->pass.end_inferred = true;
	tl->sees_ends = saw_ends || step->kind == STEP_RUN;
}

/* Text names the last action. Before 5.1, a task that is killed without a slot has only that. */
static bool is_last_action(const struct timeline *tl, const struct task *task,
			   const struct step *step)
{
	if (likely(stock_shows(tl, STEP_BIT(END))))
		return false;
	if (step->n.final != NONE)
		return step->n.final;
	return step->n.status == -KERNEL_ERESTARTSYS && task->run == RUN_RUNNABLE &&
	       !task->has_flown && task->req.xid == NONE;
}

static void on_run(struct timeline *tl, struct task *task, const struct step *step)
{
	tl->sees_actions |= step->n.final != NONE;
	if (unlikely(task->run == RUN_ASLEEP) && !stock_shows(tl, STEP_BIT(WAKE)))
		request_wake(tl, task, task->queue, step);
	if (is_last_action(tl, task, step))
		request_infer_end(tl, task, step);
	task->run = RUN_RUNNING;
	task->pass.run_status = step->n.status;
}

/* rpc_call_rpcerror has only a status, and follows the event that says more. */
static void note_failure(struct task *task, const struct step *step)
{
	struct request *req = &task->req;

	if (step->n.cause == FAILURE_DECODE && task->pass.message < MESSAGE_IN_FLIGHT &&
	    task->pass.allocated)
		return; /* it is the call that did not fit its buffer */
	if (step->n.cause != NONE)
		req->failure = step->n.cause;
	else if (step->n.status == -ETIMEDOUT)
		req->failure = FAILURE_TIMEOUT;
}

static void on_stamps(struct timeline *tl, struct task *task, const struct step *step)
{
	struct transport *transport = task->transport;

	request_learn_name(&task->req, step);
	task->named = true;
	task->pass.counted = true;
	if (!task->ended && task->run != RUN_ASLEEP)
		task_skip_unseen_send(tl, task);
	if (unlikely(task->rival_began) && step->n.total_ns != NONE)
		task_resolve_doubt(tl, task, step->ts - step->n.total_ns);
	phase_apply_stamps(task, step);
	if (!task->ended)
		old_end_at_stamps(tl, task, step);
	if (step->n.xprt < 0)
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
	req->restart_status = request_failed(req) || req->nfs_status == NONE ? req->status :
									       req->nfs_status;
	req->nfs_status = NONE;
	req->failed_op = NULL;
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

	request_learn_name(&task->req, step);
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

	if (!task->ended && n->attempts > 0)
		task_skip_unseen_send(tl, task);
	if (unlikely(task->rival_began) && n->total_ns != NONE)
		task_resolve_doubt(tl, task, step->ts - n->total_ns);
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
static bool follows_end(const struct task *task, const struct step *step)
{
	if (step->kind == STEP_NFS_STATUS)
		return step->n.xid == task->req.xid;
	if (step->kind == STEP_END)
		return task->pass.end_inferred;
	if (step->kind == STEP_CREDITS)
		return step->n.xid == task->req.xid || !task->pass.has_xid;
	return step->kind >= STEP_STAMPS || step->kind == STEP_SEND_DONE ||
	       step->kind == STEP_REPLY;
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
	task->made_by_nfs = false;
	if (unlikely(task->was_listed_asleep)) {
		/* Only stock events would say that it has woken. */
		task->was_listed_asleep = false;
		if (step->from_module && !stock_shows(tl, STEP_BIT(WAKE)))
			task->run = RUN_UNSEEN;
	}
	if (unlikely(task->asleep_since))
		request_leave_queue(task, step->ts);
	if (unlikely(task->ended) && !follows_end(task, step))
		restart(tl, task, ORIGIN_STOCK);
	tl->sees_sends |= step->kind >= STEP_SEND_START && step->kind <= STEP_SEND_DONE;
	if (step->n.xid != NONE) {
		/* Only requests over RDMA have these, so the lack of one proves nothing. */
		tl->sees_xids |= step->kind != STEP_MARSHAL && step->kind != STEP_CREDITS;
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
		on_run(tl, task, step);
		break;
	case STEP_EXIT:
		request_infer_end(tl, task, step);
		break;
	case STEP_NAME:
		request_learn_name(&task->req, step);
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

/* Nearly half of a full capture's steps only say that a running task still runs. */
static inline bool still_runs(const struct timeline *tl, const struct task *task,
			      const struct step *step)
{
	return step->kind == STEP_RUN && task->run == RUN_RUNNING && !task->ended &&
	       step->ts >= task->last_ts && !in_gap(tl, step->ts) && step->n.final <= 0;
}

/* Takes @step if it does not move @task along. */
static inline bool take_remark(struct timeline *tl, struct task *task, const struct step *step)
{
	switch (step->kind) {
	case STEP_NOTE:
		return true;
	case STEP_EXIT:
		return stock_shows(tl, STEP_BIT(END));
	case STEP_MARSHAL:
		return step->n.xid == task->req.xid;
	case STEP_FAILURE:
		note_failure(task, step);
		return true;
	case STEP_NFS_STATUS:
		if (task->ended && !follows_end(task, step))
			restart(tl, task, ORIGIN_STOCK);
		nfs_take_status(tl, task, step);
		return true;
	default:
		/* Another CPU's clock is a little behind: this came before the end. */
		return unlikely(task->ended) && step->ts < task->req.op.path.end &&
		       step->ts >= task->req.op.path.end - MAX_DISORDER && !follows_end(task, step);
	}
}

/* Apart, so that the steps that change nothing need not set up its large frame. */
static __attribute__((noinline)) void move_on(struct timeline *tl, struct task *task,
					      const struct step *step)
{
	take_step(tl, task, step);
	apply_step(tl, task, step);
	phase_update(tl, task, step->ts);
	if (task->ended)
		tasks_flush(tl);
}

void request_step(struct timeline *tl, const struct step *step)
{
	bool has_key = likely(step->n.task != NONE);
	struct task *task = has_key ? task_for(tl, step) : old_task_of_transmission(tl, step);

	if (unlikely(!task))
		return;
	if (unlikely(tl->config.keep_events))
		operation_log(tl, &task->req.op, step);
	if (take_remark(tl, task, step))
		return;
	if (unlikely(tl->counters))
		send_span_step(tl, task, step);
	if (still_runs(tl, task, step)) {
		task->last_ts = step->ts;
		task->last_pid = step->event->pid;
		task->pass.run_status = step->n.status;
		return;
	}
	move_on(tl, task, step);
}
