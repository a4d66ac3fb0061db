// SPDX-License-Identifier: GPL-2.0
/* The headline of each call, request and connection. */
#include <inttypes.h>

#include "decode/codes.h"
#include "model/attribute.h"
#include "output/text/text_output.h"
#include "util/units.h"

static void write_transport(struct text *text, const struct operation *op)
{
	if (op->xprt != NONE)
		out_printf(text->out, "  xprt %" PRId64, op->xprt);
	if (op->xprt != NONE && op->generation != NONE)
		out_printf(text->out, ".%" PRId64, op->generation);
	if (op->peer)
		text_name(text, op->xprt == NONE ? "  " : " ", op->peer);
}

static void write_length(struct text *text, const struct operation *op)
{
	if (!text->timed || (operation_total(op) == NONE && !path_length(&op->path)))
		return;
	out_string(text->out, operation_total(op) == NONE ? "  at least " : "  ");
	text_styled(text, STYLE_BOLD, "%s", DURATION(path_length(&op->path)));
}

static void write_state(struct text *text, const struct operation *op)
{
	if (op->missing & MISSING_EVENTS)
		text_styled(text, STYLE_WARNING, "  partial: events missing");
	else if (op->missing & MISSING_START && operation_state(op) == STATE_PARTIAL)
		text_styled(text, STYLE_WARNING, "  partial: start not seen");
	else if (op->missing & MISSING_END_EVENTS)
		text_styled(text, STYLE_WARNING, "  partial: no event for its end was recorded");
}

static void write_server(struct text *text, const struct request *req)
{
	const struct server_view *view = req->server;

	if (req->side == SIDE_CLIENT)
		text_task(text, "  served by ", view->comm, view->pid);
	if (view->dropped)
		text_styled(text, STYLE_BAD, "  dropped by the server");
	else if (req->side == SIDE_CLIENT && view->finished == NONE)
		text_styled(text, STYLE_WARNING, "  still on the server when last seen");
}

static void write_identity(struct text *text, const struct request *req)
{
	char buf[ATTRIBUTE_TEXT_SIZE];
	struct out *out = text->out;

	text_styled(text, STYLE_BOLD, "%s", req->proc ? req->proc : "RPC");
	if (req->side == SIDE_SERVER && req->server->main_op)
		text_styled(text, STYLE_BOLD, " (%s)", req->server->main_op);
	if (req->program)
		text_name(text, " ", req->program);
	if (req->program && req->version != NONE)
		out_printf(out, "v%" PRId64, req->version);
	if (req->xid != NONE)
		out_printf(out, "  xid 0x%08" PRIx64, req->xid);
	if (req->side == SIDE_CLIENT)
		write_transport(text, &req->op);
	else if (req->op.peer)
		text_name(text, "  from ", req->op.peer);
	text_task(text, "  ", req->comm, req->pid);
	if (req->fileid != NONE)
		out_printf(out, "  file %" PRIu64, (u64)req->fileid);
	if (req->offset != NONE && req->count != NONE)
		out_printf(out, "%s%" PRId64 "@%" PRId64, req->fileid == NONE ? "  " : " ",
			   req->count, req->offset);
	if (text->config.verbose && req->dev != NONE)
		text_name(text, "  dev ", attribute_format(ATTR_DEV, number_value(req->dev), buf));
	if (req->fhandle != NONE && (text->config.verbose || req->fileid == NONE))
		out_printf(out, "  fhandle 0x%08" PRIx64, req->fhandle);
}

static void write_user(struct text *text, const struct owner *owner)
{
	const char *slash = owner->cgroup ? strrchr(owner->cgroup, '/') : NULL;

	if (owner->uid != NONE)
		out_printf(text->out, " uid %" PRId64, owner->uid);
	if (slash && slash[1])
		text_name(text, " ", text->config.verbose ? owner->cgroup : slash + 1);
}

static void write_request_owner(struct text *text, const struct request *req)
{
	if (req->owner.path)
		text_name(text, "  ", req->owner.path);
	if (req->owner.pid != req->pid)
		text_task(text, "  for ", req->owner.comm ? req->owner.comm : "", req->owner.pid);
	write_user(text, &req->owner);
}

