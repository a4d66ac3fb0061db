// SPDX-License-Identifier: GPL-2.0
#include "cli/live.h"

#include <stdio.h>

#include "cli/signals.h"
#include "decode/decode.h"
#include "source/bpf/bpf.h"
#include "source/listing/listing.h"
#include "source/merged.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/units.h"

/* BPF gives our own events, and ftrace the stock ones, if any are wanted. */
static struct source *open_with_bpf(struct source_config config, struct error *err)
{
	struct source_config stock = config;
	struct source *bpf = source_open_bpf(&config, err);
	struct event_name *events = NULL;
	struct source *ftrace;

	stock.nr_events = 0;
	for (size_t i = 0; bpf && i < config.nr_events; i++)
		if (!event_is_own(&config.events[i]))
			*APPEND(events, stock.nr_events) = config.events[i];
	if (!events)
		return bpf;
	stock.events = events;
	ftrace = source_open_ftrace(&stock, err);
	free(events);
	if (ftrace)
		return source_merge(ftrace, bpf, err);
	source_close(bpf);
	return NULL;
}

struct source *live_open(const struct options *options, const struct live_events *events,
			 struct source_config config, struct error *err)
{
	config.events = events->at;
	config.nr_events = events->count;
	if (!config.buffer_kb)
		config.buffer_kb = options->buffer_kb;
	if (events->probes == PROBES_BPF)
		return open_with_bpf(config, err);
	return (options->source == LIVE_PERF ? source_open_perf : source_open_ftrace)(&config, err);
}

void live_list_open(const struct live_events *events, struct source *src)
{
	unsigned int what = events->groups & GROUP_SERVER ? LIST_CALLS : 0;

	/* Without the events that end a request, a listed one would stay open for ever. */
	if (events->groups & (GROUP_OP | GROUP_RPC))
		what |= LIST_THREADS | LIST_TASKS;
	if (events->groups & GROUP_WAIT)
		what |= LIST_PORTS;
	if (what)
		source_list_open(src, what);
}

void live_announce(const struct options *options, const struct live_events *events, const char *job)
{
	char chosen[1024] = "";
	char until[128] = "; stop with Ctrl-C";
	size_t len = 0;

	for (unsigned int left = events->groups; left; left &= left - 1)
		len += snprintf(chosen + len, sizeof(chosen) - len, ",%s",
				group_name(left & -left));
	for (size_t i = 0; i < options->nr_event_globs && len < sizeof(chosen); i++)
		len += snprintf(chosen + len, sizeof(chosen) - len, ",%s", options->event_globs[i]);
	if (options->duration_ns != NONE)
		snprintf(until, sizeof(until), " for %s", DURATION(options->duration_ns));
	else if (job)
		snprintf(until, sizeof(until), " until %s ends", job);
	message("tracing %s%s", chosen + 1, until);
}

bool live_should_stop(const struct options *options, const struct source *src)
{
	return signals_want_stop() || (options->duration_ns != NONE &&
				       monotonic_ns() - src->info.base_ns >= options->duration_ns);
}

const char *live_loss_advice(const struct error *why_lost)
{
	if (error_is_set(why_lost))
		return why_lost->text;
	return "raise --buffer-size, or trace fewer groups";
}
