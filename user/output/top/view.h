/* SPDX-License-Identifier: GPL-2.0 */
/* What top has to show, and how the user has asked to see it. */
#ifndef OUTPUT_TOP_VIEW_H
#define OUTPUT_TOP_VIEW_H

#include "analysis/activity.h"
#include "model/finding.h"
#include "output/top/screen.h"

enum sort_column {
	SORT_REQUESTS,
	SORT_BYTES,
	SORT_MEAN,
	SORT_IN_FLIGHT,
	NR_SORT_COLUMNS,
};

enum page {
	PAGE_TABLE,
	PAGE_ROW, /* the selected one */
	PAGE_FINDINGS,
};

/* The keys that are no character. */
enum {
	KEY_NONE = -1,
	KEY_ROW_UP = -2,
	KEY_ROW_DOWN = -3,
	KEY_REDRAW = -4,
};

struct top_view {
	char title[256]; /* the host and the time */
	struct activity activity;
	struct finding *findings;
	size_t nr_findings;

	bool has_keys;
	bool is_paused;
	bool is_resting; /* it has only the kernel's counters */
	enum page page;
	enum grouping grouping;
	enum sort_column sort;
	bool has_selection; /* otherwise the first row is selected */
	u64 selected; /* its key, so that the selection follows the row */
};

/* The rows of @grouping in @sort's order, in an array for the caller to free. */
const struct activity_row **top_sorted_rows(const struct activity *activity, enum grouping grouping,
					    enum sort_column sort);

/* The place of the selected row among the @rows of the view's grouping. */
size_t top_selection(const struct top_view *view, const struct activity_row **rows);

/* Act on a key. False if it asks to quit. */
bool top_press(struct top_view *view, int key);

/* layout.c */
void top_draw(const struct top_view *view, struct screen *screen);

#endif
