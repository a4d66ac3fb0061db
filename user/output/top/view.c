// SPDX-License-Identifier: GPL-2.0
#include "output/top/view.h"

#include "util/alloc.h"

#define ESCAPE_KEY 27

static s64 sort_value(const struct activity_row *row, enum sort_column sort)
{
	const struct activity_totals *totals = &row->totals;

	switch (sort) {
	case SORT_BYTES:
		return (s64)totals->bytes;
	case SORT_MEAN:
		return totals->timed ? totals->total_ns / (s64)totals->timed : 0;
	case SORT_IN_FLIGHT:
		return (s64)row->in_flight;
	default:
		return (s64)(totals->requests + row->in_flight);
	}
}

static int largest_first(const void *a, const void *b, void *context)
{
	const struct activity_row *x = *(const struct activity_row *const *)a;
	const struct activity_row *y = *(const struct activity_row *const *)b;
	enum sort_column sort = *(enum sort_column *)context;
	s64 difference = sort_value(y, sort) - sort_value(x, sort);

	return difference ? (difference > 0) - (difference < 0) : strcmp(x->name, y->name);
}

const struct activity_row **top_sorted_rows(const struct activity *activity, enum grouping grouping,
					    enum sort_column sort)
{
	const struct map *map = &activity->rows[grouping];
	const struct activity_row **rows = xcalloc(map->count + 1, sizeof(void *));
	size_t pos = 0;

	for (size_t i = 0; i < map->count; i++)
		rows[i] = map_next(map, &pos);
	qsort_r(rows, map->count, sizeof(void *), largest_first, &sort);
	return rows;
}

size_t top_selection(const struct top_view *view, const struct activity_row **rows)
{
	for (size_t i = 0; view->has_selection && rows[i]; i++)
		if (rows[i]->key == view->selected)
			return i;
	return 0;
}

static void move_selection(struct top_view *view, int by)
{
	const struct activity_row **rows = top_sorted_rows(&view->activity, view->grouping,
							   view->sort);
	size_t at = top_selection(view, rows);

	if (rows[at] && ((by < 0 && at) || (by > 0 && rows[at + 1])))
		at += by;
	view->has_selection = rows[at];
	view->selected = rows[at] ? rows[at]->key : 0;
	free(rows);
}

static void regroup(struct top_view *view, int grouping)
{
	view->grouping = grouping % NR_GROUPINGS;
	view->has_selection = false;
	view->page = PAGE_TABLE;
}

bool top_press(struct top_view *view, int key)
{
	if (key == 'g' || key == '\t') {
		regroup(view, (int)view->grouping + 1);
	} else if (key >= '1' && key < '1' + NR_GROUPINGS) {
		regroup(view, key - '1');
	} else if (key == 's') {
		view->sort = (view->sort + 1) % NR_SORT_COLUMNS;
	} else if (key == 'p' || key == ' ') {
		view->is_paused = !view->is_paused;
	} else if (key == KEY_ROW_UP || key == 'k') {
		move_selection(view, -1);
	} else if (key == KEY_ROW_DOWN || key == 'j') {
		move_selection(view, 1);
	} else if (key == '\n' && view->page == PAGE_TABLE) {
		move_selection(view, 0);
		view->page = view->has_selection ? PAGE_ROW : PAGE_TABLE;
	} else if (key == 'f' && view->page != PAGE_FINDINGS) {
		view->page = PAGE_FINDINGS;
	} else if (key == '\n' || key == 'f' || key == ESCAPE_KEY) {
		view->page = PAGE_TABLE;
	}
	return key != 'q';
}
