/* SPDX-License-Identifier: GPL-2.0 */
/* A report changes the incidents, so one in the middle of a trace works on copies of them. */
#ifndef ANALYSIS_EXPLAIN_SNAPSHOT_H
#define ANALYSIS_EXPLAIN_SNAPSHOT_H

#include "analysis/explain/incident.h"

struct snapshot;

/* Forgets old incidents, puts the others aside, and gives each peer copies. */
struct snapshot *snapshot_take(struct analysis *analysis);

/* Frees the copies, all that was filed since, and @snapshot. */
void snapshot_restore(struct analysis *analysis, struct snapshot *snapshot);

#endif
