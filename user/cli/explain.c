// SPDX-License-Identifier: GPL-2.0
#include "cli/cli.h"

static int run(const struct options *options UNUSED)
{
	return usage_error("explain is not implemented");
}

const struct command explain_command = {
	.name = "explain",
	.args = "[options] [FILE...]",
	.purpose = "what went wrong, with the evidence",
	.run = run,
};
