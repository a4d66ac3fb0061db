// SPDX-License-Identifier: GPL-2.0
/* The sink behind each --format. */
#include "cli/session.h"

struct sink *session_output(struct session *session)
{
	static struct sink *(*const outputs[NR_FORMATS])(const struct output_config *config) = {
		[FORMAT_TEXT] = text_output,
		[FORMAT_JSON] = json_output,
		[FORMAT_CSV] = csv_output,
	};

	return outputs[session->options->format](&session->output);
}
