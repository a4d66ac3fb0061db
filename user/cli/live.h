/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing the running kernel's events, and saying how to get those that it lacks. */
#ifndef CLI_LIVE_H
#define CLI_LIVE_H

#include "cli/cli.h"

#define LOAD_MODULE_COMMAND "sudo modprobe xprt_trace (or: sudo insmod xprt_trace.ko)"

struct live_events {
	struct event_name *at; /* the names are interned */
	size_t count;
	unsigned int groups;
};

/* The events that @options ask for, or else the best that this kernel has. */
int live_choose_events(const struct options *options, struct live_events *events,
		       struct error *err);

/* Whether the kernel has @group's events, and what loads them. */
bool live_has_group(unsigned int group);
const char *live_group_remedy(unsigned int group);

/* Says why nothing matches @glob. */
int live_no_match(const char *glob, struct error *err);

#endif
