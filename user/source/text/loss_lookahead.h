/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds losses ahead of the parser. The tools print a loss where its gap ends,
 * but it has to be known where the gap begins: after its CPU's previous event.
 */
#ifndef SOURCE_TEXT_LOSS_LOOKAHEAD_H
#define SOURCE_TEXT_LOSS_LOOKAHEAD_H

#include "source/event.h"
#include "source/text/columns.h"
#include "source/text/lines.h"
#include "util/map.h"

struct placed_loss {
	u64 offset; /* it belongs before the first line that starts here or later */
	u64 buffer; /* its instance and CPU */
	struct event loss;
};

/* A zeroed one is at the start of the text. */
struct loss_lookahead {
	struct line_cursor cursor;
	struct columns columns;
	struct map last_events; /* by instance and CPU */
	bool has_events;
	bool is_open; /* @open waits for the event that ends its gap */
	struct placed_loss open;
	struct placed_loss *found; /* by offset, from @taken on */
	size_t nr_found;
	size_t taken;
};

/* Go through the whole of an input that is not a pipe. */
void lookahead_file(struct loss_lookahead *ahead, const struct input *file);

/* Go on to the last whole line in the buffer. */
void lookahead_lines(struct loss_lookahead *ahead, const struct lines *lines);
void lookahead_clear(struct loss_lookahead *ahead);

/* The next loss that belongs before the line at @offset, or NULL. */
static inline const struct placed_loss *lookahead_take(struct loss_lookahead *ahead, u64 offset)
{
	if (likely(ahead->taken == ahead->nr_found) || ahead->found[ahead->taken].offset > offset)
		return NULL;
	return &ahead->found[ahead->taken++];
}

#endif
