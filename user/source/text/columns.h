/* SPDX-License-Identifier: GPL-2.0 */
/* The columns that tracefs, trace-cmd report and perf script print before an event's fields. */
#ifndef SOURCE_TEXT_COLUMNS_H
#define SOURCE_TEXT_COLUMNS_H

#include "source/text/origin.h"

enum line_kind {
	LINE_UNKNOWN,
	LINE_IGNORED, /* a blank, a call chain, or a sample that is not a tracepoint's */
	LINE_HEADING, /* a tool's first line */
	LINE_ELISION, /* such as "...": lines were left out here */
	LINE_EVENT,
	LINE_LOSS,
};

/* Which lines of the kernel's log are taken for events. */
enum log_events {
	LOG_NO_EVENTS,
	LOG_TIMED_EVENTS,
	LOG_ALL_EVENTS, /* also those without the kernel's time */
};

struct columns {
	struct origin_columns origin;
	s64 ts; /* NONE if the line has no time */
	bool is_counter; /* @ts has no unit */
	struct span system; /* only perf prints it */
	struct span name;
	struct span payload;
	size_t time_end; /* the column after the time's ": "; 0 if there is none */
	s64 lost; /* NONE if the count is not known */

	enum log_events log_events; /* set by the caller */

	/* trace-cmd prints an event's instance before its loss, and then not again. */
	u32 loss_instance;

	/* The text that @origin was read from. Most lines repeat it from the one before. */
	char prefix[80];
	size_t prefix_len;
};

/* Start with a zeroed @columns. The spans point into @text. */
enum line_kind columns_parse(struct columns *columns, struct span text);

/* Whether @text, which is no event, could be the start of one: it has a CPU or a time. */
bool columns_may_start(struct span text);

/* A quick search of many lines, which can be wrong only by saying yes. Reads 17 bytes further. */
bool columns_may_have_loss(struct span text);

#endif
