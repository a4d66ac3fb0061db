// SPDX-License-Identifier: GPL-2.0
/* trace-reader enable and disable: the globs that tracefs's set_event does not take. */
#include <stdio.h>
#include <tracefs.h>

#include "cli/live.h"
#include "source/tracefs.h"

struct switching {
	bool on;
	int status;
};

static void switch_event(void *context, const struct event_name *event)
{
	struct switching *switching = context;
	struct error err = { 0 };

	if (live_event_switch(NULL, event, switching->on, &err)) {
		message("%s", err.text);
		switching->status = STATUS_FAILED;
		return;
	}
	printf("%s %s:%s\n", switching->on ? "enabled" : "disabled", event->system, event->name);
}

static int switch_events(const struct options *options, bool on)
{
	struct switching switching = { on, STATUS_DONE };
	struct error err = { 0 };
	const char *dir;

	if (!options->nr_args)
		return usage_error("%s needs a glob, such as 'xprt_op_*'",
				   on ? "enable" : "disable");
	dir = live_tracing_dir(&err);
	for (int i = 0; dir && i < options->nr_args; i++)
		if (!live_events_matching(options->args[i], switch_event, &switching))
			live_no_match(options->args[i], &err);
	if (error_is_set(&err)) {
		message("%s", err.text);
		return STATUS_FAILED;
	}
	if (on && !tracefs_trace_is_on(NULL))
		message("tracing is switched off; run: echo 1 | sudo tee %s/tracing_on", dir);
	return switching.status;
}

static int enable(const struct options *options)
{
	return switch_events(options, true);
}

static int disable(const struct options *options)
{
	return switch_events(options, false);
}

const struct command enable_command = {
	.name = "enable",
	.args = "GLOB...",
	.purpose = "switch events on in tracefs's top level",
	.run = enable,
};

const struct command disable_command = {
	.name = "disable",
	.args = "GLOB...",
	.purpose = "switch them off",
	.run = disable,
};
