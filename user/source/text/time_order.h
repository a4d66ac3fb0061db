/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts a text's events in time order. People paste excerpts in any order, let
 * them overlap, quote them again, and leave out the middle. So lines that come
 * twice are taken once, and time that no excerpt covers is a loss.
 */
#ifndef SOURCE_TEXT_TIME_ORDER_H
#define SOURCE_TEXT_TIME_ORDER_H

#include "source/event.h"
#include "source/perf/sorter.h"
#include "source/text/columns.h"

/* Repeats are found among this many different lines with one timestamp. */
#define ORDER_MAX_SAME_TIME 256

/* Where an event's line stood in the text. */
struct line_place {
	u64 number;
	u32 run; /* changes at each line that is not an event, and where time steps back */
	bool unterminated;
};

struct excerpt {
	s64 first;
	s64 last;
};

struct seen_line {
	u64 hash;
	s32 pid;
	u32 run; /* the last that had this line */
	u32 in_run; /* how often that run had it */
	u32 kept;
};

/* It starts zeroed. Add everything, call time_order_finish(), and then take everything. */
struct time_order {
	struct sorter sorter;
	struct excerpt *excerpts;
	size_t nr_excerpts;
	s64 seen_ts;
	struct seen_line seen[ORDER_MAX_SAME_TIME];
	size_t nr_seen;
	u64 nr_repeats;
};

enum ordered {
	ORDERED_END,
	ORDERED_LINE,
	ORDERED_LOSS,
};

void time_order_add_line(struct time_order *order, const struct columns *columns,
			 const struct line_place *place, bool starts_excerpt);
void time_order_add_loss(struct time_order *order, const struct event *loss);

/* Returns the time of the earliest line. */
s64 time_order_finish(struct time_order *order);

/* Fills in @columns and @place, or @loss. The spans last until the next call. */
enum ordered time_order_take(struct time_order *order, struct columns *columns,
			     struct line_place *place, struct event *loss);
void time_order_clear(struct time_order *order);

#endif
