/* SPDX-License-Identifier: GPL-2.0 */
/* Opening a trace of the running kernel, announcing it, and knowing when to stop. */
#ifndef CLI_LIVE_H
#define CLI_LIVE_H

#include "cli/live_events.h"

/* Start tracing @events. @config has the binder, and may have a size for the buffers. */
struct source *live_open(const struct options *options, const struct live_events *events,
			 struct source_config config, struct error *err);

/* Have @src also yield the requests and threads that were waiting before it began. */
void live_list_open(const struct live_events *events, struct source *src);

/* Say what is being traced, and until when. @job may be NULL. */
void live_announce(const struct options *options, const struct live_events *events,
		   const char *job);

/* What to do about a live source's losses. @why_lost is the source's own word, if it has one. */
const char *live_loss_advice(const struct error *why_lost);

/* Whether a signal has asked for the end, or the --duration is over. */
bool live_should_stop(const struct options *options, const struct source *src);

#endif
