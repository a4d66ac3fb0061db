// SPDX-License-Identifier: GPL-2.0
/* Latency over time, as a heat map in SVG, above the number of requests. */
#include <inttypes.h>
#include <math.h>

#include "output/html/markup.h"
#include "output/html/report.h"
#include "util/units.h"

#define WIDTH 1100
#define HEIGHT 340
#define LEFT 64
#define RIGHT (WIDTH - 24)
#define TOP 24
#define BOTTOM 258
#define RATE_TOP 274
#define RATE_BOTTOM 314

#define SHADES 4
#define FAILED_SHADE SHADES
#define TIME_TICKS 10
#define MAX_FINDING_BANDS 8
#define NUMBERED_POINTS 10
#define LABEL_ROOM 22

struct chart {
	struct out *out;
	const struct report *report;
	const struct grid *grid;
	s64 first; /* the numbers of the first and last columns */
	s64 last;
	int low; /* the axis runs from 10^low to 10^high ns */
	int high;
	u64 fullest_cell;
	u64 fullest_column;
	bool has_errors;
};

static double column_width(const struct chart *chart)
{
	return (RIGHT - LEFT) / (double)(chart->last - chart->first + 1);
}

static double column_x(const struct chart *chart, s64 index)
{
	return LEFT + (double)(index - chart->first) * column_width(chart);
}

static double time_x(const struct chart *chart, s64 ts)
{
	double from_first = (double)ts - (double)grid_time(chart->grid, chart->first);
	double x = LEFT + ldexp(from_first, -(int)chart->grid->shift) * column_width(chart);

	return fmin(fmax(x, LEFT), RIGHT);
}

static double decade_y(const struct chart *chart, double decade)
{
	return BOTTOM - (decade - chart->low) / (chart->high - chart->low) * (BOTTOM - TOP);
}

static double row_decade(unsigned int row)
{
	return row * log10(2) / GRID_ROWS_PER_OCTAVE;
}

static double length_decade(const struct kept_request *kept)
{
	return log10((double)MAX(path_length(&kept->request.op.path), 1));
}

static void cover_decades(struct chart *chart, double from, double to)
{
	chart->low = MIN(chart->low, (int)floor(from));
	chart->high = MAX(chart->high, (int)floor(to) + 1);
}

static void measure(struct chart *chart)
{
	const struct report *report = chart->report;

	for (s64 i = chart->first; i <= chart->last; i++) {
		const struct column *column = grid_column(chart->grid, i);

		chart->fullest_column = MAX(chart->fullest_column, column->requests);
		for (unsigned int row = 0; row < GRID_ROWS; row++) {
			chart->fullest_cell = MAX(chart->fullest_cell, column->cells[row]);
			chart->has_errors |= column->failed[row];
			if (column->cells[row])
				cover_decades(chart, row_decade(row), row_decade(row + 1));
		}
	}
	for (size_t i = 0; i < MIN(report->nr_slowest, NUMBERED_POINTS); i++)
		cover_decades(chart, length_decade(report->slowest[i]),
			      length_decade(report->slowest[i]));
	chart->low = MIN(chart->low, chart->high - 1);
}

static void draw_duration_axis(const struct chart *chart)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };

	for (int decade = chart->low; decade <= chart->high && chart->report->nr_slowest;
	     decade++) {
		int unit = MIN(MAX(decade, 0) / 3, 3);
		double y = decade_y(chart, decade);

		out_printf(chart->out,
			   "<path class=\"rule\" d=\"M%d %.1fH%d\"/>"
			   "<text class=\"end\" x=\"%d\" y=\"%.1f\">%g %s</text>\n",
			   LEFT, y, RIGHT, LEFT - 8, y + 4, pow(10, decade - 3 * unit),
			   units[unit]);
	}
}

/* The time between ticks: 1, 2 or 5 times a power of ten. Labels need *@decimals digits. */
static s64 tick_step(s64 span, int *decimals)
{
	s64 least = span / TIME_TICKS;
	s64 step = NS_PER_US;

	for (*decimals = 6; step * 5 < least; step *= 10)
		*decimals -= *decimals > 0;
	return step * (step >= least ? 1 : step * 2 >= least ? 2 : 5);
}

/* Ticks are at round times of day, if the trace has those. */
static void draw_time_axis(const struct chart *chart)
{
	const struct trace_info *info = &chart->report->info;
	const struct grid *grid = chart->grid;
	int decimals;
	s64 step = tick_step(grid->last - grid->first, &decimals);
	s64 offset = info->has_wall ? info->wall_offset_ns % step : 0;

	for (s64 ts = (grid->first + offset) / step * step - offset; ts <= grid->last; ts += step) {
		struct short_text label = format_time(ts);
		int len = (int)strlen(label.text) - (decimals ? 6 - decimals : 7);
		double x = time_x(chart, ts);

		if (ts >= grid_time(grid, chart->first))
			out_printf(chart->out,
				   "<path class=\"rule\" d=\"M%.1f %dV%d\"/>"
				   "<text x=\"%.1f\" y=\"%d\">%.*s%s</text>\n",
				   x, TOP, RATE_BOTTOM + 4, x, RATE_BOTTOM + 18, len, label.text,
				   info->has_wall ? "" : " s");
	}
}

