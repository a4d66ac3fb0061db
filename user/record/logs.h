/* SPDX-License-Identifier: GPL-2.0 */
/* A recording's JSON logs. A log that fails is reported once, and the others go on. */
#ifndef RECORD_LOGS_H
#define RECORD_LOGS_H

#include "record/config.h"

struct log;

struct logs {
	const struct record_config *config;
	struct log *at;
	u64 passed;
};

void logs_open(struct logs *logs, const struct record_config *config);

/* A stage that appends what passes the filters, and every finding, and hands all to @next. */
struct sink *logs_stage(struct logs *logs, struct sink *next);
void logs_flush(struct logs *logs);
void logs_close(struct logs *logs);

#endif
