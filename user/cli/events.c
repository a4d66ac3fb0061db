// SPDX-License-Identifier: GPL-2.0
/* trace-reader events: every event, of any system, in time order. */
#include "cli/session.h"

static void *bind(void *context, const struct event_type *type)
{
	const struct options *options = context;

	if (options->groups & event_groups(type->name) ||
	    (!options->groups && !options->nr_event_globs) ||
	    (options->all_groups && event_groups(type->name)))
		return context;
	for (size_t i = 0; i < options->nr_event_globs; i++)
		if (event_matches(options->event_globs[i], type->system, type->name))
			return context;
	return NULL;
}

static int run(const struct options *options)
{
	return session_run_events(options, (struct binder){ bind, (void *)options });
}

const struct command events_command = {
	.name = "events",
	.args = "[options] [FILE...]",
	.purpose = "every event, decoded, in time order",
	.takes = TAKES_TRACE | TAKES_OUTPUT | TAKES_EVENT_GLOB | TAKES_EVENT_FILTERS,
	.formats = BIT(FORMAT_JSON),
	.run = run,
};
