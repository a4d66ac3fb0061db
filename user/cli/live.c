// SPDX-License-Identifier: GPL-2.0
#include "cli/live.h"

#include <stdio.h>

#include "cli/kernel_modules.h"
#include "cli/signals.h"
#include "source/bpf/bpf.h"
#include "source/tracefs.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/intern.h"
#include "util/span.h"
#include "util/units.h"

#define STOCK_GROUPS (GROUP_RPC | GROUP_RDMA | GROUP_NFS)
#define BPF_HINT "; where no module may be loaded, use --source bpf"

bool live_has_group(unsigned int group)
{
	size_t count;
	struct event_name *events = group_events(group, &count);

	/* A group's first event is in every kernel that has its module loaded. */
	bool found = count && live_event_exists(&events[0]);

	free(events);
	return found;
}

int live_no_match(const char *glob, struct error *err)
{
	if ((event_matches(glob, "xprt_op", "xprt_op_free") || !strncmp(glob, "xprt_op", 7) ||
	     !strncmp(glob, "xprt_conn_", 10) || !strcmp(glob, "xprt_conn")) &&
	    !live_has_group(GROUP_OP))
		return fail(err,
			    "no event matches '%s': the xprt_trace module is not loaded; run: %s",
			    glob, LOAD_MODULE_COMMAND);
	return fail(err, "no event matches '%s'; list them with: sudo cat %s/available_events",
		    glob, live_tracing_dir(err));
}

static void add_event(void *context, const struct event_name *event)
{
	struct live_events *events = context;
	struct event_name copy = {
		.system = intern_string(event->system),
		.name = intern_string(event->name),
		.reports_state = event->reports_state,
	};

	for (size_t i = 0; i < events->count; i++)
		if (events->at[i].name == copy.name && events->at[i].system == copy.system)
			return;
	*APPEND(events->at, events->count) = copy;
}

/* Those of @groups whose events the kernel has. */
static unsigned int present_groups(unsigned int groups)
{
	for (unsigned int left = groups; left; left &= left - 1)
		if (!live_has_group(left & -left))
			groups &= ~(left & -left);
	return groups;
}

static unsigned int default_groups(void)
{
	struct error why = { 0 };
	bool has_module = live_has_group(GROUP_OP) && !live_module_cannot_probe(&why);

	if (has_module || !live_has_group(GROUP_RPC))
		return GROUPS_OF_MODULE;
	if (error_is_set(&why))
		message("%s; so this uses the kernel's stock events", why.text);
	else
		message("the xprt_trace module is not loaded, so this uses the kernel's stock "
			"events; to load it: " LOAD_MODULE_COMMAND "%s",
			source_has_bpf ? BPF_HINT : "");
	return present_groups(STOCK_GROUPS);
}

static int add_groups(struct live_events *events, struct error *err)
{
	unsigned int absent = events->groups & ~present_groups(events->groups);
	unsigned int group = absent & -absent;
	struct event_name *wanted;
	size_t count;

	if (absent)
		return fail(err, "no %s events: %s%s", group_name(group),
			    why_group_is_absent(group),
			    group & GROUPS_OF_MODULE && source_has_bpf ? BPF_HINT : "");
	wanted = group_events(events->groups, &count);
	for (size_t i = 0; i < count; i++)
		if (live_event_exists(&wanted[i]))
			add_event(events, &wanted[i]);
	free(wanted);
	return 0;
}

static int add_globs(const struct options *options, struct live_events *events, struct error *err)
{
	static const struct event_name probe_loss = { .system = "xprt_probe",
						      .name = "xprt_probe_loss" };

	for (size_t i = 0; i < options->nr_event_globs; i++)
		if (!live_events_matching(options->event_globs[i], add_event, events))
			return live_no_match(options->event_globs[i], err);

	/* Whichever of the module's events were chosen, a missed probe must show. */
	for (size_t i = 0; i < events->count; i++)
		if (span_starts(span_of(events->at[i].system), "xprt_") &&
		    live_event_exists(&probe_loss))
			add_event(events, &probe_loss);
	return 0;
}

/* Add the BPF source's events that match @glob, or else are in @events->groups. */
static bool add_bpf_events(struct live_events *events, const char *glob)
{
	size_t count;
	struct event_name *all = group_events(GROUPS_OF_MODULE, &count);
	bool matched = false;

	for (size_t i = 0; i < count; i++) {
		if (glob ? event_matches(glob, all[i].system, all[i].name) :
			   event_groups(all[i].name) & events->groups) {
			add_event(events, &all[i]);
			matched = true;
		}
	}
	free(all);
	return matched;
}

/* The BPF source stands in for the module, and needs no tracefs. */
static int choose_for_bpf(const struct options *options, struct live_events *events,
			  struct error *err)
{
	if ((events->groups | options_needed_groups(options)) & ~GROUPS_OF_MODULE)
		return fail(err, "--source bpf has only the op and conn groups; "
				 "for the others, and for --file, use --source ftrace");
	add_bpf_events(events, NULL);
	for (size_t i = 0; i < options->nr_event_globs; i++)
		if (!add_bpf_events(events, options->event_globs[i]))
			return fail(
				err,
				"no event matches '%s'; --source bpf has xprt_op_* and xprt_conn_*",
				options->event_globs[i]);
	return 0;
}

int live_choose_events(const struct options *options, bool globs_add, struct live_events *events,
		       struct error *err)
{
	bool uses_defaults = !options->groups && (globs_add || !options->nr_event_globs);

	*events = (struct live_events){ .groups = options->groups };
	if (options->source == LIVE_BPF) {
		if (uses_defaults)
			events->groups = GROUPS_OF_MODULE;
		return choose_for_bpf(options, events, err);
	}
	if (!live_tracing_dir(err))
		return -1;
	if (uses_defaults)
		events->groups = default_groups();
	events->groups |= present_groups(options_needed_groups(options));
	return add_groups(events, err) || add_globs(options, events, err) ? -1 : 0;
}

source_opener *live_source_opener(enum live_source kind)
{
	static source_opener *const openers[NR_LIVE_SOURCES] = {
		[LIVE_FTRACE] = source_open_ftrace,
		[LIVE_PERF] = source_open_perf,
		[LIVE_BPF] = source_open_bpf,
	};

	return openers[kind];
}

struct source_config live_source_config(const struct options *options,
					const struct live_events *events)
{
	return (struct source_config){
		.events = events->at,
		.nr_events = events->count,
		.buffer_kb = options->buffer_kb,
	};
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
