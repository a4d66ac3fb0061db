// SPDX-License-Identifier: GPL-2.0
/* Who waited, for what, and why: the calls of applications, most time first. */
#include "output/html/markup.h"
#include "output/html/report.h"
#include "output/stats/stats.h"
#include "util/alloc.h"
#include "util/units.h"

#define MAX_ROWS 8
#define MAX_OPEN_CALLS 16384

void html_note_request(struct report *report, const struct request *req)
{
	struct stats_sample *sum = map_get(&report->open_calls, req->op.parent);
	struct stats_sample sample;

	stats_sample_init(&sample, req, report->info.timed);
	if (!sample.complete || sample.length == NONE ||
	    (!sum && report->open_calls.count == MAX_OPEN_CALLS))
		return;
	if (!sum) {
		sum = xcalloc(1, sizeof(*sum));
		sum->complete = true;
		map_put(&report->open_calls, req->op.parent, sum);
	}
	stats_counts_add(&sum->counts, &sample.counts);
	sum->length = saturating_sum(sum->length, sample.length);
	sum->present |= sample.present;
	for (enum phase phase = 0; phase < NR_PHASES; phase++)
		if (sample.present & BIT(phase))
			sum->phases[phase] = saturating_sum(sum->phases[phase],
							    sample.phases[phase]);
}

void html_note_call(struct report *report, const struct call *call)
{
	struct stats_sample *sum = map_remove(&report->open_calls, call->op.id);
	struct attribute_value key[NR_ATTRIBUTES];

	if (!sum)
		return;
	stats_key_read_any(&report->their_requests.by, key, &call->op);
	stats_table_add(&report->their_requests, key, sum);
	free(sum);
}

static enum phase longest_phase(const struct stats_row *row)
{
	enum phase longest = PHASE_CLIENT;

	for (enum phase phase = 0; phase < NR_PHASES; phase++)
		if (stats_share(row, phase) > stats_share(row, longest))
			longest = phase;
	return longest;
}

/* What the requests behind @row mostly did, down to the server's longest wait. */
static void write_their_requests(struct out *out, const struct report *report,
				 const struct stats_row *row)
{
	const struct stats_table *table = &report->their_requests;
	enum server_wait longest = 0;
	enum phase phase;
	u64 slot;

	row = row->key ? stats_key_find(&table->by, row->key, &table->rows, &slot) : NULL;
	if (!row || !row->total->sum)
		return;
	phase = longest_phase(row);
	out_printf(out, ", which were %s (%.0f%%)", phase_meaning(phase),
		   100 * stats_share(row, phase));
	for (enum server_wait wait = 0; wait < NR_SERVER_WAITS; wait++)
		if (row->counts.server_waits[wait] > row->counts.server_waits[longest])
			longest = wait;
	if (phase == PHASE_SERVER && row->counts.has_server_waits)
		out_printf(out, ", mostly in <b>%s</b>", server_wait_name(longest));
}

static void write_reason(struct out *out, const struct report *report, const struct stats_row *row)
{
	out_string(out, "<td class=\"words wide\">");
	if (row->total && row->total->sum) {
		enum phase phase = longest_phase(row);

		html_phase(out, phase);
		out_printf(out, " %.0f%% <span class=\"faint\">%s", 100 * stats_share(row, phase),
			   phase_meaning(phase));
		if (phase == PHASE_RPC)
			write_their_requests(out, report, row);
		out_string(out, "</span> ");
	}
	if (row->unfinished_ns != NONE)
		out_printf(out, "<b class=\"bad\">%s still waiting, for at least %s</b>",
			   COUNT(row->counts.unfinished), DURATION(row->unfinished_ns));
	out_string(out, "</td>");
}

/* The key is comm, pid, uid, op and path. */
static void write_row(struct out *out, const struct report *report, const struct stats_row *row)
{
	const struct stats_by *by = &report->tables[TABLE_WAITERS].by;

	html_wrap(out, "<tr><th class=\"name\"><bdi>",
		  row->overflow ? "(others)" : stats_label(by, row->key, 0).text, "</bdi>");
	if (stats_key_value(row->key, 1).number != NONE)
		out_printf(out, "[%s]", stats_label(by, row->key, 1).text);
	if (stats_key_value(row->key, 2).number != NONE)
		out_printf(out, " <span class=\"faint\">uid %s</span>",
			   stats_label(by, row->key, 2).text);
	html_wrap(out, "</th><td class=\"words name\"><b>", stats_label(by, row->key, 3).text,
		  "</b> ");
	if (stats_key_value(row->key, 4).text)
		html_wrap(out, "<bdi>", row->key[4].text, "</bdi>");
	out_printf(out, "</td><td>%s</td><td>%s</td>", COUNT(row->counts.requests),
		   row->total ? DURATION(row->total->sum) : "-");
	write_reason(out, report, row);
	html_write_phase_bar(out, row);
	out_string(out, "</tr>\n");
}

void html_write_who_waited(struct out *out, const struct report *report)
{
	struct stats_report rows;

	stats_report_init(&rows, &report->tables[TABLE_WAITERS]);
	if (rows.nr_rows) {
		out_string(out, "<section id=\"waiters\"><h2>Who waited</h2><div class=\"scroll\">"
				"<table><thead><tr><th class=\"words\">who</th>"
				"<th class=\"words\">for what</th><th>calls</th><th>time</th>"
				"<th class=\"words\">why</th><th class=\"words bars\">phases</th>"
				"</tr></thead><tbody>\n");
		for (size_t i = 0; i < MIN(rows.nr_rows, MAX_ROWS); i++)
			write_row(out, report, rows.rows[i]);
		out_string(out, "</tbody></table></div>");
		html_write_table(out, &report->tables[TABLE_CALL_OP], "operation", false);
		html_write_table(out, &report->tables[TABLE_CALL_PROCESS], "process", false);
		html_write_table(out, &report->tables[TABLE_CALL_JOB], "job", false);
		out_string(out, "</section>\n");
	}
	stats_report_free(&rows);
}
