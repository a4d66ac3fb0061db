/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Requests added up by key, in bounded memory.
 *
 * A table that has used most of its budget takes no new keys; their requests go
 * to one overflow row. If it still outgrows the budget, the rows with the least
 * time join them. So every request is in some row, and a key that has a row has
 * all of its requests there.
 */
#ifndef ANALYSIS_STATS_TABLE_H
#define ANALYSIS_STATS_TABLE_H

#include "analysis/stats/counter_totals.h"
#include "analysis/stats/histogram.h"
#include "analysis/stats/key.h"

_Static_assert(NR_PHASES <= 32, "too many phases for a mask");

struct stats_counts {
	u64 requests; /* includes the next three */
	u64 errors;
	u64 partial;
	u64 unfinished;
	s64 bytes_sent; /* NONE if no request gave it */
	s64 bytes_received;
};

#define NO_COUNTS ((struct stats_counts){ .bytes_sent = NONE, .bytes_received = NONE })

/* What a table needs of one request, besides its key. */
struct stats_sample {
	struct stats_counts counts;
	bool complete;
	s64 length; /* NONE if the clock does not count nanoseconds */
	u32 present; /* a bit for each phase that it has */
	s64 phases[NR_PHASES];
	struct send_span send;
};

struct stats_row {
	struct attribute_value *key;
	bool overflow;
	union {
		struct stats_counts counts;
		u64 count; /* the same as counts.requests */
	};
	s64 unfinished_ns; /* how long the oldest unfinished request had been open, or NONE */
	/* Of complete requests only; a phase, of those that went through it. */
	struct histogram *total;
	struct histogram *phases[NR_REQUEST_PHASES];
	struct span_totals *send; /* NULL without counters */
};

/* For an empty table, set @by and @budget, and zero the rest. */
struct stats_table {
	struct stats_by by;
	size_t budget; /* bytes */
	size_t size;
	struct map rows;
	struct stats_row *overflow;
};

/* A table's rows in order. Valid until the table changes. */
struct stats_report {
	const struct stats_by *by;
	s64 start; /* of the interval; NONE for a whole trace */
	s64 end;
	struct stats_row **rows; /* most time first, the overflow last */
	size_t nr_rows;
	struct stats_row *all;
};

void stats_counts_add(struct stats_counts *counts, const struct stats_counts *more);
void stats_sample_init(struct stats_sample *sample, const struct request *request, bool timed);

void stats_table_add(struct stats_table *table, const struct attribute_value *key,
		     const struct stats_sample *sample);
void stats_table_clear(struct stats_table *table);

void stats_report_init(struct stats_report *report, const struct stats_table *table);
void stats_report_free(struct stats_report *report);

/* How much of @row's time is in @phase, from 0 to 1. */
static inline double stats_share(const struct stats_row *row, enum phase phase)
{
	if (!row->phases[phase] || !row->total->sum)
		return 0;
	return (double)row->phases[phase]->sum / (double)row->total->sum;
}

#endif
