// SPDX-License-Identifier: GPL-2.0
/* Counters for people, under the names that perf gives them. */
#include <stdio.h>

#include "analysis/stats/topdown.h"
#include "output/escape.h"
#include "output/stats/counters_output.h"
#include "output/style.h"
#include "util/span.h"
#include "util/units.h"

#define THREADS_SHOWN 20
#define LABEL_WIDTH 28
#define MIN_COLUMN_WIDTH 15

static const char *const counter_names[NR_COUNTERS] = {
	[COUNTER_TASK_CLOCK] = "task-clock",	 [COUNTER_SWITCHES] = "context-switches",
	[COUNTER_FAULTS] = "page-faults",	 [COUNTER_CYCLES] = "cycles",
	[COUNTER_INSTRUCTIONS] = "instructions", [COUNTER_CACHE_REFERENCES] = "cache-references",
	[COUNTER_CACHE_MISSES] = "cache-misses",
};

static const char *const reasons[NR_COUNT_STATES] = {
	[COUNT_UNREAD] = "not read at both ends",
	[COUNT_SWITCHED] = "with a context switch",
	[COUNT_MULTIPLEXED] = "multiplexed",
	[COUNT_SHARED] = "shared with another request",
};

static const char *const share_names[NR_TOPDOWN_SHARES] = { "retiring", "bad speculation",
							    "front end", "back end" };

#define IPC_COUNTERS (BIT(COUNTER_CYCLES) | BIT(COUNTER_INSTRUCTIONS))

static struct short_text format_ipc(const struct counts *counts)
{
	struct short_text ipc = { "-" };
	const s64 *values = counts->values;

	if ((counts->present & IPC_COUNTERS) == IPC_COUNTERS && values[COUNTER_CYCLES])
		snprintf(ipc.text, sizeof(ipc.text), "%.2f",
			 (double)values[COUNTER_INSTRUCTIONS] / (double)values[COUNTER_CYCLES]);
	return ipc;
}

static struct short_text format_value(enum counter counter, s64 value)
{
	return counter == COUNTER_TASK_CLOCK ? format_duration(value) : format_count(value);
}

/* A small mean must not be rounded to 0. */
static void write_mean(struct out *out, enum counter counter, s64 sum, s64 count)
{
	if (!count)
		out_string(out, "missing");
	else if (counter == COUNTER_TASK_CLOCK || sum / count >= 100)
		out_string(out, format_value(counter, (sum + count / 2) / count).text);
	else
		out_printf(out, "%.3g", (double)sum / (double)count);
}

static void write_span_means(struct out *out, const struct span_totals *spans)
{
	u64 charged = spans->by_state[COUNT_CHARGED];
	const char *before = "  mean of those: ";

	for_each_counter(counter, spans->recorded & SPAN_COUNTERS) {
		u64 counted = spans->counted[counter];

		out_printf(out, "%s%s ", before, counter_names[counter]);
		write_mean(out, counter, spans->sums.values[counter], (s64)counted);
		if (counted && counted != charged)
			out_printf(out, " (of %s)", COUNT(counted));
		before = ", ";
	}
	if (spans->counted[COUNTER_CYCLES] &&
	    spans->counted[COUNTER_CYCLES] == spans->counted[COUNTER_INSTRUCTIONS])
		out_printf(out, ", IPC %s", format_ipc(&spans->sums).text);
	out_char(out, '\n');
}

static void write_span_shares(struct out *out, const struct counts *sums)
{
	double shares[NR_TOPDOWN_SHARES];

	out_string(out, "  top-down of those:");
	if (!topdown_shares(sums, shares)) {
		out_string(out, " missing\n");
		return;
	}
	for (int i = 0; i < NR_TOPDOWN_SHARES; i++)
		out_printf(out, "%s %s %.1f%%", i ? "," : "", share_names[i], 100 * shares[i]);
	out_char(out, '\n');
}

void text_send_span(struct out *out, const struct span_totals *spans)
{
	u64 charged = spans->by_state[COUNT_CHARGED];

	out_printf(out, "  send span: counted for %s of %s", COUNT(charged), COUNT(spans->count));
	for (enum count_state state = 0; state < NR_COUNT_STATES; state++)
		if (reasons[state] && spans->by_state[state])
			out_printf(out, "; %s %s", COUNT(spans->by_state[state]), reasons[state]);
	out_char(out, '\n');
	if (charged && spans->recorded & SPAN_COUNTERS)
		write_span_means(out, spans);
	if (charged && topdown_is_recorded(spans->recorded))
		write_span_shares(out, &spans->sums);
}

