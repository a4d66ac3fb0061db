// SPDX-License-Identifier: GPL-2.0
/* One JSON object a line. docs/reference/json.md is the contract. */
#include <inttypes.h>

#include "analysis/call_tree.h"
#include "model/attribute.h"
#include "output/fields.h"
#include "output/host.h"
#include "output/json_writer.h"
#include "output/output.h"
#include "util/alloc.h"

#define SCHEMA 1

/* Phase names are copied whole, whatever their length: that is faster than measuring. */
#define PHASE_NAME_SIZE 16
#define MAX_STEP_SIZE (2 * PHASE_NAME_SIZE + OUT_NUMBER_SIZE + 16)

struct json {
	struct sink sink;
	struct out *out;
	bool verbose;
	bool timed;
	s64 base_ns;
	char phase_names[NR_PHASES][PHASE_NAME_SIZE];
	u8 phase_name_lens[NR_PHASES];
};

static struct json *to_json(struct sink *sink)
{
	return container_of(sink, struct json, sink);
}

/* Ticks of a clock that does not count nanoseconds are never given as time. */
static s64 duration(const struct json *json, s64 ns)
{
	return json->timed ? ns : NONE;
}

static s64 point(const struct json *json, s64 ts)
{
	return json->timed && ts != NONE ? ts - json->base_ns : NONE;
}

static void json_header(struct sink *sink, const struct trace_info *info)
{
	struct json *json = to_json(sink);
	struct out *out = json->out;

	json->timed = info->timed;
	json->base_ns = info->base_ns;
	json_open(out, "header");
	json_number(out, "schema", SCHEMA);
	json_string(out, "clock", *info->clock ? info->clock : NULL);
	json_key(out, "base_ns");
	if (info->timed)
		out_printf(out, "\"%" PRId64 "\"", info->base_ns);
	else
		out_string(out, "null");
	json_string(out, "kernel", *info->kernel ? info->kernel : NULL);
	json_write_host(out, info);
	json_close(out);
}

static void write_event(struct json *json, const struct event *ev, const char *comm)
{
	struct out *out = json->out;

	json_open(out, "event");
	json_number(out, "ts_ns", point(json, ev->ts));
	if (!json->timed)
		json_number(out, "ticks", ev->ts);
	json_number(out, "cpu", ev->cpu < 0 ? NONE : ev->cpu);
	json_number(out, "pid", ev->pid);
	json_string(out, "comm", *comm ? comm : NULL);
	json_string(out, "system", *ev->type->system ? ev->type->system : NULL);
	json_string(out, "name", ev->type->name);
	json_key(out, "fields");
	fields_as_json(out, ev);
	out_char(out, '}');
}

static void json_event(struct sink *sink, const struct event *ev, const char *comm)
{
	write_event(to_json(sink), ev, comm ? comm : "");
	out_char(to_json(sink)->out, '\n');
}

static inline char *put_phase(const struct json *json, char *to, enum phase phase)
{
	memcpy(to, json->phase_names[phase], PHASE_NAME_SIZE);
	return to + json->phase_name_lens[phase];
}

static inline char *put_duration(const struct json *json, char *to, s64 ns)
{
	return json->timed ? put_unsigned(to, ns) : put_literal(to, "null");
}

static void write_phases(struct json *json, const struct path *path)
{
	char *to = out_reserve(json->out, NR_PHASES * MAX_STEP_SIZE);
	s64 totals[NR_PHASES];

	to = put_literal(to, ",\"phases\":{");
	for (u32 left = path_totals(path, totals); left; left &= left - 1) {
		enum phase phase = __builtin_ctz(left);

		*to++ = '"';
		to = put_literal(put_phase(json, to, phase), "\":");
		to = put_duration(json, to, totals[phase]);
		*to++ = ',';
	}
	to[-1] = '}';
	json->out->pos = to;
}

static void write_steps(struct json *json, const struct path *path)
{
	char *to = out_reserve(json->out, (path->count + 1) * MAX_STEP_SIZE);

	to = put_literal(to, ",\"steps\":[");
	for (u32 i = 0; i < path->count; i++) {
		to = put_phase(json, put_literal(to, "{\"phase\":\""), path->marks[i].phase);
		to = put_duration(json, put_literal(to, "\",\"ns\":"), mark_length(path, i));
		to = put_literal(to, "},");
	}
	to[-1] = ']';
	json->out->pos = to;
}

static void write_missing(struct out *out, unsigned int missing)
{
	static const char *const names[] = { "start", "end", "events" };

	if (missing & MISSING_END_EVENTS)
		missing = (missing & ~MISSING_END_EVENTS) | MISSING_EVENTS;
	json_literal(out, ",\"missing\":[");
	for (; missing; missing &= missing - 1)
		out_printf(out, "\"%s\"%s", names[__builtin_ctz(missing)],
			   missing & (missing - 1) ? "," : "");
	json_literal(out, "]");
}

