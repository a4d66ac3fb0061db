// SPDX-License-Identifier: GPL-2.0
/* Lays out top's three pages. The name columns take what a wider screen has to spare. */
#include <stdio.h>

#include "output/top/view.h"
#include "util/alloc.h"
#include "util/units.h"

#define NARROW_SCREEN 80
#define RATE_WIDTH 7
#define TIME_WIDTH 9
#define OPEN_WIDTH 5
#define BUSIEST_SHOWN 3
#define FINDING_LINES 3

static const struct {
	const char *heading;
	const char *plural; /* for the list of the busiest; NULL to leave it out */
} groupings[NR_GROUPINGS] = {
	[BY_MOUNT] = { "MOUNT OR CLIENT", NULL }, [BY_PROCESS] = { "PROCESS OR USER", "processes" },
	[BY_JOB] = { "JOB OR EXPORT", "jobs" },	  [BY_FILE] = { "FILE", "files" },
	[BY_PROCEDURE] = { "PROCEDURE", NULL },
};

static int spare_width(const struct screen *screen)
{
	return MAX(screen->width - NARROW_SCREEN, 0);
}

static int name_width(const struct screen *screen)
{
	return 21 + spare_width(screen) / 2;
}

static struct short_text rate(const struct activity *activity, u64 count, double unit)
{
	double value = (double)count / unit * NS_PER_S / (double)MAX(activity->length_ns, 1);
	struct short_text result = { "-" };

	if (activity->length_ns > 0)
		snprintf(result.text, sizeof(result.text), "%.*f",
			 !value || value >= 100 ? 0 :
			 value >= 1		? 1 :
						  3,
			 value);
	return result;
}

#define REQUEST_RATE(activity, totals) (rate(activity, (totals)->requests, 1).text)
#define MEGABYTE_RATE(activity, totals) (rate(activity, (totals)->bytes, 1e6).text)

static int percent(s64 part, s64 whole)
{
	return (int)(100.0 * (double)part / (double)MAX(whole, 1) + 0.5);
}

static void draw_title(const struct top_view *view, struct screen *screen)
{
	const struct activity *activity = &view->activity;
	const struct activity_totals *totals = &activity->totals;

	screen_new_line(screen, LINE_PLAIN);
	screen_printf(screen, "%s%s", view->is_paused ? "PAUSED  " : "", view->title);
	if (view->is_resting)
		screen_printf(screen, "; at rest");
	screen_new_line(screen, activity->losses ? LINE_ALERT : LINE_PLAIN);
	screen_printf(screen, "%s%s ops/s, %s MB/s, %s in flight, %s error%s",
		      activity->losses ? "Events were lost; at least " : "",
		      REQUEST_RATE(activity, totals), MEGABYTE_RATE(activity, totals),
		      COUNT(activity->in_flight), COUNT(totals->errors), PLURAL(totals->errors));
}

static void draw_heading(struct screen *screen, const char *first, enum sort_column sort)
{
	screen_new_line(screen, LINE_HEADING);
	screen_cell(screen, first, name_width(screen), ALIGN_LEFT);
	screen_cell(screen, sort == SORT_REQUESTS ? "*OPS/S" : "OPS/S", RATE_WIDTH, ALIGN_RIGHT);
	screen_cell(screen, sort == SORT_BYTES ? "*MB/S" : "MB/S", RATE_WIDTH - 1, ALIGN_RIGHT);
	screen_cell(screen, sort == SORT_MEAN ? "*MEAN" : "MEAN", TIME_WIDTH, ALIGN_RIGHT);
	screen_cell(screen, "MAX", TIME_WIDTH, ALIGN_RIGHT);
}

