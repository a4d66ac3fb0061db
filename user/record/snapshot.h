/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the flight recorder's ring to a capture, and that capture's findings to a report. */
#ifndef RECORD_SNAPSHOT_H
#define RECORD_SNAPSHOT_H

#include "output/output.h"
#include "record/history.h"
#include "record/logs.h"

/* @history has the events of @src. */
int snapshot_write(struct snapshot *snapshot, struct source *src, const struct history *history,
		   struct error *err);

/* Write the findings to @report, and those and the operations to @logs. */
int snapshot_explain(const struct snapshot *snapshot, const struct output_config *report,
		     struct logs *logs, struct error *err);

#endif
