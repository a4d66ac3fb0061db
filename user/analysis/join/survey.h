/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A first reading of an input, to learn whether it is a client's or a server's
 * and to keep a sample of its requests.
 */
#ifndef ANALYSIS_JOIN_SURVEY_H
#define ANALYSIS_JOIN_SURVEY_H

#include "analysis/join/sample.h"
#include "timeline/server/server.h"

#define NR_SIDES (SIDE_SERVER + 1)

/* From @from up to, but not including, @until. */
struct period {
	s64 from;
	s64 until;
};

struct survey {
	struct sink sink; /* for the input's two timelines */
	struct server_sink server_sink;
	const struct map *wanted; /* by side; if not NULL, only these XIDs are sampled */

	struct xid_sample samples[NR_SIDES];
	struct period spans[NR_SIDES]; /* of all operations */
	u64 digest; /* of their XIDs and peers; 0 if there are none */
	u64 events;
	struct trace_info info;
	bool is_client;
	bool is_server;
	bool has_requests; /* it sent some, which may be only callbacks */
	bool sends_callbacks;
	bool has_counters;
};

/* @survey is zeroed. Each of its samples holds up to @size requests. */
void survey_start(struct survey *survey, size_t size, const struct map wanted[NR_SIDES]);
void survey_finish(struct survey *survey, const struct source *src);
void survey_free(struct survey *survey);

#endif
