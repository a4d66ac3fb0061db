/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The latest requests. The rules need to see them together and in order, and
 * memory is bounded, so they judge a batch at a time and keep only incidents.
 */
#ifndef ANALYSIS_EXPLAIN_BATCH_H
#define ANALYSIS_EXPLAIN_BATCH_H

#include "analysis/explain/incident.h"

#define BATCH_SIZE 65536

/* A sample without a peer only occupies a server's thread. A zeroed batch is empty. */
struct batch {
	struct sample *samples;
	size_t count;
	size_t capacity;
};

/* Room for one more, which counts once @batch->count is raised. */
struct sample *batch_next(struct batch *batch);

/* Runs the passes and the rules, and empties the batch. */
void batch_judge(struct batch *batch, struct analysis *analysis);

#endif
