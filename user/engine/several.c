// SPDX-License-Identifier: GPL-2.0
#include "engine/several.h"

#include <sys/resource.h>

#include "util/alloc.h"
#include "util/heap.h"
#include "util/units.h"

/* An input keeps its turn this long after another's is due. */
#define TURN_LENGTH (JOIN_LEAD / 2)

/* A client is read further behind where its clock is uncertain, but no more than this. */
#define MAX_EXTRA_LAG (2 * NS_PER_S)

/* File descriptors that are kept for the output, and for the files that a capture opens briefly. */
#define SPARE_FILES 16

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
			   size_t size, const struct map *wanted)
{
	struct reading *reading = &capture->reading;

	if (!capture_open(engine, capture, GROUP_ALL & ~GROUP_WAIT))
		return false;
	survey_start(survey, size, wanted);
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
							  join_sample_size(join), NULL);
	}
	join_pair_up(join);
	for (size_t i = 0; i < join->nr_inputs; i++)
		if (join->inputs[i].needs_resurvey)
			survey_capture(engine, &captures[i], &join->inputs[i].resurvey,
				       SAMPLE_MAX_SIZE, join->wanted);
}

static bool is_due_before(const struct capture *a, const struct capture *b)
{
	return a->due != b->due ? a->due < b->due : a < b;
}

DEFINE_HEAP(turns, struct capture *, is_due_before)

/* Put @capture among the @waiting ones, unless it has been read to its end. */
static void schedule(struct capture **waiting, size_t *count, struct capture *capture)
{
	struct join_input *input = capture->input;
	const struct event *next = capture->reading.next;
	s64 lead = (input->is_server - input->is_client) * JOIN_LEAD;

	input->read_until = next ? next->ts : INT64_MAX;
	if (!next)
		return;
	if (!input->is_server)
		lead -= MIN(join_uncertainty(input, next->ts), MAX_EXTRA_LAG);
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

static bool start(struct engine *engine, struct capture *capture)
{
	if (!capture_open(engine, capture,
			  join_is_subject(capture->input) ? GROUP_ALL : GROUPS_OF_SERVERS))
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
					      join_is_subject(readings[i]->stages.joined);
		reading_report(readings[i]);
		reading_close(readings[i]);
	}
	free(readings);
}

static void report_overlap(struct engine *engine, const struct join_input *input)
{
	struct error notice = { 0 };

	if (input->is_usable)
		error_set(&notice, "%s: it overlaps %s; the requests in both are counted once",
			  input->name, input->overlaps->name);
	else
		error_set(&notice, "%s: left out, because %s has the same requests", input->name,
			  input->overlaps->name);
	engine_notify(engine, &notice);
}

static void report_left_out(struct engine *engine, const struct join *join, size_t max_open)
{
	struct error err = { 0 };
	size_t nr_cut_off = 0;

	for (const struct join_input *input = join->inputs; input < join->end; input++) {
		struct error refusal = { 0 };

		nr_cut_off += input->is_cut_off;
		if (input->overlaps)
			report_overlap(engine, input);
		if (!input->is_usable || input->root)
			continue;
		error_set(&refusal,
			  "%s: left out, because only one of it and %s has a clock that counts "
			  "nanoseconds; record with: trace-cmd record -C mono",
			  input->name, join->reference->name);
		engine_fail(engine, &refusal);
	}
	if (!nr_cut_off)
		return;
	error_set(&err,
		  "%s of the captures were read but not joined, because only %s can be open "
		  "at once; raise the limit with: ulimit -n %zu",
		  COUNT(nr_cut_off), COUNT(max_open), join->nr_inputs + SPARE_FILES);
	engine_fail(engine, &err);
}

/* An input that is on another clock would be shown with a wrong time of day. */
static void send_header(struct engine *engine, const struct join *join)
{
	struct trace_info info = join->reference->survey.info;

	for (const struct join_input *input = join->inputs; input < join->end; input++)
		if (input->root && input->root != join->reference)
			info.has_wall = false;
	sink_call(engine->sink, header, &info);
}

/* Each capture of a group keeps a file open. Returns how many may. */
static size_t raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return SIZE_MAX;
	if (!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }))
		limit.rlim_cur = limit.rlim_max;
	return MAX(limit.rlim_cur, SPARE_FILES + 2) - SPARE_FILES;
}

void read_several(struct engine *engine)
{
	struct join *join = join_create(engine->files.count);
	struct capture *captures = xcalloc(join->nr_inputs, sizeof(*captures));
	size_t max_open = raise_file_limit();

	/* The header is for the input whose clock the output is on, which the survey decides. */
	engine->has_header = true;
	survey_all(engine, join, captures);
	join_plan(join, max_open);
	if (join->reference) {
		report_left_out(engine, join, max_open);
		join->config = stages_join_config(engine);
		send_header(engine, join);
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
