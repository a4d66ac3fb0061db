// SPDX-License-Identifier: GPL-2.0
/*
 * A request belongs to the interval in which it ended. The timeline yields it
 * somewhat later, once it cannot restart any more, so requests wait in a queue
 * until their order is certain. One that comes later still reopens its interval,
 * which is then reported twice: it is never counted in the wrong one.
 */
#include "analysis/stats/stats.h"

#include "analysis/stage.h"
#include "util/alloc.h"
#include "util/heap.h"

#define TABLE_BUDGET (24 << 20)

/* A little longer than the timeline keeps a request that has ended. */
#define HOLD_LIVE (100 * NS_PER_MS)
#define HOLD_CAPTURE (11 * NS_PER_S)

#define QUEUE_LIMIT 32768

/* A request or a loss that waits in the queue. */
struct held {
	s64 ts;
	struct attribute_value *key; /* NULL for a loss */
	union {
		struct stats_sample sample;
		struct loss loss;
	};
};

#define IS_EARLIER(a, b) ((a)->ts < (b)->ts)
DEFINE_HEAP(queue, struct held *, IS_EARLIER)

struct stats {
	struct stage stage;
	struct stats_sink *output;
	struct stats_table table;
	struct held *queue[QUEUE_LIMIT];
	size_t nr_held;
	struct thread_table threads;
	enum operation_kind kind; /* what is counted */
	bool timed;
	bool live;
	s64 interval;
	s64 hold;
	s64 base; /* intervals count from here */
	s64 start; /* of the interval in the table; NONE before a source's first interval */
	s64 now; /* the latest time that the source has given */
	struct filter filter;
	struct stats_config config;
	bool is_ending;
	s64 first; /* the times that the whole trace covers */
	s64 last;
	unsigned int clocks_done; /* inputs that were not joined each have their own clock */
};

static struct stats *to_stats(struct sink *sink)
{
	return container_of(sink, struct stats, stage.sink);
}

/* How much of the time from @start to @end the filter lets through. */
static s64 span_of_report(const struct stats *stats, s64 start, s64 end)
{
	s64 span;

	if (start == NONE && (!stats->timed || stats->clocks_done > 1))
		return NONE;
	if (start == NONE) {
		start = stats->first;
		end = stats->last;
	}
	span = filter_time_within(&stats->filter, start, end);
	return span ? span : NONE;
}

struct open_counter {
	struct sink sink;
	struct stats_report *report;
};

static void count_open(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct stats_report *report = container_of(sink, struct open_counter, sink)->report;

	if (!shown_request(op, flags))
		return;
	report->in_flight++;
	report->oldest_ns = MAX(report->oldest_ns, path_length(&op->path));
}

/* Without this, a mount that hangs looks like an idle one. */
static void add_open_requests(const struct stats *stats, struct stats_report *report)
{
	struct open_counter counter = { .sink.operation = count_open, .report = report };

	if (!stats->live || stats->is_ending || report->start == NONE || !stats->config.show_open)
		return;
	report->in_flight = 0;
	stats->config.show_open(stats->config.open_context, &counter.sink);
}

static void report(struct stats *stats, s64 start, s64 end)
{
	struct stats_report report;

	stats_table_finish(&stats->table);
	stats_report_init(&report, &stats->table);
	report.start = start;
	report.end = end;
	report.span_ns = span_of_report(stats, start, end);
	add_open_requests(stats, &report);
	stats->output->report(stats->output, &report);
	stats_report_free(&report);
	stats_table_clear(&stats->table);
}

static bool has_requests(const struct stats *stats)
{
	return stats->table.rows.count || stats->table.overflow;
}

static s64 interval_start(const struct stats *stats, s64 ts)
{
	s64 into = (ts - stats->base) % stats->interval;

	return ts - (into < 0 ? into + stats->interval : into);
}

/* Move to the interval that holds @ts. Empty intervals in a row are reported as one. */
static void enter_interval(struct stats *stats, s64 ts)
{
	s64 start = interval_start(stats, ts);
	s64 done = stats->start == NONE ? start : stats->start;

	if (start != done && has_requests(stats)) {
		report(stats, done, done + stats->interval);
		done += stats->interval;
	}
	if (done < start)
		report(stats, done, start);
	stats->start = start;
}

static void free_held(struct held *held)
{
	free(held->key);
	free(held);
}

static void release_first(struct stats *stats)
{
	struct held *held = queue_pop(stats->queue, &stats->nr_held);

	if (held->key || held->ts > stats->start)
		enter_interval(stats, held->ts);
	if (held->key)
		stats_table_add(&stats->table, held->key, &held->sample);
	else
		sink_call(stats->stage.next, loss, &held->loss);
	free_held(held);
}

static void release_until(struct stats *stats, s64 ts)
{
	while (stats->nr_held && stats->queue[0]->ts <= ts)
		release_first(stats);
}

