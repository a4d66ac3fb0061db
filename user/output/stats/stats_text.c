// SPDX-License-Identifier: GPL-2.0
/* Statistics for people: a line for each key, and under it one for each phase. */
#include "decode/codes.h"
#include "output/escape.h"
#include "output/host.h"
#include "output/stats/counters_output.h"
#include "output/stats/stats.h"
#include "output/style.h"
#include "util/alloc.h"
#include "util/span.h"
#include "util/units.h"

#define MIN_LABEL_WIDTH 14
#define SHARE_BAR_WIDTH 16
#define HISTOGRAM_BAR_WIDTH 40

struct stats_text {
	struct stats_sink sink;
	struct output_config config;
	struct out *out;
	bool timed;
	u64 counted;
	int widths[NR_ATTRIBUTES]; /* they only grow, so that intervals line up */
	int label_width;
};

static struct stats_text *to_text(struct sink *sink)
{
	return container_of(sink, struct stats_text, sink.sink);
}

struct stats_label stats_label(const struct stats_by *by, const struct attribute_value *key,
			       unsigned int i)
{
	struct attribute_value value = stats_key_value(key, i);
	char buf[ATTRIBUTE_TEXT_SIZE];
	const char *text = attribute_format(by->fields[i], value, buf);
	struct stats_label label;

	if (text && attributes[by->fields[i]].type == TYPE_STATUS)
		span_copy(label.text, sizeof(label.text),
			  span_of(format_status(value.number).text));
	else
		span_copy(label.text, sizeof(label.text), span_of(text ? text : "-"));
	return label;
}

static const char *noun(const struct stats_text *text)
{
	return text->config.of_calls ? "call" : "request";
}

static void measure(struct stats_text *text, const struct stats_report *report)
{
	int sum = 0;

	for (unsigned int i = 0; i < report->by->count; i++) {
		enum attribute_id field = report->by->fields[i];
		int width = MAX(text->widths[i], (int)strlen(attribute_key_name(field)));

		for (size_t j = 0; j < report->nr_rows; j++) {
			struct stats_label label = stats_label(report->by, report->rows[j]->key, i);
			int needed = text_width(span_of(label.text));

			width = MAX(width, needed);
		}
		text->widths[i] = width;
		sum += width + 2;
	}
	text->label_width = MAX(sum, MIN_LABEL_WIDTH);
}

/* The names of the fields if @key is NULL. */
static void write_key(struct stats_text *text, const struct stats_by *by,
		      const struct attribute_value *key)
{
	int left = text->label_width;

	for (unsigned int i = 0; i < by->count; i++) {
		struct span name = span_of(attribute_key_name(by->fields[i]));
		struct stats_label label;

		if (key) {
			label = stats_label(by, key, i);
			name = span_of(label.text);
		}
		out_text(text->out, name);
		out_printf(text->out, "%*s", text->widths[i] + 2 - text_width(name), "");
		left -= text->widths[i] + 2;
	}
	out_printf(text->out, "%*s", left, "");
}

static void write_heading(struct stats_text *text, const struct stats_by *by)
{
	style_set(&text->config, STYLE_FAINT);
	write_key(text, by, NULL);
	out_printf(text->out, "%9s %7s", "count", "errors");
	if (text->timed)
		out_printf(text->out, " %9s %9s %9s %9s %9s %6s", "min", "p50", "p99", "max", "sum",
			   "share");
	if (text->config.of_calls)
		out_printf(text->out, " %9s %9s", "requests", "per call");
	else
		out_printf(text->out, " %9s %9s", "sent", "received");
	if (text->timed)
		out_printf(text->out, " %9s%s", "ops/s", text->config.of_calls ? "" : "   bytes/s");
	style_set(&text->config, STYLE_PLAIN);
	out_char(text->out, '\n');
}

static void write_times(struct out *out, const struct histogram *times)
{
	if (!times) {
		out_printf(out, " %9s %9s %9s %9s %9s", "-", "-", "-", "-", "-");
		return;
	}
	out_printf(out, " %9s %9s %9s %9s %9s", DURATION(times->min),
		   DURATION(histogram_percentile(times, 50)),
		   DURATION(histogram_percentile(times, 99)), DURATION(times->max),
		   DURATION(times->sum));
}

static void write_phases(struct stats_text *text, const struct stats_row *row)
{
	for (enum phase phase = 0; phase < NR_PHASES; phase++) {
		const struct histogram *times = row->phases[phase];

		if (!times)
			continue;
		out_printf(text->out, "  %-*s%9s %7s", text->label_width - 2, phase_name(phase),
			   COUNT(times->count), "");
		write_times(text->out, times);
		out_printf(text->out, " %5.1f%%", stats_share(row, phase) * 100);
		style_bar(&text->config, stats_share(row, phase), SHARE_BAR_WIDTH,
			  phase_style(phase));
		out_char(text->out, '\n');
	}
}

