// SPDX-License-Identifier: GPL-2.0
#include "output/stats/prometheus.h"

#include <stdio.h>

#include "output/escape.h"
#include "output/stats/stats.h"
#include "util/span.h"

#define PREFIX "xprt_trace_"

_Static_assert(NR_CLOSE_CAUSES <= 32, "too many close causes for a mask");

struct writer {
	struct out *out;
	const struct metrics *metrics;
	const struct metrics_table *table; /* whose rows are being written */
	const char *family;
	bool has_label; /* on the line that is open */
};

static void begin_family(struct writer *writer, const char *name, const char *type,
			 const char *help)
{
	writer->family = name;
	out_printf(writer->out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", name, help,
		   name, type);
}

static void begin_sample(struct writer *writer, const char *suffix)
{
	out_printf(writer->out, PREFIX "%s%s", writer->family, suffix);
	writer->has_label = false;
}

static void end_sample(struct writer *writer, const char *value)
{
	out_printf(writer->out, "%s %s\n", writer->has_label ? "}" : "", value);
}

struct number {
	char text[OUT_NUMBER_SIZE];
};

static struct number integer(s64 value)
{
	struct number number;

	*put_signed(number.text, value) = '\0';
	return number;
}

static struct number seconds(s64 ns)
{
	struct number number;
	int len = snprintf(number.text, sizeof(number.text), "%lld.%09lld", ns / NS_PER_S,
			   ns % NS_PER_S);

	while (number.text[len - 1] == '0')
		len--;
	number.text[len - (number.text[len - 1] == '.')] = '\0';
	return number;
}

static void end_count(struct writer *writer, u64 count)
{
	end_sample(writer, integer((s64)count).text);
}

/*
 * What is not inert becomes \xNN, as on a terminal. So does a backslash: two
 * names must never give one series, or the collector rejects both.
 */
static void write_label(struct writer *writer, const char *name, const char *value)
{
	struct out *out = writer->out;

	out_printf(out, "%c%s=\"", writer->has_label ? ',' : '{', name);
	writer->has_label = true;
	for (struct span rest = span_of(value ? value : ""); rest.len;) {
		const char *at = rest.ptr;
		char text[4 * ESCAPED_BYTE_SIZE];
		const char *end;

		if (utf8_take(&rest) == '\\')
			end = put_literal(text, "\\x5c");
		else
			end = put_text(text, (struct span){ at, rest.ptr - at });
		for (at = text; at < end; at++) {
			if (*at == '"' || *at == '\\')
				out_char(out, '\\');
			out_char(out, *at);
		}
	}
	out_char(out, '"');
}

static void write_field(struct writer *writer, enum attribute_id id, struct attribute_value value)
{
	char buf[ATTRIBUTE_TEXT_SIZE];

	/* One family has a label "state" of its own. */
	write_label(writer, id == ATTR_STATE ? "request_state" : attribute_key_name(id),
		    attribute_format(id, value, buf));
}

/* @label may be NULL. */
static void begin_row(struct writer *writer, const char *suffix, const struct metrics_row *row,
		      const char *label, const char *value)
{
	const struct stats_by *by = &writer->table->by;

	begin_sample(writer, suffix);
	for (unsigned int i = 0; i < by->count; i++)
		write_field(writer, by->fields[i], stats_key_value(row->key, i));
	if (row->overflow)
		write_label(writer, "overflow", "true");
	if (label)
		write_label(writer, label, value);
}

/* @member is the offset of a number in struct stats_counts. */
static void write_counts(struct writer *writer, size_t member, const char *label, const char *value)
{
	for (size_t i = 0; i < writer->table->nr_rows; i++) {
		const struct metrics_row *row = writer->table->rows[i];
		s64 count = *(const s64 *)((const char *)&row->counts + member);

		if (count == NONE)
			continue;
		begin_row(writer, "", row, label, value);
		end_count(writer, count);
	}
}

