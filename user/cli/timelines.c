// SPDX-License-Identifier: GPL-2.0
#include "cli/timelines.h"

#include "decode/decode.h"
#include "output/units.h"
#include "timeline/timeline.h"

static struct binder make_binder(struct session *session, void *context)
{
	struct decoder *decoder = context;

	*decoder = (struct decoder){
		.groups = session->options->groups ? session->options->groups : GROUP_ALL,
		.notes = session->options->verbose,
	};
	return decoder_binder(decoder);
}

static void explain_emptiness(const struct session *session, const struct source *src,
			      const struct decoder *decoder, u64 found)
{
	const char *name = src->name;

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
	struct summary *summary = &session->summary;
	struct timeline *tl = timeline_create(&(struct timeline_config){
		.sink = session->sink,
		.source = src,
		.summary = summary,
		.last_id = &session->last_id,
		.keep_events = session->options->verbose,
	});
	u64 found = summary->requests + summary->connections;
	u64 passed = session->passed;
	struct decoder *decoder = context;
	const struct event *ev;

	while ((ev = session_next(session, src))) {
		const struct step *step = decode(decoder, src, ev);

		if (step)
			timeline_step(tl, step);
	}
	if (timeline_overflowed(tl))
		error_set(&src->damage, "%s: more than %s requests were open at once, the limit",
			  src->name, COUNT(TIMELINE_MAX_REQUESTS));
	timeline_finish(tl);

	found = summary->requests + summary->connections - found;
	if (passed == session->passed && !session->output.out->error &&
	    (found || !error_is_set(&src->damage)))
		explain_emptiness(session, src, decoder, found);
	decoder_clear(decoder);
}

int timelines_run(const struct options *options, struct sink *(*make_sink)(struct session *session))
{
	struct reader reader = { make_sink, make_binder, read_timelines };
	struct options adjusted = *options;
	struct decoder decoder;

	/* These only add detail to requests, which another group has to supply. */
	if (adjusted.groups & (GROUP_RDMA | GROUP_NFS) && !(adjusted.groups & GROUP_OP))
		adjusted.groups |= GROUP_RPC;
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
	.formats = BIT(FORMAT_JSON),
	.run = run,
};
