/* SPDX-License-Identifier: GPL-2.0 */
/* An event that two instances recorded comes twice, back to back on its CPU. */
#ifndef SOURCE_DEDUP_H
#define SOURCE_DEDUP_H

#include "source/event.h"

/* The instances stamp their copies separately. */
#define DEDUP_WINDOW NS_PER_MS

/* A CPU's last event. It starts zeroed. */
struct dedup {
	const struct event_type *type;
	s64 ts;
	u64 first_field;
	s32 pid;
	u32 instance;
};

/* Whether another instance has just given @ev. If not, @ev becomes the @last. */
static inline bool dedup_match(struct dedup *last, const struct event *ev, u64 first_field,
			       u32 instance)
{
	if (unlikely(instance != last->instance) && ev->type == last->type &&
	    ev->pid == last->pid && first_field == last->first_field &&
	    ev->ts - last->ts < DEDUP_WINDOW)
		return true;
	*last = (struct dedup){ ev->type, ev->ts, first_field, ev->pid, instance };
	return false;
}

#endif
