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

#include "analysis/stats/counters.h"
#include "analysis/stats/histogram.h"
#include "analysis/stats/key.h"

/* What a table needs of one request. */
struct stats_sample {
	struct stats_key key;
	enum operation_state state;
	bool failed;
	s64 bytes_sent;
	s64 bytes_received;
	s64 length; /* NONE if the clock does not count nanoseconds */
	u32 present; /* a bit for each phase that it has */
	s64 phases[NR_PHASES];
	struct send_span send;
};

struct stats_row {
	struct stats_key key;
	bool overflow;
	u64 count; /* includes the next three */
	u64 errors;
	u64 partial;
	u64 unfinished;
	s64 unfinished_ns; /* how long the oldest of those had been open, or NONE */
	s64 bytes_sent; /* NONE if no request gave it */
	s64 bytes_received;
	/* Of complete requests only; a phase, of those that went through it. */
	struct histogram *total;
	struct histogram *phases[NR_REQUEST_PHASES];
	struct span_totals *send; /* NULL without counters */
};

/* Zeroed but for the first two members, it is empty. */
struct stats_table {
	struct stats_by by;
	size_t budget; /* bytes */
	size_t size;
	struct map rows;
	struct stats_row *overflow;
};

/* A table in order, valid until that changes. */
struct stats_report {
	const struct stats_by *by;
	s64 start; /* of the interval; NONE for a whole trace */
	s64 end;
	struct stats_row **rows; /* most time first, the overflow last */
	size_t nr_rows;
	struct stats_row *all;
};

void stats_sample_init(struct stats_sample *sample, const struct stats_by *by,
		       const struct request *request, bool timed);

void stats_table_add(struct stats_table *table, const struct stats_sample *sample);
void stats_table_clear(struct stats_table *table);

void stats_report_init(struct stats_report *report, const struct stats_table *table);
void stats_report_free(struct stats_report *report);

/* A @sum of NONE stays so until some @bytes are known. */
static inline void stats_add_bytes(s64 *sum, s64 bytes)
{
	if (bytes >= 0)
		*sum = saturating_sum(MAX(*sum, 0), bytes);
}

/* How much of @row's time is in @phase, from 0 to 1. */
static inline double stats_share(const struct stats_row *row, enum phase phase)
{
	if (!row->phases[phase] || !row->total->sum)
		return 0;
	return (double)row->phases[phase]->sum / (double)row->total->sum;
}

#endif
