/* SPDX-License-Identifier: GPL-2.0 */
/* What slow_rtt, slow_wire and slow_server share, and unexplained for opaque requests. */
#ifndef ANALYSIS_EXPLAIN_SLOW_TRIP_H
#define ANALYSIS_EXPLAIN_SLOW_TRIP_H

#include "analysis/explain/rule.h"

enum slow_variant {
	SLOW_EPISODE,
	SLOW_LESSER, /* before or after a far worse stall */
	SLOW_ALWAYS,
};

enum {
	SUM_ACKED, /* requests whose Send completion was seen */
	SUM_ACK_NS,
	SUM_JOINED, /* requests that the server's capture has too */
	SUM_WIRE_NS,
	SUM_SERVER_NS,
	SUM_AMONG, /* all the requests that a tail is scattered among */
	SUM_AMONG_NS,
};

void add_slow_trip(struct incident *inc, const struct sample *s);

/* The kind that would be blamed if the requests in @samples that are not slow were. */
enum kind usual_blame(struct samples samples);

/* Files the slow round trips whose blame is @kind. */
void find_slow_trips(const struct peer_batch *batch, enum kind kind);

/* @where follows "spent 3 s" if the server's capture shows where the time went, as in "in nfsd". */
void describe_slow_trips(struct finding *f, const struct incident *inc, const char *where);

/* Only the whole trace shows whether a path is always slow. */
void review_slow_trips(struct incident *inc);

#endif
