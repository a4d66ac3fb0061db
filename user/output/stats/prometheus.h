/* SPDX-License-Identifier: GPL-2.0 */
/* Prometheus's text exposition format. docs/reference/stats.md is the contract. */
#ifndef OUTPUT_STATS_PROMETHEUS_H
#define OUTPUT_STATS_PROMETHEUS_H

#include "analysis/stats/metrics.h"
#include "output/out.h"

void prometheus_write(struct out *out, const struct metrics *metrics);

#endif
