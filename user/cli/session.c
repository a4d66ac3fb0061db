// SPDX-License-Identifier: GPL-2.0
#include "cli/session.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "analysis/explain/explain.h"
#include "cli/destination.h"
#include "cli/live.h"
#include "cli/no_output.h"
#include "cli/signals.h"
#include "engine/light.h"
#include "source/bpf/bpf.h"
#include "util/alloc.h"
#include "util/clock.h"

#define PROGRESS_DELAY (500 * NS_PER_MS)
#define PROGRESS_PERIOD (100 * NS_PER_MS)

static struct session *to_session(struct engine *engine)
{
	return container_of(engine, struct session, engine);
}

struct sink *format_output(struct session *session)
{
	static struct sink *(*const outputs[NR_FORMATS])(const struct output_config *config) = {
		[FORMAT_TEXT] = text_output, [FORMAT_JSON] = json_output,
		[FORMAT_CSV] = csv_output,   [FORMAT_PERFETTO] = perfetto_output,
		[FORMAT_HTML] = html_output,
	};
	enum format format = session->options->format;
	struct sink *output = outputs[format](&session->output);

	if (format != FORMAT_PERFETTO && format != FORMAT_HTML)
		return output;

	/* These two formats show findings beside the timelines. */
	return explain_name_inputs(explain_stage(output), session->output.inputs,
				   session->output.nr_inputs);
}

static struct sink *make_sink(struct engine *engine, struct error *err)
{
	struct session *session = to_session(engine);

	if (destination_open(&session->output, session->options, err))
		return NULL;
	session->output.bare = session->engine.lists_events;
	session->output.nr_inputs = (int)engine->files.count;
	session->output.inputs = xcalloc(engine->files.count, sizeof(char *));
	for (size_t i = 0; i < engine->files.count; i++)
		session->output.inputs[i] = engine->files.at[i].name;

	/* Lines that stream to a terminal show the progress by themselves. */
	session->shows_progress = isatty(STDERR_FILENO) &&
				  (session->make_sink || !isatty(session->output.out->fd));
	return session->make_sink ? session->make_sink(session) : format_output(session);
}

static void attend_live(struct session *session, struct source *src)
{
	struct out *out = session->output.out;
	struct pollfd reader = { .fd = out->fd };

	/* With nothing to write, only poll() tells that the pipe's reader has gone. */
	if (poll(&reader, 1, 0) > 0 && reader.revents & (POLLERR | POLLHUP) && !out->error)
		out->error = EPIPE;
	if (session->wants_stop || live_should_stop(session->options, src))
		src->ops->stop(src);
}

static void show_progress(struct session *session, const struct source *src)
{
	s64 now = monotonic_ns();

	if (now < session->progress_at)
		return;
	session->progress_at = now + PROGRESS_PERIOD;
	progress_show(src->name, src->bytes_done, src->bytes_total);
}

static bool attend(struct engine *engine, struct source *src, bool is_quiet)
{
	struct session *session = to_session(engine);

	if (src->info.live || is_quiet)
		out_flush(session->output.out);
	if (src->info.live)
		attend_live(session, src);
	else if (session->shows_progress)
		show_progress(session, src);
	return !session->output.out->error;
}

void session_fail(struct session *session, const struct error *err)
{
	message("%s", err->text);
	session->status = STATUS_FAILED;
}

static void failed(struct engine *engine, const struct error *err)
{
	session_fail(to_session(engine), err);
}

static void notice(struct engine *engine UNUSED, const struct error *what)
{
	if (error_is_set(what))
		message("%s", what->text);
}

static void finished(struct engine *engine, const struct reading *reading)
{
	struct session *session = to_session(engine);
	const struct source *src = reading->source;

	out_flush(session->output.out);
	progress_show(NULL, 0, 0);
	if (session->output.out->error)
		return;
	if (session->wants_stop && !error_is_set(&src->damage))
		return;
	if (reading->showed_nothing && session->engine.lists_events)
		say_why_no_events(src);
	else if (reading->showed_nothing)
		say_why_no_operations(session->options, reading);
	if (!src->info.timed && strcmp(src->info.clock, "none") != 0)
		message("%s: its clock, \"%s\", does not count nanoseconds, so no times are shown; "
			"record with: trace-cmd record -C mono",
			src->name, src->info.clock);
	notice(engine, &src->notice);
	if (error_is_set(&src->damage))
		session_fail(session, &src->damage);
	else if (src->info.live && engine->summary.losses)
		message("%s%s",
			error_is_set(&src->why_lost) ? "" : "the kernel's buffers overflowed; ",
			live_loss_advice(&src->why_lost));
}

