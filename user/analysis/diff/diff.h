/* SPDX-License-Identifier: GPL-2.0 */
/* What changed between two captures. docs/reference/diff.md describes the method. */
#ifndef ANALYSIS_DIFF_DIFF_H
#define ANALYSIS_DIFF_DIFF_H

#include "analysis/stats/stats.h"
#include "model/finding.h"

struct diff_table {
	struct stats_by by;
	struct stats_row **rows;
	size_t nr_rows;
	bool overflowed; /* some keys have no row */
	u64 count;
	s64 span_ns; /* NONE if not known */
};

/* What is kept of one capture. A zeroed side is empty. */
struct diff_side {
	const char *name;
	struct trace_info info;
	struct summary summary;
	struct overview overview;
	struct diff_table requests;
	struct diff_table calls;
	struct finding *findings;
	size_t nr_findings;
};

/* Fills @side. @config's keys are for the requests. @done is called after the summary. */
struct sink *diff_side_sink(struct diff_side *side, const struct stats_config *config,
			    void (*done)(void *context), void *context);
void diff_side_clear(struct diff_side *side);

enum change_unit {
	UNIT_PER_SECOND,
	UNIT_BYTES_PER_SECOND,
	UNIT_NS,
	UNIT_SHARE,
	UNIT_COUNT,
};

/* One number of one key, before and after. */
struct change {
	bool of_calls;
	const struct stats_by *by;
	const struct attribute_value *key;
	const char *measure; /* "rate", "p50", "phase" and so on */
	const char *phase; /* for the measure "phase"; otherwise NULL */
	enum change_unit unit;
	double before; /* NAN if that side cannot tell, as for the next */
	double after;
	bool is_noise;
	double weight; /* about how much waiting time the change stands for, in ns */
};

/* A mount that came or went, or one of its options. A side's span is empty where it has none. */
struct mount_change {
	struct span mount;
	struct span option; /* its name; empty if the change is to the export */
	struct span before;
	struct span after;
};

/* The costliest finding of a kind on each side; NULL where there is none. */
struct finding_change {
	const char *kind;
	const struct finding *before;
	const struct finding *after;
};

/* It points into both sides. */
struct diff {
	const struct diff_side *before;
	const struct diff_side *after;
	struct change *changes; /* the largest first, and noise last */
	size_t nr_changes;
	size_t nr_significant;
	struct mount_change *mounts;
	size_t nr_mounts;
	struct finding_change *findings;
	size_t nr_findings;
};

void diff_compare(struct diff *diff, const struct diff_side *before, const struct diff_side *after);
void diff_clear(struct diff *diff);

/* measures.c */
void diff_compare_tables(struct diff *diff, bool of_calls);

#endif
