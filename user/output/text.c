// SPDX-License-Identifier: GPL-2.0
/* Timelines for people: a headline for each operation, and a line for each of its phases. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "decode/codes.h"
#include "output/escape.h"
#include "output/printer.h"
#include "output/style.h"
#include "util/alloc.h"
#include "util/span.h"
#include "util/units.h"

#define BAR_WIDTH 19

/* Unless verbose, steps under this share of a request go on one line. */
#define SMALL_SHARE 0.02

/* With more steps than this that are not small, a request shows each phase's sum. */
#define MAX_LINES 10

struct source_printer {
	struct source *src;
	struct printer *printer;
};

struct text {
	struct sink sink;
	struct output_config config;
	struct out *out;
	struct printer *printer; /* of the source in use */
	struct source_printer *printers;
	size_t nr_printers;
	bool timed;
	bool lists_events;
};

static struct text *to_text(struct sink *sink)
{
	return container_of(sink, struct text, sink);
}

static void PRINTF(3, 4) styled(struct text *text, enum style style, const char *format, ...)
{
	char line[512];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	style_set(&text->config, style);
	out_text(text->out, span_of(line));
	style_set(&text->config, STYLE_PLAIN);
}

static void write_name(struct text *text, const char *before, const char *name)
{
	out_string(text->out, before);
	out_text(text->out, span_of(name));
}

static void write_time(struct text *text, s64 ts)
{
	if (text->timed)
		styled(text, STYLE_FAINT, "%s", TIMESTAMP(ts));
	else
		styled(text, STYLE_FAINT, "tick %" PRId64, ts);
	out_string(text->out, "  ");
}

static void write_transport(struct text *text, const struct operation *op)
{
	if (op->xprt != NONE)
		out_printf(text->out, "  xprt %" PRId64, op->xprt);
	if (op->xprt != NONE && op->generation != NONE)
		out_printf(text->out, ".%" PRId64, op->generation);
	if (op->peer)
		write_name(text, op->xprt == NONE ? "  " : " ", op->peer);
}

static void write_length(struct text *text, const struct operation *op)
{
	if (!text->timed)
		return;
	out_string(text->out, operation_total(op) == NONE ? "  at least " : "  ");
	styled(text, STYLE_BOLD, "%s", DURATION(path_length(&op->path)));
}

static void write_state(struct text *text, const struct operation *op)
{
	if (operation_state(op) == STATE_PARTIAL)
		styled(text, STYLE_WARNING, "  partial: %s",
		       op->missing & MISSING_EVENTS ? "events missing" : "start not seen");
}

/* @offset is NULL for a line that sums several steps. */
static void write_phase(struct text *text, const char *offset, enum phase phase, s64 ns,
			const struct path *path)
{
	s64 total = path_length(path);

	out_printf(text->out, "  %c%-10s %-12s %9s", offset ? '+' : ' ', offset ? offset : "",
		   phase_name(phase), DURATION(ns));
	style_bar(&text->config, total ? (double)ns / (double)total : 0, BAR_WIDTH,
		  phase_style(phase));
	out_char(text->out, '\n');
}

static void write_small(struct text *text, s64 ns, u32 phases)
{
	const char *before = "  ";

	style_set(&text->config, STYLE_FAINT);
	out_printf(text->out, "   %-10s %-12s %9s", "", "other", DURATION(ns));
	for (; phases; phases &= phases - 1, before = ", ")
		out_printf(text->out, "%s%s", before, phase_name(__builtin_ctz(phases)));
	style_set(&text->config, STYLE_PLAIN);
	out_char(text->out, '\n');
}

static void write_sums(struct text *text, const struct path *path)
{
	s64 totals[NR_PHASES];

	for (u32 left = path_totals(path, totals); left; left &= left - 1)
		write_phase(text, NULL, __builtin_ctz(left), totals[__builtin_ctz(left)], path);
}

