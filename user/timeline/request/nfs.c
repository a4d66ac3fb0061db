// SPDX-License-Identifier: GPL-2.0
/*
 * What the events of the NFS layer say about a request. Few of them name its
 * task: they come from the thread that is about to begin it, or has just ended
 * it. In a trace that has no events of tasks, they make requests of their own.
 */
#include <stdlib.h>

#include "decode/codes.h"
#include "decode/rules.h"
#include "timeline/connection/connection.h"
#include "timeline/request/task.h"
#include "util/alloc.h"
#include "util/intern.h"
#include "util/span.h"

/* A thread does not sleep between an event of the NFS layer and that of its task. */
#define MAX_HINT_AGE (100 * NS_PER_MS)

/* A name that is in the cache is mapped much sooner. */
#define MIN_UPCALL (10 * NS_PER_MS)

/* Every step that names a task and shows it at work. */
#define TASK_STEPS (STEP_BIT(FAILURE) - 1)

/* Past this, the ends of I/O are surely not in the trace. */
#define MAX_FILE_IOS (1U << 16)
#define MAX_SAME_IO 256

/* No RPC client has this id. */
#define NO_CLIENT (-2)

/* An I/O that has started, in a trace that has shown no task so far. */
struct open_io {
	struct file_io io;
	s32 pid;
	char comm[COMM_SIZE];
	bool has_twin;
	struct open_io *newer; /* with the same key */
};

static struct file_io io_of(const struct step *step)
{
	const struct step_numbers *n = &step->n;

	return (struct file_io){ step->ts,   step->proc.ptr, n->dev,  n->fileid,
				 n->fhandle, n->offset,	     n->count };
}

static u64 io_key(const struct file_io *io)
{
	u64 key = (u64)io->dev * 0x9e3779b97f4a7c15ULL + (u64)io->fileid;

	return (key * 0xff51afd7ed558ccdULL + (u64)io->offset) * 0x100000001b3ULL + (u8)*io->proc;
}

static void set_file(struct task *task, const struct file_io *io)
{
	struct request *req = &task->req;

	task->io_proc = io->proc;
	req->dev = io->dev;
	req->fileid = io->fileid;
	req->fhandle = io->fhandle;
	req->offset = io->offset;
	if (req->count == NONE)
		req->count = io->count;
}

void nfs_take_hints(struct timeline *tl, struct task *task, const struct step *begin)
{
	struct thread *thread = thread_of(tl, begin);

	if (thread->io.at != NONE && !in_gap(tl, thread->io.at) && begin->event->pid >= 0 &&
	    !task->has_owner &&
	    (begin->ts - thread->io.at < MAX_HINT_AGE || step_flag(begin, TASK_ASYNC) ||
	     begin->from_module))
		set_file(task, &thread->io);
	thread->io.at = NONE;
	if (unlikely(thread->wait_until)) {
		if (begin->ts - thread->wait_until < NS_PER_S && !in_gap(tl, thread->wait_from)) {
			task->req.prior_wait = intern_string("stateid");
			task->req.prior_wait_ns = thread->wait_until - thread->wait_from;
		}
		thread->wait_from = thread->wait_until = 0;
	}
}

/* A request that no event of a task shows. */
static struct task *make_task(struct timeline *tl, s64 ts)
{
	struct step first = { .ts = ts, .n = { .client = NO_CLIENT, .task = ++tl->last_made_key } };
	struct task *task = task_create(tl, &first);

	task->made_by_nfs = true;
	task->req.task = NONE;
	return task;
}

static void start_from(struct timeline *tl, struct task *task, const struct open_io *open)
{
	struct request *req = &task->req;

	if (in_gap(tl, open->io.at))
		req->op.missing |= MISSING_EVENTS;
	path_extend(&req->op.path, PHASE_UNKNOWN, open->io.at);
	req->op.missing &= ~MISSING_START;
	req->pid = open->pid < 0 ? NONE : open->pid;
	memcpy(req->comm, open->comm, sizeof(req->comm));
	req->count = open->io.count;
	set_file(task, &open->io);
}

static int by_start(const void *a, const void *b)
{
	const struct file_io *left = &(*(struct open_io *const *)a)->io;
	const struct file_io *right = &(*(struct open_io *const *)b)->io;

	if (left->at != right->at)
		return left->at < right->at ? -1 : 1;
	return (io_key(left) > io_key(right)) - (io_key(left) < io_key(right));
}

