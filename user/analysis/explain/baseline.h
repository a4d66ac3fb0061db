/* SPDX-License-Identifier: GPL-2.0 */
/* What is usual for a request, and which requests are so far from it that it is no jitter. */
#ifndef ANALYSIS_EXPLAIN_BASELINE_H
#define ANALYSIS_EXPLAIN_BASELINE_H

#include "analysis/explain/sample.h"

/* Learn from one peer's samples, in order of sending, and set their @usual and @bearable. */
void baseline_learn(struct peer *peer, struct samples samples);

/* No request to it was ever quick. */
bool peer_always_slow(const struct peer *peer);

/* A copy in which each family's samples lie together, in the same order. Free its @at. */
struct samples samples_by_family(struct samples samples);

/* Take the first family from such a list. */
struct samples samples_next_family(struct samples *rest);

/* Whether a wait of @ns is too long for @s even if it happens only once. */
bool wait_stands_out(const struct sample *s, s64 ns);

/* Set @run_end where @measure is too long, once or in a run, and clear it elsewhere. */
void mark_slow_runs(struct samples samples, s64 (*measure)(const struct sample *s));

#endif
