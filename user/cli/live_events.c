// SPDX-License-Identifier: GPL-2.0
#include "cli/live_events.h"

#include "cli/kernel_modules.h"
#include "decode/decode.h"
#include "source/bpf/bpf.h"
#include "source/tracefs.h"
#include "util/alloc.h"
#include "util/intern.h"
#include "util/span.h"

#define STOCK_GROUPS (GROUP_RPC | GROUP_RDMA | GROUP_NFS)

/* These have events of our own, and stock events that can stand in for them. */
#define MIXED_GROUPS (GROUP_APP | GROUP_WAIT)

#define BPF_HINT "; where no module may be loaded, use --source bpf"

#define for_each_group(group, groups) \
	for (unsigned int left = (groups), group; ((group) = left & -left); left &= left - 1)

bool event_is_own(const struct event_name *event)
{
	return span_starts(span_of(event->system), "xprt_");
}

bool live_has_group(unsigned int group)
{
	size_t count;
	struct event_name *events = group_events(group, &count);
	bool found = false;

	/* The first event of any other group is in every kernel that has its module loaded. */
	for (size_t i = 0; i < count && !found && (!i || group & MIXED_GROUPS); i++)
		found = live_event_exists(&events[i]);
	free(events);
	return found;
}

static unsigned int present_groups(unsigned int groups)
{
	for_each_group(group, groups)
		if (!live_has_group(group))
			groups &= ~group;
	return groups;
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

/* An event that is wanted once without a filter has none. */
static void add_event(void *context, const struct event_name *event)
{
	struct live_events *events = context;
	struct event_name copy = *event;

	copy.system = intern_string(event->system);
	copy.name = intern_string(event->name);
	for (struct event_name *at = events->at; at < events->at + events->count; at++) {
		if (at->name == copy.name && at->system == copy.system) {
			at->filter = copy.filter ? at->filter : NULL;
			return;
		}
	}
	*APPEND(events->at, events->count) = copy;
}

static bool can_enable(const struct live_events *events, const struct event_name *event)
{
	struct error why = { 0 };

	/* A filter runs for all of the host's work, so one for nfsd is not set where there is none.
	 */
	if (event->filter && strstr(event->filter, "nfsd") && module_state("nfsd") == MODULE_ABSENT)
		return false;
	if (!event_is_own(event))
		return live_event_exists(event);
	if (events->probes == PROBES_BPF)
		return source_bpf_has_event(event);
	return events->probes == PROBES_MODULE && live_event_exists(event) &&
	       !(!strcmp(event->system, "xprt_app") && live_module_refuses("nfs", &why));
}

/* Whether the module or BPF has the events that make @group more than its stand-ins. */
static bool has_own_events(const struct live_events *events, unsigned int group)
{
	size_t count;
	struct event_name *all = group_events(group, &count);
	bool found = false;

	for (size_t i = 0; i < count; i++)
		found |= event_is_own(&all[i]) && event_groups(all[i].name) == group &&
			 can_enable(events, &all[i]);
	free(all);
	return found;
}

static void add_group(struct live_events *events, unsigned int group, bool with_stock,
		      bool with_stand_ins)
{
	size_t count;
	struct event_name *all = group_events(group, &count);

	for (const struct event_name *event = all; event < all + count; event++)
		if ((event_is_own(event) ||
		     (with_stock && (with_stand_ins || !event->is_stand_in))) &&
		    can_enable(events, event))
			add_event(events, event);
	free(all);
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
		if (event_is_own(&events->at[i]) && can_enable(events, &probe_loss))
			add_event(events, &probe_loss);
	return 0;
}

static int add_bpf_glob(struct live_events *events, const char *glob, struct error *err)
{
	size_t count;
	struct event_name *all = group_events(GROUP_ALL, &count);
	bool matched = false;

	for (const struct event_name *event = all; event < all + count; event++) {
		if (event_matches(glob, event->system, event->name) &&
		    source_bpf_has_event(event)) {
			add_event(events, event);
			matched = true;
		}
	}
	free(all);
	return matched ? 0 :
			 fail(err, "no event matches '%s'; --source bpf has only the xprt_* events",
			      glob);
}

/* The BPF source stands in for the module, and needs no tracefs. */
static int choose_for_bpf(const struct options *options, struct live_events *events,
			  struct error *err)
{
	unsigned int needed = options_needed_groups(options);

	/* Where BPF has the app group, that names the files. */
	if (needed & GROUP_NFS && has_own_events(events, GROUP_APP))
		needed = (needed & ~GROUP_NFS) | GROUP_APP;
	events->groups |= needed;
	for_each_group(group, events->groups) {
		if (group & ~GROUPS_OF_MODULE && !has_own_events(events, group))
			return fail(
				err,
				"--source bpf has no %s events; for those, use --source ftrace or --group all",
				group_name(group));
		add_group(events, group, false, false);
	}
	for (size_t i = 0; i < options->nr_event_globs; i++)
		if (add_bpf_glob(events, options->event_globs[i], err))
			return -1;
	return 0;
}

/* False, with the reason in @why, unless the module is loaded and can probe this kernel. */
static bool module_works(struct error *why)
{
	if (!live_has_group(GROUP_OP))
		error_set(why, "the xprt_trace module is not loaded");
	return !error_is_set(why) && !live_module_cannot_probe(why);
}

static unsigned int default_groups(struct live_events *events)
{
	struct error why = { 0 };

	if (module_works(&why) || !live_has_group(GROUP_RPC))
		return GROUPS_OF_MODULE;
	events->probes = PROBES_NONE;
	if (live_has_group(GROUP_OP))
		message("%s; so this uses the kernel's stock events", why.text);
	else
		message("%s, so this uses the kernel's stock events; to load it: " LOAD_MODULE_COMMAND
			"%s",
			why.text, source_has_bpf ? BPF_HINT : "");
	return present_groups(STOCK_GROUPS);
}

/* The module, else BPF, else nothing. A --source that was named is not second-guessed. */
static enum probes best_probes(const struct options *options)
{
	struct error why = { 0 }, why_no_bpf = { 0 }, ignored = { 0 };

	if (options->source == LIVE_BPF)
		return PROBES_BPF;
	if (module_works(&why))
		return PROBES_MODULE;
	if (options->source == LIVE_FTRACE && !source_check_bpf(&ignored, &why_no_bpf)) {
		message("%s, so this uses BPF", why.text);
		return PROBES_BPF;
	}
	message("%s%s%s; so this uses the kernel's stock events", why.text,
		error_is_set(&why_no_bpf) ? ", and BPF cannot be used: " : "", why_no_bpf.text);
	return PROBES_NONE;
}

/* Everything that explain can use on this host. What is missing is named. */
static int choose_all(const struct options *options, struct live_events *events, struct error *err)
{
	bool has_calls;

	if (!live_has_group(GROUP_RPC) && !live_has_group(GROUP_OP))
		return fail(err, "there is nothing to trace: %s", why_group_is_absent(GROUP_RPC));
	events->probes = best_probes(options);
	events->groups = present_groups(GROUP_ALL & ~GROUPS_OF_MODULE);
	if (events->probes != PROBES_NONE)
		events->groups |= GROUPS_OF_MODULE;
	has_calls = has_own_events(events, GROUP_APP);
	for_each_group(group, MIXED_GROUPS)
		events->groups |= has_own_events(events, group) ? group : 0;
	for_each_group(group, events->groups)
		add_group(events, group, true,
			  group & STOCK_GROUPS ? !has_calls : !has_own_events(events, group));

	if (!has_calls && module_state("nfs") != MODULE_ABSENT)
		message("left out: the users, cgroups and paths of requests, and calls that stock events do not show");
	if (!has_own_events(events, GROUP_WAIT) && module_state("nfsd") != MODULE_ABSENT)
		message("left out: the server's users and paths, and waits that stock events do not show");
	if (!(events->groups & GROUP_RDMA) && module_state("rpcrdma") != MODULE_ABSENT)
		message("left out: the rdma group; %s", why_group_is_absent(GROUP_RDMA));
	return 0;
}

static int choose_groups(const struct options *options, struct live_events *events,
			 struct error *err)
{
	unsigned int absent = events->groups & ~present_groups(events->groups);
	unsigned int first = absent & -absent;

	if (absent)
		return fail(err, "no %s events: %s%s", group_name(first),
			    why_group_is_absent(first),
			    first & GROUPS_OF_MODULE && source_has_bpf ? BPF_HINT : "");
	events->groups |= present_groups(options_needed_groups(options));
	for_each_group(group, events->groups)
		add_group(events, group, true, !has_own_events(events, group));
	return 0;
}

/* It has the age, owner and file of a request that is already open, and costs others nothing. */
void live_add_open_requests(struct live_events *events)
{
	static const struct event_name open = { .system = "xprt_app", .name = "xprt_app_open" };

	if (events->groups & GROUP_OP && events->probes == PROBES_MODULE &&
	    can_enable(events, &open))
		add_event(events, &open);
}

int live_choose_events(const struct options *options, bool globs_add, struct live_events *events,
		       struct error *err)
{
	bool uses_defaults = !options->groups && (globs_add || !options->nr_event_globs);
	bool is_bpf = options->source == LIVE_BPF;

	*events = (struct live_events){ .groups = options->groups,
					.probes = is_bpf ? PROBES_BPF : PROBES_MODULE };
	if (is_bpf && !options->all_groups) {
		if (uses_defaults)
			events->groups = GROUPS_OF_MODULE;
		return choose_for_bpf(options, events, err);
	}
	if (!live_tracing_dir(err))
		return -1;
	if (uses_defaults && !options->all_groups)
		events->groups = default_groups(events);
	if ((options->all_groups ? choose_all : choose_groups)(options, events, err))
		return -1;
	return add_globs(options, events, err);
}
