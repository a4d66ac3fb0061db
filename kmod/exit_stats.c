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

#include "exit_stats.h"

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

/* Notes that no release took. */
static atomic_long_t missed_releases;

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

		if (owner == task && note->start != task->tk_start)
			atomic_long_inc(&missed_releases);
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
	xprt_trace_read_pass(task, &note->pass);
	note->pass.execute_ns = ktime_to_ns(execute);
}

/**
 * xprt_trace_pass_released - describe the pass that a release ends
 * @task: task on entry to xprt_release()
 * @pass: filled in
 *
 * Return: false if there is nothing to record.
 */
bool xprt_trace_pass_released(const struct rpc_task *task,
			      struct xprt_trace_pass *pass)
{
	if (task->tk_rqstp && take_note(task, pass))
		return true;
	return xprt_trace_uncounted_pass(task, READ_ONCE(blind_until), pass);
}

/* At least this many calls of xprt_release() went unseen since the probes were attached. */
unsigned long xprt_trace_missed_releases(void)
{
	return atomic_long_read(&missed_releases);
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
	atomic_long_set(&missed_releases, 0);
	blind_until = KTIME_MAX;
}
