/* SPDX-License-Identifier: GPL-2.0 */
/* Works out between which times a perf.data lacks events, and queues a loss for each gap. */
#ifndef SOURCE_PERF_GAPS_H
#define SOURCE_PERF_GAPS_H

#include "source/perf/queue.h"

struct gap_ring {
	s64 last_ts;
	u64 announced; /* the sum of its LOST records */
	u64 total; /* of the counters that perf reads at the end */
	u32 resumed; /* the last hole after which it gave a sample */
	s32 cpu;
	bool listed;
};

struct perf_gaps {
	struct perf_queue *queue;
	struct gap_ring *rings; /* PERF_NR_RINGS of them */
	u32 *listed; /* every ring of the capture, if it has an index of them */
	size_t nr_listed;

	/* A hole is an unreadable part of the file. It is open until its end in time is known. */
	u32 nr_holes;
	bool hole_open;
	s64 hole_from;
	s64 hole_until;
	size_t hole_waiting; /* listed rings that have not resumed */
	u32 hole_rounds; /* ended since */
};

void perf_gaps_init(struct perf_gaps *gaps, struct perf_queue *queue);
void perf_gaps_clear(struct perf_gaps *gaps);

/* Apply an ID_INDEX record, which tells each event's CPU and ring. */
void perf_gaps_index(struct perf_gaps *gaps, struct perf_attrs *attrs, struct cursor body);

void perf_gaps_resume(struct perf_gaps *gaps, const struct perf_sample *sample);

static inline void perf_gaps_sample(struct perf_gaps *gaps, const struct perf_sample *sample)
{
	gaps->rings[sample->ring].last_ts = sample->ts;
	if (unlikely(gaps->hole_open))
		perf_gaps_resume(gaps, sample);
}

/* Apply a LOST or LOST_SAMPLES record. */
void perf_gaps_lost(struct perf_gaps *gaps, const struct perf_attrs *attrs,
		    const struct perf_record *rec);

/* Records are missing here. None of them is earlier than @floor. */
void perf_gaps_hole(struct perf_gaps *gaps, s64 floor);
void perf_gaps_finish(struct perf_gaps *gaps);

#endif
