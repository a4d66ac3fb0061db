// SPDX-License-Identifier: GPL-2.0
/* A row for each request or for each call, and for each loss. docs/reference/stats.md is the
 * contract. */
#include "analysis/stats/table.h"
#include "output/csv_writer.h"
#include "output/output.h"
#include "util/alloc.h"
#include "util/span.h"

/*
 * Scripts count columns, so the released ones keep their places. Attributes that
 * are not named here follow, in the order of the attribute table. Add them to
 * AFTER_PHASES when they are released.
 */
#define BEFORE_PHASES                                                                        \
	"id,client,task,xid,transport,xprt,generation,peer,program,version,proc,comm,pid,"   \
	"fileid,offset,count,bytes_sent,bytes_received,status,attempts,restarts,connection," \
	"send_ack_ns,state"
#define AFTER_PHASES                                                                      \
	"input,side,server_input,server_client,server_comm,server_pid,server_arrived_ns," \
	"server_taken_ns,server_finished_ns,server_threads,server_dropped"
#define CALLS_BEFORE_PHASES "id,op,pid,comm,uid,cgroup,mount,path,status,requests,state"
#define CALLS_AFTER_PHASES "input"

struct csv {
	struct sink sink;
	struct out *out;
	enum operation_kind kind;
	u32 phases; /* those that have columns */
	bool timed;
	s64 base_ns;
	enum attribute_id columns[NR_ATTRIBUTES];
	size_t nr_columns;
	size_t nr_before_phases;
};

static struct csv *to_csv(struct sink *sink)
{
	return container_of(sink, struct csv, sink);
}

static void add_column(struct csv *csv, enum attribute_id id)
{
	for (size_t i = 0; i < csv->nr_columns; i++)
		if (csv->columns[i] == id)
			return;
	csv->columns[csv->nr_columns++] = id;
	csv_text(csv->out, attributes[id].name);
}

static void add_columns(struct csv *csv, const char *names)
{
	for (struct span rest = span_of(names); rest.len;)
		add_column(csv, attribute_by_name(span_take(&rest, ',')));
}

static void csv_header(struct sink *sink, const struct trace_info *info)
{
	struct csv *csv = to_csv(sink);
	bool of_calls = csv->kind == OPERATION_CALL;

	csv->timed = info->timed;
	csv->base_ns = info->base_ns;
	out_string(csv->out, "type,time,start_ns");
	add_columns(csv, of_calls ? CALLS_BEFORE_PHASES : BEFORE_PHASES);
	csv->nr_before_phases = csv->nr_columns;
	out_string(csv->out, ",total_ns");
	for (u32 left = csv->phases; left; left &= left - 1)
		out_printf(csv->out, ",%s_ns", phase_name(__builtin_ctz(left)));
	out_string(csv->out, ",seen_ns,lost");
	add_columns(csv, of_calls ? CALLS_AFTER_PHASES : AFTER_PHASES);
	for (enum attribute_id id = 0; id < NR_ATTRIBUTES; id++)
		if (attribute_flags(id, csv->kind) & IN_RECORDS)
			add_column(csv, id);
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

static void write_attributes(struct csv *csv, const struct operation *op, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++) {
		enum attribute_id id = csv->columns[i];
		struct attribute_value value = operation_attribute(op, id);

		if (attributes[id].type == TYPE_TIME)
			write_point(csv, value.number);
		else if (attributes[id].type == TYPE_DURATION)
			write_duration(csv, value.number);
		else
			csv_attribute(csv->out, id, value);
	}
}

static void write_timeline(struct csv *csv, const struct operation *op)
{
	s64 totals[NR_PHASES];
	u32 present = path_totals(&op->path, totals);

	write_duration(csv, operation_total(op));
	for (u32 left = csv->phases; left; left &= left - 1)
		write_duration(csv, present & left & -left ? totals[__builtin_ctz(left)] : NONE);
	write_duration(csv, op->missing ? path_length(&op->path) : NONE);
}

static void csv_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct csv *csv = to_csv(sink);

	if (flags || op->kind != csv->kind)
		return;
	start_row(csv, as_call(op) ? "call" : "request", operation_start(op));
	write_attributes(csv, op, 0, csv->nr_before_phases);
	write_timeline(csv, op);
	csv_skip(csv->out, 1);
	write_attributes(csv, op, csv->nr_before_phases, csv->nr_columns);
	csv_end_row(csv->out);
}

static void csv_loss(struct sink *sink, const struct loss *loss)
{
	struct csv *csv = to_csv(sink);
	bool bounded = loss->from != NONE && loss->until != NONE;

	start_row(csv, "loss", loss->from);
	csv_skip(csv->out, csv->nr_before_phases + 1 + __builtin_popcount(csv->phases));
	write_duration(csv, bounded ? loss->until - loss->from : NONE);
	csv_number(csv->out, loss->count);
	csv_number(csv->out, loss->input);
	csv_skip(csv->out, csv->nr_columns - csv->nr_before_phases - 1);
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
	csv->kind = config->of_calls ? OPERATION_CALL : OPERATION_REQUEST;
	csv->phases = config->of_calls ? CALL_PHASES : REQUEST_PHASES;
	return &csv->sink;
}
