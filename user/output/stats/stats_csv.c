// SPDX-License-Identifier: GPL-2.0
/* A row for each key, and for each loss. Every phase has its columns, used or not. */
#include "output/csv_writer.h"
#include "output/stats/counters_output.h"
#include "output/stats/stats.h"
#include "util/alloc.h"

#define COUNT_COLUMNS ",count,errors,partial,unfinished,unfinished_ns,bytes_sent,bytes_received"
#define LAST_COLUMNS                                                                             \
	",unexpected_errors,lower_bound,span_ns,ops_per_s,sent_bytes_per_s,received_bytes_per_s" \
	",in_flight,oldest_ns"

static const char *const time_columns[] = { "count",  "min_ns", "p50_ns",
					    "p99_ns", "max_ns", "sum_ns" };

struct stats_csv {
	struct stats_sink sink;
	struct out *out;
	struct stats_by by;
	u32 phases; /* those that have columns */
	bool of_calls;
	bool timed;
};

static struct stats_csv *to_csv(struct sink *sink)
{
	return container_of(sink, struct stats_csv, sink.sink);
}

static void name_time_columns(struct out *out, const char *prefix)
{
	for (size_t i = 0; i < ARRAY_SIZE(time_columns); i++)
		out_printf(out, ",%s_%s", prefix, time_columns[i]);
}

static void csv_header(struct sink *sink, const struct trace_info *info)
{
	struct stats_csv *csv = to_csv(sink);
	struct out *out = csv->out;

	csv->timed = info->timed;
	out_string(out, "type,start,end");
	for (unsigned int i = 0; i < csv->by.count - csv->by.dev_implied; i++)
		csv_text(out, attribute_key_name(csv->by.fields[i]));
	out_string(out, COUNT_COLUMNS ",lost");
	name_time_columns(out, "total");
	for (enum phase phase = 0; phase < NR_PHASES; phase++) {
		if (!(csv->phases & BIT(phase)))
			continue;
		name_time_columns(out, phase_name(phase));
		out_printf(out, ",%s_share", phase_name(phase));
	}
	csv_name_send_span(out);
	out_string(out, LAST_COLUMNS);
	for (enum server_wait wait = 0; wait < NR_SERVER_WAITS; wait++)
		out_printf(out, ",server_%s_ns", server_wait_name(wait));
	if (csv->of_calls)
		out_string(out, ",requests");
	if (csv->by.dev_implied)
		csv_text(out, attribute_key_name(ATTR_DEV));
	csv_end_row(out);
}

static void write_times(struct out *out, const struct histogram *times)
{
	if (!times) {
		csv_skip(out, ARRAY_SIZE(time_columns));
		return;
	}
	csv_number(out, (s64)times->count);
	csv_number(out, times->min);
	csv_number(out, histogram_percentile(times, 50));
	csv_number(out, histogram_percentile(times, 99));
	csv_number(out, times->max);
	csv_number(out, times->sum);
}

static void write_all_times(const struct stats_csv *csv, const struct stats_row *row)
{
	struct out *out = csv->out;

	write_times(out, row->total);
	for (enum phase phase = 0; phase < NR_PHASES; phase++) {
		if (!(csv->phases & BIT(phase)))
			continue;
		write_times(out, row->phases[phase]);
		out_char(out, ',');
		if (row->phases[phase])
			out_printf(out, "%.6f", stats_share(row, phase));
	}
	csv_send_span(out, row->send);
}

static void write_rate(struct out *out, const struct stats_report *report, s64 amount)
{
	out_char(out, ',');
	out_real(out, stats_rate(report, amount), "");
}

static void write_row(const struct stats_csv *csv, const struct stats_report *report,
		      const struct stats_row *row)
{
	struct out *out = csv->out;
	unsigned int nr_named = report->by->count - report->by->dev_implied;

	out_string(out, row->overflow ? "overflow" : "stats");
	csv_time(out, report->start);
	csv_time(out, report->end);
	for (unsigned int i = 0; i < nr_named; i++)
		csv_attribute(out, report->by->fields[i], stats_key_value(row->key, i));
	csv_number(out, (s64)row->counts.requests);
	csv_number(out, (s64)row->counts.errors);
	csv_number(out, (s64)row->counts.partial);
	csv_number(out, (s64)row->counts.unfinished);
	csv_number(out, row->unfinished_ns);
	csv_number(out, row->counts.bytes_sent);
	csv_number(out, row->counts.bytes_received);
	csv_skip(out, 1);
	write_all_times(csv, row);
	csv_number(out, (s64)row->counts.unexpected_errors);
	csv_number(out, row->lower_bound ? 1 : NONE);
	csv_number(out, report->span_ns);
	write_rate(out, report, stats_ended(&row->counts));
	write_rate(out, report, row->counts.bytes_sent);
	write_rate(out, report, row->counts.bytes_received);
	csv_number(out, report->in_flight);
	csv_number(out, report->oldest_ns);
	for (enum server_wait wait = 0; wait < NR_SERVER_WAITS; wait++)
		csv_number(out,
			   row->counts.has_server_waits ? row->counts.server_waits[wait] : NONE);
	if (csv->of_calls)
		csv_number(out, row->counts.children);
	if (report->by->dev_implied)
		csv_attribute(out, ATTR_DEV, stats_key_value(row->key, nr_named));
	csv_end_row(out);
}

static void csv_report(struct stats_sink *sink, const struct stats_report *report)
{
	const struct stats_csv *csv = to_csv(&sink->sink);

	for (size_t i = 0; i < report->nr_rows; i++)
		write_row(csv, report, report->rows[i]);
	if (!report->nr_rows)
		write_row(csv, report, report->all);
}

static void csv_loss(struct sink *sink, const struct loss *loss)
{
	static const struct stats_row no_times;
	struct stats_csv *csv = to_csv(sink);
	struct out *out = csv->out;

	out_string(out, "loss");
	csv_time(out, csv->timed ? loss->from : NONE);
	csv_time(out, csv->timed ? loss->until : NONE);
	csv_skip(out, csv->by.count - csv->by.dev_implied + csv_count_columns(COUNT_COLUMNS));
	csv_number(out, loss->count);
	write_all_times(csv, &no_times);
	csv_skip(out, csv_count_columns(LAST_COLUMNS) + NR_SERVER_WAITS + csv->of_calls +
			      csv->by.dev_implied);
	csv_end_row(out);
}

static void csv_destroy(struct sink *sink)
{
	free(to_csv(sink));
}

struct stats_sink *stats_csv_output(const struct output_config *config, const struct stats_by *by)
{
	struct stats_csv *csv = xcalloc(1, sizeof(*csv));

	csv->sink.sink = (struct sink){
		.header = csv_header,
		.loss = csv_loss,
		.destroy = csv_destroy,
	};
	csv->sink.report = csv_report;
	csv->out = config->out;
	csv->by = *by;
	csv->of_calls = config->of_calls;
	csv->phases = config->of_calls ? CALL_PHASES : REQUEST_PHASES;
	return &csv->sink;
}
