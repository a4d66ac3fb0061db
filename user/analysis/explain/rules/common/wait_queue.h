/* SPDX-License-Identifier: GPL-2.0 */
/* For the kinds that are about a wait which the kernel names. */
#ifndef ANALYSIS_EXPLAIN_WAIT_QUEUE_H
#define ANALYSIS_EXPLAIN_WAIT_QUEUE_H

#include "analysis/explain/rule.h"

/* The variant of their incidents is at least this. */
#define FIRST_QUEUE_VARIANT 100

/* Files the slow waits on each queue that belongs to @kind. */
void find_queue_waits(const struct peer_batch *batch, enum kind kind);
void describe_queue_wait(struct finding *f, const struct incident *inc);
void advise_queue_wait(struct finding *f, const struct incident *inc);

#endif
