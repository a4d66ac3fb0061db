// SPDX-License-Identifier: GPL-2.0
#include "engine/engine.h"

#include "engine/several.h"

#define EVENTS_BETWEEN_CHECKS 4096

void engine_send_header(struct engine *engine, const struct trace_info *info)
{
	if (!engine->has_header)
		sink_call(engine->sink, header, info);
	engine->has_header = true;
}

void engine_fail(struct engine *engine, const struct error *err)
{
	if (engine->ops->failed)
		engine->ops->failed(engine, err);
}

void engine_notify(struct engine *engine, const struct error *what)
{
	if (engine->ops->notice)
		engine->ops->notice(engine, what);
}

void engine_finish(struct engine *engine)
{
	if (engine->sink) {
		sink_call(engine->sink, summary, &engine->summary);
		sink_call(engine->sink, destroy);
	}
	engine->sink = NULL;
	source_files_clear(&engine->files);
}

/* The time below which no request is wanted, nor needed to make sense of others; or NONE. */
static s64 unwanted_below(const struct engine *engine, const struct sink *sink)
{
	/* A slow call keeps its requests, however fast they are. */
	if (!engine->filter || sink->needs_hidden || engine->groups & GROUP_APP)
		return NONE;
	return engine->filter->slower_than;
}

static int make_sink(struct engine *engine, struct source *src, struct error *err)
{
	const struct filter *filter = engine->filter;
	struct sink *sink = engine->ops->make_sink(engine, err);

	if (!sink)
		return -1;

	engine->unwanted_below = unwanted_below(engine, sink);
	if (engine->unwanted_below != NONE && src->ops->discard_faster)
		src->ops->discard_faster(src, engine->unwanted_below);
	engine->sink = filter ? filter_stage(filter, &engine->passed, sink) : sink;
	return 0;
}

struct binder reading_init(struct reading *reading, struct engine *engine)
{
	*reading = (struct reading){
		.engine = engine,
		.decoder.groups = engine->groups ? engine->groups : GROUP_ALL,
		.decoder.notes = engine->keep_events,
	};
	return decoder_binder(&reading->decoder);
}

static bool give_up(struct reading *reading, const struct error *err)
{
	reading_close(reading);
	engine_fail(reading->engine, err);
	return false;
}

bool reading_use(struct reading *reading, struct source *src)
{
	struct error err = { 0 };

	reading->source = src;
	if (!reading->engine->sink && make_sink(reading->engine, src, &err))
		return give_up(reading, &err);
	return true;
}

bool reading_open_file(struct reading *reading, struct source_file *file, struct binder binder)
{
	struct source_config config = {
		.binder = binder,
		.formats = reading->engine->formats,
		.text_patterns = reading->engine->lists_events ? listing_patterns : text_patterns,
	};
	struct error err = { 0 };
	struct source *src = source_file_open(file, &config, &err);

	return src ? reading_use(reading, src) : give_up(reading, &err);
}

void reading_close(struct reading *reading)
{
	if (reading->source)
		source_close(reading->source);
	reading->source = NULL;
	reading->next = NULL;
	decoder_clear(&reading->decoder);
	sieve_destroy(reading->sieve);
	reading->sieve = NULL;
}

/* Does what is due at intervals. False if the reading should stop. */
static bool check(struct reading *reading)
{
	struct engine *engine = reading->engine;
	struct source *src = reading->source;

	reading->events_until_check = EVENTS_BETWEEN_CHECKS;
	if (!engine)
		return true;
	if (!src->info.timed && engine->filter && filter_uses_time(engine->filter)) {
		error_set(&src->damage, "%s: --slower-than, --since and --until need times",
			  src->name);
		return false;
	}
	if (!src->info.has_wall && engine->filter && filter_needs_wall(engine->filter)) {
		error_set(
			&src->damage,
			"%s: it does not say the time of day, so give --since and --until in seconds",
			src->name);
		return false;
	}
	engine_send_header(engine, &src->info);
	if (engine->ops->attend && !engine->ops->attend(engine, src, reading->was_quiet))
		engine->is_stopped = true;
	return !engine->is_stopped;
}

static inline const struct event *next_event(struct reading *reading)
{
	const struct event *ev;

	/* Operations that ended in a quiet spell must be written before the source waits again. */
	if (unlikely(reading->was_quiet) && !check(reading))
		return NULL;
	ev = source_next(reading->source);
	reading->was_quiet = ev && ev->kind == EVENT_QUIET;
	if (likely(ev && --reading->events_until_check))
		return ev;
	return check(reading) ? ev : NULL;
}

