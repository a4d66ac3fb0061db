// SPDX-License-Identifier: GPL-2.0
#include "cli/timelines.h"

#include "cli/timelines_internal.h"
#include "util/units.h"

struct binder timelines_binder(struct session *session, void *context)
{
	struct decoder *decoder = context;

	*decoder = (struct decoder){
		.groups = session->options->groups ? session->options->groups : GROUP_ALL,
		.notes = session->options->verbose,
	};
	return decoder_binder(decoder);
}

struct join_config timelines_config(struct session *session)
{
	return (struct join_config){
		.sink = session->sink,
		.summary = &session->summary,
		.last_id = &session->last_id,
		.keep_events = session->options->verbose,
	};
}

void timelines_explain_emptiness(const struct session *session, const struct source *src,
				 const struct decoder *decoder, u64 found)
{
	const char *name = src->name;

	if (session->output.out->error || (!found && error_is_set(&src->damage)))
		return;
	if (found && session->options->filter.fileid != NONE && !(decoder->groups_used & GROUP_NFS))
		message("%s: --file needs the nfs group's events, and there are none", name);
	else if (found)
		message("%s: the filters match none of its %s operation%s", name, COUNT(found),
			PLURAL(found));
	else if (src->info.live)
		message("no RPC request or connection was seen while tracing; is an NFS mount in use?");
	else if (!src->events)
		message("%s: %s", name, src->why_empty ? src->why_empty : "it holds no events");
	else if (decoder->groups_seen && !decoder->groups_used)
		message("%s: it has no events of the chosen groups; try --group %s, or none", name,
			group_name(decoder->groups_seen));
	else
		message("%s: none of its %s events is part of an RPC request or connection; "
			"list them with: trace-reader events %s",
			name, COUNT(src->events), name);
}

static void read_timelines(struct session *session, struct source *src, void *context)
{
	struct decoder *decoder = context;
	unsigned int groups = src->info.live ? session->live.groups : decoder->groups;
	struct join_config config = timelines_config(session);
	struct pipeline pipeline;
	const struct event *ev;
	u64 found;

	pipeline_open(&pipeline, src, decoder, groups, &config);
	while ((ev = session_next(session, src)))
		pipeline_take(&pipeline, ev);
	found = pipeline_finish(&pipeline);
	if (!session->passed)
		timelines_explain_emptiness(session, src, decoder, found + src->requests_discarded);
	decoder_clear(decoder);
}

int timelines_run(const struct options *options, struct sink *(*make_sink)(struct session *session))
{
	struct reader reader = { make_sink, timelines_binder, read_timelines };
	struct options adjusted = *options;
	struct decoder decoder;

	adjusted.groups = pipeline_groups(options->groups);
	if (options->nr_args > 1)
		return session_run_together(&adjusted, &reader, timelines_read_several);
	return session_run(&adjusted, &reader, &decoder);
}

static int run(const struct options *options)
{
	return timelines_run(options, NULL);
}

const struct command timelines_command = {
	.args = "[options] [FILE...]",
	.purpose = "a timeline for each request and connection",
	.takes = TAKES_TRACE | TAKES_OUTPUT | TAKES_VERBOSE | TAKES_REQUEST_FILTERS |
		 TAKES_EVENT_FILTERS,
	.run = run,
};
