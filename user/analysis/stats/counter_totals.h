/* SPDX-License-Identifier: GPL-2.0 */
/* Performance counters added up: over send spans, and for each thread. */
#ifndef ANALYSIS_STATS_COUNTER_TOTALS_H
#define ANALYSIS_STATS_COUNTER_TOTALS_H

#include "model/sink.h"
#include "util/map.h"

#define STATS_MAX_THREADS 16384

struct span_totals {
	u32 recorded; /* a bit for each counter; 0 if there is no span */
	u64 count;
	u64 by_state[NR_COUNT_STATES];
	u64 counted[NR_COUNTERS]; /* the spans in each of @sums */
	struct counts sums;
};

void span_totals_add(struct span_totals *totals, const struct send_span *span);
void span_totals_merge(struct span_totals *totals, const struct span_totals *from);

/* One thread under one name. */
struct thread_row {
	u32 input;
	s32 pid; /* -1 if not known */
	char comm[SLICE_COMM_SIZE];
	bool overflow; /* it stands for those past the limit */
	s64 ns;
	struct counts counts;
	struct thread_row *same_pid;
};

/* A zeroed table is empty. */
struct thread_table {
	u32 recorded; /* 0 if the captures have no counters */
	u32 present; /* those that were read */
	s64 ns[NR_COUNT_STATES]; /* the CPUs' time */
	struct thread_row **rows;
	size_t nr_rows;
	struct map by_pid;
};

enum counter_state {
	COUNTER_COUNTED,
	COUNTER_MULTIPLEXED, /* its sums leave out the slices in which it was */
	COUNTER_MISSING,
};

void thread_table_add(struct thread_table *table, const struct slice *slice);

/* Most time first, the overflow last. Nothing can be added afterwards. */
void thread_table_sort(struct thread_table *table);
void thread_table_clear(struct thread_table *table);

enum counter_state counter_state(const struct thread_table *table, enum counter counter);

#endif