static void write_timeline(struct json *json, const struct operation *op)
{
	struct out *out = json->out;

	json_number(out, "start_ns", point(json, operation_start(op)));
	json_number(out, "total_ns", duration(json, operation_total(op)));
	json_string(out, "state", state_name(operation_state(op)));
	if (op->missing) {
		write_missing(out, op->missing);
		json_number(out, "seen_from_ns", point(json, path_begin(&op->path)));
		json_number(out, "seen_ns", duration(json, path_length(&op->path)));
	}
	if (op->missing & MISSING_END)
		json_number(out, "age_ns", duration(json, operation_age(op)));
	write_phases(json, &op->path);
	write_steps(json, &op->path);
	if (op->path.folded)
		json_bool(out, "steps_folded", true);
	if (!json->verbose)
		return;

	json_literal(out, ",\"events\":[");
	for (size_t i = 0; i < op->nr_logged; i++) {
		if (i)
			out_char(out, ',');
		write_event(json, &op->log[i].event, op->log[i].comm);
	}
	out_char(out, ']');
	json_number(out, "events_omitted", (s64)op->nr_unlogged);
}

/* Inlined for each attribute, so that only the code for its type remains. */
static inline __attribute__((always_inline)) void write_attribute(struct json *json,
								  const char *key, size_t len,
								  enum attribute_type type,
								  struct attribute_value value)
{
	s64 number = value.number;
	struct out *out = json->out;
	char *to;

	if (type == TYPE_DURATION || type == TYPE_TIME)
		number = type == TYPE_TIME ? point(json, number) : duration(json, number);
	to = json_put_key(out, key, len);
	if (value.text) {
		out->pos = to;
		out_json_string(out, value.text);
	} else if (number == NONE) {
		out->pos = put_literal(to, "null");
	} else if (type == TYPE_HEX) {
		out->pos = put_literal(put_xid(put_literal(to, "\""), number), "\"");
	} else if (type == TYPE_DEVICE) {
		to = put_unsigned(put_literal(to, "\""), (u32)number >> KERNEL_MINOR_BITS);
		to = put_unsigned(put_literal(to, ":"), number & (BIT(KERNEL_MINOR_BITS) - 1));
		out->pos = put_literal(to, "\"");
	} else if (type == TYPE_FLAG) {
		out->pos = number ? put_literal(to, "true") : put_literal(to, "false");
	} else {
		out->pos = type == TYPE_UNSIGNED ? put_unsigned(to, number) :
						   put_signed(to, number);
	}
}

static inline bool is_set(enum attribute_type type, struct attribute_value value)
{
	return value.text || (value.number != NONE && (type != TYPE_FLAG || value.number));
}

