// SPDX-License-Identifier: GPL-2.0
/* The stage: it samples what passes, and reports when the summary comes. */
#include "analysis/explain/explain.h"

#include "analysis/explain/batch.h"
#include "analysis/explain/rules.h"
#include "analysis/stage.h"
#include "util/alloc.h"

struct explainer {
	struct stage stage;
	struct overview *overview;
	struct overview own_overview;
	struct peers peers;
	struct batch batch;
	struct ledger ledger;
	struct losses losses;
	bool timed;
};

static struct explainer *to_explainer(struct sink *sink)
{
	return container_of(sink, struct explainer, stage.sink);
}

static void keep_sample(struct explainer *ex)
{
	if (++ex->batch.count == BATCH_SIZE)
		batch_judge(&ex->batch, &ex->ledger, ex->timed);
}

static void judge_request(struct explainer *ex, const struct request *req, bool chosen)
{
	struct sample *s = batch_next(&ex->batch);

	if (operation_is_local(&req->op))
		return;
	sample_take(s, req);
	s->chosen = chosen;
	if (req->op.missing & MISSING_EVENTS) {
		crowd_add(&ex->losses.partial, s, 0);
		ex->overview->unjudged += chosen;
		return;
	}
	s->peer = peer_find(&ex->peers, &req->op, req->side == SIDE_SERVER);
	s->family = s->peer ? family_find(&ex->peers, s, req) : NULL;
	if (s->family)
		keep_sample(ex);
	else
		ex->overview->unjudged += chosen;
}

static void take_request(struct explainer *ex, const struct request *req, unsigned int flags)
{
	if (!(flags & OP_UNMATCHED)) {
		ex->overview->requests += !flags;
		ex->overview->hidden += !!flags;
		judge_request(ex, req, !flags);
	} else if (!(req->op.missing & MISSING_EVENTS)) {
		sample_take(batch_next(&ex->batch), req);
		keep_sample(ex);
	}
}

static void follow(struct explainer *ex, const struct connection *conn, bool is_notice)
{
	struct peer *peer;

	if (!ex->timed || operation_is_local(&conn->op))
		return;
	peer = peer_find(&ex->peers, &conn->op, false);
	if (peer)
		(is_notice ? outage_connected : outage_connection)(&ex->ledger, peer, conn);
}

static void on_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct explainer *ex = to_explainer(sink);

	switch (op->kind) {
	case OPERATION_REQUEST:
		take_request(ex, as_request(op), flags);
		break;
	case OPERATION_CONNECTION:
		ex->ledger.outages_chosen |= !flags;
		follow(ex, as_connection(op), flags & OP_EARLY);
		break;
	}
	sink_call(ex->stage.next, operation, op, flags);
}

static void on_loss(struct sink *sink, const struct loss *loss)
{
	losses_add(&to_explainer(sink)->losses, loss);
	sink_call(to_explainer(sink)->stage.next, loss, loss);
}

static void on_header(struct sink *sink, const struct trace_info *info)
{
	to_explainer(sink)->timed = info->timed;
	sink_call(to_explainer(sink)->stage.next, header, info);
}

static void sum_up(struct explainer *ex)
{
	struct overview *overview = ex->overview;
	s64 first = TIME_MAX;
	s64 last = 0;

	for (size_t i = 0; i < ex->peers.count; i++) {
		const struct peer *peer = ex->peers.at[i];
		s64 *fastest = peer->is_server ? &overview->min_server_ns : &overview->min_rtt_ns;

		*fastest = least(*fastest, peer->fastest);
		first = MIN(first, peer->first);
		last = MAX(last, peer->last);
	}

	/* Several inputs need not share a clock. */
	if (ex->timed && ex->peers.count && !ex->peers.several_inputs)
		overview->span_ns = last - first;
}

static void on_summary(struct sink *sink, const struct summary *summary)
{
	struct explainer *ex = to_explainer(sink);

	batch_judge(&ex->batch, &ex->ledger, ex->timed);
	sum_up(ex);
	ex->overview->findings = report_findings(ex->stage.next, &ex->ledger, &ex->peers,
						 &ex->losses, ex->timed);
	sink_call(ex->stage.next, summary, summary);
}

static void destroy(struct sink *sink)
{
	struct explainer *ex = to_explainer(sink);

	for (size_t i = 0; i < ex->peers.count; i++) {
		struct peer *peer = ex->peers.at[i];

		for (struct incident *next = peer->incidents, *inc; (inc = next);) {
			next = inc->next;
			free(inc);
		}
		free(peer->outage);
		free(peer->churn);
	}
	peers_clear(&ex->peers);
	free(ex->batch.samples);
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
	ex->timed = true;
	return sink;
}

struct sink *explain_stage(struct sink *next)
{
	return explain_stage_with(NULL, next);
}
