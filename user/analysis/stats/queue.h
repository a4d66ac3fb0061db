/* SPDX-License-Identifier: GPL-2.0 */
/* Holds requests and losses back, to give them out in order of time. A zeroed queue is empty. */
#ifndef ANALYSIS_STATS_QUEUE_H
#define ANALYSIS_STATS_QUEUE_H

#include "analysis/stats/table.h"

#define STATS_QUEUE_LIMIT 32768

struct stats_item {
	bool is_loss;
	union {
		struct stats_sample sample;
		struct loss loss;
	};
};

struct stats_entry {
	s64 ts;
	struct stats_item *item;
};

struct stats_queue {
	struct stats_entry *heap; /* the earliest first */
	size_t count;
};

/* A zeroed item for the caller to fill in. The queue is below its limit. */
struct stats_item *stats_queue_push(struct stats_queue *queue, s64 ts);

/* The earliest entry, whose item the caller frees. The queue is not empty. */
struct stats_entry stats_queue_pop(struct stats_queue *queue);

void stats_queue_free(struct stats_queue *queue);

#endif
