// SPDX-License-Identifier: GPL-2.0
/* Collects one capture's statistics and findings. */
#include "analysis/diff/diff.h"
#include "analysis/explain/explain.h"
#include "analysis/stage.h"
#include "util/alloc.h"

struct table_sink {
	struct stats_sink sink;
	struct diff_table *table;
};

/* Feeds the statistics of calls. Those of requests are its next stage. */
struct side_stage {
	struct stage stage;
	struct sink *calls;
	struct diff_side *side;
	void (*done)(void *context);
	void *context;
};

static void keep_report(struct stats_sink *sink, const struct stats_report *report)
{
	struct diff_table *table = container_of(sink, struct table_sink, sink)->table;

	table->count = report->all->counts.requests;
	table->span_ns = report->span_ns;
	table->overflowed = report->rows[report->nr_rows - 1]->overflow;
	for (size_t i = 0; i < report->nr_rows; i++)
		if (!report->rows[i]->overflow)
			*APPEND(table->rows, table->nr_rows) = stats_row_copy(report->by,
									      report->rows[i]);
}

static void free_sink(struct sink *sink)
{
	free(sink);
}

static struct sink *table_stage(struct diff_table *table, const struct stats_config *config)
{
	struct table_sink *sink = xcalloc(1, sizeof(*sink));

	sink->sink = (struct stats_sink){ .sink.destroy = free_sink, .report = keep_report };
	sink->table = table;
	table->by = config->by;
	table->span_ns = NONE;
	return stats_stage(config, &sink->sink);
}

static struct side_stage *to_side(struct sink *sink)
{
	return container_of(sink, struct side_stage, stage.sink);
}

#define TO_BOTH(sink, ...)                                         \
	do {                                                       \
		sink_call(to_side(sink)->calls, __VA_ARGS__);      \
		sink_call(to_side(sink)->stage.next, __VA_ARGS__); \
	} while (0)

static void side_header(struct sink *sink, const struct trace_info *info)
{
	to_side(sink)->side->info = *info;
	TO_BOTH(sink, header, info);
}

static void side_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	TO_BOTH(sink, operation, op, flags);
}

static void side_quiet(struct sink *sink, s64 ts)
{
	TO_BOTH(sink, quiet, ts);
}

static void side_use_source(struct sink *sink, struct source *src)
{
	TO_BOTH(sink, use_source, src);
}

static void side_finding(struct sink *sink, const struct finding *finding)
{
	struct diff_side *side = to_side(sink)->side;

	finding_copy(APPEND(side->findings, side->nr_findings), finding);
}

static void side_summary(struct sink *sink, const struct summary *summary)
{
	struct side_stage *stage = to_side(sink);

	stage->side->summary = *summary;
	TO_BOTH(sink, summary, summary);
	if (stage->done)
		stage->done(stage->context);
}

static void side_destroy(struct sink *sink)
{
	TO_BOTH(sink, destroy);
	free(sink);
}

struct sink *diff_side_sink(struct diff_side *side, const struct stats_config *config,
			    void (*done)(void *context), void *context)
{
	struct side_stage *stage = stage_create(sizeof(*stage),
						table_stage(&side->requests, config));
	struct stats_config of_calls = *config;
	struct sink *sink = &stage->stage.sink;

	of_calls.of_calls = true;
	of_calls.by = (struct stats_by){ .fields = { ATTR_OP }, .count = 1 };
	stage->calls = table_stage(&side->calls, &of_calls);
	stage->side = side;
	stage->done = done;
	stage->context = context;
	sink->header = side_header;
	sink->operation = side_operation;
	sink->quiet = side_quiet;
	sink->use_source = side_use_source;
	sink->finding = side_finding;
	sink->summary = side_summary;
	sink->destroy = side_destroy;
	return explain_stage_with(&side->overview, sink);
}

static void clear_table(struct diff_table *table)
{
	while (table->nr_rows)
		stats_row_destroy(table->rows[--table->nr_rows]);
	free(table->rows);
}

void diff_side_clear(struct diff_side *side)
{
	clear_table(&side->requests);
	clear_table(&side->calls);
	while (side->nr_findings)
		finding_clear(&side->findings[--side->nr_findings]);
	free(side->findings);
}
