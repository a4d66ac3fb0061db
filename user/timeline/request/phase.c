// SPDX-License-Identifier: GPL-2.0
/*
 * Which phase a request is in. That follows from where its message is, what
 * its task is doing, and the state of its transport. The round trip is then
 * fitted to the kernel's own stamps: it starts when the message is handed to
 * the device or socket, which no event marks exactly, and the reply can
 * overtake the event that reports the send.
 */
#include "timeline/connection/connection.h"
#include "timeline/request/task.h"

static enum phase waiting_to_send(struct task *task)
{
	const struct transport *transport = task->transport;
	bool is_certain = transport && !transport->shared;

	task->waited_to_send = true;
	if (is_certain && transport->down)
		return PHASE_CONNECT;
	task->pass.starved |= is_certain && transport->blocked;
	if (task->pass.starved)
		return PHASE_CREDIT;
	return is_certain && transport->watched && !transport->hides_stalls ? PHASE_SEND :
									      PHASE_QUEUE;
}

static enum phase sleeping(struct task *task, bool *awaits_lock)
{
	switch (task->queue) {
	case WAIT_SESSION:
		return PHASE_SESSION;
	case WAIT_BACKLOG:
		return PHASE_BACKLOG;
	case WAIT_BINDING:
		return PHASE_CONNECT;
	case WAIT_PENDING:
		return task->pass.message == MESSAGE_UNSEEN ? PHASE_UNKNOWN : PHASE_CONNECT;
	case WAIT_DELAY:
		return task->pass.connecting ? PHASE_CONNECT : PHASE_RETRY;
	case WAIT_SENDING:
		*awaits_lock = true;
		return waiting_to_send(task);
	default:
		return PHASE_QUEUE;
	}
}

static inline enum phase current_phase(struct task *task, bool *awaits_lock)
{
	enum message_state message = task->pass.message;

	if (message == MESSAGE_SENDING)
		return PHASE_SEND;
	if (message == MESSAGE_IN_FLIGHT)
		return PHASE_RTT;
	if (message == MESSAGE_REPLIED)
		return task->run == RUN_RUNNABLE ? PHASE_SCHED : PHASE_REPLY;

	if (task->run == RUN_RUNNING)
		return PHASE_CLIENT;
	if (task->run == RUN_RUNNABLE)
		return PHASE_SCHED;
	if (task->run == RUN_ASLEEP)
		return sleeping(task, awaits_lock);

	if (message == MESSAGE_UNSEEN)
		return PHASE_UNKNOWN;
	if (!task->pass.allocated)
		return task->pass.after_error ? PHASE_RETRY : PHASE_QUEUE;
	*awaits_lock = true;
	return waiting_to_send(task);
}

/* The list holds those whose phase changes if the credits run out. */
static void list_for_lock(struct task *task, bool awaits_lock)
{
	if (!task->transport)
		return;
	if (awaits_lock)
		TAILQ_INSERT_TAIL(&task->transport->awaiting_lock, task, lock_entry);
	else
		TAILQ_REMOVE(&task->transport->awaiting_lock, task, lock_entry);
	task->awaits_lock = awaits_lock;
}

static void charge_connection(struct task *task)
{
	struct transport *transport = task->transport;

	for (u32 i = 0; transport && i < transport->nr_conns; i++) {
		struct conn *conn = transport->conns[i];

		if (!conn->record.established &&
		    (!transport->shared || conn->record.op.id == task->attempt)) {
			conn_delays(conn, task);
			return;
		}
	}
}

void phase_update(struct timeline *tl, struct task *task, s64 ts)
{
	bool awaits_lock = false;
	enum phase phase;

	if (unlikely(in_gap(tl, ts)))
		task_go_blind(tl, task, ts);
	if (!task->ended && !task->blind) {
		phase = current_phase(task, &awaits_lock);
		path_enter(&task->req.op.path, phase, ts);
		if (unlikely(phase == PHASE_CONNECT))
			charge_connection(task);
	}
	awaits_lock &= !task->pass.starved;
	if (awaits_lock != task->awaits_lock)
		list_for_lock(task, awaits_lock);
}

/* Time inside a gap stays unknown, whatever later steps say about it. */
static void paint(struct task *task, s64 from, s64 to, enum phase phase)
{
	if (!(task->req.op.missing & MISSING_EVENTS))
		path_paint(&task->req.op.path, from, to, phase);
}

