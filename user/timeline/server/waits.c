// SPDX-License-Identifier: GPL-2.0
/*
 * Divides a request's server phase by what its thread waited for.
 *
 * The scheduler says when a thread sleeps: through the module's xprt_wait_server,
 * or through sched_switch. Other events say why, by what the thread did just
 * before. A trace that has only those gives each the time up to the thread's next step.
 */
#include <stdio.h>

#include "decode/server_names.h"
#include "kmod/shared/cpu_holder.h"
#include "kmod/shared/wait_events.h"
#include "timeline/server/state.h"
#include "util/alloc.h"
#include "util/intern.h"
#include "util/span.h"

/* A thread that does not get a lock goes to sleep sooner than this. */
#define MAX_TIME_TO_SLEEP (10 * NS_PER_MS)

/* Only the first thread that needs a cache entry reports the upcall. Others wait this long. */
#define MAX_UPCALL_TIME (120 * NS_PER_S)

#define IN_INTERRUPT 0x18 /* in an event's common_flags */

/* The task that woke a thread, or had its CPU. */
struct other_task {
	s64 pid;
	struct span comm;
};

static const struct other_task nobody = { .pid = NONE };

static bool knows_sleeps(const struct server *server)
{
	return server->sees_scheduler || server->config.has_wait_events;
}

static void blame(struct server_request *rqst, s64 ns, s64 pid, const char *comm)
{
	if (pid == NONE || ns <= rqst->culprit_ns)
		return;
	rqst->culprit_ns = ns;
	rqst->culprit_pid = pid;
	rqst->culprit_comm = comm;
}

/* The part of [@from, @until) that lies in the phase that @rqst is in now. */
static s64 time_in_phase(const struct server_request *rqst, s64 from, s64 until)
{
	const struct path *path = &rqst->req.op.path;

	return MAX(until - MAX(from, path->marks[path->count - 1].start), 0);
}

static void charge(struct server_request *rqst, enum server_wait wait, s64 from, s64 until,
		   struct other_task other)
{
	enum phase phase = path_phase(&rqst->req.op.path);
	s64 ns = time_in_phase(rqst, from, until);

	if (phase == PHASE_SEND && !rqst->is_posted)
		rqst->waited_to_post += ns;
	if (phase != PHASE_SERVER)
		return;
	rqst->waited[wait] += ns;
	rqst->has_waited |= ns > 0;
	if ((wait == SERVER_WAIT_CPU || wait == SERVER_WAIT_LOCK) && ns > rqst->culprit_ns)
		blame(rqst, ns, other.pid, intern(other.comm));
}

static enum server_wait classify(const struct worker *worker, enum xprt_wait_kind kind, s64 since,
				 struct other_task waker)
{
	const struct server_request *rqst = worker->rqst;
	const struct server *server = rqst->server;

	if (kind == XPRT_WAIT_CPU || kind == XPRT_WAIT_IO)
		return kind == XPRT_WAIT_CPU ? SERVER_WAIT_CPU : SERVER_WAIT_DISK;
	if (worker->cause_since != NONE && since - worker->cause_since <= MAX_TIME_TO_SLEEP &&
	    (worker->cause == SERVER_WAIT_LOCK || worker->cause == SERVER_WAIT_FROZEN))
		return worker->cause;
	if (kind == XPRT_WAIT_INTERRUPTIBLE)
		return server->upcall_at != NONE && since - server->upcall_at < MAX_UPCALL_TIME ?
			       SERVER_WAIT_UPCALL :
			       SERVER_WAIT_OTHER;
	if (span_starts(waker.comm, "jbd2/"))
		return SERVER_WAIT_JOURNAL;
	return rqst->storage_wait ? rqst->storage_wait : SERVER_WAIT_OTHER;
}

/* A thread that has done its work waits for the CPU on behalf of the request that it takes next. */
static void wait_for_next(struct worker *worker, s64 ns, struct other_task other)
{
	if (worker->took_at == NONE || worker->rqst)
		worker->cpu_before_take += ns;
	else
		worker->cpu_after_take += ns;
	if (other.pid != NONE && 2 * ns >= worker->cpu_before_take + worker->cpu_after_take) {
		worker->cpu_holder = other.pid;
		worker->cpu_holder_comm = intern(other.comm);
	}
}

