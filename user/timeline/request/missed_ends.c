// SPDX-License-Identifier: GPL-2.0
/*
 * A trace in which no request ends shows either a hang or a choice of events that leaves the
 * ends out. These checks count the signs of the second: requests that must have ended unseen.
 */
#include <string.h>

#include "timeline/connection/connection.h"
#include "timeline/request/task.h"

/* The module's events have no task flags. NFS makes these calls synchronously in every version. */
static bool caller_always_waits(const struct request *req)
{
	static const char *const procs[] = { "GETATTR",	    "SETATTR",	"LOOKUP",
					     "ACCESS",	    "READLINK", "READDIR",
					     "READDIRPLUS", "FSSTAT",	"STATFS" };

	for (size_t i = 0; req->proc && i < ARRAY_SIZE(procs); i++)
		if (!strcmp(req->proc, procs[i]))
			return true;
	return false;
}

/* A thread that waits for a task can still begin one of another program, such as rpcbind. */
static bool cannot_outlast(const struct task *last, const struct task *next)
{
	if (last->origins & BIT(ORIGIN_STOCK))
		return last->run == RUN_ASLEEP && last->queue == WAIT_PENDING;
	return last->req.program == next->req.program && caller_always_waits(&last->req);
}

/* A thread waits for a synchronous task, so that task is over if the thread begins another. */
void missed_ends_at_begin(struct timeline *tl, const struct task *task, const struct step *step)
{
	struct thread *thread = thread_of(tl, step);
	const struct task *last = map_get(&tl->tasks,
					  step->from_module ? thread->last_key : thread->sync_key);

	if (last && last != task && !last->ended && last->req.pid == step->event->pid &&
	    cannot_outlast(last, task))
		tl->nr_missed_ends++;
	if (step->from_module)
		thread->last_key = task->key;
}

/* Each new call takes an RDMA credit, and keeps it until its reply, its end or a reconnect. */
void missed_ends_at_send(struct timeline *tl, struct transport *transport, const struct step *step)
{
	if (step->n.credits_used == NONE || step->n.attempts != 1)
		return;
	if (step->n.generation == transport->credits_generation &&
	    step->n.credits_used <= transport->credits_used)
		tl->nr_missed_ends++;
	transport->credits_generation = step->n.generation;
	transport->credits_used = step->n.credits_used;
}

/* A task holds a reference to its transport, so none is left when that is destroyed. */
void missed_ends_at_destroy(struct timeline *tl, const struct transport *transport)
{
	const struct task *task;

	TAILQ_FOREACH(task, &transport->tasks, transport_entry)
		tl->nr_missed_ends += !task->ended && !task->blind;
}
