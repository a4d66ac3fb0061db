/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Requests counted by start and by duration, in a fixed size. When the trace
 * outgrows the columns, neighbours merge and each covers twice the time.
 */
#ifndef OUTPUT_HTML_GRID_H
#define OUTPUT_HTML_GRID_H

#include "util/base.h"

#define GRID_COLUMNS 256
#define GRID_ROWS_PER_OCTAVE 4
#define GRID_ROWS (64 * GRID_ROWS_PER_OCTAVE)

enum grid_mark {
	MARK_FAILURE, /* of a connection */
	MARK_RECONNECT,
	NR_GRID_MARKS,
};

struct column {
	u64 requests; /* also those that have no duration, and so no cell */
	s64 slowest;
	u64 marks[NR_GRID_MARKS];
	bool lost;
	u64 cells[GRID_ROWS];
	bool failed[GRID_ROWS];
};

/* A zeroed grid is empty. */
struct grid {
	struct column *columns; /* a ring, by time >> @shift */
	unsigned int shift;
	s64 first; /* the times that it covers */
	s64 last;
};

/* Stretch the grid to cover @ts. Returns its column, valid until the next call. */
struct column *grid_reach(struct grid *grid, s64 ts);
void grid_free(struct grid *grid);

void grid_add_duration(struct column *column, s64 ns, bool failed);
void grid_add_loss(struct grid *grid, s64 from, s64 until);

static inline s64 grid_index(const struct grid *grid, s64 ts)
{
	return ts >> grid->shift;
}

static inline s64 grid_time(const struct grid *grid, s64 index)
{
	return index * (1LL << grid->shift);
}

static inline struct column *grid_column(const struct grid *grid, s64 index)
{
	return &grid->columns[(u64)index % GRID_COLUMNS];
}

#endif
