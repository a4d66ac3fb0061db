/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The latest requests. The rules need to see them together and in order, and
 * memory is bounded, so they judge a batch at a time and keep only incidents.
 */
#ifndef ANALYSIS_EXPLAIN_BATCH_H
#define ANALYSIS_EXPLAIN_BATCH_H

#include "analysis/explain/passes/passes.h"

#define BATCH_SIZE 49152
#define BATCH_CALLS 8192

/* A sample without a peer only occupies a server's thread. A zeroed batch is empty. */
struct batch {
	struct sample *samples;
	size_t count;
	size_t capacity;
	struct batch_calls calls;
};

/* Room for one more, which counts once @batch->count is raised. */
struct sample *batch_next(struct batch *batch);

void batch_add_call(struct batch *batch, const struct call *call, struct peer *peer, bool chosen);

enum batch_place {
	BATCH_EARLY,
	BATCH_LAST,
	BATCH_OF_OPEN_REQUESTS, /* they will come again, so the passes must not remember them */
};

/* Runs the passes and the rules, and empties the batch. */
void batch_judge(struct batch *batch, struct analysis *analysis, enum batch_place place);

#endif
