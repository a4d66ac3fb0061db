// SPDX-License-Identifier: GPL-2.0
/* A call's life, whichever events tell of it. */
#include "timeline/call/call.h"

#include "decode/decode.h"
#include "timeline/connection/connection.h"
#include "util/alloc.h"
#include "util/intern.h"

/* The cache answered a call that was this quick and made no request. */
#define MIN_CALL_NS NS_PER_MS

/* A request counts as writeback for at most this many calls that flush its file. */
#define MAX_FLUSHERS 64

struct open_call *call_create(struct timeline *tl, enum call_source source, s64 ts)
{
	struct open_call *call = TAILQ_FIRST(&tl->spare_calls);
	struct path path = { 0 };
	struct call *record;

	if (call) {
		TAILQ_REMOVE(&tl->spare_calls, call, entry);
		path = call->record.op.path;
	} else {
		call = xrealloc(NULL, 1, sizeof(*call));
	}
	if (tl->nr_calls++ == MAX_OPEN_CALLS)
		call_give_up(tl, TAILQ_FIRST(&tl->calls), MISSING_EVENTS);
	*call = (struct open_call){
		.source = source, .last_ts = ts, .retry_at = NONE, .waits_since = NONE
	};
	record = &call->record;
	record->op = (struct operation){
		.kind = OPERATION_CALL,
		.missing = MISSING_END | (in_gap(tl, ts) ? MISSING_EVENTS : 0),
		.input = tl->config.input,
		.path = path,
		.xprt = NONE,
		.generation = NONE,
	};
	record->owner = OWNER_UNKNOWN;
	record->thread = record->dev = record->fileid = record->status = NONE;
	record->retry_status = record->holder_pid = NONE;
	record->inferred = source != CALL_FROM_MODULE;
	path_start(&record->op.path, PHASE_CLIENT, ts);
	TAILQ_INIT(&call->tasks);
	TAILQ_INSERT_TAIL(&tl->calls, call, entry);
	return call;
}

struct open_call *call_of_thread(const struct timeline *tl, s64 thread)
{
	return map_get(&tl->callers, thread);
}

/* A thread has one call. Only with the module's can earlier ones go on, as asynchronous I/O. */
void call_set_thread(struct timeline *tl, struct open_call *call, s64 thread)
{
	struct open_call *last = thread > 0 ? call_of_thread(tl, thread) : NULL;

	if (last && last->source == CALL_FROM_TRIES)
		tries_stop(tl, last);
	else if (last &&
		 (last->source != CALL_FROM_MODULE || last->record.op.missing & MISSING_EVENTS))
		call_give_up(tl, last,
			     last->source == CALL_FROM_STACK ? MISSING_EVENTS : MISSING_END_EVENTS);
	if (thread <= 0)
		return;
	call->record.thread = thread;
	map_put(&tl->callers, thread, call);
}

/* Stock events know the thread, and not its process. */
void call_take_thread(struct timeline *tl, struct open_call *call, const struct step *step)
{
	const char *comm = source_comm(tl->config.source, step->event);

	call_set_thread(tl, call, step->event->pid);
	call->record.owner.pid = call->record.thread;
	call->record.owner.comm = comm ? intern_string(comm) : NULL;
}

static u64 file_key(s64 dev, s64 fileid)
{
	return (u64)dev * 0x9e3779b97f4a7c15ULL + (u64)fileid;
}

/* From now on, what other threads write to its file counts as its PHASE_WRITEBACK. */
void call_watch_file(struct timeline *tl, struct open_call *call)
{
	call->same_file = map_put(&tl->flushers, file_key(call->record.dev, call->record.fileid),
				  call);
	call->watches_file = true;
}

static void unwatch_file(struct timeline *tl, struct open_call *call)
{
	u64 key = file_key(call->record.dev, call->record.fileid);
	struct open_call *other = map_get(&tl->flushers, key);

	if (other == call) {
		map_put(&tl->flushers, key, call->same_file);
		return;
	}
	while (other->same_file != call)
		other = other->same_file;
	other->same_file = call->same_file;
}

void call_adopt(struct timeline *tl, struct open_call *call, struct task *task)
{
	struct operation *op = &call->record.op;

	if (!op->id)
		op->id = ++*tl->config.last_id;
	task->call = call;
	task->req.op.parent = op->id;
	task->req.owner = call->record.owner;
	call->last_ts = MAX(call->last_ts, task->last_ts);
	TAILQ_INSERT_TAIL(&call->tasks, task, call_entry);
}

