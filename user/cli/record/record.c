// SPDX-License-Identifier: GPL-2.0
/* The record command: one live trace, which is either stored, or watched for triggers. */
#include <unistd.h>

#include "analysis/finding.h"
#include "analysis/traffic.h"
#include "cli/pipeline.h"
#include "cli/record/flight.h"
#include "cli/record/job.h"
#include "cli/record/signals.h"
#include "cli/record/target.h"
#include "cli/session.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/units.h"

/* Together these keep the file less than a second behind. */
#define POLL_PERIOD (100 * NS_PER_MS)
#define FLUSH_PERIOD (400 * NS_PER_MS)

#define CONNECTIONS_BUFFER_KB 256

struct recorder {
	const struct options *options;
	struct live_events events;
	struct event_name *watched;
	struct decoder decoder;
	struct source *source;
	struct pipeline pipeline;
	struct sink *sink;
	struct summary summary;
	struct traffic traffic;
	u64 last_id;
	struct job job;
	struct logs logs;
	struct capture *capture; /* or */
	struct flight_recorder *flight;
	s64 flushed_at;
	bool is_stopping;
	int status;
};

/* The binding of the events that are stored although no timeline needs them. */
static char undecoded;

static void *bind_undecoded(void *context UNUSED, const struct event_type *type UNUSED)
{
	return &undecoded;
}

static void *bind_all(void *context, const struct event_type *type)
{
	struct binder decoder = decoder_binder(context);
	void *binding = decoder.bind(decoder.context, type);

	return binding ? binding : &undecoded;
}

static void complain(struct recorder *rec, const struct error *err)
{
	message("%s", err->text);
	rec->status = STATUS_FAILED;
}

/* Here --event adds to the default groups, and does not replace them. */
static int choose_events(struct recorder *rec, struct error *err)
{
	struct options wanted = *rec->options;

	wanted.groups = pipeline_groups(wanted.groups);
	wanted.event_glob = NULL;
	if (live_choose_events(&wanted, &rec->events, err))
		return -1;
	if (!rec->options->event_glob)
		return 0;
	wanted.groups = rec->events.groups;
	wanted.event_glob = rec->options->event_glob;
	free(rec->events.at);
	return live_choose_events(&wanted, &rec->events, err);
}

/* A stall's report shows the request in full, as the ring may have overwritten it. */
static enum event_role watched_role(const struct recorder *rec)
{
	const struct triggers *triggers = &rec->options->record.triggers;
	unsigned int needs_no_requests = rec->events.groups & GROUPS_OF_MODULE ?
						 BIT(TRIGGER_DISCONNECT) :
						 0;

	if (triggers_want(triggers, TRIGGER_STALL))
		return ROLE_DETAIL;
	return rec->job.pid || triggers->wanted & ~needs_no_requests ? ROLE_OUTLINE :
								       ROLE_CONNECTION;
}

/* Start the ring with @config's events, and leave in @config those for the watch. */
static int open_flight(struct recorder *rec, struct source_config *config, struct error *err)
{
	struct source_config ring = *config;
	enum event_role role = watched_role(rec);

	ring.binder = (struct binder){ bind_undecoded, NULL };
	rec->flight = flight_open(rec->options, ring, &rec->logs, err);
	if (!rec->flight)
		return -1;
	config->nr_events = 0;
	for (size_t i = 0; i < ring.nr_events; i++)
		if (event_role(ring.events[i].name) <= role)
			*APPEND(rec->watched, config->nr_events) = ring.events[i];
	config->events = rec->watched;
	if (role == ROLE_CONNECTION && !config->buffer_kb)
		config->buffer_kb = CONNECTIONS_BUFFER_KB;
	return 0;
}

static int open_sources(struct recorder *rec, struct error *err)
{
	const struct options *options = rec->options;
	struct source_config config = {
		.binder = { bind_all, &rec->decoder },
		.buffer_kb = options->buffer_kb,
		.poll_ns = POLL_PERIOD,
	};

	if (choose_events(rec, err))
		return -1;
	rec->decoder.groups = rec->events.groups;
	config.events = rec->events.at;
	config.nr_events = rec->events.count;
	if (options->record.ring_bytes && open_flight(rec, &config, err))
		return -1;
	rec->source = live_source_open(options->source, &config, err);
	return rec->source ? 0 : -1;
}

