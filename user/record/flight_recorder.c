// SPDX-License-Identifier: GPL-2.0
#include "record/flight_recorder.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "record/new_capture.h"
#include "record/snapshot.h"
#include "record/snapshot_names.h"
#include "source/kernel_tasks.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/intern.h"
#include "util/units.h"

/*
 * Of the memory that the user gives, the kernel's buffers start with a quarter,
 * and those of busy CPUs may grow by another quarter. The rest is the ring.
 */
#define KERNEL_SHARE 4
#define MIN_BUFFER_KB 8

/* A snapshot waits for what follows its trigger; after a disconnect, for the reconnect. */
#define AFTERMATH (500 * NS_PER_MS)
#define RECONNECT_WAIT (5 * NS_PER_S)

/* A storm of triggers makes a snapshot this often. */
#define SPACING (5 * NS_PER_S)

/* The most operations in a report. They wait in its buffer until its file is created. */
#define MAX_SHOWN 4

/* The triggers since the last snapshot. */
struct pending {
	u64 counts[NR_TRIGGERS];
	u64 total;
	s64 first_at;
	s64 due;
	bool is_unconfirmed; /* a stalled request may have ended while events were lost */
};

struct flight_recorder {
	struct sink sink;
	struct sink stall_sink; /* for requests that have been open for too long */
	struct sink story_sink; /* for all open requests, before events are dropped */
	struct sink doubt_sink; /* for requests that were open across a loss */
	const struct record_config *config;
	struct record_result *result;
	const struct triggers *triggers;
	struct logs *logs;
	struct reading *reading;
	struct sieve *sieve; /* may be NULL */
	s64 now; /* of the latest event */
	struct snapshot_names names;
	struct history history;
	struct pending pending;
	struct out out;
	struct output_config report;
	struct sink *printer;
	s64 taken;
	s64 taken_at;
	s64 asked_at; /* for a snapshot that is yet to be taken; TIME_MAX if there is none */
	s64 stalls_seen_at; /* requests that began before this belong to a stall that has fired */
	s64 doubts_checked_until; /* the start time up to which @doubt_sink has had its requests */
	bool is_over;
};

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

	/* Stock events show a request's end late, so the last snapshot may hold it already. */
	if (trigger == TRIGGER_NONE || flight->is_over || ts <= flight->taken_at)
		return false;
	if (!pending->total++)
		pending->first_at = ts;
	pending->counts[trigger]++;
	make_due(flight, ts + waits[trigger]);
	return pending->total <= MAX_SHOWN;
}

static void judge(struct flight_recorder *flight, const struct operation *op)
{
	enum trigger trigger = trigger_for(flight->triggers, op);

	if (trigger == TRIGGER_STALL && path_begin(&op->path) < flight->stalls_seen_at)
		return;
	if (fire(flight, trigger, op))
		sink_call(flight->printer, operation, op, 0);
}

static void on_stall(struct sink *sink, const struct operation *op, unsigned int flags UNUSED)
{
	judge(container_of(sink, struct flight_recorder, stall_sink), op);
}

static void on_open(struct sink *sink, const struct operation *op, unsigned int flags UNUSED)
{
	history_note(&container_of(sink, struct flight_recorder, story_sink)->history, op);
}

/*
 * Events were lost while @op was open, so its end may be among them. Ask the kernel.
 * If that is not possible, take the snapshot, and say that the stall is not certain.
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

static void on_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct flight_recorder *flight = container_of(sink, struct flight_recorder, sink);

	if (!flags) {
		history_note(&flight->history, op);
		judge(flight, op);
	} else if (flags == OP_EARLY && flight->pending.counts[TRIGGER_DISCONNECT] &&
		   !operation_is_local(op)) {
		make_due(flight, op->path.end + AFTERMATH);
	}
}

struct sink *flight_sink(struct flight_recorder *flight)
{
	return &flight->sink;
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
	out_printf(&flight->out, "Trigger: %s. The snapshot covers %s to %s.\n", snapshot->reason,
		   TIMESTAMP(snapshot->from), TIMESTAMP(snapshot->until));
	if (history_start(&flight->history) < snapshot->from)
		out_string(
			&flight->out,
			"It also has the earlier events of the requests that reach into that time.\n");
	if (flight->pending.is_unconfirmed)
		out_string(&flight->out,
			   "The stall is not certain: events were lost while the request was open, "
			   "and debugfs\ncould not be read.\n");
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

	if (snapshot_write(snapshot, flight->reading->source, &flight->history, err))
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

static void note_open_requests(struct flight_recorder *flight)
{
	reading_show_open(flight->reading, INT64_MIN, TIME_MAX, &flight->story_sink);
	timeline_show_maybe_open(flight->reading->stages.timeline, INT64_MIN, TIME_MAX,
				 &flight->story_sink);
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
		.from = flight->history.whole_from,
		.until = flight->now,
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
	if (flight->is_over)
		return;
	note_open_requests(flight);
	history_drop_all(&flight->history, flight->now);
}

/* A snapshot that is waiting for the aftermath is taken early, before its trigger is dropped. */
static void make_room_in_ring(struct flight_recorder *flight)
{
	struct history *history = &flight->history;

	if (flight->pending.total &&
	    flight->pending.first_at <= history->blocks[HISTORY_BLOCKS / 2].last_ts)
		take_snapshot(flight);
	if (!history_is_full(history))
		return;
	note_open_requests(flight);
	history_drop_oldest(history);
}

