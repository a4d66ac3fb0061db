/* SPDX-License-Identifier: GPL-2.0 */
/* The ends of a time window, as the user gives them. */
#ifndef ANALYSIS_WINDOW_H
#define ANALYSIS_WINDOW_H

#include "source/source.h"

enum time_kind {
	TIME_OF_TRACE, /* on the trace's clock */
	TIME_OF_DAY, /* since a local midnight */
	TIME_OF_EPOCH, /* since the Unix epoch */
};

/* The timestamp for @ns. For a kind other than TIME_OF_TRACE, @info must have the time of day. */
s64 time_on_trace_clock(enum time_kind kind, s64 ns, const struct trace_info *info);

#endif
