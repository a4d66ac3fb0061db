// SPDX-License-Identifier: GPL-2.0
#include "analysis/filter.h"

#include <fnmatch.h>

#include "analysis/stage.h"
#include "decode/codes.h"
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

static bool text_matches(const struct condition *condition, const char *text)
{
	int flags = attributes[condition->attribute].flags & ANY_CASE ? FNM_CASEFOLD : 0;
	char glob[256];

	for (struct span rest = span_of(condition->globs); text && rest.len;) {
		span_copy(glob, sizeof(glob), span_take(&rest, ','));
		if (!strcmp(glob, text) || !fnmatch(glob, text, flags))
			return true;
	}
	return text && !strcmp(condition->globs, text);
}

/* By address alone, with or without the brackets of IPv6. */
static bool address_matches(const struct condition *condition, const char *peer)
{
	char address[256];

	span_copy(address, sizeof(address), (struct span){ peer, strcspn(peer, "]") + 1 });
	return text_matches(condition, peer_host(peer)) ||
	       (*peer == '[' && text_matches(condition, address));
}

static bool value_matches(const struct condition *condition, struct attribute_value value)
{
	enum attribute_id id = condition->attribute;
	char buf[ATTRIBUTE_TEXT_SIZE];
	const char *text = attribute_format(id, value, buf);

	if (!text)
		return !strcmp(condition->globs, "-");
	if (text_matches(condition, text))
		return true;
	if (attributes[id].type == TYPE_STATUS)
		return text_matches(condition, format_status(value.number).text);
	return (id == ATTR_PEER || id == ATTR_SERVER_CLIENT) && address_matches(condition, text);
}

static bool attribute_passes(const struct filter *filter, enum attribute_id id,
			     struct attribute_value value)
{
	for (size_t i = 0; i < filter->nr_conditions; i++)
		if (filter->conditions[i].attribute == id &&
		    value_matches(&filter->conditions[i], value))
			return true;
	return false;
}

/* What fails a condition on its peer is dropped. What fails another is passed on as hidden. */
static bool is_scope(enum attribute_id id)
{
	return id == ATTR_PEER || id == ATTR_HOST;
}

/* An operation fails a condition on an attribute that its kind does not have. */
static bool attributes_pass(const struct filter *filter, const struct operation *op, bool scope)
{
	for (size_t i = 0; i < filter->nr_conditions; i++) {
		enum attribute_id id = filter->conditions[i].attribute;

		if (is_scope(id) == scope &&
		    (!attribute_flags(id, op->kind) ||
		     !attribute_passes(filter, id, operation_attribute(op, id))))
			return false;
	}
	return true;
}

static bool comm_passes(const struct filter_stage *stage, const char *comm)
{
	for (size_t i = 0; i < stage->filter.nr_conditions; i++)
		if (stage->filter.conditions[i].attribute == ATTR_COMM)
			return attribute_passes(&stage->filter, ATTR_COMM, text_value(comm));
	return true;
}

static bool in_window(const struct filter *filter, s64 from, s64 to)
{
	return to >= filter->since && (filter->until == NONE || from <= filter->until);
}

/* Where the events give no device, the file id decides alone. */
static bool file_passes(const struct filter *filter, s64 dev, s64 fileid)
{
	for (const struct file_id *file = filter->files; file < filter->files + filter->nr_files;
	     file++)
		if (file->fileid == fileid &&
		    (file->dev == NONE || dev == NONE || file->dev == dev))
			return true;
	return !filter->nr_files;
}

/* Someone who looks for slow or failed requests wants the faults behind them too. */
static bool connection_is_chosen(const struct filter *filter, const struct connection *conn)
{
	bool wants_trouble = filter->errors || filter->slower_than != NONE;

	return !filter->nr_files && (!wants_trouble || connection_failed(conn));
}

static bool is_chosen(const struct filter *filter, const struct operation *op)
{
	const struct request *req = as_request(op);
	const struct call *call = as_call(op);

	if (!attributes_pass(filter, op, false))
		return false;
	if (!req && !call)
		return connection_is_chosen(filter, as_connection(op));
	if (path_length(&op->path) <= filter->slower_than)
		return false;
	if (req)
		return (!filter->errors || request_failed(req)) &&
		       file_passes(filter, req->dev, req->fileid);
	return (!filter->errors || call_failed(call)) &&
	       file_passes(filter, call->dev, call->fileid);
}

static void filter_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct filter_stage *stage = to_filter(sink);

	if (!(flags & OP_UNMATCHED)) {
		if (!in_window(&stage->filter, path_begin(&op->path), op->path.end) ||
		    !attributes_pass(&stage->filter, op, true))
			return;
		if (!is_chosen(&stage->filter, op))
			flags |= OP_HIDDEN;
	}
	*stage->passed += !flags;
	sink_call(stage->stage.next, operation, op, flags);
}

static void filter_event(struct sink *sink, const struct event *ev, const char *comm)
{
	struct filter_stage *stage = to_filter(sink);

	if (!in_window(&stage->filter, ev->ts, ev->ts) || !comm_passes(stage, comm))
		return;
	++*stage->passed;
	sink_call(stage->stage.next, event, ev, comm);
}

/* A slice of CPU time that is charged to no thread always passes, as a loss does. */
static void filter_slice(struct sink *sink, const struct slice *slice)
{
	struct filter_stage *stage = to_filter(sink);

	if (slice->state != COUNT_CHARGED ||
	    (in_window(&stage->filter, slice->from, slice->until) &&
	     comm_passes(stage, slice->comm)))
		sink_call(stage->stage.next, slice, slice);
}

void filter_resolve_times(struct filter *filter, const struct trace_info *info)
{
	if (filter_needs_wall(filter) && !info->has_wall) {
		filter->since = TIME_MAX;
		filter->until = 0;
	} else {
		filter->since = time_on_trace_clock(filter->since_kind, filter->since, info);
		filter->until = time_on_trace_clock(filter->until_kind, filter->until, info);
	}
	filter->since_kind = TIME_OF_TRACE;
	filter->until_kind = TIME_OF_TRACE;
}

s64 filter_time_within(const struct filter *filter, s64 start, s64 end)
{
	if (filter->until != NONE)
		end = MIN(end, filter->until);
	start = MAX(start, filter->since);
	return end > start ? end - start : 0;
}

static void filter_header(struct sink *sink, const struct trace_info *info)
{
	filter_resolve_times(&to_filter(sink)->filter, info);
	sink_call(to_filter(sink)->stage.next, header, info);
}

bool filter_accepts(const struct filter *filter, const struct operation *op)
{
	return attributes_pass(filter, op, true) && is_chosen(filter, op);
}

struct sink *filter_stage(const struct filter *filter, u64 *passed, struct sink *next)
{
	struct filter_stage *stage = stage_create(sizeof(*stage), next);

	stage->stage.sink.operation = filter_operation;
	stage->stage.sink.event = filter_event;
	stage->stage.sink.slice = filter_slice;
	stage->stage.sink.header = filter_header;
	stage->filter = *filter;
	stage->passed = passed;
	return &stage->stage.sink;
}
