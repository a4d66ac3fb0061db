// SPDX-License-Identifier: GPL-2.0
/* The stage: it samples what passes, and reports when the summary comes. */
#include "analysis/explain/explain.h"

#include "analysis/explain/batch.h"
#include "analysis/explain/rule.h"
#include "analysis/explain/snapshot.h"
#include "analysis/stage.h"
#include "util/alloc.h"

/* A call to a local daemon that takes this long is not routine, but no rule judges it. */
#define SLOW_LOCAL_CALL NS_PER_S

/* A call that is quicker than this adds nothing to what its requests say. */
#define QUICK_CALL NS_PER_MS

struct explainer {
	struct stage stage;
	struct overview *overview;
	struct overview own_overview;
	struct analysis analysis;
	struct batch batch;
	struct filter window;
	enum batch_place place; /* of a batch that fills up */
	struct sink open_sink; /* for explain_so_far() */
	u64 untimed; /* chosen requests with neither a start nor a whole round trip */
};

static struct explainer *to_explainer(struct sink *sink)
{
	return container_of(sink, struct explainer, stage.sink);
}

static void keep_sample(struct explainer *ex)
{
	if (++ex->batch.count == BATCH_SIZE)
		batch_judge(&ex->batch, &ex->analysis, ex->place);
}

static void judge_request(struct explainer *ex, const struct request *req, bool chosen)
{
	struct sample *s = batch_next(&ex->batch);
	bool has_gap = req->op.missing & MISSING_EVENTS;
	struct peer *peer = has_gap ? NULL :
				      peer_find(&ex->analysis, &req->op, req->side == SIDE_SERVER);

	sample_take(s, req, peer);
	s->chosen = chosen;
	s->class = peer ? class_find(s, req) : NULL;
	if (has_gap)
		request_set_add(&ex->analysis.partial, s, 0);
	else if (!s->class)
		ex->overview->limit_reached = true;
	if (!s->class || (s->end_unknown && s->cut_short))
		ex->overview->unjudged += chosen;
	else if (s->start_missing && s->cut_short)
		ex->untimed += chosen;
	if (!s->class)
		return;
	peer->is_joined |= s->has_server;
	s->after_idle_close = peer->closed_when_idle;
	s->began_earlier = !peer->input && s->start < ex->analysis.base_ns;
	keep_sample(ex);
}

static void take_request(struct explainer *ex, const struct request *req, unsigned int flags)
{
	if (!(flags & OP_UNMATCHED)) {
		if (!ex->overview->requests && !ex->overview->hidden)
			ex->analysis.first_input = req->op.input;
		ex->analysis.several_inputs |= req->op.input != ex->analysis.first_input;
		ex->overview->requests += !flags;
		ex->overview->hidden += !!flags;
		if (!operation_is_local(&req->op))
			judge_request(ex, req, !flags);
		else if (path_length(&req->op.path) >= SLOW_LOCAL_CALL)
			ex->overview->unjudged += !flags;
	} else if (req->side == SIDE_CLIENT) {
		/* A callback that a joined server sent. */
		judge_request(ex, req, false);
	} else if (!(req->op.missing & MISSING_EVENTS)) {
		sample_take(batch_next(&ex->batch), req, NULL);
		keep_sample(ex);
	}
}

static void take_call(struct explainer *ex, const struct call *call, unsigned int flags)
{
	const struct operation *op = &call->op;
	struct peer *peer;

	ex->analysis.has_exact_calls |= !call->inferred;
	if (!ex->analysis.timed || op->missing & MISSING_EVENTS ||
	    path_length(&op->path) < QUICK_CALL)
		return;
	peer = peer_find(&ex->analysis, op, false);
	if (peer)
		batch_add_call(&ex->batch, call, peer, !flags);
	if (ex->batch.calls.count == BATCH_CALLS)
		batch_judge(&ex->batch, &ex->analysis, ex->place);
}

static void take_connection(struct analysis *analysis, const struct connection *conn,
			    unsigned int flags)
{
	struct peer *peer;

	analysis->connections_chosen |= !flags;
	if (!analysis->timed || operation_is_local(&conn->op))
		return;
	peer = peer_find(analysis, &conn->op, false);
	if (peer)
		outages_follow(peer, conn, flags & OP_EARLY);
}

static void on_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct explainer *ex = to_explainer(sink);

	if (as_request(op))
		take_request(ex, as_request(op), flags);
	else if (as_call(op))
		take_call(ex, as_call(op), flags);
	else if (as_connection(op))
		take_connection(&ex->analysis, as_connection(op), flags);
	sink_call(ex->stage.next, operation, op, flags);
}