#define WRITE_ATTRIBUTE(id, name, type, value, flags, ...)                    \
	if ((flags)&IN_RECORDS && !((flags)&NOT_IN_JSON) &&                   \
	    (!((flags)&RARE) || is_set(TYPE_##type, ATTRIBUTE_VALUE(value)))) \
		write_attribute(json, JSON_KEY(name), TYPE_##type, ATTRIBUTE_VALUE(value));

void json_server_waits(struct out *out, const s64 *waits)
{
	json_key(out, "waits");
	for (enum server_wait wait = 0; waits && wait < NR_SERVER_WAITS; wait++) {
		out_string(out, wait ? ",\"" : "{\"");
		out_string(out, server_wait_name(wait));
		json_put_number(out, "\":", 2, waits[wait]);
	}
	out_string(out, waits ? "}" : "null");
}

static void write_server(struct json *json, const struct server_view *view)
{
	struct out *out = json->out;

	json_key(out, "server");
	if (!view) {
		json_literal(out, "null");
		return;
	}
	/* The first member has a brace in front of it, not a comma. */
	json_literal(out, "{\"input\":");
	out->pos = put_unsigned(out->pos, view->input);
#define WRITE_UNLESS_FIRST(id, ...)         \
	if (ATTR_##id != ATTR_SERVER_INPUT) \
	WRITE_ATTRIBUTE(id, __VA_ARGS__)
	SERVER_ATTRIBUTES(WRITE_UNLESS_FIRST)
	json_server_waits(out, view->has_waits && json->timed ? view->waits : NULL);
	out_char(out, '}');
}

static void json_request(struct sink *sink, const struct request *req)
{
	struct json *json = to_json(sink);
	struct out *out = json->out;

	json_open(out, "request");
	REQUEST_ATTRIBUTES(WRITE_ATTRIBUTE, WRITE_ATTRIBUTE)
	write_server(json, req->server);
	write_timeline(json, &req->op);
	json_close(out);
}

static void json_call(struct sink *sink, const struct call *call)
{
	struct json *json = to_json(sink);

	json_open(json->out, "call");
	CALL_ATTRIBUTES(WRITE_ATTRIBUTE, WRITE_ATTRIBUTE)
	write_timeline(json, &call->op);
	json_close(json->out);
}

static void json_connection(struct sink *sink, const struct connection *conn)
{
	struct json *json = to_json(sink);
	struct out *out = json->out;
	char detail[128];

	json_open(out, "connection");
	json_number(out, "id", (s64)conn->op.id);
	json_number(out, "input", conn->op.input);
	json_string(out, "transport", transport_name(conn->op.transport));
	json_number(out, "xprt", conn->op.xprt);
	json_number(out, "generation", conn->op.generation);
	json_string(out, "peer", conn->op.peer);
	json_string(out, "close_cause", close_cause_name(conn));
	json_string(out, "close_detail", close_detail(conn, detail, sizeof(detail)));
	json_number(out, "requests_delayed", conn->requests_delayed);
	json_number(out, "previous", conn->previous);
	json_number(out, "gap_ns", duration(json, conn->gap_ns));
	json_number(out, "idle_ns", duration(json, conn->idle_ns));
	write_timeline(json, &conn->op);
	json_close(out);
}

static void json_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	if (shown_request(op, flags))
		json_request(sink, as_request(op));
	else if (shown_connection(op, flags))
		json_connection(sink, as_connection(op));
	else if (as_call(op) && !flags)
		json_call(sink, as_call(op));
}

static void json_loss(struct sink *sink, const struct loss *loss)
{
	struct json *json = to_json(sink);
	struct out *out = json->out;

	json_open(out, "loss");
	json_number(out, "cpu", loss->cpu < 0 ? NONE : loss->cpu);
	json_number(out, "ts_ns", point(json, loss->until == NONE ? loss->from : loss->until));
	json_number(out, "count", loss->count);
	json_number(out, "from_ns", point(json, loss->from));
	json_number(out, "until_ns", point(json, loss->until));
	json_number(out, "input", loss->input);
	json_close(out);
}

static void json_join(struct sink *sink, const struct join_report *report)
{
	struct json *json = to_json(sink);
	struct out *out = json->out;

	json_open(out, "join");
	json_string(out, "client", report->client_name);
	json_string(out, "server", report->server_name);
	json_number(out, "client_input", report->client_input);
	json_number(out, "server_input", report->server_input);
	json_number(out, "requests", (s64)report->requests);
	json_number(out, "matched", (s64)report->matched);
	json_number(out, "ambiguous", (s64)report->ambiguous);
	json_key(out, "match_rate");
	if (report->requests)
		out_printf(out, "%.6g", (double)report->matched / (double)report->requests);
	else
		out_string(out, "null");
	json_number(out, "server_requests", (s64)report->server_requests);
	json_number(out, "server_unmatched", (s64)report->server_unmatched);
	json_number(out, "given_up", (s64)report->given_up);
	json_number(out, "offset_ns", duration(json, report->offset_ns));
	json_number(out, "uncertainty_ns", duration(json, report->uncertainty_ns));
	json_number(out, "offset_at_ns", point(json, report->offset_at));
	json_number(out, "drift_ppb", report->drift_ppb);
	json_close(out);
}

void json_open_summary(struct out *out, const struct summary *summary)
{
	json_open(out, "summary");
	json_number(out, "events", (s64)summary->events);
	json_number(out, "requests", (s64)summary->requests);
	json_number(out, "partial", (s64)summary->partial);
	json_number(out, "unfinished", (s64)summary->unfinished);
	json_number(out, "connections", (s64)summary->connections);
	json_number(out, "lost", summary->lost);
	json_number(out, "unparsed", (s64)summary->unparsed);
}

static void json_summary(struct sink *sink, const struct summary *summary)
{
	struct out *out = to_json(sink)->out;

	json_open_summary(out, summary);
	json_close(out);
}

static void json_destroy(struct sink *sink)
{
	free(to_json(sink));
}

struct sink *json_output(const struct output_config *config)
{
	struct json *json = xcalloc(1, sizeof(*json));

	json->sink = (struct sink){
		.header = json_header,
		.operation = json_operation,
		.loss = json_loss,
		.event = json_event,
		.join = json_join,
		.summary = json_summary,
		.destroy = json_destroy,
	};
	json->out = config->out;
	json->verbose = config->verbose;
	for (enum phase phase = 0; phase < NR_PHASES; phase++) {
		json->phase_name_lens[phase] = strlen(phase_name(phase));
		memcpy(json->phase_names[phase], phase_name(phase), json->phase_name_lens[phase]);
	}
	return call_tree_stage(CALL_LAST, &json->sink);
}
