/* SPDX-License-Identifier: GPL-2.0 */
/* Puts together again an event's line that a mail program or a terminal has wrapped. */
#ifndef SOURCE_TEXT_REJOIN_H
#define SOURCE_TEXT_REJOIN_H

#include "source/text/catalog.h"
#include "source/text/columns.h"

#define REJOIN_MAX_PIECES 48

struct line_piece {
	struct span text;
	bool follows_blank; /* the best guess at whether a blank stood before it */
};

/* It starts zeroed. */
struct rejoiner {
	size_t widest; /* of the lines since the last prose */
	size_t nr_split; /* wraps so far that fell inside a word */
	size_t nr_dropped; /* and those that dropped a blank */
	bool has_forms; /* the event that was tried last */
	enum log_events log_events;
	struct line_piece pieces[REJOIN_MAX_PIECES];
	size_t nr_pieces;
	struct line_cursor peek;
	char stored[LINE_MAX_LEN];
	char joined[LINE_MAX_LEN + REJOIN_MAX_PIECES + LINE_SLACK];
};

/*
 * If the lines at @cursor continue @line, move @cursor past them, make @line
 * the whole, and return how many they were. @has_name says that @line
 * reaches as far as the event's name.
 */
size_t rejoin(struct rejoiner *joiner, struct catalog *catalog, const struct lines *lines,
	      struct line_cursor *cursor, struct line *line, bool has_name);

#endif
