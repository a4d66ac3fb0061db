/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing the running kernel's events, and saying how to get those that it lacks. */
#ifndef CLI_LIVE_H
#define CLI_LIVE_H

#include "cli/cli.h"
#include "engine/engine.h"

#define LOAD_MODULE_COMMAND "sudo modprobe xprt_trace (or: sudo insmod xprt_trace.ko)"

struct live_events {
	struct event_name *at; /* the names are interned */
	size_t count;
	unsigned int groups;
};

/*
 * The events that @options ask for, or else the best that this kernel has.
 * --event replaces the default groups, unless @globs_add.
 */
int live_choose_events(const struct options *options, bool globs_add, struct live_events *events,
		       struct error *err);

/* How to open the source that @options name, for @events. The caller adds the binder. */
source_opener *live_source_opener(enum live_source kind);
struct source_config live_source_config(const struct options *options,
					const struct live_events *events);

/* Say what is being traced, and until when. @job may be NULL. */
void live_announce(const struct options *options, const struct live_events *events,
		   const char *job);

/* What to do about a live source's losses. @why_lost is the source's own word, if it has one. */
const char *live_loss_advice(const struct error *why_lost);

/* Whether a signal has asked for the end, or the --duration is over. */
bool live_should_stop(const struct options *options, const struct source *src);

/* Whether the kernel has @group's events. */
bool live_has_group(unsigned int group);

/* Says why nothing matches @glob. */
int live_no_match(const char *glob, struct error *err);

#endif
