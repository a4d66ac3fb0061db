// SPDX-License-Identifier: GPL-2.0
/* Reads several captures: each by itself for a survey, and then those that relate side by side. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/timelines_internal.h"
#include "source/input.h"
#include "util/alloc.h"

/* Servers are read this far ahead of their clients. */
#define SERVER_LEAD (20 * NS_PER_MS)

/* An input keeps its turn this long after another's is due. */
#define TURN_LENGTH (SERVER_LEAD / 4)

struct capture {
	const char *path;
	int copy; /* of a pipe; -1 if there is none */
	char copy_path[32];
	struct decoder decoder;
	struct source *src;
	const struct event *next;
	s64 due; /* of @next, on the group's clock */
};

static bool can_reread(const char *path)
{
	struct stat st;

	return strcmp(path, "-") != 0 &&
	       (stat(path, &st) || S_ISDIR(st.st_mode) || (S_ISREG(st.st_mode) && st.st_size));
}

static int make_rereadable(struct capture *capture, struct error *err)
{
	struct input in;

	if (can_reread(capture->path))
		return 0;
	if (input_open(&in, capture->path, err))
		return -1;
	if (input_make_seekable(&in, err)) {
		input_close(&in);
		return -1;
	}
	capture->copy = in.fd;
	snprintf(capture->copy_path, sizeof(capture->copy_path), "/proc/self/fd/%d", in.fd);
	return 0;
}

static struct source *capture_open(struct session *session, struct capture *capture,
				   unsigned int groups)
{
	struct binder binder = timelines_binder(session, &capture->decoder);
	const char *path = capture->path;

	if (capture->copy >= 0) {
		lseek(capture->copy, 0, SEEK_SET);
		if (strcmp(path, "-") != 0 || dup2(capture->copy, STDIN_FILENO) < 0)
			path = capture->copy_path;
	}
	capture->decoder.groups &= groups;
	capture->src = session_open(session, path, binder);
	if (capture->src && path != capture->path)
		capture->src->name = capture->path;
	return capture->src;
}

static void capture_close(struct capture *capture)
{
	if (capture->src)
		source_close(capture->src);
	capture->src = NULL;
	decoder_clear(&capture->decoder);
}

static bool survey_capture(struct session *session, struct capture *capture, struct survey *survey,
			   const struct map *wanted)
{
	struct source *src = capture_open(session, capture, GROUP_ALL);
	const struct event *ev;

	if (src) {
		survey_start(survey, src, wanted);
		while ((ev = session_next(session, src))) {
			const struct step *step = decode(&capture->decoder, src, ev);

			if (step)
				survey_step(survey, step);
		}
		survey_finish(survey, src);
	}
	capture_close(capture);
	return src;
}

static void survey_all(struct session *session, struct join *join, struct capture *captures)
{
	for (size_t i = 0; i < join->nr_inputs; i++) {
		struct join_input *input = &join->inputs[i];
		struct error err = { 0 };

		captures[i] = (struct capture){ .path = session->options->args[i], .copy = -1 };
		input->name = strcmp(captures[i].path, "-") ? captures[i].path : "standard input";
		if (make_rereadable(&captures[i], &err))
			session_fail(session, &err);
		else
			input->is_usable = survey_capture(session, &captures[i], &input->survey,
							  NULL);
	}
	for (size_t i = 0; i < join->nr_inputs; i++) {
		struct map wanted = join_wanted(&join->inputs[i]);

		if (wanted.count)
			survey_capture(session, &captures[i], &join->inputs[i].resurvey, &wanted);
		map_clear(&wanted, NULL);
	}
}

static void schedule(const struct join_input *input, struct capture *capture)
{
	s64 ts = capture->next ? capture->next->ts : 0;
	s64 lead = (input->is_server - input->is_client) * SERVER_LEAD;

	capture->due = time_add(time_add(ts, join_shift(input, ts)), -lead);
}