static void write_untimed(struct stats_text *text, const struct stats_row *row)
{
	struct out *out = text->out;

	if (!row->counts.partial && !row->counts.unfinished)
		return;
	style_set(&text->config, STYLE_WARNING);
	out_string(out, "  counted but not timed: ");
	if (row->counts.partial)
		out_printf(out, "%s partial%s", COUNT(row->counts.partial),
			   row->counts.unfinished ? ", " : "");
	if (row->counts.unfinished)
		out_printf(out, "%s unfinished", COUNT(row->counts.unfinished));
	if (row->unfinished_ns != NONE)
		out_printf(out, " (open for at least %s)", DURATION(row->unfinished_ns));
	style_set(&text->config, STYLE_PLAIN);
	out_char(out, '\n');
}

static void write_notes(struct out *out, const struct stats_row *row)
{
	u64 routine = row->counts.errors - row->counts.unexpected_errors;

	if (row->counts.has_server_waits) {
		out_string(out, "  in the server: ");
		write_server_waits(out, row->counts.server_waits);
		out_char(out, '\n');
	}
	if (routine)
		out_printf(out, "  errors: %s routine, such as a lookup miss; %s unexpected\n",
			   COUNT(routine), COUNT(row->counts.unexpected_errors));
	if (row->lower_bound)
		out_string(out, "  at least these: earlier requests may be under (other keys)\n");
}

static void write_histogram(struct stats_text *text, const struct histogram *times)
{
	u64 counts[HISTOGRAM_OCTAVES];
	int first = -1, last = -1;
	u64 most = 1;

	histogram_octaves(times, counts);
	for (int i = 0; i < HISTOGRAM_OCTAVES; i++) {
		first = first < 0 && counts[i] ? i : first;
		last = counts[i] ? i : last;
		most = MAX(most, counts[i]);
	}
	out_char(text->out, '\n');
	for (int i = first; i >= 0 && i <= last; i++) {
		/* The rare slow request is the one that matters: give it a visible bar. */
		double least = (text->config.ascii ? 1.0 : 0.125) / HISTOGRAM_BAR_WIDTH;
		double share = (double)counts[i] / (double)most;
		s64 low = i ? 1LL << (i - 1) : 0;

		out_printf(text->out, "  %9s to %9s %9s", DURATION(low),
			   DURATION(i ? saturating_sum(low, low) : 1), COUNT(counts[i]));
		if (counts[i])
			style_bar(&text->config, MAX(share, least), HISTOGRAM_BAR_WIDTH,
				  STYLE_REMOTE);
		out_char(text->out, '\n');
	}
}

static void write_rates(struct stats_text *text, const struct stats_report *report,
			const struct stats_counts *counts)
{
	struct out *out = text->out;
	double ops = stats_rate(report, stats_ended(counts));
	s64 bytes = MAX(counts->bytes_sent, counts->bytes_received);

	if (bytes != NONE)
		bytes = saturating_sum(MAX(counts->bytes_sent, 0), MAX(counts->bytes_received, 0));
	if (isnan(ops))
		out_printf(out, " %9s", "-");
	else
		out_printf(out, " %9.*f", ops < 1 ? 3 : 1, ops);
	if (text->config.of_calls)
		return;
	out_printf(out, " %9s",
		   isnan(stats_rate(report, bytes)) ?
			   "-" :
			   BYTES((s64)fmin(stats_rate(report, bytes), 1e18)));
}

/* @title stands in place of the key, unless it is NULL. */
static void write_row(struct stats_text *text, const struct stats_report *report,
		      const struct stats_row *row, const char *title)
{
	struct out *out = text->out;

	style_set(&text->config, STYLE_BOLD);
	if (title)
		out_printf(out, "%-*s", text->label_width, title);
	else
		write_key(text, report->by, row->key);
	out_printf(out, "%9s %7s", COUNT(row->counts.requests), COUNT(row->counts.errors));
	if (text->timed) {
		write_times(out, row->total);
		out_printf(out, " %6s", "");
	}
	if (text->config.of_calls)
		out_printf(out, " %9s %9.1f", COUNT(row->counts.children),
			   (double)row->counts.children / (double)row->counts.requests);
	else
		out_printf(out, " %9s %9s", BYTES(row->counts.bytes_sent),
			   BYTES(row->counts.bytes_received));
	if (text->timed)
		write_rates(text, report, &row->counts);
	style_set(&text->config, STYLE_PLAIN);
	out_char(out, '\n');
	write_phases(text, row);
	write_untimed(text, row);
	write_notes(out, row);
	if (row->send)
		text_send_span(out, row->send);
	if (row->total && text->config.histograms) {
		write_histogram(text, row->total);
		out_char(out, '\n');
	}
}

