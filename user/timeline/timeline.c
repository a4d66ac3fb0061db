// SPDX-License-Identifier: GPL-2.0
/* Hands each step to the part that knows it. */
#include "decode/codes.h"
#include "timeline/call/call.h"
#include "timeline/connection/connection.h"
#include "timeline/request/task.h"
#include "util/alloc.h"

#define MAX_TWINS 64

struct timeline *timeline_create(const struct timeline_config *config)
{
	struct timeline *tl = xcalloc(1, sizeof(*tl));

	tl->config = *config;
	TAILQ_INIT(&tl->open);
	TAILQ_INIT(&tl->blind);
	TAILQ_INIT(&tl->ended);
	TAILQ_INIT(&tl->spare);
	TAILQ_INIT(&tl->calls);
	TAILQ_INIT(&tl->spare_calls);
	return tl;
}

static void lose_events(struct timeline *tl, const struct event *ev)
{
	struct loss loss = loss_from_event(ev);

	tl->gap_until = MAX(tl->gap_until, ev->until);
	nfs_lose_events(tl);
	tasks_lose_events(tl, ev->ts);
	calls_lose_events(tl);
	transports_lose_events(tl, ev->ts);
	tasks_flush(tl);
	sink_call(tl->config.sink, loss, &loss);
}

/*
 * The module names each transport exactly, so it takes over the connections
 * once it is seen. xprt_op_free does not count: it is often enabled alone.
 */
static void prefer_module(struct timeline *tl, const struct step *step)
{
	if (tl->module_has_connections || step->kind == STEP_FREE ||
	    (step->kind >= STEP_CALL_BEGIN && step->kind <= STEP_OPEN_TASK))
		return;
	tl->module_has_connections = true;
	stock_conns_discard(tl);
}

static void other_step(struct timeline *tl, const struct step *step)
{
	switch (step->kind) {
	case STEP_FILE_IO ... STEP_STATEID_UPDATE:
		nfs_step(tl, step);
		break;
	case STEP_CALL_BEGIN ... STEP_OWNER:
		module_call_step(tl, step);
		break;
	case STEP_OPEN_TASK:
		request_already_open(tl, step);
		break;
	case STEP_BLOCKED_THREAD ... STEP_LOCK_RESULT:
		stock_call_step(tl, step);
		break;
	case STEP_LOOKUP:
		request_lookup(tl, step);
		break;
	case STEP_COMPLETION:
		request_send_completed(tl, step);
		if (step->n.code != WC_SUCCESS)
			stock_conn_step(tl, step);
		break;
	case STEP_CLIENT_NEW:
		transport_new_client(tl, step);
		break;
	case STEP_SLICE:
		send_span_take_slice(tl, step);
		break;
	case STEP_LOSS:
		lose_events(tl, step->event);
		break;
	case STEP_QUIET:
		tasks_flush(tl);
		sink_call(tl->config.sink, quiet, step->ts);
		break;
	default:
		if (step->from_module)
			module_conn_step(tl, step);
		else
			stock_conn_step(tl, step);
	}
}

void timeline_step(struct timeline *tl, const struct step *step)
{
	tl->now = MAX(tl->now, step->ts);
	tl->seen[origin_of(step)] |= 1ULL << step->kind;
	if (step->from_module)
		prefer_module(tl, step);
	if (step->kind <= LAST_REQUEST_STEP)
		request_step(tl, step);
	else
		other_step(tl, step);
	if (unlikely(tl->nr_tries) && tl->now - tl->tries_checked_at >= NS_PER_S)
		tries_expire(tl);
}

bool timeline_has_xid(const struct timeline *tl, s64 xid)
{
	return map_get(&tl->xids, xid);
}

bool timeline_has_twin(const struct timeline *tl, const struct request *req)
{
	const struct path *path = &req->op.path;
	const struct task *task = map_get(&tl->xids, req->xid);

	for (int i = 0; task; task = task->same_xid) {
		const struct path *other = &task->req.op.path;

		if (++i > MAX_TWINS || (&task->req != req && path_begin(other) <= path->end &&
					(!task->ended || other->end >= path_begin(path))))
			return true;
	}
	return false;
}

bool timeline_overflowed(const struct timeline *tl)
{
	return tl->overflowed;
}

void timeline_finish(struct timeline *tl)
{
	nfs_finish(tl);
	tasks_finish(tl);
	calls_finish(tl);
	transports_finish(tl);
	map_clear(&tl->counted_cpus, free);
	free(tl);
}
