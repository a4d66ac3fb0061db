/* SPDX-License-Identifier: GPL-2.0 */
/* The stages from one source's events to its operations. */
#ifndef CLI_PIPELINE_H
#define CLI_PIPELINE_H

#include "analysis/join/join.h"
#include "decode/decode.h"

struct pipeline {
	struct source *source;
	struct decoder *decoder;
	struct join *join;
	struct join_input *input;
};

/* @groups with those that they need: some only add detail to another's requests. */
unsigned int pipeline_groups(unsigned int groups);

/* @src was opened with @decoder's binder, and has events of @groups at most. */
void pipeline_open(struct pipeline *pipeline, struct source *src, struct decoder *decoder,
		   unsigned int groups, const struct join_config *config);

/* Returns @ev's step, if it has one. */
static inline const struct step *pipeline_take(struct pipeline *pipeline, const struct event *ev)
{
	const struct step *step = decode(pipeline->decoder, pipeline->source, ev);

	if (step)
		join_step(pipeline->input, step);
	return step;
}

/* Yield what is still open. Returns the number of operations in all. */
u64 pipeline_finish(struct pipeline *pipeline);

/* Mark @src as damaged if it had more requests open than the timeline can hold. */
void pipeline_check_limit(const struct join_input *input, struct source *src);

#endif
