// SPDX-License-Identifier: GPL-2.0
#include "timeline/state.h"

#include "timeline/request/task.h"

struct thread *thread_of(struct timeline *tl, const struct step *step)
{
	/* Every CPU's idle task has pid 0. */
	s32 id = step->event->pid > 0 ? step->event->pid : -2 - step->event->cpu;
	struct thread *thread = &tl->threads[(u32)id % NR_THREAD_SLOTS];

	if (unlikely(thread->id != id)) {
		if (thread->ended)
			thread->ended->ender = NULL;
		*thread = (struct thread){ .id = id,
					   .io.at = NONE,
					   .owner.io.at = NONE,
					   .connect_at = NONE,
					   .fault_at = NONE };
	}
	return thread;
}

void operation_init(struct timeline *tl, struct operation *op, enum phase phase, s64 ts)
{
	bool blind = in_gap(tl, ts);

	op->id = ++*tl->config.last_id;
	op->missing = MISSING_END | (blind ? MISSING_EVENTS : 0);
	op->input = tl->config.input;
	op->xprt = NONE;
	op->generation = NONE;
	path_start(&op->path, blind ? PHASE_UNKNOWN : phase, ts);
}

void operation_log(struct timeline *tl, struct operation *op, const struct step *step)
{
	if (tl->config.keep_events)
		operation_keep(op, tl->config.source, step->event);
}
