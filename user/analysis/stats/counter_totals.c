// SPDX-License-Identifier: GPL-2.0
#include "analysis/stats/counter_totals.h"

#include "analysis/stats/histogram.h"
#include "analysis/stats/key.h"
#include "util/alloc.h"

void span_totals_add(struct span_totals *totals, const struct send_span *span)
{
	totals->recorded |= span->recorded;
	totals->count++;
	totals->by_state[span->state]++;
	if (span->state != COUNT_CHARGED)
		return;
	counts_add(&totals->sums, &span->counts);
	for (enum counter counter = 0; counter < NR_COUNTERS; counter++)
		totals->counted[counter] += span->counts.present >> counter & 1;
}

void span_totals_merge(struct span_totals *totals, const struct span_totals *from)
{
	totals->recorded |= from->recorded;
	totals->count += from->count;
	for (enum count_state state = 0; state < NR_COUNT_STATES; state++)
		totals->by_state[state] += from->by_state[state];
	counts_add(&totals->sums, &from->sums);
	for (enum counter counter = 0; counter < NR_COUNTERS; counter++)
		totals->counted[counter] += from->counted[counter];
}

static struct thread_row *row_for(struct thread_table *table, const struct slice *slice)
{
	u64 key = (u64)slice->input << 32 | (u32)slice->pid;
	struct thread_row *row = map_get(&table->by_pid, key);

	while (row && strcmp(row->comm, slice->comm) != 0)
		row = row->same_pid;
	if (row || table->nr_rows > STATS_MAX_THREADS)
		return row ? row : table->rows[STATS_MAX_THREADS];

	row = xcalloc(1, sizeof(*row));
	row->overflow = table->nr_rows == STATS_MAX_THREADS;
	row->pid = -1;
	table->rows = array_grow(table->rows, table->nr_rows, sizeof(struct thread_row *));
	table->rows[table->nr_rows++] = row;
	if (row->overflow)
		return row;
	row->input = slice->input;
	row->pid = slice->pid;
	memcpy(row->comm, slice->comm, sizeof(row->comm));
	row->same_pid = map_put(&table->by_pid, key, row);
	return row;
}

void thread_table_add(struct thread_table *table, const struct slice *slice)
{
	s64 ns = MAX(slice->until - slice->from, 0);
	struct thread_row *row;

	table->recorded |= slice->recorded;
	table->present |= slice->counts.present;
	table->ns[slice->state] = saturating_sum(table->ns[slice->state], ns);
	if (slice->state != COUNT_CHARGED)
		return;
	row = row_for(table, slice);
	row->ns = saturating_sum(row->ns, ns);
	counts_add(&row->counts, &slice->counts);
}

/* The task clock is read a moment after a sample is stamped, so the two can differ. */
static s64 time_of(const struct thread_row *row)
{
	return row->counts.present & BIT(COUNTER_TASK_CLOCK) ?
		       row->counts.values[COUNTER_TASK_CLOCK] :
		       row->ns;
}

static int by_time(const void *first, const void *second)
{
	const struct thread_row *a = *(struct thread_row *const *)first;
	const struct thread_row *b = *(struct thread_row *const *)second;

	if (time_of(a) != time_of(b))
		return COMPARE(time_of(b), time_of(a));
	if (a->input != b->input)
		return COMPARE(a->input, b->input);
	return a->pid != b->pid ? COMPARE(a->pid, b->pid) : strcmp(a->comm, b->comm);
}

void thread_table_sort(struct thread_table *table)
{
	if (table->nr_rows)
		qsort(table->rows, MIN(table->nr_rows, STATS_MAX_THREADS),
		      sizeof(struct thread_row *), by_time);
}

void thread_table_clear(struct thread_table *table)
{
	while (table->nr_rows)
		free(table->rows[--table->nr_rows]);
	free(table->rows);
	map_clear(&table->by_pid, NULL);
	*table = (struct thread_table){ 0 };
}

enum counter_state counter_state(const struct thread_table *table, enum counter counter)
{
	if (!(table->present & BIT(counter)))
		return COUNTER_MISSING;
	return table->ns[COUNT_MULTIPLEXED] ? COUNTER_MULTIPLEXED : COUNTER_COUNTED;
}
