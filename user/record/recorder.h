/* SPDX-License-Identifier: GPL-2.0 */
/* Traces the running kernel, and either stores all of it or watches it for triggers. */
#ifndef RECORD_RECORDER_H
#define RECORD_RECORDER_H

#include "record/config.h"

/* Returns when the recording has ended. Failures go to record_ops.failed. */
void recorder_run(const struct record_config *config, struct record_result *result);

#endif
