// SPDX-License-Identifier: GPL-2.0
/* Turns the incidents into findings, each root cause followed by its consequences. */
#include "analysis/explain/prose.h"
#include "analysis/explain/rules.h"
#include "util/alloc.h"

struct report {
	struct sink *sink;
	struct incident **incidents;
	size_t count;
	s64 last_id;
	bool several_inputs;
};

static void describe(struct finding *f, const struct incident *inc)
{
	static void (*const describers[NR_FINDING_KINDS])(struct finding * f,
							  const struct incident *inc) = {
		[FINDING_SLOW_RTT... FINDING_SLOW_SERVER] = describe_slow_trips,
		[FINDING_SERVER_THREADS] = describe_busy_threads,
		[FINDING_SESSION_SLOTS... FINDING_BACKLOG] = describe_full_limit,
		[FINDING_RECONNECT... FINDING_COMPLETION_ERROR] = describe_outage,
		[FINDING_STUCK] = describe_stuck,
		[FINDING_RETRY_LOOP] = describe_loop,
		[FINDING_ERRORS] = describe_errors,
		[FINDING_CLIENT_CPU] = describe_slow_client,
	};
	const struct crowd *crowd = &inc->crowd;

	cite_text(f, "peer", inc->peer->name);
	cite_text(f, "proc", crowd->mixed_procs ? NULL : crowd->worst.proc);
	cite_duration(f, "worst_ns", crowd->count ? crowd->worst_ns : NONE);
	describers[inc->kind](f, inc);
	if (inc->episodes > 1) {
		say(f, "This sums up %s separate, lesser episodes.", NUMBER(inc->episodes));
		cite_number(f, "episodes", (s64)inc->episodes);
	}
}

static void tell(struct report *report, struct incident *inc, unsigned int depth)
{
	struct finding f;

	finding_init(&f, inc->kind, &inc->crowd);
	f.id = inc->id = ++report->last_id;
	f.caused_by = inc->cause ? inc->cause->id : NONE;
	f.depth = depth;
	f.start_ns = inc->start;
	f.end_ns = inc->end;
	describe(&f, inc);
	if (report->several_inputs) {
		say(&f, "This is from input %u.", inc->peer->input + 1);
		cite_number(&f, "input", inc->peer->input);
	}
	sink_call(report->sink, finding, &f);
	finding_clear(&f);
}

/* The gravest incident that follows from @cause and has not been told. */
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

static void tell_losses(struct report *report, const struct losses *losses, bool timed)
{
	struct finding f;

	finding_init(&f, FINDING_LOST_EVENTS, &losses->partial);
	f.id = ++report->last_id;
	describe_losses(&f, losses, timed);
	sink_call(report->sink, finding, &f);
	finding_clear(&f);
}

static void mark_if_wanted(const struct ledger *ledger, struct incident *inc)
{
	if (inc->crowd.has_chosen || (inc->path && inc->path->crowd.has_chosen) ||
	    (incident_is_outage(inc) && ledger->outages_chosen))
		for (; inc; inc = inc->cause)
			inc->wanted = true;
}

u64 report_findings(struct sink *sink, struct ledger *ledger, struct peers *peers,
		    const struct losses *losses, bool timed)
{
	struct report report = { .sink = sink, .several_inputs = peers->several_inputs };

	for (size_t i = 0; i < peers->count; i++)
		outages_finish(ledger, peers->at[i]);
	report.incidents = xcalloc(ledger->nr_incidents, sizeof(struct incident *));
	for (size_t i = 0; i < peers->count; i++)
		for (struct incident *inc = peers->at[i]->incidents; inc; inc = inc->next)
			if (!incident_is_minor(inc))
				report.incidents[report.count++] = inc;

	link_causes(report.incidents, report.count);
	for (size_t i = 0; i < report.count; i++)
		mark_if_wanted(ledger, report.incidents[i]);
	for (size_t i = 0; i < report.count; i++)
		if (report.incidents[i]->wanted && !report.incidents[i]->cause &&
		    !report.incidents[i]->hidden)
			tell_tree(&report, report.incidents[i]);
	if (losses->gaps)
		tell_losses(&report, losses, timed);
	free(report.incidents);
	return report.last_id;
}
