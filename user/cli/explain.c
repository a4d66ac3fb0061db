// SPDX-License-Identifier: GPL-2.0
#include "cli/session.h"
#include "output/findings.h"

static struct sink *make_sink(struct session *session)
{
	struct overview *overview;
	struct sink *output = session->options->format == FORMAT_JSON ?
				      findings_json_output(&session->output, &overview) :
				      findings_text_output(&session->output, &overview);

	return explain_stage_with(overview, output);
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
	.formats = BIT(FORMAT_JSON),
	.run = run,
};
