// SPDX-License-Identifier: GPL-2.0
/* A headline for each operation, and a line for each of its phases. */
#include <inttypes.h>

#include "decode/codes.h"
#include "model/attribute.h"
#include "output/text/text_output.h"
#include "util/units.h"

#define BAR_WIDTH 19

/* Unless verbose, steps under this share of a request go on one line. */
#define SMALL_SHARE 0.02

/* A request with more large steps than this shows each phase's sum instead. */
#define MAX_LINES 10

static void begin_line(struct text *text)
{
	out_bytes(text->out, "        ", text->indent);
}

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

/* @offset is NULL for a line that sums several steps. */
static void write_phase(struct text *text, const char *offset, enum phase phase, s64 ns,
			const struct path *path)
{
	s64 total = path_length(path);

	begin_line(text);
	out_printf(text->out, "  %c%-10s %-12s %9s", offset ? '+' : ' ', offset ? offset : "",
		   phase_name(phase), DURATION(ns));
	style_bar(&text->config, total ? (double)ns / (double)total : 0, BAR_WIDTH,
		  phase_style(phase));
	out_char(text->out, '\n');
}

static void write_small(struct text *text, s64 ns, u32 phases)
{
	const char *before = "  ";

	begin_line(text);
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

	return (phase < NR_REQUEST_PHASES || phase > PHASE_RPC) && phase != PHASE_RTT &&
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

static void write_body(struct text *text, const struct operation *op, bool repeats)
{
	if (text->timed && path_length(&op->path))
		write_steps(text, &op->path, repeats);
	for (size_t i = 0; i < op->nr_logged; i++) {
		out_string(text->out, "  ");
		text_event_line(text, &op->log[i].event, op->log[i].comm);
	}
	if (op->nr_unlogged)
		out_printf(text->out, "  and %s more events\n", COUNT(op->nr_unlogged));
	out_char(text->out, '\n');
}

static void write_task(struct text *text, const char *before, const char *comm, s64 pid)
{
	if (pid == NONE)
		return;
	text_name(text, before, comm);
	out_printf(text->out, "[%" PRId64 "]", pid);
}

static void write_server(struct text *text, const struct request *req)
{
	const struct server_view *view = req->server;

	if (req->side == SIDE_CLIENT)
		write_task(text, "  served by ", view->comm, view->pid);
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
	write_task(text, "  ", req->comm, req->pid);
	if (req->fileid != NONE)
		out_printf(out, "  file %" PRIu64, (u64)req->fileid);
	if (req->fileid != NONE && req->offset != NONE && req->count != NONE)
		out_printf(out, " %" PRId64 "@%" PRId64, req->count, req->offset);
	if (req->fileid == NONE && req->offset != NONE && req->count != NONE)
		out_printf(out, "  %" PRId64 "@%" PRId64, req->count, req->offset);
	if (text->config.verbose && req->dev != NONE)
		text_name(text, "  dev ", attribute_format(ATTR_DEV, number_value(req->dev), buf));
	if (req->fhandle != NONE && (text->config.verbose || req->fileid == NONE))
		out_printf(out, "  fhandle 0x%08" PRIx64, req->fhandle);
}

static void write_remark(struct text *text, const char *before, const char *name, s64 ns)
{
	begin_line(text);
	text_name(text, before, name);
	if (text->timed && ns != NONE)
		out_printf(text->out, " for %s", DURATION(ns));
	out_char(text->out, '\n');
}

static void write_nfs_status(struct text *text, const struct request *req)
{
	if (req->nfs_status == NONE || req->nfs_status >= 0 ||
	    (req->nfs_status == req->status && !req->failed_op))
		return;
	begin_line(text);
	out_printf(text->out, "  the server answered %s", format_status(req->nfs_status).text);
	if (req->failed_op)
		text_name(text, " to ", req->failed_op);
	out_char(text->out, '\n');
}

static void write_count(struct text *text, const char *what, s64 count)
{
	if (count <= 0)
		return;
	begin_line(text);
	out_printf(text->out, "  %s: %s\n", what, COUNT(count));
}

static void write_waits(struct text *text, const struct server_view *view)
{
	begin_line(text);
	out_string(text->out, "  in the server: ");
	write_server_waits(text->out, view->waits);
	if (view->device && view->waits[SERVER_WAIT_DISK] + view->waits[SERVER_WAIT_JOURNAL])
		text_name(text, "; the disk is ", view->device);
	if (view->queue_cpu_ns > 0)
		out_printf(text->out, "; queued %s for a CPU", DURATION(view->queue_cpu_ns));
	write_task(text, "; held up by ", view->culprit_comm ? view->culprit_comm : "",
		   view->culprit_pid);
	if (view->finished == NONE)
		text_name(text, "; last seen in ", server_wait_name(view->last_wait));
	out_char(text->out, '\n');
}

/* A line for each thing that the trace says about why the request waited or failed. */
static void write_remarks(struct text *text, const struct request *req)
{
	static const char *const failures[] = {
		[FAILURE_DECODE] = "the client could not decode the server's reply",
		[FAILURE_SIGNAL] = "a signal or an unmount cancelled it",
		[FAILURE_TIMEOUT] = "it timed out",
		[FAILURE_NOT_CONNECTED] = "it had no connection",
		[FAILURE_REJECTED] = "the server's RPC layer refused it",
	};

	if (req->ops)
		write_remark(text, "  operations: ", req->ops, NONE);
	if (req->prior_wait)
		write_remark(text, "  before it, its thread waited on ", req->prior_wait,
			     req->prior_wait_ns);
	if (req->wait_queue)
		write_remark(text, "  slept on the queue ", req->wait_queue, req->wait_queue_ns);
	if (req->failed_sends > 0)
		begin_line(text);
	if (req->failed_sends > 0)
		out_printf(text->out, "  %s send%s failed%s%s\n", COUNT(req->failed_sends),
			   PLURAL(req->failed_sends), req->send_status == NONE ? "" : " with ",
			   req->send_status == NONE ? "" : format_status(req->send_status).text);
	if (req->restart_status != NONE && req->restart_status < 0)
		write_remark(text, "  restarted after ", format_status(req->restart_status).text,
			     NONE);
	write_count(text, "TCP retransmissions on its connection", req->retransmissions);
	write_count(text, "RDMA retries on its ports", req->rdma_retries);
	if (req->server && req->server->has_waits && text->timed)
		write_waits(text, req->server);
	write_nfs_status(text, req);
	if (req->failure && req->failure < ARRAY_SIZE(failures))
		write_remark(text, "  failed: ", failures[req->failure], NONE);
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
		write_task(text, "  for ", req->owner.comm ? req->owner.comm : "", req->owner.pid);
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

static void write_call_remarks(struct text *text, const struct call *call)
{
	if (call->retry_status != NONE)
		write_remark(text, "  tried again after ", format_status(call->retry_status).text,
			     NONE);
	if (call->holder_pid != NONE) {
		write_task(text, "  waited for ", call->holder_comm ? call->holder_comm : "",
			   call->holder_pid);
		out_char(text->out, '\n');
	}
	if (call->sleeps_in)
		write_remark(text, "  sleeps in ", call->sleeps_in, NONE);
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
	write_task(text, "  ", owner->comm ? owner->comm : "", owner->pid);
	write_user(text, owner);
	write_outcome(text, &call->op, call->status);
	if (call->inferred && !call->op.missing)
		out_string(text->out, " or more");
	if (call->requests > 0)
		out_printf(text->out, "  %s request%s", COUNT(call->requests),
			   PLURAL(call->requests));
	write_state(text, &call->op);
	out_char(text->out, '\n');
	write_call_remarks(text, call);
	write_body(text, &call->op, false);
	text->open_call = call->op.id;
	text->calls++;
}

void text_request(struct sink *sink, const struct request *req)
{
	struct text *text = to_text(sink);

	begin_line(text);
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
	write_remarks(text, req);
	write_body(text, &req->op, req->attempts > 2);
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
	write_body(text, &conn->op, false);
}
