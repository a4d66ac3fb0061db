// SPDX-License-Identifier: GPL-2.0
#include "analysis/stage.h"

#include "util/alloc.h"

static struct sink *next_of(struct sink *sink)
{
	return container_of(sink, struct stage, sink)->next;
}

#define FORWARD(member, type)                                       \
	static void forward_##member(struct sink *sink, type value) \
	{                                                           \
		sink_call(next_of(sink), member, value);            \
	}

FORWARD(header, const struct trace_info *)
FORWARD(request, const struct request *)
FORWARD(unmatched, const struct request *)
FORWARD(connected, const struct connection *)
FORWARD(connection, const struct connection *)
FORWARD(hidden_request, const struct request *)
FORWARD(loss, const struct loss *)
FORWARD(slice, const struct slice *)
FORWARD(use_source, struct source *)
FORWARD(quiet, s64)
FORWARD(join, const struct join_report *)
FORWARD(finding, const struct finding *)
FORWARD(summary, const struct summary *)

static void forward_hidden_connection(struct sink *sink, const struct connection *conn,
				      bool is_notice)
{
	sink_call(next_of(sink), hidden_connection, conn, is_notice);
}

static void forward_event(struct sink *sink, const struct event *ev, const char *comm)
{
	sink_call(next_of(sink), event, ev, comm);
}

static void destroy(struct sink *sink)
{
	sink_call(next_of(sink), destroy);
	free(sink);
}

void *stage_create(size_t size, struct sink *next)
{
	struct stage *stage = xcalloc(1, size);

	stage->sink = (struct sink){
		.header = forward_header,
		.request = forward_request,
		.unmatched = forward_unmatched,
		.connected = forward_connected,
		.connection = forward_connection,
		/* NULL tells a source that it need not supply them. */
		.hidden_request = next->hidden_request ? forward_hidden_request : NULL,
		.hidden_connection = forward_hidden_connection,
		.loss = forward_loss,
		.slice = forward_slice,
		.event = forward_event,
		.use_source = forward_use_source,
		.quiet = forward_quiet,
		.join = forward_join,
		.finding = forward_finding,
		.summary = forward_summary,
		.destroy = destroy,
	};
	stage->next = next;
	return stage;
}
