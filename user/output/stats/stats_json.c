// SPDX-License-Identifier: GPL-2.0
/* The "stats" record. The header, losses, joins and summary around it are the usual ones. */
#include "output/json_writer.h"
#include "output/stats/counters_output.h"
#include "output/stats/stats.h"
#include "util/alloc.h"

struct stats_json {
	struct stats_sink sink;
	struct sink *records;
	struct out *out;
	s64 base_ns;
	bool of_calls;
};

static struct stats_json *to_json(struct sink *sink)
{
	return container_of(sink, struct stats_json, sink.sink);
}

static void write_field(struct out *out, enum attribute_id id, struct attribute_value value)
{
	char buf[ATTRIBUTE_TEXT_SIZE];
	const char *text = attribute_format(id, value, buf);

	out_printf(out, ",\"%s\":", attribute_key_name(id));
	if (value.number == NONE || attribute_is_text(attributes[id].type))
		out_json_string(out, text);
	else if (attributes[id].type == TYPE_FLAG)
		out_string(out, value.number ? "true" : "false");
	else
		out_string(out, text);
}

void stats_json_key(struct out *out, const struct stats_by *by, const struct attribute_value *key)
{
	for (unsigned int i = 0; i < by->count; i++)
		write_field(out, by->fields[i], stats_key_value(key, i));
}

/* Leaves the object open. */
static void write_times(struct out *out, const struct histogram *times)
{
	json_literal(out, "{\"count\":");
	out->pos = put_unsigned(out->pos, times ? times->count : 0);
	json_number(out, "min", times ? times->min : NONE);
	json_number(out, "p50", times ? histogram_percentile(times, 50) : NONE);
	json_number(out, "p99", times ? histogram_percentile(times, 99) : NONE);
	json_number(out, "max", times ? times->max : NONE);
	json_number(out, "sum", times ? times->sum : NONE);
}

static void write_phases(struct out *out, const struct stats_row *row)
{
	const char *comma = "";

	json_literal(out, ",\"phases\":{");
	for (enum phase phase = 0; phase < NR_PHASES; phase++) {
		if (!row->phases[phase])
			continue;
		out_printf(out, "%s\"%s\":", comma, phase_name(phase));
		write_times(out, row->phases[phase]);
		out_printf(out, ",\"share\":%.6f}", stats_share(row, phase));
		comma = ",";
	}
	out_char(out, '}');
}

static void write_row(struct stats_json *json, const struct stats_report *report,
		      const struct stats_row *row)
{
	struct out *out = json->out;

	json_open(out, "stats");
	if (json->of_calls)
		json_string(out, "of", "calls");
	if (report->start != NONE) {
		json_number(out, "start_ns", report->start - json->base_ns);
		json_number(out, "end_ns", report->end - json->base_ns);
		json_number(out, "in_flight", report->in_flight);
		json_number(out, "oldest_ns", report->oldest_ns);
	}
	stats_json_key(out, report->by, row->key);
	if (row->overflow)
		json_bool(out, "overflow", true);
	if (row->lower_bound)
		json_bool(out, "lower_bound", true);
	json_number(out, "count", (s64)row->counts.requests);
	json_number(out, "errors", (s64)row->counts.errors);
	json_number(out, "unexpected_errors", (s64)row->counts.unexpected_errors);
	json_number(out, "partial", (s64)row->counts.partial);
	json_number(out, "unfinished", (s64)row->counts.unfinished);
	json_number(out, "unfinished_ns", row->unfinished_ns);
	if (json->of_calls)
		json_number(out, "requests", row->counts.children);
	json_number(out, "bytes_sent", row->counts.bytes_sent);
	json_number(out, "bytes_received", row->counts.bytes_received);
	json_number(out, "span_ns", report->span_ns);
	json_real(out, "ops_per_s", stats_rate(report, stats_ended(&row->counts)));
	json_real(out, "sent_bytes_per_s", stats_rate(report, row->counts.bytes_sent));
	json_real(out, "received_bytes_per_s", stats_rate(report, row->counts.bytes_received));
	json_key(out, "total");
	write_times(out, row->total);
	out_char(out, '}');
	write_phases(out, row);
	if (row->counts.has_server_waits)
		json_server_waits(out, row->counts.server_waits);
	if (row->send)
		json_send_span(out, row->send);
	json_close(out);
}

static void json_report(struct stats_sink *sink, const struct stats_report *report)
{
	for (size_t i = 0; i < report->nr_rows; i++)
		write_row(to_json(&sink->sink), report, report->rows[i]);
	if (!report->nr_rows)
		write_row(to_json(&sink->sink), report, report->all);
}

static void json_threads(struct stats_sink *sink, const struct thread_table *table)
{
	json_thread_table(to_json(&sink->sink)->out, table);
}

static void json_header(struct sink *sink, const struct trace_info *info)
{
	to_json(sink)->base_ns = info->base_ns;
	sink_call(to_json(sink)->records, header, info);
}

static void json_loss(struct sink *sink, const struct loss *loss)
{
	sink_call(to_json(sink)->records, loss, loss);
}

static void json_join(struct sink *sink, const struct join_report *report)
{
	sink_call(to_json(sink)->records, join, report);
}

static void json_summary(struct sink *sink, const struct summary *summary)
{
	sink_call(to_json(sink)->records, summary, summary);
}

static void json_destroy(struct sink *sink)
{
	sink_call(to_json(sink)->records, destroy);
	free(to_json(sink));
}

struct stats_sink *stats_json_output(const struct output_config *config)
{
	struct stats_json *json = xcalloc(1, sizeof(*json));

	json->sink.sink = (struct sink){
		.header = json_header,
		.loss = json_loss,
		.join = json_join,
		.summary = json_summary,
		.destroy = json_destroy,
	};
	json->sink.report = json_report;
	json->sink.threads = json_threads;
	json->records = json_output(config);
	json->out = config->out;
	json->of_calls = config->of_calls;
	return &json->sink;
}
