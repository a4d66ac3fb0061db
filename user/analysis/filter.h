/* SPDX-License-Identifier: GPL-2.0 */
/* Passes on only the operations that the user asked for, and every loss. */
#ifndef ANALYSIS_FILTER_H
#define ANALYSIS_FILTER_H

#include "analysis/window.h"
#include "model/attribute.h"
#include "model/sink.h"

#define FILTER_MAX_CONDITIONS 64

struct condition {
	enum attribute_id attribute;
	const char *globs; /* separated by commas */
};

struct file_id {
	s64 dev; /* NONE for any */
	s64 fileid;
};

/* A number is NONE where there is no limit. */
struct filter {
	s64 slower_than;
	s64 since;
	s64 until;
	enum time_kind since_kind;
	enum time_kind until_kind;
	bool errors;
	struct file_id files[FILTER_MAX_CONDITIONS];
	size_t nr_files;
	/* For each attribute that has conditions, one of them must hold. */
	struct condition conditions[FILTER_MAX_CONDITIONS];
	size_t nr_conditions;
};

#define NO_FILTER ((struct filter){ .slower_than = NONE, .since = NONE, .until = NONE })

static inline bool filter_uses_time(const struct filter *filter)
{
	return filter->slower_than != NONE || filter->since != NONE || filter->until != NONE;
}

static inline bool filter_needs_wall(const struct filter *filter)
{
	return filter->since_kind != TIME_OF_TRACE || filter->until_kind != TIME_OF_TRACE;
}

/* Put @since and @until on the trace's clock. Without its time of day, the window is empty. */
void filter_resolve_times(struct filter *filter, const struct trace_info *info);

/* How much of the time from @start to @end lies in the window, once that is resolved. */
s64 filter_time_within(const struct filter *filter, s64 start, s64 end);

/* Whether @op passes all but the time window. */
bool filter_accepts(const struct filter *filter, const struct operation *op);

/* Adds each operation or event that passes to *@passed. */
struct sink *filter_stage(const struct filter *filter, u64 *passed, struct sink *next);

#endif
