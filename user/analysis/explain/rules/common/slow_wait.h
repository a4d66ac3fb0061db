/* SPDX-License-Identifier: GPL-2.0 */
/* For the kinds that are about one part of a request being slow. */
#ifndef ANALYSIS_EXPLAIN_SLOW_WAIT_H
#define ANALYSIS_EXPLAIN_SLOW_WAIT_H

#include "analysis/explain/rule.h"

/* Adds @s to @inc, if it belongs there. */
typedef void add_wait_fn(struct incident *inc, const struct sample *s);

/* Files an incident for each run of requests that are slow by @measure, and that @add takes. */
void find_slow_waits(const struct peer_batch *batch, enum kind kind, s64 variant,
		     enum measure measure, add_wait_fn *add);

#endif
