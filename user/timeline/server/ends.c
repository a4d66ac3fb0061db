// SPDX-License-Identifier: GPL-2.0
/*
 * Requests that no event has ended. One is still open only if the trace would
 * have shown its next step. Otherwise it is partial, and stops at its last event.
 */
#include "timeline/server/state.h"

#define REPLY_STEPS \
	(STEP_BIT(STEP_SVC_ENCODE) | STEP_BIT(STEP_SVC_FINISH) | STEP_BIT(STEP_SVC_SENT))
#define STEPS_BEFORE_WORK \
	(STEP_BIT(STEP_SVC_TAKE) | STEP_BIT(STEP_SVC_RECEIVE) | STEP_BIT(STEP_SVC_PROCESS))
#define ARRIVAL_STEPS (STEP_BIT(STEP_SVC_ARRIVE) | STEP_BIT(STEP_SVC_DATA))

/* A request does not wait this long while a thread is idle. */
#define MAX_WAIT_BESIDE_IDLE (100 * NS_PER_MS)

bool server_has_rpc_events(const struct server *server)
{
	return server->seen &
	       (OPENING_STEPS | REPLY_STEPS | STEP_BIT(STEP_SVC_TAKE) | STEP_BIT(STEP_SVC_HEADER));
}

/*
 * On a server that is already hung, no request ends while it is traced. A trace
 * with every step up to the hang is taken to have had the later ones enabled too.
 */
static bool has_all_events(const struct server *server)
{
	return server->config.has_all_events ||
	       (!server->ends_are_missing && server->seen & ARRIVAL_STEPS &&
		(server->seen & STEPS_BEFORE_WORK) == STEPS_BEFORE_WORK &&
		!(server->seen & REPLY_STEPS));
}

/* The kinds of step of which one would come next. */
static u64 next_steps(const struct server_request *rqst)
{
	const struct server *server = rqst->server;
	const struct map *waits_in = rqst->maps[KEY_WORK];

	if (waits_in == &server->receives)
		return STEP_BIT(STEP_SVC_HEADER);
	if (waits_in == &server->reads)
		return STEP_BIT(STEP_SVC_PULLED);
	if (waits_in == &server->pulled)
		return STEP_BITS(STEP_SVC_XID, STEP_SVC_PROCESS) | STEP_BIT(STEP_SVC_RESUME);
	if (rqst->maps[KEY_XID] == &server->parked)
		return STEP_BITS(STEP_SVC_XID, STEP_SVC_PROCESS);
	if (rqst->view.finished != NONE)
		return STEP_BIT(STEP_SVC_SENT);
	return REPLY_STEPS | (rqst->receive_key != NONE ? STEP_BIT(STEP_SVC_POST) : 0) |
	       (rqst->is_compound && rqst->worker ? STEP_BIT(STEP_NFSD_OP_DONE) : 0);
}

bool rqst_is_surely_open(const struct server_request *rqst)
{
	const struct server *server = rqst->server;

	if (rqst->req.op.missing & MISSING_EVENTS)
		return false;
	if (rqst->req.op.predates_trace || server->io_ends_seen & BIT(rqst->io_proc))
		return true;
	return server->seen & next_steps(rqst) || has_all_events(server);
}

/* Close a request that has ended, or may have, without an event that says so. */
void rqst_leave(struct server_request *rqst)
{
	struct operation *op = &rqst->req.op;

	if (op->missing & MISSING_EVENTS) {
		rqst_abandon(rqst);
	} else if (rqst->view.finished != NONE) {
		rqst->server->ends_are_missing = true;
		op->missing &= ~MISSING_END;
		rqst_close(rqst, rqst->last_ts);
	} else {
		rqst->server->ends_are_missing |= rqst->received;
		op->missing |= rqst_is_surely_open(rqst) ? MISSING_EVENTS : MISSING_END_EVENTS;
		rqst_close(rqst, rqst->last_ts);
	}
}

/* No thread was seen to take this message. If threads show requests at all, they showed it. */
void rqst_forget_arrival(struct server_request *rqst)
{
	rqst->is_request = !(rqst->server->seen & (THREAD_STEPS | STEP_BIT(STEP_SVC_HEADER)));
	rqst_leave(rqst);
}

/*
 * Whether a message that waits for a thread can really be gone: its connection's
 * end is not in the trace, and a thread that could have taken it stayed idle.
 */
static bool queue_is_doubtful(const struct server *server)
{
	const struct worker *worker;

	for (size_t pos = 0; (worker = map_next(&server->workers, &pos));)
		if (worker->serves_rdma && worker->idle_since != NONE &&
		    server->now - worker->idle_since > MAX_WAIT_BESIDE_IDLE)
			return !has_seen(server, STEP_SVC_FLUSH) && !server->config.has_all_events;
	return false;
}

void server_show_open(struct server *server, s64 from, s64 until, struct sink *sink)
{
	struct server_request *rqst;

	TAILQ_FOREACH(rqst, &server->open, link) {
		struct operation *op = &rqst->req.op;

		if ((!rqst->is_request && rqst->maps[KEY_WORK] != &server->receives) ||
		    path_begin(&op->path) < from || path_begin(&op->path) > until ||
		    !rqst_is_surely_open(rqst))
			continue;
		if (!op->id)
			op->id = ++*server->config.last_id;
		server_describe(rqst);
		sink_call(sink, operation, op, 0);
	}
}

void close_open_requests(struct server *server)
{
	bool is_doubtful = queue_is_doubtful(server);
	struct server_request *rqst;

	while ((rqst = TAILQ_FIRST(&server->open))) {
		bool has_no_header = rqst->maps[KEY_WORK] == &server->receives;

		if (has_no_header && !has_seen(server, STEP_SVC_HEADER) &&
		    !server->config.has_all_events) {
			rqst_forget_arrival(rqst);
			continue;
		}
		if (!rqst_is_surely_open(rqst)) {
			rqst_leave(rqst);
			continue;
		}

		/* Such a message could also be the reply to a callback, but that is rare. */
		rqst->is_request |= has_no_header;
		if (is_doubtful && rqst->maps[KEY_WORK] && rqst->maps[KEY_WORK] != &server->reads) {
			rqst->req.op.missing |= MISSING_END_EVENTS;
			rqst_close(rqst, rqst->last_ts);
		} else {
			waits_add_pending(rqst, server->now);
			rqst_close(rqst, server->now);
		}
	}
}