static void end_wait(struct worker *worker, s64 until, struct other_task other)
{
	enum xprt_wait_kind kind = worker->wait_kind;
	s64 since = worker->wait_since;

	worker->wait_since = NONE;
	if (since == NONE || until < since)
		return;
	if (worker->rqst)
		charge(worker->rqst, classify(worker, kind, since, other), since, until, other);
	if (worker->rqst && path_phase(&worker->rqst->req.op.path) == PHASE_SERVER)
		return;
	if (kind == XPRT_WAIT_CPU)
		wait_for_next(worker, until - since, other);
	else
		worker->cpu_before_take = 0;
}

static void begin_wait(struct worker *worker, enum xprt_wait_kind kind, s64 ts)
{
	worker->wait_kind = kind;
	worker->wait_since = ts;
}

static struct other_task task_of(s64 pid, struct span comm)
{
	return pid == NONE || pid <= 0 ? nobody : (struct other_task){ pid, comm };
}

static void take_report(struct server *server, const struct step *step)
{
	struct worker *worker = worker_by_pid(server, step, step->n.svc.thread, "nfsd");
	s64 ns = step->n.total_ns;

	if (!worker || step->n.code > XPRT_WAIT_INTERRUPTIBLE)
		return;
	server->sees_scheduler = true;
	begin_wait(worker, step->n.code, step->ts - (ns == NONE ? 0 : ns));
	if (ns != NONE)
		end_wait(worker, step->ts, task_of(step->n.pid, step->comm));
}

static struct worker *scheduled_worker(struct server *server, const struct step *step, s64 pid,
				       struct span comm)
{
	return worker_by_pid(server, step, pid, span_is(comm, "nfsd") ? "nfsd" : NULL);
}

static struct xprt_cpu_runs *runs_of(struct server *server, s32 cpu)
{
	if (!map_get(&server->cpus, cpu))
		map_put(&server->cpus, cpu, xcalloc(1, sizeof(struct xprt_cpu_runs)));
	return map_get(&server->cpus, cpu);
}

/* A trace that is filtered to nfsd's own switches does not show how long another task ran. */
static struct other_task cpu_holder(const struct server *server, const struct xprt_cpu_runs *cpu,
				    const struct worker *worker, const struct step *step)
{
	if (worker->wait_kind != XPRT_WAIT_CPU || !server->sees_all_switches)
		return nobody;
	switch (xprt_cpu_holder(cpu, worker->wait_since, step->ts)) {
	case XPRT_CPU_CURRENT:
		return task_of(step->n.pid, step->comm);
	case XPRT_CPU_REMEMBERED:
		return task_of(cpu->pid, span_of(cpu->comm));
	default:
		return nobody;
	}
}

static void switch_task(struct server *server, const struct step *step)
{
	struct worker *prev = scheduled_worker(server, step, step->n.pid, step->comm);
	struct worker *next = worker_by_pid(server, step, step->n.svc.thread, NULL);
	struct xprt_cpu_runs *cpu = runs_of(server, step->event->cpu);
	s64 state = step->n.code & TASK_STATES;

	server->sees_all_switches |= !prev && !step->n.svc.thread;
	if (next)
		end_wait(next, step->ts, cpu_holder(server, cpu, next, step));
	if (xprt_cpu_note_switch(cpu, step->ts, !step->n.pid)) {
		cpu->pid = (s32)step->n.pid;
		span_copy(cpu->comm, sizeof(cpu->comm), step->comm);
	}
	if (!prev)
		return;
	server->sees_scheduler = true;
	if (!state)
		begin_wait(prev, XPRT_WAIT_CPU, step->ts);
	else
		begin_wait(prev,
			   state & TASK_STATE_BLOCKED ? XPRT_WAIT_BLOCKED : XPRT_WAIT_INTERRUPTIBLE,
			   step->ts);
}

/* In an interrupt, the event's task is a bystander. sched_wakeup can run on another CPU. */
static void wake(struct server *server, const struct step *step)
{
	struct worker *worker = scheduled_worker(server, step, step->n.svc.thread, step->comm);
	bool names_waker = step->kind == STEP_WAIT_WAKE &&
			   (step->n.flags == NONE || !(step->n.flags & IN_INTERRUPT));
	const char *comm;

	if (!worker || !has_seen(server, STEP_WAIT_SWITCH) ||
	    (worker->wait_since != NONE && worker->wait_kind == XPRT_WAIT_CPU))
		return;
	comm = names_waker && worker->rqst ? source_comm(server->config.source, step->event) : NULL;
	end_wait(worker, step->ts,
		 names_waker ? task_of(step->event->pid, span_of(comm ? comm : "")) : nobody);
	begin_wait(worker, XPRT_WAIT_CPU, step->ts);
}

