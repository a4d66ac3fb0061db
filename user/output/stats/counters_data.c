// SPDX-License-Identifier: GPL-2.0
/* Counters in JSON and CSV, which share their names. */
#include "analysis/stats/topdown.h"
#include "output/csv_writer.h"
#include "output/json_writer.h"
#include "output/stats/counters_output.h"

static const char *const counter_names[NR_COUNTERS] = {
	[COUNTER_TASK_CLOCK] = "task_clock_ns",	 [COUNTER_SWITCHES] = "context_switches",
	[COUNTER_FAULTS] = "page_faults",	 [COUNTER_CYCLES] = "cycles",
	[COUNTER_INSTRUCTIONS] = "instructions", [COUNTER_CACHE_REFERENCES] = "cache_references",
	[COUNTER_CACHE_MISSES] = "cache_misses",
};

static const char *const state_names[NR_COUNT_STATES] = {
	[COUNT_UNREAD] = "unread",     [COUNT_CHARGED] = "counted",
	[COUNT_SWITCHED] = "switched", [COUNT_MULTIPLEXED] = "multiplexed",
	[COUNT_SHARED] = "shared",
};

static s64 value_of(const struct counts *counts, enum counter counter)
{
	return counts->present & BIT(counter) ? counts->values[counter] : NONE;
}

static void put_number(struct out *out, s64 value)
{
	json_put_number(out, "", 0, value);
}

/* Write the key for @counter, in a JSON object that has the counters in @set. */
static void name_member(struct out *out, enum counter counter, u32 set)
{
	out_printf(out, "%s\"%s\":", set & (BIT(counter) - 1) ? "," : "", counter_names[counter]);
}

static void write_topdown(struct out *out, const struct counts *counts, u32 recorded)
{
	static const char *const names[] = { "retiring", "bad_speculation", "front_end",
					     "back_end" };
	double shares[NR_TOPDOWN_SHARES];

	if (!topdown_is_recorded(recorded))
		return;
	if (!topdown_shares(counts, shares)) {
		json_literal(out, ",\"topdown\":null");
		return;
	}
	json_literal(out, ",\"topdown\":");
	for (int i = 0; i < NR_TOPDOWN_SHARES; i++)
		out_printf(out, "%c\"%s\":%.4f", i ? ',' : '{', names[i], shares[i]);
	out_char(out, '}');
}

void json_send_span(struct out *out, const struct span_totals *spans)
{
	u32 shown = spans->recorded & SPAN_COUNTERS;

	json_literal(out, ",\"send_span\":{\"count\":");
	put_number(out, (s64)spans->count);
	for (enum count_state state = 0; state < NR_COUNT_STATES; state++) {
		out_printf(out, ",\"%s\":", state_names[state]);
		put_number(out, (s64)spans->by_state[state]);
	}
	json_literal(out, ",\"counters\":{");
	for_each_counter(counter, shown) {
		name_member(out, counter, shown);
		json_literal(out, "{\"count\":");
		put_number(out, (s64)spans->counted[counter]);
		json_number(out, "sum", value_of(&spans->sums, counter));
		out_char(out, '}');
	}
	out_char(out, '}');
	write_topdown(out, &spans->sums, spans->recorded);
	out_char(out, '}');
}

static void write_coverage(struct out *out, const struct thread_table *table)
{
	static const char *const names[] = {
		[COUNTER_COUNTED] = "counted",
		[COUNTER_MULTIPLEXED] = "multiplexed",
		[COUNTER_MISSING] = "missing",
	};

	json_open(out, "counters");
	for (enum count_state state = 0; state < COUNT_SHARED; state++) {
		out_printf(out, ",\"%s_ns\":", state_names[state]);
		put_number(out, table->ns[state]);
	}
	json_literal(out, ",\"states\":{");
	for_each_counter(counter, table->recorded) {
		name_member(out, counter, table->recorded);
		out_json_string(out, names[counter_state(table, counter)]);
	}
	out_char(out, '}');
	json_close(out);
}

static void write_thread(struct out *out, const struct thread_row *row, u32 recorded)
{
	json_open(out, "thread");
	json_number(out, "input", row->overflow ? NONE : (s64)row->input);
	json_number(out, "pid", row->pid < 0 ? NONE : row->pid);
	json_string(out, "comm", *row->comm ? row->comm : NULL);
	if (row->overflow)
		json_bool(out, "overflow", true);
	json_number(out, "counted_ns", row->ns);
	json_literal(out, ",\"counters\":{");
	for_each_counter(counter, recorded) {
		name_member(out, counter, recorded);
		put_number(out, value_of(&row->counts, counter));
	}
	out_char(out, '}');
	write_topdown(out, &row->counts, recorded);
	json_close(out);
}

void json_thread_table(struct out *out, const struct thread_table *table)
{
	write_coverage(out, table);
	for (size_t i = 0; i < table->nr_rows; i++)
		write_thread(out, table->rows[i], table->recorded);
}

void csv_name_send_span(struct out *out)
{
	out_string(out, ",span_count");
	for (enum count_state state = 0; state < NR_COUNT_STATES; state++)
		out_printf(out, ",span_%s", state_names[state]);
	for_each_counter(counter, SPAN_COUNTERS)
		out_printf(out, ",span_%s", counter_names[counter]);
}

/* CSV has one count of spans for all counters, so a sum over fewer spans is left empty. */
void csv_send_span(struct out *out, const struct span_totals *spans)
{
	csv_number(out, spans ? (s64)spans->count : NONE);
	for (enum count_state state = 0; state < NR_COUNT_STATES; state++)
		csv_number(out, spans ? (s64)spans->by_state[state] : NONE);
	for_each_counter(counter, SPAN_COUNTERS) {
		bool is_whole = spans && spans->counted[counter] == spans->by_state[COUNT_CHARGED];

		csv_number(out, is_whole ? value_of(&spans->sums, counter) : NONE);
	}
}