/* Make requests of the I/O whose end has not come, unless the trace has shown their tasks. */
static void release_ios(struct timeline *tl, bool give_up)
{
	struct open_io **all = NULL;
	struct open_io *open;
	size_t count = 0;

	for (size_t pos = 0; (open = map_next(&tl->file_ios, &pos));)
		for (; open; open = open->newer)
			*APPEND(all, count) = open;
	if (all)
		qsort(all, count, sizeof(struct open_io *), by_start);
	for (size_t i = 0; i < count; free(all[i++])) {
		struct task *task;

		if (trace_shows(tl, TASK_STEPS))
			continue;
		task = make_task(tl, all[i]->io.at);
		task->req.proc = intern_string(all[i]->io.proc);
		task->req.program = intern_string("nfs");
		start_from(tl, task, all[i]);
		if (give_up)
			task_give_up(tl, task);
	}
	free(all);
	map_clear(&tl->file_ios, NULL);
	tl->nr_file_ios = 0;
}

static void on_io(struct timeline *tl, const struct step *step)
{
	struct open_io *open, *last;
	const char *comm;
	int depth = 0;

	thread_of(tl, step)->io = io_of(step);
	if (unlikely(step->n.dev != tl->last_nfs_device) &&
	    tl->nfs_devices.count < TIMELINE_MAX_TRANSPORTS) {
		tl->last_nfs_device = step->n.dev;
		map_put(&tl->nfs_devices, step->n.dev, step->n.dev == NONE ? NULL : tl);
	}
	if (likely(trace_shows(tl, TASK_STEPS)))
		return;
	if (tl->nr_file_ios++ == MAX_FILE_IOS)
		release_ios(tl, true);
	comm = source_comm(tl->config.source, step->event);
	open = xcalloc(1, sizeof(*open));
	open->io = io_of(step);
	open->pid = step->event->pid;
	span_copy(open->comm, sizeof(open->comm), span_of(comm ? comm : ""));
	last = map_get(&tl->file_ios, io_key(&open->io));
	for (; last && last->newer; last = last->newer)
		depth++;
	if (last)
		last->newer = open;
	else
		map_put(&tl->file_ios, io_key(&open->io), open);
	if (depth == MAX_SAME_IO)
		release_ios(tl, true);
}

/* The task that @step's thread has just ended, if it is that of a reply. */
static struct task *task_just_ended(struct timeline *tl, const struct step *step)
{
	struct task *task = thread_of(tl, step)->ended;

	if (!task || step->ts - task->last_ts > MAX_HINT_AGE || in_gap(tl, task->last_ts))
		return NULL;
	return step->event->pid >= 0 || task->made_by_nfs ? task : NULL;
}

/* @task is the request that @step reports as over, or NULL if no event has shown it yet. */
static struct task *end_in_nfs(struct timeline *tl, struct task *task, const struct step *step)
{
	if (!task)
		task = make_task(tl, step->ts);
	task->last_ts = MAX(task->last_ts, step->ts);
	task->pass.message = MESSAGE_REPLIED;
	if (step->n.status != NONE)
		task->req.status = step->n.status;
	if (!task->req.proc)
		request_learn_name(&task->req, step);
	if (task->req.version == NONE)
		task->req.version = step->n.version;
	task_end(tl, task, step);
	return task;
}

/* NFSv4 reports one I/O with two events, and the layer below it may have shown its error. */
static bool is_same_io(const struct task *task, const struct step *step)
{
	if (!task->io_proc)
		return !task->req.proc || proc_does_io(task->req.proc, step->proc.ptr);
	return task->done_by != step->event->type && span_is(step->proc, task->io_proc) &&
	       task->req.fileid == step->n.fileid && task->req.offset == step->n.offset;
}

static void take_start(struct timeline *tl, struct task *task, const struct file_io *io)
{
	struct open_io *open = map_get(&tl->file_ios, io_key(io));

	if (!open)
		return;
	map_put(&tl->file_ios, io_key(io), open->newer);
	tl->nr_file_ios--;
	start_from(tl, task, open);

	/* Two of the same range can end in either order. */
	if (open->newer || open->has_twin)
		task->req.op.missing |= MISSING_EVENTS;
	if (open->newer)
		open->newer->has_twin = true;
	free(open);
}

