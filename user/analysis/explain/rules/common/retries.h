/* SPDX-License-Identifier: GPL-2.0 */
/* For the kinds that are about a call which had to be tried again. */
#ifndef ANALYSIS_EXPLAIN_RETRIES_H
#define ANALYSIS_EXPLAIN_RETRIES_H

#include "analysis/explain/rule.h"

/* The incident's detail is a copy of @retries. */
void file_retries(const struct retries *retries, enum kind kind, s64 variant);

/* Says who waited how long @why, as in "for a lock", and how that ended. */
void describe_retries(struct finding *f, const struct incident *inc, const char *why);

/* Whether the call changes or opens a file, and so conflicts with a delegation or a lease. */
bool call_breaks_lease(const struct retries *retries);

#endif
