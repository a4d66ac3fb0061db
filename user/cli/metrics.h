/* SPDX-License-Identifier: GPL-2.0 */
/* stats --format prometheus: when and where the totals are written. */
#ifndef CLI_METRICS_H
#define CLI_METRICS_H

#include "cli/session.h"

struct sink *metrics_output(struct session *session, const struct stats_config *stats);

#endif