/* Feed @input's events until those of another, which is due at @others_due, should go first. */
static void take_turn(struct session *session, struct join_input *input, struct capture *capture,
		      s64 others_due)
{
	s64 slack = input->is_client && input->is_server ? 0 : TURN_LENGTH;
	s64 ahead = MIN(time_add(others_due, -capture->due), NS_PER_S);
	s64 limit = capture->next->ts + ahead + slack;

	do {
		const struct step *step = decode(&capture->decoder, capture->src, capture->next);

		if (step)
			join_step(input, step);
		capture->next = session_next(session, capture->src);
	} while (capture->next && capture->next->ts <= limit);
	schedule(input, capture);
}

static void merge(struct session *session, struct join *join, struct capture *captures)
{
	while (!session->output.out->error) {
		struct capture *first = NULL;
		s64 others_due = TIME_MAX;

		for (struct capture *at = captures; at < captures + join->nr_inputs; at++) {
			if (!at->next)
				continue;
			if (first)
				others_due = MIN(others_due, MAX(first->due, at->due));
			if (!first || at->due < first->due)
				first = at;
		}
		if (!first)
			break;
		take_turn(session, &join->inputs[first - captures], first, others_due);
	}
}

/* Where the clients are the subject, a server's callbacks are not. */
static bool is_subject(const struct join_input *input)
{
	return input->is_client || !input->join->has_clients;
}

static void start(struct session *session, struct join_input *input, struct capture *capture)
{
	if (!capture_open(session, capture, is_subject(input) ? GROUP_ALL : GROUP_SERVER))
		return;
	join_open(input, capture->src);
	capture->next = session_next(session, capture->src);
	schedule(input, capture);
}

static void read_group(struct session *session, const struct join_input *root,
		       struct capture *captures)
{
	struct join *join = root->join;
	u64 passed = session->passed;

	for (size_t i = 0; i < join->nr_inputs; i++)
		if (join->inputs[i].root == root)
			start(session, &join->inputs[i], &captures[i]);
	merge(session, join, captures);
	for (size_t i = 0; i < join->nr_inputs; i++)
		if (captures[i].src)
			pipeline_check_limit(&join->inputs[i], captures[i].src);
	join_finish(join, root);
	sink_call(session->sink, use_source, NULL);

	for (size_t i = 0; i < join->nr_inputs; i++) {
		const struct join_input *input = &join->inputs[i];
		struct capture *capture = &captures[i];

		if (!capture->src)
			continue;
		if (passed == session->passed && is_subject(input))
			timelines_explain_emptiness(session, capture->src, &capture->decoder,
						    input->found);
		session_report(session, capture->src);
		capture->next = NULL;
		capture_close(capture);
	}
}

static void refuse_other_clocks(struct session *session, const struct join *join)
{
	for (const struct join_input *input = join->inputs; input < join->end; input++) {
		struct error err = { 0 };

		if (!input->is_usable || input->root)
			continue;
		error_set(&err,
			  "%s: left out, because only one of it and %s has a clock that counts "
			  "nanoseconds; record with: trace-cmd record -C mono",
			  input->name, join->reference->name);
		session_fail(session, &err);
	}
}

void timelines_read_several(struct session *session)
{
	struct join *join = join_create(session->options->nr_args);
	struct capture *captures = xcalloc(join->nr_inputs, sizeof(*captures));

	/* The header is for the input whose clock the output is on, which the survey decides. */
	session->has_header = true;
	survey_all(session, join, captures);
	join_plan(join);
	if (join->reference) {
		refuse_other_clocks(session, join);
		join->config = timelines_config(session);
		sink_call(session->sink, header, &join->reference->survey.info);
		for (const struct join_input *input = join->inputs; input < join->end; input++)
			if (input->root == input)
				read_group(session, input, captures);
		join_report(join);
	}
	for (size_t i = 0; i < join->nr_inputs; i++)
		if (captures[i].copy >= 0)
			close(captures[i].copy);
	free(captures);
	join_destroy(join);
}
