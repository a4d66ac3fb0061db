// SPDX-License-Identifier: GPL-2.0
#include "engine/engine.h"
#include "util/units.h"

unsigned int groups_with_needed(unsigned int groups)
{
	return groups & (GROUP_RDMA | GROUP_NFS) && !(groups & GROUP_OP) ? groups | GROUP_RPC :
									   groups;
}

struct join_config stages_join_config(struct engine *engine)
{
	return (struct join_config){
		.sink = engine->sink,
		.summary = &engine->summary,
		.last_id = &engine->last_id,
		.keep_events = engine->keep_events,
	};
}

void stages_open(struct reading *reading, struct join_input *input)
{
	join_open(input, reading->source);
	reading->stages = (struct stages){ .timeline = input->timeline, .joined = input };
}

void stages_check_limit(const struct reading *reading)
{
	struct source *src = reading->source;

	if (timeline_overflowed(reading->stages.timeline))
		error_set(&src->damage, "%s: more than %s requests were open at once, the limit",
			  src->name, COUNT(TIMELINE_MAX_REQUESTS));
}

void stages_open_alone(struct reading *reading, unsigned int groups)
{
	struct join *join = join_create(1);

	join->config = stages_join_config(reading->engine);
	join->inputs->name = reading->source->name;
	join_plan_alone(join, groups != GROUP_SERVER);
	stages_open(reading, join->inputs);
}

void stages_finish_alone(struct reading *reading)
{
	struct join_input *input = reading->stages.joined;
	struct join *join = input->join;

	stages_check_limit(reading);
	join_finish(join, input);
	join_report(join);
	reading->found = input->found;
	join_destroy(join);
}
