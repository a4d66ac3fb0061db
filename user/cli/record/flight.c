// SPDX-License-Identifier: GPL-2.0
#include "cli/record/flight.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/record/series.h"
#include "cli/record/signals.h"
#include "cli/record/snapshot.h"
#include "cli/record/target.h"
#include "source/ftrace.h"
#include "util/alloc.h"
#include "util/units.h"

#define DEFAULT_MAX_DISK (1LL << 30)
#define MIN_RING_KB 16

/* A snapshot waits for what follows its trigger; after a disconnect, for the reconnect. */
#define AFTERMATH (500 * NS_PER_MS)
#define RECONNECT_WAIT (5 * NS_PER_S)

/* A storm of triggers makes a snapshot this often. */
#define SPACING (5 * NS_PER_S)

/* So few fit in the report's buffer, where they wait for its file. */
#define MAX_SHOWN 4

/* The triggers since the last snapshot. */
struct pending {
	u64 counts[NR_TRIGGERS];
	u64 total;
	s64 first_at;
	s64 first_began; /* the operation behind that one */
	s64 due;
};

struct flight_recorder {
	struct sink sink;
	const struct options *options;
	const struct triggers *triggers;
	struct logs *logs;
	struct source *ring;
	struct series series;
	struct prelude prelude;
	struct pending pending;
	struct out out;
	struct output_config report;
	struct sink *printer;
	s64 taken;
	s64 taken_at;
	s64 stalls_seen_at; /* requests that began before this belong to a stall that has fired */
	bool is_over;
	int status;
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

	/* The watch lags behind, so the last snapshot may have had it already. */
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

static void on_connection(struct sink *sink, const struct connection *conn)
{
	struct flight_recorder *flight = to_flight(sink);

	if (fire(flight, trigger_for_connection(flight->triggers, conn), &conn->op))
		sink_call(flight->printer, operation, &conn->op, 0);
}

static void on_connected(struct sink *sink, const struct connection *conn)
{
	struct flight_recorder *flight = to_flight(sink);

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
			   snapshot->has_wrapped ? "raise --ring" :
						   "the last snapshot emptied the ring");
	out_char(&flight->out, '\n');
}

static int write_report(struct flight_recorder *flight, const struct snapshot *snapshot,
			struct error *err)
{
	const char *path = flight->series.report;
	struct out *out = &flight->out;

	out->fd = target_create(path, snapshot->force, err);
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

static void end_for_room(struct flight_recorder *flight)
{
	message("--max-disk leaves no room for another snapshot");
	flight->is_over = true;
}

static int save(struct flight_recorder *flight, struct snapshot *snapshot, struct error *err)
{
	struct series *series = &flight->series;
	s64 size;

	if (snapshot_write(snapshot, flight->ring, &flight->prelude, err))
		return -1;

	/* It would lack its end, which is what it was taken for. */
	if (snapshot->result.full) {
		unlink(snapshot->path);
		message("%s: the snapshot is too large", snapshot->reason);
		end_for_room(flight);
		return 0;
	}
	if (error_is_set(&snapshot->result.notice))
		message("%s", snapshot->result.notice.text);
	if (write_report(flight, snapshot, err))
		return -1;
	size = series_charge(series);
	message("%s: wrote %s, with the last %s, and its findings in %s", snapshot->reason,
		series->capture, DURATION(snapshot->until - snapshot->from), series->report);
	if (++flight->taken == flight->options->record.count)
		flight->is_over = true;
	else if (series->bytes_left < size)
		end_for_room(flight);
	return 0;
}

static void await_triggers(struct flight_recorder *flight)
{
	flight->pending = (struct pending){ .due = TIME_MAX };
	out_init(&flight->out, -1);
}

static void take_snapshot(struct flight_recorder *flight)
{
	char reason[256];
	struct snapshot snapshot = {
		.path = flight->series.capture,
		.force = flight->options->force,
		.max_bytes = MAX(flight->series.bytes_left - OUT_BUFFER_SIZE / 4, 0),
		.reason = reason,
		.previous_until = flight->taken_at,
	};
	struct error err = { 0 };

	describe_reason(&flight->pending, reason, sizeof(reason));
	series_advance(&flight->series, snapshot.force);
	if (flight->pending.total)
		flight->status = STATUS_TRIGGERED;
	if (save(flight, &snapshot, &err)) {
		message("%s", err.text);
		flight->status = STATUS_FAILED;
		flight->is_over = true;
	}
	flight->taken_at = snapshot.until;
	if (flight->pending.counts[TRIGGER_STALL])
		flight->stalls_seen_at = snapshot.until;
	await_triggers(flight);
}

/* Waiting ends early once the ring holds less from before the trigger than from after it. */
static bool is_due(struct flight_recorder *flight, s64 now)
{
	const struct pending *pending = &flight->pending;
	s64 whole_from;

	if (!pending->total || now >= pending->due)
		return pending->total;
	whole_from = ftrace_whole_from(flight->ring);
	return whole_from != NONE && pending->first_began - whole_from < now - pending->first_at;
}

bool flight_attend(struct flight_recorder *flight, struct timeline *watch, s64 now)
{
	if (triggers_want(flight->triggers, TRIGGER_STALL) &&
	    !flight->pending.counts[TRIGGER_STALL])
		timeline_show_open(watch, flight->stalls_seen_at, now - flight->triggers->stall_ns,
				   &flight->sink);
	if (!flight->is_over && (signals_want_snapshot() || is_due(flight, now)))
		take_snapshot(flight);
	return !flight->is_over;
}

static int open_series(struct flight_recorder *flight, struct error *err)
{
	const struct options *options = flight->options;
	s64 max_disk = options->record.max_disk;

	if (max_disk == NONE)
		max_disk = MAX(DEFAULT_MAX_DISK, options->record.ring_bytes);
	series_open(&flight->series, options->output_path, max_disk, options->force);
	if (flight->series.bytes_left < OUT_BUFFER_SIZE)
		return fail(err, "%s and the snapshots before it take up the %s of --max-disk",
			    flight->series.capture, BYTES(max_disk));
	return 0;
}

struct flight_recorder *flight_open(const struct options *options, struct source_config config,
				    struct logs *logs, struct error *err)
{
	struct flight_recorder *flight = xcalloc(1, sizeof(*flight));
	s64 cpus = MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);

	flight->options = options;
	flight->triggers = &options->record.triggers;
	flight->logs = logs;
	config.buffer_kb = MAX((options->record.ring_bytes >> 10) / cpus, MIN_RING_KB);
	if (open_series(flight, err) || !(flight->ring = source_open_ftrace(&config, err))) {
		free(flight);
		return NULL;
	}
	flight->sink = (struct sink){
		.operation = on_operation,
	};
	flight->report = (struct output_config){ .out = &flight->out, .ascii = true };
	flight->printer = text_output(&flight->report);
	sink_call(flight->printer, header, &flight->ring->info);
	await_triggers(flight);
	return flight;
}

int flight_close(struct flight_recorder *flight)
{
	int status;

	if (!flight->is_over && (signals_want_snapshot() || flight->pending.total))
		take_snapshot(flight);
	status = flight->status;
	sink_call(flight->printer, destroy);
	source_close(flight->ring);
	prelude_clear(&flight->prelude);
	free(flight);
	return status;
}
