// SPDX-License-Identifier: GPL-2.0
#include "analysis/join/survey.h"

#include "analysis/join/round_trip.h"
#include "decode/server_names.h"

static void note_operation(struct survey *survey, enum side side, const struct operation *op,
			   s64 xid)
{
	struct period *span = &survey->spans[side];

	span->from = MIN(span->from, path_begin(&op->path));
	span->until = MAX(span->until, op->path.end);
	survey->digest += ((u64)xid ^ (uintptr_t)op->peer) * 0x9e3779b97f4a7c15ULL | 1;
}

static void add(struct survey *survey, enum side side, struct xid_times times)
{
	if (!survey->wanted || map_get(&survey->wanted[side], times.xid))
		sample_add(&survey->samples[side], times);
}

static void note_role(struct survey *survey, const struct request *req)
{
	if (!req->program || req->side != SIDE_CLIENT)
		return;
	if (!is_sent_by_servers(req->program, req->proc))
		survey->is_client = true;
	else if (!strcmp(req->program, CALLBACK_PROGRAM))
		survey->sends_callbacks = true;
}

/* Without an address, the number of its transport or RPC client tells a request's server. */
static struct sampled_peer *count_sent(struct survey *survey, const struct request *req)
{
	struct xid_sample *sample = &survey->samples[SIDE_CLIENT];
	const char *peer = req->op.peer;
	u64 key = peer ? (uintptr_t)peer : (u8)(req->op.xprt != NONE ? req->op.xprt : req->client);

	return sample_count(sample, key, peer);
}

static void survey_sent(struct survey *survey, const struct request *req)
{
	struct round_trip trip;

	survey->has_requests = true;
	if (!survey->is_client)
		note_role(survey, req);
	if (!round_trip_of(req, &trip) || request_was_resent(req) ||
	    req->op.missing & MISSING_EVENTS || !trip.replied)
		return;
	add(survey, SIDE_CLIENT,
	    (struct xid_times){ req->xid, req->proc, count_sent(survey, req), trip.earliest,
				trip.until });
}

static void survey_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct survey *survey = container_of(sink, struct survey, sink);
	const struct request *req = as_request(op);

	if (flags)
		return;
	note_operation(survey, SIDE_CLIENT, op, req ? req->xid : NONE);
	if (req)
		survey_sent(survey, req);
}

static void survey_served(struct survey *survey, const struct server_request *rqst)
{
	const struct request *req = &rqst->req;
	struct sampled_peer *peer;

	note_operation(survey, SIDE_SERVER, &req->op, req->xid);
	if (!survey->is_server)
		survey->is_server = !is_lock_callback(req->program, req->proc);
	if (req->xid == NONE || rqst->view.finished == NONE || req->op.missing & MISSING_EVENTS)
		return;
	peer = sample_count(&survey->samples[SIDE_SERVER], (uintptr_t)rqst->host, rqst->host);
	add(survey, SIDE_SERVER,
	    (struct xid_times){ req->xid, req->proc, peer, rqst->whole_at,
				unanswered_until(rqst) });
}

static void survey_closed(struct server_sink *sink, struct server_request *rqst)
{
	if (rqst->is_request)
		survey_served(container_of(sink, struct survey, server_sink), rqst);
	server_release(rqst);
}

static void survey_slice(struct sink *sink, const struct slice *slice UNUSED)
{
	container_of(sink, struct survey, sink)->has_counters = true;
}

void survey_start(struct survey *survey, size_t size, const struct map wanted[NR_SIDES])
{
	survey->sink.operation = survey_operation;
	survey->server_sink.closed = survey_closed;
	survey->sink.slice = survey_slice;
	survey->wanted = wanted;
	for (enum side side = 0; side < NR_SIDES; side++) {
		survey->samples[side].size = size;
		survey->spans[side] = (struct period){ TIME_MAX, -TIME_MAX };
	}
}

void survey_finish(struct survey *survey, const struct source *src)
{
	survey->wanted = NULL;
	survey->info = src->info;
	survey->events = src->events;
	survey->is_server |= survey->sends_callbacks && !survey->is_client;
	survey->is_client |= !survey->is_server;
	for (enum side side = 0; side < NR_SIDES; side++)
		sample_sort(&survey->samples[side]);
}

void survey_free(struct survey *survey)
{
	for (enum side side = 0; side < NR_SIDES; side++)
		sample_free(&survey->samples[side]);
}
