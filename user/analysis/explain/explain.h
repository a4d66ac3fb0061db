/* SPDX-License-Identifier: GPL-2.0 */
/* The stage that turns operations into findings. */
#ifndef ANALYSIS_EXPLAIN_EXPLAIN_H
#define ANALYSIS_EXPLAIN_EXPLAIN_H

#include "analysis/filter.h"
#include "model/finding.h"
#include "model/sink.h"

/*
 * Passes everything on to @next. Just before the summary it gives @next the
 * findings: the costliest root cause first, each followed by its consequences.
 * The rules see hidden operations too, but a finding about those alone is left out.
 */
struct sink *explain_stage(struct sink *next);

/* The same stage, which also fills @overview by the time that @next gets the summary. */
struct sink *explain_stage_with(struct overview *overview, struct sink *next);

/* Makes the findings of @stage call the inputs by these names, which must outlive it. */
struct sink *explain_name_inputs(struct sink *stage, char **names, int count);

/* Keeps the span in the overview of @stage within the time window of @filter. */
struct sink *explain_within(struct sink *stage, const struct filter *filter);

/*
 * Gives the sink behind @stage the findings as they stand, with no summary; the trace goes on.
 * @show_open must give its sink the operations in flight. Findings whose last episode is ten
 * minutes old are forgotten.
 */
void explain_so_far(struct sink *stage, void (*show_open)(void *context, struct sink *sink),
		    void *context);

#endif