static bool is_small(const struct path *path, u32 i)
{
	enum phase phase = path->marks[i].phase;

	return phase < NR_REQUEST_PHASES && phase != PHASE_RTT &&
	       (double)mark_length(path, i) < (double)path_length(path) * SMALL_SHARE;
}

static void write_steps(struct text *text, const struct path *path, bool repeats)
{
	u32 small_phases = 0;
	u32 nr_small = 0;
	s64 small_ns = 0;

	for (u32 i = 0; i < path->count && !text->config.verbose; i++)
		nr_small += is_small(path, i);
	if (path->folded ||
	    (!text->config.verbose && (repeats || path->count - nr_small > MAX_LINES))) {
		write_sums(text, path);
		return;
	}
	for (u32 i = 0; i < path->count; i++) {
		if (nr_small > 1 && is_small(path, i)) {
			small_phases |= BIT(path->marks[i].phase);
			small_ns += mark_length(path, i);
		} else {
			write_phase(text, DURATION(path->marks[i].start - path_begin(path)),
				    path->marks[i].phase, mark_length(path, i), path);
		}
	}
	if (small_phases)
		write_small(text, small_ns, small_phases);
}

static void write_event(struct text *text, const struct event *ev, const char *comm)
{
	struct out *out = text->out;
	size_t len;

	comm = *comm ? comm : "<...>";
	len = strlen(comm);
	out_printf(out, "%*s", (int)(len < 16 ? 16 - len : 0), "");
	out_text(out, span_of(comm));
	out_printf(out, ev->cpu < 0 ? "-%-7d [???] " : "-%-7d [%03d] ", ev->pid, ev->cpu);
	if (text->timed)
		out_printf(out, "%5lld.%09lld: ", ev->ts / NS_PER_S, ev->ts % NS_PER_S);
	else
		out_printf(out, "%12" PRId64 ": ", ev->ts);
	style_set(&text->config, STYLE_BOLD);
	out_text(out, span_of(ev->type->name));
	style_set(&text->config, STYLE_PLAIN);
	out_string(out, ": ");
	printer_print(text->printer, out, ev);
	out_char(out, '\n');
}

static void write_body(struct text *text, const struct operation *op, bool repeats)
{
	out_char(text->out, '\n');
	if (text->timed && path_length(&op->path))
		write_steps(text, &op->path, repeats);
	for (size_t i = 0; i < op->nr_logged; i++) {
		out_string(text->out, "  ");
		write_event(text, &op->log[i].event, op->log[i].comm);
	}
	if (op->nr_unlogged)
		out_printf(text->out, "  and %s more events\n", COUNT(op->nr_unlogged));
	out_char(text->out, '\n');
}

static void write_task(struct text *text, const char *before, const char *comm, s64 pid)
{
	if (pid == NONE)
		return;
	write_name(text, before, comm);
	out_printf(text->out, "[%" PRId64 "]", pid);
}

static void write_server(struct text *text, const struct request *req)
{
	const struct server_view *view = req->server;

	if (req->side == SIDE_CLIENT)
		write_task(text, "  served by ", view->comm, view->pid);
	if (view->dropped)
		styled(text, STYLE_BAD, "  dropped by the server");
	else if (req->side == SIDE_CLIENT && view->finished == NONE)
		styled(text, STYLE_WARNING, "  still on the server when last seen");
}

static void write_identity(struct text *text, const struct request *req)
{
	struct out *out = text->out;

	styled(text, STYLE_BOLD, "%s", req->proc ? req->proc : "RPC");
	if (req->program)
		write_name(text, " ", req->program);
	if (req->program && req->version != NONE)
		out_printf(out, "v%" PRId64, req->version);
	if (req->xid != NONE)
		out_printf(out, "  xid 0x%08" PRIx64, req->xid);
	if (req->side == SIDE_CLIENT)
		write_transport(text, &req->op);
	else if (req->op.peer)
		write_name(text, "  from ", req->op.peer);
	write_task(text, "  ", req->comm, req->pid);
	if (req->fileid != NONE)
		out_printf(out, "  file %" PRIu64, (u64)req->fileid);
	if (req->fileid != NONE && req->offset != NONE && req->count != NONE)
		out_printf(out, " %" PRId64 "@%" PRId64, req->count, req->offset);
}

