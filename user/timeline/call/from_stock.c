// SPDX-License-Identifier: GPL-2.0
/*
 * Calls from stock events. A pair of events brackets most calls, and every
 * request that the thread begins in between is the call's. A read or a write has
 * no such pair. The threads that were asleep when the trace began are here too.
 */
#include "decode/printed.h"
#include "decode/rules.h"
#include "timeline/call/call.h"
#include "util/intern.h"
#include "util/span.h"

/* A sleeping thread is looked at this often. */
#define WAKE_CHECK_NS NS_PER_S

/* A lock that is granted at once still takes its thread a moment. */
#define MIN_LOCK_WAIT (10 * NS_PER_MS)

static bool shows_exit(const struct timeline *tl, s64 pair)
{
	return map_get(&tl->exits_seen, pair);
}

bool stock_call_would_end(const struct timeline *tl, const struct open_call *call)
{
	return tl->config.source->info.live || shows_exit(tl, call->pair) ||
	       (call->has_open_request && !call->entered_again);
}

/* These write a file's dirty pages first, and wait for those that are on their way. */
static bool flushes(const struct call *call)
{
	return call->fileid != NONE &&
	       (!call->name || !strcmp(call->name, "fsync") || !strcmp(call->name, "stat") ||
		!strcmp(call->name, "setattr"));
}

/* No other pair, and no I/O, can be inside these. */
static bool is_innermost(const struct call *call)
{
	return call->name && (!strcmp(call->name, "lookup") || !strcmp(call->name, "readdir"));
}

void stock_call_take_task(struct timeline *tl, struct open_call *call, struct task *task)
{
	/* No pair reads a file, so its exit did not show. */
	if (task->io_proc && (is_innermost(&call->record) || proc_does_io(task->io_proc, "READ")))
		call_give_up(tl, call, MISSING_END_EVENTS);
	else
		call_adopt(tl, call, task);
}

static void on_enter(struct timeline *tl, const struct step *step)
{
	struct open_call *call = call_of_thread(tl, step->event->pid);

	if (call && call->source == CALL_FROM_PAIR && call->pair != step->n.code &&
	    !(call->record.op.missing & MISSING_EVENTS) && !is_innermost(&call->record)) {
		call->entered_again = true;
		if (tl->config.source->info.live || shows_exit(tl, call->pair) ||
		    !shows_exit(tl, step->n.code) || !step->proc.len)
			return;
	}
	call = call_create(tl, CALL_FROM_PAIR, step->ts);
	call_take_thread(tl, call, step);
	call->pair = step->n.code;
	call->record.name = intern(step->proc);
	call->record.dev = step->n.dev;
	call->record.fileid = step->n.fileid;
	if (flushes(&call->record))
		call_watch_file(tl, call);
	operation_log(tl, &call->record.op, step);
}

static void on_leave(struct timeline *tl, const struct step *step)
{
	struct open_call *call = call_of_thread(tl, step->event->pid);

	if (!shows_exit(tl, step->n.code))
		map_put(&tl->exits_seen, step->n.code, tl);
	if (!call || call->source != CALL_FROM_PAIR || call->pair != step->n.code)
		return;
	operation_log(tl, &call->record.op, step);
	call_end(tl, call, step->n.status, step->ts);
}

/* The event is for every filesystem, and names an NFS mount by its device. */
static void on_throttle(struct timeline *tl, const struct step *step)
{
	s64 dev = printed_bdi(step->path);
	struct open_call *call;

	if (step->n.total_ns <= 0 || !map_get(&tl->nfs_devices, dev))
		return;
	call = call_create(tl, CALL_FROM_PAIR, step->ts);
	call_take_thread(tl, call, step);
	call->record.name = intern_string("write");
	call->record.dev = dev;
	call_paint(call, step->ts, step->ts + step->n.total_ns, PHASE_THROTTLE);
	operation_log(tl, &call->record.op, step);
	call_end(tl, call, NONE, step->ts + step->n.total_ns);
}

static void on_lock_result(struct timeline *tl, const struct step *step)
{
	struct open_call *call = call_of_thread(tl, step->event->pid);

	if (!call || call->source != CALL_FROM_TRIES || call->retry_at == NONE ||
	    !call->awaits_grant)
		return;
	if (step->ts - call->retry_at >= MIN_LOCK_WAIT)
		call_paint(call, call->retry_at, step->ts, PHASE_LOCK);
	call_end(tl, call, NONE, step->ts);
}

static enum phase call_phase_by_name(struct span name)
{
	for (enum phase phase = PHASE_RPC; phase <= PHASE_UPCALL; phase++)
		if (span_is(name, phase_name(phase)))
			return phase;
	return PHASE_UNKNOWN;
}

static void on_blocked(struct timeline *tl, const struct step *step)
{
	struct open_call *call;
	struct call *record;

	if (span_is(step->proc, "serve") || call_of_thread(tl, step->event->pid))
		return;
	call = call_create(tl, CALL_FROM_STACK, step->ts - MAX(step->n.age_ns, 0));
	record = &call->record;
	call_set_thread(tl, call, step->event->pid);
	call->last_ts = step->ts;
	record->op.missing = MISSING_START | MISSING_END;
	record->op.predates_trace = true;
	record->name = intern(step->proc);
	record->sleeps_in = intern(step->path);
	owner_learn(tl, &record->owner, step);
	record->owner.path = NULL;
	path_rename(&record->op.path, PHASE_CLIENT, call_phase_by_name(step->queue_name));
	operation_log(tl, &record->op, step);
}

static void on_woke(struct timeline *tl, const struct step *step)
{
	struct open_call *call = call_of_thread(tl, step->event->pid);

	if (call && call->source == CALL_FROM_STACK)
		call_end(tl, call, NONE, MAX(call->last_ts, step->ts - WAKE_CHECK_NS));
}

void stock_call_step(struct timeline *tl, const struct step *step)
{
	if (step->kind == STEP_BLOCKED_THREAD)
		on_blocked(tl, step);
	else if (step->kind == STEP_THREAD_WOKE)
		on_woke(tl, step);
	else if (module_has_calls(tl) || step->event->pid <= 0)
		return;
	else if (step->kind == STEP_CALL_ENTER)
		on_enter(tl, step);
	else if (step->kind == STEP_CALL_EXIT)
		on_leave(tl, step);
	else if (step->kind == STEP_THROTTLE)
		on_throttle(tl, step);
	else
		on_lock_result(tl, step);
}
