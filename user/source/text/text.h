/* SPDX-License-Identifier: GPL-2.0 */
/* The source for the text that tracefs, trace-cmd report and perf script print. */
#ifndef SOURCE_TEXT_TEXT_H
#define SOURCE_TEXT_TEXT_H

#include "source/text/catalog.h"
#include "source/text/remarks.h"
#include "source/text/scout.h"
#include "source/twin.h"

#define TWIN_SLOTS 1024

struct text {
	struct source source;
	struct input in;
	struct lines lines;
	u64 fill_at; /* the offset from which a line needs more read ahead of it */
	bool is_paused; /* the pipe has nothing more for now */
	bool has_ended;

	struct line line;
	struct layout layout;
	u64 line_number;
	bool is_held; /* the line is an event that is still to be yielded */
	size_t widest;

	bool is_trace; /* it has an event, or a tool's heading */
	bool has_time;
	bool has_zeros;
	bool has_gap; /* events since @last_ts are unreadable */
	s64 last_ts;
	struct event event;

	struct remarks remarks;
	struct twin twins[TWIN_SLOTS]; /* by CPU */
	struct line_cursor cursor;
	struct line_cursor peek;
	struct scout scout;
	struct catalog catalog;
};

/* Takes over @in. Nothing is read yet. */
struct text *text_create(struct input *in, const struct source_config *config);
void text_fill(struct text *text);

/* Read on to the first line that is an event, which the source then yields. */
bool text_find_event(struct text *text);

#endif
