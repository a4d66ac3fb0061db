// SPDX-License-Identifier: GPL-2.0
#include "record/flight_recorder.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "record/new_capture.h"
#include "record/snapshot.h"
#include "record/snapshot_names.h"
#include "source/ftrace.h"
#include "source/kernel_tasks.h"
#include "util/alloc.h"
#include "util/intern.h"
#include "util/units.h"

#define MIN_RING_KB 16

/* A snapshot waits for what follows its trigger; after a disconnect, for the reconnect. */
#define AFTERMATH (500 * NS_PER_MS)
#define RECONNECT_WAIT (5 * NS_PER_S)

/* A client that reconnects within this time needed the connection. */
#define PROMPT_RECONNECT NS_PER_S
#define MAX_IDLE_CLOSES 64

/* A storm of triggers makes a snapshot this often. */
#define SPACING (5 * NS_PER_S)

/* The most operations in a report. They wait in its buffer until its file is created. */
#define MAX_SHOWN 4

/* The triggers since the last snapshot. */
struct pending {
	u64 counts[NR_TRIGGERS];
	u64 total;
	s64 first_at;
	s64 first_began; /* the start of the first trigger's operation */
	s64 due;
	bool is_unconfirmed; /* a stalled request may have ended while events were lost */
};

struct flight_recorder {
	struct sink sink;
	struct sink doubt_sink; /* for requests that were open across a loss */
	const struct record_config *config;
	struct record_result *result;
	const struct triggers *triggers;
	struct logs *logs;
	struct source *ring;
	struct snapshot_names names;
	struct prelude prelude;
	struct pending pending;
	struct out out;
	struct output_config report;
	struct sink *printer;
	s64 taken;
	s64 taken_at;
	s64 stalls_seen_at; /* requests that began before this belong to a stall that has fired */
	s64 doubts_checked_until; /* the start time up to which @doubt_sink has had its requests */
	s64 idle_closes[MAX_IDLE_CLOSES]; /* the ids of the latest connections that did not fire */
	size_t nr_idle_closes;
	bool is_over;
};

static struct flight_recorder *to_flight(struct sink *sink)
{
	return container_of(sink, struct flight_recorder, sink);
}

static void make_due(struct flight_recorder *flight, s64 ts)
{
	s64 earliest = flight->taken ? flight->taken_at + SPACING : 0;

	flight->pending.due = MIN(flight->pending.due, MAX(ts, earliest));
}

/* Returns whether the report should show @op. */
static bool fire(struct flight_recorder *flight, enum trigger trigger, const struct operation *op)
{
	static const s64 waits[NR_TRIGGERS] = {
		[TRIGGER_SLOW] = AFTERMATH,
		[TRIGGER_ERROR] = AFTERMATH,
		[TRIGGER_DISCONNECT] = RECONNECT_WAIT,
	};
	struct pending *pending = &flight->pending;
	s64 ts = op->path.end;

	/* The watch lags behind the ring, so the last snapshot may hold this operation already. */
	if (trigger == TRIGGER_NONE || flight->is_over || ts <= flight->taken_at)
		return false;
	if (!pending->total++) {
		pending->first_at = ts;
		pending->first_began = trigger == TRIGGER_DISCONNECT ? ts : path_begin(&op->path);
	}
	pending->counts[trigger]++;
	make_due(flight, ts + waits[trigger]);
	return pending->total <= MAX_SHOWN;
}

static void on_request(struct sink *sink, const struct request *req)
{
	struct flight_recorder *flight = to_flight(sink);
	enum trigger trigger = trigger_for_request(flight->triggers, req);

	if (trigger == TRIGGER_STALL && path_begin(&req->op.path) < flight->stalls_seen_at)
		return;
	if (fire(flight, trigger, &req->op))
		sink_call(flight->printer, operation, &req->op, 0);
}

/*
 * The watch lost events while @op was open, so its end may be among them. Ask the
 * kernel. If that is not possible, take the snapshot: the ring has lost nothing.
 */
static void on_doubtful_stall(struct sink *sink, const struct operation *op,
			      unsigned int flags UNUSED)
{
	struct flight_recorder *flight = container_of(sink, struct flight_recorder, doubt_sink);
	const struct request *req = as_request(op);
	enum task_presence presence;

	if (operation_is_local(op) || flight->pending.counts[TRIGGER_STALL] >= MAX_SHOWN)
		return;
	presence = kernel_task_presence(req->client, req->task, req->xid);
	if (presence == TASK_ABSENT || !fire(flight, TRIGGER_STALL, op))
		return;
	flight->pending.is_unconfirmed |= presence == TASK_PRESENCE_UNKNOWN;
	sink_call(flight->printer, operation, op, 0);
}

