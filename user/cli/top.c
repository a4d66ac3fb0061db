// SPDX-License-Identifier: GPL-2.0
/* trace-reader top: what is busiest, in flight and wrong, now or in a capture. */
#include <locale.h>
#include <unistd.h>

#include "analysis/stage.h"
#include "cli/signals.h"
#include "cli/top_screen.h"
#include "output/top/terminal.h"
#include "source/bpf/bpf.h"
#include "util/clock.h"

#define DEFAULT_INTERVAL NS_PER_S

static struct top_screen top;

static struct sink *make_screen(struct session *session)
{
	return top_screen_sink(&top, session);
}

static void pass_open_request(struct sink *sink, const struct operation *op, unsigned int flags)
{
	if (!flags && op->kind != OPERATION_CONNECTION &&
	    (op->missing & ~MISSING_START) == MISSING_END)
		sink_call(container_of(sink, struct stage, sink)->next, operation, op, flags);
}

static struct sink *make_json(struct session *session)
{
	struct stage *stage = stage_create(sizeof(*stage), format_output(session));

	stage->sink.operation = pass_open_request;
	return &stage->sink;
}

static bool takes_terminal(const struct options *options)
{
	struct error err = { 0 };

	if (options->once || options->format != FORMAT_TEXT || options->output_path ||
	    !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return false;
	if (terminal_open(&err)) {
		message("%s, so top prints one screen", err.text);
		return false;
	}

	/* The screen comes back with the first interval. Until then, messages can be read. */
	terminal_release();
	return true;
}

/* One session after another, each at rest if the last was awake. */
static int run_screen(struct options *options)
{
	s64 end = options->duration_ns == NONE ? NONE : monotonic_ns() + options->duration_ns;
	int status = session_run_timelines(options, make_screen);

	while (status == STATUS_DONE && top.changes_mode && !signals_want_stop()) {
		options->light = !top.view.is_resting;
		if (end != NONE)
			options->duration_ns = MAX(end - monotonic_ns(), 0);
		status = session_run_timelines(options, make_screen);
	}
	terminal_close();
	top_screen_clear(&top);
	return status;
}

static int run(const struct options *given)
{
	struct options options = *given;

	if (given->light && given->format == FORMAT_JSON)
		return usage_error("top --light has no requests to print as JSON");
	setlocale(LC_CTYPE, "");
	top = (struct top_screen){
		.interval_ns = given->stats.interval_ns == NONE ? DEFAULT_INTERVAL :
								  given->stats.interval_ns,
		.may_rest = source_has_bpf && !given->groups && !given->all_groups &&
			    !options_given(given, TAKES_REQUEST_FILTERS | TAKES_EVENT_FILTERS),
		.view.has_keys = takes_terminal(given),
	};
	if (!top.view.has_keys && !options.nr_args && options.duration_ns == NONE)
		options.duration_ns = top.interval_ns;
	options.all_groups |= !options.groups;
	if (options.format == FORMAT_JSON)
		return session_run_timelines(&options, make_json);
	return run_screen(&options);
}

const struct command top_command = {
	.name = "top",
	.args = "[--once] [options] [FILE...]",
	.purpose = "what is in flight, hung and busiest, now",
	.takes = TAKES_TRACE | TAKES_OUTPUT | TAKES_TOP | TAKES_REQUEST_FILTERS |
		 TAKES_EVENT_FILTERS,
	.formats = BIT(FORMAT_JSON),
	.run = run,
};
