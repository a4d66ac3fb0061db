// SPDX-License-Identifier: GPL-2.0
#include "analysis/filter.h"

#include <fnmatch.h>

#include "analysis/stage.h"
#include "util/span.h"

struct filter_stage {
	struct stage stage;
	struct filter filter;
	u64 *passed;
};

static struct filter_stage *to_filter(struct sink *sink)
{
	return container_of(sink, struct filter_stage, stage.sink);
}

static bool name_matches(const char *list, const char *name, int flags)
{
	char glob[256];

	if (!list)
		return true;
	for (struct span rest = span_of(list); name && rest.len;) {
		span_copy(glob, sizeof(glob), span_take(&rest, ','));
		if (!strcmp(glob, name) || !fnmatch(glob, name, flags))
			return true;
	}
	return false;
}

/* By address and port, or by address alone, with or without IPv6's brackets. */
static bool peer_matches(const char *list, const char *peer)
{
	const char *colon = list && peer ? strrchr(peer, ':') : NULL;
	char host[256];

	if (name_matches(list, peer, FNM_CASEFOLD))
		return true;
	if (!colon)
		return false;
	span_copy(host, sizeof(host), (struct span){ peer, colon - peer });
	if (name_matches(list, host, FNM_CASEFOLD))
		return true;
	host[strcspn(host, "]")] = '\0';
	return *host == '[' && name_matches(list, host + 1, FNM_CASEFOLD);
}

static bool in_window(const struct filter *filter, s64 from, s64 to)
{
	return to >= filter->since && (filter->until == NONE || from <= filter->until);
}

static bool in_scope(const struct filter *filter, const struct operation *op)
{
	return in_window(filter, path_begin(&op->path), op->path.end) &&
	       peer_matches(filter->peer, op->peer);
}

static bool is_chosen(const struct filter *filter, const struct request *req)
{
	return path_length(&req->op.path) > filter->slower_than &&
	       (!filter->errors || request_failed(req)) &&
	       (filter->xid == NONE || filter->xid == req->xid) &&
	       (filter->fileid == NONE || filter->fileid == req->fileid) &&
	       name_matches(filter->proc, req->proc, FNM_CASEFOLD) &&
	       name_matches(filter->comm, req->comm, 0);
}

/* Someone who looks for slow or failed requests wants the faults behind them too. */
static bool connection_is_chosen(const struct filter *filter, const struct connection *conn)
{
	bool wants_trouble = filter->errors || filter->slower_than != NONE;

	if (filter->xid != NONE || filter->fileid != NONE || filter->proc || filter->comm)
		return false;
	return !wants_trouble || connection_failed(conn);
}

static void filter_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct filter_stage *stage = to_filter(sink);
	const struct filter *filter = &stage->filter;

	if (!(flags & OP_UNMATCHED)) {
		if (!in_scope(filter, op))
			return;
		if (op->kind == OPERATION_REQUEST ?
			    !is_chosen(filter, as_request(op)) :
			    !connection_is_chosen(filter, as_connection(op)))
			flags |= OP_HIDDEN;
	}
	*stage->passed += !flags;
	sink_call(stage->stage.next, operation, op, flags);
}

static void filter_event(struct sink *sink, const struct event *ev, const char *comm)
{
	struct filter_stage *stage = to_filter(sink);

	if (!in_window(&stage->filter, ev->ts, ev->ts) ||
	    !name_matches(stage->filter.comm, comm, 0))
		return;
	++*stage->passed;
	sink_call(stage->stage.next, event, ev, comm);
}

/* One that is not charged to a thread passes, as a loss does. */
static void filter_slice(struct sink *sink, const struct slice *slice)
{
	struct filter_stage *stage = to_filter(sink);

	if (slice->state != COUNT_CHARGED ||
	    (in_window(&stage->filter, slice->from, slice->until) &&
	     name_matches(stage->filter.comm, slice->comm, 0)))
		sink_call(stage->stage.next, slice, slice);
}

struct sink *filter_stage(const struct filter *filter, u64 *passed, struct sink *next)
{
	struct filter_stage *stage = stage_create(sizeof(*stage), next);

	stage->stage.sink.operation = filter_operation;
	stage->stage.sink.event = filter_event;
	stage->stage.sink.slice = filter_slice;
	stage->filter = *filter;
	stage->passed = passed;
	return &stage->stage.sink;
}
