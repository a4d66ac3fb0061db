// SPDX-License-Identifier: GPL-2.0
/* What each step does to a request. */
#include <errno.h>

#include "decode/codes.h"
#include "timeline/internal.h"
#include "util/intern.h"
#include "util/span.h"

/* A stream transport sends this before each message, and the kernel counts it. */
#define RECORD_MARKER_SIZE 4

/* Steps can be this much out of order without a broken clock: a CPU was held up. */
#define MAX_DISORDER NS_PER_S

#define MAX_COUNT UINT32_MAX

static s64 add_count(s64 sum, s64 value)
{
	if (value < 0 || value > MAX_COUNT)
		return sum;
	return MIN(MAX(sum, 0) + value, TIME_MAX);
}

static void start_pass(struct task *task, enum wire_state wire)
{
	task->pass = (struct pass){
		.wire = wire,
		.ready_at = NONE,
		.sent_at = TIME_MAX,
		.replied_at = NONE,
		.length = NONE,
		.run_status = NONE,
	};
}

void request_init(struct task *task, const struct step *step)
{
	static const struct tally nothing = { NONE, NONE, NONE };
	struct request *req = &task->req;

	req->op.missing |= MISSING_START;
	req->client = step->n.client < 0 ? NONE : step->n.client;
	req->task = step->n.task;
	req->xid = req->version = req->pid = NONE;
	req->fileid = req->offset = req->count = NONE;
	req->status = req->restart_status = NONE;
	req->credits = req->send_ack_ns = req->connection = NONE;
	task->seen[ORIGIN_STOCK] = task->seen[ORIGIN_MODULE] = task->freed = nothing;
	start_pass(task, WIRE_UNSEEN);
}

/* The last name counts: NFSv4 may turn an OPEN into an OPEN_NOATTR once it has begun. */
static void learn_name(struct request *req, const struct step *step)
{
	if (!step->proc.len || (req->proc && span_is(step->proc, req->proc)))
		return;
	req->proc = intern(step->proc);
	req->program = intern(step->program);
	req->version = step->n.version;
}

static void on_begin(struct timeline *tl, struct task *task, const struct step *step)
{
	struct thread *thread = thread_of(tl, step);
	struct request *req = &task->req;

	task->begun |= BIT(origin_of(step));
	task->pass.wire = WIRE_UNSENT;
	req->op.missing &= ~MISSING_START;
	req->pid = step->event->pid;
	learn_name(req, step);
	if (step->from_module || !*req->comm)
		span_copy(req->comm, sizeof(req->comm), step->comm);
	if (!step->from_module) {
		task->run = step_flag(step, TASK_ASYNC) ? RUN_RUNNABLE : RUN_RUNNING;
		path_rename(&req->op.path, PHASE_QUEUE,
			    task->run == RUN_RUNNING ? PHASE_CLIENT : PHASE_SCHED);
	}
	if (thread->io_at != NONE && !in_gap(tl, thread->io_at)) {
		req->fileid = thread->fileid;
		req->offset = thread->offset;
		req->count = thread->count;
	}
	thread->io_at = NONE;
}

/* A step that only comes before a transmission. */
static void before_send(struct task *task)
{
	if (task->pass.wire == WIRE_REPLIED) {
		bool has_xid = task->pass.has_xid;

		start_pass(task, WIRE_UNSENT);
		task->pass.has_xid = has_xid;
	}
	task->pass.wire = WIRE_UNSENT;
}

static void on_allocate(struct task *task, const struct step *step)
{
	before_send(task);
	task->pass.allocated = !step->n.status;
	task->pass.after_error = step->n.status != NONE && step->n.status;
	task->pass.ready_at = step->ts;
	if (!step->from_module)
		task->run = RUN_RUNNING;
}

static void on_send_start(struct task *task, const struct step *step)
{
	struct pass *pass = &task->pass;

	if (pass->wire == WIRE_REPLIED)
		before_send(task);
	pass->wire = WIRE_SENDING;
	pass->reported = 0;
	pass->connecting = false;
	pass->ready_at = step->ts;
	pass->length = step->n.bytes_sent;
}

static u64 work_key(const struct step *step)
{
	if (step->n.cq == NONE || step->n.work_id == NONE)
		return 0;
	return ((u64)step->n.cq << 32 | (u32)step->n.work_id) + 1;
}

