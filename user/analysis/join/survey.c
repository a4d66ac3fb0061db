// SPDX-License-Identifier: GPL-2.0
#include "analysis/join/survey.h"

#include "analysis/join/round_trip.h"
#include "decode/server_names.h"
#include "util/alloc.h"

#define SAMPLE_SIZE (1U << 14)
#define MAX_LEVEL 32

/* A sample with this many levels more than another misses seven in eight of its requests. */
#define LEVELS_APART 3

static bool is_chosen(u32 xid, unsigned int level)
{
	u64 hash = xid * 0x9e3779b97f4a7c15ULL;

	hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15ULL;
	return !level || !(hash >> (64 - level));
}

static void thin(struct xid_sample *sample)
{
	size_t kept = 0;

	sample->level++;
	for (size_t i = 0; i < sample->count; i++)
		if (is_chosen(sample->at[i].xid, sample->level))
			sample->at[kept++] = sample->at[i];
	sample->count = kept;
}

static void add(const struct survey *survey, struct xid_sample *sample, struct xid_times times)
{
	sample->total++;
	if (!is_chosen(times.xid, sample->level) ||
	    (survey->wanted && !map_get(survey->wanted, times.xid)))
		return;
	if (!sample->at)
		sample->at = xrealloc(NULL, SAMPLE_SIZE, sizeof(times));
	if (sample->count < SAMPLE_SIZE)
		sample->at[sample->count++] = times;
	while (sample->count == SAMPLE_SIZE && sample->level < MAX_LEVEL)
		thin(sample);
}

static void survey_request(struct sink *sink, const struct request *req)
{
	struct survey *survey = container_of(sink, struct survey, sink);
	struct round_trip trip;

	survey->has_requests = true;
	if (!survey->is_client)
		survey->is_client = req->program && !is_sent_by_servers(req->program, req->proc);
	if (!round_trip_of(req, &trip) || request_was_resent(req) ||
	    req->op.missing & MISSING_EVENTS || !trip.replied)
		return;
	add(survey, &survey->sent,
	    (struct xid_times){ req->xid, req->proc, NULL, trip.earliest, trip.until });
}

static void survey_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	if (shown_request(op, flags))
		survey_request(sink, as_request(op));
}

static void survey_served(struct server_sink *sink, struct server_request *rqst)
{
	struct survey *survey = container_of(sink, struct survey, server_sink);
	const struct request *req = &rqst->req;

	survey->is_server |= rqst->is_request && !is_lock_callback(req->program, req->proc);
	if (rqst->is_request && req->xid != NONE && rqst->view.finished != NONE &&
	    !(req->op.missing & MISSING_EVENTS))
		add(survey, &survey->served,
		    (struct xid_times){ req->xid, req->proc, rqst->host, rqst->whole_at,
					unanswered_until(rqst) });
	server_release(rqst);
}

void survey_start(struct survey *survey, const struct map *wanted)
{
	survey->sink.operation = survey_operation;
	survey->wanted = wanted;
	survey->server_sink.closed = survey_served;
}

static int by_xid(const void *a, const void *b)
{
	const struct xid_times *left = a;
	const struct xid_times *right = b;

	if (left->xid != right->xid)
		return left->xid < right->xid ? -1 : 1;
	return strcmp(left->host ? left->host : "", right->host ? right->host : "");
}

static void sort(struct xid_sample *sample)
{
	if (sample->count)
		qsort(sample->at, sample->count, sizeof(*sample->at), by_xid);
}

void survey_finish(struct survey *survey, const struct source *src)
{
	survey->wanted = NULL;
	survey->info = src->info;
	survey->is_client |= !survey->is_server;
	sort(&survey->sent);
	sort(&survey->served);
}

void survey_free(struct survey *survey)
{
	free(survey->sent.at);
	free(survey->served.at);
}

bool sample_is_too_thin(const struct xid_sample *large, const struct xid_sample *small)
{
	return small->count && large->level >= small->level + LEVELS_APART;
}

static void add_wanted(const struct xid_sample *large, const struct xid_sample *small,
		       struct map *wanted)
{
	for (size_t i = 0; sample_is_too_thin(large, small) && i < small->count; i++)
		map_put(wanted, small->at[i].xid, &small->at[i]);
}

void survey_add_wanted(const struct survey *survey, const struct survey *other, struct map *wanted)
{
	if (survey->is_client)
		add_wanted(&survey->sent, &other->served, wanted);
	if (other->is_client)
		add_wanted(&survey->served, &other->sent, wanted);
}
