// SPDX-License-Identifier: GPL-2.0
#include "cli/session.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/destination.h"
#include "decode/decode.h"
#include "source/bpf/bpf.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/units.h"

#define EVENTS_BETWEEN_CHECKS 4096
#define PROGRESS_DELAY (500 * NS_PER_MS)
#define PROGRESS_PERIOD (100 * NS_PER_MS)

static volatile sig_atomic_t interrupted;

/* The first signal ends the trace in good order. A second one is not caught. */
static void on_signal(int number UNUSED)
{
	interrupted = 1;
}

static void catch_signals(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESETHAND };
	struct sigaction hangup;

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
}

static void attend_live(struct session *session, struct source *src)
{
	struct out *out = session->output.out;
	struct pollfd reader = { .fd = out->fd };
	s64 duration = session->options->duration_ns;

	out_flush(out);

	/* With nothing to write, only this tells that the pipe's reader has gone. */
	if (poll(&reader, 1, 0) > 0 && reader.revents & (POLLERR | POLLHUP) && !out->error)
		out->error = EPIPE;
	if (interrupted || (duration != NONE && monotonic_ns() - src->info.base_ns >= duration))
		src->ops->stop(src);
}

static void attend_file(struct session *session, struct source *src)
{
	s64 now = monotonic_ns();

	/* A pipe has paused. */
	if (session->was_quiet)
		out_flush(session->output.out);
	if (!session->shows_progress || now < session->progress_at)
		return;
	session->progress_at = now + PROGRESS_PERIOD;
	progress_show(src->name, src->bytes_done, src->bytes_total);
}

bool session_attend(struct session *session, struct source *src)
{
	session->countdown = EVENTS_BETWEEN_CHECKS;
	if (!src->info.timed && filter_uses_time(&session->options->filter)) {
		error_set(&src->damage, "%s: --slower-than, --since and --until need times",
			  src->name);
		return false;
	}
	if (!session->has_header)
		sink_call(session->sink, header, &src->info);
	session->has_header = true;
	if (src->info.live)
		attend_live(session, src);
	else
		attend_file(session, src);
	return !session->output.out->error;
}

struct source *live_source_open(enum live_source kind, const struct source_config *config,
				struct error *err)
{
	static struct source *(*const openers[NR_LIVE_SOURCES])(const struct source_config *config,
								struct error *err) = {
		[LIVE_FTRACE] = source_open_ftrace,
		[LIVE_PERF] = source_open_perf,
		[LIVE_BPF] = source_open_bpf,
	};

	return openers[kind](config, err);
}

static struct source *open_live(struct session *session, struct source_config *config,
				struct error *err)
{
	if (live_choose_events(session->options, &session->live, err))
		return NULL;
	config->events = session->live.at;
	config->nr_events = session->live.count;
	config->buffer_kb = session->options->buffer_kb;
	catch_signals();
	return live_source_open(session->options->source, config, err);
}

void live_announce(const struct options *options, const struct live_events *events, const char *job)
{
	char groups[64] = "";
	char until[128] = "; stop with Ctrl-C";
	char *end = groups;

	for (unsigned int left = events->groups; left; left &= left - 1)
		end = stpcpy(stpcpy(end, end == groups ? "" : ","), group_name(left & -left));
	if (options->duration_ns != NONE)
		snprintf(until, sizeof(until), " for %s", DURATION(options->duration_ns));
	else if (job)
		snprintf(until, sizeof(until), " until %s ends", job);
	message("tracing %s%s%s%s", groups, *groups && options->event_glob ? "," : "",
		options->event_glob ? options->event_glob : "", until);
}

/* The output opens only once there is something to read, so that a typing error costs nothing. */
static int start_output(struct session *session, struct source *src, struct error *err)
{
	const struct filter *filter = &session->options->filter;
	const struct reader *reader = session->reader;
	struct sink *sink;

	if (session->sink)
		return 0;
	if (destination_open(&session->output, session->options, err))
		return -1;
	sink = reader->make_sink ? reader->make_sink(session) : session_output(session);
	if (src->ops->discard_faster && filter->slower_than != NONE && !sink->needs_hidden)
		src->ops->discard_faster(src, filter->slower_than);
	session->sink = filter_stage(filter, &session->passed, sink);
	session->shows_progress = isatty(STDERR_FILENO) &&
				  (reader->make_sink || !isatty(session->output.out->fd));
	return 0;
}

void session_report(struct session *session, const struct source *src)
{
	session->summary.events += src->events;
	session->summary.requests += src->requests_discarded;
	session->summary.unparsed += src->unparsed;
	out_flush(session->output.out);
	progress_show(NULL, 0, 0);
	if (session->output.out->error)
		return;
	if (!src->info.timed)
		message("%s: its clock, \"%s\", does not count nanoseconds, so no times are shown; "
			"record with: trace-cmd record -C mono",
			src->name, src->info.clock);
	if (error_is_set(&src->notice))
		message("%s", src->notice.text);
	if (src->info.live && session->summary.losses && !error_is_set(&src->damage))
		message("the kernel's buffers overflowed; raise --buffer-size, or trace fewer groups");
	if (error_is_set(&src->damage)) {
		message("%s", src->damage.text);
		session->status = STATUS_FAILED;
	}
}

void session_fail(struct session *session, const struct error *err)
{
	message("%s", err->text);
	session->status = STATUS_FAILED;
}

struct source *session_open(struct session *session, const char *path, struct binder binder)
{
	struct source_config config = {
		.binder = binder,
		.formats = session->options->formats_path,
		.text_patterns = text_patterns,
	};
	struct error err = { 0 };
	struct source *src = path ? source_open_file(path, &config, &err) :
				    open_live(session, &config, &err);

	if (!src || start_output(session, src, &err)) {
		if (src)
			source_close(src);
		session_fail(session, &err);
		return NULL;
	}
	if (src->info.live)
		live_announce(session->options, &session->live, NULL);
	session->countdown = 1;
	session->was_quiet = false;
	return src;
}

static void read_source(struct session *session, const char *path, void *context)
{
	const struct reader *reader = session->reader;
	struct source *src = session_open(session, path, reader->make_binder(session, context));

	if (!src)
		return;
	sink_call(session->sink, use_source, src);
	reader->read(session, src, context);
	session_report(session, src);
	sink_call(session->sink, use_source, NULL);
	source_close(src);
}

static struct session session_begin(const struct options *options, const struct reader *reader)
{
	return (struct session){
		.options = options,
		.reader = reader,
		.progress_at = monotonic_ns() + PROGRESS_DELAY,
	};
}

static int session_end(struct session *session)
{
	struct error err = { 0 };

	if (session->sink) {
		sink_call(session->sink, summary, &session->summary);
		sink_call(session->sink, destroy);
		if (destination_close(&session->output, session->options, &err))
			session_fail(session, &err);
	}
	free(session->live.at);
	return session->status;
}

int session_run(const struct options *options, const struct reader *reader, void *context)
{
	struct session session = session_begin(options, reader);

	for (int i = 0; i < MAX(options->nr_args, 1); i++)
		read_source(&session, options->nr_args ? options->args[i] : NULL, context);
	return session_end(&session);
}

int session_run_together(const struct options *options, const struct reader *reader,
			 void (*read)(struct session *session))
{
	struct session session = session_begin(options, reader);

	read(&session);
	return session_end(&session);
}
