// SPDX-License-Identifier: GPL-2.0
#include "cli/session.h"
#include "output/findings.h"

static struct sink *make_sink(struct session *session)
{
	const struct output_config *config = &session->output;
	struct overview *overview;
	struct sink *output;
	struct sink *stage;

	if (session->options->format == FORMAT_HTML)
		return format_output(session);
	if (session->options->format == FORMAT_JSON)
		output = findings_json_output(config, &overview);
	else
		output = findings_text_output(config, &overview);
	stage = explain_within(explain_stage_with(overview, output), &session->options->filter);
	return explain_name_inputs(stage, config->inputs, config->nr_inputs);
}

static int run(const struct options *options)
{
	return session_run_timelines(options, make_sink);
}

const struct command explain_command = {
	.name = "explain",
	.args = "[options] [FILE...]",
	.purpose = "what went wrong, with the evidence",
	.takes = TAKES_TRACE | TAKES_OUTPUT | TAKES_VERBOSE | TAKES_REQUEST_FILTERS |
		 TAKES_EVENT_FILTERS,
	.formats = BIT(FORMAT_JSON) | BIT(FORMAT_HTML),
	.run = run,
};
