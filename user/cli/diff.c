// SPDX-License-Identifier: GPL-2.0
#include "cli/session.h"
#include "output/diff/diff_output.h"

/* Each capture has its own session. The second one writes the output. */
struct comparison {
	struct diff_side sides[2];
	struct session *session;
	bool has_before;
};

static struct comparison comparison;

static void write_diff(void *context UNUSED)
{
	const struct session *session = comparison.session;
	struct diff diff;

	diff_compare(&diff, &comparison.sides[0], &comparison.sides[1]);
	if (session->options->format == FORMAT_JSON)
		diff_write_json(&session->output, &diff);
	else if (session->options->format == FORMAT_HTML)
		diff_write_html(&session->output, &diff);
	else
		diff_write_text(&session->output, &diff);
	diff_clear(&diff);
}

static struct sink *make_sink(struct session *session)
{
	struct stats_config config = session->options->stats;
	bool is_after = comparison.has_before;

	if (!config.by.count)
		config.by.fields[config.by.count++] = ATTR_PROC;
	config.filter = &session->options->filter;
	comparison.has_before = true;
	comparison.session = session;
	comparison.sides[is_after].name = session->options->args[0];
	return diff_side_sink(&comparison.sides[is_after], &config, is_after ? write_diff : NULL,
			      NULL);
}

static int run(const struct options *given)
{
	struct options options = *given;
	int status;

	if (given->nr_args != 2)
		return usage_error("diff needs two captures: BEFORE and AFTER");
	for (unsigned int i = 0; i < given->stats.by.count; i++)
		if (!attribute_flags(given->stats.by.fields[i], OPERATION_REQUEST))
			return usage_error("--by of diff takes the attributes of requests");

	options.nr_args = 1;
	options.output_path = NULL;
	status = session_run_timelines(&options, make_sink);
	options.args++;
	options.output_path = given->output_path;
	if (comparison.has_before && session_run_timelines(&options, make_sink))
		status = STATUS_FAILED;
	diff_side_clear(&comparison.sides[0]);
	diff_side_clear(&comparison.sides[1]);
	return status;
}

const struct command diff_command = {
	.name = "diff",
	.args = "[options] BEFORE AFTER",
	.purpose = "what changed between two captures",
	.takes = TAKES_FILES | TAKES_OUTPUT | TAKES_VERBOSE | TAKES_DIFF | TAKES_REQUEST_FILTERS |
		 TAKES_EVENT_FILTERS,
	.formats = BIT(FORMAT_JSON) | BIT(FORMAT_HTML),
	.run = run,
};