static void on_io_done(struct timeline *tl, const struct step *step)
{
	struct task *task = task_just_ended(tl, step);
	struct file_io io = io_of(step);

	if (task && !is_same_io(task, step))
		task = NULL;
	if (!trace_shows(tl, TASK_STEPS)) {
		task = end_in_nfs(tl, task, step);
		if (!task->io_proc)
			take_start(tl, task, &io);
	}
	if (!task)
		return;
	operation_log(tl, &task->req.op, step);
	if (!task->io_proc)
		set_file(task, &io);
	if (task->req.status == NONE)
		task->req.status = step->n.status;
	task->done_by = step->event->type;
	tasks_flush(tl);
}

/* A procedure that succeeds shows neither a request nor a time, so only an error counts. */
static void on_result(struct timeline *tl, const struct step *step)
{
	struct task *task = task_just_ended(tl, step);

	if (trace_shows(tl, TASK_STEPS) || step->n.status == NONE || !step->n.status)
		return;
	task = end_in_nfs(tl, task && !task->req.proc ? task : NULL, step);
	operation_log(tl, &task->req.op, step);
	tasks_flush(tl);
}

static void on_sequence_done(struct timeline *tl, const struct step *step)
{
	struct task *task = task_just_ended(tl, step);

	/* The smaller numbers are the client's own: no reply came. */
	if (step->n.status == NONE || step->n.status > -FIRST_NFS_ERROR)
		return;
	if (!trace_shows(tl, TASK_STEPS) && (!task || task->req.proc || task->done_by))
		task = end_in_nfs(tl, NULL, step);
	if (!task)
		return;
	operation_log(tl, &task->req.op, step);
	if (!task->io_proc)
		task->done_by = step->event->type;
	task->req.nfs_status = step->n.status;
	task->req.failed_op = intern_string(nfs4_op_name(NFS4_OP_SEQUENCE));
}

void nfs_take_status(struct timeline *tl, struct task *task, const struct step *step)
{
	struct request *req = &task->req;
	const char *op = nfs4_op_name(step->n.nfs_op);

	if (!req->proc)
		request_learn_name(req, step);
	if (!req->program) {
		req->program = intern(step->program);
		req->version = step->n.version;
	}
	if (req->nfs_status == NONE && step->n.status) {
		req->nfs_status = nfs_status_to_error(step->n.status, req->version);
		req->failed_op = op ? intern_string(op) : NULL;
	}
	if (step->n.xid != NONE)
		task_set_xid(tl, task, step->n.xid);
	task->last_ts = MAX(task->last_ts, step->ts);
	task_skip_unseen_send(tl, task);
	task->pass.message = MESSAGE_REPLIED;
	if (trace_shows(tl, TASK_STEPS))
		return;

	/* Decoding is the last that such a trace shows of it. */
	task->made_by_nfs = true;
	task->pass.end_inferred = true;
	task_end(tl, task, step);
	tasks_flush(tl);
}

/* The event comes when the mapping is done, and the task's last one just before it began. */
static void on_id_mapped(struct timeline *tl, const struct step *step)
{
	struct task *task = map_get(&tl->tasks, thread_of(tl, step)->sync_key);

	if (!task || task->ended || task->req.pid != step->event->pid || task->run == RUN_ASLEEP ||
	    !trace_shows(tl, STEP_BIT(RUN)) || task->req.op.missing & MISSING_EVENTS ||
	    step->ts - task->last_ts < MIN_UPCALL)
		return;
	task->req.upcall_ns = MAX(task->req.upcall_ns, 0) + step->ts - task->last_ts;
	task->last_ts = step->ts;
}

void nfs_step(struct timeline *tl, const struct step *step)
{
	struct thread *thread;

	switch (step->kind) {
	case STEP_FILE_IO:
		on_io(tl, step);
		break;
	case STEP_FILE_IO_DONE:
		on_io_done(tl, step);
		break;
	case STEP_NFS_RESULT:
		on_result(tl, step);
		break;
	case STEP_SEQUENCE_DONE:
		on_sequence_done(tl, step);
		break;
	case STEP_ID_MAPPED:
		on_id_mapped(tl, step);
		break;
	default:
		thread = thread_of(tl, step);
		if (step->kind == STEP_STATEID_UPDATE && thread->wait_from && !thread->wait_until)
			thread->wait_until = MAX(step->ts, thread->wait_from);
		else if (step->kind == STEP_STATEID_WAIT && !thread->wait_from &&
			 step->event->pid > 0)
			thread->wait_from = step->ts;
	}
}

void nfs_lose_events(struct timeline *tl)
{
	release_ios(tl, true);
}

void nfs_finish(struct timeline *tl)
{
	release_ios(tl, false);
}
