// SPDX-License-Identifier: GPL-2.0
#include "analysis/lingering.h"

#include "model/attribute.h"
#include "source/listing/listing.h"
#include "source/listing/look.h"
#include "util/alloc.h"
#include "util/intern.h"

static void show(const struct listed_task *task, s64 first_seen, s64 now, struct sink *sink)
{
	struct request req = { .op.missing = MISSING_START | MISSING_END,
			       .op.predates_trace = true };

	attributes_init(&req);
	req.proc = intern_string(task->procname);
	req.op.peer = *task->addr ? intern_string(task->addr) : NULL;
	path_start(&req.op.path, PHASE_UNKNOWN, first_seen);
	path_finish(&req.op.path, now);
	sink_call(sink, operation, &req.op, 0);
	path_free(&req.op.path);
}

u64 lingering_look(struct lingering *lingering, s64 now, struct sink *sink)
{
	struct map before = lingering->first_seen;
	struct look look = { 0 };
	u64 new = 0;

	look_at_kernel(&look, LIST_TASKS, now);
	lingering->first_seen = (struct map){ 0 };
	for (size_t i = 0; i < look.open.count; i++) {
		const struct listed_task *task = &look.open.at[i].task;

		/* Task ids come round quickly, and the XID tells their uses apart. */
		u64 key = ((u64)task->xid << 32 | task->task_id) ^ (u64)task->client_id << 16;
		s64 *first_seen = map_remove(&before, key);

		if (first_seen) {
			show(task, *first_seen, now, sink);
		} else {
			first_seen = xcalloc(1, sizeof(*first_seen));
			*first_seen = now;
			new ++;
		}
		free(map_put(&lingering->first_seen, key, first_seen));
	}
	map_clear(&before, free);
	free(look.open.at);
	return new;
}

void lingering_clear(struct lingering *lingering)
{
	map_clear(&lingering->first_seen, free);
}
