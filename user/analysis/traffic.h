/* SPDX-License-Identifier: GPL-2.0 */
/* Adds up the requests that pass, and their bytes. */
#ifndef ANALYSIS_TRAFFIC_H
#define ANALYSIS_TRAFFIC_H

#include "model/sink.h"

struct traffic {
	u64 requests;
	u64 sent;
	u64 received;
	u64 unmeasured; /* requests whose bytes were not all seen */
};

struct sink *traffic_stage(struct traffic *traffic, struct sink *next);

#endif