static void draw_totals(const struct activity *activity, struct screen *screen, const char *name,
			const struct activity_totals *totals)
{
	s64 timed = (s64)totals->timed;

	screen_cell(screen, name, name_width(screen), *name == '/' ? ALIGN_PATH : ALIGN_LEFT);
	screen_cell(screen, REQUEST_RATE(activity, totals), RATE_WIDTH, ALIGN_RIGHT);
	screen_cell(screen, MEGABYTE_RATE(activity, totals), RATE_WIDTH - 1, ALIGN_RIGHT);
	screen_cell(screen, timed ? DURATION(totals->total_ns / timed) : "-", TIME_WIDTH,
		    ALIGN_RIGHT);
	screen_cell(screen, timed ? DURATION(totals->max_ns) : "-", TIME_WIDTH, ALIGN_RIGHT);
}

/* The phases by their share, as many as fit whole on the line. */
static void draw_phases(struct screen *screen, const struct activity_row *row)
{
	s64 left[NR_PHASES];

	memcpy(left, row->phases, sizeof(left));
	for (;;) {
		enum phase most = 0;
		char text[64];
		int len;

		for (enum phase phase = 0; phase < NR_PHASES; phase++)
			if (left[phase] > left[most])
				most = phase;
		len = snprintf(text, sizeof(text), "%s %d%%", phase_name(most),
			       percent(left[most], row->totals.total_ns));
		if (!percent(left[most], row->totals.total_ns) ||
		    screen->lines[screen->nr_lines - 1].columns + len > screen->width)
			return;
		screen_printf(screen, "%s ", text);
		left[most] = 0;
	}
}

static void draw_table(const struct top_view *view, struct screen *screen, int max_rows)
{
	const struct activity *activity = &view->activity;
	const struct activity_row **rows = top_sorted_rows(activity, view->grouping, view->sort);
	size_t count = activity->rows[view->grouping].count;
	size_t selected = top_selection(view, rows);
	size_t shown = count > (size_t)max_rows ? (size_t)MAX(max_rows - 1, 1) : count;
	size_t first = selected < shown ? 0 : selected + 1 - shown;

	draw_heading(screen, groupings[view->grouping].heading, view->sort);
	screen_cell(screen, view->sort == SORT_IN_FLIGHT ? "*OPEN" : "OPEN", OPEN_WIDTH,
		    ALIGN_RIGHT);
	screen_printf(screen, "TIME GOES TO");
	for (size_t i = first; i < first + shown; i++) {
		screen_new_line(screen,
				view->has_keys && i == selected ? LINE_SELECTED : LINE_PLAIN);
		draw_totals(activity, screen, rows[i]->name, &rows[i]->totals);
		screen_cell(screen, COUNT(rows[i]->in_flight), OPEN_WIDTH, ALIGN_RIGHT);
		draw_phases(screen, rows[i]);
	}
	if (shown < count || !count)
		screen_new_line(screen, LINE_PLAIN);
	if (shown < count)
		screen_printf(screen, "and %s more", COUNT(count - shown));
	else if (!count && activity->rows[BY_MOUNT].count)
		screen_printf(screen, "These events do not say.");
	else if (!count)
		screen_printf(screen, "No requests.");
	free(rows);
}

static bool lists_busiest(const struct top_view *view, enum grouping grouping)
{
	return groupings[grouping].plural && grouping != view->grouping &&
	       view->activity.rows[grouping].count && view->activity.totals.requests;
}

static void draw_busiest(const struct activity *activity, struct screen *screen,
			 enum grouping grouping)
{
	const struct activity_row **rows = top_sorted_rows(activity, grouping, SORT_REQUESTS);
	int count = (int)MIN(activity->rows[grouping].count, BUSIEST_SHOWN);
	int width = MAX((screen->width - 10) / BUSIEST_SHOWN - 6, 4);

	screen_new_line(screen, LINE_PLAIN);
	screen_cell(screen, groupings[grouping].plural, 9, ALIGN_LEFT);
	for (int i = 0; i < count; i++) {
		screen_printf(screen, "%3d%% ",
			      percent((s64)rows[i]->totals.requests,
				      (s64)activity->totals.requests));
		screen_cell(screen, rows[i]->name, width,
			    *rows[i]->name == '/' ? ALIGN_PATH : ALIGN_LEFT);
	}
	free(rows);
}

