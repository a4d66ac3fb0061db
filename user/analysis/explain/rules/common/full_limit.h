/* SPDX-License-Identifier: GPL-2.0 */
/* What session_slots, backlog, credits and saturated share. */
#ifndef ANALYSIS_EXPLAIN_FULL_LIMIT_H
#define ANALYSIS_EXPLAIN_FULL_LIMIT_H

#include "analysis/explain/rule.h"

enum {
	SUM_AT_LIMIT, /* requests that waited while the limit was seen to be full */
	SUM_COMPARED, /* requests whose unloaded round trip is known */
	SUM_STRETCH,
};

enum {
	PEAK_LIMIT,
	PEAK_DEMAND,
};

/* A stretch is a round trip as a percentage of the quickest of its class. */
#define NO_STRETCH 100
s64 stretch_of(const struct sample *s);

/* Whether @s waited in @phase for long enough to count. */
bool waited_in(const struct sample *s, enum phase phase);

/* Files the requests that waited in @phase, which is also the incident's variant. */
void find_waiters(const struct peer_batch *batch, enum kind kind, enum phase phase);

/* The most requests that were seen to hold a slot, or NONE if no limit was seen. */
s64 slots_seen(const struct incident *inc);

/* @what follows "waited 3 s for". @limit can be NONE. */
void describe_full_limit(struct finding *f, const struct incident *inc, const char *what,
			 s64 limit);
void describe_full_slots(struct finding *f, const struct incident *inc, const char *unit);

/* @how_to_raise is NULL if the trace does not show which limit it is. */
void advise_full_limit(struct finding *f, const struct incident *inc, const char *how_to_raise);

/* Whether nothing is known to be wrong with the queue that @inc is about. */
bool queue_is_only_full(const struct incident *inc);

s64 fit_full_limit(const struct incident *cause, const struct incident *effect);
void review_full_limit(struct incident *inc);

#define LIMIT_CAUSES (HOLD_UPS | KIND(SATURATED))

#endif
