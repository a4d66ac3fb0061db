// SPDX-License-Identifier: GPL-2.0
#include "record/recorder.h"

#include <unistd.h>

#include "analysis/explain/explain.h"
#include "record/flight_recorder.h"
#include "record/new_capture.h"
#include "util/alloc.h"

/* Together these keep the file less than a second behind. */
#define POLL_PERIOD (100 * NS_PER_MS)
#define FLUSH_PERIOD (400 * NS_PER_MS)

#define LOSS_WARNING_PERIOD (60 * NS_PER_S)

struct recorder {
	const struct record_config *config;
	struct record_result *result;
	struct engine engine;
	struct reading reading;
	struct logs logs;
	struct sieve *sieve; /* NULL if every request needs its timeline */
	struct capture *capture; /* or */
	struct flight_recorder *flight;
	s64 flushed_at;
	s64 next_loss_warning;
	bool has_new_loss;
	bool is_stopping;
	bool is_cancelled;
};

/* The binding of the events that are stored although no timeline needs them. */
static char undecoded;

static void *bind_all(void *context, const struct event_type *type)
{
	struct binder decoder = decoder_binder(context);
	void *binding = decoder.bind(decoder.context, type);

	return binding ? binding : &undecoded;
}

static void pass_to_timelines(void *reading, const struct event *ev)
{
	reading_decode(reading, ev);
}

/* Without logs, timelines serve only the triggers, and the count of requests. */
static void spare_timelines(struct recorder *rec)
{
	const struct record_config *config = rec->config;
	const struct triggers *triggers = &config->triggers;
	unsigned int kept = GROUPS_OF_MODULE | GROUP_SERVER;
	struct sieve_config sieve = { NS_PER_S, &rec->result->traffic, pass_to_timelines,
				      &rec->reading };

	if (config->nr_logs || !(config->groups & GROUP_OP) ||
	    (config->ring_bytes && config->groups & ~kept))
		return;
	if (triggers_want(triggers, TRIGGER_SLOW))
		sieve.quick_ns = MIN(sieve.quick_ns, triggers->slow_ns / 2);
	if (triggers_want(triggers, TRIGGER_STALL))
		sieve.quick_ns = MIN(sieve.quick_ns, triggers->stall_ns);
	rec->reading.decoder.groups &= kept;
	rec->sieve = sieve_create(&sieve);
}

static int set_up(struct recorder *rec, struct error *err)
{
	const struct record_config *config = rec->config;
	struct source_config source = { .buffer_kb = config->buffer_kb };
	struct source *src;

	source.binder = (struct binder){ bind_all, &rec->reading.decoder };
	source.poll_ns = POLL_PERIOD;
	spare_timelines(rec);
	if (config->ring_bytes)
		flight_size_buffers(config, &source);
	src = rec->reading.source = config->ops->open_source(config->context, source, err);
	if (src && config->ring_bytes)
		rec->flight = flight_open(config, &rec->reading, rec->sieve, &rec->logs,
					  rec->result);
	else if (src)
		rec->capture = create_capture(config->path, config->replace, config->max_bytes, src,
					      src->info.base_ns, err);
	return rec->flight || rec->capture ? 0 : -1;
}

static struct sink *make_sink(struct engine *engine, struct error *err UNUSED)
{
	struct recorder *rec = container_of(engine, struct recorder, engine);
	static struct sink nothing;
	struct sink *sink = &nothing;

	if (rec->flight)
		sink = flight_sink(rec->flight);
	else if (rec->config->nr_logs)
		sink = explain_stage(logs_stage(&rec->logs, sink));
	return traffic_stage(&rec->result->traffic, sink);
}

struct open_request_finder {
	struct sink sink;
	bool found;
};

static void see_open_request(struct sink *sink, const struct operation *op UNUSED,
			     unsigned int flags UNUSED)
{
	container_of(sink, struct open_request_finder, sink)->found = true;
}

