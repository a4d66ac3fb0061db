// SPDX-License-Identifier: GPL-2.0
/*
 * A trace can have any subset of the events. That a step is absent proves
 * something only if the trace has shown steps of that kind, so the rules here
 * make a request coarser wherever it has not.
 */
#include "decode/decode.h"
#include "timeline/request/task.h"

#define SHOWS_WAKING (STEP_BIT(WAKE) | STEP_BIT(RUN))
#define SHOWS_REPLY (STEP_BIT(LOOKUP) | STEP_BIT(REPLY) | STEP_BIT(CREDITS) | STEP_BIT(DECODE))
/* A quick reply can overtake the event of its transmission, and is then matched to no task. */
#define SHOWS_EARLY_XID (STEP_BIT(RESERVE) | STEP_BIT(MARSHAL) | STEP_BIT(SLEEP))
#define SHOWS_CALL (STEP_BIT(NAME) | STEP_BIT(RESERVE) | STEP_BIT(ALLOCATE))

/* STEP_EXIT does not count: a probe of the server has none. */
static bool stock_shows_every_end(const struct timeline *tl)
{
	return tl->sees_ends || tl->sees_actions || stock_shows(tl, STEP_BIT(STAMPS));
}

bool trace_shows_ends(const struct timeline *tl)
{
	return stock_shows_every_end(tl) || trace_shows(tl, STEP_BIT(FREE) | STEP_BIT(EXIT));
}

/* NFSv4 starts tasks that make no call, and stock events do not show the end of those. */
static bool has_made_call(const struct task *task)
{
	return task->named || task->has_flown || task->req.xid != NONE || task->pass.allocated ||
	       task->pass.message > MESSAGE_UNSENT;
}

/* The trace has the module's events for the step that the task has come to. */
static bool module_shows_progress(const struct timeline *tl, const struct task *task)
{
	if (!task->pass.allocated)
		return module_shows(tl, STEP_BIT(SEEN) | STEP_BIT(SEND_DONE));
	if (tl->sees_send_ends)
		return module_shows(tl, STEP_BIT(ALLOCATE));
	return module_shows(tl, STEP_BIT(CONNECT)) &&
	       path_phase(&task->req.op.path) == PHASE_CONNECT;
}

/* No request got anywhere, and yet the trace has all the events up to where they stopped. */
static bool everything_hangs(const struct timeline *tl, const struct task *task)
{
	if (tl->nr_missed_ends > 1 || trace_shows_ends(tl) || trace_shows(tl, SHOWS_REPLY))
		return false;
	if (task->origins == BIT(ORIGIN_MODULE))
		return module_shows(tl, STEP_BIT(BEGIN)) && module_shows_progress(tl, task);
	if (tl->infers_sends && !tl->sees_send_ends)
		return false;
	return task->run == RUN_ASLEEP && stock_shows(tl, STEP_BIT(BEGIN)) &&
	       (task->queue != WAIT_PENDING || stock_shows(tl, SHOWS_CALL));
}

static bool would_show_reply(const struct timeline *tl, const struct task *task)
{
	return trace_shows(tl, STEP_BIT(REPLY) | STEP_BIT(DECODE)) ||
	       (stock_shows(tl, STEP_BIT(LOOKUP)) && task->pass.has_xid &&
		stock_shows(tl, SHOWS_EARLY_XID)) ||
	       (stock_shows(tl, STEP_BIT(CREDITS)) &&
		task->req.op.transport == XPRT_TRACE_TRANSPORT_RDMA);
}

bool trace_shows_restarts(const struct timeline *tl)
{
	return stock_shows(tl, STEP_BIT(SLEEP)) && stock_shows(tl, SHOWS_CALL | STEP_BIT(RUN));
}

static bool trace_records_ends(const struct timeline *tl, const struct task *task)
{
	if (task->origins & BIT(ORIGIN_MODULE))
		return source_records_end(tl->config.source, true);
	return task->origins && (has_made_call(task) || task->run == RUN_ASLEEP) &&
	       source_records_end(tl->config.source, false);
}

