// SPDX-License-Identifier: GPL-2.0
/*
 * Passes operations on, and counts them. One from another clock is moved as a
 * whole, so that its durations stay as its own machine measured them.
 */
#include "analysis/join/join.h"

static s64 moved(s64 ts, s64 shift)
{
	return ts == NONE ? NONE : time_add(ts, shift);
}

static void move_view(struct server_view *view, s64 shift)
{
	view->arrived = moved(view->arrived, shift);
	view->taken = moved(view->taken, shift);
	view->finished = moved(view->finished, shift);
	view->seen_until = moved(view->seen_until, shift);
}

static void copy_path(struct path *to, const struct path *from)
{
	path_start(to, from->marks[0].phase, path_begin(from));
	for (u32 i = 1; i < from->count; i++)
		path_append(to, from->marks[i].phase, from->marks[i].start);
	to->folded |= from->folded;
	path_finish(to, from->end);
}

/* @op is a copy, which shares its path and log until this gives it the join's. */
static void move_operation(struct join *join, struct operation *op, s64 shift)
{
	if (!shift)
		return;
	if (op->path.marks != join->path.marks)
		copy_path(&join->path, &op->path);
	op->path = join->path;
	for (u32 i = 0; i < op->path.count; i++)
		op->path.marks[i].start = moved(op->path.marks[i].start, shift);
	op->path.end = moved(op->path.end, shift);
	for (size_t i = 0; i < op->nr_logged; i++) {
		join->log[i] = op->log[i];
		join->log[i].event.ts = moved(op->log[i].event.ts, shift);
	}
	op->log = join->log;
}

static s64 shift_of(const struct join_input *input, const struct operation *op)
{
	return join_shift(input, path_begin(&op->path));
}

/* Only the events in an operation's log need their source. */
static struct sink *sink_for(struct join_input *input, const struct operation *op)
{
	struct join *join = input->join;

	if (op->nr_logged && join->in_use != input->source) {
		join->in_use = input->source;
		sink_call(join->config.sink, use_source, input->source);
	}
	return join->config.sink;
}

static void add_count(s64 *total, s64 count)
{
	if (count)
		*total = MAX(*total, 0) + count;
}

/* Add what @machine sent again, to @peer, from @from to @until on its own clock. */
static void add_retries(struct request *req, const struct server *machine, const char *peer,
			s64 from, s64 until)
{
	if (likely(!server_has_retries(machine)))
		return;
	if (peer && req->op.transport != XPRT_TRACE_TRANSPORT_RDMA)
		add_count(&req->retransmissions, server_count_retries(machine, peer, from, until));
	if (req->op.transport == XPRT_TRACE_TRANSPORT_RDMA)
		add_count(&req->rdma_retries,
			  server_count_retries(machine, NULL, time_add(from, -NS_PER_S), until));
}

static void add_own_retries(struct request *req, const struct join_input *input)
{
	add_retries(req, input->server, req->op.peer, path_begin(&req->op.path), req->op.path.end);
}

static void pass_request(struct join_input *input, const struct request *req)
{
	struct summary *summary = input->join->config.summary;
	enum operation_state state = operation_state(&req->op);
	struct sink *sink = sink_for(input, &req->op);

	input->found++;
	summary->requests++;
	summary->partial += state == STATE_PARTIAL;
	summary->unfinished += state == STATE_UNFINISHED;
	sink_call(sink, operation, &req->op, 0);
}

void emit_request(struct join_input *input, const struct request *req)
{
	struct request copy;

	if (likely(!input->to_root && !server_has_retries(input->server))) {
		pass_request(input, req);
		return;
	}
	copy = *req;
	add_own_retries(&copy, input);
	move_operation(input->join, &copy.op, shift_of(input, &req->op));
	pass_request(input, &copy);
}

/* What only the server's events show, or what the client's were not recorded for. */
static void add_server_attributes(struct request *req, const struct request *served)
{
	req->ops = served->ops;
	if (req->fhandle == NONE)
		req->fhandle = served->fhandle;
	if (req->nfs_status == NONE)
		req->nfs_status = served->nfs_status;
	if (!req->failed_op)
		req->failed_op = served->failed_op;
}

