// SPDX-License-Identifier: GPL-2.0
/*
 * The requests in the making, and when one is over.
 *
 * Stock events never say that a task has ended for good, because a restart
 * looks the same until its next step: an ended task lingers until its thread
 * ends another, its key is reused, or enough time has passed.
 */
#include "timeline/call/call.h"
#include "timeline/connection/connection.h"
#include "timeline/request/task.h"
#include "util/alloc.h"

/* Live output cannot wait long for a restart that may never come. */
#define LINGER_LIVE (80 * NS_PER_MS)
#define LINGER_CAPTURE (10 * NS_PER_S)

/* Ended requests queue behind one that lingers, to keep their order, up to this many. */
#define MAX_QUEUED 512
#define MAX_SKIPS 8

/* Well below the 65,536 tasks after which their ids wrap. */
#define MAX_WITHOUT_ENDS 4096

static struct task_list *list_of(struct timeline *tl, const struct task *task)
{
	if (task->ended)
		return &tl->ended;
	return task->blind ? &tl->blind : &tl->open;
}

static void move(struct timeline *tl, struct task *task, bool ended, bool blind)
{
	TAILQ_REMOVE(list_of(tl, task), task, table_entry);
	tl->nr_ended += ended - task->ended;
	task->ended = ended;
	task->blind = blind;
	TAILQ_INSERT_TAIL(list_of(tl, task), task, table_entry);
}

static void forget_ender(struct task *task)
{
	if (task->ender)
		task->ender->ended = NULL;
	task->ender = NULL;
}

/* No further step can reach it by key. */
void task_settle(struct timeline *tl, struct task *task)
{
	struct task *other;

	if (task->settled)
		return;
	if (unlikely(task->rival_began))
		task_resolve_doubt(tl, task, NONE);
	task->settled = true;
	forget_ender(task);
	if (tl->recent == task)
		tl->recent = NULL;
	other = map_put(&tl->tasks, task->key, task->same_key);
	if (other == task)
		return;
	map_put(&tl->tasks, task->key, other);
	while (other->same_key != task)
		other = other->same_key;
	other->same_key = task->same_key;
}

/*
 * NFSv4 starts tasks that then find nothing to do, such as an OPEN that the
 * cache answers. They make no call, and the kernel does not count them. Stock
 * events do not even show their end, only that later tasks have come and gone.
 */
static bool made_no_call(const struct timeline *tl, const struct task *task)
{
	const struct request *req = &task->req;

	if (req->xid != NONE || task->named || task->has_flown || !tl->sees_xids ||
	    task->made_by_nfs || req->op.missing & (MISSING_START | MISSING_EVENTS))
		return false;
	if (task->ended)
		return !request_failed(req);
	return task->origins == BIT(ORIGIN_STOCK) && stock_shows(tl, STEP_BIT(SLEEP)) &&
	       task->run != RUN_ASLEEP && tl->last_done_start > task->last_ts;
}

static void yield(struct timeline *tl, struct task *task)
{
	struct operation *op = &task->req.op;

	if (!task->ended && !task->blind && !task_is_surely_open(tl, task))
		op->missing |= MISSING_END_EVENTS;
	if (task->ended)
		path_finish(&op->path, op->path.end);
	else if (task->blind || op->missing & MISSING_END_EVENTS)
		path_finish(&op->path, task->last_ts);
	else
		path_finish(&op->path, tl->now);
	if (unlikely(tl->nr_tries) && !task->call && !task->ended)
		tries_join(tl, task);
	request_complete(tl, task);
	sink_call(tl->config.sink, operation, op, 0);
}

static void retire(struct timeline *tl, struct task *task)
{
	struct operation *op = &task->req.op;
	bool is_request;

	task_settle(tl, task);
	transport_attach(task, NULL);
	if (unlikely(tl->counters))
		send_span_close(task, COUNT_UNREAD);
	is_request = !made_no_call(tl, task);
	if (is_request)
		yield(tl, task);
	if (task->call)
		calls_task_leaves(tl, task, is_request);
	task_set_xid(tl, task, NONE);
	task_set_work(tl, task, 0);
	operation_drop_log(op);
	TAILQ_REMOVE(list_of(tl, task), task, table_entry);
	TAILQ_INSERT_HEAD(&tl->spare, task, table_entry);
	tl->nr_ended -= task->ended;
	tl->nr_tasks--;
}

void task_give_up(struct timeline *tl, struct task *task)
{
	if (!task->ended && !made_no_call(tl, task)) {
		task->req.op.missing |= MISSING_EVENTS;
		move(tl, task, false, true);
	}
	retire(tl, task);
}

/*
 * Whether an ended task has another step to come, however long its thread is held up. This
 * holds live, where xprt_op_free and rpc_stats_latency are on whenever their groups are.
 */
