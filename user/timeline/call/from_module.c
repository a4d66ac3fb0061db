// SPDX-License-Identifier: GPL-2.0
/* Calls, and the owners of requests, from the module's steps. These name a call by its id. */
#include "decode/rules.h"
#include "timeline/call/call.h"
#include "util/intern.h"
#include "util/span.h"

/* Most steps repeat the names of the last one, and a comparison is quicker than a lookup. */
static void learn_name(const char **name, const char **last, struct span text)
{
	if (!text.len)
		return;
	if (!*last || strncmp(*last, text.ptr, text.len) != 0 || (*last)[text.len])
		*last = intern_long(text);
	*name = *last;
}

/* Take what @step knows, and keep the rest. */
void owner_learn(struct timeline *tl, struct owner *owner, const struct step *step)
{
	struct owner *last = &tl->last_owner;

	if (step->n.pid > 0) {
		owner->pid = step->n.pid;
		learn_name(&owner->comm, &last->comm, step->comm);
	}
	if (step->n.uid >= 0 && step->n.uid != UINT32_MAX)
		owner->uid = step->n.uid;
	learn_name(&owner->cgroup, &last->cgroup, step->cgroup);
	learn_name(&owner->mount, &last->mount, step->mount);
	learn_name(&owner->path, &last->path, step->path);
}

static void learn_file(struct timeline *tl, struct call *record, const struct step *step)
{
	owner_learn(tl, &record->owner, step);
	if (step->n.dev > 0)
		record->dev = step->n.dev;
	if (step->n.fileid && step->n.fileid != NONE)
		record->fileid = step->n.fileid;
}

static struct open_call *create(struct timeline *tl, u64 key, s64 ts)
{
	struct open_call *call = map_get(&tl->calls_by_id, key);

	if (call)
		call_give_up(tl, call, MISSING_EVENTS);
	call = call_create(tl, CALL_FROM_MODULE, ts);
	call->key = key;
	map_put(&tl->calls_by_id, key, call);
	return call;
}

/* The call of @step, made now if its begin was not seen. NULL if it has none. */
static struct open_call *call_for(struct timeline *tl, const struct step *step, s64 since)
{
	struct open_call *call;

	if (!step->n.call || step->n.call == NONE)
		return NULL;
	call = map_get(&tl->calls_by_id, step->n.call);
	if (!call) {
		call = create(tl, step->n.call, since);
		call->record.op.missing |= MISSING_START;
	}
	call->last_ts = MAX(call->last_ts, step->ts);
	return call;
}

static void on_begin(struct timeline *tl, const struct step *step)
{
	struct open_call *call = create(tl, step->n.call, step->ts - MAX(step->n.age_ns, 0));
	const char *name = call_name(step->n.code);

	call_set_thread(tl, call, step->event->pid);
	if (step->n.age_ns == NONE)
		call->record.op.missing |= MISSING_START;
	call->last_ts = step->ts;
	call->record.name = name ? intern_string(name) : NULL;
	learn_file(tl, &call->record, step);
	operation_log(tl, &call->record.op, step);
}

static void charge_upcall(struct open_call *call, s64 from, s64 ns)
{
	struct task *task;

	TAILQ_FOREACH(task, &call->tasks, call_entry)
		if (!task->ended && !task->io_proc && task->req.count == NONE &&
		    path_begin(&task->req.op.path) <= from)
			task->req.upcall_ns = MAX(task->req.upcall_ns, 0) + ns;
}

static void on_wait(struct timeline *tl, const struct step *step)
{
	s64 ns = MAX(step->n.total_ns, 0);
	struct open_call *call = call_for(tl, step, step->ts - ns);
	bool is_known = step->n.code >= 0 && step->n.code <= PHASE_UPCALL - PHASE_BACKOFF;

	if (!call)
		return;
	call->waits_in = is_known ? PHASE_BACKOFF + step->n.code : PHASE_UNKNOWN;
	call->waits_since = step->n.total_ns == NONE ? step->ts : NONE;
	call_paint(call, step->ts - ns, step->ts, call->waits_in);
	if (ns && call->waits_in == PHASE_UPCALL)
		charge_upcall(call, step->ts - ns, ns);
	if (step->n.pid > 0 && ns >= call->longest_wait_ns) {
		call->longest_wait_ns = ns;
		call->record.holder_pid = step->n.pid;
		call->record.holder_comm = intern(step->comm);
	}
	operation_log(tl, &call->record.op, step);
}