/* Returns a place in the queue for the caller to fill in. */
static struct held *hold(struct stats *stats, s64 ts)
{
	struct held *held = xcalloc(1, sizeof(*held));

	held->ts = ts;
	stats->now = MAX(stats->now, ts);
	release_until(stats, stats->now - stats->hold);
	if (stats->nr_held == QUEUE_LIMIT)
		release_first(stats);
	queue_push(stats->queue, &stats->nr_held, held);
	return held;
}

static void stats_header(struct sink *sink, const struct trace_info *info)
{
	struct stats *stats = to_stats(sink);

	stats->timed = info->timed;
	stats->live = info->live;
	stats->hold = info->live ? HOLD_LIVE : HOLD_CAPTURE;
	stats->base = stats->first = stats->last = info->base_ns;
	filter_resolve_times(&stats->filter, info);
	if (!info->timed)
		stats->interval = NONE;
	if (stats->interval != NONE)
		stats->start = stats->now = info->base_ns;
	sink_call(stats->stage.next, header, info);
}

static void stats_count(struct sink *sink, const struct operation *op)
{
	struct stats *stats = to_stats(sink);
	struct attribute_value key[NR_ATTRIBUTES];
	struct stats_sample sample;
	s64 end = op->path.end;
	struct held *held;

	stats->first = MIN(stats->first, end);
	stats->last = MAX(stats->last, end);
	stats_key_read_any(&stats->table.by, key, op);
	stats_sample_init_any(&sample, op, stats->timed);
	if (stats->interval == NONE) {
		stats_table_add(&stats->table, key, &sample);
		return;
	}
	held = hold(stats, op->missing & MISSING_END ? MAX(end, stats->now) : end);
	held->key = stats_key_copy(&stats->table.by, key);
	held->sample = sample;
}

static void stats_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	if (!flags && op->kind == to_stats(sink)->kind)
		stats_count(sink, op);
}

static void stats_loss(struct sink *sink, const struct loss *loss)
{
	struct stats *stats = to_stats(sink);

	if (stats->interval == NONE || loss->from == NONE)
		sink_call(stats->stage.next, loss, loss);
	else
		hold(stats, loss->from)->loss = *loss;
}

static void stats_slice(struct sink *sink, const struct slice *slice)
{
	thread_table_add(&to_stats(sink)->threads, slice);
}

static void stats_quiet(struct sink *sink, s64 ts)
{
	struct stats *stats = to_stats(sink);

	stats->last = MAX(stats->last, ts);
	if (stats->interval == NONE)
		return;
	stats->now = MAX(stats->now, ts);
	release_until(stats, ts - stats->hold);
	if (stats->live && ts - stats->hold > stats->start)
		enter_interval(stats, ts - stats->hold);
}

/* The last interval ends with its source. The next source's clock may be another. */
static void finish_intervals(struct stats *stats)
{
	stats->is_ending = true;
	release_until(stats, INT64_MAX);
	if (stats->start == NONE)
		return;
	enter_interval(stats, stats->now);
	if (has_requests(stats) || stats->now > stats->start)
		report(stats, stats->start, stats->now);
	stats->start = NONE;
	stats->now = 0;
}

static void stats_use_source(struct sink *sink, struct source *src)
{
	if (src)
		return;
	to_stats(sink)->clocks_done++;
	finish_intervals(to_stats(sink));
}

static void stats_summary(struct sink *sink, const struct summary *summary)
{
	struct stats *stats = to_stats(sink);

	if (stats->interval != NONE)
		finish_intervals(stats);
	else if (has_requests(stats))
		report(stats, NONE, NONE);
	thread_table_sort(&stats->threads);
	if (stats->threads.recorded)
		sink_call(stats->output, threads, &stats->threads);
	sink_call(stats->stage.next, summary, summary);
}

static void stats_destroy(struct sink *sink)
{
	struct stats *stats = to_stats(sink);

	sink_call(stats->stage.next, destroy);
	while (stats->nr_held)
		free_held(stats->queue[--stats->nr_held]);
	thread_table_clear(&stats->threads);
	stats_table_clear(&stats->table);
	free(stats);
}

struct sink *stats_stage(const struct stats_config *config, struct stats_sink *next)
{
	struct stats *stats = stage_create(sizeof(*stats), &next->sink);
	struct sink *sink = &stats->stage.sink;

	sink->header = stats_header;
	sink->operation = stats_operation;
	sink->loss = stats_loss;
	sink->slice = stats_slice;
	sink->quiet = stats_quiet;
	sink->use_source = stats_use_source;
	sink->summary = stats_summary;
	sink->destroy = stats_destroy;
	stats->output = next;
	stats->config = *config;
	stats->kind = config->of_calls ? OPERATION_CALL : OPERATION_REQUEST;
	stats->table = (struct stats_table){ .by = config->by, .budget = TABLE_BUDGET };
	stats->interval = config->interval_ns;
	stats->filter = config->filter ? *config->filter : NO_FILTER;
	stats->start = NONE;
	return sink;
}
