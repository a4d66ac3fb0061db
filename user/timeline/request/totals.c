// SPDX-License-Identifier: GPL-2.0
/* A request's counts, from whichever events gave them, and its last corrections. */
#include "decode/rules.h"
#include "timeline/request/task.h"

/* A stream transport sends this before each message, and the kernel counts it. */
#define RECORD_MARKER_SIZE 4

#define MAX_COUNT UINT32_MAX

s64 add_count(s64 sum, s64 value)
{
	if (value < 0 || value > MAX_COUNT)
		return sum;
	return MIN(MAX(sum, 0) + value, TIME_MAX);
}

static void total_up(struct timeline *tl, struct task *task)
{
	const struct task_counts *module = &task->seen[ORIGIN_MODULE];
	const struct task_counts *stock = &task->seen[ORIGIN_STOCK];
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

void request_complete(struct timeline *tl, struct task *task)
{
	struct request *req = &task->req;

	total_up(tl, task);
	if (req->fileid != NONE && !proc_moves_data(req->proc))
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
