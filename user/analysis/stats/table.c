// SPDX-License-Identifier: GPL-2.0
#include "analysis/stats/table.h"

#include "util/alloc.h"

/* A row, its share of a map that has just doubled, and its place in a report. */
#define ROW_SIZE (sizeof(struct stats_row) + 6 * sizeof(struct map_slot))

/* A @sum of NONE stays so until some @bytes are known. */
static void add_bytes(s64 *sum, s64 bytes)
{
	if (bytes >= 0)
		*sum = saturating_sum(MAX(*sum, 0), bytes);
}

void stats_counts_add(struct stats_counts *counts, const struct stats_counts *more)
{
	counts->requests += more->requests;
	counts->errors += more->errors;
	counts->partial += more->partial;
	counts->unfinished += more->unfinished;
	add_bytes(&counts->bytes_sent, more->bytes_sent);
	add_bytes(&counts->bytes_received, more->bytes_received);
}

void stats_sample_init(struct stats_sample *sample, const struct request *request, bool timed)
{
	enum operation_state state = operation_state(&request->op);

	sample->counts = (struct stats_counts){
		.requests = 1,
		.errors = request_failed(request),
		.partial = state == STATE_PARTIAL,
		.unfinished = state == STATE_UNFINISHED,
		.bytes_sent = request->bytes_sent,
		.bytes_received = request->bytes_received,
	};
	sample->complete = state == STATE_COMPLETE;
	sample->length = timed ? path_length(&request->op.path) : NONE;
	sample->present = path_totals(&request->op.path, sample->phases);
	sample->send = request->send;
}

static struct stats_row *row_create(void)
{
	struct stats_row *row = xcalloc(1, sizeof(*row));

	row->counts = NO_COUNTS;
	row->unfinished_ns = NONE;
	return row;
}

static void row_destroy(void *value)
{
	struct stats_row *row = value;

	for (enum phase phase = 0; phase < NR_REQUEST_PHASES; phase++)
		free(row->phases[phase]);
	free(row->total);
	free(row->send);
	free(row->key);
	free(row);
}

static size_t row_size(const struct stats_row *row)
{
	size_t size = ROW_SIZE + histogram_size(row->total) + (row->send ? sizeof(*row->send) : 0);

	for (enum phase phase = 0; phase < NR_REQUEST_PHASES; phase++)
		size += histogram_size(row->phases[phase]);
	return size;
}

/* Returns the bytes that @row grew by, as do row_add() and row_merge(). */
static size_t row_allow_spans(struct stats_row *row)
{
	if (row->send)
		return 0;
	row->send = xcalloc(1, sizeof(*row->send));
	return sizeof(*row->send);
}

static size_t row_add(struct stats_row *row, const struct stats_sample *sample)
{
	size_t grown = 0;

	stats_counts_add(&row->counts, &sample->counts);
	if (sample->counts.unfinished)
		row->unfinished_ns = MAX(row->unfinished_ns, sample->length);
	if (unlikely(sample->send.recorded)) {
		grown = row_allow_spans(row);
		span_totals_add(row->send, &sample->send);
	}
	if (!sample->complete || sample->length == NONE)
		return grown;

	grown += histogram_add(&row->total, sample->length);
	for (enum phase phase = 0; phase < NR_REQUEST_PHASES; phase++)
		if (sample->present & BIT(phase))
			grown += histogram_add(&row->phases[phase], sample->phases[phase]);
	return grown;
}

static size_t row_merge(struct stats_row *row, const struct stats_row *from)
{
	size_t grown = histogram_merge(&row->total, from->total);

	stats_counts_add(&row->counts, &from->counts);
	row->unfinished_ns = MAX(row->unfinished_ns, from->unfinished_ns);
	for (enum phase phase = 0; phase < NR_REQUEST_PHASES; phase++)
		grown += histogram_merge(&row->phases[phase], from->phases[phase]);
	if (from->send) {
		grown += row_allow_spans(row);
		span_totals_merge(row->send, from->send);
	}
	return grown;
}

/* A row whose only request hangs must not sink to the bottom. */
static s64 row_weight(const struct stats_row *row)
{
	return saturating_sum(row->total ? row->total->sum : 0, MAX(row->unfinished_ns, 0));
}

static int by_weight(const void *first, const void *second, void *by)
{
	const struct stats_row *a = *(struct stats_row *const *)first;
	const struct stats_row *b = *(struct stats_row *const *)second;

	if (row_weight(a) != row_weight(b))
		return COMPARE(row_weight(b), row_weight(a));
	if (a->counts.requests != b->counts.requests)
		return COMPARE(b->counts.requests, a->counts.requests);
	return stats_key_compare(by, a->key, b->key);
}

/* The array has room for one more row. */
static struct stats_row **sorted_rows(const struct stats_table *table)
{
	struct stats_row **rows = xcalloc(table->rows.count + 1, sizeof(struct stats_row *));
	size_t pos = 0;

	for (size_t i = 0; i < table->rows.count; i++)
		rows[i] = map_next(&table->rows, &pos);
	qsort_r(rows, table->rows.count, sizeof(struct stats_row *), by_weight, (void *)&table->by);
	return rows;
}

static struct stats_row *overflow_row(struct stats_table *table)
{
	if (!table->overflow) {
		table->overflow = row_create();
		table->overflow->overflow = true;
	}
	return table->overflow;
}

static bool is_roomy(const struct stats_table *table)
{
	return table->size < table->budget / 4 * 3;
}

static void shed_rows(struct stats_table *table)
{
	struct stats_row **rows = sorted_rows(table);
	size_t count = table->rows.count;
	u64 slot;

	while (count && !is_roomy(table)) {
		struct stats_row *row = rows[--count];

		table->size += row_merge(overflow_row(table), row);
		table->size -= row_size(row) + stats_key_size(&table->by, row->key);
		row_destroy(row);
	}
	map_clear(&table->rows, NULL);
	for (size_t i = 0; i < count; i++) {
		stats_key_find(&table->by, rows[i]->key, &table->rows, &slot);
		map_put(&table->rows, slot, rows[i]);
	}
	free(rows);
}

void stats_table_add(struct stats_table *table, const struct attribute_value *key,
		     const struct stats_sample *sample)
{
	u64 slot;
	struct stats_row *row = stats_key_find(&table->by, key, &table->rows, &slot);

	if (!row && !table->overflow && is_roomy(table)) {
		row = row_create();
		row->key = stats_key_copy(&table->by, key);
		map_put(&table->rows, slot, row);
		table->size += ROW_SIZE + stats_key_size(&table->by, key);
	}
	table->size += row_add(row ? row : overflow_row(table), sample);
	if (table->size > table->budget)
		shed_rows(table);
}

void stats_table_clear(struct stats_table *table)
{
	map_clear(&table->rows, row_destroy);
	if (table->overflow)
		row_destroy(table->overflow);
	table->overflow = NULL;
	table->size = 0;
}

void stats_report_init(struct stats_report *report, const struct stats_table *table)
{
	*report = (struct stats_report){
		.by = &table->by,
		.start = NONE,
		.end = NONE,
		.rows = sorted_rows(table),
		.nr_rows = table->rows.count,
		.all = row_create(),
	};
	if (table->overflow)
		report->rows[report->nr_rows++] = table->overflow;
	for (size_t i = 0; i < report->nr_rows; i++)
		row_merge(report->all, report->rows[i]);
}

void stats_report_free(struct stats_report *report)
{
	row_destroy(report->all);
	free(report->rows);
}
