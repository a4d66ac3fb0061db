/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A first reading of an input, to learn whether it is a client's or a server's
 * and to keep a sample of its requests. The sample is chosen by a hash of the
 * XID, so that two inputs choose the same requests, and its size is bounded.
 */
#ifndef ANALYSIS_JOIN_SURVEY_H
#define ANALYSIS_JOIN_SURVEY_H

#include "timeline/server/server.h"
#include "util/map.h"

struct xid_times {
	u32 xid;
	const char *proc;
	const char *host; /* on a server, the client */
	s64 from; /* it was sent, or had arrived */
	s64 until; /* the reply came, or was ready */
};

struct xid_sample {
	struct xid_times *at; /* by XID and then host, once the survey is finished */
	size_t count;
	unsigned int level; /* it has one in 2^level */
	u64 total; /* of the requests that it was drawn from */
};

struct survey {
	struct sink sink; /* for the input's two timelines */
	struct server_sink server_sink;
	struct xid_sample sent;
	struct xid_sample served;
	struct trace_info info;
	bool is_client;
	bool is_server;
	bool has_requests; /* it sent some, which may be only callbacks */
	const struct map *wanted;
};

/* @survey is zeroed. Unless @wanted is NULL, only the XIDs in it are sampled. */
void survey_start(struct survey *survey, const struct map *wanted);
void survey_finish(struct survey *survey, const struct source *src);
void survey_free(struct survey *survey);

/* Whether @large is so much thinner than @small that they share too few requests. */
bool sample_is_too_thin(const struct xid_sample *large, const struct xid_sample *small);

/* Add to @wanted the XIDs that @survey should be read again for, to meet @other's sample. */
void survey_add_wanted(const struct survey *survey, const struct survey *other, struct map *wanted);

#endif
