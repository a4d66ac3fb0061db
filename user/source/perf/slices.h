/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the counter values that samples carry into slices of each CPU's time. */
#ifndef SOURCE_PERF_SLICES_H
#define SOURCE_PERF_SLICES_H

#include "source/perf/queue.h"

struct perf_counters {
	const struct perf_attrs *attrs;
	struct perf_queue *queue;
	struct map readings; /* each group's last, by its leader's id */
	bool queues_losses;
	bool queues_slices;
	bool has_slices;
};

/* Take the values of a @sample whose attribute reads a group. True if they end a slice. */
bool perf_counters_read(struct perf_counters *counters, const struct perf_record *rec,
			const struct perf_sample *sample);

/* End a pass over the records. Counters that were never read still get a slice, at @ts. */
void perf_counters_finish(struct perf_counters *counters, s64 ts);
void perf_counters_clear(struct perf_counters *counters);

#endif