static void on_connection(struct sink *sink, const struct connection *conn)
{
	struct flight_recorder *flight = to_flight(sink);

	if (fire(flight, trigger_for_connection(flight->triggers, conn), &conn->op))
		sink_call(flight->printer, operation, &conn->op, 0);
	else if (triggers_want(flight->triggers, TRIGGER_DISCONNECT) &&
		 !operation_is_local(&conn->op) && connection_closed_idle(conn))
		flight->idle_closes[flight->nr_idle_closes++ % MAX_IDLE_CLOSES] = (s64)conn->op.id;
}

/*
 * The watch may have no request events, and then every old connection looks idle
 * when the server closes it. A prompt reconnect shows that it was in use after all.
 */
static bool replaces_busy_connection(const struct flight_recorder *flight,
				     const struct connection *conn)
{
	for (size_t i = 0; i < MIN(flight->nr_idle_closes, MAX_IDLE_CLOSES); i++)
		if (flight->idle_closes[i] == conn->previous)
			return conn->gap_ns != NONE && conn->gap_ns < PROMPT_RECONNECT;
	return false;
}

static void on_connected(struct sink *sink, const struct connection *conn)
{
	struct flight_recorder *flight = to_flight(sink);

	if (replaces_busy_connection(flight, conn))
		fire(flight, TRIGGER_DISCONNECT, &conn->op);
	if (flight->pending.counts[TRIGGER_DISCONNECT] && !operation_is_local(&conn->op))
		make_due(flight, conn->op.path.end + AFTERMATH);
}

static void on_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	if (shown_request(op, flags))
		on_request(sink, as_request(op));
	else if (shown_connection(op, flags))
		on_connection(sink, as_connection(op));
	else if (flags == OP_EARLY)
		on_connected(sink, as_connection(op));
}

struct sink *flight_sink(struct flight_recorder *flight)
{
	return &flight->sink;
}

void flight_step(struct flight_recorder *flight, const struct step *step)
{
	prelude_keep(&flight->prelude, step);
}

/* "stall, disconnect (2 times)", or "SIGUSR2". */
static void describe_reason(const struct pending *pending, char *text, size_t size)
{
	size_t len = 0;

	snprintf(text, size, "SIGUSR2");
	for (enum trigger trigger = TRIGGER_NONE + 1; trigger < NR_TRIGGERS; trigger++) {
		u64 count = pending->counts[trigger];

		if (count)
			len += snprintf(text + len, size - len, "%s%s", len ? ", " : "",
					trigger_names[trigger]);
		if (count > 1)
			len += snprintf(text + len, size - len, " (%s times)", COUNT(count));
	}
}

static void describe_reach(struct flight_recorder *flight, const struct snapshot *snapshot)
{
	s64 missed = flight->pending.total ? snapshot->from - flight->pending.first_began : 0;

	out_printf(&flight->out, "Trigger: %s. The snapshot covers %s to %s.\n", snapshot->reason,
		   TIMESTAMP(snapshot->from), TIMESTAMP(snapshot->until));
	if (missed > 0)
		out_printf(&flight->out,
			   "It lacks the first %s of the first operation above: %s.\n",
			   DURATION(missed),
			   snapshot->has_wrapped ? "use a larger ring" :
						   "the last snapshot emptied the ring");
	if (flight->pending.is_unconfirmed)
		out_string(
			&flight->out,
			"The stall is not certain: events were lost while the request was open, "
			"and debugfs\ncould not be read. The findings below do not depend on it.\n");
	out_char(&flight->out, '\n');
}

static int write_report(struct flight_recorder *flight, const struct snapshot *snapshot,
			struct error *err)
{
	const char *path = snapshot->report_path;
	struct out *out = &flight->out;

	out->fd = create_private_file(path, snapshot->replace, err);
	if (out->fd < 0)
		return -1;
	describe_reach(flight, snapshot);
	snapshot_explain(snapshot, &flight->report, flight->logs, err);
	logs_flush(flight->logs);
	out_flush(out);
	if (close(out->fd) && !out->error)
		out->error = errno;
	if (out->error)
		error_set(err, "%s: cannot write it: %s", path, strerror(out->error));
	return error_is_set(err) ? -1 : 0;
}

static int save(struct flight_recorder *flight, struct snapshot *snapshot, struct error *err)
{
	const struct record_config *config = flight->config;
	struct snapshot_names *names = &flight->names;
	s64 size;

	if (snapshot_write(snapshot, flight->ring, &flight->prelude, err))
		return -1;

	/* A snapshot that was cut short lacks its end, where the trigger is. */
	if (snapshot->result.full)
		unlink(snapshot->path);
	else if (write_report(flight, snapshot, err))
		return -1;
	config->ops->snapshot_taken(config->context, snapshot);
	size = snapshot_names_charge(names);
	if (!snapshot->result.full && ++flight->taken == config->max_snapshots)
		flight->is_over = true;
	else if (snapshot->result.full || (!config->rotates && names->bytes_left < size))
		flight->is_over = flight->result->ran_out_of_room = true;
	return 0;
}