static void session_begin(struct session *session, const struct options *options)
{
	static const struct engine_ops ops = { make_sink, attend, finished, failed, notice };

	*session = (struct session){
		.engine.ops = &ops,
		.engine.filter = &options->filter,
		.engine.groups = options->all_groups ? 0 : options->groups,
		.engine.keep_events = options->verbose,
		.engine.formats = options->formats_path,
		.options = options,
		.progress_at = monotonic_ns() + PROGRESS_DELAY,
	};
	for (int i = 0; i < options->nr_args; i++)
		source_files_append(&session->engine.files, options->args[i]);
}

static int session_end(struct session *session)
{
	struct error err = { 0 };

	engine_finish(&session->engine);
	free(session->output.inputs);
	if (session->output.out && destination_close(&session->output, session->options, &err))
		session_fail(session, &err);
	return session->status;
}

/* NULL if the kernel cannot count, and all events must be read after all. */
static struct source *open_light(const struct options *options, struct reading *reading,
				 struct binder binder, struct live_events *events)
{
	struct options connections = { .groups = GROUP_CONN, .source = LIVE_BPF };
	struct source_config config = { .binder = binder, .buffer_kb = options->buffer_kb };
	struct error err = { 0 };
	struct source *src = NULL;

	if (!live_choose_events(&connections, false, events, &err)) {
		config.events = events->at;
		config.nr_events = events->count;
		src = source_open_bpf_light(&config, &err);
	}
	if (!src) {
		message("--light needs BPF, so this counts from the full events: %s", err.text);
		free(events->at);
		return NULL;
	}
	events->groups = GROUPS_OF_MODULE;
	reading->tap = light_tap;
	return src;
}

static void read_live(struct session *session, struct reading *reading, struct binder binder)
{
	const struct options *options = session->options;
	struct live_events events;
	struct error err = { 0 };
	struct source *src = NULL;

	signals_catch(0, false);
	if (options->light)
		src = open_light(options, reading, binder, &events);
	session->is_light = src;
	if (!src && !live_choose_events(options, false, &events, &err)) {
		reading->decoder.groups |= events.groups;
		if (!session->engine.lists_events)
			live_add_open_requests(&events);
		src = live_open(options, &events, (struct source_config){ .binder = binder }, &err);
	}
	if (!src) {
		reading_close(reading);
		session_fail(session, &err);
	} else if (reading_use(reading, src)) {
		live_announce(options, &events, NULL);
		if (session->engine.lists_events) {
			reading_run_events(reading);
		} else {
			if (!session->is_light)
				live_list_open(&events, src);
			reading_run_timelines(reading, events.groups);
		}
	}
	free(events.at);
}

int session_run_timelines(const struct options *given,
			  struct sink *(*make_stages)(struct session *session))
{
	struct options options = *given;
	struct session session;
	struct reading reading;

	options.groups = groups_with_needed(given->groups);
	session_begin(&session, &options);
	session.make_sink = make_stages;
	if (options.nr_args)
		engine_read_inputs(&session.engine);
	else
		read_live(&session, &reading, reading_init(&reading, &session.engine));
	return session_end(&session);
}

int session_run_events(const struct options *options, struct binder binder)
{
	struct session session;
	struct reading reading = { .engine = &session.engine };

	session_begin(&session, options);
	session.engine.lists_events = true;
	if (!options->nr_args)
		read_live(&session, &reading, binder);
	for (size_t i = 0; i < session.engine.files.count; i++) {
		reading = (struct reading){ .engine = &session.engine };
		if (reading_open_file(&reading, &session.engine.files.at[i], binder))
			reading_run_events(&reading);
	}
	return session_end(&session);
}
