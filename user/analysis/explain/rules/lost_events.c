// SPDX-License-Identifier: GPL-2.0
/* Gaps in the trace itself. */
#include "analysis/explain/rule.h"

static void say_cpus(struct finding *f, const struct losses *losses)
{
	if (losses->more_cpus)
		return;
	if (losses->nr_cpus == 1) {
		say(f, " on CPU %d", losses->cpus[0].cpu);
		return;
	}
	for (u32 i = 0; i < losses->nr_cpus; i++)
		say(f, "%s%s on CPU %d", i ? ", " : " (",
		    losses->cpus[i].events == NONE ? "some" : COUNT(losses->cpus[i].events),
		    losses->cpus[i].cpu);
	say(f, ")");
}

static bool describe_trace(struct finding *f, const struct analysis *analysis)
{
	const struct losses *losses = &analysis->losses;
	u64 partial = analysis->partial.count;

	if (!losses->gaps)
		return false;
	finding_count(f, &analysis->partial);
	if (losses->events)
		say(f, "The trace lost %s%s event%s", losses->uncounted ? "more than " : "",
		    COUNT(losses->events), PLURAL(losses->events));
	else
		say(f, "The trace lost an unknown number of events");
	say_cpus(f, losses);
	if (analysis->timed && losses->from != NONE && losses->until != NONE)
		say(f, " between %s and %s", TIMESTAMP(losses->from), TIMESTAMP(losses->until));
	say(f, ".");
	if (partial)
		say(f, "%s request%s only partly recorded and %s not judged.", NUMBER(partial),
		    partial == 1 ? " is" : "s are", WAS(partial));
	say(f, "A fault inside a gap would not be seen.");
	if (losses->from_probes)
		advise(f,
		       "If the module recorded this, run trace-reader doctor to check its probes.");
	advise(f, "Record again with a larger --buffer-size, or with fewer groups.");

	f->time_ns = NONE;
	f->start_ns = losses->from;
	f->end_ns = losses->until;
	cite_number(f, "lost", losses->uncounted ? NONE : losses->events);
	cite_number(f, "gaps", (s64)losses->gaps);
	return true;
}

const struct rule lost_events_rule = { .name = "lost_events", .describe_trace = describe_trace };
