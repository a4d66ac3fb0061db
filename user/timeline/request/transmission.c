// SPDX-License-Identifier: GPL-2.0
/* A request's message within one pass: its waits, its transmissions and its reply. */
#include <errno.h>

#include "decode/codes.h"
#include "decode/rules.h"
#include "timeline/connection/connection.h"
#include "timeline/request/task.h"
#include "util/intern.h"

void pass_start(struct task *task, enum message_state message)
{
	task->pass = (struct pass){
		.message = message,
		.ready_at = NONE,
		.sent_at = TIME_MAX,
		.replied_at = NONE,
		.length = NONE,
		.run_status = NONE,
	};
}

/* A step that only comes before a transmission. */
static void before_send(struct task *task)
{
	if (task->pass.message == MESSAGE_REPLIED) {
		bool has_xid = task->pass.has_xid;

		pass_start(task, MESSAGE_UNSENT);
		task->pass.has_xid = has_xid;
	}
	task->pass.message = MESSAGE_UNSENT;
}

static void on_allocate(struct task *task, const struct step *step)
{
	before_send(task);
	task->pass.allocated = !step->n.status;
	task->pass.after_error = step->n.status != NONE && step->n.status;
	task->pass.ready_at = step->ts;
	if (!step->from_module || task->run != RUN_UNSEEN)
		task->run = RUN_RUNNING;
}

static void on_send_start(struct task *task, const struct step *step)
{
	struct pass *pass = &task->pass;

	if (pass->message == MESSAGE_REPLIED)
		before_send(task);
	pass->message = MESSAGE_SENDING;
	pass->reported = 0;
	pass->connecting = false;
	pass->ready_at = step->ts;
	pass->length = step->n.bytes_sent;
}

static u64 work_key(const struct step *step)
{
	if (step->n.cq == NONE || step->n.work_id == NONE)
		return 0;
	return ((u64)step->n.cq << 32 | (u32)step->n.work_id) + 1;
}

static void on_post(struct timeline *tl, struct task *task, const struct step *step)
{
	if (task->pass.message == MESSAGE_REPLIED)
		before_send(task);
	task->pass.reported = 0;
	task->posted_at = step->ts;
	task->req.send_ack_ns = NONE;
	task_set_work(tl, task, step->n.signaled > 0 ? work_key(step) : 0);
	phase_send(task, step->ts, true);
}

static void on_send_failed(struct timeline *tl, struct task *task, const struct step *step)
{
	struct transport *transport = task->transport;

	/* On RDMA, -EAGAIN means that memory regions ran out, which a worker soon mends. */
	bool starved = step->n.status == -EBADSLT || (step->n.status == -EAGAIN && transport &&
						      transport->kind == XPRT_TRACE_TRANSPORT_TCP);

	task->pass.message = MESSAGE_UNSENT;
	task->pass.allocated = true;
	task->pass.starved |= starved;
	tl->sees_send_ends = true;
	if (!starved && step->n.status != -EAGAIN) {
		task->failed_sends[origin_of(step)]++;
		task->req.failed_sends = MAX(task->req.failed_sends,
					     task->failed_sends[origin_of(step)]);
		task->req.send_status = step->n.status;
	}
	if (starved && transport)
		transport_set_blocked(tl, transport, step->ts);
}

void request_sent(struct timeline *tl, struct task *task, const struct step *step)
{
	struct task_counts *counts = &task->seen[origin_of(step)];
	struct pass *pass = &task->pass;
	bool repeated = pass->reported & BIT(origin_of(step));
	bool is_new = repeated || pass->message < MESSAGE_IN_FLIGHT;

	/* The kernel also reports a transmission that it skipped, as the reply had come. */
	if (step->from_module ? step->n.age_ns == NONE :
				repeated && pass->message == MESSAGE_REPLIED)
		return;
	pass->reported = (is_new ? 0 : pass->reported) | BIT(origin_of(step));
	pass->allocated = true;
	tl->sees_send_ends = true;
	counts->attempts = add_count(counts->attempts, 1);
	counts->bytes_sent = add_count(counts->bytes_sent,
				       step->from_module ? step->n.bytes_sent : pass->length);
	if (step->n.credits != NONE)
		task->req.credits = step->n.credits;
	phase_send(task, step->from_module ? step->ts - step->n.age_ns : step->ts, is_new);

	if (!task->transport)
		return;
	task->transport->blocked = false;
	if (unlikely(task->transport->helps_xprt != NONE) && !proc_is_null(task->req.proc))
		task->transport->helps_xprt = NONE;
	if (unlikely(!trace_shows_ends(tl)))
		missed_ends_at_send(tl, task->transport, step);
	if (step->from_module)
		module_conn_sent(tl, task->transport, step);
	else if (task->transport->xprt == NONE)
		stock_conn_sent(tl, task, step->ts);
}

