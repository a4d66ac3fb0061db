/* SPDX-License-Identifier: GPL-2.0 */
/* What errors and callback_fault share. */
#ifndef ANALYSIS_EXPLAIN_FAILURE_H
#define ANALYSIS_EXPLAIN_FAILURE_H

#include "analysis/explain/rule.h"

/* Files the requests that failed and belong to @kind, in one incident for each error. */
void find_failures(const struct peer_batch *batch, enum kind kind);

/* Ends a sentence such as "Two READs" with the error and, where the trace has it, the reason. */
void describe_failure(struct finding *f, const struct incident *inc);

#endif
