/* SPDX-License-Identifier: GPL-2.0 */
/* What the kinds about connections share. passes/outages.c files their incidents. */
#ifndef ANALYSIS_EXPLAIN_OUTAGE_H
#define ANALYSIS_EXPLAIN_OUTAGE_H

#include "analysis/explain/rule.h"

enum variant {
	STORM_OF_DROPS,
	STORM_OF_TRANSPORTS
};

enum {
	SUM_DROPS, /* connections that were lost */
	SUM_ROUNDS, /* times that a peer was lost, or a transport was made for it */
	SUM_FAILED_CONNECTS,
	SUM_NEW_TRANSPORTS,
	SUM_FAILED_PINGS,
	SUM_BACKOFF_NS,
	SUM_RESENT,
	NR_OUTAGE_SUMS,
};
_Static_assert(NR_OUTAGE_SUMS <= MAX_SUMS, "an incident has too few sums");

enum {
	PEAK_CONNECTING_NS
}; /* the longest attempt */

/* An incident's detail. */
struct outage {
	struct close_reason drop; /* the first, if there are SUM_DROPS */
	struct close_reason refusal; /* the last, if there are SUM_FAILED_CONNECTS */
	s64 first_failure; /* NONE if there is none, as are the next three */
	s64 last_failure; /* not yet followed by an attempt */
	s64 first_attempt;
	s64 recovered;
	s64 down; /* connections not yet replaced */
	bool pending; /* an attempt was under way when the trace ended */
};

static inline struct outage *outage_of(const struct incident *inc)
{
	return inc->detail;
}

static inline s64 transports_made(const struct incident *inc)
{
	return MAX(inc->sums[SUM_NEW_TRANSPORTS], inc->sums[SUM_FAILED_PINGS]);
}

bool was_refused(const struct close_reason *reason);
bool failed_locally(const struct close_reason *reason);

/* Each adds to the summary. say_close() leaves its sentence open. */
void say_detail(struct finding *f, const struct close_reason *reason);
void say_close(struct finding *f, const struct incident *inc);
void say_failures(struct finding *f, const struct incident *inc, const char *attempt);
void say_reconnects(struct finding *f, const struct incident *inc);

/* Ends the summary with the recovery and the requests that waited, and adds the evidence. */
void describe_outcome(struct finding *f, const struct incident *inc);

#endif