static const char *name_in(const struct open_request *open, enum grouping grouping)
{
	return open->rows[grouping] ? open->rows[grouping]->name : "-";
}

static void draw_open_request(struct screen *screen, const struct open_request *open)
{
	char age[64] = "?";

	if (open->age_ns != NONE)
		snprintf(age, sizeof(age), "%s%s", open->is_older ? ">" : "",
			 DURATION(open->age_ns));
	screen_new_line(screen,
			open->age_ns == NONE || open->age_ns >= NS_PER_S ? LINE_ALERT : LINE_PLAIN);
	screen_cell(screen, age, TIME_WIDTH + 1, ALIGN_RIGHT);
	screen_cell(screen, name_in(open, BY_PROCEDURE), 10, ALIGN_LEFT);
	screen_cell(screen, name_in(open, BY_PROCESS), 16 + spare_width(screen) / 4, ALIGN_LEFT);
	screen_cell(screen, open->waits_for, 12, ALIGN_LEFT);
	screen_cell(screen, name_in(open, open->rows[BY_FILE] ? BY_FILE : BY_MOUNT),
		    MAX(screen->width - screen->lines[screen->nr_lines - 1].columns, 1),
		    ALIGN_PATH);
}

/* All of them, or those of @row. */
static void draw_in_flight(const struct top_view *view, struct screen *screen,
			   const struct activity_row *row, int max_rows)
{
	const struct activity *activity = &view->activity;
	u64 left = row ? row->in_flight : activity->in_flight;
	int room = left > (u64)max_rows ? MAX(max_rows - 1, 1) : max_rows;

	screen_new_line(screen, LINE_HEADING);
	screen_cell(screen, "IN FLIGHT", TIME_WIDTH + 1, ALIGN_RIGHT);
	screen_cell(screen, "PROCEDURE", 10, ALIGN_LEFT);
	screen_cell(screen, "FOR", 16 + spare_width(screen) / 4, ALIGN_LEFT);
	screen_cell(screen, "WAITS IN", 12, ALIGN_LEFT);
	screen_printf(screen, "FILE OR MOUNT");
	if (!left) {
		screen_new_line(screen, LINE_PLAIN);
		screen_printf(screen, "None.");
	}
	for (size_t i = 0; i < activity->nr_open && room; i++) {
		if (row && activity->open[i].rows[view->grouping] != row)
			continue;
		draw_open_request(screen, &activity->open[i]);
		room--;
		left--;
	}
	if (left) {
		screen_new_line(screen, LINE_PLAIN);
		screen_printf(screen,
			      activity->nr_open ? "and %s younger" :
						  "%s, all younger than one interval",
			      COUNT(left));
	}
}

/* In brief, only root causes are shown, as many as fit in @max_lines. */
static void draw_findings(const struct top_view *view, struct screen *screen, bool in_brief,
			  int max_lines)
{
	int end = screen->nr_lines + 1 + max_lines;

	screen_new_line(screen, LINE_HEADING);
	if (view->is_resting)
		screen_printf(screen, "FINDINGS (not looked for at rest)");
	else
		screen_printf(screen, "FINDINGS (%s)", COUNT(view->nr_findings));
	for (size_t i = 0; i < view->nr_findings && screen->nr_lines < end; i++) {
		const struct finding *f = &view->findings[i];
		int indent = 2 * (int)MIN(f->depth, 4);

		if (in_brief && f->depth)
			continue;
		screen_new_line(screen, strcmp(f->severity, "note") ? LINE_ALERT : LINE_PLAIN);
		screen_printf(screen, "%*s%s%s (%s)", indent, "", f->depth ? "causes " : "",
			      f->kind, f->severity);
		if (f->time_ns != NONE)
			screen_printf(screen, "  %s in all", DURATION(f->time_ns));
		if (screen->nr_lines < end)
			screen_paragraph(screen, f->summary, indent + 2,
					 MIN(in_brief ? FINDING_LINES : end,
					     end - screen->nr_lines));
		if (!in_brief && f->next_step && screen->nr_lines < end)
			screen_paragraph(screen, f->next_step, indent + 4, end - screen->nr_lines);
	}
}

