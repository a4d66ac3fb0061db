/* SPDX-License-Identifier: GPL-2.0 */
/* Passes on only the operations that the user asked for, and every loss. */
#ifndef ANALYSIS_FILTER_H
#define ANALYSIS_FILTER_H

#include "model/sink.h"

/* NONE, NULL or false where there is no condition. The texts are lists, split at commas. */
struct filter {
	s64 slower_than;
	s64 since;
	s64 until;
	s64 xid;
	s64 fileid;
	const char *proc;
	const char *comm;
	const char *peer;
	bool errors;
};

#define NO_FILTER ((struct filter){ NONE, NONE, NONE, NONE, NONE, NULL, NULL, NULL, false })

static inline bool filter_uses_time(const struct filter *filter)
{
	return filter->slower_than != NONE || filter->since != NONE || filter->until != NONE;
}

/* Adds each operation or event that passes to *@passed. */
struct sink *filter_stage(const struct filter *filter, u64 *passed, struct sink *next);

#endif