static bool owes_step(const struct timeline *tl, const struct task *task)
{
	if (in_gap(tl, task->last_ts))
		return false;
	if (task->origins & BIT(ORIGIN_MODULE))
		return true;
	return task->pass.has_xid && !task->pass.counted && task->req.client != NONE;
}

void tasks_flush(struct timeline *tl)
{
	s64 linger = tl->config.source->info.live ? LINGER_LIVE : LINGER_CAPTURE;
	struct task *task;

	for (int skips = 0; (task = TAILQ_FIRST(&tl->ended));) {
		s64 quiet = tl->now - task->last_ts;
		bool overdue = quiet >= linger;

		if (task->settled || quiet >= LINGER_CAPTURE || (overdue && !owes_step(tl, task)))
			retire(tl, task);
		else if ((overdue || tl->nr_ended > MAX_QUEUED) && skips++ < MAX_SKIPS)
			move(tl, task, true, false);
		else
			break;
	}
}

void task_end(struct timeline *tl, struct task *task, const struct step *step)
{
	struct thread *thread = thread_of(tl, step);
	struct operation *op = &task->req.op;

	if (thread->ended && thread->ended != task) {
		if (!request_failed(&thread->ended->req) || thread->ended->made_by_nfs ||
		    trace_shows_restarts(tl))
			task_settle(tl, thread->ended);
		else
			forget_ender(thread->ended);
	}
	forget_ender(task);
	thread->ended = task;
	task->ender = thread;
	op->missing &= ~MISSING_END;
	op->path.end = task->last_ts;
	if (task->transport)
		task->transport->last_used_at = step->ts;
	if (!(op->missing & MISSING_START))
		tl->last_done_start = MAX(tl->last_done_start, path_begin(&op->path));
	move(tl, task, true, false);
	calls_task_ended(tl, task);
}

void task_resume(struct timeline *tl, struct task *task)
{
	forget_ender(task);
	task->req.op.missing |= MISSING_END;
	move(tl, task, false, false);
}

/* In a trace that shows no ends, a task that has its reply would otherwise stay for good. */
static void retire_answered(struct timeline *tl)
{
	for (int i = 0; i < 2; i++) {
		struct task *task = TAILQ_FIRST(&tl->open);

		if (task && task->pass.message == MESSAGE_REPLIED)
			retire(tl, task);
		else if (task)
			move(tl, task, false, false);
	}
}

static void make_room(struct timeline *tl, u64 key)
{
	struct task *task = map_get(&tl->tasks, key);

	for (int depth = 1; task && depth < MAX_SAME_KEY; depth++)
		task = task->same_key;
	if (task)
		task_give_up(tl, task);
	if (tl->nr_tasks > MAX_WITHOUT_ENDS && !trace_shows_ends(tl))
		retire_answered(tl);
	if (tl->nr_tasks < TIMELINE_MAX_REQUESTS)
		return;
	task = TAILQ_FIRST(&tl->blind);
	if (!task)
		task = TAILQ_FIRST(&tl->ended);
	if (!task) {
		task = TAILQ_FIRST(&tl->open);
		tl->overflowed = true;
	}
	task_give_up(tl, task);
}

struct task *task_create(struct timeline *tl, const struct step *step)
{
	u64 key = task_key(step);
	struct path path = { 0 };
	struct task *task;

	make_room(tl, key);
	task = TAILQ_FIRST(&tl->spare);
	if (task) {
		TAILQ_REMOVE(&tl->spare, task, table_entry);
		path = task->req.op.path;
	} else {
		task = xrealloc(NULL, 1, sizeof(*task));
	}
	*task = (struct task){ .key = key, .last_ts = step->ts, .req.op.path = path };
	operation_init(tl, &task->req.op, PHASE_UNKNOWN, step->ts);
	request_init(task, step);
	task->same_key = map_put(&tl->tasks, key, task);
	TAILQ_INSERT_TAIL(&tl->open, task, table_entry);
	tl->nr_tasks++;
	return task;
}

/* The module and the stock event report one begin back to back, in either order. */
static bool is_same_begin(const struct task *task, const struct step *step)
{
	return task->begun == BIT(!origin_of(step)) && task->last_pid == step->event->pid &&
	       (task->req.xid == NONE || task_answers_callback(task)) && !task->named &&
	       !task->ended && !task->blind;
}

struct task *task_begin(struct timeline *tl, const struct step *step, struct task *task)
{
	if (task && is_same_begin(task, step))
		return task;

