// SPDX-License-Identifier: GPL-2.0
/*
 * A group of events on a CPU counts whatever runs there, and a sample of any
 * member can carry the values of all. The difference between two such readings
 * is one thread's only if no context switch lay between them, so the group must
 * count those too. That count stays right when samples are lost.
 *
 * A sample of the switch counter itself is taken in the outgoing thread, and
 * includes the switch that ends the slice.
 */
#include "source/perf/slices.h"

#include "util/alloc.h"

struct reading {
	s64 ts;
	s32 tid;
	bool is_switch;
	bool is_timed;
	u64 off_ns; /* how long the group has been enabled but not on the CPU */
	u64 leader_id;
	bool is_pinned;
	bool has_hardware;
	bool has_tracepoints; /* which no event outside the group records */
	struct counts counts; /* if it is the group that tells threads apart */
};

static void take_member(struct reading *reading, const struct perf_attr *attr, u64 value)
{
	reading->is_pinned |= attr->is_pinned;
	reading->has_hardware |= attr->is_hardware;
	reading->has_tracepoints |= attr->is_tracepoint && !attr->is_repeated;

	/* Some virtual machines accept a hardware counter, and leave it at zero. */
	if (attr->counter == NR_COUNTERS || value > TIME_MAX || (attr->is_hardware && !value))
		return;
	reading->counts.present |= BIT(attr->counter);
	reading->counts.values[attr->counter] = (s64)value;
}

static void take_times(struct reading *reading, struct cursor *cur, u64 format)
{
	bool has_enabled = format & PERF_FORMAT_TOTAL_TIME_ENABLED;
	bool has_running = format & PERF_FORMAT_TOTAL_TIME_RUNNING;
	u64 enabled = has_enabled ? cursor_number(cur, 8) : 0;
	u64 running = has_running ? cursor_number(cur, 8) : 0;

	reading->is_timed = has_enabled && has_running;
	reading->off_ns = reading->is_timed ? enabled - running : 0;
}

static bool take_reading(struct reading *reading, const struct perf_attrs *attrs, struct cursor cur,
			 u64 format)
{
	u64 count = cursor_number(&cur, 8);
	bool tells_threads = false;

	take_times(reading, &cur, format);
	for (u64 i = 0; i < count; i++) {
		u64 value = cursor_number(&cur, 8);
		u64 number = cursor_number(&cur, 8);
		const struct perf_id *id = map_get(&attrs->by_id, number);

		cursor_bytes(&cur, format & PERF_READ_LOST ? 8 : 0);
		if (!id || cur.overrun)
			return false;
		if (!i)
			reading->leader_id = number;
		tells_threads |= id->attr == attrs->switches && !id->follows_task;
		take_member(reading, id->attr, value);
	}
	if (!tells_threads)
		reading->counts.present = 0;
	return count;
}

static bool may_be_multiplexed(const struct reading *reading)
{
	return reading->has_hardware && !reading->is_pinned;
}

/* False if a counter ran backwards. One that has just left zero counts from there. */
static bool subtract(struct counts *counts, const struct counts *earlier)
{
	for (enum counter counter = 0; counter < NR_COUNTERS; counter++) {
		counts->values[counter] -= earlier->values[counter];
		if (counts->values[counter] < 0)
			return false;
	}
	return true;
}

static enum count_state judge(const struct reading *last, const struct reading *now,
			      struct counts *counts)
{
	*counts = now->counts;
	if (!last || last->ts > now->ts || !subtract(counts, &last->counts))
		return COUNT_UNREAD;
	if (may_be_multiplexed(now) && (!now->is_timed || now->off_ns != last->off_ns))
		return COUNT_MULTIPLEXED;
	return counts->values[COUNTER_SWITCHES] == now->is_switch ? COUNT_CHARGED : COUNT_SWITCHED;
}

static void queue_slice(struct perf_counters *counters, const struct reading *last,
			const struct reading *now, s32 cpu)
{
	struct source *src = counters->queue->source;
	struct slice slice = {
		.pid = now->tid,
		.from = last ? MIN(last->ts, now->ts) : now->ts,
		.until = now->ts,
		.ends_in_switch = now->is_switch,
		.recorded = counters->attrs->counters,
	};

	slice.state = judge(last, now, &slice.counts);

	/* A thread that exits has lost its id by its last switch. */
	if (slice.pid < 0 && slice.state == COUNT_CHARGED && !last->is_switch)
		slice.pid = last->tid;
	if (may_be_multiplexed(now) && !now->is_timed)
		error_set(
			&src->notice,
			"%s: nothing tells whether its counters were multiplexed, so they are taken "
			"to be; record with --running-time, or pin the group with :D",
			src->name);
	perf_queue_slice(counters->queue, cpu, &slice);
	counters->has_slices = true;
}

bool perf_counters_read(struct perf_counters *counters, const struct perf_record *rec,
			const struct perf_sample *sample)
{
	const struct perf_attrs *attrs = counters->attrs;
	struct cursor cur = perf_record_body(rec, attrs->swap);
	struct reading now = {
		.ts = sample->ts,
		.tid = sample->tid,
		.is_switch = sample->attr == attrs->switches,
	};
	struct reading *last;
	bool is_slice;

	cursor_bytes(&cur, sample->attr->sample.size);
	if (sample->ts <= 0 || !take_reading(&now, attrs, cur, sample->attr->read_format))
		return false;
	last = map_get(&counters->readings, now.leader_id);

	/* While a group is off the CPU, so are its tracepoints, and the kernel counts no loss. */
	if (counters->queues_losses && last && now.has_tracepoints && may_be_multiplexed(&now) &&
	    now.off_ns != last->off_ns)
		perf_queue_loss(counters->queue, sample->cpu, last->ts, now.ts, NONE);
	is_slice = now.counts.present & BIT(COUNTER_SWITCHES) && sample->cpu >= 0;
	if (is_slice && counters->queues_slices)
		queue_slice(counters, last, &now, sample->cpu);

	if (!last) {
		last = xcalloc(1, sizeof(*last));
		map_put(&counters->readings, now.leader_id, last);
	}
	*last = now;
	return is_slice;
}

void perf_counters_finish(struct perf_counters *counters, s64 ts)
{
	struct slice none = {
		.pid = -1, .from = ts, .until = ts, .recorded = counters->attrs->counters
	};

	if (counters->queues_slices && none.recorded && !counters->has_slices)
		perf_queue_slice(counters->queue, -1, &none);
	perf_counters_clear(counters);
}

void perf_counters_clear(struct perf_counters *counters)
{
	map_clear(&counters->readings, free);
}