static void text_request(struct sink *sink, const struct request *req)
{
	struct text *text = to_text(sink);

	write_time(text, path_begin(&req->op.path));
	write_identity(text, req);
	if (req->op.missing & MISSING_END)
		styled(text, STYLE_WARNING, "  %s",
		       req->op.missing & MISSING_EVENTS ? "end not seen" : "unfinished");
	else if (req->status != NONE)
		styled(text, request_failed(req) ? STYLE_BAD : STYLE_GOOD, "  %s",
		       format_status(req->status).text);
	write_length(text, &req->op);
	if (req->attempts > 1)
		styled(text, STYLE_WARNING, "  %s attempts", COUNT(req->attempts));
	if (req->restarts > 0)
		styled(text, STYLE_WARNING, "  %s restart%s", COUNT(req->restarts),
		       PLURAL(req->restarts));
	if (req->server)
		write_server(text, req);
	write_state(text, &req->op);
	write_body(text, &req->op, req->attempts > 2);
}

static void write_connection_identity(struct text *text, const char *what, s64 ts,
				      const struct operation *op)
{
	write_time(text, ts);
	styled(text, STYLE_BOLD, "%s", what);
	if (transport_name(op->transport))
		write_name(text, " ", transport_name(op->transport));
	write_transport(text, op);
}

static void text_connected(struct sink *sink, const struct connection *conn)
{
	struct text *text = to_text(sink);
	const struct operation *op = &conn->op;

	write_connection_identity(text, conn->previous == NONE ? "connected" : "reconnected",
				  op->path.end, op);
	if (text->timed && !(op->missing & MISSING_START))
		out_printf(text->out, "  in %s", DURATION(path_length(&op->path)));
	if (text->timed && conn->gap_ns != NONE)
		out_printf(text->out, ", after a pause of %s", DURATION(conn->gap_ns));
	out_string(text->out, "\n\n");
}

static void text_connection(struct sink *sink, const struct connection *conn)
{
	struct text *text = to_text(sink);
	const char *cause = close_cause_name(conn);
	char detail[128];

	write_connection_identity(text, "connection", path_begin(&conn->op.path), &conn->op);
	if (cause)
		styled(text, connection_failed(conn) ? STYLE_BAD : STYLE_GOOD, "  closed: %s",
		       cause);
	else if (conn->op.missing & MISSING_EVENTS)
		styled(text, STYLE_WARNING, "  no close seen");
	else
		out_string(text->out, conn->established ? "  still open" : "  still connecting");
	if (close_detail(conn, detail, sizeof(detail)))
		out_printf(text->out, " (%s)", detail);
	write_length(text, &conn->op);
	if (conn->requests_delayed)
		out_printf(text->out, "  delayed %s request%s", COUNT(conn->requests_delayed),
			   PLURAL(conn->requests_delayed));
	write_state(text, &conn->op);
	write_body(text, &conn->op, false);
}

static void text_loss(struct sink *sink, const struct loss *loss)
{
	struct text *text = to_text(sink);

	if (loss->from != NONE)
		write_time(text, loss->from);
	if (loss->count == NONE)
		styled(text, STYLE_BAD, "events lost");
	else
		styled(text, STYLE_BAD, "%s event%s lost", COUNT(loss->count), PLURAL(loss->count));
	if (loss->cpu >= 0)
		out_printf(text->out, " on CPU %d", loss->cpu);
	if (loss->until == NONE)
		out_string(text->out, ", to the end of the trace");
	else if (text->timed)
		out_printf(text->out, ", until %s", TIMESTAMP(loss->until));
	out_string(text->out, text->lists_events ? "\n" : "\n\n");
}

static void text_event(struct sink *sink, const struct event *ev, const char *comm)
{
	to_text(sink)->lists_events = true;
	write_event(to_text(sink), ev, comm ? comm : "");
}

