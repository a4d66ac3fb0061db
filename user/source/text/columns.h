/* SPDX-License-Identifier: GPL-2.0 */
/* The columns that tracefs, trace-cmd report and perf script print before an event's fields. */
#ifndef SOURCE_TEXT_COLUMNS_H
#define SOURCE_TEXT_COLUMNS_H

#include "source/text/origin.h"

enum line_kind {
	LINE_UNKNOWN,
	LINE_IGNORED, /* a blank, a call chain, or a sample that is not a tracepoint's */
	LINE_HEADING, /* one of the tools' own remarks */
	LINE_EVENT,
	LINE_LOSS,
};

struct columns {
	struct origin_columns origin;
	s64 ts; /* NONE for a loss that has no time of its own */
	bool is_counter; /* @ts has no unit */
	struct span system; /* only perf prints it */
	struct span name;
	struct span payload;
	s64 lost; /* NONE if the count is not known */

	/* trace-cmd prints an event's instance before its loss, and then not again. */
	u32 loss_instance;

	/* The text that @origin was read from. Most lines repeat it from the one before. */
	char prefix[80];
	size_t prefix_len;
};

/* Start with a zeroed @columns. The spans point into @text. */
enum line_kind columns_parse(struct columns *columns, struct span text);

/* A quick search of many lines, which can be wrong only by saying yes. Reads 17 bytes further. */
bool columns_may_have_loss(struct span text);

#endif
