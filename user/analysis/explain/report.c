// SPDX-License-Identifier: GPL-2.0
/* Turns the incidents into findings, each root cause followed by its consequences. */
#include "analysis/explain/rule.h"
#include "util/alloc.h"

struct report {
	struct sink *sink;
	struct incident **incidents;
	size_t count;
	s64 last_id;
};

static void describe(struct finding *f, const struct incident *inc)
{
	const struct request_set *set = &inc->requests;

	cite_text(f, "peer", inc->peer->name);
	cite_text(f, "proc", set->mixed_procs ? NULL : set->worst.proc);
	cite_duration(f, "worst_ns", set->count ? set->worst_ns : NONE);
	rules[inc->kind]->describe(f, inc);
	rules[inc->kind]->next_step(f, inc);
	if (inc->episodes > 1) {
		say(f, "This sums up %s separate, lesser episodes.", NUMBER(inc->episodes));
		cite_number(f, "episodes", (s64)inc->episodes);
	}
}

static void tell(struct report *report, struct incident *inc, unsigned int depth)
{
	struct finding f = {
		.id = ++report->last_id,
		.kind = rules[inc->kind]->name,
		.caused_by = inc->cause ? inc->cause->id : NONE,
		.depth = depth,
		.start_ns = inc->start,
		.end_ns = inc->end,
	};

	inc->id = f.id;
	finding_count(&f, &inc->requests);
	describe(&f, inc);
	if (inc->peer->analysis->several_inputs) {
		say(&f, "This is from input %u.", inc->peer->input + 1);
		cite_number(&f, "input", inc->peer->input);
	}
	sink_call(report->sink, finding, &f);
	finding_clear(&f);
}

/* The costliest incident that follows from @cause and has not been told. */
static struct incident *next_effect(const struct report *report, const struct incident *cause)
{
	for (size_t i = 0; cause->has_effects && i < report->count; i++)
		if (report->incidents[i]->cause == cause && report->incidents[i]->wanted &&
		    !report->incidents[i]->id)
			return report->incidents[i];
	return NULL;
}

static void tell_tree(struct report *report, struct incident *inc)
{
	unsigned int depth = 0;

	tell(report, inc, depth);
	while (inc) {
		struct incident *effect = next_effect(report, inc);

		if (effect)
			tell(report, effect, ++depth);
		else
			depth--;
		inc = effect ? effect : inc->cause;
	}
}

static void tell_about_trace(struct report *report, const struct rule *rule,
			     const struct analysis *analysis)
{
	struct finding f = { .id = report->last_id + 1, .kind = rule->name, .caused_by = NONE };

	if (!rule->describe_trace || !rule->describe_trace(&f, analysis))
		return;
	report->last_id++;
	sink_call(report->sink, finding, &f);
	finding_clear(&f);
}

static void mark_if_wanted(struct incident *inc)
{
	if (inc->requests.has_chosen ||
	    (inc->hidden_cause && inc->hidden_cause->requests.has_chosen) ||
	    (incident_is(inc, OUTAGES) && inc->peer->analysis->connections_chosen))
		for (; inc; inc = inc->cause)
			inc->wanted = true;
}

u64 report_findings(struct sink *sink, struct analysis *analysis)
{
	struct report report = { .sink = sink };

	for (size_t i = 0; i < analysis->nr_peers; i++)
		outages_finish(analysis->peers[i]);
	report.incidents = xcalloc(analysis->nr_incidents, sizeof(struct incident *));
	for (size_t i = 0; i < analysis->nr_peers; i++)
		for (struct incident *inc = analysis->peers[i]->incidents; inc; inc = inc->next)
			if (!incident_is_minor(inc))
				report.incidents[report.count++] = inc;

	link_causes(report.incidents, report.count);
	for (size_t i = 0; i < report.count; i++)
		mark_if_wanted(report.incidents[i]);
	for (size_t i = 0; i < report.count; i++)
		if (report.incidents[i]->wanted && !report.incidents[i]->cause &&
		    !report.incidents[i]->hidden)
			tell_tree(&report, report.incidents[i]);
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		tell_about_trace(&report, rules[kind], analysis);
	free(report.incidents);
	return report.last_id;
}
