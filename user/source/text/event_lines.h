/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the lines of a text that are events, in the order in which they stand. */
#ifndef SOURCE_TEXT_EVENT_LINES_H
#define SOURCE_TEXT_EVENT_LINES_H

#include "source/text/loss_lookahead.h"
#include "source/text/rejoin.h"
#include "source/text/remarks.h"
#include "source/text/survey.h"
#include "source/text/time_order.h"

struct event_lines {
	/* Set by the owner. */
	struct source *source;
	struct catalog *catalog;
	struct remarks *remarks;

	/* The event that was found last. */
	struct line line;
	struct columns columns;
	struct line_place place;

	/* What stood between it and the event before. The owner resets these. */
	bool after_elision;
	bool after_prose;
	bool after_zeros;

	struct input in;
	struct lines lines;
	u64 fill_at; /* the offset from which a line needs more read ahead of it */
	bool is_paused; /* the pipe has nothing more for now */
	bool has_event;
	bool has_heading;
	bool has_zeros;
	enum text_times times;
	bool makes_times; /* the lines do not have them */
	s64 made_ts; /* the last of those */
	u64 nr_lines;

	struct loss_lookahead lookahead;
	struct line_cursor cursor;
	struct rejoiner joiner;
};

/* Takes over @in, and reads the start of it. */
void event_lines_init(struct event_lines *text, struct input *in);
void event_lines_clear(struct event_lines *text);

/* Find the next event. False at the end, and with @may_pause when a pipe has paused. */
bool event_lines_next(struct event_lines *text, bool may_pause);

#endif
