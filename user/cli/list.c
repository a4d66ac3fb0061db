// SPDX-License-Identifier: GPL-2.0
/* trace-reader list: the events that live tracing would use, for another recorder to enable. */
#include <stdio.h>
#include <stdlib.h>
#include <tracefs.h>

#include "cli/live.h"
#include "decode/decode.h"

static int print_event(const struct event_name *event, struct error *err)
{
	char *id = tracefs_event_file_read(NULL, event->system, event->name, "id", NULL);

	if (!id)
		return fail(err, "cannot read the id of %s:%s", event->system, event->name);
	printf("%s:%s %.*s%s\n", event->system, event->name, (int)strcspn(id, "\n"), id,
	       event_bounds_send_span(event->name) ? " send-span" : "");
	free(id);
	return 0;
}

static int run(const struct options *options)
{
	struct live_events events;
	struct error err = { 0 };
	int failed;

	if (options->nr_args)
		return usage_error("list takes no file; to see a capture's events, use: events");
	failed = live_choose_events(options, false, &events, &err);
	for (size_t i = 0; !failed && i < events.count; i++)
		failed = print_event(&events.at[i], &err);
	free(events.at);
	if (failed)
		message("%s", err.text);
	return failed || fflush(stdout) ? STATUS_FAILED : STATUS_DONE;
}

const struct command list_command = {
	.name = "list",
	.args = "[options]",
	.purpose = "the events that live tracing would enable",
	.takes = TAKES_EVENT_GLOB,
	.run = run,
};
