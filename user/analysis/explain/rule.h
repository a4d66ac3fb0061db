/* SPDX-License-Identifier: GPL-2.0 */
/* A rule is all that there is to one kind of finding: its test, its words and its causes. */
#ifndef ANALYSIS_EXPLAIN_RULE_H
#define ANALYSIS_EXPLAIN_RULE_H

#include "analysis/explain/passes/passes.h"
#include "analysis/explain/prose.h"

#define MAX_CHOICES 4

/* What comes this soon after an outage is due to state that the server has lost. */
#define AFTERMATH (10 * NS_PER_S)

struct rule {
	const char *name;
	bool names_callers; /* its own words say which process waited */
	bool needs_no_clock; /* it also works if the trace's clock does not count time */

	/* Files an incident for each fault in @batch. It must not change the samples. */
	void (*find)(const struct peer_batch *batch, enum kind kind);
	/* The same for a thread that had to try a call again. */
	void (*find_in_retries)(const struct retries *retries, enum kind kind);
	/* The same for an application's call, after all the requests of its batch. */
	void (*find_in_call)(const struct call_sample *call, enum kind kind);
	/* Writes the summary and the evidence, and then the next step. */
	void (*describe)(struct finding *f, const struct incident *inc);
	void (*next_step)(struct finding *f, const struct incident *inc);
	/* Instead of all those, for a finding about the trace itself. False if there is none. */
	bool (*describe_trace)(struct finding *f, const struct analysis *analysis);

	/* The sets of kinds that it can follow from, the most likely first. */
	u64 follows[MAX_CHOICES];
	/* How well @cause explains @effect, or NONE if it does not. The default is fit_in_time().
	 */
	s64 (*fit)(const struct incident *cause, const struct incident *effect);
	/* Called when every incident has its cause. It may hide @inc or its cause, or make it a
	 * note. */
	void (*review)(struct incident *inc);
};

#define DECLARE_RULE(NAME, name) extern const struct rule name##_rule;
FOR_EACH_KIND(DECLARE_RULE)

extern const struct rule *const rules[NR_KINDS];

/* For a rule's fit(). A cause must be on its effect's peer, and span half of the effect. */
bool on_same_peer(const struct incident *cause, const struct incident *effect);
s64 fit_overlap(const struct incident *cause, const struct incident *effect, s64 overlap);
s64 fit_in_time(const struct incident *cause, const struct incident *effect);

/* The same within one server, where one client's requests can hold up another's. */
s64 fit_on_server(const struct incident *cause, const struct incident *effect);

/* causes.c: sets each incident's cause. */
void link_causes(struct incident **incidents, size_t count);

/* Sets each incident's @total_cost. */
void weigh_incidents(struct incident **all, size_t count);

/*
 * merge.c: makes one incident of all that have the same cause, and sorts them with the
 * costliest first. @incidents must be in order of peer. Returns how many are left.
 */
size_t merge_incidents(struct incident **incidents, size_t count);

/* report.c: gives @sink the findings, and counts them in @overview. */
void report_findings(struct sink *sink, struct analysis *analysis, struct overview *overview);

#endif
