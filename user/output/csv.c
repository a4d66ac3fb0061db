// SPDX-License-Identifier: GPL-2.0
/* A row for each request, and for each loss. docs/reference/stats.md is the contract. */
#include "output/csv_writer.h"
#include "output/output.h"
#include "util/alloc.h"

#define REQUEST_COLUMNS                                                                      \
	",id,client,task,xid,transport,xprt,generation,peer,program,version,proc,comm,pid"   \
	",fileid,offset,count,bytes_sent,bytes_received,status,attempts,restarts,connection" \
	",send_ack_ns,state,total_ns"

#define SIDE_COLUMNS ",input,side"
#define SERVER_COLUMNS                                                         \
	",server_input,server_client,server_comm,server_pid,server_arrived_ns" \
	",server_taken_ns,server_finished_ns,server_threads,server_dropped"

struct csv {
	struct sink sink;
	struct out *out;
	bool timed;
	s64 base_ns;
};

static struct csv *to_csv(struct sink *sink)
{
	return container_of(sink, struct csv, sink);
}

static void csv_header(struct sink *sink, const struct trace_info *info)
{
	struct csv *csv = to_csv(sink);

	csv->timed = info->timed;
	csv->base_ns = info->base_ns;
	out_string(csv->out, "type,time,start_ns" REQUEST_COLUMNS);
	for (enum phase phase = 0; phase < NR_REQUEST_PHASES; phase++)
		out_printf(csv->out, ",%s_ns", phase_name(phase));
	out_string(csv->out, ",seen_ns,lost" SIDE_COLUMNS SERVER_COLUMNS);
	csv_end_row(csv->out);
}

static void write_duration(struct csv *csv, s64 ns)
{
	csv_number(csv->out, csv->timed ? ns : NONE);
}

static void write_point(struct csv *csv, s64 ts)
{
	write_duration(csv, ts == NONE ? NONE : ts - csv->base_ns);
}

static void start_row(struct csv *csv, const char *type, s64 ts)
{
	out_string(csv->out, type);
	csv_time(csv->out, csv->timed ? ts : NONE);
	write_point(csv, ts);
}

static void write_identity(struct out *out, const struct request *req)
{
	csv_number(out, (s64)req->op.id);
	csv_number(out, req->client);
	csv_number(out, req->task);
	out_char(out, ',');
	if (req->xid != NONE)
		out->pos = put_xid(out_reserve(out, OUT_NUMBER_SIZE), req->xid);
	csv_text(out, transport_name(req->op.transport));
	csv_number(out, req->op.xprt);
	csv_number(out, req->op.generation);
	csv_text(out, req->op.peer);
	csv_text(out, req->program);
	csv_number(out, req->version);
	csv_text(out, req->proc);
	csv_text(out, req->comm);
	csv_number(out, req->pid);
	csv_id(out, req->fileid);
	csv_id(out, req->offset);
	csv_number(out, req->count);
}

static void write_timeline(struct csv *csv, const struct operation *op)
{
	s64 totals[NR_PHASES];
	u32 present = path_totals(&op->path, totals);

	csv_text(csv->out, state_name(operation_state(op)));
	write_duration(csv, operation_total(op));
	for (enum phase phase = 0; phase < NR_REQUEST_PHASES; phase++)
		write_duration(csv, present & BIT(phase) ? totals[phase] : NONE);
	write_duration(csv, op->missing ? path_length(&op->path) : NONE);
}

static void write_server(struct csv *csv, const struct server_view *view)
{
	struct out *out = csv->out;

	if (!view) {
		csv_skip(out, csv_count_columns(SERVER_COLUMNS));
		return;
	}
	csv_number(out, view->input);
	csv_text(out, view->client);
	csv_text(out, view->comm);
	csv_number(out, view->pid);
	write_point(csv, view->arrived);
	write_point(csv, view->taken);
	write_point(csv, view->finished);
	csv_number(out, view->threads);
	csv_number(out, view->dropped);
}

static void csv_request(struct sink *sink, const struct request *req)
{
	struct csv *csv = to_csv(sink);
	struct out *out = csv->out;

	start_row(csv, "request", operation_start(&req->op));
	write_identity(out, req);
	csv_number(out, req->bytes_sent);
	csv_number(out, req->bytes_received);
	csv_number(out, req->status);
	csv_number(out, req->attempts);
	csv_number(out, req->restarts);
	csv_number(out, req->connection);
	write_duration(csv, req->send_ack_ns);
	write_timeline(csv, &req->op);
	csv_skip(out, 1);
	csv_number(out, req->op.input);
	csv_text(out, req->side == SIDE_CLIENT ? "client" : "server");
	write_server(csv, req->server);
	csv_end_row(out);
}

static void csv_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	if (shown_request(op, flags))
		csv_request(sink, as_request(op));
}

static void csv_loss(struct sink *sink, const struct loss *loss)
{
	struct csv *csv = to_csv(sink);
	bool bounded = loss->from != NONE && loss->until != NONE;

	start_row(csv, "loss", loss->from);
	csv_skip(csv->out, csv_count_columns(REQUEST_COLUMNS) + NR_REQUEST_PHASES);
	write_duration(csv, bounded ? loss->until - loss->from : NONE);
	csv_number(csv->out, loss->count);
	csv_number(csv->out, loss->input);
	csv_skip(csv->out, 1);
	write_server(csv, NULL);
	csv_end_row(csv->out);
}

static void csv_destroy(struct sink *sink)
{
	free(to_csv(sink));
}

struct sink *csv_output(const struct output_config *config)
{
	struct csv *csv = xcalloc(1, sizeof(*csv));

	csv->sink = (struct sink){
		.header = csv_header,
		.operation = csv_operation,
		.loss = csv_loss,
		.destroy = csv_destroy,
	};
	csv->out = config->out;
	return &csv->sink;
}