	/* An older holder of the key stays only if it is known to be at work. */
	while (task) {
		struct task *older = task->same_key;

		if (task->ended)
			task_settle(tl, task);
		else if (task->req.op.missing & MISSING_EVENTS || made_no_call(tl, task))
			task_give_up(tl, task);
		else if (!trace_shows_ends(tl) &&
			 (task->pass.message == MESSAGE_REPLIED ||
			  tl->nr_tasks > MAX_WITHOUT_ENDS) &&
			 !task_is_surely_open(tl, task))
			retire(tl, task);
		task = older;
	}
	return task_create(tl, step);
}

/* What was known of it before the gap no longer holds. */
void task_regain_sight(struct timeline *tl, struct task *task, s64 ts)
{
	if (likely(!task->blind) || in_gap(tl, ts))
		return;
	move(tl, task, false, false);
	task->run = RUN_UNSEEN;
	task->pass.message = MESSAGE_UNSEEN;
}

void tasks_lose_events(struct timeline *tl, s64 ts)
{
	struct task *task;

	while ((task = TAILQ_FIRST(&tl->open))) {
		if (made_no_call(tl, task))
			retire(tl, task);
		else
			task_go_blind(tl, task, ts);
	}

	/* An error may have been followed by a restart. */
	TAILQ_FOREACH(task, &tl->ended, table_entry) {
		if (!task->settled && request_failed(&task->req) &&
		    ts - task->last_ts < LINGER_LIVE)
			task->req.op.missing |= MISSING_EVENTS;
	}
}

void task_go_blind(struct timeline *tl, struct task *task, s64 ts)
{
	task->req.op.missing |= MISSING_EVENTS;
	request_leave_queue(task, ts);
	path_enter(&task->req.op.path, PHASE_UNKNOWN, ts);
	if (!task->ended && !task->blind)
		move(tl, task, false, true);
}

static int by_id(const void *a, const void *b)
{
	u64 left = (*(struct task *const *)a)->req.op.id;
	u64 right = (*(struct task *const *)b)->req.op.id;

	return (left > right) - (left < right);
}

void tasks_finish(struct timeline *tl)
{
	struct task **open;
	struct task *task;
	size_t nr_open = 0;

	while ((task = TAILQ_FIRST(&tl->ended)))
		retire(tl, task);
	open = xcalloc(tl->nr_tasks, sizeof(struct task *));
	TAILQ_FOREACH(task, &tl->blind, table_entry)
		open[nr_open++] = task;
	TAILQ_FOREACH(task, &tl->open, table_entry)
		open[nr_open++] = task;
	qsort(open, nr_open, sizeof(struct task *), by_id);
	for (size_t i = 0; i < nr_open; i++)
		retire(tl, open[i]);
	free(open);

	for (struct task *next = TAILQ_FIRST(&tl->spare); (task = next);) {
		next = TAILQ_NEXT(task, table_entry);
		path_free(&task->req.op.path);
		free(task);
	}
	map_clear(&tl->tasks, NULL);
	map_clear(&tl->xids, NULL);
	map_clear(&tl->sends, NULL);
}

/* Stock events show no end for a task that makes no call, so there must be more than a step. */
static bool is_at_work(const struct task *task)
{
	unsigned int missing = task->req.op.missing;

	if (missing & MISSING_EVENTS)
		return false;
	return task->origins & BIT(ORIGIN_MODULE) || task->req.op.predates_trace ||
	       task->run == RUN_ASLEEP || (task->named && !(missing & MISSING_START));
}

static void show(struct timeline *tl, const struct task *task, struct sink *sink)
{
	struct task copy = *task;
	struct operation *op = &copy.req.op;
	size_t size = op->path.capacity * sizeof(struct mark);

	op->path.marks = memcpy(xrealloc(NULL, size, 1), op->path.marks, size);
	if (task->transport)
		transport_describe(task->transport, op);
	path_finish(&op->path, tl->now);
	request_complete(tl, &copy);
	sink_call(sink, operation, op, 0);
	path_free(&op->path);
}

static bool may_have_ended(const struct task *task)
{
	return task->req.op.missing & MISSING_EVENTS;
}

static void show_some(struct timeline *tl, const struct task_list *list,
		      bool (*is_wanted)(const struct task *task), s64 from, s64 until,
		      struct sink *sink)
{
	const struct task *task;

	TAILQ_FOREACH(task, list, table_entry) {
		s64 began = path_begin(&task->req.op.path);

		if (sink->operation && began >= from && began <= until && is_wanted(task))
			show(tl, task, sink);
	}
}

void timeline_show_open(struct timeline *tl, s64 from, s64 until, struct sink *sink)
{
	show_some(tl, &tl->open, is_at_work, from, until, sink);
}

void timeline_show_maybe_open(struct timeline *tl, s64 from, s64 until, struct sink *sink)
{
	show_some(tl, &tl->blind, may_have_ended, from, until, sink);
	show_some(tl, &tl->open, may_have_ended, from, until, sink);
}
