/* SPDX-License-Identifier: GPL-2.0 */
/* Which operations are worth a flight recorder's snapshot. */
#ifndef ANALYSIS_TRIGGER_H
#define ANALYSIS_TRIGGER_H

#include "model/sink.h"

enum trigger {
	TRIGGER_NONE,
	TRIGGER_SLOW,
	TRIGGER_STALL,
	TRIGGER_DISCONNECT,
	TRIGGER_ERROR,
	NR_TRIGGERS,
};

struct triggers {
	unsigned int wanted; /* a bit for each */
	s64 slow_ns;
	s64 stall_ns;
};

extern const char *const trigger_names[NR_TRIGGERS];

static inline bool triggers_want(const struct triggers *triggers, enum trigger trigger)
{
	return triggers->wanted & BIT(trigger);
}

/* @op may still be open. A call fires only for a stall in which it has no request open. */
enum trigger trigger_for(const struct triggers *triggers, const struct operation *op);

#endif