static void draw_losses(const struct chart *chart)
{
	for (s64 i = chart->first; i <= chart->last; i++) {
		s64 from = i;

		while (i <= chart->last && grid_column(chart->grid, i)->lost)
			i++;
		if (i > from)
			out_printf(chart->out,
				   "<rect class=\"loss\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" "
				   "height=\"%d\"/>\n",
				   column_x(chart, from), TOP,
				   (double)(i - from) * column_width(chart), RATE_BOTTOM - TOP);
	}
}

static unsigned int shade_of(const struct chart *chart, const struct column *column,
			     unsigned int row)
{
	double fullness = log((double)column->cells[row]) / log((double)chart->fullest_cell + 1);

	return column->failed[row] ? FAILED_SHADE :
				     MIN((unsigned int)(fullness * SHADES), SHADES - 1);
}

/* One path for each shade, in units of a cell, keeps the page small and quick to draw. */
static void draw_cells(const struct chart *chart)
{
	double zero = decade_y(chart, 0);

	out_printf(chart->out, "<g class=\"cells\" transform=\"matrix(%f 0 0 %f %d %f)\">\n",
		   column_width(chart), decade_y(chart, row_decade(1)) - zero, LEFT, zero);
	for (unsigned int shade = 0; shade <= FAILED_SHADE; shade++) {
		out_printf(chart->out, "<path class=\"shade%u\" d=\"", shade);
		for (s64 i = chart->first; i <= chart->last; i++) {
			const struct column *column = grid_column(chart->grid, i);

			for (unsigned int row = 0; row < GRID_ROWS; row++)
				if (column->cells[row] && shade_of(chart, column, row) == shade)
					out_printf(chart->out, "M%" PRId64 " %uh1v1h-1z",
						   i - chart->first, row);
		}
		out_string(chart->out, "\"/>\n");
	}
	out_string(chart->out, "</g>\n");
}

static void draw_rate(const struct chart *chart)
{
	out_string(chart->out, "<path class=\"rate\" d=\"");
	for (s64 i = chart->first; i <= chart->last; i++) {
		u64 requests = grid_column(chart->grid, i)->requests;
		double share = (double)requests / (double)MAX(chart->fullest_column, 1);

		if (requests)
			out_printf(chart->out, "M%.1f %dv%.1fh%.1fV%dz", column_x(chart, i),
				   RATE_BOTTOM, -fmax(share * (RATE_BOTTOM - RATE_TOP), 1),
				   column_width(chart), RATE_BOTTOM);
	}
	out_printf(chart->out,
		   "\"/><path class=\"rule\" d=\"M%d %dH%d\"/>"
		   "<text class=\"end\" x=\"%d\" y=\"%d\">%s</text>"
		   "<text class=\"end\" x=\"%d\" y=\"%d\">0</text>\n",
		   LEFT, RATE_BOTTOM, RIGHT, LEFT - 8, RATE_TOP + 8, COUNT(chart->fullest_column),
		   LEFT - 8, RATE_BOTTOM + 2);
}

/* A failure points down and a reconnect up, so that both show when they share a column. */
static void draw_marks(const struct chart *chart)
{
	for (s64 i = chart->first; i <= chart->last; i++) {
		const struct column *column = grid_column(chart->grid, i);
		double x = column_x(chart, i) + column_width(chart) / 2;

		if (column->marks[MARK_FAILURE])
			out_printf(chart->out,
				   "<path class=\"failure\" d=\"M%.1f %dV%dl-4-7h8l-4 7\"/>\n", x,
				   BOTTOM, TOP + 7);
		if (column->marks[MARK_RECONNECT])
			out_printf(chart->out,
				   "<path class=\"reconnect\" d=\"M%.1f %dV%dl-4 7h8l-4-7\"/>\n", x,
				   TOP + 7, BOTTOM);
	}
}

static void draw_tooltip(const struct chart *chart, s64 index)
{
	const struct column *column = grid_column(chart->grid, index);
	u64 failures = column->marks[MARK_FAILURE];
	u64 reconnects = column->marks[MARK_RECONNECT];
	struct out *out = chart->out;

	out_printf(out,
		   "<rect class=\"hover\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\">"
		   "<title>%s: %s request%s began",
		   column_x(chart, index), TOP, column_width(chart), RATE_BOTTOM - TOP,
		   TIMESTAMP(grid_time(chart->grid, index)), COUNT(column->requests),
		   PLURAL(column->requests));
	if (column->slowest)
		out_printf(out, "; the slowest complete one took %s", DURATION(column->slowest));
	if (failures)
		out_printf(out, "; %s connection%s failed", COUNT(failures), PLURAL(failures));
	if (reconnects)
		out_printf(out, "; %s reconnect%s", COUNT(reconnects), PLURAL(reconnects));
	out_string(out, column->lost ? "; events were lost</title></rect>\n" : "</title></rect>\n");
}

