/* SPDX-License-Identifier: GPL-2.0 */
/* The part of each format that shows performance counters. */
#ifndef OUTPUT_STATS_COUNTERS_OUTPUT_H
#define OUTPUT_STATS_COUNTERS_OUTPUT_H

#include "analysis/stats/counter_totals.h"
#include "output/output.h"

/* Spans with a context switch are not counted, so that counter would always be 0. */
#define SPAN_COUNTERS ((BIT(COUNTER_SLOTS) - 1) & ~BIT(COUNTER_SWITCHES))

/* The top-down counters are shown only as shares. */
#define for_each_counter(counter, set)                                         \
	for (enum counter counter = 0; (counter) < COUNTER_SLOTS; (counter)++) \
		if ((set)&BIT(counter))

/* counters_text.c */
void text_send_span(struct out *out, const struct span_totals *spans);
void text_thread_table(const struct output_config *config, const struct thread_table *table);

/* counters_data.c */
void json_send_span(struct out *out, const struct span_totals *spans);
void json_thread_table(struct out *out, const struct thread_table *table);
void csv_name_send_span(struct out *out);
void csv_send_span(struct out *out, const struct span_totals *spans); /* @spans may be NULL */

#endif
