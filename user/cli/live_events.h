/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing the running kernel's events, and saying how to get those that it lacks. */
#ifndef CLI_LIVE_EVENTS_H
#define CLI_LIVE_EVENTS_H

#include "cli/cli.h"

#define LOAD_MODULE_COMMAND "sudo modprobe xprt_trace (or: sudo insmod xprt_trace.ko)"

/* What gives this project's own events, xprt_op_* and the others. */
enum probes {
	PROBES_NONE,
	PROBES_MODULE,
	PROBES_BPF,
};

struct live_events {
	struct event_name *at; /* the names are interned */
	size_t count;
	unsigned int groups;
	enum probes probes;
};

/*
 * The events that @options ask for, or else the best that this kernel has.
 * --event replaces the default groups, unless @globs_add.
 */
int live_choose_events(const struct options *options, bool globs_add, struct live_events *events,
		       struct error *err);

/* For a trace that will list what is open when it begins. */
void live_add_open_requests(struct live_events *events);

/* Whether @event is this project's own, and no stock event. */
bool event_is_own(const struct event_name *event);

/* Whether the kernel has @group's events. */
bool live_has_group(unsigned int group);

/* Says why nothing matches @glob. */
int live_no_match(const char *glob, struct error *err);

#endif
