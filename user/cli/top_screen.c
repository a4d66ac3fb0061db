// SPDX-License-Identifier: GPL-2.0
#include "cli/top_screen.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "analysis/explain/explain.h"
#include "cli/signals.h"
#include "output/host.h"
#include "output/top/terminal.h"
#include "util/alloc.h"
#include "util/units.h"

#define KEY_WAIT_MS 200
#define PIPE_SCREEN ((struct winsize){ .ws_row = 50, .ws_col = 80 })

/* top goes to rest after this many calm intervals. A request this slow is not calm. */
#define CALM_INTERVALS 30
#define SLOW_REQUEST NS_PER_S

static struct top_screen *to_top(struct sink *sink)
{
	return container_of(sink, struct top_screen, sink);
}

static void on_header(struct sink *sink, const struct trace_info *info)
{
	struct top_screen *top = to_top(sink);

	use_time_of_day(info);
	top->is_live = info->live;
	top->now = top->interval_start = info->timed ? info->base_ns : NONE;
	top->calm_since = top->now;
	activity_clear(&top->current);
	lingering_clear(&top->lingering);
	if (top->view.is_resting)
		lingering_look(&top->lingering, top->now, &top->open_sink);
}

static void change_mode(struct top_screen *top)
{
	top->changes_mode = top->session->wants_stop = true;
}

/* Something needs the full events, or the user is looking. */
static void stay_awake(struct top_screen *top)
{
	top->calm_since = top->now;
	if (top->view.is_resting && top->view.has_keys)
		change_mode(top);
}

/* The kernel's counters have neither a server's requests, nor the story of a slow one. */
static bool is_calm(const struct operation *op)
{
	if (operation_is_local(op) || as_call(op))
		return true;
	if (as_connection(op))
		return !connection_failed(as_connection(op));
	return as_request(op)->side == SIDE_CLIENT && !op->predates_trace &&
	       path_length(&op->path) < SLOW_REQUEST;
}

static void on_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct top_screen *top = to_top(sink);

	if (top->now != NONE)
		top->now = MAX(top->now, op->path.end);
	if (flags)
		return;
	activity_add(&top->current, op);
	if (!is_calm(op) && !top->changes_mode)
		stay_awake(top);
}

static void on_open_request(struct sink *sink, const struct operation *op, unsigned int flags)
{
	on_operation(&container_of(sink, struct top_screen, open_sink)->sink, op, flags);
}

static void on_loss(struct sink *sink, const struct loss *loss UNUSED)
{
	to_top(sink)->current.losses++;
}

static void on_finding(struct sink *sink, const struct finding *finding)
{
	struct top_screen *top = to_top(sink);

	finding_copy(APPEND(top->view.findings, top->view.nr_findings), finding);
}

static void forget_findings(struct top_view *view)
{
	while (view->nr_findings)
		finding_clear(&view->findings[--view->nr_findings]);
	free(view->findings);
	view->findings = NULL;
}

static void set_title(struct top_screen *top)
{
	const struct output_config *output = &top->session->output;
	s64 length = top->view.activity.length_ns;
	char *title = top->view.title;
	size_t size = sizeof(top->view.title);
	time_t now = time(NULL);
	char host[65] = "";
	char clock[16];

	if (!top->is_live) {
		snprintf(title, size, "%s%s%s%s", length ? DURATION(length) : "",
			 length ? " of " : "", output->inputs[0],
			 output->nr_inputs > 1 ? " and others" : "");
		return;
	}
	gethostname(host, sizeof(host) - 1);
	strftime(clock, sizeof(clock), "%T", localtime(&now));
	snprintf(title, size, "%s at %s, over the last %s", host, clock, DURATION(length));
}

