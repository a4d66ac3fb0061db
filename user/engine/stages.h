/* SPDX-License-Identifier: GPL-2.0 */
/* The stages between one source's decoder and the filter: its timelines, and the join. */
#ifndef ENGINE_STAGES_H
#define ENGINE_STAGES_H

#include "analysis/join/join.h"
#include "decode/decode.h"

#define GROUPS_OF_SERVERS (GROUP_SERVER | GROUP_WAIT)

struct engine;
struct reading;

struct stages {
	struct timeline *timeline;
	struct server *server;
	struct join_input *joined; /* NULL in a survey */
	bool has_rpc_tasks;
};

static inline void stages_step(struct stages *stages, const struct step *step)
{
	if (unlikely(step->kind >= STEP_LOSS)) {
		server_step(stages->server, step);
		if (stages->joined)
			join_advance(stages->joined, step->ts);
	}
	stages->has_rpc_tasks |= step->kind <= LAST_REQUEST_STEP;
	if (likely(step->kind <= STEP_QUIET))
		timeline_step(stages->timeline, step);
}

/* @groups with those that they need: some only add detail to another's requests. */
unsigned int groups_with_needed(unsigned int groups);

struct join_config stages_join_config(struct engine *engine);

/* Build @reading's stages, as @input of a join that has been planned. */
void stages_open(struct reading *reading, struct join_input *input);

/* Give @sink, as they stand, the operations that began from @from to @until and are open. */
void stages_show_open(struct stages *stages, s64 from, s64 until, struct sink *sink);

/* Read all of @reading into @survey. Returns its server timeline, for the caller to destroy. */
struct server *stages_survey(struct reading *reading, struct survey *survey);

/* Yield what is still open in the @readings of one group, and free their stages. */
void stages_finish(struct reading **readings, size_t count);

/* For the only input, which has events of @groups at most. Finishing yields what is open. */
void stages_open_alone(struct reading *reading, unsigned int groups);
void stages_finish_alone(struct reading *reading);

#endif
