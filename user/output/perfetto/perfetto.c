// SPDX-License-Identifier: GPL-2.0
/* Each operation as a slice with its phases under it, written as soon as it is known. */
#include <inttypes.h>
#include <stdio.h>

#include "analysis/call_tree.h"
#include "decode/codes.h"
#include "model/attribute.h"
#include "model/finding.h"
#include "output/output.h"
#include "output/perfetto/proto.h"
#include "output/perfetto/tracks.h"
#include "util/alloc.h"
#include "util/intern.h"
#include "util/units.h"

#define NAME_SIZE (INTERN_MAX_LEN + 128)

#define LOSS_TRACK "lost events"
#define FINDING_TRACK "findings"

struct perfetto {
	struct sink sink;
	struct out *out;
	struct tracks tracks;
	bool timed;
	s64 base_ns;
};

static struct perfetto *to_perfetto(struct sink *sink)
{
	return container_of(sink, struct perfetto, sink);
}

static u64 lane_for(struct perfetto *perfetto, const struct operation *op, const char *what,
		    s64 start)
{
	char name[NAME_SIZE];
	char xprt[32] = "";
	char input[32] = "";

	if (op->xprt != NONE)
		snprintf(xprt, sizeof(xprt), "xprt %" PRId64 " ", op->xprt);
	if (op->input)
		snprintf(input, sizeof(input), "input %" PRIu32 ": ", op->input + 1);
	snprintf(name, sizeof(name), "%s%s%s%s%s", input, xprt, op->peer ? op->peer : "",
		 op->peer ? " " : "", what);
	return tracks_take_lane(&perfetto->tracks, name, start, op->path.end);
}

static void write_bare(struct out *out, enum track_event_type type, u64 lane, s64 ts,
		       const char *name)
{
	struct packet packet = packet_open(out, type, lane, ts, name);

	packet_close(&packet);
}

/* Completes the event that begins @op, and writes the rest of it. */
static void finish_operation(struct packet *begin, u64 lane, const struct operation *op)
{
	const struct path *path = &op->path;
	struct out *out = begin->out;

	packet_number(begin, "id", (s64)op->id);
	packet_text(begin, "transport", transport_name(op->transport));
	packet_number(begin, "generation", op->generation);
	packet_text(begin, "state", state_name(operation_state(op)));
	packet_number(begin, "steps_folded", path->folded ? 1 : NONE);
	packet_close(begin);
	for (u32 i = 0; i < path->count; i++) {
		const struct mark *mark = &path->marks[i];

		write_bare(out, SLICE_BEGIN, lane, mark->start, phase_name(mark->phase));
		write_bare(out, SLICE_END, lane, mark->start + mark_length(path, i), NULL);
	}
	write_bare(out, SLICE_END, lane, path->end, NULL);
}

/* The slice's name also says if the request failed or was not seen whole. */
static void name_slice(char *name, const char *what, const struct operation *op, s64 status)
{
	if (op->missing)
		snprintf(name, NAME_SIZE, "%s (%s)", what, state_name(operation_state(op)));
	else if (status != NONE && status < 0)
		snprintf(name, NAME_SIZE, "%s (%s)", what, format_status(status).text);
	else
		snprintf(name, NAME_SIZE, "%s", what);
}

static void describe(struct packet *packet, const struct operation *op)
{
	char buf[ATTRIBUTE_TEXT_SIZE];

	for (enum attribute_id id = 0; id < NR_ATTRIBUTES; id++) {
		const struct attribute *attribute = &attributes[id];
		struct attribute_value value;

		if (!(attribute_flags(id, op->kind) & IN_PERFETTO))
			continue;
		value = operation_attribute(op, id);
		if (id == ATTR_RESTARTS && !value.number)
			continue;
		if (attribute_is_text(attribute->type))
			packet_text(packet, attribute->name, attribute_format(id, value, buf));
		else if (attribute->type == TYPE_UNSIGNED)
			packet_id(packet, attribute->name, value.number);
		else
			packet_number(packet, attribute->name, value.number);
	}
}

static void perfetto_request(struct sink *sink, const struct request *req)
{
	struct perfetto *perfetto = to_perfetto(sink);
	s64 start = path_begin(&req->op.path);
	struct packet packet;
	char name[NAME_SIZE];
	u64 lane;

	if (!perfetto->timed)
		return;
	lane = lane_for(perfetto, &req->op, req->side == SIDE_SERVER ? "served" : "requests",
			start);
	name_slice(name, req->proc ? req->proc : "RPC", &req->op, req->status);
	packet = packet_open(perfetto->out, SLICE_BEGIN, lane, start, name);
	describe(&packet, &req->op);
	finish_operation(&packet, lane, &req->op);
}

/* Each process has a track for its calls. */
static void perfetto_call(struct perfetto *perfetto, const struct call *call)
{
	s64 start = path_begin(&call->op.path);
	char pid[ATTRIBUTE_TEXT_SIZE] = "?";
	char input[32] = "";
	struct packet packet;
	char name[NAME_SIZE];
	u64 lane;

	if (call->op.input)
		snprintf(input, sizeof(input), "input %" PRIu32 ": ", call->op.input + 1);
	attribute_format(ATTR_PID, number_value(call->owner.pid), pid);
	snprintf(name, sizeof(name), "%scalls of %s[%s]", input,
		 call->owner.comm ? call->owner.comm : "", pid);
	lane = tracks_take_lane(&perfetto->tracks, name, start, call->op.path.end);
	name_slice(name, call->name ? call->name : "call", &call->op, call->status);
	packet = packet_open(perfetto->out, SLICE_BEGIN, lane, start, name);
	describe(&packet, &call->op);
	finish_operation(&packet, lane, &call->op);
}