/* What was gathered becomes what is shown. */
static void end_interval(struct top_screen *top)
{
	if (top->view.is_resting) {
		u64 young = lingering_look(&top->lingering, top->now, &top->open_sink);

		top->current.in_flight += young;
	}
	top->current.length_ns = top->now == NONE ? 0 : top->now - top->interval_start;
	activity_finish(&top->current);
	activity_clear(&top->view.activity);
	top->view.activity = top->current;
	top->current = (struct activity){ 0 };
	top->interval_start = top->now;
	set_title(top);
}

static void show_open(void *engine, struct sink *sink)
{
	engine_show_open(engine, sink);
}

static void refresh_live(struct top_screen *top)
{
	struct engine *engine = &top->session->engine;

	if (top->view.is_paused) {
		activity_clear(&top->current);
		top->interval_start = top->now;
		return;
	}
	engine_show_open(engine, &top->open_sink);
	end_interval(top);
	if (top->explain) {
		forget_findings(&top->view);
		explain_so_far(top->explain, show_open, engine);
	}
	terminal_show(&top->view);
	if (top->explain && top->may_rest && !top->view.nr_findings &&
	    top->view.page == PAGE_TABLE && top->view.grouping == BY_MOUNT &&
	    top->now - top->calm_since >= CALM_INTERVALS * top->interval_ns)
		change_mode(top);
}

/* Handles the keys that come within @wait_ms of each other. False if the user has quit. */
static bool take_keys(struct top_screen *top, int wait_ms)
{
	int key;

	while (!signals_want_stop() && (key = terminal_key(wait_ms)) != KEY_NONE) {
		if (!top_press(&top->view, key))
			signals_ask_stop();
		else if (key != KEY_REDRAW)
			stay_awake(top);
		terminal_show(&top->view);
	}
	return !signals_want_stop();
}

static void on_quiet(struct sink *sink, s64 ts)
{
	struct top_screen *top = to_top(sink);

	if (top->now != NONE)
		top->now = MAX(top->now, ts);
	if (!top->is_live || !top->view.has_keys)
		return;
	if (!take_keys(top, 0))
		terminal_release();
	else if (ts - top->interval_start >= top->interval_ns && !top->changes_mode)
		refresh_live(top);
}

static void print_screen(struct top_screen *top)
{
	struct out *out = top->session->output.out;
	struct winsize size;
	struct screen screen;

	if (ioctl(out->fd, TIOCGWINSZ, &size) || !size.ws_col || size.ws_row < 2)
		size = PIPE_SCREEN;
	screen_init(&screen, size.ws_col, size.ws_row - 1);
	top_draw(&top->view, &screen);
	screen_write(&screen, out);
	screen_free(&screen);
}

static void on_summary(struct sink *sink, const struct summary *summary UNUSED)
{
	struct top_screen *top = to_top(sink);

	if (top->is_live && top->view.has_keys) {
		forget_findings(&top->view);
		return;
	}
	end_interval(top);
	if (!top->view.has_keys) {
		print_screen(top);
	} else {
		signals_catch(0, false);
		terminal_show(&top->view);
		while (take_keys(top, KEY_WAIT_MS) && isatty(STDIN_FILENO))
			continue;
	}
}

struct sink *top_screen_sink(struct top_screen *top, struct session *session)
{
	top->sink = (struct sink){
		.header = on_header,
		.operation = on_operation,
		.loss = on_loss,
		.quiet = on_quiet,
		.finding = on_finding,
		.summary = on_summary,
	};
	top->open_sink.operation = on_open_request;
	top->session = session;
	top->changes_mode = false;
	top->view.is_resting = session->is_light;
	top->may_rest &= session->is_light == session->options->light;
	top->explain = NULL;
	if (session->is_light)
		return &top->sink;
	top->explain = explain_name_inputs(explain_stage(&top->sink), session->output.inputs,
					   session->output.nr_inputs);
	return top->explain;
}

void top_screen_clear(struct top_screen *top)
{
	forget_findings(&top->view);
	activity_clear(&top->view.activity);
	activity_clear(&top->current);
	lingering_clear(&top->lingering);
}