static void sift(struct flight_recorder *flight, const struct event *ev)
{
	struct reading *reading = flight->reading;
	s64 client, task;

	if (sieve_add(flight->sieve, ev, &client, &task))
		history_label_task(&flight->history, client, task);
	else if (ev->kind == EVENT_RECORD)
		history_label(&flight->history, decode(&reading->decoder, reading->source, ev));
}

void flight_take(struct flight_recorder *flight, const struct event *ev, bool is_decoded)
{
	struct history *history = &flight->history;
	bool is_kept = ev->kind == EVENT_RECORD || ev->kind == EVENT_LOSS;
	size_t nr_blocks = history->nr_blocks;

	flight->now = ev->ts;
	if (is_kept)
		history_add(history, ev);

	/* A request that spans two blocks has a story, and so needs its timeline. */
	if (unlikely(history->nr_blocks != nr_blocks) && flight->sieve)
		sieve_flush(flight->sieve);
	if (is_decoded && flight->sieve && !history_is_full(history)) {
		sift(flight, ev);
	} else if (is_decoded) {
		const struct step *step = reading_decode(flight->reading, ev);

		if (is_kept)
			history_label(history, step);
	}
	if (unlikely(history_is_full(history)))
		make_room_in_ring(flight);
}

static bool is_asked_for(struct flight_recorder *flight)
{
	if (flight->asked_at == TIME_MAX &&
	    flight->config->ops->wants_snapshot(flight->config->context))
		flight->asked_at = monotonic_ns();
	return flight->asked_at != TIME_MAX;
}

static void look_for_stalls(struct flight_recorder *flight)
{
	struct timeline *timeline = flight->reading->stages.timeline;
	s64 began_by = flight->now - flight->triggers->stall_ns;

	reading_show_open(flight->reading, flight->stalls_seen_at, began_by, &flight->stall_sink);
	timeline_show_maybe_open(timeline,
				 MAX(flight->stalls_seen_at, flight->doubts_checked_until + 1),
				 began_by, &flight->doubt_sink);
	flight->doubts_checked_until = began_by;
}

bool flight_attend(struct flight_recorder *flight)
{
	if (triggers_want(flight->triggers, TRIGGER_STALL) &&
	    !flight->pending.counts[TRIGGER_STALL])
		look_for_stalls(flight);
	if (flight->is_over)
		return false;

	/* The events from just before a request for a snapshot may still be in the kernel. */
	if (is_asked_for(flight) && flight->now >= flight->asked_at) {
		flight->asked_at = TIME_MAX;
		take_snapshot(flight);
	} else if (flight->now >= flight->pending.due) {
		take_snapshot(flight);
	}
	return !flight->is_over;
}

void flight_size_buffers(const struct record_config *config, struct source_config *source)
{
	s64 share_kb = (config->ring_bytes >> 10) / KERNEL_SHARE;

	if (source->buffer_kb)
		return;
	source->buffer_kb = MAX(share_kb / MAX(sysconf(_SC_NPROCESSORS_ONLN), 1), MIN_BUFFER_KB);
	source->growth_kb = share_kb;
}

struct flight_recorder *flight_open(const struct record_config *config, struct reading *reading,
				    struct sieve *sieve, struct logs *logs,
				    struct record_result *result)
{
	struct flight_recorder *flight = xcalloc(1, sizeof(*flight));
	s64 kernel_bytes = config->buffer_kb ? 0 : config->ring_bytes / KERNEL_SHARE * 2;

	snapshot_names_open(&flight->names, config->path, config->max_bytes, config->replace);
	if (!config->rotates && flight->names.bytes_left < OUT_BUFFER_SIZE) {
		result->room_taken_up_to = intern_string(flight->names.capture);
		free(flight);
		return NULL;
	}
	flight->config = config;
	flight->result = result;
	flight->triggers = &config->triggers;
	flight->logs = logs;
	flight->reading = reading;
	flight->sieve = sieve;
	flight->stalls_seen_at = INT64_MIN;
	flight->asked_at = TIME_MAX;
	flight->now = reading->source->info.base_ns;
	history_init(&flight->history, config->ring_bytes - kernel_bytes, flight->now);
	flight->sink.operation = on_operation;
	flight->stall_sink.operation = on_stall;
	flight->story_sink.operation = on_open;
	flight->doubt_sink.operation = on_doubtful_stall;
	flight->report = (struct output_config){ .out = &flight->out, .ascii = true };
	flight->printer = text_output(&flight->report);
	sink_call(flight->printer, header, &reading->source->info);
	await_triggers(flight);
	return flight;
}

void flight_finish(struct flight_recorder *flight)
{
	bool was_over = flight->is_over;

	flight->is_over = true;
	if (!was_over && (is_asked_for(flight) || flight->pending.total))
		take_snapshot(flight);
}

void flight_close(struct flight_recorder *flight)
{
	sink_call(flight->printer, destroy);
	history_free(&flight->history);
	free(flight);
}
