// SPDX-License-Identifier: GPL-2.0
/* A line for each thing that the trace says about why an operation waited or failed. */
#include "decode/codes.h"
#include "output/text/text_output.h"
#include "util/units.h"

static void write_remark(struct text *text, const char *before, const char *name, s64 ns)
{
	text_indent(text);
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
	text_indent(text);
	out_printf(text->out, "  the server answered %s", format_status(req->nfs_status).text);
	if (req->failed_op)
		text_name(text, " to ", req->failed_op);
	out_char(text->out, '\n');
}

static void write_count(struct text *text, const char *what, s64 count)
{
	if (count <= 0)
		return;
	text_indent(text);
	out_printf(text->out, "  %s: %s\n", what, COUNT(count));
}

static void write_waits(struct text *text, const struct server_view *view)
{
	text_indent(text);
	out_string(text->out, "  in the server: ");
	write_server_waits(text->out, view->waits);
	if (view->device && view->waits[SERVER_WAIT_DISK] + view->waits[SERVER_WAIT_JOURNAL])
		text_name(text, "; the disk is ", view->device);
	if (view->queue_cpu_ns > 0)
		out_printf(text->out, "; queued %s for a CPU", DURATION(view->queue_cpu_ns));
	text_task(text, "; held up by ", view->culprit_comm ? view->culprit_comm : "",
		  view->culprit_pid);
	if (view->finished == NONE)
		text_name(text, "; last seen in ", server_wait_name(view->last_wait));
	out_char(text->out, '\n');
}

void text_request_remarks(struct text *text, const struct request *req)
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
	if (req->failed_sends > 0) {
		text_indent(text);
		out_printf(text->out, "  %s send%s failed%s%s\n", COUNT(req->failed_sends),
			   PLURAL(req->failed_sends), req->send_status == NONE ? "" : " with ",
			   req->send_status == NONE ? "" : format_status(req->send_status).text);
	}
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

void text_call_remarks(struct text *text, const struct call *call)
{
	if (call->retry_status != NONE)
		write_remark(text, "  tried again after ", format_status(call->retry_status).text,
			     NONE);
	if (call->holder_pid != NONE) {
		text_task(text, "  waited for ", call->holder_comm ? call->holder_comm : "",
			  call->holder_pid);
		out_char(text->out, '\n');
	}
	if (call->sleeps_in)
		write_remark(text, "  sleeps in ", call->sleeps_in, NONE);
}