static void on_post(struct timeline *tl, struct task *task, const struct step *step)
{
	if (task->pass.wire == WIRE_REPLIED)
		before_send(task);
	task->pass.reported = 0;
	task->posted_at = step->ts;
	task->req.send_ack_ns = NONE;
	task_set_work(tl, task, step->n.signaled > 0 ? work_key(step) : 0);
	phase_send(task, step->ts, true);
}

static void on_send_failed(struct timeline *tl, struct task *task, const struct step *step)
{
	struct transport *transport = task->transport;

	/* On RDMA, -EAGAIN means that memory regions ran out, which a worker soon mends. */
	bool starved = step->n.status == -EBADSLT || (step->n.status == -EAGAIN && transport &&
						      transport->kind == XPRT_TRACE_TRANSPORT_TCP);

	task->pass.wire = WIRE_UNSENT;
	task->pass.allocated = true;
	task->pass.starved |= starved;
	if (starved && transport)
		transport_set_blocked(tl, transport, step->ts);
}

static void on_sent(struct timeline *tl, struct task *task, const struct step *step)
{
	struct tally *tally = &task->seen[origin_of(step)];
	struct pass *pass = &task->pass;
	bool repeated = pass->reported & BIT(origin_of(step));
	bool is_new = repeated || pass->wire < WIRE_IN_FLIGHT;

	/* The kernel also reports a transmission that it skipped, as the reply had come. */
	if (step->from_module ? step->n.age_ns == NONE : repeated && pass->wire == WIRE_REPLIED)
		return;
	pass->reported = (is_new ? 0 : pass->reported) | BIT(origin_of(step));
	pass->allocated = true;
	tl->sees_send_ends = true;
	tally->attempts = add_count(tally->attempts, 1);
	tally->bytes_sent = add_count(tally->bytes_sent,
				      step->from_module ? step->n.bytes_sent : pass->length);
	if (step->n.credits != NONE)
		task->req.credits = step->n.credits;
	phase_send(task, step->from_module ? step->ts - step->n.age_ns : step->ts, is_new);

	if (!task->transport)
		return;
	task->transport->blocked = false;
	if (step->from_module)
		module_link_sent(tl, task->transport, step);
	else if (task->transport->xprt == NONE)
		stock_link_sent(tl, task, step->ts);
}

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
	on_sent(tl, task, &sent);
	return true;
}

/* One queue serves for replies and connections. With no send seen, the task's state tells which. */
static void infer_transmission(struct timeline *tl, struct task *task, const struct step *step)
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
		task->pass.wire = WIRE_UNSEEN;
}

/* The thread that has just asked for a connection names the sleeper's peer. */
static void await_connection(struct timeline *tl, struct task *task, const struct step *step)
{
	struct thread *thread = thread_of(tl, step);

	if (thread->connect_at != NONE && thread->connect_at >= task->pass.ready_at &&
	    thread->connect_at >= path_begin(&task->req.op.path)) {
		transport_learn_peer(tl, task, thread->connect_peer);
		task->attempt = thread->attempt;
		task->pass.wire = WIRE_UNSENT;
	} else if (tl->sees_connects && !tl->sees_sends) {
		task->pass.wire = WIRE_UNSEEN;
	} else if (task->pass.wire == WIRE_UNSENT) {
		infer_transmission(tl, task, step);
	}
	thread->connect_at = NONE;
	task->pass.connecting = task->pass.wire == WIRE_UNSENT;
}

static void on_sleep(struct timeline *tl, struct task *task, const struct step *step)
{
	struct pass *pass = &task->pass;
	bool woke_unseen = task->run == RUN_ASLEEP && task->queue == WAIT_PENDING &&
			   step->n.queue == WAIT_SENDING;
	bool unsent = pass->wire <= WIRE_UNSENT || pass->timed_out || woke_unseen;

	tl->sees_sleeps = true;
	task->run = RUN_ASLEEP;
	task->queue = step->n.queue == NONE ? WAIT_OTHER : step->n.queue;

	/* Another task can send this one's message while it is on its way to either queue. */
	if (task->queue == WAIT_PENDING && pass->wire == WIRE_SENDING && !tl->sees_send_ends)
		phase_send(task, step->ts, true);
	else if (task->queue == WAIT_PENDING && unsent)
		await_connection(tl, task, step);
	else if (task->queue != WAIT_PENDING && (task->queue != WAIT_SENDING || unsent))
		before_send(task);
	pass->connecting |= task->queue == WAIT_BINDING;
}