/* The thread that has just asked for a connection names the sleeper's peer. */
static void await_connection(struct timeline *tl, struct task *task, const struct step *step)
{
	struct thread *thread = thread_of(tl, step);

	if (thread->connect_at != NONE && thread->connect_at >= task->pass.ready_at &&
	    thread->connect_at >= path_begin(&task->req.op.path)) {
		transport_learn_peer(tl, task, thread->connect_peer);
		task->attempt = thread->attempt;
		task->pass.message = MESSAGE_UNSENT;
	} else if (stock_shows(tl, STEP_BIT(CONNECT)) && !tl->sees_sends) {
		task->pass.message = MESSAGE_UNSEEN;
	} else if (task->pass.message == MESSAGE_UNSENT) {
		old_infer_transmission(tl, task, step);
	}
	thread->connect_at = NONE;
	task->pass.connecting = task->pass.message == MESSAGE_UNSENT;
}

static void enter_other_queue(struct task *task, const struct step *step)
{
	const char *name = intern(step->queue_name);

	if (name != task->other_queue)
		task->other_queue_ns = 0;
	task->other_queue = name;
	task->asleep_since = name ? step->ts : 0;
}

void request_leave_queue(struct task *task, s64 ts)
{
	struct request *req = &task->req;

	if (!task->asleep_since)
		return;
	task->other_queue_ns += MAX(ts - task->asleep_since, 0);
	task->asleep_since = 0;
	if (task->other_queue_ns > req->wait_queue_ns) {
		req->wait_queue = task->other_queue;
		req->wait_queue_ns = task->other_queue_ns;
	}
}

void request_fall_asleep(struct task *task, const struct step *step)
{
	task->run = RUN_ASLEEP;
	task->queue = step->n.queue == NONE ? WAIT_OTHER : step->n.queue;
	if (task->queue == WAIT_OTHER)
		enter_other_queue(task, step);
}

static void on_sleep(struct timeline *tl, struct task *task, const struct step *step)
{
	struct pass *pass = &task->pass;
	bool woke_unseen = task->run == RUN_ASLEEP && task->queue == WAIT_PENDING &&
			   step->n.queue == WAIT_SENDING;
	bool unsent = pass->message <= MESSAGE_UNSENT || pass->timed_out || woke_unseen;

	/* Its message is still to be sent, and no step said that the last try failed. */
	if (unlikely(!tl->sees_send_ends) && pass->message != MESSAGE_REPLIED &&
	    pass->message > MESSAGE_UNSENT && step->n.code != NONE &&
	    step->n.code & TASK_NEEDS_SEND) {
		pass->message = MESSAGE_UNSENT;
		unsent = true;
	}
	request_fall_asleep(task, step);

	/* Another task can send this one's message while it is on its way to either queue. */
	if (task->queue == WAIT_PENDING && pass->message == MESSAGE_SENDING && !tl->sees_send_ends)
		phase_send(task, step->ts, true);
	else if (task->queue == WAIT_PENDING && unsent)
		await_connection(tl, task, step);
	else if (task->queue != WAIT_PENDING && (task->queue != WAIT_SENDING || unsent))
		before_send(task);
	pass->connecting |= task->queue == WAIT_BINDING;
}

void request_wake(struct timeline *tl, struct task *task, enum wait_queue queue,
		  const struct step *step)
{
	task->run = RUN_RUNNABLE;
	if (queue != WAIT_PENDING)
		return;
	if (task->attempt)
		stock_conn_waiter_woke(tl, task, step);
	if (task->pass.message == MESSAGE_SENDING && !tl->sees_send_ends) {
		task_skip_unseen_send(tl, task);
		task->pass.message = MESSAGE_IN_FLIGHT;
	}
	if (task->pass.message != MESSAGE_IN_FLIGHT)
		return;

	/* After a time-out, NFSv4 goes on waiting for the same transmission. */
	if (step->n.status == -ETIMEDOUT)
		task->pass.timed_out = true;
	else if (step->n.status >= 0)
		task->pass.message = MESSAGE_REPLIED;
	else
		task->pass.message = MESSAGE_UNSENT;
}