static void draw_findings(const struct chart *chart)
{
	const struct report *report = chart->report;

	for (size_t i = MIN(report->nr_findings, MAX_FINDING_BANDS); i--;) {
		const struct finding *finding = &report->findings[i];
		double x, width;

		if (finding->depth || finding->start_ns == NONE || finding->end_ns == NONE)
			continue;
		x = fmin(time_x(chart, finding->start_ns), RIGHT - LABEL_ROOM);
		width = fmax(time_x(chart, finding->end_ns) - x, LABEL_ROOM);
		out_printf(chart->out,
			   "<a class=\"band\" href=\"#f%" PRId64 "\"><title>%s</title>"
			   "<rect x=\"%.1f\" y=\"2\" width=\"%.1f\" height=\"16\" rx=\"3\"/>"
			   "<text x=\"%.1f\" y=\"14\">F%" PRId64 "</text></a>\n",
			   finding->id, finding->kind, x, width, x + width / 2, finding->id);
	}
}

static void draw_point(const struct chart *chart, size_t rank, double x, double y)
{
	const struct request *req = &chart->report->slowest[rank]->request;
	struct out *out = chart->out;

	out_printf(out, "<a class=\"point%s\" href=\"#r%zu\"><title>",
		   req->op.missing ? " incomplete" : "", rank + 1);
	html_text(out, req->proc ? req->proc : "RPC");
	out_printf(out,
		   ": %s%s</title><path d=\"M%.1f %.1fH%.1f\"/>"
		   "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"8\"/>"
		   "<text x=\"%.1f\" y=\"%.1f\">%zu</text></a>\n",
		   operation_total(&req->op) == NONE ? "at least " : "",
		   DURATION(path_length(&req->op.path)), x, y, time_x(chart, req->op.path.end), x,
		   y, x, y + 3.5, rank + 1);
}

/* A request gets no numbered point if that would cover the point of a slower request. */
static void draw_points(const struct chart *chart)
{
	double x[NUMBERED_POINTS], y[NUMBERED_POINTS];

	for (size_t i = 0; i < MIN(chart->report->nr_slowest, NUMBERED_POINTS); i++) {
		const struct kept_request *kept = chart->report->slowest[i];
		bool clear = true;

		x[i] = time_x(chart, path_begin(&kept->request.op.path));
		y[i] = decade_y(chart, length_decade(kept));
		for (size_t j = 0; j < i; j++)
			clear &= hypot(x[i] - x[j], y[i] - y[j]) >= LABEL_ROOM;
		if (clear)
			draw_point(chart, i, x[i], y[i]);
	}
}

static void write_legend(const struct chart *chart)
{
	const struct report *report = chart->report;
	const struct {
		bool drawn;
		const char *class;
		const char *meaning;
	} keys[] = {
		{ chart->has_errors, "shade4", "with an error" },
		{ report->nr_slowest, "point", "among the slowest; dashed if incomplete" },
		{ report->failures, "failure", "connection failed" },
		{ report->reconnects, "reconnect", "reconnected" },
		{ report->summary.losses, "loss", "events lost" },
	};

	out_string(chart->out, "<p class=\"legend\"><span><i class=\"swatch shade0\"></i>"
			       "<i class=\"swatch shade3\"></i>"
			       "few or many requests, by start and duration</span>");
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i].drawn)
			out_printf(chart->out, "<span><i class=\"swatch %s\"></i>%s</span>",
				   keys[i].class, keys[i].meaning);
	out_printf(chart->out, "<span><i class=\"swatch rate\"></i>requests per %s</span></p>",
		   DURATION(grid_time(chart->grid, 1)));
}

void html_write_chart(struct out *out, const struct report *report)
{
	const struct grid *grid = &report->grid;
	struct chart chart = {
		.out = out,
		.report = report,
		.grid = grid,
		.first = grid_index(grid, grid->first),
		.last = grid_index(grid, grid->last),
		.low = GRID_ROWS,
	};

	if (!grid->columns)
		return;
	measure(&chart);
	out_printf(out,
		   "<section id=\"latency\"><h2>Latency over time</h2><div class=\"scroll\">"
		   "<svg viewBox=\"0 0 %d %d\" aria-label=\"Request durations over time\">\n",
		   WIDTH, HEIGHT);
	draw_losses(&chart);
	draw_duration_axis(&chart);
	draw_time_axis(&chart);
	draw_marks(&chart);
	draw_cells(&chart);
	draw_rate(&chart);
	for (s64 i = chart.first; i <= chart.last; i++)
		draw_tooltip(&chart, i);
	draw_findings(&chart);
	draw_points(&chart);
	out_string(out, "</svg></div>");
	write_legend(&chart);
	out_string(out, "</section>\n");
}