/* Where two things overlap, the call is in the phase that says more. */
static int rank(enum phase phase)
{
	switch (phase) {
	case PHASE_CLIENT:
		return 0;
	case PHASE_UNKNOWN:
		return 1;
	case PHASE_WRITEBACK:
		return 2;
	case PHASE_RPC:
		return 3;
	default:
		return 4;
	}
}

void call_paint(struct open_call *call, s64 from, s64 to, enum phase phase)
{
	struct path *path = &call->record.op.path;

	from = MAX(from, path_begin(path));

	/* Each round paints or skips the part that lies in one mark, from the end backwards. */
	for (int rounds = 0; from < to && rounds < PATH_MAX_MARKS; rounds++) {
		u32 i = path->count - 1;
		s64 start;

		while (path->marks[i].start >= to)
			i--;
		start = MAX(path->marks[i].start, from);
		if (rank(path->marks[i].phase) < rank(phase))
			path_paint(path, start, to, phase);
		to = start;
	}
}

static void finish_path(const struct timeline *tl, struct open_call *call, s64 end)
{
	struct operation *op = &call->record.op;

	if (call->waits_since != NONE && !(op->missing & MISSING_EVENTS))
		call_paint(call, call->waits_since, end, call->waits_in);

	/* Some waits are reported only when they end, and stock events hide most. */
	if (op->missing & MISSING_END)
		call_paint(call, call->last_ts, end, PHASE_UNKNOWN);
	if (!trace_shows(tl, STEP_BIT(BEGIN)) || !trace_shows_ends(tl) ||
	    op->missing & MISSING_EVENTS)
		path_rename(&op->path, PHASE_CLIENT, PHASE_UNKNOWN);
	path_finish(&op->path, end);
}

static void yield(struct timeline *tl, struct open_call *call)
{
	struct operation *op = &call->record.op;

	finish_path(tl, call, op->path.end);
	if (op->id || call->source != CALL_FROM_PAIR || path_length(&op->path) >= MIN_CALL_NS) {
		if (!op->id)
			op->id = ++*tl->config.last_id;
		sink_call(tl->config.sink, operation, op, 0);
	}
	operation_drop_log(op);
	TAILQ_INSERT_HEAD(&tl->spare_calls, call, entry);
}

/* No further step can reach it. */
static void close_call(struct timeline *tl, struct open_call *call, s64 ts)
{
	call->ended = true;
	call->record.op.path.end = ts;
	if (call->source == CALL_FROM_MODULE)
		map_remove(&tl->calls_by_id, call->key);
	if (call_of_thread(tl, call->record.thread) == call)
		map_remove(&tl->callers, call->record.thread);
	if (call->watches_file)
		unwatch_file(tl, call);
	tl->nr_tries -= call->source == CALL_FROM_TRIES;
	TAILQ_REMOVE(&tl->calls, call, entry);
	tl->nr_calls--;
	if (TAILQ_EMPTY(&call->tasks))
		yield(tl, call);
}

void call_end(struct timeline *tl, struct open_call *call, s64 status, s64 ts)
{
	call->record.status = status;
	call->record.op.missing &= ~MISSING_END;
	if (in_gap(tl, ts))
		call->record.op.missing |= MISSING_EVENTS;
	close_call(tl, call, ts);
}

void call_give_up(struct timeline *tl, struct open_call *call, unsigned int missing)
{
	call->record.op.missing |= missing;
	close_call(tl, call, call->last_ts);
}

void calls_task_began(struct timeline *tl, struct task *task)
{
	struct open_call *call = call_of_thread(tl, task->req.pid);

	if (!call || task->call)
		return;
	if (call->source == CALL_FROM_PAIR)
		stock_call_take_task(tl, call, task);
	else if (call->source == CALL_FROM_TRIES)
		call->has_next_try = true;
}

static void paint_flushers(struct timeline *tl, const struct task *task)
{
	const struct request *req = &task->req;
	struct open_call *call = map_get(&tl->flushers, file_key(req->dev, req->fileid));

	for (int i = 0; call && i < MAX_FLUSHERS; call = call->same_file, i++)
		if (call != task->call)
			call_paint(call, path_begin(&req->op.path), req->op.path.end,
				   PHASE_WRITEBACK);
}

void calls_task_ended(struct timeline *tl, struct task *task)
{
	if (tl->flushers.count && task->io_proc && !proc_does_io(task->io_proc, "READ"))
		paint_flushers(tl, task);
	tries_task_ended(tl, task);
}