/* If the recorder is killed during a hang, only these notes show how long the hang had lasted. */
static void mark_time(struct recorder *rec, s64 now)
{
	struct open_request_finder finder = { .sink.operation = see_open_request };

	if (rec->reading.stages.timeline)
		reading_show_open(&rec->reading, INT64_MIN, now, &finder.sink);
	if (finder.found)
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
	if (rec->has_new_loss && now >= rec->next_loss_warning) {
		rec->config->ops->lost_events(rec->config->context, rec->reading.source);
		rec->next_loss_warning = now + LOSS_WARNING_PERIOD;
		rec->has_new_loss = false;
	}
	if (rec->flight && !flight_attend(rec->flight))
		return false;
	if (rec->capture && now - rec->flushed_at >= FLUSH_PERIOD && !flush(rec, now))
		return false;
	return !rec->config->ops->wants_stop(rec->config->context, rec->reading.source);
}

static void stop(struct recorder *rec)
{
	rec->is_stopping = true;
	rec->reading.source->ops->stop(rec->reading.source);
}

static void take_event(struct reading *reading, const struct event *ev)
{
	struct recorder *rec = container_of(reading, struct recorder, reading);
	bool is_decoded = ev->kind != EVENT_RECORD || ev->type->binding != &undecoded;
	s64 client, task;

	if (rec->flight) {
		flight_take(rec->flight, ev, is_decoded);
	} else {
		capture_add(rec->capture, ev);
		if (is_decoded && rec->sieve)
			sieve_add(rec->sieve, ev, &client, &task);
		else if (is_decoded)
			reading_decode(reading, ev);
	}
	if (ev->kind == EVENT_LOSS)
		rec->has_new_loss = true;
	if (ev->kind == EVENT_QUIET && !rec->is_stopping && !attend(rec, ev->ts))
		stop(rec);
}

/* The capture refers to its source, so it ends before that closes. */
static void end_capture(struct recorder *rec)
{
	struct record_result *result = rec->result;
	struct error err = { 0 };

	capture_note(rec->capture, "end");
	result->capture_failed = capture_end(rec->capture, &result->capture, &err);
	if (result->capture_failed)
		rec->config->ops->failed(rec->config->context, &err);

	/* A capture of nothing would only make the next attempt refuse to overwrite it. */
	if (rec->is_cancelled || !result->capture.events)
		unlink(rec->config->path);
}

static void finished(struct engine *engine, const struct reading *reading)
{
	struct recorder *rec = container_of(engine, struct recorder, engine);
	const struct source *src = reading->source;

	rec->result->source_notice = src->notice;
	rec->result->why_lost = src->why_lost;
	rec->result->source_failed = error_is_set(&src->damage);
	if (rec->result->source_failed)
		rec->config->ops->failed(rec->config->context, &src->damage);
	if (rec->capture)
		end_capture(rec);
	else
		flight_finish(rec->flight);
}

static void trace(struct recorder *rec)
{
	const struct record_config *config = rec->config;
	struct source *src = rec->reading.source;

	reading_use(&rec->reading, src);
	engine_send_header(&rec->engine, &src->info);
	if (rec->capture && !flush(rec, src->info.base_ns))
		stop(rec);
	else
		rec->is_cancelled = !config->ops->started(config->context);
	if (rec->is_cancelled)
		stop(rec);
	rec->reading.tap = take_event;
	reading_run_timelines(&rec->reading, config->groups);
	engine_finish(&rec->engine);
}

void recorder_run(const struct record_config *config, struct record_result *result)
{
	static const struct engine_ops ops = { .make_sink = make_sink, .finished = finished };
	struct recorder rec = { config, result, .engine = { &ops, .groups = config->groups } };
	struct error err = { 0 };

	*result = (struct record_result){ 0 };
	reading_init(&rec.reading, &rec.engine);
	if (set_up(&rec, &err)) {
		if (error_is_set(&err))
			config->ops->failed(config->context, &err);
		reading_close(&rec.reading);
	} else {
		logs_open(&rec.logs, config);
		trace(&rec);
	}
	if (rec.flight)
		flight_close(rec.flight);
	sieve_destroy(rec.sieve);
	if (rec.logs.config)
		logs_close(&rec.logs);
	result->summary = rec.engine.summary;
}
