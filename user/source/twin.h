/* SPDX-License-Identifier: GPL-2.0 */
/* An event that two instances recorded comes twice, back to back on its CPU. */
#ifndef SOURCE_TWIN_H
#define SOURCE_TWIN_H

#include "source/event.h"

/* The instances stamp their copies separately. */
#define TWIN_WINDOW NS_PER_MS

/* A CPU's last event. It starts zeroed. */
struct twin {
	const struct event_type *type;
	s64 ts;
	u64 first_field;
	s32 pid;
	u32 instance;
};

/* Whether another instance has just given @ev. If not, @ev becomes the @last. */
static inline bool twin_match(struct twin *last, const struct event *ev, u64 first_field,
			      u32 instance)
{
	if (unlikely(instance != last->instance) && ev->type == last->type &&
	    ev->pid == last->pid && first_field == last->first_field &&
	    ev->ts - last->ts < TWIN_WINDOW)
		return true;
	*last = (struct twin){ ev->type, ev->ts, first_field, ev->pid, instance };
	return false;
}

#endif
