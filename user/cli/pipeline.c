// SPDX-License-Identifier: GPL-2.0
#include "cli/pipeline.h"

#include "util/units.h"

unsigned int pipeline_groups(unsigned int groups)
{
	return groups & (GROUP_RDMA | GROUP_NFS) && !(groups & GROUP_OP) ? groups | GROUP_RPC :
									   groups;
}

void pipeline_open(struct pipeline *pipeline, struct source *src, struct decoder *decoder,
		   unsigned int groups, const struct join_config *config)
{
	struct join *join = join_create(1);

	*pipeline = (struct pipeline){ src, decoder, join, join->inputs };
	join->config = *config;
	pipeline->input->name = src->name;
	join_plan_alone(join, groups != GROUP_SERVER);
	join_open(pipeline->input, src);
}

void pipeline_check_limit(const struct join_input *input, struct source *src)
{
	if (timeline_overflowed(input->timeline))
		error_set(&src->damage, "%s: more than %s requests were open at once, the limit",
			  src->name, COUNT(TIMELINE_MAX_REQUESTS));
}

u64 pipeline_finish(struct pipeline *pipeline)
{
	u64 found;

	pipeline_check_limit(pipeline->input, pipeline->source);
	join_finish(pipeline->join, pipeline->input);
	join_report(pipeline->join);
	found = pipeline->input->found;
	join_destroy(pipeline->join);
	return found;
}
