// SPDX-License-Identifier: GPL-2.0
/* Requests on kernels before 5.3, where fewer events name their task. */
#include "timeline/connection/connection.h"
#include "timeline/request/task.h"

/* Before 4.20 a task sends only its own message, and then goes to sleep at once. */
static bool claim_transmission(struct timeline *tl, struct task *task, const struct step *sleep)
{
	struct thread *thread = thread_of(tl, sleep);
	const struct path *path = &task->req.op.path;
	struct step sent = *sleep;

	sent.ts = thread->sent_at;
	thread->sent_at = 0;
	if (!sent.ts || sent.ts < path->marks[path->count - 1].start ||
	    map_get(&tl->xids, thread->sent_xid))
		return false;
	task_set_xid(tl, task, thread->sent_xid);
	transport_learn_peer(tl, task, thread->sent_peer);
	request_sent(tl, task, &sent);
	return true;
}

/* One queue serves for replies and connections. With no send seen, the task's state tells which. */
void old_infer_transmission(struct timeline *tl, struct task *task, const struct step *step)
{
	bool needs_reply = step->n.code & TASK_NEEDS_REPLY;

	if (!step_flag(step, TASK_HAS_SENT) || step->n.code == NONE ||
	    step->n.code & TASK_NEEDS_SEND)
		return;
	if ((!needs_reply && claim_transmission(tl, task, step)) || tl->sees_sends)
		return;
	tl->infers_sends = true;
	if (task->transport)
		task->transport->hides_stalls = true;
	if (needs_reply || (!task->has_flown && task->begun))
		phase_send(task, step->ts, true);
	else
		task->pass.message = MESSAGE_UNSEEN;
}

/* Before 5.1 a transmission names its peer and XID, but no task. */
struct task *old_task_of_transmission(struct timeline *tl, const struct step *step)
{
	struct transport *transport = transport_by_peer(tl, step->peer);
	struct task *task = task_by_xid(tl, step->n.xid, step->peer);
	struct thread *thread = thread_of(tl, step);

	tl->infers_sends = true;
	if (transport)
		transport->hides_stalls = true;
	thread->sent_at = task || step->n.status ? 0 : step->ts;
	thread->sent_xid = step->n.xid;
	thread->sent_peer = step->peer;
	if (task)
		task_regain_sight(tl, task, step->ts);
	return task;
}

/*
 * Before 5.3 the stamps come when the slot is released. By then a task that
 * restarts can be asleep, and before 5.1 nothing else marks a pass's end.
 */
void old_end_at_stamps(struct timeline *tl, struct task *task, const struct step *step)
{
	if (task->run == RUN_ASLEEP && (task->queue == WAIT_DELAY || task->queue == WAIT_OTHER)) {
		task->restarts[ORIGIN_STOCK] += !tl->sees_ends && step->n.xid != NONE;
		task->pass.has_xid = false;
		return;
	}
	if (!(task->req.op.missing & MISSING_EVENTS))
		task->req.status = task->pass.run_status;
	task_end(tl, task, step);
}
