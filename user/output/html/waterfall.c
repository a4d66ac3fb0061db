// SPDX-License-Identifier: GPL-2.0
/* The slowest calls and requests: a line each, which opens into its steps. */
#include <inttypes.h>

#include "decode/codes.h"
#include "output/html/markup.h"
#include "output/html/report.h"
#include "util/units.h"

#define OPEN_AT_FIRST 3

static void write_outcome(struct out *out, const struct request *req)
{
	if (req->op.missing)
		out_printf(out, " <em>%s</em>", state_name(operation_state(&req->op)));
	if (request_failed(req))
		out_printf(out, " <em>%s</em>", format_status(req->status).text);
	if (req->attempts > 1)
		out_printf(out, " <em>%s attempts</em>", COUNT(req->attempts));
	if (req->restarts > 0)
		out_printf(out, " <em>%s restart%s</em>", COUNT(req->restarts),
			   PLURAL(req->restarts));
}

static void name_request(struct out *out, const struct request *req)
{
	html_wrap(out, "<b>", req->proc ? req->proc : "RPC", "</b>");
	if (req->side == SIDE_SERVER && req->server->main_op)
		html_wrap(out, " (", req->server->main_op, ")");
	if (req->xid != NONE)
		out_printf(out, " <code>0x%08" PRIx64 "</code>", req->xid);
	html_wrap(out, " <bdi class=\"comm\">", req->comm, "</bdi>");
	write_outcome(out, req);
}

static void name_call(struct out *out, const struct call *call)
{
	html_wrap(out, "<b>", call->name ? call->name : "call", "</b>");
	if (call->owner.path)
		html_wrap(out, " <bdi>", call->owner.path, "</bdi>");
	if (call->owner.comm)
		html_wrap(out, " <bdi class=\"comm\">", call->owner.comm, "</bdi>");
	if (call->op.missing)
		out_printf(out, " <em>%s</em>", state_name(operation_state(&call->op)));
	if (call_failed(call))
		out_printf(out, " <em>%s</em>", format_status(call->status).text);
}

/* The bars of all lines share the scale of the @longest. */
static void write_line(struct out *out, const struct operation *op, size_t rank, s64 longest)
{
	const struct path *path = &op->path;

	out_printf(out, "<summary><span class=\"rank\">%zu</span><span class=\"what\">", rank);
	if (as_call(op))
		name_call(out, as_call(op));
	else
		name_request(out, as_request(op));
	out_printf(out, "</span><span class=\"length\">%s%s</span><span class=\"bar\">",
		   operation_total(op) == NONE ? "at least " : "", DURATION(path_length(path)));
	for (u32 i = 0; i < path->count; i++)
		html_segment(out, path->marks[i].phase, mark_length(path, i), longest);
	out_string(out, "</span></summary>\n");
}

static void write_fact(struct out *out, const char *label, const char *text)
{
	if (!text)
		return;
	out_printf(out, "<div><dt>%s</dt>", label);
	html_wrap(out, "<dd>", text, "</dd></div>");
}

static void write_attribute(struct out *out, const char *label, const struct operation *op,
			    enum attribute_id id)
{
	struct attribute_value value = operation_attribute(op, id);
	char buf[ATTRIBUTE_TEXT_SIZE];

	if (attributes[id].type == TYPE_DURATION && !value.number)
		return;
	if (value.number != NONE && attributes[id].type == TYPE_BYTES)
		write_fact(out, label, BYTES(value.number));
	else if (value.number != NONE && attributes[id].type == TYPE_DURATION)
		write_fact(out, label, DURATION(value.number));
	else if (value.number != NONE && attributes[id].type == TYPE_STATUS)
		write_fact(out, label, format_status(value.number).text);
	else
		write_fact(out, label, attribute_format(id, value, buf));
}

static void write_facts(struct out *out, const struct operation *op)
{
	out_string(out, "<dl class=\"facts\">");
	write_fact(out, op->missing & MISSING_START ? "first seen" : "began",
		   TIMESTAMP(path_begin(&op->path)));
	write_attribute(out, "program", op, ATTR_PROGRAM);
	write_attribute(out, "version", op, ATTR_VERSION);
	for (enum attribute_id id = 0; id < NR_ATTRIBUTES; id++)
		if (attributes[id].label && attribute_flags(id, op->kind) & IN_RECORDS)
			write_attribute(out, attributes[id].label, op, id);
	out_string(out, "</dl>\n");
}

static void write_step(struct out *out, const struct path *path, u32 i)
{
	const struct mark *mark = &path->marks[i];
	s64 offset = mark->start - path_begin(path);

	out_printf(out, "<li><span class=\"faint\">+%s</span>", DURATION(offset));
	html_phase(out, mark->phase);
	out_printf(out,
		   "<span class=\"length\">%s</span><span class=\"lane\">"
		   "<i class=\"p-%s\" style=\"left:%.3f%%;width:%.3f%%\"></i></span></li>\n",
		   DURATION(mark_length(path, i)), phase_name(mark->phase),
		   percent_of(offset, path_length(path)),
		   percent_of(mark_length(path, i), path_length(path)));
}

static void write_operation(struct out *out, const struct operation *op, size_t rank, s64 longest)
{
	out_printf(out, "<details class=\"request\"%s>",
		   rank <= (as_call(op) ? 1 : OPEN_AT_FIRST) ? " open" : "");
	write_line(out, op, rank, longest);

	/* A link to something inside a closed <details> opens it. */
	out_printf(out, "<div id=\"%c%zu\">", as_call(op) ? 'c' : 'r', rank);
	write_facts(out, op);
	out_string(out, "<ol class=\"steps\">");
	for (u32 i = 0; i < op->path.count; i++)
		write_step(out, &op->path, i);
	out_string(out, "</ol>");
	if (op->path.folded)
		out_string(out, "<p class=\"faint\">It had too many steps to keep: "
				"those in the middle are added up by phase.</p>");
	out_string(out, "</div></details>\n");
}

static void write_calls(struct out *out, const struct report *report)
{
	if (!report->nr_slowest_calls)
		return;
	out_string(out, "<section id=\"slowest-calls\"><h2>The slowest calls</h2>\n");
	for (size_t i = 0; i < report->nr_slowest_calls; i++)
		write_operation(out, &report->slowest_calls[i]->call.op, i + 1,
				path_length(&report->slowest_calls[0]->call.op.path));
	out_string(out, "</section>\n");
}

void html_write_waterfalls(struct out *out, const struct report *report)
{
	write_calls(out, report);
	if (!report->nr_slowest)
		return;
	out_string(out, "<section id=\"slowest\"><h2>The slowest requests</h2>\n");
	for (size_t i = 0; i < report->nr_slowest; i++)
		write_operation(out, &report->slowest[i]->request.op, i + 1,
				path_length(&report->slowest[0]->request.op.path));
	out_string(out, "</section>\n");
}