/* Its path is finished if it @was_request. Otherwise it made no call to the server. */
void calls_task_leaves(struct timeline *tl, struct task *task, bool was_request)
{
	const struct operation *op = &task->req.op;
	struct open_call *call = task->call;

	TAILQ_REMOVE(&call->tasks, task, call_entry);
	if (was_request) {
		/* The caller goes on only when the task's callback has run. */
		s64 end = task->ended ? MAX(op->path.end, task->last_ts) : op->path.end;

		call_paint(call, path_begin(&op->path), end, PHASE_RPC);
		call->last_ts = MAX(call->last_ts, end);
		call->record.requests++;
		call->record.op.missing |= op->missing & MISSING_EVENTS;
		call->has_open_request |= op->missing == MISSING_END;
		if (op->peer && !operation_is_local(op)) {
			call->record.op.peer = op->peer;
			call->record.op.transport = op->transport;
		}
	}
	if (call->ended && TAILQ_EMPTY(&call->tasks))
		yield(tl, call);
}

void calls_lose_events(struct timeline *tl)
{
	struct open_call *call;

	/* Those that are marked already are the older ones. */
	TAILQ_FOREACH_REVERSE(call, &tl->calls, call_list, entry)
	{
		if (call->has_lost_events)
			break;
		call->has_lost_events = true;
		if (call->source != CALL_FROM_STACK)
			call->record.op.missing |= MISSING_EVENTS;
	}
}

static bool is_surely_open(const struct timeline *tl, const struct open_call *call)
{
	if (call->record.op.missing & MISSING_EVENTS)
		return false;
	switch (call->source) {
	case CALL_FROM_MODULE:
		return tl->config.source->info.live || module_shows(tl, STEP_BIT(CALL_END)) ||
		       call->has_open_request || source_records_call_end(tl->config.source);
	case CALL_FROM_PAIR:
		return stock_call_would_end(tl, call);
	case CALL_FROM_TRIES:
		return call->has_open_request || tries_go_on(tl, call);
	default:
		return true;
	}
}

/* All requests have left by now. */
void calls_finish(struct timeline *tl)
{
	struct open_call *call;

	while ((call = TAILQ_FIRST(&tl->calls))) {
		if (is_surely_open(tl, call)) {
			if (call->retry_at != NONE && !call->has_open_request)
				call_paint(call, call->retry_at, tl->now,
					   phase_between_tries(call));
			close_call(tl, call, tl->now);
		} else if (call->source == CALL_FROM_TRIES) {
			tries_stop(tl, call);
		} else {
			call_give_up(tl, call,
				     call->record.op.missing & MISSING_EVENTS ? 0 :
										MISSING_END_EVENTS);
		}
	}
	for (struct open_call *next = TAILQ_FIRST(&tl->spare_calls); (call = next);) {
		next = TAILQ_NEXT(call, entry);
		path_free(&call->record.op.path);
		free(call);
	}
	map_clear(&tl->calls_by_id, NULL);
	map_clear(&tl->callers, NULL);
	map_clear(&tl->flushers, NULL);
	map_clear(&tl->nfs_devices, NULL);
	map_clear(&tl->exits_seen, NULL);
}

static void show(struct timeline *tl, const struct open_call *call, struct sink *sink)
{
	struct open_call copy = *call;
	struct path *path = &copy.record.op.path;
	size_t size = path->capacity * sizeof(struct mark);
	const struct task *task;

	path->marks = memcpy(xrealloc(NULL, size, 1), path->marks, size);
	TAILQ_FOREACH(task, &call->tasks, call_entry) {
		const struct path *own = &task->req.op.path;

		call_paint(&copy, path_begin(own), task->ended ? own->end : tl->now, PHASE_RPC);
		copy.record.requests++;
	}
	finish_path(tl, &copy, tl->now);
	sink_call(sink, operation, &copy.record.op, 0);
	path_free(path);
}

void timeline_show_open_calls(struct timeline *tl, s64 from, s64 until, struct sink *sink)
{
	struct open_call *call;

	TAILQ_FOREACH(call, &tl->calls, entry) {
		struct operation *op = &call->record.op;

		if (path_begin(&op->path) < from || path_begin(&op->path) > until ||
		    op->missing & MISSING_EVENTS ||
		    (call->source == CALL_FROM_TRIES && !call->has_next_try &&
		     !tries_go_on(tl, call)))
			continue;
		if (!op->id)
			op->id = ++*tl->config.last_id;
		show(tl, call, sink);
	}
}
