/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds losses ahead of the parser. The tools print a loss where its gap ends,
 * but it has to be known where the gap begins: after its CPU's previous event.
 */
#ifndef SOURCE_TEXT_SCOUT_H
#define SOURCE_TEXT_SCOUT_H

#include "source/event.h"
#include "source/text/layout.h"
#include "source/text/lines.h"
#include "util/map.h"

struct sighting {
	u64 offset; /* it belongs before the first line that starts here or later */
	u64 buffer; /* its instance and CPU */
	struct event loss;
};

/* A zeroed scout is at the start of the text. */
struct scout {
	struct line_cursor cursor;
	struct layout layout;
	struct map last_events; /* by instance and CPU */
	bool has_events;
	bool is_open; /* @open waits for the event that ends its gap */
	struct sighting open;
	struct sighting *found; /* by offset, from @taken on */
	size_t nr_found;
	size_t taken;
};

/* Go through the whole of a seekable input. */
void scout_file(struct scout *scout, struct input *in);

/* Go on to the last whole line in the buffer. */
void scout_lines(struct scout *scout, const struct lines *lines);
void scout_clear(struct scout *scout);

/* The next loss that belongs before the line at @offset, or NULL. */
static inline const struct sighting *scout_take(struct scout *scout, u64 offset)
{
	if (likely(scout->taken == scout->nr_found) || scout->found[scout->taken].offset > offset)
		return NULL;
	return &scout->found[scout->taken++];
}

#endif
