/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A first reading of an input, to learn whether it is a client's or a server's
 * and to keep a sample of its requests. The sample is chosen by a hash of the
 * XID, so that two inputs choose the same requests, and its size is bounded.
 */
#ifndef ANALYSIS_JOIN_SURVEY_H
#define ANALYSIS_JOIN_SURVEY_H

#include "timeline/server/server.h"
#include "timeline/timeline.h"
#include "util/map.h"

struct sighting {
	u32 xid;
	const char *proc;
	const char *host; /* on a server, the client */
	s64 from; /* it was sent, or had arrived */
	s64 until; /* the reply came, or was ready */
};

struct sample {
	struct sighting *at; /* by XID and then host, once the survey is finished */
	size_t count;
	unsigned int level; /* it has one in 2^level */
	u64 total; /* of the requests that it was drawn from */
};

struct survey {
	struct sink sink;
	struct sample sent;
	struct sample served;
	struct trace_info info;
	bool is_client;
	bool is_server;
	bool has_requests; /* as a client, if only of the kind that servers make */
	struct timeline *timeline;
	struct server *server; /* stays, for its threads */
	const struct map *wanted;
	u64 last_id;
};

/* @survey is zeroed. Unless @wanted is NULL, only the XIDs in it are sampled. */
void survey_start(struct survey *survey, struct source *src, const struct map *wanted);
void survey_finish(struct survey *survey, const struct source *src);
void survey_free(struct survey *survey);

static inline void survey_step(struct survey *survey, const struct step *step)
{
	if (step->kind <= STEP_QUIET)
		timeline_step(survey->timeline, step);
	if (step->kind >= STEP_LOSS)
		server_step(survey->server, step);
}

/* Whether @large is so much thinner than @small that they share too few requests. */
bool sample_is_too_thin(const struct sample *large, const struct sample *small);

/* Add to @wanted the XIDs that @survey should be read again for, to meet @other's sample. */
void survey_add_wanted(const struct survey *survey, const struct survey *other, struct map *wanted);

#endif