static void write_outcome(struct text *text, const struct operation *op, s64 status)
{
	if (op->missing & MISSING_END)
		text_styled(text, STYLE_WARNING, "  %s",
			    op->missing & (MISSING_EVENTS | MISSING_END_EVENTS) ? "end not seen" :
										  "unfinished");
	else if (status != NONE)
		text_styled(text, status < 0 ? STYLE_BAD : STYLE_GOOD, "  %s",
			    format_status(status).text);
	write_length(text, op);
	if (op->predates_trace)
		text_styled(text, STYLE_WARNING, "  open before the trace began");
}

void text_call(struct sink *sink, const struct call *call)
{
	struct text *text = to_text(sink);
	const struct owner *owner = &call->owner;

	text_time(text, path_begin(&call->op.path));
	text_styled(text, STYLE_BOLD, "%s", call->name ? call->name : "call");
	if (owner->path)
		text_name(text, "  ", owner->path);
	else if (call->fileid != NONE)
		out_printf(text->out, "  file %" PRIu64, (u64)call->fileid);
	text_task(text, "  ", owner->comm ? owner->comm : "", owner->pid);
	write_user(text, owner);
	write_outcome(text, &call->op, call->status);
	if (call->inferred && !call->op.missing)
		out_string(text->out, " or more");
	if (call->requests > 0)
		out_printf(text->out, "  %s request%s", COUNT(call->requests),
			   PLURAL(call->requests));
	write_state(text, &call->op);
	out_char(text->out, '\n');
	text_call_remarks(text, call);
	text_steps(text, &call->op, false);
	text->open_call = call->op.id;
	text->calls++;
}

void text_request(struct sink *sink, const struct request *req)
{
	struct text *text = to_text(sink);

	text_indent(text);
	text_time(text, path_begin(&req->op.path));
	write_identity(text, req);
	if (!text->indent)
		write_request_owner(text, req);
	write_outcome(text, &req->op, req->status);
	if (req->attempts > 1)
		text_styled(text, STYLE_WARNING, "  %s attempts", COUNT(req->attempts));
	if (req->restarts > 0)
		text_styled(text, STYLE_WARNING, "  %s restart%s", COUNT(req->restarts),
			    PLURAL(req->restarts));
	if (req->server)
		write_server(text, req);
	write_state(text, &req->op);
	out_char(text->out, '\n');
	text_request_remarks(text, req);
	text_steps(text, &req->op, req->attempts > 2);
}

static void write_connection_identity(struct text *text, const char *what, s64 ts,
				      const struct operation *op)
{
	text_time(text, ts);
	text_styled(text, STYLE_BOLD, "%s", what);
	if (transport_name(op->transport))
		text_name(text, " ", transport_name(op->transport));
	write_transport(text, op);
}

void text_connected(struct sink *sink, const struct connection *conn)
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

void text_connection(struct sink *sink, const struct connection *conn)
{
	struct text *text = to_text(sink);
	const char *cause = close_cause_name(conn);
	char detail[128];

	write_connection_identity(text, "connection", path_begin(&conn->op.path), &conn->op);
	if (cause)
		text_styled(text, connection_failed(conn) ? STYLE_BAD : STYLE_GOOD, "  closed: %s",
			    cause);
	else if (conn->op.missing & (MISSING_EVENTS | MISSING_END_EVENTS))
		text_styled(text, STYLE_WARNING, "  no close seen");
	else
		out_string(text->out, conn->established ? "  still open" : "  still connecting");
	if (close_detail(conn, detail, sizeof(detail)))
		out_printf(text->out, " (%s)", detail);
	write_length(text, &conn->op);
	if (conn->requests_delayed)
		out_printf(text->out, "  delayed %s request%s", COUNT(conn->requests_delayed),
			   PLURAL(conn->requests_delayed));
	write_state(text, &conn->op);
	out_char(text->out, '\n');
	text_steps(text, &conn->op, false);
}
