/* SPDX-License-Identifier: GPL-2.0 */
/* An event that two instances recorded is printed twice, back to back on its CPU. */
#ifndef SOURCE_TEXT_TWINS_H
#define SOURCE_TEXT_TWINS_H

#include "source/text/record.h"

#define TWINS_SLOTS 1024
#define TWINS_WINDOW NS_PER_MS

struct twin {
	const struct event_type *type;
	s64 ts;
	u64 first_field;
	s32 pid;
	u32 instance;
};

/* A zeroed table is empty. */
struct twins {
	struct twin last[TWINS_SLOTS]; /* by CPU */
};

/* Whether another instance has just given @ev. */
static inline bool twins_match(struct twins *twins, const struct event *ev, u32 instance)
{
	const struct event_type *type = ev->type;
	struct twin *last = &twins->last[(u32)ev->cpu % TWINS_SLOTS];
	struct twin now = { .type = type, .ts = ev->ts, .pid = ev->pid, .instance = instance };

	if (type->nr_fields > 1 && type->fields[1].kind == FIELD_NUMBER)
		now.first_field = load64(ev->data + RECORD_SLOT_SIZE, false);
	if (unlikely(instance != last->instance) && type == last->type && now.pid == last->pid &&
	    now.first_field == last->first_field && now.ts - last->ts < TWINS_WINDOW)
		return true;
	*last = now;
	return false;
}

#endif
