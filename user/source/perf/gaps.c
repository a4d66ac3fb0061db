// SPDX-License-Identifier: GPL-2.0
/*
 * A full ring drops events, and the kernel puts a LOST record before the next
 * one that fits: the gap runs from the ring's last sample to that record. At
 * the end, perf writes each event's total as a LOST_SAMPLES record. Only what
 * exceeds the LOST records is a further loss, after the ring's last sample.
 */
#include "source/perf/gaps.h"

#include "util/alloc.h"

#define MISC_FILTERED BIT(15) /* dropped on purpose, by a BPF filter */
#define INDEX_ENTRY_SIZE 32

void perf_gaps_init(struct perf_gaps *gaps, struct perf_queue *queue)
{
	gaps->queue = queue;
	gaps->rings = xcalloc(PERF_NR_RINGS, sizeof(*gaps->rings));
}

void perf_gaps_clear(struct perf_gaps *gaps)
{
	free(gaps->rings);
	free(gaps->listed);
}

static void list_ring(struct perf_gaps *gaps, const struct perf_id *id)
{
	struct gap_ring *ring = &gaps->rings[id->ring];

	if (ring->listed)
		return;
	ring->listed = true;
	ring->cpu = id->cpu;
	*APPEND(gaps->listed, gaps->nr_listed) = id->ring;
}

void perf_gaps_index(struct perf_gaps *gaps, struct perf_attrs *attrs, struct cursor body)
{
	for (u64 count = cursor_number(&body, 8); count && body.left >= INDEX_ENTRY_SIZE; count--) {
		struct cursor entry = cursor_part(&body, INDEX_ENTRY_SIZE);
		struct perf_id *id = map_get(&attrs->by_id, cursor_number(&entry, 8));
		u64 index = cursor_number(&entry, 8);
		s32 cpu = (s32)cursor_number(&entry, 8);

		/* A ring belongs to a CPU, or with --per-thread to a thread. */
		if (!id || cpu >= SOURCE_MAX_CPUS || index >= SOURCE_MAX_CPUS)
			continue;
		id->cpu = MAX(cpu, -1);
		id->follows_task = (s32)cursor_number(&entry, 8) != -1;
		id->ring = 1 + (cpu < 0 ? (u32)index : (u32)cpu);
		list_ring(gaps, id);
	}
}

static void add_count(u64 *sum, u64 count)
{
	*sum = MIN(*sum + MIN(count, TIME_MAX), TIME_MAX);
}

void perf_gaps_lost(struct perf_gaps *gaps, const struct perf_attrs *attrs,
		    const struct perf_record *rec)
{
	struct cursor cur = perf_record_body(rec, attrs->swap);
	struct perf_sample at = { .ts = NONE, .cpu = -1 };
	bool is_lost = rec->type == PERF_RECORD_LOST;
	struct gap_ring *ring;
	u64 count;

	cursor_bytes(&cur, is_lost ? 8 : 0);
	count = cursor_number(&cur, 8);
	if (!count || (!is_lost && rec->misc & MISC_FILTERED))
		return;
	perf_parse_trailer(attrs, rec, &at);
	ring = &gaps->rings[at.ring];
	if (!is_lost && at.ts <= 0) {
		/* perf leaves the CPU of these at zero, so only the index can place them. */
		add_count(ring->listed ? &ring->total : &gaps->rings[0].total, count);
		return;
	}
	if (!is_lost && !at.attr->is_tracepoint)
		return;
	add_count(&ring->announced, count);
	perf_queue_loss(gaps->queue, ring->listed ? ring->cpu : at.cpu, ring->last_ts,
			at.ts > 0 ? at.ts : TIME_MAX, (s64)MIN(count, TIME_MAX));
}

/* Each ring is in time order, so no later record is older than the oldest ring's last sample. */
static s64 complete_until(const struct perf_gaps *gaps)
{
	s64 ts = gaps->nr_listed ? TIME_MAX : 0;

	for (size_t i = 0; i < gaps->nr_listed; i++)
		ts = MIN(ts, gaps->rings[gaps->listed[i]].last_ts);
	return ts;
}

void perf_gaps_hole(struct perf_gaps *gaps, s64 floor)
{
	if (!gaps->hole_open) {
		s64 complete = complete_until(gaps);

		gaps->hole_from = MAX(floor, complete);
	}
	gaps->hole_open = true;
	gaps->nr_holes++;
	gaps->hole_until = 0;
	gaps->hole_waiting = gaps->nr_listed;
	gaps->hole_rounds = 0;
}

static void close_hole(struct perf_gaps *gaps, s64 until)
{
	gaps->hole_open = false;
	perf_queue_loss(gaps->queue, -1, gaps->hole_from, until, NONE);
}

/* The hole is over when every ring has resumed, and at the latest in the round after next. */
void perf_gaps_resume(struct perf_gaps *gaps, const struct perf_sample *sample)
{
	struct gap_ring *ring = &gaps->rings[sample->ring];

	if (gaps->hole_rounds >= 2) {
		close_hole(gaps, sample->ts);
		return;
	}
	if (!ring->listed || ring->resumed == gaps->nr_holes)
		return;
	ring->resumed = gaps->nr_holes;
	gaps->hole_until = MAX(gaps->hole_until, sample->ts);
	if (!--gaps->hole_waiting)
		close_hole(gaps, gaps->hole_until);
}

/* Without an index, the totals belong to no ring in particular. */
static void finish_unplaced(struct perf_gaps *gaps)
{
	u64 announced = 0;
	s64 from = TIME_MAX;

	for (u32 i = 0; i < PERF_NR_RINGS; i++) {
		const struct gap_ring *ring = &gaps->rings[i];

		if (!ring->listed)
			add_count(&announced, ring->announced);
		if (ring->last_ts)
			from = MIN(from, ring->last_ts);
	}
	if (gaps->rings[0].total > announced)
		perf_queue_loss(gaps->queue, -1, from == TIME_MAX ? 0 : from, TIME_MAX,
				(s64)(gaps->rings[0].total - announced));
}

void perf_gaps_finish(struct perf_gaps *gaps)
{
	if (gaps->hole_open)
		close_hole(gaps, TIME_MAX);
	for (size_t i = 0; i < gaps->nr_listed; i++) {
		const struct gap_ring *ring = &gaps->rings[gaps->listed[i]];

		if (ring->total > ring->announced)
			perf_queue_loss(gaps->queue, ring->cpu, ring->last_ts, TIME_MAX,
					(s64)(ring->total - ring->announced));
	}
	if (gaps->rings[0].total)
		finish_unplaced(gaps);
}