static void write_requests(struct writer *writer)
{
	begin_family(writer, "requests_total", "counter", "Requests, complete or not.");
	write_counts(writer, offsetof(struct stats_counts, requests), NULL, NULL);
	begin_family(writer, "request_errors_total", "counter", "Requests that failed.");
	write_counts(writer, offsetof(struct stats_counts, errors), NULL, NULL);
	begin_family(writer, "unexpected_errors_total", "counter",
		     "Requests that failed, but not with a routine answer such as a lookup miss.");
	write_counts(writer, offsetof(struct stats_counts, unexpected_errors), NULL, NULL);
	begin_family(writer, "incomplete_requests_total", "counter",
		     "Requests that were not seen whole, and are in no histogram.");
	write_counts(writer, offsetof(struct stats_counts, partial), "state", "partial");
	write_counts(writer, offsetof(struct stats_counts, unfinished), "state", "unfinished");
	begin_family(writer, "sent_bytes_total", "counter", "RPC bytes sent.");
	write_counts(writer, offsetof(struct stats_counts, bytes_sent), NULL, NULL);
	begin_family(writer, "received_bytes_total", "counter", "RPC bytes received.");
	write_counts(writer, offsetof(struct stats_counts, bytes_received), NULL, NULL);
}

/* @phase is NULL for a request's whole time. */
static void write_histogram(struct writer *writer, const struct metrics_row *row, const char *phase,
			    const struct metrics_histogram *histogram)
{
	const char *label = phase ? "phase" : NULL;
	u64 count = 0;

	for (size_t i = 0; i <= METRICS_BOUNDS; i++) {
		bool is_last = i == METRICS_BOUNDS;

		count = is_last ? histogram->count : count + histogram->buckets[i];
		begin_row(writer, "_bucket", row, label, phase);
		write_label(writer, "le", is_last ? "+Inf" : seconds(metrics_bounds[i]).text);
		end_count(writer, count);
	}
	begin_row(writer, "_sum", row, label, phase);
	end_sample(writer, seconds(histogram->sum).text);
	begin_row(writer, "_count", row, label, phase);
	end_count(writer, count);
}

static void write_totals(struct writer *writer)
{
	for (size_t i = 0; i < writer->table->nr_rows; i++)
		write_histogram(writer, writer->table->rows[i], NULL,
				&writer->table->rows[i]->total);
}

static void write_phases(struct writer *writer)
{
	for (size_t i = 0; i < writer->table->nr_rows; i++) {
		const struct metrics_row *row = writer->table->rows[i];

		for (enum phase phase = 0; phase < NR_PHASES; phase++)
			if (row->phases[phase].count)
				write_histogram(writer, row, phase_name(phase),
						&row->phases[phase]);
	}
}

static void write_waits(struct writer *writer)
{
	begin_family(writer, "server_wait_seconds_total", "counter",
		     "The server phase of complete requests, by what the server's thread did.");
	for (size_t i = 0; i < writer->table->nr_rows; i++) {
		const struct metrics_row *row = writer->table->rows[i];

		for (int wait = 0; row->counts.has_server_waits && wait < NR_SERVER_WAITS; wait++) {
			begin_row(writer, "", row, "wait", server_wait_name(wait));
			end_sample(writer, seconds(row->counts.server_waits[wait]).text);
		}
	}
}

static void write_times(struct writer *writer)
{
	begin_family(writer, "request_duration_seconds", "histogram",
		     "The whole time of complete requests.");
	write_totals(writer);
	begin_family(writer, "request_phase_seconds", "histogram",
		     "The time in a phase, of the complete requests that had it.");
	write_phases(writer);
	write_waits(writer);
}

static void write_calls(struct writer *writer)
{
	writer->table = &writer->metrics->calls;
	begin_family(writer, "calls_total", "counter", "Calls of applications, complete or not.");
	write_counts(writer, offsetof(struct stats_counts, requests), NULL, NULL);
	begin_family(writer, "unexpected_call_errors_total", "counter",
		     "Calls that failed, but not with a routine answer such as a lookup miss.");
	write_counts(writer, offsetof(struct stats_counts, unexpected_errors), NULL, NULL);
	begin_family(writer, "call_requests_total", "counter", "The requests of those calls.");
	write_counts(writer, offsetof(struct stats_counts, children), NULL, NULL);
	if (!writer->metrics->timed)
		return;
	begin_family(writer, "call_duration_seconds", "histogram",
		     "The whole time of complete calls.");
	write_totals(writer);
	begin_family(writer, "call_phase_seconds", "histogram",
		     "The time in a phase, of the complete calls that had it.");
	write_phases(writer);
}

