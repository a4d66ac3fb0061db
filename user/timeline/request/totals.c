// SPDX-License-Identifier: GPL-2.0
/* A request's counts, from whichever events gave them, and its last corrections. */
#include <errno.h>

#include "decode/codes.h"
#include "decode/rules.h"
#include "decode/server_names.h"
#include "timeline/request/task.h"
#include "util/intern.h"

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

static enum failure failure_of(const struct task *task)
{
	const struct request *req = &task->req;

	if (!request_failed(req) || req->nfs_status != NONE)
		return FAILURE_UNKNOWN;
	switch (-req->status) {
	case KERNEL_ERESTARTSYS:
		return FAILURE_SIGNAL;
	case ENOTCONN:
	case ECONNREFUSED:
	case ECONNRESET:
	case EHOSTDOWN:
	case EHOSTUNREACH:
	case ENETDOWN:
	case ENETUNREACH:
		return FAILURE_NOT_CONNECTED;
	default:
		if (req->status != -ETIMEDOUT && req->failure != FAILURE_TIMEOUT)
			return req->failure;
		return task->pass.connecting && !task->has_flown ? FAILURE_NOT_CONNECTED :
								   FAILURE_TIMEOUT;
	}
}

/* The task has no procedure, and nothing comes back for its message. */
static void complete_callback_reply(struct request *req)
{
	req->program = intern_string(CALLBACK_PROGRAM);
	req->proc = intern_string("CB_REPLY");
	path_rename(&req->op.path, PHASE_RTT, PHASE_SEND);
}

void request_complete(struct timeline *tl, struct task *task)
{
	struct request *req = &task->req;

	total_up(tl, task);
	request_leave_queue(task, req->op.path.end);
	if (req->status == NONE && task->pass.message == MESSAGE_REPLIED)
		req->status = req->nfs_status;
	req->failure = failure_of(task);

	/* With LOCALIO no request follows the I/O's event, and the thread's next one is another. */
	if (task->io_proc && !task->has_owner && req->proc &&
	    !proc_does_io(req->proc, task->io_proc))
		req->dev = req->fileid = req->fhandle = req->offset = req->count = NONE;
	task_coarsen_phases(tl, task);
	if (unlikely(task_answers_callback(task)) && !req->proc)
		complete_callback_reply(req);
}