/* It stands in for the lookup of the reply, where that was not recorded. */
static void on_credits(struct timeline *tl, struct task *task, const struct step *step)
{
	task->req.credits = step->n.credits;
	task->pass.answered = true;
	if (task->ended || task->pass.message == MESSAGE_REPLIED ||
	    module_shows(tl, STEP_BIT(SEND_DONE) | STEP_BIT(REPLY)))
		return;
	task_skip_unseen_send(tl, task);
	phase_reply(task, step->ts, NONE);
}

static void on_reply(struct task *task, const struct step *step)
{
	struct task_counts *counts = &task->seen[ORIGIN_MODULE];

	counts->bytes_received = add_count(NONE, step->n.bytes_received);
	phase_reply(task, step->ts - MAX(step->n.age_ns, 0), MAX(step->n.rtt_ns, 0));
}

static void on_decode(struct task *task, const struct step *step)
{
	struct task_counts *counts = &task->seen[ORIGIN_STOCK];

	task->run = RUN_RUNNING;
	task->pass.message = MESSAGE_REPLIED;
	counts->bytes_received = add_count(counts->bytes_received, step->n.bytes_received);
}

void transmission_step(struct timeline *tl, struct task *task, const struct step *step)
{
	switch (step->kind) {
	case STEP_NAME:
		before_send(task);
		break;
	case STEP_RESERVE:
		/* The task that frees a slot hands it to a sleeper. */
		task->run = task->run == RUN_ASLEEP ? RUN_ASLEEP : RUN_RUNNING;
		before_send(task);
		break;
	case STEP_MARSHAL:
		if (task->pass.message == MESSAGE_REPLIED)
			before_send(task);
		break;
	case STEP_ALLOCATE:
		on_allocate(task, step);
		break;
	case STEP_SLEEP:
		on_sleep(tl, task, step);
		break;
	case STEP_WAKE:
		request_wake(tl, task, step->n.queue == NONE ? WAIT_OTHER : step->n.queue, step);
		break;
	case STEP_SEND_START:
		on_send_start(task, step);
		break;
	case STEP_POST:
		on_post(tl, task, step);
		break;
	case STEP_SEND_DONE:
		if (step->n.status && step->n.status != NONE)
			on_send_failed(tl, task, step);
		else
			request_sent(tl, task, step);
		break;
	case STEP_REPLY:
		task_skip_unseen_send(tl, task);
		on_reply(task, step);
		break;
	case STEP_CREDITS:
		on_credits(tl, task, step);
		break;
	case STEP_DECODE:
		task_skip_unseen_send(tl, task);
		on_decode(task, step);
		break;
	default:
		break;
	}
}

void request_lookup(struct timeline *tl, const struct step *step)
{
	struct task *task = step->n.status ? NULL : task_by_xid(tl, step->n.xid, step->peer);

	if (!task)
		return;
	operation_log(tl, &task->req.op, step);
	task_regain_sight(tl, task, step->ts);
	task->last_ts = MAX(task->last_ts, step->ts);
	task->last_pid = step->event->pid;
	transport_learn_peer(tl, task, step->peer);
	if (unlikely(!tl->sees_send_ends) && task->transport && task->transport->xprt == NONE)
		stock_conn_sent(tl, task, step->ts);
	task_skip_unseen_send(tl, task);
	phase_reply(task, step->ts, NONE);
	phase_update(tl, task, step->ts);
}

void request_send_completed(struct timeline *tl, const struct step *step)
{
	struct task *task = work_key(step) ? map_get(&tl->sends, work_key(step)) : NULL;

	if (!task)
		return;
	operation_log(tl, &task->req.op, step);
	if (step->n.code == WC_SUCCESS && !in_gap(tl, task->posted_at) &&
	    step->ts >= task->posted_at)
		task->req.send_ack_ns = step->ts - task->posted_at;
	task_set_work(tl, task, 0);
}