static void on_wake(struct timeline *tl, struct task *task, const struct step *step)
{
	task->run = RUN_RUNNABLE;
	if (step->n.queue != WAIT_PENDING)
		return;
	if (task->attempt)
		stock_link_waiter_woke(tl, task, step);
	if (task->pass.wire != WIRE_IN_FLIGHT)
		return;

	/* After a time-out, NFSv4 goes on waiting for the same transmission. */
	if (step->n.status == -ETIMEDOUT)
		task->pass.timed_out = true;
	else if (step->n.status >= 0)
		task->pass.wire = WIRE_REPLIED;
	else
		task->pass.wire = WIRE_UNSENT;
}

static void on_reply(struct task *task, const struct step *step)
{
	struct tally *tally = &task->seen[ORIGIN_MODULE];

	tally->bytes_received = add_count(NONE, step->n.bytes_received);
	phase_reply(task, step->ts - MAX(step->n.age_ns, 0), MAX(step->n.rtt_ns, 0));
}

static void on_decode(struct task *task, const struct step *step)
{
	struct tally *tally = &task->seen[ORIGIN_STOCK];

	task->run = RUN_RUNNING;
	task->pass.wire = WIRE_REPLIED;
	tally->bytes_received = add_count(tally->bytes_received, step->n.bytes_received);
}

static void on_end(struct timeline *tl, struct task *task, const struct step *step)
{
	struct path *path = &task->req.op.path;

	/* No step showed it running, so the wait for a CPU cannot be told from decoding. */
	if (task->pass.wire == WIRE_REPLIED && path_phase(path) == PHASE_SCHED)
		path_paint(path, path->marks[path->count - 1].start, TIME_MAX, PHASE_REPLY);
	task->req.status = step->n.status;
	tl->sees_ends = true;
	task_end(tl, task, step);
}

/*
 * Before 5.3 the stamps come when the slot is released. By then a task that
 * restarts can be asleep, and before 5.1 nothing else marks a pass's end.
 */
static void on_release(struct timeline *tl, struct task *task, const struct step *step)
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

static void on_stamps(struct timeline *tl, struct task *task, const struct step *step)
{
	struct transport *transport = task->transport;

	learn_name(&task->req, step);
	task->named = true;
	phase_apply_stamps(task, step);
	if (!task->ended)
		on_release(tl, task, step);
	if (step->n.xprt == NONE)
		return;
	task->req.op.xprt = step->n.xprt;
	if (transport && transport->xprt == NONE) {
		transport->shared |= transport->stock_xprt != NONE &&
				     transport->stock_xprt != step->n.xprt;
		transport->stock_xprt = step->n.xprt;
	}
}

static void restart(struct timeline *tl, struct task *task, enum origin origin)
{
	struct request *req = &task->req;

	task->restarts[origin]++;
	if (task->ended) {
		path_enter(&req->op.path, PHASE_CLIENT, req->op.path.end);
		task->run = RUN_RUNNING;
		task_resume(tl, task);
	}
	req->restart_status = req->status;
	start_pass(task, WIRE_UNSENT);
	task->pass.after_error = request_failed(req);
	req->status = NONE;
}

static void on_free(struct timeline *tl, struct task *task, const struct step *step)
{
	const struct step_numbers *n = &step->n;
	struct tally *freed = &task->freed;
	bool final = n->final > 0;

	/* Stock steps may have shown the restart already. */
	bool is_past = !final && task->restarts[ORIGIN_STOCK] > task->restarts[ORIGIN_MODULE];

	learn_name(&task->req, step);
	freed->attempts = add_count(freed->attempts, n->attempts);
	if (final || n->restart > 0) {
		freed->bytes_sent = add_count(freed->bytes_sent, n->bytes_sent);
		freed->bytes_received = add_count(freed->bytes_received, n->bytes_received);
	}
	task->seen[ORIGIN_MODULE] = (struct tally){ NONE, NONE, NONE };
	if (is_past) {
		task->restarts[ORIGIN_MODULE]++;
		task->pass.has_xid = false;
		return;
	}

	phase_apply_stamps(task, step);
	if (task->req.status == NONE && (final || n->restart > 0))
		task->req.status = n->status;
	if (final) {
		if (!task->ended) {
			task_end(tl, task, step);

			/* The task ended before its owner's callback ran, as in stock events. */
			if (n->execute_ns != NONE && n->total_ns > n->execute_ns)
				task->req.op.path.end = MAX(step->ts - n->total_ns + n->execute_ns,
							    task->pass.replied_at);
		}
		task_settle(tl, task);
	} else if (n->restart > 0 || task->ended) {
		task->restarts[ORIGIN_STOCK] += task->ended;
		restart(tl, task, ORIGIN_MODULE);
	} else {
		start_pass(task, WIRE_UNSENT);
	}
}

