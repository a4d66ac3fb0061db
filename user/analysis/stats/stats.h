/* SPDX-License-Identifier: GPL-2.0 */
/* Turns requests into tables of statistics: one for the whole trace, or one for each interval. */
#ifndef ANALYSIS_STATS_H
#define ANALYSIS_STATS_H

#include "analysis/filter.h"
#include "analysis/stats/table.h"

struct stats_config {
	bool of_calls; /* count calls, not requests */
	struct stats_by by;
	s64 interval_ns; /* NONE for one table */
	const struct filter *filter; /* rates are over its time window; may be NULL */
	/* Gives @sink the requests that are open now, if the trace is live. May be NULL. */
	void (*show_open)(void *context, struct sink *sink);
	void *open_context;
};

/* Gets reports in place of requests, and everything else as any sink does. */
struct stats_sink {
	struct sink sink;
	void (*report)(struct stats_sink *sink, const struct stats_report *report);
	/* Before the summary, if the captures have counters. May be NULL. */
	void (*threads)(struct stats_sink *sink, const struct thread_table *table);
};

struct sink *stats_stage(const struct stats_config *config, struct stats_sink *next);

#endif
