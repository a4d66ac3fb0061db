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
FORWARD(loss, const struct loss *)
FORWARD(slice, const struct slice *)
FORWARD(use_source, struct source *)
FORWARD(quiet, s64)
FORWARD(join, const struct join_report *)
FORWARD(finding, const struct finding *)
FORWARD(summary, const struct summary *)

static void forward_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	sink_call(next_of(sink), operation, op, flags);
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
		.operation = forward_operation,
		.loss = forward_loss,
		.slice = forward_slice,
		.event = forward_event,
		.use_source = forward_use_source,
		.quiet = forward_quiet,
		.join = forward_join,
		.finding = forward_finding,
		.summary = forward_summary,
		.destroy = destroy,
		.needs_hidden = next->needs_hidden,
	};
	stage->next = next;
	return stage;
}
