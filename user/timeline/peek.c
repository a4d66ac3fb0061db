// SPDX-License-Identifier: GPL-2.0
/* A look at the requests that are still in the making. */
#include "timeline/internal.h"
#include "util/alloc.h"

/* Stock events show no end for a task that makes no call, so there must be more than a step. */
static bool is_at_work(const struct task *task)
{
	unsigned int missing = task->req.op.missing;

	if (missing & MISSING_EVENTS)
		return false;
	return task->origins & BIT(ORIGIN_MODULE) || task->run == RUN_ASLEEP ||
	       (task->named && !(missing & MISSING_START));
}

static void show(struct timeline *tl, const struct task *task, struct sink *sink)
{
	struct task copy = *task;
	struct operation *op = &copy.req.op;
	size_t size = op->path.capacity * sizeof(struct mark);

	op->path.marks = memcpy(xrealloc(NULL, size, 1), op->path.marks, size);
	if (task->transport)
		transport_describe(task->transport, op);
	path_finish(&op->path, tl->now);
	request_complete(tl, &copy);
	sink_call(sink, operation, op, 0);
	path_free(&op->path);
}

void timeline_show_open(struct timeline *tl, s64 from, s64 until, struct sink *sink)
{
	const struct task *task;

	TAILQ_FOREACH(task, &tl->open, link) {
		s64 began = path_begin(&task->req.op.path);

		if (sink->operation && began >= from && began <= until && is_at_work(task))
			show(tl, task, sink);
	}
}