static void on_loss(struct sink *sink, const struct loss *loss)
{
	losses_add(&to_explainer(sink)->analysis.losses, loss);
	sink_call(to_explainer(sink)->stage.next, loss, loss);
}

static void on_header(struct sink *sink, const struct trace_info *info)
{
	struct analysis *analysis = &to_explainer(sink)->analysis;

	filter_resolve_times(&to_explainer(sink)->window, info);
	analysis->timed = info->timed;
	analysis->base_ns = info->base_ns;
	analysis->nr_mounts = info->nr_mounts;
	memcpy(analysis->mounts, info->mounts, sizeof(analysis->mounts));
	sink_call(to_explainer(sink)->stage.next, header, info);
}

static void sum_up(struct explainer *ex)
{
	struct overview *overview = ex->overview;
	s64 first = TIME_MAX;
	s64 last = 0;

	for (size_t i = 0; i < ex->analysis.nr_peers; i++) {
		const struct peer *peer = ex->analysis.peers[i];
		s64 *fastest = peer->is_server ? &overview->min_server_ns : &overview->min_rtt_ns;

		*fastest = least(*fastest, peer->fastest);
		first = MIN(first, peer->first);
		last = MAX(last, peer->last);
	}

	/* Any trace begins in the middle of some requests. If it is most, events are missing. */
	if (ex->untimed * 2 > overview->requests)
		overview->unjudged += ex->untimed;

	/* Several inputs need not share a clock. A connection can reach far beyond the window. */
	if (ex->analysis.timed && ex->analysis.nr_peers && !ex->analysis.several_inputs)
		overview->span_ns = filter_time_within(&ex->window, first, last);
}

static void on_summary(struct sink *sink, const struct summary *summary)
{
	struct explainer *ex = to_explainer(sink);
	struct summary judged = *summary;

	batch_judge(&ex->batch, &ex->analysis, BATCH_LAST);
	retries_finish(&ex->analysis);
	sum_up(ex);
	report_findings(ex->stage.next, &ex->analysis, ex->overview);
	judged.unjudged = ex->overview->unjudged;
	sink_call(ex->stage.next, summary, &judged);
}

static void destroy(struct sink *sink)
{
	struct explainer *ex = to_explainer(sink);

	analysis_clear(&ex->analysis);
	free(ex->batch.samples);
	free(ex->batch.calls.at);
	free(ex->batch.calls.waits);
	sink_call(ex->stage.next, destroy);
	free(ex);
}

struct sink *explain_stage_with(struct overview *overview, struct sink *next)
{
	struct explainer *ex = stage_create(sizeof(*ex), next);
	struct sink *sink = &ex->stage.sink;

	sink->header = on_header;
	sink->operation = on_operation;
	sink->needs_hidden = true;
	sink->loss = on_loss;
	sink->summary = on_summary;
	sink->destroy = destroy;
	ex->overview = overview ? overview : &ex->own_overview;
	*ex->overview =
		(struct overview){ .span_ns = NONE, .min_rtt_ns = NONE, .min_server_ns = NONE };
	ex->window = NO_FILTER;
	ex->analysis.timed = true;
	return sink;
}

struct sink *explain_stage(struct sink *next)
{
	return explain_stage_with(NULL, next);
}

struct sink *explain_name_inputs(struct sink *stage, char **names, int count)
{
	to_explainer(stage)->analysis.input_names = names;
	to_explainer(stage)->analysis.nr_input_names = count;
	return stage;
}

struct sink *explain_within(struct sink *stage, const struct filter *filter)
{
	to_explainer(stage)->window = *filter;
	return stage;
}

static void on_open_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct explainer *ex = container_of(sink, struct explainer, open_sink);

	if (as_request(op))
		take_request(ex, as_request(op), flags);
	else if (as_call(op))
		take_call(ex, as_call(op), flags);
}

void explain_so_far(struct sink *stage, void (*show_open)(void *context, struct sink *sink),
		    void *context)
{
	struct explainer *ex = to_explainer(stage);
	struct overview overview = *ex->overview;
	u64 untimed = ex->untimed;
	struct snapshot *snapshot;

	batch_judge(&ex->batch, &ex->analysis, BATCH_EARLY);
	snapshot = snapshot_take(&ex->analysis);
	ex->place = BATCH_OF_OPEN_REQUESTS;
	ex->open_sink = (struct sink){ .operation = on_open_operation, .needs_hidden = true };
	if (show_open)
		show_open(context, &ex->open_sink);
	batch_judge(&ex->batch, &ex->analysis, ex->place);
	retries_finish(&ex->analysis);
	report_findings(ex->stage.next, &ex->analysis, ex->overview);

	snapshot_restore(&ex->analysis, snapshot);
	ex->place = BATCH_EARLY;
	ex->untimed = untimed;
	*ex->overview = overview;
}