/* Each section gets the lines that it wants, or else an equal share of @room. */
static void share_lines(int room, const u64 *wanted, int *given, int count)
{
	for (bool grew = true; grew;) {
		grew = false;
		for (int i = 0; i < count; i++) {
			if (given[i] && (room <= 0 || (u64)given[i] >= wanted[i]))
				continue;
			given[i]++;
			room--;
			grew = true;
		}
	}
}

static void draw_table_page(const struct top_view *view, struct screen *screen, int end)
{
	const struct activity *activity = &view->activity;
	u64 wanted[] = { activity->rows[view->grouping].count, activity->in_flight,
			 view->nr_findings * (1 + FINDING_LINES) };
	int given[ARRAY_SIZE(wanted)] = { 0 };
	int headings = 2 * ARRAY_SIZE(wanted);
	int busiest = 0;

	for (enum grouping grouping = 0; grouping < NR_GROUPINGS; grouping++)
		busiest += lists_busiest(view, grouping);
	share_lines(end - screen->nr_lines - headings - busiest - !!busiest, wanted, given,
		    ARRAY_SIZE(wanted));
	screen_new_line(screen, LINE_PLAIN);
	draw_table(view, screen, given[0]);
	if (busiest)
		screen_new_line(screen, LINE_PLAIN);
	for (enum grouping grouping = 0; grouping < NR_GROUPINGS; grouping++)
		if (lists_busiest(view, grouping))
			draw_busiest(activity, screen, grouping);
	screen_new_line(screen, LINE_PLAIN);
	draw_in_flight(view, screen, NULL, given[1]);
	screen_new_line(screen, LINE_PLAIN);
	draw_findings(view, screen, true, given[2]);
}

static void draw_row_page(const struct top_view *view, struct screen *screen, int end)
{
	const struct activity *activity = &view->activity;
	const struct activity_row *row = map_get(&activity->rows[view->grouping], view->selected);

	screen_new_line(screen, LINE_PLAIN);
	screen_paragraph(screen, row ? row->name : "This row has no requests now.", 0, 1);
	if (!row)
		return;
	screen_new_line(screen, LINE_PLAIN);
	screen_printf(screen, "%s", row->totals.timed ? "Time goes to: " : "No request has ended.");
	draw_phases(screen, row);
	screen_new_line(screen, LINE_PLAIN);
	draw_heading(screen, "PROCEDURE", NR_SORT_COLUMNS);
	screen_cell(screen, "ERRORS", RATE_WIDTH, ALIGN_RIGHT);
	for (size_t i = 0; i < ROW_MAX_PROCS; i++) {
		if (!row->procs[i])
			continue;
		screen_new_line(screen, LINE_PLAIN);
		draw_totals(activity, screen, row->procs[i], &row->proc_totals[i]);
		screen_cell(screen, COUNT(row->proc_totals[i].errors), RATE_WIDTH, ALIGN_RIGHT);
	}
	screen_new_line(screen, LINE_PLAIN);
	draw_in_flight(view, screen, row, MAX(end - screen->nr_lines - 1, 1));
}

void top_draw(const struct top_view *view, struct screen *screen)
{
	int end = screen->height - view->has_keys;

	draw_title(view, screen);
	if (view->page == PAGE_TABLE) {
		draw_table_page(view, screen, end);
	} else if (view->page == PAGE_ROW) {
		draw_row_page(view, screen, end);
	} else {
		screen_new_line(screen, LINE_PLAIN);
		draw_findings(view, screen, false, end - screen->nr_lines - 1);
	}
	if (!view->has_keys)
		return;
	while (screen->nr_lines < end)
		screen_new_line(screen, LINE_PLAIN);
	screen->nr_lines = MAX(end, 0);
	screen_new_line(screen, LINE_HEADING);
	screen_printf(screen, "%s  p pause  q quit",
		      view->page == PAGE_TABLE ?
			      "g group  s sort  Up/Down select  Enter open  f findings" :
			      "Enter back");
}