/* Most waits for a lock are short. Without their ends, one could hide any later wait. */
static bool has_lasting_cause(const struct worker *worker, const struct server *server)
{
	return worker->cause_since != NONE &&
	       (worker->cause != SERVER_WAIT_LOCK || has_seen(server, STEP_WAIT_LOCKED));
}

/* Without the scheduler, I/O counts as a wait only as far as a completion bears it out. */
static void end_cause(struct worker *worker, s64 ts)
{
	struct server_request *rqst = worker->rqst;

	if (rqst && has_lasting_cause(worker, rqst->server) && !knows_sleeps(rqst->server))
		charge(rqst, worker->cause, worker->cause_since,
		       worker->cause_is_bio ? rqst->server->io_completed_at : ts, nobody);
	worker->cause_since = NONE;
}

void worker_is_running(struct worker *worker, s64 ts)
{
	/* A wake-up can find its thread still running. No switch then ends the wait that it began.
	 */
	if (worker->wait_kind == XPRT_WAIT_CPU)
		worker->wait_since = NONE;
	end_wait(worker, ts, nobody);
	end_cause(worker, ts);
}

static void name_device(struct server_request *rqst, const struct step *step)
{
	s64 major = step->n.dev == NONE ? step->n.svc.major : step->n.dev >> 20;
	s64 minor = step->n.dev == NONE ? step->n.svc.minor : step->n.dev & (BIT(20) - 1);
	char name[32];

	if (rqst->view.device || major == NONE)
		return;
	snprintf(name, sizeof(name), "%u:%u", (u32)major, (u32)minor);
	rqst->view.device = intern_string(name);
}

static enum server_wait cause_of(const struct step *step)
{
	const s64 freeze_lock = LOCK_PER_CPU | LOCK_FOR_READING;

	if (step->kind == STEP_WAIT_LOCK)
		return (step->n.flags & freeze_lock) == freeze_lock ? SERVER_WAIT_FROZEN :
								      SERVER_WAIT_LOCK;
	if (step->kind == STEP_WAIT_UPCALL)
		return SERVER_WAIT_UPCALL;
	return step->kind == STEP_WAIT_LOG ? SERVER_WAIT_JOURNAL : SERVER_WAIT_DISK;
}

/* The thread says what it is about to wait for. */
static void announce(struct worker *worker, const struct step *step)
{
	struct server_request *rqst = worker->rqst;
	enum server_wait cause = cause_of(step);
	bool is_storage = cause == SERVER_WAIT_DISK || cause == SERVER_WAIT_JOURNAL;

	/* A sync, or a force of the log, goes on through the I/O that it submits. */
	if (step->kind == STEP_WAIT_BIO && worker->cause_since != NONE &&
	    worker->cause == rqst->storage_wait)
		return;
	worker_is_running(worker, step->ts);
	worker->cause = cause;
	worker->cause_since = step->ts;
	worker->cause_is_bio = step->kind == STEP_WAIT_BIO;
	if (is_storage) {
		rqst->storage_wait = cause;
		name_device(rqst, step);
	}
	rqst_keep(rqst, step);
}

static void thread_step(struct server *server, const struct step *step)
{
	struct worker *worker = worker_by_pid(server, step, step->event->pid, NULL);

	if (!worker || !worker->rqst)
		return;
	if (step->kind != STEP_WAIT_LOCKED) {
		if (step->kind != STEP_WAIT_LOCK || !(step->n.flags & LOCK_SPINS))
			announce(worker, step);
	} else if (worker->cause == SERVER_WAIT_LOCK || worker->cause == SERVER_WAIT_FROZEN) {
		/* Spinning locks end too, such as that of the lock's own queue of waiters. */
		if (step->n.svc.lock == worker->lock)
			worker_is_running(worker, step->ts);
	}
	if (step->kind == STEP_WAIT_LOCK && !(step->n.flags & LOCK_SPINS))
		worker->lock = step->n.svc.lock;
}

void server_wait_step(struct server *server, const struct step *step)
{
	bool has_module = has_seen(server, STEP_WAIT_REPORT) || server->config.has_wait_events;

	if (step->kind == STEP_WAIT_UPCALL)
		server->upcall_at = step->ts;

	if (step->kind == STEP_WAIT_REPORT)
		take_report(server, step);
	else if (step->kind == STEP_WAIT_BIO_DONE)
		server->io_completed_at = step->ts;
	else if (step->kind > STEP_WAIT_WOKEN)
		thread_step(server, step);
	else if (!has_module && step->kind == STEP_WAIT_SWITCH)
		switch_task(server, step);
	else if (!has_module)
		wake(server, step);
}