static void await_triggers(struct flight_recorder *flight)
{
	flight->pending = (struct pending){ .due = TIME_MAX };
	out_init(&flight->out, -1);
}

/* A snapshot is no larger than its ring, plus the formats and the report. */
static u64 make_room(struct flight_recorder *flight)
{
	const struct record_config *config = flight->config;
	s64 needed = MIN(config->ring_bytes + OUT_BUFFER_SIZE, config->max_bytes);
	u64 deleted = 0;

	while (config->rotates && flight->names.bytes_left < needed &&
	       snapshot_names_delete_oldest(&flight->names))
		deleted++;
	return deleted;
}

static void take_snapshot(struct flight_recorder *flight)
{
	u64 nr_deleted = make_room(flight);
	char reason[256];
	struct snapshot snapshot = {
		.path = flight->names.capture,
		.report_path = flight->names.report,
		.replace = flight->config->replace,
		.max_bytes = MAX(flight->names.bytes_left - OUT_BUFFER_SIZE / 4, 0),
		.reason = reason,
		.nr_deleted = nr_deleted,
		.previous_until = flight->taken_at,
	};
	struct error err = { 0 };

	describe_reason(&flight->pending, reason, sizeof(reason));
	snapshot_names_advance(&flight->names, snapshot.replace);
	if (flight->pending.total)
		flight->result->was_triggered = true;
	if (save(flight, &snapshot, &err)) {
		flight->config->ops->failed(flight->config->context, &err);
		flight->is_over = true;
	}
	flight->taken_at = snapshot.until;
	if (flight->pending.counts[TRIGGER_STALL])
		flight->stalls_seen_at = snapshot.until;
	await_triggers(flight);
}

static bool is_asked_for(const struct flight_recorder *flight)
{
	return flight->config->ops->wants_snapshot(flight->config->context);
}

/*
 * A busy ring would overwrite the trigger while the snapshot waits for the aftermath.
 * So the wait ends once the ring holds less from before the trigger than from after it.
 */
static bool is_due(struct flight_recorder *flight, s64 now)
{
	const struct pending *pending = &flight->pending;
	s64 whole_from;

	if (!pending->total || now >= pending->due)
		return pending->total;
	whole_from = ftrace_whole_from(flight->ring);
	return whole_from != NONE && pending->first_began - whole_from < now - pending->first_at;
}

static void look_for_stalls(struct flight_recorder *flight, struct timeline *watch, s64 now)
{
	s64 began_by = now - flight->triggers->stall_ns;

	timeline_show_open(watch, flight->stalls_seen_at, began_by, &flight->sink);
	timeline_show_maybe_open(watch,
				 MAX(flight->stalls_seen_at, flight->doubts_checked_until + 1),
				 began_by, &flight->doubt_sink);
	flight->doubts_checked_until = began_by;
}

bool flight_attend(struct flight_recorder *flight, struct timeline *watch, s64 now)
{
	if (triggers_want(flight->triggers, TRIGGER_STALL) &&
	    !flight->pending.counts[TRIGGER_STALL])
		look_for_stalls(flight, watch, now);
	if (!flight->is_over && (is_asked_for(flight) || is_due(flight, now)))
		take_snapshot(flight);
	return !flight->is_over;
}

struct flight_recorder *flight_open(const struct record_config *config, struct source_config ring,
				    struct logs *logs, struct record_result *result,
				    struct error *err)
{
	struct flight_recorder *flight = xcalloc(1, sizeof(*flight));
	s64 cpus = MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);

	flight->config = config;
	flight->result = result;
	flight->triggers = &config->triggers;
	flight->logs = logs;
	ring.buffer_kb = MAX((config->ring_bytes >> 10) / cpus, MIN_RING_KB);
	snapshot_names_open(&flight->names, config->path, config->max_bytes, config->replace);
	if (!config->rotates && flight->names.bytes_left < OUT_BUFFER_SIZE)
		result->room_taken_up_to = intern_string(flight->names.capture);
	else
		flight->ring = config->open_source(&ring, err);
	if (!flight->ring) {
		free(flight);
		return NULL;
	}
	flight->sink.operation = on_operation;
	flight->doubt_sink.operation = on_doubtful_stall;
	flight->report = (struct output_config){ .out = &flight->out, .ascii = true };
	flight->printer = text_output(&flight->report);
	sink_call(flight->printer, header, &flight->ring->info);
	await_triggers(flight);
	return flight;
}

void flight_close(struct flight_recorder *flight)
{
	if (!flight->is_over && (is_asked_for(flight) || flight->pending.total))
		take_snapshot(flight);
	sink_call(flight->printer, destroy);
	source_close(flight->ring);
	prelude_clear(&flight->prelude);
	free(flight);
}
