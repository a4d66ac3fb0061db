// SPDX-License-Identifier: GPL-2.0
/* The sink behind each --format. */
#include "analysis/finding.h"
#include "cli/session.h"

struct sink *session_output(struct session *session)
{
	static struct sink *(*const outputs[NR_FORMATS])(const struct output_config *config) = {
		[FORMAT_TEXT] = text_output, [FORMAT_JSON] = json_output,
		[FORMAT_CSV] = csv_output,   [FORMAT_PERFETTO] = perfetto_output,
		[FORMAT_HTML] = html_output,
	};
	enum format format = session->options->format;
	struct sink *output = outputs[format](&session->output);

	/* The pictures show findings beside the timelines. */
	return format == FORMAT_PERFETTO || format == FORMAT_HTML ? explain_stage(output) : output;
}