static int open_capture(struct recorder *rec, struct error *err)
{
	const struct options *options = rec->options;
	s64 max_disk = options->record.max_disk;

	rec->capture = target_begin_capture(options->output_path, options->force,
					    max_disk == NONE ? UINT64_MAX : (u64)max_disk,
					    rec->source, rec->source->info.base_ns, err);
	return rec->capture ? 0 : -1;
}

static struct sink *make_sink(struct recorder *rec)
{
	static struct sink nothing;
	struct sink *sink = &nothing;

	if (rec->flight)
		sink = flight_sink(rec->flight);
	else if (rec->options->record.nr_logs)
		sink = explain_stage(logs_stage(&rec->logs, sink));
	return traffic_stage(&rec->traffic, sink);
}

static void see_open_request(struct sink *sink, const struct operation *op UNUSED,
			     unsigned int flags UNUSED)
{
	sink->operation = NULL;
}

/* If the recorder is killed while a request hangs, only this shows how long it had. */
static void mark_time(struct recorder *rec, s64 now)
{
	struct sink witness = { .operation = see_open_request };

	timeline_show_open(rec->pipeline.input->timeline, 0, now, &witness);
	if (!witness.operation)
		capture_note(rec->capture, "no event since the last; a request is open");
}

static bool flush(struct recorder *rec, s64 now)
{
	rec->flushed_at = now;
	if (capture_is_idle(rec->capture))
		mark_time(rec, now);
	if (!capture_flush(rec->capture))
		return false;
	logs_flush(&rec->logs);
	return true;
}

/* False when the recording should end. */
static bool attend(struct recorder *rec, s64 now)
{
	s64 duration = rec->options->duration_ns;

	if (rec->flight && !flight_attend(rec->flight, rec->pipeline.input->timeline, now))
		return false;
	if (rec->capture && now - rec->flushed_at >= FLUSH_PERIOD && !flush(rec, now))
		return false;
	return !job_has_ended(&rec->job) && !signals_want_stop() &&
	       (duration == NONE || monotonic_ns() - rec->source->info.base_ns < duration);
}

static void stop(struct recorder *rec)
{
	rec->is_stopping = true;
	rec->source->ops->stop(rec->source);
}

static void take(struct recorder *rec, const struct event *ev)
{
	const struct step *step = NULL;

	if (rec->capture)
		capture_add(rec->capture, ev);
	if (ev->kind != EVENT_RECORD || ev->type->binding != &undecoded)
		step = pipeline_take(&rec->pipeline, ev);
	if (step && rec->flight)
		flight_step(rec->flight, step);
	if (ev->kind == EVENT_QUIET && !rec->is_stopping && !attend(rec, ev->ts))
		stop(rec);
}

static void trace(struct recorder *rec)
{
	struct source *src = rec->source;
	const struct event *ev;

	rec->sink = make_sink(rec);
	sink_call(rec->sink, header, &src->info);
	pipeline_open(&rec->pipeline, src, &rec->decoder, rec->events.groups,
		      &(struct join_config){ rec->sink, &rec->summary, &rec->last_id, false });
	live_announce(rec->options, &rec->events, rec->job.pid ? rec->job.name : NULL);
	if ((rec->capture && !flush(rec, src->info.base_ns)) || !job_start(&rec->job))
		stop(rec);
	while ((ev = source_next(src)))
		take(rec, ev);
	pipeline_finish(&rec->pipeline);
	rec->summary.events = src->events;
	sink_call(rec->sink, summary, &rec->summary);
	sink_call(rec->sink, destroy);
	if (error_is_set(&src->notice))
		message("%s", src->notice.text);
	if (error_is_set(&src->damage))
		complain(rec, &src->damage);
}

static void close_capture(struct recorder *rec)
{
	const char *path = rec->options->output_path;
	struct capture_result result;
	struct error err = { 0 };

	capture_note(rec->capture, "end");
	if (capture_end(rec->capture, &result, &err)) {
		complain(rec, &err);
		if (result.events)
			message("%s holds the first %s events", path, COUNT(result.events));
	} else if (!rec->job.start_error) {
		if (error_is_set(&result.notice))
			message("%s", result.notice.text);
		if (result.full)
			message("%s reached --max-disk, which ended the recording", path);
		message("wrote %s events to %s (%s)", COUNT(result.events), path,
			BYTES((s64)result.bytes));
	}

	/* It would only stand in the way of the next try. */
	if (rec->job.start_error || !result.events)
		unlink(path);
}

