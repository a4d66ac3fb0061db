/* SPDX-License-Identifier: GPL-2.0 */
/* What the record command tells the user. */
#ifndef CLI_RECORD_REPORT_H
#define CLI_RECORD_REPORT_H

#include "record/config.h"

void report_snapshot(void *context, const struct snapshot *snapshot);
void report_loss(void *context, const struct source *src);
void report_recording(const struct record_config *config, const struct record_result *result);
void report_traffic(const struct record_result *result);

#endif
