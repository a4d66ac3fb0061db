// SPDX-License-Identifier: GPL-2.0
/*
 * Tries. A server can tell a client to ask again later, and the calling thread
 * then sleeps between two requests. Where no event shows the call, the chain of
 * its thread's tries stands for it.
 */
#include "decode/rules.h"
#include "timeline/call/call.h"
#include "util/intern.h"

/* The longest sleeps: NFS4_POLL_RETRY_MAX; a lock's poll; and a generous recovery. */
#define MAX_BACKOFF (17 * NS_PER_S)
#define LOCK_POLL (30 * NS_PER_S)
#define MAX_LOCK_POLL (33 * NS_PER_S)
#define MAX_RECOVERY (120 * NS_PER_S)

/* Chains are few, but a trace must not make the search for one slow. */
#define MAX_SEARCHED_CALLS 4096

static s64 longest_sleep(const struct open_call *call)
{
	if (call->retry == RETRY_AFTER_BACKOFF)
		return MAX_BACKOFF;
	return call->retry == RETRY_AFTER_RECOVERY ? MAX_RECOVERY : MAX_LOCK_POLL;
}

enum phase phase_between_tries(const struct open_call *call)
{
	if (call->retry == RETRY_AFTER_BACKOFF)
		return PHASE_BACKOFF;
	return call->retry == RETRY_AFTER_RECOVERY ? PHASE_RECOVERY : PHASE_LOCK;
}

/* A lock that was asked for only once may have been granted, or may not wait. */
bool tries_go_on(const struct timeline *tl, const struct open_call *call)
{
	return call->retry_at != NONE && tl->now - call->retry_at < longest_sleep(call) &&
	       (call->retry != RETRY_IF_BLOCKING || call->nr_tries > 1);
}

/* No further try came, so the last one's result is the call's. */
void tries_stop(struct timeline *tl, struct open_call *call)
{
	if (call->retry_at == NONE) {
		call_give_up(tl, call, MISSING_END_EVENTS);
		return;
	}
	if (call->nr_tries == 1)
		call->record.retry_status = NONE;
	call_end(tl, call, call->record.status, call->retry_at);
}

void tries_expire(struct timeline *tl)
{
	struct open_call *next = tl->nr_calls > MAX_SEARCHED_CALLS ? NULL : TAILQ_FIRST(&tl->calls);
	struct open_call *call;

	tl->tries_checked_at = tl->now;
	while ((call = next)) {
		next = TAILQ_NEXT(call, entry);
		if (call->source == CALL_FROM_TRIES && call->retry_at != NONE &&
		    !call->has_next_try && tl->now - call->retry_at >= longest_sleep(call))
			tries_stop(tl, call);
	}
}

/* The thread slept from its last try up to @task. */
static void take_next_try(struct open_call *call, const struct task *task)
{
	s64 began = path_begin(&task->req.op.path);

	if (call->retry_at == NONE || began < call->retry_at)
		return;
	call_paint(call, call->retry_at, began, phase_between_tries(call));
	call->retry_at = NONE;
}

static const char *call_of_request(const struct request *req)
{
	return call_of_proc(req->program, req->version, req->proc);
}

static bool continues(const struct open_call *call, const struct task *task)
{
	const char *name = call_of_request(&task->req);
	s64 gap;

	if (!name || strcmp(name, call->record.name) != 0 || call->retry_at == NONE)
		return false;
	gap = path_begin(&task->req.op.path) - call->retry_at;

	/* lockd's LOCK succeeds whether or not it has the lock. Only a poll follows this late. */
	if (call->awaits_grant && gap < LOCK_POLL - NS_PER_S)
		return false;
	return gap >= 0 && gap < longest_sleep(call);
}

/* @task has no call. It is the next try of its thread's chain, or it shows that the chain is over.
 */
void tries_join(struct timeline *tl, struct task *task)
{
	struct open_call *call = call_of_thread(tl, task->req.pid);

	if (!call || call->source != CALL_FROM_TRIES || !call->has_next_try)
		return;
	call->has_next_try = false;
	if (!continues(call, task)) {
		tries_stop(tl, call);
		return;
	}
	call_adopt(tl, call, task);
	take_next_try(call, task);
}

static bool asks_lockd(const struct request *req)
{
	return unlikely(req->program && *req->program == 'l') && !req->status &&
	       !strcmp(req->program, "lockd") && req->proc && !strcmp(req->proc, "LOCK");
}

static void start_chain(struct timeline *tl, struct task *task)
{
	const struct request *req = &task->req;
	const char *name = call_of_request(req);
	struct open_call *call;

	if (!name || req->pid <= 0 || comm_is_kernel_helper(req->comm) || module_has_calls(tl) ||
	    call_of_thread(tl, req->pid))
		return;
	call = call_create(tl, CALL_FROM_TRIES, path_begin(&req->op.path));
	tl->nr_tries++;
	call_set_thread(tl, call, req->pid);
	call->record.name = intern_string(name);
	call->record.owner.pid = req->pid;
	call->record.owner.comm = intern_string(req->comm);
	call_adopt(tl, call, task);
}

/* The grant names no thread. It is certain whose it is only if one thread can be waiting. */
static void take_grant(struct timeline *tl, const struct task *task)
{
	struct open_call *waiter = NULL;
	struct open_call *call;
	s64 ts = path_begin(&task->req.op.path);

	if (tl->nr_calls > MAX_SEARCHED_CALLS || stock_shows(tl, STEP_BIT(LOCK_RESULT)))
		return;
	TAILQ_FOREACH(call, &tl->calls, entry) {
		if (call->source != CALL_FROM_TRIES || !call->awaits_grant ||
		    call->retry_at == NONE)
			continue;
		if (waiter)
			return;
		waiter = call;
	}
	if (!waiter || ts < waiter->retry_at)
		return;
	call_paint(waiter, waiter->retry_at, ts, PHASE_LOCK);
	call_end(tl, waiter, 0, ts);
}

void tries_task_ended(struct timeline *tl, struct task *task)
{
	const struct request *req = &task->req;
	enum retry retry = request_failed(req) ? retry_after(req->status) : RETRY_NEVER;
	bool awaits_grant = asks_lockd(req);
	struct open_call *call;

	if (unlikely(tl->nr_tries) && !task->call) {
		tries_join(tl, task);
		if (proc_takes_grant(req->proc))
			take_grant(tl, task);
	}
	if (unlikely(retry || awaits_grant) && !task->call)
		start_chain(tl, task);
	call = task->call;
	if (!call || call->ended || task->io_proc)
		return;
	if (call->source == CALL_FROM_PAIR)
		take_next_try(call, task);
	if (retry)
		call->record.retry_status = req->status;
	if (call->source == CALL_FROM_MODULE)
		return;
	call->nr_tries++;
	call->awaits_grant = awaits_grant;
	call->retry = awaits_grant ? RETRY_IF_BLOCKING : retry;
	call->retry_at = call->retry ? task->last_ts : NONE;
	if (call->source != CALL_FROM_TRIES)
		return;
	call->record.status = req->status == NONE ? NONE : MIN(req->status, 0);
	if (!call->retry)
		call_end(tl, call, call->record.status, task->last_ts);
}