/* Steps that can follow a pass's end without being part of another pass. */
static bool follows_end(const struct step *step)
{
	return step->kind >= STEP_STAMPS || step->kind == STEP_SEND_DONE ||
	       step->kind == STEP_REPLY || step->kind == STEP_CREDITS;
}

/* What most steps have in common. */
static inline void take_step(struct timeline *tl, struct task *task, const struct step *step)
{
	struct operation *op = &task->req.op;

	if (unlikely(step->ts < task->last_ts - MAX_DISORDER))
		op->missing |= MISSING_EVENTS;
	task->last_ts = MAX(task->last_ts, step->ts);
	task->last_pid = step->event->pid;
	task->origins |= BIT(origin_of(step));
	if (unlikely(task->ended) && !follows_end(step))
		restart(tl, task, ORIGIN_STOCK);
	tl->sees_sends |= step->kind >= STEP_SEND_START && step->kind <= STEP_SEND_DONE;
	if (step->n.xid != NONE) {
		tl->sees_xids = true;
		task_set_xid(tl, task, step->n.xid);
	}

	if (step->from_module && step->n.xprt != NONE) {
		if (!task->transport || task->transport->xprt != step->n.xprt)
			transport_attach(task, transport_by_id(tl, step->n.xprt));
		op->xprt = step->n.xprt;

		/* A request belongs to the connection that it was last sent on. */
		if ((step->kind == STEP_SEND_DONE && !step->n.status) ||
		    (!task->has_flown && (step->kind == STEP_REPLY || step->n.attempts > 0)))
			op->generation = step->n.generation > 0 ? step->n.generation : NONE;
	} else if (unlikely(!task->transport) && !step->from_module) {
		transport_attach_by_client(tl, task, step->kind == STEP_BEGIN);
	}
	if (step->n.transport != NONE) {
		op->transport = (u8)step->n.transport;
		transport_learn_kind(task->transport, step->n.transport);
	}
}

static inline void apply_step(struct timeline *tl, struct task *task, const struct step *step)
{
	switch (step->kind) {
	case STEP_BEGIN:
		on_begin(tl, task, step);
		break;
	case STEP_RUN:
		task->run = RUN_RUNNING;
		task->pass.run_status = step->n.status;
		break;
	case STEP_NAME:
		learn_name(&task->req, step);
		task->named = true;
		task->run = RUN_RUNNING;
		before_send(task);
		break;
	case STEP_RESERVE:
		/* The task that frees a slot hands it to a sleeper. */
		task->run = task->run == RUN_ASLEEP ? RUN_ASLEEP : RUN_RUNNING;
		before_send(task);
		break;
	case STEP_ALLOCATE:
		on_allocate(task, step);
		break;
	case STEP_SLEEP:
		on_sleep(tl, task, step);
		break;
	case STEP_WAKE:
		on_wake(tl, task, step);
		break;
	case STEP_SEND_START:
		on_send_start(task, step);
		break;
	case STEP_POST:
		on_post(tl, task, step);
		break;
	case STEP_SEND_DONE:
		if (step->n.status && step->n.status != NONE)
			on_send_failed(tl, task, step);
		else
			on_sent(tl, task, step);
		break;
	case STEP_REPLY:
		on_reply(task, step);
		break;
	case STEP_CREDITS:
		task->req.credits = step->n.credits;
		break;
	case STEP_DECODE:
		on_decode(task, step);
		break;
	case STEP_END:
		on_end(tl, task, step);
		break;
	case STEP_STAMPS:
		on_stamps(tl, task, step);
		break;
	case STEP_FREE:
		on_free(tl, task, step);
		break;
	default:
		break;
	}
}