void waits_take(struct worker *worker, struct server_request *rqst, s64 queued_ns, s64 ts)
{
	s64 before = MIN(worker->cpu_before_take, queued_ns);

	if (rqst->deferred_at != NONE)
		rqst->waited[SERVER_WAIT_UPCALL] += MAX(ts - rqst->deferred_at, 0);
	rqst->deferred_at = NONE;
	rqst->view.queue_cpu_ns += before;
	rqst->waited[SERVER_WAIT_CPU] += worker->cpu_after_take;
	blame(rqst, before + worker->cpu_after_take, worker->cpu_holder, worker->cpu_holder_comm);
	worker->cpu_before_take = 0;
	worker->cpu_after_take = 0;
	worker->cpu_holder = NONE;
	worker->cause_since = NONE;
}

/* A request is deferred when its thread has slept for an upcall, in vain, since @since. */
void waits_defer(struct server_request *rqst, s64 since, s64 ts)
{
	s64 *waited = rqst->waited;

	if (knows_sleeps(rqst->server)) {
		waited[SERVER_WAIT_UPCALL] += waited[SERVER_WAIT_OTHER];
		waited[SERVER_WAIT_OTHER] = 0;
	} else if (!has_seen(rqst->server, STEP_WAIT_UPCALL) || !waited[SERVER_WAIT_UPCALL]) {
		waited[SERVER_WAIT_UPCALL] += MAX(ts - since, 0);
	}
	rqst->has_waited = true;
	rqst->deferred_at = ts;
}

void waits_add_pending(struct server_request *rqst, s64 now)
{
	const struct worker *worker = rqst->worker;
	s64 since = rqst->deferred_at;

	rqst->view.last_wait = SERVER_WAIT_UPCALL;
	if (worker && worker->wait_since != NONE) {
		since = worker->wait_since;
		rqst->view.last_wait = classify(worker, worker->wait_kind, since, nobody);
	} else if (worker && has_lasting_cause(worker, rqst->server) &&
		   (!knows_sleeps(rqst->server) || worker->cause == SERVER_WAIT_UPCALL)) {
		since = worker->cause_since;
		rqst->view.last_wait = worker->cause;
	}
	rqst->pending_ns = 0;
	if (since != NONE && path_phase(&rqst->req.op.path) == PHASE_SERVER)
		rqst->pending_ns = time_in_phase(rqst, since, now);
	else
		rqst->view.last_wait = knows_sleeps(rqst->server) && !rqst->req.op.predates_trace ?
					       SERVER_WAIT_RUNNING :
					       SERVER_WAIT_OTHER;
}

/* Every thread waits a little for the CPU. That makes nobody a culprit. */
static void name_culprit(struct server_request *rqst, s64 total)
{
	struct server_view *view = &rqst->view;
	s64 held = view->waits[SERVER_WAIT_CPU] + view->waits[SERVER_WAIT_LOCK] +
		   view->queue_cpu_ns;
	bool matters = rqst->culprit_ns && held >= total / 10;

	view->culprit_pid = matters ? rqst->culprit_pid : NONE;
	view->culprit_comm = matters ? rqst->culprit_comm : NULL;
}

void waits_describe(struct server_request *rqst)
{
	const struct operation *op = &rqst->req.op;
	struct server_view *view = &rqst->view;
	bool is_whole = knows_sleeps(rqst->server) && !(op->missing & MISSING_START) &&
			!op->predates_trace;
	s64 totals[NR_PHASES];
	s64 left;

	view->has_waits = (is_whole || rqst->has_waited || rqst->pending_ns) &&
			  !(op->missing & (MISSING_EVENTS | MISSING_END_EVENTS));
	if (!view->has_waits)
		return;
	memcpy(view->waits, rqst->waited, sizeof(view->waits));
	view->waits[view->last_wait] += rqst->pending_ns;
	view->waits[SERVER_WAIT_OTHER] += rqst->is_posted ? rqst->waited_to_post : 0;
	path_totals(&op->path, totals);
	left = totals[PHASE_SERVER];
	for (enum server_wait wait = 0; wait < NR_SERVER_WAITS; wait++) {
		view->waits[wait] = MIN(view->waits[wait], left);
		left -= view->waits[wait];
	}
	view->waits[is_whole ? SERVER_WAIT_RUNNING : SERVER_WAIT_OTHER] += left;
	name_culprit(rqst, totals[PHASE_SERVER] + totals[PHASE_SERVER_QUEUE]);
}
