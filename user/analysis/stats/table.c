// SPDX-License-Identifier: GPL-2.0
#include "analysis/stats/table.h"

#include <string.h>

#include "decode/codes.h"
#include "util/alloc.h"

/* A row, its share of a map that has just doubled, and its place in a report. */
#define ROW_SIZE (sizeof(struct stats_row) + 6 * sizeof(struct map_slot))

/* A @sum of NONE stays so until some @amount is known. */
static void add_known(s64 *sum, s64 amount)
{
	if (amount >= 0)
		*sum = saturating_sum(MAX(*sum, 0), amount);
}

void stats_counts_add(struct stats_counts *counts, const struct stats_counts *more)
{
	counts->requests += more->requests;
	counts->errors += more->errors;
	counts->unexpected_errors += more->unexpected_errors;
	counts->partial += more->partial;
	counts->unfinished += more->unfinished;
	counts->children = saturating_sum(counts->children, more->children);
	counts->children_squared += more->children_squared;
	counts->has_server_waits |= more->has_server_waits;
	for (enum server_wait wait = 0; more->has_server_waits && wait < NR_SERVER_WAITS; wait++)
		add_known(&counts->server_waits[wait], more->server_waits[wait]);
	add_known(&counts->bytes_sent, more->bytes_sent);
	add_known(&counts->bytes_received, more->bytes_received);
}

/* @op stands for @count operations that are alike. */
static void sample_init(struct stats_sample *sample, const struct operation *op, s64 status,
			u64 count, bool timed)
{
	enum operation_state state = operation_state(op);
	bool failed = status != NONE && status < 0;

	sample->counts = NO_COUNTS;
	sample->counts.requests = count;
	sample->counts.errors = failed ? count : 0;
	sample->counts.unexpected_errors = failed && !status_is_routine(status) ? count : 0;
	sample->counts.partial = state == STATE_PARTIAL ? count : 0;
	sample->counts.unfinished = state == STATE_UNFINISHED ? count : 0;
	sample->complete = state == STATE_COMPLETE;
	sample->length = timed ? path_length(&op->path) : NONE;
	sample->present = path_totals(&op->path, sample->phases);
}

void stats_sample_init(struct stats_sample *sample, const struct request *request, bool timed)
{
	sample_init(sample, &request->op, request->status, 1 + request->others, timed);
	if (request->failure == FAILURE_SIGNAL)
		sample->counts.unexpected_errors = 0;
	sample->counts.bytes_sent = request->bytes_sent;
	sample->counts.bytes_received = request->bytes_received;
	sample->send = request->send;
	if (request->server && request->server->has_waits && sample->complete && timed) {
		sample->counts.has_server_waits = true;
		memcpy(sample->counts.server_waits, request->server->waits,
		       sizeof(request->server->waits));
	}
}

void stats_sample_init_any(struct stats_sample *sample, const struct operation *op, bool timed)
{
	const struct call *call = as_call(op);

	if (!call) {
		stats_sample_init(sample, as_request(op), timed);
		return;
	}
	sample_init(sample, op, call->status, 1, timed);
	sample->counts.children = MAX(call->requests, 0);
	sample->counts.children_squared = pow((double)sample->counts.children, 2);
	sample->send.recorded = 0;
}

static struct stats_row *row_create(void)
{
	struct stats_row *row = xcalloc(1, sizeof(*row));

	row->counts = NO_COUNTS;
	row->unfinished_ns = NONE;
	return row;
}

void stats_row_destroy(void *value)
{
	struct stats_row *row = value;

	for (enum phase phase = 0; phase < NR_PHASES; phase++)
		free(row->phases[phase]);
	free(row->total);
	free(row->send);
	free(row->key);
	free(row);
}

static size_t row_size(const struct stats_row *row)
{
	size_t size = ROW_SIZE + histogram_size(row->total) + (row->send ? sizeof(*row->send) : 0);

	for (enum phase phase = 0; phase < NR_PHASES; phase++)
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
	u64 count = sample->counts.requests;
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

	grown += histogram_add(&row->total, sample->length, count);
	for (u32 left = sample->present; left; left &= left - 1)
		grown += histogram_add(&row->phases[__builtin_ctz(left)],
				       sample->phases[__builtin_ctz(left)], count);
	return grown;
}

static size_t row_merge(struct stats_row *row, const struct stats_row *from)
{
	size_t grown = histogram_merge(&row->total, from->total);

	stats_counts_add(&row->counts, &from->counts);
	row->unfinished_ns = MAX(row->unfinished_ns, from->unfinished_ns);
	for (enum phase phase = 0; phase < NR_PHASES; phase++)
		grown += histogram_merge(&row->phases[phase], from->phases[phase]);
	if (from->send) {
		grown += row_allow_spans(row);
		span_totals_merge(row->send, from->send);
	}
	return grown;
}

struct stats_row *stats_row_copy(const struct stats_by *by, const struct stats_row *row)
{
	struct stats_row *copy = row_create();