static void perfetto_connection(struct sink *sink, const struct connection *conn)
{
	struct perfetto *perfetto = to_perfetto(sink);
	const char *cause = close_cause_name(conn);
	const struct operation *op = &conn->op;
	struct packet packet;
	char text[128];
	u64 lane;

	if (!perfetto->timed)
		return;
	lane = lane_for(perfetto, op, "connection", path_begin(&op->path));
	packet = packet_open(perfetto->out, SLICE_BEGIN, lane, path_begin(&op->path),
			     conn->previous == NONE ? "connection" : "reconnection");
	packet_text(&packet, "close_cause", cause);
	packet_text(&packet, "close_detail", close_detail(conn, text, sizeof(text)));
	packet_number(&packet, "requests_delayed", conn->requests_delayed);
	packet_number(&packet, "gap_ns", conn->gap_ns);
	packet_number(&packet, "idle_ns", conn->idle_ns);
	finish_operation(&packet, lane, op);
	if (cause) {
		snprintf(text, sizeof(text), "closed: %s", cause);
		write_bare(perfetto->out, INSTANT, lane, op->path.end, text);
	}
}

static void perfetto_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	if (shown_request(op, flags))
		perfetto_request(sink, as_request(op));
	else if (shown_connection(op, flags))
		perfetto_connection(sink, as_connection(op));
	else if (as_call(op) && !flags && to_perfetto(sink)->timed)
		perfetto_call(to_perfetto(sink), as_call(op));
}

/* A loss that runs to the trace's end is a slice that never ends, which Perfetto draws so. */
static void perfetto_loss(struct sink *sink, const struct loss *loss)
{
	struct perfetto *perfetto = to_perfetto(sink);
	s64 until = loss->until == NONE ? TIME_MAX : loss->until;
	s64 from = MIN(loss->from == NONE ? perfetto->base_ns : loss->from, until);
	char name[64] = "events lost";
	struct packet packet;
	u64 lane;

	if (!perfetto->timed)
		from = until = 0;
	if (loss->count != NONE)
		snprintf(name, sizeof(name), "%s event%s lost", COUNT(loss->count),
			 PLURAL(loss->count));
	lane = tracks_take_lane(&perfetto->tracks, LOSS_TRACK, from, until);
	packet = packet_open(perfetto->out, SLICE_BEGIN, lane, from, name);
	packet_number(&packet, "cpu", loss->cpu < 0 ? NONE : loss->cpu);
	packet_number(&packet, "count", loss->count);
	packet_close(&packet);
	if (until != TIME_MAX)
		write_bare(perfetto->out, SLICE_END, lane, until, NULL);
}

static void perfetto_finding(struct sink *sink, const struct finding *finding)
{
	struct perfetto *perfetto = to_perfetto(sink);
	s64 start = finding->start_ns == NONE ? perfetto->base_ns : finding->start_ns;
	s64 end = MAX(finding->end_ns, start);
	struct packet packet;
	u64 lane;

	if (!perfetto->timed)
		return;
	lane = tracks_take_lane(&perfetto->tracks, FINDING_TRACK, start, end);
	packet = packet_open(perfetto->out, SLICE_BEGIN, lane, start, finding->kind);
	packet_number(&packet, "id", finding->id);
	packet_number(&packet, "caused_by", finding->caused_by);
	packet_text(&packet, "severity", finding->severity);
	packet_text(&packet, "summary", finding->summary);
	packet_text(&packet, "next_step", finding->next_step);
	packet_text(&packet, "command", finding->command);
	packet_close(&packet);
	write_bare(perfetto->out, SLICE_END, lane, end, NULL);
}

static void perfetto_header(struct sink *sink, const struct trace_info *info)
{
	struct perfetto *perfetto = to_perfetto(sink);

	perfetto->timed = info->timed;
	perfetto->base_ns = info->base_ns;
	perfetto_write_start(perfetto->out);
	if (!info->timed)
		write_bare(perfetto->out, INSTANT,
			   tracks_take_lane(&perfetto->tracks, "no times", 0, 0), 0,
			   "the trace's clock does not count nanoseconds");
}

static void perfetto_destroy(struct sink *sink)
{
	tracks_clear(&to_perfetto(sink)->tracks);
	free(to_perfetto(sink));
}

struct sink *perfetto_output(const struct output_config *config)
{
	struct perfetto *perfetto = xcalloc(1, sizeof(*perfetto));

	perfetto->sink = (struct sink){
		.header = perfetto_header,
		.operation = perfetto_operation,
		.loss = perfetto_loss,
		.finding = perfetto_finding,
		.destroy = perfetto_destroy,
	};
	perfetto->out = config->out;
	perfetto->tracks.out = config->out;
	return call_tree_stage(CALL_LAST, &perfetto->sink);
}
