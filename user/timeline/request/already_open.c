// SPDX-License-Identifier: GPL-2.0
/* Requests that were open before the trace began, from a list of the host's RPC tasks. */
#include "timeline/call/call.h"
#include "timeline/connection/connection.h"

/* One queue serves to wait for a connection and for a reply. */
static enum message_state message_of(const struct step *step)
{
	if (step->n.queue == NONE || !step->queue_name.len)
		return MESSAGE_UNSEEN;
	if (step->n.queue != WAIT_PENDING)
		return MESSAGE_UNSENT;
	if (step->n.connected != NONE)
		return step->n.connected ? MESSAGE_IN_FLIGHT : MESSAGE_UNSENT;
	if (step->n.flags == NONE)
		return MESSAGE_UNSEEN;
	return step_flag(step, TASK_HAS_SENT) ? MESSAGE_IN_FLIGHT : MESSAGE_UNSENT;
}

static void take_state(struct timeline *tl, struct task *task, const struct step *step)
{
	task->pass.message = message_of(step);
	task->has_flown = task->pass.message == MESSAGE_IN_FLIGHT;
	if (task->has_flown)
		task->pass.sent_at = step->ts;
	if (step->queue_name.len)
		request_fall_asleep(task, step);
	phase_update(tl, task, step->ts);
	task->was_listed_asleep = task->run == RUN_ASLEEP;
}

static void take_identity(struct timeline *tl, struct task *task, const struct step *step)
{
	struct request *req = &task->req;

	if (!req->proc)
		request_learn_name(req, step);
	task->named = true;
	if (req->xid == NONE && step->n.xid != NONE)
		task_set_xid(tl, task, step->n.xid);
	if (!task->transport && step->from_module && step->n.xprt >= 0) {
		transport_attach(task, transport_by_id(tl, step->n.xprt));
		req->op.xprt = step->n.xprt;
	}
	if (!req->op.peer)
		req->op.peer = step->peer;
	if (task->has_owner)
		return;
	owner_learn(tl, &req->owner, step);
	if (step->n.fileid && step->n.fileid != NONE) {
		req->fileid = step->n.fileid;
		req->dev = step->n.dev > 0 ? step->n.dev : NONE;
	}
}

void request_already_open(struct timeline *tl, const struct step *step)
{
	struct task *task = map_get(&tl->tasks, task_key(step));
	bool is_new = !task;
	struct operation *op;

	/* A task stays on the kernel's list for a moment after its last event. */
	if (is_new && step->from_module && !step->queue_name.len)
		return;
	if (is_new)
		task = task_create(tl, step);
	else if (task->ended ||
		 (step->n.xid != NONE && task->pass.has_xid && step->n.xid != task->req.xid))
		return;
	op = &task->req.op;
	operation_log(tl, op, step);
	take_identity(tl, task, step);
	if (is_new)
		take_state(tl, task, step);
	if (!(op->missing & MISSING_START))
		return;
	op->predates_trace = true;
	if (step->n.age_ns >= 0) {
		path_extend(&op->path, PHASE_UNKNOWN, step->ts - step->n.age_ns);
		op->missing &= ~MISSING_START;
	}
}
