/* SPDX-License-Identifier: GPL-2.0 */
/* Performance counters, which a capture can read on each CPU at some of its events. */
#ifndef SOURCE_COUNTERS_H
#define SOURCE_COUNTERS_H

#include "util/base.h"

enum counter {
	COUNTER_TASK_CLOCK, /* nanoseconds */
	COUNTER_SWITCHES,
	COUNTER_FAULTS,
	COUNTER_CYCLES,
	COUNTER_INSTRUCTIONS,
	COUNTER_CACHE_REFERENCES,
	COUNTER_CACHE_MISSES,
	/* The pipeline's slots, and the four parts that top-down analysis divides them into. */
	COUNTER_SLOTS,
	COUNTER_RETIRING,
	COUNTER_BAD_SPECULATION,
	COUNTER_FRONT_END,
	COUNTER_BACK_END,
	NR_COUNTERS,
};

struct counts {
	u32 present; /* a bit for each counter that has a value */
	s64 values[NR_COUNTERS]; /* from 0 to TIME_MAX */
};

void counts_add(struct counts *sum, const struct counts *counts);

/* Whether what a CPU counted between two times is one thread's, or why not. */
enum count_state {
	COUNT_UNREAD, /* the counters were not read at both */
	COUNT_CHARGED,
	COUNT_SWITCHED, /* a context switch lay between */
	COUNT_MULTIPLEXED, /* they were off the CPU for part of the time */
	COUNT_SHARED, /* spans only: the thread also worked on another request */
	NR_COUNT_STATES,
};

#define SLICE_COMM_SIZE 16

/* A CPU's time from one reading of its counters to the next. */
struct slice {
	u32 input;
	s32 pid; /* of the thread that ran at its end; -1 if not known */
	char comm[SLICE_COMM_SIZE]; /* empty if not known */
	s64 from;
	s64 until;
	enum count_state state;
	bool ends_in_switch;
	u32 recorded; /* the counters that the capture asked for */
	struct counts counts; /* the values mean nothing unless it is charged */
};

#endif
