// SPDX-License-Identifier: GPL-2.0
/*
 * Carry what the kernel counted for a pass to the release that follows.
 *
 * rpc_exit_task() adds a pass to the mount's statistics and then calls the
 * task's owner, which may sleep, clear the status and ask for a restart. By
 * xprt_release() the task no longer shows that it exited, or why. A note in
 * a small open-addressed table bridges the two. Notes are claimed with
 * cmpxchg() and then touched only by whoever runs the task, so there is no
 * lock, and only tasks inside their ->rpc_call_done() occupy one.
 */
#include <linux/cache.h>
#include <linux/hash.h>

#include "pass.h"

#define NOTE_BITS	10
#define NR_NOTES	BIT(NOTE_BITS)
#define MAX_SEARCH	16

struct note {
	const struct rpc_task	*task;	/* compared, never dereferenced */
	ktime_t			start;	/* tells passes at one address apart */
	struct xprt_trace_pass	pass;
} ____cacheline_aligned;

static struct note notes[NR_NOTES];

/* A pass that started by this time may have been counted without a note. */
static ktime_t blind_until = KTIME_MAX;

static struct note *nth_note(const struct rpc_task *task, unsigned int n)
{
	return &notes[(hash_ptr(task, NOTE_BITS) + n) % NR_NOTES];
}

/* A note that this address already owns was left by a missed release. */
static struct note *claim_note(const struct rpc_task *task)
{
	unsigned int n;

	for (n = 0; n < MAX_SEARCH; n++) {
		struct note *note = nth_note(task, n);
		const struct rpc_task *owner = cmpxchg(&note->task, NULL, task);

		if (!owner || owner == task)
			return note;
	}
	return NULL;
}

static bool take_note(const struct rpc_task *task, struct xprt_trace_pass *pass)
{
	bool found = false;
	unsigned int n;

	for (n = 0; n < MAX_SEARCH && !found; n++) {
		struct note *note = nth_note(task, n);

		if (READ_ONCE(note->task) != task)
			continue;
		found = note->start == task->tk_start;
		if (found)
			*pass = note->pass;
		/* Finish reading first. Pairs with cmpxchg() in claim_note(). */
		smp_store_release(&note->task, NULL);
	}
	return found;
}

static void read_pass(const struct rpc_task *task, struct xprt_trace_pass *pass)
{
	const struct rpc_rqst *req = task->tk_rqstp;

	*pass = (struct xprt_trace_pass) {
		.queue_ns = -1,
		.rtt_ns = -1,
		.execute_ns = -1,
		.status = task->tk_status,
	};
	if (!req)
		return;

	pass->attempts = xprt_trace_attempts(req);
	if (xprt_trace_has_xtime(req))
		pass->queue_ns = ktime_to_ns(ktime_sub(req->rq_xtime, task->tk_start));
	/* A backchannel reply gets no answer and belongs to no mount. */
	if (!task->tk_client)
		return;

	pass->bytes_sent = req->rq_xmit_bytes_sent;
	pass->bytes_received = req->rq_reply_bytes_recvd;
	if (pass->bytes_received)
		pass->rtt_ns = ktime_to_ns(req->rq_rtt);
}

/**
 * xprt_trace_pass_counted - note that the kernel has counted a pass
 * @task: task in rpc_exit_task()
 * @execute: the kernel's time for the pass
 */
void xprt_trace_pass_counted(const struct rpc_task *task, ktime_t execute)
{
	struct note *note = claim_note(task);

	if (!note) {
		WRITE_ONCE(blind_until, ktime_get());
		return;
	}
	note->start = task->tk_start;
	read_pass(task, &note->pass);
	note->pass.execute_ns = ktime_to_ns(execute);
}

/**
 * xprt_trace_pass_released - describe the pass that a release ends
 * @task: task on entry to xprt_release()
 * @final: the task will not run again
 * @pass: filled in
 *
 * Return: false if there is nothing to record: the task goes on and held no
 * slot, or it cannot be told whether it goes on because of a restart.
 */
bool xprt_trace_pass_released(const struct rpc_task *task, bool final,
			      struct xprt_trace_pass *pass)
{
	if (task->tk_rqstp && take_note(task, pass))
		return true;

	read_pass(task, pass);
	if (final)
		return true;

	/* In mid-pass the slot's counters are dropped without being added. */
	pass->bytes_sent = 0;
	pass->bytes_received = 0;
	return task->tk_rqstp &&
	       ktime_after(task->tk_start, READ_ONCE(blind_until));
}

/* Called once both probes are attached. */
void xprt_trace_pass_start(void)
{
	WRITE_ONCE(blind_until, ktime_get());
}

/* Called once neither probe can run. */
void xprt_trace_pass_stop(void)
{
	memset(notes, 0, sizeof(notes));
	blind_until = KTIME_MAX;
}
