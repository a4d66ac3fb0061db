/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Running totals for a monitoring system. They only ever grow, so the first keys
 * and peers keep their rows for good. Those past the limits share one row.
 */
#ifndef ANALYSIS_STATS_METRICS_H
#define ANALYSIS_STATS_METRICS_H

#include "analysis/stats/stats.h"

#define METRICS_MAX_KEYS 128
#define METRICS_MAX_PEERS 64
#define METRICS_BOUNDS 20

/* The buckets' upper bounds in nanoseconds, each included in its bucket. */
extern const s64 metrics_bounds[METRICS_BOUNDS];

struct metrics_histogram {
	u64 count;
	s64 sum;
	u64 buckets[METRICS_BOUNDS]; /* not cumulative */
};

struct metrics_row {
	struct attribute_value *key;
	bool overflow;
	struct stats_counts counts;
	u64 in_flight;
	s64 oldest_ns;
	struct metrics_histogram total;
	struct metrics_histogram phases[NR_PHASES];
};

struct metrics_table {
	struct stats_by by;
	struct metrics_row *rows[METRICS_MAX_KEYS + 1];
	size_t nr_rows;
	struct map by_key;
};

struct metrics_peer {
	const char *name;
	bool overflow;
	u64 connect_failures;
	u64 closes[NR_CLOSE_CAUSES];
	u64 reconnects[NR_CLOSE_CAUSES]; /* by the cause of the close before */
};

struct metrics {
	bool timed;
	struct metrics_table requests;
	struct metrics_table calls;
	struct metrics_table open; /* its rows have only @in_flight and @oldest_ns */
	struct metrics_peer peers[METRICS_MAX_PEERS + 1];
	size_t nr_peers;
	s64 lost; /* events, in the losses that have a count */
	u64 counted_losses;
	u64 uncounted_losses;
};

struct metrics_config {
	struct stats_config stats;
	/* Called at the end, and whenever an interval has passed and the source pauses. */
	void (*publish)(void *context, const struct metrics *metrics);
	void *context; /* freed with the sink */
};

struct sink *metrics_sink(const struct metrics_config *config);

#endif
