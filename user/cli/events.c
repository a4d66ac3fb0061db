// SPDX-License-Identifier: GPL-2.0
/* trace-reader events: every event, of any system, in time order. */
#include "cli/session.h"
#include "decode/decode.h"
#include "util/units.h"

static void *bind(void *context, const struct event_type *type)
{
	const struct options *options = ((struct session *)context)->options;
	const char *glob = options->event_glob;

	if ((!options->groups && !glob) || options->groups & event_groups(type->name) ||
	    (glob && event_matches(glob, type->system, type->name)))
		return context;
	return NULL;
}

static struct binder make_binder(struct session *session, void *context UNUSED)
{
	return (struct binder){ bind, session };
}

static void read_events(struct session *session, struct source *src, void *context UNUSED)
{
	u64 passed = session->passed;
	const struct event *ev;

	while ((ev = session_next(session, src))) {
		if (ev->kind == EVENT_RECORD) {
			sink_call(session->sink, event, ev, source_comm(src, ev));
		} else if (ev->kind == EVENT_LOSS) {
			struct loss loss = loss_from_event(ev);

			summary_add_loss(&session->summary, loss.count);
			sink_call(session->sink, loss, &loss);
		}
	}
	if (passed != session->passed || session->output.out->error || error_is_set(&src->damage))
		return;
	if (src->events)
		message("%s: the options match none of its %s events", src->name,
			COUNT(src->events));
	else if (src->info.live)
		message("no event fired while tracing");
	else
		message("%s: %s", src->name,
			src->why_empty ? src->why_empty : "it holds no events");
}

static int run(const struct options *options)
{
	static const struct reader reader = { NULL, make_binder, read_events };

	return session_run(options, &reader, NULL);
}

const struct command events_command = {
	.name = "events",
	.args = "[options] [FILE...]",
	.purpose = "every event, decoded, in time order",
	.takes = TAKES_TRACE | TAKES_OUTPUT | TAKES_EVENT_GLOB | TAKES_EVENT_FILTERS,
	.formats = BIT(FORMAT_JSON),
	.run = run,
};
