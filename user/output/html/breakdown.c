// SPDX-License-Identifier: GPL-2.0
/* Where the time went: by phase, and by procedure, transport and task. */
#include "output/html/markup.h"
#include "output/html/report.h"
#include "output/stats/stats.h"
#include "output/style.h"
#include "util/units.h"

#define MAX_ROWS 40

#define TIME_HEADINGS "<th>median</th><th>99th</th><th>max</th><th>sum</th>"

static void write_times(struct out *out, const struct histogram *times)
{
	if (times)
		out_printf(out, "<td>%s</td><td>%s</td><td>%s</td><td>%s</td>",
			   DURATION(histogram_percentile(times, 50)),
			   DURATION(histogram_percentile(times, 99)), DURATION(times->max),
			   DURATION(times->sum));
	else
		out_string(out, "<td>-</td><td>-</td><td>-</td><td>-</td>");
}

static void write_phases(struct out *out, const struct stats_row *all)
{
	out_string(out, "<div class=\"scroll\"><table id=\"phases\"><thead><tr>"
			"<th class=\"words\">phase</th><th class=\"words\">the request is</th>"
			"<th>requests</th>" TIME_HEADINGS "<th>share</th><th class=\"bars\"></th>"
			"</tr></thead><tbody>\n");
	for (enum phase phase = 0; phase < NR_PHASES; phase++) {
		const struct histogram *times = all->phases[phase];

		if (!times)
			continue;
		out_string(out, "<tr><th>");
		html_phase(out, phase);
		out_printf(out, "</th><td class=\"words faint\">%s</td><td>%s</td>",
			   phase_meaning(phase), COUNT(times->count));
		write_times(out, times);
		out_printf(out, "<td>%.1f%%</td><td><span class=\"bar\">",
			   100 * stats_share(all, phase));
		html_segment(out, phase, times->sum, all->total->sum);
		out_string(out, "</span></td></tr>\n");
	}
	out_string(out, "</tbody></table></div>\n");
}

void html_write_phase_bar(struct out *out, const struct stats_row *row)
{
	out_string(out, "<td><span class=\"bar\">");
	for (enum phase phase = 0; phase < NR_PHASES; phase++)
		if (row->phases[phase])
			html_segment(out, phase, row->phases[phase]->sum, row->total->sum);
	out_string(out, "</span></td>");
}

static void write_row(struct out *out, const struct stats_table *table, const struct stats_row *row)
{
	const struct stats_by *by = &table->by;

	out_string(out, "<tr>");
	for (unsigned int i = 0; i < by->count; i++)
		html_wrap(out, "<th class=\"name\">",
			  row->overflow ? "(other keys)" : stats_label(by, row->key, i).text,
			  "</th>");
	out_printf(out, "<td>%s</td><td>%s</td><td>%s</td>", COUNT(row->counts.requests),
		   COUNT(row->counts.errors), COUNT(row->counts.partial + row->counts.unfinished));
	if (table->of_calls)
		out_printf(out, "<td>%s</td>", COUNT(row->counts.children));
	else
		out_printf(out, "<td>%s</td><td>%s</td>", BYTES(row->counts.bytes_sent),
			   BYTES(row->counts.bytes_received));
	write_times(out, row->total);
	html_write_phase_bar(out, row);
	out_string(out, "</tr>\n");
}

void html_write_table(struct out *out, const struct stats_table *table, const char *what, bool open)
{
	const char *noun = table->of_calls ? "call" : "request";
	struct stats_report rows;
	u64 left_out = 0;

	stats_report_init(&rows, table);
	out_printf(out,
		   "<details id=\"by-%s\"%s><summary>By %s</summary>"
		   "<div class=\"scroll\"><table><thead><tr>",
		   what, open ? " open" : "", what);
	for (unsigned int i = 0; i < rows.by->count; i++)
		out_printf(out, "<th class=\"words\">%s</th>",
			   attribute_key_name(rows.by->fields[i]));
	out_printf(out,
		   "<th>%ss</th><th>errors</th><th title=\"partial or unfinished\">not timed</th>"
		   "%s" TIME_HEADINGS "<th class=\"words bars\">phases</th></tr></thead><tbody>\n",
		   noun, table->of_calls ? "<th>requests</th>" : "<th>sent</th><th>received</th>");
	for (size_t i = 0; i < rows.nr_rows; i++) {
		if (i < MAX_ROWS)
			write_row(out, table, rows.rows[i]);
		else
			left_out += rows.rows[i]->counts.requests;
	}
	out_string(out, "</tbody></table></div>");
	if (left_out)
		out_printf(out, "<p class=\"faint\">And %s %s%s in rows that are not shown.</p>",
			   COUNT(left_out), noun, PLURAL(left_out));
	out_string(out, "</details>\n");
	stats_report_free(&rows);
}

void html_write_breakdown(struct out *out, const struct report *report, const struct stats_row *all)
{
	if (!all->counts.requests)
		return;
	out_string(out, "<section id=\"breakdown\"><h2>Where the time went</h2>\n");
	if (all->total)
		write_phases(out, all);
	if (all->counts.has_server_waits) {
		out_string(out, "<p id=\"server-waits\"><b>In the server:</b> ");
		write_server_waits(out, all->counts.server_waits);
		out_string(out, "</p>\n");
	}
	html_write_table(out, &report->tables[TABLE_PROC], "procedure", true);
	html_write_table(out, &report->tables[TABLE_TRANSPORT], "transport", false);
	html_write_table(out, &report->tables[TABLE_TASK], "task", false);
	if (report->has_owners) {
		html_write_table(out, &report->tables[TABLE_OWNER], "owner", false);
		html_write_table(out, &report->tables[TABLE_MOUNT], "mount", false);
	}
	out_string(out, "</section>\n");
}