/* Before 5.1 a transmission names its peer and XID, but no task. */
static struct task *task_of_transmission(struct timeline *tl, const struct step *step)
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

void request_step(struct timeline *tl, const struct step *step)
{
	bool has_key = likely(step->n.task != NONE);
	struct task *task = has_key ? task_for(tl, step) : task_of_transmission(tl, step);

	if (unlikely(tl->config.keep_events) && task)
		operation_log(tl, &task->req.op, step);
	if (unlikely(!task || step->kind == STEP_NOTE))
		return;
	take_step(tl, task, step);
	apply_step(tl, task, step);
	phase_update(tl, task, step->ts);
	if (task->ended)
		tasks_flush(tl);
}

void request_lookup(struct timeline *tl, const struct step *step)
{
	struct task *task = step->n.status ? NULL : task_by_xid(tl, step->n.xid, step->peer);

	if (!task)
		return;
	operation_log(tl, &task->req.op, step);
	task_regain_sight(tl, task, step->ts);
	task->last_ts = MAX(task->last_ts, step->ts);
	task->last_pid = step->event->pid;
	transport_learn_peer(tl, task, step->peer);
	phase_reply(task, step->ts, NONE);
	phase_update(tl, task, step->ts);
}

void request_send_completed(struct timeline *tl, const struct step *step)
{
	struct task *task = work_key(step) ? map_get(&tl->sends, work_key(step)) : NULL;

	if (!task)
		return;
	operation_log(tl, &task->req.op, step);
	if (step->n.code == WC_SUCCESS && !in_gap(tl, task->posted_at) &&
	    step->ts >= task->posted_at)
		task->req.send_ack_ns = step->ts - task->posted_at;
	task_set_work(tl, task, 0);
}

static void total_up(struct timeline *tl, struct task *task)
{
	const struct tally *module = &task->seen[ORIGIN_MODULE];
	const struct tally *stock = &task->seen[ORIGIN_STOCK];
	struct request *req = &task->req;
	bool whole = !(req->op.missing & (MISSING_START | MISSING_EVENTS));

	req->attempts = MAX(add_count(task->freed.attempts, module->attempts), stock->attempts);
	req->bytes_sent = add_count(task->freed.bytes_sent, module->bytes_sent);
	req->bytes_received = add_count(task->freed.bytes_received, module->bytes_received);
	if (req->bytes_sent == NONE && stock->bytes_sent != NONE) {
		req->bytes_sent = stock->bytes_sent;
		if (req->op.transport == XPRT_TRACE_TRANSPORT_TCP ||
		    req->op.transport == XPRT_TRACE_TRANSPORT_LOCAL)
			req->bytes_sent += MIN(stock->attempts, MAX_COUNT) * RECORD_MARKER_SIZE;
	}
	if (req->bytes_received == NONE)
		req->bytes_received = stock->bytes_received;
	if (req->attempts == NONE && whole && tl->sees_send_ends && !task->has_flown)
		req->attempts = 0;

	req->restarts = MAX(task->restarts[ORIGIN_STOCK], task->restarts[ORIGIN_MODULE]);
	if (!req->restarts && !whole)
		req->restarts = NONE;
}

static bool moves_data(const char *proc)
{
	return !proc || !strncmp(proc, "READ", 4) || !strcmp(proc, "WRITE") ||
	       !strcmp(proc, "COMMIT");
}

void request_complete(struct timeline *tl, struct task *task)
{
	struct request *req = &task->req;

	total_up(tl, task);
	if (req->fileid != NONE && !moves_data(req->proc))
		req->fileid = req->offset = req->count = NONE;

	/* One queue serves to wait for a connection and for a reply. */
	if (!tl->sees_sends && !tl->infers_sends && !tl->sees_connects &&
	    task->origins == BIT(ORIGIN_STOCK))
		path_rename(&req->op.path, PHASE_CONNECT, PHASE_UNKNOWN);

	/* Without the sleep events, a wait looks like running, and with no send, so does the rest.
	 */
	if (!tl->sees_sleeps && task->origins & BIT(ORIGIN_STOCK)) {
		enum phase phase = tl->sees_sends || task->has_flown ? PHASE_QUEUE : PHASE_UNKNOWN;

		path_rename(&req->op.path, PHASE_CLIENT, phase);
		path_rename(&req->op.path, PHASE_SCHED, phase);
	}
}
