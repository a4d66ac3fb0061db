// SPDX-License-Identifier: GPL-2.0
/* Turns the incidents into findings, each root cause followed by its consequences. */
#include "analysis/explain/rule.h"
#include "util/alloc.h"

struct report {
	struct sink *sink;
	struct incident **incidents;
	size_t count;
	struct overview *overview;
};

static void say_inputs(struct finding *f, const struct incident *inc)
{
	const struct analysis *analysis = inc->peer->analysis;
	u32 input = inc->peer->input;

	if (inc->nr_inputs == 1 && (analysis->several_inputs || input != analysis->first_input))
		say(f, "This is from %s.", inc->files);
	else if (inc->nr_inputs > 1 && inc->nr_inputs <= MAX_NAMED_FILES)
		say(f, "This affects %s clients: %s.", NUMBER(inc->nr_inputs), inc->files);
	else if (inc->nr_inputs > 1)
		say(f, "This affects %s clients: %s and %s more.", NUMBER(inc->nr_inputs),
		    inc->files, NUMBER(inc->nr_inputs - MAX_NAMED_FILES));
	cite_number(f, "input", input);
	cite_text(f, "file",
		  input < analysis->nr_input_names ? analysis->input_names[input] : NULL);
	cite_number(f, "clients", inc->nr_inputs);
}

static void say_who_waited(struct finding *f, const struct incident *inc)
{
	const struct request_set *set = &inc->requests;
	const struct caller *caller = set->calls.count ? &set->calls.worst : &set->worst.caller;

	if (set->waited_ns != set->time_ns)
		cite_duration(f, "request_time_ns", set->time_ns);
	if (!set->calls.count)
		return;
	if (!inc->cause && !set->worst.is_call && !rules[inc->kind]->names_callers)
		say_callers(f, &set->calls);
	cite_text(f, "call", set->calls.mixed_names ? NULL : caller->call_name);
	cite_text(f, "process", caller->comm ? PHRASE("%s[%d]", caller->comm, caller->pid) : NULL);
	cite_text(f, "cgroup", caller->cgroup);
	cite_text(f, "path", caller->path);
}

static void give(struct report *report, struct finding *f, bool is_note)
{
	f->id = (s64)++report->overview->findings;
	f->severity = is_note ? "note" : "fault";
	report->overview->notes += is_note;
	sink_call(report->sink, finding, f);
	finding_clear(f);
}

static void describe(struct finding *f, const struct incident *inc)
{
	const struct request_set *set = &inc->requests;

	cite_text(f, "peer", inc->peer->name);
	cite_text(f, "proc", set->mixed_procs ? NULL : set->worst.proc);
	cite_duration(f, "worst_ns", set->count ? set->worst_ns : NONE);
	rules[inc->kind]->describe(f, inc);
	rules[inc->kind]->next_step(f, inc);
	say_who_waited(f, inc);
	if (inc->episodes > 1) {
		say(f, "This happened in %s separate episodes", NUMBER(inc->episodes));
		if (set->count)
			say(f, "; the worst began at %s", TIMESTAMP(set->worst.start));
		say(f, ".");
		cite_number(f, "episodes", (s64)inc->episodes);
	}
	if (inc->files)
		say_inputs(f, inc);
}

static void tell(struct report *report, struct incident *inc, unsigned int depth)
{
	struct finding f = {
		.kind = rules[inc->kind]->name,
		.caused_by = inc->cause ? inc->cause->id : NONE,
		.depth = depth,
		.start_ns = inc->start,
		.end_ns = inc->end,
	};

	finding_count(&f, &inc->requests);
	describe(&f, inc);
	give(report, &f, inc->is_note);
	inc->id = f.id;
}

/* The costliest incident that follows from @cause and has not been told. */
static struct incident *next_effect(const struct report *report, const struct incident *cause)
{
	for (size_t i = 0; i < report->count; i++)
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
	struct finding f = { .kind = rule->name, .caused_by = NONE };

	/* A flaw in the trace is no fault of the system that it shows. */
	if (rule->describe_trace && rule->describe_trace(&f, analysis))
		give(report, &f, true);
}

static void mark_if_wanted(struct incident *inc, bool filtered)
{
	if ((!filtered && inc->requests.count) || inc->requests.has_chosen ||
	    (inc->hidden_cause && inc->hidden_cause->requests.has_chosen) ||
	    (incident_is(inc, OUTAGES) && inc->peer->analysis->connections_chosen))
		for (; inc; inc = inc->cause)
			inc->wanted = true;
}

void report_findings(struct sink *sink, struct analysis *analysis, struct overview *overview)
{
	struct report report = { .sink = sink, .overview = overview };

	for (size_t i = 0; i < analysis->nr_peers; i++)
		outages_finish(analysis->peers[i]);
	report.incidents = xcalloc(analysis->nr_incidents, sizeof(struct incident *));
	for (size_t i = 0; i < analysis->nr_peers; i++)
		for (struct incident *inc = analysis->peers[i]->incidents; inc; inc = inc->next)
			if (!incident_is_minor(inc))
				report.incidents[report.count++] = inc;

	link_causes(report.incidents, report.count);
	report.count = merge_incidents(report.incidents, report.count);
	for (size_t i = 0; i < report.count; i++)
		mark_if_wanted(report.incidents[i], overview->hidden);
	for (size_t i = 0; i < report.count; i++)
		if (report.incidents[i]->wanted && !report.incidents[i]->cause)
			tell_tree(&report, report.incidents[i]);
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		tell_about_trace(&report, rules[kind], analysis);
	free(report.incidents);
}
