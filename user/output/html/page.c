// SPDX-License-Identifier: GPL-2.0
/* The page around the sections. It has no script, so it works wherever a ticket shows it. */
#include "output/host.h"
#include "output/html/markup.h"
#include "output/html/report.h"
#include "util/units.h"

#define MAX_NAMED_INPUTS 8

#define POLICY "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"

static const unsigned char style_sheet[] = {
#include "output/html/report.css.inc"
};

/* The directory is left out, because reports are shared with other people. */
static void write_input(struct out *out, const struct report *report, u32 input)
{
	const char *path = "live trace";

	if (input < (u32)report->config.nr_inputs)
		path = report->config.inputs[input];
	if (!strcmp(path, "-"))
		path = "standard input";
	html_text(out, strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
}

static void write_inputs(struct out *out, const struct report *report)
{
	int count = MAX(report->config.nr_inputs, 1);

	for (int i = 0; i < MIN(count, MAX_NAMED_INPUTS); i++) {
		out_string(out, i ? ", " : "");
		write_input(out, report, i);
	}
	if (count > MAX_NAMED_INPUTS)
		out_printf(out, " and %d more", count - MAX_NAMED_INPUTS);
}

void html_begin_head(struct out *out)
{
	out_string(out, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
			"<meta http-equiv=\"Content-Security-Policy\" content=\"" POLICY "\">\n"
			"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
			"<style>\n");
	out_bytes(out, (const char *)style_sheet, sizeof(style_sheet));
	out_string(out, "</style>\n");
}

static void write_head(struct out *out, const struct report *report)
{
	html_begin_head(out);
	out_string(out, "<title>NFS trace: ");
	write_inputs(out, report);
	out_string(out, "</title></head>\n");
}

static void write_title(struct out *out, const struct report *report)
{
	const struct grid *grid = &report->grid;

	out_string(out, "<header><h1>NFS trace: ");
	write_inputs(out, report);
	out_printf(out, "</h1><p class=\"faint\">%s events", COUNT(report->summary.events));
	if (grid->columns)
		out_printf(out, " &middot; %s of activity", DURATION(grid->last - grid->first));
	if (*format_start_date(&report->info).text)
		html_wrap(out, " &middot; from ", format_start_date(&report->info).text, "");
	if (*report->info.host)
		html_wrap(out, " &middot; host ", report->info.host, "");
	if (*report->info.kernel)
		html_wrap(out, " &middot; kernel ", report->info.kernel, "");
	if (*report->info.clock)
		html_wrap(out, " &middot; clock ", report->info.clock, "");
	out_string(out, "</p></header>\n");
}

static void write_tile(struct out *out, const char *label, const char *value, bool bad)
{
	out_printf(out, "<div%s><dt>%s</dt><dd>%s</dd></div>", bad ? " class=\"bad\"" : "", label,
		   value);
}

static void write_tiles(struct out *out, const struct report *report, const struct stats_row *all)
{
	const struct summary *summary = &report->summary;

	out_string(out, "<dl class=\"tiles\">");
	write_tile(out, "requests", COUNT(all->counts.requests), false);
	if (all->total) {
		write_tile(out, "median", DURATION(histogram_percentile(all->total, 50)), false);
		write_tile(out, "99th percentile", DURATION(histogram_percentile(all->total, 99)),
			   false);
		write_tile(out, "slowest complete", DURATION(all->total->max), false);
	}
	write_tile(out, "errors", COUNT(all->counts.errors), false);
	if (all->counts.errors)
		write_tile(out, "unexpected errors", COUNT(all->counts.unexpected_errors),
			   all->counts.unexpected_errors);
	write_tile(out, "unfinished", COUNT(all->counts.unfinished), all->counts.unfinished);
	write_tile(out, "reconnects", COUNT(report->reconnects),
		   report->reconnects && report->failures);
	write_tile(out, "events lost", summary->lost == NONE ? "some" : COUNT(summary->lost),
		   summary->losses);
	out_string(out, "</dl>\n");
}

static void write_caveats(struct out *out, const struct report *report, const struct stats_row *all)
{
	if (!report->info.timed)
		out_string(out, "<p class=\"caveat\">The trace's clock does not count nanoseconds, "
				"so this report has no times.</p>\n");
	if (all->counts.requests != report->summary.requests)
		out_printf(out,
			   "<p class=\"caveat\">Filters chose %s of the trace's %s requests. "
			   "The report is about those, and the findings that involve them.</p>\n",
			   COUNT(all->counts.requests), COUNT(report->summary.requests));
	if (all->counts.partial)
		out_printf(out,
			   "<p class=\"caveat\">%s request%s seen only in part, and left out of "
			   "the percentiles.</p>\n",
			   COUNT(all->counts.partial),
			   all->counts.partial == 1 ? " was" : "s were");
	if (report->summary.unparsed)
		out_printf(out, "<p class=\"caveat\">%s record%s could not be understood.</p>\n",
			   COUNT(report->summary.unparsed), PLURAL(report->summary.unparsed));
}

static void write_join(struct out *out, const struct report *report, const struct join_report *join)
{
	out_printf(out, "<p class=\"faint join\">%s of %s requests in ", COUNT(join->matched),
		   COUNT(join->requests));
	write_input(out, report, join->client_input);
	out_string(out, " were matched with the server's events in ");
	write_input(out, report, join->server_input);
	if (join->offset_ns != NONE && join->client_input != join->server_input)
		out_printf(out, ", whose clock is %s %s, give or take %s",
			   DURATION(join->offset_ns < 0 ? -join->offset_ns : join->offset_ns),
			   join->offset_ns < 0 ? "behind" : "ahead",
			   DURATION(join->uncertainty_ns));
	out_string(out, ".</p>\n");
	if (join->given_up)
		out_printf(out,
			   "<p class=\"caveat\">%s of the server's requests were let go unmatched: "
			   "the join holds at most %s at once.</p>\n",
			   COUNT(join->given_up), COUNT(JOIN_MAX_HELD));
}

static void write_incidents(struct out *out, const struct report *report)
{
	if (!report->nr_incidents)
		return;
	out_string(out, "<section id=\"incidents\"><h2>Connections and losses</h2>"
			"<div class=\"scroll\"><table><tbody>\n");
	for (size_t i = 0; i < MIN(report->nr_incidents, REPORT_MAX_INCIDENTS); i++) {
		const struct incident *incident = &report->incidents[i];
		bool timed = report->info.timed && incident->ts != NONE;

		out_printf(out, "<tr><td>%s</td><th><i class=\"swatch %s\"></i>%s</th>",
			   timed ? TIMESTAMP(incident->ts) : "", incident->class, incident->label);
		html_wrap(out, "<td class=\"words wide\">", incident->text, "</td></tr>\n");
	}
	out_string(out, "</tbody></table></div>");
	if (report->nr_incidents > REPORT_MAX_INCIDENTS)
		out_printf(out, "<p class=\"faint\">And %s more; the chart marks them all.</p>",
			   COUNT(report->nr_incidents - REPORT_MAX_INCIDENTS));
	out_string(out, "</section>\n");
}

static void write_mounts(struct out *out, const struct trace_info *info)
{
	if (!info->nr_mounts)
		return;
	out_string(out, "<section id=\"mounts\"><h2>Mounts</h2>\n");
	for (size_t i = 0; i < info->nr_mounts; i++)
		html_wrap(out, "<p><code>", info->mounts[i], "</code></p>\n");
	out_string(out, "</section>\n");
}

void html_write_page(struct out *out, const struct report *report)
{
	struct stats_report procs;

	stats_report_init(&procs, &report->tables[TABLE_PROC]);
	write_head(out, report);
	out_string(out, "<body>\n");
	write_title(out, report);
	write_tiles(out, report, procs.all);
	write_caveats(out, report, procs.all);
	for (size_t i = 0; i < MIN(report->nr_joins, REPORT_MAX_JOINS); i++)
		write_join(out, report, &report->joins[i]);
	if (report->nr_joins > REPORT_MAX_JOINS)
		out_printf(out, "<p class=\"faint\">And %s more pairs of client and server.</p>\n",
			   COUNT(report->nr_joins - REPORT_MAX_JOINS));
	html_write_who_waited(out, report);
	html_write_findings(out, report, procs.all);
	html_write_chart(out, report);
	write_incidents(out, report);
	html_write_breakdown(out, report, procs.all);
	html_write_waterfalls(out, report);
	write_mounts(out, &report->info);
	out_printf(out,
		   "<footer class=\"faint\">Made by trace-reader " VERSION ". Times are %s. "
		   "Percentiles are within 1%%.</footer>\n</body></html>\n",
		   report->info.has_wall ? "times of day, in the zone that the heading names" :
					   "seconds on the trace's clock");
	stats_report_free(&procs);
}
