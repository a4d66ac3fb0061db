// SPDX-License-Identifier: GPL-2.0
/* Gaps in the trace itself. */
#include "analysis/explain/prose.h"
#include "analysis/explain/rules.h"

static void count_for_cpu(struct losses *losses, const struct loss *loss)
{
	u32 i = 0;

	while (i < losses->nr_cpus && losses->cpus[i].cpu != loss->cpu)
		i++;
	if (i == MAX_LOSS_CPUS || loss->cpu < 0) {
		losses->more_cpus = true;
		return;
	}
	losses->nr_cpus = MAX(losses->nr_cpus, i + 1);
	losses->cpus[i].cpu = loss->cpu;
	if (loss->count == NONE || losses->cpus[i].events == NONE)
		losses->cpus[i].events = NONE;
	else
		losses->cpus[i].events = time_add(losses->cpus[i].events,
						  MIN(loss->count, TIME_MAX));
}

void losses_add(struct losses *losses, const struct loss *loss)
{
	if (!losses->gaps++) {
		losses->from = loss->from;
		losses->until = loss->until;
	}
	losses->from = MIN(losses->from, loss->from);
	if (losses->until != NONE)
		losses->until = loss->until == NONE ? NONE : MAX(losses->until, loss->until);
	if (loss->count == NONE)
		losses->uncounted++;
	else
		losses->events = time_add(losses->events, MIN(loss->count, TIME_MAX));
	count_for_cpu(losses, loss);
}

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

void describe_losses(struct finding *f, const struct losses *losses, bool timed)
{
	u64 partial = losses->partial.count;

	if (losses->events)
		say(f, "The trace lost %s%s event%s", losses->uncounted ? "more than " : "",
		    COUNT(losses->events), PLURAL(losses->events));
	else
		say(f, "The trace lost an unknown number of events");
	say_cpus(f, losses);
	if (timed && losses->from != NONE && losses->until != NONE)
		say(f, " between %s and %s", TIMESTAMP(losses->from), TIMESTAMP(losses->until));
	say(f, ".");
	if (partial)
		say(f, "%s request%s only partly recorded and %s not judged.", NUMBER(partial),
		    partial == 1 ? " is" : "s are", WAS(partial));
	say(f, "A fault inside a gap would not be seen.");
	advise(f, "Record again with a larger --buffer-size, or with fewer groups.");

	f->time_ns = NONE;
	f->start_ns = losses->from;
	f->end_ns = losses->until;
	cite_number(f, "lost", losses->uncounted ? NONE : losses->events);
	cite_number(f, "gaps", (s64)losses->gaps);
}
