// SPDX-License-Identifier: GPL-2.0
#include "cli/no_output.h"

#include "util/units.h"

void say_why_no_events(const struct source *src)
{
	if (error_is_set(&src->damage))
		return;
	if (src->events)
		message("%s: the options match none of its %s events", src->name,
			COUNT(src->events));
	else if (src->info.live)
		message("no event fired while tracing");
	else
		message("%s: %s", src->name,
			src->why_empty ? src->why_empty : "it holds no events");
}

void say_why_no_operations(const struct options *options, const struct reading *reading)
{
	const struct decoder *decoder = &reading->decoder;
	const struct source *src = reading->source;
	const char *name = src->name;
	u64 found = reading->found;

	if (!found && error_is_set(&src->damage))
		return;
	if (found && options->filter.nr_files && !(decoder->groups_used & GROUP_NFS))
		message("%s: --file needs the nfs group's events, and there are none", name);
	else if (found)
		message("%s: the filters match none of its %s operation%s", name, COUNT(found),
			PLURAL(found));
	else if (src->info.live)
		message("no RPC request or connection was seen while tracing; is an NFS mount in use?");
	else if (!src->events)
		say_why_no_events(src);
	else if (decoder->groups_seen && !decoder->groups_used)
		message("%s: it has no events of the chosen groups; try --group %s, or none", name,
			group_name(decoder->groups_seen));
	else
		message("%s: none of its %s events is part of an RPC request or connection; "
			"list them with: trace-reader events %s",
			name, COUNT(src->events), name);
}