	copy->key = row->key ? stats_key_copy(by, row->key) : NULL;
	copy->overflow = row->overflow;
	row_merge(copy, row);
	return copy;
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
static struct stats_row **list_rows(const struct stats_table *table)
{
	struct stats_row **rows = xcalloc(table->rows.count + 1, sizeof(struct stats_row *));
	size_t pos = 0;

	for (size_t i = 0; i < table->rows.count; i++)
		rows[i] = map_next(&table->rows, &pos);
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

/* Requests without a time count too, so that the busiest keys of an untimed trace survive. */
static s64 row_rank(const struct stats_row *row)
{
	return saturating_sum(saturating_sum(row_weight(row), row->credit),
			      (s64)row->counts.requests);
}

static s64 row_slowest(const struct stats_row *row)
{
	return MAX(row->total ? row->total->max : 0, row->unfinished_ns);
}

static int by_rank(const void *a, const void *b)
{
	return COMPARE(row_rank(*(struct stats_row *const *)b),
		       row_rank(*(struct stats_row *const *)a));
}

static int by_slowest(const void *a, const void *b)
{
	return COMPARE(row_slowest(*(struct stats_row *const *)b),
		       row_slowest(*(struct stats_row *const *)a));
}

static void give_up(struct stats_table *table, struct stats_row *row)
{
	table->most_given_up = MAX(table->most_given_up, row_rank(row));
	table->size -= row_size(row) + stats_key_size(&table->by, row->key);
	table->size += row_merge(overflow_row(table), row);
	table->lossy |= !spill_write(&table->spill, row);
	map_remove(&table->rows, row->slot);
	stats_row_destroy(row);
}

static void shed_rows(struct stats_table *table)
{
	struct stats_row **rows = list_rows(table);
	size_t count = table->rows.count;
	size_t nr_slowest = count / 8;

	qsort(rows, count, sizeof(struct stats_row *), by_slowest);
	qsort(rows + nr_slowest, count - nr_slowest, sizeof(struct stats_row *), by_rank);
	while (count && table->size > table->budget / 4 * 3)
		give_up(table, rows[--count]);
	free(rows);
}

void stats_table_add(struct stats_table *table, const struct attribute_value *key,
		     const struct stats_sample *sample)
{
	u64 slot;
	struct stats_row *row = stats_key_find(&table->by, key, &table->rows, &slot);

	if (!row) {
		row = row_create();
		row->key = stats_key_copy(&table->by, key);
		row->slot = slot;
		row->credit = table->most_given_up;
		map_put(&table->rows, slot, row);
		table->size += ROW_SIZE + stats_key_size(&table->by, key);
	}
	table->size += row_add(row, sample);
	if (table->size > table->budget)
		shed_rows(table);
}

static void take_back(void *context, struct stats_row *stored)
{
	struct stats_table *table = context;
	struct stats_row *row = map_get(&table->rows, stored->slot);

	row_merge(row ? row : overflow_row(table), stored);
	stats_row_destroy(stored);
}

static void discard(void *context UNUSED, struct stats_row *stored)
{
	stats_row_destroy(stored);
}

/*
 * The overflow row has every row that was given up, in case the temporary file
 * fails. If the file reads back whole, the overflow row is made anew from it.
 */
void stats_table_finish(struct stats_table *table)
{
	bool exact = table->overflow && !table->lossy && spill_read(&table->spill, discard, NULL);
	struct stats_row *row;

	if (exact) {
		stats_row_destroy(table->overflow);
		table->overflow = NULL;
		exact = spill_read(&table->spill, take_back, table);
	}
	for (size_t pos = 0; !exact && (row = map_next(&table->rows, &pos));)
		row->lower_bound = row->credit;
	spill_clear(&table->spill);
}

void stats_table_clear(struct stats_table *table)
{
	map_clear(&table->rows, stats_row_destroy);
	if (table->overflow)
		stats_row_destroy(table->overflow);
	table->overflow = NULL;
	table->size = 0;
	table->most_given_up = 0;
	table->lossy = false;
	spill_clear(&table->spill);
}

void stats_report_init(struct stats_report *report, const struct stats_table *table)
{
	*report = (struct stats_report){
		.by = &table->by,
		.start = NONE,
		.end = NONE,
		.span_ns = NONE,
		.in_flight = NONE,
		.oldest_ns = NONE,
		.rows = list_rows(table),
		.nr_rows = table->rows.count,
		.all = row_create(),
	};
	qsort_r(report->rows, report->nr_rows, sizeof(struct stats_row *), by_weight,
		(void *)&table->by);
	if (table->overflow)
		report->rows[report->nr_rows++] = table->overflow;
	for (size_t i = 0; i < report->nr_rows; i++)
		row_merge(report->all, report->rows[i]);
}

void stats_report_free(struct stats_report *report)
{
	stats_row_destroy(report->all);
	free(report->rows);
}