/* An open learns its file last, and its requests have not left by then unless it was slow. */
static void on_file(struct timeline *tl, struct open_call *call, const struct step *step)
{
	struct task *task;

	learn_file(tl, &call->record, step);
	TAILQ_FOREACH(task, &call->tasks, call_entry) {
		if (!task->req.owner.path) {
			task->req.owner.mount = call->record.owner.mount;
			task->req.owner.path = call->record.owner.path;
		}
	}
}

static void apply_hint(struct timeline *tl, struct task *task, const struct owner_hint *hint)
{
	struct open_call *call = hint->call ? map_get(&tl->calls_by_id, hint->call) : NULL;
	struct request *req = &task->req;

	if (call && !task->call)
		call_adopt(tl, call, task);
	req->owner = hint->owner;
	if (hint->io.dev != NONE)
		req->dev = hint->io.dev;
	if (hint->io.fileid != NONE)
		req->fileid = hint->io.fileid;
	if (hint->io.fhandle != NONE)
		req->fhandle = hint->io.fhandle;
	if (hint->io.count != NONE) {
		req->offset = hint->io.offset;
		req->count = hint->io.count;
	}
	task->has_owner = true;
}

void owner_take_hint(struct timeline *tl, struct task *task, const struct step *begin)
{
	struct owner_hint *hint = &thread_of(tl, begin)->owner;

	if (hint->key == task->key && hint->io.at != NONE)
		apply_hint(tl, task, hint);
	hint->io.at = NONE;
}

static s64 unless_zero(s64 value)
{
	return value ? value : NONE;
}

/* It comes just before the request's begin or just after it, on the same thread. */
static void on_owner(struct timeline *tl, const struct step *step)
{
	struct owner_hint *hint = &thread_of(tl, step)->owner;
	struct open_call *call = call_for(tl, step, step->ts);
	struct task *task = map_get(&tl->tasks, task_key(step));
	const struct step_numbers *n = &step->n;

	hint->key = task_key(step);
	hint->call = call ? call->key : 0;
	hint->owner = call ? call->record.owner : OWNER_UNKNOWN;
	owner_learn(tl, &hint->owner, step);
	hint->io = (struct file_io){
		.at = step->ts,
		.dev = n->dev > 0 ? n->dev : (call ? call->record.dev : NONE),
		.fileid = n->fileid ? n->fileid : (call ? call->record.fileid : NONE),
		.fhandle = unless_zero(n->fhandle),
		.offset = n->offset,
		.count = n->count >= 0 ? n->count : NONE,
	};
	if (task && task->begun && !task->has_owner && !task->ended &&
	    task->req.pid == step->event->pid && !task->pass.allocated && task->run != RUN_ASLEEP) {
		operation_log(tl, &task->req.op, step);
		owner_take_hint(tl, task, step);
	}
}

void module_call_step(struct timeline *tl, const struct step *step)
{
	struct open_call *call;

	if (step->kind == STEP_OWNER) {
		on_owner(tl, step);
	} else if (step->kind == STEP_CALL_BEGIN) {
		on_begin(tl, step);
	} else if (step->kind == STEP_CALL_WAIT) {
		on_wait(tl, step);
	} else if ((call = map_get(&tl->calls_by_id, step->n.call))) {
		operation_log(tl, &call->record.op, step);
		if (step->kind == STEP_CALL_FILE)
			on_file(tl, call, step);
		else
			call_end(tl, call, step->n.status == NONE ? NONE : MIN(step->n.status, 0),
				 step->ts);
	}
}
