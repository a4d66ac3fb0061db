// SPDX-License-Identifier: GPL-2.0
/* The commands, in the order of the help. */
#include "cli/cli.h"

const struct command *const commands[] = {
	&timelines_command,  &events_command,
	&stats_command,	     &explain_command,
	&diff_command,	     &top_command,
	&record_command,     &cut_command,
	&list_command,	     &enable_command,
	&disable_command,    &doctor_command,
	&completion_command, NULL,
};
