/* SPDX-License-Identifier: GPL-2.0 */
/* The stages between one source's decoder and the filter: its timelines, and the join. */
#ifndef ENGINE_STAGES_H
#define ENGINE_STAGES_H

#include "analysis/join/join.h"
#include "decode/decode.h"

struct engine;
struct reading;

struct stages {
	struct timeline *timeline;
	struct join_input *joined; /* or */
	struct survey *survey;
};

static inline void stages_step(struct stages *stages, const struct step *step)
{
	if (likely(step->kind < STEP_LOSS))
		timeline_step(stages->timeline, step);
	else if (stages->joined)
		join_server_step(stages->joined, step);
	else
		survey_step(stages->survey, step);
}

/* @groups with those that they need: some only add detail to another's requests. */
unsigned int groups_with_needed(unsigned int groups);

struct join_config stages_join_config(struct engine *engine);

/* Build @reading's stages, as @input of a join that has been planned. */
void stages_open(struct reading *reading, struct join_input *input);

/* Mark the source as damaged if it had more requests open than the timeline can hold. */
void stages_check_limit(const struct reading *reading);

/* For the only input, which has events of @groups at most. Finishing yields what is open. */
void stages_open_alone(struct reading *reading, unsigned int groups);
void stages_finish_alone(struct reading *reading);

#endif
