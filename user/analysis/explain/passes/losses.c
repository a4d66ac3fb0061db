// SPDX-License-Identifier: GPL-2.0
/* Adds up the gaps in the trace. */
#include "analysis/explain/passes/passes.h"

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
	losses->from_probes |= loss->cpu < 0 && loss->from == loss->until;
	count_for_cpu(losses, loss);
}
