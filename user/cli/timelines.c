// SPDX-License-Identifier: GPL-2.0
/* trace-reader with no command: a timeline for each operation. */
#include "cli/session.h"

static int run(const struct options *options)
{
	return session_run_timelines(options, NULL);
}

const struct command timelines_command = {
	.args = "[options] [FILE...]",
	.purpose = "a timeline for each request and connection",
	.takes = TAKES_TRACE | TAKES_OUTPUT | TAKES_VERBOSE | TAKES_OF | TAKES_REQUEST_FILTERS |
		 TAKES_EVENT_FILTERS,
	.run = run,
};