void emit_joined(struct pair *pair, const struct request *req, const struct round_trip *trip,
		 const struct server_request *rqst)
{
	struct join *join = pair->client->join;
	s64 offset = round_trip_fit(trip, rqst, clock_offset(&pair->clock, trip->earliest));
	s64 shift = shift_of(pair->client, &req->op);
	struct server_view view = rqst->view;
	struct request copy = *req;

	view.arrived = round_trip_split(trip, &req->op.path, rqst, offset, pair_usual_wire(pair),
					&join->path);
	add_server_attributes(&copy, &rqst->req);
	add_own_retries(&copy, pair->client);
	if (pair->server != pair->client || copy.op.transport != XPRT_TRACE_TRANSPORT_RDMA)
		add_retries(&copy, pair->server->server, view.client,
			    time_add(trip->earliest, offset), time_add(trip->until, offset));
	copy.op.path = join->path;
	copy.server = &view;
	move_view(&view, time_add(shift, -offset));
	move_operation(join, &copy.op, shift);
	pass_request(pair->client, &copy);
}

void emit_server_request(struct join_input *input, struct server_request *rqst, bool is_subject)
{
	struct join *join = input->join;
	s64 shift = shift_of(input, &rqst->req.op);
	struct server_view view = rqst->view;
	struct request copy = rqst->req;

	copy.server = &view;
	add_own_retries(&copy, input);
	move_view(&view, shift);
	if (!is_subject)
		copy.op.nr_logged = 0;
	move_operation(join, &copy.op, shift);
	if (!copy.op.id)
		copy.op.id = ++*join->config.last_id;
	if (is_subject)
		pass_request(input, &copy);
	else if (input->root == join->reference)
		sink_call(join->config.sink, operation, &copy.op, OP_UNMATCHED);
}

void emit_call(struct join_input *input, const struct call *call, unsigned int flags)
{
	struct call copy = *call;
	struct sink *sink;

	move_operation(input->join, &copy.op, shift_of(input, &call->op));
	input->found += !flags;
	sink = sink_for(input, &copy.op);
	sink_call(sink, operation, &copy.op, flags);
}

void emit_callback(struct join_input *input, const struct request *req)
{
	struct join *join = input->join;
	struct request copy = *req;

	copy.op.nr_logged = 0;
	move_operation(join, &copy.op, shift_of(input, &req->op));
	if (input->root == join->reference)
		sink_call(join->config.sink, operation, &copy.op, OP_UNMATCHED);
}

static struct join_input *to_input(struct sink *sink)
{
	return container_of(sink, struct join_input, sink);
}

void emit_connection(struct join_input *input, const struct connection *conn, unsigned int flags)
{
	struct connection copy = *conn;
	struct sink *sink;

	/* A server sends callbacks over its client's connection, which belongs to that client. */
	if (server_has_client(input->server, conn->op.peer))
		return;
	move_operation(input->join, &copy.op, shift_of(input, &conn->op));
	input->found += !flags;
	input->join->config.summary->connections += !flags;
	sink = sink_for(input, &copy.op);
	sink_call(sink, operation, &copy.op, flags);
}

static void emit_loss(struct sink *sink, const struct loss *loss)
{
	struct join_input *input = to_input(sink);
	s64 shift = join_shift(input, loss->from == NONE ? MAX(loss->until, 0) : loss->from);
	struct loss copy = *loss;

	copy.input = input->index;
	copy.from = moved(loss->from, shift);
	copy.until = moved(loss->until, shift);
	summary_add_loss(input->join->config.summary, loss->count);
	sink_call(input->join->config.sink, loss, &copy);
}

static void emit_slice(struct sink *sink, const struct slice *slice)
{
	struct join_input *input = to_input(sink);
	s64 shift = join_shift(input, slice->until);
	struct slice copy = *slice;

	copy.input = input->index;
	copy.from = moved(slice->from, shift);
	copy.until = moved(slice->until, shift);
	sink_call(input->join->config.sink, slice, &copy);
}

/* With several inputs, one's silence says nothing about the others. */
static void emit_quiet(struct sink *sink, s64 ts)
{
	struct join *join = to_input(sink)->join;

	if (join->nr_inputs == 1)
		sink_call(join->config.sink, quiet, ts);
}

/* All but operation(), which is the caller's. */
void emit_init_sink(struct join_input *input)
{
	input->sink.loss = emit_loss;
	input->sink.slice = emit_slice;
	input->sink.quiet = emit_quiet;
}
