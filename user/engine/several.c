// SPDX-License-Identifier: GPL-2.0
#include "engine/several.h"

#include "util/alloc.h"
#include "util/heap.h"

/* Servers are read this far ahead of their clients. */
#define SERVER_LEAD (20 * NS_PER_MS)

/* An input keeps its turn this long after another's is due. */
#define TURN_LENGTH (SERVER_LEAD / 4)

struct capture {
	struct source_file *file;
	struct reading reading;
	struct join_input *input;
	struct server *surveyed; /* the survey's server timeline, which knows all the threads */
	s64 due; /* of its next event, on the group's clock */
};

static bool capture_open(struct engine *engine, struct capture *capture, unsigned int groups)
{
	struct binder binder = reading_init(&capture->reading, engine);

	capture->reading.decoder.groups &= groups;
	return reading_open_file(&capture->reading, capture->file, binder);
}

static bool survey_capture(struct engine *engine, struct capture *capture, struct survey *survey,
			   const struct map *wanted)
{
	struct reading *reading = &capture->reading;

	if (!capture_open(engine, capture, GROUP_ALL))
		return false;
	survey_start(survey, wanted);
	server_destroy(capture->surveyed);
	capture->surveyed = stages_survey(reading, survey);
	survey_finish(survey, reading->source);
	reading_close(reading);
	return true;
}

static void survey_all(struct engine *engine, struct join *join, struct capture *captures)
{
	for (size_t i = 0; i < join->nr_inputs; i++) {
		struct join_input *input = &join->inputs[i];
		struct error err = { 0 };

		captures[i] = (struct capture){ .file = &engine->files.at[i], .input = input };
		input->name = captures[i].file->name;
		if (source_file_keep(captures[i].file, &err))
			engine_fail(engine, &err);
		else
			input->is_usable = survey_capture(engine, &captures[i], &input->survey,
							  NULL);
	}
	for (size_t i = 0; i < join->nr_inputs; i++) {
		struct map wanted = join_wanted(&join->inputs[i]);

		if (wanted.count)
			survey_capture(engine, &captures[i], &join->inputs[i].resurvey, &wanted);
		map_clear(&wanted, NULL);
	}
}

static bool is_due_before(const struct capture *a, const struct capture *b)
{
	return a->due != b->due ? a->due < b->due : a < b;
}

DEFINE_HEAP(turns, struct capture *, is_due_before)

/* Put @capture among the @waiting ones, unless it has been read to its end. */
static void schedule(struct capture **waiting, size_t *count, struct capture *capture)
{
	const struct join_input *input = capture->input;
	const struct event *next = capture->reading.next;
	s64 lead = (input->is_server - input->is_client) * SERVER_LEAD;

	if (!next)
		return;
	capture->due = time_add(time_add(next->ts, join_shift(input, next->ts)), -lead);
	turns_push(waiting, count, capture);
}

/* Read @capture until another, which is due at @others_due, should go first. */
static void take_turn(struct capture *capture, s64 others_due)
{
	s64 slack = capture->input->is_client && capture->input->is_server ? 0 : TURN_LENGTH;
	s64 ahead = MIN(time_add(others_due, -capture->due), NS_PER_S);

	reading_advance(&capture->reading, capture->reading.next->ts + ahead + slack);
}

static void merge(struct engine *engine, struct reading **readings, size_t nr_readings)
{
	struct capture **waiting = xcalloc(nr_readings + 1, sizeof(struct capture *));
	size_t count = 0;

	for (size_t i = 0; i < nr_readings; i++)
		schedule(waiting, &count, container_of(readings[i], struct capture, reading));
	while (count && !engine->is_stopped) {
		struct capture *first = turns_pop(waiting, &count);

		take_turn(first, count ? waiting[0]->due : TIME_MAX);
		schedule(waiting, &count, first);
	}
	free(waiting);
}

/* Where the clients are the subject, a server's callbacks are not. */
static bool is_subject(const struct join_input *input)
{
	return input->is_client || !input->join->has_clients;
}

static bool start(struct engine *engine, struct capture *capture)
{
	if (!capture_open(engine, capture, is_subject(capture->input) ? GROUP_ALL : GROUP_SERVER))
		return false;
	stages_open(&capture->reading, capture->input);
	server_inherit(capture->reading.stages.server, capture->surveyed);
	reading_begin(&capture->reading);
	return true;
}

static void read_group(struct engine *engine, const struct join_input *root,
		       struct capture *captures)
{
	struct reading **readings = xcalloc(root->join->nr_inputs, sizeof(struct reading *));
	u64 passed = engine->passed;
	size_t count = 0;

	for (size_t i = 0; i < root->join->nr_inputs; i++)
		if (captures[i].input->root == root && start(engine, &captures[i]))
			readings[count++] = &captures[i].reading;
	merge(engine, readings, count);
	stages_finish(readings, count);
	sink_call(engine->sink, use_source, NULL);

	for (size_t i = 0; i < count; i++) {
		readings[i]->showed_nothing = passed == engine->passed &&
					      is_subject(readings[i]->stages.joined);
		reading_report(readings[i]);
		reading_close(readings[i]);
	}
	free(readings);
}

static void refuse_other_clocks(struct engine *engine, const struct join *join)
{
	for (const struct join_input *input = join->inputs; input < join->end; input++) {
		struct error err = { 0 };

		if (!input->is_usable || input->root)
			continue;
		error_set(&err,
			  "%s: left out, because only one of it and %s has a clock that counts "
			  "nanoseconds; record with: trace-cmd record -C mono",
			  input->name, join->reference->name);
		engine_fail(engine, &err);
	}
}

void read_several(struct engine *engine)
{
	struct join *join = join_create(engine->files.count);
	struct capture *captures = xcalloc(join->nr_inputs, sizeof(*captures));

	/* The header is for the input whose clock the output is on, which the survey decides. */
	engine->has_header = true;
	survey_all(engine, join, captures);
	join_plan(join);
	if (join->reference) {
		refuse_other_clocks(engine, join);
		join->config = stages_join_config(engine);
		sink_call(engine->sink, header, &join->reference->survey.info);
		for (const struct join_input *input = join->inputs; input < join->end; input++)
			if (input->root == input)
				read_group(engine, input, captures);
		join_report(join);
	}
	for (size_t i = 0; i < join->nr_inputs; i++)
		server_destroy(captures[i].surveyed);
	free(captures);
	join_destroy(join);
}