static void write_interval(struct stats_text *text, const struct stats_report *report)
{
	out_printf(text->out, "%s to %s  ", TIMESTAMP(report->start), TIMESTAMP(report->end));
	if (report->nr_rows)
		out_printf(text->out, "%s %s%s", COUNT(report->all->counts.requests), noun(text),
			   PLURAL(report->all->counts.requests));
	else
		out_printf(text->out, "no %s ended", noun(text));
	if (report->in_flight > 0)
		out_printf(text->out, "; %s in flight, the oldest for %s", COUNT(report->in_flight),
			   DURATION(report->oldest_ns));
	out_char(text->out, '\n');
}

static void text_report(struct stats_sink *sink, const struct stats_report *report)
{
	struct stats_text *text = to_text(&sink->sink);
	bool whole = report->start == NONE;

	if (!whole)
		write_interval(text, report);
	if (!report->nr_rows)
		return;
	text->counted += report->all->counts.requests;
	measure(text, report);
	write_heading(text, report->by);
	for (size_t i = 0; i < report->nr_rows; i++)
		write_row(text, report, report->rows[i],
			  report->rows[i]->overflow ? "(other keys)" : NULL);
	if (whole && report->nr_rows > 1)
		write_row(text, report, report->all, "(all)");
	if (whole && report->all->total && !text->config.histograms)
		write_histogram(text, report->all->total);
	if (!text->config.histograms || !report->all->total)
		out_char(text->out, '\n');
	if (report->rows[report->nr_rows - 1]->overflow)
		out_printf(text->out,
			   "Only %s keys fit in memory, the heaviest and the slowest among them; "
			   "filter, or use fewer fields in --by.\n\n",
			   COUNT(report->nr_rows - 1));
}

static void text_threads(struct stats_sink *sink, const struct thread_table *table)
{
	text_thread_table(&to_text(&sink->sink)->config, table);
}

static void text_loss(struct sink *sink, const struct loss *loss)
{
	struct stats_text *text = to_text(sink);
	struct out *out = text->out;

	style_set(&text->config, STYLE_BAD);
	if (loss->count == NONE)
		out_string(out, "events lost");
	else
		out_printf(out, "%s event%s lost", COUNT(loss->count), PLURAL(loss->count));
	if (loss->cpu >= 0)
		out_printf(out, " on CPU %d", loss->cpu);
	if (text->timed && loss->from != NONE)
		out_printf(out, " from %s", TIMESTAMP(loss->from));
	if (text->timed && loss->until != NONE)
		out_printf(out, " until %s", TIMESTAMP(loss->until));
	style_set(&text->config, STYLE_PLAIN);
	out_char(out, '\n');
}

static void text_summary(struct sink *sink, const struct summary *summary)
{
	struct stats_text *text = to_text(sink);
	struct out *out = text->out;

	if (text->config.of_calls)
		out_printf(out, "%s call%s%s and ", COUNT(text->counted), PLURAL(text->counted),
			   text->counted ? "" : " (they need --group app, or all)");
	else if (text->counted != summary->requests)
		out_printf(out, "%s of ", COUNT(text->counted));
	out_printf(out, "%s request%s from %s events", COUNT(summary->requests),
		   PLURAL(summary->requests), COUNT(summary->events));
	if (summary->losses)
		out_printf(out, "; %s lost, so the counts may be too low",
			   summary->lost == NONE ? "an unknown number" : COUNT(summary->lost));
	out_string(out, text->timed && text->counted ? "; percentiles are within 1%\n" : "\n");
}

static void text_header(struct sink *sink, const struct trace_info *info)
{
	to_text(sink)->timed = info->timed;
	text_write_host(&to_text(sink)->config, info);
}

static void text_join(struct sink *sink, const struct join_report *report)
{
	struct output_config config = to_text(sink)->config;
	struct sink *plain;

	config.bare = true;
	plain = text_output(&config);
	sink_call(plain, header, &(struct trace_info){ .timed = report->offset_ns != NONE });
	sink_call(plain, join, report);
	sink_call(plain, destroy);
}

static void text_destroy(struct sink *sink)
{
	free(to_text(sink));
}

struct stats_sink *stats_text_output(const struct output_config *config)
{
	struct stats_text *text = xcalloc(1, sizeof(*text));

	text->sink.sink = (struct sink){
		.header = text_header,
		.loss = text_loss,
		.join = text_join,
		.summary = text_summary,
		.destroy = text_destroy,
	};
	text->sink.report = text_report;
	text->sink.threads = text_threads;
	text->config = *config;
	text->out = config->out;
	return &text->sink;
}