static void write_open(struct writer *writer)
{
	const struct metrics_table *open = &writer->metrics->open;

	writer->table = open;
	begin_family(writer, "requests_in_flight", "gauge", "Requests that are open.");
	for (size_t i = 0; i < open->nr_rows; i++) {
		begin_row(writer, "", open->rows[i], NULL, NULL);
		end_count(writer, open->rows[i]->in_flight);
	}
	if (!writer->metrics->timed)
		return;
	begin_family(
		writer, "oldest_request_age_seconds", "gauge",
		"How long the oldest open request has been open, at least. 0 if there is none.");
	for (size_t i = 0; i < open->nr_rows; i++) {
		begin_row(writer, "", open->rows[i], NULL, NULL);
		end_sample(writer, seconds(open->rows[i]->oldest_ns).text);
	}
}

static void begin_peer(struct writer *writer, const struct metrics_peer *peer)
{
	begin_sample(writer, "");
	write_label(writer, "peer", peer->name);
	if (peer->overflow)
		write_label(writer, "overflow", "true");
}

/* @never has a bit for each cause that cannot occur. */
static void write_causes(struct writer *writer, const struct metrics_peer *peer, const u64 *counts,
			 u32 never)
{
	for (enum xprt_trace_cause cause = 0; cause < NR_CLOSE_CAUSES; cause++) {
		if (never & BIT(cause) && !counts[cause])
			continue;
		begin_peer(writer, peer);
		write_label(writer, "cause", cause_name(cause));
		end_count(writer, counts[cause]);
	}
}

static void write_connections(struct writer *writer)
{
	const struct metrics_peer *first = writer->metrics->peers;
	const struct metrics_peer *end = first + writer->metrics->nr_peers;
	u32 never = BIT(XPRT_TRACE_CAUSE_CONNECT_FAILED);

	begin_family(writer, "disconnects_total", "counter", "Connections that closed, by cause.");
	for (const struct metrics_peer *peer = first; peer < end; peer++)
		write_causes(writer, peer, peer->closes, never);
	begin_family(writer, "reconnects_total", "counter",
		     "Connections that replaced another, by the cause of its close.");
	for (const struct metrics_peer *peer = first; peer < end; peer++)
		write_causes(writer, peer, peer->reconnects, never | BIT(XPRT_TRACE_CAUSE_UNMOUNT));
	begin_family(writer, "connect_failures_total", "counter",
		     "Attempts to connect that failed.");
	for (const struct metrics_peer *peer = first; peer < end; peer++) {
		begin_peer(writer, peer);
		end_count(writer, peer->connect_failures);
	}
}

static void write_losses(struct writer *writer)
{
	const struct metrics *metrics = writer->metrics;

	begin_family(writer, "lost_events_total", "counter",
		     "Trace events that were lost, as far as the kernel counted them.");
	begin_sample(writer, "");
	end_count(writer, metrics->lost);
	begin_family(writer, "losses_total", "counter",
		     "Gaps in the trace, by whether their events were counted.");
	for (int counted = 0; counted <= 1; counted++) {
		begin_sample(writer, "");
		write_label(writer, "counted", counted ? "true" : "false");
		end_count(writer, counted ? metrics->counted_losses : metrics->uncounted_losses);
	}
}

void prometheus_write(struct out *out, const struct metrics *metrics)
{
	struct writer writer = { .out = out, .metrics = metrics, .table = &metrics->requests };

	write_requests(&writer);
	if (metrics->timed)
		write_times(&writer);
	if (metrics->calls.nr_rows)
		write_calls(&writer);
	write_open(&writer);
	if (metrics->nr_peers)
		write_connections(&writer);
	write_losses(&writer);
}
