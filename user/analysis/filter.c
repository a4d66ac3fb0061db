// SPDX-License-Identifier: GPL-2.0
#include "analysis/filter.h"

#include <fnmatch.h>

#include "analysis/stage.h"
#include "decode/codes.h"
#include "util/span.h"

/* A set of attributes is a u64. */
_Static_assert(NR_ATTRIBUTES <= 64, "too many attributes for a mask");
#define ONLY(id) (1ULL << (id))

/* What fails a condition on these is dropped. What fails another is passed on as hidden. */
#define SCOPE (ONLY(ATTR_PEER) | ONLY(ATTR_HOST))

struct filter_stage {
	struct stage stage;
	struct filter filter;
	u64 tested; /* the attributes that have conditions */
	u64 of_connections; /* those of them that connections have */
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

/* Whether @op passes the conditions on the attributes in @set. */
static bool attributes_pass(const struct filter_stage *stage, const struct operation *op, u64 set)
{
	for (set &= stage->tested; set; set &= set - 1) {
		enum attribute_id id = __builtin_ctzll(set);
		struct attribute_value value =
			as_request(op) ? attribute_get(as_request(op), id) :
					 attribute_get(&(struct request){ .op = *op }, id);

		if (!attribute_passes(&stage->filter, id, value))
			return false;
	}
	return true;
}

static bool comm_passes(const struct filter_stage *stage, const char *comm)
{
	return !(stage->tested & ONLY(ATTR_COMM)) ||
	       attribute_passes(&stage->filter, ATTR_COMM, text_value(comm));
}

static bool in_window(const struct filter *filter, s64 from, s64 to)
{
	return to >= filter->since && (filter->until == NONE || from <= filter->until);
}

/* Where the events give no device, the file id decides alone. */
static bool file_passes(const struct filter *filter, const struct request *req)
{
	for (const struct file_id *file = filter->files; file < filter->files + filter->nr_files;
	     file++)
		if (file->fileid == req->fileid &&
		    (file->dev == NONE || req->dev == NONE || file->dev == req->dev))
			return true;
	return !filter->nr_files;
}

static bool request_is_chosen(const struct filter *filter, const struct request *req)
{
	return path_length(&req->op.path) > filter->slower_than &&
	       (!filter->errors || request_failed(req)) && file_passes(filter, req);
}

/* Someone who looks for slow or failed requests wants the faults behind them too. */
static bool connection_is_chosen(const struct filter_stage *stage, const struct connection *conn)
{
	const struct filter *filter = &stage->filter;
	bool wants_trouble = filter->errors || filter->slower_than != NONE;

	if (filter->nr_files || stage->tested & ~stage->of_connections)
		return false;
	return !wants_trouble || connection_failed(conn);
}

static bool is_chosen(const struct filter_stage *stage, const struct operation *op)
{
	bool chosen = as_request(op) ? request_is_chosen(&stage->filter, as_request(op)) :
				       connection_is_chosen(stage, as_connection(op));

	return chosen && attributes_pass(stage, op, ~SCOPE);
}

static void filter_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct filter_stage *stage = to_filter(sink);

	if (!(flags & OP_UNMATCHED)) {
		if (!in_window(&stage->filter, path_begin(&op->path), op->path.end) ||
		    !attributes_pass(stage, op, SCOPE))
			return;
		if (!is_chosen(stage, op))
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

static void filter_header(struct sink *sink, const struct trace_info *info)
{
	filter_resolve_times(&to_filter(sink)->filter, info);
	sink_call(to_filter(sink)->stage.next, header, info);
}

static void set_filter(struct filter_stage *stage, const struct filter *filter)
{
	stage->filter = *filter;
	for (size_t i = 0; i < filter->nr_conditions; i++) {
		enum attribute_id id = filter->conditions[i].attribute;

		stage->tested |= ONLY(id);
		stage->of_connections |= attributes[id].flags & OF_CONNECTIONS ? ONLY(id) : 0;
	}
}

bool filter_accepts(const struct filter *filter, const struct operation *op)
{
	struct filter_stage stage = { 0 };

	set_filter(&stage, filter);
	return attributes_pass(&stage, op, SCOPE) && is_chosen(&stage, op);
}

struct sink *filter_stage(const struct filter *filter, u64 *passed, struct sink *next)
{
	struct filter_stage *stage = stage_create(sizeof(*stage), next);

	stage->stage.sink.operation = filter_operation;
	stage->stage.sink.event = filter_event;
	stage->stage.sink.slice = filter_slice;
	stage->stage.sink.header = filter_header;
	set_filter(stage, filter);
	stage->passed = passed;
	return &stage->stage.sink;
}