static void report_traffic(const struct recorder *rec)
{
	const struct traffic *traffic = &rec->traffic;
	const struct summary *summary = &rec->summary;
	bool is_exact = !summary->losses && !traffic->unmeasured;

	if (rec->job.start_error || (rec->options->record.ring_bytes && !rec->job.pid))
		return;
	message("%s%s request%s on this host while recording, with %s%s bytes sent and %s received",
		summary->losses ? "at least " : "", COUNT(traffic->requests),
		PLURAL(traffic->requests), is_exact ? "" : "at least ", COUNT(traffic->sent),
		COUNT(traffic->received));
}

static void report_losses(const struct recorder *rec)
{
	const struct summary *summary = &rec->summary;

	if (summary->losses && !error_is_set(&rec->source->damage))
		message("%s%sevents were lost%s; raise --buffer-size, or trace fewer groups",
			summary->lost == NONE ? "" : COUNT(summary->lost),
			summary->lost == NONE ? "" : " ",
			rec->flight ? ", and triggers may have been" : "");
}

/* Tracing ends first, as a command may go on for long after it. */
static void close_all(struct recorder *rec)
{
	if (rec->capture)
		close_capture(rec);
	if (rec->source) {
		report_losses(rec);
		source_close(rec->source);
	}
	if (rec->flight) {
		int status = flight_close(rec->flight);

		rec->status = rec->status ? rec->status : status;
	}
	logs_close(&rec->logs);
	if (rec->logs.failed)
		rec->status = STATUS_FAILED;
	decoder_clear(&rec->decoder);
	free(rec->watched);
	free(rec->events.at);
}

static int find_job(struct recorder *rec, struct error *err)
{
	const struct options *options = rec->options;

	if (options->nr_args)
		return job_prepare(&rec->job, options->args, err);
	return options->record.pid ? job_attach(&rec->job, options->record.pid, err) : 0;
}

static int set_up(struct recorder *rec, struct error *err)
{
	const struct options *options = rec->options;
	bool has_ring = options->record.ring_bytes;

	/* Snapshots take the next free name. */
	if (target_check(options->output_path, options->force || has_ring, err) ||
	    find_job(rec, err))
		return -1;
	signals_catch(rec->job.is_child ? rec->job.pid : 0, has_ring);
	if (open_sources(rec, err) || (!has_ring && open_capture(rec, err)))
		return -1;
	target_warn_of_nfs(options->output_path);
	logs_open(&rec->logs, options);
	return 0;
}

static const char *misuse(const struct options *options)
{
	const struct record_options *record = &options->record;

	if (!options->output_path || !strcmp(options->output_path, "-"))
		return "record needs a file to write: -o FILE";
	if (record->pid && options->nr_args)
		return "record takes --pid or a command, not both";
	if (!record->ring_bytes && (record->triggers.wanted || record->count))
		return "--trigger and --count need --ring";
	if (record->ring_bytes && options->source != LIVE_FTRACE)
		return "--ring needs --source ftrace";
	if (!record->nr_logs && options_given(options, TAKES_REQUEST_FILTERS | TAKES_EVENT_FILTERS))
		return "filters apply to --log only; a capture keeps every event";
	return NULL;
}

static int run(const struct options *options)
{
	struct recorder rec = { .options = options };
	const char *wrong = misuse(options);
	struct error err = { 0 };
	int job_status;

	if (wrong)
		return usage_error("%s", wrong);
	if (set_up(&rec, &err))
		complain(&rec, &err);
	else
		trace(&rec);
	close_all(&rec);
	if (!rec.job.started_at) {
		job_cancel(&rec.job);
		return rec.status;
	}
	job_status = job_finish(&rec.job);
	report_traffic(&rec);
	return rec.status ? rec.status : job_status;
}

const struct command record_command = {
	.name = "record",
	.args = "-o FILE [options] [--pid PID | -- COMMAND...]",
	.purpose = "write a capture, or snapshots when something goes wrong",
	.takes = TAKES_LIVE | TAKES_EVENT_GLOB | TAKES_OUTPUT_FILE | TAKES_RECORD |
		 TAKES_REQUEST_FILTERS | TAKES_EVENT_FILTERS,
	.run = run,
};