/* A transmission began at @from. Any earlier one was in vain. */
void phase_send(struct task *task, s64 from, bool is_new)
{
	struct pass *pass = &task->pass;
	bool replied = pass->message == MESSAGE_REPLIED;

	from = MAX(from, pass->ready_at);
	if (is_new) {
		if (task->has_flown)
			path_rename(&task->req.op.path, PHASE_RTT, PHASE_RETRY);
		task->has_flown = true;
		task->req.failure = FAILURE_UNKNOWN;
		pass->sent_at = TIME_MAX;
		pass->starved = false;
		pass->connecting = false;
		pass->timed_out = false;
		if (!replied) {
			pass->message = MESSAGE_IN_FLIGHT;
			pass->replied_at = NONE;
			pass->fitted = false;
		}
	}
	if (from >= pass->sent_at)
		return;
	pass->sent_at = from;
	if (replied && pass->replied_at != NONE)
		paint(task, from, pass->replied_at, PHASE_RTT);
	else if (pass->message == MESSAGE_IN_FLIGHT)
		paint(task, from, TIME_MAX, PHASE_RTT);
}

/* The reply came at @at, after a round trip of @rtt_ns if that is known. */
void phase_reply(struct task *task, s64 at, s64 rtt_ns)
{
	struct pass *pass = &task->pass;

	if (pass->message == MESSAGE_SENDING || pass->sent_at == TIME_MAX) {
		pass->message = MESSAGE_IN_FLIGHT;
		phase_send(task, at, true);
	}
	if (pass->message != MESSAGE_REPLIED || pass->replied_at == NONE) {
		pass->message = MESSAGE_REPLIED;
		pass->replied_at = MAX(at, pass->sent_at);
		paint(task, pass->replied_at, TIME_MAX, PHASE_REPLY);
	} else if (rtt_ns == NONE) {
		/* A stream's reply is looked up for each piece, and the last one counts. */
		paint(task, pass->replied_at, at, PHASE_RTT);
		pass->replied_at = MAX(at, pass->replied_at);
	}
	if (rtt_ns != NONE)
		phase_send(task, pass->replied_at - rtt_ns, false);
}

/* Only the stamps say when the send and the reply were. */
static void paint_from_stamps(struct task *task, s64 sent, s64 replied)
{
	struct path *path = &task->req.op.path;
	s64 next = path_next_mark(path, replied);

	if (task->has_flown && task->pass.sent_at == TIME_MAX)
		path_rename(path, PHASE_RTT, PHASE_RETRY);
	task->has_flown = true;
	paint(task, sent, replied, PHASE_RTT);
	paint(task, replied, next, PHASE_REPLY);
}

/*
 * An event is stamped a moment before it reads the kernel's clock, and a CPU
 * can be held up in between. The length of the round trip is not subject to that.
 */
static void correct_length(struct task *task, const struct step *step)
{
	struct pass *pass = &task->pass;
	s64 excess = pass->replied_at - pass->sent_at - step->n.rtt_ns;

	if (excess < 0) {
		s64 replied_at = MIN(pass->sent_at + step->n.rtt_ns, step->ts);

		paint(task, pass->replied_at, replied_at, PHASE_RTT);
		pass->replied_at = MAX(replied_at, pass->replied_at);
	} else if (step->from_module) {
		paint(task, pass->sent_at, pass->sent_at + excess, PHASE_SEND);
		pass->sent_at += excess;
	}
}

void phase_apply_stamps(struct task *task, const struct step *step)
{
	const struct step_numbers *n = &step->n;
	struct operation *op = &task->req.op;
	struct pass *pass = &task->pass;
	bool replied = n->rtt_ns > 0;

	if (op->missing & MISSING_START && !(op->missing & MISSING_EVENTS) && n->total_ns != NONE &&
	    !task->restarts[ORIGIN_STOCK] && !task->restarts[ORIGIN_MODULE] &&
	    step->ts - n->total_ns < path_begin(&op->path)) {
		path_extend(&op->path, n->queue_ns != NONE && replied ? PHASE_QUEUE : PHASE_UNKNOWN,
			    step->ts - n->total_ns);
		pass->fitted = false;
		if (pass->replied_at != NONE)
			pass->sent_at = pass->replied_at;
	}
	if (!replied)
		return;
	if (pass->message == MESSAGE_REPLIED && pass->replied_at != NONE) {
		phase_send(task, pass->replied_at - n->rtt_ns, false);
		correct_length(task, step);
	} else if (!pass->fitted && n->queue_ns != NONE && n->total_ns != NONE) {
		paint_from_stamps(task, step->ts - n->total_ns + n->queue_ns,
				  MIN(step->ts - n->total_ns + n->queue_ns + n->rtt_ns, step->ts));
	}
	pass->fitted = true;
}