static inline __attribute__((always_inline)) const struct step *
decode_and_pass(struct reading *reading, const struct event *ev)
{
	const struct step *step = decode(&reading->decoder, reading->source, ev);

	if (step)
		stages_step(&reading->stages, step);
	return step;
}

const struct step *reading_decode(struct reading *reading, const struct event *ev)
{
	return decode_and_pass(reading, ev);
}

void reading_begin(struct reading *reading)
{
	reading->events_until_check = 1;
	reading->next = next_event(reading);
}

void reading_advance(struct reading *reading, s64 until)
{
	const struct event *ev;

	for (ev = reading->next; ev && ev->ts <= until; ev = next_event(reading)) {
		if (reading->tap)
			reading->tap(reading, ev);
		else
			decode_and_pass(reading, ev);
	}
	reading->next = ev;
}

void reading_drain(struct reading *reading)
{
	reading_begin(reading);
	reading_advance(reading, INT64_MAX);
}

void reading_show_open(struct reading *reading, s64 from, s64 until, struct sink *sink)
{
	stages_show_open(&reading->stages, from, until, sink);
	timeline_show_open_calls(reading->stages.timeline, from, until, sink);
}

struct open_filter {
	struct sink sink;
	const struct filter *filter;
	struct sink *next;
};

static void filter_open(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct open_filter *open = container_of(sink, struct open_filter, sink);

	if (!open->filter || filter_accepts(open->filter, op))
		sink_call(open->next, operation, op, flags);
}

void engine_show_open(struct engine *engine, struct sink *sink)
{
	struct open_filter open = { { .operation = filter_open }, engine->filter, sink };

	if (engine->alone)
		reading_show_open(engine->alone, INT64_MIN, TIME_MAX, &open.sink);
}

void reading_report(struct reading *reading)
{
	struct engine *engine = reading->engine;
	const struct source *src = reading->source;

	engine->summary.events += src->events;
	engine->summary.requests += src->requests_discarded + reading->sifted.requests;
	engine->summary.unparsed += src->unparsed;
	reading->found += src->requests_discarded + reading->sifted.requests;
	if (engine->ops->finished)
		engine->ops->finished(engine, reading);
}

/* Read one source alone, with stages for @groups, or with none if it is 0. */
static void run(struct reading *reading, unsigned int groups)
{
	struct engine *engine = reading->engine;
	u64 passed = engine->passed;

	sink_call(engine->sink, use_source, reading->source);
	if (groups)
		stages_open_alone(reading, groups);
	engine->alone = groups ? reading : NULL;
	reading_drain(reading);
	engine->alone = NULL;
	if (groups)
		stages_finish_alone(reading);
	reading->showed_nothing = engine->passed == passed;
	reading_report(reading);
	sink_call(engine->sink, use_source, NULL);
	reading_close(reading);
}

static void sift(struct reading *reading, const struct event *ev)
{
	s64 client, task;

	sieve_add(reading->sieve, ev, &client, &task);
}

static void pass_sifted(void *reading, const struct event *ev)
{
	reading_decode(reading, ev);
}

void reading_run_timelines(struct reading *reading, unsigned int groups)
{
	const struct source *src = reading->source;
	s64 limit = reading->engine->unwanted_below;

	/* What BPF discards in the kernel, other live sources discard here. */
	if (limit != NONE && src->info.live && !src->ops->discard_faster && !reading->tap &&
	    !(groups & ~GROUPS_OF_MODULE)) {
		reading->sieve = sieve_create(&(struct sieve_config){ limit / 2, &reading->sifted,
								      pass_sifted, reading });
		reading->tap = sift;
	}
	run(reading, groups ? groups : GROUP_ALL);
}

static void pass_event(struct reading *reading, const struct event *ev)
{
	struct engine *engine = reading->engine;

	if (ev->kind == EVENT_RECORD) {
		sink_call(engine->sink, event, ev, source_comm(reading->source, ev));
	} else if (ev->kind == EVENT_LOSS) {
		struct loss loss = loss_from_event(ev);

		summary_add_loss(&engine->summary, loss.count);
		sink_call(engine->sink, loss, &loss);
	}
}

void reading_run_events(struct reading *reading)
{
	reading->tap = pass_event;
	run(reading, 0);
}

void engine_read_inputs(struct engine *engine)
{
	struct source_files *files = &engine->files;
	struct reading reading;

	if (files->count > 1)
		read_several(engine);
	else if (files->count &&
		 reading_open_file(&reading, files->at, reading_init(&reading, engine)))
		reading_run_timelines(&reading, engine->groups);
}
