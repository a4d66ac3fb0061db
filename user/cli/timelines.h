/* SPDX-License-Identifier: GPL-2.0 */
/* The pipeline from a source to requests and connections. */
#ifndef CLI_TIMELINES_H
#define CLI_TIMELINES_H

#include "cli/session.h"

/* Feed the operations to the stages that @make_sink builds, or to the output if it is NULL. */
int timelines_run(const struct options *options,
		  struct sink *(*make_sink)(struct session *session));

#endif
