// SPDX-License-Identifier: GPL-2.0
#include "output/html/grid.h"

#include <math.h>

#include "util/alloc.h"

/* Times are labelled to the microsecond, so no column is narrower. */
#define FIRST_SHIFT 10

static void column_merge(struct column *column, const struct column *from)
{
	column->requests += from->requests;
	column->slowest = MAX(column->slowest, from->slowest);
	column->lost |= from->lost;
	for (enum grid_mark mark = 0; mark < NR_GRID_MARKS; mark++)
		column->marks[mark] += from->marks[mark];
	for (unsigned int row = 0; row < GRID_ROWS; row++) {
		column->cells[row] += from->cells[row];
		column->failed[row] |= from->failed[row];
	}
}

static void coarsen(struct grid *grid)
{
	struct grid old = *grid;

	grid->columns = xcalloc(GRID_COLUMNS, sizeof(*grid->columns));
	grid->shift++;
	for (s64 i = grid_index(&old, old.first); i <= grid_index(&old, old.last); i++)
		column_merge(grid_column(grid, i >> 1), grid_column(&old, i));
	grid_free(&old);
}

struct column *grid_reach(struct grid *grid, s64 ts)
{
	s64 first, last;

	if (!grid->columns)
		*grid = (struct grid){ xcalloc(GRID_COLUMNS, sizeof(*grid->columns)), FIRST_SHIFT,
				       ts, ts };
	first = MIN(grid->first, ts);
	last = MAX(grid->last, ts);
	while (grid_index(grid, last) - grid_index(grid, first) >= GRID_COLUMNS)
		coarsen(grid);
	grid->first = first;
	grid->last = last;
	return grid_column(grid, grid_index(grid, ts));
}

void grid_free(struct grid *grid)
{
	free(grid->columns);
	grid->columns = NULL;
}

/* Durations from 2^(@row / GRID_ROWS_PER_OCTAVE) up to the next row's are in @row. */
static unsigned int grid_row(s64 ns)
{
	return (unsigned int)(log2((double)MAX(ns, 1)) * GRID_ROWS_PER_OCTAVE);
}

void grid_add_duration(struct column *column, s64 ns, bool failed)
{
	unsigned int row = grid_row(ns);

	column->slowest = MAX(column->slowest, ns);
	column->cells[row]++;
	column->failed[row] |= failed;
}

void grid_add_loss(struct grid *grid, s64 from, s64 until)
{
	grid_reach(grid, from);
	grid_reach(grid, until);
	for (s64 i = grid_index(grid, from); i <= grid_index(grid, until); i++)
		grid_column(grid, i)->lost = true;
}
