/* SPDX-License-Identifier: GPL-2.0 */
/* How many of a set of intervals overlap, at a moment or at most. A zeroed one is empty. */
#ifndef ANALYSIS_EXPLAIN_DEPTH_H
#define ANALYSIS_EXPLAIN_DEPTH_H

#include "util/base.h"

struct depth {
	s64 *starts;
	s64 *ends;
	size_t count;
};

void depth_add(struct depth *depth, s64 from, s64 to);

/* Call this between the last depth_add() and the first question. */
void depth_sort(struct depth *depth);
s64 depth_at(const struct depth *depth, s64 ts);
size_t depth_begun(const struct depth *depth, s64 ts); /* the intervals that start by then */
s64 depth_peak(const struct depth *depth, s64 from, s64 to);
void depth_clear(struct depth *depth);

#endif
