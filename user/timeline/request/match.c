// SPDX-License-Identifier: GPL-2.0
/*
 * Which request a step belongs to.
 *
 * A request's key is its client and task id. Client ids are reused and task
 * ids wrap at 16 bits, so a request that hangs can share its key with newer ones.
 */
#include <stdlib.h>

#include "timeline/connection/connection.h"
#include "timeline/request/task.h"

/* No client runs 65,536 tasks faster than this. */
#define MIN_WRAP_NS (30 * NS_PER_MS)

/* Such a step says too little to be a request's first. */
static bool is_remark(const struct step *step)
{
	return step->kind == STEP_NOTE || step->kind == STEP_FAILURE;
}

void task_set_xid(struct timeline *tl, struct task *task, s64 xid)
{
	s64 old = task->req.xid;

	task->pass.has_xid = xid != NONE;
	if (xid == old)
		return;
	if (old != NONE) {
		struct task *other = map_put(&tl->xids, old, task->same_xid);

		if (other != task) {
			map_put(&tl->xids, old, other);
			while (other->same_xid != task)
				other = other->same_xid;
			other->same_xid = task->same_xid;
		}
	}
	task->req.xid = xid;
	if (xid != NONE)
		task->same_xid = map_put(&tl->xids, xid, task);
}

static bool awaits_reply(const struct task *task, const char *peer)
{
	const char *known = task->transport ? task->transport->peer : NULL;

	return !task->ended && task->pass.message != MESSAGE_UNSENT &&
	       (!known || !peer || known == peer);
}

/* Each transport counts its own XIDs, so two requests can have the same. */
struct task *task_by_xid(struct timeline *tl, u32 xid, const char *peer)
{
	struct task *task = map_get(&tl->xids, xid);
	struct task *found = NULL;

	if (!task || !task->same_xid)
		return task && !task->ended ? task : NULL;
	for (int i = 0; task; task = task->same_xid) {
		if (++i > MAX_SAME_KEY || (found && awaits_reply(task, peer)))
			return NULL;
		if (awaits_reply(task, peer))
			found = task;
	}
	return found;
}

void task_set_work(struct timeline *tl, struct task *task, u64 key)
{
	struct task *former;

	if (task->work_key)
		map_remove(&tl->sends, task->work_key);
	task->work_key = key;
	former = key ? map_put(&tl->sends, key, task) : NULL;
	if (former)
		former->work_key = 0;
}

/* Whether @step, which has another XID than @task's, can be @task's all the same. */
static bool xid_may_change(const struct task *task, const struct step *step)
{
	if (task->blind || task->req.op.missing & MISSING_EVENTS)
		return false;
	return step->kind == STEP_RESERVE || task->ended || task->pass.message == MESSAGE_REPLIED;
}

static bool has_other_xid(const struct task *task, const struct step *step)
{
	return step->n.xid != NONE && step->n.xid != task->req.xid && task->pass.has_xid;
}

static bool xid_fits(const struct task *task, const struct step *step)
{
	return !has_other_xid(task, step) || xid_may_change(task, step);
}

/* How well @step suits @task, when several tasks have its key. */
static int suitability(const struct task *task, const struct step *step)
{
	bool asleep = task->run == RUN_ASLEEP;
	bool same_thread = task->last_pid == step->event->pid;

	if (step->n.xid != NONE && step->n.xid == task->req.xid)
		return 8;
	if (step->n.xid != NONE || step->from_module)
		return !task->pass.has_xid * 4 +
		       (step->from_module && task->req.op.xprt == step->n.xprt) * 2;

	switch (step->kind) {
	case STEP_WAKE:
		return (asleep && task->queue == step->n.queue) * 4 +
		       (task->pass.message == MESSAGE_REPLIED) * 2;
	case STEP_SEND_START:
		return (task->pass.message == MESSAGE_UNSENT) * 4 + !asleep;
	case STEP_POST:
		return (task->pass.message == MESSAGE_SENDING) * 4;
	case STEP_CREDITS:
		return (task->pass.message == MESSAGE_REPLIED) * 4 + same_thread;
	default:
		return !asleep * 4 + !task->ended * 2 + same_thread;
	}
}

/* A tie goes to the newest, and leaves it in doubt. */
static struct task *choose(struct task *task, const struct step *step)
{
	struct task *best = NULL;
	struct task *rival = NULL;
	int best_score = -1;

	for (; task; task = task->same_key) {
		int score = suitability(task, step);

		if (!xid_fits(task, step) || score < best_score)
			continue;
		rival = score == best_score ? task : NULL;
		best = rival ? best : task;
		best_score = score;
	}
	if (rival && !is_remark(step))
		best->rival_began = MAX(path_begin(&rival->req.op.path), 1);
	return best;
}

/*
 * The kernel says when the pass that ends now @began; NONE if it does not. Unless that is
 * nearer to @task's own begin than to its rival's, the steps may have been mixed up.
 */
void task_resolve_doubt(struct timeline *tl, struct task *task, s64 began)
{
	s64 own = path_begin(&task->req.op.path);

	if (began == NONE || own - task->rival_began < MIN_WRAP_NS ||
	    llabs(began - own) >= llabs(began - task->rival_began)) {
		for (struct task *at = map_get(&tl->tasks, task->key); at; at = at->same_key)
			at->req.op.missing |= MISSING_EVENTS;
	}
	task->rival_began = 0;
}

void task_abandon(struct timeline *tl, const struct task *task)
{
	tl->abandoned[task->key % NR_ABANDONED] = (struct abandoned){ task->key, task->req.xid,
								      true };
}

/* xprt_op_free comes before the release waits for the threads that are at work on the request. */
static bool is_straggler(const struct timeline *tl, const struct step *step)
{
	const struct abandoned *gone = &tl->abandoned[task_key(step) % NR_ABANDONED];

	return step->kind >= STEP_SEND_START && step->kind <= STEP_CREDITS && gone->valid &&
	       gone->key == task_key(step) && (step->n.xid == NONE || step->n.xid == gone->xid);
}

static struct task *find(struct timeline *tl, const struct step *step)
{
	struct task *first = map_get(&tl->tasks, task_key(step));
	struct task *task;

	tl->recent = NULL;
	if (step->kind == STEP_BEGIN)
		return task_begin(tl, step, first);

	/* Where no end is ever shown, a new XID after the reply is all that shows a new task. */
	if (first && unlikely(!trace_shows_ends(tl)) && first->pass.message == MESSAGE_REPLIED &&
	    !first->ended && has_other_xid(first, step) && !stock_shows(tl, STEP_BIT(BEGIN)))
		return task_begin(tl, step, first);
	if (first && !first->same_key && xid_fits(first, step)) {
		tl->recent = first;
		return first;
	}
	task = choose(first, step);
	if (task || is_remark(step) || is_straggler(tl, step) ||
	    (step->kind == STEP_EXIT && stock_shows(tl, STEP_BIT(END))))
		return task;
	return task_create(tl, step);
}

struct task *task_for(struct timeline *tl, const struct step *step)
{
	struct task *task = tl->recent;

	if (!task || task->key != task_key(step) || step->kind == STEP_BEGIN ||
	    has_other_xid(task, step))
		task = find(tl, step);
	if (task && !is_remark(step))
		task_regain_sight(tl, task, step->ts);
	return task;
}
