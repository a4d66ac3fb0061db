/* SPDX-License-Identifier: GPL-2.0 */
/* The files of --log. One that fails is reported once, and the others go on. */
#ifndef CLI_RECORD_LOGS_H
#define CLI_RECORD_LOGS_H

#include "cli/cli.h"

struct log;

struct logs {
	const struct options *options;
	struct log *at;
	size_t count;
	u64 passed;
	bool failed;
};

void logs_open(struct logs *logs, const struct options *options);

/* A stage that appends what passes the filters, and every finding, and hands all to @next. */
struct sink *logs_stage(struct logs *logs, struct sink *next);
void logs_flush(struct logs *logs);
void logs_close(struct logs *logs);

#endif
