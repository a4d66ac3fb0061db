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
	};
}

static void create_timelines(struct reading *reading, struct timeline_config config,
			     struct server_sink *server_sink)
{
	config.source = reading->source;
	reading->stages.timeline = timeline_create(&config);
	reading->stages.server = server_create(&(struct server_config){
		.sink = server_sink,
		.callback_sink = config.sink,
		.source = config.source,
		.last_id = config.last_id,
		.has_all_events = source_surely_records(config.source, "svc_xprt_dequeue") &&
				  source_surely_records(config.source, "svc_process") &&
				  source_surely_records(config.source, "svc_send"),
		.has_wait_events = source_surely_records(config.source, "xprt_wait_server") &&
				   reading->decoder.groups & GROUP_WAIT,
		.has_rpc_tasks = &reading->stages.has_rpc_tasks,
		.input = config.input,
		.keep_events = config.keep_events,
	});
}

void stages_open(struct reading *reading, struct join_input *input)
{
	struct timeline_config config = {
		.sink = &input->sink,
		.input = input->index,
		.last_id = &reading->engine->last_id,
		.keep_events = reading->engine->keep_events,
	};

	join_open(input, reading->source);
	create_timelines(reading, config, &input->server_sink);
	reading->stages.joined = input;
	input->timeline = reading->stages.timeline;
	input->server = reading->stages.server;
}

void stages_show_open(struct stages *stages, s64 from, s64 until, struct sink *sink)
{
	if (!stages->timeline)
		return;
	timeline_show_open(stages->timeline, from, until, sink);
	server_show_open(stages->server, from, until, sink);
}

struct server *stages_survey(struct reading *reading, struct survey *survey)
{
	u64 last_id = 0;
	struct timeline_config config = { .sink = &survey->sink, .last_id = &last_id };

	create_timelines(reading, config, &survey->server_sink);
	reading_drain(reading);
	server_finish(reading->stages.server);
	timeline_finish(reading->stages.timeline);
	return reading->stages.server;
}

static void finish_client_timeline(struct reading *reading)
{
	struct source *src = reading->source;

	if (timeline_overflowed(reading->stages.timeline))
		error_set(&src->damage, "%s: more than %s requests were open at once, the limit",
			  src->name, COUNT(TIMELINE_MAX_REQUESTS));
	if (server_overflowed(reading->stages.server))
		error_set(&src->damage,
			  "%s: more than %s requests were open on the server at once, the limit",
			  src->name, COUNT(SERVER_MAX_REQUESTS));
	timeline_finish(reading->stages.timeline);
	reading->stages.timeline = NULL;
	reading->stages.joined->timeline = NULL;
}

/* Servers finish first: a request that is open in its client's capture may match one of theirs. */
void stages_finish(struct reading **readings, size_t count)
{
	for (size_t i = 0; i < count; i++)
		server_finish(readings[i]->stages.server);
	for (size_t i = 0; i < count; i++)
		finish_client_timeline(readings[i]);
	for (size_t i = 0; i < count; i++) {
		join_close(readings[i]->stages.joined);
		server_destroy(readings[i]->stages.server);
		readings[i]->found = readings[i]->stages.joined->found;
	}
}

void stages_open_alone(struct reading *reading, unsigned int groups)
{
	struct join *join = join_create(1);

	join->config = stages_join_config(reading->engine);
	join->inputs->name = reading->source->name;
	join_plan_alone(join, groups & ~GROUPS_OF_SERVERS);
	stages_open(reading, join->inputs);
}

void stages_finish_alone(struct reading *reading)
{
	struct join *join = reading->stages.joined->join;

	stages_finish(&reading, 1);
	join_report(join);
	join_destroy(join);
}