bool task_is_surely_open(const struct timeline *tl, const struct task *task)
{
	if (tl->config.source->info.live || (task->req.op.predates_trace && !task->origins) ||
	    trace_records_ends(tl, task))
		return true;
	if (task->made_by_nfs)
		return task->pass.message != MESSAGE_REPLIED &&
		       stock_shows(tl, STEP_BIT(FILE_IO_DONE));
	if (task->origins & BIT(ORIGIN_MODULE) && module_shows(tl, STEP_BIT(FREE)))
		return true;
	if (task->run == RUN_ASLEEP && stock_shows(tl, SHOWS_WAKING))
		return true;
	if (task->pass.message == MESSAGE_IN_FLIGHT && !task->pass.answered &&
	    would_show_reply(tl, task))
		return true;
	if (task->origins & BIT(ORIGIN_STOCK) && stock_shows_every_end(tl) &&
	    (has_made_call(task) || stock_shows(tl, STEP_BIT(RUN))))
		return true;
	return everything_hangs(tl, task);
}

static void forget_last_phase(struct task *task)
{
	struct path *path = &task->req.op.path;

	path_paint(path, path->marks[path->count - 1].start, TIME_MAX, PHASE_UNKNOWN);
}

/* The task is past its round trip, and no step said when that began. */
void task_skip_unseen_send(const struct timeline *tl, struct task *task)
{
	if (likely(task->pass.message >= MESSAGE_IN_FLIGHT) || tl->sees_send_ends || task->ended)
		return;

	/* It would have been seen to sleep for the reply. */
	if (task->origins & BIT(ORIGIN_STOCK) && stock_shows(tl, STEP_BIT(SLEEP)))
		return;
	forget_last_phase(task);
}

/* Give @to to the marks of phase @from that start before @until. */
static void rename_before(struct path *path, s64 until, enum phase from, enum phase to)
{
	for (u32 i = 0; i < path->count && path->marks[i].start < until; i++)
		if (path->marks[i].phase == from)
			path->marks[i].phase = to;
	path_rename(path, to, to);
}

/* When the last transmission began; NONE if that is not known. */
static s64 last_send(const struct path *path)
{
	for (u32 i = path->count; i--;)
		if (path->marks[i].phase == PHASE_RTT)
			return path->marks[i].start;
	return NONE;
}

void task_coarsen_phases(const struct timeline *tl, struct task *task)
{
	struct path *path = &task->req.op.path;
	s64 sent;

	if (likely(tl->sees_send_ends &&
		   (stock_shows(tl, STEP_BIT(SLEEP)) || !(task->origins & BIT(ORIGIN_STOCK)))))
		return;
	if (task->req.op.predates_trace && !task->origins)
		return;
	if (task->run != RUN_ASLEEP && !everything_hangs(tl, task))
		task_skip_unseen_send(tl, task);
	sent = last_send(path);

	/* Only a failed transmission shows that the credits are used up. */
	if (!tl->sees_send_ends && task->waited_to_send)
		path_rename(path, PHASE_SEND, PHASE_QUEUE);

	/* One queue serves to wait for a connection and for a reply. */
	if (!tl->sees_sends && !tl->infers_sends && !stock_shows(tl, STEP_BIT(CONNECT)) &&
	    task->origins == BIT(ORIGIN_STOCK))
		path_rename(path, PHASE_CONNECT, PHASE_UNKNOWN);

	/* Without the sleep events, a wait looks like running. */
	if (!stock_shows(tl, STEP_BIT(SLEEP)) && task->origins & BIT(ORIGIN_STOCK)) {
		s64 until = task->pass.message == MESSAGE_REPLIED && sent != NONE ? sent : TIME_MAX;
		enum phase phase = tl->sees_send_ends ? PHASE_QUEUE : PHASE_UNKNOWN;

		rename_before(path, until, PHASE_CLIENT, phase);
		rename_before(path, until, PHASE_SCHED, phase);
	}
	if (!(task->req.op.missing & MISSING_EVENTS) && task->req.restarts <= 0)
		rename_before(path, sent, PHASE_UNKNOWN, PHASE_QUEUE);
}
