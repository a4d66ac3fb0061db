/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Requests added up by key, in bounded memory.
 *
 * A table that outgrows its budget gives up the rows with the least time, but
 * keeps those with the slowest requests. A key that comes again gets a new row,
 * which is credited with the most time that it can have lost (the Space-Saving
 * algorithm). So a heavy key keeps its row however late or scattered it is.
 *
 * Rows that are given up wait in a temporary file. At the end each is added to its
 * key's row if there is one, and otherwise to one overflow row.
 */
#ifndef ANALYSIS_STATS_TABLE_H
#define ANALYSIS_STATS_TABLE_H

#include <math.h>

#include "analysis/stats/counter_totals.h"
#include "analysis/stats/histogram.h"
#include "analysis/stats/key.h"
#include "analysis/stats/spill.h"

_Static_assert(NR_PHASES <= 32, "too many phases for a mask");

struct stats_counts {
	u64 requests; /* includes the errors, and the partial and unfinished ones */
	u64 errors;
	u64 unexpected_errors; /* those errors that are not routine answers */
	u64 partial;
	u64 unfinished;
	s64 bytes_sent; /* NONE if no request gave it */
	s64 bytes_received;
	/* In a table of calls, @requests counts calls, and these count the calls' requests. */
	s64 children;
	double children_squared;
	bool has_server_waits;
	s64 server_waits[NR_SERVER_WAITS];
};

#define NO_COUNTS ((struct stats_counts){ .bytes_sent = NONE, .bytes_received = NONE })

#define REQUEST_PHASES (BIT(NR_REQUEST_PHASES) - 1)
#define CALL_PHASES \
	((BIT(PHASE_UPCALL + 1) - BIT(PHASE_RPC)) | BIT(PHASE_CLIENT) | BIT(PHASE_UNKNOWN))

/* What a table needs of one request or call, besides its key. */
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
	u64 slot; /* its key in the table's map */
	s64 credit; /* an upper bound on the key's weight in rows that were given up */
	bool overflow;
	bool lower_bound; /* some of the key's requests may be in the overflow row */
	struct stats_counts counts;
	s64 unfinished_ns; /* how long the oldest unfinished request had been open, or NONE */
	/* Of complete requests only; a phase, of those that went through it. */
	struct histogram *total;
	struct histogram *phases[NR_PHASES];
	struct span_totals *send; /* NULL without counters */
};

/* For an empty table, set @by and @budget, and zero the rest. */
struct stats_table {
	struct stats_by by;
	bool of_calls;
	size_t budget; /* bytes */
	size_t size;
	struct map rows;
	struct stats_row *overflow;
	struct spill spill;
	s64 most_given_up; /* the highest rank of a row that was given up */
	bool lossy; /* some rows could not be stored in @spill */
};

/* A table's rows in order. Valid until the table changes. */
struct stats_report {
	const struct stats_by *by;
	s64 start; /* of the interval; NONE for a whole trace */
	s64 end;
	s64 span_ns; /* the time that the table covers; NONE if that is not known */
	/* For an interval of a live trace, the requests that are open now. Otherwise NONE. */
	s64 in_flight;
	s64 oldest_ns;
	struct stats_row **rows; /* most time first, the overflow last */
	size_t nr_rows;
	struct stats_row *all;
};

void stats_counts_add(struct stats_counts *counts, const struct stats_counts *more);
void stats_sample_init(struct stats_sample *sample, const struct request *request, bool timed);
void stats_sample_init_any(struct stats_sample *sample, const struct operation *op, bool timed);

void stats_table_add(struct stats_table *table, const struct attribute_value *key,
		     const struct stats_sample *sample);

/* Call this after the last request and before a report. */
void stats_table_finish(struct stats_table *table);
void stats_table_clear(struct stats_table *table);

struct stats_row *stats_row_copy(const struct stats_by *by, const struct stats_row *row);
void stats_row_destroy(void *value);

void stats_report_init(struct stats_report *report, const struct stats_table *table);
void stats_report_free(struct stats_report *report);

/* Rates leave out what is still waiting: a queue that grows is no work done. */
static inline s64 stats_ended(const struct stats_counts *counts)
{
	return (s64)(counts->requests - counts->unfinished);
}

/* @amount a second, or NAN if that cannot be told. */
static inline double stats_rate(const struct stats_report *report, s64 amount)
{
	if (report->span_ns <= 0 || amount == NONE)
		return NAN;
	return (double)amount * NS_PER_S / (double)report->span_ns;
}

/* How much of @row's time is in @phase, from 0 to 1. */
static inline double stats_share(const struct stats_row *row, enum phase phase)
{
	if (!row->phases[phase] || !row->total->sum)
		return 0;
	return (double)row->phases[phase]->sum / (double)row->total->sum;
}

#endif