static void write_offset(struct text *text, const struct join_report *report)
{
	struct out *out = text->out;

	if (report->offset_ns == NONE) {
		styled(text, STYLE_WARNING, "  the clocks cannot be related: %s",
		       report->ambiguous ? "the XIDs in common do not settle on one offset" :
					   "the captures have no completed request in common");
		out_char(out, '\n');
		return;
	}
	out_printf(out, "  the server's clock is %s %s, give or take %s",
		   DURATION(llabs(report->offset_ns)), report->offset_ns < 0 ? "behind" : "ahead",
		   DURATION(report->uncertainty_ns));
	if (report->drift_ppb != NONE)
		out_printf(out, ", at %s; it %s %.1f ppm", TIMESTAMP(report->offset_at),
			   report->drift_ppb < 0 ? "loses" : "gains",
			   (double)llabs(report->drift_ppb) / 1000);
	out_char(out, '\n');
}

static void text_join(struct sink *sink, const struct join_report *report)
{
	struct text *text = to_text(sink);
	struct out *out = text->out;
	bool is_one = report->client_input == report->server_input;

	write_name(text, "", report->client_name);
	write_name(text, " joined with ", is_one ? "itself" : report->server_name);
	out_printf(out, ": %s of %s request%s matched", COUNT(report->matched),
		   COUNT(report->requests), PLURAL(report->requests));
	if (report->requests)
		out_printf(out, " (%" PRIu64 "%%)", report->matched * 100 / report->requests);
	if (report->ambiguous)
		out_printf(out, ", %s ambiguous", COUNT(report->ambiguous));
	if (report->server_unmatched)
		out_printf(out, "; the server saw %s other%s", COUNT(report->server_unmatched),
			   PLURAL(report->server_unmatched));
	out_char(out, '\n');
	if (!is_one && text->timed)
		write_offset(text, report);
}

static void text_summary(struct sink *sink, const struct summary *summary)
{
	struct text *text = to_text(sink);
	struct out *out = text->out;

	if (text->lists_events || (!summary->requests && !summary->connections))
		return;
	out_printf(out, "%s request%s", COUNT(summary->requests), PLURAL(summary->requests));
	if (summary->partial || summary->unfinished)
		out_printf(out, " (%s partial, %s unfinished)", COUNT(summary->partial),
			   COUNT(summary->unfinished));
	out_printf(out, " and %s connection%s from %s events", COUNT(summary->connections),
		   PLURAL(summary->connections), COUNT(summary->events));
	if (summary->losses)
		styled(text, STYLE_BAD, "; %s lost",
		       summary->lost == NONE ? "an unknown number" : COUNT(summary->lost));
	out_char(out, '\n');
}

static void text_header(struct sink *sink, const struct trace_info *info)
{
	to_text(sink)->timed = info->timed;
}

static void text_use_source(struct sink *sink, struct source *src)
{
	struct text *text = to_text(sink);

	text->printer = NULL;
	while (!src && text->nr_printers)
		printer_destroy(text->printers[--text->nr_printers].printer);
	for (size_t i = 0; i < text->nr_printers; i++)
		if (text->printers[i].src == src)
			text->printer = text->printers[i].printer;
	if (!src || text->printer)
		return;
	text->printer = printer_create(src);
	*APPEND(text->printers, text->nr_printers) = (struct source_printer){ src, text->printer };
}

static void text_destroy(struct sink *sink)
{
	text_use_source(sink, NULL);
	free(to_text(sink)->printers);
	free(to_text(sink));
}

struct sink *text_output(const struct output_config *config)
{
	struct text *text = xcalloc(1, sizeof(*text));

	text->sink = (struct sink){
		.header = text_header,
		.request = text_request,
		.connected = text_connected,
		.connection = text_connection,
		.loss = text_loss,
		.event = text_event,
		.use_source = text_use_source,
		.join = text_join,
		.summary = text_summary,
		.destroy = text_destroy,
	};
	text->config = *config;
	text->out = config->out;
	return &text->sink;
}