static void write_share_cells(struct out *out, const struct counts *counts)
{
	double shares[NR_TOPDOWN_SHARES];
	bool is_known = topdown_shares(counts, shares);

	for (int i = 0; i < NR_TOPDOWN_SHARES; i++) {
		int width = (int)strlen(share_names[i]);

		if (is_known)
			out_printf(out, "  %*.1f%%", width - 1, 100 * shares[i]);
		else
			out_printf(out, "  %*s", width, "missing");
	}
}

static void write_cell(struct out *out, enum counter counter, const char *text)
{
	out_printf(out, "  %*s", MAX((int)strlen(counter_names[counter]), MIN_COLUMN_WIDTH), text);
}

static bool shows_ipc(const struct thread_table *table)
{
	return (table->present & IPC_COUNTERS) == IPC_COUNTERS;
}

static void write_counts(struct out *out, const struct thread_table *table,
			 const struct counts *counts)
{
	for_each_counter(counter, table->recorded) {
		struct short_text value = format_value(counter, counts->values[counter]);

		write_cell(out, counter, counts->present & BIT(counter) ? value.text : "missing");
	}
	if (shows_ipc(table))
		out_printf(out, "  %5s", format_ipc(counts).text);
	if (topdown_is_recorded(table->recorded))
		write_share_cells(out, counts);
	out_char(out, '\n');
}

static void write_label(const struct output_config *config, const struct thread_row *row)
{
	struct span comm = span_of(*row->comm ? row->comm : "-");
	char rest[48] = "";
	int len = row->pid < 0 ? 0 : snprintf(rest, sizeof(rest), "[%d]", row->pid);

	if (config->nr_inputs > 1)
		snprintf(rest + len, sizeof(rest) - len, " in #%u", row->input);
	out_text(config->out, comm);
	out_printf(config->out, "%-*s", MAX(LABEL_WIDTH - text_width(comm), 0), rest);
}

static void write_threads(const struct output_config *config, const struct thread_table *table)
{
	struct out *out = config->out;
	struct counts others = { 0 };

	style_set(config, STYLE_FAINT);
	out_printf(out, "%-*s", LABEL_WIDTH, "thread");
	for_each_counter(counter, table->recorded)
		write_cell(out, counter, counter_names[counter]);
	out_string(out, shows_ipc(table) ? "    IPC" : "");
	for (int i = 0; topdown_is_recorded(table->recorded) && i < NR_TOPDOWN_SHARES; i++)
		out_printf(out, "  %s", share_names[i]);
	style_set(config, STYLE_PLAIN);
	out_char(out, '\n');
	for (size_t i = 0; i < table->nr_rows; i++) {
		if (i >= THREADS_SHOWN) {
			counts_add(&others, &table->rows[i]->counts);
			continue;
		}
		write_label(config, table->rows[i]);
		write_counts(out, table, &table->rows[i]->counts);
	}
	if (table->nr_rows > THREADS_SHOWN) {
		out_printf(out, "%-*s", LABEL_WIDTH, "(other threads)");
		write_counts(out, table, &others);
	}
}

static void write_coverage(struct out *out, const struct thread_table *table)
{
	if (!table->present)
		return;
	out_printf(out, "Threads: counted for %s of CPU time", DURATION(table->ns[COUNT_CHARGED]));
	for (enum count_state state = 0; state < NR_COUNT_STATES; state++)
		if (reasons[state] && table->ns[state])
			out_printf(out, "; left out: %s %s", DURATION(table->ns[state]),
				   reasons[state]);
	out_char(out, '\n');
}

static void write_caveat(const struct output_config *config, const struct thread_table *table,
			 enum counter_state state, const char *title)
{
	const char *before = title;

	for_each_counter(counter, table->recorded) {
		if (counter_state(table, counter) != state)
			continue;
		style_set(config, STYLE_WARNING);
		out_printf(config->out, "%s%s", before, counter_names[counter]);
		style_set(config, STYLE_PLAIN);
		before = ", ";
	}
	if (before != title)
		out_char(config->out, '\n');
}

void text_thread_table(const struct output_config *config, const struct thread_table *table)
{
	if (table->nr_rows)
		write_threads(config, table);
	write_coverage(config->out, table);
	write_caveat(config, table, COUNTER_MULTIPLEXED, "Multiplexed, and not scaled: ");
	write_caveat(config, table, COUNTER_MISSING,
		     "Missing (never read with the context switches, or never running): ");
	out_char(config->out, '\n');
}
