/* SPDX-License-Identifier: GPL-2.0 */
/* What session_slots, backlog and credits share. */
#ifndef ANALYSIS_EXPLAIN_FULL_LIMIT_H
#define ANALYSIS_EXPLAIN_FULL_LIMIT_H

#include "analysis/explain/rule.h"

enum {
	PEAK_LIMIT,
	PEAK_DEMAND
};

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

s64 fit_full_limit(const struct incident *cause, const struct incident *effect);
void review_full_limit(struct incident *inc);

#endif
